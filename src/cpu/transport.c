/* transport.c: the CPU's stepping loop. Each thread has lanes of its own, and a queue of them for each
 * action.
 *
 * A pass over one action keeps its code and tables in the cache and its branches predictable, and lets the
 * core overlap the tracks' long chains of divisions and roots. */
#include "rapidity/base.h"

#include <omp.h>
#include <stdlib.h>

/* A bin belongs to a group of primaries, so threads seldom meet in one. */
RP_HD void rp_tally(int64_t *bin, int64_t quanta) /* NOLINT(readability-non-const-parameter) */
{
    __atomic_fetch_add(bin, quanta, __ATOMIC_RELAXED);
}

RP_HD int64_t rp_claim(int64_t *counter)
{
    return (*counter)++;
}

#include "rapidity/physics/actions.h"
#include "transport.h"

enum { LANES = 128 };

/* A shower of this energy keeps about one lane busy. */
static const double energy_per_lane = 50.0;

typedef struct {
    rp_track tracks[LANES];
    uint8_t queues[RP_ACTION_COUNT][LANES];
    int counts[RP_ACTION_COUNT], lanes;
    rp_outlets outlets;
    int64_t waiting_count, waiting_capacity;
    rp_batch_results results;
} worker;

static void enqueue(worker *self, rp_action action, uint8_t lane)
{
    self->queues[action][self->counts[action]++] = lane;
}

/* The queue is rewritten in place by those that stay in it. */
#define DEFINE_PASS(action, function, label)                                                                 \
    static inline void pass_##function(const rp_world *given, worker *self)                                  \
    {                                                                                                        \
        const rp_world world = *given;                                                                       \
        const int count = self->counts[action];                                                              \
        self->counts[action] = 0;                                                                            \
        for (int i = 0; i < count; i++) {                                                                    \
            const uint8_t lane = self->queues[action][i];                                                    \
            enqueue(self, function(&world, &self->tracks[lane], &self->outlets), lane);                      \
        }                                                                                                    \
    }
RP_ACTIONS(DEFINE_PASS)

/* rp_plan_step, a stage at a time. */
static void pass_in_stages(const rp_world *given, worker *self)
{
    const rp_world world = *given;
    uint8_t lanes[2][LANES];
    int counts[2] = {0, 0};
    for (int i = 0; i < self->counts[RP_SCATTER]; i++) {
        const uint8_t lane = self->queues[RP_SCATTER][i];
        const bool is_trapped = rp_is_trapped(&world, &self->tracks[lane]);
        lanes[0][counts[0]] = lanes[1][counts[1]] = lane;
        counts[0] += !is_trapped;
        counts[1] += is_trapped;
    }
    self->counts[RP_SCATTER] = 0;
    for (int i = 0; i < counts[1]; i++)
        enqueue(self, rp_slow_down_in_place(&world, &self->tracks[lanes[1][i]]), lanes[1][i]);
    rp_step_plan plans[LANES];
#define TAKE_STAGE(stage)                                                                                    \
    for (int i = 0; i < counts[0]; i++)                                                                      \
        stage(&world, &self->tracks[lanes[0][i]], &plans[i]);
    RP_STEP_STAGES(TAKE_STAGE)
    for (int i = 0; i < counts[0]; i++)
        enqueue(self, world.volumes[self->tracks[lanes[0][i]].volume].mover, lanes[0][i]);
}

#define PASS_OF(action, function, label) (action) == RP_SCATTER ? pass_in_stages : pass_##function,
static void (*const passes[])(const rp_world *, worker *) = {RP_ACTIONS(PASS_OF)};

/* Waiting tracks come first, the latest and so the weakest before the others. Returns the busy lanes. */
/* NOLINTNEXTLINE(readability-non-const-parameter): an atomic function changes it. */
static int fill_lanes(const rp_world *world, const rp_batch *batch, int *taken, worker *self)
{
    while (self->counts[RP_START] > 0 && self->waiting_count > 0) {
        const uint8_t lane = self->queues[RP_START][--self->counts[RP_START]];
        self->tracks[lane] = self->outlets.waiting[--self->waiting_count];
        enqueue(self, rp_go_on(world, &self->tracks[lane]), lane);
    }
    const int wanted =
        (int)fmax(1.0, self->lanes * fmin(1.0, 4.0 * energy_per_lane / batch->typical_energy)) -
        (self->lanes - self->counts[RP_START]);
    if (wanted > 0 && __atomic_load_n(taken, __ATOMIC_RELAXED) < batch->count) {
        const int first = __atomic_fetch_add(taken, wanted, __ATOMIC_RELAXED);
        for (int index = first; index < rp_min(first + wanted, batch->count); index++) {
            const uint8_t lane = self->queues[RP_START][--self->counts[RP_START]];
            rp_start_primary(batch, index, &self->tracks[lane]);
            enqueue(self, RP_LOCATE, lane);
        }
    }
    return self->lanes - self->counts[RP_START];
}

/* A lane may pass through every action in one round. */
static void make_room(const rp_world *world, worker *self)
{
    rp_batch_results *results = &self->results;
    self->outlets.waiting =
        rp_reserve(self->outlets.waiting, &self->waiting_capacity,
                   self->waiting_count + (int64_t)RP_ACTION_COUNT * LANES, sizeof(rp_track));
    self->outlets.escapes = results->escapes =
        rp_reserve(results->escapes, &results->escape_capacity,
                   results->escape_count + (int64_t)world->score_count * LANES + 1, sizeof(rp_escape));
}

static void run_round(const rp_world *world, bool is_timed, worker *self)
{
    make_room(world, self);
    for (int action = 0; action < RP_START; action++) {
        if (self->counts[action] == 0)
            continue;
        const double started = is_timed ? rp_now() : 0.0;
        self->results.tracks[action] += self->counts[action];
        self->results.passes[action]++;
        passes[action](world, self);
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

static void run(const rp_world *world, const rp_batch *batch, rp_batch_results *results)
{
    int taken = 0;
#pragma omp parallel
    {
        worker self = {.lanes = batch->lanes ? (int)rp_min(batch->lanes, LANES) : LANES};
        self.outlets =
            (rp_outlets){.waiting_count = &self.waiting_count, .escape_count = &self.results.escape_count};
        for (int lane = 0; lane < self.lanes; lane++)
            enqueue(&self, RP_START, (uint8_t)lane);
        for (int busy = fill_lanes(world, batch, &taken, &self); busy > 0;
             busy = fill_lanes(world, batch, &taken, &self)) {
            self.results.busy_lanes += busy;
            self.results.lanes += self.lanes;
            run_round(world, batch->is_timed, &self);
        }
#pragma omp critical
        merge(&self.results, results);
        free(self.outlets.waiting);
        free(self.results.escapes);
    }
}

const rp_transport_kernels rp_cpu_transport_kernels = {run};
