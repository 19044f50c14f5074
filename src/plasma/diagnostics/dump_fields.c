/* dump_fields.c: the mesh records of a dump. Each is computed on the device and averaged to cell centres. */
#include "diagnostics.h"

#include <stdlib.h>

typedef struct {
    const rp_plasma *plasma;
    double *first, *second; /* work space of one component each */
} field_writer;

/* A component that is ready to be centred. It is not in the writer's second work space. */
typedef struct {
    rp_component component;
    double unit;
} field_values;

static unsigned all_axes(const rp_plasma *plasma)
{
    return (1U << plasma->mesh->grid.dims) - 1;
}

static void clear(const rp_plasma *plasma, double *component)
{
    plasma->run->device->zero(plasma->run->device, component, rp_field_bytes(plasma, 1));
}

static field_values zeros(const field_writer *writer)
{
    clear(writer->plasma, writer->first);
    return (field_values){{writer->first, 0}, 1.0};
}

/* From the second work space into the first. */
static void sum_deposits(const field_writer *writer, rp_symmetry symmetry)
{
    const rp_plasma *plasma = writer->plasma;
    const rp_halo halo = rp_deposit_halo(plasma->config, 1, &symmetry);
    rp_exchange *exchange = rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->mesh, &halo);
    rp_exchange_run(exchange, writer->first, writer->second);
    rp_exchange_destroy(exchange);
}

/* Of one species, or if that is -1 of all that deposit. Image charges make it odd at a wall. */
static field_values charge_density(field_writer *writer, int only_species)
{
    const rp_plasma *plasma = writer->plasma;
    const rp_plasma_config *config = plasma->config;
    if (config->species_count == 0)
        return zeros(writer);
    clear(plasma, writer->second);
    for (int species = 0; species < config->species_count; species++)
        if (only_species < 0 ? config->species[species].deposits : species == only_species)
            plasma->kernels->deposit_charge(plasma->pic, species,
                                            config->species[species].charge / plasma->units.cell_volume,
                                            writer->second);
    sum_deposits(writer, rp_deposit_symmetry(config, 0));
    rp_field_op ops[RP_MAX_FILTER_OPS];
    plasma->kernels->apply(plasma->pic, ops, rp_filter_ops(plasma, 1, &writer->first, &writer->second, ops));
    return (field_values){{writer->first, 0}, 1.0};
}

static field_values particle_count(const field_writer *writer)
{
    const rp_plasma *plasma = writer->plasma;
    if (plasma->config->species_count == 0)
        return zeros(writer);
    clear(plasma, writer->second);
    for (int species = 0; species < plasma->config->species_count; species++)
        plasma->kernels->deposit_count(plasma->pic, species, writer->second);
    sum_deposits(writer, (rp_symmetry){.staggered = all_axes(plasma)});
    return (field_values){{writer->first, all_axes(plasma)}, 1.0};
}

static field_values divergence(const field_writer *writer, bool magnetic)
{
    const rp_plasma *plasma = writer->plasma;
    rp_field_op op = rp_op_divergence_of(plasma, writer->first, magnetic);
    rp_op_grow(plasma, &op, 0, magnetic ? 0 : 1);
    plasma->kernels->apply(plasma->pic, &op, 1);
    return (field_values){{writer->first, magnetic ? all_axes(plasma) : 0},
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

/* Into the second work space, in SI units. */
static void centre(const field_writer *writer, field_values values)
{
    const rp_plasma *plasma = writer->plasma;
    rp_field_op op = rp_op_mean(plasma, writer->second, values.component.values,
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
    field_writer writer = {plasma, rp_field_allocate(plasma, 1), rp_field_allocate(plasma, 1)};
    double *on_host = device->is_host ? NULL : rp_allocate_aligned(1, rp_field_bytes(plasma, 1));
    for (int field = 0; field < diagnostic->field_count; field++) {
        centre(&writer, compute(&writer, diagnostic->fields[field]));
        if (on_host)
            device->download(device, on_host, writer.second, rp_field_bytes(plasma, 1));
        write_field(plasma, diagnostic->fields[field], filter, on_host ? on_host : writer.second, dump);
    }
    free(on_host);
    device->release(device, writer.first);
    device->release(device, writer.second);
}
