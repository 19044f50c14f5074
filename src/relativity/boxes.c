/* boxes.c: moving boxes, nested around the punctures. The planned boxes depend only on the tracks. */
#include "boxes.h"

#include "rapidity/constants.h"

#include <string.h>

enum {
    READ_CELLS = 5, /* the coarse cells around a finer box that prolongation reads */
    NESTING = READ_CELLS + 1,
    LEAST_HALF_CELLS = 2 * NESTING,
    LEAST_GAP = 8, /* cells between two boxes of a level */
    WIDEST_LAYERS = 4,
};

rp_tracks rp_initial_tracks(const rp_data_config *data)
{
    rp_tracks tracks = {0};
    for (int i = 0; i < data->puncture_count; i++)
        memcpy(tracks.positions[i], data->punctures[i].position, sizeof tracks.positions[i]);
    return tracks;
}

void rp_centre_of_mass(const rp_data_config *data, const rp_tracks *tracks, double centre[3])
{
    for (int axis = 0; axis < 3; axis++)
        centre[axis] = data->punctures[0].horizon_mass / rp_total_mass(data) *
                           (tracks->positions[0][axis] - tracks->positions[1][axis]) +
                       tracks->positions[1][axis];
}

double rp_boundary_distance(const rp_space *space, const double position[3])
{
    double room = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (!space->periodic[axis])
            room = fmin(room, (0.5 * (double)space->cells[axis] - WIDEST_LAYERS) * space->spacing[axis] -
                                  fabs(position[axis] - space->centre[axis]));
    return room;
}

int64_t rp_box_half_cells(double radius, double spacing)
{
    return 2 * (int64_t)fmin(fmax(ceil(0.5 * radius / spacing - 1e-9), 0.5 * LEAST_HALF_CELLS), 1e12);
}

/* Returns how many of the finest levels a hole skips: one for each doubling of the lighter hole's mass. */
static int skipped_levels(const rp_data_config *data, double mass)
{
    return (int)floor(log2(mass / rp_least_mass(data)) + 0.1);
}

/* Returns the radius of a hole's finest box, which sets the cell count of its coarser boxes too, or 0 if the
 * hole does not need this level.
 *
 * In a graded grid, the spacing over the mass at a given r / mass is no larger for a heavier hole. That
 * hole's finest box is then smaller relative to its mass, and shrinks further once it lies inside the
 * horizon, so that the cost has no jumps as the mass ratio varies. */
static double box_radius_on(const rp_relativity_config *config, int level, int hole, int *finest)
{
    const rp_data_config *data = &config->data;
    const rp_mesh_config *mesh = &config->mesh;
    const double least = rp_least_mass(data),
                 mass = hole == RP_MAX_PUNCTURES ? rp_total_mass(data) : data->punctures[hole].horizon_mass;
    const int skipped = skipped_levels(data, mass);
    *finest = mesh->level_count - 1 - skipped;
    if (level > *finest)
        return 0.0;
    if (!mesh->is_graded)
        return mesh->box_radii[hole] * mass;
    const double excess = ldexp(mass / least, -skipped), shrinkage = fmin(1.0, 2.5 - excess);
    return mesh->box_radii[hole] * ldexp(least, skipped) * (level == *finest ? shrinkage : 1.0);
}

/* Adds a hole's box on one level. `hole` is RP_MAX_PUNCTURES for the remnant. */
static void add_hole(const rp_relativity_config *config, int level, int hole, const double centre[3],
                     rp_boxes *boxes)
{
    const rp_mesh_config *mesh = &config->mesh;
    int finest = 0;
    const double radius = box_radius_on(config, level, hole, &finest);
    if (radius == 0.0)
        return;
    const rp_space space = rp_refined_space(mesh->space, level);
    rp_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t half = rp_box_half_cells(radius, ldexp(mesh->space.spacing[axis], -finest));
        const int64_t middle = 2 * llround(0.5 * rp_cells_up_to(&space, axis, centre[axis]));
        box.lo[axis] = middle - half;
        box.hi[axis] = middle + half;
    }
    rp_boxes_add(boxes, box);
}

