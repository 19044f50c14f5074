/* poisson.h: Poisson's equation, and the field of a potential. All of it is collective. */
#pragma once
#include "plasma/module.h"

/* Adds the taps for one component of E = -grad phi + beta (beta . grad phi) and B = -beta x grad phi. */
void rp_add_field_of_potential(rp_stencil *stencil, const rp_plasma *plasma, double *potential,
                               const double beta[3], int component);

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
