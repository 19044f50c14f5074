/* inputs.c: checksums of the files that a deck reads, and where those files lie. */
#include "results.h"

#include "rapidity/checksum.h"
#include "rapidity/openpmd_input.h"
#include "rapidity/text.h"

#include <inttypes.h>
#include <string.h>

#define LINE_KEY "file:"

enum { LEAST_SHARE = 4 << 20 };

/* Collective. Adds a line with the size and the checksum of an input file. Its date does not count, so that a
 * run can be copied to another machine. Its name does, since a folder or a series may have come to stand for
 * another file. A missing file gets no line: the mode refuses that itself if it still needs the file. */
static void add_line(rp_text *lines, const rp_input_name *input, const char *suffix, const rp_comm *comm,
                     rp_error *error)
{
    RP_SCOPED char *path = rp_input_file_of(input->path);
    struct stat file;
    int64_t bytes =
        comm->rank == 0 && rp_find_file(path, &file, error) && S_ISREG(file.st_mode) ? file.st_size : -1;
    rp_comm_broadcast(comm, &bytes, sizeof bytes);
    if (bytes >= 0) {
        const int64_t share = rp_divide_up(bytes, (int64_t)comm->size * LEAST_SHARE) * LEAST_SHARE,
                      begin = comm->rank * share;
        uint64_t sum = comm->rank == 0 ? rp_checksum(path, (int64_t)strlen(path), bytes) : 0;
        const int failure = rp_checksum_file(path, 0, begin, rp_min(begin + share, bytes), &sum);
        if (failure)
            rp_fail(error, RP_BAD_INPUT, "%s: cannot read %s: %s.", input->key, path, strerror(failure));
        rp_comm_sum_words(comm, &sum, 1);
        rp_text_add(lines, "free default " LINE_KEY "%s%s %" PRId64 ":%016" PRIx64 "\n", input->key, suffix,
                    bytes, sum);
    }
}

rp_status rp_inputs_measure(rp_job *job, const rp_comm *comm, rp_error *error)
{
    int count = 0;
    const rp_input_name *inputs = rp_deck_inputs(job->deck, &count);
    rp_text lines = {0};
    for (int i = 0, number = 0; i < count; i++) { /* the further files of a key follow it, and are numbered */
        char suffix[16] = "";
        number = i > 0 && inputs[i].key == inputs[i - 1].key ? number + 1 : 0;
        if (number > 0)
            snprintf(suffix, sizeof suffix, "[%d]", number);
        add_line(&lines, &inputs[i], suffix, comm, error);
    }
    if (lines.characters)
        rp_job_set_input_lines(job, rp_deck_keep(job->deck, lines.characters));
    return rp_comm_agree(comm, error);
}

const char *rp_inputs_changed_key(const rp_change *change)
{
    return strncmp(change->key, LINE_KEY, strlen(LINE_KEY)) == 0 ? change->key + strlen(LINE_KEY) : NULL;
}

static bool lies_directly_in(const char *path, const char *folder, bool (*matters)(const char *name))
{
    RP_SCOPED char *own_folder = rp_folder_of(path);
    return matters(basename(path)) && rp_is_same_place(own_folder, folder);
}

const char *rp_inputs_key_in(const rp_deck *deck, const char *folder, bool (*matters)(const char *name))
{
    int count = 0;
    const rp_input_name *inputs = rp_deck_inputs(deck, &count);
    const char *key = NULL;
    for (int i = 0; i < count && !key; i++) {
        RP_SCOPED char *path = rp_input_file_of(inputs[i].path), *target = rp_canonical_path(path);
        if (lies_directly_in(path, folder, matters) || lies_directly_in(target, folder, matters))
            key = inputs[i].key;
    }
    return key;
}
