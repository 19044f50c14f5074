/* prefetch.h: prefetching a tile's scattered data, a share of them for each row that is done. The hardware's
 * prefetcher does not foresee such short runs. */
#pragma once
#include "variant.h"

enum { CACHE_LINE = 64, ROWS = TILE_BINS / RP_LANES };

RP_HD void prefetch_share(const void *start, int64_t bytes, int first_row, int end_row)
{
    const int64_t share = rp_divide_up(bytes, (int64_t)ROWS * CACHE_LINE) * CACHE_LINE;
    for (int64_t byte = first_row * share; byte < rp_min(end_row * share, bytes); byte += CACHE_LINE)
        __builtin_prefetch((const char *)start + byte, 0, 2);
}

/* Prefetches a 3D tile's lines of a field. If the tile `follows` its neighbour along axis 0, all but the last
 * cache line of each are in the cache already. */
RP_HD void prefetch_field_rows(const rp_layout *layout, const double *field, int components, int below,
                               int above, bool follows, int first_row, int end_row)
{
    const int rows_y = below + TILE_Y + above, rows = rows_y * (below + TILE_Z + above);
    for (int row = first_row * rows / ROWS; row < end_row * rows / ROWS; row++) {
        const double *start = field + (int64_t)(row % rows_y - below) * layout->stride[1] +
                              (int64_t)(row / rows_y - below) * layout->stride[2];
        RP_UNROLLED(c, components) {
            __builtin_prefetch(start + c * layout->component_stride + TILE_X + above - 1, 0, 2);
            if (!follows)
                __builtin_prefetch(start + c * layout->component_stride - below, 0, 2);
        }
    }
}

/* Prefetches this tile's overflow lists and current, and the next tile's counts and fields. */
RP_HD void prefetch_for_rows(const rp_pic *pic, const rp_pic_step *step, const rp_tile *tile,
                             const rp_tile *next, int first_row, int end_row)
{
    const rp_layout *layout = &pic->mesh->layout;
    for (int species = 0; species < pic->model->species_count; species++) {
        const int64_t overflow_bytes = (pic->stored_attributes[species] + 1) * (int64_t)sizeof(rp_scalar);
        const rp_particle_list *overflow = &tile->particles[species].overflow;
        prefetch_share(overflow->blocks, overflow->count * overflow_bytes, first_row, end_row);
        prefetch_share(&next->particles[species],
                       offsetof(rp_particle_tile, counts) + TILE_BINS * sizeof(int), first_row, end_row);
    }
    if (DIMS == 3)
        prefetch_field_rows(layout, step->fields + next->first, 3, ORDER / 2, (ORDER + 1) / 2,
                            next == tile + 1, first_row, end_row);
    if (DIMS == 3 && !pic->model->lacks_b)
        prefetch_field_rows(layout, step->fields + 3 * layout->component_stride + next->first, 3, ORDER / 2,
                            (ORDER + 1) / 2, next == tile + 1, first_row, end_row);
    if (DIMS == 3 && step->current)
        prefetch_field_rows(layout, step->current + tile->first, 3, ORDER / 2 + 1, (ORDER + 1) / 2 + 1, false,
                            first_row, end_row);
}
