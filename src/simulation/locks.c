/* locks.c: keeping two live runs from writing the same files.
 *
 * A folder has one hidden lock file while any run writes there. To lock a name in the folder, a run locks the
 * byte of that file at the name's hash. So runs that write different names can share a folder. Unlike a lock
 * on the folder itself, these locks reach other nodes of a network file system. They end with the process,
 * however that ends. They belong to the open file, so they also keep two simulations of one process apart. */
#include "results.h"

#include "rapidity/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOCK_NAME ".rapidity-lock"

/* Every run that uses a lock file holds a shared lock on this byte. Only a run that can lock the byte
 * exclusively may remove the file. */
enum { PRESENCE = 0 };

/* A run opens each lock file once, since locks through two descriptors would exclude each other. */
struct rp_lock_file {
    char *path;
    int descriptor;
    dev_t device;
    ino_t inode;
};

static struct flock range_of(short type, off_t byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static off_t byte_of(const char *name)
{
    return (off_t)(rp_checksum(name, (int64_t)strlen(name), 0) >> 2) + 1;
}

/* Returns 0, EWOULDBLOCK, or the errno of a file system that has no locks. */
static int lock_byte(int descriptor, int command, short type, off_t byte)
{
    struct flock range = range_of(type, byte);
    return fcntl(descriptor, command, &range) == 0 ? 0 : errno == EACCES ? EWOULDBLOCK : errno;
}

/* Returns the descriptor of the lock file at `path` if this run has it open, or else -1. */
static int find_open(const rp_locks *locks, const char *path, int *failure)
{
    struct stat entry;
    if (stat(path, &entry) != 0) {
        *failure = errno == ENOENT ? 0 : errno;
        return -1;
    }
    for (const struct rp_lock_file *file = locks->files; file < locks->files + locks->count; file++)
        if (file->device == entry.st_dev && file->inode == entry.st_ino)
            return file->descriptor;
    return -1;
}

/* Enters this run as a user of the lock file. Returns 0 or an errno, which is ENOENT if the last run to leave
 * has just removed the file. */
static int join(rp_locks *locks, const char *path, int descriptor)
{
    fchmod(descriptor, 0666); /* the folder's own permissions decide which users may take part */
    lock_byte(descriptor, F_OFD_SETLKW, F_RDLCK, PRESENCE);
    struct stat opened, named;
    if (fstat(descriptor, &opened) != 0 || stat(path, &named) != 0)
        return errno == ESTALE ? ENOENT : errno;
    if (opened.st_ino != named.st_ino)
        return ENOENT;
    RP_APPEND(locks->files, locks->count, locks->capacity,
              (struct rp_lock_file){rp_format("%s", path), descriptor, named.st_dev, named.st_ino});
    return 0;
}

static int open_to_lock(rp_locks *locks, const char *path, int *failure)
{
    for (;;) {
        const int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        *failure = descriptor < 0 ? errno : join(locks, path, descriptor);
        if (descriptor < 0 || !*failure)
            return descriptor;
        close(descriptor);
        if (*failure != ENOENT)
            return -1;
    }
}

int rp_lock_name(rp_locks *locks, const char *folder, const char *name)
{
    RP_SCOPED char *path = rp_format("%s/" LOCK_NAME, folder);
    int failure = 0, descriptor = find_open(locks, path, &failure);
    if (descriptor < 0 && !failure)
        descriptor = open_to_lock(locks, path, &failure);
    if (failure)
        return failure;
    return lock_byte(descriptor, F_OFD_SETLK, F_WRLCK, byte_of(name)) == EWOULDBLOCK ? EWOULDBLOCK : 0;
}

bool rp_name_is_locked(const rp_locks *locks, const char *folder, const char *name, rp_error *error)
{
    RP_SCOPED char *path = rp_format("%s/" LOCK_NAME, folder);
    int failure = 0;
    const int own = find_open(locks, path, &failure);
    const int descriptor = own >= 0 || failure ? own : open(path, O_RDONLY | O_CLOEXEC);
    rp_check_lookup(path, descriptor < 0 && !failure ? errno : failure, error);
    struct flock range = range_of(F_WRLCK, byte_of(name));
    const bool is_locked =
        descriptor >= 0 && fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    if (descriptor != own)
        close(descriptor);
    return is_locked;
}

void rp_locks_release(rp_locks *locks)
{
    for (const struct rp_lock_file *file = locks->files; file < locks->files + locks->count; file++) {
        if (lock_byte(file->descriptor, F_OFD_SETLK, F_WRLCK, PRESENCE) != EWOULDBLOCK)
            unlink(file->path);
        close(file->descriptor);
        free(file->path);
    }
    free(locks->files);
    *locks = (rp_locks){0};
}
