/* cell_sort.c: sorts a group of colliders by their keys. The keys are uniform, so their top bits share them
 * out evenly among small buckets, and the sort takes linear time. */
#include "cells.h"

#include <stdlib.h>

enum {
    MEAN_BUCKET = 18,
    LARGEST_BUCKET = RP_LIST_PADDING,
    KEY_LANES = RP_SINGLE_LANES,
    VECTORS = LARGEST_BUCKET / KEY_LANES
};

typedef int32_t key_vector __attribute__((vector_size(KEY_LANES * sizeof(int32_t))));

/* Sorts a few members by counting, for each, the keys that are less than its own, which takes no branches.
 * Returns false if two keys are equal. It reads LARGEST_BUCKET keys. */
static bool sort_few(const uint32_t *keys, const int *from, int count, int *to)
{
    key_vector own[VECTORS], ranks[VECTORS] = {0};
    memcpy(own, keys, sizeof own);
    for (int n = 0; n < count; n++)
        RP_UNROLLED(v, VECTORS)
            ranks[v] -= own[v] > (int32_t)keys[n];
    int places[LARGEST_BUCKET], sum = 0;
    memcpy(places, ranks, sizeof places);
    for (int n = 0; n < count; n++) {
        to[places[n]] = from[n];
        sum += places[n];
    }
    return sum == count * (count - 1) / 2;
}

static void sort_bucket(const rp_cell_lists *lists, const uint32_t *keys, const int *from, int count, int *to)
{
    if (count <= LARGEST_BUCKET && sort_few(keys, from, count, to))
        return;
    memcpy(to, from, (size_t)count * sizeof *to);
    rp_sort_group(lists->colliders, &(rp_cell_group){.members = to, .count = count}, false);
}

RP_HD uint64_t bucket_of(uint32_t key, int buckets)
{
    return (uint64_t)key * (uint64_t)buckets >> RP_SORT_KEY_BITS;
}

/* `ends` has room for the buckets and one more. */
static void sort_many(const rp_cell_lists *lists, const rp_cell_group *group, int buckets, int *ends)
{
    const int64_t first = group->members - lists->members;
    const int count = group->count;
    const uint32_t *keys = lists->keys + first;
    uint32_t *bucketed_keys = lists->spare_keys + first;
    int *members = group->members, *bucketed = lists->spare_numbers + first;
    memset(ends, 0, (size_t)(buckets + 1) * sizeof *ends);
    for (int n = 0; n < count; n++) {
        ends[1 + bucket_of(keys[n], buckets)]++;
        __builtin_prefetch(&lists->colliders[members[n]], 0, 2); /* they are still in the order of memory */
    }
    for (int bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (int n = 0; n < count; n++) {
        const int place = ends[bucket_of(keys[n], buckets)]++;
        bucketed_keys[place] = keys[n];
        bucketed[place] = members[n];
    }
    for (int bucket = 0, start = 0; bucket < buckets; start = ends[bucket++])
        sort_bucket(lists, bucketed_keys + start, bucketed + start, ends[bucket] - start, members + start);
}

void rp_sort_by_key(const rp_cell_lists *lists, const rp_cell_group *group)
{
    enum { BUCKETS_ON_STACK = 4096 };
    const int buckets = (int)rp_divide_up(group->count, MEAN_BUCKET);
    if (group->count <= LARGEST_BUCKET) {
        int members[LARGEST_BUCKET];
        memcpy(members, group->members, sizeof members);
        sort_bucket(lists, lists->keys + (group->members - lists->members), members, group->count,
                    group->members);
    } else if (buckets < BUCKETS_ON_STACK) {
        int ends[BUCKETS_ON_STACK];
        sort_many(lists, group, buckets, ends);
    } else {
        int *ends = rp_allocate_aligned(buckets + 1, sizeof *ends);
        sort_many(lists, group, buckets, ends);
        free(ends);
    }
}
