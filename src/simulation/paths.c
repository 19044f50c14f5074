/* paths.c: making sure, before step 1, that a run can write where it is told to. */
#include "results.h"

#include "rapidity/openpmd.h"
#include "rapidity/table.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Open MPI 4.1 crashes unless the name of a dump's lock file fits in 256 bytes. */
enum { LONGEST_FOLDER = 180 };

const char *rp_path_without_folder(const rp_plan *plan, const char *path)
{
    const size_t length = strlen(plan->own.folder);
    return strncmp(path, plan->own.folder, length) == 0 ? path + length : path;
}

char *rp_path_in_folder(const rp_plan *plan, const char *path)
{
    return rp_format("%s%s", path[0] == '/' ? "" : plan->own.folder, path);
}

static const char *move_into_folder(const rp_job *job, const char *path)
{
    return path ? rp_deck_keep(job->deck, rp_path_in_folder(&job->plan, path)) : NULL;
}

void rp_paths_move_into_folder(rp_job *job)
{
    rp_plan *plan = &job->plan;
    const char *folder = job->options.folder ? job->options.folder : "";
    const bool needs_slash = folder[0] && folder[strlen(folder) - 1] != '/';
    plan->own.folder = rp_deck_keep(job->deck, rp_format("%s%s", folder, needs_slash ? "/" : ""));
    plan->own.diags = move_into_folder(job, "diags");
    plan->own.status = move_into_folder(job, "diags/" RP_STATUS_NAME);
    plan->own.checkpoints = (rp_checkpoint_series){
        .name = "a checkpoint", .prefix = move_into_folder(job, "diags/chk"), .min_digits = 6};
    for (int i = 0; i < plan->output_count; i++)
        plan->outputs[i].path = move_into_folder(job, plan->outputs[i].path);
    for (int i = 0; i < plan->checkpoint_count; i++)
        plan->checkpoints[i].prefix = move_into_folder(job, plan->checkpoints[i].prefix);
    job->batch.restart = move_into_folder(job, job->batch.restart);
}

/* The status file counts as one more output, after the plan's. */
static rp_output output_at(const rp_plan *plan, int index)
{
    const rp_output status = {.name = "the run's status", .path = plan->own.status, .is_table = true};
    return index < plan->output_count ? plan->outputs[index] : status;
}

static char *folder_of(const rp_output *output)
{
    return output->is_table ? rp_folder_of(output->path) : rp_format("%s", output->path);
}

static bool is_absent(const char *path)
{
    struct stat entry;
    return lstat(path, &entry) != 0 && errno == ENOENT && strcmp(path, ".") != 0;
}

char *rp_canonical_path(const char *path)
{
    char *canonical = realpath(path, NULL);
    if (canonical || strcmp(path, ".") == 0 || strcmp(path, "/") == 0)
        return canonical ? canonical : rp_format("%s", path);
    RP_SCOPED char *folder = rp_folder_of(path), *copy = rp_format("%s", path);
    RP_SCOPED char *parent = rp_canonical_path(folder);
    const char *name = basename(copy);
    if (strcmp(name, "..") == 0)
        canonical = rp_folder_of(parent);
    else
        canonical = strcmp(name, ".") == 0 ? rp_format("%s", parent) : rp_format("%s/%s", parent, name);
    return canonical;
}

bool rp_is_same_place(const char *one, const char *other)
{
    RP_SCOPED char *first = rp_canonical_path(one), *second = rp_canonical_path(other);
    return strcmp(first, second) == 0;
}

bool rp_is_table_file(const char *path, rp_error *error)
{
    struct stat file;
    if (!rp_find_file(path, &file, error) || !S_ISREG(file.st_mode))
        return false;
    FILE *stream = fopen(path, "re");
    if (!stream) {
        rp_check_lookup(path, errno == EACCES ? 0 : errno, error);
        return false;
    }
    char start[32] = "";
    const size_t length = fread(start, 1, sizeof start - 1, stream);
    rp_check_lookup(path, ferror(stream) ? errno : 0, error);
    fclose(stream);
    return length == 0 || strncmp(start + (start[0] == '#'), RP_TABLE_START, strlen(RP_TABLE_START)) == 0 ||
           strncmp(start, RP_OWN_HEADER, strlen(RP_OWN_HEADER)) == 0 ||
           strncmp(start, RP_JSON_START, strlen(RP_JSON_START)) == 0;
}

static void refuse(const rp_output *output, const char *place, const char *reason, rp_error *error)
{
    rp_fail(error, RP_BAD_INPUT, "cannot write %s to %s: %s: %s.", output->name, output->path, place, reason);
}

