/* paths.h: making sure, before step 1, that a run can write where it is told to. */
#pragma once
#include "job.h"
#include "locks.h"

#define RP_STATUS_NAME "status.json"

/* Puts the run's folder before each relative path of the plan, and before that of amr.restart. */
void rp_paths_move_into_folder(rp_job *job);

/* The status and the checkpoints record paths without the run's folder, so that a run can be resumed from any
 * working directory. These convert to and from that form. Release the second result with free. */
const char *rp_path_without_folder(const rp_plan *plan, const char *path);
char *rp_path_in_folder(const rp_plan *plan, const char *path);

/* The locks that a run holds on its folders. Starts zeroed. */
typedef struct {
    FILE *diags;    /* locked with flock, which ends with the process, however that ends */
    rp_locks names; /* of the tables, series and checkpoints, in whichever folder */
    char **created; /* folders that did not exist, parents first */
    int64_t created_count, created_capacity;
} rp_folder_lock;

/* Finds the faults that show without writing: closed folders, outputs that clash, and files in the way. */
rp_status rp_paths_check(const rp_plan *plan, rp_error *error);

/* For one rank. Creates the folders, tries to write in each, and locks other runs out. */
rp_status rp_paths_lock(const rp_plan *plan, rp_folder_lock *lock, rp_error *error);

/* Whether another live run writes this table, or the series of dumps in this folder. */
bool rp_paths_is_locked(const rp_folder_lock *lock, const char *path, bool is_table, rp_error *error);

/* For every rank, after rp_paths_lock. Fails unless the rank sees the folders in which it will write. */
void rp_paths_check_shared(const rp_plan *plan, int rank, rp_error *error);

/* `undo` removes the folders that were created. */
void rp_paths_unlock(rp_folder_lock *lock, bool undo);

/* Whether the file is a table, or empty. A file that the user may not read counts as neither. */
bool rp_is_table_file(const char *path, rp_error *error);

/* Returns the absolute path without links, even of a file that does not exist yet. Release it with free. */
char *rp_canonical_path(const char *path);
