/* cells.c: plasma that is loaded cell by cell, on a lattice or at random. */
#include "sources.h"

/* A file is read this many cells ahead of a window. */
static const double cells_read_ahead = 32.0;
/* More than any count of cells, and within an int64_t. */
static const double far = 0x1p61;

/* Where the point at `offset` in a cell of the lattice was in the lab at t = 0. */
static void find_origin(const rp_filling *filling, const int64_t cell[3], const double offset[3],
                        double origin[3])
{
    const rp_grid *grid = &filling->source->run_config->grid;
    const double cells[3] = {(double)cell[0] + offset[0], (double)cell[1] + offset[1],
                             (double)cell[2] + offset[2]};
    rp_grid_position(grid, cells, origin);
    if (filling->traces) {
        const int c = rp_component_along(grid->dims, filling->axis);
        double beta[3];
        origin[c] += filling->source->front.drift[filling->axis] * grid->spacing[filling->axis] +
                     filling->source->run_config->grid_velocity[filling->axis] * filling->time;
        rp_drift_velocity(filling->source, filling->time, origin, beta);
        origin[c] -= RP_LIGHT_SPEED * filling->time * beta[c];
    }
    origin[2] *= rp_stretch_at(filling->source, origin);
}

/* Where the deck sets no bound, the high face of a periodic axis is one. */
static bool is_on_default_bound(const rp_grid *grid, const rp_source_spec *config, const int64_t cell[3],
                                const double offset[3])
{
    for (int axis = 0; axis < grid->dims; axis++)
        if (grid->periodic[axis] && cell[axis] + 1 == grid->cells[axis] && offset[axis] == 1.0 &&
            isinf(config->hi[rp_component_along(grid->dims, axis)]))
            return true;
    return false;
}

/* WarpX fills a cell only if there is plasma at its centre, a corner, or the middle of an edge or face.
 * A density that is not a number counts, so that it is reported. */
static bool cell_has_plasma(const rp_filling *filling, const int64_t cell[3])
{
    static const double steps[3] = {0.5, 0.0, 1.0};
    static const int probes[3] = {3, 9, 27};
    const rp_source *source = filling->source;
    const rp_grid *grid = &source->run_config->grid;
    for (int probe = 0; probe < probes[grid->dims - 1]; probe++) {
        const double offset[3] = {steps[probe % 3], steps[probe / 3 % 3], steps[probe / 9]};
        double origin[3];
        find_origin(filling, cell, offset, origin);
        if (rp_is_within_bounds(source->config, origin) &&
            !is_on_default_bound(grid, source->config, cell, offset) &&
            !(rp_profile_at(source, RP_DENSITY, origin) <= 0.0))
            return true;
    }
    return false;
}

static bool tries_cell(const rp_filling *filling, const int64_t cell[3])
{
    return filling->source->config->tries_every_site || cell_has_plasma(filling, cell);
}

bool rp_tries_cell(const rp_source *source, const int64_t cell[3])
{
    return tries_cell(&(rp_filling){source, .axis = -1}, cell);
}

static int64_t to_cell(double whole)
{
    return (int64_t)fmin(fmax(whole, -far), far);
}

/* The cells of the lattice that do not lie wholly outside the source's bounds. */
static rp_box bounded_cells(const rp_source *source)
{
    const rp_grid *grid = &source->run_config->grid;
    rp_box cells = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        const double stretch = c == 2 ? source->config->stretch : 1.0;
        const double doubt =
            c == 2 && rp_is_boosted(source->run_config) && rp_drift_varies(source) ? far : 1e-6;
        cells.lo[axis] =
            to_cell(floor((source->config->lo[c] / stretch - grid->lo[axis]) / grid->spacing[axis] - doubt));
        cells.hi[axis] =
            to_cell(ceil((source->config->hi[c] / stretch - grid->lo[axis]) / grid->spacing[axis] + doubt));
    }
    return cells;
}

/* The cells of the lattice that can have particles in `bins`. Along a periodic axis they are not wrapped. */
static rp_box cells_near(const rp_filling *filling, rp_box bins)
{
    const rp_plasma_config *config = filling->source->run_config;
    const rp_grid *grid = &config->grid;
    const rp_box bounded = bounded_cells(filling->source);
    rp_box limits = filling->cells;
    for (int axis = 0; axis < grid->dims; axis++) {
        bins.lo[axis] -=
            filling->whole[axis] + (int64_t)ceil(filling->part[axis] + rp_bin_shift(config->order));
        bins.hi[axis] -= filling->whole[axis];
        if (grid->periodic[axis] && (bins.lo[axis] < 0 || bins.hi[axis] > grid->cells[axis])) {
            limits.lo[axis] = bins.lo[axis];
            limits.hi[axis] = bins.hi[axis];
        } else if (!(filling->traces && axis == filling->axis)) {
            limits.lo[axis] = rp_max(limits.lo[axis], bounded.lo[axis]);
            limits.hi[axis] = rp_min(limits.hi[axis], bounded.hi[axis]);
        }
    }
    return rp_box_intersection(bins, limits);
}

