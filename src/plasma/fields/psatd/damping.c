/* damping.c: the damping of the spectral solver's fields, in a PML and beyond damped faces. */
#include "spectra.h"

#include <stdlib.h>

/* WarpX's damping beyond a damped face: sin^2 over the outer half of the guards, with a cell at its low
 * node. */
static double fading(const rp_plasma_config *config, int axis, int64_t point, bool is_staggered)
{
    const int64_t guards = config->spectral.guards[axis], high_guards = guards + !is_staggered;
    const int64_t beyond = point - (config->grid.cells[axis] - 1);
    double share = 0.5;
    if (config->faces[axis][0] == RP_FACE_DAMPED && point < -(guards / 2))
        share = (double)(point + guards) / (double)guards;
    else if (config->faces[axis][1] == RP_FACE_DAMPED && beyond > high_guards / 2)
        share = (double)(high_guards - beyond) / (double)high_guards;
    return sin(RP_PI * share) * sin(RP_PI * share);
}

static const double *tabulate_damping(const rp_plasma *plasma, const rp_block *block, int axis, bool is_layer)
{
    const int64_t first = block->box.lo[axis], count = block->box.hi[axis] - first;
    double *table = rp_allocate(2 * count, sizeof *table);
    for (int64_t i = 0; i < 2 * count; i++) {
        const int64_t point = first + i % count;
        table[i] = is_layer
                       ? plasma->config->layer_damping(plasma, axis, (double)point + (i < count ? 0.0 : 0.5))
                       : fading(plasma->config, axis, point, i >= count);
    }
    const double *on_device = rp_copy_to_device(plasma->run->device, table, 2 * count, sizeof *table);
    free(table);
    return on_device;
}

static bool reaches_damped_face(const rp_plasma_config *config, const rp_block *block)
{
    for (int axis = 0; axis < config->grid.dims; axis++)
        if ((config->faces[axis][0] == RP_FACE_DAMPED && block->box.lo[axis] < 0) ||
            (config->faces[axis][1] == RP_FACE_DAMPED && block->box.hi[axis] > config->grid.cells[axis]))
            return true;
    return false;
}

/* Of a PML's box, the cells and the nodes around them go back to the patches, and so do the guards beyond a
 * damped face. Merged layers share an array, in which each point is damped once: a box leaves the nodes above
 * it to any other that starts there. */
static rp_block damped_points(const rp_spectra *spectra, int64_t index, bool is_layer)
{
    if (!is_layer)
        return spectra->blocks[index];
    const rp_plasma_config *config = spectra->plasma->config;
    const rp_spectral_box *box = &spectra->boxes[index];
    rp_box points = box->cells;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        const bool abuts =
            axis == box->axis ? !box->side : axis > box->axis && rp_touches_layer(config, box, axis, 1);
        points.hi[axis] += !(spectra->merges_layers && abuts);
        if (config->faces[axis][0] == RP_FACE_DAMPED && box->column[axis] == 0)
            points.lo[axis] = spectra->blocks[index].box.lo[axis];
        if (config->faces[axis][1] == RP_FACE_DAMPED &&
            box->column[axis] == config->spectral.box_count[axis] - 1)
            points.hi[axis] = spectra->blocks[index].box.hi[axis];
    }
    return rp_part_of_block(&spectra->blocks[index], points);
}

void rp_plan_spectral_damping(const rp_spectra *spectra, bool is_layer, rp_block_op_list *list)
{
    const rp_plasma *plasma = spectra->plasma;
    const rp_grid *grid = &plasma->level.mesh->grid;
    for (int64_t index = 0; index < spectra->count; index++) {
        const rp_block damped = damped_points(spectra, index, is_layer), *block = &damped;
        if (block->rank != plasma->level.mesh->rank ||
            !(is_layer || reaches_damped_face(plasma->config, block)))
            continue;
        rp_block_op op = {.kind = RP_BLOCK_DAMP,
                          .dims = grid->dims,
                          .component_stride = spectra->component_stride,
                          .fields = spectra->points + block->offset,
                          .is_split = is_layer,
                          .has_cleaners = is_layer && plasma->config->has_cleaning_fields};
        rp_find_parts(plasma->config, op.parts);
        for (int axis = 0; axis < 3; axis++) {
            op.size[axis] = (int)(block->box.hi[axis] - block->box.lo[axis]);
            op.stride[axis] = block->stride[axis];
            op.axes[axis] = tabulate_damping(plasma, block, axis, is_layer);
            for (int c = 0; c < RP_MOST_FIELDS; c++)
                op.staggered[c] |= (rp_yee_symmetry(grid, c).staggered >> axis & 1U)
                                   << rp_component_along(grid->dims, axis);
        }
        list->ops = rp_reallocate(list->ops, list->count + 1, sizeof op);
        list->ops[list->count++] = op;
    }
}

void rp_release_spectral_damping(const rp_plasma *plasma, const rp_block_op_list *list)
{
    for (int i = 0; i < list->count; i++)
        for (int axis = 0; axis < 3; axis++)
            plasma->run->device->release(plasma->run->device, (void *)list->ops[i].axes[axis]);
    free(list->ops);
}
