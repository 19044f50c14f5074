/* device.cu: opening a GPU, and its memory. */
#include "runtime.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rp_gpu_tuning rp_cuda_tuning;

void rp_cuda_check(cudaError_t result, const char *action)
{
    if (result != cudaSuccess)
        rp_die("the GPU failed while %s: %s (%s).", action, cudaGetErrorString(result),
               cudaGetErrorName(result));
}

void *rp_cuda_allocate(size_t bytes)
{
    void *memory = nullptr;
    const cudaError_t result = cudaMalloc(&memory, bytes ? bytes : 1);
    if (result == cudaErrorMemoryAllocation)
        rp_die("out of GPU memory: cannot allocate %.3g MB more. Use more GPUs, or fewer cells or particles.",
               (double)bytes * 1e-6);
    rp_cuda_check(result, "allocating memory");
    return memory;
}

static void wait_for_kernels(rp_device * /*device*/)
{
    rp_cuda_check(cudaDeviceSynchronize(), "running a kernel");
}

void rp_cuda_release(void *memory)
{
    if (!memory)
        return;
    wait_for_kernels(nullptr);
    rp_cuda_check(cudaFree(memory), "releasing memory");
}

void rp_cuda_zero(void *memory, size_t bytes)
{
    if (bytes > 0)
        rp_cuda_check(cudaMemset(memory, 0, bytes), "clearing memory");
}

void rp_cuda_copy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction)
{
    if (bytes > 0)
        rp_cuda_check(cudaMemcpy(to, from, bytes, direction), "running a kernel or copying memory");
}

static int64_t free_bytes(rp_device * /*device*/)
{
    size_t available = 0, total = 0;
    rp_cuda_check(cudaMemGetInfo(&available, &total), "reporting its free memory");
    return (int64_t)available;
}

static void *allocate(rp_device * /*device*/, size_t bytes)
{
    void *memory = rp_cuda_allocate(bytes);
    rp_cuda_zero(memory, bytes);
    return memory;
}

static void release(rp_device * /*device*/, void *memory)
{
    rp_cuda_release(memory);
}

static void *allocate_pinned(rp_device * /*device*/, size_t bytes)
{
    void *memory = nullptr;
    rp_cuda_check(cudaMallocHost(&memory, bytes ? bytes : 1), "pinning host memory");
    return memory;
}

static void release_pinned(rp_device * /*device*/, void *memory)
{
    if (memory)
        rp_cuda_check(cudaFreeHost(memory), "releasing pinned memory");
}

static void zero(rp_device * /*device*/, void *memory, size_t bytes)
{
    rp_cuda_zero(memory, bytes);
}

static void upload(rp_device * /*device*/, void *to, const void *from, size_t bytes)
{
    rp_cuda_copy(to, from, bytes, cudaMemcpyHostToDevice);
}

static void copy(rp_device * /*device*/, void *to, const void *from, size_t bytes)
{
    rp_cuda_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

static void download(rp_device * /*device*/, void *to, const void *from, size_t bytes)
{
    rp_cuda_copy(to, from, bytes, cudaMemcpyDeviceToHost);
}

static void destroy(rp_device *device)
{
    wait_for_kernels(device);
    rp_cuda_destroy_marks(reinterpret_cast<rp_cuda_device *>(device)->marks);
    free(device);
}

static __global__ void do_nothing()
{
}

/* Launches a kernel, since only a launch shows that a GPU is taken, or that this build has no code for it. */
static cudaError_t try_gpu(int number)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(1);
    config.blockDim = dim3(RP_WARP);
    cudaError_t result = cudaSetDevice(number);
    if (result == cudaSuccess)
        result = cudaLaunchKernelEx(&config, do_nothing);
    return result == cudaSuccess ? cudaDeviceSynchronize() : result;
}