static bool is_empty(const rp_box *box)
{
    return box->lo[0] >= box->hi[0] || box->lo[1] >= box->hi[1] || box->lo[2] >= box->hi[2];
}

/* Reads the files' values for those cells, which `reach` widens by so many metres along the window's axis. */
static void cover_cells(const rp_source *source, const rp_box *cells, int window_axis, double reach)
{
    const rp_plasma_config *config = source->run_config;
    const rp_grid *grid = &config->grid;
    double corners[2][3], lo[3], hi[3], ahead[3] = {0.0, 0.0, 0.0};
    for (int axis = 0; axis < 3; axis++) {
        const bool wraps =
            grid->periodic[axis] && (cells->lo[axis] < 0 || cells->hi[axis] > grid->cells[axis]);
        corners[0][axis] = wraps ? 0.0 : (double)cells->lo[axis];
        corners[1][axis] = (double)(wraps ? grid->cells[axis] : cells->hi[axis]);
    }
    rp_grid_position(grid, corners[0], lo);
    rp_grid_position(grid, corners[1], hi);
    if (window_axis >= 0) {
        const int c = rp_component_along(grid->dims, window_axis);
        lo[c] -= reach;
        hi[c] += reach;
        ahead[c] = copysign(cells_read_ahead * grid->spacing[window_axis], config->motion.velocity);
    }
    const double spread = rp_drift_varies(source) ? config->boost.beta : 0.0;
    lo[2] = source->config->stretch * (lo[2] - spread * fabs(lo[2]));
    hi[2] = source->config->stretch * (hi[2] + spread * fabs(hi[2]));
    if (!is_empty(cells))
        rp_cover_profiles(source, lo, hi, ahead);
}

void rp_prepare_filling(const rp_filling *filling)
{
    const rp_mesh *mesh = filling->source->plasma->level.mesh;
    if (!rp_reads_profiles(filling->source))
        return;
    rp_box all = {0};
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box cells = cells_near(filling, rp_patch_box(&mesh->grid, mesh->patches[patch]));
        if (!is_empty(&cells))
            all = is_empty(&all) ? cells : rp_box_hull(all, cells);
    }
    /* Neither the lattice nor a particle has outrun light. */
    cover_cells(filling->source, &all, filling->axis,
                filling->traces ? 2.0 * RP_LIGHT_SPEED * filling->time : 0.0);
}

double rp_squeeze(const rp_source *source, const int64_t cell[3], double offset[3])
{
    const rp_source_spec *config = source->config;
    const rp_grid *grid = &source->run_config->grid;
    double share = 1.0;
    for (int axis = 0; axis < 3; axis++) {
        if (!(config->squeezed_axes >> axis & 1U))
            continue;
        const int c = rp_component_along(grid->dims, axis);
        const double lo = fmax(rp_on_lattice(grid, config, axis, config->lo[c]) - (double)cell[axis], 0.0);
        const double hi = fmin(rp_on_lattice(grid, config, axis, config->hi[c]) - (double)cell[axis], 1.0);
        offset[axis] = lo + offset[axis] * (hi - lo);
        share *= hi - lo > RP_THINNEST_SLIVER ? hi - lo : 0.0;
    }
    return share;
}

/* A place in a cell where a particle may start. */
typedef struct {
    rp_subject subject;
    double offset[3];
    double share; /* of the cell's volume, for which all its sites together stand */
    double origin[3], density;
} cell_site;

/* Random numbers are keyed by cells counted from the origin, so that they do not depend on where the domain
 * ends. The irrational offset keeps a deck's corner from being a tie. */
static void find_lab_corner(const rp_grid *grid, int64_t corner[3])
{
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = to_cell(floor(grid->lo[axis] / grid->spacing[axis] + 1.0 / RP_PI));
}

static rp_box sites_of(const rp_source_spec *config)
{
    return (rp_box){.hi = {config->per_cell[0], config->per_cell[1], config->per_cell[2]}};
}

/* Sets the offset and the share, from the subject and its `index` among sites_of. */
static inline void place_site(const rp_filling *filling, const int64_t cell[3], const int64_t index[3],
                              cell_site *site)
{
    const rp_source_spec *config = filling->source->config;
    const bool is_random = config->type->is_random;
    const rp_draws draws = is_random || filling->influx
                               ? rp_source_draw(filling->source, &site->subject, RP_DRAW_POSITION)
                               : (rp_draws){{0}};
    for (int axis = 0; axis < 3 && axis < filling->source->run_config->grid.dims; axis++) {
        /* A flux needs every depth, so there a site lies anywhere in its part of the cell. */
        const double within = filling->influx && axis == filling->axis ? draws.value[axis] : 0.5;
        site->offset[axis] =
            is_random ? draws.value[axis] : ((double)index[axis] + within) / (double)config->per_cell[axis];
    }
    site->share = config->squeezed_axes ? rp_squeeze(filling->source, cell, site->offset) : 1.0;
}

