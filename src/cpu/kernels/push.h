/* push.h: applied fields, and the push of a batch of blocks. */
#pragma once
#include "../applied.h"
#include "list_gather.h"

#include "rapidity/physics/pic/rounding.h"

RP_HD void locate_lane(const rp_pic *pic, const rp_tile *tile, const block_batch *batch, int b, int lane,
                       double position[3])
{
    int64_t bin[3];
    double fraction[3] = {0.0, 0.0, 0.0};
    rp_tile_bin(pic, tile, batch->bins[b][lane], bin);
    RP_UNROLLED(axis, DIMS)
        fraction[axis] = batch->block[b][RP_FRACTION + axis][lane];
    rp_particle_position(&pic->mesh->grid, ORDER, bin, fraction, position);
}

STAGE void weaken_before_plane(const rp_pic *pic, const rp_tile *tile, const rp_kick *kick,
                               const block_batch *batch, int b, gathered_fields *gathered)
{
    const rp_injection_plane *injection_plane = &pic->model->species[batch->species[b]].injection_plane;
    rp_real share = rp_splat(0.0);
    for (unsigned lanes = rp_mask_bits(batch->live[b]); lanes; lanes &= lanes - 1) {
        double position[3];
        locate_lane(pic, tile, batch, b, __builtin_ctz(lanes), position);
        share[__builtin_ctz(lanes)] =
            (rp_scalar)rp_share_past_plane(injection_plane, kick->time, kick->steps, position[2]);
    }
    RP_UNROLLED(c, 6)
        gathered->component[c] *= share;
}

/* Finds the fields at a batch's particles, applied ones included. If they are wanted `for_a_push`, a species
 * that does not gather gets only the applied ones, and they are multiplied by each particle's charge
 * state. */
RP_HD void gather_fields(const rp_pic *pic, const rp_tile *tile, const field_window *window, double time,
                         bool for_a_push, const block_batch *batch, const block_batch *next,
                         gathered_fields *gathered)
{
    if (!window->buffers)
        memset(gathered, 0, (size_t)batch->count * sizeof *gathered);
    else if (batch->list_count)
        gather_list(window, batch, next, gathered);
    else
        gather_rows(*window, batch, next, gathered);
    if (pic->feels_only_the_grid)
        return;
    for (int b = 0; for_a_push && b < batch->count; b++)
        if (!pic->model->species[batch->species[b]].gathers)
            gathered[b] = (gathered_fields){0};
    if (pic->applied)
        rp_cpu_add_applied(
            pic, time,
            &(rp_block_list){tile, RP_IS_SINGLE, batch->count, batch->block, batch->bins, batch->live},
            gathered);
    for (int b = 0; b < batch->count; b++) {
        const rp_pic_species *species = &pic->model->species[batch->species[b]];
        RP_UNROLLED(c, 6)
            gathered[b].component[c] += (rp_scalar)pic->model->applied.constant[c];
        if (for_a_push && species->charge_attribute)
            RP_UNROLLED(c, 6)
                gathered[b].component[c] *= scaled_attribute(1.0, batch->block[b], species->charge_attribute);
    }
}

RP_HD rp_vec3 vector_at(const rp_real *components)
{
    return (rp_vec3){components[0], components[1], components[2]};
}

RP_HD rp_vec3 pushed_momentum(rp_pusher pusher, rp_push_part part, double kick, const rp_real *block,
                              const gathered_fields *gathered)
{
    return rp_push_in_part(pusher, part, vector_at(block + RP_MOMENTUM),
                           rp_scale(rp_splat(kick), vector_at(gathered->component)),
                           rp_scale(rp_splat(kick), vector_at(gathered->component + 3)));
}

/* Without B every pusher only adds the two half kicks. */
enum { ELECTRIC_PUSH = -1 };

