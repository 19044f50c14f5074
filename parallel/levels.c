/* levels.c: cutting a level's boxes into patches for the ranks, and copying cells within a level. */
#include "rapidity/levels.h"

#include <math.h>
#include <stdlib.h>

enum {
    LINE = 8, /* doubles; rows start on a cache line */
    LEAST_CUT_SIDE = 8,
    LONGEST_SIDE = 256,
    FEW_RANKS = 8, /* with fewer ranks, all of them share each box, which balances any sizes */
};

static rp_box cells_of(const rp_level_plan *plan, const rp_space *space, int box)
{
    return rp_box_intersection(plan->boxes[box].extent, rp_stored_cells(space));
}

typedef struct {
    int first, count;
} rank_range;

/* Gives each box a range of ranks in proportion to its cells. */
static rank_range ranks_of_box(const rp_level_plan *plan, const rp_space *space, int box, int ranks)
{
    if (ranks < FEW_RANKS)
        return (rank_range){0, ranks};
    double before[RP_MAX_BOXES + 1] = {0.0};
    for (int each = 0; each < plan->box_count; each++)
        before[each + 1] = before[each] + (double)rp_box_volume(cells_of(plan, space, each));
    const double per_cell = ranks / before[plan->box_count];
    const int first = (int)rp_min(llround(before[box] * per_cell), ranks - 1);
    return (rank_range){first, (int)rp_max(1, llround(before[box + 1] * per_cell) - first)};
}

/* Rounds a patch's side to whole coarse cells, leaving the last patch room for one-sided stencils. */
static int64_t fit_side(int64_t cells, int64_t side)
{
    side = rp_min(side + side % 2, LONGEST_SIDE);
    while (side < cells && cells % side > 0 && cells % side < RP_LEAST_PATCH_SIDE)
        side += 2;
    return rp_min(side, cells);
}

/* Chooses the cut whose largest patch costs least. Ghosts along x cost most, and rows are whole vectors. */
static void cut_for_ranks(const int64_t cells[3], int ranks, int64_t size[3])
{
    double least = INFINITY;
    for (int64_t nz = 1; nz <= ranks && (nz == 1 || cells[2] / nz >= LEAST_CUT_SIDE); nz++)
        for (int64_t ny = 1; ny * nz <= ranks && (ny == 1 || cells[1] / ny >= LEAST_CUT_SIDE); ny++) {
            const int64_t x = rp_divide_up(rp_divide_up(cells[0], ranks / (ny * nz)), LINE) * LINE;
            const int64_t sides[3] = {rp_min(x, cells[0]), rp_divide_up(cells[1], ny),
                                      rp_divide_up(cells[2], nz)};
            const double cost = (double)(sides[0] + 6) * ((double)sides[1] + 1.5) * (double)(sides[2] + 1);
            for (int axis = 0; axis < 3 && cost < least; axis++)
                size[axis] = rp_divide_up(sides[axis], rp_divide_up(sides[axis], LONGEST_SIDE));
            least = fmin(least, cost);
        }
}

void rp_level_cut(rp_level_plan *plan, const rp_space *space, const int64_t requested[3], int ranks)
{
    for (int box = 0; box < plan->box_count; box++) {
        const rp_box stored = cells_of(plan, space, box);
        int64_t cells[3], size[3] = {requested[0], requested[1], requested[2]};
        for (int axis = 0; axis < 3; axis++)
            cells[axis] = stored.hi[axis] - stored.lo[axis];
        if (requested[0] == 0)
            cut_for_ranks(cells, ranks_of_box(plan, space, box, ranks).count, size);
        for (int axis = 0; axis < 3; axis++)
            plan->boxes[box].patch_size[axis] =
                fit_side(cells[axis], rp_max(size[axis], RP_LEAST_PATCH_SIDE));
    }
}

rp_grid rp_grid_of_box(const rp_level_plan *plan, const rp_space *space, int box)
{
    const rp_box cells = cells_of(plan, space, box);
    rp_grid grid = {.dims = 3, .periodic = {true, true, true}};
    for (int axis = 0; axis < 3; axis++) {
        grid.cells[axis] = cells.hi[axis] - cells.lo[axis];
        grid.spacing[axis] = space->spacing[axis];
        grid.lo[axis] =
            space->centre[axis] + (rp_centred_index(space, axis, cells.lo[axis]) - 0.5) * grid.spacing[axis];
        grid.hi[axis] = grid.lo[axis] + (double)grid.cells[axis] * grid.spacing[axis];
    }
    rp_grid_cut(&grid, plan->boxes[box].patch_size);
    return grid;
}

