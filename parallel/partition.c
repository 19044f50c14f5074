/* partition.c: giving patches to ranks, and sums that do not depend on who got which. */
#include "rapidity/parallel.h"

#include <stdlib.h>

typedef struct {
    const rp_grid *grid;
    const double *work;
    double passed, per_rank;
    int ranks;
    int *owner;
} curve_walk;

/* The axis along which a block of columns is longest in cells, or -1 if the block is a single patch. */
static int longest_axis(const rp_grid *grid, const rp_box *columns)
{
    int longest = -1;
    int64_t longest_cells = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = columns->hi[axis] - columns->lo[axis];
        if (count > 1 && count * grid->patch_size[axis] >= longest_cells) {
            longest = axis;
            longest_cells = count * grid->patch_size[axis];
        }
    }
    return longest;
}

/* Halving the longest side gives a Morton curve on a cube, and stays compact on any other lattice. */
static void walk_curve(curve_walk *walk, rp_box columns) /* NOLINT(misc-no-recursion): 64 deep at most */
{
    const int axis = longest_axis(walk->grid, &columns);
    if (axis < 0) {
        const int64_t patch = rp_patch_id(walk->grid, columns.lo);
        const double middle = walk->passed + 0.5 * walk->work[patch];
        walk->owner[patch] = (int)rp_min((int64_t)(middle / walk->per_rank), walk->ranks - 1);
        walk->passed += walk->work[patch];
        return;
    }
    rp_box low = columns, high = columns;
    low.hi[axis] = high.lo[axis] = (columns.lo[axis] + columns.hi[axis]) / 2;
    walk_curve(walk, low);
    walk_curve(walk, high);
}

static double sum_in_order(const double *values, int64_t count)
{
    double sum = 0.0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

int *rp_partition(const rp_grid *grid, const double *work, int ranks)
{
    const int64_t count = rp_patch_count(grid);
    curve_walk walk = {.grid = grid,
                       .work = work,
                       .per_rank = sum_in_order(work, count) / ranks,
                       .ranks = ranks,
                       .owner = rp_allocate(count, sizeof(int))};
    walk_curve(&walk, (rp_box){.hi = {grid->patches[0], grid->patches[1], grid->patches[2]}});
    return walk.owner;
}

double rp_sum_over_patches(const rp_comm *comm, const rp_mesh *mesh, const double *values)
{
    const int64_t count = rp_patch_count(&mesh->grid);
    double *all = rp_allocate(count, sizeof *all);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        all[mesh->patches[patch]] = values[patch];
    rp_comm_sum_reals(comm, all, count);
    const double sum = sum_in_order(all, count);
    free(all);
    return sum;
}
