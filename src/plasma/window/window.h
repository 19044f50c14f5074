/* window.h: the moving window, for the features that depend on its speed. The core knows only
 * config->motion and plasma->shift. */
#pragma once
#include "plasma/module.h"

#include "rapidity/constants.h"

/* All zero in a run without a window. It is active in each step n, counted from 1, with first_step <= n <
 * end_step. */
typedef struct {
    double velocity, lab_velocity; /* m/s, of either sign, along config->motion.axis */
    int64_t first_step, end_step;
    bool continues_fields; /* new cells continue the field at the front; see front.c */
    bool continues_flux;   /* and the normal E there follows from Gauss's law */
    bool shifts_current;   /* in output */
} rp_window_config;

extern const rp_plasma_module rp_window_module;

static inline const rp_window_config *rp_window_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_window_module);
}

static inline bool rp_waves_can_overtake(const rp_window_config *window)
{
    return window->velocity != 0.0 && fabs(window->velocity) < 0.999 * RP_LIGHT_SPEED;
}

/* Whether waves can bounce between its ends, and be fed by its shifts. */
bool rp_window_is_slow(const rp_plasma_config *config);
/* Whether it moves at nearly c or more in every step, so that nothing at its ends reaches the domain. */
bool rp_window_outruns_fields(const rp_plasma_config *config);
/* The cells that it moves in the whole run; negative if it moves down. */
double rp_window_travel(const rp_plasma_config *config);
/* Whether it is active in the step that starts at run->step. */
bool rp_window_is_active(const rp_plasma *plasma);
/* Takes its velocity into the boosted frame, and refuses `key` if that is too fast. */
void rp_boost_window(rp_deck *deck, rp_plasma_config *config, const rp_key *key);

/* How far the window has been filled with something that lies ahead of it, such as a plasma. That keeps the
 * lattice of the cells at t = 0, continued without end, which drifts with it. Coordinates on the lattice are
 * in cells from the first low corner. */
typedef struct {
    double drift[3]; /* cells so far, per grid axis; beyond those that a Galilean grid has moved */
    double face;     /* on the lattice: a whole number, where the last layer of cells ends */
    double position; /* m: where that face is now, rounded as in WarpX */
    double filled; /* on the lattice: short of the face, if particles have drifted out ahead of the window */
} rp_front;

rp_front rp_first_front(const rp_plasma_config *config);
/* After a shift, moves a front over the whole layers of cells that have come into the window. */
void rp_advance_front(const rp_plasma *plasma, rp_front *front);

/* The cells by which the last step ended shifted. Its current stays where it was before that shift. */
int64_t rp_last_shift(const rp_plasma *plasma);
/* Collective. A component of the last step's current in the present cells, with one ghost above. It may be
 * put in `room`, which is one component. */
double *rp_shown_current(const rp_plasma *plasma, int component, double *room);
