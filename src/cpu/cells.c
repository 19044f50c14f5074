/* cells.c: listing a tile's particles by cell, for collisions.
 *
 * With an even shape order a bin covers parts of two cells along each axis. So particles in the lower half of
 * a tile's first bins lie in another tile's cells, and go there as ghost particles. */
#include "cells.h"

#include <omp.h>
#include <stdlib.h>

enum { SHIFT_TO_SORT_KEY = 64 - RP_SORT_KEY_BITS, PREFETCH_AHEAD = 32 };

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
    void *const arrays[] = {lists->colliders, lists->before,        lists->members,
                            lists->keys,      lists->spare_numbers, lists->spare_keys};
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
    if (count < lists->capacity) /* list_block writes one collider more */
        return;
    if (count > INT32_MAX / 2)
        rp_die("more than 2^30 particles collide in a few cells.");
    release_arrays(lists);
    const int64_t room = count + count / 4 + 1;
    lists->capacity = room;
    lists->colliders = rp_allocate_aligned(room, sizeof *lists->colliders);
    lists->before = rp_allocate_aligned(corrects ? room : 0, sizeof *lists->before);
    lists->members = rp_allocate_aligned(room + RP_LIST_PADDING, sizeof *lists->members);
    lists->keys = rp_allocate_aligned(room + RP_LIST_PADDING, sizeof *lists->keys);
    lists->spare_numbers = rp_allocate_aligned(room, sizeof *lists->spare_numbers);
    lists->spare_keys = rp_allocate_aligned(room + RP_LIST_PADDING, sizeof *lists->spare_keys);
}

typedef struct {
    const rp_pic *pic;
    const rp_collisions *collisions;
    rp_cell_lists *lists;
    int species;
} lister;

static void list_block(const rp_block_view *block, void *context)
{
    const lister *self = context;
    const rp_cell_lists lists = *self->lists;
    const int charge_attribute = self->pic->model->species[self->species].charge_attribute;
    const rp_real *attributes = block->attributes;
    rp_mask cells;
    const unsigned listed = rp_mask_bits(find_cells(self->pic, block, &cells));
    const rp_collider_lanes some = rp_colliders_of(
        self->collisions, self->species, block->momentum, attributes[RP_WEIGHT],
        charge_attribute ? attributes[charge_attribute] : rp_splat(1.0), (rp_bits)attributes[RP_ID]);
    const int64_t first = (intptr_t)rp_origin_of(self->pic, block, 0),
                  stride = (intptr_t)rp_origin_of(self->pic, block, 1) - first;
    const rp_mask groups = cells * self->collisions->species_count + self->species;
    const rp_bits keys = some.key >> SHIFT_TO_SORT_KEY;
    rp_real words[RP_COLLIDER_WORDS] = {some.u.x,
                                        some.u.y,
                                        some.u.z,
                                        some.weight,
                                        some.charge,
                                        (rp_real)some.key,
                                        (rp_real)(first + stride * rp_lane_numbers()),
                                        (rp_real)groups};
    RP_UNROLLED(part, RP_COLLIDER_WORDS / RP_LANES)
        rp_transpose(&words[(int64_t)part * RP_LANES]);
    int count = lists.count;
    RP_UNROLLED(lane, RP_LANES) {
        RP_UNROLLED(part, RP_COLLIDER_WORDS / RP_LANES)
            memcpy((char *)&lists.colliders[count] + part * sizeof(rp_real), &words[part * RP_LANES + lane],
                   sizeof(rp_real));
        __builtin_prefetch(&lists.colliders[count + PREFETCH_AHEAD], 1);
        lists.spare_numbers[count] = (int)groups[lane];
        lists.spare_keys[count] = (uint32_t)keys[lane];
        count += (int)(listed >> lane & 1U);
    }
    self->lists->count = count;
}

static void list_ghost(const lister *self, rp_packed_particle *ghost)
{
    const int charge_attribute = self->pic->model->species[ghost->species].charge_attribute;
    const double *attributes = rp_attributes_of(ghost), *u = attributes + RP_MOMENTUM;
    const rp_collider_lanes lanes = rp_colliders_of(
        self->collisions, ghost->species, (rp_vec3){rp_splat(u[0]), rp_splat(u[1]), rp_splat(u[2])},
        rp_splat(attributes[RP_WEIGHT]), rp_splat(charge_attribute ? attributes[charge_attribute] : 1.0),
        (rp_bits){rp_id_at(&attributes[RP_ID])});
    const int64_t group =
        (int64_t)rp_cpu_bin_of(self->pic, ghost) * self->collisions->species_count + ghost->species;
    self->lists->colliders[self->lists->count] = rp_collider_in_lane(&lanes, 0, (intptr_t)attributes, group);
    self->lists->spare_numbers[self->lists->count] = (int)group;
    self->lists->spare_keys[self->lists->count++] = (uint32_t)(lanes.key[0] >> SHIFT_TO_SORT_KEY);
}

/* Gives each group its stretch of the members, and fills that from its end. */
static void fill_groups(rp_cell_lists lists)
{
    for (int n = 0; n < lists.count; n++)
        lists.groups[lists.spare_numbers[n]].count++;
    int *stretch_end = lists.members;
    for (rp_cell_group *group = lists.groups; group < lists.groups + lists.group_count; group++) {
        stretch_end += group->count;
        group->members = stretch_end;
    }
    for (int n = 0; n < lists.count; n++) {
        int *member = --lists.groups[lists.spare_numbers[n]].members;
        *member = n;
        lists.keys[member - lists.members] = lists.spare_keys[n];
    }
}

int64_t rp_count_colliders(const rp_tile *tile, const rp_collisions *collisions)
{
    int64_t count = 0;
    for (int species = 0; species < collisions->species_count; species++)
        count += collisions->species[species].takes_part ? rp_count_in_tile(&tile->particles[species]) : 0;
    return count;
}

void rp_list_cells(const rp_pic *pic, const rp_tile *tile, const rp_collisions *collisions,
                   rp_packed_particle *const *ghosts, int64_t ghost_count, rp_cell_lists *lists)
{
    const int64_t count = ghost_count + rp_count_colliders(tile, collisions);
    lists->count = lists->own_count = 0;
    if (count < 2)
        return;
    const int64_t cells = (int64_t)pic->tile_side[0] * pic->tile_side[1] * pic->tile_side[2];
    make_room(lists, cells * collisions->species_count, count, collisions->corrects);
    lister self = {pic, collisions, lists, 0};
    for (; self.species < collisions->species_count; self.species++)
        if (collisions->species[self.species].takes_part)
            pic->kernels->visit(pic, tile, self.species, &(rp_kick){0}, list_block, &self);
    lists->own_count = lists->count;
    for (int64_t ghost = 0; ghost < ghost_count; ghost++)
        list_ghost(&self, ghosts[ghost]);
    fill_groups(*lists);
}

/* NOLINTBEGIN(performance-no-int-to-ptr): places are addresses, which pass through vectors as integers. */
void rp_return_momenta(const rp_pic *pic, const rp_cell_lists *lists)
{
    const rp_collider *one = lists->colliders;
    for (int n = 0; n < lists->own_count; n++, one++)
        rp_store_momentum(pic, (void *)(intptr_t)one->place, one->u);
    for (int n = lists->own_count; n < lists->count; n++, one++)
        memcpy((double *)(intptr_t)one->place + RP_MOMENTUM, one->u, sizeof one->u);
}
/* NOLINTEND(performance-no-int-to-ptr) */
