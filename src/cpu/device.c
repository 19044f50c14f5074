/* device.c: the CPU as a back end: its memory and its tables. */
#include "cpu.h"
#include "spectral.h"
#include "transfers.h"
#include "transport.h"
#include "z4c.h"

#include "rapidity/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, BYTES_PER_TASK = 1 << 18 };

typedef struct {
    char *memory;
    size_t bytes;
} stretch;

static void zero_part(const void *context, int64_t index)
{
    const stretch *all = context;
    const int64_t start = index * BYTES_PER_TASK;
    memset(all->memory + start, 0, (size_t)rp_min((int64_t)all->bytes - start, BYTES_PER_TASK));
}

static void zero(rp_device *device, void *memory, size_t bytes)
{
    (void)device;
    rp_for_each(rp_divide_up((int64_t)bytes, BYTES_PER_TASK), true, zero_part, &(stretch){memory, bytes});
}

/* Output takes and releases the same small arrays again and again, and clearing one is several times as fast
 * as mapping it anew. So the last few are kept, until a large one is needed. */
enum { SPARE_MAPPINGS = 16, SPARE_BYTES = 6 << 20 };

typedef struct {
    rp_device device;
    size_t *spares[SPARE_MAPPINGS]; /* the oldest first */
    int spare_count;
    size_t spare_bytes;
} cpu_device;

static size_t *take_spare(cpu_device *self, int index)
{
    size_t *mapping = self->spares[index];
    memmove(&self->spares[index], &self->spares[index + 1],
            (size_t)(--self->spare_count - index) * sizeof mapping);
    self->spare_bytes -= *mapping;
    return mapping;
}

static void drop_spares(cpu_device *self, size_t most_bytes)
{
    while (self->spare_bytes > most_bytes || self->spare_count == SPARE_MAPPINGS) {
        size_t *mapping = take_spare(self, 0);
        munmap(mapping, *mapping);
    }
}

/* Fresh pages are zero without being touched, and land in the memory of the socket whose thread first works
 * on them. The mapping's length is kept in a cache line at its start. Vectors may read that line, and one at
 * the end. */
static void *allocate(rp_device *device, size_t bytes)
{
    cpu_device *self = (cpu_device *)device;
    const size_t length = CACHE_LINE + bytes + CACHE_LINE;
    for (int index = self->spare_count - 1; index >= 0; index--)
        if (*self->spares[index] == length)
            return memset((char *)take_spare(self, index) + CACHE_LINE, 0, bytes);
    if (length > SPARE_BYTES)
        drop_spares(self, 0);
    size_t *mapping = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr): the C library's macro */
        rp_out_of_memory((double)bytes);
    madvise(mapping, length, MADV_HUGEPAGE);
    *mapping = length;
    return (char *)mapping + CACHE_LINE;
}

static void release(rp_device *device, void *memory)
{
    cpu_device *self = (cpu_device *)device;
    if (!memory)
        return;
    size_t *mapping = (size_t *)((char *)memory - CACHE_LINE);
    if (*mapping > SPARE_BYTES) {
        munmap(mapping, *mapping);
        return;
    }
    drop_spares(self, SPARE_BYTES - *mapping);
    self->spares[self->spare_count++] = mapping;
    self->spare_bytes += *mapping;
}

static void copy(rp_device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
}

static int64_t free_bytes(rp_device *device)
{
    (void)device;
    return 0;
}

static void wait_for_nothing(rp_device *device)
{
    (void)device;
}

static void mark_stage(rp_device *device, rp_timers *timers, const char *name)
{
    (void)device;
    rp_timers_switch(timers, name);
}

static void destroy(rp_device *device)
{
    drop_spares((cpu_device *)device, 0);
    free(device);
}

rp_device *rp_cpu_open(void)
{
    rp_device *device = rp_allocate(1, sizeof(cpu_device));
    *device = (rp_device){.is_host = true,
                          .pic = &rp_cpu_pic_kernels,
                          .spectral = &rp_cpu_spectral_kernels,
                          .z4c = &rp_cpu_z4c_kernels,
                          .transport = &rp_cpu_transport_kernels,
                          .transfer_level = rp_cpu_transfer_level,
                          .destroy = destroy,
                          .free_bytes = free_bytes,
                          .allocate = allocate,
                          .release = release,
                          .zero = zero,
                          .upload = copy,
                          .download = copy,
                          .copy = copy,
                          .transfer = rp_cpu_transfer,
                          .wait = wait_for_nothing,
                          .mark_stage = mark_stage};
    snprintf(device->description, sizeof device->description, "cpu, %d lanes", RP_LANES);
    return device;
}
