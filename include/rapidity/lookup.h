/* lookup.h: looking for files that need not exist. Nothing here is collective.
 *
 * A file that is absent is no failure. Any other reason for not finding it is recorded in `error`: a caller
 * that took it for absence would overwrite the file, or go on without it. */
#pragma once
#include "rapidity/base.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

/* Records the errno `failure`, unless it is 0 or says that `path` is absent. */
void rp_check_lookup(const char *path, int failure, rp_error *error);

/* Whether the name is taken, even by a link to nothing. */
bool rp_exists(const char *path, rp_error *error);

/* Like stat, which follows links. Returns whether it has filled in `entry`. */
bool rp_find_file(const char *path, struct stat *entry, rp_error *error);

/* Returns NULL if there is no such folder. End with closedir. */
DIR *rp_open_folder(const char *path, rp_error *error);

/* Returns NULL after the last name. */
const char *rp_next_name(DIR *entries, const char *path, rp_error *error);

/* Returns NULL if there is no such file. End with fclose. */
FILE *rp_open_to_read(const char *path, rp_error *error);
