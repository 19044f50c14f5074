/* geometry_keys.c: the domain, its cells and its patches. */
#include "plasma/health/health.h"

enum { DIMS, CELLS, LOW_CORNER, HIGH_CORNER, PATCH_SIZE };
static const rp_key keys[] = {
    [DIMS] = {"geometry.dims", RP_KEY_CHOICE, .help = "The number of dimensions.", .choices = "1 2 3",
              .unsupported = "RZ RCYLINDER RSPHERE"},
    [CELLS] = {"amr.n_cell", RP_KEY_INTEGERS, .range = RP_AT_LEAST(1),
               .help = "The number of cells, per axis."},
    [LOW_CORNER] = {"geometry.prob_lo", RP_KEY_REALS, "m", .help = "The domain's low corner, per axis."},
    [HIGH_CORNER] = {"geometry.prob_hi", RP_KEY_REALS, "m", .help = "The domain's high corner, per axis."},
    [PATCH_SIZE] = {"rapidity.patch_size", RP_KEY_INTEGERS, .range = RP_AT_LEAST(1), .may_change = true,
                    .is_procedural = true,
                    .help = "Cells per side of the patches that ranks share out: one value, or one per axis. "
                            "By default the grid's size and the plasma's extent decide."},
};
static const rp_key_table table = RP_KEY_TABLE("Grid", keys);
const rp_plasma_module rp_grid_module = {.keys = RP_KEY_TABLES(&rp_time_keys, &rp_health_keys, &table)};

static bool read_cells(rp_deck *deck, rp_grid *grid)
{
    /* Keeps every count and index of points exact, as an integer and as a double. */
    const double most_cells = 1e15;
    if (!rp_deck_integers(deck, &keys[CELLS], NULL, grid->dims, grid->cells))
        return false;
    const double cells = (double)grid->cells[0] * (double)grid->cells[1] * (double)grid->cells[2];
    if (cells > most_cells)
        rp_deck_refuse(deck, &keys[CELLS], NULL, "a grid of %.3g cells is too large for any memory", cells);
    return cells <= most_cells;
}

static bool read_corners(rp_deck *deck, rp_grid *grid)
{
    const bool has_low = rp_deck_reals(deck, &keys[LOW_CORNER], NULL, grid->dims, grid->lo);
    if (!rp_deck_reals(deck, &keys[HIGH_CORNER], NULL, grid->dims, grid->hi) || !has_low)
        return false;
    for (int axis = 0; axis < grid->dims; axis++) {
        if (grid->hi[axis] <= grid->lo[axis])
            return rp_deck_refuse(deck, &keys[HIGH_CORNER], NULL,
                                  "along %c, %g is not above geometry.prob_lo's %g",
                                  rp_axis_name(grid->dims, axis), grid->hi[axis], grid->lo[axis]);
    }
    return true;
}

static bool set_spacing(rp_deck *deck, rp_grid *grid)
{
    /* Volumes, and the scales of fields and currents, stay far from overflow between these. */
    const double finest = 1e-50, coarsest = 1e50;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double spacing = (grid->hi[axis] - grid->lo[axis]) / (double)grid->cells[axis];
        const double farthest = fmax(fabs(grid->lo[axis]), fabs(grid->hi[axis]));
        if (spacing < finest || spacing > coarsest || farthest + spacing == farthest)
            return rp_deck_refuse(
                deck, &keys[HIGH_CORNER], NULL,
                "along %c, cells of %g m at %g m from the origin are beyond double precision",
                rp_axis_name(grid->dims, axis), spacing, farthest);
        grid->spacing[axis] = spacing;
    }
    return true;
}

bool rp_read_grid(rp_deck *deck, rp_plasma_config *config)
{
    rp_grid *grid = &config->grid;
    *grid = (rp_grid){.dims = rp_read_choice(deck, &keys[DIMS], NULL) + 1,
                      .periodic = {true, true, true},
                      .cells = {1, 1, 1},
                      .hi = {1.0, 1.0, 1.0},
                      .spacing = {1.0, 1.0, 1.0}};
    config->cells_key = rp_deck_where(deck, &keys[CELLS], NULL);
    const bool has_cells = read_cells(deck, grid);
    return read_corners(deck, grid) && has_cells && set_spacing(deck, grid);
}

bool rp_stretch_grid(rp_deck *deck, rp_grid *grid, double factor)
{
    grid->lo[grid->dims - 1] *= factor;
    grid->hi[grid->dims - 1] *= factor;
    return set_spacing(deck, grid);
}

/* The points of a patch, with as many ghosts as any shape, the filter and the centring can need. */
static double points_per_patch(const rp_plasma_config *config)
{
    const int *passes = config->filter_passes;
    const int64_t ghosts =
        rp_max(RP_MAX_STENCIL + rp_max(passes[0], rp_max(passes[1], passes[2])), rp_plasma_ghosts(config));
    double points = 1.0;
    for (int axis = 0; axis < config->grid.dims; axis++)
        points *= (double)(config->grid.patch_size[axis] + 1 + 2 * ghosts);
    return points;
}

void rp_read_patches(rp_deck *deck, rp_plasma_config *config, bool grid_known)
{
    const rp_key *key = &keys[PATCH_SIZE];
    const int dims = config->grid.dims;
    const bool given = rp_deck_has(deck, key, NULL);
    int count = 0;
    const double *sides = given ? rp_deck_list(deck, key, NULL, &count) : NULL;
    if (given && dims > 0 && count != 1 && count != dims)
        rp_deck_refuse(deck, key, NULL, "needs one value, or one for each axis, but has %d", count);
    if (!grid_known || !rp_deck_is_valid(deck, key, NULL))
        return;

    int64_t requested[3] = {0};
    for (int axis = 0; sides && axis < dims; axis++)
        requested[axis] = (int64_t)fmin(sides[count == 1 ? 0 : axis], RP_MAX_PATCH_POINTS);
    rp_cut_patches(config, requested);
    if (!given && rp_deck_error_count(deck) == 0)
        rp_adapt_patch_size(config);
    if (points_per_patch(config) > RP_MAX_PATCH_POINTS)
        rp_deck_refuse(deck, key, NULL,
                       "a patch and its ghosts may have at most %d points; use smaller patches",
                       RP_MAX_PATCH_POINTS);
}
