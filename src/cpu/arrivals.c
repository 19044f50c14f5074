/* arrivals.c: delivering the particles that left their tiles, came from other ranks or are new. They join the
 * overflow list of their tile, and move to their bins in its next step, when the tile is in the cache. */
#include "cpu.h"

#include "rapidity/random.h"

#include <stdlib.h>

typedef struct arrival {
    const rp_packed_particle *packed;
    uint64_t key;
    struct arrival *next; /* for the same tile */
} arrival;

/* A thread's work space. */
typedef struct {
    arrival *sorted;
    int64_t *bucket_end;
    int64_t sorted_capacity, bucket_capacity;
} sorter;

static uint64_t key_of(const rp_packed_particle *packed)
{
    return rp_scramble(rp_id_of(packed));
}

/* Links each particle into its tile's list of arrivals. Every thread of the team must call it. */
static void link_arrivals(const rp_pic *pic, const rp_particle_buffer *buffer, arrival *items,
                          arrival **lists)
{
#pragma omp for schedule(static) nowait
    for (int64_t i = 0; i < buffer->count; i++) {
        const rp_packed_particle *packed = rp_particle_at(buffer, i);
        arrival *next = __atomic_exchange_n(&lists[rp_cpu_tile_of(pic, packed)], &items[i], __ATOMIC_RELAXED);
        items[i] = (arrival){packed, key_of(packed), next};
    }
}

/* Sorts a tile's arrivals by a hash of their ids, so that their order does not depend on which rank or thread
 * sent them. The hashes are uniform, so after bucketing by their top bits the insertion sort takes linear
 * time. */
static int64_t sort_arrivals(sorter *work, const arrival *first)
{
    int64_t count = 0;
    for (const arrival *item = first; item; item = item->next)
        count++;
    const int shift = __builtin_clzll((uint64_t)count) - 1;
    const int64_t buckets = (int64_t)1 << (64 - shift);
    work->sorted = rp_reserve(work->sorted, &work->sorted_capacity, count, sizeof(arrival));
    work->bucket_end = rp_reserve(work->bucket_end, &work->bucket_capacity, buckets, sizeof(int64_t));
    memset(work->bucket_end, 0, (size_t)buckets * sizeof(int64_t));
    for (const arrival *item = first; item; item = item->next)
        work->bucket_end[item->key >> shift]++;
    for (int64_t bucket = 1; bucket < buckets; bucket++)
        work->bucket_end[bucket] += work->bucket_end[bucket - 1];
    for (const arrival *item = first; item; item = item->next) {
        work->sorted[--work->bucket_end[item->key >> shift]] = *item;
        __builtin_prefetch(item->packed);
        __builtin_prefetch((const char *)item->packed + 64);
    }
    for (int64_t i = 1; i < count; i++) {
        const arrival item = work->sorted[i];
        int64_t place = i;
        for (; place > 0 && work->sorted[place - 1].key > item.key; place--)
            work->sorted[place] = work->sorted[place - 1];
        work->sorted[place] = item;
    }
    return count;
}

void rp_cpu_insert(rp_pic *pic, const rp_particle_buffer *arrivals)
{
    rp_cpu_follow_window(pic);
    int64_t total = arrivals->count;
    for (int worker = 0; worker < pic->worker_count; worker++)
        total += pic->workers[worker].leaving_tile.count;
    if (total == 0)
        return;
    arrival *items = rp_allocate_aligned(total, sizeof *items);
    arrival **lists = rp_allocate(pic->tile_count, sizeof(arrival *));
#pragma omp parallel if (total > RP_ARRIVALS_WORTH_THREADS)
    {
        link_arrivals(pic, arrivals, items, lists);
        for (int64_t worker = 0, used = arrivals->count; worker < pic->worker_count; worker++) {
            link_arrivals(pic, &pic->workers[worker].leaving_tile, items + used, lists);
            used += pic->workers[worker].leaving_tile.count;
        }
#pragma omp barrier
        sorter work = {0};
#pragma omp for schedule(static) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++) {
            const int64_t count = lists[tile] ? sort_arrivals(&work, lists[tile]) : 0;
            for (int64_t i = 0; i < count; i++) {
                pic->store->add_particle(pic, &pic->tiles[tile], work.sorted[i].packed);
                pic->tiles[tile].particles[work.sorted[i].packed->species].resort_cost += RP_ARRIVAL_COST;
            }
        }
        free(work.sorted);
        free(work.bucket_end);
    }
    for (int worker = 0; worker < pic->worker_count; worker++)
        pic->workers[worker].leaving_tile.count = 0;
    free(lists);
    free(items);
}
