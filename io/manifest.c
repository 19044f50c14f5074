/* manifest.c: a checkpoint's manifest, the names of its files, and their removal. */
#include "manifest.h"

#include "rapidity/checkpoint.h"
#include "rapidity/checksum.h"
#include "rapidity/files.h"
#include "rapidity/text.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first and the last line are the same in every format. */
#define FIRST_LINE "Rapidity checkpoint, format "
#define LAST_LINE "checksum %016" PRIx64 "\n"

enum { LAST_LINE_BYTES = 26, LONGEST_MANIFEST = 64 << 20, LEAST_SHARE = 4 << 20 };

void rp_manifest_add(rp_manifest *manifest, const char *name, int64_t bytes, uint64_t checksum)
{
    const rp_file_part part = {rp_format("%s", name), rp_manifest_file_size(manifest), bytes, checksum};
    RP_APPEND(manifest->parts, manifest->count, manifest->capacity, part);
}

int64_t rp_manifest_file_size(const rp_manifest *manifest)
{
    const rp_file_part *last = manifest->count ? &manifest->parts[manifest->count - 1] : NULL;
    return last ? last->offset + last->bytes : 0;
}

void rp_manifest_release(rp_manifest *manifest)
{
    for (int64_t i = 0; i < manifest->count; i++)
        free(manifest->parts[i].name);
    free(manifest->parts);
    *manifest = (rp_manifest){0};
}

int rp_manifest_write(const rp_manifest *manifest, const char *folder)
{
    RP_SCOPED rp_text text = {0};
    rp_text_add(&text, FIRST_LINE "%d\nstep %" PRId64 "\n", RP_CHECKPOINT_FORMAT, manifest->step);
    for (int64_t i = 0; i < manifest->count; i++) {
        const rp_file_part *part = &manifest->parts[i];
        rp_text_add(&text, "part %" PRId64 " %016" PRIx64 " %s\n", part->bytes, part->checksum, part->name);
    }
    rp_text_add(&text, LAST_LINE, rp_checksum(text.characters, text.length, 0));
    RP_SCOPED char *path = rp_format("%s/" RP_MANIFEST_NAME, folder),
                   *draft = rp_format("%s" RP_UNFINISHED, path);
    const int failure = rp_replace_file(path, draft, text.characters);
    return failure ? failure : rp_sync(path);
}

/* Returns the text without its last line, or NULL. */
static char *load_checked(const char *path, rp_error *problem)
{
    FILE *stream = fopen(path, "re");
    struct stat file;
    if (!stream || fstat(fileno(stream), &file) != 0) {
        rp_fail(problem, RP_BAD_INPUT, "its manifest cannot be read: %s", strerror(errno));
        if (stream)
            fclose(stream);
        return NULL;
    }
    const int64_t room = rp_min(file.st_size, LONGEST_MANIFEST);
    char *text = rp_allocate(room + 1, 1), last_line[LAST_LINE_BYTES + 1] = "";
    const int64_t length = (int64_t)fread(text, 1, (size_t)room, stream) - LAST_LINE_BYTES;
    if (ferror(stream))
        rp_fail(problem, RP_BAD_INPUT, "its manifest cannot be read: %s", strerror(errno));
    fclose(stream);
    if (length > 0)
        snprintf(last_line, sizeof last_line, LAST_LINE, rp_checksum(text, length, 0));
    if (length > 0 && strcmp(text + length, last_line) == 0) {
        text[length] = '\0';
        return text;
    }
    rp_fail(problem, RP_BAD_INPUT, "its manifest is damaged");
    free(text);
    return NULL;
}

static bool parse_line(rp_manifest *manifest, const char *line)
{
    int64_t bytes = 0;
    uint64_t checksum = 0;
    int name_at = 0;
    if (sscanf(line, "part %" SCNd64 " %" SCNx64 " %n", &bytes, &checksum, &name_at) != 2)
        return sscanf(line, "step %" SCNd64, &manifest->step) == 1;
    if (bytes < 0 || bytes > INT64_MAX - rp_manifest_file_size(manifest))
        return false;
    rp_manifest_add(manifest, line + name_at, bytes, checksum);
    return true;
}

static void parse(rp_manifest *manifest, char *text, rp_error *problem)
{
    int format = 0;
    if (sscanf(strsep(&text, "\n"), FIRST_LINE "%d", &format) != 1 || format != RP_CHECKPOINT_FORMAT)
        rp_fail(problem, RP_BAD_INPUT, "it has format %d, and this version of Rapidity reads format %d",
                format, RP_CHECKPOINT_FORMAT);
    while (problem->status == RP_OK && text && *text)
        if (!parse_line(manifest, strsep(&text, "\n")))
            rp_fail(problem, RP_BAD_INPUT, "its manifest is damaged");
}

