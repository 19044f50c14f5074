/* charge.h: the deposition of a tile's charge. It is summed bin by bin: for a row's particles in registers,
 * and for a list's in memory. Only the particles of a short list go to the grid's points one at a time. */
#pragma once
#include "push.h"

enum {
    MOST_BINS_AHEAD = 2, /* at the speed of light, on a grid that moves the other way */
    BLOCKS_AHEAD = 16,
    CHARGE_HALO = ORDER + 2 * MOST_BINS_AHEAD,
    /* Lines start one vector before the tile, so that a row's sums are aligned. */
    CHARGE_PITCH = (RP_LANES + TILE_X + ORDER + MOST_BINS_AHEAD + RP_LANES - 1) / RP_LANES * RP_LANES,
    CHARGE_Y = DIMS > 1 ? TILE_Y + CHARGE_HALO : 1,
    CHARGE_Z = DIMS > 2 ? TILE_Z + CHARGE_HALO : 1,
    NODES_Y = DIMS > 1 ? NODES : 1,
    NODES_Z = DIMS > 2 ? NODES : 1,
    PLANE_NODES = NODES * NODES_Y,
    SHAPE_NODES = PLANE_NODES * NODES_Z, /* with axis 0 running fastest */
    SHAPE_VECTORS = (SHAPE_NODES + RP_LANES - 1) / RP_LANES,
    SHORT_LIST = TILE_BINS / 4,
};

/* The buffers for a tile's charge, which are zero between tiles. */
typedef struct {
    _Alignas(sizeof(rp_real)) rp_scalar points[CHARGE_Z * CHARGE_Y * CHARGE_PITCH];
    rp_real of_bins[TILE_BINS][SHAPE_VECTORS]; /* the lanes are the nodes of the shape */
    bool is_used[TILE_BINS / RP_LANES];        /* for each row of those */
} tile_charge;

/* Where a species' charge goes. */
typedef struct {
    rp_scalar *corner; /* of the stencil of the tile's first bin */
    int64_t stride[3];
    double scale;
    const rp_pic_species *species;
    const rp_pic_model *ahead; /* NULL for particles that count where they are */
    bool is_atomic;
    int first_layer, end_layer; /* the wanted bins along the last axis, from the corner on */
} charge_target;

typedef struct {
    rp_real shape[3][ORDER + 1]; /* along axis 0 it holds the charge too */
    rp_mask offset;              /* from the stencil of the particle's bin */
    rp_mask counts;
    rp_mask moves[DIMS]; /* in bins */
} block_charge;

RP_HD void find_block_charge(const charge_target *target, const rp_real *block, rp_mask live,
                             block_charge *charge)
{
    rp_real velocity[3] = {0};
    if (target->ahead)
        find_velocity(rp_rest_energy(false), block, live, velocity);
    charge->offset = (rp_mask){0};
    charge->counts = live;
    charge->shape[1][0] = charge->shape[2][0] = rp_splat(1.0);
    RP_UNROLLED(axis, DIMS) {
        rp_real fraction = block[RP_FRACTION + axis];
        charge->moves[axis] = (rp_mask){0};
        if (target->ahead) {
            fraction = (fraction - (rp_scalar)target->ahead->drift[axis]) +
                       (rp_scalar)target->ahead->courant[axis] * velocity[axis];
            const rp_mask bins = (fraction < 0) + (fraction < -1) - (fraction >= 1) - (fraction >= 2);
            charge->counts &= fraction < 2 * MOST_BINS_AHEAD; /* this is false for NaN */
            charge->moves[axis] = bins;
            charge->offset += bins * (rp_integer)target->stride[axis];
            fraction =
                rp_select(charge->counts, fraction - __builtin_convertvector(bins, rp_real), rp_splat(0.0));
        }
        rp_shape(ORDER, fraction, charge->shape[axis]);
    }
    const rp_real weight =
        rp_select(charge->counts, charge_of(target->species, target->scale, block), rp_splat(0.0));
    RP_UNROLLED(i, ORDER + 1)
        charge->shape[0][i] *= weight;
}

RP_HD rp_scalar *charge_corner(const charge_target *target, int64_t bin)
{
    rp_scalar *corner = target->corner;
    RP_UNROLLED(axis, DIMS)
        corner += bin_coordinate(bin, axis) * target->stride[axis];
    return corner;
}

