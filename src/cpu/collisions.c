/* collisions.c: binary collisions, tile by tile. The SIMD lanes are independent pairs, from any cells. */
#include "cells.h"
#include "pointwise.h"

#include <stdlib.h>

/* About this many particles take all their collisions in a row, while they are in the cache. */
enum { CHUNK = 512 };

/* Pairs that wait to be collided together. */
typedef struct {
    const rp_collision *collision;
    unsigned count;
    rp_particle_pair pairs[RP_PAIR_BATCH];
    rp_partners partners[RP_PAIR_BATCH * RP_LANES];
} pair_batch;

static void collide_batch(pair_batch *batch)
{
    const rp_collision collision = *batch->collision;
    const double inverse_masses[2] = {1.0 / collision.mass[0], 1.0 / collision.mass[1]};
    rp_vec3 transfers[RP_PAIR_BATCH];
    rp_run_pair_op(&collision.op, collision.mass, batch->pairs, (int)rp_divide_up(batch->count, RP_LANES),
                   transfers);
    for (unsigned n = 0; n < batch->count; n++)
        rp_transfer_momentum(&batch->partners[n], inverse_masses, &transfers[n / RP_LANES], n % RP_LANES);
    batch->count = 0;
}

RP_HD void add_pair(pair_batch *batch, const rp_pairing *pairing, rp_collider *all, int in_longer,
                    int in_shorter)
{
    const unsigned n = batch->count++;
    batch->partners[n] =
        rp_choose_pair(pairing, all, in_longer, in_shorter, &batch->pairs[n / RP_LANES], n % RP_LANES);
    if (batch->count == RP_PAIR_BATCH * RP_LANES)
        collide_batch(batch);
}

/* Takes one round of every cell at a time, since only the pairs of a round are independent. Cells drop out as
 * they finish. */
static void collide_pairings(rp_pairing *pairings, int count, rp_collider *all, pair_batch *batch)
{
    for (int round = 0; count > 0; round++) {
        int unfinished = 0;
        for (int cell = 0; cell < count; cell++) {
            const rp_pairing pairing = pairings[cell];
            const int first = round * pairing.fewest, end = (int)rp_min(first + pairing.fewest, pairing.most);
            for (int n = first; n < end; n++)
                add_pair(batch, &pairing, all, n, n - first);
            pairings[unfinished] = pairing;
            unfinished += end < pairing.most;
        }
        count = unfinished;
        collide_batch(batch);
    }
}

/* The groups of consecutive cells, whose members are consecutive too. */
typedef struct {
    rp_cell_group *groups, *end;
} chunk;

static void take_pass(const rp_collisions *collisions, int pass, const rp_cell_lists *lists, chunk cells,
                      pair_batch *batch)
{
    const rp_collision *collision = batch->collision;
    rp_pairing pairings[RP_MOST_CELLS];
    const rp_cell_group *paired[RP_MOST_CELLS];
    int count = 0;
    for (const rp_cell_group *cell = cells.groups; cell < cells.end; cell += collisions->species_count)
        if (rp_has_pairs(&cell[collision->species[0]], &cell[collision->species[1]])) {
            paired[count] = cell;
            pairings[count++] = rp_pair_up(collisions, collision, pass, lists->colliders, cell);
            rp_save_momenta(collision, lists->colliders, cell, lists->before);
        }
    collide_pairings(pairings, count, lists->colliders, batch);
    for (int cell = 0; collision->corrects && cell < count; cell++)
        rp_cpu_conserve(collision, lists->colliders, (const double(*)[3])lists->before, paired[cell]);
}

/* Takes whole cells from `first` on until they hold CHUNK particles, and finds their moments. */
static chunk next_chunk(const rp_collisions *collisions, const rp_cell_lists *lists, rp_cell_group *first)
{
    const rp_cell_group *end = lists->groups + lists->group_count;
    rp_cell_group *cell = first;
    for (; cell < end && cell->members - first->members < CHUNK; cell += collisions->species_count)
        for (int species = 0; species < collisions->species_count; species++)
            if (cell[species].count > 0)
                rp_find_cell_moments(collisions, species, lists->colliders, &cell[species]);
    return (chunk){first, cell};
}

static void collide_tile(const rp_collisions *collisions, const rp_cell_lists *lists, pair_batch *batch)
{
    for (rp_cell_group *first = lists->groups; first < lists->groups + lists->group_count;) {
        const chunk cells = next_chunk(collisions, lists, first);
        for (int index = 0; index < collisions->count; index++) {
            batch->collision = &collisions->items[index];
            for (int pass = 0; pass < batch->collision->passes; pass++)
                take_pass(collisions, pass, lists, cells, batch);
        }
        first = cells.end;
    }
}

/* Returns the ghost particles in the order of their tiles. Those of tile t end at ends[t]. */
static rp_packed_particle **sort_ghosts(const rp_pic *pic, const rp_particle_buffer *ghosts, int64_t *ends)
{
    rp_packed_particle **sorted = rp_allocate_aligned(ghosts->count, sizeof(rp_packed_particle *));
    int64_t *tiles = rp_allocate_aligned(ghosts->count, sizeof *tiles);
    for (int64_t i = 0; i < ghosts->count; i++) {
        tiles[i] = rp_cpu_tile_of(pic, rp_particle_at(ghosts, i));
        ends[tiles[i] + 1]++;
    }
    for (int64_t tile = 1; tile < pic->tile_count; tile++)
        ends[tile] += ends[tile - 1];
    for (int64_t i = 0; i < ghosts->count; i++)
        sorted[ends[tiles[i]]++] = rp_particle_at(ghosts, i);
    free(tiles);
    return sorted;
}

void rp_cpu_collide(rp_pic *pic, const rp_collisions *collisions, rp_particle_buffer *ghosts)
{
    int64_t *ends = rp_allocate(pic->tile_count + 1, sizeof *ends);
    rp_packed_particle **sorted = sort_ghosts(pic, ghosts, ends);
#pragma omp parallel
    {
        rp_cell_lists lists = {0};
        pair_batch batch = {0};
#pragma omp for schedule(dynamic) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++) {
            const int64_t first = tile > 0 ? ends[tile - 1] : 0;
            rp_list_cells(pic, &pic->tiles[tile], collisions, sorted + first, ends[tile] - first, &lists);
            if (lists.count > 1)
                collide_tile(collisions, &lists, &batch);
            rp_return_momenta(pic, &lists);
        }
        rp_release_cell_lists(&lists);
    }
    free(sorted);
    free(ends);
}
