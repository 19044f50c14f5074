/* pool.h: host allocations that live equally long, and are freed together. */
#pragma once
#include "rapidity/base.h"

/* Starts zeroed. One thread at a time may add to it. */
typedef struct {
    void **items;
    int64_t count, capacity;
} rp_pool;

void *rp_keep(rp_pool *pool, void *memory); /* returns the memory, which may be NULL */
__attribute__((returns_nonnull)) void *rp_allocate_in(rp_pool *pool, int64_t count, size_t size); /* zeroed */
void rp_pool_release(rp_pool *pool);

/* Marks a local variable whose address is handed to `function` when its block ends. */
#define RP_RELEASED_BY(function) __attribute__((cleanup(function)))
#define RP_SCOPED_POOL RP_RELEASED_BY(rp_pool_release) rp_pool