RP_HD void add_charge_singly(const charge_target *target, const block_charge *charge, rp_mask bins,
                             unsigned lanes)
{
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        rp_scalar *corner = charge_corner(target, bins[lane]) + charge->offset[lane], along[ORDER + 1];
        RP_UNROLLED(i, ORDER + 1)
            along[i] = charge->shape[0][i][lane];
        for (int k = 0; k < NODES_Z; k++)
            RP_UNROLLED(j, NODES_Y) {
                const rp_scalar across = charge->shape[2][k][lane] * charge->shape[1][j][lane];
                rp_scalar *row = corner + j * target->stride[1] + k * target->stride[2];
                if (!target->is_atomic)
                    RP_UNROLLED(i, ORDER + 1)
                        row[i] += across * along[i];
                for (int i = 0; target->is_atomic && i <= ORDER; i++) {
#pragma omp atomic
                    row[i] += across * along[i];
                }
            }
    }
}

/* The deposit often skips the momenta, so the hardware's prefetcher sees no steady stream and needs this
 * help. */
RP_HD void prefetch_for_charge(const rp_real *block)
{
    RP_UNROLLED(attribute, BASIC_ATTRIBUTES)
        if (attribute == RP_WEIGHT || (attribute > RP_WEIGHT && attribute * sizeof *block % 64 == 0))
            __builtin_prefetch(block + attribute);
}

RP_HD rp_real charge_at(const block_charge *charge, int i, int j, int k)
{
    const rp_real across = DIMS > 2 ? charge->shape[2][k] * charge->shape[1][j] : charge->shape[1][j];
    return DIMS > 1 ? across * charge->shape[0][i] : charge->shape[0][i];
}

RP_HD rp_real charge_at_node(const block_charge *charge, int node)
{
    return charge_at(charge, node % NODES, node / NODES % NODES_Y, node / PLANE_NODES);
}

/* Adds plane k of the sums of a row's bins to the buffer. Neighbouring bins overlap, and are joined in
 * registers. */
RP_HD void add_row_sums(const charge_target *target, int first_bin, int k, const rp_real *sums)
{
    enum { VECTORS = (ORDER + 2 * RP_LANES - 1) / RP_LANES };
    rp_scalar *corner = charge_corner(target, first_bin) + k * target->stride[2];
    RP_UNROLLED(j, NODES_Y) {
        rp_real *line = (rp_real *)(corner + j * target->stride[1]);
        rp_real joined[VECTORS + 1] = {0};
        RP_UNROLLED(i, NODES) {
            const rp_real own = sums[j * NODES + i], zero = {0};
            const rp_mask shifted = rp_lane_numbers() + (RP_LANES - i % RP_LANES);
            joined[i / RP_LANES] += rp_permute(zero, own, shifted);
            if (i % RP_LANES)
                joined[i / RP_LANES + 1] += rp_permute(own, zero, shifted);
        }
        RP_UNROLLED(v, VECTORS)
            line[v] += joined[v];
    }
}

/* Sums some of a row's blocks plane by plane, since one plane's sums fit in the registers. */
RP_HD void add_row_blocks(const charge_target *target, int first_bin, const block_charge *charges, int count)
{
    for (int k = 0; k < NODES_Z; k++) {
        rp_real sums[PLANE_NODES];
        RP_UNROLLED(j, NODES_Y)
            RP_UNROLLED(i, NODES)
                sums[j * NODES + i] = rp_splat(0.0);
        for (int b = 0; b < count; b++)
            RP_UNROLLED(j, NODES_Y)
                RP_UNROLLED(i, NODES)
                    sums[j * NODES + i] += charge_at(&charges[b], i, j, k);
        add_row_sums(target, first_bin, k, sums);
    }
}

RP_HD rp_mask is_in_layers(const charge_target *target, rp_mask bins)
{
    const rp_mask layers = bin_coordinates(bins, DIMS - 1);
    return (layers >= target->first_layer) & (layers < target->end_layer);
}

RP_HD void add_row_charge(const charge_target *target, const rp_particle_tile *particle_tile, int attributes,
                          int first_bin)
{
    const int height = row_height(&particle_tile->counts[first_bin]);
    if (height == 0 || !rp_mask_bits(is_in_layers(target, first_bin + rp_lane_numbers())))
        return;
    const rp_mask counts =
        __builtin_convertvector(*(const row_counts *)&particle_tile->counts[first_bin], rp_mask);
    const rp_real *block = (const rp_real *)rp_binned_particle(particle_tile, attributes, first_bin, 0);
    block_charge charges[BATCH];
    for (int first = 0; first < height; first += BATCH) {
        const int count = (int)rp_min(BATCH, height - first);
        for (int b = 0; b < count; b++, block += attributes) {
            prefetch_for_charge(block + (int64_t)BLOCKS_AHEAD * attributes);
            block_charge charge;
            find_block_charge(target, block, counts > first + b, &charge);
            if (target->ahead) {
                const rp_mask leaves = charge.offset != 0;
                add_charge_singly(target, &charge, first_bin + rp_lane_numbers(),
                                  rp_mask_bits(leaves & charge.counts));
                RP_UNROLLED(i, NODES)
                    charge.shape[0][i] = rp_select(leaves, rp_splat(0.0), charge.shape[0][i]);
            }
            RP_UNROLLED(axis, DIMS)
                RP_UNROLLED(i, NODES)
                    charges[b].shape[axis][i] = charge.shape[axis][i];
        }
        add_row_blocks(target, first_bin, charges, count);
    }
}

