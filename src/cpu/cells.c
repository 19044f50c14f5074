/* cells.c: listing a tile's particles by cell, for collisions.
 *
 * With an even shape order a bin covers parts of two cells along each axis. So particles in the lower half of
 * a tile's first bins lie in another tile's cells, and go there as ghost particles. */
#include "cells.h"

#include <omp.h>
#include <stdlib.h>

enum { BUCKET = 16 }; /* keys, on average */

/* Finds the cells of a block's particles, numbered like the tile's bins. Returns the lanes whose cells are in
 * the tile. */
RP_HD rp_mask find_cells(const rp_pic *pic, const rp_block_view *block, rp_mask *cells)
{
    rp_mask inside = block->live;
    *cells = block->bins;
    if (pic->model->order % 2)
        return inside;
    int bit = 0;
    for (int axis = 0; axis < pic->mesh->grid.dims; axis++) {
        const rp_mask is_low = block->attributes[RP_FRACTION + axis] < 0.5;
        const int64_t first = (block->tile->bins.lo[axis] - block->tile->corner[axis]) << bit;
        inside &= ~is_low | ((block->bins & (pic->tile_side[axis] - 1) << bit) > first);
        *cells -= is_low & (1 << bit);
        bit += __builtin_ctz((unsigned)pic->tile_side[axis]);
    }
    return inside;
}

typedef struct {
    rp_pic *pic;
    int species;
    rp_particle_buffer *ghosts;
} exporter;

/* Exports the particles whose cells are in another tile. A ghost's RP_ORIGIN is the address of its
 * original. */
static void export_block(const rp_block_view *block, void *context)
{
    exporter *self = context;
    const rp_grid *grid = &self->pic->mesh->grid;
    rp_mask cells;
    for (unsigned lanes = rp_mask_bits(block->live & ~find_cells(self->pic, block, &cells)); lanes;
         lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        rp_packed_particle *ghost = rp_buffer_extend(self->ghosts, 1);
        rp_cpu_pack_particle(self->pic, block, lane, self->species, ghost);
        int64_t cell[3];
        rp_tile_bin(self->pic, block->tile, block->bins[lane], cell);
        for (int axis = 0; axis < grid->dims && axis < 3; axis++)
            cell[axis] = rp_wrapped_cell(grid, self->pic->model->order, axis, cell[axis],
                                         block->attributes[RP_FRACTION + axis][lane]);
        rp_place_particle(ghost, grid, cell);
        const void *origin = rp_origin_of(self->pic, block, lane);
        memcpy(&rp_attributes_of(ghost)[RP_ORIGIN], &origin, sizeof origin);
    }
}

void rp_cpu_export_ghosts(rp_pic *pic, const rp_collisions *collisions, rp_particle_buffer *ghosts)
{
#pragma omp parallel
    {
        exporter self = {.pic = pic, .ghosts = &pic->workers[omp_get_thread_num()].leaving_tile};
#pragma omp for schedule(dynamic, 4) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++)
            for (self.species = 0; self.species < collisions->species_count; self.species++)
                if (collisions->species[self.species].takes_part &&
                    rp_count_in_tile(&pic->tiles[tile].particles[self.species]))
                    pic->kernels->visit(pic, &pic->tiles[tile], self.species, &(rp_kick){0}, export_block,
                                        &self);
#pragma omp critical
        rp_buffer_append(ghosts, self.ghosts);
        self.ghosts->count = 0;
    }
}

void rp_cpu_import_ghosts(rp_pic *pic, const rp_particle_buffer *ghosts)
{
#pragma omp parallel for schedule(static) if (ghosts->count > RP_ARRIVALS_WORTH_THREADS)
    for (int64_t i = 0; i < ghosts->count; i++) {
        const double *attributes = rp_attributes_of(rp_particle_at(ghosts, i));
        void *origin = NULL;
        memcpy(&origin, &attributes[RP_ORIGIN], sizeof origin);
        rp_store_momentum(pic, origin, &attributes[RP_MOMENTUM]);
    }
}

static void release_arrays(const rp_cell_lists *lists)
{
    void *const arrays[] = {lists->colliders, lists->origins, lists->before,     lists->members,
                            lists->bucketed,  lists->keys,    lists->bucket_ends};
    for (int i = 0; i < RP_LENGTH(arrays); i++)
        free(arrays[i]);
}

void rp_release_cell_lists(const rp_cell_lists *lists)
{
    release_arrays(lists);
    free(lists->groups);
}

static void make_room(rp_cell_lists *lists, int64_t groups, int64_t count, bool corrects)
{
    lists->group_count = groups;
    if (!lists->groups)
        lists->groups = rp_allocate(groups, sizeof *lists->groups);
    memset(lists->groups, 0, (size_t)groups * sizeof *lists->groups);
    lists->count = 0;
    if (count <= lists->capacity)
        return;
    if (count > INT32_MAX / 2)
        rp_die("more than 2^30 particles collide in a few cells.");
    release_arrays(lists);
    const int64_t room = count + count / 4;
    lists->capacity = room;
    lists->colliders = rp_allocate_aligned(room, sizeof *lists->colliders);
    lists->origins = rp_allocate_aligned(room, sizeof *lists->origins);
    lists->before = rp_allocate_aligned(corrects ? room : 0, sizeof *lists->before);
    lists->members = rp_allocate_aligned(room, sizeof(int));
    lists->bucketed = rp_allocate_aligned(room, sizeof(int));
    lists->keys = rp_allocate_aligned(room + RP_LANES, sizeof *lists->keys);
    lists->bucket_ends = rp_allocate_aligned(room / BUCKET + 2, sizeof(int));
}

typedef struct {
    const rp_pic *pic;
    const rp_collisions *collisions;
    rp_cell_lists *lists;
    int species;
} lister;