RP_HD void push_singles(int pusher, double kick, double gain, rp_real *block, const gathered_fields *gathered)
{
    const rp_vec3 e = rp_scale(rp_splat(kick), vector_at(gathered->component));
    const rp_vec3 change =
        pusher == ELECTRIC_PUSH
            ? rp_add(e, e)
            : rp_change_by_push((rp_pusher)pusher, vector_at(block + RP_MOMENTUM), e,
                                rp_scale(rp_splat(kick), vector_at(gathered->component + 3)));
    block[RP_MOMENTUM] = rp_add_without_bias(block[RP_MOMENTUM], change.x, gain);
    block[RP_MOMENTUM + 1] = rp_add_without_bias(block[RP_MOMENTUM + 1], change.y, gain);
    block[RP_MOMENTUM + 2] = rp_add_without_bias(block[RP_MOMENTUM + 2], change.z, gain);
}

RP_HD void push_by(int pusher, rp_push_part part, const rp_pic_model *model, const block_batch *batch,
                   const gathered_fields *gathered)
{
    const rp_pic_species *species = model->species;
    const double gain = model->rounding_gain;
    for (int b = 0; b < batch->count; b++) {
        rp_real *block = batch->block[b];
        const double kick = species[batch->species[b]].is_kicked ? 0.0 : species[batch->species[b]].kick;
        if (RP_IS_SINGLE && gain != 0.0) {
            push_singles(pusher, kick, gain, block, &gathered[b]);
            continue;
        }
        const rp_vec3 u = pusher == ELECTRIC_PUSH
                              ? rp_add(vector_at(block + RP_MOMENTUM),
                                       rp_scale(rp_splat(2.0 * kick), vector_at(gathered[b].component)))
                              : pushed_momentum((rp_pusher)pusher, part, kick, block, &gathered[b]);
        block[RP_MOMENTUM] = u.x;
        block[RP_MOMENTUM + 1] = u.y;
        block[RP_MOMENTUM + 2] = u.z;
    }
}

STAGE void push_momenta(const rp_pic *pic, const block_batch *batch, const gathered_fields *gathered)
{
    const rp_pic_model *model = pic->model;
    if (!pic->feels_b) {
        push_by(ELECTRIC_PUSH, RP_WHOLE_PUSH, model, batch, gathered);
    } else if (model->pusher == RP_PUSH_BORIS) {
        push_by(RP_PUSH_BORIS, RP_WHOLE_PUSH, model, batch, gathered);
    } else if (model->pusher == RP_PUSH_HIGUERA_CARY) {
        push_by(RP_PUSH_HIGUERA_CARY, RP_WHOLE_PUSH, model, batch, gathered);
    } else if (RP_IS_SINGLE) {
        push_by(RP_PUSH_VAY, RP_WHOLE_PUSH, model, batch, gathered);
    } else { /* Its chain of operations is so long that two loops are quicker than one. */
        push_by(RP_PUSH_VAY, RP_FIRST_HALF, model, batch, gathered);
        push_by(RP_PUSH_VAY, RP_SECOND_HALF, model, batch, gathered);
    }
}

/* v / c along the grid axes; 0 in an empty lane. */
RP_HD void find_velocity(double rest_energy, const rp_real *block, rp_mask live, rp_real velocity[3])
{
    const rp_real inverse_gamma = rp_inverse_energy(rest_energy, vector_at(block + RP_MOMENTUM));
    RP_UNROLLED(axis, 3)
        velocity[axis] = rp_select(live, inverse_gamma * block[RP_MOMENTUM + rp_component_along(DIMS, axis)],
                                   rp_splat(0.0));
}

RP_HD rp_real current_of(const rp_pic_species *species, const rp_real *block)
{
    return charge_of(species, rp_deposits_in_step(species) ? species->current : 0.0, block);
}

/* Moves a block by one step. Its fractions may then lie outside [0, 1). */
RP_HD void move_block(const rp_pic_model *model, const block_batch *batch, int b, track *path)
{
    rp_real *block = batch->block[b];
    const rp_pic_species *species = &model->species[batch->species[b]];
    const bool moves = rp_moves_freely(species);
    find_velocity(rp_rest_energy(species->massless), block, moves ? batch->live[b] : (rp_mask){0},
                  path->velocity);
    path->current = current_of(species, block);
    RP_UNROLLED(axis, DIMS) {
        path->from[axis] = block[RP_FRACTION + axis];
        path->to[axis] = block[RP_FRACTION + axis] =
            (path->from[axis] - (rp_scalar)(moves ? model->drift[axis] : 0.0)) +
            (rp_scalar)model->courant[axis] * path->velocity[axis];
    }
}
