/* injector.c: a preloaded library that makes one allocation or one file call fail, on one rank.
 *
 * A site is a call together with its call stack. For an allocation that is the program's two innermost
 * frames: the allocator and its caller. For a file call it is all of the program's frames, since each caller
 * handles the failure in its own way, and the place in HDF5 or MPI that makes the call, if one does.
 *
 * INJECT_RANK  the rank to act on
 * INJECT_SITE  the site that fails when it is first reached; without it, nothing fails
 * INJECT_LOG   gets the line "SITE CALL LIBRARY OFFSET..." for that site, or else for every site
 * INJECT_STALL if set, the call never returns */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_FRAMES = 96, ALLOCATION_FRAMES = 2, MOST_SITES = 1 << 14 };

typedef struct {
    uintptr_t base, end;
} code_range;

typedef struct {
    uint64_t key;
    const char *call, *library;
    int frame_count;
    uintptr_t frames[MOST_FRAMES]; /* offsets in the program, innermost first */
} site;

static code_range program, hdf5;
static uint64_t target, seen[MOST_SITES];
static int log_descriptor, seen_count;
static bool is_armed;
static _Thread_local bool is_busy __attribute__((tls_model("initial-exec")));

static bool holds(code_range range, const void *address)
{
    return (uintptr_t)address >= range.base && (uintptr_t)address < range.end;
}

static int note_range(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    code_range range = {object->dlpi_addr, 0};
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            range.end = range.base + object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    if (!program.end)
        program = range;
    else if (!hdf5.end && strstr(object->dlpi_name, "libhdf5"))
        hdf5 = range;
    return 0;
}

__attribute__((constructor)) static void arm(void)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    const char *chosen = getenv("INJECT_RANK"), *key = getenv("INJECT_SITE"), *log = getenv("INJECT_LOG");
    if (!rank || !chosen || !log || strcmp(rank, chosen) != 0)
        return;
    dl_iterate_phdr(note_range, NULL);
    target = key ? strtoull(key, NULL, 16) : 0;
    log_descriptor = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    is_armed = true;
}

static uint64_t mix(uint64_t key, uint64_t word)
{
    return ((key ^ key >> 32) + word) * 0x9e3779b97f4a7c15U;
}

/* Returns false for a call that is neither the program's nor made for it under HDF5. */
static bool find_site(site *found, const void *caller, int depth)
{
    void *stack[MOST_FRAMES];
    const int count = backtrace(stack, MOST_FRAMES);
    bool is_ours = holds(program, caller);
    Dl_info object = {0};
    if (!is_ours && dladdr(caller, &object)) {
        found->library = basename(object.dli_fname);
        found->key = (uintptr_t)caller - (uintptr_t)object.dli_fbase;
    }
    for (const char *letter = found->call; *letter; letter++)
        found->key = mix(found->key, (unsigned char)*letter);
    for (int i = 0; i < count; i++) {
        is_ours = is_ours || holds(hdf5, stack[i]);
        if (!holds(program, stack[i]))
            continue;
        const uintptr_t offset = (uintptr_t)stack[i] - program.base;
        if (found->frame_count < depth)
            found->key = mix(found->key, offset);
        found->frames[found->frame_count++] = offset;
    }
    return is_ours;
}

static bool is_new(uint64_t key)
{
    for (int i = 0; i < seen_count; i++)
        if (seen[i] == key)
            return false;
    if (seen_count == MOST_SITES)
        abort();
    seen[seen_count++] = key;
    return true;
}

static void log_site(const site *found)
{
    dprintf(log_descriptor, "%llx %s %s", (unsigned long long)found->key, found->call, found->library);
    for (int i = 0; i < found->frame_count; i++)
        dprintf(log_descriptor, " %llx", (unsigned long long)found->frames[i]);
    dprintf(log_descriptor, "\n");
}

static void strike(void)
{
    is_armed = false;
    while (getenv("INJECT_STALL"))
        pause();
}

