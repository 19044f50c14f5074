/* mesh.c: cutting the grid into patches, and laying out their fields. */
#include "rapidity/mesh.h"

#include <stdlib.h>

/* Default patches are long along axis 0, where ghosts cost most. An axis that is at most half as long again
 * is not cut, and in 3D any axis gets the nearest whole number of patches. Small grids get smaller patches,
 * down to the size at which ghosts would outweigh the work, so that a few ranks can share them. */
static const int64_t usual_patch[3][3] = {{4096, 1, 1}, {256, 128, 1}, {64, 32, 32}};
static const int64_t smallest_side[3] = {64, 32, 16};
enum { WANTED_PATCHES = 8, SIDE_MULTIPLE = 8, ROW_PREFERENCE = 3, DOUBLES_PER_LINE = 8 };

static int64_t padded_cells(const rp_grid *grid, int axis)
{
    return grid->pad[axis][0] + grid->cells[axis] + grid->pad[axis][1];
}

static void cut_axis(rp_grid *grid, int axis, int64_t side)
{
    grid->patch_size[axis] = (int)rp_min(side, padded_cells(grid, axis));
    grid->patches[axis] = rp_divide_up(padded_cells(grid, axis), grid->patch_size[axis]);
}

/* Cuts an axis into at most `count` patches of nearly equal size, which hold whole tiles. */
static void cut_axis_into(rp_grid *grid, int axis, int64_t count)
{
    cut_axis(grid, axis,
             rp_divide_up(rp_divide_up(padded_cells(grid, axis), count), SIDE_MULTIPLE) * SIDE_MULTIPLE);
}

static void cut_axis_evenly(rp_grid *grid, int axis, int64_t longest)
{
    cut_axis_into(grid, axis, rp_divide_up(padded_cells(grid, axis), longest));
}

bool rp_grid_halve_patches(rp_grid *grid)
{
    const int *size = grid->patch_size;
    const int64_t shortest = 2 * smallest_side[grid->dims - 1];
    int axis = size[2] >= size[1] ? 2 : 1;
    /* In 3D a cut across the rows costs several times as much as another. */
    if (size[axis] < shortest || size[0] > (grid->dims == 3 ? ROW_PREFERENCE : 1) * size[axis])
        axis = 0;
    if (size[axis] < shortest)
        return false;
    cut_axis_evenly(grid, axis, rp_divide_up(size[axis], 2));
    return true;
}

void rp_grid_double_patches(rp_grid *grid, int axis)
{
    if ((double)grid->patches[0] * (double)grid->patches[1] * (double)grid->patches[2] >= 2 * WANTED_PATCHES)
        cut_axis_evenly(grid, axis, 2 * (int64_t)grid->patch_size[axis]);
}

void rp_grid_cut(rp_grid *grid, const int64_t requested[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = usual_patch[grid->dims - 1][axis];
        if (axis < grid->dims && requested[axis] > 0)
            cut_axis(grid, axis, requested[axis]);
        else if (2 * padded_cells(grid, axis) <= 3 * side)
            cut_axis(grid, axis, padded_cells(grid, axis));
        else if (grid->dims == 3)
            cut_axis_into(grid, axis, (padded_cells(grid, axis) + side / 2) / side);
        else
            cut_axis_evenly(grid, axis, side);
    }
    while (requested[0] == 0 &&
           (double)grid->patches[0] * (double)grid->patches[1] * (double)grid->patches[2] < WANTED_PATCHES)
        if (!rp_grid_halve_patches(grid))
            return;
}

rp_layout rp_layout_of(const rp_grid *grid, int ghosts, int64_t patch_count)
{
    rp_layout layout = {.ghosts = ghosts, .origin = DOUBLES_PER_LINE};
    int64_t points = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        layout.stride[axis] = (int)points;
        layout.origin += ghosts * points;
        points *= grid->patch_size[axis] + (grid->periodic[axis] ? 0 : 1) + 2 * ghosts;
    }
    layout.patch_stride = rp_divide_up(points, DOUBLES_PER_LINE) * DOUBLES_PER_LINE;
    /* The stride is an odd number of cache lines, so that a point's components fall in different sets. */
    const int64_t lines = (patch_count * layout.patch_stride + RP_FIELD_MARGIN) / DOUBLES_PER_LINE;
    layout.component_stride = (lines | 1) * DOUBLES_PER_LINE;
    return layout;
}

rp_mesh *rp_mesh_create(const rp_grid *grid, int ghosts, int *owner, int rank)
{
    const int64_t total = rp_patch_count(grid);
    int ranks = rank + 1;
    for (int64_t patch = 0; patch < total; patch++)
        ranks = (int)rp_max(ranks, owner[patch] + 1);

    rp_mesh *mesh = rp_allocate(1, sizeof *mesh);
    *mesh = (rp_mesh){.grid = *grid, .window_axis = -1, .rank = rank, .owner = owner};
    mesh->local_index = rp_allocate(total, sizeof *mesh->local_index);
    int *held = rp_allocate(ranks, sizeof *held);
    for (int64_t patch = 0; patch < total; patch++)
        if (owner[patch] != RP_NO_RANK)
            mesh->local_index[patch] = held[owner[patch]]++;
    mesh->patch_count = held[rank];
    free(held);

    mesh->patches = rp_allocate(mesh->patch_count, sizeof *mesh->patches);
    for (int64_t patch = 0; patch < total; patch++)
        if (owner[patch] == rank)
            mesh->patches[mesh->local_index[patch]] = patch;
    mesh->layout = rp_layout_of(grid, ghosts, mesh->patch_count);
    return mesh;
}

rp_mesh *rp_mesh_of_items(int64_t count, int *owner, int rank)
{
    rp_grid row = {.dims = 1, .periodic = {true, true, true}, .cells = {count, 1, 1}};
    rp_grid_cut(&row, (const int64_t[]){1, 1, 1});
    return rp_mesh_create(&row, 0, owner, rank);
}

void rp_mesh_destroy(rp_mesh *mesh)
{
    if (!mesh)
        return;
    free(mesh->owner);
    free(mesh->local_index);
    free(mesh->patches);
    free(mesh);
}
