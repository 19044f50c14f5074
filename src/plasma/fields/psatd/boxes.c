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

int64_t rp_box_of_patch(const rp_plasma_config *config, int64_t patch)
{
    const rp_box points = rp_patch_box(&config->grid, patch);
    int64_t place = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t column = 0;
        while (column + 1 < config->spectral.box_count[axis] &&
               rp_box_start(config, axis, column + 1) <= points.lo[axis])
            column++;
        place = place * config->spectral.box_count[axis] + column;
    }
    return place;
}

static bool touches_layer(const rp_plasma_config *config, const rp_spectral_box *box, int axis, int side)
{
    return config->faces[axis][side] == RP_FACE_PML &&
           box->column[axis] == (side ? config->spectral.box_count[axis] - 1 : 0);
}

/* Moves the box's faces at a PML outwards, along the axes below `end_axis`. */
static void grow_at_layers(const rp_plasma_config *config, rp_spectral_box *box, int end_axis, int cells)
{
    for (int axis = 0; axis < end_axis; axis++) {
        box->cells.lo[axis] -= touches_layer(config, box, axis, 0) ? cells : 0;
        box->cells.hi[axis] += touches_layer(config, box, axis, 1) ? cells : 0;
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
            if (touches_layer(config, &box, face / 2, face % 2))
                boxes[(*count)++] = layer_beside(config, box, face / 2, face % 2);
    }
    free(owner);
    return boxes;
}

/* A node that two boxes share takes its value from the lower one. */
rp_box rp_points_of_box(const rp_plasma_config *config, const rp_spectral_box *box, int component)
{
    const rp_grid *grid = &config->grid;
    const rp_box undamped = rp_undamped_points(config, component);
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