/* Sets the origin and the density. */
static inline bool site_has_plasma(const rp_filling *filling, const int64_t cell[3], cell_site *site)
{
    const rp_source *source = filling->source;
    find_origin(filling, cell, site->offset, site->origin);
    if (site->share == 0.0 || !rp_is_within_bounds(source->config, site->origin))
        return false;
    site->density = rp_profile_at(source, RP_DENSITY, site->origin);
    return !(site->density < source->config->density_min);
}

static void make_particle(const rp_filling *filling, const int64_t cell[3], const cell_site *site,
                          const rp_bin_position *place, int64_t id, rp_particle_buffer *particles)
{
    const rp_source *source = filling->source;
    const rp_source_spec *config = source->config;
    const double weight = site->share *
                          (site->density > config->density_max ? config->density_max : site->density) *
                          source->plasma->units.cell_volume / (double)rp_particles_per_cell(config);
    if (!isfinite(weight))
        rp_refuse_value(source, config->profiles[RP_DENSITY].key, weight, site->origin);
    double u[3];
    rp_draw_momentum(source, &site->subject, site->origin, u);
    const rp_boost boost = source->run_config->boost;
    const double compression = rp_stretch_of(boost, rp_rest_energy_of(source), u);
    rp_boost_momentum(boost, rp_rest_energy_of(source), u);
    if (filling->influx &&
        !rp_has_come_in(filling, (double)cell[filling->axis] + site->offset[filling->axis], u))
        return;
    rp_set_particle(source, &source->plasma->level.mesh->grid, filling->time, place, u, weight * compression,
                    id, rp_buffer_extend(particles, 1));
}

/* Returns whether the point at `offset` in a cell from cells_near is due, and in `bins`. */
static bool find_place(const rp_filling *filling, const int64_t cell[3], const double offset[3],
                       const rp_box *bins, rp_bin_position *place)
{
    const rp_plasma_config *config = filling->source->run_config;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        place->fraction[axis] = offset[axis] + filling->part[axis] + rp_bin_shift(config->order);
        int64_t bin = cell[axis] + filling->whole[axis] + rp_normalise_fraction(&place->fraction[axis]);
        if (bin < bins->lo[axis] || bin >= bins->hi[axis] ||
            !rp_keep_in_domain(&config->grid, config->order, axis, &bin, place->fraction[axis]))
            return false;
        place->bin[axis] = bin;
    }
    const int axis = filling->axis;
    return axis < 0 || (offset[axis] >= filling->from - (double)cell[axis] &&
                        offset[axis] < filling->to - (double)cell[axis]);
}

/* A cell may lie across several bins along each axis: only particles in `bins` are made. */
static void fill_cell(const rp_filling *filling, const int64_t near_cell[3], const int64_t lab_corner[3],
                      const rp_box *bins, rp_particle_buffer *particles)
{
    const rp_source_spec *config = filling->source->config;
    const rp_grid *grid = &filling->source->run_config->grid;
    int64_t cell[3], number = 0;
    cell_site site = {0};
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t first = filling->cells.lo[axis], count = filling->cells.hi[axis] - first;
        const bool wraps = grid->periodic[axis] && (near_cell[axis] < 0 || near_cell[axis] >= count);
        cell[axis] = wraps ? rp_wrap(near_cell[axis], count) : near_cell[axis];
        site.subject.cell[axis] = lab_corner[axis] + cell[axis];
        number = number * count + cell[axis] - first;
    }
    if (!tries_cell(filling, cell))
        return;
    const int64_t first_id = filling->first_id + number * rp_particles_per_cell(config);
    const rp_box sites = sites_of(config);
    RP_EACH_POINT(index, sites) {
        rp_bin_position place = {{0}, {0}};
        place_site(filling, cell, index, &site);
        if (find_place(filling, near_cell, site.offset, bins, &place) &&
            site_has_plasma(filling, cell, &site))
            make_particle(filling, cell, &site, &place, first_id + site.subject.site, particles);
        site.subject.site++;
    }
}

void rp_fill_bins(const rp_filling *filling, const rp_box *bins, rp_particle_buffer *particles)
{
    int64_t lab_corner[3];
    find_lab_corner(&filling->source->run_config->grid, lab_corner);
    const rp_box cells = cells_near(filling, *bins);
    RP_EACH_POINT(cell, cells)
        fill_cell(filling, cell, lab_corner, bins, particles);
}

int64_t rp_count_in_cells(const rp_source *source, rp_box cells)
{
    const rp_filling filling = {source, .axis = -1};
    const rp_box sites = sites_of(source->config);
    int64_t lab_corner[3], count = 0;
    find_lab_corner(&source->run_config->grid, lab_corner);
    cells = rp_box_intersection(cells, bounded_cells(source));
    RP_EACH_POINT(cell, cells) {
        if (!tries_cell(&filling, cell))
            continue;
        cell_site site = {
            .subject.cell = {lab_corner[0] + cell[0], lab_corner[1] + cell[1], lab_corner[2] + cell[2]}};
        RP_EACH_POINT(index, sites) {
            place_site(&filling, cell, index, &site);
            count += site_has_plasma(&filling, cell, &site);
            site.subject.site++;
        }
    }
    return count;
}
