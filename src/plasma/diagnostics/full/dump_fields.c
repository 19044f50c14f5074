/* dump_fields.c: the mesh records of a dump. Each is computed on the device and, unless it is raw,
 * averaged to the centres of the output's cells. */
#include "plasma/diagnostics/derived_fields.h"
#include "plasma/diagnostics/diagnostics.h"
#include "plasma/window/window.h"

#include "rapidity/constants.h"

#include <stdlib.h>

typedef struct {
    const rp_plasma *plasma;
    rp_work_space space;
    double *current; /* of an electrostatic run, once it is needed */
} field_writer;

/* A component that is ready to be centred. It is not in the writer's spare work space. */
typedef struct {
    rp_component component;
    double unit;
} field_values;

static unsigned all_axes(const rp_plasma *plasma)
{
    return (1U << plasma->level.mesh->grid.dims) - 1;
}

static double *zeros(const field_writer *writer)
{
    rp_clear_components(writer->plasma, writer->space.result, 1);
    return writer->space.result;
}

static field_values charge_density(field_writer *writer, int only_species)
{
    rp_charge_density(writer->plasma, only_species, &writer->space);
    return (field_values){{writer->space.result, 0}, 1.0};
}

static field_values divergence(const field_writer *writer, bool magnetic)
{
    const rp_plasma *plasma = writer->plasma;
    const rp_component result = {
        writer->space.result, rp_yee_symmetry(&plasma->level.mesh->grid, magnetic ? RP_G : RP_F).staggered};
    rp_stencil stencil = {0};
    rp_add_divergence(&stencil, plasma, magnetic, 1.0);
    if (!magnetic && plasma->config->solver->divergence_of_e)
        plasma->config->solver->divergence_of_e(plasma, result.values);
    else
        rp_apply_stencil(plasma, &stencil, result.values, rp_even_margin(plasma, 0, 1));
    return (field_values){result,
                          plasma->units.field[magnetic ? 3 : 0] / (RP_LIGHT_SPEED * plasma->config->dt)};
}

static field_values electromagnetic(const rp_plasma *plasma, int c, bool is_raw)
{
    const rp_component felt = {rp_component_of(plasma, rp_gather_fields(plasma), c),
                               rp_gather_staggering(plasma, c)};
    return (field_values){is_raw ? rp_total_component(plasma, c) : felt, plasma->units.field[c]};
}

static field_values current(field_writer *writer, int c)
{
    const rp_plasma *plasma = writer->plasma;
    if (!writer->current && !rp_is_electromagnetic(plasma->config))
        writer->current = rp_present_current(plasma);
    double *values = plasma->level.current ? rp_shown_current(plasma, c, writer->space.result)
                     : writer->current     ? rp_component_of(plasma, writer->current, c)
                                           : zeros(writer);
    return (field_values){{values, rp_yee_symmetry(&plasma->level.mesh->grid, c).staggered},
                          plasma->units.current};
}

static field_values in_cells(const field_writer *writer, const rp_plotted_field *field)
{
    const rp_plasma *plasma = writer->plasma;
    double unit = 1.0;
    switch (field->kind) {
    case RP_PLOT_PARTICLE_COUNT:
        rp_particle_count(plasma, -1, &writer->space);
        break;
    case RP_PLOT_SPECIES_COUNT:
        rp_particle_count(plasma, field->index, &writer->space);
        break;
    case RP_PLOT_PATCH_COUNT:
        rp_patch_particle_count(plasma, &writer->space);
        break;
    case RP_PLOT_RANK:
        rp_owning_rank(plasma, &writer->space);
        break;
    case RP_PLOT_TEMPERATURE: /* in eV, by equipartition */
        rp_momentum_variance(plasma, field->index, &writer->space);
        unit = plasma->config->species[field->index].mass * RP_LIGHT_SPEED * RP_LIGHT_SPEED /
               (3.0 * RP_ELEMENTARY_CHARGE);
        break;
    case RP_PLOT_MOMENT:
        rp_particle_moment(plasma, field, &writer->space);
        break;
    default: /* no cell is covered, since there are no embedded boundaries */
        zeros(writer);
    }
    return (field_values){{writer->space.result, all_axes(plasma)}, unit};
}

