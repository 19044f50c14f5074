/* estimate.c: counting a source's sites within its bounds, and sampling the share that its density fills. */
#include "sources.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 1 << 20, /* of the densities, on each rank */
    MOST_PLACES = 9,
    RANDOM_SITES = 16, /* along each side of a cell, to stand for random positions */
};
/* A larger part of a file is not read whole, but at each sample; those are then this many times fewer. */
static const double most_points_read = 0x1p24, cost_of_a_read = 256.0;

/* A block of a source's sites, counted along each grid axis from the domain's low corner at t = 0. */
typedef struct {
    double first[3], count[3];
} site_block;

static double sites_per_side(const rp_source *source, int axis)
{
    if (!source->config->type->is_random)
        return (double)source->config->per_cell[axis];
    return axis < source->run_config->grid.dims ? RANDOM_SITES : 1.0;
}

static double site_count(const site_block *block)
{
    return block->count[0] * block->count[1] * block->count[2];
}

/* The sites within the source's bounds, in cells that have moved by `shift` along the window's axis. A
 * positive or negative `stretch` adds so many cells at their high or low end. */
static site_block sites_in(const rp_source *source, rp_box cells, double shift, double stretch)
{
    const rp_plasma_config *config = source->run_config;
    const rp_grid *grid = &config->grid;
    site_block block = {.count = {1.0, 1.0, 1.0}};
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        const bool moves = axis == config->motion.axis;
        double bounds[2] = {rp_on_lattice(grid, source->config, axis, source->config->lo[c]),
                            rp_on_lattice(grid, source->config, axis, source->config->hi[c])};
        if (source->config->squeezed_axes >> axis & 1U) {
            bounds[0] = floor(bounds[0] + RP_THINNEST_SLIVER);
            bounds[1] = ceil(bounds[1] - RP_THINNEST_SLIVER);
        }
        const double lo =
            fmax((double)rp_max(cells.lo[axis], 0) + (moves ? shift + fmin(stretch, 0.0) : 0.0), bounds[0]);
        const double hi = fmin((double)rp_min(cells.hi[axis], grid->cells[axis]) +
                                   (moves ? shift + fmax(stretch, 0.0) : 0.0),
                               bounds[1]);
        block.first[axis] = ceil(lo * sites_per_side(source, axis) - 0.5);
        block.count[axis] = fmax(ceil(hi * sites_per_side(source, axis) - 0.5) - block.first[axis], 0.0);
    }
    return block;
}

static void squeeze_place(const rp_source *source, double place[3])
{
    int64_t cell[3];
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = (int64_t)floor(place[axis]);
        place[axis] -= (double)cell[axis];
    }
    rp_squeeze(source, cell, place);
    for (int axis = 0; axis < 3; axis++)
        place[axis] += (double)cell[axis];
}

static void locate_site(const rp_source *source, const double site[3], double position[3])
{
    double cells[3];
    for (int axis = 0; axis < 3; axis++)
        cells[axis] = (site[axis] + 0.5) / sites_per_side(source, axis);
    if (source->config->squeezed_axes)
        squeeze_place(source, cells);
    rp_grid_position(&source->run_config->grid, cells, position);
    position[2] *= source->config->stretch;
}

/* Brings the files' values for the block into memory, unless they are too many. */
static bool cover_block(const rp_source *source, const site_block *block)
{
    const double *first = block->first, *count = block->count;
    double lo[3], hi[3];
    locate_site(source, first, lo);
    locate_site(source, (double[]){first[0] + count[0], first[1] + count[1], first[2] + count[2]}, hi);
    if (site_count(block) == 0.0)
        return true;
    if (rp_profile_points(source, lo, hi) > most_points_read)
        return false;
    rp_cover_profiles(source, lo, hi, (double[]){0.0, 0.0, 0.0});
    return true;
}

static void spread_site(const site_block *block, double number, double site[3])
{
    for (int axis = 0; axis < 3; axis++)
        site[axis] = block->first[axis] + floor(rp_spread_evenly(axis, number) * block->count[axis]);
}

static void next_site(const site_block *block, double site[3])
{
    for (int axis = 0; axis < 3 && ++site[axis] == block->first[axis] + block->count[axis]; axis++)
        site[axis] = block->first[axis];
}

typedef struct {
    double samples;  /* at most */
    double start;    /* in the sequence, so that blocks are not all sampled at the same places */
    bool is_covered; /* or else each sample reads its own values from the files */
} sampling;

/* Returns the number of sites visited: all, if the samples suffice. */
static double visit_sites(const rp_source *source, const site_block *block, sampling plan,
                          rp_point_visitor *visit, void *context)
{
    const double samples = fmin(site_count(block), fmax(floor(plan.samples), 1.0));
    double site[3] = {block->first[0], block->first[1], block->first[2]}, position[3];
    for (int64_t sample = 0; sample < (int64_t)samples; sample++, next_site(block, site)) {
        if (samples < site_count(block))
            spread_site(block, plan.start + (double)sample, site);
        locate_site(source, site, position);
        if (!plan.is_covered)
            rp_cover_profiles(source, position, position, (double[]){0.0, 0.0, 0.0});
        visit(source, position, context);
    }
    return samples;
}

