/* particles.c: the particles as items of the state, with a row for each that any back end can read. */
#include "list.h"

#include "rapidity/pic_storage.h"

#include <stdlib.h>
#include <string.h>

/* A GPU passes over all its particles to copy any, so it copies about this many at a time. */
enum { GPU_BATCH = 1 << 21, ROWS_WORTH_THREADS = 8192 };

static int64_t count_particles(void *context, int patch)
{
    const rp_item_context *item = context;
    const int64_t *before = item->plasma->list->particles[item->index].before;
    return before[patch + 1] - before[patch];
}

static void fetch_batch(const rp_plasma *plasma, int species, int patch, rp_particle_batch_cache *batch)
{
    const int64_t limit = plasma->run->device->is_host ? 0 : GPU_BATCH;
    batch->first = patch;
    batch->end = patch + 1;
    while (batch->end < plasma->level.mesh->patch_count &&
           batch->before[batch->end + 1] - batch->before[patch] < limit)
        batch->end++;
    batch->buffer.size = rp_packed_size(plasma->model.attribute_count);
    batch->buffer.count = 0;
    plasma->kernels->copy_out(plasma->level.pic, species, &(rp_kick){0}, NULL, batch->first, batch->end,
                              &batch->buffer);
}

/* A row is the number of the particle's bin in the patch, and its attributes. */
static void save_particles(void *context, int patch, void *rows)
{
    const rp_item_context *item = context;
    const rp_plasma *plasma = item->plasma;
    rp_particle_batch_cache *batch = &plasma->list->particles[item->index];
    const int64_t count = count_particles(context, patch), attributes = plasma->model.attribute_count;
    if (count == 0)
        return;
    if (patch < batch->first || patch >= batch->end)
        fetch_batch(plasma, item->index, patch, batch);
    const int64_t first = batch->before[patch] - batch->before[batch->first];
    const rp_box box = rp_patch_box(&plasma->level.mesh->grid, plasma->level.mesh->patches[patch]);
#pragma omp parallel for schedule(static) if (count > ROWS_WORTH_THREADS)
    for (int64_t i = 0; i < count; i++) {
        const rp_packed_particle *particle = rp_particle_at(&batch->buffer, first + i);
        const int32_t *bin = particle->bin;
        int64_t *row = (int64_t *)rows + i * (1 + attributes);
        row[0] = bin[0] + (box.hi[0] - box.lo[0]) * (bin[1] + (box.hi[1] - box.lo[1]) * bin[2]);
        memcpy(row + 1, rp_attributes_of(particle), (size_t)attributes * sizeof *row);
    }
    if (first + count == batch->buffer.count) {
        free(batch->buffer.data);
        *batch = (rp_particle_batch_cache){.before = batch->before};
    }
}

/* Returns false for a place outside the patch or the domain. */
static bool place_record(const rp_grid *grid, const rp_box *patch, int64_t number,
                         rp_packed_particle *particle)
{
    bool inside = number >= 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = rp_max(patch->hi[axis] - patch->lo[axis], 1);
        particle->bin[axis] = (int32_t)(number % side);
        number /= side;
        if (axis >= grid->dims)
            continue;
        const int64_t bin = patch->lo[axis] + particle->bin[axis];
        const double fraction = rp_attributes_of(particle)[RP_FRACTION + axis];
        inside = inside && bin >= 0 && bin <= grid->cells[axis] && fraction >= 0.0 && fraction <= 1.0;
    }
    return inside && number == 0;
}

static bool restore_particles(void *context, int patch, const void *rows, int64_t count)
{
    const rp_item_context *item = context;
    const rp_plasma *plasma = item->plasma;
    const rp_mesh *mesh = plasma->level.mesh;
    const int64_t attributes = plasma->model.attribute_count;
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    rp_particle_buffer buffer = {.size = rp_packed_size((int)attributes)};
    rp_buffer_extend(&buffer, count);
    bool fits = true;
#pragma omp parallel for schedule(static) reduction(&& : fits) if (count > ROWS_WORTH_THREADS)
    for (int64_t i = 0; i < count; i++) {
        const int64_t *row = (const int64_t *)rows + i * (1 + attributes);
        rp_packed_particle *particle = rp_particle_at(&buffer, i);
        *particle = (rp_packed_particle){.patch = mesh->patches[patch], .species = item->index};
        memcpy(rp_attributes_of(particle), row + 1, (size_t)attributes * sizeof *row);
        fits = place_record(&mesh->grid, &box, row[0], particle) && fits;
    }
    fits = fits && plasma->kernels->storage(plasma->level.pic)
                       ->restore(plasma->level.pic, item->index, patch, &buffer,
                                 plasma->restoring[patch].is_arranged);
    free(buffer.data);
    return fits;
}

static int64_t count_arrangement(void *context, int patch)
{
    const rp_plasma *plasma = ((const rp_item_context *)context)->plasma;
    return plasma->kernels->storage(plasma->level.pic)->save_arrangement(plasma->level.pic, patch, NULL);
}

static void save_arrangement(void *context, int patch, void *rows)
{
    const rp_plasma *plasma = ((const rp_item_context *)context)->plasma;
    plasma->kernels->storage(plasma->level.pic)->save_arrangement(plasma->level.pic, patch, rows);
}

static bool restore_arrangement(void *context, int patch, const void *rows, int64_t count)
{
    const rp_plasma *plasma = ((const rp_item_context *)context)->plasma;
    plasma->restoring[patch].is_arranged = true;
    return plasma->kernels->storage(plasma->level.pic)
        ->restore_arrangement(plasma->level.pic, patch, rows, count);
}

void rp_list_particles(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_pic_storage *storage = plasma->kernels->storage(plasma->level.pic);
    if (storage->arrangement && plasma->model.species_count) {
        const rp_patch_item item = {.name = rp_format("arrangement/%s", storage->arrangement),
                                    .width = storage->arrangement_width(plasma->level.pic),
                                    .columns = "integers: how the back end had laid out the particles",
                                    .is_optional = true,
                                    .count = count_arrangement,
                                    .save = save_arrangement,
                                    .restore = restore_arrangement};
        rp_add_patch_item(plasma, item, 0, 0);
    }
    for (int species = 0; species < plasma->model.species_count; species++) {
        int64_t *before = plasma->list->particles[species].before =
            rp_allocate(plasma->level.mesh->patch_count + 1, sizeof *before);
        plasma->kernels->count(plasma->level.pic, species, before + 1);
        for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
            before[patch + 1] += before[patch];
        const rp_species_config *own = &config->species[species];
        const rp_patch_item item = {
            .name = rp_format("%s/%s", own->group ? own->group : "particles", own->name),
            .width = 1 + plasma->model.attribute_count,
            .columns =
                "bin (integer), ux uy uz, weight, id (integer), a fraction per axis, further attributes",
            .count = count_particles,
            .save = save_particles,
            .restore = restore_particles};
        rp_add_patch_item(plasma, item, species, 0);
    }
}
