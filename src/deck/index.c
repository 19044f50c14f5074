/* index.c: open addressing with linear probing, kept at most half full. */
#include "index.h"

#include <stdlib.h>
#include <string.h>

/* FNV-1a, with its well-mixed high half folded into the low one. */
static size_t hash_of(const char *name, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t at = 0; at < length; at++)
        hash = (hash ^ (unsigned char)name[at]) * 0x100000001b3U;
    return (size_t)(hash ^ hash >> 32);
}

/* The slot that holds the name, or the empty one in which it belongs. */
static int *slot_of(const rp_index *index, const char *name, size_t length)
{
    for (size_t probe = hash_of(name, length);; probe++) {
        int *slot = &index->slots[probe & (index->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const char *held = index->items[*slot - 1].name;
        if (strncmp(held, name, length) == 0 && held[length] == '\0')
            return slot;
    }
}

void *rp_index_find(const rp_index *index, const char *name, size_t length)
{
    const int slot = index->count > 0 ? *slot_of(index, name, length) : 0;
    return slot > 0 ? index->items[slot - 1].object : NULL;
}

static void insert(rp_index *index, int64_t item)
{
    const char *name = index->items[item].name;
    *slot_of(index, name, strlen(name)) = (int)item + 1;
}

void rp_index_add(rp_index *index, const char *name, void *object)
{
    if (2 * (size_t)index->count >= index->slot_count) {
        free(index->slots);
        index->slot_count = index->slot_count > 0 ? 2 * index->slot_count : 64;
        index->slots = rp_allocate((int64_t)index->slot_count, sizeof *index->slots);
        for (int64_t item = 0; item < index->count; item++)
            insert(index, item);
    }
    index->items = rp_reserve(index->items, &index->capacity, index->count + 1, sizeof *index->items);
    index->items[index->count] = (struct rp_index_item){name, object};
    insert(index, index->count++);
}

void rp_index_release(rp_index *index)
{
    free(index->items);
    free(index->slots);
    *index = (rp_index){0};
}
