/* track_queues.h: one thread's tracks, each in the queue of its next action. */
#pragma once
#include "rapidity/math/lanes.h"
#include "rapidity/physics/transport/tracks.h"

enum { RP_CPU_TRACKS = 512 };

typedef struct {
    _Alignas(64) rp_track tracks[RP_CPU_TRACKS];
    rp_track spare; /* fills the last vector of a pass */
    rp_track *queues[RP_ACTION_COUNT][RP_CPU_TRACKS + RP_DOUBLE_LANES];
    int counts[RP_ACTION_COUNT];
    rp_outlets outlets;
} rp_track_queues;

/* A pass takes all tracks of a queue, which is rewritten in place by those that stay in it. */
typedef void (*rp_track_pass)(const rp_world *world, rp_track_queues *queues);

/* NULL for an action that takes its tracks one by one. */
extern const rp_track_pass rp_vector_passes[RP_ACTION_COUNT];

static inline void rp_enqueue(rp_track_queues *self, rp_action action, rp_track *track)
{
    self->queues[action][self->counts[action]++] = track;
}
