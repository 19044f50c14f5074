/* finished.h: whether a run that has finished did what a deck asks for. Nothing here is collective. */
#pragma once
#include "job.h"
#include "status.h"

/* Returns the job's request: those lines of its settings that a restart may change, and that change its
 * results. They concern the output, the amount of work that is not counted in steps, and the input files.
 * Release the text with free. */
char *rp_request_of(const rp_job *job);
/* Returns an earlier request, with its postprocessing keys replaced by the job's. */
char *rp_request_after_postprocessing(const rp_job *job, const char *before);

typedef enum { RP_STEPS_LEFT, RP_POSTPROCESSING_LEFT, RP_NOTHING_LEFT } rp_work_left;

/* No step is left if the status is that of this simulation, at or past the job's last step. If the job then
 * asks for anything that postprocessing cannot give, it prints the keys that differ and fails. */
rp_work_left rp_find_work_left(const rp_job *job, const rp_past_status *past, uint64_t lineage,
                               rp_error *error);
