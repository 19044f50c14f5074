/* solver.h: what a step needs of a field solver, and the parts that solvers share. All of it is collective.
 */
#pragma once
#include "plasma/grid/stencils.h"

/* A solver has either `advance` or `solve`. Both leave the fields' ghosts to be exchanged. */
typedef struct rp_field_solver {
    /* Of plasma->solver_state, once the fields are allocated. It holds nothing that a restart needs. */
    void (*create)(rp_plasma *plasma);
    void (*destroy)(rp_plasma *plasma);
    /* Takes the fields a step on, with the deposits in the spare current and charges. */
    void (*advance)(rp_plasma *plasma);
    /* Finds the fields of the particles as they are, at a time in s. */
    void (*solve)(rp_plasma *plasma, double time);
    /* On the nodes and a ghost above them, per c dt. NULL if second-order differences give it. */
    void (*divergence_of_e)(const rp_plasma *plasma, double *out);
    /* About how many doubles it keeps on the fullest rank, if a component of the fields has `points` there.
     */
    double (*doubles)(const rp_plasma_config *config, int ranks, double points);
} rp_field_solver;

extern const rp_field_solver rp_fdtd_solver, rp_psatd_solver, rp_electrostatic_solver;

static inline const rp_field_solver *rp_solver_of(const rp_plasma_config *config)
{
    if (!rp_is_electromagnetic(config))
        return &rp_electrostatic_solver;
    return config->solver == RP_SOLVER_PSATD ? &rp_psatd_solver : &rp_fdtd_solver;
}

/* ---- fdtd.c ---- */

/* Half a step of B, and a whole one of E, over the owned points. */
rp_field_op rp_faraday_op(const rp_plasma *plasma);
rp_field_op rp_ampere_op(const rp_plasma *plasma);

/* ---- electrostatic.c ---- */

/* One of E = -grad phi + beta (beta . grad phi) and B = -beta x grad phi. */
void rp_add_field_of_potential(rp_stencil *stencil, const rp_plasma *plasma, double *potential,
                               const double beta[3], int component);
bool rp_starts_with_self_fields(const rp_plasma_config *config);
/* Adds the fields of the walls' potentials, and of the species that start with their own. */
void rp_add_self_fields(rp_plasma *plasma);
/* Removes the divergence of B, whose ghosts are set. */
void rp_project_b(rp_plasma *plasma);
double rp_self_field_doubles(const rp_plasma_config *config, int ranks, double points);

/* ---- self_fields.c ---- */

bool rp_starts_with_fitted_fields(const rp_plasma_config *config);
/* Adds the fields of the species that have has_fitted_fields, and sets the ghosts. */
void rp_add_fitted_fields(const rp_plasma *plasma);

/* ---- poisson.c ---- */

typedef struct rp_poisson rp_poisson;

/* For the electric potential, which sits as F does, or for the one whose gradient corrects B, as G. */
rp_poisson *rp_poisson_create(const rp_plasma *plasma, int component);
/* Where the potential is 0, with the parity -1, or has no gradient, with 1: so many cells beyond each face.
 */
typedef struct {
    int parity[3][2], beyond[3][2];
} rp_poisson_walls;
/* For the electric potential between such walls, whatever the faces are. */
rp_poisson *rp_poisson_create_between(const rp_plasma *plasma, const rp_poisson_walls *walls);
void rp_poisson_destroy(rp_poisson *poisson); /* accepts NULL */
/* Solves (beta . grad)^2 potential - div grad potential = scale * source, with lengths in c dt, and sets the
 * potential's ghosts. It is 0 on conducting walls. Where nothing fixes it, it and the source lose their
 * means. */
void rp_poisson_solve(rp_poisson *poisson, const double beta[3], double scale, const double *source,
                      double *potential);
