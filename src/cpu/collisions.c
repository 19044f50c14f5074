/* collisions.c: binary collisions, tile by tile. The SIMD lanes are independent pairs, from any cells. */
#include "cells.h"
#include "pointwise.h"

#include <stdlib.h>

enum { BATCH_PAIRS = RP_PAIR_BATCH * RP_LANES };

/* Pairs that wait to be collided together. The arrays have room for a vector's overhang. */
typedef struct {
    const rp_collision *collision;
    rp_collider *all;
    uint64_t salt;
    int count;
    int members[2][BATCH_PAIRS + RP_LANES];
    double density_per_weight[BATCH_PAIRS + RP_LANES], b_max[BATCH_PAIRS + RP_LANES],
        largest_cross_section[BATCH_PAIRS + RP_LANES];
} pair_batch;

/* Spare lanes repeat the last pair, and so store the same momenta once more. */
static void fill_spare_lanes(pair_batch *batch)
{
    const int count = batch->count;
    RP_UNROLLED(side, 2) {
        const int last = batch->members[side][count - 1];
        RP_UNROLLED(lane, RP_LANES)
            batch->members[side][count + lane] = last;
    }
    double *const columns[] = {batch->density_per_weight, batch->b_max, batch->largest_cross_section};
    RP_UNROLLED(n, RP_LENGTH(columns))
        rp_store_lanes(columns[n] + count, rp_splat(columns[n][count - 1]), RP_LANES);
}

static void collide_batch(pair_batch *batch)
{
    const rp_collision collision = *batch->collision;
    const int vectors = (int)rp_divide_up(batch->count, RP_LANES);
    if (batch->count % RP_LANES != 0)
        fill_spare_lanes(batch);
    rp_particle_pair pairs[RP_PAIR_BATCH];
    rp_partners partners[RP_PAIR_BATCH];
    rp_vec3 transfers[RP_PAIR_BATCH];
    for (int v = 0, n = 0; v < vectors; v++, n += RP_LANES) {
        const int *const members[2] = {&batch->members[0][n], &batch->members[1][n]};
        rp_load_pair(batch->all, members, batch->salt, &pairs[v], &partners[v]);
    }
    for (int v = 0, n = 0; v < vectors; v++, n += RP_LANES) {
        pairs[v].b_max = rp_load_lanes(&batch->b_max[n]);
        pairs[v].largest_cross_section = rp_load_lanes(&batch->largest_cross_section[n]);
        rp_draw_for_pair(collision.mass, rp_load_lanes(&batch->density_per_weight[n]), &pairs[v],
                         &partners[v]);
    }
    rp_run_pair_op(&collision.op, collision.mass, pairs, vectors, transfers);
    for (int v = 0, n = 0; v < vectors; v++, n += RP_LANES) {
        const int *const members[2] = {&batch->members[0][n], &batch->members[1][n]};
        rp_transfer_momentum(batch->all, members, &pairs[v], &partners[v], transfers[v]);
    }
    batch->count = 0;
}

/* Adds the pairs of the round that starts at member `first` of the longer list. */
RP_HD void add_round(pair_batch *batch, const rp_pairing *pairing, int first)
{
    const int count = (int)rp_min(pairing->fewest, pairing->most - first);
    for (int done = 0; done < count;) {
        const int at = batch->count, taken = (int)rp_min(rp_min(RP_LANES, count - done), BATCH_PAIRS - at);
        RP_UNROLLED(side, 2)
            memcpy(&batch->members[side][at],
                   pairing->lists[side] + done + (side == pairing->longer ? first : 0),
                   sizeof(int[RP_LANES]));
        rp_store_lanes(&batch->density_per_weight[at], rp_splat(pairing->density_per_weight), RP_LANES);
        rp_store_lanes(&batch->b_max[at], rp_splat(pairing->b_max), RP_LANES);
        rp_store_lanes(&batch->largest_cross_section[at], rp_splat(pairing->largest_cross_section), RP_LANES);
        done += taken;
        batch->count = at + taken;
        if (batch->count == BATCH_PAIRS)
            collide_batch(batch);
    }
}

/* Takes one round of every cell at a time, since only the pairs of a round are independent. Cells drop out as
 * they finish. */
static void collide_pairings(rp_pairing *pairings, int count, pair_batch *batch)
{
    for (int round = 0; count > 0; round++) {
        int unfinished = 0;
        for (int cell = 0; cell < count; cell++) {
            const rp_pairing pairing = pairings[cell];
            add_round(batch, &pairing, round * pairing.fewest);
            pairings[unfinished] = pairing;
            unfinished += (round + 1) * pairing.fewest < pairing.most;
        }
        count = unfinished;
        if (batch->count > 0)
            collide_batch(batch);
    }
}

