/* base.h: status, errors and host memory. Valid as C11 and as CUDA C++. */
#pragma once
#include "rapidity/strict_math.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RP_BEGIN_C extern "C" {
#define RP_END_C }
#else
#define RP_BEGIN_C
#define RP_END_C
#endif

/* Marks a pointwise function that both back ends compile. Inlining is forced so that literal orders and
 * dimensions fold, and no local array is left indexed at run time. */
#ifdef __CUDACC__
#define RP_HD __host__ __device__ static inline __attribute__((always_inline))
#else
#define RP_HD static inline __attribute__((always_inline))
#endif

/* A loop of i over [0, count), for a count that is known at compile time. */
#if defined(__CUDA_ARCH__)
#define RP_UNROLLED(i, count) _Pragma("unroll") for (int i = 0; (i) < (count); (i)++)
#elif defined(__CUDACC__) || defined(__clang__)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a name to declare. */
#define RP_UNROLLED(i, count) for (int i = 0; (i) < (count); (i)++)
#else
#define RP_UNROLLED(i, count)                                                                                \
    _Pragma("GCC unroll 16") for (int i = 0, i##_end = (count); (i) < i##_end; (i)++)
#endif

#define RP_MUST_CHECK __attribute__((warn_unused_result))
#define RP_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define RP_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

RP_BEGIN_C

/* The values are the program's exit codes. */
typedef enum { RP_OK = 0, RP_FAILED = 1, RP_BAD_INPUT = 2 } rp_status;

typedef struct {
    rp_status status;
    char message[2048]; /* the problem, its reason and a remedy; no final newline */
} rp_error;

/* Records a failure and returns its status. An earlier failure is kept: it is the cause. */
RP_PRINTF(3) rp_status rp_fail(rp_error *error, rp_status status, const char *format, ...);

/* Returns from the calling function if a call gives any status but RP_OK, with that status. */
#define RP_TRY(call)                                                                                         \
    do {                                                                                                     \
        const rp_status tried = (call);                                                                      \
        if (tried != RP_OK)                                                                                  \
            return tried;                                                                                    \
    } while (0)

/* Ends the run with RP_FAILED. Only for faults of which a rank cannot tell the others: no memory left, a lost
 * GPU, or a failure inside a collective call. Any thread may call it. */
RP_PRINTF(1) __attribute__((noreturn)) void rp_die(const char *format, ...);

__attribute__((noreturn)) void rp_out_of_memory(double bytes_wanted); /* calls rp_die */

/* None of these returns NULL: they call rp_die. Release the result with free. */
__attribute__((returns_nonnull)) void *rp_allocate(int64_t count, size_t size);         /* zeroed */
__attribute__((returns_nonnull)) void *rp_allocate_aligned(int64_t count, size_t size); /* 64 B; not zeroed */
__attribute__((returns_nonnull)) void *rp_reallocate(void *memory, int64_t count, size_t size);
RP_PRINTF(1) __attribute__((returns_nonnull)) char *rp_format(const char *format, ...);

/* Returns `memory` with room for `needed` items. It at least doubles *capacity when it must grow. */
__attribute__((returns_nonnull)) void *rp_reserve(void *memory, int64_t *capacity, int64_t needed,
                                                  size_t size);

/* Appends an item to an array that rp_reserve grows. The first three arguments are variables. */
#define RP_APPEND(array, count, capacity, ...)                                                               \
    do {                                                                                                     \
        (array) = rp_reserve(array, &(capacity), (count) + 1, sizeof *(array));                              \
        (array)[count] = (__VA_ARGS__);                                                                      \
        (count)++;                                                                                           \
    } while (0)

/* Marks a local pointer whose memory is freed when its block ends, by whichever way. It must be initialised,
 * and must not be handed to a new owner. A struct that starts with its only allocation may be marked too. */
#define RP_SCOPED __attribute__((cleanup(rp_free_pointer_at)))
void rp_free_pointer_at(const void *address);

/* Bytes of host memory that this job may use on the node, and that this process may map. */
double rp_node_memory(void);
double rp_process_memory(void);
/* Bytes that this process holds now, with its libraries; 0 without /proc. */
double rp_resident_memory(void);

/* Seconds on a monotonic clock. */
double rp_now(void);

RP_END_C

RP_HD int64_t rp_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

RP_HD int64_t rp_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

RP_HD int64_t rp_divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* The remainder in [0, period), also for a negative index. */
RP_HD int64_t rp_wrap(int64_t index, int64_t period)
{
    const int64_t rest = index % period;
    return rest < 0 ? rest + period : rest;
}