/* The particle's attribute a is at [a * stride]. */
RP_HD void add_collider(const lister *self, const double *particle, int64_t stride, void *origin,
                        int64_t cell)
{
    rp_cell_lists *lists = self->lists;
    const int charge_attribute = self->pic->model->species[self->species].charge_attribute,
              group = (int)cell * self->collisions->species_count + self->species;
    lists->colliders[lists->count] =
        rp_collider_of(self->collisions, self->species, charge_attribute, particle, stride);
    lists->origins[lists->count++] = (struct rp_origin){origin, group, .is_ghost = stride == 1};
    lists->groups[group].count++;
}

static void list_block(const rp_block_view *block, void *context)
{
    const lister *self = context;
    rp_mask cells;
    for (unsigned lanes = rp_mask_bits(find_cells(self->pic, block, &cells)); lanes; lanes &= lanes - 1)
        add_collider(self, (double *)block->attributes + __builtin_ctz(lanes), RP_LANES,
                     rp_origin_of(self->pic, block, __builtin_ctz(lanes)), cells[__builtin_ctz(lanes)]);
}

/* Sorts a few members by counting, for each, the keys that are less than its own, which takes no branches. No
 * two keys are equal, and the keys that follow the list in memory are greater than all of its own. */
static void sort_few(const int64_t *keys, const int *from, int count, int *to)
{
    for (int n = 0; n < count; n++) {
        int place = 0;
        for (int other = 0; other < count; other += RP_LANES) {
            rp_mask others;
            memcpy(&others, keys + other, sizeof others);
            place += __builtin_popcount(rp_mask_bits(others < keys[n]));
        }
        to[place] = from[n];
    }
}

/* Flips the key's top bit, because AVX2 compares only signed integers. */
static void put_key(const rp_cell_lists *lists, int place, int member)
{
    lists->keys[place] = (int64_t)(lists->colliders[member].key ^ UINT64_C(1) << 63);
    lists->bucketed[place] = member;
}

/* Sorts a group's members. The keys are uniform, so bucketing by their top bits makes this take linear
 * time. */
static void sort_by_key(const rp_cell_lists *lists, const rp_cell_group *group)
{
    const uint64_t buckets = (uint64_t)(group->count + BUCKET - 1) / BUCKET;
    RP_UNROLLED(lane, RP_LANES)
        lists->keys[group->count + lane] = INT64_MAX;
    if (buckets <= 2) {
        for (int n = 0; n < group->count; n++)
            put_key(lists, n, group->members[n]);
        sort_few(lists->keys, lists->bucketed, group->count, group->members);
        return;
    }
    int *ends = lists->bucket_ends;
    memset(ends, 0, (buckets + 1) * sizeof *ends);
    for (int n = 0; n < group->count; n++)
        ends[1 + ((lists->colliders[group->members[n]].key >> 32) * buckets >> 32)]++;
    for (uint64_t bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (int n = 0; n < group->count; n++)
        put_key(lists, ends[(lists->colliders[group->members[n]].key >> 32) * buckets >> 32]++,
                group->members[n]);
    for (int bucket = 0; bucket < (int)buckets; bucket++) {
        const int start = bucket > 0 ? ends[bucket - 1] : 0;
        sort_few(lists->keys + start, lists->bucketed + start, ends[bucket] - start, group->members + start);
    }
}

/* Gives each group its stretch of the members, fills that from its end, and sorts it. */
static void fill_groups(const rp_cell_lists *lists)
{
    rp_cell_group *end = lists->groups + lists->group_count;
    int *stretch_end = lists->members;
    for (rp_cell_group *group = lists->groups; group < end; group++) {
        stretch_end += group->count;
        group->members = stretch_end;
    }
    for (int n = 0; n < lists->count; n++) {
        rp_cell_group *group = &lists->groups[lists->origins[n].group];
        group->members--;
        group->members[0] = n;
    }
    for (rp_cell_group *group = lists->groups; group < end; group++)
        if (group->count > 1)
            sort_by_key(lists, group);
}

void rp_list_cells(const rp_pic *pic, const rp_tile *tile, const rp_collisions *collisions,
                   rp_packed_particle *const *ghosts, int64_t ghost_count, rp_cell_lists *lists)
{
    int64_t count = ghost_count;
    for (int species = 0; species < collisions->species_count; species++)
        count += collisions->species[species].takes_part ? rp_count_in_tile(&tile->particles[species]) : 0;
    lists->count = 0;
    if (count < 2)
        return;
    const int64_t cells = (int64_t)pic->tile_side[0] * pic->tile_side[1] * pic->tile_side[2];
    make_room(lists, cells * collisions->species_count, count, collisions->corrects);
    lister self = {pic, collisions, lists, 0};
    for (; self.species < collisions->species_count; self.species++)
        if (collisions->species[self.species].takes_part)
            pic->kernels->visit(pic, tile, self.species, &(rp_kick){0}, list_block, &self);
    for (rp_packed_particle *const *ghost = ghosts; ghost < ghosts + ghost_count; ghost++) {
        self.species = (*ghost)->species;
        add_collider(&self, rp_attributes_of(*ghost), 1, rp_attributes_of(*ghost),
                     rp_cpu_bin_of(pic, *ghost));
    }
    fill_groups(lists);
}

void rp_return_momenta(const rp_pic *pic, const rp_cell_lists *lists)
{
    for (int n = 0; n < lists->count; n++)
        if (lists->origins[n].is_ghost)
            memcpy((double *)lists->origins[n].particle + RP_MOMENTUM, lists->colliders[n].u,
                   3 * sizeof(double));
        else
            rp_store_momentum(pic, lists->origins[n].particle, lists->colliders[n].u);
}
