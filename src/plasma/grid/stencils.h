/* stencils.h: linear combinations of neighbouring points, for the work that has no kernel of its own. */
#pragma once
#include "plasma/plasma.h"

enum { RP_MOST_TAPS = 64, RP_HIGHEST_CENTRING = 32 };

/* Starts zeroed. Only its first tap may read the output. */
typedef struct {
    rp_tap taps[RP_MOST_TAPS];
    int count;
} rp_stencil;

/* Ghosts to cover, per grid axis. */
typedef struct {
    int below[3], above[3];
} rp_margin;

rp_margin rp_even_margin(const rp_plasma *plasma, int below, int above);

/* These leave out terms of weight 0. */
void rp_add_tap(rp_stencil *stencil, const double *values, double weight);
/* The second-order derivative along a grid axis, per c dt, at points that are staggered as `to`. */
void rp_add_derivative(rp_stencil *stencil, const rp_plasma *plasma, rp_component from, unsigned to, int axis,
                       double weight);
/* Of E where F sits, or of B where G does. */
void rp_add_divergence(rp_stencil *stencil, const rp_plasma *plasma, bool magnetic, double weight);
/* The interpolation of an even order to the point half-way between `values` and the next along an axis. */
void rp_add_centring(rp_stencil *stencil, const rp_plasma *plasma, const double *values, int axis, int order);

/* Other points of the output's rows may then hold any value. An empty stencil does nothing. */
void rp_apply_stencil(const rp_plasma *plasma, const rp_stencil *stencil, double *out, rp_margin margin);

/* Fornberg's (SIAM J. Numer. Anal. 27, 904, 1990) weight of the n-th pair of points in a derivative of an
 * even order, from that of the pair before. The pair's difference is to be divided by its distance. */
double rp_next_fornberg_weight(int order, bool is_staggered, int n, double before);
/* What a difference of that order makes of a phase per cell. With `is_centring`, it is what an interpolation
 * to the points between the nodes makes of the amplitude. */
double rp_stencil_symbol(int order, bool is_staggered, bool is_centring, double phase);
