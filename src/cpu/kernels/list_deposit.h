/* list_deposit.h: the current of a list's particles, which may be in any bins and may leave them.
 *
 * The lanes are here the three components at the stencil's points along axis 0. Such a run of values is a
 * strip. Each place where a strip can start has sums of its own, so all accesses are aligned, and those of
 * two particles either coincide or do not overlap. flush.h adds up the overlapping strips. */
#pragma once
#include "deposit.h"

/* The place in a strip of the component `along` at point i. The one along axis 0 comes last, since
 * Esirkepov's scheme has one point fewer for it. */
RP_HD int strip_place(int i, int along)
{
    return 3 * i + (along + 2) % 3;
}

RP_HD int component_in_strip(int place)
{
    return (place + 1) % 3;
}

RP_HD int strip_length(rp_deposit deposit, int points)
{
    return 3 * points - (deposit == RP_DEPOSIT_DIRECT ? 0 : 1);
}

RP_HD int strip_vectors(rp_deposit deposit, int points)
{
    return (strip_length(deposit, points) + RP_LANES - 1) / RP_LANES;
}

/* The strips are kept as [k][j][vector][start along axis 0]. */
RP_HD int strip_stride(rp_deposit deposit, int axis)
{
    return axis == 0 ? 1 : STRIP_STARTS * strip_vectors(deposit, WIDE) * (axis == 1 ? 1 : SPAN_Y);
}

/* Finds the factors along one axis on WIDE points, and returns by how many points they start after those of
 * a particle that moves down from the same bin. */
RP_HD rp_mask find_wide_factors(const deposit_rule *rule, rp_deposit deposit, const track *path, int axis,
                                rp_current_factors *factors)
{
    const rp_real end =
        deposit == RP_DEPOSIT_DIRECT ? 0.5 * (path->from[axis] + path->to[axis]) : path->to[axis];
    const rp_mask down = end < 0.0, up = end >= 1.0;
    if (deposit == RP_DEPOSIT_ESIRKEPOV) {
        rp_esirkepov_across_bins(ORDER, rule->style, path->from[axis], end,
                                 path->current * rule->inverse_courant[axis], factors);
        factors->flux[WIDE - 1] = rp_splat(0.0);
        return 1 + down;
    }
    rp_direct_factors(ORDER, rule->style, rp_select(down, end + 1.0, rp_select(up, end - 1.0, end)),
                      path->current * path->velocity[axis], factors);
    RP_UNROLLED(i, WIDE) {
        factors->mean[WIDE - 1 - i] = i < NODES ? factors->mean[NODES - 1 - i] : rp_splat(0.0);
        factors->spread[i] = rp_splat(0.0);
    }
    return 1 + down - up;
}

/* A component is a sum of two products of a factor per axis: a term of means, and one of spreads. */
RP_HD int current_terms(rp_deposit deposit)
{
    return deposit == RP_DEPOSIT_ESIRKEPOV && DIMS > 1 ? 2 : 1;
}

/* The factor of axis 0, and of the axes past DIMS, at a place in the strip. */
RP_HD rp_real strip_factor(const rp_current_factors *x, const track *path, int term, int place)
{
    const int i = place / 3, along = component_in_strip(place);
    if (i >= WIDE || (term == SPREAD && DIMS == 2 && along < 2))
        return rp_splat(0.0);
    const rp_real factor = along == 0 ? x->flux[i] : term == MEAN ? x->mean[i] : x->spread[i];
    return along < DIMS ? factor : factor * (path->current * path->velocity[along]);
}

RP_HD void prepare_list_block(const deposit_rule *rule, rp_deposit deposit, const track *path,
                              const block_batch *batch, int64_t b, list_factors *restrict list)
{
    rp_mask first_strip = {0};
    RP_UNROLLED(axis, DIMS) {
        rp_current_factors factors;
        const rp_mask later = find_wide_factors(rule, deposit, path, axis, &factors);
        first_strip += (bin_coordinates(batch->bins[b], axis) + later) * strip_stride(deposit, axis);
        RP_UNROLLED(i, axis ? WIDE : 0) {
            ((rp_real *)list->across[axis - 1][MEAN][i])[b] = factors.mean[i];
            ((rp_real *)list->across[axis - 1][SPREAD][i])[b] = factors.spread[i];
            ((rp_real *)list->across[axis - 1][FLUX][i])[b] = factors.flux[i];
        }
        RP_UNROLLED(term, axis ? 0 : current_terms(deposit))
            RP_UNROLLED(v, strip_vectors(deposit, WIDE)) {
                rp_real square[RP_LANES];
                RP_UNROLLED(lane, RP_LANES)
                    square[lane] = strip_factor(&factors, path, term, v * RP_LANES + lane);
                rp_transpose(square);
                RP_UNROLLED(lane, RP_LANES)
                    list->strip[term][v][b * RP_LANES + lane] = square[lane];
            }
    }
    ((rp_mask *)list->first_strip)[b] = first_strip;
}

