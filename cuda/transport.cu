/* transport.cu: the GPU's stepping loop. Tracks live in fixed lanes, and each action has a queue of lanes. In
 * a round, one kernel runs all queues side by side, each in warps of its own, and sorts their lanes into the
 * next round's queues. The host reads the queues' lengths after every round, except in the tail of a batch:
 * the last few tracks take many rounds, which the GPU plans by itself. */
#include "runtime.cuh"

#include <stdlib.h>

RP_HD int64_t rp_atomic_tally(int64_t *bin, int64_t quanta)
{
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
    return (*bin += quanta) - quanta;
#else
    return (int64_t)atomicAdd(reinterpret_cast<rp_counter *>(bin), (rp_counter)quanta);
#endif
}

/* nvcc merges a warp's claims into one atomic operation. */
RP_HD int64_t rp_claim_slot(int64_t *counter)
{
    return rp_atomic_tally(counter, 1);
}

#include "rapidity/physics/transport/actions.h"

enum {
    USUAL_LANES = 1 << 19,
    WAITING_PER_LANE = 8,
    BLOCKS_PER_MULTIPROCESSOR = 3, /* so at most 168 registers */
    TAIL_LANES = 1 << 14,          /* the most lanes in a round of the tail */
    TAIL_ROUNDS = 32,              /* the rounds of the tail between two reads by the host */
};

struct counters {
    int64_t queued[RP_ACTION_COUNT], waiting, escapes;
};

struct round_view {
    rp_track *tracks;
    const int *queues; /* [action][lane] */
    int *next_queues;
    int *idle;        /* a stack of the free lanes that no round has needed */
    counters *counts; /* of the next round */
    rp_outlets outlets;
    int64_t lanes;
};

/* Appends each thread's lane to the queue of its next action, with one atomic per queue and warp. All threads
 * of the warp must call this function; those without a track pass a lane of -1. */
static RP_DEVICE void enqueue(const round_view &view, rp_action next, int lane)
{
    const unsigned peers = __match_any_sync(RP_ALL_LANES, (unsigned)(lane < 0 ? RP_ACTION_COUNT : next));
    const int leader = __ffs((int)peers) - 1;
    int64_t first = 0;
    if (rp_lane() == leader && lane >= 0)
        first = rp_atomic_tally(&view.counts->queued[next], __popc(peers));
    first = __shfl_sync(RP_ALL_LANES, first, leader);
    if (lane >= 0)
        view.next_queues[next * view.lanes + first + __popc(peers & ((1U << rp_lane()) - 1))] = lane;
}

struct queue_lengths {
    int of[RP_START];
};

/* An action works on a copy of its track. The alignment lets the copy use 16-byte loads and stores. */
struct __align__(16) aligned_track
{
    rp_track track;
};
static_assert(sizeof(aligned_track) == sizeof(rp_track));

/* Navigation among logical volumes needs more registers, so it has its own kernel with fewer blocks. If
 * `planned` is not NULL, the queues' lengths are read from there, in device memory. */
template <bool has_hierarchy>
static __global__ void __launch_bounds__(RP_BLOCK, BLOCKS_PER_MULTIPROCESSOR - has_hierarchy)
    take_actions(rp_world world, round_view view, queue_lengths lengths, const queue_lengths *planned)
{
    if (has_hierarchy)
        __builtin_assume(world.hierarchy != nullptr);
    else
        world.hierarchy = nullptr;
    if (planned)
        lengths = *planned;
    int place = (int)rp_thread_number(), lane = -1;
    rp_action chosen = RP_START;
    RP_UNROLLED(action, RP_START) {
        if (place >= 0 && place < lengths.of[action]) {
            lane = view.queues[action * view.lanes + place];
            chosen = (rp_action)action;
        }
        place -= (int)rp_divide_up(lengths.of[action], RP_WARP) * RP_WARP;
    }
    if (lane >= 0) {
        aligned_track &in_memory = reinterpret_cast<aligned_track *>(view.tracks)[lane];
        aligned_track own = in_memory;
        chosen = rp_act(&world, chosen, &own.track, &view.outlets);
        in_memory = own;
    }
    enqueue(view, chosen, lane);
}

