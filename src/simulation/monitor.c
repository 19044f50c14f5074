/* monitor.c: deciding from signals and from the wall clock when to write a checkpoint, and when to stop. */
#include "simulation.h"

enum { LONGEST_STRIDE = 32 };

/* The seconds between two polls. Even a reduction over thousands of ranks takes a small part of that. */
static const double poll_pause = 0.01;
/* The next step or checkpoint may be slower by this factor than any before. */
static const double caution = 1.5;
static const double exit_seconds = 0.1;
/* Until a checkpoint has been timed, assume 64 bytes for each cell and particle, at 50 MB/s from each
 * node. */
static const double guessed_seconds_per_unit = 64.0 / 50e6;
/* The guess for the first automatic checkpoint is lower, since a guess that is too low costs little there. */
static const double hoped_seconds = 0.01, hoped_seconds_per_unit = 64.0 / 500e6;
/* A run gets no automatic checkpoint if it is shorter than this over rapidity.checkpoint_cost: 30 s by
 * default. */
static const double short_run_saving_seconds = 0.3;

void rp_monitor_begin_steps(rp_monitor *monitor)
{
    monitor->stepping = monitor->polled = monitor->saved = rp_now();
}

static double units_of(const rp_census *census)
{
    return (double)census->cells + (double)census->particles;
}

static double nodes_of(const rp_comm *comm)
{
    return (double)comm->size / comm->node_size;
}

static double time_to_save(const rp_monitor *monitor)
{
    if (monitor->saving_seconds > 0.0)
        return fmax(monitor->saving_seconds, monitor->seconds_per_unit * units_of(monitor->census));
    /* A mere guess must not use up the job's time. */
    return fmin(exit_seconds + guessed_seconds_per_unit * units_of(monitor->census) / nodes_of(monitor->comm),
                0.2 * monitor->job->batch.wall_limit);
}

static bool is_time_to_autosave(const rp_monitor *monitor, double progress, double now)
{
    const double cost = monitor->job->batch.checkpoint_cost;
    const double length = now - monitor->began + (now - monitor->stepping) * (1.0 / progress - 1.0);
    const double seconds =
        monitor->last_saving_seconds > 0.0
            ? monitor->last_saving_seconds
            : hoped_seconds + hoped_seconds_per_unit * units_of(monitor->census) / nodes_of(monitor->comm);
    return cost * length >= short_run_saving_seconds && cost * (now - monitor->saved) >= seconds;
}

/* The ranks agree by taking the maximum of each element of an array, `most`. These are its first two
 * elements. */
enum { STOP_SIGNAL, SAVES };

static uint64_t pending_signals(rp_monitor *monitor)
{
    if (monitor->job->options.take_signals)
        monitor->signals |= monitor->job->options.take_signals();
    return monitor->signals;
}

static void take_signals(rp_monitor *monitor, double *most)
{
    const rp_batch_config *batch = &monitor->job->batch;
    const uint64_t signals = pending_signals(monitor), stopping = signals & batch->stop_signals;
    monitor->signals = 0;
    most[STOP_SIGNAL] = stopping ? __builtin_ctzll(stopping) : 0;
    most[SAVES] = most[SAVES] > 0.0 || (signals & batch->checkpoint_signals);
}

static rp_decision decide(const double *most, bool is_out_of_time)
{
    rp_decision decision = {0};
    if (most[STOP_SIGNAL] > 0.0)
        snprintf(decision.stop_reason, sizeof decision.stop_reason, "SIG%s",
                 rp_signal_name((int)most[STOP_SIGNAL]));
    else if (is_out_of_time)
        snprintf(decision.stop_reason, sizeof decision.stop_reason, "rapidity.max_wall_time");
    decision.saves = most[SAVES] > 0.0 || decision.stop_reason[0];
    return decision;
}

/* Returns the seconds from the start until the program could have written a checkpoint and ended. */
static double time_to_end(const rp_monitor *monitor, double now)
{
    return now - monitor->began + caution * time_to_save(monitor) + exit_seconds;
}