static rp_device *create_device(int number, const cudaDeviceProp &properties)
{
    rp_cuda_device *gpu = static_cast<rp_cuda_device *>(rp_allocate(1, sizeof *gpu));
    gpu->multiprocessors = properties.multiProcessorCount;
    gpu->marks = rp_cuda_create_marks();
    rp_device *device = &gpu->table;
    snprintf(device->description, sizeof device->description, "GPU %d, %.100s, PCI %04x:%02x:%02x", number,
             properties.name, properties.pciDomainID, properties.pciBusID, properties.pciDeviceID);
    static_assert(sizeof device->uuid == sizeof properties.uuid);
    memcpy(device->uuid, &properties.uuid, sizeof device->uuid);
    rp_cuda_fill_pic_kernels(&gpu->pic);
    device->pic = &gpu->pic;
    device->spectral = &rp_cuda_spectral_kernels;
    device->z4c = &rp_cuda_z4c_kernels;
    device->transport = &rp_cuda_transport_kernels;
    device->transfer_level = rp_cuda_transfer_level;
    device->destroy = destroy;
    device->free_bytes = free_bytes;
    device->allocate = allocate;
    device->release = release;
    device->allocate_pinned = allocate_pinned;
    device->release_pinned = release_pinned;
    device->zero = zero;
    device->upload = upload;
    device->download = download;
    device->copy = copy;
    device->transfer = rp_cuda_transfer;
    device->wait = wait_for_kernels;
    device->mark_stage = rp_cuda_mark_stage;
    return device;
}

/* The newest CUDA that the driver supports, as CUDART_VERSION counts; 0 without a driver. */
static int driver_version()
{
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

/* Returns a text such as "this build has CUDA 12.2, and the driver supports CUDA 12.4". Release it with
 * free. */
static char *describe_versions()
{
    const int major = CUDART_VERSION / 1000, minor = CUDART_VERSION % 1000 / 10, driver = driver_version();
    if (driver == 0)
        return rp_format("this build has CUDA %d.%d, and there is no NVIDIA driver", major, minor);
    return rp_format("this build has CUDA %d.%d, and the driver supports CUDA %d.%d", major, minor,
                     driver / 1000, driver % 1000 / 10);
}

static void explain_absence(cudaError_t result, rp_error *reason)
{
    char *versions = describe_versions();
    if (result == cudaErrorInsufficientDriver && driver_version() > 0)
        rp_fail(
            reason, RP_FAILED,
            "the NVIDIA driver is too old: %s. Update the driver, or build with an nvcc that it supports.",
            versions);
    else if (result == cudaErrorInsufficientDriver)
        rp_fail(reason, RP_FAILED, "CUDA finds no GPU: %s", versions);
    else
        rp_fail(reason, RP_FAILED, "CUDA finds no GPU: %s (%s)", cudaGetErrorString(result), versions);
    free(versions);
}

static void explain_refusal(cudaError_t result, int number, const cudaDeviceProp &properties,
                            rp_error *reason)
{
    char *versions = describe_versions();
    if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorInvalidDeviceFunction ||
        result == cudaErrorUnsupportedPtxVersion)
        rp_fail(reason, RP_FAILED,
                "GPU %d (%s) cannot run this build's code: %s (%s); configure with "
                "-DCMAKE_CUDA_ARCHITECTURES=%d%d",
                number, properties.name, cudaGetErrorString(result), versions, properties.major,
                properties.minor);
    else
        rp_fail(reason, RP_FAILED, "GPU %d (%s) cannot be used: %s (%s)", number, properties.name,
                cudaGetErrorString(result), versions);
    free(versions);
}

void rp_cuda_select(int local_rank)
{
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0)
        try_gpu(local_rank % count);
}

rp_device *rp_cuda_open(int local_rank, rp_gpu_tuning tuning, rp_error *reason)
{
    rp_cuda_tuning = tuning;
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess || count == 0) {
        explain_absence(result == cudaSuccess ? cudaErrorNoDevice : result, reason);
        return nullptr;
    }
    const int number = local_rank % count;
    cudaDeviceProp properties = {};
    result = cudaGetDeviceProperties(&properties, number);
    if (result == cudaSuccess)
        result = try_gpu(number);
    if (result != cudaSuccess) {
        explain_refusal(result, number, properties, reason);
        return nullptr;
    }
    return create_device(number, properties);
}