/* A row's low ghosts lie at the end of the previous row. The caller sets the components' stride. */
rp_layout rp_level_layout(const rp_grid *grid, int ghosts)
{
    const int row = (int)rp_divide_up(grid->patch_size[0] + 2 * ghosts, LINE) * LINE;
    const int plane = row * (grid->patch_size[1] + 2 * ghosts);
    return (rp_layout){.ghosts = ghosts,
                       .stride = {1, row, plane},
                       .origin = LINE + ghosts * (row + plane),
                       .patch_stride = (int64_t)plane * (grid->patch_size[2] + 2 * ghosts) + LINE};
}

static rp_mesh *create_mesh(const rp_level *level, int box, const rp_comm *comm)
{
    const rp_grid grid = rp_grid_of_box(&level->plan, &level->space, box);
    const rank_range ranks = ranks_of_box(&level->plan, &level->space, box, comm->size);
    const int64_t count = rp_patch_count(&grid);
    double *work = rp_allocate(count, sizeof *work);
    for (int64_t patch = 0; patch < count; patch++)
        work[patch] = (double)rp_box_volume(rp_patch_box(&grid, patch));
    int *owner = rp_partition(&grid, work, ranks.count);
    for (int64_t patch = 0; patch < count; patch++)
        owner[patch] = ranks.first + (count <= ranks.count ? (int)patch : owner[patch]);
    free(work);
    rp_mesh *mesh = rp_mesh_create(&grid, level->ghosts, owner, comm->rank);
    mesh->layout = rp_level_layout(&grid, level->ghosts);
    return mesh;
}

static void list_patches(rp_level *level, const rp_level_box *box)
{
    const rp_mesh *mesh = box->mesh;
    const rp_image placed = {.shift = {box->cells.lo[0], box->cells.lo[1], box->cells.lo[2]}};
    for (int64_t id = 0; id < rp_patch_count(&mesh->grid); id++)
        level->patches[box->first_patch + id] =
            (rp_block){rp_box_image(rp_patch_box(&mesh->grid, id), placed),
                       mesh->owner[id],
                       box->offset + rp_field_index(&mesh->layout, mesh->local_index[id], 0, 0, 0),
                       {1, mesh->layout.stride[1], mesh->layout.stride[2]}};
}

rp_level rp_level_create(const rp_space *space, const rp_level_plan *plan, int ghosts, const rp_comm *comm)
{
    rp_level level = {.space = *space, .plan = *plan, .ghosts = ghosts, .rank = comm->rank};
    int64_t doubles = 0;
    for (int box = 0; box < plan->box_count; box++) {
        rp_mesh *mesh = create_mesh(&level, box, comm);
        level.boxes[box] = (rp_level_box){cells_of(plan, space, box), mesh, doubles, level.patch_count};
        doubles += mesh->patch_count * mesh->layout.patch_stride;
        level.patch_count += (int)rp_patch_count(&mesh->grid);
    }
    /* An odd number of cache lines puts a cell's components in different cache sets. */
    level.component_stride = ((doubles + RP_FIELD_MARGIN) / LINE | 1) * LINE;
    level.patches = rp_allocate(level.patch_count, sizeof *level.patches);
    for (int box = 0; box < plan->box_count; box++) {
        level.boxes[box].mesh->layout.component_stride = level.component_stride;
        list_patches(&level, &level.boxes[box]);
    }
    return level;
}

void rp_level_release(rp_level *level)
{
    for (int box = 0; box < level->plan.box_count; box++)
        rp_mesh_destroy(level->boxes[box].mesh);
    free(level->patches);
    *level = (rp_level){0};
}

/* Returns the range of a box's patches that a region touches, as patch indices along each axis. */
static rp_box columns_in(const rp_level_box *box, rp_box region)
{
    region = rp_box_intersection(region, box->cells);
    rp_box columns = {.hi = {0}};
    for (int axis = 0; axis < 3 && rp_box_volume(region) > 0; axis++) {
        columns.lo[axis] = rp_column_of(&box->mesh->grid, axis, region.lo[axis] - box->cells.lo[axis]);
        columns.hi[axis] =
            rp_column_of(&box->mesh->grid, axis, region.hi[axis] - 1 - box->cells.lo[axis]) + 1;
    }
    return columns;
}

