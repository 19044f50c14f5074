/* gather.h: interpolating E and B to the particles. */
#pragma once
#include "batch.h"
#include "polynomials.h"

/* [axis][nodal, staggered][point] */
typedef rp_real gather_weights[DIMS][2][RP_MAX_STENCIL];

RP_HD void find_weights(rp_gather gather, const rp_real *block, gather_weights weights)
{
    RP_UNROLLED(axis, DIMS) {
        rp_shape(ORDER, block[RP_FRACTION + axis], weights[axis][0]);
        rp_staggered_shape(ORDER, gather, block[RP_FRACTION + axis], weights[axis][1]);
    }
}

/* sum + value * the weight of `point`, or the first term of such a sum. A lone point has weight 1. */
RP_HD rp_real add_term(rp_real sum, rp_real value, gather_weights weights, rp_gather gather, int component,
                       int axis, int point, bool is_first)
{
    if (gather_points(gather, component, axis) == 1)
        return value;
    const rp_real term = value * weights[axis < DIMS ? axis : 0][is_staggered(component, axis)][point];
    return is_first ? term : sum + term;
}

/* Gathers one component for blocks of a row. The lanes are neighbouring bins, so a stencil point is one
 * vector load for all of them. Those loads straddle cache lines, so each serves `together` blocks. */
RP_HD void gather_component(const field_window *window, rp_gather gather, int component, int first_bin,
                            int together, gather_weights *weights, gathered_fields *gathered)
{
    const rp_scalar *start = stencil_start(window, gather, component, first_bin);
    rp_real volume[2] = {0}, plane[2] = {0}, line[2] = {0};
    /* This loop is left to the compiler, since unrolling it at a high order takes minutes. */
    for (int k = 0; k < gather_points(gather, component, 2); k++) {
        RP_UNROLLED(j, gather_points(gather, component, 1)) {
            const rp_scalar *row = start + j * window_stride(window, 1) + k * window_stride(window, 2);
            rp_real values[RP_MAX_STENCIL];
            rp_load_shifted(row, gather_points(gather, component, 0), values);
            RP_UNROLLED(i, gather_points(gather, component, 0))
                RP_UNROLLED(b, together)
                    line[b] = add_term(line[b], values[i], weights[b], gather, component, 0, i, i == 0);
            RP_UNROLLED(b, together)
                plane[b] = add_term(plane[b], line[b], weights[b], gather, component, 1, j, j == 0);
        }
        RP_UNROLLED(b, together)
            volume[b] = add_term(volume[b], plane[b], weights[b], gather, component, 2, k, false);
    }
    RP_UNROLLED(b, together)
        gathered[b].component[component] = volume[b];
}

RP_HD void gather_blocks(const field_window *window, rp_gather gather, const block_batch *batch,
                         const block_batch *next, int first, int together, gathered_fields *gathered)
{
    gather_weights weights[2];
    RP_UNROLLED(b, together) {
        prefetch_block(next, first + b, 0);
        find_weights(gather, batch->block[first + b], weights[b]);
    }
    RP_UNROLLED(component, 3)
        gather_component(window, gather, component, batch->first_bin[first], together, weights,
                         gathered + first);
    if (window->lacks_b)
        RP_UNROLLED(b, together)
            RP_UNROLLED(c, 3)
                gathered[first + b].component[3 + c] = rp_splat(0.0);
    else
        RP_UNROLLED(c, 3)
            gather_component(window, gather, 3 + c, batch->first_bin[first], together, weights,
                             gathered + first);
}

RP_HD void gather_rows_by(const field_window *window, rp_gather gather, const block_batch *batch,
                          const block_batch *next, gathered_fields *gathered)
{
    if (HAS_SLICES && gather != RP_GATHER_STAGGERED && window->is_deep) {
        gather_by_slices(window, gather, batch, next, gathered);
        return;
    }
    const bool pairs_pay = HAS_SLICES && gather == RP_GATHER_STAGGERED; /* the other deep rows have slices */
    for (int b = 0; b < batch->count; b++) {
        if (pairs_pay && b + 1 < batch->count && batch->first_bin[b + 1] == batch->first_bin[b]) {
            gather_blocks(window, gather, batch, next, b, 2, gathered);
            b++;
        } else {
            gather_blocks(window, gather, batch, next, b, 1, gathered);
        }
    }
}

