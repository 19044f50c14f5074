/* pic.cu: the table of plasma kernels, and the particle step. */
#include "pic.cuh"

#include "rapidity/exact_sum.h"
#include "rapidity/pic_storage.h"

#include <stdlib.h>

static rp_local_patch *list_patches(const rp_mesh *mesh)
{
    auto *patches = static_cast<rp_local_patch *>(rp_allocate(mesh->patch_count + 1, sizeof(rp_local_patch)));
    for (int index = 0; index < mesh->patch_count; index++) {
        rp_local_patch &patch = patches[index];
        patch.id = mesh->patches[index];
        const rp_box box = rp_patch_box(&mesh->grid, patch.id);
        for (int axis = 0; axis < 3; axis++) {
            patch.first_point[axis] = box.lo[axis];
            patch.points[axis] = (int)(box.hi[axis] - box.lo[axis]);
            const int side = rp_tile_side(mesh->grid.dims, axis),
                      overhang = axis == mesh->window_axis ? side - 1 : 0;
            patch.tiles[axis] = (int)rp_divide_up(patch.points[axis] + overhang, side);
        }
        const int64_t end = patch.first_tile + (int64_t)patch.tiles[0] * patch.tiles[1] * patch.tiles[2];
        if (end > INT32_MAX)
            rp_die("one GPU has more tiles than it can number. Use more ranks, or larger patches.");
        patches[index + 1].first_tile = (int)end;
    }
    return patches;
}

static rp_site *list_corners(int dims, const rp_local_patch *patches, int patch_count)
{
    auto *corners = static_cast<rp_site *>(rp_allocate(patches[patch_count].first_tile, sizeof(rp_site)));
    rp_site *corner = corners;
    for (int patch = 0; patch < patch_count; patch++)
        for (int k = 0; k < patches[patch].tiles[2]; k++)
            for (int j = 0; j < patches[patch].tiles[1]; j++)
                for (int i = 0; i < patches[patch].tiles[0]; i++)
                    *corner++ = {
                        patch,
                        {i * rp_tile_side(dims, 0), j * rp_tile_side(dims, 1), k * rp_tile_side(dims, 2)}};
    return corners;
}

static int *mirror_local_indices(const rp_mesh *mesh)
{
    const int64_t total = rp_patch_count(&mesh->grid);
    int *indices = static_cast<int *>(rp_allocate(total, sizeof(int)));
    for (int64_t patch = 0; patch < total; patch++)
        indices[patch] = mesh->owner[patch] == mesh->rank ? mesh->local_index[patch] : -1;
    int *mirror = rp_cuda_mirror(indices, total);
    free(indices);
    return mirror;
}

static void cut_into_tiles(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    pic->patches = list_patches(mesh);
    pic->corners = list_corners(mesh->grid.dims, pic->patches, mesh->patch_count);
    rp_tiling &tiling = pic->tiling;
    tiling.grid = mesh->grid;
    tiling.layout = mesh->layout;
    tiling.order = pic->model->order;
    tiling.patch_count = mesh->patch_count;
    tiling.tile_count = pic->patches[mesh->patch_count].first_tile;
    tiling.patches = rp_cuda_mirror(pic->patches, tiling.patch_count);
    tiling.corners = rp_cuda_mirror(pic->corners, tiling.tile_count);
    tiling.local_index = mirror_local_indices(mesh);
}

