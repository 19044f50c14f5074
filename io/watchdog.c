/* watchdog.c: a thread that polls the writing thread once a second. It counts its polls and not the time, so
 * that a job may be suspended. */
#include "watchdog.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { POLLS_AFTER_ERROR = 3, STACK_BYTES = 1 << 20 };

struct rp_watchdog {
    const char *label;
    int64_t timeout;
    const volatile int *writers_errno; /* the only trace that MPI-IO leaves of a failed write */
    pthread_t thread;
    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t stopping;
    bool is_stopped, is_in_call;
    int64_t polls, polls_after_error; /* during this call */
};

bool rp_is_disk_error(int failure)
{
    return failure == ENOSPC || failure == EDQUOT || failure == EFBIG || failure == EIO ||
           failure == ESTALE || failure == EROFS;
}

static void poll_writer(rp_watchdog *self)
{
    const int failure = *self->writers_errno;
    if (rp_is_disk_error(failure) && ++self->polls_after_error >= POLLS_AFTER_ERROR)
        rp_die("cannot write %s: %s.", self->label, strerror(failure));
    if (self->timeout > 0 && ++self->polls > self->timeout)
        rp_die("cannot write %s: MPI-IO has not answered for %lld s. If the file system is only slow, raise "
               "rapidity.file_timeout.",
               self->label, (long long)self->timeout);
}

static void *watch(void *context)
{
    rp_watchdog *self = context;
    pthread_mutex_lock(&self->mutex);
    while (!self->is_stopped) {
        struct timespec next = {0};
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec++;
        if (pthread_cond_timedwait(&self->stopping, &self->mutex, &next) == ETIMEDOUT && self->is_in_call)
            poll_writer(self);
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

rp_watchdog *rp_watchdog_start(const char *label, int64_t timeout)
{
    rp_watchdog *self = rp_allocate(1, sizeof *self);
    *self = (rp_watchdog){label, timeout, &errno, .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .stopping = PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    int failure = pthread_attr_init(&attributes);
    if (!failure)
        failure = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!failure)
        failure = pthread_create(&self->thread, &attributes, watch, self);
    if (failure)
        rp_die("cannot start a thread for %s: %s.", label, strerror(failure));
    pthread_attr_destroy(&attributes);
    return self;
}

void rp_watchdog_stop(rp_watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->mutex);
    watchdog->is_stopped = true;
    pthread_cond_signal(&watchdog->stopping);
    pthread_mutex_unlock(&watchdog->mutex);
    pthread_join(watchdog->thread, NULL);
    free(watchdog);
}

static void mark(rp_watchdog *self, bool is_in_call)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->mutex);
    self->is_in_call = is_in_call;
    self->polls = self->polls_after_error = 0;
    pthread_mutex_unlock(&self->mutex);
}

void rp_watchdog_enter(rp_watchdog *watchdog)
{
    errno = 0;
    mark(watchdog, true);
}

void rp_watchdog_leave(rp_watchdog *watchdog)
{
    mark(watchdog, false);
}
