/* deposit_op.h: the generic deposition of current and charge, whose shape order is chosen at run time. It
 * serves particles that the tuned kernels do not move, and output. A particle's step is traced back from its
 * position. */
#pragma once
#include "rapidity/physics/pic/current.h"
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/physics/pic/probe.h"

typedef struct rp_generic_deposit {
    int dims, order;
    rp_layout layout;
    rp_deposit deposit;
    rp_deposit_style style;
    double courant[3], drift[3];
    double steps;                       /* 1, or 0 for the current at the particles' own positions */
    double *current, *charge;           /* the fields to add to; either may be NULL */
    double current_scale, charge_scale; /* per unit of weight */
} rp_generic_deposit;

/* The factors of current.h along each axis. They cover `nodes` points from `first` on. */
typedef struct {
    rp_current_factors factors[3];
    int first[3], nodes[3];
} rp_footprint_of_step;

RP_HD void rp_find_axis_factors(const rp_generic_deposit *generic, int axis, double to, double velocity,
                                double current, rp_footprint_of_step *footprint)
{
    const double move = generic->steps * (generic->courant[axis] * velocity - generic->drift[axis]);
    const bool is_direct = generic->deposit == RP_DEPOSIT_DIRECT;
    double start = to - (is_direct ? 0.5 : 1.0) * move;
    footprint->first[axis] = (int)rp_normalise_fraction(&start);
    footprint->nodes[axis] = generic->order + (is_direct ? 1 : 2);
    if (is_direct) {
        rp_direct_factors(generic->order, generic->style, start, current * velocity,
                          &footprint->factors[axis]);
        return;
    }
    rp_esirkepov_across_bins(generic->order, generic->style, start, start + move,
                             current / generic->courant[axis], &footprint->factors[axis]);
    footprint->first[axis] -= start + move < 0.0 ? 1 : 0;
}

/* Adds the current's component along grid axis `along` to the grid, or the charge if `along` is -1. */
RP_HD void rp_add_footprint(const rp_generic_deposit *generic, const rp_footprint_of_step *footprint,
                            int along, double *__restrict__ start)
{
    const rp_current_factors *factors = footprint->factors;
    int points[3];
    for (int axis = 0; axis < 3; axis++) {
        const int more = axis != along || axis >= generic->dims  ? 0
                         : generic->deposit == RP_DEPOSIT_DIRECT ? 1
                                                                 : -1;
        points[axis] = footprint->nodes[axis] + more;
        start += (ptrdiff_t)(footprint->first[axis] - (more > 0 ? 1 : 0)) * generic->layout.stride[axis];
    }
    const int a = along < 0 ? 0 : along, b = (a + 1) % 3, c = (a + 2) % 3;
    RP_STENCIL_LOOP
    for (int k = 0; k < points[2]; k++) {
        RP_STENCIL_LOOP
        for (int j = 0; j < points[1]; j++) {
            double *row = start + (j * generic->layout.stride[1] + k * generic->layout.stride[2]);
            RP_STENCIL_LOOP
            for (int i = 0; i < points[0]; i++) {
                const int at[3] = {i, j, k};
                const double across = factors[b].mean[at[b]] * factors[c].mean[at[c]] +
                                      factors[b].spread[at[b]] * factors[c].spread[at[c]];
                rp_add_to_field(&row[i], factors[a].flux[at[a]] * across);
            }
        }
    }
}

RP_HD void rp_clear_footprint(rp_footprint_of_step *footprint)
{
    for (int axis = 0; axis < 3; axis++) {
        footprint->first[axis] = 0;
        footprint->nodes[axis] = 1;
        for (int i = 0; i < RP_MAX_STENCIL; i++) {
            footprint->factors[axis].flux[i] = footprint->factors[axis].spread[i] = 0.0;
            footprint->factors[axis].mean[i] = 1.0;
        }
    }
}

RP_HD void rp_deposit_particle_charge(const rp_generic_deposit *generic, int64_t start,
                                      const double fractions[3], double weight)
{
    rp_footprint_of_step footprint;
    rp_clear_footprint(&footprint);
    for (int axis = 0; axis < generic->dims && axis < 3; axis++) {
        double fraction = fractions[axis];
        footprint.first[axis] = (int)rp_normalise_fraction(&fraction);
        footprint.nodes[axis] = generic->order + 1;
        rp_shape(generic->order, fraction, footprint.factors[axis].mean);
    }
    for (int i = 0; i < RP_MAX_STENCIL; i++)
        footprint.factors[0].flux[i] = generic->charge_scale * weight * footprint.factors[0].mean[i];
    rp_add_footprint(generic, &footprint, -1, generic->charge + start);
}

/* Motion that is not finite deposits nothing; the step reports it. */
RP_HD void rp_deposit_particle(const rp_generic_deposit *generic, const rp_op_particle *particle)
{
    const double *u = particle->u, *fractions = particle->fractions;
    const double weight = particle->weight * particle->charge_state;
    const int *stride = generic->layout.stride;
    const int64_t start =
        particle->point - (int64_t)(generic->order / 2) * (stride[0] + stride[1] + stride[2]);
    const double gamma = sqrt(1.0 + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    if (!isfinite(gamma + fractions[0] + fractions[1] + fractions[2]))
        return;
    if (generic->charge)
        rp_deposit_particle_charge(generic, start, fractions, weight);
    if (!generic->current)
        return;
    rp_footprint_of_step footprint;
    rp_clear_footprint(&footprint);
    for (int axis = 0; axis < 3; axis++) {
        const double velocity = u[rp_component_along(generic->dims, axis)] / gamma;
        if (axis < generic->dims)
            rp_find_axis_factors(generic, axis, fractions[axis], velocity, generic->current_scale * weight,
                                 &footprint);
        else
            footprint.factors[axis].flux[0] = generic->current_scale * weight * velocity;
    }
    RP_AXIS_LOOP
    for (int along = 0; along < 3; along++) {
        const int64_t component = rp_component_along(generic->dims, along);
        rp_add_footprint(generic, &footprint, along,
                         generic->current + component * generic->layout.component_stride + start);
    }
}
