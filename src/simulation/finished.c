/* finished.c: comparing a deck with the request that a finished run has left in its status. */
#include "results.h"

#include "rapidity/text.h"

#include <stdlib.h>
#include <string.h>

#define TO_RUN_ANEW "Leave out --resume to run anew, which moves the results aside."

/* The request is kept in JSON, which must be UTF-8, and a file's name need not be. */
static void add_in_ascii(rp_text *text, const char *line)
{
    for (const unsigned char *at = (const unsigned char *)line; *at; at++)
        rp_text_add(text, *at < ' ' || *at > '~' ? "%%%02x" : "%c", *at);
    rp_text_add(text, "\n");
}

/* Adds those lines of `settings` that belong in a request: either those of the postprocessing keys, or all
 * others. */
static void add_requested(rp_text *request, const rp_job *job, const char *settings, bool of_postprocessing)
{
    rp_text_add(request, "%s", "");
    char *copy = rp_format("%s", settings), *rest = copy;
    for (const char *line = NULL; (line = strsep(&rest, "\n"));) {
        char name[RP_MAX_NAME_LENGTH + 1];
        if (sscanf(line, "%*s %*s %255s", name) != 1)
            continue;
        const rp_key key = rp_job_key(job, name);
        const bool is_free = strncmp(line, "free ", strlen("free ")) == 0;
        if (((is_free && !key.is_procedural) || key.may_be_retuned) &&
            key.is_postprocessing == of_postprocessing)
            add_in_ascii(request, line);
    }
    free(copy);
}

char *rp_request_after_postprocessing(const rp_job *job, const char *before)
{
    rp_text request = {0};
    add_requested(&request, job, before, false);
    add_requested(&request, job, job->settings, true);
    return request.characters;
}

char *rp_request_of(const rp_job *job)
{
    return rp_request_after_postprocessing(job, job->settings);
}

static rp_work_left judge_changes(const rp_job *job, const char *before, rp_error *error)
{
    RP_SCOPED char *now = rp_request_of(job);
    int count = 0, refused = 0;
    const rp_change *changes = rp_settings_changes(job->deck, before, now, &count);
    for (const rp_change *change = changes; change < changes + count; change++) {
        if (rp_job_key(job, change->key).is_postprocessing)
            continue;
        const char *reader = rp_inputs_changed_key(change);
        rp_deck_refuse(job->deck, &(rp_key){.name = reader ? reader : change->key}, NULL, "%s",
                       reader ? "its file has changed since the run that has finished here"
                              : "differs from that of the run that has finished here");
        refused++;
    }
    if (refused > 0) {
        rp_job_print_errors(job);
        rp_fail(error, RP_BAD_INPUT,
                "the deck asks for other results, but for no further step. " TO_RUN_ANEW);
    }
    return count > 0 ? RP_POSTPROCESSING_LEFT : RP_NOTHING_LEFT;
}

/* A lineage is a sum of one hash for each fixed key. Keys that the program has gained since version 0.1.0
 * start with "rapidity." and have their defaults. Returns whether leaving out some subset of those keys gives
 * the lineage. */
static bool lacks_only_new_keys(const char *settings, uint64_t lineage)
{
    enum { MOST_KEYS = 24 };
    static const char start[] = "fixed default rapidity.";
    uint64_t terms[MOST_KEYS] = {0}, sum = rp_settings_checksum(settings);
    int count = 0;
    char *copy = rp_format("%s", settings), *rest = copy;
    for (const char *line = NULL; count < MOST_KEYS && (line = strsep(&rest, "\n"));)
        if (strncmp(line, start, strlen(start)) == 0)
            terms[count++] = rp_settings_checksum(line);
    free(copy);
    /* In the order of a Gray code, each choice differs from the last in one term. */
    for (uint32_t choice = 1; choice < 1U << count && sum != lineage; choice++) {
        uint64_t *term = &terms[__builtin_ctz(choice)];
        sum -= *term;
        *term = -*term;
    }
    return sum == lineage;
}

/* A status of version 0.1.0 holds no request, and its run had the defaults of that version. */
static bool finished_in_first_version(const rp_job *job, const rp_past_status *past, uint64_t lineage,
                                      rp_error *error)
{
    rp_job then = rp_job_read(&job->options);
    rp_job_keep_defaults(&then, "");
    rp_job_pace(&then, past->step, past->time);
    const rp_plan *plan = &then.plan;
    const bool is_same = then.settings && rp_plan_ends(plan, past->step, past->time) &&
                         (past->lineage == lineage || lacks_only_new_keys(then.settings, past->lineage));
    const double time = (double)past->step * plan->dt;
    if (is_same && fabs(past->time - time) > 1e-7 * time)
        rp_fail(error, RP_BAD_INPUT, "the run that has finished here reached %g %s, not %g. " TO_RUN_ANEW,
                past->time, rp_time_unit(plan), time);
    for (const rp_output *output = plan->outputs; is_same && output < plan->outputs + plan->output_count;
         output++)
        if (!output->is_companion && !rp_status_lists_output(&job->plan, output->name, output->path, error))
            rp_fail(error, RP_BAD_INPUT,
                    "the run that has finished here did not write %s to %s. " TO_RUN_ANEW, output->name,
                    output->path);
    rp_job_release(&then);
    return is_same;
}

static bool has_reached_end(const rp_plan *plan, const rp_past_status *past, const char *request)
{
    return plan->ends_by_itself ? strstr(request, RP_ENDS_BY_ITSELF) != NULL
                                : rp_plan_ends(plan, past->step, past->time);
}

/* The status of version 0.1.0 does not tell the run's postprocessing keys, so any override of one counts as a
 * change. */
static rp_work_left left_by_first_version(const rp_job *job)
{
    bool postprocesses = false;
    for (int i = 0; i < job->options.override_count; i++) {
        char name[RP_MAX_NAME_LENGTH + 1];
        postprocesses |= sscanf(job->options.overrides[i], " %255[^= ]", name) == 1 &&
                         rp_job_key(job, name).is_postprocessing;
    }
    return postprocesses ? RP_POSTPROCESSING_LEFT : RP_NOTHING_LEFT;
}

rp_work_left rp_find_work_left(const rp_job *job, const rp_past_status *past, uint64_t lineage,
                               rp_error *error)
{
    if (!past->is_finished)
        return RP_STEPS_LEFT;
    RP_SCOPED char *request = rp_status_request(&job->plan, error);
    if (!request)
        return error->status == RP_OK && finished_in_first_version(job, past, lineage, error)
                   ? left_by_first_version(job)
                   : RP_STEPS_LEFT;
    const bool is_same = (past->lineage == lineage || past->settings_sum == lineage) &&
                         has_reached_end(&job->plan, past, request);
    return is_same ? judge_changes(job, request, error) : RP_STEPS_LEFT;
}
