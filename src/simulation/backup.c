/* backup.c: moving the results of an earlier run aside. Each moves to earlier-N in its own folder, with one N
 * for all.
 *
 * Moving files, not folders, leaves the user's other files alone. It also keeps a link to scratch storage in
 * place, and results on the file system where they are. */
#include "results.h"

#include "rapidity/openpmd.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *folder, *name;
    /* For a table that the run continues: a copy moves, and the table is cut to this length. */
    int64_t kept_bytes;
    bool is_dropped; /* it is deleted instead of moved */
} result;

typedef struct {
    result *items;
    int64_t count, capacity;
    int64_t first;   /* the items before this index are left in place */
    rp_error *error; /* if it is set, the list may be incomplete */
    const rp_job *job;
    const rp_folder_lock *lock;
} result_list;

static void add(result_list *list, const char *folder, const char *name)
{
    RP_APPEND(list->items, list->count, list->capacity,
              (result){.folder = rp_format("%s", folder), .name = rp_format("%s", name)});
}

static void add_if_filled_table(result_list *list, const char *folder, const char *name)
{
    RP_SCOPED char *path = rp_format("%s/%s", folder, name);
    struct stat file;
    if (rp_find_file(path, &file, list->error) && file.st_size > 0 && rp_is_table_file(path, list->error) &&
        !rp_paths_is_locked(list->lock, path, true, list->error))
        add(list, folder, name);
}

static void scan(result_list *list, const char *folder,
                 void (*visit)(result_list *list, const char *folder, const char *name))
{
    DIR *entries = rp_open_folder(folder, list->error);
    if (!entries)
        return;
    for (const char *name = NULL; (name = rp_next_name(entries, folder, list->error));)
        visit(list, folder, name);
    closedir(entries);
}

/* WarpX's other formats count too: a reader would take them for part of the new series. */
static bool is_dump(const char *name)
{
    const char *pattern = RP_DUMP_PREFIX "+([0-9]).@(h5|h5" RP_UNFINISHED "*|bp|bp4|bp5|json)";
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0 || strcmp(name, RP_PARAVIEW_INDEX) == 0;
}

static void add_if_dump(result_list *list, const char *folder, const char *name)
{
    if (is_dump(name))
        add(list, folder, name);
}

/* Returns the key that reads a dump of the series in this folder, or of one of its faces; or NULL. */
static const char *reader_of_series(const rp_deck *deck, const char *folder)
{
    const char *key = rp_inputs_key_in(deck, folder, is_dump);
    for (int face = 0; face < 6 && !key; face++) {
        RP_SCOPED char *path =
            rp_format("%s/" RP_FACE_SERIES_PREFIX "%c%s", folder, "xyz"[face / 2], face % 2 ? "hi" : "lo");
        key = rp_inputs_key_in(deck, path, is_dump);
    }
    return key;
}

rp_status rp_backup_check_inputs(const rp_job *job, rp_error *error)
{
    for (const rp_output *output = job->plan.outputs; output < job->plan.outputs + job->plan.output_count;
         output++) {
        const char *key = output->is_table ? NULL : reader_of_series(job->deck, output->path);
        if (key)
            rp_fail(error, RP_BAD_INPUT,
                    "%s: its file is one of the dumps in %s, which %s would move aside or replace. Set "
                    "another %s.file_prefix, or copy the file elsewhere.",
                    rp_deck_where(job->deck, &(rp_key){.name = key}, NULL), output->path, output->name,
                    output->name);
    }
    return error->status;
}

static void add_if_in_series(result_list *list, const char *folder, const char *name)
{
    RP_SCOPED char *path = rp_format("%s/%s", folder, name);
    if (fnmatch(RP_FACE_SERIES_PREFIX "[xyz]@(lo|hi)", name, FNM_EXTMATCH) == 0)
        scan(list, path, add_if_dump);
    add_if_dump(list, folder, name);
}

/* A series that the last run wrote to diags/NAME would pass for this run's, even if this run does not write
 * it, so it moves too. A folder that the user has chosen by a file_prefix, has renamed, or reads as an input,
 * stays. */
static void add_if_last_series(result_list *list, const char *folder, const char *name)
{
    RP_SCOPED char *path = rp_format("%s/%s", folder, name);
    if (rp_status_lists_output(&list->job->plan, name, path, list->error) &&
        !reader_of_series(list->job->deck, path) && !rp_paths_is_locked(list->lock, path, false, list->error))
        scan(list, path, add_if_in_series);
}

static void add_path(result_list *list, const char *path,
                     void (*visit)(result_list *list, const char *folder, const char *name))
{
    char *folder = rp_folder_of(path);
    visit(list, folder, basename(path));
    free(folder);
}

