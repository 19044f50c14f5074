/* charge.h: the deposition of a tile's charge. A row's particles are summed bin by bin in registers, and the
 * overflow particles one at a time. */
#pragma once
#include "push.h"

enum {
    MOST_BINS_AHEAD = 2, /* at the speed of light, on a grid that moves the other way */
    BLOCKS_AHEAD = 16,
    CHARGE_HALO = ORDER + 2 * MOST_BINS_AHEAD,
    CHARGE_PITCH = TILE_X + CHARGE_HALO,
    CHARGE_Y = DIMS > 1 ? TILE_Y + CHARGE_HALO : 1,
    CHARGE_Z = DIMS > 2 ? TILE_Z + CHARGE_HALO : 1,
    NODES_Y = DIMS > 1 ? ORDER + 1 : 1,
    NODES_Z = DIMS > 2 ? ORDER + 1 : 1,
};

/* The buffer for a tile's charge, which is zero between tiles. */
typedef struct {
    rp_scalar points[CHARGE_Z * CHARGE_Y * CHARGE_PITCH];
} tile_charge;

/* Where a species' charge goes. */
typedef struct {
    rp_scalar *corner; /* of the stencil of the tile's first bin */
    int64_t stride[3];
    double scale;
    const rp_pic_species *species;
    const rp_pic_model *ahead; /* NULL for particles that count where they are */
    bool is_atomic;
} charge_target;

typedef struct {
    rp_real shape[3][ORDER + 1]; /* along axis 0 it holds the charge too */
    rp_mask offset;              /* from the stencil of the particle's bin */
    rp_mask counts;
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
        if (target->ahead) {
            fraction = (fraction - (rp_scalar)target->ahead->drift[axis]) +
                       (rp_scalar)target->ahead->courant[axis] * velocity[axis];
            const rp_mask bins = (fraction < 0) + (fraction < -1) - (fraction >= 1) - (fraction >= 2);
            charge->counts &= fraction < 2 * MOST_BINS_AHEAD; /* this is false for NaN */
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

RP_HD void add_row_charge(const charge_target *target, const rp_particle_tile *particle_tile, int attributes,
                          int first_bin)
{
    const int height = row_height(&particle_tile->counts[first_bin]);
    if (height == 0)
        return;
    const rp_mask counts =
        __builtin_convertvector(*(const row_counts *)&particle_tile->counts[first_bin], rp_mask);
    const rp_real *block = (const rp_real *)rp_binned_particle(particle_tile, attributes, first_bin, 0);
    rp_real sum[ORDER + 1][NODES_Z][NODES_Y] = {0};
    for (int slot = 0; slot < height; slot++, block += attributes) {
        prefetch_for_charge(block + (int64_t)BLOCKS_AHEAD * attributes);
        block_charge charge;
        find_block_charge(target, block, counts > slot, &charge);
        if (target->ahead) {
            const rp_mask leaves = charge.offset != 0;
            add_charge_singly(target, &charge, first_bin + rp_lane_numbers(),
                              rp_mask_bits(leaves & charge.counts));
            RP_UNROLLED(i, ORDER + 1)
                charge.shape[0][i] = rp_select(leaves, rp_splat(0.0), charge.shape[0][i]);
        }
        RP_UNROLLED(k, NODES_Z)
            RP_UNROLLED(j, NODES_Y) {
                const rp_real across = charge.shape[2][k] * charge.shape[1][j];
                RP_UNROLLED(i, ORDER + 1)
                    sum[i][k][j] += across * charge.shape[0][i];
            }
    }
    rp_scalar *corner = charge_corner(target, first_bin);
    for (int i = 0; i <= ORDER; i++)
        for (int k = 0; k < NODES_Z; k++)
            RP_UNROLLED(j, NODES_Y)
                *(rp_unaligned *)(corner + i + j * target->stride[1] + k * target->stride[2]) += sum[i][k][j];
}

STAGE void add_species_charge(charge_target target, const rp_particle_tile *particle_tile, int attributes)
{
    for (int first_bin = 0; particle_tile->binned && first_bin < TILE_BINS; first_bin += RP_LANES)
        add_row_charge(&target, particle_tile, attributes, first_bin);
    for (int64_t first = 0; first < particle_tile->overflow.count; first += RP_LANES) {
        const rp_real *block =
            (const rp_real *)rp_list_particle(&particle_tile->overflow, attributes + 1, first);
        block_charge charge;
        find_block_charge(
            &target, block,
            rp_lane_numbers() < (rp_integer)rp_min(RP_LANES, particle_tile->overflow.count - first), &charge);
        add_charge_singly(&target, &charge, (rp_mask)block[attributes], rp_mask_bits(charge.counts));
    }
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
    for (int k = first[2]; k < end[2]; k++)
        for (int j = first[1]; j < end[1]; j++) {
            rp_scalar *row = buffer->corner + first[0] + j * buffer->stride[1] + k * buffer->stride[2];
            add_to_grid(corner + first[0] + j * (int64_t)stride[1] + k * (int64_t)stride[2], row,
                        end[0] - first[0]);
            memset(row, 0, (size_t)(end[0] - first[0]) * sizeof *row);
        }
}

RP_HD bool has_wanted_layer(const rp_tile *tile, const bool *layers)
{
    bool has_any = !layers;
    for (int64_t bin = rp_max(tile->bins.lo[DIMS - 1], 0); !has_any && bin < tile->bins.hi[DIMS - 1]; bin++)
        has_any = layers[bin];
    return has_any;
}

/* In double precision the plain kernels add each particle to the patch atomically, as a code without sorting
 * must. */
RP_HD void deposit_tile_charge(const rp_pic *pic, const rp_tile *tile, const rp_charge_job *job,
                               tile_charge *charge)
{
    const rp_pic_model *model = pic->model;
    const int *stride = pic->mesh->layout.stride;
    double *corner = job->density + tile->first - (int64_t)(ORDER / 2) * (stride[0] + stride[1] + stride[2]);
    const bool is_plain = model->plain_kernels && !RP_IS_SINGLE;
    const charge_target patch = {(rp_scalar *)corner, {1, stride[1], stride[2]}, .is_atomic = true};
    charge_target buffer = {
        charge->points, {1, CHARGE_PITCH, (int64_t)CHARGE_PITCH * CHARGE_Y}, .is_atomic = false};
    int reach[3] = {0, 0, 0};
    RP_UNROLLED(axis, DIMS) {
        buffer.corner += MOST_BINS_AHEAD * buffer.stride[axis];
        reach[axis] = !job->ahead ? 0 : model->drift[axis] == 0.0 ? 1 : MOST_BINS_AHEAD;
    }
    bool has_any = false;
    for (int species = 0; species < model->species_count; species++) {
        if (job->scales[species] == 0.0 || rp_count_in_tile(&tile->particles[species]) == 0 ||
            !has_wanted_layer(tile, job->layers))
            continue;
        charge_target target = is_plain ? patch : buffer;
        target.scale = job->scales[species];
        target.species = &model->species[species];
        target.ahead = job->ahead && model->species[species].pushed ? model : NULL;
        add_species_charge(target, &tile->particles[species], pic->stored_attributes[species]);
        has_any = true;
    }
    if (has_any && !is_plain)
        flush_charge(tile, &buffer, corner, stride, reach);
}
