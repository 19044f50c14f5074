/* deposit.h: a tile's current, from its rows and from single particles. physics/pic/current.h has the
 * formula. */
#pragma once
#include "batch.h"

enum {
    HALO = ORDER + 3, /* points beyond a tile, below and above together */
    PITCH = TILE_X + 2 * QUAD,
    SPAN_Y = DIMS > 1 ? TILE_Y + HALO : 1,
    SPAN_Z = DIMS > 2 ? TILE_Z + HALO : 1,

    SMALL_STENCIL = 24,
    MAX_ACCUMULATORS = RP_DOUBLE_LANES == 8 ? 20 : 12,
};

/* [axis], for a block */
typedef rp_current_factors block_factors[3];

/* Both arrays start at the lowest point that the tile can reach, and are zero between pencils. */
typedef struct {
    /* The current of the rows. Each stencil point i along axis 0 has its own copy, in which lane l stands for
     * the point l + i. So lanes never collide, and no access straddles a cache line. */
    rp_real shifted[SPAN_Z][SPAN_Y][ROWS_X][3][ORDER + 2];
    /* The current of single particles. Their last quad may run over into the next row, where it adds
     * zeros. */
    _Alignas(64) rp_scalar points[3][SPAN_Z][SPAN_Y][PITCH];
    rp_scalar overrun[2 * QUAD];
    bool has_shifted, has_points, has_carried;
    block_factors factors[BATCH];
} tile_current;

typedef struct {
    rp_deposit deposit;
    rp_deposit_style style;
    rp_scalar inverse_courant[DIMS];
} deposit_rule;

/* The number of points along `axis` in the stencil of the current's component `along`. Bit a of `crossing`
 * says that the particle changes bin along axis a, which widens the stencil there. */
RP_HD int deposit_points(rp_deposit deposit, unsigned crossing, int along, int axis)
{
    if (axis >= DIMS)
        return 1;
    const int nodes = ORDER + 1 + (int)(crossing >> axis & 1U);
    if (axis != along)
        return nodes;
    return deposit == RP_DEPOSIT_DIRECT ? nodes + 1 : nodes - 1;
}

/* The first of those points in a tile_current, for the tile's first bin. */
RP_HD int deposit_first(rp_deposit deposit, int along, int axis)
{
    if (axis >= DIMS)
        return 0;
    const int first_node = rp_current_reach_below(ORDER, deposit) - ORDER / 2;
    return deposit == RP_DEPOSIT_DIRECT && axis == along ? first_node - 1 : first_node;
}

RP_HD void find_missing_axis_factors(const track *path, block_factors factors)
{
    RP_UNROLLED(axis, 3)
        if (axis >= DIMS)
            factors[axis].flux[0] = path->current * path->velocity[axis];
}

/* The weight at point j of axis b and point k of axis c > b. */
RP_HD rp_real weight_across(rp_deposit deposit, block_factors factors, int b, int j, int c, int k)
{
    if (c >= DIMS)
        return b >= DIMS ? rp_splat(1.0) : factors[b].mean[j];
    const rp_real product = factors[b].mean[j] * factors[c].mean[k];
    return deposit == RP_DEPOSIT_DIRECT ? product : product + factors[b].spread[j] * factors[c].spread[k];
}

/* ---- Rows: every lane stays in its bin. ---- */

/* Where a row's sums start in tile_current.shifted. */
RP_HD rp_real *row_sums(tile_current *current, int first_bin)
{
    return current->shifted[bin_coordinate(first_bin, 2)][bin_coordinate(first_bin, 1)]
                           [bin_coordinate(first_bin, 0) / RP_LANES][0];
}

/* The sum of one stencil point. It lies at a constant offset from row_sums, which the compiler does not find
 * by itself. */
