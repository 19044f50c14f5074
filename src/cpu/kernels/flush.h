/* flush.h: adding a tile's current to its patch, line by line. The overlapping sums of the rows and the
 * strips are joined in registers, and cleared. */
#pragma once
#include "list_deposit.h"

enum { LINE_VECTORS = (TILE_X + HALO + RP_LANES - 1) / RP_LANES };

/* Adds `count` vectors, which lie `stride` apart, to the sums from the scalar `position` on, and clears
 * them. */
RP_HD void drain_into(rp_real *sums, int position, rp_real *vectors, int count, int stride)
{
    const int shift = position % RP_LANES;
    rp_real before = {0};
    RP_UNROLLED(v, count + (shift ? 1 : 0)) {
        rp_real own = {0};
        if (v < count) {
            own = vectors[(int64_t)v * stride];
            vectors[(int64_t)v * stride] = rp_splat(0.0);
        }
        sums[position / RP_LANES + v] += rp_permute(before, own, rp_lane_numbers() + (RP_LANES - shift));
        before = own;
    }
}

/* Drains `count` strips that start at neighbouring points, and takes the first RP_LANES points, which are
 * then complete, out of the interleaved sums. */
RP_HD void drain_group(rp_real *interleaved, rp_deposit deposit, rp_real *strips, int count, int group,
                       rp_real line[3][LINE_VECTORS])
{
    const int vectors = strip_vectors(deposit, WIDE);
    RP_UNROLLED(start, count)
        drain_into(interleaved, 3 * start, strips + start, vectors, STRIP_STARTS);
    RP_UNROLLED(along, 3) {
        const rp_mask place = 3 * rp_lane_numbers() + strip_place(0, along), is_late = place >= 2 * RP_LANES;
        const rp_real early = rp_permute(interleaved[0], interleaved[1], place & ~is_late);
        line[along][group] = rp_permute(early, interleaved[2],
                                        (rp_lane_numbers() & ~is_late) | ((place - RP_LANES) & is_late));
    }
    RP_UNROLLED(v, vectors + 3)
        interleaved[v] = v < vectors ? interleaved[v + 3] : rp_splat(0.0);
}

RP_HD void drain_strips(rp_real *strips, rp_deposit deposit, rp_real line[3][LINE_VECTORS])
{
    const int starts = STRIP_STARTS - (deposit == RP_DEPOSIT_DIRECT ? 0 : 1), whole = starts / RP_LANES;
    rp_real interleaved[MAX_STRIP_VECTORS + 3] = {0};
    for (int group = 0; group < whole; group++)
        drain_group(interleaved, deposit, strips + (int64_t)group * RP_LANES, RP_LANES, group, line);
    RP_UNROLLED(rest, LINE_VECTORS - whole)
        drain_group(interleaved, deposit, strips + (int64_t)whole * RP_LANES, rest ? 0 : starts % RP_LANES,
                    whole + rest, line);
}

RP_HD void drain_rows(rp_real shifted[ROWS_X][3][ORDER + 2], rp_deposit deposit,
                      rp_real line[3][LINE_VECTORS])
{
    RP_UNROLLED(along, 3)
        RP_UNROLLED(i, deposit_points(deposit, along, 0))
            drain_into(line[along], deposit_first(deposit, along, 0) + i, &shifted[0][along][i], ROWS_X,
                       3 * (ORDER + 2));
}

/* Adds the points from `first` to `end` of a line to the patch. */
RP_HD void add_line(double *to, int64_t component_stride, rp_real line[3][LINE_VECTORS], int first, int end)
{
    RP_UNROLLED(along, 3)
        add_to_grid(to + rp_component_along(DIMS, along) * component_stride + first,
                    (const rp_scalar *)line[along] + first, end - first);
}

RP_HD void flush_by(tile_current *restrict current, rp_deposit deposit, const rp_layout layout,
                    const rp_tile *tile, double *restrict field)
{
    const int64_t below = rp_current_reach_below(ORDER, deposit);
    const int halo = (int)below + rp_current_reach_above(ORDER);
    double *corner = field + tile->first - below * (layout.stride[0] + layout.stride[1] + layout.stride[2]);
    const int first = (int)(tile->bins.lo[0] - tile->corner[0]),
              size = (int)(tile->bins.hi[0] - tile->corner[0]);
    for (int64_t k = 0; k < SPAN_Z; k++) {
        /* The rows' particles stay in their bins, and so leave out the outermost points. */
        const int inner_k = (int)k - (DIMS > 2 ? 1 : 0);
        const uint32_t of_rows = lines_reached(current->row_lines, inner_k, halo - 1) << (DIMS > 1 ? 1 : 0);
        const uint32_t of_lists = lines_reached(current->list_lines, (int)k, halo + 1);
        for (uint32_t bits = of_rows | of_lists; bits; bits &= bits - 1) {
            const int64_t j = __builtin_ctz(bits);
            rp_real line[3][LINE_VECTORS] = {0};
            if (of_lists >> j & 1U)
                drain_strips(current->strips + j * strip_stride(deposit, 1) + k * strip_stride(deposit, 2),
                             deposit, line);
            if (of_rows >> j & 1U)
                drain_rows(current->shifted[k][j], deposit, line);
            double *to = corner + j * layout.stride[1] + k * layout.stride[2];
            if (first == 0 && size == TILE_X) /* the usual case, with lines of known length */
                add_line(to, layout.component_stride, line, 0, TILE_X + halo);
            else
                add_line(to, layout.component_stride, line, first, size + halo);
        }
    }
}

STAGE void flush_current(tile_current *current, const rp_pic *pic, const rp_tile *tile, double *field)
{
    if (pic->model->deposit == RP_DEPOSIT_DIRECT)
        flush_by(current, RP_DEPOSIT_DIRECT, pic->mesh->layout, tile, field);
    else
        flush_by(current, RP_DEPOSIT_ESIRKEPOV, pic->mesh->layout, tile, field);
    current->row_lines = current->list_lines = 0;
}
