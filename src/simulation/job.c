/* job.c: the keys that all modes share, and reading a deck through its mode. */
#include "results.h"

#include "rapidity/checksum.h"
#include "rapidity/series_keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_MODE, KEY_VERBOSE };

static const rp_key keys[] = {
    [KEY_MODE] = {.name = "rapidity.mode",
                  .type = RP_KEY_CHOICE,
                  .default_value = "plasma",
                  .help = "What to simulate.",
                  .choices = "plasma relativity transport"},
    [KEY_VERBOSE] = {.name = "warpx.verbose",
                     .type = RP_KEY_INTEGER,
                     .default_value = "1",
                     .may_change = true,
                     .help = "0 drops the progress lines from the log."},
};

static const rp_key_table run_keys = {
    .title = "Running", .keys = keys, .count = RP_LENGTH(keys), .is_procedural = true};
static const rp_key_table *const common_tables[] = {&run_keys,      &rp_defaults_keys, &rp_backend_keys,
                                                    &rp_batch_keys, &rp_balance_keys,  &rp_series_keys};

/* In the order of rapidity.mode's choices. */
static const rp_mode *const modes[] = {&rp_plasma_mode, &rp_relativity_mode, &rp_transport_mode};

/* Returns the common tables, those of the modes, and NULL. Release the list with free. */
static const rp_key_table **key_tables(const rp_mode *const *chosen, int mode_count)
{
    int count = RP_LENGTH(common_tables);
    for (int mode = 0; mode < mode_count; mode++)
        for (int i = 0; chosen[mode]->key_table(i); i++)
            count++;
    const rp_key_table **tables = rp_allocate(count + 1, sizeof(const rp_key_table *));
    const rp_key_table **next = tables;
    for (int i = 0; i < RP_LENGTH(common_tables); i++)
        *next++ = common_tables[i];
    for (int mode = 0; mode < mode_count; mode++)
        for (int i = 0; chosen[mode]->key_table(i); i++)
            *next++ = chosen[mode]->key_table(i);
    return tables;
}

static void begin_reading(rp_job *job)
{
    job->mode = modes[rp_deck_choice(job->deck, &keys[KEY_MODE], NULL)];
    job->tables = rp_deck_keep(job->deck, key_tables(&job->mode, 1));
    job->backend = rp_backend_read(job->deck, job->options.uses_all_tasks);
    job->batch = rp_batch_read(job->deck);
}

static const char *keep_copy(rp_deck *deck, const char *text)
{
    return text ? rp_deck_keep(deck, rp_format("%s", text)) : NULL;
}

rp_job rp_job_begin(const rp_options *options)
{
    const char *path = options->deck_path ? options->deck_path : "deck";
    rp_deck *deck = rp_deck_read(path, options->deck_text, options->override_count, options->overrides);
    rp_job job = {.options = *options,
                  .log = options->log,
                  .errors = options->errors,
                  .deck = deck,
                  .machine = {.ranks = 1, .threads = 1},
                  .input_lines = ""};
    const char **overrides = rp_deck_array(deck, options->override_count, sizeof *overrides);
    for (int i = 0; i < options->override_count; i++)
        overrides[i] = keep_copy(deck, options->overrides[i]);
    job.options.overrides = overrides;
    job.options.deck_path = keep_copy(deck, path);
    job.options.deck_text = keep_copy(deck, options->deck_text);
    job.options.folder = keep_copy(deck, options->folder);
    begin_reading(&job);
    return job;
}

static void list_settings(rp_job *job)
{
    RP_SCOPED char *of_keys =
        rp_deck_error_count(job->deck) == 0 ? rp_deck_settings(job->deck, job->tables) : NULL;
    free(job->settings);
    job->settings = of_keys ? rp_format("%s%s%s", of_keys, job->input_lines,
                                        job->plan.ends_by_itself ? RP_ENDS_BY_ITSELF : "")
                            : NULL;
}

void rp_job_complete(rp_job *job)
{
    job->shows_progress = rp_deck_integer(job->deck, &keys[KEY_VERBOSE], NULL) != 0;
    job->guards_health = rp_deck_guards_health(job->deck);
    job->balance = rp_balance_read(job->deck);
    job->plan = (rp_plan){.may_restart = job->options.resumes || job->batch.restart};
    job->config = job->mode->configure(job->deck, &job->plan);
    rp_paths_move_into_folder(job);
    job->automatic = rp_series_automatic(job);
    rp_deck_check_unread(job->deck, job->tables);
    list_settings(job);
}

rp_job rp_job_read(const rp_options *options)
{
    rp_job job = rp_job_begin(options);
    rp_job_complete(&job);
    return job;
}

void rp_job_set_input_lines(rp_job *job, const char *lines)
{
    job->input_lines = lines;
    list_settings(job);
}

rp_key rp_job_key(const rp_job *job, const char *name)
{
    rp_key found = {.name = name};
    for (const rp_key_table **table = job->tables; *table; table++)
        for (const rp_key *key = (*table)->keys; key < (*table)->keys + (*table)->count; key++)
            if (strcmp(key->name, name) == 0) {
                found.is_procedural |= (*table)->is_procedural || key->is_procedural;
                found.may_be_retuned |= key->may_be_retuned;
                found.is_postprocessing |= key->is_postprocessing;
            }
    return found;
}

void rp_job_keep_defaults(rp_job *job, const char *settings)
{
    if (!rp_deck_keep_defaults(job->deck, settings))
        return;
    job->mode->free_config(job->config);
    begin_reading(job);
    rp_job_complete(job);
}

void rp_job_pace(rp_job *job, int64_t step, double time)
{
    if (job->mode->pace)
        job->mode->pace(job->config, job->machine, step, time, &job->plan);
}

rp_status rp_job_print_errors(const rp_job *job)
{
    fflush(job->log);
    rp_deck_print_errors(job->deck, job->errors);
    return rp_deck_error_count(job->deck) == 0 ? RP_OK : RP_BAD_INPUT;
}

rp_status rp_job_judge(const rp_job *job)
{
    if (job->mode->advise && rp_deck_error_count(job->deck) == 0)
        job->mode->advise(job->config, &job->plan, job->deck);
    rp_deck_judge_hazards(job->deck);
    return rp_job_print_errors(job);
}

void rp_job_release(rp_job *job)
{
    if (job->config)
        job->mode->free_config(job->config);
    free(job->settings);
    rp_deck_destroy(job->deck);
}

void rp_print_keys(FILE *stream)
{
    RP_SCOPED const rp_key_table **tables = key_tables(modes, RP_LENGTH(modes));
    rp_keys_print(tables, stream);
}

uint64_t rp_job_fingerprint(const rp_job *job)
{
    return rp_checksum(job->settings, (int64_t)strlen(job->settings), 0) + job->options.resumes;
}

/* This is WarpX's rule, which keeps round-off in the summed time from adding a step. */
static double ending_time(const rp_plan *plan)
{
    return plan->stop_time - 0.001 * plan->dt;
}

bool rp_plan_ends(const rp_plan *plan, int64_t step, double time)
{
    return step >= plan->max_step || time >= ending_time(plan);
}

bool rp_output_is_due(const rp_plan *plan, const rp_output *output, int64_t step, double time)
{
    return rp_intervals_contain(&output->intervals, step) ||
           (output->at_end && rp_plan_ends(plan, step, time));
}

int64_t rp_plan_steps(const rp_plan *plan)
{
    const double by_time = fmax(0.0, ceil((ending_time(plan) - plan->time_offset) / plan->dt));
    return by_time < (double)plan->max_step ? (int64_t)by_time : plan->max_step;
}
