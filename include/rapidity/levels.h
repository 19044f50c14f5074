/* levels.h: a refinement level as boxes that are cut into patches, and the transfers between levels.
 *
 * Values are cell-centred. A rank stores a level as [component][box][patch][k][j][i], with ghost cells. The
 * decomposition depends on the number of ranks, but no value depends on the decomposition. */
#pragma once
#include "rapidity/boxes.h"
#include "rapidity/level_transfer.h"
#include "rapidity/routes.h"

enum { RP_MAX_BOXES = 4, RP_LEAST_PATCH_SIDE = 4 };

/* The boxes of a level. All members are 64-bit integers, so that a checkpoint can store them as an array. */
typedef struct {
    int64_t box_count;
    struct {
        rp_box extent; /* includes the symmetry images; above level 0, covers whole coarse cells */
        int64_t patch_size[3];
    } boxes[RP_MAX_BOXES];
} rp_level_plan;

typedef struct {
    rp_box cells; /* the stored cells; the mesh's indices start at their low corner */
    rp_mesh *mesh;
    int64_t offset; /* where the box's storage starts within each component */
    int first_patch;
} rp_level_box;

typedef struct {
    rp_space space;
    rp_level_plan plan;
    int ghosts, rank;
    rp_level_box boxes[RP_MAX_BOXES];
    int patch_count; /* summed over all ranks */
    rp_block *patches;
    int64_t component_stride;
} rp_level;

/* The variables on a level: their number and parities, and the ranks and device that hold them. */
typedef struct {
    const rp_comm *comm;
    rp_device *device;
    int count;
    const unsigned *odd_axes; /* [component] see rp_parity */
} rp_level_fields;

/* Sets the patch sizes to `requested` or, if that is 0, so that each rank gets about one patch. */
void rp_level_cut(rp_level_plan *plan, const rp_space *space, const int64_t requested[3], int ranks);
/* Returns a box as a grid. Its axes are marked periodic, so that it has no extra layer of nodes. */
rp_grid rp_grid_of_box(const rp_level_plan *plan, const rp_space *space, int box);
rp_layout rp_level_layout(const rp_grid *grid, int ghosts);

rp_level rp_level_create(const rp_space *space, const rp_level_plan *plan, int ghosts, const rp_comm *comm);
void rp_level_release(rp_level *level); /* accepts a zeroed one */
/* Returns the patch that owns a stored cell, or NULL if the level does not cover the cell. */
const rp_block *rp_level_find(const rp_level *level, const int64_t cell[3]);
/* Returns a patch's block, extended by `margin` ghost cells on every side. */
rp_block rp_block_grown(rp_block block, int64_t margin);

/* Plans the exchange that fills ghost cells from the same level, or from its symmetry images. */
rp_exchange *rp_level_ghost_exchange(const rp_level_fields *fields, const rp_level *level);
/* Plans the copy of the cells that a level has both before and after regridding. */
rp_exchange *rp_level_regrid_copy(const rp_level_fields *fields, const rp_level *from, const rp_level *to);
/* Adds moves that copy a level's cells and their images to a block with components `stride` apart. */
void rp_route_level(rp_moves *moves, const rp_level_fields *fields, const rp_level *level,
                    const rp_block *block, int64_t stride);

/* Adds the reverse moves, from a block of stored cells into the level. */
void rp_route_into_level(rp_moves *moves, const rp_level_fields *fields, const rp_level *level,
                         const rp_block *block, int64_t stride);

/* A planned prolongation or restriction between a level and the next coarser one. The ranks of the finer
 * level interpolate, and keep a buffer of coarse cells. */
typedef struct {
    rp_device *device;
    rp_exchange *exchange;
    double *buffer;
    rp_level_transfer transfer;
} rp_coupling;

/* Plans prolongation to the cells within `margin` of the patches of `fine`, except those of `known`, which
 * may be NULL. It has room for `time_levels` coarse states. Proper nesting is required: the coarse level must
 * reach 5 of its cells beyond the fine one. */
rp_coupling rp_prolongation(const rp_level_fields *fields, const rp_level *coarse, const rp_level *fine,
                            const rp_level *known, int margin, int time_levels);
/* Collective. Stores the coarse level's values as one of the time levels. */
void rp_store_coarse_stage(const rp_coupling *prolongation, int time_level, const double *coarse);
/* Prolongs u_0 + sum_n mix[n - 1] (u_n - u_0), where u_n is time level n. A NULL `mix` gives u_0. */
void rp_prolong(const rp_coupling *prolongation, const double *mix, double *fine);

/* Plans restriction to the coarse cells whose whole stencil lies in the fine level. */
rp_coupling rp_restriction(const rp_level_fields *fields, const rp_level *coarse, const rp_level *fine);
/* Collective. The fine level's ghost exchange must have run first. */
void rp_restrict(const rp_coupling *restriction, double *coarse, const double *fine);
void rp_coupling_release(rp_coupling *coupling); /* accepts a zeroed one */

/* Finds Lagrange weights on the points 0 <= i < width: f^(n)(x) = sum_i weights[n][i] f(i), for n < 3. */
void rp_lagrange_weights(int width, double x, double weights[3][RP_WIDEST_STENCIL]);
