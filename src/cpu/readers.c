/* readers.c: pushes of the momenta alone, and counting and copying out particles. */
#include "view.h"

#include "rapidity/math/formulas.h"
#include "rapidity/physics/pic/radiation.h"
#include "rapidity/physics/pic/selection.h"

#include "rapidity/threads.h"

#include <stdlib.h>
#include <string.h>

RP_HD rp_vec3 vector_at(const rp_real *components)
{
    return (rp_vec3){components[0], components[1], components[2]};
}

RP_HD void kick_blocks(rp_pusher pusher, double radiation, const rp_tile_visit *visit, int count,
                       rp_real *const *blocks, const rp_real *fields, rp_vec3 *restrict momenta)
{
    const rp_pic_model *model = visit->pic->model;
    const rp_real scale = rp_splat(model->species[visit->species].kick * visit->kick->steps);
    for (int64_t b = 0; b < count; b++)
        momenta[b] = rp_push_and_radiate(
            pusher, visit->kick->part, radiation, model->limits_radiation, vector_at(blocks[b] + RP_MOMENTUM),
            rp_scale(scale, vector_at(fields + 6 * b)), rp_scale(scale, vector_at(fields + 6 * b + 3)));
}

/* A push is one long chain of operations, so a short loop over the blocks lets several overlap. */
void rp_cpu_find_momenta(const rp_tile_visit *visit, int count, rp_real *const *blocks, const rp_real *fields,
                         rp_vec3 *momenta)
{
    const rp_pic_model *model = visit->pic->model;
    const double radiation = model->species[visit->species].radiation;
    if (!visit->kicks)
        for (int b = 0; b < count; b++)
            momenta[b] = vector_at(blocks[b] + RP_MOMENTUM);
    else if (radiation == 0.0 && model->pusher == RP_PUSH_BORIS)
        kick_blocks(RP_PUSH_BORIS, 0.0, visit, count, blocks, fields, momenta);
    else if (radiation == 0.0 && model->pusher == RP_PUSH_VAY)
        kick_blocks(RP_PUSH_VAY, 0.0, visit, count, blocks, fields, momenta);
    else
        kick_blocks(model->pusher, radiation / visit->kick->steps, visit, count, blocks, fields, momenta);
}

static void store_momentum(const rp_block_view *block, void *context)
{
    (void)context;
    block->attributes[RP_MOMENTUM] = block->momentum.x;
    block->attributes[RP_MOMENTUM + 1] = block->momentum.y;
    block->attributes[RP_MOMENTUM + 2] = block->momentum.z;
}

typedef struct {
    int species;
    const rp_kick *kick;
} kick_job;

static void kick_pencil(const rp_pic *pic, rp_worker *worker, const rp_pencil *pencil, const void *context)
{
    (void)worker;
    const kick_job *job = context;
    for (int64_t tile = pencil->first; tile < pencil->end; tile++)
        pic->kernels->visit(pic, &pic->tiles[tile], job->species, job->kick, store_momentum, NULL);
}