RP_HD rp_real *shifted_sum(rp_real *sums, rp_deposit deposit, int along, int i, int j, int k)
{
    int point[3] = {0, 0, 0};
    point[along] = i;
    point[along == 0 ? 1 : 0] = j;
    point[along == 2 ? 1 : 2] = k;
    const int64_t line =
        (deposit_first(deposit, along, 2) + point[2]) * SPAN_Y + deposit_first(deposit, along, 1) + point[1];
    return sums + (line * ROWS_X * 3 + along) * (ORDER + 2) + point[0];
}

/* Sums a few planes of one component's stencil over the row's blocks, in registers. */
RP_HD void deposit_row_planes(rp_real *sums, rp_deposit deposit, block_factors *factors, int count, int along,
                              int first_plane, int planes)
{
    const int b = along == 0 ? 1 : 0, c = along == 2 ? 1 : 2;
    const int fluxes = deposit_points(deposit, 0, along, along), lines = deposit_points(deposit, 0, along, b);
    rp_real sum[ORDER + 1][ORDER + 1][ORDER + 2];
    RP_UNROLLED(k, planes)
        RP_UNROLLED(j, lines)
            RP_UNROLLED(i, fluxes)
                sum[k][j][i] = *shifted_sum(sums, deposit, along, i, j, first_plane + k);
    int block = 0;
    do {
        RP_UNROLLED(k, planes)
            RP_UNROLLED(j, lines) {
                const rp_real weight = weight_across(deposit, factors[block], b, j, c, first_plane + k);
                RP_UNROLLED(i, fluxes)
                    sum[k][j][i] += factors[block][along].flux[i] * weight;
            }
    } while (++block < count);
    RP_UNROLLED(k, planes)
        RP_UNROLLED(j, lines)
            RP_UNROLLED(i, fluxes)
                *shifted_sum(sums, deposit, along, i, j, first_plane + k) = sum[k][j][i];
}

RP_HD int stencil_size(rp_deposit deposit, int along)
{
    return deposit_points(deposit, 0, along, 0) * deposit_points(deposit, 0, along, 1) *
           deposit_points(deposit, 0, along, 2);
}

RP_HD void deposit_row(tile_current *current, rp_deposit deposit, int first_bin, block_factors *factors,
                       int count)
{
    RP_UNROLLED(along, 3) {
        const int planes = deposit_points(deposit, 0, along, along == 2 ? 1 : 2);
        if (stencil_size(deposit, along) <= MAX_ACCUMULATORS)
            deposit_row_planes(row_sums(current, first_bin), deposit, factors, count, along, 0, planes);
        else
            RP_UNROLLED(plane, planes)
                deposit_row_planes(row_sums(current, first_bin), deposit, factors, count, along, plane, 1);
    }
}

RP_HD void find_row_factors(const deposit_rule *rule, rp_deposit deposit, const track *path,
                            block_factors factors)
{
    RP_UNROLLED(axis, DIMS) {
        if (deposit == RP_DEPOSIT_DIRECT)
            rp_direct_factors(ORDER, rule->style, 0.5 * (path->from[axis] + path->to[axis]),
                              path->current * path->velocity[axis], &factors[axis]);
        else
            rp_esirkepov_within_bin(ORDER, rule->style, path->from[axis], path->to[axis],
                                    path->current * rule->inverse_courant[axis], &factors[axis]);
    }
    find_missing_axis_factors(path, factors);
}

RP_HD void deposit_rows_by(tile_current *current, const deposit_rule *rule, rp_deposit deposit,
                           const block_batch *batch, const track *paths)
{
    /* A small stencil is quicker block by block, straight from the registers. */
    if (stencil_size(deposit, 0) + stencil_size(deposit, 1) + stencil_size(deposit, 2) <= SMALL_STENCIL) {
        for (int b = 0; b < batch->count; b++) {
            block_factors factors;
            find_row_factors(rule, deposit, &paths[b], factors);
            deposit_row(current, deposit, batch->first_bin[b], &factors, 1);
        }
        return;
    }
    uint32_t row_ends = 1U << (batch->count - 1);
    for (int b = 0; b < batch->count; b++) {
        find_row_factors(rule, deposit, &paths[b], current->factors[b]);
        row_ends |= (uint32_t)(b && batch->first_bin[b] != batch->first_bin[b ? b - 1 : 0]) << b >> 1;
    }
    for (int first = 0, end = 0; row_ends; row_ends &= row_ends - 1, first = end) {
        end = __builtin_ctz(row_ends) + 1;
        deposit_row(current, deposit, batch->first_bin[first], &current->factors[first], end - first);
    }
}

