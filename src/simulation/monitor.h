/* monitor.h: signals and the wall clock, on which all ranks act at the same step. */
#pragma once
#include "job.h"

typedef struct {
    const rp_comm *comm;
    const rp_job *job;
    uint64_t signals; /* a bit for each that has arrived and has not been acted on */
    /* This rank's clock at the start, at the last poll and at the last checkpoint. */
    double began, polled, saved;
    double stepping;            /* its clock before the first step */
    int stride, steps_unpolled; /* steps from one poll to the next, and since the last */
    double longest_stretch;     /* s between two polls, without checkpoints */
    double seconds_per_unit;    /* the slowest checkpoint's, for each cell or particle */
    double saving_seconds;      /* of the longest checkpoint; 0 before the first */
    double last_saving_seconds; /* of the latest checkpoint; 0 before the first */
} rp_monitor;

typedef struct {
    bool saves;
    bool autosaves;       /* an automatic checkpoint is due, and no other */
    char stop_reason[32]; /* empty if the run goes on */
} rp_decision;

/* Starts the clocks for the first step. */
void rp_monitor_begin_steps(rp_monitor *monitor);

/* Collective. Before the first step only a signal stops a run, so that under a wall-time limit it always
 * advances. */
rp_decision rp_monitor_poll_first(rp_monitor *monitor, const rp_census *census);

/* Collective; call it after each step and its output. Several short steps share one reduction, unless
 * `was_slow` says that this step has written files. `progress` is the share of this run's steps that are
 * done. */
rp_decision rp_monitor_poll(rp_monitor *monitor, const rp_census *census, bool was_slow, double progress);

/* Collective, within a step that can end early. If it returns true, the step should end, and the next poll
 * will ask for a checkpoint or a stop. The time between two such calls counts as a step's. */
bool rp_monitor_peek(rp_monitor *monitor, const rp_census *census);

/* Records that a checkpoint has just been written in so many seconds. */
void rp_monitor_saved(rp_monitor *monitor, const rp_census *census, double seconds);

/* Records that an automatic checkpoint was not written. The next is tried after the same interval. */
void rp_monitor_skipped(rp_monitor *monitor, double seconds);