/* Sets errno to `failure` if the call is to fail. Only the main thread's calls are sites. */
static bool fails(const char *call, const void *caller, int depth, int failure)
{
    if (!is_armed || is_busy || syscall(SYS_gettid) != getpid())
        return false;
    is_busy = true;
    const int before = errno;
    site found = {.call = call, .library = "-"};
    const bool is_site = find_site(&found, caller, depth), is_target = is_site && found.key == target;
    if (is_target || (is_site && !target && is_new(found.key)))
        log_site(&found);
    if (is_target)
        strike();
    errno = is_target ? failure : before;
    is_busy = false;
    return is_target;
}

/* MPI's sockets and pipes are not files. */
static bool is_file(int descriptor)
{
    struct statx entry;
    return is_armed && descriptor > STDERR_FILENO &&
           statx(descriptor, "", AT_EMPTY_PATH, STATX_TYPE, &entry) == 0 &&
           (S_ISREG(entry.stx_mode) || S_ISDIR(entry.stx_mode));
}

/* Makes the C library's next transfer fail, so that the stream's error flag is set as by a real fault. */
static void spoil(FILE *stream)
{
    const int useless = open("/", O_PATH);
    dup2(useless, fileno(stream));
    close(useless);
}

/* NOLINTBEGIN: these replace the C library's functions, with its names and types. */
#define CALLER __builtin_return_address(0)
#define NO_MEMORY(name) (holds(program, CALLER) && fails(#name, CALLER, ALLOCATION_FRAMES, ENOMEM))
#define FAILS(name) fails(#name, CALLER, MOST_FRAMES, EIO)
#define FAILS_ON(name, descriptor) (is_file(descriptor) && FAILS(name))
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

#define ON_PATH(type, name, failed, parameters, ...)                                                         \
    type name parameters                                                                                     \
    {                                                                                                        \
        return FAILS(name) ? failed : REAL(name)(__VA_ARGS__);                                               \
    }
#define ON_DESCRIPTOR(type, name, parameters, ...)                                                           \
    type name parameters                                                                                     \
    {                                                                                                        \
        return FAILS_ON(name, fd) ? -1 : REAL(name)(__VA_ARGS__);                                            \
    }
#define ON_STREAM(type, name, parameters, ...)                                                               \
    type name parameters                                                                                     \
    {                                                                                                        \
        if (FAILS(name))                                                                                     \
            spoil(stream);                                                                                   \
        return REAL(name)(__VA_ARGS__);                                                                      \
    }
#define OPEN(name)                                                                                           \
    int name(const char *path, int flags, ...)                                                               \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, flags);                                                                               \
        const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;                                      \
        va_end(rest);                                                                                        \
        return FAILS(name) ? -1 : REAL(name)(path, flags, mode);                                             \
    }

/* dlsym itself allocates, so the allocators go to the C library by its other names for them. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
int __vasprintf_chk(char **text, int flag, const char *format, va_list arguments);

void *malloc(size_t size)
{
    return NO_MEMORY(malloc) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return NO_MEMORY(calloc) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return NO_MEMORY(realloc) ? NULL : __libc_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = NO_MEMORY(posix_memalign) ? NULL : __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

int vasprintf(char **text, const char *format, va_list arguments)
{
    return NO_MEMORY(vasprintf) ? -1 : REAL(vasprintf)(text, format, arguments);
}

int __vasprintf_chk(char **text, int flag, const char *format, va_list arguments)
{
    return NO_MEMORY(vasprintf) ? -1 : REAL(__vasprintf_chk)(text, flag, format, arguments);
}

FILE *open_memstream(char **text, size_t *length)
{
    return NO_MEMORY(open_memstream) ? NULL : REAL(open_memstream)(text, length);
}

/* A rank that waits for another then sleeps. Yielding would cost it a whole time slice on a busy machine. */
int sched_yield(void)
{
    const int before = errno;
    usleep(50);
    errno = before;
    return 0;
}

/* As in Linux, the descriptor is gone even if closing fails. */
int close(int fd)
{
    const bool is_failed = FAILS_ON(close, fd);
    return REAL(close)(fd) != 0 || is_failed ? -1 : 0;
}

int posix_fallocate(int fd, off_t offset, off_t length)
{
    return FAILS(posix_fallocate) ? EIO : REAL(posix_fallocate)(fd, offset, length);
}

int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    const bool locks = command == F_OFD_SETLK || command == F_OFD_SETLKW;
    return locks && FAILS_ON(fcntl, fd) ? -1 : REAL(fcntl)(fd, command, argument);
}