STAGE void deposit_rows(tile_current *current, deposit_rule rule, const block_batch *batch,
                        const track *paths)
{
    current->has_shifted = true;
    if (rule.deposit == RP_DEPOSIT_DIRECT)
        deposit_rows_by(current, &rule, RP_DEPOSIT_DIRECT, batch, paths);
    else
        deposit_rows_by(current, &rule, RP_DEPOSIT_ESIRKEPOV, batch, paths);
}

/* ---- Single particles: the lanes are the stencil's points along axis 0. ---- */

RP_HD quad *quads_at(rp_scalar *corner, rp_deposit deposit, int along, int j, int k)
{
    const int64_t row = (along * SPAN_Z + deposit_first(deposit, along, 2) + k) * SPAN_Y +
                        deposit_first(deposit, along, 1) + j;
    return (quad *)(corner + row * PITCH + deposit_first(deposit, along, 0));
}

RP_HD void deposit_particle_along_x(rp_scalar *corner, rp_deposit deposit, unsigned crossing,
                                    block_factors factors, int lane)
{
    const int points = deposit_points(deposit, crossing, 0, 0);
    quad flux[MAX_QUADS];
    quads_of_lane(factors[0].flux, points, lane, flux);
    RP_UNROLLED(j, deposit_points(deposit, crossing, 0, 1))
        RP_UNROLLED(q, quads_for(points)) {
            const quad mean = DIMS > 1 ? flux[q] * factors[1].mean[j][lane] : flux[q];
            const quad spread = flux[q] * factors[1].spread[j][lane];
            RP_UNROLLED(k, deposit_points(deposit, crossing, 0, 2)) {
                quad *sum = &quads_at(corner, deposit, 0, j, k)[q];
                const quad partial = DIMS > 2 ? *sum + mean * factors[2].mean[k][lane] : *sum + mean;
                *sum = DIMS > 2 && deposit != RP_DEPOSIT_DIRECT
                           ? partial + spread * factors[2].spread[k][lane]
                           : partial;
            }
        }
}

RP_HD void deposit_particle_across_x(rp_scalar *corner, rp_deposit deposit, unsigned crossing,
                                     block_factors factors, int lane)
{
    const int points = deposit_points(deposit, crossing, 1, 0);
    quad mean[MAX_QUADS], spread[MAX_QUADS];
    quads_of_lane(factors[0].mean, points, lane, mean);
    quads_of_lane(factors[0].spread, points, lane, spread);
    RP_UNROLLED(turn, 2) {
        const int along = 1 + turn, other = 2 - turn;
        RP_UNROLLED(n, deposit_points(deposit, crossing, along, other))
            RP_UNROLLED(q, quads_for(points)) {
                quad weight = other < DIMS ? mean[q] * factors[other].mean[n][lane] : mean[q];
                if (other < DIMS && deposit != RP_DEPOSIT_DIRECT)
                    weight += spread[q] * factors[other].spread[n][lane];
                RP_UNROLLED(i, deposit_points(deposit, crossing, along, along))
                    quads_at(corner, deposit, along, turn ? n : i, turn ? i : n)[q] +=
                        weight * factors[along].flux[i][lane];
            }
    }
}

/* Up to OVERFLOW_BATCH particles that are ready to be deposited. */
typedef struct {
    rp_integer corner[OVERFLOW_BATCH]; /* in tile_current.points */
    uint64_t crossing[DIMS];           /* bit p is set if particle p changes bin along the axis */
    uint64_t waiting;                  /* bit p is set if particle p is still to be deposited */
} overflow_batch;