/* Adds a block to the sums of its bins. Returns the lanes that are left, since they have moved out of the
 * tile. Those and the empty lanes add 0 to some bin. */
RP_HD unsigned add_to_bins(const block_charge *charge, rp_mask bins, tile_charge *restrict buffers)
{
    rp_mask stays = charge->counts;
    RP_UNROLLED(axis, DIMS)
        stays &= (charge->moves[axis] == 0) |
                 (((bin_coordinates(bins, axis) + charge->moves[axis]) & -tile_side(axis)) == 0);
    RP_UNROLLED(axis, DIMS)
        bins += charge->moves[axis] * (1 << bin_bit(axis));
    bins &= stays;
    block_charge staying = *charge;
    RP_UNROLLED(axis, DIMS)
        RP_UNROLLED(i, NODES)
            staying.shape[axis][i] = rp_select(stays, charge->shape[axis][i], rp_splat(0.0));
    RP_UNROLLED(lane, RP_LANES)
        buffers->is_used[(unsigned)bins[lane] / RP_LANES] = true;
    RP_UNROLLED(v, SHAPE_VECTORS) {
        rp_real square[RP_LANES];
        RP_UNROLLED(lane, RP_LANES)
            square[lane] = v * RP_LANES + lane < SHAPE_NODES ? charge_at_node(&staying, v * RP_LANES + lane)
                                                             : rp_splat(0.0);
        rp_transpose(square);
        RP_UNROLLED(lane, RP_LANES)
            add_lanes(&buffers->of_bins[bins[lane]][v], &square[lane], SHAPE_NODES - v * RP_LANES,
                      SHAPE_VECTORS <= 2);
    }
    return rp_mask_bits(charge->counts & ~stays);
}

/* Moves the sums of the lists' particles from their bins to the points. */
STAGE void drain_bins(const charge_target *target, tile_charge *buffers)
{
    for (int row = 0; row < TILE_BINS / RP_LANES; row++) {
        if (!buffers->is_used[row])
            continue;
        buffers->is_used[row] = false;
        rp_real sums[SHAPE_VECTORS * RP_LANES];
        for (int64_t v = 0; v < SHAPE_VECTORS; v++) {
            RP_UNROLLED(lane, RP_LANES) {
                sums[v * RP_LANES + lane] = buffers->of_bins[row * RP_LANES + lane][v];
                buffers->of_bins[row * RP_LANES + lane][v] = rp_splat(0.0);
            }
            rp_transpose(sums + v * RP_LANES);
        }
        for (int k = 0; k < NODES_Z; k++)
            add_row_sums(target, row * RP_LANES, k, sums + (int64_t)k * PLANE_NODES);
    }
}

/* `buffers` is NULL if the particles go to the points one at a time. Unless that is so or they look ahead,
 * `has_singles` may be a constant false, which leaves a shorter loop. */
RP_HD void add_list_charge(bool has_singles, charge_target target, const rp_particle_tile *particle_tile,
                           int attributes, tile_charge *buffers)
{
    const rp_particle_list *list = &particle_tile->overflow;
    target.ahead = has_singles ? target.ahead : NULL;
    for (int64_t first = 0; first < list->count; first += RP_LANES) {
        const rp_real *block = (const rp_real *)rp_list_particle(list, attributes + 1, first);
        prefetch_for_charge(block + (int64_t)BLOCKS_AHEAD * (attributes + 1));
        __builtin_prefetch(block + (int64_t)BLOCKS_AHEAD * (attributes + 1) + attributes);
        const rp_mask bins = (rp_mask)block[attributes];
        const rp_mask live = (rp_lane_numbers() < (rp_integer)rp_min(RP_LANES, list->count - first)) &
                             is_in_layers(&target, bins);
        if (!rp_mask_bits(live))
            continue;
        block_charge charge;
        find_block_charge(&target, block, live, &charge);
        const unsigned left =
            buffers || !has_singles ? add_to_bins(&charge, bins, buffers) : rp_mask_bits(charge.counts);
        if (has_singles)
            add_charge_singly(&target, &charge, bins, left);
    }
}

