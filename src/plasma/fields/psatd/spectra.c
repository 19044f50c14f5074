/* spectra.c: laying out the arrays of the spectral solver, and running transforms and ops over them. */
#include "spectra.h"

#include <stdlib.h>
#include <string.h>

enum { DOUBLES_PER_LINE = 8 };

static rp_array_group *add_group(rp_spectra *spectra)
{
    spectra->groups = rp_reallocate(spectra->groups, spectra->group_count + 1, sizeof(rp_array_group));
    spectra->groups[spectra->group_count] = (rp_array_group){0};
    return &spectra->groups[spectra->group_count++];
}

static void lay_out_slabs(rp_spectra *spectra, int components)
{
    const rp_plasma *plasma = spectra->plasma;
    const int64_t *cells = plasma->level.mesh->grid.cells;
    rp_slabs *slabs = spectra->slabs =
        rp_slabs_create(plasma->run->comm, plasma->run->device, plasma->level.mesh->grid.dims,
                        (rp_box){.hi = {cells[0], cells[1], cells[2]}}, NULL, components);
    spectra->count = slabs->holders;
    spectra->blocks = slabs->blocks;
    spectra->points = slabs->points;
    spectra->modes = slabs->modes;
    spectra->component_stride = slabs->component_stride;
    if (plasma->run->comm->rank < slabs->holders) {
        rp_array_group *group = add_group(spectra);
        group->arrays.count = 1;
        spectra->inner_groups = 1;
        rp_tabulate_modes(plasma, cells, slabs->entries, &group->arrays);
    }
}

static rp_transform_spec spec_of(const rp_block *block, int dims)
{
    const rp_box *box = &block->box;
    return (rp_transform_spec){
        .size = {box->hi[0] - box->lo[0], box->hi[1] - box->lo[1], box->hi[2] - box->lo[2]},
        .dims = dims,
        .end_axis = dims,
        .is_fourier = true};
}

static bool takes_in_layer(const rp_spectra *spectra, int64_t index)
{
    const rp_plasma_config *config = spectra->plasma->config;
    RP_EACH_FACE(axis, side, config)
        if (rp_touches_layer(config, &spectra->boxes[index], axis, side))
            return spectra->merges_layers;
    return false;
}

/* Lays out all blocks that have the shape and the role of block `first`. `used` counts each rank's doubles so
 * far. */
static void lay_out_shape(rp_spectra *spectra, int64_t first, int64_t *used)
{
    const rp_plasma *plasma = spectra->plasma;
    const int rank = plasma->level.mesh->rank;
    rp_transform_spec spec = spec_of(&spectra->blocks[first], plasma->level.mesh->grid.dims);
    const int64_t offset = used[rank], spacing = rp_transform_stride(&spec, 3);
    for (rp_block *block = &spectra->blocks[first]; block < spectra->blocks + spectra->count; block++) {
        if (memcmp(spec_of(block, 0).size, spec.size, sizeof spec.size) != 0 ||
            takes_in_layer(spectra, block - spectra->blocks) != takes_in_layer(spectra, first))
            continue;
        block->offset = used[block->rank];
        used[block->rank] += spacing;
        spec.count += block->rank == rank;
        for (int axis = 0; axis < 3; axis++)
            block->stride[axis] = (int)rp_transform_stride(&spec, axis);
    }
    if (spec.count == 0)
        return;
    rp_array_group *group = add_group(spectra);
    *group = (rp_array_group){plasma->run->device->spectral->plan(&spec), {.count = spec.count}, offset};
    rp_tabulate_modes(plasma, spec.size, (rp_box){.hi = {spec.size[0] / 2 + 1, spec.size[1], spec.size[2]}},
                      &group->arrays);
}

