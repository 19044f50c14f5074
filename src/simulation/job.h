/* job.h: a deck, read by the library and by the mode that it chooses. Nothing here is collective. */
#pragma once
#include "backend.h"
#include "batch.h"
#include "rapidity.h"
#include "rapidity/mode.h"
#include "rapidity/settings.h"

/* The line by which the settings, and so a status's request, mark a run that ends by itself. */
#define RP_ENDS_BY_ITSELF "free default ending automatic\n"

typedef struct {
    rp_intervals intervals;
    double threshold; /* the least speed-up for which patches move */
} rp_balance_config;

typedef struct {
    rp_options options; /* the caller's, with copies of its strings, and always with a deck_path */
    FILE *log, *errors; /* those of the options */
    rp_deck *deck;      /* if it has errors, the rest means nothing */
    const rp_mode *mode;
    void *config;
    rp_plan plan;
    rp_backend_config backend;
    rp_machine machine; /* one rank with one thread, until the run knows better */
    bool shows_progress;
    bool guards_health; /* rapidity.health = stop */
    rp_balance_config balance;
    rp_batch_config batch;
    char *settings;          /* the lines of rp_deck_settings, and then `input_lines` */
    const char *input_lines; /* such lines for the files that the deck reads; see inputs.h */
} rp_job;

/* Reads the deck. The options must be valid, and their streams must not be NULL if anything is printed. */
rp_job rp_job_read(const rp_options *options);

/* The two halves of rp_job_read. The first reads only what must be known before MPI starts. */
rp_job rp_job_begin(const rp_options *options);
void rp_job_complete(rp_job *job);

/* Prints the deck's errors, after all that the log holds. */
void rp_job_print_errors(const rp_job *job);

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