/* clang-format off */
OPEN(open)
OPEN(open64)
ON_PATH(int, access, -1, (const char *path, int mode), path, mode)
ON_PATH(int, stat, -1, (const char *path, struct stat *entry), path, entry)
ON_PATH(int, stat64, -1, (const char *path, struct stat64 *entry), path, entry)
ON_PATH(int, lstat, -1, (const char *path, struct stat *entry), path, entry)
ON_PATH(int, lstat64, -1, (const char *path, struct stat64 *entry), path, entry)
ON_PATH(int, statfs, -1, (const char *path, struct statfs *entry), path, entry)
ON_PATH(int, mkdir, -1, (const char *path, mode_t mode), path, mode)
ON_PATH(int, mkstemp, -1, (char *pattern), pattern)
ON_PATH(int, rmdir, -1, (const char *path), path)
ON_PATH(int, rename, -1, (const char *from, const char *to), from, to)
ON_PATH(int, symlink, -1, (const char *from, const char *to), from, to)
ON_PATH(int, truncate, -1, (const char *path, off_t length), path, length)
ON_PATH(int, unlink, -1, (const char *path), path)
ON_PATH(int, unlinkat, -1, (int fd, const char *path, int flags), fd, path, flags)
ON_PATH(ssize_t, readlink, -1, (const char *path, char *text, size_t size), path, text, size)
ON_PATH(char *, realpath, NULL, (const char *path, char *resolved), path, resolved)
ON_PATH(FILE *, fopen, NULL, (const char *path, const char *mode), path, mode)
ON_PATH(DIR *, opendir, NULL, (const char *path), path)
ON_PATH(struct dirent *, readdir, NULL, (DIR *folder), folder)
ON_DESCRIPTOR(ssize_t, read, (int fd, void *data, size_t size), fd, data, size)
ON_DESCRIPTOR(ssize_t, write, (int fd, const void *data, size_t size), fd, data, size)
ON_DESCRIPTOR(ssize_t, pread, (int fd, void *data, size_t size, off_t at), fd, data, size, at)
ON_DESCRIPTOR(ssize_t, pread64, (int fd, void *data, size_t size, off64_t at), fd, data, size, at)
ON_DESCRIPTOR(ssize_t, pwrite, (int fd, const void *data, size_t size, off_t at), fd, data, size, at)
ON_DESCRIPTOR(ssize_t, pwrite64, (int fd, const void *data, size_t size, off64_t at), fd, data, size, at)
ON_DESCRIPTOR(ssize_t, writev, (int fd, const struct iovec *parts, int count), fd, parts, count)
ON_DESCRIPTOR(ssize_t, pwritev, (int fd, const struct iovec *parts, int count, off_t at), fd, parts, count, at)
ON_DESCRIPTOR(off_t, lseek, (int fd, off_t offset, int origin), fd, offset, origin)
ON_DESCRIPTOR(off64_t, lseek64, (int fd, off64_t offset, int origin), fd, offset, origin)
ON_DESCRIPTOR(int, fstat, (int fd, struct stat *entry), fd, entry)
ON_DESCRIPTOR(int, fstat64, (int fd, struct stat64 *entry), fd, entry)
ON_DESCRIPTOR(int, fsync, (int fd), fd)
ON_DESCRIPTOR(int, flock, (int fd, int operation), fd, operation)
ON_DESCRIPTOR(int, ftruncate, (int fd, off_t length), fd, length)
ON_DESCRIPTOR(int, ftruncate64, (int fd, off64_t length), fd, length)
ON_DESCRIPTOR(int, fallocate, (int fd, int mode, off_t at, off_t length), fd, mode, at, length)
ON_DESCRIPTOR(int, sync_file_range, (int fd, off64_t at, off64_t length, unsigned flags), fd, at, length, flags)
ON_STREAM(size_t, fread, (void *data, size_t size, size_t count, FILE *stream), data, size, count, stream)
ON_STREAM(char *, fgets, (char *text, int size, FILE *stream), text, size, stream)
ON_STREAM(ssize_t, __getdelim, (char **line, size_t *size, int end, FILE *stream), line, size, end, stream)
/* clang-format on */
/* NOLINTEND */
