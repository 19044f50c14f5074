/* pic.cu: the table of plasma kernels, and the particle step. */
#include "pic.cuh"

#include "rapidity/pic_storage.h"

#include <algorithm>
#include <stdlib.h>

static rp_local_patch *list_patches(const rp_mesh *mesh, int order)
{
    auto *patches = static_cast<rp_local_patch *>(rp_allocate(mesh->patch_count + 1, sizeof(rp_local_patch)));
    for (int index = 0; index < mesh->patch_count; index++) {
        rp_local_patch &patch = patches[index];
        patch.id = mesh->patches[index];
        const rp_box box = rp_patch_box(&mesh->grid, patch.id);
        for (int axis = 0; axis < 3; axis++) {
            patch.first_point[axis] = box.lo[axis];
            patch.points[axis] = (int)(box.hi[axis] - box.lo[axis]);
            patch.tiles[axis] =
                (int)rp_divide_up(patch.points[axis], rp_cuda_tile_side(mesh->grid.dims, order, axis));
        }
        const int64_t end = patch.first_tile + (int64_t)patch.tiles[0] * patch.tiles[1] * patch.tiles[2];
        if (end >= RP_MARKED / RP_TILE_CELLS)
            rp_die("one GPU has more cells than it can number. Use more ranks, or larger patches.");
        patches[index + 1].first_tile = (int)end;
    }
    return patches;
}

static rp_site *list_corners(const rp_tiling &tiling, const rp_local_patch *patches)
{
    auto *corners = static_cast<rp_site *>(rp_allocate(tiling.tile_count, sizeof(rp_site)));
    const auto side = [&](int axis) { return rp_cuda_tile_side(tiling.grid.dims, tiling.order, axis); };
    rp_site *corner = corners;
    for (int patch = 0; patch < tiling.patch_count; patch++)
        for (int j = 0; j < patches[patch].tiles[1]; j++)
            for (int i = 0; i < patches[patch].tiles[0]; i++)
                for (int k = 0; k < patches[patch].tiles[2]; k++)
                    *corner++ = {patch, {i * side(0), j * side(1), k * side(2)}};
    return corners;
}

static int *upload_local_indices(const rp_mesh *mesh)
{
    const int64_t total = rp_patch_count(&mesh->grid);
    int *indices = static_cast<int *>(rp_allocate(total, sizeof(int)));
    for (int64_t patch = 0; patch < total; patch++)
        indices[patch] = mesh->owner[patch] == mesh->rank ? mesh->local_index[patch] : -1;
    int *mirror = rp_cuda_copy_to_device(indices, total);
    free(indices);
    return mirror;
}

static void cut_into_tiles(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    pic->patches = list_patches(mesh, pic->model->order);
    rp_tiling &tiling = pic->tiling;
    tiling.grid = mesh->grid;
    tiling.layout = mesh->layout;
    tiling.order = pic->model->order;
    tiling.patch_count = mesh->patch_count;
    tiling.tile_count = pic->patches[mesh->patch_count].first_tile;
    pic->corners = list_corners(tiling, pic->patches);
    tiling.patches = rp_cuda_copy_to_device(pic->patches, tiling.patch_count);
    tiling.corners = rp_cuda_copy_to_device(pic->corners, tiling.tile_count);
    tiling.local_index = upload_local_indices(mesh);
    for (const rp_local_patch *patch = pic->patches; patch < pic->patches + mesh->patch_count; patch++)
        pic->bin_count += (int64_t)patch->points[0] * patch->points[1] * patch->points[2];
    pic->patch_counters = rp_cuda_array<rp_counter>(tiling.patch_count);
    if (pic->model->species_count > 0)
        pic->cell_counts = rp_cuda_array<uint32_t>((int64_t)tiling.tile_count * RP_TILE_CELLS);
}

template <class Item> static Item *host_copy(const Item *items, int count)
{
    auto *copy = static_cast<Item *>(rp_allocate(count, sizeof(Item)));
    std::copy_n(items, count, copy);
    return copy;
}

