/* log.h: what a run prints before and after its steps. Call these on one rank, unless they say otherwise. */
#pragma once
#include "job.h"
#include "status.h"

/* Collective. The version, the back end, ranks and threads, and which rank has which GPU. */
void rp_log_machine(const rp_run *run);

void rp_log_plan(const rp_job *job);
void rp_log_census(const rp_census *census, int ranks);

/* Where the time went. The clock must be stopped. */
void rp_log_times(const rp_report *report);

/* To the standard error, if there is one to report. */
void rp_log_error(const rp_error *error);

/* Drops all that this process prints from now on. */
void rp_log_silence(void);
