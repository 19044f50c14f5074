/* memory.c: adding up what lasts through a run, and the largest of the things that come and go. */
#include "plasma/injection/injection.h"

#include "rapidity/constants.h"
#include "rapidity/math/lanes.h"

#include <stdlib.h>

/* What the measured size of the program grows by in any run, among other ranks, and once it uses HDF5. */
static const double running_bytes = 11.0 * RP_MIB, messaging_bytes = 3.0 * RP_MIB, hdf5_bytes = 12.0 * RP_MIB;
/* For all that is too small to count. */
static const double margin = 1.04;
/* Every rank keeps a few numbers for each patch of the whole grid, and some more during output. */
static const double table_bytes_per_patch = 32.0, output_bytes_per_patch = 150.0;

/* See src/cpu/cpu.h. The sides are [dims - 1][axis], and the bytes are for each species. */
static const int cpu_tile_sides[3][3] = {{64, 1, 1}, {32, 16, 1}, {8, 8, 8}};
static const double cpu_tile_bytes = 550.0 + 4.0 * RP_BINS_FOR(RP_SINGLE_LANES);

rp_memory_need rp_larger_need(rp_memory_need a, rp_memory_need b)
{
    return (rp_memory_need){fmax(a.on_cpu, b.on_cpu), fmax(a.on_gpu, b.on_gpu),
                            fmax(a.beside_it, b.beside_it)};
}

rp_memory_need rp_add_needs(rp_memory_need a, rp_memory_need b)
{
    return (rp_memory_need){a.on_cpu + b.on_cpu, a.on_gpu + b.on_gpu, a.beside_it + b.beside_it};
}

void rp_add_lasting(rp_memory_tally *tally, rp_memory_need need)
{
    tally->lasting = rp_add_needs(tally->lasting, need);
}

void rp_add_passing(rp_memory_tally *tally, rp_memory_need need)
{
    tally->passing = rp_larger_need(tally->passing, need);
}

/* ---- Who holds what. ---- */

static double border_points(const rp_grid *grid, const int *owner, int64_t patch, int ghosts)
{
    const int64_t column[3] = {patch % grid->patches[0], patch / grid->patches[0] % grid->patches[1],
                               patch / grid->patches[0] / grid->patches[1]};
    double points = 0.0;
    for (int face = 0; face < 2 * grid->dims; face++) {
        const int axis = face / 2;
        int64_t next[3] = {column[0], column[1], column[2]};
        next[axis] = rp_wrap(column[axis] + (face % 2 ? 1 : -1), grid->patches[axis]);
        const bool wraps = column[axis] == (face % 2 ? grid->patches[axis] - 1 : 0);
        if ((wraps && !grid->periodic[axis]) || owner[rp_patch_id(grid, next)] == owner[patch])
            continue;
        double area = 1.0;
        for (int across = 0; across < grid->dims; across++)
            area *= across == axis ? 1.0 : grid->patch_size[across] + 2.0 * ghosts;
        points += area;
    }
    return points;
}

static double patches_within(const rp_grid *coarse, int64_t patch, const rp_grid *grid)
{
    const rp_box box = rp_patch_box(coarse, patch);
    double count = 1.0;
    for (int axis = 0; axis < grid->dims; axis++)
        count *=
            (double)(rp_column_of(grid, axis, box.hi[axis] - 1) + 1 - rp_column_of(grid, axis, box.lo[axis]));
    return count;
}

rp_share *rp_shares_of(const rp_loader *loader, const rp_particle_estimate *estimate, const int *owner,
                       const rp_grid *grid, int ranks)
{
    const rp_plasma_config *config = loader->config;
    const int ghosts = rp_plasma_ghosts(config);
    const bool has_layers = rp_has_absorbing_face(config);
    const int64_t patch_stride = rp_layout_of(grid, ghosts, 1).patch_stride;
    rp_pic_level level = {0};
    rp_register_fields(config, &level);
    rp_share *shares = rp_allocate(ranks, sizeof *shares);
    for (int64_t patch = 0; patch < estimate->patch_count; patch++) {
        rp_share *share = &shares[owner[patch]];
        const double patches = patches_within(&config->grid, patch, grid);
        share->patches += patches;
        share->layer_patches += has_layers && rp_layer_points(config, patch) > 0 ? patches : 0.0;
        share->field_bytes +=
            patches * rp_field_doubles_of_patch(config, &level, patch_stride, patch) * sizeof(double);
        share->border_points += border_points(&config->grid, owner, patch, ghosts);
        share->listed += estimate->listed[patch];
    }
    free(level.registry);
    for (int place = 0; place < estimate->place_count; place++) {
        double *held = rp_allocate(ranks, sizeof *held);
        for (int64_t patch = 0; patch < estimate->patch_count; patch++)
            held[owner[patch]] += estimate->particles[place * estimate->patch_count + patch];
        for (int rank = 0; rank < ranks; rank++)
            shares[rank].particles = fmax(shares[rank].particles, held[rank]);
        free(held);
    }
    return shares;
}

