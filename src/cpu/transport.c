/* transport.c: the CPU's stepping loop. Each thread has its own lanes, and a queue of lanes for each action.
 *
 * A pass over one action keeps its code and tables in the cache and its branches predictable. The frequent
 * actions take their tracks in vectors. */
#include "transport.h"
#include "track_queues.h"

#include "rapidity/physics/transport/actions.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    rp_track_queues lanes;
    int lane_count, next_primary, end_of_primaries;
    int64_t waiting_count, waiting_capacity;
    rp_batch_results results;
} worker;

#define DEFINE_PASS(action, function, label)                                                                 \
    static void pass_##function(const rp_world *given, rp_track_queues *self)                                \
    {                                                                                                        \
        const rp_world world = *given;                                                                       \
        const int count = self->counts[action];                                                              \
        self->counts[action] = 0;                                                                            \
        for (int i = 0; i < count; i++) {                                                                    \
            rp_track *track = self->queues[action][i];                                                       \
            rp_enqueue(self, function(&world, track, &self->outlets), track);                                \
        }                                                                                                    \
    }
RP_ACTIONS(DEFINE_PASS)

/* The staged actions always run on vectors, so their scalar passes are left out and never compiled. */
#define BIT_OF(action, function, type, stages, end) | 1 << (action)
enum { STAGED_ACTIONS = 0 RP_STAGED_ACTIONS(BIT_OF) };
#define PASS_OF(action, function, label) STAGED_ACTIONS >> (action)&1 ? NULL : pass_##function,
static const rp_track_pass scalar_passes[] = {RP_ACTIONS(PASS_OF)};

/* Fills empty lanes, first from the stack, whose latest tracks are the weakest. Returns the busy lanes. */
static int fill_lanes(const rp_world *world, const rp_batch *batch, worker *self)
{
    rp_track_queues *lanes = &self->lanes;
    while (lanes->counts[RP_START] > 0 && self->waiting_count > 0) {
        rp_track *track = lanes->queues[RP_START][--lanes->counts[RP_START]];
        *track = lanes->outlets.waiting[--self->waiting_count];
        rp_enqueue(lanes, rp_next_action(world, track), track);
    }
    /* Energetic primaries are started few at a time, since each shower lengthens the stack as it grows. */
    const int wanted = (int)ceil(lanes->counts[RP_START] * fmin(1.0, 200.0 / batch->typical_energy));
    const int end = (int)rp_min(self->next_primary + wanted, self->end_of_primaries);
    while (lanes->counts[RP_START] > 0 && self->next_primary < end) {
        rp_track *track = lanes->queues[RP_START][--lanes->counts[RP_START]];
        rp_start_primary(batch, self->next_primary++, track);
        rp_enqueue(lanes, RP_LOCATE, track);
    }
    return self->lane_count - lanes->counts[RP_START];
}

/* A lane may pass through every action in one round. */
static void make_room(const rp_world *world, worker *self)
{
    rp_batch_results *results = &self->results;
    rp_outlets *outlets = &self->lanes.outlets;
    outlets->waiting =
        rp_reserve(outlets->waiting, &self->waiting_capacity,
                   self->waiting_count + (int64_t)RP_ACTION_COUNT * RP_CPU_TRACKS, sizeof(rp_track));
    outlets->escapes = results->escapes = rp_reserve(
        results->escapes, &results->escape_capacity,
        results->escape_count + (int64_t)world->score_count * RP_CPU_TRACKS + 1, sizeof(rp_escape));
}

/* A short queue waits for more tracks. There are so few actions that some queue is always long enough. */
static void run_round(const rp_world *world, bool is_timed, int busy, worker *self)
{
    make_room(world, self);
    for (int action = 0; action < RP_START; action++) {
        const int count = self->lanes.counts[action];
        if (count == 0 || count < busy / RP_ACTION_COUNT)
            continue;
        const double started = is_timed ? rp_now() : 0.0;
        self->results.tracks[action] += count;
        self->results.passes[action]++;
        (rp_vector_passes[action] ? rp_vector_passes[action] : scalar_passes[action])(world, &self->lanes);
        self->results.seconds[action] += is_timed ? rp_now() - started : 0.0;
    }
}

static void merge(const rp_batch_results *part, rp_batch_results *all)
{
    all->escapes = rp_reserve(all->escapes, &all->escape_capacity, all->escape_count + part->escape_count + 1,
                              sizeof(rp_escape));
    for (int64_t i = 0; i < part->escape_count; i++)
        all->escapes[all->escape_count++] = part->escapes[i];
    for (int action = 0; action < RP_ACTION_COUNT; action++) {
        all->tracks[action] += part->tracks[action];
        all->passes[action] += part->passes[action];
        all->seconds[action] += part->seconds[action];
    }
    all->busy_lanes += part->busy_lanes;
    all->lanes += part->lanes;
}

static void run(const rp_world *given, const rp_batch *batch, rp_batch_results *results)
{
    rp_world own = *given;
    own.is_shared = omp_get_max_threads() > 1;
    const rp_world *world = &own;
#pragma omp parallel
    {
        worker self = {.lane_count = (int)rp_min(batch->lanes ? batch->lanes : RP_CPU_TRACKS, RP_CPU_TRACKS)};
        const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        self.next_primary = (int)(batch->count * thread / threads);
        self.end_of_primaries = (int)(batch->count * (thread + 1) / threads);
        self.lanes.outlets =
            (rp_outlets){.waiting_count = &self.waiting_count, .escape_count = &self.results.escape_count};
        for (int lane = 0; lane < self.lane_count; lane++)
            rp_enqueue(&self.lanes, RP_START, &self.lanes.tracks[lane]);
        for (int busy = fill_lanes(world, batch, &self); busy > 0; busy = fill_lanes(world, batch, &self)) {
            self.results.busy_lanes += busy;
            self.results.lanes += self.lane_count;
            run_round(world, batch->is_timed, busy, &self);
        }
#pragma omp critical
        merge(&self.results, results);
        free(self.lanes.outlets.waiting);
        free(self.results.escapes);
    }
}

const rp_transport_kernels rp_cpu_transport_kernels = {run};
