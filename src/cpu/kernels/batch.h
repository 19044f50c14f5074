/* batch.h: walking through a tile's particles a few blocks at a time.
 *
 * A batch runs on from row to row and from species to species. So the stages' loops nearly always have the
 * same length, and are long enough to hide the latency of a push, however few particles a bin holds. */
#pragma once
#include "precision.h"
#include "prefetch.h"

typedef struct {
    int count;                     /* blocks */
    int list_count;                /* particles; 0 if the blocks are from rows */
    const prefetch_plan *prefetch; /* NULL unless fields are to be prefetched along with this batch */
    rp_real *block[BATCH];
    int species[BATCH];
    int first_bin[BATCH], slot[BATCH]; /* in rows */
    rp_mask bins[BATCH], live[BATCH];
} block_batch;

/* A step takes only the species that move, unless the window shifts, which moves all of them relative to the
 * grid. */
enum { PUSHED_SPECIES = -1, ALL_SPECIES = -2 };

/* A cursor goes through the rows in order, through the species in each row, and through their slots from the
 * top down. */
typedef struct {
    const rp_pic_model *model;
    const rp_tile *tile;
    const int *attributes;          /* [species] as stored */
    int only_species;               /* a species, or PUSHED_SPECIES or ALL_SPECIES */
    int first_species, end_species; /* those outside have no wanted rows */
    int first_bin, species, slots_left;
} row_cursor;

typedef int row_counts __attribute__((vector_size(RP_LANES * sizeof(int)), aligned(sizeof(int))));

RP_HD bool is_wanted(const row_cursor *cursor, int species)
{
    if (cursor->only_species == PUSHED_SPECIES)
        return cursor->model->species[species].pushed ||
               cursor->model->species[species].has_prescribed_motion;
    return cursor->only_species == ALL_SPECIES || species == cursor->only_species;
}

RP_HD row_cursor start_of_rows(const rp_pic *pic, const rp_tile *tile, int only_species)
{
    const rp_pic_model *model = pic->model;
    row_cursor cursor = {model, tile, pic->stored_attributes, only_species, .first_bin = TILE_BINS};
    for (int species = model->species_count - 1; species >= 0; species--)
        if (is_wanted(&cursor, species) && tile->particles[species].binned) {
            cursor.end_species = (int)rp_max(cursor.end_species, species + 1);
            cursor.first_species = species;
            cursor.first_bin = 0;
        }
    cursor.species = cursor.first_species - 1;
    return cursor;
}

/* The number of a row's blocks that hold a particle. */
RP_HD int row_height(const int *counts)
{
    int height = 0;
    RP_UNROLLED(lane, RP_LANES)
        height = counts[lane] > height ? counts[lane] : height;
    return height;
}

RP_HD void step_to_next_stack(row_cursor *cursor)
{
    if (++cursor->species == cursor->end_species) {
        cursor->species = cursor->first_species;
        cursor->first_bin += RP_LANES;
    }
    if (cursor->first_bin < TILE_BINS && is_wanted(cursor, cursor->species)) {
        const int *start =
            &cursor->tile->particles[cursor->species].row_start[(unsigned)cursor->first_bin / RP_LANES];
        cursor->slots_left = start[1] - start[0];
    }
}

/* Fills a batch with the next blocks of the rows. After the last row it leaves the batch empty. */
STAGE void take_from_rows(row_cursor *position, block_batch *batch)
{
    row_cursor cursor = *position;
    int count = 0;
    while (count < BATCH && cursor.first_bin < TILE_BINS) {
        if (cursor.slots_left == 0) {
            step_to_next_stack(&cursor);
            continue;
        }
        const int attributes = cursor.attributes[cursor.species];
        const rp_particle_tile *particle_tile = &cursor.tile->particles[cursor.species];
        const rp_mask counts =
            __builtin_convertvector(*(const row_counts *)&particle_tile->counts[cursor.first_bin], rp_mask);
        rp_real *bottom = (rp_real *)rp_binned_particle(particle_tile, attributes, cursor.first_bin, 0);
        while (cursor.slots_left && !rp_mask_bits(counts >= cursor.slots_left))
            cursor.slots_left--;
        for (const int end = (int)rp_min(BATCH, count + cursor.slots_left); count < end; count++) {
            const int slot = --cursor.slots_left;
            batch->block[count] = bottom + (int64_t)slot * attributes;
            batch->species[count] = cursor.species;
            batch->first_bin[count] = cursor.first_bin;
            batch->slot[count] = slot;
            batch->bins[count] = cursor.first_bin + rp_lane_numbers();
            batch->live[count] = counts > slot;
        }
    }
    batch->count = count;
    batch->list_count = 0;
    *position = cursor;
}

