/* rest.h: recognising a tile that a step would leave as it is: a cold plasma that no field has reached. Each
 * search ends at the first value that is not zero, so it costs nothing in other tiles. */
#pragma once
#include "batch.h"
#include "window.h"

RP_HD bool is_moving(const rp_real *block, rp_mask live)
{
    const rp_real *u = block + RP_MOMENTUM;
    return rp_mask_bits(live & ((u[0] != 0.0) | (u[1] != 0.0) | (u[2] != 0.0)));
}

RP_HD bool is_at_rest(const rp_particle_tile *particles, int attributes)
{
    const rp_particle_list *list = &particles->overflow;
    for (int64_t first = 0; first < list->count; first += RP_LANES)
        if (is_moving(list->blocks + first / RP_LANES * (attributes + 1),
                      rp_lane_numbers() < (rp_integer)rp_min(list->count - first, RP_LANES)))
            return false;
    for (int64_t row = 0; particles->binned && row < TILE_BINS / RP_LANES; row++) {
        const rp_mask counts =
            __builtin_convertvector(*(const row_counts *)&particles->counts[row * RP_LANES], rp_mask);
        for (int block = particles->row_start[row]; block < particles->row_start[row + 1]; block++)
            if (is_moving(particles->blocks + (int64_t)block * attributes,
                          counts > block - particles->row_start[row]))
                return false;
    }
    return true;
}

RP_HD bool is_zero_line(const double *values, int64_t component_stride, int components, int count)
{
    typedef int64_t bits __attribute__((vector_size(sizeof(field_quad))));
    bits any = {0};
    for (int c = 0; c < components; c++) {
        const double *line = values + c * component_stride;
        __builtin_prefetch(line + count + TILE_X - 1, 0, 2); /* for the next tile */
        for (int i = 0; i < count; i += QUAD)
            any |= (bits)(*(const field_quad *)(line + rp_min(i, count - QUAD)));
    }
    return !((any[0] | any[1] | any[2] | any[3]) & INT64_MAX);
}

/* Whether the fields are zero at all points that the tile's particles gather. */
STAGE bool has_no_fields(const rp_pic *pic, const rp_tile *tile, const double *fields)
{
    const rp_layout *layout = &pic->mesh->layout;
    int64_t first[3] = {0, 0, 0}, end[3] = {1, 1, 1};
    RP_UNROLLED(axis, DIMS) {
        first[axis] =
            tile->bins.lo[axis] - tile->corner[axis] - ORDER / 2 + rp_staggered_first(pic->model->gather);
        end[axis] = tile->bins.hi[axis] - tile->corner[axis] + (ORDER + 1) / 2;
    }
    if (end[0] - first[0] < QUAD)
        return false;
    for (int64_t k = first[2]; k < end[2]; k++)
        for (int64_t j = first[1]; j < end[1]; j++)
            if (!is_zero_line(fields + tile->first + first[0] + j * layout->stride[1] + k * layout->stride[2],
                              layout->component_stride, pic->model->lacks_b ? 3 : 6,
                              (int)(end[0] - first[0])))
                return false;
    return true;
}

/* For a tile whose particles feel no fields of the grid in this step. */
STAGE bool stays_at_rest(const rp_pic *pic, const rp_tile *tile)
{
    const rp_pic_model *model = pic->model;
    bool may_rest = !model->plain_kernels && !pic->applied;
    RP_UNROLLED(c, 6)
        may_rest &= model->applied.constant[c] == 0.0 && model->drift[c % 3] == 0.0;
    for (int species = 0; species < model->species_count; species++)
        may_rest &=
            !model->species[species].has_prescribed_motion || !rp_count_in_tile(&tile->particles[species]);
    if (!may_rest)
        return false;
    for (int species = 0; species < model->species_count; species++)
        if (model->species[species].pushed &&
            !is_at_rest(&tile->particles[species], pic->stored_attributes[species]))
            return false;
    return true;
}
