/* checksum.h: a checksum to which ranks can contribute in any order.
 *
 * It is the sum, modulo 2^64, of a one-to-one mix of each 8-byte word with its place. So a change within one
 * word always shows, and any other is missed with a chance of 2^-64. */
#pragma once
#include "rapidity/base.h"

/* The terms of the words from number `first` on. Zeros fill up the last word. */
uint64_t rp_checksum(const void *data, int64_t bytes, int64_t first);

/* Adds the terms of bytes [begin, end) of a stretch of a file that starts at `origin`; `begin` is a multiple
 * of
 * 8. Returns 0 or an errno, which is ENODATA if the file is too short. */
RP_MUST_CHECK int rp_checksum_file(const char *path, int64_t origin, int64_t begin, int64_t end,
                                   uint64_t *sum);
