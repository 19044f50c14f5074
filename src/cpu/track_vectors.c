/* track_vectors.c: the passes of the actions that work on vectors of tracks. */
#define RP_VECTORISED
#include "track_queues.h"

#include "rapidity/physics/transport/staged.h"

/* This many vectors go through the stages together, so that their states stay in the L1 cache. */
enum { VECTORS = 32 / RP_LANES };

/* Empties the queue, fills its last vector, and returns how many tracks it held. */
static int open_queue(rp_track_queues *self, rp_action action)
{
    const int count = self->counts[action];
    self->counts[action] = 0;
    self->spare = *self->queues[action][0];
    for (int lane = 0; lane < RP_LANES; lane++)
        self->queues[action][count + lane] = &self->spare;
    return count;
}

#define TAKE_STAGE(stage, state)                                                                             \
    for (int vector = 0; vector * RP_LANES < count; vector++)                                                \
        stage(&world, (rp_track_lanes){tracks + (ptrdiff_t)vector * RP_LANES, count - vector * RP_LANES},    \
              &(state));

#define DEFINE_PASS(action, function, type, stages, end)                                                     \
    static void pass_##function(const rp_world *given, rp_track_queues *self)                                \
    {                                                                                                        \
        const rp_world world = *given;                                                                       \
        const rp_outlets outlets = self->outlets;                                                            \
        const int all = open_queue(self, action);                                                            \
        for (int first = 0; first < all; first += VECTORS * RP_LANES) {                                      \
            rp_track *const *tracks = self->queues[action] + first;                                          \
            const int count = (int)rp_min(all - first, (int64_t)VECTORS * RP_LANES);                         \
            type states[VECTORS];                                                                            \
            stages(TAKE_STAGE, states[vector]) for (unsigned i = 0; i < (unsigned)count; i++)                \
            {                                                                                                \
                rp_track *track = tracks[i];                                                                 \
                rp_enqueue(self, end(&world, track, &outlets, &states[i / RP_LANES], (int)(i % RP_LANES)),   \
                           track);                                                                           \
            }                                                                                                \
        }                                                                                                    \
    }
RP_STAGED_ACTIONS(DEFINE_PASS)

#define PASS_OF(action, function, type, stages, end) [action] = pass_##function,
const rp_track_pass rp_vector_passes[RP_ACTION_COUNT] = {RP_STAGED_ACTIONS(PASS_OF)};