STAGE void add_species_charge(charge_target target, const rp_particle_tile *particle_tile, int attributes,
                              tile_charge *buffers)
{
    for (int first_bin = 0; particle_tile->binned && first_bin < TILE_BINS; first_bin += RP_LANES)
        add_row_charge(&target, particle_tile, attributes, first_bin);
    if (target.ahead || !buffers)
        add_list_charge(true, target, particle_tile, attributes, buffers);
    else
        add_list_charge(false, target, particle_tile, attributes, buffers);
}

/* Adds the buffer to the patch, and clears it. `reach` is the number of bins by which particles may have
 * moved. */
STAGE void flush_charge(const rp_tile *tile, const charge_target *buffer, double *corner, const int stride[3],
                        const int reach[3])
{
    int first[3] = {0, 0, 0}, end[3] = {1, 1, 1};
    RP_UNROLLED(axis, DIMS) {
        first[axis] = (int)(tile->bins.lo[axis] - tile->corner[axis]) - reach[axis];
        end[axis] = (int)(tile->bins.hi[axis] - tile->corner[axis]) + ORDER + reach[axis];
    }
    if (DIMS > 1) {
        first[DIMS - 1] = buffer->first_layer - reach[DIMS - 1];
        end[DIMS - 1] = buffer->end_layer + ORDER + reach[DIMS - 1];
    }
    for (int k = first[2]; k < end[2]; k++)
        for (int j = first[1]; j < end[1]; j++) {
            rp_scalar *row = buffer->corner + first[0] + j * buffer->stride[1] + k * buffer->stride[2];
            add_to_grid(corner + first[0] + j * (int64_t)stride[1] + k * (int64_t)stride[2], row,
                        end[0] - first[0]);
            memset(row, 0, (size_t)(end[0] - first[0]) * sizeof *row);
        }
}

/* Narrows the target to the tile's wanted layers and those between them. Returns false if it has none. */
RP_HD bool find_layers(const rp_tile *tile, const bool *layers, charge_target *target)
{
    int64_t first = tile->bins.lo[DIMS - 1], end = tile->bins.hi[DIMS - 1];
    while (layers && first < end && (first < 0 || !layers[first]))
        first++;
    while (layers && first < end && !layers[end - 1])
        end--;
    target->first_layer = (int)(first - tile->corner[DIMS - 1]);
    target->end_layer = (int)(end - tile->corner[DIMS - 1]);
    return first < end;
}

/* In double precision the plain kernels add each particle to the patch atomically, as a code without sorting
 * must. */
RP_HD void deposit_tile_charge(const rp_pic *pic, const rp_tile *tile, const rp_charge_job *job,
                               tile_charge *charge)
{
    const rp_pic_model *model = pic->model;
    int64_t count = 0, listed = 0;
    for (int species = 0; species < model->species_count; species++)
        if (job->scales[species] != 0.0) {
            count += rp_count_in_tile(&tile->particles[species]);
            listed += tile->particles[species].overflow.count;
        }
    const int *stride = pic->mesh->layout.stride;
    double *corner = job->density + tile->first - (int64_t)(ORDER / 2) * (stride[0] + stride[1] + stride[2]);
    const bool is_plain = model->plain_kernels && !RP_IS_SINGLE;
    charge_target target = {
        charge->points + RP_LANES, {1, CHARGE_PITCH, (int64_t)CHARGE_PITCH * CHARGE_Y}, .is_atomic = false};
    int reach[3] = {0, 0, 0};
    RP_UNROLLED(axis, DIMS) {
        target.corner += axis ? MOST_BINS_AHEAD * target.stride[axis] : 0;
        reach[axis] = !job->ahead ? 0 : model->drift[axis] == 0.0 ? 1 : MOST_BINS_AHEAD;
    }
    if (is_plain)
        target = (charge_target){(rp_scalar *)corner, {1, stride[1], stride[2]}, .is_atomic = true};
    if (count == 0 || !find_layers(tile, job->layers, &target))
        return;
    const bool sums_bins = listed > SHORT_LIST && !model->plain_kernels;
    for (int species = 0; species < model->species_count; species++) {
        target.scale = job->scales[species];
        target.species = &model->species[species];
        target.ahead = job->ahead && model->species[species].pushed ? model : NULL;
        if (target.scale != 0.0)
            add_species_charge(target, &tile->particles[species], pic->stored_attributes[species],
                               sums_bins ? charge : NULL);
    }
    if (sums_bins)
        drain_bins(&target, charge);
    if (!is_plain)
        flush_charge(tile, &target, corner, stride, reach);
}