/* The pencils go to the threads that will move them next. */
void rp_cpu_kick(rp_pic *pic, int species, const rp_kick *kick)
{
    rp_cpu_each_pencil(pic, kick_pencil, &(kick_job){species, kick}, NULL);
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
    const rp_selection *selection; /* NULL for all particles */
    rp_formulas *filter;           /* NULL if it has none */
    rp_particle_buffer *buffer;    /* NULL to count them */
    int64_t count;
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

/* Packs some lanes of a block into consecutive particles. */
static void pack_lanes(const rp_pic *pic, const rp_block_view *block, unsigned lanes, int species,
                       rp_packed_particle *packed)
{
    const rp_tile *tile = block->tile;
    const int64_t patch = pic->mesh->patches[tile->patch],
                  *start = pic->tiles[pic->first_tile[tile->patch]].bins.lo;
    const int count = rp_attributes_in(&pic->model->species[species], pic->mesh->grid.dims);
    const int padded = pic->model->attribute_count;
    rp_mask bins[3], numbers = block->bins;
    RP_UNROLLED(axis, 3) {
        bins[axis] = (numbers & (pic->tile_side[axis] - 1)) + (tile->corner[axis] - start[axis]);
        numbers >>= __builtin_ctz((unsigned)pic->tile_side[axis]);
    }
    for (; lanes;
         lanes &= lanes - 1, packed = (rp_packed_particle *)((char *)packed + rp_packed_size(padded))) {
        const int lane = __builtin_ctz(lanes);
        *packed = (rp_packed_particle){
            .patch = patch,
            .species = species,
            .bin = {(int32_t)bins[0][lane], (int32_t)bins[1][lane], (int32_t)bins[2][lane]}};
        double *attributes = rp_attributes_of(packed);
        attributes[RP_MOMENTUM] = block->momentum.x[lane];
        attributes[RP_MOMENTUM + 1] = block->momentum.y[lane];
        attributes[RP_MOMENTUM + 2] = block->momentum.z[lane];
        RP_UNROLLED(a, RP_FRACTION + 1 - RP_WEIGHT)
            attributes[RP_WEIGHT + a] = block->attributes[RP_WEIGHT + a][lane];
        for (int a = RP_FRACTION + 1; a < padded; a++)
            attributes[a] = a < count ? block->attributes[a][lane] : 0.0;
    }
}

void rp_cpu_pack_particle(const rp_pic *pic, const rp_block_view *block, int lane, int species,
                          rp_packed_particle *packed)
{
    pack_lanes(pic, block, 1U << lane, species, packed);
}

/* Counting and copying run the same machine code here, so that no rounding can make them disagree. */
static void write_particles(const rp_block_view *block, void *context)
{
    particle_writer *writer = context;
    const unsigned lanes = selected_lanes(writer, block);
    const int64_t next = writer->count;
    writer->count += __builtin_popcount(lanes);
    if (!writer->buffer || !lanes)
        return;
    if (writer->selection)
        rp_buffer_extend(writer->buffer, writer->count - next);
    pack_lanes(writer->pic, block, lanes, writer->species, rp_particle_at(writer->buffer, next));
}

static bool may_hold_selected(const rp_pic *pic, const rp_tile *tile, int species,
                              const rp_selection *selection)
{
    for (int axis = 0; selection && axis < pic->mesh->grid.dims; axis++)
        if (!rp_may_be_selected(selection, &pic->mesh->grid, axis, tile->bins.lo[axis], tile->bins.hi[axis]))
            return false;
    return rp_count_in_tile(&tile->particles[species]) > 0;
}

/* A pass over the tiles that may hold selected particles. */
typedef struct {
    particle_writer writer;
    const rp_kick *kick;
    int64_t count, particles; /* of those tiles, and in them */
    struct tile_share {
        const rp_tile *tile;
        rp_particle_buffer buffer; /* has size 0 if the pass only counts */
        int64_t selected;
    } * shares;
} reading;

static reading plan_reading(const rp_pic *pic, int species, const rp_kick *kick,
                            const rp_selection *selection, int first, int end)
{
    reading self = {writer_of(pic, species, kick, selection), .kick = kick};
    int64_t capacity = 0;
    for (const rp_tile *tile = pic->tiles + pic->first_tile[first]; tile < pic->tiles + pic->first_tile[end];
         tile++)
        if (may_hold_selected(pic, tile, species, selection)) {
            RP_APPEND(self.shares, self.count, capacity, (struct tile_share){.tile = tile});
            self.particles += rp_count_in_tile(&tile->particles[species]);
        }
    return self;
}

static void read_tile(const void *context, int64_t index)
{
    const reading *self = context;
    struct tile_share *share = &self->shares[index];
    particle_writer writer = self->writer;
    writer.buffer = share->buffer.size ? &share->buffer : NULL;
    rp_tile tile = *share->tile;
    const int last = writer.pic->mesh->grid.dims - 1;
    if (writer.selection && !(tile.bins.lo[last] == 0 && writer.pic->mesh->grid.periodic[last])) {
        /* A bin may start in the cell before the one with its index. */
        tile.bins.lo[last] = rp_max(tile.bins.lo[last], writer.selection->cells.lo[last]);
        tile.bins.hi[last] = rp_min(tile.bins.hi[last] - 1, writer.selection->cells.hi[last]) + 1;
    }
    writer.pic->kernels->visit(writer.pic, &tile, writer.species, self->kick, write_particles, &writer);
    share->selected = writer.count;
}

static void read_tiles(const reading *self)
{
    rp_for_each(self->count, self->particles > RP_ARRIVALS_WORTH_THREADS, read_tile, self);
    rp_formulas_destroy(self->writer.filter);
}

void rp_cpu_count_selected(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection,
                           int64_t *counts)
{
    const reading self = plan_reading(pic, species, kick, selection, 0, pic->mesh->patch_count);
    read_tiles(&self);
    memset(counts, 0, (size_t)pic->mesh->patch_count * sizeof *counts);
    for (int64_t i = 0; i < self.count; i++)
        counts[self.shares[i].tile->patch] += self.shares[i].selected;
    free(self.shares);
}

/* Without a selection each tile's place in the buffer is known. With one, each fills a buffer of its own. */
void rp_cpu_copy_out(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection, int first,
                     int end, rp_particle_buffer *buffer)
{
    const reading self = plan_reading(pic, species, kick, selection, first, end);
    int64_t place = buffer->count;
    rp_buffer_extend(buffer, selection ? 0 : self.particles);
    for (int64_t i = 0; i < self.count; i++) {
        self.shares[i].buffer.size = buffer->size;
        if (!selection)
            self.shares[i].buffer.data = (char *)rp_particle_at(buffer, place);
        place += rp_count_in_tile(&self.shares[i].tile->particles[species]);
    }
    read_tiles(&self);
    for (int64_t i = 0; selection && i < self.count; i++) {
        rp_buffer_append(buffer, &self.shares[i].buffer);
        free(self.shares[i].buffer.data);
    }
    free(self.shares);
}