RP_HD void prepare_overflow_block(tile_current *current, const deposit_rule *rule, rp_deposit deposit,
                                  const track *path, rp_mask bins, int block, overflow_batch *batch)
{
    rp_mask corner = {0};
    RP_UNROLLED(axis, DIMS) {
        rp_current_factors *factors = &current->factors[block][axis];
        const rp_real end =
            deposit == RP_DEPOSIT_DIRECT ? 0.5 * (path->from[axis] + path->to[axis]) : path->to[axis];
        const rp_mask down = end < 0.0, up = end >= 1.0;
        rp_mask start = bin_coordinates(bins, axis) + down;
        if (deposit == RP_DEPOSIT_DIRECT) {
            start -= up;
            rp_direct_factors(ORDER, rule->style, rp_select(down, end + 1.0, rp_select(up, end - 1.0, end)),
                              path->current * path->velocity[axis], factors);
        } else {
            batch->crossing[axis] |= (uint64_t)rp_mask_bits(down | up) << block * RP_LANES;
            rp_esirkepov_across_bins(ORDER, rule->style, path->from[axis], end,
                                     path->current * rule->inverse_courant[axis], factors);
        }
        corner += start * (axis == 0 ? 1 : axis == 1 ? PITCH : PITCH * SPAN_Y);
    }
    find_missing_axis_factors(path, current->factors[block]);
    memcpy(&batch->corner[(int64_t)block * RP_LANES], &corner, sizeof corner);
}

RP_HD void prepare_overflow_by(tile_current *current, const deposit_rule *rule, rp_deposit deposit,
                               const track *paths, const block_batch *blocks, overflow_batch *batch)
{
    for (int block = 0; block < blocks->count; block++)
        prepare_overflow_block(current, rule, deposit, &paths[block], blocks->bins[block], block, batch);
}

/* Finds the current's factors for 1 to OVERFLOW_BATCH particles, which may end the step in a neighbouring
 * bin. */
STAGE void prepare_overflow(tile_current *current, const deposit_rule *rule, const track *paths,
                            const block_batch *blocks, overflow_batch *restrict batch)
{
    current->has_points = true;
    memset(batch->crossing, 0, sizeof batch->crossing);
    batch->waiting = blocks->overflow_count < 64 ? ((uint64_t)1 << blocks->overflow_count) - 1 : UINT64_MAX;
    if (rule->deposit == RP_DEPOSIT_DIRECT)
        prepare_overflow_by(current, rule, RP_DEPOSIT_DIRECT, paths, blocks, batch);
    else
        prepare_overflow_by(current, rule, RP_DEPOSIT_ESIRKEPOV, paths, blocks, batch);
}

/* Particles that cross along the same axes go together, so that each loop has a fixed stencil. */
RP_HD void deposit_singly_by(tile_current *current, rp_deposit deposit, const overflow_batch *batch)
{
    RP_UNROLLED(crossing, deposit == RP_DEPOSIT_DIRECT ? 1 : 1 << DIMS) {
        uint64_t chosen = batch->waiting;
        RP_UNROLLED(axis, DIMS)
            chosen &= crossing >> axis & 1 ? batch->crossing[axis] : ~batch->crossing[axis];
        for (; chosen; chosen &= chosen - 1) {
            const int particle = __builtin_ctzll(chosen), lane = particle % RP_LANES;
            rp_scalar *corner = (rp_scalar *)current->points + batch->corner[particle];
            deposit_particle_along_x(corner, deposit, crossing, current->factors[particle / RP_LANES], lane);
            deposit_particle_across_x(corner, deposit, crossing, current->factors[particle / RP_LANES], lane);
        }
    }
}

