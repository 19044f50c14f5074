/* dump_fields.c: the mesh records of a dump. Each is computed on the device and averaged to cell centres. */
#include "derived_fields.h"
#include "diagnostics.h"

#include <stdlib.h>

typedef struct {
    const rp_plasma *plasma;
    rp_work_space space;
} field_writer;

/* A component that is ready to be centred. It is not in the writer's spare work space. */
typedef struct {
    rp_component component;
    double unit;
} field_values;

static unsigned all_axes(const rp_plasma *plasma)
{
    return (1U << plasma->mesh->grid.dims) - 1;
}

static field_values zeros(const field_writer *writer)
{
    rp_clear_component(writer->plasma, writer->space.result);
    return (field_values){{writer->space.result, 0}, 1.0};
}

static field_values charge_density(field_writer *writer, int only_species)
{
    rp_charge_density(writer->plasma, only_species, &writer->space);
    return (field_values){{writer->space.result, 0}, 1.0};
}

static field_values particle_count(const field_writer *writer)
{
    rp_particle_count(writer->plasma, &writer->space);
    return (field_values){{writer->space.result, all_axes(writer->plasma)}, 1.0};
}

static field_values divergence(const field_writer *writer, bool magnetic)
{
    const rp_plasma *plasma = writer->plasma;
    rp_field_op op = rp_op_divergence_of(plasma, writer->space.result, magnetic);
    rp_op_grow(plasma, &op, 0, magnetic ? 0 : 1);
    plasma->kernels->apply(plasma->pic, &op, 1);
    return (field_values){{writer->space.result, magnetic ? all_axes(plasma) : 0},
                          plasma->units.field[magnetic ? 3 : 0]};
}

static field_values felt_field(const rp_plasma *plasma, int c)
{
    return (field_values){{rp_component_of(plasma, rp_felt_fields(plasma), c), rp_felt_staggering(plasma, c)},
                          plasma->units.field[c]};
}

static field_values compute(field_writer *writer, rp_plotted_field field)
{
    const rp_plasma *plasma = writer->plasma;
    switch (field.kind) {
    case RP_PLOT_E:
        return felt_field(plasma, field.index);
    case RP_PLOT_B:
        return felt_field(plasma, 3 + field.index);
    case RP_PLOT_CURRENT:
        if (!plasma->current)
            return zeros(writer);
        return (field_values){{rp_component_of(plasma, plasma->current, field.index),
                               rp_yee_symmetry(&plasma->mesh->grid, field.index).staggered},
                              plasma->units.current};
    case RP_PLOT_CHARGE:
        return charge_density(writer, -1);
    case RP_PLOT_SPECIES_CHARGE:
        return charge_density(writer, field.index);
    case RP_PLOT_PARTICLE_COUNT:
        return particle_count(writer);
    default:
        return divergence(writer, field.kind == RP_PLOT_DIV_B);
    }
}

/* Into the spare work space, in SI units. */
static void centre(const field_writer *writer, field_values values)
{
    const rp_plasma *plasma = writer->plasma;
    rp_field_op op = rp_op_mean(plasma, writer->space.spare, values.component.values,
                                all_axes(plasma) & ~values.component.staggered, 1);
    op.coefficient[0] = values.unit;
    plasma->kernels->apply(plasma->pic, &op, 1);
}

static const struct {
    const char *record;
    rp_dimension dimension;
    bool is_vector, is_filtered;
} descriptions[] = {
    [RP_PLOT_E] = {"E", {1, 1, -3, -1}, true, false},
    [RP_PLOT_B] = {"B", {0, 1, -2, -1}, true, false},
    [RP_PLOT_CURRENT] = {"j", {-2, 0, 0, 1}, true, true},
    [RP_PLOT_CHARGE] = {"rho", {-3, 0, 1, 1}, false, true},
    [RP_PLOT_SPECIES_CHARGE] = {"rho_", {-3, 0, 1, 1}, false, true},
    [RP_PLOT_DIV_E] = {"divE", {0, 1, -3, -1}, false, false},
    [RP_PLOT_DIV_B] = {"divB", {-1, 1, -2, -1}, false, false},
    [RP_PLOT_PARTICLE_COUNT] = {"part_per_cell", {0, 0, 0, 0}, false, false},
};

static void write_field(const rp_plasma *plasma, rp_plotted_field field, rp_method filter,
                        const double *values, rp_dump *dump)
{
    static const char *const axis_names[3] = {"x", "y", "z"};
    const char *species =
        field.kind == RP_PLOT_SPECIES_CHARGE ? plasma->config->species[field.index].name : "";
    char *record = rp_format("%s%s", descriptions[field.kind].record, species);
    const rp_field_spec spec = {
        .record = record,
        .component = descriptions[field.kind].is_vector ? axis_names[field.index] : NULL,
        .dimension = descriptions[field.kind].dimension,
        .time_offset = field.kind == RP_PLOT_CURRENT ? -0.5 * plasma->config->dt : 0.0,
        .smoothing = descriptions[field.kind].is_filtered ? filter : (rp_method){"none", NULL}};
    rp_dump_field(dump, &spec, values);
    free(record);
}

void rp_dump_plasma_fields(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, rp_method filter,
                           rp_dump *dump)
{
    if (diagnostic->field_count == 0)
        return;
    rp_device *device = plasma->run->device;
    field_writer writer = {plasma, rp_work_space_create(plasma)};
    double *on_host = device->is_host ? NULL : rp_allocate_aligned(1, rp_field_bytes(plasma, 1));
    for (int field = 0; field < diagnostic->field_count; field++) {
        centre(&writer, compute(&writer, diagnostic->fields[field]));
        if (on_host)
            device->download(device, on_host, writer.space.spare, rp_field_bytes(plasma, 1));
        write_field(plasma, diagnostic->fields[field], filter, on_host ? on_host : writer.space.spare, dump);
    }
    free(on_host);
    rp_work_space_destroy(plasma, &writer.space);
}
