/* series.c: naming, finding and removing the checkpoints on disk. */
#include "results.h"

#include <stdlib.h>
#include <string.h>

const rp_checkpoint_series *rp_series_for_stops(const rp_plan *plan)
{
    return plan->checkpoint_count > 0 ? &plan->checkpoints[0] : &plan->own.checkpoints;
}

static const char *with_auto_before_name(const rp_job *job, const char *prefix)
{
    const char *name = basename(prefix);
    return rp_deck_keep(job->deck, rp_format("%.*sauto-%s", (int)(name - prefix), prefix, name));
}

rp_checkpoint_series rp_series_automatic(const rp_job *job)
{
    const rp_plan *plan = &job->plan;
    const char *prefix = with_auto_before_name(job, rp_series_for_stops(plan)->prefix);
    /* A series of the deck's that has this very name must not be pruned as an automatic one. */
    for (int i = 0; i < plan->checkpoint_count; i++)
        if (strcmp(plan->checkpoints[i].prefix, prefix) == 0) {
            prefix = with_auto_before_name(job, prefix);
            i = -1;
        }
    return (rp_checkpoint_series){
        .name = "an automatic checkpoint", .prefix = prefix, .min_digits = plan->own.checkpoints.min_digits};
}

bool rp_series_is_automatic(const rp_job *job, const char *path)
{
    const size_t length = strlen(job->automatic.prefix);
    return strncmp(path, job->automatic.prefix, length) == 0 &&
           !path[length + strspn(path + length, "0123456789")];
}

char *rp_series_path(const rp_checkpoint_series *series, int64_t step)
{
    return rp_format("%s%0*lld", series->prefix, series->min_digits, (long long)step);
}

void rp_saved_add(rp_saved_list *list, const char *path, int64_t step)
{
    int64_t place = 0;
    for (; place < list->count && list->items[place].step >= step; place++)
        if (strcmp(list->items[place].path, path) == 0)
            return;
    list->items = rp_reserve(list->items, &list->capacity, list->count + 1, sizeof(rp_saved));
    memmove(list->items + place + 1, list->items + place, (size_t)(list->count - place) * sizeof(rp_saved));
    list->count++;
    list->items[place] = (rp_saved){rp_format("%s", path), step};
}

void rp_saved_release(rp_saved_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    *list = (rp_saved_list){0};
}

/* Returns the step if `name` is that of a checkpoint of the series, with `before` and `after` around it; or
 * else -1. */
static int64_t step_in_name(const rp_checkpoint_series *series, const char *name, const char *before,
                            const char *after)
{
    const char *stem = basename(series->prefix);
    const size_t start = strlen(before) + strlen(stem);
    const long long step = strlen(name) > start ? strtoll(name + start, NULL, 10) : -1;
    RP_SCOPED char *expected = rp_format("%s%s%0*lld%s", before, stem, series->min_digits, step, after);
    const bool matches = step >= 0 && strcmp(name, expected) == 0;
    return matches ? step : -1;
}

static void scan(const rp_checkpoint_series *series, const char *before, const char *after,
                 rp_saved_list *list, rp_error *error)
{
    RP_SCOPED char *first = rp_series_path(series, 0), *folder = rp_folder_of(first);
    DIR *entries = rp_open_folder(folder, error);
    for (const char *name = NULL; entries && (name = rp_next_name(entries, folder, error));) {
        const int64_t step = step_in_name(series, name, before, after);
        if (step < 0)
            continue;
        RP_SCOPED char *path = rp_series_path(series, step);
        rp_saved_add(list, path, step);
    }
    if (entries)
        closedir(entries);
}

/* The name alone misleads: chk2000050 may be step 50 of the series chk2. The manifest tells the step. */
static bool is_of_series(const rp_plan *plan, const rp_saved *found)
{
    for (int i = 0; i < plan->output_count; i++)
        if (strcmp(plan->outputs[i].path, found->path) == 0)
            return false;
    const int64_t step = rp_checkpoint_step(found->path);
    RP_SCOPED char *digits = rp_format("%lld", (long long)step);
    const size_t length = strlen(found->path),
                 start = length - (size_t)rp_min((int64_t)strlen(digits), (int64_t)length);
    const bool has_longer_prefix =
        step >= 0 && step != found->step && strcmp(found->path + start, digits) == 0;
    return !has_longer_prefix;
}

static void add_series(const rp_plan *plan, const rp_checkpoint_series *series, rp_saved_list *list,
                       rp_error *error)
{
    RP_SCOPED_SAVED_LIST named = {0};
    scan(series, "", "", &named, error);
    for (int64_t i = 0; i < named.count; i++)
        if (is_of_series(plan, &named.items[i]))
            rp_saved_add(list, named.items[i].path, named.items[i].step);
}

const rp_checkpoint_series *rp_series_at(const rp_plan *plan, int index)
{
    return index < plan->checkpoint_count ? &plan->checkpoints[index] : &plan->own.checkpoints;
}

rp_saved_list rp_series_find(const rp_job *job, rp_error *error)
{
    const rp_plan *plan = &job->plan;
    rp_saved_list list = {0};
    for (int i = 0; i <= plan->checkpoint_count; i++)
        add_series(plan, rp_series_at(plan, i), &list, error);
    add_series(plan, &job->automatic, &list, error);
    return list;
}

void rp_series_remove_drafts(const rp_job *job, rp_error *error)
{
    RP_SCOPED_SAVED_LIST drafts = {0};
    for (int i = 0; i <= job->plan.checkpoint_count; i++)
        scan(rp_series_at(&job->plan, i), ".", RP_UNFINISHED, &drafts, error);
    scan(&job->automatic, ".", RP_UNFINISHED, &drafts, error);
    for (int64_t i = 0; i < drafts.count; i++)
        rp_checkpoint_remove_draft(drafts.items[i].path);
}

void rp_series_prune(const rp_job *job, const rp_checkpoint_series *series, int64_t step, int64_t kept,
                     const char *spared)
{
    RP_SCOPED_SAVED_LIST list = {0};
    rp_error problem = {0};
    add_series(&job->plan, series, &list, &problem);
    if (problem.status != RP_OK)
        fprintf(job->log, "Note: old checkpoints may stay: %s\n", problem.message);
    for (int64_t i = 0, seen = 0; i < list.count; i++) {
        const rp_saved *saved = &list.items[i];
        /* A folder without a valid manifest may be something else of the user's. */
        if (saved->step > step || rp_checkpoint_step(saved->path) < 0 || ++seen <= kept ||
            (spared && rp_is_same_place(saved->path, spared)))
            continue;
        const int failure = rp_checkpoint_remove(saved->path);
        if (failure)
            fprintf(job->log, "Note: cannot remove the old checkpoint %s: %s.\n", saved->path,
                    strerror(failure));
    }
}

void rp_series_prune_automatic(const rp_job *job, int64_t step)
{
    rp_series_prune(job, &job->automatic, step - 1, 0, job->batch.restart);
}
