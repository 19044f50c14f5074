/* readers.c: pushes of the momenta alone, and counting and copying out particles. */
#include "view.h"

#include "rapidity/physics/pic/radiation.h"
#include "rapidity/physics/pic/selection.h"

#include <stdlib.h>
#include <string.h>

void rp_cpu_kick_block(const rp_pic_model *model, int species, const rp_kick *kick, const rp_real *fields,
                       rp_vec3 *momentum)
{
    const rp_pic_species *kind = &model->species[species];
    const rp_real scale = rp_splat(kind->kick * kick->steps);
    *momentum =
        rp_push_and_radiate(model->pusher, kick->part, kind->radiation / kick->steps, model->limits_radiation,
                            *momentum, rp_scale(scale, (rp_vec3){fields[0], fields[1], fields[2]}),
                            rp_scale(scale, (rp_vec3){fields[3], fields[4], fields[5]}));
}

static void store_momentum(const rp_block_view *block, void *context)
{
    (void)context;
    block->attributes[RP_MOMENTUM] = block->momentum.x;
    block->attributes[RP_MOMENTUM + 1] = block->momentum.y;
    block->attributes[RP_MOMENTUM + 2] = block->momentum.z;
}

void rp_cpu_kick(rp_pic *pic, int species, const rp_kick *kick)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        if (rp_count_in_tile(&pic->tiles[tile].particles[species]))
            pic->kernels->visit(pic, &pic->tiles[tile], species, kick, store_momentum, NULL);
}

void rp_cpu_count(rp_pic *pic, int species, int64_t *counts)
{
    for (int patch = 0; patch < pic->mesh->patch_count; patch++) {
        counts[patch] = 0;
        for (int64_t tile = pic->first_tile[patch]; tile < pic->first_tile[patch + 1]; tile++)
            counts[patch] += rp_count_in_tile(&pic->tiles[tile].particles[species]);
    }
}

static rp_particle_view view_of(const rp_pic *pic, const rp_block_view *block, int lane, double time)
{
    const rp_grid *grid = &pic->mesh->grid;
    const rp_vec3 *u = &block->momentum;
    rp_particle_view view = {.coordinates = {time, [RP_VIEW_MOMENTUM] = u->x[lane], u->y[lane], u->z[lane]},
                             .weight = block->attributes[RP_WEIGHT][lane],
                             .id = rp_id_in_lane(block->attributes, lane)};
    int64_t bin[3];
    double fractions[3] = {0.0, 0.0, 0.0};
    rp_tile_bin(pic, block->tile, block->bins[lane], bin);
    for (int axis = 0; axis < 3 && axis < grid->dims; axis++) {
        fractions[axis] = block->attributes[RP_FRACTION + axis][lane];
        view.cell[axis] = rp_cell_of_bin(pic->model->order, bin[axis], fractions[axis]);
    }
    rp_particle_position(grid, pic->model->order, bin, fractions, &view.coordinates[RP_VIEW_POSITION]);
    return view;
}

typedef struct {
    const rp_pic *pic;
    int species;
    const rp_selection *selection;
    double time;
    const rp_particle_buffer *buffer;
    int64_t next;
} particle_writer;

/* Counting and copying call the same machine code here, so that no rounding can make them disagree. */
static __attribute__((noinline)) unsigned selected_lanes(const particle_writer *writer,
                                                         const rp_block_view *block)
{
    unsigned selected = rp_mask_bits(block->live);
    for (unsigned lanes = selected; writer->selection && lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const rp_particle_view view = view_of(writer->pic, block, lane, writer->time);
        if (!rp_is_selected(writer->selection, &writer->pic->mesh->grid, &view))
            selected &= ~(1U << lane);
    }
    return selected;
}

static void count_block(const rp_block_view *block, void *context)
{
    particle_writer *writer = context;
    writer->next += __builtin_popcount(selected_lanes(writer, block));
}

