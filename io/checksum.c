/* checksum.c: the checksum of data in memory, and of a stretch of a file. */
#include "rapidity/checksum.h"

#include "rapidity/random.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 20 };

/* SplitMix64's output for the seed `word`, after place + 1 steps. */
static inline uint64_t term(uint64_t word, int64_t place)
{
    return rp_scramble(word + ((uint64_t)place + 1) * RP_GOLDEN_STEP);
}

uint64_t rp_checksum(const void *data, int64_t bytes, int64_t first)
{
    const char *start = data;
    const int64_t words = bytes / 8;
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum) if (bytes >= BLOCK_BYTES)
    for (int64_t i = 0; i < words; i++) {
        uint64_t word = 0;
        memcpy(&word, start + 8 * i, sizeof word);
        sum += term(word, first + i);
    }
    if (bytes % 8) {
        uint64_t word = 0;
        memcpy(&word, start + 8 * words, (size_t)(bytes % 8));
        sum += term(word, first + words);
    }
    return sum;
}

static int read_all(int descriptor, char *block, int64_t bytes, int64_t offset)
{
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got = pread(descriptor, block + done, (size_t)(bytes - done), offset + done);
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            return got == 0 ? ENODATA : errno;
    }
    return 0;
}

int rp_checksum_file(const char *path, int64_t origin, int64_t begin, int64_t end, uint64_t *sum)
{
    if (begin >= end)
        return 0;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    RP_SCOPED char *block = rp_allocate_aligned(rp_min(end - begin, BLOCK_BYTES), 1);
    int failure = 0;
    for (int64_t at = begin; at < end && !failure; at += BLOCK_BYTES) {
        const int64_t bytes = rp_min(end - at, BLOCK_BYTES);
        failure = read_all(descriptor, block, bytes, origin + at);
        if (!failure)
            *sum += rp_checksum(block, bytes, at / 8);
    }
    close(descriptor);
    return failure;
}
