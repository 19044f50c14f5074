/* density.cu: counts of particles and their charge, for output. */
#include "pic.cuh"

static __global__ void count_per_patch(rp_tiling tiling, rp_store store, rp_counter *counts)
{
    const rp_span span = store.span(rp_thread_number());
    rp_add_by_warp(counts, tiling.corners[span.cell / RP_BLOCK].patch, (rp_counter)span.count);
}

void rp_cuda_count(rp_pic *pic, int species, int64_t *counts)
{
    const rp_store &store = pic->species[species].store;
    const int64_t patches = pic->tiling.patch_count;
    rp_counter *sums = rp_cuda_zeroed_scratch<rp_counter>(pic, patches);
    rp_launch(count_per_patch, store.span_count(), pic->tiling, store, sums);
    rp_cuda_copy(counts, sums, (size_t)patches * sizeof *counts, cudaMemcpyDeviceToHost);
}

static __global__ void deposit_charge(rp_tiling tiling, rp_store store, double scale, double *density)
{
    const rp_span span = store.span(rp_thread_number());
    const int dims = tiling.grid.dims, nodes = tiling.order + 1;
    double *start = density + rp_stencil_start(tiling, rp_site_of(tiling, span.cell));
    for (int slot = 0; slot < span.count; slot++) {
        double weights[3][RP_MAX_STENCIL] = {{1.0}, {1.0}, {1.0}};
        for (int axis = 0; axis < dims; axis++)
            rp_shape(tiling.order, span[slot][RP_FRACTION + axis], weights[axis]);
        const double charge = scale * span[slot][RP_WEIGHT];
        for (int k = 0; k < (dims > 2 ? nodes : 1); k++)
            for (int j = 0; j < (dims > 1 ? nodes : 1); j++)
                for (int i = 0; i < nodes; i++)
                    atomicAdd(&start[i + j * tiling.layout.stride[1] + k * tiling.layout.stride[2]],
                              charge * weights[2][k] * weights[1][j] * weights[0][i]);
    }
}

void rp_cuda_deposit_charge(rp_pic *pic, int species, double scale, double *density)
{
    const rp_store &store = pic->species[species].store;
    rp_launch(deposit_charge, store.span_count(), pic->tiling, store, scale, density);
}
