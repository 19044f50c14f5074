/* boxes.c: nested boxes around the punctures. They are a function of the tracks alone. */
#include "boxes.h"

#include <stdlib.h>
#include <string.h>

enum {
    NESTING = 6, /* coarse cells around a finer box; prolongation reads up to 5 of them */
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
        centre[axis] = data->punctures[0].weight / rp_total_weight(data) *
                           (tracks->positions[0][axis] - tracks->positions[1][axis]) +
                       tracks->positions[1][axis];
}

double rp_room_around(const rp_space *space, const double position[3])
{
    double room = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (!space->periodic[axis])
            room = fmin(room, (0.5 * (double)space->cells[axis] - WIDEST_LAYERS) * space->spacing[axis] -
                                  fabs(position[axis] - space->centre[axis]));
    return room;
}

int64_t rp_box_half_cells(const rp_mesh_config *mesh, double weight, double spacing)
{
    return 2 *
           (int64_t)fmin(fmax(ceil(0.5 * mesh->box_radius * weight / spacing - 1e-9), 0.5 * LEAST_HALF_CELLS),
                         1e12);
}

/* A hole of twice the lighter one's mass needs one level less. */
static void add_hole(const rp_relativity_config *config, int level, double weight, const double centre[3],
                     rp_boxes *boxes)
{
    const rp_mesh_config *mesh = &config->mesh;
    const int finest =
        mesh->level_count - 1 - (int)floor(log2(weight / rp_least_weight(&config->data)) + 0.1);
    if (level > finest)
        return;
    const rp_space space = rp_refined_space(mesh->space, level);
    rp_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t half = rp_box_half_cells(mesh, weight, ldexp(mesh->space.spacing[axis], -finest));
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
        add_hole(config, level, rp_total_weight(data), centre, boxes);
        return;
    }
    for (int i = 0; i < data->puncture_count; i++) {
        for (int axis = 0; axis < 3; axis++)
            centre[axis] = tracks->positions[i][axis] + 0.5 * config->dt * tracks->velocities[i][axis];
        add_hole(config, level, data->punctures[i].weight, centre, boxes);
    }
}

static rp_box fixed_box(const rp_mesh_config *mesh, const rp_space *space)
{
    rp_box box;
    for (int axis = 0; axis < 3; axis++) {
        const double half = 0.5 * (double)space->cells[axis];
        const double lo = 0.5 * rp_cells_up_to(space, axis, mesh->fixed_lo[axis]),
                     hi = 0.5 * rp_cells_up_to(space, axis, mesh->fixed_hi[axis]);
        box.lo[axis] = 2 * (int64_t)fmax(0.0, fmin(floor(lo + 1e-9), half - 2.0));
        box.hi[axis] = rp_max(box.lo[axis] + RP_LEAST_PATCH_SIDE, 2 * (int64_t)fmin(ceil(hi - 1e-9), half));
    }
    return box;
}

/* A box that crosses a periodic face takes the whole axis. */
static rp_box fit_in_domain(const rp_space *space, rp_box box)
{
    for (int axis = 0; axis < 3; axis++) {
        const bool wraps = space->periodic[axis] && (box.lo[axis] < 0 || box.hi[axis] > space->cells[axis]);
        box.lo[axis] = wraps ? 0 : rp_max(box.lo[axis], 0);
        box.hi[axis] = wraps ? space->cells[axis] : rp_min(box.hi[axis], space->cells[axis]);
    }
    return box;
}

static rp_box around_finer(rp_box finer)
{
    rp_box box = rp_box_coarsened(rp_box_grown(rp_box_coarsened(finer), NESTING));
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] *= 2;
        box.hi[axis] *= 2;
    }
    return box;
}

/* Turns the boxes of the next finer level, with their images, into this one's. */
static void find_boxes(const rp_relativity_config *config, const rp_tracks *tracks, int level,
                       rp_boxes *boxes)
{
    const rp_space space = rp_refined_space(config->mesh.space, level);
    for (int64_t i = 0; i < boxes->count; i++)
        boxes->items[i] = around_finer(boxes->items[i]);
    add_holes(config, tracks, level, boxes);
    if (level == config->mesh.fixed_level)
        rp_boxes_add(boxes, fixed_box(&config->mesh, &space));
    for (int64_t i = 0, count = boxes->count; i < count; i++) {
        boxes->items[i] = fit_in_domain(&space, boxes->items[i]);
        for (unsigned flips = 1; space.symmetries >> flips; flips++)
            if (space.symmetries >> flips & 1U)
                rp_boxes_add(boxes, rp_box_image(boxes->items[i], rp_flipped(&space, flips)));
    }
    rp_boxes_merge(boxes, LEAST_GAP);
}

/* A half-turn can leave two parts of the fixed region, beside the boxes of two holes. */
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
    rp_boxes boxes = {0};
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
    free(boxes.items);
}