/* ---- What lasts. ---- */

rp_memory_need rp_exchange_need(const rp_memory_inputs *run, rp_halo halo)
{
    const rp_grid *grid = &run->config->grid;
    const int layers = halo.below + halo.above + halo.reach_below + halo.reach_above;
    double boxes = run->share->patches * halo.component_count;
    for (int axis = 0; axis < grid->dims; axis++)
        boxes *= 1.0 + 2.0 * (double)rp_divide_up(rp_plasma_ghosts(run->config), grid->patch_size[axis]);
    const double list = boxes * sizeof(rp_transfer) * (run->ranks > 1 ? 1.5 : 1.0);
    const double messages = run->share->border_points * layers * halo.component_count * sizeof(double);
    return (rp_memory_need){1.5 * list + messages, list + messages, 0.5 * list + messages};
}

rp_halo rp_estimated_deposit_halo(const rp_memory_inputs *run, int components)
{
    return rp_deposit_halo(run->config, rp_model_species_count(run->config) ? components : 0);
}

static double tile_count(const rp_memory_inputs *run, const int sides[3], bool overhangs_window)
{
    const rp_plasma_config *config = run->config;
    const rp_grid *grid = &config->grid;
    double tiles = run->share->patches;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int side = sides[axis];
        const int overhang =
            overhangs_window && config->motion.shifts && axis == config->motion.axis ? side - 1 : 0;
        /* The last patch also holds the nodes on a wall. */
        tiles *= (double)rp_divide_up(grid->patch_size[axis] + overhang, side) +
                 (grid->periodic[axis] ? 0.0 : 1.0 / (double)grid->patches[axis]);
    }
    return tiles;
}

/* From 0 for a lattice that stays as it is, to 1 where the counts of the cells become Poisson's. Thermal
 * motion stirs all of a plasma. A laser or an instability stirs part of it, in tens or hundreds of steps. */
static double disorder(const rp_memory_inputs *run, const rp_source *source)
{
    const rp_plasma_config *config = run->config;
    const rp_source_spec *loading = source->config;
    if (!rp_fills_cells(loading) || loading->type->is_random)
        return 1.0;
    if (!config->species[source->species].pushed)
        return 0.0;
    const double steps = config->duration / config->dt;
    double stirred = fmin(0.5, steps * (config->added_species ? 0.01 : 0.002));
    for (int c = 0; c < 3; c++) {
        const double spread = loading->profiles[RP_SPREAD + c].constant;
        const bool varies =
            rp_profile_varies(source, RP_SPREAD + c) || rp_profile_varies(source, RP_MEAN + c);
        stirred += steps * (varies ? 0.1 : loading->distribution == RP_JUTTNER ? sqrt(spread) : spread) / 3.0;
    }
    return fmin(1.0, stirred);
}

/* The v / c of particles that keep filling tiles and leaving them empty. An even stream counts for little. */
static double streaming(const rp_memory_inputs *run, int source)
{
    const rp_source_spec *config = run->loader->sources[source].config;
    if (!rp_fills_cells(config)) /* the rest is the room that it was loaded in */
        return 0.4;
    const int64_t *cells = run->config->grid.cells;
    const double everywhere =
        (double)(cells[0] * cells[1] * cells[2]) * (double)rp_particles_per_cell(config);
    const rp_profile *mean = &config->profiles[RP_MEAN];
    const double u = hypot(mean[0].constant, hypot(mean[1].constant, mean[2].constant));
    return u / hypot(1.0, u) * (run->estimate->sources[source].most < 0.9 * everywhere ? 1.0 : 0.3);
}

