/* checkpoints.h: writing a run's checkpoints. */
#pragma once
#include "job.h"
#include "status.h"

bool rp_checkpoint_is_due(const rp_plan *plan, int64_t step, double time);

/* Collective; call it after the step's output. Writes a checkpoint to each series that is due, or if none is,
 * to the series for stops. It enters them in the status, and removes old ones. A state that is not finite is
 * not written. */
RP_MUST_CHECK rp_status rp_save(const rp_job *job, rp_run *run, void *simulation, rp_report *report);

/* What lasts from one automatic checkpoint to the next. Starts zeroed; release `sizes` with free. */
typedef struct {
    rp_output_size *sizes; /* see rp_forecast_sizes */
    bool has_complained;
} rp_autosaver;

/* Collective. Writes an automatic checkpoint in place of the last one. If the disk has no room for it, or it
 * cannot be written, the log says so and the run goes on. Only a state that is not finite is a failure. */
RP_MUST_CHECK rp_status rp_autosave(rp_autosaver *saver, const rp_job *job, rp_run *run, void *simulation,
                                    rp_report *report);

/* For rank 0, before the automatic checkpoints are removed: makes the report name the newest other one. */
void rp_report_without_automatic(const rp_job *job, rp_report *report);
