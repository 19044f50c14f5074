/* cuda_runtime.h: as much of CUDA as the back end uses, for a C++ compiler. Kernels run on the calling
 * thread, with a fiber for each CUDA thread that has to wait. Misuse that a GPU might let pass aborts here.
 */
#pragma once
#include "rapidity/base.h"

#include <cstring>
#include <math.h>
#include <new>
#include <string.h>
#include <tuple>

/* Forced inlining and unrolling buy nothing here, and would take minutes to compile with sanitizers. */
#undef RP_HD
#define RP_HD static inline
#undef RP_UNROLLED
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a name to declare. */
#define RP_UNROLLED(i, count) for (int i = 0; (i) < (count); (i)++)

/* NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names. */
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ thread_local /* the one storage class that is static in a function and may be extern */
#define CUDART_VERSION 0

struct dim3 {
    unsigned x;
    constexpr dim3(unsigned size = 1) : x(size)
    {
    }
};

namespace simt
{
unsigned thread_number();
unsigned block_number();
/* Returns whether any thread of the block voted yes. `place` tells one barrier from another. */
bool barrier(bool vote, int place);
/* These wait for the whole warp. Only the first orders memory. */
void warp_barrier();
bool all_agree(unsigned mask, bool vote);
uint64_t exchange(unsigned mask, uint64_t value, unsigned source_lane);

template <class Value> Value shuffle(unsigned mask, Value value, unsigned lane)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = exchange(mask, bits, lane);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* No fiber is ever interrupted; the relaxed accesses tell ThreadSanitizer that this is no race. */
template <class Value, class Change> Value update(Value *target, Change change)
{
    Value before = 0;
    __atomic_load(target, &before, __ATOMIC_RELAXED);
    Value after = change(before);
    __atomic_store(target, &after, __ATOMIC_RELAXED);
    return before;
}
} // namespace simt

inline dim3 gridDim, blockDim;
#define threadIdx (dim3(simt::thread_number()))
#define blockIdx (dim3(simt::block_number()))
#define __syncthreads() ((void)simt::barrier(false, __LINE__))
#define __syncthreads_or(vote) (simt::barrier((vote) != 0, __LINE__))

inline void __syncwarp()
{
    simt::warp_barrier();
}

inline bool __all_sync(unsigned mask, bool vote)
{
    return simt::all_agree(mask, vote);
}

template <class Value> Value __shfl_sync(unsigned mask, Value value, int lane)
{
    return simt::shuffle(mask, value, (unsigned)lane % 32);
}

template <class Value> Value __shfl_down_sync(unsigned mask, Value value, unsigned distance)
{
    const unsigned lane = simt::thread_number() % 32;
    return simt::shuffle(mask, value, lane + distance < 32 ? lane + distance : lane);
}

template <class Value> Value __ldg(const Value *source)
{
    return *source;
}

template <class Value> void __stcs(Value *target, Value value)
{
    *target = value;
}
/* NOLINTEND(bugprone-reserved-identifier) */

template <class Value> Value atomicAdd(Value *target, Value term)
{
    return simt::update(target, [term](Value value) { return value + term; });
}

template <class Value> Value atomicMax(Value *target, Value other)
{
    return simt::update(target, [other](Value value) { return other > value ? other : value; });
}

enum cudaError_t {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorDevicesUnavailable,
    cudaErrorInvalidDeviceFunction,
    cudaErrorNoKernelImageForDevice,
    cudaErrorUnsupportedPtxVersion,
    cudaErrorNotReady,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
};

typedef struct simt_event *cudaEvent_t;

const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMallocHost(void **memory, size_t bytes);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemset(void *memory, int value, size_t bytes);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction);

namespace simt
{
/* One launch, without its types. */
struct kernel_call {
    const void *kernel;
    void (*run)(const kernel_call &call);
    const void *parameters;
    size_t parameter_bytes;
};

cudaError_t allow_shared_memory(const void *kernel, int bytes);
cudaError_t launch(const cudaLaunchConfig_t &config, const kernel_call &call);

template <class... Parameters> void run_kernel(const kernel_call &call)
{
    std::apply(reinterpret_cast<void (*)(Parameters...)>(const_cast<void *>(call.kernel)),
               *static_cast<const std::tuple<Parameters...> *>(call.parameters));
}
} // namespace simt

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute /*which*/, int value)
{
    return simt::allow_shared_memory(reinterpret_cast<const void *>(kernel), value);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               const Arguments &...arguments)
{
    /* The padding between them must hold no stale pointer. */
    alignas(std::tuple<Parameters...>) char parameters[sizeof(std::tuple<Parameters...>)];
    explicit_bzero(parameters, sizeof parameters);
    new (parameters) std::tuple<Parameters...>(arguments...);
    return simt::launch(*config, {reinterpret_cast<const void *>(kernel), simt::run_kernel<Parameters...>,
                                  parameters, sizeof parameters});
}
