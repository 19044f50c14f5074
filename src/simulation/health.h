/* health.h: acting on what a mode finds out about the health of its run, and showing it. */
#pragma once
#include "job.h"
#include "status.h"

/* Collective. Lets the mode look at the state, before the first step and after each. */
void rp_health_check(const rp_job *job, rp_run *run, void *simulation, const rp_census *census);

/* What the log has noted already. Starts zeroed. */
typedef struct {
    bool runaway, doubt;
} rp_noted_findings;

/* Collective; call it after the step's output. Notes each finding once. With rapidity.health = stop a runaway
 * instead leaves a checkpoint and fails. */
RP_MUST_CHECK rp_status rp_health_act(const rp_job *job, rp_run *run, void *simulation, rp_report *report,
                                      rp_noted_findings *noted);

/* Prints the members "balance" and "history" of status.json, each with its comma. */
void rp_health_print(const rp_health *health, FILE *stream);
