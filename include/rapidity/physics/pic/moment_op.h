/* moment_op.h: the sum over each cell's particles of a quantity, for fields such as the temperature. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"

/* What a particle of weight w adds to its cell. */
typedef enum {
    RP_MOMENT_COUNT,    /* 1 */
    RP_MOMENT_WEIGHT,   /* w */
    RP_MOMENT_FUNCTION, /* w times the function */
    RP_MOMENT_MOMENTUM, /* w u, for one component of u */
    RP_MOMENT_SPREAD,   /* w (u - the cell's mean)^2, for one component of u */
} rp_moment_kind;

/* The functions are of (x, y, z, ux, uy, uz). */
typedef struct rp_moment {
    rp_moment_kind kind;
    rp_expression function;
    rp_expression filter; /* if there is one, particles for which it is 0 add nothing */
    int component;
    const double *means; /* a field with one ghost below */
    double *sums;        /* the field to add to; a particle's cell may be a ghost of it */
} rp_moment;

/* Fields keep the particle's cell at index `at`. */
RP_HD double rp_moment_of(const rp_moment *moment, const rp_op_particle *particle, int64_t at)
{
    const double *x = particle->position;
    const double arguments[6] = {x[0], x[1], x[2], particle->u[0], particle->u[1], particle->u[2]};
    const double u = arguments[3 + moment->component];
    if (moment->filter.length && rp_evaluate(moment->filter, arguments) == 0.0)
        return 0.0;
    switch (moment->kind) {
    case RP_MOMENT_COUNT:
        return 1.0;
    case RP_MOMENT_WEIGHT:
        return particle->weight;
    case RP_MOMENT_FUNCTION:
        return particle->weight * rp_evaluate(moment->function, arguments);
    case RP_MOMENT_MOMENTUM:
        return particle->weight * u;
    default:
        return particle->weight * (u - moment->means[at]) * (u - moment->means[at]);
    }
}

RP_HD void rp_deposit_moment(const rp_moment *moment, const rp_op_particle *particle)
{
    int64_t at = particle->point;
    RP_UNROLLED(axis, 3)
        at += (rp_cell_of_particle(particle, axis) - particle->bin[axis]) * particle->layout->stride[axis];
    rp_add_to_field(&moment->sums[at], rp_moment_of(moment, particle, at));
}
