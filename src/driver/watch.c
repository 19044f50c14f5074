#include "watch.h"

#include <signal.h>
#include <stdatomic.h>

enum { LONGEST_STRIDE = 32, LAST_SIGNAL = 63 };

static const double look_pause = 0.01; /* s; a reduction on thousands of ranks is a small part of it */
static const double caution = 1.5;     /* the next step or checkpoint may be so much slower than any before */
static const double exit_seconds = 0.1;
/* Until a checkpoint has been timed: 64 bytes for each cell and particle, at 50 MB/s from each node. */
static const double guessed_seconds_per_unit = 64.0 / 50e6;

/* A bit for each signal since the last look. A handler can reach nothing but a global. */
static _Atomic uint64_t caught;

static void note_signal(int number)
{
    atomic_fetch_or(&caught, UINT64_C(1) << number);
}

static void catch_signal(int number)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

void rp_watch_catch_early(void)
{
    catch_signal(SIGUSR1);
    catch_signal(SIGTERM);
}

rp_watch rp_watch_start(const rp_comm *comm, const rp_unattended *wishes, double began)
{
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if ((wishes->stop_signals | wishes->saving_signals) >> number & 1)
            catch_signal(number);
    return (rp_watch){.comm = comm, .wishes = wishes, .began = began, .stride = 1};
}

void rp_watch_begin_steps(rp_watch *watch)
{
    watch->looked = watch->saved = rp_now();
}

static double units_of(const rp_census *census)
{
    return (double)census->cells + (double)census->particles;
}

static double time_to_save(const rp_watch *watch, const rp_census *census)
{
    if (watch->saving_seconds > 0.0)
        return fmax(watch->saving_seconds, watch->seconds_per_unit * units_of(census));
    const double nodes = (double)watch->comm->size / watch->comm->node_size;
    /* A mere guess must not take up the job. */
    return fmin(exit_seconds + guessed_seconds_per_unit * units_of(census) / nodes,
                0.2 * watch->wishes->wall_limit);
}

rp_verdict rp_watch_look(rp_watch *watch, const rp_census *census, bool was_slow)
{
    rp_verdict verdict = {0};
    if (++watch->steps_unseen < watch->stride && !was_slow)
        return verdict;
    const rp_unattended *wishes = watch->wishes;
    const uint64_t signals = atomic_exchange(&caught, 0), stopping = signals & wishes->stop_signals;
    const double now = rp_now();
    enum { STOP_SIGNAL, SAVES, STRETCH, ENDING, COUNT };
    double most[COUNT] = {
        [STOP_SIGNAL] = stopping ? __builtin_ctzll(stopping) : 0,
        [SAVES] = (signals & wishes->saving_signals) || now - watch->saved >= wishes->checkpoint_pause,
        [STRETCH] = now - watch->looked,
        [ENDING] = now - watch->began + caution * time_to_save(watch, census) + exit_seconds};
    rp_comm_max_reals(watch->comm, most, COUNT);

    watch->longest_stretch = fmax(watch->longest_stretch, most[STRETCH]);
    const double fitting = fmin(look_pause * watch->steps_unseen / most[STRETCH], LONGEST_STRIDE);
    watch->stride = (int)fmax(1.0, fmin(fitting, 2.0 * watch->stride));
    watch->steps_unseen = 0;
    watch->looked = now;
    if (most[STOP_SIGNAL] > 0.0)
        snprintf(verdict.stop_reason, sizeof verdict.stop_reason, "SIG%s",
                 rp_signal_name((int)most[STOP_SIGNAL]));
    else if (most[ENDING] + caution * watch->longest_stretch >= wishes->wall_limit)
        snprintf(verdict.stop_reason, sizeof verdict.stop_reason, "rapidity.max_wall_time");
    verdict.saves = most[SAVES] > 0.0 || verdict.stop_reason[0];
    return verdict;
}

void rp_watch_saved(rp_watch *watch, const rp_census *census, double seconds)
{
    watch->saved = rp_now();
    watch->looked += seconds;
    /* What a small checkpoint takes says nothing about a large one. */
    const double fixed_seconds = 0.1;
    watch->saving_seconds = fmax(watch->saving_seconds, seconds);
    watch->seconds_per_unit = fmax(watch->seconds_per_unit, (seconds - fixed_seconds) / units_of(census));
}