/* A list that is no Gaussian beam is taken to fill a few tiles of its fullest patch. */
static double fullest_tile(const rp_memory_inputs *run, int source)
{
    const rp_source_spec *config = run->loader->sources[source].config;
    const rp_source_count *count = &run->estimate->sources[source];
    const rp_grid *grid = &run->config->grid;
    if (!rp_fills_cells(config) && !config->type->is_gaussian_beam)
        return count->most_in_patch / 4.0;
    double particles = rp_fills_cells(config) ? (double)rp_particles_per_cell(config) : count->most;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double side = cpu_tile_sides[grid->dims - 1][axis];
        const double width = sqrt(8.0) * config->beam.rms[rp_component_along(grid->dims, axis)];
        particles *= rp_fills_cells(config) ? side : erf(side * grid->spacing[axis] / width);
    }
    return fmin(particles, count->most_in_patch);
}

double rp_local_particles(const rp_memory_inputs *run, int source)
{
    const bool fills_cells = rp_fills_cells(run->loader->sources[source].config);
    double alike = 0.0;
    for (int i = 0; i < run->loader->source_count; i++)
        alike += rp_fills_cells(run->loader->sources[i].config) == fills_cells
                     ? run->estimate->sources[i].most
                     : 0.0;
    const double held = fills_cells ? run->share->particles - run->share->listed : run->share->listed;
    return held * run->estimate->sources[source].most / fmax(alike, 1.0);
}

/* The room for a particle, in particles. Rows are as deep as the fuller bins, the rest is loose, and the heap
 * gets gaps as tiles change: see src/cpu/particle_tile.c. The factors are fitted to measurements. */
static double cpu_places(int dims, double per_cell, double disorder, double streaming)
{
    return 1.1 + disorder * (0.05 + (dims == 3 ? 1.45 : 1.0) / sqrt(per_cell)) + 1.3 * streaming;
}

/* Tiles overhang their patch along a window, and keep their room while they fill and empty. */
static double overhanging_places(const rp_plasma_config *config)
{
    const int axis = config->motion.axis;
    const double side = cpu_tile_sides[config->grid.dims - 1][axis];
    const double turned = fmin(1.0, fabs(rp_window_travel(config)) / (4.0 * side));
    return turned * (0.05 + fmin(1.0, side / config->grid.patch_size[axis]));
}

/* See cuda/tiles.cuh and sort.cu: a count for each of a tile's 256 numbers, and for each species the tile's
 * entries and the padding of its list. */
static double gpu_sorting_bytes(const rp_memory_inputs *run, int species_count)
{
    const int dims = run->config->grid.dims, group = (int)rp_min(6 - run->config->order, 4);
    const int sides[3][3] = {{16 * group}, {4 * group, 4 * group}, {group, group, 16}};
    const double padding = dims == 3 && run->config->order > 1 ? 4.0 * 16 * group * group : 0.0;
    return tile_count(run, sides[dims - 1], false) *
           (16.0 + (species_count ? 4.0 * 256 : 0.0) + species_count * (8.0 + padding));
}

/* A beam's bins hold any number. */
static const double beam_per_cell = 16.0;

/* `passing` gets what a GPU needs while it loads a species. */
static rp_memory_need of_particles(const rp_memory_inputs *run, rp_memory_need *passing)
{
    const int species_count = rp_model_species_count(run->config);
    /* With its cell, its place in the list and a spare column, and a fifth of room; see cuda/storage.cu. */
    const double on_gpu = 1.2 * (run->particle + 16.0);
    const double on_cpu = run->particle - (run->config->is_single ? 4.0 * (3 + run->config->grid.dims) : 0.0);
    rp_memory_need need = {species_count * tile_count(run, cpu_tile_sides[run->config->grid.dims - 1], true) *
                               cpu_tile_bytes,
                           gpu_sorting_bytes(run, species_count), 0.0};
    for (int i = 0; run->estimate && i < run->loader->source_count; i++) {
        const rp_source *source = &run->loader->sources[i];
        const bool fills_cells = rp_fills_cells(source->config);
        const double per_cell = fills_cells ? (double)rp_particles_per_cell(source->config) : beam_per_cell;
        const double held = rp_local_particles(run, i), stirred = disorder(run, source);
        /* By measurement, disorder costs single precision about half as many places. */
        const double loosened = run->config->is_single ? 0.5 * stirred : stirred;
        need.on_cpu += held * on_cpu *
                       (cpu_places(run->config->grid.dims, per_cell, loosened, streaming(run, i)) +
                        (fills_cells ? overhanging_places(run->config) : 0.0));
        /* A thread holds a tile up to three times while it loads it, moves it or arranges it anew. */
        need.on_cpu += fmin(held, run->threads * fullest_tile(run, i)) * 3.0 * run->record;
        /* A window leaves gaps. A batch of cuda/records.cu ends with the tile that fills it. */
        need.on_gpu += held * on_gpu * (run->config->motion.shifts ? 1.0 + 1.0 / 16 : 1.0);
        const double batch = fmin(held, 32768.0 + (fills_cells ? 256.0 * per_cell : fullest_tile(run, i)));
        const double batches = fmin(held, 2.0 * run->threads * batch);
        *passing = rp_larger_need(
            *passing, (rp_memory_need){0.0, 1.5 * batch * run->record, 2.0 * batches * run->record});
    }
    return need;
}