static rp_pic *create(rp_device * /*device*/, const rp_mesh *mesh, const rp_pic_model *model)
{
    rp_pic *pic = static_cast<rp_pic *>(rp_allocate(1, sizeof(rp_pic)));
    pic->mesh = mesh;
    pic->model = model;
    cut_into_tiles(pic);
    for (int component = 0; component < 6; component++) {
        const rp_expression function = model->applied.function[component];
        pic->applied[component] = {rp_cuda_mirror(function.code, function.length), function.length};
        pic->has_applied_functions = pic->has_applied_functions || function.length > 0;
    }
    pic->tallies = static_cast<rp_tally *>(rp_allocate(model->species_count, sizeof(rp_tally)));
    pic->device_tallies = rp_cuda_mirror(pic->tallies, model->species_count);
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
        rp_cuda_destroy_store(&pic->species[species].store);
    for (const rp_expression &function : pic->applied)
        rp_cuda_release(const_cast<rp_instruction *>(function.code));
    rp_cuda_release(const_cast<rp_local_patch *>(pic->tiling.patches));
    rp_cuda_release(const_cast<rp_site *>(pic->tiling.corners));
    rp_cuda_release(const_cast<int *>(pic->tiling.local_index));
    rp_cuda_release(pic->device_tallies);
    rp_cuda_drop_scratch(pic);
    free(pic->species);
    free(pic->tallies);
    free(pic->corners);
    free(pic->patches);
    free(pic);
}

void rp_cuda_clear_tallies(rp_pic *pic)
{
    rp_cuda_zero(pic->device_tallies, (size_t)pic->model->species_count * sizeof(rp_tally));
}

void rp_cuda_read_tallies(rp_pic *pic)
{
    rp_cuda_download(pic->tallies, pic->device_tallies, pic->model->species_count);
}