static bool is_tried(const rp_source *source, const double position[3])
{
    const rp_grid *grid = &source->run_config->grid;
    int64_t cell[3] = {0, 0, 0};
    for (int axis = 0; axis < grid->dims; axis++)
        cell[axis] = (int64_t)floor(
            rp_on_lattice(grid, source->config, axis, position[rp_component_along(grid->dims, axis)]));
    return rp_reads_profiles(source) || rp_tries_cell(source, cell);
}

static void count_if_filled(const rp_source *source, const double position[3], void *filled)
{
    *(double *)filled += rp_is_within_bounds(source->config, position) &&
                         rp_profile_at(source, RP_DENSITY, position) >= source->config->density_min &&
                         is_tried(source, position);
}

static double count_particles(const rp_source *source, const site_block *block, sampling plan)
{
    double particles = site_count(block) * (double)rp_particles_per_cell(source->config), filled = 0.0;
    for (int axis = 0; axis < 3; axis++)
        particles /= sites_per_side(source, axis);
    if (particles == 0.0)
        return 0.0;
    plan.samples = rp_profile_varies(source, RP_DENSITY) ? fmin(plan.samples, ceil(particles)) : 1.0;
    const double samples = visit_sites(source, block, plan, count_if_filled, &filled);
    return particles * filled / samples;
}

static sampling plan_sampling(const rp_source *source, const site_block *all, double samples)
{
    const bool is_covered = !rp_profile_varies(source, RP_DENSITY) || cover_block(source, all);
    return (sampling){is_covered ? samples : samples / cost_of_a_read, 0.0, is_covered};
}

/* Whether only some of the sites in the domain have plasma. */
static bool is_partial(const rp_source *source)
{
    for (int c = 0; c < 3; c++)
        if (isfinite(source->config->lo[c]) || isfinite(source->config->hi[c]))
            return true;
    return rp_profile_varies(source, RP_DENSITY);
}

/* Whether so many samples are about enough to try each site of step 0, as the run will. */
static bool can_count_exactly(const rp_source *source, double samples)
{
    const rp_grid *grid = &source->run_config->grid;
    double sites = (double)rp_particles_per_cell(source->config);
    for (int axis = 0; axis < grid->dims; axis++) {
        double lo = 0.0, hi = 0.0;
        rp_find_extent(source->run_config, source->config, axis, &lo, &hi);
        sites *= fmin(fmax(hi - lo, 0.0) + 2.0, (double)grid->cells[axis]);
    }
    return is_partial(source) && !rp_reads_profiles(source) && sites <= 4.0 * samples;
}

/* Sets this rank's share of `counts` [patch id]. */
static void count_in_patches(const rp_source *source, double shift, double samples, double *counts)
{
    const rp_comm *comm = source->comm;
    const rp_grid *grid = &source->run_config->grid;
    const int64_t share = rp_divide_up(rp_patch_count(grid), comm->size);
    const int64_t first = comm->rank * share, end = rp_min(first + share, rp_patch_count(grid));
    if (first >= end)
        return;
    /* Ids run slowest along the last axis. */
    const int last = grid->dims - 1;
    rp_box slab = rp_unbounded_box();
    slab.lo[last] = rp_patch_box(grid, first).lo[last];
    slab.hi[last] = rp_patch_box(grid, end - 1).hi[last];
    const site_block all = sites_in(source, slab, shift, 0.0);
    const sampling whole = plan_sampling(source, &all, samples);
    const bool is_exact = shift == 0.0 && can_count_exactly(source, samples);
    const rp_box domain = rp_whole_domain(grid).cells;
#pragma omp parallel for schedule(dynamic, 16) if (whole.is_covered && end - first > 16)
    for (int64_t patch = first; patch < end; patch++) {
        if (is_exact) {
            counts[patch] =
                (double)rp_count_in_cells(source, rp_box_intersection(rp_patch_box(grid, patch), domain));
            continue;
        }
        const site_block block = sites_in(source, rp_patch_box(grid, patch), shift, 0.0);
        sampling plan = whole;
        plan.samples *= site_count(&block) / fmax(site_count(&all), 1.0);
        plan.start = (double)patch * ceil(whole.samples / (double)share);
        counts[patch] = count_particles(source, &block, plan);
    }
}

/* How many cells of a source's lattice the window crosses. A drift that varies is taken as none in the
 * lab. */
