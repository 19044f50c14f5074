/* z4c_cells.h: per-cell work that both back ends share: the Sommerfeld boundary, interpolation, norms. */
#pragma once
#include "rapidity/physics/relativity/runge_kutta.h"

/* Takes a stage of the Sommerfeld condition df/dt = -v (df/dr + n (f - f_flat) / r), with one-sided
 * differences of second order. Only the d non-periodic axes enter r, and n = (d - 1) / 2. */
RP_HD void rp_sommerfeld_cell(const rp_z4c_sweep *sweep, const rp_cell_block *block, const int cell[3])
{
    double position[3], slope[3];
    int64_t inward[3], index = block->start;
    RP_EACH(axis) {
        position[axis] = sweep->open[axis] * (block->cell[axis] + cell[axis]) * sweep->spacing[axis];
        inward[axis] = position[axis] > 0.0 ? -block->stride[axis] : block->stride[axis];
        index += (int64_t)cell[axis] * block->stride[axis];
    }
    const double inverse_radius = 1.0 / sqrt(RP_SUM(k, position[k] * position[k]));
    const double falloff = 0.5 * (RP_SUM(k, sweep->open[k]) - 1.0) * inverse_radius;
    RP_EACH(axis)
        slope[axis] = fabs(position[axis]) * inverse_radius * sweep->inverse_spacing[axis];
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++) {
        const int64_t place = index + variable * sweep->component_stride;
        const double *f = rp_stage_input(sweep) + place;
        const bool is_gauge_wave =
            !sweep->model.is_harmonic && (variable == RP_LAPSE || variable == RP_K_HAT);
        const double speed = fmin(is_gauge_wave ? sqrt(2.0) : 1.0, sweep->speed_limit);
        const double radial =
            RP_SUM(k, slope[k] * (2.0 * (f[0] - f[inward[k]]) - 0.5 * (f[0] - f[2 * inward[k]])));
        rp_take_stage(sweep, sweep->stage, place,
                      -speed * (radial + falloff * (f[0] - rp_flat_value(variable))), 1);
    }
    if (sweep->stage == RP_STAGES - 1)
        rp_enforce_algebraic_constraints(sweep->first + index, sweep->component_stride, sweep->model.floor,
                                         1);
}

RP_HD rp_jet rp_interpolate_jet(const rp_jet_stencil *stencil, int variable)
{
    const double *values = stencil->values + variable * stencil->component_stride;
    double sums[3][3][3] = {{{0.0}}}; /* indexed by the order of the derivative along z, y and x */
    for (int k = 0; k < RP_WIDEST_STENCIL; k++) {
        double plane[3][3] = {{0.0}};
        for (int j = 0; j < RP_WIDEST_STENCIL; j++) {
            const double *row = values + (int64_t)j * stencil->stride[1] + (int64_t)k * stencil->stride[2];
            RP_EACH(a) {
                double line = 0.0;
                RP_UNROLLED(i, RP_WIDEST_STENCIL)
                    line += stencil->weights[0][a][i] * row[i];
                RP_EACH(b)
                    plane[b][a] += stencil->weights[1][b][j] * line;
            }
        }
        RP_EACH(c)
            RP_EACH(b)
                RP_EACH(a)
                    sums[c][b][a] += stencil->weights[2][c][k] * plane[b][a];
    }
    const rp_jet jet = {
        sums[0][0][0],
        {sums[0][0][1], sums[0][1][0], sums[1][0][0]},
        {sums[0][0][2], sums[0][1][1], sums[1][0][1], sums[0][2][0], sums[1][1][0], sums[2][0][0]}};
    return jet;
}

/* Finds a cell's terms of rp_z4c_norms from the constraints in `second`, and returns |H|. */
RP_HD double rp_norm_terms(const rp_z4c_sweep *sweep, int64_t index, double terms[RP_NORMS])
{
    const double *constraints = sweep->second + index;
    const double theta = sweep->start[RP_THETA * sweep->component_stride + index];
    terms[RP_NORM_H] = terms[RP_NORM_M] = terms[RP_NORM_Z] = 0.0;
    RP_UNROLLED(n, RP_CONSTRAINTS)
        terms[(n + 2) / 3] +=
            constraints[n * sweep->component_stride] * constraints[n * sweep->component_stride];
    terms[RP_NORM_THETA] = theta * theta;
    terms[RP_NORM_VOLUME] = 1.0;
    return fabs(constraints[0]);
}
