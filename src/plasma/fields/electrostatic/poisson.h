/* poisson.h: Poisson's equation, and the field of a potential. All of it is collective. */
#pragma once
#include "plasma/module.h"

/* Adds the taps for one component of E = -grad phi + beta (beta . grad phi) and B = -beta x grad phi. */
void rp_add_field_of_potential(rp_stencil *stencil, const rp_plasma *plasma, double *potential,
                               const double beta[3], int component);

typedef struct rp_poisson rp_poisson;

/* A solver for the electric potential (RP_F), or for the potential whose gradient corrects B (RP_G). */
rp_poisson *rp_poisson_create(const rp_plasma *plasma, int component);
/* Walls so many cells beyond each face. The potential is 0 on one of parity -1, and flat on one of parity
 * 1. */
typedef struct {
    int parity[3][2], beyond[3][2];
} rp_poisson_walls;
/* A solver for the electric potential between such walls, whatever the faces are. */
rp_poisson *rp_poisson_create_between(const rp_plasma *plasma, const rp_poisson_walls *walls);
void rp_poisson_destroy(rp_poisson *poisson); /* accepts NULL */
/* Solves (beta . grad)^2 potential - div grad potential = scale * source, with lengths in c dt, and sets the
 * potential's ghosts. It is 0 on conducting walls. Where nothing fixes it, it and the source lose their
 * means. */
void rp_poisson_solve(rp_poisson *poisson, const double beta[3], double scale, const double *source,
                      double *potential);
