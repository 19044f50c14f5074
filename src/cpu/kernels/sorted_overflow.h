/* sorted_overflow.h: the gather and deposition for an overflow list that is sorted by bin. Each lane then
 * holds a particle, as in a row, and all lanes have the same stencil. That serves bunches too narrow for
 * rows, and beams that change bin in most steps. */
#pragma once
#include "deposit.h"
#include "gather.h"

/* Fewer particles than this do not repay the sums over lanes. */
enum { DEPOSIT_GROUP = 8 };

/* Whether most particles of a sorted batch are in the same bin as the first of their block. */
RP_HD bool shares_bins(const block_batch *batch)
{
    int in_other_bins = 0;
    for (int b = 0; b < batch->count; b++)
        in_other_bins +=
            __builtin_popcount(rp_mask_bits((batch->bins[b] != batch->bins[b][0]) & batch->live[b]));
    return 3 * in_other_bins <= batch->overflow_count;
}

RP_HD rp_real gather_in_bin(const field_window *window, rp_gather gather, int component, int64_t bin,
                            gather_weights weights)
{
    const rp_scalar *start = stencil_start(window, gather, component, bin);
    rp_real volume = {0}, plane = {0}, line = {0};
    for (int k = 0; k < gather_points(gather, component, 2); k++) {
        RP_UNROLLED(j, gather_points(gather, component, 1)) {
            const rp_scalar *row = start + j * window_stride(window, 1) + k * window_stride(window, 2);
            RP_UNROLLED(i, gather_points(gather, component, 0))
                line = add_term(line, rp_splat(row[i]), weights, gather, component, 0, i, i == 0);
            plane = add_term(plane, line, weights, gather, component, 1, j, j == 0);
        }
        volume = add_term(volume, plane, weights, gather, component, 2, k, false);
    }
    return volume;
}

RP_HD void gather_sorted_by(const field_window *window, rp_gather gather, const block_batch *batch,
                            gathered_fields *gathered)
{
    for (int b = 0; b < batch->count; b++) {
        gather_weights weights;
        /* A long list is not in the cache, so prefetch its next batch, which follows in memory. */
        RP_UNROLLED(vector, BASIC_ATTRIBUTES + 1)
            __builtin_prefetch(
                batch->block[b] + (OVERFLOW_BATCH / RP_LANES * (BASIC_ATTRIBUTES + 1) + vector), 0, 2);
        find_weights(gather, batch->block[b], weights);
        gathered[b] = (gathered_fields){0};
        for (unsigned lanes = rp_mask_bits(batch->live[b]); lanes;) {
            const rp_integer bin = batch->bins[b][__builtin_ctz(lanes)];
            const rp_mask same = batch->bins[b] == bin;
            RP_UNROLLED(c, 6)
                if (c < 3 || !window->lacks_b)
                    gathered[b].component[c] = rp_select(same, gather_in_bin(window, gather, c, bin, weights),
                                                         gathered[b].component[c]);
            lanes &= ~rp_mask_bits(same);
        }
    }
}

STAGE void gather_sorted(field_window window, const block_batch *batch, gathered_fields *gathered)
{
    if (window.gather == RP_GATHER_GALERKIN)
        gather_sorted_by(&window, RP_GATHER_GALERKIN, batch, gathered);
    else if (window.gather == RP_GATHER_STAGGERED)
        gather_sorted_by(&window, RP_GATHER_STAGGERED, batch, gathered);
    else
        gather_sorted_by(&window, RP_GATHER_NODAL, batch, gathered);
}

/* The particles of a batch whose stencils start at one corner. */
typedef struct {
    rp_mask members[BATCH];
    rp_scalar *corner;
    int first, end; /* blocks */
} deposit_group;