void rp_cuda_drop_scratch(rp_pic *pic)
{
    rp_cuda_release(pic->scratch);
    pic->scratch = nullptr;
    pic->scratch_bytes = 0;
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

/* Evaluating an expression needs a stack frame, which would slow the tuned push down for everyone. */
static void kick_species(rp_pic *pic, int species, const rp_kick *kick)
{
    const rp_pic_species &kind = pic->model->species[species];
    if (pic->has_applied_functions || kind.gate.exists || kind.radiation != 0.0 ||
        kick->part != RP_WHOLE_PUSH)
        rp_cuda_kick_species(pic, species, kick);
    else if (kind.pushed && kick->steps != 0.0 && pic->species[species].count > 0)
        rp_cuda_push(pic, species, kick->fields, kick->steps, false);
}

static rp_fault first_fault(const rp_pic *pic)
{
    rp_fault fault = {};
    for (int species = 0; species < pic->model->species_count && !fault.happened; species++) {
        if (pic->tallies[species].fault == 0)
            continue;
        const int64_t cell = (int64_t)~pic->tallies[species].fault;
        const int dims = pic->tiling.grid.dims;
        const rp_site corner = pic->corners[cell / RP_BLOCK];
        const rp_site site = rp_site_in_tile(dims, rp_turned_corner(dims, pic->patches[corner.patch], corner),
                                             (int)(cell % RP_BLOCK));
        fault.happened = true;
        fault.species = species;
        for (int axis = 0; axis < 3; axis++)
            fault.bin[axis] = pic->patches[site.patch].first_point[axis] + site.bin[axis];
    }
    return fault;
}

/* A shift of the window takes in those that are not pushed too. */
template <class Stage> static void for_moving_species(const rp_pic *pic, int shift, Stage stage)
{
    for (int species = 0; species < pic->model->species_count; species++)
        if ((pic->species[species].kind->pushed || pic->species[species].kind->is_steered || shift) &&
            pic->species[species].count > 0)
            stage(species);
}

static void deposit_and_sort(rp_pic *pic, const rp_pic_step *step, int species)
{
    rp_cuda_evict(pic, species);
    if (step->current && rp_deposits_in_step(pic->species[species].kind))
        rp_cuda_deposit(pic, species, step->current);
    rp_cuda_place(pic, species);
}

/* The host waits once, to learn what it must send. Only then does it see a list that was too short. */
static rp_fault advance(rp_pic *pic, const rp_pic_step *step, rp_records *departures)
{
    const rp_kick whole_step = {step->fields, step->time, 1.0, RP_WHOLE_PUSH};
    if (step->shift)
        pic->tiling.shift[pic->mesh->window_axis] = step->shift;
    rp_cuda_clear_tallies(pic);
    for_moving_species(pic, 0, [&](int species) {
        const bool moves = rp_moves_freely(pic->species[species].kind),
                   kicks = moves && !step->coasts && !pic->species[species].kind->is_kicked;
        if (kicks && pic->has_applied_functions)
            rp_cuda_kick_species(pic, species, &whole_step);
        rp_cuda_push(pic, species, step->fields, kicks && !pic->has_applied_functions ? 1.0 : 0.0, moves);
    });
    for_moving_species(pic, step->shift, [&](int species) { deposit_and_sort(pic, step, species); });
    rp_cuda_read_tallies(pic);
    for_moving_species(pic, step->shift, [&](int species) {
        rp_store &store = pic->species[species].store;
        const int64_t leaving = (int64_t)pic->tallies[species].leaving;
        if (store.loose_count + leaving > store.loose.capacity) {
            rp_cuda_reserve_loose(&store, leaving);
            deposit_and_sort(pic, step, species);
            rp_cuda_read_tallies(pic);
        }
        store.loose_count += leaving;
        step->absorbed[species] += (int64_t)pic->tallies[species].removed;
        if (step->absorbed_energy)
            rp_exact_sum_add(&step->absorbed_energy[species], pic->tallies[species].removed_energy);
        rp_cuda_pack_departures(pic, species, departures);
        rp_cuda_close_gaps(pic, species);
    });
    return first_fault(pic);
}

static void follow_window(rp_pic *pic)
{
    const rp_mesh *mesh = pic->mesh;
    const int axis = mesh->window_axis;
    pic->tiling.grid = mesh->grid;
    if (pic->window_offset == mesh->window_offset)
        return;
    pic->window_offset = mesh->window_offset;
    pic->tiling.shift[axis] = 0;
    for (rp_local_patch *patch = pic->patches; patch < pic->patches + mesh->patch_count; patch++)
        patch->turned[axis] = (int)rp_wrap(mesh->window_offset,
                                           (int64_t)patch->tiles[axis] * rp_tile_side(mesh->grid.dims, axis));
    rp_cuda_upload(const_cast<rp_local_patch *>(pic->tiling.patches), pic->patches, mesh->patch_count);
}

/* Arrivals stay loose for one step, which saves waiting for the GPU here; they are no reason to plan. */
static void settle(rp_pic *pic, const rp_records *arrivals)
{
    follow_window(pic);
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_review_plan(pic, species);
    rp_cuda_receive(pic, arrivals);
}

static bool restore(rp_pic *pic, int /*species*/, int /*patch*/, const rp_records *records,
                    bool /*is_arranged*/)
{
    follow_window(pic);
    rp_cuda_receive(pic, records);
    return true;
}

static void resume(rp_pic *pic)
{
    follow_window(pic);
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_plan(pic, species);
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
    kernels->steer = rp_cuda_steer;
    kernels->deposit_traced = rp_cuda_deposit_traced;
    kernels->drive_antenna = rp_cuda_drive_antenna;
    kernels->advance = advance;
    kernels->settle = settle;
    kernels->ionise = rp_cuda_ionise;
    kernels->lend = rp_cuda_lend;
    kernels->collide = rp_cuda_collide;
    kernels->take_back = rp_cuda_take_back;
    kernels->count = rp_cuda_count;
    kernels->reduce_cells = rp_cuda_reduce_cells;
    kernels->probe = rp_cuda_probe;
    kernels->reduce_particles = rp_cuda_reduce_particles;
    kernels->bin_particles = rp_cuda_bin_particles;
    kernels->copy_out = rp_cuda_copy_out;
    kernels->count_selected = rp_cuda_count_selected;
    kernels->deposit_charge = rp_cuda_deposit_charge;
    kernels->deposit_moment = rp_cuda_deposit_moment;
}
