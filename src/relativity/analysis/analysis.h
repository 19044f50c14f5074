/* analysis.h: the diagnostics of a run. The writers are collective, and do not affect the evolution. */
#pragma once
#include "../spacetime.h"
#include "rapidity/math/tensors.h"

#include <complex.h>

/* adm.c: the physical metric and extrinsic curvature at a point, with their partial derivatives. */
typedef struct {
    rp_tensor metric, curvature;
    rp_tensor d_metric[3], d_curvature[3], dd_metric[3][3];
} rp_adm;

typedef struct {
    rp_tensor inverse, christoffel[3]; /* the Christoffel symbols Gamma^k_ij, as [k].at[i][j] */
    double determinant;
} rp_connection;

rp_adm rp_adm_of(const rp_jet jets[RP_Z4C_VARIABLES]);
rp_connection rp_connection_of(const rp_adm *adm);
/* Returns Psi4 in the tetrad that Gram-Schmidt orthonormalisation makes of the r, theta and phi vectors. */
double complex rp_psi4(const rp_adm *adm, const double frame[3][3]);

/* sphere.c: Gauss-Legendre quadrature in cos(theta), with twice as many uniform points in phi. */
typedef struct {
    double theta, phi, weight;
    double frame[3][3]; /* the unit vectors along r, theta and phi */
} rp_sphere_node;

/* Returns 2 rings^2 nodes. */
rp_sphere_node *rp_sphere_nodes(rp_pool *pool, int rings);
/* Returns the spin-weighted spherical harmonic at phi = 0 (Condon-Shortley phase), or 0 for |m| > l. */
double rp_harmonic(int spin, int l, int m, double theta);

/* horizons.c */
struct rp_horizons *rp_horizons_create(rp_pool *pool, int degree);
void rp_list_horizons(struct rp_horizons *horizons, rp_shared_item items[2]); /* for a checkpoint */
rp_status rp_write_horizons(rp_spacetime *self, const rp_output *outputs);

/* waves.c */
struct rp_wave_spheres {
    int node_count;
    rp_sphere_node *nodes;
    double complex *harmonics; /* [multipole][node] with spin weight -2 */
    double (*positions)[3];    /* [sphere][node] */
    bool has_noted_gaps;       /* the log has reported what the Psi4 files lack */
};

struct rp_wave_spheres *rp_wave_spheres_create(rp_pool *pool, const rp_relativity_config *config);
rp_status rp_write_psi4(rp_spacetime *self, const rp_output *outputs);

/* strain.c */
rp_status rp_write_strain(rp_spacetime *self);
/* These two are the mode's `check_postprocessing` and `postprocess`. */
rp_status rp_check_wave_files(const void *config, rp_error *error);
rp_status rp_recompute_strain(const void *config, FILE *log, rp_error *error);

/* tables.c */
/* Writes a level's constraints into its array `second`. They are 0 in the outer boundary's layers. */
void rp_compute_constraints(rp_spacetime *self, int level);
/* Returns the root mean square of H over the cells of a level that no finer level covers. */
double rp_hamiltonian_norm(rp_spacetime *self, int level);
rp_status rp_write_constraints(rp_spacetime *self, const rp_output *output);
rp_status rp_write_tracks(rp_spacetime *self, const rp_output *output);

/* health.c */
void rp_spacetime_check_health(void *simulation, const rp_census *census, bool is_last); /* see rp_mode */

/* dumps.c */
rp_status rp_write_levels(rp_spacetime *self, int output);
