/* progress.h: how far the run is and how long it will take: a bar on a terminal, sparse lines in a file. */
#pragma once
#include "rapidity/base.h"

typedef struct {
    bool as_bar;
    bool bar_is_open; /* the cursor stands at its end */
    int64_t steps;    /* of the whole run */
    int64_t first_step;
    double started;
    double shown_at; /* when the last report was printed, and its step */
    int64_t shown_step;
    double step_seconds; /* a running mean, since a step's cost changes as a plasma evolves */
} rp_progress;

rp_progress rp_progress_start(int64_t first_step, int64_t steps, bool as_bar);

/* Call it after every step. */
void rp_progress_show(rp_progress *progress, int64_t step, double time, const char *unit);

/* Ends the bar's line, if one is open. */
void rp_progress_end(rp_progress *progress);