STAGE void deposit_singly(tile_current *current, rp_deposit deposit, const overflow_batch *restrict batch)
{
    if (deposit == RP_DEPOSIT_DIRECT)
        deposit_singly_by(current, RP_DEPOSIT_DIRECT, batch);
    else
        deposit_singly_by(current, RP_DEPOSIT_ESIRKEPOV, batch);
}

/* ---- From the tile to the patch. ---- */

RP_HD void merge_shifted_by(tile_current *current, rp_deposit deposit, const int size[3])
{
    RP_UNROLLED(along, 3) {
        int first[3], end[3];
        RP_UNROLLED(axis, 3) {
            first[axis] = deposit_first(deposit, along, axis);
            end[axis] = first[axis] + size[axis] + deposit_points(deposit, 0, along, axis) - 1;
        }
        /* The copies are added one after another, so that a load never waits for an overlapping store. */
        for (int k = first[2]; k < end[2]; k++)
            for (int i = 0; i < deposit_points(deposit, 0, along, 0); i++)
                for (int j = first[1]; j < end[1]; j++)
                    RP_UNROLLED(row, ROWS_X) {
                        rp_real *copy = &current->shifted[k][j][row][along][i];
                        *(rp_unaligned *)&current->points[along][k][j][first[0] + row * RP_LANES + i] +=
                            *copy;
                        *copy = rp_splat(0.0);
                    }
    }
}

/* Adds a box of the points to the patch's current. If the tile `carries`, what lies beyond it along axis 0
 * moves to the front, for the next tile of the pencil. */
RP_HD void flush_rows(tile_current *current, const rp_layout *layout, const int first[3], const int end[3],
                      bool carries, double *corner)
{
    RP_UNROLLED(along, 3)
        for (int64_t k = first[2]; k < end[2]; k++)
            for (int64_t j = first[1]; j < end[1]; j++) {
                rp_scalar *row = current->points[along][k][j];
                add_to_grid(corner + rp_component_along(DIMS, along) * layout->component_stride +
                                j * layout->stride[1] + k * layout->stride[2] + first[0],
                            row + first[0], (carries ? TILE_X : end[0]) - first[0]);
                const int kept = carries ? PITCH - TILE_X : 0;
                memcpy(row, row + TILE_X, kept * sizeof *row);
                RP_UNROLLED(q, (PITCH - kept) / QUAD)
                    ((quad *)(row + kept))[q] = (quad){0};
            }
}

STAGE void flush_current(tile_current *current, const rp_pic *pic, const rp_tile *tile, bool ends_pencil,
                         double *field)
{
    const rp_layout layout = pic->mesh->layout;
    const rp_deposit deposit = pic->model->deposit;
    const int below = rp_current_reach_below(ORDER, deposit);
    int size[3], first[3], end[3];
    RP_UNROLLED(axis, 3) {
        first[axis] = (int)(tile->bins.lo[axis] - tile->corner[axis]);
        size[axis] = (int)(tile->bins.hi[axis] - tile->corner[axis]);
        end[axis] = axis < DIMS ? below + size[axis] + rp_current_reach_above(ORDER) : 1;
    }
    if (current->has_shifted && deposit == RP_DEPOSIT_DIRECT)
        merge_shifted_by(current, RP_DEPOSIT_DIRECT, size);
    else if (current->has_shifted)
        merge_shifted_by(current, RP_DEPOSIT_ESIRKEPOV, size);
    const bool has_own = current->has_shifted || current->has_points;
    if (!has_own && !current->has_carried)
        return;
    double *corner =
        field + tile->first - (int64_t)below * (layout.stride[0] + layout.stride[1] + layout.stride[2]);
    if (ends_pencil)
        flush_rows(current, &layout, first, end, false, corner);
    else if (first[0] > 0)
        flush_rows(current, &layout, first, end, true, corner);
    else /* the usual case, with rows of known length */
        flush_rows(current, &layout, (int[]){0, first[1], first[2]}, end, true, corner);
    current->has_carried = has_own && !ends_pencil;
    current->has_shifted = current->has_points = false;
}
