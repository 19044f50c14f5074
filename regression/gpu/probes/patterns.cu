/* patterns.cu: kernels of one warp, whose sectors, bank conflicts and busy lanes can be worked out by hand.
 */
#include "probes.cuh"

namespace
{

template <int stride> __global__ void gather(const double *from, double *to)
{
    to[threadIdx.x] = from[(size_t)threadIdx.x * stride];
}

template <int stride> __global__ void through_banks(int *to)
{
    __shared__ int words[32 * stride];
    words[(size_t)threadIdx.x * stride] = (int)threadIdx.x;
    __syncwarp();
    to[threadIdx.x] = words[(size_t)(threadIdx.x ^ 1) * stride];
}

/* So many lanes add to each address. */
template <int lanes> __global__ void sum_in_shared_memory(double *to)
{
    __shared__ double sums[32];
    sums[threadIdx.x] = 0.0;
    __syncwarp();
    atomicAdd(&sums[threadIdx.x / lanes], 1.0);
    __syncwarp();
    to[threadIdx.x] = sums[threadIdx.x];
}

/* So many lanes run a chain of 1000 dependent multiply-adds. */
template <int lanes> __global__ void iterate(double *values)
{
    if (threadIdx.x >= lanes)
        return;
    double value = values[threadIdx.x];
    for (int i = 0; i < 1000; i++)
        value = fma(value, value, 0.1);
    values[threadIdx.x] = value;
}

} // namespace

bool run_pattern(const std::string &name)
{
    if (name != "patterns")
        return false;
    double *from = on_device(std::vector<double>(1024)), *to = on_device(std::vector<double>(32));
    for (const auto kernel : {gather<0>, gather<1>, gather<16>})
        launch(kernel, 1, 32, from, to);
    for (const auto kernel : {through_banks<1>, through_banks<2>, through_banks<32>, through_banks<33>})
        launch(kernel, 1, 32, reinterpret_cast<int *>(to));
    for (const auto kernel : {sum_in_shared_memory<1>, sum_in_shared_memory<4>, iterate<32>, iterate<8>})
        launch(kernel, 1, 32, to);
    cudaDeviceSynchronize();
    cudaFree(from);
    return true;
}
