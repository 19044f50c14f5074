/* moment_op.h: one moment of survey.h as a particle op, for a back end that has no survey. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/physics/pic/survey.h"

/* Fields keep the particle's cell at index `at`. */
RP_HD double rp_moment_of(const rp_moment *moment, const rp_op_particle *particle, int64_t at)
{
    const double *x = particle->position;
    const double arguments[6] = {x[0], x[1], x[2], particle->u[0], particle->u[1], particle->u[2]};
    if (moment->filter.length && rp_evaluate(moment->filter, arguments) == 0.0)
        return 0.0;
    double value = arguments[3 + moment->component];
    if (moment->kind == RP_MOMENT_FUNCTION)
        value = rp_evaluate(moment->function, arguments);
    if (moment->kind == RP_MOMENT_SPREAD) {
        const rp_vec3 mean = {moment->means[0][at], moment->means[1][at], moment->means[2][at]};
        value = rp_squared_spread(rp_vector_of(particle->u), mean);
    }
    return rp_moment_term(moment->kind, particle->weight, value);
}

RP_HD void rp_deposit_moment(const rp_moment *moment, const rp_op_particle *particle)
{
    int64_t at = particle->point;
    RP_UNROLLED(axis, 3)
        at += (rp_cell_of_particle(particle, axis) - particle->bin[axis]) * particle->layout->stride[axis];
    rp_add_to_field(&moment->sums[at], rp_moment_of(moment, particle, at));
}
