/* paths.c: making sure, before step 1, that a run can write where it is told to. */
#include "paths.h"

#include "rapidity/files.h"
#include "rapidity/lookup.h"
#include "rapidity/openpmd.h"
#include "rapidity/table.h"
#include "series.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Open MPI 4.1 crashes unless the name of a dump's lock file fits in 256 bytes. */
enum { LONGEST_FOLDER = 180 };

/* The status file counts as one more output, after the plan's. */
static rp_output output_at(const rp_plan *plan, int index)
{
    const rp_output status = {.name = "the run's status", .path = RP_STATUS_PATH, .is_table = true};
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
    char *folder = rp_folder_of(path), *copy = rp_format("%s", path);
    char *parent = rp_canonical_path(folder);
    const char *name = basename(copy);
    if (strcmp(name, "..") == 0)
        canonical = rp_folder_of(parent);
    else
        canonical = strcmp(name, ".") == 0 ? rp_format("%s", parent) : rp_format("%s/%s", parent, name);
    free(parent);
    free(copy);
    free(folder);
    return canonical;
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
        char *parent = rp_folder_of(folder);
        check_folder(output, parent, error);
        free(parent);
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
    char **places = rp_allocate(count, sizeof *places);
    for (int i = 0; i < count; i++)
        places[i] = rp_canonical_path(output_at(plan, i).path);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) {
            const rp_output one = output_at(plan, i), other = output_at(plan, j);
            if (i != j &&
                (strcmp(places[i], places[j]) == 0 || (one.is_table && lies_in(places[j], places[i]))))
                rp_fail(error, RP_BAD_INPUT, "%s and %s would both write to %s. Give each a path of its own.",
                        one.name, other.name, one.path);
        }
    for (int i = 0; i < count; i++)
        free(places[i]);
    free(places);
}

/* The first checkpoint of a series stands for all. Like a table, it is a name in a folder. Free its path. */
static rp_output first_checkpoint(const rp_plan *plan, int series)
{
    return (rp_output){.name = plan->checkpoints[series].name,
                       .path = rp_series_path(&plan->checkpoints[series], 0),
                       .is_table = true};
}

/* And that no two outputs of any kind clash. */
static void check_checkpoints(const rp_plan *plan, rp_error *error)
{
    const int count = plan->output_count + plan->checkpoint_count;
    rp_output *all = rp_allocate(count, sizeof *all);
    for (int i = 0; i < count; i++)
        all[i] = i < plan->output_count ? plan->outputs[i] : first_checkpoint(plan, i - plan->output_count);
    for (int i = plan->output_count; i < count; i++) {
        char *folder = folder_of(&all[i]);
        check_folder(&all[i], folder, error);
        free(folder);
        if (strlen(all[i].path) > LONGEST_FOLDER)
            rp_fail(
                error, RP_BAD_INPUT,
                "cannot write %s to %s: MPI-IO fails if that path is longer than %d bytes. Make a link to "
                "its folder.",
                all[i].name, all[i].path, LONGEST_FOLDER);
    }
    check_clashes(&(rp_plan){.output_count = count, .outputs = all}, error);
    for (int i = plan->output_count; i < count; i++)
        free((void *)all[i].path);
    free(all);
}

