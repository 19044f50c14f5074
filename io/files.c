/* files.c: folders and small files. */
#include "rapidity/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *rp_folder_of(const char *path)
{
    RP_SCOPED char *copy = rp_format("%s", path);
    return rp_format("%s", dirname(copy));
}

void rp_check_write(const char *path, int failure, rp_error *error)
{
    if (failure)
        rp_fail(error, RP_FAILED, "cannot write %s: %s.", path, strerror(failure));
}

int rp_make_folders(const char *path)
{
    RP_SCOPED char *prefix = rp_format("%s/", path);
    int failure = 0;
    for (char *slash = strchr(prefix + 1, '/'); slash && !failure; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            failure = errno;
        *slash = '/';
    }
    return failure;
}

static int write_all(int descriptor, const char *text, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(descriptor, text + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* A network file system may report a full disk only now. */
static int close_after(int descriptor, int failure)
{
    return close(descriptor) != 0 && !failure ? errno : failure;
}

int rp_append_to_file(const char *path, const char *text)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return descriptor < 0 ? errno : close_after(descriptor, write_all(descriptor, text, strlen(text)));
}

int rp_replace_file(const char *path, const char *draft, const char *text)
{
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    const size_t length = strlen(text);
    int failure = write_all(descriptor, text, length);
    if (!failure && ftruncate(descriptor, (off_t)length) != 0)
        failure = errno;
    failure = close_after(descriptor, failure);
    if (!failure && rename(draft, path) != 0)
        failure = errno;
    if (failure)
        unlink(draft);
    return failure;
}

int rp_reserve_disk(const char *path, int64_t offset, int64_t bytes)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    /* Where the file system has no such call, posix_fallocate would write a byte to every block. */
    int failure = EINTR;
    while (failure == EINTR)
        failure = fallocate(descriptor, 0, offset, bytes) == 0 ? 0 : errno;
    return close_after(descriptor, failure == EOPNOTSUPP || failure == ENOSYS ? 0 : failure);
}

int rp_sync(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    /* EINVAL: the file system has no such call for this kind of file. */
    return close_after(descriptor, fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno);
}

int rp_begin_sync(const char *path, int64_t offset, int64_t bytes)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    return close_after(descriptor,
                       sync_file_range(descriptor, offset, bytes, SYNC_FILE_RANGE_WRITE) == 0 ? 0 : errno);
}

static int copy_bytes(int source, int target)
{
    char block[1 << 16];
    for (;;) {
        const ssize_t got = read(source, block, sizeof block);
        if (got == 0)
            return fsync(target) == 0 ? 0 : errno;
        const int failure = got < 0 ? errno : write_all(target, block, (size_t)got);
        if (failure && failure != EINTR)
            return failure;
    }
}

int rp_copy_file(const char *from, const char *to)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return errno;
    const int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const int failure = target < 0 ? errno : close_after(target, copy_bytes(source, target));
    if (failure && target >= 0)
        unlink(to);
    close(source);
    return failure;
}
