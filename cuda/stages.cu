/* stages.cu: timing the stages by events in the GPU's own stream, so that the host need not wait for it. */
#include "runtime.cuh"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

enum { MARKS = 256 };

/* A ring of events. Mark n begins a stage, which mark n + 1 ends. */
struct rp_stage_marks {
    cudaEvent_t events[MARKS];
    const char *names[MARKS];
    int64_t booked, count;
};

rp_stage_marks *rp_cuda_create_marks()
{
    auto *marks = static_cast<rp_stage_marks *>(rp_allocate(1, sizeof(rp_stage_marks)));
    for (cudaEvent_t &event : marks->events)
        rp_cuda_check(cudaEventCreate(&event), "creating an event");
    return marks;
}

static void close_range(const rp_stage_marks *marks)
{
    if (marks->count > 0 && marks->names[(marks->count - 1) % MARKS])
        nvtxRangePop();
}

void rp_cuda_destroy_marks(rp_stage_marks *marks)
{
    close_range(marks);
    for (cudaEvent_t event : marks->events)
        rp_cuda_check(cudaEventDestroy(event), "destroying an event");
    free(marks);
}

static void book_finished_stages(rp_stage_marks *marks, rp_timers *timers, bool waits_for_all)
{
    for (; marks->booked + 1 < marks->count; marks->booked++) {
        const int64_t start = marks->booked % MARKS, end = (start + 1) % MARKS;
        const bool waits = waits_for_all || marks->count - marks->booked == MARKS;
        const cudaError_t state =
            waits ? cudaEventSynchronize(marks->events[end]) : cudaEventQuery(marks->events[end]);
        if (state == cudaErrorNotReady)
            return;
        rp_cuda_check(state, "running a kernel");
        float milliseconds = 0.0F;
        rp_cuda_check(cudaEventElapsedTime(&milliseconds, marks->events[start], marks->events[end]),
                      "timing a stage");
        if (marks->names[start])
            rp_timers_add(timers, marks->names[start], 1e-3 * milliseconds);
    }
}

void rp_cuda_mark_stage(rp_device *device, rp_timers *timers, const char *name)
{
    rp_stage_marks *marks = reinterpret_cast<rp_cuda_device *>(device)->marks;
    rp_timers_switch(timers, nullptr); /* the host has timed what came before the GPU */
    close_range(marks);
    if (name)
        nvtxRangePushA(name);
    marks->names[marks->count % MARKS] = name;
    rp_cuda_check(cudaEventRecord(marks->events[marks->count++ % MARKS]), "running a kernel");
    book_finished_stages(marks, timers, !name);
}
