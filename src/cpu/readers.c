/* readers.c: what diagnostics ask of the particles, and the first half push. */
#include "cpu.h"

#include <stdlib.h>

static const rp_kick no_kick = {0};

static void store_momentum(const rp_block_view *block, void *context)
{
    (void)context;
    block->attributes[RP_MOMENTUM] = block->momentum.x;
    block->attributes[RP_MOMENTUM + 1] = block->momentum.y;
    block->attributes[RP_MOMENTUM + 2] = block->momentum.z;
}

void rp_cpu_kick(rp_pic *pic, const rp_kick *kick)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        for (int species = 0; species < pic->model->species_count; species++)
            pic->kernels->visit(pic, &pic->tiles[tile], species, kick, store_momentum, NULL);
}

void rp_cpu_count(rp_pic *pic, int species, int64_t *counts)
{
    for (int patch = 0; patch < pic->mesh->patch_count; patch++) {
        counts[patch] = 0;
        for (int64_t tile = pic->first_tile[patch]; tile < pic->first_tile[patch + 1]; tile++)
            counts[patch] += rp_population_count(&pic->tiles[tile].populations[species]);
    }
}

typedef struct {
    rp_real energy, weight;
} energy_sums;

static void add_energy(const rp_block_view *block, void *context)
{
    energy_sums *sums = context;
    const rp_real weight = block->attributes[RP_WEIGHT];
    sums->energy += rp_select(block->live, weight * rp_kinetic_energy(block->momentum), rp_splat(0.0));
    sums->weight += rp_select(block->live, weight, rp_splat(0.0));
}

void rp_cpu_sum_energy(rp_pic *pic, int species, const rp_kick *kick, double *energies, double *weights)
{
    energy_sums *sums = rp_allocate_aligned(pic->tile_count, sizeof *sums);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < pic->tile_count; tile++) {
        sums[tile] = (energy_sums){rp_splat(0.0), rp_splat(0.0)};
        pic->kernels->visit(pic, &pic->tiles[tile], species, kick, add_energy, &sums[tile]);
    }
    for (int patch = 0; patch < pic->mesh->patch_count; patch++) {
        energies[patch] = weights[patch] = 0.0;
        for (int64_t tile = pic->first_tile[patch]; tile < pic->first_tile[patch + 1]; tile++)
            for (int lane = 0; lane < RP_LANES; lane++) {
                energies[patch] += sums[tile].energy[lane];
                weights[patch] += sums[tile].weight[lane];
            }
    }
    free(sums);
}

typedef struct {
    const rp_pic *pic;
    int species;
    const rp_records *records;
    int64_t next;
} record_writer;

static void write_records(const rp_block_view *block, void *context)
{
    record_writer *writer = context;
    const rp_pic *pic = writer->pic;
    const rp_box *patch_start = &pic->tiles[pic->first_tile[block->tile->patch]].bins;
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        rp_record *record = rp_record_at(writer->records, writer->next++);
        int64_t bin[3];
        rp_tile_bin(pic, block->tile, block->bins[lane], bin);
        *record = (rp_record){.patch = pic->mesh->patches[block->tile->patch], .species = writer->species};
        for (int axis = 0; axis < 3; axis++)
            record->bin[axis] = (int32_t)(bin[axis] - patch_start->lo[axis]);
        double *attributes = rp_record_attributes(record);
        for (int a = 0; a < pic->model->attribute_count; a++)
            attributes[a] = block->attributes[a][lane];
        attributes[RP_MOMENTUM] = block->momentum.x[lane];
        attributes[RP_MOMENTUM + 1] = block->momentum.y[lane];
        attributes[RP_MOMENTUM + 2] = block->momentum.z[lane];
    }
}

void rp_cpu_copy_out(rp_pic *pic, int species, const rp_kick *kick, int first, int end, rp_records *records)
{
    const rp_tile *tiles = pic->tiles + pic->first_tile[first];
    const int64_t count = pic->first_tile[end] - pic->first_tile[first];
    int64_t *start = rp_allocate(count + 1, sizeof *start);
    start[0] = records->count;
    for (int64_t tile = 0; tile < count; tile++)
        start[tile + 1] = start[tile] + rp_population_count(&tiles[tile].populations[species]);
    rp_records_extend(records, start[count] - start[0]);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < count; tile++) {
        record_writer writer = {pic, species, records, start[tile]};
        pic->kernels->visit(pic, &tiles[tile], species, kick, write_records, &writer);
    }
    free(start);
}

typedef struct {
    const rp_pic *pic;
    int species;
    rp_block_visitor *add;
    double scale;
    double *field;
} deposit_target;

static int64_t field_index_of(const rp_pic *pic, const rp_tile *tile, const int64_t point[3])
{
    int64_t index = tile->first;
    for (int axis = 0; axis < 3; axis++)
        index += (point[axis] - tile->corner[axis]) * pic->mesh->layout.stride[axis];
    return index;
}

static void add_charge(const rp_block_view *block, void *context)
{
    const deposit_target *target = context;
    const rp_pic *pic = target->pic;
    const int *stride = pic->mesh->layout.stride;
    const int order = pic->model->order;
    rp_real shape[3][RP_MAX_STENCIL] = {0};
    int points[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool present = axis < pic->mesh->grid.dims;
        rp_shape(present ? order : 0, block->attributes[present ? RP_FRACTION + axis : 0], shape[axis]);
        points[axis] = present ? order + 1 : 1;
    }
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        int64_t bin[3];
        rp_tile_bin(pic, block->tile, block->bins[lane], bin);
        double *corner = target->field + field_index_of(pic, block->tile, bin) -
                         (int64_t)(order / 2) * (stride[0] + stride[1] + stride[2]);
        const double charge = target->scale * block->attributes[RP_WEIGHT][lane];
        for (int k = 0; k < points[2]; k++)
            for (int j = 0; j < points[1]; j++) {
                const double across = charge * shape[2][k][lane] * shape[1][j][lane];
                for (int i = 0; i < points[0]; i++)
                    corner[i + j * stride[1] + k * stride[2]] += across * shape[0][i][lane];
            }
    }
}

static void add_count(const rp_block_view *block, void *context)
{
    const deposit_target *target = context;
    const rp_pic *pic = target->pic;
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        int64_t cell[3];
        rp_tile_bin(pic, block->tile, block->bins[lane], cell);
        for (int axis = 0; axis < 3 && axis < pic->mesh->grid.dims; axis++)
            cell[axis] =
                rp_cell_of_bin(pic->model->order, cell[axis], block->attributes[RP_FRACTION + axis][lane]);
        target->field[field_index_of(pic, block->tile, cell)] += 1.0;
    }
}

static void deposit_pencil(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil, const void *context)
{
    (void)worker;
    deposit_target target = *(const deposit_target *)context;
    for (int64_t tile = pencil->first; tile < pencil->end; tile++)
        pic->kernels->visit(pic, &pic->tiles[tile], target.species, &no_kick, target.add, &target);
}

void rp_cpu_deposit_charge(rp_pic *pic, int species, double scale, double *density)
{
    rp_cpu_each_pencil(pic, deposit_pencil, &(deposit_target){pic, species, add_charge, scale, density});
}

void rp_cpu_deposit_count(rp_pic *pic, int species, double *counts)
{
    rp_cpu_each_pencil(pic, deposit_pencil, &(deposit_target){pic, species, add_count, 1.0, counts});
}