/* A folder that is absent will be made in the nearest one above it. */
static void check_folder(const rp_output *output, const char *folder, rp_error *error)
{
    struct stat entry;
    if (is_absent(folder)) {
        RP_SCOPED char *parent = rp_folder_of(folder);
        check_folder(output, parent, error);
    } else if (stat(folder, &entry) != 0) {
        refuse(output, folder, errno == ENOENT ? "it is a link to nothing" : strerror(errno), error);
    } else if (!S_ISDIR(entry.st_mode)) {
        refuse(output, folder, "it is not a folder", error);
    } else if (access(folder, R_OK | W_OK | X_OK) != 0) {
        refuse(output, folder, strerror(errno), error);
    }
}

static void check_table(const rp_output *output, rp_error *error)
{
    struct stat entry;
    rp_error problem = {0};
    const int failure = stat(output->path, &entry) == 0 ? 0 : errno;
    if (failure ? failure != ENOENT : !rp_is_table_file(output->path, &problem) && problem.status == RP_OK)
        rp_fail(error, RP_BAD_INPUT, "cannot write %s to %s: %s.", output->name, output->path,
                failure ? strerror(failure) : "something that is not a table has that name");
    if (problem.status != RP_OK)
        rp_fail(error, RP_BAD_INPUT, "%s", problem.message);
}

static bool lies_in(const char *path, const char *folder)
{
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

static void check_clashes(const rp_plan *plan, rp_error *error)
{
    const int count = plan->output_count + 1;
    RP_SCOPED_POOL pool = {0};
    char **places = rp_allocate_in(&pool, count, sizeof *places);
    for (int i = 0; i < count; i++)
        places[i] = rp_keep(&pool, rp_canonical_path(output_at(plan, i).path));
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) {
            const rp_output one = output_at(plan, i), other = output_at(plan, j);
            if (i != j &&
                (strcmp(places[i], places[j]) == 0 || (one.is_table && lies_in(places[j], places[i]))))
                rp_fail(error, RP_BAD_INPUT, "%s and %s would both write to %s. Give each a path of its own.",
                        one.name, other.name, one.path);
        }
}

/* The series of checkpoints follow the outputs, and the first checkpoint of each stands for all. It counts as
 * a table, since it too is one name in a folder. */
static rp_output output_or_checkpoint(rp_pool *pool, const rp_plan *plan, int index)
{
    const int series = index - plan->output_count;
    if (series < 0)
        return plan->outputs[index];
    return (rp_output){.name = plan->checkpoints[series].name,
                       .path = rp_keep(pool, rp_series_path(&plan->checkpoints[series], 0)),
                       .is_table = true};
}

/* Checks the paths of the checkpoints, and that no two outputs of any kind clash. */
static void check_checkpoints(const rp_plan *plan, rp_error *error)
{
    const int count = plan->output_count + plan->checkpoint_count;
    RP_SCOPED_POOL pool = {0};
    rp_output *all = rp_allocate_in(&pool, count, sizeof *all);
    for (int i = 0; i < count; i++)
        all[i] = output_or_checkpoint(&pool, plan, i);
    for (int i = plan->output_count; i < count; i++) {
        RP_SCOPED char *folder = folder_of(&all[i]);
        check_folder(&all[i], folder, error);
        if (strlen(all[i].path) > LONGEST_FOLDER)
            rp_fail(
                error, RP_BAD_INPUT,
                "cannot write %s to %s: MPI-IO fails if that path is longer than %d bytes. Make a link to "
                "its folder.",
                all[i].name, all[i].path, LONGEST_FOLDER);
    }
    check_clashes(&(rp_plan){.output_count = count, .outputs = all, .own = plan->own}, error);
}

rp_status rp_paths_check(const rp_plan *plan, rp_error *error)
{
    for (int i = 0; i <= plan->output_count; i++) {
        const rp_output output = output_at(plan, i);
        RP_SCOPED char *folder = folder_of(&output);
        check_folder(&output, folder, error);
        if (output.is_table && i < plan->output_count)
            check_table(&output, error);
        if (!output.is_table && strlen(output.path) > LONGEST_FOLDER)
            rp_fail(
                error, RP_BAD_INPUT,
                "cannot write %s to %s: MPI-IO fails in a folder whose path is longer than %d bytes. Make "
                "a link to it.",
                output.name, output.path, LONGEST_FOLDER);
    }
    check_checkpoints(plan, error);
    return error->status;
}

static int make_folder(const char *folder, rp_folder_lock *lock)
{
    if (!is_absent(folder))
        return 0;
    RP_SCOPED char *parent = rp_folder_of(folder);
    const int failure = make_folder(parent, lock);
    if (failure || mkdir(folder, 0777) != 0)
        return failure ? failure : (errno == EEXIST ? 0 : errno);
    rp_keep(&lock->created, rp_format("%s", folder));
    return 0;
}

/* Creates a file, since permissions tell neither of quotas nor of what a file server allows. */
static int try_folder(const char *folder)
{
    RP_SCOPED char *probe = rp_format("%s/.rapidity-XXXXXX", folder);
    const int descriptor = mkstemp(probe);
    const int failure = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(probe);
    }
    return failure;
}

