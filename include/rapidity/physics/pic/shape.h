/* shape.h: B-spline particle shapes and the stencils that gather and deposit with them.
 *
 * A particle's position along an axis is a bin and a fraction f in [0, 1) of it. A bin is the cell for an
 * odd order, and the cell shifted down by a half for an even one. Either way the particle covers the
 * order + 1 nodes from bin - order/2 on, and every stencil here is counted from that node. */
#pragma once
#include "rapidity/math/real.h"

enum { RP_MAX_ORDER = 4, RP_MAX_STENCIL = RP_MAX_ORDER + 2 };

/* How a component is interpolated along an axis on which the Yee grid staggers it. */
typedef enum {
    RP_GATHER_GALERKIN,  /* one order lower */
    RP_GATHER_STAGGERED, /* at full order */
    RP_GATHER_NODAL,     /* from fields that were averaged onto the nodes first */
} rp_gather;

/* Cells from the low edge of a bin to the low edge of the cell with the same index. */
RP_HD double rp_bin_shift(int order)
{
    return order % 2 ? 0.0 : 0.5;
}

/* The order + 1 weights of the centred B-spline. */
RP_HD void rp_shape(int order, rp_real f, rp_real *weight)
{
    const rp_real g = 1.0 - f;
    const rp_real f2 = f * f;
    const rp_real g2 = g * g;
    if (order == 0) {
        weight[0] = rp_splat(1.0);
    } else if (order == 1) {
        weight[0] = g;
        weight[1] = f;
    } else if (order == 2) {
        weight[0] = 0.5 * g2;
        weight[1] = 0.5 + f * g;
        weight[2] = 0.5 * f2;
    } else if (order == 3) {
        weight[0] = g2 * (g * (rp_scalar)(1.0 / 6));
        weight[1] = (rp_scalar)(2.0 / 3) + f2 * (0.5 * f - 1.0);
        weight[2] = (rp_scalar)(2.0 / 3) + g2 * (0.5 * g - 1.0);
        weight[3] = f2 * (f * (rp_scalar)(1.0 / 6));
    } else {
        const rp_real fg = f * g;
        weight[0] = g2 * g2 * (rp_scalar)(1.0 / 24);
        weight[1] =
            (rp_scalar)(1.0 / 24) + g * ((rp_scalar)(1.0 / 6) + g * (0.25 + fg * (rp_scalar)(1.0 / 6)));
        weight[2] = (rp_scalar)(11.0 / 24) + fg * (0.5 + 0.25 * fg);
        weight[3] =
            (rp_scalar)(1.0 / 24) + f * ((rp_scalar)(1.0 / 6) + f * (0.25 + fg * (rp_scalar)(1.0 / 6)));
        weight[4] = f2 * f2 * (rp_scalar)(1.0 / 24);
    }
}

/* Turns values on order + 1 nodes into the coefficients of f^p in their sum with rp_shape. The p-th
 * derivative of that sum is the sum of their p-th differences with a shape of p orders less. */
RP_HD void rp_shape_polynomial(int order, rp_real *values)
{
    rp_real differences[RP_MAX_ORDER + 1], weight[RP_MAX_ORDER + 1];
    double factorial = 1.0;
    RP_UNROLLED(i, order + 1)
        differences[i] = values[i];
    RP_UNROLLED(p, order + 1) {
        rp_shape(order - p, rp_splat(0.0), weight); /* the last weight is then 0, unless it is the only one */
        values[p] = weight[0] * (rp_scalar)(1.0 / factorial) * differences[0];
        RP_UNROLLED(i, order - p - 1)
            values[p] += weight[i + 1] * (rp_scalar)(1.0 / factorial) * differences[i + 1];
        RP_UNROLLED(i, order - p)
            differences[i] = differences[i + 1] - differences[i];
        factorial *= p + 1;
    }
}

/* The shape on order + 2 points: on the last order + 1 of them where `up` is set, else on the first. */
RP_HD void rp_shape_in_wide_stencil(int order, rp_real f, rp_mask up, rp_real *weight)
{
    rp_real narrow[RP_MAX_ORDER + 1] = {rp_splat(0.0)};
    rp_shape(order, f, narrow);
    weight[0] = rp_select(up, rp_splat(0.0), narrow[0]);
    RP_UNROLLED(i, order)
        weight[i + 1] = rp_select(up, narrow[i], narrow[i + 1]);
    weight[order + 1] = rp_select(up, narrow[order], rp_splat(0.0));
}

RP_HD int rp_staggered_first(rp_gather gather)
{
    return gather == RP_GATHER_STAGGERED ? -1 : 0;
}

RP_HD int rp_staggered_points(int order, rp_gather gather)
{
    if (gather == RP_GATHER_GALERKIN)
        return order;
    return gather == RP_GATHER_STAGGERED ? order + 2 : order + 1;
}

/* The weights along a staggered axis: rp_staggered_points of them, from point rp_staggered_first on. */
RP_HD void rp_staggered_shape(int order, rp_gather gather, rp_real f, rp_real *weight)
{
    if (gather == RP_GATHER_STAGGERED) {
        const rp_mask up = f >= 0.5;
        rp_shape_in_wide_stencil(order, f + rp_select(up, rp_splat(-0.5), rp_splat(0.5)), up, weight);
    } else {
        rp_shape(gather == RP_GATHER_GALERKIN ? order - 1 : order, f, weight);
    }
}
