/* backup.h: moving the results of earlier runs out of a run's way. */
#pragma once
#include "job.h"
#include "paths.h"

/* How one output goes on from a checkpoint. */
typedef struct {
    bool is_changed;    /* one of its keys differs from the checkpoint's */
    bool is_redefined;  /* a table whose rows would have another meaning */
    bool starts_anew;   /* a table that had rows, and cannot go on from them */
    bool writes_first;  /* it is written at the checkpoint's own step */
    int64_t kept_bytes; /* the length to which a table is cut */
} rp_continued_output;

typedef struct {
    char *path; /* of the checkpoint, or NULL for a run from scratch */
    int64_t step;
    bool is_other_run; /* the results in the folder are those of another simulation */
    bool is_shorter;   /* this run ends sooner than the earlier one would have */
    rp_continued_output *outputs;
} rp_continuation;

/* Refuses a deck that reads a dump from a folder to which it writes dumps, since that would have to move. */
rp_status rp_backup_check_inputs(const rp_job *job, rp_error *error);

/* For one rank, once it has locked the folders. Moves all results aside, or at a restart those after the
 * checkpoint, and tells the log where they went. It deletes only what a killed run wrote after its last
 * checkpoint, which this run will write again. It leaves alone what the deck reads, and what another live run
 * writes. */
RP_MUST_CHECK rp_status rp_back_up_results(const rp_job *job, const rp_folder_lock *lock,
                                           const rp_continuation *from, rp_error *error);

/* Moves only the tables of this plan aside. */
RP_MUST_CHECK rp_status rp_back_up_tables(const rp_plan *plan, FILE *log, rp_error *error);

/* Syncs the dumps of a series that come after a step. Returns 0 or an errno; a folder that cannot be listed
 * is recorded in `error`. */
RP_MUST_CHECK int rp_sync_dumps(const rp_output *output, int64_t step, rp_error *error);
