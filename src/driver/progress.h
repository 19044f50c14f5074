/* progress.h: shows how far the run is and how long it will take: a bar on a terminal, sparse lines in a
 * file. */
#pragma once
#include "rapidity.h"

typedef struct {
    bool as_bar;
    bool bar_is_open; /* the cursor stands at the end of the bar */
    int64_t steps;    /* of the whole run */
    int64_t first_step;
    double started;
    double shown_at; /* when the last report was printed, and its step */
    int64_t shown_step;
    int shown_part;      /* the highest tenth that has had its line; the end of the run may move either way */
    double step_seconds; /* a running mean, since a step's cost changes as a plasma evolves */
} rp_meter;

/* Whether the standard output is a terminal that can redraw a line. Ask before MPI starts. */
bool rp_meter_has_terminal(void);

rp_meter rp_meter_start(int64_t first_step, bool as_bar);

/* Call it after every step. It prints only when a report is due. */
void rp_meter_show(rp_meter *meter, const rp_progress *progress);

/* Ends the bar's line, if one is open. */
void rp_meter_end(rp_meter *meter);
