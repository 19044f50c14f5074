/* visit.h: showing a tile's particles to a visitor, with their fields or their momenta after a kick. */
#pragma once
#include "push.h"

#ifndef RP_SINGLE
#include "../view.h"
#endif

/* Drops the blocks that have no particle in the tile's layers along the last axis. */
STAGE void keep_to_layers(const rp_tile *tile, block_batch *batch)
{
    const rp_integer first = (rp_integer)(tile->bins.lo[DIMS - 1] - tile->corner[DIMS - 1]);
    const rp_integer end = (rp_integer)(tile->bins.hi[DIMS - 1] - tile->corner[DIMS - 1]);
    int kept = 0, particles = 0;
    for (int b = 0; b < batch->count; b++) {
        const rp_mask layers = bin_coordinates(batch->bins[b], DIMS - 1);
        if (!rp_mask_bits(batch->live[b] & (layers >= first) & (layers < end)))
            continue;
        particles += __builtin_popcount(rp_mask_bits(batch->live[b]));
        batch->block[kept] = batch->block[b];
        batch->first_bin[kept] = batch->first_bin[b];
        batch->bins[kept] = batch->bins[b];
        batch->live[kept++] = batch->live[b];
    }
    batch->count = kept;
    batch->list_count = batch->list_count ? particles : 0;
}

/* What a visit does with a batch. `gathered` is NULL if it needs no fields. */
typedef void batch_task(const rp_tile_visit *visit, const block_batch *batch, const block_batch *next,
                        const gathered_fields *gathered);

/* `window` is NULL if the visit needs no fields. */
static void visit_batch(const rp_tile_visit *visit, const field_window *window, batch_task *task,
                        block_batch *batch, const block_batch *next)
{
    const rp_kick *kick = visit->kick;
    if (visit->tile->bins.hi[DIMS - 1] - visit->tile->bins.lo[DIMS - 1] < tile_side(DIMS - 1))
        keep_to_layers(visit->tile, batch);
    if (batch->count == 0)
        return;
    gathered_fields gathered[BATCH];
    if (window)
        gather_fields(visit->pic, visit->tile, window, kick->time, visit->kicks, batch, next, gathered);
    for (int b = 0; visit->kicks && visit->pic->model->species[visit->species].injection_plane.exists &&
                    b < batch->count;
         b++)
        weaken_before_plane(visit->pic, visit->tile, kick, batch, b, &gathered[b]);
    task(visit, batch, next, window ? gathered : NULL);
}

static void show_batch(const rp_tile_visit *visit, const block_batch *batch, const block_batch *next,
                       const gathered_fields *gathered)
{
#ifndef RP_SINGLE
    rp_vec3 momenta[BATCH];
    rp_cpu_find_momenta(visit, batch->count, batch->block, (const rp_real *)gathered, momenta);
#endif
    for (int b = 0; b < batch->count; b++) {
        if (!gathered)
            prefetch_block(next, b, 0);
        prefetch_block(next, b, 1);
        prefetch_block(next, b, 2);
        const rp_real *fields = gathered ? gathered[b].component : NULL;
#ifdef RP_SINGLE
        rp_cpu_show_singles(visit, (float *)batch->block[b], (const int32_t *)&batch->bins[b],
                            rp_mask_bits(batch->live[b]), (const float *)fields);
#else
        visit->visitor(&(rp_block_view){visit->tile, batch->block[b], batch->block[b], batch->bins[b],
                                        batch->live[b], momenta[b], fields},
                       visit->context);
#endif
    }
}

static void walk_tile(const rp_pic *pic, const rp_tile *tile, int species, const rp_kick *kick,
                      batch_task *task, rp_block_visitor *visitor, void *context)
{
    const int64_t count = rp_count_in_tile(&tile->particles[species]);
    if (count == 0)
        return;
    const bool only_looks = kick->part == RP_NO_PUSH,
               kicks = pic->model->species[species].pushed && kick->steps != 0.0 && !only_looks;
    const rp_tile_visit visit = {pic, tile, species, kick, kicks, visitor, context};
    field_buffers buffers;
    const rp_particle_list *overflow = &tile->particles[species].overflow;
    const int attributes = pic->stored_attributes[species];
    field_window fields;
    const field_window *window = kicks || only_looks ? &fields : NULL;
    if (window)
        fields = window_on(pic, tile, kick->fields, tile->particles[species].binned, &buffers);
    if (window && overflow->count)
        copy_to_nodes(pic, tile, kick->fields, lines_of_list(tile, overflow, attributes, attributes + 1),
                      buffers.nodes);
    block_batch batches[2] = {{0}};
    row_cursor cursor = start_of_rows(pic, tile, species);
    take_from_rows(&cursor, &batches[0]);
    for (int turn = 0; batches[turn].count; turn = 1 - turn) {
        take_from_rows(&cursor, &batches[1 - turn]);
        visit_batch(&visit, window, task, &batches[turn], &batches[1 - turn]);
    }
    for (int64_t first = 0; first < overflow->count; first += LIST_BATCH) {
        take_from_list(overflow, species, attributes, attributes + 1, first, &batches[0]);
        aim_at_list(overflow, attributes + 1, first + LIST_BATCH, &batches[1]);
        visit_batch(&visit, window, task, &batches[0], &batches[1]);
    }
}
