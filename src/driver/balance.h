/* balance.h: dynamic load balance. Patches move between ranks by the work that the mode counts. */
#pragma once
#include "job.h"

extern const rp_key_table rp_balance_keys;

rp_balance_config rp_balance_read(rp_deck *deck);

/* Starts with the step at which the run does, and nothing lost. */
typedef struct {
    int64_t last_review; /* step */
    double
        lost_steps; /* that better shares would have saved, since they last would have made no difference */
} rp_balancer;

/* Collective, between two steps. It may replace the simulation by one with the same state. */
RP_MUST_CHECK rp_status rp_balance(rp_balancer *balancer, const rp_job *job, rp_run *run, void **simulation);
