/* levels.h: a level of a refined mesh as boxes that are cut into patches, and the moves between levels.
 *
 * Values sit at the cells' centres. A rank keeps a level as [component][box][patch][k][j][i], with ghosts.
 * The cut follows the number of ranks, and no value depends on it. */
#pragma once
#include "rapidity/boxes.h"
#include "rapidity/level_transfer.h"
#include "rapidity/routes.h"

enum { RP_MAX_BOXES = 4, RP_LEAST_PATCH_SIDE = 4 };

/* It is made of words, so that a checkpoint can hold it. */
typedef struct {
    int64_t box_count;
    struct {
        rp_box extent; /* with the part that is an image; above level 0, of whole coarse cells */
        int64_t patch_size[3];
    } boxes[RP_MAX_BOXES];
} rp_level_plan;

typedef struct {
    rp_box cells; /* the stored ones, from which the mesh counts */
    rp_mesh *mesh;
    int64_t offset; /* of its storage in each component */
    int first_patch;
} rp_level_box;

typedef struct {
    rp_space space;
    rp_level_plan plan;
    int ghosts, rank;
    rp_level_box boxes[RP_MAX_BOXES];
    int patch_count; /* of all ranks */
    rp_block *patches;
    int64_t component_stride;
} rp_level;

/* What a level's cells hold. */
typedef struct {
    const rp_comm *comm;
    rp_device *device;
    int count;
    const unsigned *odd_axes; /* [component] see rp_parity */
} rp_level_fields;

/* Sets the sizes of the patches: `requested`, or if that is 0, so that each rank has about one. */
void rp_level_cut(rp_level_plan *plan, const rp_space *space, const int64_t requested[3], int ranks);
/* A box's grid, whose axes count as periodic since it has no nodes. */
rp_grid rp_grid_of_box(const rp_level_plan *plan, const rp_space *space, int box);
rp_layout rp_level_layout(const rp_grid *grid, int ghosts);

rp_level rp_level_create(const rp_space *space, const rp_level_plan *plan, int ghosts, const rp_comm *comm);
void rp_level_release(rp_level *level); /* accepts a zeroed one */
/* The patch that owns a stored cell, or NULL. */
const rp_block *rp_level_find(const rp_level *level, const int64_t cell[3]);
/* Of a rank's patch, with `margin` cells around it. */
rp_block rp_block_grown(rp_block block, int64_t margin);

/* Fills the ghosts that are cells of the level, or images of them. */
rp_exchange *rp_level_ghost_exchange(const rp_level_fields *fields, const rp_level *level);
/* Copies the cells that two versions of a level share. */
rp_exchange *rp_level_regrid_copy(const rp_level_fields *fields, const rp_level *from, const rp_level *to);
/* Takes a level's cells and their images to a block, whose components are `stride` apart. */
void rp_route_level(rp_moves *moves, const rp_level_fields *fields, const rp_level *level,
                    const rp_block *block, int64_t stride);

/* The other way round, for a block of stored cells. */
void rp_route_into_level(rp_moves *moves, const rp_level_fields *fields, const rp_level *level,
                         const rp_block *block, int64_t stride);

/* Interpolation between a level and the next coarser one. The finer level's ranks do it, and keep a buffer
 * of coarse cells. */
typedef struct {
    rp_device *device;
    rp_exchange *exchange;
    double *buffer;
    rp_level_transfer transfer;
} rp_coupling;

/* For the cells within `margin` of the patches of `fine` that are not in `known`, which may be NULL. It keeps
 * the coarse cells at so many `time_levels`. The coarse level must reach 5 of its cells beyond the fine one.
 */
rp_coupling rp_prolongation(const rp_level_fields *fields, const rp_level *coarse, const rp_level *fine,
                            const rp_level *known, int margin, int time_levels);
/* Collective. Stores the coarse level's values as one of the time levels. */
void rp_store_coarse_stage(const rp_coupling *prolongation, int time_level, const double *coarse);
/* Interpolates time level 0 plus the sum of mix[n - 1] * (level n - level 0). `mix` may be NULL. */
void rp_prolong(const rp_coupling *prolongation, const double *mix, double *fine);

/* For the coarse cells whose stencils the fine level covers. */
rp_coupling rp_restriction(const rp_level_fields *fields, const rp_level *coarse, const rp_level *fine);
/* Collective. It needs the fine level's ghost exchange. */
void rp_restrict(const rp_coupling *restriction, double *coarse, const double *fine);
void rp_coupling_release(rp_coupling *coupling); /* accepts a zeroed one */

/* weights[n][i] gives the n-th derivative at x, for n < 3, of the polynomial through the points 0 <= i <
 * width. */
void rp_lagrange_weights(int width, double x, double weights[3][RP_WIDEST_STENCIL]);
