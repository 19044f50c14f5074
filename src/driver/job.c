/* job.c: the driver's keys, and reading a deck through its mode. */
#include "job.h"

#include "balance.h"
#include "rapidity/checksum.h"
#include "rapidity/series_keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_MODE, KEY_VERBOSE };

static const rp_key keys[] = {
    [KEY_MODE] = {.name = "rapidity.mode",
                  .type = RP_KEY_CHOICE,
                  .fallback = "plasma",
                  .help = "What to simulate.",
                  .choices = "plasma relativity transport"},
    [KEY_VERBOSE] = {.name = "warpx.verbose",
                     .type = RP_KEY_INTEGER,
                     .fallback = "1",
                     .may_change = true,
                     .help = "0 drops the progress lines from the log."},
};

static const rp_key_table driver_keys = {.title = "Running", .keys = keys, .count = RP_LENGTH(keys)};
static const rp_key_table *const driver_tables[] = {&driver_keys,        &rp_defaults_keys, &rp_backend_keys,
                                                    &rp_unattended_keys, &rp_balance_keys,  &rp_series_keys};

/* In the order of rapidity.mode's choices. */
static const rp_mode *const modes[] = {&rp_plasma_mode, &rp_relativity_mode, &rp_transport_mode};

/* The driver's tables, those of the modes, and NULL. Release the list with free. */
static const rp_key_table **key_tables(const rp_mode *const *chosen, int mode_count)
{
    int count = RP_LENGTH(driver_tables);
    for (int mode = 0; mode < mode_count; mode++)
        for (const rp_key_table *const *table = chosen[mode]->keys; *table; table++)
            count++;
    const rp_key_table **tables = rp_allocate(count + 1, sizeof(const rp_key_table *));
    const rp_key_table **next = tables;
    for (int i = 0; i < RP_LENGTH(driver_tables); i++)
        *next++ = driver_tables[i];
    for (int mode = 0; mode < mode_count; mode++)
        for (const rp_key_table *const *table = chosen[mode]->keys; *table; table++)
            *next++ = *table;
    return tables;
}

static rp_job begin_reading(int word_count, char *const words[], rp_deck *deck)
{
    rp_job job = {.path = words[0], .word_count = word_count, .words = words, .deck = deck};
    job.mode = modes[rp_deck_choice(deck, &keys[KEY_MODE], NULL)];
    job.backend = rp_backend_read(deck);
    job.unattended = rp_unattended_read(deck);
    return job;
}

rp_job rp_job_begin(int word_count, char *const words[])
{
    return begin_reading(word_count, words, rp_deck_read(words[0], word_count - 1, words + 1));
}

void rp_job_complete(rp_job *job, bool resumes)
{
    job->shows_progress = rp_deck_integer(job->deck, &keys[KEY_VERBOSE], NULL) != 0;
    job->guards_health = rp_deck_guards_health(job->deck);
    job->balance = rp_balance_read(job->deck);
    job->resumes = resumes;
    job->plan.may_restart = resumes || job->unattended.restart;
    job->config = job->mode->configure(job->deck, &job->plan);
    const rp_key_table **tables = key_tables(&job->mode, 1);
    rp_deck_check_unread(job->deck, tables);
    if (rp_deck_error_count(job->deck) == 0)
        job->settings = rp_deck_settings(job->deck, tables);
    free(tables);
}

rp_job rp_job_read(int word_count, char *const words[], bool resumes)
{
    rp_job job = rp_job_begin(word_count, words);
    rp_job_complete(&job, resumes);
    return job;
}

void rp_job_add_settings(rp_job *job, const char *lines)
{
    char *longer = rp_format("%s%s", job->settings, lines);
    free(job->settings);
    job->settings = longer;
    job->added_settings = lines;
}

bool rp_job_key_is_procedural(const char *name)
{
    static const char *const of_modes[] = {"max_step",
                                           "stop_time",
                                           "warpx.zmax_plasma_to_compute_max_step",
                                           "warpx.compute_max_step_from_btd",
                                           "rapidity.patch_size",
                                           "transport.lanes",
                                           "transport.queue_room"};
    for (int table = 0; table < RP_LENGTH(driver_tables); table++)
        for (int i = 0; driver_tables[table] != &rp_series_keys && i < driver_tables[table]->count; i++)
            if (strcmp(name, driver_tables[table]->keys[i].name) == 0)
                return true;
    return rp_place_of(name, RP_LENGTH(of_modes), of_modes) >= 0;
}

void rp_job_keep_defaults(rp_job *job, const char *settings)
{
    if (!rp_deck_keep_defaults(job->deck, settings))
        return;
    const bool resumes = job->resumes;
    const char *added = job->added_settings;
    job->mode->free_config(job->config);
    free(job->settings);
    *job = begin_reading(job->word_count, job->words, job->deck);
    rp_job_complete(job, resumes);
    if (added && job->settings)
        rp_job_add_settings(job, added);
}

rp_status rp_job_judge(const rp_job *job)
{
    if (job->mode->advise && rp_deck_error_count(job->deck) == 0)
        job->mode->advise(job->config, &job->plan, job->deck);
    rp_deck_judge_hazards(job->deck);
    if (rp_deck_error_count(job->deck) == 0)
        return RP_OK;
    fflush(stdout);
    rp_deck_print_errors(job->deck, stderr);
    return RP_BAD_INPUT;
}

void rp_job_release(rp_job *job)
{
    job->mode->free_config(job->config);
    free(job->settings);
    rp_deck_destroy(job->deck);
}

void rp_job_print_keys(FILE *stream)
{
    const rp_key_table **tables = key_tables(modes, RP_LENGTH(modes));
    rp_keys_print(tables, stream);
    free(tables);
}

uint64_t rp_job_fingerprint(const rp_job *job)
{
    return rp_checksum(job->settings, (int64_t)strlen(job->settings), 0) + job->resumes;
}

/* WarpX's rule, which keeps round-off in the summed time from adding a step. */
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
    const double by_time = fmax(0.0, ceil(ending_time(plan) / plan->dt));
    return by_time < (double)plan->max_step ? (int64_t)by_time : plan->max_step;
}
