/* postprocess.h: working the derived outputs out anew from a run's files, with no step. For one rank. */
#pragma once
#include "job.h"

/* Moves the earlier derived outputs aside, writes new ones, and enters the keys that it used in the status of
 * a finished run. */
rp_status rp_postprocess(rp_job *job, rp_error *error);

/* For --postprocess, with a job from rp_job_begin. It prints the deck's errors; others go to `error`. */
rp_status rp_postprocess_job(rp_job *job, rp_error *error);
