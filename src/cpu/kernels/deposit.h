/* deposit.h: a tile's current, and the share of its rows in it. physics/pic/current.h has the formula. */
#pragma once
#include "batch.h"
#include "lines.h"

enum {
    HALO = ORDER + 3, /* points beyond a tile, below and above together */
    SPAN_Y = DIMS > 1 ? TILE_Y + HALO : 1,
    SPAN_Z = DIMS > 2 ? TILE_Z + HALO : 1,

    SMALL_STENCIL = 24,
    MAX_ACCUMULATORS = RP_DOUBLE_LANES == 8 ? 20 : 12,

    /* A particle that changes bin along an axis covers one more point there; see list_deposit.h. */
    WIDE = NODES + 1,
    STRIP_STARTS = TILE_X + 2,
    MAX_STRIP_VECTORS = (3 * WIDE + RP_LANES - 1) / RP_LANES,
};

/* [axis], for a block */
typedef rp_current_factors block_factors[3];

enum { MEAN, SPREAD, FLUX };

/* The factors of a batch from a list. */
typedef struct {
    rp_real strip[2][MAX_STRIP_VECTORS][LIST_BATCH]; /* [MEAN, SPREAD][vector][particle] */
    rp_scalar across[2][3][WIDE][LIST_BATCH];        /* [axis - 1][MEAN, SPREAD, FLUX][point][particle] */
    rp_integer first_strip[LIST_BATCH];
} list_factors;

/* Both arrays of sums start at the lowest point that the tile can reach, and are zero between tiles. */
typedef struct {
    /* The current of the rows. Each stencil point i along axis 0 has its own copy, in which lane l stands for
     * the point l + i. So lanes never collide, and no access straddles a cache line. */
    rp_real shifted[SPAN_Z][SPAN_Y][ROWS_X][3][ORDER + 2];
    rp_real strips[SPAN_Z * SPAN_Y * MAX_STRIP_VECTORS * STRIP_STARTS]; /* the current of the lists */
    line_set row_lines, list_lines; /* where their particles started the step */
    union {
        block_factors factors[BATCH];
        list_factors list;
    };
} tile_current;

typedef struct {
    rp_deposit deposit;
    rp_deposit_style style;
    rp_scalar inverse_courant[DIMS];
} deposit_rule;

/* The number of points along `axis` in the stencil of the current's component `along`, for a particle
 * that stays in its bin. */
RP_HD int deposit_points(rp_deposit deposit, int along, int axis)
{
    if (axis >= DIMS)
        return 1;
    if (axis != along)
        return NODES;
    return deposit == RP_DEPOSIT_DIRECT ? NODES + 1 : NODES - 1;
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
    const int fluxes = deposit_points(deposit, along, along), lines = deposit_points(deposit, along, b);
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
    return deposit_points(deposit, along, 0) * deposit_points(deposit, along, 1) *
           deposit_points(deposit, along, 2);
}

RP_HD void deposit_row(tile_current *current, rp_deposit deposit, int first_bin, block_factors *factors,
                       int count)
{
    RP_UNROLLED(along, 3) {
        const int planes = deposit_points(deposit, along, along == 2 ? 1 : 2);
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
                           const block_batch *batch, const block_batch *next, const track *paths)
{
    /* A small stencil is quicker block by block, straight from the registers. */
    if (stencil_size(deposit, 0) + stencil_size(deposit, 1) + stencil_size(deposit, 2) <= SMALL_STENCIL) {
        for (int b = 0; b < batch->count; b++) {
            block_factors factors;
            prefetch_block(next, b, 1);
            prefetch_block(next, b, 2);
            find_row_factors(rule, deposit, &paths[b], factors);
            deposit_row(current, deposit, batch->first_bin[b], &factors, 1);
        }
        return;
    }
    uint32_t row_ends = 1U << (batch->count - 1);
    for (int b = 0; b < batch->count; b++) {
        prefetch_block(next, b, 1);
        find_row_factors(rule, deposit, &paths[b], current->factors[b]);
        row_ends |= (uint32_t)(b && batch->first_bin[b] != batch->first_bin[b ? b - 1 : 0]) << b >> 1;
    }
    for (int first = 0, end = 0; row_ends; row_ends &= row_ends - 1, first = end) {
        end = __builtin_ctz(row_ends) + 1;
        for (int b = first; b < end; b++)
            prefetch_block(next, b, 2);
        deposit_row(current, deposit, batch->first_bin[first], &current->factors[first], end - first);
    }
}

STAGE void deposit_rows(tile_current *current, deposit_rule rule, const block_batch *batch,
                        const block_batch *next, const track *paths)
{
    for (int b = 0; b < batch->count; b++)
        current->row_lines |= (line_set)1 << (unsigned)batch->first_bin[b] / TILE_X;
    if (rule.deposit == RP_DEPOSIT_DIRECT)
        deposit_rows_by(current, &rule, RP_DEPOSIT_DIRECT, batch, next, paths);
    else
        deposit_rows_by(current, &rule, RP_DEPOSIT_ESIRKEPOV, batch, next, paths);
}
