/* punctures.h: Bowen-York data for two punctures, by the spectral method of Ansorg, Bruegmann and Tichy
 * (Phys. Rev. D 70, 064011, 2004).
 *
 * The conformal factor is psi = 1 + sum_i m_i / (2 r_i) + u. In prolate spheroidal coordinates with the
 * punctures at the foci, u = (A - 1) v, and v is a Chebyshev series in A and B and a Fourier series in
 * phi. */
#pragma once
#include "../spacetime.h"
#include "rapidity/math/tensors.h"

typedef struct {
    /* A single puncture gets a massless companion, to define the coordinates. */
    rp_puncture holes[RP_MAX_PUNCTURES];
    double centre[3], axes[3][3]; /* the first axis points at hole 0 */
    double half_separation;
    int size[3];
    double *nodes[2]; /* the collocation points along A and B */
    double *values;   /* v, as [A][B][phi]; NULL if u vanishes */
    rp_masses masses;
    int newton_steps, krylov_steps;
    double residual;
} rp_puncture_data;

/* series.c */
rp_puncture_data rp_puncture_data_start(rp_pool *pool, const rp_data_config *config);
/* Finds the position of a collocation point. Returns the squared scale factor b^2 (sinh^2 X + sin^2 R). */
double rp_collocation_point(const rp_puncture_data *data, int a, int b, int phi, double position[3]);
/* Returns u, interpolated on the nearest `width` nodes in A and B. All nodes give the full series. */
double rp_puncture_correction(const rp_puncture_data *data, const double position[3], int width);
/* Sets the bare masses, the ADM masses and the ADM energy that follow from v and the deck. */
void rp_update_masses(rp_puncture_data *data, const double *values);
/* Finds the linear response of the bare masses to a change of v. Call rp_update_masses first. */
void rp_vary_masses(const rp_puncture_data *data, const double *change,
                    double mass_changes[RP_MAX_PUNCTURES]);
/* Finds the Bowen-York conformal extrinsic curvature, and 1 / (2 r) for each hole. */
void rp_bowen_york(const rp_puncture_data *data, const double position[3], rp_tensor *curvature,
                   double poles[RP_MAX_PUNCTURES]);

/* laplacian.c: inverts the operator v -> s Laplacian((A - 1) v) / (A - 1), with s that squared factor. */
typedef struct rp_inverse_laplacian rp_inverse_laplacian;
rp_inverse_laplacian *rp_inverse_laplacian_create(rp_pool *pool, const rp_puncture_data *data);
void rp_inverse_laplacian_apply(rp_inverse_laplacian *inverse, double *values);

/* Collective. On rank 0 it fills `values`, which must start as zeros, and the iteration counts. */
rp_status rp_solve_punctures(rp_puncture_data *data, const rp_data_config *config, const rp_comm *comm,
                             FILE *log, rp_error *error);
