/* check.h: --check, which needs neither MPI nor a device, and writes no file. */
#pragma once
#include "job.h"

/* Takes a job from rp_job_begin. It prints the deck's errors; others go to `error`. */
rp_status rp_check_job(rp_job *job, int ranks, int threads, rp_error *error);

/* Returns the forecast size of each of the plan's outputs, and then of a checkpoint. Release them with
 * free. */
rp_output_size *rp_forecast_sizes(const rp_job *job);

/* Returns the bytes that the output and the deck's checkpoints will add to the disk after `step`. `sizes` are
 * those of rp_forecast_sizes. */
double rp_bytes_to_come(const rp_job *job, const rp_output_size *sizes, int64_t step);
