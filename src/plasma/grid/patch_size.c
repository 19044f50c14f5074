/* patch_size.c: the size of the patches. The default is made finer for a confined plasma, which would
 * otherwise lie in too few patches for the ranks to share, and coarser for a vacuum. It depends on the deck
 * alone. */
#include "plasma/module.h"
#include "plasma/injection/injection.h"

#include <stdlib.h>

/* Points at which a source is looked at, per axis, in 1D, 2D and 3D. */
static const int64_t sample_sides[3] = {1024, 64, 24};
/* Patches are halved while the heaviest has more than this share of all work, and this much more than the
 * mean. */
static const double wanted_share = 1.0 / 8, most_over_mean = 1.5;
/* Ghosts cost more on a finer lattice, so it must lighten the heaviest patch by this factor. */
static const double least_gain = 1.3;
static const double beam_reach = 3.0; /* standard deviations */
enum { MOST_PATCHES = 4096 };

typedef struct {
    int64_t cell[3];
    double particles;
} sample;

typedef struct {
    sample *items;
    int64_t count, capacity;
} samples;

/* The part of the domain that a source can fill, along a grid axis, in m. */
static void find_extent(const rp_grid *grid, const rp_source_spec *source, int axis, double extent[2])
{
    const int c = rp_component_along(grid->dims, axis);
    extent[0] = fmax(grid->lo[axis], source->lo[c]);
    extent[1] = fmin(grid->hi[axis], source->hi[c]);
    if (!source->type->is_gaussian_beam)
        return;
    const double reach = fmax(beam_reach * source->beam.rms[c], grid->spacing[axis]);
    extent[0] = fmax(extent[0], source->beam.centre[c] - reach);
    extent[1] = fmin(extent[1], source->beam.centre[c] + reach);
}

/* Macroparticles per cell. A density in a file counts as filling the source's bounds. */
static double particles_at(const rp_grid *grid, const rp_source_spec *source, const double position[3])
{
    if (source->type->is_gaussian_beam) {
        double per_cell = (double)source->listed;
        for (int axis = 0; axis < grid->dims; axis++) {
            const int c = rp_component_along(grid->dims, axis);
            const double rms = fmax(source->beam.rms[c], grid->spacing[axis] / beam_reach);
            const double offset = (position[c] - source->beam.centre[c]) / rms;
            per_cell *= exp(-0.5 * offset * offset) * grid->spacing[axis] / (sqrt(2.0 * M_PI) * rms);
        }
        return per_cell;
    }
    const rp_profile *profile = &source->profiles[RP_DENSITY];
    const double density =
        profile->function.length ? rp_evaluate(profile->function, position) : profile->constant;
    const bool is_filled = source->files[RP_DENSITY].path || density >= source->density_min;
    return is_filled ? (double)(source->per_cell[0] * source->per_cell[1] * source->per_cell[2]) : 0.0;
}

static void sample_source(const rp_grid *grid, const rp_source_spec *source, samples *list)
{
    rp_box points = {.hi = {1, 1, 1}};
    double first[3] = {0.0, 0.0, 0.0}, step[3] = {1.0, 1.0, 1.0}; /* cells */
    for (int axis = 0; axis < grid->dims; axis++) {
        double extent[2];
        find_extent(grid, source, axis, extent);
        if (!(extent[0] < extent[1]))
            return;
        points.hi[axis] = sample_sides[grid->dims - 1];
        step[axis] = (extent[1] - extent[0]) / grid->spacing[axis] / (double)points.hi[axis];
        first[axis] = (extent[0] - grid->lo[axis]) / grid->spacing[axis] + 0.5 * step[axis];
    }
    RP_EACH_POINT(point, points) {
        double cells[3], position[3];
        for (int axis = 0; axis < 3; axis++)
            cells[axis] = first[axis] + (double)point[axis] * step[axis];
        rp_grid_position(grid, cells, position);
        list->items = rp_reserve(list->items, &list->capacity, list->count + 1, sizeof(sample));
        list->items[list->count++] =
            (sample){{(int64_t)cells[0], (int64_t)cells[1], (int64_t)cells[2]},
                     particles_at(grid, source, position) * step[0] * step[1] * step[2]};
    }
}

