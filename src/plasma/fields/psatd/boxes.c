/* boxes.c: the boxes of local transforms. They depend on the deck alone, and not on the patches. */
#include "spectra.h"

#include <stdlib.h>

int64_t rp_box_start(const rp_plasma_config *config, int axis, int64_t column)
{
    const int64_t count = config->spectral.box_count[axis], unit = config->spectral.box_unit[axis];
    const int64_t cells = config->grid.cells[axis], units = rp_divide_up(cells, unit);
    return rp_min(cells, unit * (column * (units / count) + rp_min(column, units % count)));
}

int64_t rp_common_box_side(const rp_plasma_config *config, int axis)
{
    const int64_t count = config->spectral.box_count[axis], unit = config->spectral.box_unit[axis];
    const int64_t cells = config->grid.cells[axis];
    return cells % (unit * count) ? unit : cells / count;
}

int64_t rp_box_in_column(const rp_plasma_config *config, const int64_t column[3])
{
    return column[0] +
           config->spectral.box_count[0] * (column[1] + config->spectral.box_count[1] * column[2]);
}

int64_t rp_box_of_patch(const rp_plasma_config *config, int64_t patch)
{
    const rp_box points = rp_patch_box(&config->grid, patch);
    int64_t column[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        while (column[axis] + 1 < config->spectral.box_count[axis] &&
               rp_box_start(config, axis, column[axis] + 1) <= points.lo[axis])
            column[axis]++;
    return rp_box_in_column(config, column);
}

bool rp_touches_layer(const rp_plasma_config *config, const rp_spectral_box *box, int axis, int side)
{
    return config->faces[axis][side] == RP_FACE_PML &&
           box->column[axis] == (side ? config->spectral.box_count[axis] - 1 : 0);
}

/* Moves the box's faces at a PML outwards, along the axes below `end_axis`. */
static void grow_at_layers(const rp_plasma_config *config, rp_spectral_box *box, int end_axis, int cells)
{
    for (int axis = 0; axis < end_axis; axis++) {
        box->cells.lo[axis] -= rp_touches_layer(config, box, axis, 0) ? cells : 0;
        box->cells.hi[axis] += rp_touches_layer(config, box, axis, 1) ? cells : 0;
    }
}

/* The box of the PML beside one face of a box. Edges and corners go to the layer across the later axis. */
static rp_spectral_box layer_beside(const rp_plasma_config *config, rp_spectral_box box, int axis, int side)
{
    const int thickness = config->layers[axis][side].cells;
    if (config->layers[axis][side].in_domain)
        grow_at_layers(config, &box, config->grid.dims, -thickness);
    grow_at_layers(config, &box, axis, thickness);
    box.cells.lo[axis] = side ? box.cells.hi[axis] : box.cells.lo[axis] - thickness;
    box.cells.hi[axis] = box.cells.lo[axis] + thickness;
    box.axis = axis;
    box.side = side;
    return box;
}

/* The cells that a layer adds outside the domain. */
static int outer_cells(const rp_plasma_config *config, int axis, int side)
{
    const rp_face_layer *layer = &config->layers[axis][side];
    return config->faces[axis][side] == RP_FACE_PML && !layer->in_domain ? layer->cells : 0;
}

rp_array_sizes rp_estimate_arrays(const rp_plasma_config *config)
{
    rp_array_sizes sizes = {1.0, 1.0, 0.0, 1.0, 1.0};
    double across = 1.0; /* the points of a layer's arrays along the axes so far */
    for (int axis = 0; axis < config->grid.dims; axis++) {
        const double count = (double)config->spectral.box_count[axis], padding = axis ? 0.0 : 2.0;
        const double guards = 2.0 * config->spectral.guards[axis] + padding,
                     layer_guards = 2.0 * config->spectral.layer_guards[axis] + padding;
        const double cells = (double)config->grid.cells[axis], side = cells / count + guards;
        const int faces = (config->faces[axis][0] == RP_FACE_PML) + (config->faces[axis][1] == RP_FACE_PML);
        const int outer = outer_cells(config, axis, 0) + outer_cells(config, axis, 1);
        sizes.largest *= (double)rp_box_start(config, axis, 1) + guards;
        sizes.domain *= count * side;
        sizes.merged *= count * side + outer;
        sizes.inner *= fmax(count - faces, 0.0) * side;
        sizes.layers = sizes.layers * (cells + count * layer_guards) +
                       across * faces * (rp_layer_thickness(config) + layer_guards);
        across *= cells + count * layer_guards + outer;
    }
    return sizes;
}

/* A layer that neither cleans nor drifts advances the sums of its parts just as the plain update does, if the
 * current is ready before. Only layers that take charge are merged, so that WarpX's boxes stay as they are in
 * all that it can run. Beside a reflecting wall, the domain and the layer must see different currents. */
static bool can_merge_layers(const rp_plasma_config *config)
{
    const rp_spectral_config *spectral = &config->spectral;
    RP_EACH_FACE(axis, side, config) {
        const int64_t narrowest =
            config->grid.cells[axis] - rp_box_start(config, axis, spectral->box_count[axis] - 1);
        if (config->layers[axis][side].in_domain && narrowest <= config->layers[axis][side].cells)
            return false;
    }
    return rp_any_layer_takes_charge(config) && !config->has_cleaning_fields &&
           !rp_needs_general_update(config) &&
           (spectral->corrects_own_deposits || !(spectral->corrects_current || spectral->has_vay_deposit)) &&
           !rp_has_face(config, RP_FACE_DAMPED) && !rp_any_wall_keeps_particles(config);
}

/* Merging saves the layers' guards, but transforms their parts over whole boxes. The thin arrays of separate
 * layers fill the vectors badly, and so count for more. */
bool rp_merges_layers(const rp_plasma_config *config)
{
    if (!can_merge_layers(config))
        return false;
    const double for_update = 15.0, for_correction = 7.0, thin = 4.0 / 3.0; /* transforms per step */
    int8_t components[RP_MOST_PARTS];
    const int parts = rp_find_parts(config, components);
    const rp_array_sizes sizes = rp_estimate_arrays(config);
    return (for_update + for_correction) * (sizes.merged - sizes.domain) +
               parts * (sizes.merged - sizes.inner) <
           thin * (for_update + parts) * sizes.layers;
}

/* Whether a length is even, and has no prime factor above 7. */
static bool transforms_quickly(int64_t length)
{
    int64_t rest = length;
    for (int factor = 2; factor <= 7; factor++)
        while (rest % factor == 0)
            rest /= factor;
    return rest == 1 && length % 2 == 0;
}

/* The guards beyond a merged layer hold zeros, so they are widened to a length that is quick to transform. */
rp_box rp_array_of_box(const rp_plasma_config *config, rp_spectral_box box)
{
    const int *guards = box.axis < 0 ? config->spectral.guards : config->spectral.layer_guards;
    const bool merges = box.axis < 0 && rp_merges_layers(config);
    rp_box points = box.cells;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        const bool below = merges && rp_touches_layer(config, &box, axis, 0),
                   above = merges && rp_touches_layer(config, &box, axis, 1);
        points.lo[axis] -= guards[axis] + (below ? outer_cells(config, axis, 0) : 0);
        points.hi[axis] += guards[axis] + (above ? outer_cells(config, axis, 1) : 0);
        while ((below || above) && !transforms_quickly(points.hi[axis] - points.lo[axis])) {
            points.lo[axis] -= !above;
            points.hi[axis] += above;
        }
    }
    return points;
}

