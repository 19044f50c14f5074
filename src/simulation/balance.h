/* balance.h: dynamic load balance. Patches move between ranks by the work that the mode counts. */
#pragma once
#include "job.h"

extern const rp_key_table rp_balance_keys;

rp_balance_config rp_balance_read(rp_deck *deck);

/* `last_review` starts as the run's first step, and `lost_steps` as 0. */
typedef struct {
    int64_t last_review; /* step */
    double lost_steps;   /* The time, in steps, that the present imbalance has cost so far. */
} rp_balancer;

/* Collective, between two steps. It may replace the simulation by one with the same state. */
RP_MUST_CHECK rp_status rp_balance(rp_balancer *balancer, const rp_job *job, rp_run *run, void **simulation);