/* The groups of consecutive cells, which take all their collisions in a row, while they are in the cache. */
typedef struct {
    rp_cell_group *groups, *end;
} chunk;

enum { CHUNK_PARTICLES = 512, CHUNK_CELLS = 128, PARTICLES_PER_ROUND = 32 };

static void take_pass(const rp_collisions *collisions, const rp_collision *collision, int pass,
                      const rp_cell_lists *lists, chunk cells)
{
    rp_collider *all = lists->colliders;
    rp_pairing pairings[CHUNK_CELLS];
    const rp_cell_group *corrected[CHUNK_CELLS];
    rp_cell_totals totals[CHUNK_CELLS];
    int count = 0, corrected_count = 0;
    for (const rp_cell_group *cell = cells.groups; cell < cells.end; cell += collisions->species_count) {
        if (!rp_has_pairs(&cell[collision->species[0]], &cell[collision->species[1]]))
            continue;
        pairings[count++] = rp_pair_up(collisions, collision, pass, all, cell);
        if (rp_corrects_cell(collision, cell)) {
            corrected[corrected_count] = cell;
            totals[corrected_count++] = rp_save_cell(collision, all, cell, lists->before);
        }
    }
    pair_batch batch;
    batch.collision = collision;
    batch.all = all;
    batch.salt = rp_salt_of_pass(collision, pass);
    batch.count = 0;
    collide_pairings(pairings, count, &batch);
    for (int n = 0; n < corrected_count; n++) {
        double energies[2];
        rp_restore_momentum(collision, all, corrected[n], totals[n].momentum, energies);
        rp_cpu_restore_energy(collision, all, corrected[n], (const double(*)[3])lists->before, &totals[n],
                              energies);
    }
}

static void collide_chunk(const rp_collisions *collisions, const rp_cell_lists *lists, chunk cells)
{
    for (rp_cell_group *group = cells.groups; group < cells.end; group++)
        if (group->count > 1)
            rp_sort_by_key(lists, group);
    for (rp_cell_group *cell = cells.groups; cell < cells.end; cell += collisions->species_count)
        for (int species = 0; species < collisions->species_count; species++)
            if (cell[species].count > 0)
                rp_find_cell_moments(collisions, species, lists->colliders, &cell[species]);
    for (const rp_collision *each = collisions->items; each < collisions->items + collisions->count; each++)
        for (int pass = 0; pass < each->passes; pass++)
            take_pass(collisions, each, pass, lists, cells);
}

/* Takes whole cells from `first` on. A cell with many particles of one species and few of another has many
 * short rounds, which fill the vectors only together with those of other cells. */
static chunk next_chunk(const rp_collisions *collisions, const rp_cell_lists *lists, rp_cell_group *first)
{
    const int species_count = collisions->species_count;
    const int64_t groups =
        rp_min(lists->groups + lists->group_count - first, (int64_t)CHUNK_CELLS * species_count);
    int64_t wanted = CHUNK_PARTICLES;
    rp_cell_group *cell = first;
    for (; cell < first + groups && cell->members - first->members < wanted; cell += species_count) {
        int64_t most = 0, fewest = INT32_MAX;
        for (const rp_cell_group *group = cell; group < cell + species_count; group++) {
            most = rp_max(most, group->count);
            fewest = rp_min(fewest, group->count > 0 ? group->count : fewest);
        }
        if (most * PARTICLES_PER_ROUND > wanted * fewest)
            wanted = most * PARTICLES_PER_ROUND / fewest;
    }
    return (chunk){first, cell};
}

/* If the tile `is_shared`, threads that have run out of tiles take some of its chunks. */
static void collide_tile(const rp_collisions *collisions, const rp_cell_lists *lists, bool is_shared)
{
    for (rp_cell_group *first = lists->groups; first < lists->groups + lists->group_count;) {
        const chunk cells = next_chunk(collisions, lists, first);
#pragma omp task if (is_shared)
        collide_chunk(collisions, lists, cells);
        first = cells.end;
    }
#pragma omp taskwait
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
    int64_t particles = 0;
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        particles += rp_count_colliders(&pic->tiles[tile], collisions);
    const int64_t fair_share = pic->worker_count > 1
                                   ? rp_max(particles / pic->worker_count / 4, 4 * (int64_t)CHUNK_PARTICLES)
                                   : INT64_MAX;
#pragma omp parallel
    {
        rp_cell_lists lists = {0};
#pragma omp for schedule(dynamic) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++) {
            const int64_t first = tile > 0 ? ends[tile - 1] : 0;
            rp_list_cells(pic, &pic->tiles[tile], collisions, sorted + first, ends[tile] - first, &lists);
            if (lists.count > 1)
                collide_tile(collisions, &lists, lists.count > fair_share);
            rp_return_momenta(pic, &lists);
        }
        rp_release_cell_lists(&lists);
    }
    free(sorted);
    free(ends);
}