static int *share_out(const rp_plasma_config *config, int ranks)
{
    rp_grid lattice = config->grid;
    for (int axis = 0; axis < 3; axis++) {
        lattice.patches[axis] = config->spectral.box_count[axis];
        lattice.patch_size[axis] = (int)rp_box_start(config, axis, 1);
    }
    double *work = rp_allocate(rp_patch_count(&lattice), sizeof *work);
    for (int64_t box = 0; box < rp_patch_count(&lattice); box++)
        work[box] = 1.0;
    int *owner = rp_partition(&lattice, work, ranks);
    free(work);
    return owner;
}

rp_spectral_box *rp_list_boxes(const rp_plasma_config *config, bool of_layers, int ranks, int64_t *count)
{
    const int64_t *counts = config->spectral.box_count;
    const rp_box columns = {.hi = {counts[0], counts[1], counts[2]}};
    int *owner = share_out(config, ranks);
    rp_spectral_box *boxes = NULL;
    int64_t capacity = 0, number = *count = 0;
    RP_EACH_POINT(column, columns) {
        rp_spectral_box box = {
            .column = {column[0], column[1], column[2]}, .axis = -1, .rank = owner[number++]};
        for (int axis = 0; axis < 3; axis++) {
            box.cells.lo[axis] = rp_box_start(config, axis, column[axis]);
            box.cells.hi[axis] = rp_box_start(config, axis, column[axis] + 1);
        }
        boxes = rp_reserve(boxes, &capacity, *count + 6, sizeof box);
        if (!of_layers)
            boxes[(*count)++] = box;
        for (int face = 0; of_layers && face < 2 * config->grid.dims; face++)
            if (rp_touches_layer(config, &box, face / 2, face % 2))
                boxes[(*count)++] = layer_beside(config, box, face / 2, face % 2);
    }
    free(owner);
    return boxes;
}

/* A node that two boxes share takes its value from the lower one. */
rp_box rp_points_of_box(const rp_plasma_config *config, const rp_spectral_box *box, int component,
                        bool with_layers)
{
    const rp_grid *grid = &config->grid;
    const rp_box undamped = with_layers ? rp_unbounded_box() : rp_undamped_points(config, component);
    rp_box points = rp_region_points(grid, rp_solved_region(config), component);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t column = box->column[axis],
                      nodal = !(rp_yee_symmetry(grid, component).staggered >> axis & 1U);
        if (column > 0 || grid->periodic[axis])
            points.lo[axis] = column > 0 ? rp_box_start(config, axis, column) + nodal : 0;
        if (column + 1 < config->spectral.box_count[axis])
            points.hi[axis] = rp_box_start(config, axis, column + 1) + nodal;
        else if (grid->periodic[axis])
            points.hi[axis] = grid->cells[axis];
        if (axis > box->axis) {
            points.lo[axis] = rp_max(points.lo[axis], undamped.lo[axis]);
            points.hi[axis] = rp_min(points.hi[axis], undamped.hi[axis]);
        } else if (axis == box->axis && box->side) {
            points.lo[axis] = undamped.hi[axis];
        } else if (axis == box->axis) {
            points.hi[axis] = undamped.lo[axis];
        }
    }
    return points;
}
