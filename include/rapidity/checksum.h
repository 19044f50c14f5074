/* checksum.h: a checksum to which ranks can contribute in any order.
 *
 * It is the sum, modulo 2^64, of a one-to-one hash of each 8-byte word and its index. So a change within one
 * word always shows, and any other change is missed with a chance of 2^-64. */
#pragma once
#include "rapidity/base.h"

/* Returns the sum of the terms of the data's words, whose indices start at `first`. Zeros fill up the last
 * word. */
uint64_t rp_checksum(const void *data, int64_t bytes, int64_t first);

/* Adds to *sum the terms of the bytes [begin, end), which count from `origin` in the file. `begin` is a
 * multiple of eight. Returns 0 or an errno, which is ENODATA if the file is too short. */
RP_MUST_CHECK int rp_checksum_file(const char *path, int64_t origin, int64_t begin, int64_t end,
                                   uint64_t *sum);
