/* spool.h: streams of bytes that one rank keeps on disk, in a file without a name, which vanishes with the
 * process. Nothing here is collective, and a failure of the disk calls rp_die. */
#pragma once
#include "rapidity/base.h"

typedef struct rp_spool rp_spool;

/* The folder is created when the first bytes come. */
rp_spool *rp_spool_create(const char *folder);
void rp_spool_destroy(rp_spool *spool); /* accepts NULL */

/* Any key names a stream, which starts empty. */
void rp_spool_append(rp_spool *spool, int64_t key, const void *data, int64_t bytes);
/* Writes at any offset, and grows the stream as needed. Bytes that this skips must be written before they are
 * read. */
void rp_spool_write(rp_spool *spool, int64_t key, int64_t offset, const void *data, int64_t bytes);
int64_t rp_spool_length(const rp_spool *spool, int64_t key);
void rp_spool_read(const rp_spool *spool, int64_t key, int64_t offset, void *data, int64_t bytes);
void rp_spool_drop(rp_spool *spool, int64_t key); /* other streams reuse its room */
