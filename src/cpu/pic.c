/* pic.c: the CPU's table of plasma kernels, their life cycle, and the particle step. */
#include "applied.h"
#include "pointwise.h"

#include <omp.h>
#include <stdlib.h>

#define EACH_ORDER(X, name) X(name##_order1), X(name##_order2), X(name##_order3), X(name##_order4)
#define EACH_VARIANT(X, name) EACH_ORDER(X, name##_1d), EACH_ORDER(X, name##_2d), EACH_ORDER(X, name##_3d)
#define NAME(variant) rp_tile_kernels_##variant
#define ADDRESS(variant) &NAME(variant)
extern const rp_tile_kernels EACH_VARIANT(NAME, double), EACH_VARIANT(NAME, single);
static const rp_tile_kernels *const variants[2][3 * RP_MAX_ORDER] = {{EACH_VARIANT(ADDRESS, double)},
                                                                     {EACH_VARIANT(ADDRESS, single)}};

static rp_worker create_worker(const rp_pic *pic)
{
    const size_t packed_size = rp_packed_size(pic->model->attribute_count);
    const rp_worker worker = {.scratch = rp_allocate_aligned(1, pic->kernels->scratch_bytes),
                              .movers = rp_allocate(pic->model->species_count, sizeof(rp_particle_list)),
                              .spares = rp_allocate(pic->model->species_count, sizeof(rp_particle_list)),
                              .absorbed = rp_allocate(pic->model->species_count, sizeof(int64_t)),
                              .absorbed_energy = rp_allocate(pic->model->species_count, sizeof(rp_exact_sum)),
                              .leaving_tile.size = packed_size,
                              .leaving_rank.size = packed_size};
    memset(worker.scratch, 0, pic->kernels->scratch_bytes);
    return worker;
}

static rp_pic *create(rp_device *device, const rp_mesh *mesh, const rp_pic_model *model)
{
    (void)device;
    rp_pic *pic = rp_allocate(1, sizeof *pic);
    const int dims = mesh->grid.dims;
    *pic = (rp_pic){.mesh = mesh,
                    .model = model,
                    .kernels = variants[model->is_single][(dims - 1) * RP_MAX_ORDER + model->order - 1],
                    .store = model->is_single ? &rp_tile_storage_single : &rp_tile_storage_double,
                    .stored_attributes = rp_allocate(model->species_count, sizeof(int))};
    for (int species = 0; species < model->species_count; species++) {
        const int attributes = rp_attributes_in(&model->species[species], dims);
        pic->stored_attributes[species] = model->is_single ? rp_single_words(dims, attributes) : attributes;
    }
    pic->feels_only_the_grid = true;
    for (int c = 0; c < 6; c++) {
        pic->feels_b |= c >= 3 && (!model->lacks_b || model->applied.constant[c] != 0.0 ||
                                   model->applied.function[c].length > 0 || model->applied.boost.beta != 0.0);
        pic->feels_only_the_grid &= model->applied.constant[c] == 0.0 && !model->applied.function[c].length;
    }
    for (int species = 0; species < model->species_count; species++)
        pic->feels_only_the_grid &=
            (model->species[species].gathers && !model->species[species].charge_attribute) ||
            model->species[species].kick == 0.0;
    rp_cpu_create_tiles(pic);
    pic->worker_count = omp_get_max_threads();
    pic->applied = rp_cpu_create_applied(pic);
    pic->workers = rp_allocate_aligned(pic->worker_count, sizeof *pic->workers);
#pragma omp parallel for schedule(static, 1)
    for (int worker = 0; worker < pic->worker_count; worker++)
        pic->workers[worker] = create_worker(pic);
    return pic;
}

static void destroy(rp_pic *pic)
{
    if (!pic)
        return;
    for (rp_worker *worker = pic->workers; worker < pic->workers + pic->worker_count; worker++) {
        for (int species = 0; species < pic->model->species_count; species++) {
            free(worker->movers[species].blocks);
            free(worker->spares[species].blocks);
        }
        free(worker->spares);
        free(worker->movers);
        free(worker->absorbed);
        free(worker->absorbed_energy);
        free(worker->scratch);
        free(worker->handovers);
        free(worker->leaving_tile.data);
        free(worker->leaving_rank.data);
    }
    free(pic->workers);
    rp_cpu_destroy_applied(pic);
    rp_cpu_free_tiles(pic);
    free(pic->stored_attributes);
    free(pic);
}

