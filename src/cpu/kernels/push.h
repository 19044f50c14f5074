/* push.h: applied fields, and the push of a batch of blocks. */
#pragma once
#include "crowd.h"

STAGE void add_applied_functions(const rp_pic *pic, const rp_tile *tile, double time,
                                 const block_batch *batch, int b, felt_fields *felt)
{
    const rp_applied_fields *applied = &pic->model->applied;
    for (unsigned lanes = rp_mask_bits(batch->live[b]); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        int64_t bin[3];
        double fraction[3] = {0.0, 0.0, 0.0}, event[4] = {0.0, 0.0, 0.0, time};
        rp_tile_bin(pic, tile, batch->bins[b][lane], bin);
        RP_UNROLLED(axis, DIMS)
            fraction[axis] = batch->block[b][RP_FRACTION + axis][lane];
        rp_particle_position(&pic->mesh->grid, ORDER, bin, fraction, event);
        for (int c = 0; c < 6; c++)
            if (applied->function[c].length)
                felt->component[c][lane] += applied->unit[c] * rp_evaluate(applied->function[c], event);
    }
}

RP_HD void find_felt_fields(const rp_pic *pic, const rp_tile *tile, const double *fields, double time,
                            const block_batch *batch, const block_batch *next, felt_fields *felt)
{
    if (batch->loose_particles && batch->is_crowd)
        gather_crowd(window_on(pic, tile, fields), batch, felt);
    else if (batch->loose_particles)
        gather_loose(window_on(pic, tile, fields), batch, felt);
    else
        gather_rows(window_on(pic, tile, fields), batch, next, felt);
    for (int b = 0; !pic->feels_only_the_grid && b < batch->count; b++) {
        if (!pic->model->species[batch->species[b]].gathers)
            felt[b] = (felt_fields){0};
        RP_UNROLLED(c, 6)
            felt[b].component[c] += pic->model->applied.constant[c];
        if (pic->has_applied_functions)
            add_applied_functions(pic, tile, time, batch, b, &felt[b]);
    }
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

RP_HD void push_by(rp_pusher pusher, const rp_pic_species *species, const block_batch *batch,
                   const block_batch *next, const felt_fields *felt)
{
    for (int b = 0; b < batch->count; b++) {
        prefetch_block(next, b, 1);
        rp_real *block = batch->block[b];
        const rp_vec3 u = pushed_momentum(pusher, species[batch->species[b]].kick, block, &felt[b]);
        block[RP_MOMENTUM] = u.x;
        block[RP_MOMENTUM + 1] = u.y;
        block[RP_MOMENTUM + 2] = u.z;
    }
}

STAGE void push_momenta(const rp_pic_model *model, const block_batch *batch, const block_batch *next,
                        const felt_fields *felt)
{
    if (model->pusher == RP_PUSH_BORIS)
        push_by(RP_PUSH_BORIS, model->species, batch, next, felt);
    else if (model->pusher == RP_PUSH_VAY)
        push_by(RP_PUSH_VAY, model->species, batch, next, felt);
    else
        push_by(RP_PUSH_HIGUERA_CARY, model->species, batch, next, felt);
}

/* v / c along the grid axes; 0 in an empty lane. */
RP_HD void find_velocity(double rest_energy, const rp_real *block, rp_mask live, rp_real velocity[3])
{
    const rp_real inverse_gamma = 1.0 / rp_energy(rest_energy, vector_at(block + RP_MOMENTUM));
    RP_UNROLLED(axis, 3)
        velocity[axis] = rp_select(live, inverse_gamma * block[RP_MOMENTUM + rp_component_along(DIMS, axis)],
                                   rp_splat(0.0));
}

RP_HD rp_real current_of(const rp_pic_species *species, const rp_real *block)
{
    return (species->deposits ? species->current : 0.0) * block[RP_WEIGHT];
}

/* Moves a block by one step. Its fractions may then lie outside [0, 1). */
RP_HD void move_block(const rp_pic_model *model, const block_batch *batch, int b, track *path)
{
    rp_real *block = batch->block[b];
    const rp_pic_species *species = &model->species[batch->species[b]];
    find_velocity(rp_rest_energy(species->massless), block, species->pushed ? batch->live[b] : (rp_mask){0},
                  path->velocity);
    path->current = current_of(species, block);
    RP_UNROLLED(axis, DIMS) {
        path->from[axis] = block[RP_FRACTION + axis];
        path->to[axis] = block[RP_FRACTION + axis] =
            path->from[axis] + model->courant[axis] * path->velocity[axis];
    }
}