static void release(result_list *list)
{
    for (int64_t i = 0; i < list->count; i++) {
        free(list->items[i].folder);
        free(list->items[i].name);
    }
    free(list->items);
}

/* Lists the checkpoints after `step`, but never `spared`, from which the run starts. */
static void add_checkpoints(result_list *list, int64_t step, const char *spared)
{
    RP_SCOPED_SAVED_LIST found = rp_series_find(list->job, list->error);
    for (int64_t i = 0; i < found.count && found.items[i].step > step; i++)
        if (!spared || !rp_is_same_place(found.items[i].path, spared))
            add_path(list, found.items[i].path, add);
}

/* A result may be listed twice. */
static void add_all_results(result_list *list, const rp_plan *plan, const char *spared)
{
    add_checkpoints(list, -1, spared);
    for (int i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].is_table)
            add_path(list, plan->outputs[i].path, add_if_filled_table);
        else
            scan(list, plan->outputs[i].path, add_if_in_series);
    }
    RP_SCOPED char *tables = rp_format("%s/reducedfiles", plan->own.diags);
    scan(list, tables, add_if_filled_table);
    scan(list, plan->own.diags, add_if_last_series);
}

/* Returns the step that writes a file of a series, or -1 for the series' index. */
static int64_t step_of(const result *dump, const rp_output *output)
{
    const size_t length = strlen(RP_DUMP_PREFIX);
    if (strncmp(dump->name, RP_DUMP_PREFIX, length) != 0)
        return -1;
    const int64_t number = strtoll(dump->name + length, NULL, 10);
    if (!output->finishing_steps)
        return number;
    return number < output->gathered_count ? output->finishing_steps[number] : INT64_MAX;
}

static void add_later_dumps(result_list *list, const rp_output *output, int64_t step,
                            const rp_continued_output *continued, bool drops)
{
    RP_RELEASED_BY(release) result_list dumps = {.error = list->error};
    scan(&dumps, output->path, add_if_in_series);
    for (int64_t i = 0; i < dumps.count; i++) {
        const result *dump = &dumps.items[i];
        /* A restart does not write a face's particles or a gathered file again, so those stay. */
        const bool is_rewritten = step_of(dump, output) == step && continued->writes_first &&
                                  continued->is_changed && strcmp(dump->folder, output->path) == 0 &&
                                  !output->finishing_steps;
        const bool is_draft = strstr(dump->name, RP_UNFINISHED) != NULL;
        if (step_of(dump, output) > step || is_rewritten || is_draft) {
            add(list, dump->folder, dump->name);
            list->items[list->count - 1].is_dropped = drops || is_draft;
        }
    }
}

static void add_later_rows(result_list *list, const char *path, int64_t kept_bytes, bool drops)
{
    struct stat file;
    if (!rp_find_file(path, &file, list->error) || file.st_size <= kept_bytes)
        return;
    add_path(list, path, add);
    list->items[list->count - 1].kept_bytes = kept_bytes;
    list->items[list->count - 1].is_dropped = drops;
}

static void add_later_results(result_list *list, const rp_plan *plan, const rp_continuation *from)
{
    const int64_t before = list->count;
    add_checkpoints(list, from->step, from->path);
    const rp_past_status past = rp_status_read(plan, list->error);
    const bool replaces =
        past.is_running && past.checkpoint_step <= from->step && list->count == before && !from->is_shorter;
    for (int i = 0; i < plan->output_count; i++) {
        const rp_continued_output *continued = &from->outputs[i];
        const bool drops = replaces && !continued->is_changed && !continued->starts_anew;
        if (plan->outputs[i].is_table)
            add_later_rows(list, plan->outputs[i].path, continued->kept_bytes, drops);
        else
            add_later_dumps(list, &plan->outputs[i], from->step, continued, drops);
    }
}

/* Lists the results in the order in which they move, which makes a kill at any point harmless. The status
 * moves first, so that it never describes results of which a part has gone. The checkpoints follow, so that
 * none stays behind without the output that precedes it. */
static result_list find_results(const rp_job *job, const rp_folder_lock *lock, const rp_continuation *from,
                                rp_error *error)
{
    const rp_plan *plan = &job->plan;
    result_list list = {.error = error, .job = job, .lock = lock};
    add(&list, plan->own.diags, RP_STATUS_NAME);
    const bool goes_on = from->path && !from->is_other_run;
    if (goes_on)
        add_later_results(&list, plan, from);
    else
        add_all_results(&list, plan, from->path);
    bool moves_any = !goes_on;
    for (int64_t i = 1; i < list.count; i++)
        moves_any = moves_any || !list.items[i].is_dropped;
    list.first = moves_any ? 0 : 1;
    return list;
}

