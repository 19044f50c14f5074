/* stencils.c: listing taps, and running them as field ops. */
#include "plasma/module.h"

#include <string.h>

rp_margin rp_even_margin(const rp_plasma *plasma, int below, int above)
{
    rp_margin margin = {{0}, {0}};
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        margin.below[axis] = below;
        margin.above[axis] = above;
    }
    return margin;
}

void rp_add_tap(rp_stencil *stencil, const double *values, double weight)
{
    if (weight != 0.0)
        stencil->taps[stencil->count++] = (rp_tap){values, weight};
}

void rp_add_derivative(rp_stencil *stencil, const rp_plasma *plasma, rp_component from, unsigned to, int axis,
                       double weight)
{
    const int *stride = plasma->level.mesh->layout.stride;
    int64_t low = 0, step[3] = {0, 0, 0};
    for (int other = 0; other < 3; other++) {
        const int rise = (int)(to >> other & 1U) - (int)(from.staggered >> other & 1U);
        const bool is_central = other == axis && rise == 0;
        low -= rise < 0 || is_central ? stride[other] : 0;
        step[other] = (int64_t)(is_central ? 2 : rise != 0) * stride[other];
        weight *= is_central || (other != axis && rise != 0) ? 0.5 : 1.0;
    }
    const rp_box corners = {.hi = {step[0] ? 2 : 1, step[1] ? 2 : 1, step[2] ? 2 : 1}};
    RP_EACH_POINT(corner, corners)
        rp_add_tap(stencil,
                   from.values + low + corner[0] * step[0] + corner[1] * step[1] + corner[2] * step[2],
                   (corner[axis % 3] ? weight : -weight) * plasma->model.courant[axis]);
}

void rp_add_divergence(rp_stencil *stencil, const rp_plasma *plasma, bool magnetic, double weight)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    for (int axis = 0; axis < grid->dims; axis++)
        rp_add_derivative(
            stencil, plasma,
            rp_field_component(plasma, (magnetic ? 3 : 0) + rp_component_along(grid->dims, axis)),
            rp_yee_symmetry(grid, magnetic ? RP_G : RP_F).staggered, axis, weight);
}

/* Fornberg's (SIAM J. Numer. Anal. 27, 904, 1990) weight of the n-th pair of points in a derivative of an
 * even order, from that of the pair before. The pair's difference is to be divided by its distance. */
static double next_fornberg_weight(int order, bool is_staggered, int n, double before)
{
    const int pairs = order / 2;
    const double m = pairs;
    if (n > 0)
        return -before * (m - n) *
               (is_staggered ? (2.0 * n - 1.0) / ((2.0 * n + 1.0) * (m + n)) : 1.0 / (m + n + 1.0));
    double product = 1.0;
    for (int k = 1; k <= pairs; k++)
        product *= (2.0 * k - 1.0) / (2.0 * k);
    return is_staggered ? 4.0 * m * product * product : 2.0 * m / (m + 1.0);
}

double rp_stencil_symbol(int order, bool is_staggered, bool is_centring, double phase)
{
    double sum = order ? 0.0 : phase, weight = 0.0;
    for (int n = 0; n < order / 2; n++) {
        const double distance = n + (is_staggered ? 0.5 : 1.0);
        weight = next_fornberg_weight(order, is_staggered, n, weight);
        sum += weight * (is_centring ? cos(distance * phase) : sin(distance * phase) / distance);
    }
    return sum;
}

void rp_add_centring(rp_stencil *stencil, const rp_plasma *plasma, const double *values, int axis, int order)
{
    const int64_t stride = plasma->level.mesh->layout.stride[axis];
    double weight = 0.0;
    for (int n = 0; n < order / 2; n++) {
        weight = next_fornberg_weight(order, true, n, weight);
        rp_add_tap(stencil, values - n * stride, 0.5 * weight);
        rp_add_tap(stencil, values + (n + 1) * stride, 0.5 * weight);
    }
}

/* A long stencil takes several ops, each of which adds to the one before. */
int rp_stencil_ops(const rp_plasma *plasma, const rp_stencil *stencil, double *out, rp_margin margin,
                   rp_field_op *ops)
{
    int count = 0;
    for (int next = 0; next < stencil->count; count++) {
        rp_field_op *op = &ops[count];
        int used = 0;
        *op = rp_op_on(plasma, RP_OP_MANY_TAPS, out, NULL);
        memcpy(op->below, margin.below, sizeof op->below);
        memcpy(op->above, margin.above, sizeof op->above);
        if (count > 0)
            op->taps[used++] = (rp_tap){out, 1.0};
        while (used < RP_MANY_TAPS && next < stencil->count)
            op->taps[used++] = stencil->taps[next++];
        op->kind = used <= RP_FEW_TAPS ? RP_OP_FEW_TAPS : RP_OP_MANY_TAPS;
        while (used < RP_MANY_TAPS)
            op->taps[used++] = (rp_tap){op->taps[0].values, 0.0};
    }
    return count;
}

void rp_apply_stencil(const rp_plasma *plasma, const rp_stencil *stencil, double *out, rp_margin margin)
{
    rp_field_op ops[RP_MOST_STENCIL_OPS];
    const int count = rp_stencil_ops(plasma, stencil, out, margin, ops);
    if (count > 0)
        plasma->kernels->apply(plasma->level.pic, ops, count);
}
