/* deck.c: any bytes as a deck, read as --check reads it. */
#include "../../src/driver/job.h"
#include "fuzzer.h"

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
    char *const words[] = {file.path};
    rp_job job = rp_job_read(1, words, false);
    print_messages(job.deck);
    if (rp_deck_error_count(job.deck) == 0 && (!(job.plan.dt > 0.0) || rp_plan_steps(&job.plan) < 0))
        abort();
    rp_job_release(&job);
    close(file.descriptor);
    return 0;
}
