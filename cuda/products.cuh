/* products.cuh: sums of outer products in double precision, on a warp's tensor cores.
 *
 * A warp keeps an 8 x 8 matrix of sums: lane 4 g + t has row g, and columns 2 t and 2 t + 1. It adds four
 * outer products at once, of which that lane gives element g of both vectors of product t. */
#pragma once
#include "runtime.cuh"

struct rp_product_sums {
    double values[2];
};

/* sums[row][column] += down[row] * across[column]. All of the warp's threads must call it. */
RP_DEVICE void rp_add_products(rp_product_sums &sums, double down, double across)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums.values[0]), "+d"(sums.values[1])
                 : "d"(down), "d"(across));
#else
    RP_UNROLLED(product, 4) {
        const double of_row = __shfl_sync(RP_ALL_LANES, down, product, 4);
        RP_UNROLLED(n, 2)
            sums.values[n] += of_row * __shfl_sync(RP_ALL_LANES, across, rp_lane() % 4 * 8 + 4 * n + product);
    }
#endif
}

/* The same for two matrices at once. From the H100 on, that takes no longer than one. */
RP_DEVICE void rp_add_products(rp_product_sums &first, rp_product_sums &second, double first_down,
                               double second_down, double across)
{
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(first.values[0]), "+d"(first.values[1]), "+d"(second.values[0]), "+d"(second.values[1])
        : "d"(first_down), "d"(second_down), "d"(across));
#else
    rp_add_products(first, first_down, across);
    rp_add_products(second, second_down, across);
#endif
}
