/* threads.h: a loop on the host's threads. */
#pragma once

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>

typedef void rp_loop_task(const void *context, int64_t index);

/* Calls the task for 0 <= index < count, giving each thread the same stretch every time. It opens no parallel
 * region for one thread, since even that costs a system call. */
static inline void rp_for_each(int64_t count, bool is_worth_threads, rp_loop_task *task, const void *context)
{
    if (!is_worth_threads || count < 2 || omp_get_max_threads() == 1) {
        for (int64_t index = 0; index < count; index++)
            task(context, index);
        return;
    }
#pragma omp parallel for schedule(static)
    for (int64_t index = 0; index < count; index++)
        task(context, index);
}

/* The threads that share some work: this one is number `own` of `size`. */
typedef struct {
    int own, size;
} rp_team;

/* Calls the task once on each thread, and likewise opens no parallel region for one. */
static inline void rp_run_team(bool is_worth_threads, void (*task)(const void *context, rp_team team),
                               const void *context)
{
    if (!is_worth_threads || omp_get_max_threads() == 1) {
        task(context, (rp_team){0, 1});
        return;
    }
#pragma omp parallel
    task(context, (rp_team){omp_get_thread_num(), omp_get_num_threads()});
}
