/* current.h: a particle's current as a product of factors, one set per grid axis.
 *
 * The component along axis a, with b and c the other two, is
 *     J_a[i][j][k] = flux_a[i] * (mean_b[j] * mean_c[k] + spread_b[j] * spread_c[k]).
 * That is Esirkepov's scheme (Comput. Phys. Commun. 135, 144, 2001) with its 1/3 and 1/6 weights written as
 * a sum of two products. Direct deposition has the same form with no spread. An axis past the run's
 * dimension has one point, with mean 1, no spread, and a flux of charge times velocity. */
#pragma once
#include "rapidity/physics/pic/shape.h"

typedef enum { RP_DEPOSIT_ESIRKEPOV, RP_DEPOSIT_DIRECT } rp_deposit;

#define RP_ESIRKEPOV_SPREAD 0.28867513459481288225 /* 1 / sqrt(12) */

typedef struct {
    double spread; /* RP_ESIRKEPOV_SPREAD, or 0 for Vay's deposition in 2D */
    bool on_nodes; /* direct deposition leaves every component there */
} rp_deposit_style;

typedef struct {
    rp_real flux[RP_MAX_STENCIL], mean[RP_MAX_STENCIL], spread[RP_MAX_STENCIL];
} rp_current_factors;

/* From the shapes before and after the move, on the same `points` nodes; gives points - 1 fluxes.
 * `charge` is the current of the particle if it moved one cell per step. */
RP_HD void rp_esirkepov_factors(int points, rp_deposit_style style, const rp_real *before,
                                const rp_real *after, rp_real charge, rp_current_factors *factors)
{
    RP_UNROLLED(i, points) {
        const rp_real loss = before[i] - after[i];
        factors->mean[i] = before[i] - 0.5 * loss;
        factors->spread[i] = (rp_scalar)style.spread * loss;
        if (i < points - 1)
            factors->flux[i] = i ? factors->flux[i - 1] + charge * loss : charge * loss;
    }
}

/* Fused multiply-adds may round two equal shapes differently. With this charge, a particle that stays in
 * place along an axis has no current along it at all, so the solver can skip what nothing drives. */
RP_HD rp_real rp_moving_charge(rp_real from, rp_real to, rp_real charge)
{
    return rp_select(from == to, rp_splat(0.0), charge);
}

/* For a move from fraction `from` to `to` inside one bin: order + 1 nodes. */
RP_HD void rp_esirkepov_within_bin(int order, rp_deposit_style style, rp_real from, rp_real to,
                                   rp_real charge, rp_current_factors *factors)
{
    rp_real before[RP_MAX_STENCIL], after[RP_MAX_STENCIL];
    rp_shape(order, from, before);
    rp_shape(order, to, after);
    rp_esirkepov_factors(order + 1, style, before, after, rp_moving_charge(from, to, charge), factors);
}

/* For a move that may end in a neighbouring bin: order + 2 nodes, which start one node earlier if to < 0.
 * The last node and the last flux get nothing from a particle that stays in its bin. */
RP_HD void rp_esirkepov_across_bins(int order, rp_deposit_style style, rp_real from, rp_real to,
                                    rp_real charge, rp_current_factors *factors)
{
    const rp_mask down = to < 0.0;
    const rp_mask up = to >= 1.0;
    rp_real before[RP_MAX_STENCIL], after[RP_MAX_STENCIL];
    rp_shape_in_wide_stencil(order, from, down, before);
    rp_shape_in_wide_stencil(order, rp_select(down, to + 1.0, rp_select(up, to - 1.0, to)), up, after);
    rp_esirkepov_factors(order + 2, style, before, after, rp_moving_charge(from, to, charge), factors);
}

/* Direct deposition at the mid-step fraction f: order + 1 means, and order + 2 fluxes from point -1 on. */
RP_HD void rp_direct_factors(int order, rp_deposit_style style, rp_real f, rp_real current,
                             rp_current_factors *factors)
{
    rp_shape(order, f, factors->mean);
    if (style.on_nodes) {
        factors->flux[0] = rp_splat(0.0);
        RP_UNROLLED(i, order + 1)
            factors->flux[i + 1] = factors->mean[i];
    } else {
        rp_staggered_shape(order, RP_GATHER_STAGGERED, f, factors->flux);
    }
    RP_UNROLLED(i, order + 2)
        factors->flux[i] *= current;
}

/* The points that current can reach below a patch's first bin and above its last. */
RP_HD int rp_current_reach_below(int order, rp_deposit deposit)
{
    return order / 2 + (deposit == RP_DEPOSIT_DIRECT ? 2 : 1);
}

RP_HD int rp_current_reach_above(int order)
{
    return (order + 1) / 2 + 1;
}