static char *backup_folder_of(const char *folder, int number)
{
    return rp_format("%s%searlier-%d", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", number);
}

static bool is_taken(const result_list *list, int number)
{
    bool taken = false;
    for (int64_t i = 0; i < list->count && !taken; i++) {
        if (i > 0 && strcmp(list->items[i].folder, list->items[i - 1].folder) == 0)
            continue;
        RP_SCOPED char *backup_folder = backup_folder_of(list->items[i].folder, number);
        taken = rp_exists(backup_folder, list->error);
    }
    return taken;
}

/* A relative link must be remade, to lead to the same file from one folder further down. */
static int move_down(const char *from, const char *to)
{
    char target[PATH_MAX + 4] = "../";
    const bool is_link = readlink(from, target + 3, PATH_MAX) > 0;
    if (!is_link && errno != EINVAL)
        return errno;
    if (is_link && target[3] != '/')
        return symlink(target, to) == 0 && unlink(from) == 0 ? 0 : errno;
    return rename(from, to) == 0 ? 0 : errno;
}

static int cut(const char *path, int64_t bytes)
{
    return (bytes > 0 ? truncate(path, bytes) : unlink(path)) == 0 ? 0 : errno;
}

static int put_away(const result *item, const char *from, const char *to)
{
    if (item->kept_bytes == 0)
        return move_down(from, to);
    const int failure = rp_copy_file(from, to);
    return failure ? failure : cut(from, item->kept_bytes);
}

static void move_result(const result *item, int number, FILE *log, rp_error *error)
{
    RP_SCOPED char *backup_folder = backup_folder_of(item->folder, number);
    RP_SCOPED char *from = rp_format("%s/%s", item->folder, item->name),
                   *to = rp_format("%s/%s", backup_folder, item->name);
    const bool exists = rp_exists(from, error);
    if (exists && item->is_dropped) {
        const int failure = cut(from, item->kept_bytes);
        if (failure)
            rp_fail(error, RP_FAILED, "cannot replace %s: %s.", from, strerror(failure));
    } else if (exists) {
        const bool is_new = mkdir(backup_folder, 0777) == 0;
        const int failure = is_new || errno == EEXIST ? put_away(item, from, to) : errno;
        if (failure)
            rp_fail(error, RP_FAILED, "cannot move the earlier result %s to %s: %s.", from, backup_folder,
                    strerror(failure));
        else if (is_new)
            fprintf(log, "Moved earlier results to %s\n", backup_folder);
    }
}

/* Moves or deletes the listed results, and releases the list. Returns whether it has deleted any. */
static bool move_all(result_list *list, FILE *log)
{
    int number = 1;
    while (is_taken(list, number))
        number++;
    bool drops_any = false;
    for (int64_t i = list->first; i < list->count && list->error->status == RP_OK; i++) {
        move_result(&list->items[i], number, log, list->error);
        drops_any = drops_any || list->items[i].is_dropped;
    }
    release(list);
    return drops_any;
}

rp_status rp_back_up_results(const rp_job *job, const rp_folder_lock *lock, const rp_continuation *from,
                             rp_error *error)
{
    rp_series_remove_drafts(job, error);
    result_list list = find_results(job, lock, from, error);
    if (move_all(&list, job->log) && error->status == RP_OK)
        fprintf(job->log, "Replacing what the killed run wrote after step %lld\n", (long long)from->step);
    return error->status;
}

rp_status rp_back_up_tables(const rp_plan *plan, FILE *log, rp_error *error)
{
    result_list list = {.error = error};
    for (int i = 0; i < plan->output_count; i++)
        add_path(&list, plan->outputs[i].path, add);
    move_all(&list, log);
    return error->status;
}

int rp_sync_dumps(const rp_output *output, int64_t step, rp_error *error)
{
    RP_RELEASED_BY(release) result_list dumps = {.error = error};
    scan(&dumps, output->path, add_if_in_series);
    int failure = 0;
    for (int64_t i = 0; i < dumps.count && !failure; i++) {
        const result *dump = &dumps.items[i];
        RP_SCOPED char *path = rp_format("%s/%s", dump->folder, dump->name);
        if (step_of(dump, output) > step)
            failure = rp_sync(path);
        if (!failure && (i == 0 || strcmp(dump->folder, dump[-1].folder) != 0))
            failure = rp_sync(dump->folder);
        failure = failure == ENOENT ? 0 : failure; /* the user may be moving dumps to an archive */
    }
    return failure;
}