/* The plan for filling empty lanes. The lanes that the last round freed, and then idle ones, take tracks from
 * the top of the stack and then primaries. Freed lanes that are left over become idle. */
struct refill {
    int64_t freed, idle, from_stack, stack_bottom, primaries, first_primary;

    __host__ __device__ int64_t needed() const
    {
        return from_stack + primaries;
    }
};

static RP_DEVICE rp_action start_track(const rp_world &world, const round_view &view, const rp_batch &batch,
                                       const refill &plan, int64_t place, rp_track *track)
{
    if (place < plan.from_stack) {
        *track = view.outlets.waiting[plan.stack_bottom + place];
        return rp_next_action(&world, track);
    }
    rp_start_primary(&batch, (int)(plan.first_primary + place - plan.from_stack), track);
    return RP_LOCATE;
}

static __global__ void fill_lanes(rp_world world, round_view view, rp_batch batch, refill plan,
                                  const refill *planned)
{
    if (planned)
        plan = *planned;
    const int64_t place = rp_thread_number();
    const bool is_needed = place < plan.needed();
    const int lane = place < plan.freed ? view.queues[RP_START * view.lanes + place]
                     : is_needed        ? view.idle[plan.idle - 1 - (place - plan.freed)]
                                        : -1;
    if (!is_needed && lane >= 0)
        view.idle[plan.idle + place - plan.needed()] = lane;
    const rp_action next =
        is_needed ? start_track(world, view, batch, plan, place, &view.tracks[lane]) : RP_START;
    enqueue(view, next, is_needed ? lane : -1);
}

static __global__ void free_all_lanes(round_view view)
{
    if (rp_thread_number() < view.lanes)
        view.idle[rp_thread_number()] = (int)(view.lanes - 1 - rp_thread_number());
}

/* The bookkeeping that the GPU does in place of the host during the tail. */
struct tail_state {
    refill plan;
    queue_lengths lengths;
    int64_t idle, rounds, tracks[RP_START], passes[RP_START];
};

/* Plans a round in one warp, with a thread for each queue. Waiting tracks fill at most `lanes` lanes. */
static __global__ void plan_tail_round(counters *counts, tail_state *tail, int64_t lanes)
{
    static_assert((int)RP_ACTION_COUNT <= RP_WARP);
    const int action = (int)threadIdx.x;
    const int length = action < RP_START ? (int)counts->queued[action] : 0;
    const int64_t busy = (int64_t)rp_sum_over_warp(length);
    if (action < RP_START) {
        counts->queued[action] = 0;
        tail->lengths.of[action] = length;
        tail->tracks[action] += length;
        tail->passes[action] += length > 0;
    } else if (action == RP_START) {
        const int64_t freed = counts->queued[RP_START], taken = rp_min(counts->waiting, lanes - busy);
        counts->queued[RP_START] = 0;
        counts->waiting -= taken;
        tail->plan = {freed, tail->idle, taken, counts->waiting, 0, 0};
        tail->idle += freed - taken;
        tail->rounds += busy + taken > 0;
    }
}

struct stepper {
    const rp_world *world;
    rp_batch batch; /* with the primaries on the device */
    rp_batch_results *results;
    round_view view;
    tail_state *tail;
    counters now;
    int64_t room, escape_room, started, idle;
    /* Tracks for which the stack had no room wait on the host. */
    rp_track *spilled;
    int64_t spilled_count, spilled_capacity;
};

static int64_t busy_lanes(const stepper *self)
{
    return self->view.lanes - self->idle - self->now.queued[RP_START];
}

/* Spills the stack to the host, or refills it, so that a round can add one track for each lane. */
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

