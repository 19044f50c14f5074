/* lines.h: sets of a tile's lines along axis 0. With them, the work per cell is spent only where there are
 * particles. */
#pragma once
#include "variant.h"

/* Bit j + TILE_Y k stands for the line of bins at j along axis 1 and k along axis 2. */
typedef uint64_t line_set;
enum { TILE_LINES = TILE_Y * TILE_Z };
_Static_assert(TILE_LINES <= 64, "a set must fit in a word");

/* The lines that lie in the tile's patch. */
RP_HD line_set all_lines(const rp_tile *tile)
{
    const rp_box *bins = &tile->bins;
    const line_set plane =
        ((line_set)1 << (bins->hi[1] - tile->corner[1])) - ((line_set)1 << (bins->lo[1] - tile->corner[1]));
    line_set lines = 0;
    for (int64_t k = bins->lo[2] - tile->corner[2]; k < bins->hi[2] - tile->corner[2]; k++)
        lines |= plane << k * TILE_Y;
    return lines;
}

/* At least the lines that hold a particle of the list. A long list is not worth searching. */
RP_HD line_set lines_of_list(const rp_tile *tile, const rp_particle_list *list, int attributes, int width)
{
    if (list->count > 4 * (int64_t)TILE_LINES)
        return all_lines(tile);
    line_set lines = 0;
    for (int64_t i = 0; i < list->count; i++)
        lines |= (line_set)1 << rp_overflow_bin(rp_list_particle(list, width, i), attributes) / TILE_X;
    return lines;
}

/* The lines of points in plane k that are reached from the set by stencils `points` wide, as bits j. The
 * stencil of the tile's first bin starts at point 0. */
RP_HD uint32_t lines_reached(line_set lines, int k, int points)
{
    uint32_t starts = 0, reached = 0;
    for (int plane = (int)rp_max(k - points + 1, 0); plane <= rp_min(k, TILE_Z - 1); plane++)
        starts |= (uint32_t)(lines >> plane * TILE_Y) & ((1U << TILE_Y) - 1);
    for (int j = 0; j < (DIMS > 1 ? points : 1); j++)
        reached |= starts << j;
    return reached;
}