static void add_particles(const rp_plasma_config *config, const rp_grid *grids, int grid_count,
                          double **particles)
{
    samples list = {0};
    for (const rp_species_config *species = config->species;
         species < config->species + config->species_count; species++)
        for (int i = 0; species->pushed && i < species->source_count; i++) {
            const rp_source_type *type = species->sources[i].type;
            list.count = 0;
            if (type->fills_cells || type->is_gaussian_beam)
                sample_source(&config->grid, &species->sources[i], &list);
            for (int trial = 0; trial < grid_count; trial++)
                for (const sample *item = list.items; item < list.items + list.count; item++) {
                    rp_packed_particle place;
                    rp_place_particle(&place, &grids[trial], item->cell);
                    particles[trial][place.patch] += item->particles;
                }
        }
    free(list.items);
}

typedef struct {
    double total, most;
} work_summary;

static work_summary work_on(const rp_grid *grid, int order, const double *particles)
{
    work_summary summary = {0.0, 0.0};
    for (int64_t patch = 0; patch < rp_patch_count(grid); patch++) {
        const double work = rp_plain_work(grid, order, patch, particles[patch]);
        summary = (work_summary){summary.total + work, fmax(summary.most, work)};
    }
    return summary;
}

static bool is_refilled(const rp_plasma_config *config)
{
    for (int species = 0; species < config->species_count; species++)
        for (int i = 0; i < config->species[species].source_count; i++)
            if (config->species[species].sources[i].continuous)
                return true;
    return false;
}

void rp_adapt_patch_size(rp_plasma_config *config)
{
    /* Without particles, the ghosts of the usual patches would take a third of a step. */
    for (int axis = 0;
         config->species_count == 0 && !config->solver->is_spectral && axis < config->grid.dims - 1; axis++)
        rp_grid_double_patches(&config->grid, axis);
    enum { MOST_TRIALS = 10 };
    rp_grid grids[MOST_TRIALS];
    grids[0] = config->grid;
    if (config->species_count == 0 || is_refilled(config) || rp_is_boosted(config) ||
        config->spectral.corrects_own_deposits || rp_patch_count(&grids[0]) > MOST_PATCHES)
        return;
    int count = 1;
    for (rp_grid grid = grids[0];
         count < MOST_TRIALS && rp_grid_halve_patches(&grid) && rp_patch_count(&grid) <= MOST_PATCHES;)
        grids[count++] = grid;
    if (count == 1)
        return;
    double *particles[MOST_TRIALS];
    for (int trial = 0; trial < count; trial++)
        particles[trial] = rp_allocate(rp_patch_count(&grids[trial]), sizeof(double));
    add_particles(config, grids, count, particles);

    work_summary work = work_on(&grids[0], config->order, particles[0]);
    const double enough = fmax(wanted_share, most_over_mean / (double)rp_patch_count(&grids[0]));
    for (int trial = 1; trial < count && work.most > enough * work.total; trial++) {
        const work_summary finer = work_on(&grids[trial], config->order, particles[trial]);
        if (finer.most * least_gain < work.most) {
            config->grid = grids[trial];
            work = finer;
        }
    }
    for (int trial = 0; trial < count; trial++)
        free(particles[trial]);
}

/* The largest side up to `wanted` that divides every box of the spectral solver along an axis. */
static int64_t nested_side(const rp_plasma_config *config, int axis, int64_t wanted)
{
    const int64_t common = rp_common_box_side(config, axis);
    int64_t side = rp_min(wanted, common);
    while (common % side != 0)
        side--;
    return side;
}

void rp_cut_patches(rp_plasma_config *config, const int64_t requested[3])
{
    rp_grid *grid = &config->grid;
    for (int axis = 0; axis < grid->dims; axis++)
        for (int side = 0; side < 2; side++)
            grid->pad[axis][side] = config->faces[axis][side] == RP_FACE_OPEN
                                        ? RP_FREE_SPACE_CELLS
                                        : rp_padding(config, axis, side);
    rp_grid_cut(grid, requested);
    if (!config->spectral.corrects_own_deposits)
        return;
    int64_t sides[3] = {grid->patch_size[0], grid->patch_size[1], grid->patch_size[2]};
    for (int axis = 0; axis < grid->dims && axis < 3; axis++)
        if (config->spectral.box_count[axis] > 1) {
            sides[axis] = nested_side(config, axis, sides[axis]);
            grid->pad[axis][0] = (int)(rp_divide_up(grid->pad[axis][0], sides[axis]) * sides[axis]);
        }
    rp_grid_cut(grid, sides);
}
