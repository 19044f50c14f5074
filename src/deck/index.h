/* index.h: a hash table from names to objects, which remembers the order in which they came. */
#pragma once
#include "rapidity/base.h"

/* Starts zeroed. It owns neither the names nor the objects. */
typedef struct {
    struct rp_index_item {
        const char *name;
        void *object;
    } * items;
    int64_t count, capacity;
    int *slots; /* 1 + an index into items, or 0 for an empty slot */
    size_t slot_count;
} rp_index;

/* The object whose name is the first `length` characters of `name`, or NULL. */
void *rp_index_find(const rp_index *index, const char *name, size_t length);
/* The name must be new. */
void rp_index_add(rp_index *index, const char *name, void *object);
void rp_index_release(rp_index *index);
