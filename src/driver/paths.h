/* paths.h: making sure, before step 1, that a run can write where it is told to. */
#pragma once
#include "locks.h"
#include "rapidity/mode.h"

#define RP_RUN_FOLDER "diags"
#define RP_STATUS_NAME "status.json"
#define RP_STATUS_PATH RP_RUN_FOLDER "/" RP_STATUS_NAME

/* A run's hold on its folders. Starts zeroed. */
typedef struct {
    FILE *lock;     /* on RP_RUN_FOLDER; it ends with the process, however that ends */
    rp_locks names; /* of the tables, series and checkpoints, in whichever folder */
    char **created; /* folders that did not exist, parents first */
    int64_t created_count, created_capacity;
} rp_claim;

/* Finds what can be found without writing: closed folders, outputs that clash, files in the way. */
rp_status rp_paths_check(const rp_plan *plan, rp_error *error);

/* For one rank. Creates the folders, tries each, and keeps other runs out. */
rp_status rp_paths_claim(const rp_plan *plan, rp_claim *claim, rp_error *error);

/* Whether another live run writes this table, or the series of dumps in this folder. */
bool rp_paths_is_held(const rp_claim *claim, const char *path, bool is_table, rp_error *error);

/* For every rank, after the claim: whether it sees the folders in which it will write. */
void rp_paths_check_shared(const rp_plan *plan, int rank, rp_error *error);

/* `undo` removes the folders that were created. */
void rp_paths_release(rp_claim *claim, bool undo);

/* Whether the file is a table, or empty. One that the user may not read is somebody else's. */
bool rp_is_table_file(const char *path, rp_error *error);

/* The absolute path without links, also of a file that does not exist yet. Release it with free. */
char *rp_canonical_path(const char *path);
