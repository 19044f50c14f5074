/* deck.c: any bytes as a deck, read as --check reads it. */
#include "../../src/simulation/job.h"
#include "fuzzer.h"

#include <ctype.h>

/* Such a deck would have other files of this machine read. */
static bool may_name_a_file(const uint8_t *data, size_t size)
{
    static const char *const marks[] = {"FILE", "_file", "_path"};
    for (int i = 0; i < RP_LENGTH(marks); i++)
        if (memmem(data, size, marks[i], strlen(marks[i])))
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (may_name_a_file(data, size))
        return 0;
    memory_file file = memory_file_with(data, size);
    rp_job job = rp_job_read(&(rp_options){.deck_path = file.path});
    print_messages(job.deck);
    if (rp_deck_error_count(job.deck) == 0 && (!(job.plan.dt > 0.0) || rp_plan_steps(&job.plan) < 0))
        abort();
    rp_job_release(&job);
    close(file.descriptor);
    return 0;
}

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Most changes of a byte only misspell a key. So three in four put an extreme value in place of a number. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char *const extremes[] = {"0",     "-1",    "1",      "2147483647", "2147483648",
                                           "1e9",   "4e18",  "-9e18",  "1e19",       "1e-300",
                                           "1e150", "1e308", "-1e308", "5e-324",     "9223372036854775807"};
    size_t start = size ? (size_t)rand_r(&seed) % size : 0;
    while (start < size &&
           !(start > 0 && data[start - 1] == ' ' && (isdigit(data[start]) || data[start] == '-')))
        start++;
    size_t end = start;
    while (end < size && !isspace(data[end]))
        end++;
    const char *value = extremes[rand_r(&seed) % RP_LENGTH(extremes)];
    const size_t length = strlen(value), new_size = size - (end - start) + length;
    if (start == size || new_size > most || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, value, length); /* NOLINT(bugprone-not-null-terminated-result): no string */
    return new_size;
}
/* NOLINTEND(readability-identifier-naming) */
