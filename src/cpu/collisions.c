/* collisions.c: Coulomb collisions, tile by tile. Lanes are independent pairs, from any cells. */
#include "cells.h"
#include "pointwise.h"

#include <stdlib.h>

enum {
    BLOCKS = 16, /* of pairs, that pass through a stage together */
    CHUNK = 512, /* particles that take all their collisions in a row, while they are in the cache */
};

typedef struct {
    const rp_collision *collision;
    int count;
    rp_coulomb_pair blocks[BLOCKS];
    rp_collider *both[BLOCKS * RP_LANES][2];
    double shares[BLOCKS * RP_LANES][2];
} pair_batch;

static void collide_batch(pair_batch *batch)
{
    const rp_collision collision = *batch->collision;
    const double inverse_masses[2] = {1.0 / collision.mass[0], -1.0 / collision.mass[1]};
    rp_encounter encounters[BLOCKS];
#define TAKE_STAGE(stage)                                                                                    \
    for (int b = 0; b * RP_LANES < batch->count; b++)                                                        \
        stage(&collision, &batch->blocks[b], &encounters[b]);
    RP_ENCOUNTER_STAGES(TAKE_STAGE)
    for (unsigned n = 0; n < (unsigned)batch->count; n++) {
        const rp_vec3 *gain = &encounters[n / RP_LANES].gain;
        RP_UNROLLED(i, 2) {
            double *u = batch->both[n][i]->u;
            const double factor = batch->shares[n][i] * inverse_masses[i];
            u[0] += factor * gain->x[n % RP_LANES];
            u[1] += factor * gain->y[n % RP_LANES];
            u[2] += factor * gain->z[n % RP_LANES];
        }
    }
    batch->count = 0;
}

RP_HD void add_pair(pair_batch *batch, const rp_pairing *pairing, rp_chosen_pair pair)
{
    const unsigned n = (unsigned)batch->count++, lane = n % RP_LANES;
    rp_coulomb_pair *block = &batch->blocks[n / RP_LANES];
    RP_UNROLLED(i, 2) {
        block->u[i].x[lane] = pair.both[i]->u[0];
        block->u[i].y[lane] = pair.both[i]->u[1];
        block->u[i].z[lane] = pair.both[i]->u[2];
        batch->both[n][i] = pair.both[i];
        batch->shares[n][i] = pair.shares[i];
    }
    block->charges[lane] = pair.charges;
    block->density[lane] = pair.density;
    block->polar_variate[lane] = pair.polar_variate;
    block->azimuth_variate[lane] = pair.azimuth_variate;
    block->b_max[lane] = pairing->b_max;
    block->largest_cross_section[lane] = pairing->largest_cross_section;
    if (batch->count == BLOCKS * RP_LANES)
        collide_batch(batch);
}

/* Round after round, until the cell with the most unequal lists is done. */
static void collide_pairings(rp_pairing *pairings, int count, rp_collider *all, pair_batch *batch)
{
    for (int round = 0; count > 0; round++) {
        int unfinished = 0;
        for (int cell = 0; cell < count; cell++) {
            const rp_pairing pairing = pairings[cell];
            const int first = round * pairing.fewest, end = (int)rp_min(first + pairing.fewest, pairing.most);
            for (int n = first; n < end; n++)
                add_pair(batch, &pairing, rp_choose_pair(&pairing, all, n, n - first));
            pairings[unfinished] = pairing;
            unfinished += end < pairing.most;
        }
        count = unfinished;
        collide_batch(batch);
    }
}

/* Consecutive cells. Their members are consecutive too. */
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
        }
    for (const int *member = cells.groups->members;
         collision->corrects && member < cells.end[-1].members + cells.end[-1].count; member++)
        memcpy(lists->before[*member], lists->colliders[*member].u, sizeof *lists->before);
    collide_pairings(pairings, count, lists->colliders, batch);
    for (int cell = 0; collision->corrects && cell < count; cell++)
        rp_cpu_conserve(collision, lists->colliders, (const double(*)[3])lists->before, paired[cell]);
}

static void collide_tile(const rp_collisions *collisions, const rp_cell_lists *lists, pair_batch *batch)
{
    const rp_cell_group *end = lists->groups + lists->group_count;
    for (chunk cells = {lists->groups, lists->groups}; cells.end < end; cells.groups = cells.end) {
        while (cells.end < end && cells.end->members - cells.groups->members < CHUNK)
            for (int species = 0; species < collisions->species_count; species++, cells.end++)
                if (cells.end->count > 0)
                    rp_find_cell_moments(collisions, species, lists->colliders, cells.end);
        for (batch->collision = collisions->items; batch->collision < collisions->items + collisions->count;
             batch->collision++)
            for (int pass = 0; pass < batch->collision->passes; pass++)
                take_pass(collisions, pass, lists, cells, batch);
    }
}

/* Returns the guests in the order of their tiles. Those of tile t end at ends[t]. */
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
