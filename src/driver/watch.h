/* watch.h: signals and the wall clock, on which all ranks act at the same step. */
#pragma once
#include "rapidity/mode.h"
#include "unattended.h"

typedef struct {
    const rp_comm *comm;
    const rp_unattended *wishes;
    double began, looked, saved; /* this rank's clock at the start, the last look and the last checkpoint */
    int stride, steps_unseen;    /* steps from one look to the next, and since the last */
    double longest_stretch;      /* s between two looks, without checkpoints */
    double seconds_per_unit; /* of the slowest checkpoint, for each cell or particle; 0 before the first */
    double saving_seconds;   /* of the longest */
} rp_watch;

typedef struct {
    bool saves;
    char stop_reason[32]; /* empty if the run goes on */
} rp_verdict;

/* Call it first of all: until then, the usual signals for a stop would end the process. */
void rp_watch_catch_early(void);

/* Catches the deck's signals too. `began` is rp_now at the program's start. */
rp_watch rp_watch_start(const rp_comm *comm, const rp_unattended *wishes, double began);

/* Starts the clocks for the first step. */
void rp_watch_begin_steps(rp_watch *watch);

/* Collective; call it after each step and its output. Short steps share one reduction among several, unless
 * `was_slow` says that this one has written something. */
rp_verdict rp_watch_look(rp_watch *watch, const rp_census *census, bool was_slow);

/* Tells of a checkpoint that has just taken so long. */
void rp_watch_saved(rp_watch *watch, const rp_census *census, double seconds);
