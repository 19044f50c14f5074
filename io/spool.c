/* spool.c: a stream is a list of pages of the file. */
#include "rapidity/spool.h"

#include "rapidity/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 1 << 20 };

typedef struct {
    int64_t *pages;
    int64_t count, capacity;
} page_list;

typedef struct {
    int64_t key, length;
    page_list list;
} stream;

struct rp_spool {
    char *folder;
    int descriptor; /* -1 until it is needed */
    stream *streams;
    int64_t stream_count, stream_capacity, page_count;
    page_list spare;
};

rp_spool *rp_spool_create(const char *folder)
{
    rp_spool *spool = rp_allocate(1, sizeof *spool);
    *spool = (rp_spool){.folder = rp_format("%s", folder), .descriptor = -1};
    return spool;
}

void rp_spool_destroy(rp_spool *spool)
{
    if (!spool)
        return;
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    for (int64_t i = 0; i < spool->stream_count; i++)
        free(spool->streams[i].list.pages);
    free(spool->streams);
    free(spool->spare.pages);
    free(spool->folder);
    free(spool);
}

static void check(const rp_spool *spool, int failure)
{
    if (failure)
        rp_die("cannot keep unfinished output in %s: %s.", spool->folder, strerror(failure));
}

static void open_file(rp_spool *spool)
{
    check(spool, rp_make_folders(spool->folder));
    RP_SCOPED char *path = rp_format("%s/.spool-XXXXXX", spool->folder);
    spool->descriptor = mkstemp(path);
    check(spool, spool->descriptor < 0 || unlink(path) != 0 ? errno : 0);
}

static stream *find_stream(const rp_spool *spool, int64_t key)
{
    for (int64_t i = 0; i < spool->stream_count; i++)
        if (spool->streams[i].key == key)
            return &spool->streams[i];
    return NULL;
}

static void add_page(page_list *list, int64_t page)
{
    RP_APPEND(list->pages, list->count, list->capacity, page);
}

static void transfer(const rp_spool *spool, const stream *own, int64_t offset, char *data, int64_t bytes,
                     bool writes)
{
    while (bytes > 0) {
        const off_t place = own->list.pages[offset / PAGE_BYTES] * PAGE_BYTES + offset % PAGE_BYTES;
        const size_t wanted = (size_t)rp_min(bytes, PAGE_BYTES - offset % PAGE_BYTES);
        const ssize_t done = writes ? pwrite(spool->descriptor, data, wanted, place)
                                    : pread(spool->descriptor, data, wanted, place);
        if (done < 0 && errno == EINTR)
            continue;
        check(spool, done < 0 ? errno : done == 0 ? EIO : 0);
        offset += done;
        data += done;
        bytes -= done;
    }
}

void rp_spool_write(rp_spool *spool, int64_t key, int64_t offset, const void *data, int64_t bytes)
{
    if (bytes == 0)
        return;
    if (spool->descriptor < 0)
        open_file(spool);
    stream *own = find_stream(spool, key);
    if (!own) {
        spool->streams =
            rp_reserve(spool->streams, &spool->stream_capacity, spool->stream_count + 1, sizeof *own);
        own = &spool->streams[spool->stream_count++];
        *own = (stream){.key = key};
    }
    while (own->list.count * PAGE_BYTES < offset + bytes)
        add_page(&own->list,
                 spool->spare.count ? spool->spare.pages[--spool->spare.count] : spool->page_count++);
    transfer(spool, own, offset, (char *)data, bytes, true);
    own->length = rp_max(own->length, offset + bytes);
}

void rp_spool_append(rp_spool *spool, int64_t key, const void *data, int64_t bytes)
{
    rp_spool_write(spool, key, rp_spool_length(spool, key), data, bytes);
}

int64_t rp_spool_length(const rp_spool *spool, int64_t key)
{
    const stream *own = find_stream(spool, key);
    return own ? own->length : 0;
}

void rp_spool_read(const rp_spool *spool, int64_t key, int64_t offset, void *data, int64_t bytes)
{
    const stream *own = find_stream(spool, key);
    if (own)
        transfer(spool, own, offset, data, bytes, false);
}

void rp_spool_drop(rp_spool *spool, int64_t key)
{
    stream *own = find_stream(spool, key);
    if (!own)
        return;
    for (int64_t i = 0; i < own->list.count; i++)
        add_page(&spool->spare, own->list.pages[i]);
    free(own->list.pages);
    *own = spool->streams[--spool->stream_count];
}
