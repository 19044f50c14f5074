/* readers.c: pushes of the momenta alone, and counting and copying out particles. */
#include "view.h"

#include "rapidity/math/formulas.h"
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

typedef struct {
    const rp_pic *pic;
    int species;
    const rp_selection *selection;    /* NULL for all particles */
    rp_formulas *filter;              /* NULL if it has none */
    const rp_particle_buffer *buffer; /* NULL to count them */
    int64_t next;
} particle_writer;

/* Release its filter with rp_formulas_destroy. */
static particle_writer writer_of(const rp_pic *pic, int species, const rp_kick *kick,
                                 const rp_selection *selection)
{
    particle_writer writer = {pic, species, .selection = selection};
    if (selection && selection->filter.length)
        writer.filter = rp_formulas_create(&selection->filter, 1, 1U << RP_VIEW_TIME,
                                           (double[RP_VIEW_COORDINATES]){[RP_VIEW_TIME] = kick->time});
    return writer;
}

RP_HD rp_mask is_in_cells(const rp_pic *pic, const rp_block_view *block, const rp_box *cells)
{
    const rp_grid *grid = &pic->mesh->grid;
    rp_mask is_inside = block->live;
    for (int axis = 0; axis < grid->dims; axis++) {
        if (cells->lo[axis] < 0 && cells->hi[axis] > grid->cells[axis])
            continue;
        const rp_tile_axis along = rp_tile_axis_of(pic, block->tile, axis);
        rp_mask cell = block->tile->corner[axis] + rp_cells_in_tile(&along, block, axis);
        cell += (cell < 0) & grid->cells[axis];
        is_inside &= (cell >= cells->lo[axis]) & (cell < cells->hi[axis]);
    }
    return is_inside;
}

RP_HD rp_mask passes_filter(const particle_writer *writer, const rp_block_view *block)
{
    rp_real positions[3], values;
    if (rp_formulas_arguments(writer->filter) & 7U << RP_VIEW_POSITION)
        rp_find_positions(writer->pic, block, positions);
    const rp_vec3 *u = &block->momentum;
    const double *arguments[RP_VIEW_COORDINATES] = {NULL,
                                                    (double *)&positions[0],
                                                    (double *)&positions[1],
                                                    (double *)&positions[2],
                                                    (const double *)&u->x,
                                                    (const double *)&u->y,
                                                    (const double *)&u->z};
    rp_formulas_evaluate(writer->filter, arguments, RP_LANES, (double *[]){(double *)&values});
    return values != 0.0;
}

/* rp_is_selected for a block. */
static unsigned selected_lanes(const particle_writer *writer, const rp_block_view *block)
{
    const rp_selection *selection = writer->selection;
    if (!selection)
        return rp_mask_bits(block->live);
    unsigned selected = rp_mask_bits(is_in_cells(writer->pic, block, &selection->cells));
    if (selected && writer->filter)
        selected &= rp_mask_bits(passes_filter(writer, block));
    for (unsigned lanes = selection->stride > 1 || selection->fraction < 1.0 ? selected : 0; lanes;
         lanes &= lanes - 1)
        if (!rp_is_sampled(selection, rp_id_in_lane(block->attributes, __builtin_ctz(lanes))))
            selected &= ~(1U << __builtin_ctz(lanes));
    return selected;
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

/* Counting and copying run the same machine code here, so that no rounding can make them disagree. */
static void write_particles(const rp_block_view *block, void *context)
{
    particle_writer *writer = context;
    unsigned lanes = selected_lanes(writer, block);
    if (!writer->buffer)
        writer->next += __builtin_popcount(lanes);
    for (; writer->buffer && lanes; lanes &= lanes - 1)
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

void rp_cpu_count_selected(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection,
                           int64_t *counts)
{
    const particle_writer shared = writer_of(pic, species, kick, selection);
    memset(counts, 0, (size_t)pic->mesh->patch_count * sizeof *counts);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < pic->tile_count; tile++) {
        particle_writer counter = shared;
        if (most_selected(pic, &pic->tiles[tile], species, selection) > 0)
            pic->kernels->visit(pic, &pic->tiles[tile], species, kick, write_particles, &counter);
#pragma omp atomic
        counts[pic->tiles[tile].patch] += counter.next;
    }
    rp_formulas_destroy(shared.filter);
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
    const particle_writer shared = writer_of(pic, species, kick, selection);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < count; tile++) {
        particle_writer writer = {pic, species, selection, shared.filter, buffer, start[tile]};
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
    rp_formulas_destroy(shared.filter);
    free(written);
    free(start);
}
