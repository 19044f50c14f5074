/* files.h: folders and small files. Nothing here is collective. Each function returns 0 or an errno. */
#pragma once
#include "rapidity/base.h"

/* What a file's name ends with until the file is whole. Readers of a series open every *.h5. */
#define RP_UNFINISHED ".part"

/* The folder in which `path` lies: "." for a bare name. Release it with free. */
char *rp_folder_of(const char *path);

/* Like mkdir -p. */
RP_MUST_CHECK int rp_make_folders(const char *path);

/* Goes on after a short write. */
RP_MUST_CHECK int rp_write_all(int descriptor, const char *text, size_t length);

/* Writes `draft` and renames it to `path`, so that readers see the old text or the new. A draft that exists
 * already lends its disk space. Leaves no draft behind, and allocates no memory. */
RP_MUST_CHECK int rp_replace_file(const char *path, const char *draft, const char *text);

/* Makes sure that later writes to these bytes of a file find room, if the file system can promise that.
 * Creates and lengthens the file as needed. */
RP_MUST_CHECK int rp_reserve_disk(const char *path, int64_t offset, int64_t bytes);

/* Returns once a file's bytes, or a folder's names, are on the disk. */
RP_MUST_CHECK int rp_sync(const char *path);

/* Starts to write these bytes to the disk, without waiting. It is a hint: only rp_sync makes them safe. */
int rp_begin_sync(const char *path, int64_t offset, int64_t bytes);

/* To a new file, which is synced. Leaves none behind if it fails. */
RP_MUST_CHECK int rp_copy_file(const char *from, const char *to);
