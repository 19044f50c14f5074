/* levels.c: the arrays and ghost exchanges of each level, and regridding. */
#include "spacetime.h"

#include <stdlib.h>
#include <string.h>

enum { X = 1, Y = 2, Z = 4 };
#define TENSOR 0, X | Y, X | Z, 0, Y | Z, 0
const unsigned rp_z4c_odd_axes[RP_Z4C_VARIABLES] = {0, TENSOR, 0, TENSOR, 0, X, Y, Z, 0, X, Y, Z};

double *rp_allocate_level_array(const rp_spacetime *self, const rp_level *level)
{
    rp_device *device = self->run->device;
    return device->allocate(device, (size_t)(RP_Z4C_VARIABLES * level->component_stride) * sizeof(double));
}

rp_cell_blocks rp_own_cells(rp_device *device, const rp_level *level, const rp_box *regions,
                            int64_t region_count)
{
    rp_cell_blocks list = {0};
    RP_SCOPED rp_cell_block *blocks = NULL;
    int64_t capacity = 0;
    for (const rp_block *patch = level->patches; patch < level->patches + level->patch_count; patch++)
        for (int64_t region = 0; region < region_count && patch->rank == level->rank; region++) {
            const rp_box cells = rp_box_intersection(patch->box, regions[region]);
            if (rp_box_volume(cells) == 0)
                continue;
            blocks = rp_reserve(blocks, &capacity, list.count + 1, sizeof *blocks);
            rp_cell_block *block = &blocks[list.count++];
            block->start = rp_block_index(patch, cells.lo);
            for (int axis = 0; axis < 3; axis++) {
                block->stride[axis] = patch->stride[axis];
                block->size[axis] = (int)(cells.hi[axis] - cells.lo[axis]);
                block->cell[axis] = rp_centred_index(&level->space, axis, cells.lo[axis]);
            }
            list.largest = rp_max(list.largest, rp_box_volume(cells));
        }
    list.items = rp_copy_to_device(device, blocks, list.count, sizeof *blocks);
    return list;
}

/* The Sommerfeld boundary is as many cells thick as the ghost zone, so no stencil leaves the domain. */
static void prepare_level(const rp_spacetime *self, rp_level_state *state)
{
    const rp_level *level = &state->level;
    const rp_box interior = rp_box_grown(rp_domain_cells(&level->space), -level->ghosts);
    RP_SCOPED rp_boxes layers = {0};
    rp_boxes_add(&layers, rp_stored_cells(&level->space));
    rp_boxes_subtract(&layers, interior);
    state->interior = rp_own_cells(self->run->device, level, &interior, 1);
    state->boundary = rp_own_cells(self->run->device, level, layers.items, layers.count);
    state->first = rp_allocate_level_array(self, level);
    state->second = rp_allocate_level_array(self, level);
    state->ghosts = rp_level_ghost_exchange(&self->fields, level);
}

static void uncouple(rp_level_state *state)
{
    rp_coupling_release(&state->prolongation);
    rp_coupling_release(&state->restriction);
}

/* Plans the prolongation and restriction between a level and the next coarser one. */
static void couple(rp_spacetime *self, int index)
{
    rp_level_state *state = &self->levels[index];
    const rp_level *coarse = &state[-1].level, *fine = &state->level;
    uncouple(state);
    state->prolongation = rp_prolongation(&self->fields, coarse, fine, fine, fine->ghosts, RP_TIME_LEVELS);
    state->restriction = rp_restriction(&self->fields, coarse, fine);
}

static rp_level_state new_level(const rp_spacetime *self, int index)
{
    const rp_space space = rp_refined_space(self->config->mesh.space, index);
    rp_level_state state = {.level =
                                rp_level_create(&space, &self->plans[index],
                                                rp_z4c_ghosts(self->config->model.order), self->run->comm)};
    state.values = rp_allocate_level_array(self, &state.level);
    return state;
}

static void release_level(rp_device *device, rp_level_state *state)
{
    uncouple(state);
    rp_exchange_destroy(state->ghosts);
    void *const arrays[] = {state->values, state->first, state->second, (void *)state->interior.items,
                            (void *)state->boundary.items};
    for (int i = 0; i < RP_LENGTH(arrays); i++)
        device->release(device, arrays[i]);
    for (int i = 0; i < RP_KEPT_ARRAYS; i++)
        device->release(device, state->kept[i]);
    rp_level_release(&state->level);
    *state = (rp_level_state){0};
}

