/* log.h: what a run prints before and after its steps. Call these on one rank, unless they say otherwise. */
#pragma once
#include "job.h"
#include "status.h"

/* This and RP_STAGE_OUTPUT are the stages that are no part of a step. */
#define RP_STAGE_START_UP "start-up"

/* Collective. Prints the version, the back end, the ranks and threads, and which rank has which GPU. */
void rp_log_machine(const rp_run *run);

void rp_log_plan(const rp_job *job);
void rp_log_census(const rp_census *census, int ranks, FILE *log);

/* Prints how the run has ended, and the table of times. The clock must be stopped. */
void rp_log_times(const rp_report *report);

/* Prints the error, if there is one, after all that the log holds. */
void rp_log_error(const rp_job *job, const rp_error *error);
