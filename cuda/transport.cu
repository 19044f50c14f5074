/* transport.cu: the GPU's stepping loop. Tracks live in fixed lanes, and a kernel for each action takes a
 * queue of lanes and deals them out to the next round's queues. The host reads the queues' lengths once in a
 * round. */
#include "runtime.cuh"

#include <stdlib.h>

RP_HD int64_t rp_tally(int64_t *bin, int64_t quanta)
{
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
    return (*bin += quanta) - quanta;
#else
    return (int64_t)atomicAdd(reinterpret_cast<rp_counter *>(bin), (rp_counter)quanta);
#endif
}

/* nvcc merges a warp's claims into one atomic operation. */
RP_HD int64_t rp_claim(int64_t *counter)
{
    return rp_tally(counter, 1);
}

#include "rapidity/physics/actions.h"

enum {
    USUAL_LANES = 1 << 19,
    WAITING_PER_LANE = 8,
    BLOCKS_PER_MULTIPROCESSOR = 4 /* so at most 128 registers */
};

struct counters {
    int64_t queued[RP_ACTION_COUNT], waiting, escapes;
};

struct round_view {
    rp_track *tracks;
    const int *queues; /* [action][lane] */
    int *next_queues;
    counters *counts; /* of the next round */
    rp_outlets outlets;
    int64_t lanes;
};

static RP_DEVICE void enqueue(const round_view &view, rp_action next, int lane)
{
    RP_UNROLLED(action, RP_ACTION_COUNT)
        if (action == next)
            view.next_queues[action * view.lanes + rp_claim(&view.counts->queued[action])] = lane;
}

