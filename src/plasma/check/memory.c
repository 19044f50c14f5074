/* memory.c: a rank's peak memory. It is the sum of the registered fields, of what each module declares, and
 * of the program itself, with a margin. It is an estimate: only partition.c's lower bound refuses a run. */
#include "plasma/injection/injection.h"

#include <stdlib.h>

/* What the measured size of the program grows by in any run, among other ranks, once it uses HDF5, and once
 * that uses MPI-IO. */
static const double running_bytes = 11.0 * RP_MIB, messaging_bytes = 3.0 * RP_MIB, hdf5_bytes = 4.0 * RP_MIB,
                    mpi_io_bytes = 8.0 * RP_MIB;
/* The margin, for all that is too small to count. */
static const double margin = 1.04;
/* Every rank keeps a few numbers for each patch of the whole grid, and some more during output. */
static const double table_bytes_per_patch = 32.0;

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
        double *on_rank = rp_allocate(ranks, sizeof *on_rank);
        for (int64_t patch = 0; patch < estimate->patch_count; patch++)
            on_rank[owner[patch]] += estimate->particles[place * estimate->patch_count + patch];
        for (int rank = 0; rank < ranks; rank++)
            shares[rank].particles = fmax(shares[rank].particles, on_rank[rank]);
        free(on_rank);
    }
    return shares;
}

/* ---- What the modules use. ---- */

rp_memory_need rp_exchange_need(const rp_memory_inputs *run, rp_halo halo)
{
    const rp_grid *grid = &run->config->grid;
    const int leading = halo.leading[run->config->motion.axis] ? run->config->motion.largest_shift : 0;
    const int layers = halo.below + halo.above + leading + halo.reach_below + halo.reach_above;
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

double rp_local_particles(const rp_memory_inputs *run, int source)
{
    const bool fills_cells = rp_fills_cells(run->loader->sources[source].config);
    double alike = 0.0;
    for (int i = 0; i < run->loader->source_count; i++)
        alike += rp_fills_cells(run->loader->sources[i].config) == fills_cells
                     ? run->estimate->sources[i].most
                     : 0.0;
    const double on_rank = fills_cells ? run->share->particles - run->share->listed : run->share->listed;
    return on_rank * run->estimate->sources[source].most / fmax(alike, 1.0);
}

/* ---- The sum. ---- */

static rp_memory_need of_program(const rp_memory_inputs *run, bool uses_hdf5)
{
    const double per_patch = table_bytes_per_patch + (run->estimate ? 8.0 * run->estimate->place_count : 0.0);
    const double patches = (double)rp_patch_count(&run->config->grid);
    const double for_files = hdf5_bytes + (run->ranks > 1 ? mpi_io_bytes : 0.0);
    return rp_add_needs(rp_on_host(run->config->program_bytes + running_bytes +
                                   (run->ranks > 1 ? messaging_bytes : 0.0) + (uses_hdf5 ? for_files : 0.0) +
                                   per_patch * patches),
                        (rp_memory_need){0.0, sizeof(int) * patches, 0.0});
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
    RP_CALL_MODULES(memory, &run, &tally);
    rp_add_lasting(&tally, of_program(&run, tally.uses_hdf5));
    const rp_memory_need need = rp_add_needs(tally.lasting, tally.passing);
    return (rp_memory_need){margin * need.on_cpu, margin * need.on_gpu, margin * need.beside_it};
}