static double travel_through(const rp_source *source)
{
    const rp_plasma_config *config = source->run_config;
    const int axis = config->motion.axis;
    const double travel = source->config->continuous ? rp_grid_travel(config) : 0.0;
    double beta[3] = {0.0, 0.0, -config->boost.beta};
    if (travel != 0.0 && !rp_drift_varies(source))
        rp_drift_velocity(source, 0.0, (double[]){0.0, 0.0, 0.0}, beta);
    const double relative =
        travel - round(RP_LIGHT_SPEED * beta[rp_component_along(config->grid.dims, axis)] * config->duration /
                       config->grid.spacing[axis]);
    return relative * travel > 0.0 ? relative : 0.0;
}

static double count_injected(const rp_source *source, double samples)
{
    const rp_plasma_config *config = source->run_config;
    const int axis = config->motion.axis;
    const double travel = travel_through(source);
    rp_box face = rp_unbounded_box();
    face.lo[axis] = face.hi[axis] = travel > 0.0 ? config->grid.cells[axis] : 0;
    const site_block ahead = sites_in(source, face, 0.0, travel);
    return count_particles(source, &ahead, plan_sampling(source, &ahead, samples));
}

bool rp_is_uniform(const rp_source *source)
{
    for (int which = 0; which < RP_SOURCE_PROFILES; which++)
        if (rp_profile_varies(source, which))
            return false;
    return true;
}

void rp_sample_source(const rp_source *source, int points, rp_point_visitor *visit, void *context)
{
    const site_block all = sites_in(source, rp_unbounded_box(), 0.0, travel_through(source));
    visit_sites(source, &all, (sampling){points, 0.0, cover_block(source, &all)}, visit, context);
}

static int count_places(const rp_loader *loader)
{
    const rp_plasma_config *config = loader->config;
    const double lengths = fabs(rp_grid_travel(config)) / (double)config->grid.cells[config->motion.axis];
    for (int i = 0; i < loader->source_count; i++)
        if (loader->sources[i].config->continuous)
            return 1 + (int)fmin(ceil(4.0 * lengths), MOST_PLACES - 1);
    return 1;
}

static void count_listed(const rp_source *source, const rp_listed *particle, const rp_bin_position *place,
                         double stands_for, void *counts)
{
    (void)particle;
    rp_packed_particle packed;
    rp_place_particle(&packed, &source->run_config->grid, place->bin);
    ((double *)counts)[packed.patch] += stands_for;
}

/* Leaves the source's particles at one place of the window in `counts`, on every rank. */
static void count_source(const rp_source *source, double way, double samples, double *counts)
{
    const int64_t patches = rp_patch_count(&source->run_config->grid);
    memset(counts, 0, (size_t)patches * sizeof *counts);
    if (rp_fills_cells(source->config))
        count_in_patches(source, round(way * travel_through(source)), samples, counts);
    else
        rp_sample_list(source, count_listed, counts);
    rp_comm_sum_reals(source->comm, counts, patches);
}

/* What a window does not inject is taken to stay in it, as a beam does. */
static rp_source_count add_source(const rp_particle_estimate *estimate, const rp_source *source,
                                  double samples)
{
    rp_source_count count = {.injected = source->config->continuous ? count_injected(source, samples) : 0.0};
    RP_SCOPED double *counts = rp_allocate(estimate->patch_count, sizeof *counts);
    for (int place = 0; place < estimate->place_count; place++) {
        if (place == 0 || source->config->continuous)
            count_source(source, place / fmax(estimate->place_count - 1.0, 1.0), samples, counts);
        double total = 0.0;
        for (int64_t patch = 0; patch < estimate->patch_count; patch++) {
            estimate->particles[place * estimate->patch_count + patch] += counts[patch];
            estimate->listed[patch] += place == 0 && !rp_fills_cells(source->config) ? counts[patch] : 0.0;
            count.most_in_patch = fmax(count.most_in_patch, counts[patch]);
            total += counts[patch];
        }
        count.initial = place == 0 ? total : count.initial;
        count.most = fmax(count.most, total);
        count.mean += total / estimate->place_count;
    }
    return count;
}

rp_particle_estimate rp_estimate_particles(const rp_loader *loader)
{
    rp_particle_estimate estimate = {count_places(loader), rp_patch_count(&loader->config->grid), NULL, NULL,
                                     NULL};
    estimate.particles = rp_allocate(estimate.place_count * estimate.patch_count, sizeof *estimate.particles);
    estimate.listed = rp_allocate(estimate.patch_count, sizeof *estimate.listed);
    estimate.sources = rp_allocate(loader->source_count, sizeof *estimate.sources);
    double passes = 1.0;
    for (const rp_source *source = loader->sources; source < loader->sources + loader->source_count; source++)
        if (rp_profile_varies(source, RP_DENSITY))
            passes += source->config->continuous ? estimate.place_count + 1 : 1;
    for (int i = 0; i < loader->source_count; i++)
        estimate.sources[i] = add_source(&estimate, &loader->sources[i], SAMPLES / passes);
    return estimate;
}

void rp_release_estimate(const rp_particle_estimate *estimate)
{
    free(estimate->particles);
    free(estimate->listed);
    free(estimate->sources);
}
