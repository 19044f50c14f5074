/* lookup.c: telling a file that is absent from one that cannot be read. */
#include "rapidity/lookup.h"

#include <errno.h>
#include <string.h>

void rp_check_lookup(const char *path, int failure, rp_error *error)
{
    if (failure && failure != ENOENT && failure != ENOTDIR && failure != ELOOP)
        rp_fail(error, RP_FAILED, "cannot read %s: %s.", path, strerror(failure));
}

static bool found(bool succeeded, const char *path, rp_error *error)
{
    rp_check_lookup(path, succeeded ? 0 : errno, error);
    return succeeded;
}

bool rp_exists(const char *path, rp_error *error)
{
    struct stat entry;
    return found(lstat(path, &entry) == 0, path, error);
}

bool rp_find_file(const char *path, struct stat *entry, rp_error *error)
{
    return found(stat(path, entry) == 0, path, error);
}

DIR *rp_open_folder(const char *path, rp_error *error)
{
    DIR *entries = opendir(path);
    return found(entries != NULL, path, error) ? entries : NULL;
}

const char *rp_next_name(DIR *entries, const char *path, rp_error *error)
{
    errno = 0; /* only errno tells a failure from the end of the folder */
    const struct dirent *entry = readdir(entries);
    rp_check_lookup(path, entry ? 0 : errno, error);
    return entry ? entry->d_name : NULL;
}

FILE *rp_open_to_read(const char *path, rp_error *error)
{
    FILE *stream = fopen(path, "re");
    return found(stream != NULL, path, error) ? stream : NULL;
}
