/* forecast.c: the particles, the memory and the output of a run, found by one process without a device. */
#include "plasma/injection/injection.h"

#include <stdlib.h>

/* The particles of a larger grid are counted in blocks of patches, so that the time stays short. */
enum { MOST_BLOCKS = 1 << 15, BLOCKS_PER_RANK = 32 };

static void merge_patches(rp_grid *grid, int ranks)
{
    while (rp_patch_count(grid) > rp_max(MOST_BLOCKS, (int64_t)BLOCKS_PER_RANK * ranks)) {
        int most = 0;
        for (int axis = 1; axis < 3; axis++)
            most = grid->patches[axis] > grid->patches[most] ? axis : most;
        if (grid->patch_size[most] > INT32_MAX / 2)
            return;
        grid->patch_size[most] *= 2;
        grid->patches[most] = rp_divide_up(grid->patches[most], 2);
    }
}

static rp_source_count count_species(const rp_loader *loader, const rp_particle_estimate *estimate,
                                     int species)
{
    rp_source_count sum = {0};
    for (int i = 0; i < loader->source_count; i++)
        if (loader->sources[i].species == species) {
            sum.initial += estimate->sources[i].initial;
            sum.injected += estimate->sources[i].injected;
            sum.mean += estimate->sources[i].mean;
            sum.most += estimate->sources[i].most;
        }
    return sum;
}

void rp_note_empty_species(const rp_loader *loader, const rp_particle_estimate *estimate, FILE *stream)
{
    const rp_plasma_config *config = loader->config;
    for (int species = 0; species < config->species_count; species++) {
        const rp_source_count count = count_species(loader, estimate, species);
        if (count.most + count.injected == 0.0 && config->species[species].source_count > 0)
            fprintf(stream, "Note: no particle of %s was found. Check its bounds and its density.\n",
                    config->species[species].name);
    }
}

static void describe_particles(const rp_loader *loader, const rp_particle_estimate *estimate,
                               rp_forecast *forecast)
{
    const rp_plasma_config *config = loader->config;
    for (int species = 0; species < config->species_count; species++) {
        const rp_source_count count = count_species(loader, estimate, species);
        forecast->particles += count.initial;
        fprintf(forecast->facts, "%-10s %s: %.0f", species == 0 ? "Particles:" : "",
                config->species[species].name, count.initial);
        if (count.injected > 0.0)
            fprintf(forecast->facts, " at the start, %.0f injected, up to %.0f at a time", count.injected,
                    count.most);
        fputc('\n', forecast->facts);
    }
    rp_note_empty_species(loader, estimate, forecast->notes);
}

/* Raises the forecast's memory to that of the fullest rank. */
static void share_out(const rp_plasma_config *config, const rp_loader *loader,
                      const rp_particle_estimate *estimate, rp_forecast *forecast)
{
    int *owner = rp_first_owners(loader->config, estimate, forecast->ranks);
    RP_SCOPED rp_share *shares = rp_shares_of(loader, estimate, owner, &config->grid, forecast->ranks);
    for (int rank = 0; rank < forecast->ranks; rank++) {
        if (rank > 0 && shares[rank].patches == 0.0)
            continue;
        forecast->memory =
            rp_larger_need(forecast->memory, rp_memory_of(config, loader, estimate, &shares[rank],
                                                          forecast->ranks, forecast->threads));
    }
    free(owner);
}

/* Tries the patches on the ranks that start with them, and on those to which the load balance may move them
 * as the grid moves on. */
static void find_memory(const rp_plasma_config *config, const rp_loader *loader,
                        const rp_particle_estimate *estimate, rp_forecast *forecast)
{
    share_out(config, loader, estimate, forecast);
    for (int place = 0; forecast->ranks > 1 && estimate->place_count > 1 && place < estimate->place_count;
         place++) {
        rp_particle_estimate moment = *estimate;
        moment.place_count = 1;
        moment.particles += place * estimate->patch_count;
        share_out(config, loader, &moment, forecast);
    }
}

/* A grid of very many patches is counted in blocks of them, which lacks a few ghosts of the current. */
static double saved_field_words(const rp_plasma_config *config, const rp_plasma_config *in_blocks)
{
    const bool is_small = rp_patch_count(&config->grid) <= 8 * (int64_t)MOST_BLOCKS;
    const rp_plasma_config *counted = is_small ? config : in_blocks;
    rp_pic_level level = {0};
    rp_register_fields(counted, &level);
    double words = 0.0;
    for (int64_t patch = 0; patch < rp_patch_count(&counted->grid); patch++)
        words += rp_saved_field_words(counted, &level, patch);
    free(level.registry);
    return words;
}

static rp_output_size size_of_checkpoint(const rp_plasma_config *config, const rp_loader *loader,
                                         const rp_particle_estimate *estimate)
{
    enum { OTHER_DATASETS = 11 };
    double words = saved_field_words(config, loader->config);
    for (int species = 0; species < config->species_count; species++)
        words += count_species(loader, estimate, species).mean * (1 + rp_attribute_count(config));
    return (rp_output_size){.bytes =
                                RP_HDF5_FILE_BYTES +
                                (double)RP_HDF5_DATASET_BYTES * (OTHER_DATASETS + config->species_count) +
                                sizeof(rp_history) + sizeof(double) * words};
}

rp_status rp_plasma_forecast(const void *config, rp_forecast *forecast, rp_error *error)
{
    rp_plasma_config in_blocks = *(const rp_plasma_config *)config;
    const rp_grid *grid = &in_blocks.grid;
    forecast->cells = grid->cells[0] * grid->cells[1] * grid->cells[2];
    forecast->patches = rp_patch_count(grid);
    merge_patches(&in_blocks.grid, forecast->ranks);

    const rp_comm alone = {.size = 1, .node_size = 1, .threads = 1};
    rp_loader *loader = rp_loader_create(&in_blocks, &alone, error, false);
    if (error->status == RP_OK) {
        const rp_particle_estimate estimate = rp_estimate_particles(loader);
        for (int i = 0; i < loader->source_count; i++)
            estimate.sources[i].most_in_patch *= (double)estimate.patch_count / (double)forecast->patches;
        describe_particles(loader, &estimate, forecast);
        rp_describe_resolution(loader, forecast);
        rp_plasma_config saving = *(const rp_plasma_config *)config;
        rp_forecast while_saving = *forecast;
        saving.saves = true;
        find_memory(&saving, loader, &estimate, &while_saving);
        forecast->saving_memory = while_saving.memory;
        find_memory(config, loader, &estimate, forecast);

        forecast->checkpoint = size_of_checkpoint(config, loader, &estimate);
        const rp_memory_inputs inputs = {config, loader, .estimate = &estimate};
        RP_CALL_MODULES(forecast, &inputs, forecast);
        rp_release_estimate(&estimate);
    }
    rp_loader_destroy(loader);
    return error->status;
}
