/* pretend_gpu.c: a CPU that passes for a GPU, so that the library copies the fields that it shows. */
#include "rapidity/device.h"

#include <stdlib.h>

static void *allocate_pinned(rp_device *device, size_t bytes)
{
    (void)device;
    return rp_allocate(1, bytes);
}

static void release_pinned(rp_device *device, void *memory)
{
    (void)device;
    free(memory);
}

static int64_t free_bytes(rp_device *device)
{
    (void)device;
    return INT64_C(1) << 34;
}

void rp_cuda_select(int local_rank)
{
    (void)local_rank;
}

rp_device *rp_cuda_open(int local_rank, rp_gpu_tuning tuning, rp_error *reason)
{
    (void)tuning;
    (void)reason;
    rp_device *device = rp_cpu_open();
    device->is_host = false;
    device->uuid[0] = (uint8_t)local_rank;
    device->allocate_pinned = allocate_pinned;
    device->release_pinned = release_pinned;
    device->free_bytes = free_bytes;
    return device;
}
