/* saving.h: a run's checkpoints. */
#pragma once
#include "job.h"
#include "status.h"

bool rp_saving_is_due(const rp_plan *plan, int64_t step, double time);

/* Collective; call it after the step's output. Writes the series that are due, or else the one for stops,
 * enters them in the status, and prunes them. A state that is not finite is not written. */
RP_MUST_CHECK rp_status rp_save(const rp_job *job, rp_run *run, void *simulation, rp_report *report);
