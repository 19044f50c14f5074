/* patch_size.c: the size of the patches. The default is made finer for a confined plasma, which would
 * otherwise lie in too few patches for the ranks to share, and coarser for a vacuum. It depends on the deck
 * alone. */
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
enum { MOST_PATCHES = 4096, MOST_TRIALS = 10 };

/* The grid with ever smaller patches. */
typedef struct {
    int count;
    rp_grid grids[MOST_TRIALS];
    double *particles[MOST_TRIALS]; /* [patch id] */
} trials;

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
    const double density = rp_profile_value(&source->profiles[RP_DENSITY], position);
    const bool is_filled = source->files[RP_DENSITY].path || density >= source->density_min;
    return is_filled ? (double)rp_particles_per_cell(source) : 0.0;
}

static void add_source(const rp_source_spec *source, const trials *all)
{
    const rp_grid *grid = &all->grids[0];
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
        const int64_t cell[3] = {(int64_t)cells[0], (int64_t)cells[1], (int64_t)cells[2]};
        const double particles = particles_at(grid, source, position) * step[0] * step[1] * step[2];
        for (int trial = 0; trial < all->count; trial++) {
            rp_packed_particle place;
            rp_place_particle(&place, &all->grids[trial], cell);
            all->particles[trial][place.patch] += particles;
        }
    }
}

typedef struct {
    double total, most;
} work_summary;

static work_summary work_on(const trials *all, int trial, rp_plasma_config config)
{
    config.grid = all->grids[trial];
    work_summary summary = {0.0, 0.0};
    for (int64_t patch = 0; patch < rp_patch_count(&config.grid); patch++) {
        const double work = rp_patch_work(&config, patch, all->particles[trial][patch]);
        summary = (work_summary){summary.total + work, fmax(summary.most, work)};
    }
    return summary;
}

static bool is_refilled(const rp_plasma_config *config)
{
    RP_EACH_SPECIES(species, config)
        RP_EACH_SOURCE(source, species)
            if (source->continuous)
                return true;
    return false;
}

/* The spectral solver copies its patches row by row, so short rows are made longer at the cost of the last
 * axis. */
static void lengthen_rows(rp_grid *grid)
{
    const int *size = grid->patch_size;
    if (grid->dims == 3 && grid->patches[0] > 1 && size[0] <= size[2] && size[2] >= 32)
        rp_grid_cut(grid, (const int64_t[]){2 * (int64_t)size[0], size[1], rp_divide_up(size[2], 2)});
}

static double stored_points(const rp_grid *grid)
{
    const int usual_ghosts = 3;
    return (double)rp_patch_count(grid) * (double)rp_layout_of(grid, usual_ghosts, 1).patch_stride;
}

/* A narrow 3D grid is left whole along y and cut finer along z, if that saves a tenth of its storage and
 * leaves about eight patches or more. */
static void try_slabs(rp_grid *grid)
{
    enum { SLABS = 8, THINNEST = 16, THICKEST = 32, WIDEST = 64, TILE_SIDE = 8 };
    const int64_t width = grid->pad[1][0] + grid->cells[1] + grid->pad[1][1];
    const int64_t length = grid->pad[2][0] + grid->cells[2] + grid->pad[2][1];
    const int64_t thickness = rp_min(rp_divide_up(length, (int64_t)SLABS * TILE_SIDE) * TILE_SIDE, THICKEST);
    if (grid->dims < 3 || width > WIDEST || thickness < THINNEST || rp_patch_count(grid) > MOST_PATCHES)
        return;
    rp_grid slabs = *grid;
    rp_grid_cut(&slabs, (const int64_t[]){grid->patch_size[0], width, thickness});
    if (rp_patch_count(&slabs) >= SLABS - 1 && stored_points(&slabs) < 0.9 * stored_points(grid))
        *grid = slabs;
}

void rp_adapt_patch_size(rp_plasma_config *config)
{
    if (!config->solver->is_spectral)
        try_slabs(&config->grid);
    if (config->species_count == 0 && config->spectral.is_global)
        lengthen_rows(&config->grid);
    /* Without particles, the ghosts of the usual patches would take a third of a step. */
    for (int axis = 0;
         config->species_count == 0 && !config->solver->is_spectral && axis < config->grid.dims - 1; axis++)
        rp_grid_double_patches(&config->grid, axis);
    if (config->species_count == 0 || is_refilled(config) || rp_is_boosted(config) ||
        config->spectral.corrects_own_deposits || rp_patch_count(&config->grid) > MOST_PATCHES)
        return;
    trials all = {.count = 1};
    all.grids[0] = config->grid;
    for (rp_grid grid = config->grid;
         all.count < MOST_TRIALS && rp_grid_halve_patches(&grid) && rp_patch_count(&grid) <= MOST_PATCHES;)
        all.grids[all.count++] = grid;
    if (all.count == 1)
        return;
    for (int trial = 0; trial < all.count; trial++)
        all.particles[trial] = rp_allocate(rp_patch_count(&all.grids[trial]), sizeof(double));
    RP_EACH_SPECIES(species, config)
        RP_EACH_SOURCE(source, species)
            if (species->pushed && (rp_fills_cells(source) || source->type->is_gaussian_beam))
                add_source(source, &all);

    work_summary work = work_on(&all, 0, *config);
    const double enough = fmax(wanted_share, most_over_mean / (double)rp_patch_count(&config->grid));
    for (int trial = 1; trial < all.count && work.most > enough * work.total; trial++) {
        const work_summary finer = work_on(&all, trial, *config);
        if (finer.most * least_gain < work.most) {
            config->grid = all.grids[trial];
            work = finer;
        }
    }
    for (int trial = 0; trial < all.count; trial++)
        free(all.particles[trial]);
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
    RP_EACH_FACE(axis, side, config)
        grid->pad[axis][side] =
            config->faces[axis][side] == RP_FACE_OPEN ? RP_FREE_SPACE_CELLS : rp_padding(config, axis, side);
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
