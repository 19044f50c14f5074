/* grids.h: small meshes on one rank, for the tests. */
#pragma once
#include "rapidity/mesh.h"

/* Unit cells from the origin. Bit a of `walls` closes grid axis a. */
static inline rp_grid test_grid(int dims, const int64_t cells[3], unsigned walls, int64_t patch_size)
{
    rp_grid grid = {.dims = dims};
    for (int axis = 0; axis < 3; axis++) {
        grid.periodic[axis] = axis >= dims || !(walls >> axis & 1U);
        grid.cells[axis] = axis < dims ? cells[axis] : 1;
        grid.hi[axis] = (double)grid.cells[axis];
        grid.spacing[axis] = 1.0;
    }
    rp_grid_cut(&grid, (int64_t[]){patch_size, patch_size, patch_size});
    return grid;
}

static inline rp_mesh *test_mesh(const rp_grid *grid, int ghosts)
{
    return rp_mesh_create(grid, ghosts, rp_allocate(rp_patch_count(grid), sizeof(int)), 0);
}

/* A patch's points and some ghosts. On one rank a patch's id is its local index. */
static inline rp_box grown_box(const rp_mesh *mesh, int patch, int below, int above)
{
    rp_box box = rp_patch_box(&mesh->grid, patch);
    for (int axis = 0; axis < mesh->grid.dims; axis++) {
        box.lo[axis] -= below;
        box.hi[axis] += above;
    }
    return box;
}

static inline int64_t index_of_point(const rp_mesh *mesh, int patch, const int64_t point[3])
{
    const rp_box box = rp_patch_box(&mesh->grid, patch);
    return rp_field_index(&mesh->layout, patch, (int)(point[0] - box.lo[0]), (int)(point[1] - box.lo[1]),
                          (int)(point[2] - box.lo[2]));
}
