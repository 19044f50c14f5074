/* finished.h: whether a run that has finished did what a deck asks for. Nothing here is collective. */
#pragma once
#include "job.h"
#include "status.h"

/* The lines of the job's settings that a restart may change, and that change its results: those of the
 * output, of the amount of work that is not counted in steps, and of the input files. Release them with free.
 */
char *rp_request_of(const rp_job *job);

/* Whether the status is that of this simulation, at or past the job's last step. If so, but the job asks for
 * anything else, it prints the keys that differ and fails: no step is left in which to meet the request. */
bool rp_has_finished(const rp_job *job, const rp_past_status *past, uint64_t lineage, rp_error *error);