STAGE void gather_rows(field_window window, const block_batch *batch, const block_batch *next,
                       gathered_fields *gathered)
{
    window = with_strides_of_copy(window);
    if (window.gather == RP_GATHER_GALERKIN)
        gather_rows_by(&window, RP_GATHER_GALERKIN, batch, next, gathered);
    else if (window.gather == RP_GATHER_STAGGERED)
        gather_rows_by(&window, RP_GATHER_STAGGERED, batch, next, gathered);
    else
        gather_rows_by(&window, RP_GATHER_NODAL, batch, next, gathered);
}

/* Points past the stencil may hold anything, so they are left out, not weighted by zero. */
RP_HD rp_scalar sum_of_first(int count, quad terms)
{
    if (count <= 2)
        return count == 1 ? terms[0] : terms[0] + terms[1];
    return (terms[0] + terms[2]) + (count == 3 ? terms[1] : terms[1] + terms[3]);
}

/* Gathers one component at one particle. Here the lanes are the stencil's points along axis 0. */
RP_HD rp_scalar gather_at_particle(const field_window *window, rp_gather gather, int component, int64_t bin,
                                   gather_weights weights, int lane)
{
    const rp_scalar *start = stencil_start(window, gather, component, bin);
    const int points = gather_points(gather, component, 0);
    const rp_real *weight_y = weights[DIMS > 1 ? 1 : 0][is_staggered(component, 1)];
    const rp_real *weight_z = weights[DIMS > 2 ? 2 : 0][is_staggered(component, 2)];
    quad weight_x[MAX_QUADS], volume = {0}, plane = {0};
    rp_scalar total = 0;
    quads_of_lane(weights[0][is_staggered(component, 0)], points, lane, weight_x);
    RP_UNROLLED(q, quads_for(points)) {
        RP_UNROLLED(k, gather_points(gather, component, 2)) {
            RP_UNROLLED(j, gather_points(gather, component, 1)) {
                quad term =
                    ((const quad *)(start + j * window_stride(window, 1) + k * window_stride(window, 2)))[q];
                if (gather_points(gather, component, 1) > 1)
                    term *= weight_y[j][lane];
                plane = j ? plane + term : term;
            }
            if (gather_points(gather, component, 2) > 1)
                plane *= weight_z[k][lane];
            volume = k ? volume + plane : plane;
        }
        const rp_scalar sum = points == 1 ? volume[0] : sum_of_first(points - q * QUAD, volume * weight_x[q]);
        total = q ? total + sum : sum;
    }
    return total;
}

RP_HD void gather_overflow_by(const field_window *window, rp_gather gather, const block_batch *batch,
                              gathered_fields *gathered)
{
    for (int b = 0; b < batch->count; b++) {
        gather_weights weights;
        find_weights(gather, batch->block[b], weights);
        gathered[b] = (gathered_fields){0};
        const int lanes = (int)rp_min(RP_LANES, batch->overflow_count - b * RP_LANES);
        for (int lane = 0; lane < lanes; lane++) {
            const int64_t bin = batch->bins[b][lane];
            RP_UNROLLED(c, 3)
                gathered[b].component[c][lane] = gather_at_particle(window, gather, c, bin, weights, lane);
            if (!window->lacks_b)
                RP_UNROLLED(c, 3)
                    gathered[b].component[3 + c][lane] =
                        gather_at_particle(window, gather, 3 + c, bin, weights, lane);
        }
    }
}

STAGE void gather_overflow(field_window window, const block_batch *batch, gathered_fields *gathered)
{
    if (window.gather == RP_GATHER_GALERKIN)
        gather_overflow_by(&window, RP_GATHER_GALERKIN, batch, gathered);
    else if (window.gather == RP_GATHER_STAGGERED)
        gather_overflow_by(&window, RP_GATHER_STAGGERED, batch, gathered);
    else
        gather_overflow_by(&window, RP_GATHER_NODAL, batch, gathered);
}