static void lay_out_boxes(rp_spectra *spectra, bool of_layers, int components)
{
    const rp_plasma_config *config = spectra->plasma->config;
    const rp_run *run = spectra->plasma->run;
    spectra->merges_layers = rp_merges_layers(config);
    spectra->boxes = rp_list_boxes(config, of_layers, run->comm->size, &spectra->count);
    spectra->blocks = rp_allocate(spectra->count, sizeof(rp_block));
    for (int64_t i = 0; i < spectra->count; i++)
        spectra->blocks[i] =
            (rp_block){rp_array_of_box(config, spectra->boxes[i]), .rank = spectra->boxes[i].rank};
    int64_t *used = rp_allocate(run->comm->size, sizeof *used);
    for (int64_t i = 0; i < spectra->count; i++)
        if (spectra->blocks[i].stride[0] == 0 && !takes_in_layer(spectra, i))
            lay_out_shape(spectra, i, used);
    spectra->inner_groups = spectra->group_count;
    for (int64_t i = 0; i < spectra->count; i++)
        if (spectra->blocks[i].stride[0] == 0)
            lay_out_shape(spectra, i, used);
    spectra->component_stride =
        (rp_divide_up(used[run->comm->rank], DOUBLES_PER_LINE) | 1) * DOUBLES_PER_LINE;
    spectra->points = spectra->modes =
        run->device->allocate(run->device, (size_t)(components * spectra->component_stride) * sizeof(double));
    free(used);
}

rp_spectra *rp_spectra_create(const rp_plasma *plasma, bool of_layers, int components)
{
    rp_spectra *spectra = rp_allocate(1, sizeof *spectra);
    spectra->plasma = plasma;
    if (plasma->config->spectral.is_global)
        lay_out_slabs(spectra, components);
    else
        lay_out_boxes(spectra, of_layers, components);
    return spectra;
}

rp_spectra *rp_view_of_layers(const rp_spectra *domain)
{
    const rp_plasma_config *config = domain->plasma->config;
    rp_spectra *view = rp_allocate(1, sizeof *view);
    *view = *domain;
    view->is_view = true;
    view->group_count -= domain->inner_groups;
    view->groups = view->group_count ? domain->groups + domain->inner_groups : NULL;
    view->boxes = rp_list_boxes(config, true, domain->plasma->run->comm->size, &view->count);
    view->blocks = rp_allocate(view->count, sizeof(rp_block));
    for (int64_t i = 0; i < view->count; i++)
        view->blocks[i] = domain->blocks[rp_box_in_column(config, view->boxes[i].column)];
    return view;
}

static void release_arrays(const rp_spectra *spectra)
{
    rp_device *device = spectra->plasma->run->device;
    for (int i = 0; i < spectra->group_count; i++) {
        device->spectral->destroy(spectra->groups[i].transform);
        rp_release_modes(spectra->plasma, &spectra->groups[i].arrays);
    }
    device->release(device, spectra->slabs ? NULL : spectra->points);
    free(spectra->groups);
}

void rp_spectra_destroy(rp_spectra *spectra)
{
    if (!spectra)
        return;
    if (!spectra->is_view)
        release_arrays(spectra);
    if (!spectra->slabs)
        free(spectra->blocks);
    rp_slabs_destroy(spectra->slabs);
    free(spectra->boxes);
    free(spectra);
}

void rp_spectra_transform(const rp_spectra *spectra, bool forward, int first_component, int count)
{
    if (spectra->slabs)
        rp_slabs_transform(spectra->slabs, forward, first_component, count);
    for (int i = 0; !spectra->slabs && i < spectra->group_count; i++)
        spectra->plasma->run->device->spectral->run(
            spectra->groups[i].transform, forward,
            spectra->modes + first_component * spectra->component_stride + spectra->groups[i].offset, count,
            spectra->component_stride);
}

void rp_spectra_apply(const rp_spectra *spectra, const rp_mode_op *op)
{
    const rp_slabs *slabs = spectra->slabs;
    for (const rp_array_group *group = spectra->groups; group < spectra->groups + spectra->group_count;
         group++) {
        rp_mode_arrays arrays = group->arrays;
        arrays.modes = spectra->modes + group->offset;
        arrays.component_stride = spectra->component_stride;
        const rp_transform *last = !slabs ? group->transform : slabs->along ? slabs->along : slabs->across;
        spectra->plasma->run->device->spectral->apply_to_modes(last, &arrays, op);
    }
}