void rp_cpu_count_selected(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection,
                           int64_t *counts)
{
    memset(counts, 0, (size_t)pic->mesh->patch_count * sizeof *counts);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < pic->tile_count; tile++) {
        particle_writer counter = {pic, species, selection, kick->time, NULL, 0};
        pic->kernels->visit(pic, &pic->tiles[tile], species, kick, count_block, &counter);
#pragma omp atomic
        counts[pic->tiles[tile].patch] += counter.next;
    }
}

void rp_cpu_pack_particle(const rp_pic *pic, const rp_block_view *block, int lane, int species,
                          rp_packed_particle *packed)
{
    const rp_box *patch_start = &pic->tiles[pic->first_tile[block->tile->patch]].bins;
    int64_t bin[3];
    rp_tile_bin(pic, block->tile, block->bins[lane], bin);
    *packed = (rp_packed_particle){.patch = pic->mesh->patches[block->tile->patch], .species = species};
    for (int axis = 0; axis < 3; axis++)
        packed->bin[axis] = (int32_t)(bin[axis] - patch_start->lo[axis]);
    double *attributes = rp_attributes_of(packed);
    const int count = rp_attributes_in(&pic->model->species[species], pic->mesh->grid.dims);
    for (int a = 0; a < count; a++)
        attributes[a] = block->attributes[a][lane];
    rp_pad_attributes(packed, count, pic->model->attribute_count);
    attributes[RP_MOMENTUM] = block->momentum.x[lane];
    attributes[RP_MOMENTUM + 1] = block->momentum.y[lane];
    attributes[RP_MOMENTUM + 2] = block->momentum.z[lane];
}

static void write_particles(const rp_block_view *block, void *context)
{
    particle_writer *writer = context;
    for (unsigned lanes = selected_lanes(writer, block); lanes; lanes &= lanes - 1)
        rp_cpu_pack_particle(writer->pic, block, __builtin_ctz(lanes), writer->species,
                             rp_particle_at(writer->buffer, writer->next++));
}

/* An upper bound on the tile's selected particles: all of them, or none if its bins miss the selection's
 * cells. */
static int64_t most_selected(const rp_pic *pic, const rp_tile *tile, int species,
                             const rp_selection *selection)
{
    for (int axis = 0; selection && axis < pic->mesh->grid.dims; axis++)
        if (!rp_may_be_selected(selection, &pic->mesh->grid, axis, tile->bins.lo[axis], tile->bins.hi[axis]))
            return 0;
    return rp_count_in_tile(&tile->particles[species]);
}

/* Each tile gets room for all of its particles, and the gaps are closed afterwards. */
void rp_cpu_copy_out(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection, int first,
                     int end, rp_particle_buffer *buffer)
{
    const rp_tile *tiles = pic->tiles + pic->first_tile[first];
    const int64_t count = pic->first_tile[end] - pic->first_tile[first];
    int64_t *start = rp_allocate(count + 1, sizeof *start);
    int64_t *written = rp_allocate(count, sizeof *written);
    start[0] = buffer->count;
    for (int64_t tile = 0; tile < count; tile++)
        start[tile + 1] = start[tile] + most_selected(pic, &tiles[tile], species, selection);
    rp_buffer_extend(buffer, start[count] - start[0]);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < count; tile++) {
        particle_writer writer = {pic, species, selection, kick->time, buffer, start[tile]};
        if (start[tile + 1] > start[tile])
            pic->kernels->visit(pic, &tiles[tile], species, kick, write_particles, &writer);
        written[tile] = writer.next - start[tile];
    }
    buffer->count = start[0];
    for (int64_t tile = 0; tile < count; tile++) {
        if (buffer->count < start[tile])
            memmove(rp_particle_at(buffer, buffer->count), rp_particle_at(buffer, start[tile]),
                    (size_t)written[tile] * buffer->size);
        buffer->count += written[tile];
    }
    free(written);
    free(start);
}
