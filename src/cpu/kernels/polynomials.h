/* polynomials.h: the gather of deep rows in 3D, by Horner's rule.
 *
 * Within a bin, a gathered field is a polynomial in the fractions. A slice has its coefficients along axes 0
 * and 2, for one point along axis 1. The rows that follow one another along that axis share slices, so that
 * each row adds only one. A particle then takes a multiply-add per coefficient, and weights for one axis
 * alone. */
#pragma once
#include "batch.h"
#include "window.h"

/* Where a slice keeps a component, as [k][i]. */
RP_HD int slice_offset(rp_gather gather, int component)
{
    int offset = 0;
    RP_UNROLLED(c, component)
        offset += gather_points(gather, c, 0) * gather_points(gather, c, 2);
    return offset;
}

RP_HD void find_component_slice(const field_window *window, rp_gather gather, int component, int first_bin,
                                int line, rp_real *restrict slice)
{
    const rp_scalar *start =
        stencil_start(window, gather, component, first_bin) + line * window_stride(window, 1);
    const int nx = gather_points(gather, component, 0), nz = gather_points(gather, component, 2);
    rp_real plane[NODES][RP_MAX_STENCIL], column[NODES];
    RP_UNROLLED(k, nz) {
        rp_load_shifted(start + k * window_stride(window, 2), nx, plane[k]);
        rp_shape_polynomial(nx - 1, plane[k]);
    }
    RP_UNROLLED(i, nx) {
        RP_UNROLLED(k, nz)
            column[k] = plane[k][i];
        rp_shape_polynomial(nz - 1, column);
        RP_UNROLLED(k, nz)
            slice[slice_offset(gather, component) + k * nx + i] = column[k];
    }
}

RP_HD void find_slice_by(const field_window *window, rp_gather gather, int first_bin, int line,
                         rp_real *slice)
{
    RP_UNROLLED(c, 6)
        if (c < 3 || !window->lacks_b)
            find_component_slice(window, gather, c, first_bin, line, slice);
}

/* `line` counts along axis 1 from the start of the row's stencil. */
STAGE void find_slice(const field_window *restrict copy, int first_bin, int line, rp_real *restrict slice)
{
    const field_window window = with_strides_of_copy(*copy);
    if (window.gather == RP_GATHER_GALERKIN)
        find_slice_by(&window, RP_GATHER_GALERKIN, first_bin, line, slice);
    else
        find_slice_by(&window, RP_GATHER_NODAL, first_bin, line, slice);
}

RP_HD void fetch_slices(const field_window *window, int first_bin, const rp_real *slices[NODES])
{
    const int j = bin_coordinate(first_bin, 1), plane = bin_coordinate(first_bin, 2);
    RP_UNROLLED(line, NODES) {
        field_slice *slice =
            &window->buffers->slices[bin_coordinate(first_bin, 0) / RP_LANES][(unsigned)(j + line) % NODES];
        const int place = 1 + j + line + plane * (TILE_Y + ORDER);
        if (slice->place != place)
            find_slice(window, first_bin, line, slice->coefficients);
        slice->place = place;
        slices[line] = slice->coefficients;
    }
}

/* Independent sums go side by side, which hides the latency of each. */
RP_HD rp_real evaluate_component(rp_gather gather, int component, const rp_real *const slices[NODES],
                                 const rp_real *fractions, const rp_real *weights)
{
    const int nx = gather_points(gather, component, 0), ny = gather_points(gather, component, 1),
              nz = gather_points(gather, component, 2), last = slice_offset(gather, component + 1) - 1;
    rp_real sums[NODES][NODES];
    RP_UNROLLED(k, nz)
        RP_UNROLLED(j, ny)
            RP_UNROLLED(i, nx)
                sums[j][i] =
                    k ? sums[j][i] * fractions[DIMS - 1] + slices[j][last - k * nx - i] : slices[j][last - i];
    RP_UNROLLED(i, nx - 1)
        RP_UNROLLED(j, ny)
            sums[j][0] = sums[j][0] * fractions[0] + sums[j][i + 1];
    rp_real sum = sums[0][0] * weights[0];
    RP_UNROLLED(j, ny - 1)
        sum += sums[j + 1][0] * weights[j + 1];
    return sum;
}

RP_HD void gather_by_slices(const field_window *window, rp_gather gather, const block_batch *batch,
                            const block_batch *next, gathered_fields *restrict gathered)
{
    const rp_real *slices[NODES] = {NULL};
    for (int b = 0; b < batch->count; b++) {
        if (b == 0 || batch->first_bin[b] != batch->first_bin[b - 1])
            fetch_slices(window, batch->first_bin[b], slices);
        prefetch_block(next, b, 0);
        prefetch_nearby(batch, b);
        rp_real fractions[3], weights[2][RP_MAX_STENCIL];
        RP_UNROLLED(axis, DIMS)
            fractions[axis] = batch->block[b][RP_FRACTION + axis];
        rp_shape(ORDER, fractions[1], weights[0]);
        rp_staggered_shape(ORDER, gather, fractions[1], weights[1]);
        RP_UNROLLED(c, 6)
            gathered[b].component[c] =
                c < 3 || !window->lacks_b
                    ? evaluate_component(gather, c, slices, fractions, weights[is_staggered(c, 1)])
                    : rp_splat(0.0);
    }
}
