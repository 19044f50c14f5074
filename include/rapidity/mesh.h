/* mesh.h: which rank holds which patch, and the plans by which patches share their edges. Host only. */
#pragma once
#include "rapidity/grid.h"

RP_BEGIN_C

/* Limits that keep indices inside a patch within an int. */
enum { RP_MAX_PATCH_POINTS = 1 << 27, RP_FIELD_MARGIN = 64 };
/* The owner of a patch that a mesh leaves out. Its neighbours see it as zero. */
enum { RP_NO_RANK = -1 };

typedef struct {
    rp_grid grid;
    rp_layout layout;
    /* A moving window shifts the grid by whole cells: it changes grid.lo, grid.hi and the offset. */
    int window_axis;       /* -1 without a window */
    int64_t window_offset; /* cells so far; negative if it moves down */
    int rank;
    int *owner;       /* [patch id] rank */
    int *local_index; /* [patch id] place in the owner's list of patches */
    int patch_count;  /* on this rank; may be 0 */
    int64_t *patches; /* [local patch] id, ascending */
} rp_mesh;

/* Sets patch_size and patches from the rest of the grid. `requested` is in cells per side along each axis,
 * or 0 to let the grid's size decide. */
void rp_grid_cut(rp_grid *grid, const int64_t requested[3]);
/* Halves the patches' longest side, or returns false if ghosts would then outweigh the work. */
bool rp_grid_halve_patches(rp_grid *grid);
/* Doubles the patches' side along an axis, unless too few would be left for ranks to share. */
void rp_grid_double_patches(rp_grid *grid, int axis);

/* The layout of the fields of `patch_count` patches. Allocate component_stride doubles per component: that
 * leaves a few spare ones before and after each, which vector loads may read. */
rp_layout rp_layout_of(const rp_grid *grid, int ghosts, int64_t patch_count);

/* The mesh takes over the array `owner`, and frees it. */
rp_mesh *rp_mesh_create(const rp_grid *grid, int ghosts, int *owner, int rank);
/* For a mode whose state is a list of `count` items, and no one grid. */
rp_mesh *rp_mesh_of_items(int64_t count, int *owner, int rank);
void rp_mesh_destroy(rp_mesh *mesh); /* accepts NULL */

RP_END_C
