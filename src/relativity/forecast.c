/* forecast.c: the cells, memory and disk space of a relativity run. Counts are reals, which cannot overflow.
 */
#include "boxes.h"

enum { ARRAYS = 3, WORD = 8, NUMBER_BYTES = 24, CHECKPOINT_HEADER_BYTES = 28000 };

static double cells_in(const rp_grid *grid)
{
    return (double)grid->cells[0] * (double)grid->cells[1] * (double)grid->cells[2];
}

static double patches_in(const rp_grid *grid)
{
    return (double)grid->patches[0] * (double)grid->patches[1] * (double)grid->patches[2];
}

static rp_grid grid_of(const rp_relativity_config *config, const rp_level_plan *plans, int level, int box)
{
    const rp_space space = rp_refined_space(config->mesh.space, level);
    return rp_grid_of_box(&plans[level], &space, box);
}

rp_census rp_count_cells(const rp_relativity_config *config, const rp_level_plan plans[RP_MAX_LEVELS])
{
    double cells = 0.0, patches = 0.0, updates = 0.0;
    int level = 0;
    for (; level < RP_MAX_LEVELS && plans[level].box_count; level++)
        for (int box = 0; box < plans[level].box_count; box++) {
            const rp_grid grid = grid_of(config, plans, level, box);
            cells += cells_in(&grid);
            patches += patches_in(&grid);
            updates += cells_in(&grid) * (double)(rp_substeps(&config->mesh, level) - 1);
        }
    return (rp_census){.cells = llround(fmin(cells, 0x1p61)),
                       .patches = llround(fmin(patches, 0x1p61)),
                       .levels = level,
                       .substep_cells = llround(fmin(updates, 0x1p61))};
}

/* One variable of a rank's share of a level: the values themselves, and the buffers of its exchanges. */
typedef struct {
    double values, buffers;
} level_words;

static level_words words_of(const rp_relativity_config *config, const rp_level_plan *plans, int level,
                            int ranks)
{
    const int ghosts = rp_z4c_ghosts(config->model.order);
    level_words words = {0.0, 0.0};
    for (int box = 0; box < plans[level].box_count; box++) {
        const rp_grid grid = grid_of(config, plans, level, box);
        const double stored = (double)rp_level_layout(&grid, ghosts).patch_stride,
                     share = ceil(patches_in(&grid) / ranks);
        const double own = share * grid.patch_size[0] * grid.patch_size[1] * grid.patch_size[2];
        double faces = 0.0;
        for (int axis = 0; axis < 3; axis++)
            faces += 2.0 * (0.5 * (double)grid.cells[axis] + 8.0) *
                     (0.5 * (double)grid.cells[(axis + 1) % 3] + 8.0);
        words.values += share * stored;
        words.buffers += ranks > 1 ? 1.5 * (share * stored - own) : 0.0;
        words.buffers +=
            level > 0 ? (0.125 * own + 4.0 * (RP_MOST_MOMENTS + 1) * faces / pow(ranks, 2.0 / 3.0)) : 0.0;
    }
    return words;
}

rp_memory_need rp_relativity_memory(const rp_relativity_config *config,
                                    const rp_level_plan plans[RP_MAX_LEVELS], int ranks, int threads)
{
    const double program = 45e6, per_thread = 1.2e6, per_spectral_point = 400.0;
    const int64_t *resolution = config->data.resolution;
    const double solve = per_spectral_point * (double)(resolution[0] * resolution[1] * resolution[2]);
    /* The hull of two boxes that have met is larger than both. */
    const double growth = config->data.puncture_count == 2 ? 1.15 : 1.0;
    double state = 0.0, buffers = 0.0, largest = 0.0;
    for (int level = 0; level < config->mesh.level_count; level++) {
        const level_words words = words_of(config, plans, level, ranks);
        state += growth * WORD * RP_Z4C_VARIABLES * (ARRAYS * words.values + words.buffers);
        buffers += WORD * RP_Z4C_VARIABLES * words.buffers;
        largest = fmax(largest, WORD * RP_Z4C_VARIABLES * words.values);
    }
    return (rp_memory_need){program + threads * per_thread + fmax(solve, state), state,
                            program + fmax(solve, 2.0 * largest + (ranks > 1 ? buffers : 0.0))};
}

double rp_relativity_least_memory(const rp_relativity_config *config,
                                  const rp_level_plan plans[RP_MAX_LEVELS])
{
    double values = 0.0;
    for (int level = 0; level < config->mesh.level_count; level++)
        values += words_of(config, plans, level, 1).values;
    return WORD * RP_Z4C_VARIABLES * ARRAYS * values;
}