rp_status rp_build_levels(rp_spacetime *self)
{
    const rp_comm *comm = self->run->comm;
    const rp_memory_need need = rp_relativity_memory(self->config, self->plans, comm->size, comm->threads);
    const char *key = self->config->mesh.level_count ? self->config->mesh.size_key : "punctures.resolution";
    RP_TRY(rp_check_memory(self->run, need,
                           rp_relativity_least_memory(self->config, self->plans) / comm->size, key, "cells"));
    for (int index = 0; index < RP_MAX_LEVELS && self->plans[index].box_count; index++) {
        self->levels[self->level_count++] = new_level(self, index);
        prepare_level(self, &self->levels[index]);
        if (index > 0)
            couple(self, index);
    }
    return RP_OK;
}

void rp_release_levels(rp_spacetime *self)
{
    while (self->level_count > 0)
        release_level(self->run->device, &self->levels[--self->level_count]);
}

/* Regrids one level. Its new cells are prolonged from the coarser level, which has already moved. */
static void move_level(rp_spacetime *self, int index)
{
    rp_level_state *old = &self->levels[index];
    rp_device *device = self->run->device;
    device->release(device, old->first);
    device->release(device, old->second);
    old->first = old->second = NULL;
    rp_level_state moved = new_level(self, index);
    rp_exchange *copy = rp_level_regrid_copy(&self->fields, &old->level, &moved.level);
    rp_exchange_run(copy, moved.values, old->values);
    rp_exchange_destroy(copy);
    if (index > 0) {
        rp_coupling gain = rp_prolongation(&self->fields, &old[-1].level, &moved.level, &old->level, 0, 1);
        rp_store_coarse_stage(&gain, 0, old[-1].values);
        rp_prolong(&gain, NULL, moved.values);
        rp_coupling_release(&gain);
    }
    release_level(device, old);
    prepare_level(self, &moved);
    rp_exchange_run(moved.ghosts, moved.values, moved.values);
    *old = moved;
}

void rp_regrid(rp_spacetime *self)
{
    rp_replan_levels(self->config, &self->tracks, self->run->comm->size, (int64_t)self->clock.phase,
                     self->plans);
    while (self->level_count > 0 && self->plans[self->level_count - 1].box_count == 0)
        release_level(self->run->device, &self->levels[--self->level_count]);
    bool coarser_moved = false;
    for (int index = 0; index < self->level_count; index++) {
        const bool moves =
            memcmp(&self->plans[index], &self->levels[index].level.plan, sizeof(rp_level_plan)) != 0;
        if (moves)
            move_level(self, index);
        if (index > 0 && (moves || coarser_moved))
            couple(self, index);
        coarser_moved = moves;
    }
    self->has_all_ghosts = false;
}

void rp_exchange_all_levels(rp_spacetime *self)
{
    for (rp_level_state *state = self->levels; state < self->levels + self->level_count; state++)
        rp_exchange_run(state->ghosts, state->values, state->values);
}

void rp_complete_ghosts(rp_spacetime *self)
{
    for (int index = 1; index < self->level_count && !self->has_all_ghosts; index++) {
        rp_level_state *state = &self->levels[index];
        const double done = rp_step_fraction(self, index - 1);
        double mix[RP_TIME_LEVELS - 1];
        rp_stage_mix(done, 1.0, 0, mix);
        if (done == 0.0)
            rp_store_coarse_stage(&state->prolongation, 0, state[-1].values);
        rp_prolong(&state->prolongation, mix, state->values);
    }
    self->has_all_ghosts = true;
}

const double *rp_host_view(const rp_spacetime *self, const rp_level_state *state, const double *array,
                           int count)
{
    rp_device *device = self->run->device;
    if (device->is_host)
        return array;
    double *copy = rp_allocate_aligned(count * state->level.component_stride, sizeof *copy);
    device->download(device, copy, array, (size_t)(count * state->level.component_stride) * sizeof *copy);
    return copy;
}

void rp_end_view(const rp_spacetime *self, const double *view)
{
    if (!self->run->device->is_host)
        free((void *)view);
}
