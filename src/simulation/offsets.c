/* offsets.c: recording how far each output has come, and finding it so again at a restart. */
#include "results.h"

#include "rapidity/checksum.h"
#include "rapidity/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKED_BYTES = 64 << 10 };

static int checksum_end(const char *path, int64_t bytes, uint64_t *sum)
{
    const int64_t checked = rp_min(bytes, CHECKED_BYTES);
    return rp_checksum_file(path, bytes - checked, 0, checked, sum);
}

static int measure_table(const char *path, int64_t *bytes, uint64_t *sum)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return errno == ENOENT ? 0 : errno;
    *bytes = file.st_size;
    RP_SCOPED char *folder = rp_folder_of(path);
    int failure = rp_sync(path);
    if (!failure)
        failure = rp_sync(folder);
    return failure ? failure : checksum_end(path, *bytes, sum);
}

char *rp_offsets_record(const rp_plan *plan, int64_t step, double time, int64_t synced, rp_error *error)
{
    rp_text offsets = {0};
    rp_text_add(&offsets, "%s", "");
    for (int i = 0; i < plan->output_count; i++) {
        const rp_output *output = &plan->outputs[i];
        int64_t bytes = 0;
        uint64_t sum = 0;
        const int failure = output->is_table ? measure_table(output->path, &bytes, &sum)
                                             : rp_sync_dumps(output, synced, error);
        rp_check_write(output->path, failure, error);
        rp_text_add(&offsets, "%d %" PRId64 " %016" PRIx64 " %s\n",
                    rp_output_is_due(plan, output, step, time), bytes, sum,
                    rp_path_without_folder(plan, output->path));
    }
    return offsets.characters;
}

static bool is_intact(const char *path, int64_t bytes, uint64_t saved_sum, rp_error *error)
{
    uint64_t sum = 0;
    const int failure = checksum_end(path, bytes, &sum);
    const bool is_too_short = failure == ENODATA;
    rp_check_lookup(path, is_too_short ? 0 : failure, error);
    return !failure && sum == saved_sum;
}

rp_output_offset rp_offsets_look_up(const char *offsets, const rp_plan *plan, const rp_output *output,
                                    rp_error *error)
{
    rp_output_offset entry = {0};
    RP_SCOPED char *copy = rp_format("%s", offsets);
    for (char *rest = copy, *line = strsep(&rest, "\n"); line && *line; line = strsep(&rest, "\n")) {
        const bool was_written = strtol(line, &line, 10) != 0;
        const int64_t bytes = strtoll(line, &line, 10);
        const uint64_t saved_sum = strtoull(line, &line, 16);
        if (*line == ' ' && strcmp(line + 1, rp_path_without_folder(plan, output->path)) == 0)
            entry = (rp_output_offset){was_written, bytes, is_intact(output->path, bytes, saved_sum, error)};
    }
    return entry;
}