static void add_holes(const rp_relativity_config *config, const rp_tracks *tracks, int level, rp_boxes *boxes)
{
    const rp_data_config *data = &config->data;
    double centre[3];
    if (tracks->have_merged != 0.0) {
        rp_centre_of_mass(data, tracks, centre);
        add_hole(config, level, RP_MAX_PUNCTURES, centre, boxes);
        return;
    }
    for (int i = 0; i < data->puncture_count; i++) {
        for (int axis = 0; axis < 3; axis++)
            centre[axis] = tracks->positions[i][axis] + 0.5 * config->dt * tracks->velocities[i][axis];
        add_hole(config, level, i, centre, boxes);
    }
}

static rp_box fixed_box(const rp_space *space, const double low[3], const double high[3])
{
    rp_box box;
    for (int axis = 0; axis < 3; axis++) {
        const double half = 0.5 * (double)space->cells[axis];
        const double lo = 0.5 * rp_cells_up_to(space, axis, low[axis]),
                     hi = 0.5 * rp_cells_up_to(space, axis, high[axis]);
        box.lo[axis] = 2 * (int64_t)fmax(0.0, fmin(floor(lo + 1e-9), half - 2.0));
        box.hi[axis] = rp_max(box.lo[axis] + RP_LEAST_PATCH_SIDE, 2 * (int64_t)fmin(ceil(hi - 1e-9), half));
    }
    return box;
}

/* Clips a box to the domain. A box that crosses a periodic face is extended over the whole axis. */
static rp_box fit_in_domain(const rp_space *space, rp_box box)
{
    for (int axis = 0; axis < 3; axis++) {
        const bool wraps = space->periodic[axis] && (box.lo[axis] < 0 || box.hi[axis] > space->cells[axis]);
        box.lo[axis] = wraps ? 0 : rp_max(box.lo[axis], 0);
        box.hi[axis] = wraps ? space->cells[axis] : rp_min(box.hi[axis], space->cells[axis]);
    }
    return box;
}

/* Returns the box, of whole cells of the next coarser level, that nests a finer box with a margin. */
static rp_box around_finer(rp_box finer, int margin)
{
    rp_box box = rp_box_coarsened(rp_box_grown(rp_box_coarsened(finer), margin));
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] *= 2;
        box.hi[axis] *= 2;
    }
    return box;
}

/* Replaces the next finer level's boxes by this level's. Both lists include the symmetry images. */
static void find_boxes(const rp_relativity_config *config, const rp_tracks *tracks, int level,
                       rp_boxes *boxes)
{
    const rp_space space = rp_refined_space(config->mesh.space, level);
    const rp_mesh_config *mesh = &config->mesh;
    /* A level that can regrid only every few base steps leaves the finer level room to move. */
    const int margin = NESTING + (rp_period(mesh, level - 1) > 1);
    for (int64_t i = 0; i < boxes->count; i++)
        boxes->items[i] = around_finer(boxes->items[i], margin);
    add_holes(config, tracks, level, boxes);
    if (level == mesh->fixed_level)
        rp_boxes_add(boxes, fixed_box(&space, mesh->fixed_lo, mesh->fixed_hi));
    const double reach = mesh->wave_extents[level];
    if (reach > 0.0)
        rp_boxes_add(boxes, fixed_box(&space, (const double[]){-reach, -reach, -reach},
                                      (const double[]){reach, reach, reach}));
    for (int64_t i = 0, count = boxes->count; i < count; i++) {
        boxes->items[i] = fit_in_domain(&space, boxes->items[i]);
        for (unsigned flips = 1; space.symmetries >> flips; flips++)
            if (space.symmetries >> flips & 1U)
                rp_boxes_add(boxes, rp_box_image(boxes->items[i], rp_reflection(&space, flips)));
    }
    rp_boxes_merge(boxes, LEAST_GAP);
}

/* Keeps the boxes that have stored cells. There are at most four: two holes, and two parts of the fixed
 * region under a half-turn. */
