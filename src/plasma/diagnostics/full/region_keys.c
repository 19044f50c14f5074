/* region_keys.c: the cells that a Full diagnostic shows, and their coarsening. */
#include "full.h"
#include "plasma/boost/boost.h"

enum { LO, HI, RATIO };
static const rp_key keys[] = {
    [LO] = {"<diag>.diag_lo", RP_KEY_REALS, "m",
            .help = "The low corner of the region that is written, per axis; it moves with the window, and "
                    "is then given in the lab."},
    [HI] = {"<diag>.diag_hi", RP_KEY_REALS, "m", .help = "The high corner. Both default to the domain's."},
    [RATIO] = {"<diag>.coarsening_ratio", RP_KEY_INTEGERS, .default_value = "1", .range = RP_AT_LEAST(1),
               .help = "Write one value for this many cells, per axis; it must divide `amr.n_cell`."},
};
const rp_key_table rp_plotted_region_keys = RP_OUTPUT_KEY_TABLE("The region of a dump", keys);

static bool read_ratios(rp_deck *deck, const rp_grid *grid, const char *diag, int64_t ratio[3])
{
    if (!rp_deck_integers(deck, &keys[RATIO], diag, grid->dims, ratio))
        return false;
    for (int axis = 0; axis < grid->dims; axis++)
        if (grid->cells[axis] % ratio[axis] != 0)
            return rp_deck_refuse(deck, &keys[RATIO], diag, "%lld does not divide the %lld cells along %c",
                                  (long long)ratio[axis], (long long)grid->cells[axis],
                                  rp_axis_name(grid->dims, axis));
    return true;
}

static bool check_corners(rp_deck *deck, const rp_grid *grid, const char *diag, const double lo[3],
                          const double hi[3])
{
    for (int axis = 0; axis < grid->dims && axis < 3; axis++) {
        const bool is_above = lo[axis] > grid->hi[axis], is_below = hi[axis] < grid->lo[axis];
        if (is_above || is_below)
            rp_deck_refuse(deck, &keys[is_above ? LO : HI], diag,
                           "the region misses the domain, which starts out with %g <= %c <= %g m",
                           grid->lo[axis], rp_axis_name(grid->dims, axis), grid->hi[axis]);
        else if (lo[axis] > hi[axis])
            rp_deck_refuse(deck, &keys[HI], diag, "%g is below diag_lo's %g along %c", hi[axis], lo[axis],
                           rp_axis_name(grid->dims, axis));
        else
            continue;
        return false;
    }
    return true;
}

/* Follows WarpX's rules. The region has the cells that its corners touch, at least two along each axis,
 * widened to whole coarse cells. It is the whole domain if its corners are within a cell of the domain's. */
static void find_cells(const rp_grid *grid, const double lo[3], const double hi[3], rp_region *region)
{
    rp_box cells = region->cells;
    bool is_whole = true;
    for (int axis = 0; axis < grid->dims && axis < 3; axis++) {
        const double low = fmax(lo[axis], grid->lo[axis]), high = fmin(hi[axis], grid->hi[axis]);
        const double spacing = grid->spacing[axis];
        const int64_t count = grid->cells[axis], ratio = region->ratio[axis];
        is_whole = is_whole && low - grid->lo[axis] <= spacing && grid->hi[axis] - high <= spacing;
        const int64_t first = rp_min((int64_t)floor((low - grid->lo[axis]) / spacing), count - 1);
        const int64_t end = rp_max((int64_t)ceil((high - grid->lo[axis]) / spacing), first + 2);
        cells.lo[axis] = first / ratio * ratio;
        cells.hi[axis] = rp_divide_up(rp_min(end, count), ratio) * ratio;
    }
    if (!is_whole)
        region->cells = cells;
}

void rp_read_plotted_region(const rp_config_reader *reader, rp_series *series)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    const char *diag = series->diagnostic.output->name;
    rp_region *region = &series->region;
    /* A faulty grid has no patches. It is replaced by one without axes, so that no error is repeated. */
    const rp_grid unknown = {0};
    const rp_grid *grid = config->grid.patches[0] > 0 ? &config->grid : &unknown;
    *region = rp_whole_domain(grid);
    double corners[2][3] = {{grid->lo[0], grid->lo[1], grid->lo[2]}, {grid->hi[0], grid->hi[1], grid->hi[2]}};
    bool is_valid = read_ratios(deck, grid, diag, region->ratio);
    for (int corner = LO; corner <= HI; corner++)
        if (rp_deck_has(deck, &keys[corner], diag)) {
            series->crops_particles = true;
            is_valid = rp_deck_reals(deck, &keys[corner], diag, grid->dims, corners[corner]) && is_valid;
            if (config->motion.shifts && grid->dims > 0)
                corners[corner][grid->dims - 1] *= 1.0 / rp_domain_stretch(config);
        }
    if (series->crops_particles && is_valid && check_corners(deck, grid, diag, corners[LO], corners[HI]))
        find_cells(grid, corners[LO], corners[HI], region);
}