/* Primaries are started just fast enough for their showers to fill the lanes. */
static refill plan_refill(stepper *self)
{
    refill plan = {};
    plan.freed = self->now.queued[RP_START];
    plan.idle = self->idle;
    const int64_t free_lanes = plan.freed + plan.idle;
    plan.from_stack = rp_min(free_lanes, self->now.waiting);
    plan.stack_bottom = self->now.waiting - plan.from_stack;
    plan.first_primary = self->started;
    const double share = fmin(1.0, 10.0 / self->batch.typical_energy);
    const int64_t wanted =
        self->spilled_count > 0 ? 0 : (int64_t)ceil(share * (double)(free_lanes - plan.from_stack));
    plan.primaries = rp_min(wanted, self->batch.count - self->started);
    self->started += plan.primaries;
    self->idle = free_lanes - plan.needed();
    return plan;
}

static void swap_queues(round_view *view)
{
    int *filled = view->next_queues;
    view->next_queues = const_cast<int *>(view->queues);
    view->queues = filled;
}

static void launch_warps(stepper *self, int64_t warps, const queue_lengths &lengths,
                         const queue_lengths *planned)
{
    rp_launch_blocks(self->world->hierarchy ? take_actions<true> : take_actions<false>,
                     rp_divide_up(warps, RP_BLOCK / RP_WARP), 0, *self->world, self->view, lengths, planned);
}

/* Takes the queues of the actions first <= a < end. */
static void launch_actions(stepper *self, int first, int end)
{
    queue_lengths lengths = {};
    int64_t warps = 0;
    for (int action = first; action < end; action++) {
        lengths.of[action] = (int)self->now.queued[action];
        warps += rp_divide_up(lengths.of[action], RP_WARP);
        self->results->tracks[action] += lengths.of[action];
        self->results->passes[action] += lengths.of[action] > 0;
    }
    launch_warps(self, warps, lengths, nullptr);
}

static void time_each_action(stepper *self)
{
    for (int action = 0; action < RP_START; action++) {
        const double started = rp_now();
        launch_actions(self, action, action + 1);
        rp_cuda_check(cudaDeviceSynchronize(), "running a kernel");
        self->results->seconds[action] += rp_now() - started;
    }
}

static void run_round(stepper *self)
{
    round_view &view = self->view;
    balance_stack(self);
    const int64_t busy = busy_lanes(self);
    if (self->now.escapes + self->now.queued[RP_SCORE] * self->world->score_count > self->escape_room)
        collect_escapes(self);
    swap_queues(&view);
    const refill plan = plan_refill(self);
    const counters next = {{}, plan.stack_bottom, self->now.escapes};
    rp_cuda_upload(view.counts, &next, 1);
    rp_launch(fill_lanes, rp_max(plan.freed, plan.needed()), *self->world, view, self->batch, plan,
              (const refill *)nullptr);
    if (self->batch.is_timed)
        time_each_action(self);
    else
        launch_actions(self, 0, RP_START);
    self->results->busy_lanes += (double)busy;
    self->results->lanes += (double)view.lanes;
    rp_cuda_download(&self->now, view.counts, 1);
}

static int64_t tail_lanes(const stepper *self)
{
    return rp_min(self->view.lanes, TAIL_LANES);
}

/* How many rounds may run without the host: none until the remaining tracks have room to multiply, and never
 * so many that the stack could overflow. */
static int64_t rounds_of_tail(const stepper *self)
{
    const int64_t left = self->view.lanes - self->idle + self->now.waiting;
    if (self->started < self->batch.count || self->spilled_count > 0 || self->batch.is_timed ||
        4 * left > tail_lanes(self))
        return 0;
    return rp_min((self->room - self->now.waiting) / tail_lanes(self), TAIL_ROUNDS);
}

