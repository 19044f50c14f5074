/* restart.h: choosing the checkpoint from which a run starts, judging the deck against it, and restoring it.
 */
#pragma once
#include "backup.h"
#include "job.h"
#include "rapidity/checkpoint.h"

/* Starts zeroed, which stands for a run from scratch. */
typedef struct {
    bool is_finished;          /* --resume has found no step left to take */
    bool postprocesses;        /* no step is left, but the derived outputs must be made anew */
    rp_checkpoint *checkpoint; /* open until it is restored */
    rp_continuation from;      /* its path is NULL for a run from scratch */
    uint64_t lineage;
    int64_t initial_particles;
    double time;
    const rp_change *changes;
    int change_count;
} rp_restart;

/* Collective, and writes nothing. Rank 0 logs the checkpoints that it passes over, and prints the keys that
 * contradict the chosen one. The job takes on that checkpoint's defaults. */
RP_MUST_CHECK rp_status rp_restart_choose(rp_restart *restart, rp_job *job, const rp_comm *comm,
                                          rp_error *error);

/* For --check. Makes and logs the choice of rp_restart_choose, without MPI and without reading the patches'
 * rows. */
RP_MUST_CHECK rp_status rp_restart_preview(rp_job *job, rp_error *error);

/* For one rank. Logs where the run starts, and which keys have changed. */
void rp_restart_log(const rp_restart *restart, const rp_job *job);

/* Collective. Takes the place of the mode's `create`. */
RP_MUST_CHECK rp_status rp_restart_restore(rp_restart *restart, const rp_job *job, rp_run *run,
                                           void **simulation);

/* Whether an output is written before the first step. */
bool rp_restart_writes(const rp_restart *restart, const rp_job *job, int output);

void rp_restart_release(rp_restart *restart);