/* In a step, at most those of one layer of cells go to other ranks, through three lists. */
static rp_memory_need of_migration(const rp_memory_inputs *run)
{
    const rp_grid *grid = &run->config->grid;
    const double points =
        run->share->patches * grid->patch_size[0] * (double)grid->patch_size[1] * grid->patch_size[2];
    const double layer = fmin(1.0, run->share->border_points / fmax(points, 1.0));
    const double bytes =
        (run->config->motion.shifts ? 0.5 : 0.1) * layer * run->share->particles * run->record;
    return (rp_memory_need){3.0 * bytes, 1.5 * bytes, 3.0 * bytes};
}

static rp_memory_need of_program(const rp_memory_inputs *run, bool uses_hdf5)
{
    const double per_patch = table_bytes_per_patch +
                             (run->estimate ? 8.0 * run->estimate->place_count : 0.0) +
                             (run->config->diagnostic_count ? output_bytes_per_patch : 0.0);
    const double patches = (double)rp_patch_count(&run->config->grid);
    return rp_add_needs(rp_on_host(run->config->program_bytes + running_bytes +
                                   (run->ranks > 1 ? messaging_bytes : 0.0) + (uses_hdf5 ? hdf5_bytes : 0.0) +
                                   per_patch * patches),
                        (rp_memory_need){0.0, sizeof(int) * patches, 0.0});
}

/* A patch's particles of one species are copied out, and then turned into rows; see state/particles.c. */
static rp_memory_need of_checkpoint(const rp_memory_inputs *run)
{
    double most = 0.0;
    for (int i = 0; run->estimate && i < run->loader->source_count; i++)
        most = fmax(most, fmin(rp_local_particles(run, i), run->estimate->sources[i].most_in_patch));
    const double fields = run->component / fmax(run->share->patches, 1.0) * rp_field_count(run->config);
    return rp_on_host(
        fmax(most * (run->record + run->particle + sizeof(int64_t)), fmax(fields, 4.0 * RP_MIB)));
}

rp_memory_need rp_memory_of(const rp_plasma_config *config, const rp_loader *loader,
                            const rp_particle_estimate *estimate, const rp_share *share, int ranks,
                            int threads)
{
    const rp_layout layout = rp_layout_of(&config->grid, rp_plasma_ghosts(config), 1);
    const int attributes = rp_attribute_count(config);
    const rp_memory_inputs run = {config,
                                  loader,
                                  estimate,
                                  share,
                                  ranks,
                                  threads,
                                  .component = share->patches * (double)layout.patch_stride * sizeof(double),
                                  .particle = (double)attributes * sizeof(double),
                                  .record = (double)rp_packed_size(attributes)};
    rp_memory_tally tally = {rp_on_device(share->field_bytes), .uses_hdf5 = config->saves};
    rp_add_lasting(&tally, of_particles(&run, &tally.passing));
    rp_add_lasting(&tally, of_migration(&run));
    if (config->saves)
        rp_add_passing(&tally, of_checkpoint(&run));
    RP_CALL_MODULES(memory, &run, &tally);
    rp_add_lasting(&tally, of_program(&run, tally.uses_hdf5));
    const rp_memory_need need = rp_add_needs(tally.lasting, tally.passing);
    return (rp_memory_need){margin * need.on_cpu, margin * need.on_gpu, margin * need.beside_it};
}
