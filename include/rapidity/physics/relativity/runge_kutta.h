/* runge_kutta.h: classical RK4 in three arrays, and the algebraic constraints that end a step.
 *
 * The four stages read `start`, `first`, `second` and `start` again, and the result is in `first`. The inputs
 * of the second and third stages replace the usual sum of slopes, so the algebraic constraints may be
 * enforced only at the end. Each function acts on `lanes` consecutive cells from its index on. */
#pragma once
#include "rapidity/math/tensors.h"
#include "rapidity/relativity.h"

enum { RP_STAGES = 4 };

RP_HD double *rp_stage_input(const rp_z4c_sweep *sweep)
{
    return sweep->stage == 1 ? sweep->first : sweep->stage == 2 ? sweep->second : sweep->start;
}

RP_HD double *rp_stage_output(const rp_z4c_sweep *sweep)
{
    return sweep->stage == 1 ? sweep->second : sweep->stage == 2 ? sweep->start : sweep->first;
}

/* Takes one RK4 stage of one variable, given its right-hand side. */
RP_HD void rp_take_stage(const rp_z4c_sweep *sweep, int stage, int64_t index, rp_real rate, int lanes)
{
    double *const start = sweep->start + index, *const first = sweep->first + index,
                  *const second = sweep->second + index;
    const rp_real change = sweep->dt * rate;
    if (stage < 2) {
        rp_store_lanes(stage == 0 ? first : second, rp_load_lanes(start) + 0.5 * change, lanes);
    } else if (stage == 2) {
        const rp_real old = rp_load_lanes(start);
        rp_store_lanes(first,
                       old + (1.0 / 3.0) *
                                 (rp_load_lanes(first) - old + 2.0 * (rp_load_lanes(second) - old) + change),
                       lanes);
        rp_store_lanes(start, old + change, lanes);
    } else {
        rp_store_lanes(first, rp_load_lanes(first) + (1.0 / 6.0) * change, lanes);
    }
}

/* On a GPU an atomic addition avoids waiting for a load. Only one thread writes each address, so the result
 * is still deterministic. */
RP_HD void rp_add_to_lanes(double *to, rp_real term, int lanes)
{
#ifdef __CUDA_ARCH__
    atomicAdd(to, term);
#else
    rp_store_lanes(to, rp_load_lanes(to) + term, lanes);
#endif
}

/* Adds a further term of the right-hand side to a stage that rp_take_stage has already taken. */
RP_HD void rp_amend_stage(const rp_z4c_sweep *sweep, int64_t index, rp_real rate, int lanes)
{
    const double share = sweep->stage < 2 ? 0.5 : sweep->stage == 2 ? 1.0 : 1.0 / 6.0;
    double *const output = rp_stage_output(sweep) + index, *const first = sweep->first + index;
    rp_add_to_lanes(output, share * sweep->dt * rate, lanes);
    if (sweep->stage == 2)
        rp_add_to_lanes(first, (1.0 / 3.0) * sweep->dt * rate, lanes);
}

/* Enforces det g = 1 and tr A = 0 (Hilditch et al., equation 10) and the floors. NaNs are preserved. */
RP_HD void rp_enforce_algebraic_constraints(double *cell, int64_t stride, double floor, int lanes)
{
    rp_tensor metric, cofactors, curvature;
    RP_EACH_PAIR(i, j) {
        metric.at[i][j] = metric.at[j][i] = rp_load_lanes(cell + (RP_METRIC + rp_pair(i, j)) * stride);
        curvature.at[i][j] = curvature.at[j][i] =
            rp_load_lanes(cell + (RP_TRACE_FREE + rp_pair(i, j)) * stride);
    }
    const rp_real determinant = rp_cofactors(&metric, &cofactors);
    /* Three Newton iterations give det^(-1/3), since the determinant is close to 1. */
    rp_real scale = rp_splat(1.0);
    RP_UNROLLED(iteration, 3)
        scale += (1.0 / 3.0) * scale * (1.0 - determinant * scale * scale * scale);
    const rp_real mean = (1.0 / 3.0) * scale * scale * scale * rp_contract(&cofactors, &curvature);
    RP_EACH_PAIR(i, j) {
        rp_store_lanes(cell + (RP_METRIC + rp_pair(i, j)) * stride, scale * metric.at[i][j], lanes);
        rp_store_lanes(cell + (RP_TRACE_FREE + rp_pair(i, j)) * stride,
                       curvature.at[i][j] - mean * metric.at[i][j], lanes);
    }
    rp_store_lanes(cell + RP_CHI * stride, rp_larger(rp_load_lanes(cell + RP_CHI * stride), rp_splat(floor)),
                   lanes);
    rp_store_lanes(cell + RP_LAPSE * stride,
                   rp_larger(rp_load_lanes(cell + RP_LAPSE * stride), rp_splat(floor)), lanes);
}