/* The sums over the lanes of up to four vectors. */
RP_HD quad sum_lanes(const rp_real *vectors, int count)
{
    quad part[QUAD] = {0};
    RP_UNROLLED(v, QUAD)
        RP_UNROLLED(q, v < count ? quads_for(RP_LANES) : 0) {
            quad lanes = {0};
            RP_UNROLLED(i, RP_LANES < QUAD ? RP_LANES : QUAD)
                lanes[i] = vectors[v][q * QUAD + i];
            part[v] = q ? part[v] + lanes : lanes;
        }
    const quad a = part[0], b = part[1], c = part[2], d = part[3];
    const quad low = (quad){a[0], b[0], a[2], b[2]} + (quad){a[1], b[1], a[3], b[3]};
    const quad high = (quad){c[0], d[0], c[2], d[2]} + (quad){c[1], d[1], c[3], d[3]};
    return (quad){low[0], low[1], high[0], high[1]} + (quad){low[2], low[3], high[2], high[3]};
}

/* Deposits one plane of a group's stencil. Points i run along axis 0, and lines n along the component's axis,
 * or along axis 1 for the component along axis 0. */
RP_HD void deposit_group_plane(block_factors *factors, rp_deposit deposit, const deposit_group *group,
                               int along, int plane)
{
    const unsigned crossing = deposit == RP_DEPOSIT_DIRECT ? 0 : (1U << DIMS) - 1;
    const int points = deposit_points(deposit, crossing, along, 0);
    const int lines = deposit_points(deposit, crossing, along, along ? along : 1);
    rp_real sum[RP_MAX_STENCIL][MAX_QUADS * QUAD];
    RP_UNROLLED(n, lines)
        RP_UNROLLED(i, points)
            sum[n][i] = rp_splat(0.0);
    for (int b = group->first; b < group->end; b++)
        RP_UNROLLED(across, along ? points : lines) {
            const rp_real weight = rp_select(
                group->members[b],
                weight_across(deposit, factors[b], along ? 0 : 1, across, along == 2 ? 1 : 2, plane),
                rp_splat(0.0));
            RP_UNROLLED(f, along ? lines : points)
                sum[along ? f : across][along ? across : f] += weight * factors[b][along].flux[f];
        }
    RP_UNROLLED(n, lines)
        RP_UNROLLED(q, quads_for(points))
            quads_at(group->corner, deposit, along, along == 2 ? plane : n, along == 2 ? n : plane)[q] +=
                sum_lanes(&sum[n][(int64_t)q * QUAD], points - q * QUAD);
}

RP_HD void deposit_group_by(block_factors *factors, rp_deposit deposit, const deposit_group *group)
{
    const unsigned crossing = deposit == RP_DEPOSIT_DIRECT ? 0 : (1U << DIMS) - 1;
    RP_UNROLLED(along, 3) {
        const int planes = deposit_points(deposit, crossing, along, along == 2 ? 1 : 2);
        _Pragma("GCC unroll 1") for (int plane = 0; plane < planes; plane++)
            deposit_group_plane(factors, deposit, group, along, plane);
    }
}

/* Deposits the groups that are large enough, and takes them out of the batch. */
STAGE void deposit_groups(tile_current *current, rp_deposit deposit, overflow_batch *batch)
{
    const int blocks = (int)rp_divide_up(64 - __builtin_clzll(batch->waiting), RP_LANES);
    for (uint64_t unseen = batch->waiting; unseen;) {
        const int first = __builtin_ctzll(unseen);
        deposit_group group;
        group.corner = (rp_scalar *)current->points + batch->corner[first];
        group.first = first / RP_LANES;
        uint64_t members = 0;
        for (int b = group.first; b < blocks; b++) {
            rp_mask corners;
            memcpy(&corners, &batch->corner[(int64_t)b * RP_LANES], sizeof corners);
            const rp_mask is_unseen = -((rp_integer)(unseen >> b * RP_LANES) >> rp_lane_numbers() & 1);
            group.members[b] = (corners == batch->corner[first]) & is_unseen;
            members |= (uint64_t)rp_mask_bits(group.members[b]) << b * RP_LANES;
        }
        unseen &= ~members;
        group.end = (63 - __builtin_clzll(members)) / RP_LANES + 1;
        if (__builtin_popcountll(members) < DEPOSIT_GROUP + group.end - group.first)
            continue;
        batch->waiting &= ~members;
        if (deposit == RP_DEPOSIT_DIRECT)
            deposit_group_by(current->factors, RP_DEPOSIT_DIRECT, &group);
        else
            deposit_group_by(current->factors, RP_DEPOSIT_ESIRKEPOV, &group);
    }
}
