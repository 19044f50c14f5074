/* arrivals.c: delivering the particles that left their tiles. They join their new tile's loose list, and
 * find their bins in its next step, when the tile is in cache. */
#include "cpu.h"

#include "rapidity/random.h"

#include <stdlib.h>

typedef struct parcel {
    const rp_record *record;
    uint64_t key;
    struct parcel *next; /* for the same tile */
} parcel;

/* A thread's work space. */
typedef struct {
    parcel *sorted;
    int64_t *bucket_end;
    int64_t sorted_capacity, bucket_capacity;
} sorter;

static uint64_t key_of(const rp_record *record)
{
    uint64_t id = 0;
    memcpy(&id, &rp_record_attributes(record)[RP_ID], sizeof id);
    return rp_scramble(id);
}

/* Call from every thread of a team. */
static void address_parcels(const rp_pic *pic, const rp_records *records, parcel *parcels, parcel **inboxes)
{
#pragma omp for schedule(static) nowait
    for (int64_t i = 0; i < records->count; i++) {
        const rp_record *record = rp_record_at(records, i);
        parcel *next =
            __atomic_exchange_n(&inboxes[rp_cpu_tile_of(pic, record)], &parcels[i], __ATOMIC_RELAXED);
        parcels[i] = (parcel){record, key_of(record), next};
    }
}

/* Sorting by key makes a tile's order independent of who sent what when. The keys are uniform, so after
 * bucketing by their top bits the insertion sort takes linear time. */
static int64_t sort_inbox(sorter *work, const parcel *inbox)
{
    int64_t count = 0;
    for (const parcel *item = inbox; item; item = item->next)
        count++;
    const int shift = __builtin_clzll((uint64_t)count) - 1;
    const int64_t buckets = (int64_t)1 << (64 - shift);
    work->sorted = rp_reserve(work->sorted, &work->sorted_capacity, count, sizeof(parcel));
    work->bucket_end = rp_reserve(work->bucket_end, &work->bucket_capacity, buckets, sizeof(int64_t));
    memset(work->bucket_end, 0, (size_t)buckets * sizeof(int64_t));
    for (const parcel *item = inbox; item; item = item->next)
        work->bucket_end[item->key >> shift]++;
    for (int64_t bucket = 1; bucket < buckets; bucket++)
        work->bucket_end[bucket] += work->bucket_end[bucket - 1];
    for (const parcel *item = inbox; item; item = item->next) {
        work->sorted[--work->bucket_end[item->key >> shift]] = *item;
        __builtin_prefetch(item->record);
        __builtin_prefetch((const char *)item->record + 64);
    }
    for (int64_t i = 1; i < count; i++) {
        const parcel item = work->sorted[i];
        int64_t place = i;
        for (; place > 0 && work->sorted[place - 1].key > item.key; place--)
            work->sorted[place] = work->sorted[place - 1];
        work->sorted[place] = item;
    }
    return count;
}

void rp_cpu_settle(rp_pic *pic, const rp_records *arrivals)
{
    rp_cpu_follow_window(pic);
    int64_t total = arrivals->count;
    for (int worker = 0; worker < pic->worker_count; worker++)
        total += pic->workers[worker].leaving_tile.count;
    if (total == 0)
        return;
    parcel *parcels = rp_allocate_aligned(total, sizeof *parcels);
    parcel **inboxes = rp_allocate(pic->tile_count, sizeof(parcel *));
#pragma omp parallel if (total > RP_ARRIVALS_WORTH_THREADS)
    {
        address_parcels(pic, arrivals, parcels, inboxes);
        for (int64_t worker = 0, used = arrivals->count; worker < pic->worker_count; worker++) {
            address_parcels(pic, &pic->workers[worker].leaving_tile, parcels + used, inboxes);
            used += pic->workers[worker].leaving_tile.count;
        }
#pragma omp barrier
        sorter work = {0};
#pragma omp for schedule(static) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++) {
            const int64_t count = inboxes[tile] ? sort_inbox(&work, inboxes[tile]) : 0;
            for (int64_t i = 0; i < count; i++)
                pic->store->add_record(pic, &pic->tiles[tile], work.sorted[i].record);
        }
        free(work.sorted);
        free(work.bucket_end);
    }
    for (int worker = 0; worker < pic->worker_count; worker++)
        pic->workers[worker].leaving_tile.count = 0;
    free(inboxes);
    free(parcels);
}
