/* memory.c: the memory that the particles take, from the sizes that the back ends declare in pic_sizes.h. */
#include "plasma/injection/injection.h"

#include "rapidity/pic_sizes.h"

static double tiles_along(const rp_grid *grid, int axis, int side, bool overhangs)
{
    /* The last patch also holds the nodes on a wall. */
    return (double)rp_divide_up(grid->patch_size[axis] + (overhangs ? side - 1 : 0), side) +
           (grid->periodic[axis] ? 0.0 : 1.0 / (double)grid->patches[axis]);
}

/* What the tiles take even if they are empty. The CPU's overhang their patch along the axis of a shift. */
static rp_memory_need of_tiles(const rp_memory_inputs *run)
{
    const rp_plasma_config *config = run->config;
    const int dims = config->grid.dims, species_count = rp_model_species_count(config);
    rp_memory_need need = {run->share->patches * species_count * RP_CPU_TILE_BYTES,
                           run->share->patches * rp_cuda_tile_bytes(dims, config->order, species_count), 0.0};
    for (int axis = 0; axis < dims; axis++) {
        need.on_cpu *= tiles_along(&config->grid, axis, rp_cpu_tile_side(config->is_single, dims, axis),
                                   config->motion.shifts && axis == config->motion.axis);
        need.on_gpu *= tiles_along(&config->grid, axis, rp_cuda_tile_side(dims, config->order, axis), false);
    }
    return need;
}

/* The CPU's slots per particle. The forecast does not try to foresee how a plasma will evolve: it takes any
 * that moves to reach Poisson's distribution over the cells, except a cold lattice that is alone. Particles
 * that drift keep filling tiles and leaving them. */
static double cpu_slots(const rp_memory_inputs *run, const rp_source *source)
{
    const double beam_per_cell = 16.0, beam_streaming = 0.2;
    const rp_plasma_config *config = run->config;
    const rp_source_spec *spec = source->config;
    const int dims = config->grid.dims;
    if (!rp_fills_cells(spec))
        return rp_cpu_slots_per_particle(beam_per_cell, 1.0, beam_streaming);
    const rp_profile *mean = &spec->profiles[RP_MEAN];
    const double u = rp_length_of((double[]){mean[0].constant, mean[1].constant, mean[2].constant});
    const bool is_alone = run->loader->source_count + config->added_species == 1;
    const bool is_disturbed =
        config->species[source->species].pushed && (spec->distribution != RP_COLD || !is_alone);
    const bool is_disordered = spec->type->is_random || is_disturbed;
    const double slots =
        rp_cpu_slots_per_particle((double)rp_particles_per_cell(spec), is_disordered, u / hypot(1.0, u));
    /* A tile that overhangs its patch keeps its room while it fills and empties. */
    const double side = rp_cpu_tile_side(config->is_single, dims, config->motion.axis);
    return slots +
           (config->motion.shifts ? fmin(1.0, side / config->grid.patch_size[config->motion.axis]) : 0.0);
}

/* The particles in the source's fullest tile on the CPU. A list is taken to fill four tiles of a patch. */
static double fullest_tile(const rp_memory_inputs *run, int source)
{
    const rp_source_spec *spec = run->loader->sources[source].config;
    const rp_source_count *count = &run->estimate->sources[source];
    const rp_grid *grid = &run->config->grid;
    if (!rp_fills_cells(spec) && !spec->type->is_gaussian_beam)
        return count->most_in_patch / 4.0;
    double particles = rp_fills_cells(spec) ? (double)rp_particles_per_cell(spec) : count->most;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double side = rp_cpu_tile_side(run->config->is_single, grid->dims, axis);
        const double width = sqrt(8.0) * spec->beam.rms[rp_component_along(grid->dims, axis)];
        particles *= rp_fills_cells(spec) ? side : erf(side * grid->spacing[axis] / width);
    }
    /* A beam that starts between patches may move into one. */
    return rp_fills_cells(spec) ? fmin(particles, count->most_in_patch) : particles;
}

/* The share of a beam's fullest tile that may leave it in one step. */
static double share_leaving(const rp_plasma_config *config, const rp_source_spec *spec)
{
    double most = 0.0;
    for (int axis = 0; spec->type->is_gaussian_beam && axis < config->grid.dims; axis++) {
        const double width = sqrt(8.0) * spec->beam.rms[rp_component_along(config->grid.dims, axis)];
        const double cell = config->grid.spacing[axis] / width;
        most =
            fmax(most, erf(cell) / erf(cell * rp_cpu_tile_side(config->is_single, config->grid.dims, axis)));
    }
    return most;
}

static void add_source(const rp_memory_inputs *run, int index, rp_memory_tally *tally)
{
    const rp_plasma_config *config = run->config;
    const rp_source *source = &run->loader->sources[index];
    const int attributes = RP_FRACTION + config->grid.dims + config->species[source->species].attribute_count;
    const double particles = rp_local_particles(run, index), in_tile = fullest_tile(run, index);
    /* A thread holds a tile up to twice more while it loads it or arranges it anew. The particles that leave
     * it pass through several buffers, each of which keeps its largest size. */
    const double copies = 2.0 + 7.0 * share_leaving(config, source->config);
    const double on_cpu = particles * cpu_slots(run, source) *
                              rp_cpu_particle_bytes(config->is_single, config->grid.dims, attributes) +
                          copies * fmin(particles, run->threads * in_tile) * run->record;
    const double gaps = config->motion.shifts ? 1.0 / RP_CUDA_GAP_DIVISOR : 0.0;
    rp_add_lasting(
        tally, (rp_memory_need){on_cpu, particles * (1.0 + gaps) * rp_cuda_particle_bytes(attributes), 0.0});

    /* A GPU is loaded in batches, each of which ends with the tile that fills it. */
    const double batch = fmin(particles, RP_CUDA_LOAD_BATCH + in_tile);
    const double waiting = fmin(particles, 2.0 * run->threads * batch);
    rp_add_passing(tally, (rp_memory_need){0.0, 1.5 * batch * run->record, 2.0 * waiting * run->record});
    /* A checkpoint copies out a patch's particles of one species, and then turns them into rows. */
    const double in_patch = fmin(particles, run->estimate->sources[index].most_in_patch);
    if (config->saves)
        rp_add_passing(tally, rp_on_host(in_patch * (run->record + run->particle + sizeof(int64_t))));
}

/* Of the particles in the cells at a rank's border, a tenth are taken to leave in a step, or half if the grid
 * shifts. They pass through three lists. */
static rp_memory_need of_migration(const rp_memory_inputs *run)
{
    const int *size = run->config->grid.patch_size;
    const double points = run->share->patches * size[0] * (double)size[1] * size[2];
    const double at_border = fmin(1.0, run->share->border_points / fmax(points, 1.0)) * run->share->particles;
    const double bytes = (run->config->motion.shifts ? 0.5 : 0.1) * at_border * run->record;
    return (rp_memory_need){3.0 * bytes, 1.5 * bytes, 3.0 * bytes};
}

void rp_particle_memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    rp_add_lasting(tally, of_tiles(run));
    rp_add_lasting(tally, of_migration(run));
    for (int source = 0; run->estimate && source < run->loader->source_count; source++)
        add_source(run, source, tally);
}