static void keep_stored(const rp_space *space, const rp_boxes *boxes, rp_level_plan *plan)
{
    for (int64_t i = 0; i < boxes->count; i++) {
        const rp_box stored = rp_box_intersection(boxes->items[i], rp_stored_cells(space));
        if (stored.hi[0] > stored.lo[0] && stored.hi[1] > stored.lo[1] && stored.hi[2] > stored.lo[2])
            plan->boxes[plan->box_count++].extent = boxes->items[i];
    }
}

void rp_plan_levels(const rp_relativity_config *config, const rp_tracks *tracks, int ranks,
                    rp_level_plan plans[RP_MAX_LEVELS])
{
    const rp_mesh_config *mesh = &config->mesh;
    memset(plans, 0, RP_MAX_LEVELS * sizeof *plans);
    RP_SCOPED rp_boxes boxes = {0};
    for (int level = mesh->level_count - 1; level >= 0; level--) {
        const rp_space space = rp_refined_space(mesh->space, level);
        if (level > 0) {
            find_boxes(config, tracks, level, &boxes);
        } else {
            boxes.count = 0;
            rp_boxes_add(&boxes, (rp_box){.hi = {space.cells[0], space.cells[1], space.cells[2]}});
        }
        keep_stored(&space, &boxes, &plans[level]);
        rp_level_cut(&plans[level], &space, mesh->patch_size, ranks);
    }
}

/* Returns whether the coarse level covers every cell that prolongation to the fine level reads. */
static bool is_nested(const rp_space *coarse_space, const rp_level_plan *coarse, const rp_level_plan *fine)
{
    int held = 0;
    for (int box = 0; box < fine->box_count; box++) {
        const rp_box read =
            fit_in_domain(coarse_space, rp_box_grown(rp_box_coarsened(fine->boxes[box].extent), READ_CELLS));
        for (int other = 0; other < coarse->box_count; other++)
            held +=
                rp_box_volume(rp_box_intersection(read, coarse->boxes[other].extent)) == rp_box_volume(read);
    }
    return held == fine->box_count;
}

void rp_replan_levels(const rp_relativity_config *config, const rp_tracks *tracks, int ranks, int64_t phase,
                      rp_level_plan plans[RP_MAX_LEVELS])
{
    const rp_mesh_config *mesh = &config->mesh;
    rp_level_plan wanted[RP_MAX_LEVELS];
    rp_plan_levels(config, tracks, ranks, wanted);
    plans[0] = wanted[0];
    for (int level = 1; level < mesh->level_count; level++) {
        const rp_space coarse = rp_refined_space(mesh->space, level - 1), space = rp_refined_space(coarse, 1);
        if (phase % rp_period(mesh, level - 1) == 0 && is_nested(&coarse, &plans[level - 1], &wanted[level]))
            plans[level] = wanted[level];
        else
            rp_level_cut(&plans[level], &space, mesh->patch_size, ranks);
    }
}

double rp_spacing_at_hole(const rp_relativity_config *config, const rp_puncture *hole)
{
    const rp_mesh_config *mesh = &config->mesh;
    const int finest = mesh->level_count - 1 - skipped_levels(&config->data, hole->horizon_mass);
    return rp_level_spacing(mesh, (int)rp_max(finest, mesh->fixed_level));
}

double rp_ringdown_loss(const rp_relativity_config *config, double radius)
{
    const rp_mesh_config *mesh = &config->mesh;
    /* This is the angular frequency of a typical remnant's (2, 2) quasinormal mode. */
    const double frequency = 0.55 / rp_total_mass(&config->data);
    double from = 0.0, exponent = 0.0;
    for (int level = mesh->level_count - 1; level >= 0 && mesh->is_automatic; level--) {
        const double spacing = rp_level_spacing(mesh, level),
                     to = fmax(from, level == 0 ? radius : fmin(radius, mesh->wave_extents[level]));
        const double sine = sin(0.5 * fmin(frequency * spacing, RP_PI));
        exponent += config->model.dissipation / spacing * pow(sine, config->model.order + 2) * (to - from);
        from = to;
    }
    return 1.0 - exp(-exponent);
}
