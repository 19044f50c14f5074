/* runtime.cuh: checked calls of the CUDA run-time. All work goes to the default stream, and so runs in order.
 */
#pragma once
#include "rapidity/physics/pic/box_ops.h"
#include "rapidity/pic.h"

#include <cuda_runtime.h>

#define RP_DEVICE __device__ __forceinline__

/* Precedes a loop whose body is too large to be unrolled. */
#ifdef __CUDA_ARCH__
#define RP_ROLLED _Pragma("unroll 1")
#else
#define RP_ROLLED
#endif

enum { RP_WARP = 32, RP_BLOCK = 128 }; /* threads of a warp, and of a block of fixed size */

constexpr unsigned RP_ALL_LANES = 0xffffffffU;

/* The tuning belongs to the process, as CUDA's current device does, and is set once with that device. */
extern rp_gpu_tuning rp_cuda_tuning;

/* The type of CUDA's 64-bit atomics. */
typedef unsigned long long rp_counter;

/* The shared memory that a kernel was launched with. */
extern __shared__ double rp_shared_memory[];

/* The table comes first, so a pointer to it is also one to the whole. */
struct rp_cuda_device {
    rp_device table;
    rp_pic_kernels pic;
    int multiprocessors;
    struct rp_stage_marks *marks;
};

/* Calls rp_die on an error. `action` completes "the GPU failed while ...". */
void rp_cuda_check(cudaError_t result, const char *action);

/* stages.cu */
rp_stage_marks *rp_cuda_create_marks();
void rp_cuda_destroy_marks(rp_stage_marks *marks);
void rp_cuda_mark_stage(rp_device *device, rp_timers *timers, const char *name);

/* These accept a size of 0 bytes, and then also NULL. */
void *rp_cuda_allocate(size_t bytes); /* not zeroed */
void rp_cuda_release(void *memory);
void rp_cuda_zero(void *memory, size_t bytes);
void rp_cuda_copy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction);

void rp_cuda_transfer(rp_device *device, const rp_transfer_list *list, double *to, const double *from,
                      const double *received, bool add);
void rp_cuda_apply_to_boxes(const rp_box_op *op);

extern const struct rp_spectral_kernels rp_cuda_spectral_kernels;
extern const struct rp_z4c_kernels rp_cuda_z4c_kernels;
extern const struct rp_transport_kernels rp_cuda_transport_kernels;
void rp_cuda_transfer_level(const struct rp_level_transfer *op);
void rp_cuda_fill_pic_kernels(rp_pic_kernels *kernels);

template <class Item> Item *rp_cuda_array(int64_t count)
{
    return static_cast<Item *>(rp_cuda_allocate((size_t)count * sizeof(Item)));
}

template <class Item> void rp_cuda_upload(Item *to, const Item *from, int64_t count)
{
    rp_cuda_copy(to, from, (size_t)count * sizeof(Item), cudaMemcpyHostToDevice);
}

/* The host waits for all earlier work. */
template <class Item> void rp_cuda_download(Item *to, const Item *from, int64_t count)
{
    rp_cuda_copy(to, from, (size_t)count * sizeof(Item), cudaMemcpyDeviceToHost);
}

/* A new copy, in device memory, of an array of the host's. It is NULL if that is empty. */
template <class Item> Item *rp_cuda_copy_to_device(const Item *from, int64_t count)
{
    Item *copy = count > 0 ? rp_cuda_array<Item>(count) : nullptr;
    rp_cuda_upload(copy, from, count);
    return copy;
}

/* Does nothing if there are no blocks, which CUDA would call an error. */
template <class... Parameters, class... Arguments>
void rp_launch_sized(void (*kernel)(Parameters...), int64_t blocks, int block_size, int shared_bytes,
                     const Arguments &...arguments)
{
    /* Dynamic and static shared memory may be 48 KB together, unless the kernel asks for more. */
    const int granted_bytes = 47 << 10;
    if (blocks == 0)
        return;
    if (blocks > INT32_MAX)
        rp_die("one GPU has more work than a kernel can cover. Use more ranks.");
    if (shared_bytes > granted_bytes)
        rp_cuda_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
                      "reserving shared memory");
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((unsigned)blocks);
    config.blockDim = dim3((unsigned)block_size);
    config.dynamicSmemBytes = (size_t)shared_bytes;
    rp_cuda_check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

template <class... Parameters, class... Arguments>
void rp_launch_blocks(void (*kernel)(Parameters...), int64_t blocks, int shared_bytes,
                      const Arguments &...arguments)
{
    rp_launch_sized(kernel, blocks, RP_BLOCK, shared_bytes, arguments...);
}

/* Launches at least `threads` threads, in whole blocks. */
template <class... Parameters, class... Arguments>
void rp_launch(void (*kernel)(Parameters...), int64_t threads, const Arguments &...arguments)
{
    const int size = rp_cuda_tuning.block_size;
    rp_launch_sized(kernel, rp_divide_up(threads, size), size, 0, arguments...);
}

RP_DEVICE int64_t rp_thread_number()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

RP_DEVICE int rp_lane()
{
    return (int)(threadIdx.x % RP_WARP);
}

/* A run is a stretch of neighbouring lanes with the same value. The result has a bit for the first lane of
 * each run. All of the warp's threads must call it. */
RP_DEVICE unsigned rp_run_heads(uint32_t value)
{
    return __ballot_sync(RP_ALL_LANES, value != __shfl_up_sync(RP_ALL_LANES, value, 1)) | 1U;
}

/* The lane after the run that holds `lane`. */
RP_DEVICE int rp_end_of_run(unsigned heads, int lane)
{
    const unsigned later = heads & ~((2U << lane) - 1);
    return later ? __ffs((int)later) - 1 : RP_WARP;
}

/* Tells tools/kernels what the compiler does not know: the shared memory that a kernel is launched with. It
 * is a comment in the PTX. */
template <int shared_bytes> RP_DEVICE void rp_describe_kernel()
{
#ifdef __CUDA_ARCH__
    asm volatile("// shared %0" ::"n"(shared_bytes));
#endif
}

/* Takes the next number from a counter. nvcc merges a warp's calls into one atomic operation. */
RP_DEVICE int64_t rp_take_ticket(rp_counter *counter)
{
    return (int64_t)atomicAdd(counter, 1ULL);
}

/* All of the warp's threads must call it, and all get the sum. */
RP_DEVICE double rp_sum_over_warp(double value)
{
    for (int distance = RP_WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(RP_ALL_LANES, value, distance);
    return value;
}

/* Adds a term atomically to global memory, unless it is 0. It is written in PTX, because in C the test
 * becomes a branch, which takes far longer. */
RP_DEVICE void rp_add_unless_zero(double *sum, double term)
{
#ifdef __CUDA_ARCH__
    asm volatile(
        "{ .reg .pred p; setp.neu.f64 p, %1, 0d0000000000000000; @p red.global.add.f64 [%0], %1; }" ::"l"(
            __cvta_generic_to_global(sum)),
        "d"(term));
#else
    *sum += term;
#endif
}
