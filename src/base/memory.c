/* memory.c: host allocations that never return NULL. */
#include "rapidity/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

void rp_out_of_memory(double bytes_wanted)
{
    rp_die("out of memory: cannot allocate %.3g MB more. Use more nodes, or fewer cells or particles.",
           bytes_wanted * 1e-6);
}

static void *checked(void *memory, double bytes)
{
    if (!memory)
        rp_out_of_memory(bytes);
    return memory;
}

/* Returns at least 1, since an allocation of no bytes may be NULL. */
static size_t bytes_of(int64_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        rp_out_of_memory((double)count * (double)size);
    return bytes ? bytes : 1;
}

void *rp_allocate(int64_t count, size_t size)
{
    const size_t bytes = bytes_of(count, size);
    return checked(calloc(1, bytes), (double)bytes);
}

void *rp_allocate_aligned(int64_t count, size_t size)
{
    const size_t bytes = bytes_of(count, size);
    void *memory = NULL;
    return checked(posix_memalign(&memory, CACHE_LINE, bytes) ? NULL : memory, (double)bytes);
}

void *rp_reallocate(void *memory, int64_t count, size_t size)
{
    const size_t bytes = bytes_of(count, size);
    return checked(realloc(memory, bytes), (double)bytes);
}

void *rp_reserve(void *memory, int64_t *capacity, int64_t needed, size_t size)
{
    if (memory && needed <= *capacity)
        return memory;
    *capacity = rp_max(needed, 2 * *capacity);
    return rp_reallocate(memory, *capacity, size);
}

void rp_free_pointer_at(const void *address)
{
    void *memory = NULL;
    memcpy(&memory, address, sizeof memory);
    free(memory);
}

char *rp_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, BUFSIZ);
}

void *rp_keep(rp_pool *pool, void *memory)
{
    RP_APPEND(pool->items, pool->count, pool->capacity, memory);
    return memory;
}

void *rp_allocate_in(rp_pool *pool, int64_t count, size_t size)
{
    return rp_keep(pool, rp_allocate(count, size));
}

void rp_pool_release(rp_pool *pool)
{
    for (int64_t i = 0; i < pool->count; i++)
        free(pool->items[i]);
    free(pool->items);
    *pool = (rp_pool){0};
}