static field_values compute(field_writer *writer, const rp_plotted_field *field)
{
    switch (field->kind) {
    case RP_PLOT_E:
        return electromagnetic(writer->plasma, field->index, field->is_raw);
    case RP_PLOT_B:
        return electromagnetic(writer->plasma, 3 + field->index, field->is_raw);
    case RP_PLOT_CURRENT:
        return current(writer, field->index);
    case RP_PLOT_CHARGE:
        return charge_density(writer, -1);
    case RP_PLOT_SPECIES_CHARGE:
        return charge_density(writer, field->index);
    case RP_PLOT_POTENTIAL:
        return (field_values){{writer->plasma->level.potential, 0}, writer->plasma->units.potential};
    case RP_PLOT_F:
        return electromagnetic(writer->plasma, RP_F, true);
    case RP_PLOT_G:
        return electromagnetic(writer->plasma, RP_G, true);
    case RP_PLOT_DIV_E:
    case RP_PLOT_DIV_B:
        return divergence(writer, field->kind == RP_PLOT_DIV_B);
    default:
        return in_cells(writer, field);
    }
}

/* Into the spare work space, in SI units: along each axis to the cell's centre, or with coarsening to its
 * high node. That samples the field as WarpX does; it is no mean over the coarse cell. */
static void centre(const field_writer *writer, field_values values, const rp_region *region, bool is_raw)
{
    const rp_plasma *plasma = writer->plasma;
    const double *start = values.component.values;
    unsigned averaged = 0;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims && !is_raw; axis++) {
        const bool is_staggered = values.component.staggered >> axis & 1U, to_node = region->ratio[axis] > 1;
        if (is_staggered == to_node)
            averaged |= 1U << axis;
        else if (to_node)
            start += plasma->level.mesh->layout.stride[axis];
    }
    rp_field_op op = rp_op_mean(plasma, writer->space.spare, start, averaged, 1);
    op.coefficient[0] = values.unit;
    plasma->kernels->apply(plasma->level.pic, &op, 1);
}

/* Those that are not listed are pure numbers, or have a unit that only the deck's author knows. */
static const struct {
    rp_dimension dimension;
    bool is_filtered;
} descriptions[RP_PLOT_MOMENT + 1] = {
    [RP_PLOT_E] = {{1, 1, -3, -1}, false},
    [RP_PLOT_B] = {{0, 1, -2, -1}, false},
    [RP_PLOT_CURRENT] = {{-2, 0, 0, 1}, true},
    [RP_PLOT_CHARGE] = {{-3, 0, 1, 1}, true},
    [RP_PLOT_SPECIES_CHARGE] = {{-3, 0, 1, 1}, true},
    [RP_PLOT_POTENTIAL] = {{2, 1, -3, -1}, false},
    [RP_PLOT_F] = {{0, 1, -2, -1}, false},
    [RP_PLOT_G] = {{1, 1, -3, -1}, false},
    [RP_PLOT_DIV_E] = {{0, 1, -3, -1}, false},
    [RP_PLOT_DIV_B] = {{-1, 1, -2, -1}, false},
};

rp_field_spec rp_describe_field(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic,
                                const rp_plotted_field *field, rp_method filter)
{
    return (rp_field_spec){
        .record = field->record,
        .component = field->component,
        .dimension = descriptions[field->kind].dimension,
        .time_offset = field->kind == RP_PLOT_CURRENT && rp_is_electromagnetic(plasma->config)
                           ? -0.5 * plasma->config->dt
                           : 0.0,
        .smoothing = descriptions[field->kind].is_filtered ? filter : (rp_method){"none", NULL},
        .region = field->is_raw ? &diagnostic->raw_region : &diagnostic->region};
}

void rp_dump_plasma_fields(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, rp_method filter,
                           rp_dump *dump)
{
    if (diagnostic->field_count == 0)
        return;
    rp_device *device = plasma->run->device;
    field_writer writer = {plasma, rp_work_space_create(plasma), NULL};
    double *on_host = device->is_host ? NULL : rp_allocate_aligned(1, rp_field_bytes(plasma, 1));
    for (int i = 0; i < diagnostic->field_count; i++) {
        const rp_plotted_field *field = &diagnostic->fields[i];
        const field_values values = compute(&writer, field);
        rp_field_spec spec = rp_describe_field(plasma, diagnostic, field, filter);
        spec.nodal = field->is_raw ? ~values.component.staggered : 0;
        centre(&writer, values, spec.region, field->is_raw);
        if (on_host)
            device->download(device, on_host, writer.space.spare, rp_field_bytes(plasma, 1));
        rp_dump_field(dump, &spec, on_host ? on_host : writer.space.spare);
    }
    free(on_host);
    device->release(device, writer.current);
    rp_work_space_destroy(plasma, &writer.space);
}
