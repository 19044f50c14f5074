/* gather.h: interpolating E and B to the particles of the rows. */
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