/* A table may be a link to a file that is yet to be written elsewhere. */
static int try_link_target(const char *path)
{
    if (is_absent(path) || access(path, F_OK) == 0)
        return 0;
    if (errno != ENOENT) /* the file may hold results, and must not be removed below */
        return errno;
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    RP_SCOPED char *target = rp_canonical_path(path);
    unlink(target);
    return 0;
}

/* Returns the name under which an output is locked. If a table is a link, that is the name of its target. */
static char *lock_path_of(const char *path, bool is_table)
{
    return is_table ? rp_canonical_path(path) : rp_format("%s/" RP_DUMP_PREFIX, path);
}

/* Cuts the path short to its folder, and returns the name that followed. */
static const char *split(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash ? slash + 1 : path;
}

bool rp_paths_is_locked(const rp_folder_lock *lock, const char *path, bool is_table, rp_error *error)
{
    RP_SCOPED char *folder = lock_path_of(path, is_table);
    const char *name = split(folder);
    return rp_name_is_locked(&lock->names, folder, name, error);
}

/* Frees `path`. */
static void lock_output(const rp_output *output, char *path, rp_folder_lock *lock, rp_error *error)
{
    const char *name = split(path);
    const int failure = rp_lock_name(&lock->names, name == path ? "." : path, name);
    if (failure == EWOULDBLOCK)
        rp_fail(error, RP_BAD_INPUT,
                "cannot write %s to %s: another run is writing there. Give each run a path of its own.",
                output->name, output->path);
    else if (failure)
        refuse(output, "its lock file", strerror(failure), error);
    free(path);
}

static void prepare_output(const rp_output *output, rp_folder_lock *lock, rp_error *error)
{
    RP_SCOPED char *folder = folder_of(output);
    int failure = make_folder(folder, lock);
    if (!failure)
        failure = try_folder(folder);
    if (!failure && output->is_table)
        failure = try_link_target(output->path);
    if (failure)
        rp_fail(error, RP_BAD_INPUT, "cannot write %s to %s: %s.", output->name, output->path,
                strerror(failure));
}

/* The automatic checkpoints need no lock of their own: they are named after another series, whose lock covers
 * them. */
static void lock_outputs(const rp_plan *plan, rp_folder_lock *lock, rp_error *error)
{
    for (int i = plan->output_count; i >= 0 && error->status == RP_OK; i--) {
        const rp_output output = output_at(plan, i);
        lock_output(&output, lock_path_of(output.path, output.is_table), lock, error);
    }
    for (int i = 0; i <= plan->checkpoint_count && error->status == RP_OK; i++) {
        const rp_checkpoint_series *series = rp_series_at(plan, i);
        lock_output(&(rp_output){.name = series->name, .path = series->prefix},
                    rp_format("%s*", series->prefix), lock, error);
    }
}

rp_status rp_paths_lock(const rp_plan *plan, rp_folder_lock *lock, rp_error *error)
{
    const rp_output status = output_at(plan, plan->output_count);
    prepare_output(&status, lock, error);
    if (!lock->diags && !(lock->diags = fopen(plan->own.diags, "re")))
        refuse(&status, plan->own.diags, strerror(errno), error);
    /* Some parallel file systems have no locks, which is no reason to stop. */
    if (lock->diags && flock(fileno(lock->diags), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        rp_fail(error, RP_BAD_INPUT, "another run is writing to %s/. Start each run in a folder of its own.",
                plan->own.diags);
    RP_SCOPED_POOL pool = {0};
    for (int i = 0; i < plan->output_count + plan->checkpoint_count && error->status == RP_OK; i++) {
        const rp_output output = output_or_checkpoint(&pool, plan, i);
        prepare_output(&output, lock, error);
    }
    lock_outputs(plan, lock, error);
    return error->status;
}

void rp_paths_check_shared(const rp_plan *plan, int rank, rp_error *error)
{
    RP_SCOPED_POOL pool = {0};
    for (int i = 0; i < plan->output_count + plan->checkpoint_count; i++) {
        const rp_output output = output_or_checkpoint(&pool, plan, i);
        if (i < plan->output_count && output.is_table) /* only rank 0 writes it */
            continue;
        RP_SCOPED char *folder = folder_of(&output);
        if (access(folder, W_OK | X_OK) != 0)
            rp_fail(error, RP_BAD_INPUT,
                    "rank %d cannot write %s to %s: %s. All ranks must share that folder.", rank, output.name,
                    folder, strerror(errno));
    }
}

void rp_paths_unlock(rp_folder_lock *lock, bool undo)
{
    rp_locks_release(&lock->names);
    for (int64_t i = lock->created.count - 1; undo && i >= 0; i--)
        rmdir(lock->created.items[i]);
    rp_pool_release(&lock->created);
    if (lock->diags)
        fclose(lock->diags);
    *lock = (rp_folder_lock){0};
}
