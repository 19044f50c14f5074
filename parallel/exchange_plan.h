/* exchange_plan.h: a rank's share of a halo, as lists of transfers in host memory. */
#pragma once
#include "rapidity/routes.h"

typedef enum {
    RP_PHASE_PACK, /* into the outgoing messages */
    RP_PHASE_OWN,  /* sums only: each patch's own deposits, which the rest is added to */
    RP_PHASE_NEAR, /* needs no message */
    RP_PHASE_FAR,
    RP_PHASE_COUNT,
} rp_exchange_phase;

typedef struct {
    rp_transfer *transfers;
    int *group_start;
    int64_t count, capacity, group_count, group_capacity, volume;
} rp_transfer_draft;

typedef struct {
    rp_transfer_draft phases[RP_PHASE_COUNT];
    /* [ranks + 1]: where each rank's message starts in the outgoing and incoming buffers, in doubles. */
    int64_t *send_start, *receive_start;
} rp_exchange_plan;

rp_exchange_plan rp_exchange_plan_create(const rp_mesh *mesh, const rp_halo *halo, int ranks);
rp_exchange_plan rp_exchange_plan_of_moves(rp_moves *moves, bool adds, int ranks); /* sorts them */
void rp_exchange_plan_free(rp_exchange_plan *plan);
