/* cells.c: plasma that is loaded cell by cell, on a lattice or at random. */
#include "sources.h"

/* A file is read this many cells ahead of a window. */
static const double cells_read_ahead = 32.0;
/* More than any count of cells, and within an int64_t. */
static const double far = 0x1p61;

/* Where the point at `offset` in a cell of the lattice was in the lab at t = 0. */
static inline void find_origin(const rp_filling *filling, const int64_t cell[3], const double offset[3],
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
    if (rp_is_boosted(filling->source->run_config))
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

/* Some cells of the lattice. */
typedef struct {
    int count;
    int64_t near[RP_SOURCE_BATCH][3];    /* as cells_near gives them */
    int64_t wrapped[RP_SOURCE_BATCH][3]; /* around periodic axes */
    bool is_tried[RP_SOURCE_BATCH];
} cell_batch;

/* Marks the cells that have plasma at `offset`, and returns how many more those are. A density that is not a
 * number counts, so that it is reported. */
static int probe_cells(const rp_filling *filling, const double offset[3], cell_batch *cells)
{
    const rp_source *source = filling->source;
    rp_source_batch probes;
    probes.count = 0;
    int probed[RP_SOURCE_BATCH], found = 0;
    for (int n = 0; n < cells->count; n++) {
        if (cells->is_tried[n])
            continue;
        double origin[3];
        find_origin(filling, cells->wrapped[n], offset, origin);
        if (!rp_is_within_bounds(source->config, origin) ||
            is_on_default_bound(&source->run_config->grid, source->config, cells->wrapped[n], offset))
            continue;
        probed[probes.count] = n;
        rp_add_to_batch(&probes, (rp_subject){0}, origin);
    }
    rp_batch_column densities;
    rp_find_densities(source, &probes, densities);
    for (int n = 0; n < probes.count; n++)
        found += cells->is_tried[probed[n]] = !(densities[n] <= 0.0);
    return found;
}

/* WarpX fills a cell only if there is plasma at its centre, a corner, or the middle of an edge or face. */
static void find_tried_cells(const rp_filling *filling, cell_batch *cells)
{
    static const double steps[3] = {0.5, 0.0, 1.0};
    static const int probes[3] = {3, 9, 27};
    const bool tries_all = filling->source->config->tries_every_site;
    for (int n = 0; n < cells->count; n++)
        cells->is_tried[n] = tries_all;
    int tried = tries_all ? cells->count : 0;
    for (int probe = 0; tried < cells->count && probe < probes[filling->source->run_config->grid.dims - 1];
         probe++)
        tried +=
            probe_cells(filling, (double[]){steps[probe % 3], steps[probe / 3 % 3], steps[probe / 9]}, cells);
}

bool rp_tries_cell(const rp_source *source, const int64_t cell[3])
{
    cell_batch one;
    one.count = 1;
    memcpy(one.wrapped[0], cell, sizeof one.wrapped[0]);
    find_tried_cells(&(rp_filling){source, .axis = -1}, &one);
    return one.is_tried[0];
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
    rp_bin_position place;
    double share;        /* of the cell's volume, for which all its sites together stand */
    double along_window; /* on the lattice, in cells */
    int64_t id;
} cell_site;

/* Makes the particles of a filling, a batch at a time. */
typedef struct {
    const rp_filling *filling;
    const rp_box *bins; /* these two are NULL if the particles are only counted */
    rp_particle_buffer *particles;
    int64_t count; /* of the sites that have plasma */
    int64_t lab_corner[3];
    rp_source_batch batch; /* the sites' subjects and origins */
    cell_site sites[RP_SOURCE_BATCH];
} site_queue;

/* Random numbers are keyed by cells counted from the origin, so that they do not depend on where the domain
 * ends. The irrational offset keeps a deck's corner from being a tie. */
static void find_lab_corner(const rp_grid *grid, int64_t corner[3])
{
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = to_cell(floor(grid->lo[axis] / grid->spacing[axis] + 1.0 / RP_PI));
}

/* The weight of a particle at rest, with the density at its origin. */
static double weight_at(const site_queue *queue, int n, double density)
{
    const rp_source *source = queue->filling->source;
    const rp_source_spec *config = source->config;
    const double weight = queue->sites[n].share *
                          (density > config->density_max ? config->density_max : density) *
                          source->plasma->units.cell_volume / (double)rp_particles_per_cell(config);
    if (!isfinite(weight)) {
        double origin[3];
        rp_position_in_batch(&queue->batch, n, origin);
        rp_refuse_value(source, config->profiles[RP_DENSITY].key, weight, origin);
    }
    return weight;
}

static void make_particles(site_queue *queue, const rp_batch_column densities)
{
    const rp_filling *filling = queue->filling;
    const rp_source *source = filling->source;
    const rp_boost boost = source->run_config->boost;
    const double rest = rp_rest_energy_of(source);
    rp_batch_column weights, momenta[3];
    for (int n = 0; n < queue->batch.count; n++)
        weights[n] = weight_at(queue, n, densities[n]);
    rp_draw_momenta(source, &queue->batch, momenta);
    rp_packed_particle corner = {0};
    rp_place_particle(&corner, &source->plasma->level.mesh->grid, queue->bins->lo);
    int64_t next = queue->particles->count;
    rp_buffer_extend(queue->particles, queue->batch.count);
    for (int n = 0; n < queue->batch.count; n++) {
        const cell_site *site = &queue->sites[n];
        double u[3] = {momenta[0][n], momenta[1][n], momenta[2][n]};
        const double weight = weights[n] * rp_stretch_of(boost, rest, u);
        rp_boost_momentum(boost, rest, u);
        if (filling->influx && !rp_has_come_in(filling, site->along_window, u))
            continue;
        rp_packed_particle head = corner;
        for (int axis = 0; axis < 3; axis++)
            head.bin[axis] += (int32_t)(site->place.bin[axis] - queue->bins->lo[axis]);
        rp_pack_new_particle(source, head, site->place.fraction, u, weight, site->id,
                             rp_particle_at(queue->particles, next++));
    }
    queue->particles->count = next;
}

/* Drops the sites that have no plasma, and makes the particles of the others. */
static void empty_queue(site_queue *queue)
{
    const rp_source *source = queue->filling->source;
    rp_source_batch *batch = &queue->batch;
    rp_batch_column densities;
    rp_find_densities(source, batch, densities);
    int kept = 0;
    for (int n = 0; n < batch->count; n++) {
        if (densities[n] < source->config->density_min)
            continue;
        if (kept < n) {
            densities[kept] = densities[n];
            queue->sites[kept] = queue->sites[n];
            batch->subjects[kept] = batch->subjects[n];
            for (int c = 0; c < 3; c++)
                batch->position[c][kept] = batch->position[c][n];
        }
        kept++;
    }
    batch->count = kept;
    queue->count += kept;
    if (queue->particles && kept > 0)
        make_particles(queue, densities);
    batch->count = 0;
}

/* Finds the offset of the site that has the given `index` along each axis, and returns its share. */
static inline double place_site(const rp_filling *filling, const int64_t cell[3], const rp_subject *subject,
                                const int64_t index[3], double offset[3])
{
    const rp_source_spec *config = filling->source->config;
    const bool is_random = config->type->is_random;
    const rp_draws draws = is_random || filling->influx
                               ? rp_source_draw(filling->source, subject, RP_DRAW_POSITION)
                               : (rp_draws){{0}};
    RP_UNROLLED(axis, 3) {
        /* A flux needs every depth, so there a site lies anywhere in its part of the cell. */
        const double within = filling->influx && axis == filling->axis ? draws.value[axis] : 0.5;
        offset[axis] = axis >= filling->source->run_config->grid.dims ? 0.0
                       : is_random                                    ? draws.value[axis]
                                   : ((double)index[axis] + within) / (double)config->per_cell[axis];
    }
    return config->squeezed_axes ? rp_squeeze(filling->source, cell, offset) : 1.0;
}

/* Returns whether the point at `offset` in a cell from cells_near is due, and in `bins`. */
static inline bool find_place(const rp_filling *filling, const int64_t cell[3], const double offset[3],
                              const rp_box *bins, rp_bin_position *place)
{
    const rp_plasma_config *config = filling->source->run_config;
    RP_UNROLLED(axis, 3) {
        place->bin[axis] = 0;
        if (axis >= config->grid.dims)
            continue;
        double fraction = offset[axis] + filling->part[axis] + rp_bin_shift(config->order);
        int64_t bin = cell[axis] + filling->whole[axis] + rp_normalise_fraction(&fraction);
        if (bin < bins->lo[axis] || bin >= bins->hi[axis] ||
            !rp_keep_in_domain(&config->grid, config->order, axis, &bin, fraction))
            return false;
        place->bin[axis] = bin;
        place->fraction[axis] = fraction;
    }
    const int axis = filling->axis;
    return axis < 0 || (offset[axis] >= filling->from - (double)cell[axis] &&
                        offset[axis] < filling->to - (double)cell[axis]);
}

/* A cell may lie across several bins along each axis: only sites in the queue's bins are added. */
static void queue_sites(site_queue *queue, const int64_t near_cell[3], const int64_t cell[3])
{
    const rp_filling *filling = queue->filling;
    const rp_source_spec *config = filling->source->config;
    rp_subject subject = {0};
    int64_t number = 0;
    for (int axis = 2; axis >= 0; axis--) {
        subject.cell[axis] = queue->lab_corner[axis] + cell[axis];
        number = number * (filling->cells.hi[axis] - filling->cells.lo[axis]) + cell[axis] -
                 filling->cells.lo[axis];
    }
    const int64_t first_id = filling->first_id + number * rp_particles_per_cell(config);
    const rp_box indices = {.hi = {config->per_cell[0], config->per_cell[1], config->per_cell[2]}};
    RP_EACH_POINT(index, indices) {
        cell_site *site = &queue->sites[queue->batch.count];
        double offset[3], origin[3];
        site->share = place_site(filling, cell, &subject, index, offset);
        if (site->share != 0.0 &&
            (!queue->bins || find_place(filling, near_cell, offset, queue->bins, &site->place))) {
            find_origin(filling, cell, offset, origin);
            site->id = first_id + subject.site;
            site->along_window = filling->influx ? (double)cell[filling->axis] + offset[filling->axis] : 0.0;
            if (rp_is_within_bounds(config, origin))
                rp_add_to_batch(&queue->batch, subject, origin);
            if (queue->batch.count == RP_SOURCE_BATCH)
                empty_queue(queue);
        }
        subject.site++;
    }
}

static void queue_cells(site_queue *queue, cell_batch *cells)
{
    find_tried_cells(queue->filling, cells);
    for (int n = 0; n < cells->count; n++)
        if (cells->is_tried[n])
            queue_sites(queue, cells->near[n], cells->wrapped[n]);
    cells->count = 0;
}

/* Returns the number of sites that have plasma. */
static int64_t fill_cells(const rp_filling *filling, rp_box near_cells, const rp_box *bins,
                          rp_particle_buffer *particles)
{
    const rp_grid *grid = &filling->source->run_config->grid;
    site_queue queue;
    queue.filling = filling;
    queue.bins = bins;
    queue.particles = particles;
    queue.count = queue.batch.count = 0;
    find_lab_corner(grid, queue.lab_corner);
    cell_batch cells;
    cells.count = 0;
    RP_EACH_POINT(cell, near_cells) {
        for (int axis = 0; axis < 3; axis++) {
            const bool wraps = grid->periodic[axis] && (cell[axis] < 0 || cell[axis] >= grid->cells[axis]);
            cells.near[cells.count][axis] = cell[axis];
            cells.wrapped[cells.count][axis] = wraps ? rp_wrap(cell[axis], grid->cells[axis]) : cell[axis];
        }
        if (++cells.count == RP_SOURCE_BATCH)
            queue_cells(&queue, &cells);
    }
    queue_cells(&queue, &cells);
    empty_queue(&queue);
    return queue.count;
}

void rp_fill_bins(const rp_filling *filling, const rp_box *bins, rp_particle_buffer *particles)
{
    const rp_plasma *plasma = filling->source->plasma;
    const int64_t first = particles->count;
    fill_cells(filling, cells_near(filling, *bins), bins, particles);
    rp_set_own_attributes(plasma, &plasma->level.mesh->grid, filling->time, particles, first);
}

int64_t rp_count_in_cells(const rp_source *source, rp_box cells)
{
    return fill_cells(&(rp_filling){source, .axis = -1}, rp_box_intersection(cells, bounded_cells(source)),
                      NULL, NULL);
}