static const rp_block *patch_at(const rp_level *level, const rp_level_box *box, const int64_t column[3])
{
    return &level->patches[box->first_patch + rp_patch_id(&box->mesh->grid, column)];
}

const rp_block *rp_level_find(const rp_level *level, const int64_t cell[3])
{
    const rp_box alone = {{cell[0], cell[1], cell[2]}, {cell[0] + 1, cell[1] + 1, cell[2] + 1}};
    for (const rp_level_box *box = level->boxes; box < level->boxes + level->plan.box_count; box++)
        if (rp_box_holds(&box->cells, cell))
            return patch_at(level, box, columns_in(box, alone).lo);
    return NULL;
}

rp_block rp_block_grown(rp_block block, int64_t margin)
{
    block.box = rp_box_grown(block.box, margin);
    block.offset -= margin * (block.stride[0] + block.stride[1] + block.stride[2]);
    return block;
}

/* A copy from a level's patches and their images to a block, or the reverse. */
typedef struct {
    const rp_level_fields *fields;
    const rp_level *level;
    const rp_block *block;
    int64_t stride;          /* between the block's components */
    const rp_block *skipped; /* the patch that the block extends, which needs no copy to itself */
    bool is_reversed;
} level_route;

static void route_patch(rp_moves *moves, const level_route *route, const rp_block *patch, rp_image image)
{
    if (patch->rank != moves->rank && route->block->rank != moves->rank)
        return;
    rp_block seen = *patch;
    seen.box = rp_box_image(patch->box, image);
    for (int axis = 0; axis < 3; axis++)
        if (image.flips >> axis & 1U) {
            seen.offset += (seen.box.hi[axis] - seen.box.lo[axis] - 1) * seen.stride[axis];
            seen.stride[axis] *= -1;
        }
    rp_block block = *route->block;
    for (int component = 0; component < route->fields->count; component++) {
        rp_route_between(moves, route->is_reversed ? &block : &seen, route->is_reversed ? &seen : &block);
        moves->items[moves->count - 1].transfer.sign =
            rp_parity(route->fields->odd_axes[component], image.flips);
        seen.offset += route->level->component_stride;
        block.offset += route->stride;
    }
}

static void route_images(rp_moves *moves, const level_route *route)
{
    const rp_level *level = route->level;
    rp_images images = {0};
    rp_find_images(&level->space, route->block->box, &images);
    for (const rp_image *image = images.items; image < images.items + images.count; image++) {
        const bool is_identity = !image->flips && !image->shift[0] && !image->shift[1] && !image->shift[2];
        const rp_box originals = rp_box_image(route->block->box, rp_inverse_image(*image));
        for (const rp_level_box *box = level->boxes; box < level->boxes + level->plan.box_count; box++) {
            const rp_box columns = columns_in(box, originals);
            RP_EACH_POINT(column, columns)
                if (!is_identity || patch_at(level, box, column) != route->skipped)
                    route_patch(moves, route, patch_at(level, box, column), *image);
        }
    }
    free(images.items);
}

void rp_route_level(rp_moves *moves, const rp_level_fields *fields, const rp_level *level,
                    const rp_block *block, int64_t stride)
{
    route_images(moves, &(level_route){fields, level, block, .stride = stride});
}

void rp_route_into_level(rp_moves *moves, const rp_level_fields *fields, const rp_level *level,
                         const rp_block *block, int64_t stride)
{
    route_images(moves, &(level_route){fields, level, block, stride, .is_reversed = true});
}

rp_exchange *rp_level_ghost_exchange(const rp_level_fields *fields, const rp_level *level)
{
    rp_moves moves = {.rank = level->rank};
    for (const rp_block *patch = level->patches; patch < level->patches + level->patch_count; patch++) {
        const rp_block grown = rp_block_grown(*patch, level->ghosts);
        route_images(&moves,
                     &(level_route){fields, level, &grown, level->component_stride, .skipped = patch});
    }
    return rp_exchange_of_moves(fields->comm, fields->device, &moves, false);
}

rp_exchange *rp_level_regrid_copy(const rp_level_fields *fields, const rp_level *from, const rp_level *to)
{
    rp_moves moves = {.rank = to->rank};
    for (int patch = 0; patch < to->patch_count; patch++)
        rp_route_level(&moves, fields, from, &to->patches[patch], to->component_stride);
    return rp_exchange_of_moves(fields->comm, fields->device, &moves, false);
}