static void run_tail(stepper *self, int64_t rounds)
{
    round_view &view = self->view;
    rp_batch_results *results = self->results;
    const int64_t lanes = tail_lanes(self);
    if (self->now.escapes + rounds * lanes * self->world->score_count > self->escape_room)
        collect_escapes(self);
    tail_state tail = {};
    tail.idle = self->idle;
    rp_cuda_upload(self->tail, &tail, 1);
    rp_cuda_upload(view.counts, &self->now, 1);
    for (int64_t round = 0; round < rounds; round++) {
        swap_queues(&view);
        rp_launch_sized(plan_tail_round, 1, RP_WARP, 0, view.counts, self->tail, lanes);
        rp_launch(fill_lanes, lanes, *self->world, view, self->batch, refill{},
                  (const refill *)&self->tail->plan);
        launch_warps(self, lanes / RP_WARP + RP_START, queue_lengths{}, &self->tail->lengths);
    }
    rp_cuda_download(&self->now, view.counts, 1);
    rp_cuda_download(&tail, self->tail, 1);
    self->idle = tail.idle;
    results->lanes += (double)(tail.rounds * view.lanes);
    for (int action = 0; action < RP_START; action++) {
        results->tracks[action] += (double)tail.tracks[action];
        results->passes[action] += (double)tail.passes[action];
        results->busy_lanes += (double)tail.tracks[action];
    }
}

/* Takes the next of the buffers that the runs share, and enlarges it if need be. */
template <class Item> static Item *reuse(rp_work_buffer *&next, int64_t count)
{
    rp_work_buffer *own = next++;
    const size_t bytes = (size_t)count * sizeof(Item);
    if (bytes > own->bytes) {
        rp_cuda_release(own->memory);
        *own = {rp_cuda_allocate(bytes), bytes};
    }
    return static_cast<Item *>(own->memory);
}

static stepper start_stepper(const rp_world *world, const rp_batch *batch, rp_batch_results *results)
{
    stepper self = {};
    const int64_t useful = (int64_t)fmin(batch->count * fmax(1.0, batch->typical_energy), USUAL_LANES);
    const int64_t lanes = batch->lanes ? batch->lanes : rp_max(useful, RP_BLOCK);
    rp_work_buffer *next = results->buffers;
    rp_primary *primaries = reuse<rp_primary>(next, batch->count);
    rp_cuda_upload(primaries, batch->primaries, batch->count);
    self.world = world;
    self.batch = *batch;
    self.batch.primaries = primaries;
    self.results = results;
    self.room = lanes + (batch->queue_room ? batch->queue_room : WAITING_PER_LANE * lanes);
    self.escape_room = rp_max(lanes, TAIL_ROUNDS * rp_min(lanes, TAIL_LANES)) * world->score_count;
    self.idle = lanes;
    self.tail = reuse<tail_state>(next, 1);
    counters *counts = reuse<counters>(next, 1);
    self.view = {reuse<rp_track>(next, lanes),
                 reuse<int>(next, RP_ACTION_COUNT * lanes),
                 reuse<int>(next, RP_ACTION_COUNT * lanes),
                 reuse<int>(next, lanes),
                 counts,
                 {reuse<rp_track>(next, self.room), reuse<rp_escape>(next, self.escape_room),
                  &counts->waiting, &counts->escapes},
                 lanes};
    rp_launch(free_all_lanes, lanes, self.view);
    return self;
}

static void run(const rp_world *world, const rp_batch *batch, rp_batch_results *results)
{
    stepper self = start_stepper(world, batch, results);
    while (self.started < batch->count || busy_lanes(&self) > 0 ||
           self.now.waiting + self.spilled_count > 0) {
        const int64_t rounds = rounds_of_tail(&self);
        if (rounds > 1)
            run_tail(&self, rounds);
        else
            run_round(&self);
    }
    collect_escapes(&self);
    free(self.spilled);
}

const rp_transport_kernels rp_cuda_transport_kernels = {run};
