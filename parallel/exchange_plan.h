/* exchange_plan.h: a rank's share of a halo, as lists of transfers in host memory. */
#pragma once
#include "rapidity/routes.h"

typedef enum {
    RP_PHASE_PACK,  /* fills the outgoing messages */
    RP_PHASE_OWN,   /* for sums on a GPU: copies each patch's own deposits, to which the rest is added */
    RP_PHASE_LOCAL, /* runs while the messages travel */
    RP_PHASE_UNPACK,
    RP_PHASE_COUNT,
} rp_exchange_phase;

typedef struct {
    rp_transfer *transfers;
    int *group_start;
    int64_t count, capacity, group_count, group_capacity, volume;
} rp_host_transfers;

typedef struct {
    rp_host_transfers phases[RP_PHASE_COUNT];
    /* [ranks + 1]: where each rank's message starts in the outgoing and incoming buffers, in doubles. */
    int64_t *send_start, *receive_start;
} rp_exchange_plan;

rp_exchange_plan rp_exchange_plan_create(const rp_mesh *mesh, const rp_halo *halo, int ranks, bool for_host);
rp_exchange_plan rp_exchange_plan_of_moves(rp_moves *moves, bool adds, int ranks); /* sorts the moves */
void rp_exchange_plan_free(rp_exchange_plan *plan);