static void load(rp_pic *pic, rp_particle_source *source, void *context)
{
    const int attributes = pic->model->attribute_count;
#pragma omp parallel
    {
        rp_particle_buffer buffer = {.size = rp_packed_size(attributes)};
#pragma omp for schedule(static) nowait
        for (int64_t index = 0; index < pic->tile_count; index++)
            for (int species = 0; species < pic->model->species_count; species++) {
                rp_tile *tile = &pic->tiles[index];
                buffer.count = 0;
                source(context, species, &tile->bins, &buffer);
                pic->store->load(pic, tile, &buffer);
            }
        free(buffer.data);
    }
}

void rp_cpu_absorb(const rp_pic *pic, rp_worker *worker, int species, const double *attributes)
{
    const double energy = rp_weighted_energy(pic->model->species[species].massless, attributes);
    worker->absorbed[species]++;
    if (energy != 0.0)
        rp_exact_sum_add(&worker->absorbed_energy[species], energy);
}

static rp_fault advance(rp_pic *pic, const rp_pic_step *step, rp_particle_buffer *departures)
{
    for (rp_worker *worker = pic->workers; worker < pic->workers + pic->worker_count; worker++)
        worker->leaving_rank.count = worker->handover_bytes = 0;
    rp_cpu_each_pencil(pic, pic->kernels->advance, step, pic->store->deliver);
    pic->has_loads = true;
    rp_fault fault = {0};
    for (const rp_worker *worker = pic->workers; worker < pic->workers + pic->worker_count; worker++) {
        rp_buffer_append(departures, &worker->leaving_rank);
        for (int species = 0; species < pic->model->species_count; species++) {
            step->absorbed[species] += worker->absorbed[species];
            if (step->absorbed_energy && worker->absorbed[species])
                rp_exact_sum_merge(&step->absorbed_energy[species], worker->absorbed_energy[species]);
            worker->absorbed[species] = 0;
            worker->absorbed_energy[species] = (rp_exact_sum){0};
        }
        fault = fault.happened ? fault : worker->fault;
    }
    return fault;
}

static void deposit_charge(rp_pic *pic, const double *scales, bool ahead, const bool *layers, double *density)
{
    rp_cpu_each_pencil(pic, pic->kernels->deposit_charge, &(rp_charge_job){scales, ahead, layers, density},
                       NULL);
}

static void deposit_current(rp_pic *pic, int species, const rp_kick *kick, double *current)
{
    rp_cpu_each_pencil(pic, pic->kernels->deposit_current, &(rp_current_job){species, kick, current}, NULL);
}

static const rp_pic_storage *storage(const rp_pic *pic)
{
    return &pic->store->storage;
}

const rp_pic_kernels rp_cpu_pic_kernels = {
    .create = create,
    .destroy = destroy,
    .apply = rp_cpu_apply,
    .sample = rp_cpu_sample,
    .sum_squares = rp_cpu_sum_squares,
    .reduce_cells = rp_cpu_reduce_cells,
    .probe = rp_cpu_probe,
    .load = load,
    .kick = rp_cpu_kick,
    .advance = advance,
    .insert = rp_cpu_insert,
    .run_ops = rp_cpu_run_ops,
    .export_ghosts = rp_cpu_export_ghosts,
    .collide = rp_cpu_collide,
    .import_ghosts = rp_cpu_import_ghosts,
    .count = rp_cpu_count,
    .reduce_particles = rp_cpu_reduce_particles,
    .survey = rp_cpu_survey,
    .copy_out = rp_cpu_copy_out,
    .count_selected = rp_cpu_count_selected,
    .deposit_charge = deposit_charge,
    .deposit_current = deposit_current,
    .storage = storage,
};
