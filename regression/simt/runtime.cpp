/* runtime.cpp: the pretended GPU, and the limits of a launch. SIMT_REFUSE names an error with which it
 * refuses to work. */
#include "shim.h"

#include "rapidity/timers.h"

#include <map>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

namespace
{

const char *const error_names[] = {
    "cudaSuccess",
    "cudaErrorMemoryAllocation",
    "cudaErrorInsufficientDriver",
    "cudaErrorNoDevice",
    "cudaErrorDevicesUnavailable",
    "cudaErrorInvalidDeviceFunction",
    "cudaErrorNoKernelImageForDevice",
    "cudaErrorUnsupportedPtxVersion",
    "cudaErrorNotReady",
};

constexpr int DEVICE_COUNT = 2;
/* Of 48 KB, with the rest left for a kernel's static shared memory. */
constexpr size_t GRANTED_SHARED_BYTES = 47 << 10;

std::map<const void *, size_t> allowed_shared_bytes;
int open_ranges;

cudaError_t if_refused(cudaError_t error)
{
    const char *refusal = getenv("SIMT_REFUSE");
    return refusal && strcmp(refusal, error_names[error]) == 0 ? error : cudaSuccess;
}

} // namespace

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers look for these names. */
extern "C" const char *__asan_default_options()
{
    return "detect_leaks=0:exitcode=66:detect_stack_use_after_return=0"; /* MPI leaks */
}

extern "C" const char *__tsan_default_options()
{
    return "halt_on_error=1:ignore_noninstrumented_modules=1:detect_deadlocks=0";
}
/* NOLINTEND(bugprone-reserved-identifier) */

simt::call_counts simt::counts;

simt::call_counts::~call_counts()
{
    if (getenv("SIMT_COUNTS"))
        printf("SIMT shim: %ld allocations, %ld waits, %ld launches\n", allocations, waits, launches);
}

void simt::fail(const char *problem)
{
    fprintf(stderr, "simt: %s\n", problem);
    abort();
}

const char *cudaGetErrorName(cudaError_t error)
{
    return error_names[error];
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error_names[error];
}

cudaError_t cudaGetDeviceCount(int *count)
{
    const cudaError_t result = if_refused(cudaErrorInsufficientDriver);
    if (result == cudaSuccess)
        *count = DEVICE_COUNT;
    return result;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int /*device*/)
{
    *properties = {"SIMT shim", 8, 0, 1};
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= DEVICE_COUNT)
        simt::fail("cudaSetDevice of a GPU that does not exist");
    return if_refused(cudaErrorDevicesUnavailable);
}

cudaError_t cudaDeviceSynchronize()
{
    simt::counts.waits++;
    return cudaSuccess;
}

/* The GPU is taken to be one launch behind the host, but where that has waited. */
struct simt_event {
    double time;
    long progress;
};

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    *event = new simt_event();
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event)
{
    *event = {rp_now(), simt::counts.launches + simt::counts.waits};
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return simt::counts.launches + simt::counts.waits > event->progress ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return cudaEventQuery(event) == cudaSuccess ? cudaSuccess : cudaDeviceSynchronize();
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    *milliseconds = (float)(1e3 * (end->time - start->time));
    return cudaEventQuery(end);
}

cudaError_t simt::allow_shared_memory(const void *kernel, int bytes)
{
    if (bytes < 0 || bytes > MAX_SHARED_BYTES)
        fail("a kernel asked for more shared memory than there is");
    allowed_shared_bytes[kernel] = (size_t)bytes;
    return cudaSuccess;
}

cudaError_t simt::launch(const cudaLaunchConfig_t &config, const kernel_call &call)
{
    if (if_refused(cudaErrorNoKernelImageForDevice) != cudaSuccess)
        return cudaErrorNoKernelImageForDevice;
    const unsigned blocks = config.gridDim.x, threads = config.blockDim.x;
    if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > 1024 || threads % 32 != 0)
        fail("a launch has an invalid number of blocks or threads");
    if (call.parameter_bytes > 4096)
        fail("a launch has more than 4 KB of parameters");
    const auto allowed = allowed_shared_bytes.find(call.kernel);
    if (config.dynamicSmemBytes >
        (allowed == allowed_shared_bytes.end() ? GRANTED_SHARED_BYTES : allowed->second))
        fail("a launch has more shared memory than its kernel asked for");
    check_parameters(call);
    counts.launches++;
    const device_access access;
    run_grid(config, call);
    return cudaSuccess;
}

int nvtxRangePushA(const char * /*name*/)
{
    return open_ranges++;
}

int nvtxRangePop()
{
    if (open_ranges == 0)
        simt::fail("nvtxRangePop without a range");
    return --open_ranges;
}