/* The factors of axis 1 or 2 for vector v of a strip: the flux in the lanes of that axis's component. */
RP_HD rp_real factors_across(const list_factors *list, rp_deposit deposit, int axis, int term, int point,
                             int v, int64_t particle)
{
    if (axis >= DIMS)
        return rp_splat(1.0);
    const rp_real factor = rp_splat(list->across[axis - 1][term][point][particle]);
    if (DIMS == 2 && term == SPREAD) /* only the component out of the plane has this term */
        return factor;
    const bool has_flux = deposit == RP_DEPOSIT_DIRECT || point < WIDE - 1;
    rp_mask is_along = {0};
    RP_UNROLLED(lane, RP_LANES)
        is_along[lane] = component_in_strip(v * RP_LANES + lane) == axis ? -1 : 0;
    return rp_select(is_along, rp_splat(has_flux ? list->across[axis - 1][FLUX][point][particle] : 0),
                     factor);
}

/* Adds a part of a particle's stencil: the strips' vectors, and the points along axes 1 and 2, from `first`
 * to `end`. */
RP_HD void add_strips(rp_real *restrict strips, const list_factors *list, rp_deposit deposit,
                      int64_t particle, const int first[3], const int end[3])
{
    rp_real *start = strips + list->first_strip[particle];
    RP_UNROLLED(dv, end[0] - first[0]) {
        const int v = first[0] + dv;
        rp_real along_z[2][WIDE], along_y[2];
        RP_UNROLLED(k, end[2] - first[2])
            RP_UNROLLED(term, current_terms(deposit))
                along_z[term][k] = list->strip[term][v][particle] *
                                   factors_across(list, deposit, 2, term, first[2] + k, v, particle);
        RP_UNROLLED(j, end[1] - first[1]) {
            RP_UNROLLED(term, current_terms(deposit))
                along_y[term] = factors_across(list, deposit, 1, term, first[1] + j, v, particle);
            RP_UNROLLED(k, end[2] - first[2]) {
                rp_real *sum = start + (v * STRIP_STARTS + (first[1] + j) * strip_stride(deposit, 1) +
                                        (first[2] + k) * strip_stride(deposit, 2));
                rp_real value = along_y[0] * along_z[0][k];
                if (current_terms(deposit) > 1)
                    value += along_y[1] * along_z[1][k];
                add_lanes(sum, &value, strip_length(deposit, WIDE) - v * RP_LANES, DIMS == 1);
            }
        }
    }
}

/* Bit p is set if particle p changes bin along the axis. */
RP_HD uint64_t crossing_along(const block_batch *batch, const track *paths, int axis)
{
    uint64_t staying = 0;
    for (int b = 0; axis < DIMS && b < batch->count; b++)
        staying |= (uint64_t)rp_mask_bits(is_fraction(paths[b].to[axis])) << b * RP_LANES;
    return ~staying & particles_of(batch);
}

/* In all but the smallest stencils, the points that only a change of bin adds are left to loops over the
 * particles that need them. */
RP_HD void deposit_list_by(tile_current *current, const deposit_rule *rule, rp_deposit deposit,
                           const block_batch *batch, const block_batch *next, const track *paths)
{
    list_factors *list = &current->list;
    for (int b = 0; b < batch->count; b++) {
        prefetch_block(next, b, 1);
        prepare_list_block(rule, deposit, &paths[b], batch, b, list);
    }
    const bool splits = DIMS > 1 && DIMS + ORDER > 3 && deposit == RP_DEPOSIT_ESIRKEPOV;
    const int points = splits ? NODES : WIDE, vectors = strip_vectors(deposit, points);
    const int usual[3] = {vectors, DIMS > 1 ? points : 1, DIMS > 2 ? points : 1};
    for (int b = 0; b < batch->count; b++) {
        prefetch_block(next, b, 2);
        const int end = (int)rp_min((int64_t)(b + 1) * RP_LANES, batch->list_count);
        for (int particle = b * RP_LANES; particle < end; particle++)
            add_strips(current->strips, list, deposit, particle, (const int[]){0, 0, 0}, usual);
    }
    if (!splits)
        return;
    for (uint64_t bits = crossing_along(batch, paths, 1); bits; bits &= bits - 1)
        add_strips(current->strips, list, deposit, __builtin_ctzll(bits), (const int[]){0, NODES, 0},
                   (const int[]){vectors, WIDE, usual[2]});
    for (uint64_t bits = DIMS > 2 ? crossing_along(batch, paths, 2) : 0; bits; bits &= bits - 1)
        add_strips(current->strips, list, deposit, __builtin_ctzll(bits), (const int[]){0, 0, NODES},
                   (const int[]){vectors, WIDE, WIDE});
    for (uint64_t bits = vectors < strip_vectors(deposit, WIDE) ? crossing_along(batch, paths, 0) : 0; bits;
         bits &= bits - 1)
        add_strips(current->strips, list, deposit, __builtin_ctzll(bits), (const int[]){vectors, 0, 0},
                   (const int[]){strip_vectors(deposit, WIDE), WIDE, DIMS > 2 ? WIDE : 1});
}

STAGE void deposit_list(tile_current *current, deposit_rule rule, const block_batch *batch,
                        const block_batch *next, const track *paths)
{
    if (rule.deposit == RP_DEPOSIT_DIRECT)
        deposit_list_by(current, &rule, RP_DEPOSIT_DIRECT, batch, next, paths);
    else
        deposit_list_by(current, &rule, RP_DEPOSIT_ESIRKEPOV, batch, next, paths);
}
