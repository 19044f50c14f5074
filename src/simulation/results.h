/* results.h: a run's files on disk: its folders, status and checkpoints, and what earlier runs have left
 * there. Nothing here is collective unless it says so. */
#pragma once
#include "job.h"
#include "rapidity/checkpoint.h"
#include "rapidity/files.h"
#include "rapidity/lookup.h"

#include <limits.h>

/* ---- locks.c: keeping two live runs from writing the same files. ---- */

/* Starts zeroed. */
typedef struct {
    struct rp_lock_file *files;
    int64_t count, capacity;
} rp_locks;

/* Returns 0, EWOULDBLOCK if another run has locked the name, or another errno. A file system without locks is
 * no failure. */
RP_MUST_CHECK int rp_lock_name(rp_locks *locks, const char *folder, const char *name);

/* Whether another run has locked the name. */
bool rp_name_is_locked(const rp_locks *locks, const char *folder, const char *name, rp_error *error);

/* The last run to leave a folder removes its lock file. */
void rp_locks_release(rp_locks *locks);

/* ---- paths.c: making sure, before step 1, that a run can write where it is told to. ---- */

#define RP_STATUS_NAME "status.json"

/* Puts the run's folder before each relative path of the plan, and before that of amr.restart. */
void rp_paths_move_into_folder(rp_job *job);

/* The status and the checkpoints record paths without the run's folder, so that a run can be resumed from any
 * working directory. These convert to and from that form. Release the second result with free. */
const char *rp_path_without_folder(const rp_plan *plan, const char *path);
char *rp_path_in_folder(const rp_plan *plan, const char *path);