/* Fills a batch from a list whose blocks have `width` vectors, starting at particle `first`, a multiple of
 * RP_LANES. */
RP_HD void take_from_list(const rp_particle_list *list, int species, int attributes, int width, int64_t first,
                          block_batch *batch)
{
    batch->list_count = (int)rp_min(LIST_BATCH, list->count - first);
    batch->count = (int)rp_divide_up(batch->list_count, RP_LANES);
    for (int b = 0; b < batch->count; b++) {
        batch->block[b] = (rp_real *)rp_list_particle(list, width, first) + (int64_t)b * width;
        batch->species[b] = species;
        batch->bins[b] = (rp_mask)batch->block[b][attributes];
        batch->live[b] = rp_lane_numbers() < batch->list_count - b * RP_LANES;
    }
    /* Empty lanes take the bin of a particle, around which the fields are at hand. */
    rp_mask *last = &batch->bins[batch->count - 1];
    *last = (*last & batch->live[batch->count - 1]) | ((*last)[0] & ~batch->live[batch->count - 1]);
}

/* Bit p is set for each particle p of a list's batch. */
RP_HD uint64_t particles_of(const block_batch *batch)
{
    return UINT64_MAX >> (64 - batch->list_count);
}

/* Makes `next` stand for the blocks from `first` on, for prefetching alone. They need not all exist. */
RP_HD void aim_at(const rp_real *first, int width, block_batch *next)
{
    RP_UNROLLED(b, BATCH)
        next->block[b] = (rp_real *)first + (int64_t)b * width;
}

RP_HD void aim_at_list(const rp_particle_list *list, int width, int64_t first, block_batch *next)
{
    aim_at(list->blocks + first / RP_LANES * width, width, next);
}

/* Each of three stages prefetches a third of the next batch, since asking for all of it at once would
 * stall. */
RP_HD void prefetch_block(const block_batch *next, int b, int third)
{
    RP_UNROLLED(attribute, BASIC_ATTRIBUTES + 1)
        if (attribute % 3 == third)
            __builtin_prefetch(next->block[b] + attribute, 0, 2);
    if (DIMS > 1 && next->prefetch)
        prefetch_field(next->prefetch, b, third);
}

/* For a batch that skips the deposit, whose stages have the other two thirds. */
RP_HD void prefetch_rest(const block_batch *batch, const block_batch *next)
{
    for (int b = 0; b < batch->count; b++) {
        prefetch_block(next, b, 1);
        prefetch_block(next, b, 2);
    }
}

/* The stages prefetch as many blocks as their own batch has. This asks for the others, up to `count`. */
RP_HD void prefetch_beyond(const block_batch *batch, const block_batch *next, int count)
{
    for (int b = batch->count; b < count; b++)
        RP_UNROLLED(attribute, BASIC_ATTRIBUTES + 1)
            __builtin_prefetch(next->block[b] + attribute, 0, 2);
}

/* Brings a block's momenta, and the fractions of the block after it, from the second-level cache to the
 * first. A long gather would otherwise wait for them. */
RP_HD void prefetch_nearby(const block_batch *batch, int b)
{
    RP_UNROLLED(attribute, RP_WEIGHT + 1)
        __builtin_prefetch(batch->block[b] + attribute);
    RP_UNROLLED(axis, DIMS)
        __builtin_prefetch(batch->block[b + 1 < BATCH ? b + 1 : b] + RP_FRACTION + axis);
}
