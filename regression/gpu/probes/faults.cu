/* faults.cu: programs that are right, and in which one mistake can be planted. Most mistakes change no result
 * when lanes run in step, so only the interpreter's checks can find them. */
#include "probes.cuh"

#include <cufft.h>
#include <map>

namespace
{

constexpr int threads = 128, blocks = 3;

/* Each thread takes the value of one in the next warp. */
__global__ void barrier(double *values, bool is_planted)
{
    __shared__ double tile[threads];
    tile[threadIdx.x] = threadIdx.x;
    if (!is_planted)
        __syncthreads();
    values[blockIdx.x * threads + threadIdx.x] = tile[(threadIdx.x + 32) % threads];
}

/* All threads read one value, which the last of them then replaces. */
__global__ void barrier_after_reads(double *values, bool is_planted)
{
    __shared__ double common;
    if (threadIdx.x == 0)
        common = 1.0;
    __syncthreads();
    values[blockIdx.x * threads + threadIdx.x] = common;
    __syncwarp();
    if (!is_planted)
        __syncthreads();
    if (threadIdx.x == threads - 1)
        *static_cast<volatile double *>(&common) = 2.0;
}

__global__ void syncwarp(double *values, bool is_planted)
{
    __shared__ double tile[threads];
    tile[threadIdx.x] = threadIdx.x;
    if (!is_planted)
        __syncwarp();
    values[blockIdx.x * threads + threadIdx.x] = tile[threadIdx.x ^ 1];
}

/* A __syncwarp of half a warp orders nothing in the other half. */
__global__ void syncwarp_of_half(double *values, bool is_planted)
{
    __shared__ double tile[threads];
    tile[threadIdx.x] = threadIdx.x;
    if (threadIdx.x % 32 < 16)
        __syncwarp(0xffffU);
    if (is_planted || threadIdx.x % 32 < 16)
        values[blockIdx.x * threads + threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void atomic_between_blocks(double *values, bool is_planted)
{
    if (is_planted)
        values[threadIdx.x] += 1.0;
    else
        atomicAdd(&values[threadIdx.x], 1.0);
}

__global__ void atomic_within_block(double *values, bool is_planted)
{
    double *sum = &values[blockIdx.x * 32 + threadIdx.x % 32];
    if (is_planted)
        *sum += 1.0;
    else
        atomicAdd(sum, 1.0);
}

__global__ void load_of_unfinished_sum(double *values, bool is_planted)
{
    double *mine = &values[(size_t)blockIdx.x * threads];
    atomicAdd(&mine[0], 1.0);
    if (!is_planted)
        __syncthreads();
    if (threadIdx.x == threads - 1)
        mine[1] = mine[0];
}

/* Neighbouring bytes of one word do not race, but one byte and the whole word do. */
__global__ void bytes_of_a_word(double *values, bool is_planted)
{
    double *mine = &values[(size_t)blockIdx.x * threads];
    if (threadIdx.x == 0)
        mine[is_planted ? 0 : threads - 1] = 1.0;
    reinterpret_cast<char *>(mine)[threadIdx.x] = 1;
}

__global__ void read_only_cache(double *values, bool is_planted)
{
    double *mine = &values[(size_t)blockIdx.x * threads];
    mine[threadIdx.x] = 1.0;
    __syncthreads();
    const double *other = &mine[threadIdx.x ^ 1];
    const double value = is_planted ? __ldg(other) : *other;
    __syncthreads();
    mine[threadIdx.x] = value + 1.0;
}

__global__ void past_the_end(double *values, bool is_planted)
{
    values[blockIdx.x * threads + threadIdx.x + (is_planted ? 1 : 0)] = 1.0;
}

__global__ void before_the_start(double *values, bool is_planted)
{
    values[(int)(blockIdx.x * threads + threadIdx.x) - (is_planted ? 1 : 0)] = 1.0;
}

__global__ void past_shared_memory(double *values, bool is_planted)
{
    __shared__ double tile[threads];
    tile[threadIdx.x + (is_planted ? 1 : 0)] = 1.0;
    __syncthreads();
    values[blockIdx.x * threads + threadIdx.x] = tile[threadIdx.x];
}

__global__ void past_local_memory(double *values, bool is_planted)
{
    double own[16];
    for (int i = 0; i < 16; i++)
        own[(i + threadIdx.x) % 16] = i;
    values[blockIdx.x * threads + threadIdx.x] = own[threadIdx.x % 16 + (is_planted ? 1 : 0)];
}

__global__ void misaligned(double *values, bool is_planted)
{
    if (threadIdx.x == 0)
        *reinterpret_cast<double2 *>(&values[blockIdx.x * threads + (is_planted ? 1 : 2)]) =
            make_double2(1.0, 2.0);
}

__global__ void barrier_of_some_warps(double * /*values*/, bool is_planted)
{
    if (!is_planted || threadIdx.x < 64)
        __syncthreads();
}

__global__ void barrier_of_some_lanes(double * /*values*/, bool is_planted)
{
    if (!is_planted || threadIdx.x % 2 == 0)
        __syncthreads();
}

__global__ void shuffle_of_some_lanes(double *values, bool is_planted)
{
    if (threadIdx.x % 32 < 16)
        values[blockIdx.x * threads + threadIdx.x] =
            __shfl_sync(is_planted ? whole_warp : 0xffffU, threadIdx.x, 0);
}

__global__ void fill(double *values)
{
    values[threadIdx.x] = 1.0;
}

__global__ void fill_through(double *const *pointer)
{
    (*pointer)[threadIdx.x] = 1.0;
}

__global__ void sleep_a_while()
{
    asm volatile("nanosleep.u32 10;");
}

void host_address(double *values, bool is_planted)
{
    double on_stack[threads] = {};
    launch(fill, 1, threads, is_planted ? on_stack : values);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): all probes have one signature. */
void nested_host_address(double *values, bool is_planted)
{
    std::vector<double> on_heap(threads);
    launch(fill_through, 1, threads, on_device<double *>({is_planted ? on_heap.data() : values}));
}

void device_address_on_host(double *values, bool is_planted)
{
    require((is_planted ? values[0] : on_host(values, 1)[0]) == 0.0, "the first value");
}

void use_after_release(double *values, bool is_planted)
{
    cudaFree(values);
    double *fresh = on_device(std::vector<double>((size_t)blocks * threads));
    launch(fill, 1, threads, is_planted ? values : fresh);
}

void copy_past_the_end(double *values, bool is_planted)
{
    on_host(values + (is_planted ? 1 : 0), (size_t)blocks * threads);
}

void unknown_instruction(double * /*values*/, bool is_planted)
{
    if (is_planted)
        launch(sleep_a_while, 1, 1);
}

/* The modes (k_y, k_x) = (1, 2) and (3, 2) of a 4 x 4 grid are each other's mirror images. */
void not_hermitian(double * /*values*/, bool is_planted)
{
    long long lengths[] = {4, 4}, modes_sides[] = {4, 3}, reals_sides[] = {4, 6};
    std::vector<cufftDoubleComplex> spectrum(12);
    spectrum[1 * 3 + 2] = {1.0, 2.0};
    spectrum[3 * 3 + 2] = {1.0, is_planted ? 2.0 : -2.0};
    cufftDoubleComplex *modes = on_device(spectrum);
    auto *reals = reinterpret_cast<double *>(modes);
    cufftHandle plan = 0;
    size_t work_bytes = 0;
    cufftCreate(&plan);
    cufftMakePlanMany64(plan, 2, lengths, modes_sides, 1, 12, reals_sides, 1, 24, CUFFT_Z2D, 1, &work_bytes);
    require(cufftExecZ2D(plan, modes, reals) == CUFFT_SUCCESS, "the transform");
    require(on_host(reals, 24)[6] == -4.0, "2 Re((1 + 2i) i) at y = 1");
}

using probe = void (*)(double *values, bool is_planted);
#define NAMED(function)                                                                                      \
    {                                                                                                        \
#function, function                                                                                  \
    }

} // namespace

bool run_fault(const std::string &name, bool is_planted)
{
    const std::map<std::string, probe> kernels = {
        NAMED(barrier),
        NAMED(barrier_after_reads),
        NAMED(syncwarp),
        NAMED(syncwarp_of_half),
        NAMED(atomic_between_blocks),
        NAMED(atomic_within_block),
        NAMED(load_of_unfinished_sum),
        NAMED(bytes_of_a_word),
        NAMED(read_only_cache),
        NAMED(past_the_end),
        NAMED(before_the_start),
        NAMED(past_shared_memory),
        NAMED(past_local_memory),
        NAMED(misaligned),
        NAMED(barrier_of_some_warps),
        NAMED(barrier_of_some_lanes),
        NAMED(shuffle_of_some_lanes),
    };
    const std::map<std::string, probe> on_the_host = {
        NAMED(host_address),      NAMED(nested_host_address), NAMED(device_address_on_host),
        NAMED(use_after_release), NAMED(copy_past_the_end),   NAMED(unknown_instruction),
        NAMED(not_hermitian),
    };
    if (!kernels.count(name) && !on_the_host.count(name))
        return false;
    double *values = on_device(std::vector<double>((size_t)blocks * threads));
    if (kernels.count(name))
        launch(kernels.at(name), blocks, threads, values, is_planted);
    else
        on_the_host.at(name)(values, is_planted);
    return true;
}