/* Copies the species to the device, each with the functions that give its attributes their initial values. */
static void upload_species(rp_pic *pic)
{
    const int count = pic->model->species_count;
    rp_pic_species *all = host_copy(pic->model->species, count);
    for (rp_pic_species *species = all; species < all + count; species++) {
        rp_attribute *attributes = host_copy(species->own_attributes, species->own_attribute_count);
        for (int own = 0; own < species->own_attribute_count; own++)
            attributes[own].function = rp_expression_on_device(&pic->copies, attributes[own].function);
        species->own_attributes = static_cast<const rp_attribute *>(
            rp_array_on_device(&pic->copies, attributes, species->own_attribute_count, sizeof *attributes));
        free(attributes);
    }
    pic->device_species =
        static_cast<const rp_pic_species *>(rp_array_on_device(&pic->copies, all, count, sizeof *all));
    free(all);
}

static rp_pic *create(rp_device *device, const rp_mesh *mesh, const rp_pic_model *model)
{
    rp_pic *pic = static_cast<rp_pic *>(rp_allocate(1, sizeof(rp_pic)));
    pic->mesh = mesh;
    pic->model = model;
    pic->copies.device = device;
    cut_into_tiles(pic);
    upload_species(pic);
    for (int component = 0; component < 6; component++) {
        const rp_expression function = model->applied.function[component];
        pic->applied[component] = rp_expression_on_device(&pic->copies, function);
        pic->has_applied_functions = pic->has_applied_functions || function.length > 0;
    }
    pic->counters =
        static_cast<rp_step_counters *>(rp_allocate(model->species_count, sizeof(rp_step_counters)));
    pic->device_counters = rp_cuda_copy_to_device(pic->counters, model->species_count);
    pic->species = static_cast<rp_cuda_species *>(rp_allocate(model->species_count, sizeof(rp_cuda_species)));
    for (int species = 0; species < model->species_count; species++) {
        pic->species[species].kind = &model->species[species];
        rp_cuda_create_store(pic, species);
    }
    return pic;
}

static void destroy(rp_pic *pic)
{
    if (!pic)
        return;
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_destroy_store(&pic->species[species]);
    rp_cuda_release(pic->cell_counts);
    rp_cuda_release(pic->patch_counters);
    rp_release_device_copies(&pic->copies);
    rp_cuda_release(const_cast<rp_local_patch *>(pic->tiling.patches));
    rp_cuda_release(const_cast<rp_site *>(pic->tiling.corners));
    rp_cuda_release(const_cast<int *>(pic->tiling.local_index));
    rp_cuda_release(pic->device_counters);
    rp_cuda_drop_scratch(pic);
    free(pic->species);
    free(pic->counters);
    free(pic->corners);
    free(pic->patches);
    free(pic);
}

void rp_cuda_clear_counters(rp_pic *pic)
{
    rp_cuda_zero(pic->device_counters, (size_t)pic->model->species_count * sizeof(rp_step_counters));
}

void rp_cuda_read_counters(rp_pic *pic)
{
    rp_cuda_download(pic->counters, pic->device_counters, pic->model->species_count);
}

void rp_cuda_drop_scratch(rp_pic *pic)
{
    rp_cuda_release(pic->scratch);
    pic->scratch = nullptr;
    pic->scratch_bytes = 0;
}

/* Releasing memory waits for the GPU, so a little is kept for work that recurs. */
void rp_cuda_drop_large_scratch(rp_pic *pic)
{
    if (pic->scratch_bytes > 16 << 20)
        rp_cuda_drop_scratch(pic);
}

void *rp_cuda_scratch(rp_pic *pic, size_t bytes)
{
    if (bytes > pic->scratch_bytes) {
        rp_cuda_drop_scratch(pic);
        pic->scratch_bytes = bytes + bytes / 2;
        pic->scratch = rp_cuda_allocate(pic->scratch_bytes);
    }
    return pic->scratch;
}

/* Evaluating an expression needs a stack frame, which would slow the tuned push in every run. So the generic
 * kernel takes applied functions, and the other rare cases. */
static void kick_species(rp_pic *pic, int species, const rp_kick *kick)
{
    const rp_pic_species &kind = pic->model->species[species];
    if (pic->has_applied_functions || kind.injection_plane.exists || kind.radiation != 0.0)
        rp_cuda_kick_species(pic, species, kick);
    else if (kind.pushed && kick->steps != 0.0 && pic->species[species].count > 0)
        rp_cuda_push(pic, species, kick, false);
}

