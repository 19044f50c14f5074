/* forecast.c: the cells, memory and disk space of a relativity run. Counts are reals, which cannot overflow.
 */
#include "boxes.h"
#include "merger.h"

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
            updates += cells_in(&grid) * (rp_step_rate(&config->mesh, level) - 1.0);
        }
    return (rp_census){.cells = llround(fmin(cells, 0x1p61)),
                       .patches = llround(fmin(patches, 0x1p61)),
                       .levels = level,
                       .substep_cells = llround(fmin(updates, 0x1p61))};
}

/* A level with long steps keeps three more. */
static double arrays_of(const rp_relativity_config *config, int level)
{
    return rp_period(&config->mesh, level) > 1 ? 2 * ARRAYS : ARRAYS;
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
            level > 0 ? (0.125 * own + (4.0 + 2.0 * RP_TIME_LEVELS) * faces / pow(ranks, 2.0 / 3.0)) : 0.0;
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
        state += growth * WORD * RP_Z4C_VARIABLES * (arrays_of(config, level) * words.values + words.buffers);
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
        values += arrays_of(config, level) * words_of(config, plans, level, 1).values;
    return WORD * RP_Z4C_VARIABLES * values;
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
            const int64_t period = rp_period(&config->mesh, level);
            fprintf(stream, "%-10s %d: spacing %g, %s%lld step(s), x %g to %g, y %g to %g, z %g to %g\n",
                    level + box == 0 ? "Levels:" : "", level, grid.spacing[0], period > 1 ? "1/" : "",
                    (long long)rp_max(period, rp_substeps(&config->mesh, level)), grid.lo[0], grid.hi[0],
                    grid.lo[1], grid.hi[1], grid.lo[2], grid.hi[2]);
        }
}

/* The holes at a time of a Newtonian inspiral. Boxes that touch are joined, so the work depends on the angle
 * too. */
static rp_tracks tracks_at(const rp_data_config *data, double share_of_inspiral, double angle)
{
    rp_tracks tracks = rp_initial_tracks(data);
    if (!(share_of_inspiral > 0.0))
        return tracks;
    double centre[3], axis[3];
    rp_centre_of_mass(data, &tracks, centre);
    rp_orbital_momentum(data, axis);
    const double scale = pow(fmax(0.0, 1.0 - share_of_inspiral), 0.25), turn = axis[2] != 0.0 ? angle : 0.0;
    for (int i = 0; i < RP_MAX_PUNCTURES; i++) {
        double *position = tracks.positions[i];
        const double x = position[0] - centre[0], y = position[1] - centre[1];
        position[0] = centre[0] + scale * (x * cos(turn) - y * sin(turn));
        position[1] = centre[1] + scale * (x * sin(turn) + y * cos(turn));
        position[2] = centre[2] + scale * (position[2] - centre[2]);
    }
    tracks.have_merged = share_of_inspiral >= 1.0;
    return tracks;
}

static void print_work(const rp_relativity_config *config, double duration, FILE *stream)
{
    enum { SAMPLES = 64 };
    const double golden_angle = 2.399963, merger = rp_merger_time(&config->data);
    const double per_core_second = config->model.order == 4 ? 2.1e6 : 1.7e6; /* measured on a Zen 5 */
    double updates = 0.0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const rp_tracks tracks =
            tracks_at(&config->data, duration * (sample + 0.5) / SAMPLES / merger, sample * golden_angle);
        rp_level_plan plans[RP_MAX_LEVELS];
        rp_plan_levels(config, &tracks, 1, plans);
        const rp_census census = rp_count_cells(config, plans);
        updates += ((double)census.cells + (double)census.substep_cells) * duration / config->dt / SAMPLES;
    }
    if (isfinite(merger))
        fprintf(stream, "Merger:    at about t = %.0f M\n", merger);
    fprintf(stream, "Work:      about %.3g cell updates, or %.3g core-hours at %.2g million a second\n",
            updates, updates / per_core_second / 3600.0, 1e-6 * per_core_second);
}

/* The levels take turns, so each needs a patch for every rank. */
void rp_note_idle_ranks(const rp_relativity_config *config, const rp_level_plan plans[RP_MAX_LEVELS],
                        int ranks, FILE *stream)
{
    double work = 0.0, idle = 0.0, most_idle = 0.0, fewest = 0.0;
    int worst = 0;
    for (int level = 0; level < RP_MAX_LEVELS && plans[level].box_count; level++) {
        double updates = 0.0, patches = 0.0;
        for (int box = 0; box < plans[level].box_count; box++) {
            const rp_grid grid = grid_of(config, plans, level, box);
            updates += cells_in(&grid) * rp_step_rate(&config->mesh, level);
            patches += patches_in(&grid);
        }
        const double waiting = updates * fmax(0.0, ranks / patches - 1.0);
        work += updates;
        idle += waiting;
        if (waiting > most_idle) {
            most_idle = waiting;
            fewest = patches;
            worst = level;
        }
    }
    if (idle > 0.25 * work && plans[1].box_count)
        fprintf(stream,
                "Note: level %d has only %.0f patch(es) for the %d ranks. The levels take turns, so the "
                "ranks will be "
                "idle for about %.0f%% of the time. Use fewer ranks, with more threads each.\n",
                worst, fewest, ranks, 100.0 * idle / (work + idle));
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
    if (forecast->is_check && own->mesh.level_count) {
        print_work(own, (double)forecast->steps * own->dt, forecast->facts);
        rp_note_idle_ranks(own, plans, forecast->ranks, forecast->notes);
    }
    return error->status;
}