template <rp_action chosen>
static __global__ void __launch_bounds__(RP_BLOCK, BLOCKS_PER_MULTIPROCESSOR)
    take_action(rp_world world, round_view view, int64_t count)
{
    if (rp_thread_number() >= count)
        return;
    const int lane = view.queues[chosen * view.lanes + rp_thread_number()];
#define RUN_IF_CHOSEN(action, function, label)                                                               \
    if constexpr (chosen == (action))                                                                        \
        enqueue(view, function(&world, &view.tracks[lane], &view.outlets), lane);
    RP_ACTIONS(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
}

/* The free lanes take the top of the stack, then primaries, and else stay free. */
struct refill {
    int64_t free_lanes, from_stack, stack_bottom, primaries, first_primary;
};

static __global__ void fill_lanes(rp_world world, round_view view, rp_batch batch, refill plan)
{
    const int64_t place = rp_thread_number();
    if (place >= plan.free_lanes)
        return;
    const int lane = view.queues[RP_START * view.lanes + place];
    rp_action next = RP_START;
    if (place < plan.from_stack) {
        view.tracks[lane] = view.outlets.waiting[plan.stack_bottom + place];
        next = rp_go_on(&world, &view.tracks[lane]);
    } else if (place < plan.from_stack + plan.primaries) {
        rp_start_primary(&batch, (int)(plan.first_primary + place - plan.from_stack), &view.tracks[lane]);
        next = RP_LOCATE;
    }
    enqueue(view, next, lane);
}

static __global__ void free_all_lanes(round_view view)
{
    if (rp_thread_number() < view.lanes)
        view.next_queues[RP_START * view.lanes + rp_thread_number()] = (int)rp_thread_number();
}

struct stepper {
    const rp_world *world;
    rp_batch batch; /* with the primaries on the device */
    rp_batch_results *results;
    round_view view;
    counters now;
    int64_t room, escape_room, started;
    /* Tracks for which the stack had no room wait on the host. */
    rp_track *spilled;
    int64_t spilled_count, spilled_capacity;
};

/* A round adds at most one track for each lane. */
static void balance_stack(stepper *self)
{
    int64_t &waiting = self->now.waiting;
    rp_track *stack = self->view.outlets.waiting;
    if (waiting + self->view.lanes > self->room) {
        const int64_t count = waiting - (self->room - self->view.lanes) / 2;
        self->spilled = static_cast<rp_track *>(rp_reserve(self->spilled, &self->spilled_capacity,
                                                           self->spilled_count + count, sizeof(rp_track)));
        rp_cuda_download(self->spilled + self->spilled_count, stack + waiting - count, count);
        self->spilled_count += count;
        waiting -= count;
    } else if (waiting == 0 && self->spilled_count > 0) {
        waiting = rp_min(self->spilled_count, self->room - self->view.lanes);
        self->spilled_count -= waiting;
        rp_cuda_upload(stack, self->spilled + self->spilled_count, waiting);
    }
}

static void collect_escapes(stepper *self)
{
    rp_batch_results *results = self->results;
    results->escapes = static_cast<rp_escape *>(rp_reserve(results->escapes, &results->escape_capacity,
                                                           results->escape_count + self->now.escapes + 1,
                                                           sizeof(rp_escape)));
    rp_cuda_download(results->escapes + results->escape_count, self->view.outlets.escapes, self->now.escapes);
    results->escape_count += self->now.escapes;
    self->now.escapes = 0;
}

/* Primaries come in so slowly that their showers fill the lanes, and no more. */
static refill plan_refill(stepper *self)
{
    refill plan = {};
    plan.free_lanes = self->now.queued[RP_START];
    plan.from_stack = rp_min(plan.free_lanes, self->now.waiting);
    plan.stack_bottom = self->now.waiting - plan.from_stack;
    plan.first_primary = self->started;
    const double share = fmin(1.0, 10.0 / self->batch.typical_energy);
    const int64_t wanted =
        self->spilled_count > 0 ? 0 : (int64_t)ceil(share * (double)(plan.free_lanes - plan.from_stack));
    plan.primaries = rp_min(wanted, self->batch.count - self->started);
    self->started += plan.primaries;
    return plan;
}

static void launch_action(stepper *self, int action)
{
#define KERNEL_OF(action, function, label) take_action<action>,
    void (*const kernels[])(rp_world, round_view, int64_t) = {RP_ACTIONS(KERNEL_OF)};
#undef KERNEL_OF
    const int64_t count = self->now.queued[action];
    const double started = rp_now();
    const int size = (int)rp_min(rp_cuda_tuning.block_size, RP_BLOCK); /* for their launch bounds */
    rp_launch_sized(kernels[action], rp_divide_up(count, size), size, 0, *self->world, self->view, count);
    if (self->batch.is_timed) {
        rp_cuda_check(cudaDeviceSynchronize(), "running a kernel");
        self->results->seconds[action] += rp_now() - started;
    }
    self->results->tracks[action] += (double)count;
    self->results->passes[action] += count > 0;
}

static void run_round(stepper *self)
{
    round_view &view = self->view;
    balance_stack(self);
    if (self->now.escapes + self->now.queued[RP_SCORE] * self->world->score_count > self->escape_room)
        collect_escapes(self);
    int *filled = view.next_queues;
    view.next_queues = const_cast<int *>(view.queues);
    view.queues = filled;
    const refill plan = plan_refill(self);
    const counters next = {{}, plan.stack_bottom, self->now.escapes};
    rp_cuda_upload(view.counts, &next, 1);
    rp_launch(fill_lanes, plan.free_lanes, *self->world, view, self->batch, plan);
    for (int action = 0; action < RP_START; action++)
        launch_action(self, action);
    self->results->busy_lanes += (double)(view.lanes - plan.free_lanes);
    self->results->lanes += (double)view.lanes;
    rp_cuda_download(&self->now, view.counts, 1);
}

static stepper start_stepper(const rp_world *world, const rp_batch *batch, rp_batch_results *results)
{
    stepper self = {};
    const int64_t useful = (int64_t)fmin(batch->count * fmax(1.0, batch->typical_energy), USUAL_LANES);
    const int64_t lanes = batch->lanes ? batch->lanes : rp_max(useful, RP_BLOCK);
    self.world = world;
    self.batch = *batch;
    self.batch.primaries = rp_cuda_mirror(batch->primaries, batch->count);
    self.results = results;
    self.room = lanes + (batch->queue_room ? batch->queue_room : WAITING_PER_LANE * lanes);
    self.escape_room = lanes * world->score_count;
    self.now.queued[RP_START] = lanes;
    counters *counts = rp_cuda_array<counters>(1);
    self.view = {rp_cuda_array<rp_track>(lanes),
                 rp_cuda_array<int>(RP_ACTION_COUNT * lanes),
                 rp_cuda_array<int>(RP_ACTION_COUNT * lanes),
                 counts,
                 {rp_cuda_array<rp_track>(self.room), rp_cuda_array<rp_escape>(self.escape_room),
                  &counts->waiting, &counts->escapes},
                 lanes};
    rp_launch(free_all_lanes, lanes, self.view);
    return self;
}

static void run(const rp_world *world, const rp_batch *batch, rp_batch_results *results)
{
    stepper self = start_stepper(world, batch, results);
    while (self.started < batch->count || self.now.queued[RP_START] < self.view.lanes ||
           self.now.waiting + self.spilled_count > 0)
        run_round(&self);
    collect_escapes(&self);
    const void *const arrays[] = {self.batch.primaries,     self.view.tracks, self.view.queues,
                                  self.view.next_queues,    self.view.counts, self.view.outlets.waiting,
                                  self.view.outlets.escapes};
    for (const void *array : arrays)
        rp_cuda_release(const_cast<void *>(array));
    free(self.spilled);
}

const rp_transport_kernels rp_cuda_transport_kernels = {run};