static rp_fault first_fault(const rp_pic *pic)
{
    rp_fault fault = {};
    for (int species = 0; species < pic->model->species_count && !fault.happened; species++) {
        if (pic->counters[species].fault == 0)
            continue;
        const auto cell = (uint32_t)~pic->counters[species].fault;
        const rp_site site = rp_site_in_tile(pic->tiling.grid.dims, pic->tiling.order,
                                             pic->corners[cell / RP_TILE_CELLS], cell);
        fault.happened = true;
        fault.species = species;
        for (int axis = 0; axis < 3; axis++)
            fault.bin[axis] = pic->patches[site.patch].first_point[axis] + site.bin[axis];
    }
    return fault;
}

/* Calls a stage for each species that moves. If the window shifts, all species move relative to the grid. */
template <class Stage> static void for_moving_species(const rp_pic *pic, int shift, Stage stage)
{
    for (int species = 0; species < pic->model->species_count; species++)
        if ((pic->species[species].kind->pushed || pic->species[species].kind->has_prescribed_motion ||
             shift) &&
            pic->species[species].count > 0)
            stage(species);
}

static void move_species(rp_pic *pic, const rp_pic_step *step, int species)
{
    const rp_pic_species *kind = pic->species[species].kind;
    rp_kick kick = {step->fields, step->time, step->skips_push || kind->is_kicked ? 0.0 : 1.0, RP_WHOLE_PUSH};
    if (pic->has_applied_functions) {
        rp_cuda_kick_species(pic, species, &kick);
        kick.steps = 0.0;
    }
    rp_cuda_push(pic, species, &kick, true);
    if (step->current && rp_deposits_in_step(kind))
        rp_cuda_deposit(pic, species, step->current);
}

/* The host waits once, to learn what it must send. */
static rp_fault advance(rp_pic *pic, const rp_pic_step *step, rp_particle_buffer *departures)
{
    rp_cuda_clear_counters(pic);
    for_moving_species(pic, step->shift, [&](int species) {
        if (rp_moves_freely(pic->species[species].kind))
            move_species(pic, step, species);
        rp_cuda_sample_disorder(pic->species[species].store);
        rp_cuda_relocate(pic, species, step->shift);
    });
    rp_cuda_read_counters(pic);
    for_moving_species(pic, step->shift, [&](int species) {
        const rp_step_counters &counters = pic->counters[species];
        step->absorbed[species] += (int64_t)counters.removed;
        if (step->absorbed_energy)
            rp_exact_sum_add(&step->absorbed_energy[species], counters.energy);
        rp_cuda_pack_departures(pic, species, step->shift, departures);
        rp_cuda_book_step(&pic->species[species], counters);
    });
    return first_fault(pic);
}

static void insert(rp_pic *pic, const rp_particle_buffer *arrivals)
{
    pic->tiling.grid = pic->mesh->grid;
    rp_cuda_receive(pic, arrivals);
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_tidy(pic, species, false);
}

static bool restore(rp_pic *pic, int /*species*/, int /*patch*/, const rp_particle_buffer *buffer,
                    bool /*is_arranged*/)
{
    rp_cuda_receive(pic, buffer);
    return true;
}

static void resume(rp_pic *pic)
{
    pic->tiling.grid = pic->mesh->grid;
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_tidy(pic, species, true);
    rp_cuda_drop_scratch(pic);
}

static const rp_pic_storage *storage(const rp_pic * /*pic*/)
{
    static const rp_pic_storage table = {nullptr, nullptr, nullptr, nullptr,
                                         restore, resume,  nullptr, nullptr};
    return &table;
}

void rp_cuda_fill_pic_kernels(rp_pic_kernels *kernels)
{
    kernels->storage = storage;
    kernels->create = create;
    kernels->destroy = destroy;
    kernels->apply = rp_cuda_apply;
    kernels->sample = rp_cuda_sample;
    kernels->sum_squares = rp_cuda_sum_squares;
    kernels->load = rp_cuda_load;
    kernels->kick = kick_species;
    kernels->advance = advance;
    kernels->insert = insert;
    kernels->run_ops = rp_cuda_run_ops;
    kernels->export_ghosts = rp_cuda_export_ghosts;
    kernels->collide = rp_cuda_collide;
    kernels->import_ghosts = rp_cuda_import_ghosts;
    kernels->count = rp_cuda_count;
    kernels->reduce_cells = rp_cuda_reduce_cells;
    kernels->probe = rp_cuda_probe;
    kernels->reduce_particles = rp_cuda_reduce_particles;
    kernels->copy_out = rp_cuda_copy_out;
    kernels->count_selected = rp_cuda_count_selected;
    kernels->deposit_charge = rp_cuda_deposit_charge;
}
