/* job.h: a deck, read by the library and by the mode that it chooses. Nothing here is collective unless it
 * says so. */
#pragma once
#include "rapidity.h"
#include "rapidity/launcher.h"
#include "rapidity/mode.h"
#include "rapidity/settings.h"

/* ---- backend.c: checking the ranks, and choosing the CPU or a GPU alike on all of them. ---- */

typedef enum { RP_BACKEND_AUTO, RP_BACKEND_CPU, RP_BACKEND_CUDA } rp_backend_choice;

typedef enum { RP_GPU_AWARE_AUTO, RP_GPU_AWARE_OFF, RP_GPU_AWARE_ON } rp_gpu_aware_choice;

typedef struct {
    rp_backend_choice choice;
    rp_gpu_aware_choice gpu_aware_mpi;
    rp_gpu_tuning tuning;
    bool independent_tasks;
    bool uses_all_tasks; /* see rp_options */
    rp_launcher_info launch;
} rp_backend_config;

extern const rp_key_table rp_backend_keys;

/* Call this before MPI starts, since it also reads what the launcher says. */
rp_backend_config rp_backend_read(rp_deck *deck, bool uses_all_tasks);

/* Not collective. Fails if MPI did not give the ranks that were launched, or does not allow their threads. */
void rp_backend_check_ranks(const rp_comm *comm, rp_backend_config config, rp_error *error);

/* Collective. Sets run->device, or fails on every rank. If `auto` had to leave a GPU unused, `remark` says
 * why; its status stays RP_OK otherwise. */
RP_MUST_CHECK rp_status rp_backend_open(rp_run *run, rp_backend_config config, rp_error *remark);

/* Returns the name that rapidity.backend gives the device. */
const char *rp_backend_name(const rp_device *device);

/* ---- batch.c and balance.c: the keys of restarts, checkpoints, stops, shared files and load balance. ----
 */

typedef struct {
    const char *restart; /* a checkpoint's path, or NULL */
    bool writes_on_restart;
    int64_t kept_checkpoints;            /* of each series; 0 for all */
    double checkpoint_pause, wall_limit; /* s, or INFINITY */
    double checkpoint_cost;              /* the share of the time for automatic checkpoints; 0 for none */
    uint64_t stop_signals, checkpoint_signals; /* bit n is set for the signal n */
    rp_file_tuning files;
    rp_memory_check memory_check;
} rp_batch_config;

extern const rp_key_table rp_batch_keys;

/* The deck owns what the result points to. */
rp_batch_config rp_batch_read(rp_deck *deck);

/* Returns a name such as "USR1", or NULL. */
const char *rp_signal_name(int number);

typedef struct {
    rp_intervals intervals;
    double threshold; /* the least speed-up for which patches move */
} rp_balance_config;

extern const rp_key_table rp_balance_keys;

rp_balance_config rp_balance_read(rp_deck *deck);

/* ---- job.c ---- */

/* The line by which the settings, and so a status's request, mark a run that ends by itself. */
#define RP_ENDS_BY_ITSELF "free default ending automatic\n"

typedef struct {
    rp_options options; /* the caller's, with copies of its strings, and always with a deck_path */
    FILE *log, *errors; /* those of the options */
    rp_deck *deck;      /* if it has errors, the rest means nothing */
    const rp_mode *mode;
    const rp_key_table **tables; /* the common ones, the mode's, and NULL */
    void *config;
    rp_plan plan;
    rp_checkpoint_series automatic; /* see rp_series_automatic */
    rp_backend_config backend;
    rp_machine machine; /* one rank with one thread, until the run knows better */
    bool shows_progress;
    bool guards_health; /* rapidity.health = stop */
    rp_balance_config balance;
    rp_batch_config batch;
    char *settings;          /* the lines of rp_deck_settings, and then `input_lines` */
    const char *input_lines; /* such lines for the files that the deck reads; see rp_inputs_measure */
} rp_job;

/* Reads the deck. The options must be valid, and their streams must not be NULL if anything is printed. */
rp_job rp_job_read(const rp_options *options);

/* The two halves of rp_job_read. The first reads only what must be known before MPI starts. */
rp_job rp_job_begin(const rp_options *options);
void rp_job_complete(rp_job *job);

/* Prints the deck's errors, after all that the log holds. Returns RP_BAD_INPUT if there are any. */
rp_status rp_job_print_errors(const rp_job *job);

/* Brings the plan up to date, if the mode's steps depend on the machine and on how far the run has got. */
void rp_job_pace(rp_job *job, int64_t step, double time);

/* Adds the lines of the input files to the settings. It borrows them. */
void rp_job_set_input_lines(rp_job *job, const char *lines);

/* Returns a key of that name in which only is_procedural, may_be_retuned and is_postprocessing are set. */
rp_key rp_job_key(const rp_job *job, const char *name);

/* Reads the deck again if the run that had these settings chose other defaults. That may leave errors in the
 * deck. */
void rp_job_keep_defaults(rp_job *job, const char *settings);

/* For the rank that prints. Adds the mode's advice to the deck's notes, and refuses a deck that is certain to
 * give a wrong result. Call it once the start of the run is chosen, since a checkpoint brings its own
 * rapidity.health. */
RP_MUST_CHECK rp_status rp_job_judge(const rp_job *job);

void rp_job_release(rp_job *job);

/* Returns a number that differs between two jobs that do not ask for the same. */
uint64_t rp_job_fingerprint(const rp_job *job);

/* Whether the run ends once it has done `step` steps and reached `time`. */
bool rp_plan_ends(const rp_plan *plan, int64_t step, double time);

bool rp_output_is_due(const rp_plan *plan, const rp_output *output, int64_t step, double time);

/* Returns the steps of the whole run, to within the rounding of the time. */
int64_t rp_plan_steps(const rp_plan *plan);
