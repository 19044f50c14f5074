/* device.cu: opening a GPU, and its memory. */
#include "runtime.cuh"

#include <stdio.h>
#include <stdlib.h>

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

/* A GPU that is taken, or for which this build has no code, shows it no sooner than at a launch. */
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
    snprintf(device->description, sizeof device->description, "GPU %d, %.100s", number, properties.name);
    rp_cuda_fill_pic_kernels(&gpu->pic);
    device->pic = &gpu->pic;
    device->spectral = &rp_cuda_spectral_kernels;
    device->z4c = &rp_cuda_z4c_kernels;
    device->transport = &rp_cuda_transport_kernels;
    device->resample = rp_cuda_resample;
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

rp_device *rp_cuda_open(int node_rank, rp_gpu_tuning tuning, rp_error *reason)
{
    rp_cuda_tuning = tuning;
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess || count == 0) {
        rp_fail(reason, RP_FAILED, "CUDA %d.%d finds no GPU: %s", CUDART_VERSION / 1000,
                CUDART_VERSION % 1000 / 10,
                result == cudaErrorInsufficientDriver
                    ? "there is no NVIDIA driver, or it is too old for this version"
                    : cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result));
        return nullptr;
    }
    const int number = node_rank % count;
    cudaDeviceProp properties = {};
    result = cudaGetDeviceProperties(&properties, number);
    if (result != cudaSuccess) {
        rp_fail(reason, RP_FAILED, "GPU %d does not answer: %s", number, cudaGetErrorString(result));
        return nullptr;
    }
    result = try_gpu(number);
    if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorInvalidDeviceFunction ||
        result == cudaErrorUnsupportedPtxVersion) {
        rp_fail(
            reason, RP_FAILED,
            "GPU %d (%s) cannot run this build's code: %s; configure with -DCMAKE_CUDA_ARCHITECTURES=%d%d",
            number, properties.name, cudaGetErrorString(result), properties.major, properties.minor);
        return nullptr;
    }
    if (result != cudaSuccess) {
        rp_fail(reason, RP_FAILED, "GPU %d (%s) cannot be used: %s", number, properties.name,
                cudaGetErrorString(result));
        return nullptr;
    }
    return create_device(number, properties);
}
