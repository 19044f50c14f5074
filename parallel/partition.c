/* partition.c: giving patches to ranks, and sums that do not depend on which rank has which patch. */
#include "rapidity/parallel.h"

#include <stdlib.h>
#include <string.h>

/* The steps of the bisection that finds the least possible load of the busiest rank. */
enum { BISECTIONS = 20 };
/* A partition that fills the ranks up to that load is taken only if it beats equal stretches by this
 * factor. */
static const double least_gain = 1.01;
/* Up to STARTS starting points on the curve are tried, until the efficiency is this good. */
static const double good_efficiency = 0.97;
enum { STARTS = 32 };

/* Returns the axis along which a block of columns is longest in cells, or -1 if the block is a single
 * patch. */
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

/* Lists the block's patches along the curve, and returns the end of the list. Halving the longest side gives
 * a Morton curve on a cube, and stays compact on any other lattice. */
/* NOLINTNEXTLINE(misc-no-recursion): 64 deep at most */
static int64_t *walk_curve(const rp_grid *grid, rp_box columns, int64_t *next)
{
    const int axis = longest_axis(grid, &columns);
    if (axis < 0) {
        *next = rp_patch_id(grid, columns.lo);
        return next + 1;
    }
    rp_box low = columns, high = columns;
    low.hi[axis] = high.lo[axis] = (columns.lo[axis] + columns.hi[axis]) / 2;
    return walk_curve(grid, high, walk_curve(grid, low, next));
}

static double sum_in_order(const double *values, int64_t count)
{
    double sum = 0.0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double rp_efficiency(int64_t patch_count, const double *work, const int *owner, int ranks)
{
    double *loads = rp_allocate(ranks, sizeof *loads), most = 0.0;
    for (int64_t patch = 0; patch < patch_count; patch++) {
        loads[owner[patch]] += work[patch];
        most = fmax(most, loads[owner[patch]]);
    }
    free(loads);
    return sum_in_order(work, patch_count) / ranks / most;
}

/* Gives each rank in turn as much of the curve as `limit` allows. Returns the number of ranks that takes. */
static int64_t fill_ranks(const int64_t *curve, int64_t count, const double *work, double limit, int *owner)
{
    int64_t rank = 0;
    double load = 0.0;
    for (const int64_t *patch = curve; patch < curve + count; patch++) {
        if (load > 0.0 && load + work[*patch] > limit) {
            rank++;
            load = 0.0;
        }
        load += work[*patch];
        if (owner)
            owner[*patch] = (int)rank;
    }
    return rank + 1;
}

/* Even stretches can give one rank two heavy patches. The best cuts of a chain are found by bisection (Pinar
 * and Aykanat, J. Parallel Distrib. Comput. 64, 974, 2004). */
static void lighten_busiest(const int64_t *curve, int64_t count, const double *work, int ranks, int *owner)
{
    double low = sum_in_order(work, count) / ranks;
    double high = low / rp_efficiency(count, work, owner, ranks) / least_gain;
    for (int64_t patch = 0; patch < count; patch++)
        low = fmax(low, work[patch]);
    if (high < low || fill_ranks(curve, count, work, high, NULL) > ranks)
        return;
    for (int turn = 0; turn < BISECTIONS; turn++) {
        const double middle = 0.5 * (low + high);
        if (fill_ranks(curve, count, work, middle, NULL) > ranks)
            low = middle;
        else
            high = middle;
    }
    fill_ranks(curve, count, work, high, owner);
}

int *rp_partition(const rp_grid *grid, const double *work, int ranks)
{
    const int64_t count = rp_patch_count(grid);
    RP_SCOPED int64_t *curve = rp_allocate(2 * count, sizeof *curve);
    walk_curve(grid, (rp_box){.hi = {grid->patches[0], grid->patches[1], grid->patches[2]}}, curve);
    int *owner = rp_allocate(count, sizeof *owner);
    const double per_rank = sum_in_order(work, count) / ranks;
    double passed = 0.0;
    for (const int64_t *patch = curve; patch < curve + count; patch++) {
        owner[*patch] = (int)rp_min((int64_t)((passed + 0.5 * work[*patch]) / per_rank), ranks - 1);
        passed += work[*patch];
    }
    /* As a ring, the curve can start anywhere. That lets light patches top up a share of heavy ones. */
    memcpy(curve + count, curve, (size_t)count * sizeof *curve);
    for (int64_t start = 0; start < count; start += rp_divide_up(count, STARTS)) {
        lighten_busiest(curve + start, count, work, ranks, owner);
        if (rp_efficiency(count, work, owner, ranks) > good_efficiency)
            break;
    }
    return owner;
}

double *rp_of_all_patches(const rp_comm *comm, const rp_mesh *mesh, const double *values)
{
    double *all = rp_allocate(rp_patch_count(&mesh->grid), sizeof *all);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        all[mesh->patches[patch]] = values[patch];
    rp_comm_sum_reals(comm, all, rp_patch_count(&mesh->grid));
    return all;
}

double rp_sum_over_patches(const rp_comm *comm, const rp_mesh *mesh, const double *values)
{
    RP_SCOPED double *all = rp_of_all_patches(comm, mesh, values);
    return sum_in_order(all, rp_patch_count(&mesh->grid));
}
