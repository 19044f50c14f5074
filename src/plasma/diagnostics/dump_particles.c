/* dump_particles.c: the particles of a dump, rank after rank and patch after patch, a few patches at a time.
 */
#include "diagnostics.h"

#include "rapidity/constants.h"

#include <stdlib.h>
#include <string.h>

/* Bounds the memory that output takes, unless one patch alone holds more. */
enum { BATCH_PARTICLES = 1 << 19 };

/* A box that holds the particles of a patch's bins. */
static void set_patch_bounds(const rp_plasma *plasma, int64_t patch, rp_particle_patch *bounds)
{
    const rp_grid *grid = &plasma->mesh->grid;
    const rp_box box = rp_patch_box(grid, patch);
    const double shift = rp_bin_shift(plasma->model.order);
    double lo[3], hi[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        const double cells = (double)grid->cells[axis];
        const bool wraps = grid->periodic[axis] && box.lo[axis] == 0 && shift > 0.0;
        lo[axis] = fmax((double)box.lo[axis] - shift, 0.0);
        hi[axis] = wraps ? cells : fmin((double)box.hi[axis] - shift, cells);
    }
    rp_grid_position(grid, lo, bounds->offset);
    rp_grid_position(grid, hi, end);
    for (int c = 0; c < 3; c++)
        bounds->extent[c] = end[c] - bounds->offset[c];
}

/* [patch id] where its particles go in the file. */
static rp_particle_patch *lay_out_patches(const rp_plasma *plasma, const int64_t *local_counts,
                                          int64_t *total)
{
    const rp_mesh *mesh = plasma->mesh;
    const int ranks = plasma->run->comm->size;
    const int64_t patch_count = rp_patch_count(&mesh->grid);
    int64_t *counts = rp_allocate(patch_count, sizeof *counts);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        counts[mesh->patches[patch]] = local_counts[patch];
    rp_comm_sum_integers(plasma->run->comm, counts, patch_count);

    int64_t *next = rp_allocate(ranks + 1, sizeof *next);
    for (int64_t patch = 0; patch < patch_count; patch++)
        next[mesh->owner[patch] + 1] += counts[patch];
    for (int rank = 0; rank < ranks; rank++)
        next[rank + 1] += next[rank];
    *total = next[ranks];
    rp_particle_patch *patches = rp_allocate(patch_count, sizeof *patches);
    for (int64_t patch = 0; patch < patch_count; patch++) {
        patches[patch] = (rp_particle_patch){.first = next[mesh->owner[patch]], .count = counts[patch]};
        next[mesh->owner[patch]] += counts[patch];
        set_patch_bounds(plasma, patch, &patches[patch]);
    }
    free(next);
    free(counts);
    return patches;
}

/* The end of the batch that starts at local patch `first`. */
static int end_of_batch(const rp_mesh *mesh, const int64_t *counts, int first)
{
    int end = first;
    for (int64_t held = 0; end < mesh->patch_count && (held == 0 || held + counts[end] <= BATCH_PARTICLES);
         end++)
        held += counts[end];
    return end;
}

static int count_rounds(const rp_plasma *plasma, const int64_t *counts)
{
    double rounds = 0.0;
    for (int first = 0; first < plasma->mesh->patch_count; first = end_of_batch(plasma->mesh, counts, first))
        rounds += 1.0;
    rp_comm_max_reals(plasma->run->comm, &rounds, 1);
    return (int)rounds;
}

static void write_records(const rp_plasma *plasma, double mass, const rp_records *records, int64_t first,
                          rp_dump *dump)
{
    const rp_grid *grid = &plasma->mesh->grid;
    const int64_t count = records->count;
    double *columns = rp_allocate_aligned(count * RP_COLUMN_COUNT, sizeof *columns);
    uint64_t *ids = rp_allocate_aligned(count, sizeof *ids);
    int64_t patch = -1;
    rp_box box = {{0}, {0}};
#pragma omp parallel for schedule(static) firstprivate(patch, box)
    for (int64_t i = 0; i < count; i++) {
        const rp_record *record = rp_record_at(records, i);
        const double *attributes = rp_record_attributes(record);
        if (record->patch != patch) {
            patch = record->patch;
            box = rp_patch_box(grid, patch);
        }
        const int64_t bin[3] = {box.lo[0] + record->bin[0], box.lo[1] + record->bin[1],
                                box.lo[2] + record->bin[2]};
        double position[3];
        rp_particle_position(grid, plasma->model.order, bin, &attributes[RP_FRACTION], position);
        for (int c = 0; c < 3; c++) {
            columns[(RP_COLUMN_POSITION + c) * count + i] = position[c];
            columns[(RP_COLUMN_MOMENTUM + c) * count + i] =
                mass * RP_LIGHT_SPEED * attributes[RP_MOMENTUM + c];
        }
        columns[RP_COLUMN_WEIGHT * count + i] = attributes[RP_WEIGHT];
        memcpy(&ids[i], &attributes[RP_ID], sizeof *ids);
    }
    rp_particle_batch batch = {.first = first, .count = count, .ids = ids};
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        batch.columns[column] = columns + column * count;
    rp_dump_particles(dump, &batch);
    free(columns);
    free(ids);
}

static rp_species_spec describe_species(const rp_plasma *plasma, const rp_plotted_species *plotted)
{
    static const char *const pushers[] = {
        [RP_PUSH_BORIS] = "Boris", [RP_PUSH_VAY] = "Vay", [RP_PUSH_HIGUERA_CARY] = "other"};
    static const char *const gathers[] = {[RP_GATHER_GALERKIN] = "energyConserving",
                                          [RP_GATHER_STAGGERED] = "uniform",
                                          [RP_GATHER_NODAL] = "momentumConserving"};
    const rp_plasma_config *config = plasma->config;
    const rp_species_config *species = &config->species[plotted->species];
    const char *deposition = config->deposit == RP_DEPOSIT_DIRECT ? "directMorseNielson" : "Esirkepov";
    rp_species_spec spec = {.name = species->name,
                            .charge = species->charge,
                            .mass = species->mass,
                            .shape = config->order,
                            .deposition =
                                plasma->model.species[plotted->species].deposits ? deposition : "none",
                            .push = species->pushed ? pushers[config->pusher] : "none",
                            .interpolation = gathers[config->gather],
                            .patch_count = rp_patch_count(&config->grid)};
    memcpy(spec.wanted, plotted->wanted, sizeof spec.wanted);
    return spec;
}

void rp_dump_plasma_species(const rp_plasma *plasma, const rp_plotted_species *plotted, rp_dump *dump)
{
    const rp_mesh *mesh = plasma->mesh;
    int64_t *counts = rp_allocate(mesh->patch_count, sizeof *counts);
    plasma->kernels->count(plasma->pic, plotted->species, counts);
    rp_species_spec spec = describe_species(plasma, plotted);
    rp_particle_patch *patches = lay_out_patches(plasma, counts, &spec.total);
    spec.patches = patches;
    rp_dump_species(dump, &spec);

    const rp_kick kick = rp_output_kick(plasma);
    rp_records records = {.size = rp_record_size(plasma->model.attribute_count)};
    int64_t place = mesh->patch_count ? patches[mesh->patches[0]].first : 0;
    for (int round = count_rounds(plasma, counts), first = 0; round > 0; round--) {
        const int end = end_of_batch(mesh, counts, first);
        records.count = 0;
        plasma->kernels->copy_out(plasma->pic, plotted->species, &kick, first, end, &records);
        write_records(plasma, spec.mass, &records, place, dump);
        place += records.count;
        first = end;
    }
    free(records.data);
    free(patches);
    free(counts);
}
