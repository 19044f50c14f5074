/* push.h: applied fields, and the push of a batch of blocks. */
#pragma once
#include "gather.h"

/* Up to BATCH consecutive blocks of one species. */
typedef struct {
    rp_real *blocks;
    int width, count;
    rp_mask bins[BATCH], live[BATCH];
    felt_fields felt[BATCH];
} block_batch;

/* The blocks of a row that hold a particle. */
RP_HD int row_height(const rp_population *population, int first_bin)
{
    int height = 0;
    RP_UNROLLED(lane, RP_LANES)
        height =
            population->counts[first_bin + lane] > height ? population->counts[first_bin + lane] : height;
    return height;
}

RP_HD void take_from_row(block_batch *batch, const rp_population *population, int attributes, int first_bin,
                         int first_slot, int count)
{
    rp_mask counts;
    RP_UNROLLED(lane, RP_LANES)
        counts[lane] = population->counts[first_bin + lane];
    batch->blocks = (rp_real *)rp_binned_particle(population, attributes, first_bin, first_slot);
    batch->width = attributes;
    batch->count = count;
    for (int b = 0; b < count; b++) {
        batch->bins[b] = first_bin + rp_lane_numbers();
        batch->live[b] = counts > first_slot + b;
    }
}

/* `first` is a multiple of RP_LANES. */
RP_HD void take_from_list(block_batch *batch, const rp_particle_list *list, int attributes, int width,
                          int64_t first, int particles)
{
    batch->blocks = (rp_real *)rp_list_particle(list, width, first);
    batch->width = width;
    batch->count = (int)rp_divide_up(particles, RP_LANES);
    for (int b = 0; b < batch->count; b++) {
        batch->bins[b] = (rp_mask)batch->blocks[b * width + attributes];
        batch->live[b] = rp_lane_numbers() < particles - b * RP_LANES;
    }
}

STAGE void add_applied_functions(const rp_pic *pic, const rp_tile *tile, double time, block_batch *batch,
                                 int b)
{
    const rp_applied_fields *applied = &pic->model->applied;
    for (unsigned lanes = rp_mask_bits(batch->live[b]); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        int64_t bin[3];
        double fraction[3] = {0.0, 0.0, 0.0}, event[4] = {0.0, 0.0, 0.0, time};
        rp_tile_bin(pic, tile, batch->bins[b][lane], bin);
        RP_UNROLLED(axis, DIMS)
            fraction[axis] = batch->blocks[b * batch->width + RP_FRACTION + axis][lane];
        rp_particle_position(&pic->mesh->grid, ORDER, bin, fraction, event);
        for (int c = 0; c < 6; c++)
            if (applied->function[c].length)
                batch->felt[b].component[c][lane] +=
                    applied->unit[c] * rp_evaluate(applied->function[c], event);
    }
}

/* Fills batch->felt. `loose` is the number of particles if the batch is from the loose list, else 0. */
RP_HD void find_felt_fields(const rp_pic *pic, const rp_tile *tile, const field_window *window, double time,
                            int species, int loose, block_batch *batch)
{
    if (!pic->model->species[species].gathers)
        memset(batch->felt, 0, (size_t)batch->count * sizeof(felt_fields));
    else if (loose)
        gather_loose(window, batch->blocks, batch->width, loose, batch->felt);
    else
        gather_row(window, (int)batch->bins[0][0], batch->blocks, batch->width, batch->count, batch->felt);
    for (int b = 0; pic->has_applied_constants && b < batch->count; b++)
        RP_UNROLLED(c, 6)
            batch->felt[b].component[c] += pic->model->applied.constant[c];
    for (int b = 0; pic->has_applied_functions && b < batch->count; b++)
        add_applied_functions(pic, tile, time, batch, b);
}

RP_HD rp_vec3 vector_at(const rp_real *components)
{
    return (rp_vec3){components[0], components[1], components[2]};
}

RP_HD rp_vec3 pushed_momentum(rp_pusher pusher, double kick, const rp_real *block, const felt_fields *felt)
{
    return rp_push(pusher, vector_at(block + RP_MOMENTUM),
                   rp_scale(rp_splat(kick), vector_at(felt->component)),
                   rp_scale(rp_splat(kick), vector_at(felt->component + 3)));
}

RP_HD void push_by(rp_pusher pusher, double kick, const block_batch *batch)
{
    for (int64_t b = 0; b < batch->count; b++) {
        rp_real *block = batch->blocks + b * batch->width;
        const rp_vec3 u = pushed_momentum(pusher, kick, block, &batch->felt[b]);
        block[RP_MOMENTUM] = u.x;
        block[RP_MOMENTUM + 1] = u.y;
        block[RP_MOMENTUM + 2] = u.z;
    }
}

STAGE void push_momenta(rp_pusher pusher, double kick, const block_batch *batch)
{
    if (pusher == RP_PUSH_BORIS)
        push_by(RP_PUSH_BORIS, kick, batch);
    else if (pusher == RP_PUSH_VAY)
        push_by(RP_PUSH_VAY, kick, batch);
    else
        push_by(RP_PUSH_HIGUERA_CARY, kick, batch);
}

/* v / c along the grid axes; 0 in an empty lane. */
RP_HD void find_velocity(const rp_real *block, rp_mask live, rp_real velocity[3])
{
    const rp_real inverse_gamma = 1.0 / rp_gamma(vector_at(block + RP_MOMENTUM));
    RP_UNROLLED(axis, 3)
        velocity[axis] = rp_select(live, inverse_gamma * block[RP_MOMENTUM + rp_component_along(DIMS, axis)],
                                   rp_splat(0.0));
}

/* Moves a block by one step. Its fractions may then lie outside [0, 1). */
RP_HD void move_block(const double *courant, rp_real *block, rp_mask live, track *path)
{
    find_velocity(block, live, path->velocity);
    RP_UNROLLED(axis, DIMS) {
        path->from[axis] = block[RP_FRACTION + axis];
        path->to[axis] = block[RP_FRACTION + axis] = path->from[axis] + courant[axis] * path->velocity[axis];
    }
}
