/* device.c: the CPU as a back end: its memory, and the box moves of an exchange. */
#include "cpu.h"
#include "spectral.h"
#include "transport.h"
#include "z4c.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, BYTES_PER_TASK = 1 << 18 };

/* Like the other loops over a field, this gives each thread the same stretch of patches every time. */
static void zero(rp_device *device, void *memory, size_t bytes)
{
    (void)device;
#pragma omp parallel for schedule(static) if (bytes > BYTES_PER_TASK)
    for (size_t start = 0; start < bytes; start += BYTES_PER_TASK)
        memset((char *)memory + start, 0, bytes - start < BYTES_PER_TASK ? bytes - start : BYTES_PER_TASK);
}

/* Fresh pages are zero without being touched, and land in the memory of the socket whose thread first works
 * on them. The mapping's length is kept in a cache line at its start. */
static void *allocate(rp_device *device, size_t bytes)
{
    (void)device;
    const size_t length = bytes + CACHE_LINE;
    size_t *mapping = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr): the C library's macro */
        rp_out_of_memory((double)bytes);
    madvise(mapping, length, MADV_HUGEPAGE);
    *mapping = length;
    return (char *)mapping + CACHE_LINE;
}

static void release(rp_device *device, void *memory)
{
    (void)device;
    if (!memory)
        return;
    size_t *mapping = (size_t *)((char *)memory - CACHE_LINE);
    munmap(mapping, *mapping);
}

static void copy(rp_device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
}

/* Moves rows whose length and direction are constants. A row that is only a few ghosts wide fits in one
 * vector. */
RP_HD void move_rows(const rp_transfer *transfer, double *to, const double *from, int length, int direction,
                     bool add)
{
    const double sign = transfer->sign;
    for (int k = 0; k < transfer->size[2]; k++)
        for (int j = 0; j < transfer->size[1]; j++) {
            double *restrict out =
                to + (int64_t)j * transfer->to_stride[1] + (int64_t)k * transfer->to_stride[2];
            const double *restrict in =
                from + (int64_t)j * transfer->from_stride[1] + (int64_t)k * transfer->from_stride[2];
            for (int64_t i = 0; i < length; i++)
                out[i] = add ? out[i] + sign * in[i * direction] : sign * in[i * direction];
        }
}

RP_HD void move_box(const rp_transfer *transfer, double *to, const double *from, bool add)
{
    const int length = transfer->size[0];
    if (transfer->from_stride[0] < 0)
        move_rows(transfer, to, from, length, -1, add);
    else if (length == 1)
        move_rows(transfer, to, from, 1, 1, add);
    else if (length == 2)
        move_rows(transfer, to, from, 2, 1, add);
    else if (length == 3)
        move_rows(transfer, to, from, 3, 1, add);
    else if (length == 4)
        move_rows(transfer, to, from, 4, 1, add);
    else
        move_rows(transfer, to, from, length, 1, add);
}

static void zero_box(const rp_transfer *transfer, double *to)
{
    for (int64_t k = 0; k < transfer->size[2]; k++)
        for (int64_t j = 0; j < transfer->size[1]; j++)
            for (int i = 0; i < transfer->size[0]; i++)
                to[i + j * transfer->to_stride[1] + k * transfer->to_stride[2]] = 0.0;
}

static void transfer_boxes(rp_device *device, const rp_transfer_list *list, double *to, const double *from,
                           const double *received, bool add)
{
    (void)device;
#pragma omp parallel for schedule(static) if (list->volume > RP_POINTS_WORTH_THREADS)
    for (int group = 0; group < list->group_count; group++)
        for (int i = list->group_start[group]; i < list->group_start[group + 1]; i++) {
            const rp_transfer *box = &list->transfers[i];
            const double *source = (box->is_received ? received : from) + box->from;
            if (add)
                move_box(box, to + box->to, source, true);
            else if (box->sign)
                move_box(box, to + box->to, source, false);
            else
                zero_box(box, to + box->to);
        }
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
    free(device);
}

rp_device *rp_cpu_open(void)
{
    rp_device *device = rp_allocate(1, sizeof *device);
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
                          .transfer = transfer_boxes,
                          .wait = wait_for_nothing,
                          .mark_stage = mark_stage};
    snprintf(device->description, sizeof device->description, "cpu, %d lanes", RP_LANES);
    return device;
}
