/* gather.c: the fields that particles gather: with the uniform background, and moved onto the nodes. */
#include "plasma/module.h"

#include "rapidity/physics/pic/probe.h"

#include <string.h>

rp_margin rp_gather_margin(const rp_plasma *plasma, int order)
{
    return rp_even_margin(plasma, order / 2 + (plasma->config->gather == RP_GATHER_STAGGERED ? 1 : 0),
                          (order + 1) / 2);
}

/* Interpolates a component to the nodes, one axis at a time. The first of two passes also covers the ghosts
 * that the second reads. */
static void centre_component(const rp_plasma *plasma, int component, rp_margin margin)
{
    const int *orders = plasma->config->field_centring;
    rp_component from = rp_total_component(plasma, component);
    double *result = rp_component_of(plasma, plasma->level.nodal_fields, component);
    while (from.staggered) {
        const int axis = __builtin_ctz(from.staggered);
        from.staggered &= from.staggered - 1;
        rp_margin covered = margin;
        if (from.staggered) {
            const int next = __builtin_ctz(from.staggered);
            covered.below[next] += orders[next] / 2;
            covered.above[next] += orders[next] / 2 - 1;
        }
        rp_stencil stencil = {0};
        rp_add_centring(&stencil, plasma, from.values - plasma->level.mesh->layout.stride[axis], axis,
                        orders[axis]);
        from.values = from.staggered ? plasma->level.centring_buffer : result;
        rp_apply_stencil(plasma, &stencil, from.values, covered);
    }
}

void rp_start_total_fields(const rp_plasma *plasma)
{
    if (plasma->level.total_fields)
        rp_fill(plasma, rp_component_of(plasma, plasma->level.total_fields, 6), 1.0, rp_unbounded_box());
}

/* A uniform field solves Maxwell's equations by itself, so the solver advances only the rest. An absorbing
 * face would take it for a wave, and let it out. */
static void add_background(const rp_plasma *plasma)
{
    const int ghosts = plasma->level.mesh->layout.ghosts;
    for (int c = 0; c < 6; c++) {
        rp_stencil stencil = {{{rp_field_component(plasma, c).values, 1.0}}, 1};
        rp_add_tap(&stencil, rp_component_of(plasma, plasma->level.total_fields, 6),
                   plasma->config->background[c] / plasma->units.field[c]);
        rp_apply_stencil(plasma, &stencil, rp_total_component(plasma, c).values,
                         rp_even_margin(plasma, ghosts, ghosts));
    }
}

void rp_update_gather_fields(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    if (plasma->level.total_fields)
        add_background(plasma);
    if (!plasma->level.nodal_fields)
        return;
    rp_margin margin = rp_gather_margin(plasma, (int)rp_max(config->order, config->output_order));
    if (config->has_nci_filter) {
        margin.below[config->grid.dims - 1] += RP_NCI_FILTER_REACH;
        margin.above[config->grid.dims - 1] += RP_NCI_FILTER_REACH;
    }
    rp_field_op ops[6];
    int count = 0;
    for (int c = 0; c < (plasma->model.lacks_b ? 3 : 6); c++) {
        const rp_component from = rp_total_component(plasma, c);
        if (plasma->level.centring_buffer && from.staggered) {
            centre_component(plasma, c, margin);
            continue;
        }
        ops[count] = rp_op_mean(plasma, rp_component_of(plasma, plasma->level.nodal_fields, c), from.values,
                                from.staggered, -1);
        memcpy(ops[count].below, margin.below, sizeof margin.below);
        memcpy(ops[count++].above, margin.above, sizeof margin.above);
    }
    plasma->kernels->apply(plasma->level.pic, ops, count);
}

rp_component rp_total_component(const rp_plasma *plasma, int component)
{
    return (rp_component){rp_component_of(plasma, rp_total_fields(plasma), component),
                          rp_yee_symmetry(&plasma->level.mesh->grid, component).staggered};
}

unsigned rp_gather_staggering(const rp_plasma *plasma, int component)
{
    return plasma->level.nodal_fields ? 0 : rp_yee_symmetry(&plasma->level.mesh->grid, component).staggered;
}

double *rp_interpolate_fields(const rp_plasma *plasma, int order, rp_gather gather, int64_t count,
                              const rp_probe_site *sites)
{
    const rp_mesh *mesh = plasma->level.mesh;
    rp_probe probe = {
        .dims = mesh->grid.dims, .order = order, .gather = gather, .count = count, .sites = sites};
    memcpy(probe.stride, mesh->layout.stride, sizeof probe.stride);
    for (int c = 0; c < 6; c++)
        probe.components[c] = (rp_component){rp_component_of(plasma, rp_gather_fields(plasma), c),
                                             rp_gather_staggering(plasma, c)};
    double *values = rp_allocate(6 * count, sizeof *values);
    plasma->kernels->probe(plasma->level.pic, &probe, values);
    for (int64_t i = 0; i < 6 * count; i++)
        values[i] *= plasma->units.field[i % 6];
    return values;
}