/* A run that is out of time still takes a step, or a chain of such jobs would never end. It may well be
 * killed in that step, so it first writes a checkpoint, which keeps the work of its start-up. */
rp_decision rp_monitor_poll_first(rp_monitor *monitor)
{
    enum { ENDING = SAVES + 1, COUNT };
    double most[COUNT] = {[ENDING] = time_to_end(monitor, rp_now())};
    take_signals(monitor, most);
    rp_comm_max_reals(monitor->comm, most, COUNT);
    rp_decision decision = decide(most, false);
    const bool is_late = !decision.saves && most[ENDING] >= monitor->job->batch.wall_limit;
    decision.autosaves = is_late && monitor->job->batch.checkpoint_cost > 0.0;
    decision.saves = decision.saves || (is_late && isfinite(monitor->job->batch.checkpoint_pause));
    return decision;
}

rp_decision rp_monitor_poll(rp_monitor *monitor, bool was_slow, double progress)
{
    if (++monitor->steps_unpolled < monitor->stride && !was_slow)
        return (rp_decision){0};
    const rp_batch_config *batch = &monitor->job->batch;
    const double now = rp_now();
    enum { AUTOSAVES = SAVES + 1, STRETCH, ENDING, COUNT };
    double most[COUNT] = {[SAVES] = now - monitor->saved >= batch->checkpoint_pause,
                          /* Only rank 0 has timed a whole checkpoint, with the removal of old ones. */
                          [AUTOSAVES] =
                              monitor->comm->rank == 0 && is_time_to_autosave(monitor, progress, now),
                          [STRETCH] = now - monitor->polled,
                          [ENDING] = time_to_end(monitor, now)};
    take_signals(monitor, most);
    rp_comm_max_reals(monitor->comm, most, COUNT);

    monitor->longest_stretch = fmax(monitor->longest_stretch, most[STRETCH]);
    const double fitting = fmin(poll_pause * monitor->steps_unpolled / most[STRETCH], LONGEST_STRIDE);
    monitor->stride = (int)fmax(1.0, fmin(fitting, 2.0 * monitor->stride));
    monitor->steps_unpolled = 0;
    monitor->polled = now;
    rp_decision decision =
        decide(most, most[ENDING] + caution * monitor->longest_stretch >= batch->wall_limit);
    decision.autosaves = most[AUTOSAVES] > 0.0 && !decision.saves;
    return decision;
}

bool rp_monitor_peek(rp_monitor *monitor)
{
    const rp_batch_config *batch = &monitor->job->batch;
    const double now = rp_now();
    enum { SIGNALLED, STRETCH, ENDING, COUNT };
    double most[COUNT] = {
        [SIGNALLED] = (pending_signals(monitor) & (batch->stop_signals | batch->checkpoint_signals)) != 0,
        [STRETCH] = now - monitor->polled,
        [ENDING] = time_to_end(monitor, now)};
    rp_comm_max_reals(monitor->comm, most, COUNT);
    monitor->longest_stretch = fmax(monitor->longest_stretch, most[STRETCH]);
    monitor->polled = now;
    monitor->stride = 1;
    return most[SIGNALLED] > 0.0 || most[ENDING] + caution * monitor->longest_stretch >= batch->wall_limit;
}

void rp_monitor_note_saving(rp_monitor *monitor, double seconds, bool was_written)
{
    monitor->saved = rp_now();
    monitor->polled += seconds;
    if (!was_written) {
        if (monitor->last_saving_seconds > 0.0)
            monitor->last_saving_seconds = fmax(monitor->last_saving_seconds, seconds);
        return;
    }
    monitor->last_saving_seconds = seconds;
    /* The time of a small checkpoint is mostly fixed, and says nothing about the cost of each cell. */
    const double fixed_seconds = 0.1;
    monitor->saving_seconds = fmax(monitor->saving_seconds, seconds);
    monitor->seconds_per_unit =
        fmax(monitor->seconds_per_unit, (seconds - fixed_seconds) / units_of(monitor->census));
}
