/* punctures.h: Bowen and York's data for two punctures, by the spectral method of Ansorg, Bruegmann and Tichy
 * (Phys. Rev. D 70, 064011, 2004).
 *
 * The conformal factor is 1 + sum of m / 2r + u. In prolate spheroidal coordinates with the punctures at the
 * foci, u = (A - 1) v, and v is a series in Chebyshev polynomials of A and B and in harmonics of phi. */
#pragma once
#include "../spacetime.h"
#include "rapidity/math/tensors.h"

typedef struct {
    /* A single puncture gets a companion without mass. */
    rp_puncture holes[RP_MAX_PUNCTURES];
    double centre[3], axes[3][3]; /* the first axis points at hole 0 */
    double half_separation;
    int size[3];
    double *nodes[2]; /* of A and B */
    double *values;   /* v, as [A][B][phi]; NULL if u vanishes */
    rp_masses masses;
    int newton_steps, krylov_steps;
    double residual;
} rp_puncture_data;

/* series.c */
rp_puncture_data rp_puncture_data_start(const rp_data_config *config);
void rp_puncture_data_release(rp_puncture_data *data);
/* Of the point (A, B, phi) of the grid. Returns the square of the scale factor of A and B's coordinates. */
double rp_collocation_point(const rp_puncture_data *data, int a, int b, int phi, double position[3]);
/* u, from the polynomials through the nearest `width` nodes of A and of B. With all nodes that is the series.
 */
double rp_puncture_correction(const rp_puncture_data *data, const double position[3], int width);
/* Sets the masses that follow from v and the deck. */
void rp_update_masses(rp_puncture_data *data, const double *values);
/* After that, how the bare masses follow a small change of v. */
void rp_vary_masses(const rp_puncture_data *data, const double *change,
                    double mass_changes[RP_MAX_PUNCTURES]);
/* The conformal extrinsic curvature, and each hole's 1 / 2r. */
void rp_bowen_york(const rp_puncture_data *data, const double position[3], rp_tensor *curvature,
                   double poles[RP_MAX_PUNCTURES]);

/* laplacian.c: the inverse of the flat Laplacian on v, times the squared scale factor and over A - 1. */
typedef struct rp_inverse_laplacian rp_inverse_laplacian;
rp_inverse_laplacian *rp_inverse_laplacian_create(const rp_puncture_data *data);
void rp_inverse_laplacian_destroy(rp_inverse_laplacian *inverse);
void rp_inverse_laplacian_apply(rp_inverse_laplacian *inverse, double *values);

/* Collective. On rank 0 it fills `values`, which start as zeros, and the counts. */
rp_status rp_solve_punctures(rp_puncture_data *data, const rp_data_config *config, const rp_comm *comm,
                             FILE *log, rp_error *error);