rp_status rp_manifest_read(rp_manifest *manifest, const char *folder, rp_error *problem)
{
    RP_SCOPED char *path = rp_format("%s/" RP_MANIFEST_NAME, folder),
                   *foreign = rp_format("%s/WarpXHeader", folder);
    RP_SCOPED char *text = NULL;
    if (access(folder, F_OK) != 0)
        rp_fail(problem, RP_BAD_INPUT, "%s", strerror(errno));
    else if (access(foreign, F_OK) == 0)
        rp_fail(problem, RP_BAD_INPUT, "WarpX wrote it, and Rapidity reads only its own");
    else
        text = load_checked(path, problem);
    if (text)
        parse(manifest, text, problem);
    return problem->status;
}

static void check_size(const rp_manifest *manifest, const char *path, rp_error *problem)
{
    struct stat file;
    if (stat(path, &file) != 0)
        rp_fail(problem, RP_BAD_INPUT, "its " RP_STATE_FILE_NAME " cannot be read: %s", strerror(errno));
    else if (file.st_size != rp_manifest_file_size(manifest))
        rp_fail(problem, RP_BAD_INPUT, "it is damaged: " RP_STATE_FILE_NAME " has %lld bytes, not %lld",
                (long long)file.st_size, (long long)rp_manifest_file_size(manifest));
}

/* Successive parts start on successive ranks, so that the small ones are shared out too. */
static int measure_share(const rp_comm *comm, const rp_file_part *part, int64_t index, const char *path,
                         uint64_t *sum)
{
    const int64_t share = rp_divide_up(part->bytes, (int64_t)comm->size * LEAST_SHARE) * LEAST_SHARE;
    const int64_t begin = rp_wrap(comm->rank - index, comm->size) * share;
    return rp_checksum_file(path, part->offset, begin, rp_min(begin + share, part->bytes), sum);
}

uint64_t *rp_manifest_measure(const rp_comm *comm, const rp_manifest *manifest, const char *folder,
                              bool skips_rows, rp_error *problem)
{
    RP_SCOPED char *path = rp_format("%s/" RP_STATE_FILE_NAME, folder);
    uint64_t *sums = rp_allocate(manifest->count, sizeof *sums);
    if (comm->rank == 0)
        check_size(manifest, path, problem);
    for (int64_t i = 0; i < manifest->count && problem->status == RP_OK; i++) {
        const rp_file_part *part = &manifest->parts[i];
        int failure = 0;
        if (!skips_rows || strcmp(part->name, RP_METADATA) == 0)
            failure = measure_share(comm, part, i, path, &sums[i]);
        else if (comm->rank == 0)
            sums[i] = part->checksum;
        if (failure)
            rp_fail(problem, RP_BAD_INPUT, "its " RP_STATE_FILE_NAME " cannot be read: %s",
                    strerror(failure));
    }
    if (rp_comm_agree(comm, problem) == RP_OK)
        rp_comm_sum_words(comm, sums, manifest->count);
    return sums;
}

/* A draft is hidden, so that a script that lists diags/chk* finds whole checkpoints only. */
char *rp_checkpoint_draft(const char *path)
{
    const char *name = basename(path);
    return rp_format("%.*s.%s" RP_UNFINISHED, (int)(name - path), path, name);
}

char *rp_checkpoint_dataset(const char *group, const char *item)
{
    char *path = rp_format("%s/%s", group, item);
    for (char *slash = strchr(path + strlen(group) + 1, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    return path;
}

int rp_checkpoint_run_end(const int64_t *patches, int patch_count, int first, const int64_t *starts,
                          int width)
{
    int end = first + 1;
    while (end < patch_count && starts[patches[end]] == starts[patches[end - 1] + 1] &&
           (starts[patches[end] + 1] - starts[patches[first]]) * width <= RP_ROW_BUFFER_WORDS)
        end++;
    return end;
}

int64_t rp_checkpoint_step(const char *path)
{
    RP_RELEASED_BY(rp_manifest_release) rp_manifest manifest = {0};
    rp_error problem = {0};
    return rp_manifest_read(&manifest, path, &problem) == RP_OK ? manifest.step : -1;
}

/* Removes the checkpoint's files, and MPI-IO's lock files, whose names start with theirs. If the folder is a
 * link, only the link is removed. */
static void remove_own_files(const char *folder)
{
    DIR *entries = unlink(folder) == 0 ? NULL : opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        if (strncmp(entry->d_name, RP_STATE_FILE_NAME, strlen(RP_STATE_FILE_NAME)) == 0 ||
            strncmp(entry->d_name, RP_MANIFEST_NAME, strlen(RP_MANIFEST_NAME)) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

void rp_checkpoint_remove_draft(const char *path)
{
    RP_SCOPED char *draft = rp_checkpoint_draft(path);
    remove_own_files(draft);
    rmdir(draft);
}

int rp_checkpoint_remove(const char *path)
{
    RP_SCOPED char *draft = rp_checkpoint_draft(path);
    const int failure = rename(path, draft) == 0 ? 0 : errno;
    if (!failure)
        rp_checkpoint_remove_draft(path);
    return failure;
}
