/* runtime.cpp: the part of CUDA's run-time that handles devices, memory and events. A call that is missing
 * here shows as an error of the linker. */
#include "device.h"
#include "memory.h"
#include "options.h"

#include <chrono>
#include <cstring>
#include <cuda_runtime_api.h>

using namespace ptx;

struct CUevent_st {
    std::chrono::steady_clock::time_point recorded;
};

static bool exists(int number)
{
    return number >= 0 && number < options().gpus;
}

static int pci_bus_of(int number)
{
    return 0x10 + number;
}

static char *host_bytes(const void *address)
{
    if (memory().offset_of(reinterpret_cast<uint64_t>(address)) < device_memory::span)
        fail("cudaMemcpy was given a device address for the host's side");
    return static_cast<char *>(const_cast<void *>(address));
}

/* A copy from or to the host waits for the work before it. */
static void copy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction)
{
    const bool is_upload = direction == cudaMemcpyHostToDevice,
               is_download = direction == cudaMemcpyDeviceToHost;
    char *target = is_download ? host_bytes(to) : device_bytes(to, bytes, "cudaMemcpy");
    const char *source = is_upload ? host_bytes(from) : device_bytes(from, bytes, "cudaMemcpy");
    if (target < source + bytes && source < target + bytes)
        fail("cudaMemcpy was given ranges that overlap");
    memcpy(target, source, bytes);
    if (is_upload || is_download)
        device().wait();
    /* An upload from pageable memory returns once it is staged, which may be before it has arrived. */
    device().may_be_busy = !is_download;
    (is_upload     ? device().uploaded_bytes
     : is_download ? device().downloaded_bytes
                   : device().copied_bytes) += bytes;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's names are in another style. */
extern "C" {

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = options().driver_version;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    /* A driver serves every run-time of its own major version, and older ones. */
    if (options().driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    *count = options().gpus;
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int number)
{
    if (options().refusal == "cudaErrorDevicesUnavailable")
        return cudaErrorDevicesUnavailable;
    return exists(number) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int number)
{
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "PTX interpreter");
    properties->major = 9;
    properties->multiProcessorCount = 1; /* so that a small deck fills it, as a large one does a GPU */
    properties->totalGlobalMem = options().memory_bytes;
    properties->pciBusID = pci_bus_of(number);
    properties->uuid.bytes[0] = (char)pci_bus_of(number);
    return exists(number) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int number)
{
    snprintf(text, size, "0000:%02X:00.0", pci_bus_of(number));
    return exists(number) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceSynchronize()
{
    device().wait();
    return cudaSuccess;
}

const char *cudaGetErrorName(cudaError_t result)
{
#define NAME_IF(name)                                                                                        \
    if (result == (name))                                                                                    \
        return #name;
    NAME_IF(cudaErrorDevicesUnavailable)
    NAME_IF(cudaErrorInsufficientDriver)
    NAME_IF(cudaErrorInvalidConfiguration)
    NAME_IF(cudaErrorInvalidDevice)
    NAME_IF(cudaErrorInvalidDeviceFunction)
    NAME_IF(cudaErrorInvalidValue)
    NAME_IF(cudaErrorMemoryAllocation)
    NAME_IF(cudaErrorNoDevice)
    NAME_IF(cudaErrorNoKernelImageForDevice)
#undef NAME_IF
    return "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t result)
{
    return cudaGetErrorName(result);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    *total = options().memory_bytes;
    *available = *total - std::min<size_t>(*total, memory().bytes_in_use);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    return stop_at_fault([&] {
        if (bytes > options().memory_bytes || memory().bytes_in_use + bytes > options().memory_bytes)
            return cudaErrorMemoryAllocation;
        device().allocations++;
        *address = std::bit_cast<void *>(memory().allocate(bytes));
        return cudaSuccess;
    });
}

cudaError_t cudaFree(void *address)
{
    if (address) {
        device().releases++;
        stop_at_fault([&] { memory().release(reinterpret_cast<uint64_t>(address)); });
    }
    return cudaSuccess;
}

/* A real kernel may read pinned memory, slowly. Here that is a fault like any other host address. */
cudaError_t cudaMallocHost(void **address, size_t bytes)
{
    *address = malloc(bytes);
    return *address ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeHost(void *address)
{
    free(address);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *address, int value, size_t bytes)
{
    stop_at_fault([&] { memset(device_bytes(address, bytes, "cudaMemset"), value, bytes); });
    device().may_be_busy = true;
    device().cleared_bytes += bytes;
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction)
{
    stop_at_fault([&] { copy(to, from, bytes, direction); });
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    *event = new CUevent_st();
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/)
{
    event->recorded = std::chrono::steady_clock::now();
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t /*event*/)
{
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/)
{
    device().waits++; /* but later work may still be running */
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    *milliseconds = std::chrono::duration<float, std::milli>(end->recorded - start->recorded).count();
    return cudaSuccess;
}
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