rp_status rp_paths_check(const rp_plan *plan, rp_error *error)
{
    for (int i = 0; i <= plan->output_count; i++) {
        const rp_output output = output_at(plan, i);
        char *folder = folder_of(&output);
        check_folder(&output, folder, error);
        free(folder);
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

static int make_folder(const char *folder, rp_claim *claim)
{
    if (!is_absent(folder))
        return 0;
    char *parent = rp_folder_of(folder);
    const int failure = make_folder(parent, claim);
    free(parent);
    if (failure || mkdir(folder, 0777) != 0)
        return failure ? failure : (errno == EEXIST ? 0 : errno);
    claim->created = rp_reserve(claim->created, &claim->created_capacity, claim->created_count + 1,
                                sizeof *claim->created);
    claim->created[claim->created_count++] = rp_format("%s", folder);
    return 0;
}

/* Permissions do not tell of quotas, or of what a file server allows. */
static int try_folder(const char *folder)
{
    char *probe = rp_format("%s/.rapidity-XXXXXX", folder);
    const int descriptor = mkstemp(probe);
    const int failure = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(probe);
    }
    free(probe);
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
    char *target = rp_canonical_path(path);
    unlink(target);
    free(target);
    return 0;
}

/* The name under which an output is locked. A table's is that of the file to which a link leads. */
static char *lock_path_of(const char *path, bool is_table)
{
    return is_table ? rp_canonical_path(path) : rp_format("%s/" RP_DUMP_PREFIX, path);
}

/* Cuts the path in two, and returns the name. */
static const char *split(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash ? slash + 1 : path;
}

bool rp_paths_is_held(const rp_claim *claim, const char *path, bool is_table, rp_error *error)
{
    char *folder = lock_path_of(path, is_table);
    const char *name = split(folder);
    const bool is_held = rp_name_is_held(&claim->names, folder, name, error);
    free(folder);
    return is_held;
}

/* `path` is released. */
static void lock_output(const rp_output *output, char *path, rp_claim *claim, rp_error *error)
{
    const char *name = split(path);
    const int failure = rp_lock_name(&claim->names, name == path ? "." : path, name);
    if (failure == EWOULDBLOCK)
        rp_fail(error, RP_BAD_INPUT,
                "cannot write %s to %s: another run is writing there. Give each run a path of its own.",
                output->name, output->path);
    else if (failure)
        refuse(output, "its lock file", strerror(failure), error);
    free(path);
}

static void claim_output(const rp_output *output, rp_claim *claim, rp_error *error)
{
    char *folder = folder_of(output);
    int failure = make_folder(folder, claim);
    if (!failure)
        failure = try_folder(folder);
    if (!failure && output->is_table)
        failure = try_link_target(output->path);
    if (failure)
        rp_fail(error, RP_BAD_INPUT, "cannot write %s to %s: %s.", output->name, output->path,
                strerror(failure));
    free(folder);
}

/* The automatic checkpoints are named after another series, whose lock covers them. */
static void lock_outputs(const rp_plan *plan, rp_claim *claim, rp_error *error)
{
    for (int i = plan->output_count; i >= 0 && error->status == RP_OK; i--) {
        const rp_output output = output_at(plan, i);
        lock_output(&output, lock_path_of(output.path, output.is_table), claim, error);
    }
    for (int i = 0; i <= plan->checkpoint_count && error->status == RP_OK; i++) {
        const rp_checkpoint_series *series = rp_series_at(plan, i);
        lock_output(&(rp_output){.name = series->name, .path = series->prefix},
                    rp_format("%s*", series->prefix), claim, error);
    }
}

rp_status rp_paths_claim(const rp_plan *plan, rp_claim *claim, rp_error *error)
{
    const rp_output status = output_at(plan, plan->output_count);
    claim_output(&status, claim, error);
    if (!claim->lock && !(claim->lock = fopen(RP_RUN_FOLDER, "re")))
        refuse(&status, RP_RUN_FOLDER, strerror(errno), error);
    /* Some parallel file systems have no locks, which is no reason to stop. */
    if (claim->lock && flock(fileno(claim->lock), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        rp_fail(error, RP_BAD_INPUT,
                "another run is writing to " RP_RUN_FOLDER "/. Start each run in a folder of its own.");
    for (int i = 0; i < plan->output_count && error->status == RP_OK; i++)
        claim_output(&plan->outputs[i], claim, error);
    for (int i = 0; i < plan->checkpoint_count && error->status == RP_OK; i++) {
        const rp_output output = first_checkpoint(plan, i);
        claim_output(&output, claim, error);
        free((void *)output.path);
    }
    lock_outputs(plan, claim, error);
    return error->status;
}

void rp_paths_check_shared(const rp_plan *plan, int rank, rp_error *error)
{
    for (int i = 0; i < plan->output_count; i++) {
        const rp_output *output = &plan->outputs[i];
        if (!output->is_table && access(output->path, W_OK | X_OK) != 0)
            rp_fail(error, RP_BAD_INPUT,
                    "rank %d cannot write %s to %s: %s. All ranks must share that folder.", rank,
                    output->name, output->path, strerror(errno));
    }
    for (int i = 0; i < plan->checkpoint_count; i++) {
        const rp_output output = first_checkpoint(plan, i);
        char *folder = folder_of(&output);
        if (access(folder, W_OK | X_OK) != 0)
            rp_fail(error, RP_BAD_INPUT,
                    "rank %d cannot write %s to %s: %s. All ranks must share that folder.", rank, output.name,
                    folder, strerror(errno));
        free(folder);
        free((void *)output.path);
    }
}

void rp_paths_release(rp_claim *claim, bool undo)
{
    rp_locks_release(&claim->names);
    for (int64_t i = claim->created_count - 1; i >= 0; i--) {
        if (undo)
            rmdir(claim->created[i]);
        free(claim->created[i]);
    }
    free(claim->created);
    if (claim->lock)
        fclose(claim->lock);
    *claim = (rp_claim){0};
}
