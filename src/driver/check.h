/* check.h: --check, which needs neither MPI nor a device, and writes no file. */
#pragma once
#include "job.h"
#include "rapidity/base.h"

/* `words` are the deck's path and its overrides. The deck's errors are printed; others go to `error`. */
rp_status rp_check_deck(int word_count, char *const words[], bool resumes, int ranks, rp_error *error);

/* The forecast's size of each of the plan's outputs, and then of a checkpoint. Release them with free. */
rp_output_size *rp_forecast_sizes(const rp_job *job);

/* By those sizes, what the output and the deck's checkpoints will add to the disk after `step`. */
double rp_bytes_to_come(const rp_job *job, const rp_output_size *sizes, int64_t step);