static double dump_bytes(const rp_relativity_config *config, const rp_level_plan *plans,
                         const rp_relativity_output *dump)
{
    double bytes = 0.0;
    for (int level = 0; level < config->mesh.level_count; level++)
        for (int box = 0; box < plans[level].box_count; box++) {
            const rp_grid grid = grid_of(config, plans, level, box);
            const double cells =
                cells_in(&grid) / (dump->normal < 0 ? 1.0 : (double)grid.cells[dump->normal]);
            for (int record = 0; record < RP_RELATIVITY_RECORDS; record++)
                bytes += dump->records >> record & 1U
                             ? rp_relativity_records[record].count * (WORD * cells + 1000.0)
                             : 0.0;
        }
    return bytes;
}

static rp_output_size size_of(const rp_relativity_config *config, const rp_level_plan *plans,
                              const rp_relativity_output *output, int64_t steps)
{
    const double multipoles = rp_multipole_count(config->waves.degree);
    const double numbers[] = {[RP_OUT_DATA] = 40,
                              [RP_OUT_CONSTRAINTS] = 8,
                              [RP_OUT_TRACKS] = 2 + 6 * config->data.puncture_count,
                              [RP_OUT_HORIZONS] = 18 * config->data.puncture_count,
                              [RP_OUT_PSI4] = 3 * multipoles * config->waves.sphere_count,
                              [RP_OUT_STRAIN] = (2 * multipoles + 10) * (double)steps};
    return (rp_output_size){output->kind == RP_OUT_DUMP ? dump_bytes(config, plans, output)
                                                        : NUMBER_BYTES * numbers[output->kind],
                            .is_total = output->kind == RP_OUT_STRAIN};
}

static void print_levels(const rp_relativity_config *config, const rp_level_plan *plans, FILE *stream)
{
    for (int level = 0; level < config->mesh.level_count; level++)
        for (int box = 0; box < plans[level].box_count; box++) {
            const rp_grid grid = grid_of(config, plans, level, box);
            fprintf(stream, "%-10s %d: spacing %g, %lld step(s), x %g to %g, y %g to %g, z %g to %g\n",
                    level + box == 0 ? "Levels:" : "", level, grid.spacing[0],
                    (long long)rp_substeps(&config->mesh, level), grid.lo[0], grid.hi[0], grid.lo[1],
                    grid.hi[1], grid.lo[2], grid.hi[2]);
        }
}

void rp_relativity_advise(const void *configuration, const rp_plan *plan, rp_deck *deck)
{
    const rp_relativity_config *config = configuration;
    const rp_mesh_config *mesh = &config->mesh;
    const double cells_per_mass =
        rp_least_weight(&config->data) / ldexp(rp_least_spacing(&mesh->space), 1 - mesh->level_count);
    if (config->data.puncture_count && mesh->level_count && cells_per_mass < 11.0)
        rp_deck_note(deck,
                     "the lighter hole's mass spans %.3g cells. Below 11, expect errors of more than a "
                     "percent.",
                     cells_per_mass);
    if (config->waves.sphere_count == 0)
        return;
    const double clean = rp_room_around(&mesh->space, mesh->space.centre) -
                         config->waves.radii[config->waves.sphere_count - 1];
    if (fmin((double)plan->max_step * plan->dt, plan->stop_time) > clean)
        rp_deck_note(deck, "errors from the outer boundary reach the last sphere at t = %.4g M.", clean);
}

rp_status rp_relativity_forecast(const void *config, rp_forecast *forecast, rp_error *error)
{
    const rp_relativity_config *own = config;
    const rp_tracks tracks = rp_initial_tracks(&own->data);
    rp_level_plan plans[RP_MAX_LEVELS];
    rp_plan_levels(own, &tracks, forecast->ranks, plans);
    const rp_census census = rp_count_cells(own, plans);
    forecast->cells = census.cells;
    forecast->patches = census.patches;
    forecast->levels = census.levels;
    forecast->memory = rp_relativity_memory(own, plans, forecast->ranks, forecast->threads);
    for (int i = 0; i < own->output_count; i++)
        forecast->outputs[i] = size_of(own, plans, &own->details[i], forecast->steps);
    forecast->checkpoint.bytes = CHECKPOINT_HEADER_BYTES + (double)census.cells * RP_Z4C_VARIABLES * WORD;
    print_levels(own, plans, forecast->facts);
    return error->status;
}
