/* files.h: folders and small files. Nothing here is collective. An int result is 0 or an errno. */
#pragma once
#include "rapidity/base.h"

/* A file's name ends with this until the file is whole, since readers of a series open every *.h5. */
#define RP_UNFINISHED ".part"

/* Returns the folder in which `path` lies: "." for a bare name. Release it with free. */
char *rp_folder_of(const char *path);

/* Records the errno `failure`, unless it is 0, as a failure to write `path`. Allocates no memory. */
void rp_check_write(const char *path, int failure, rp_error *error);

/* Like mkdir -p. */
RP_MUST_CHECK int rp_make_folders(const char *path);

/* Creates the file if need be. A failure may leave a part of the text behind. */
RP_MUST_CHECK int rp_append_to_file(const char *path, const char *text);

/* Writes the text to `draft` and renames that to `path`, so that readers see either the old text or the new.
 * If the draft exists already, its disk space is reused. Leaves no draft behind, and allocates no memory. */
RP_MUST_CHECK int rp_replace_file(const char *path, const char *draft, const char *text);

/* Makes sure that later writes to these bytes of a file find room, if the file system can promise that.
 * Creates and lengthens the file as needed. */
RP_MUST_CHECK int rp_reserve_disk(const char *path, int64_t offset, int64_t bytes);

/* Returns once a file's bytes, or a folder's names, are on the disk. */
RP_MUST_CHECK int rp_sync(const char *path);

/* Starts to write these bytes to the disk, without waiting. It is a hint: only rp_sync makes them safe. */
int rp_begin_sync(const char *path, int64_t offset, int64_t bytes);

/* Copies to a new file, and syncs it. Leaves no file behind if it fails. */
RP_MUST_CHECK int rp_copy_file(const char *from, const char *to);