/* The locks that a run holds on its folders. Starts zeroed. */
typedef struct {
    FILE *diags;     /* locked with flock, which ends with the process, however that ends */
    rp_locks names;  /* of the tables, series and checkpoints, in whichever folder */
    rp_pool created; /* the paths of folders that did not exist, parents first */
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
bool rp_is_same_place(const char *one, const char *other); /* whether those paths are equal */

/* ---- inputs.c: the files that a deck reads, which a run leaves alone and a restart finds unchanged. ---- */

/* Collective. Adds a line with the checksum of each file that exists to the job's settings. */
RP_MUST_CHECK rp_status rp_inputs_measure(rp_job *job, const rp_comm *comm, rp_error *error);

/* If the change is that of an input file, returns the key that names the file; or else NULL. */
const char *rp_inputs_changed_key(const rp_change *change);

/* Returns the key that names a file in this folder, directly or through a link; or NULL. A file counts only
 * if `matters` accepts its name. */
const char *rp_inputs_key_in(const rp_deck *deck, const char *folder, bool (*matters)(const char *name));

/* ---- status.c: diags/status.json, which tells scripts how a run stands. ---- */

/* What the status and the log report. */
typedef struct {
    const rp_run *run;
    const rp_plan *plan;
    rp_census census; /* the latest */
    int64_t initial_particles;
    int64_t first_step;                /* from which this run started */
    double particle_steps, cell_steps; /* the particles and the cells of each step since then, added up */
    uint64_t lineage;                  /* the checksum of the fixed keys with which step 0 began */
    /* The checksum of the deck's fixed keys. It is the lineage, unless a restart has retuned a key. */
    uint64_t settings_sum;
    char *request;             /* see rp_request_of */
    char checkpoint[PATH_MAX]; /* the path of the newest, or empty */
    int64_t checkpoint_step;   /* -1 without one */
    char stop_reason[32];      /* empty unless the run has stopped before its end */
} rp_report;

void rp_report_checkpoint(rp_report *report, const char *path, int64_t step);

/* Writes the first status, and sets disk space aside for the last. */
void rp_status_begin(const rp_report *report, rp_error *error);

/* Does nothing once any rank has ended the status. A failure leaves the previous status in place. */
void rp_status_update(const rp_report *report);

/* Writes the last status: "failed" with that reason, or else "finished" or "stopped". */
void rp_status_end(const rp_report *report, const char *failure, rp_error *error);

/* For a rank that fails alone, before rp_status_end. The first such rank returns at once. The others wait
 * here for up to `seconds`, during which the first ends them. */
void rp_status_await_turn(const rp_report *report, double seconds);

/* Whether the run that wrote the present file had this output. */
bool rp_status_lists_output(const rp_plan *plan, const char *name, const char *path, rp_error *error);

/* What the present file says. A file that is not JSON, as a power cut may leave it, counts as absent. */
typedef struct {
    bool exists, is_running, is_finished;
    int64_t step, steps;
    double time;
    uint64_t lineage, settings_sum;
    char checkpoint[PATH_MAX];
    int64_t checkpoint_step;
} rp_past_status;

rp_past_status rp_status_read(const rp_plan *plan, rp_error *error);

/* Returns the request that a finished run met, or NULL. Release it with free. */
char *rp_status_request(const rp_plan *plan, rp_error *error);
void rp_status_set_request(const rp_plan *plan, const char *request, rp_error *error);

/* ---- series.c: the checkpoints that lie on disk. ---- */

typedef struct {
    char *path;
    int64_t step;
} rp_saved;

/* Newest first. */
typedef struct {
    rp_saved *items;
    int64_t count, capacity;
} rp_saved_list;

/* Returns the series for a checkpoint that no diagnostic has asked for: the deck's first, or diags/chk. */
const rp_checkpoint_series *rp_series_for_stops(const rp_plan *plan);

/* The automatic checkpoints lie beside the series for stops, with "auto-" before their name. */
rp_checkpoint_series rp_series_automatic(const rp_job *job);
bool rp_series_is_automatic(const rp_job *job, const char *path);

/* Returns one of the plan's series, or diags/chk for the index checkpoint_count. */
const rp_checkpoint_series *rp_series_at(const rp_plan *plan, int index);

/* Returns the path of a series' checkpoint. Release it with free. */
char *rp_series_path(const rp_checkpoint_series *series, int64_t step);

/* Lists the checkpoints of the plan's series, of diags/chk and the automatic ones, whether damaged or not. */
rp_saved_list rp_series_find(const rp_job *job, rp_error *error);
void rp_saved_add(rp_saved_list *list, const char *path, int64_t step); /* unless it is there */
void rp_saved_release(rp_saved_list *list);
#define RP_SCOPED_SAVED_LIST RP_RELEASED_BY(rp_saved_release) rp_saved_list

/* Removes what killed runs have left of checkpoints that they were writing or removing. */
void rp_series_remove_drafts(const rp_job *job, rp_error *error);

/* Removes a series' checkpoints up to `step`, except the `kept` newest and `spared`, which may be NULL. A
 * failure is only logged. */
void rp_series_prune(const rp_job *job, const rp_checkpoint_series *series, int64_t step, int64_t kept,
                     const char *spared);

/* Removes the automatic checkpoints before `step`, except the one that amr.restart names. */
void rp_series_prune_automatic(const rp_job *job, int64_t step);

/* ---- offsets.c: how far each output had come at a checkpoint. ---- */

/* Returns the offsets, a text with a line for each output: whether it was written at that step, a table's
 * length and the checksum of its end, and the path. Release it with free. This also syncs the tables, and the
 * dumps after the step `synced`, since a checkpoint must not survive a power cut that the output before it
 * does not. */
char *rp_offsets_record(const rp_plan *plan, int64_t step, double time, int64_t synced, rp_error *error);

typedef struct {
    bool was_written; /* at the checkpoint's step */
    int64_t bytes;    /* the length that a table had then */
    bool is_intact;   /* the table on disk still starts with those bytes */
} rp_output_offset;

/* Returns zeros for an output that the offsets lack. */
rp_output_offset rp_offsets_look_up(const char *offsets, const rp_plan *plan, const rp_output *output,
                                    rp_error *error);

/* ---- backup.c: moving the results of earlier runs out of a run's way. ---- */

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

/* ---- finished.c and postprocess.c: what is left to do for a run that has finished. ---- */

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

/* For one rank. Moves the earlier derived outputs aside, works new ones out from the run's files, and enters
 * the keys that it used in the status of a finished run. */
rp_status rp_postprocess(rp_job *job, rp_error *error);

/* ---- restart.c: choosing a checkpoint, judging the deck against it, and restoring it. ---- */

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
 * contradict the chosen one. The job takes on that checkpoint's defaults. With `skips_rows`, the patches'
 * rows are not read. */
RP_MUST_CHECK rp_status rp_restart_choose(rp_restart *restart, rp_job *job, const rp_comm *comm,
                                          bool skips_rows, rp_error *error);

/* For one rank. Logs where the run starts, and which keys have changed. */
void rp_restart_log(const rp_restart *restart, const rp_job *job);

/* Collective. Takes the place of the mode's `create`. */
RP_MUST_CHECK rp_status rp_restart_restore(rp_restart *restart, const rp_job *job, rp_run *run,
                                           void **simulation);

void rp_restart_release(rp_restart *restart);
