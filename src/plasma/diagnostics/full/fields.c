/* fields.c: the table of the fields that a dump can hold. Each is computed on the device and, unless it is
 * raw, averaged to the centres of the output's cells. */
#include "parts.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const rp_plasma *plasma;
    const rp_series *series;
    const rp_plotted_field *field; /* the one being written */
    int component;                 /* from its row of the table */
    rp_work_space space;
    double *current;     /* of an electrostatic run, once it is needed */
    rp_moments *moments; /* once they are needed */
    double *on_host;     /* a copy of the field, if that is on a GPU */
} field_writer;

/* A computed field and its SI unit. It must not lie in the writer's spare array. */
typedef struct {
    rp_component component;
    double unit;
} field_values;

/* The writer's result, as values at the centres of the cells. */
static field_values in_cells(const field_writer *writer, double unit)
{
    return (field_values){{writer->space.result, (1U << writer->plasma->level.mesh->grid.dims) - 1}, unit};
}

static field_values zeros(field_writer *writer)
{
    rp_clear_components(writer->plasma, writer->space.result, 1);
    return in_cells(writer, 1.0);
}

static field_values electromagnetic(field_writer *writer)
{
    const rp_plasma *plasma = writer->plasma;
    const int c = writer->component;
    const bool is_raw = writer->field->is_raw || c >= RP_F;
    return (field_values){is_raw ? rp_total_component(plasma, c) : rp_shown_component(plasma, c),
                          plasma->units.field[c]};
}

static field_values current(field_writer *writer)
{
    const rp_plasma *plasma = writer->plasma;
    const int c = writer->component;
    if (!writer->current && !rp_is_electromagnetic(plasma->config))
        writer->current = rp_present_current(plasma);
    rp_component values = {.staggered = rp_yee_symmetry(&plasma->level.mesh->grid, c).staggered};
    if (plasma->level.current)
        values.values = rp_shown_current(plasma, c, writer->space.result);
    else
        values.values =
            writer->current ? rp_component_of(plasma, writer->current, c) : zeros(writer).component.values;
    return (field_values){values, plasma->units.current};
}

static field_values charge_density(field_writer *writer)
{
    rp_charge_density(writer->plasma, writer->field->species, &writer->space);
    return (field_values){{writer->space.result, 0}, 1.0};
}

static field_values potential(field_writer *writer)
{
    return (field_values){{writer->plasma->level.potential, 0}, writer->plasma->units.potential};
}

/* Of E, which sits as F does, or of B, which sits as G does. */
static field_values divergence(field_writer *writer)
{
    const rp_plasma *plasma = writer->plasma;
    const bool is_magnetic = writer->component == RP_G;
    const rp_component result = {writer->space.result,
                                 rp_yee_symmetry(&plasma->level.mesh->grid, writer->component).staggered};
    rp_stencil stencil = {0};
    rp_add_divergence(&stencil, plasma, is_magnetic, 1.0);
    if (!is_magnetic && plasma->config->solver->divergence_of_e)
        plasma->config->solver->divergence_of_e(plasma, result.values);
    else
        rp_apply_stencil(plasma, &stencil, result.values, rp_even_margin(plasma, 0, 1));
    return (field_values){result,
                          plasma->units.field[is_magnetic ? 3 : 0] / (RP_LIGHT_SPEED * plasma->config->dt)};
}

static field_values moment(field_writer *writer)
{
    if (!writer->moments)
        writer->moments = rp_moments_create(writer->plasma, writer->series);
    field_values values = in_cells(writer, 1.0);
    values.component.values = rp_moment_field(writer->moments, (int)(writer->field - writer->series->fields));
    return values;
}

static void fill_patch(const rp_plasma *plasma, int patch, double value, double *component)
{
    const rp_layout *layout = &plasma->level.mesh->layout;
    RP_SCOPED double *values = rp_allocate_aligned(layout->patch_stride, sizeof *values);
    for (int64_t point = 0; point < layout->patch_stride; point++)
        values[point] = value;
    const int64_t start = rp_field_index(layout, patch, -layout->ghosts, -layout->ghosts, -layout->ghosts);
    plasma->run->device->upload(plasma->run->device, component + start, values,
                                (size_t)layout->patch_stride * sizeof *values);
}

static field_values patch_count(field_writer *writer)
{
    RP_SCOPED double *counts = rp_count_patch_particles(writer->plasma, false);
    for (int patch = 0; patch < writer->plasma->level.mesh->patch_count; patch++)
        fill_patch(writer->plasma, patch, counts[patch], writer->space.result);
    return in_cells(writer, 1.0);
}

static field_values owning_rank(field_writer *writer)
{
    const rp_mesh *mesh = writer->plasma->level.mesh;
    for (int patch = 0; patch < mesh->patch_count; patch++)
        fill_patch(writer->plasma, patch, mesh->rank, writer->space.result);
    return in_cells(writer, 1.0);
}

/* k T = m c^2 var(u) / 3, in eV. */
static field_values temperature(field_writer *writer)
{
    const double mass = writer->plasma->config->species[writer->field->species].mass;
    return (field_values){moment(writer).component,
                          mass * RP_LIGHT_SPEED * RP_LIGHT_SPEED / (3.0 * RP_ELEMENTARY_CHARGE)};
}

/* A name that ends with _ is followed by a species. A quantity without a dimension is a pure number, or has a
 * unit that only the deck's author knows. */
static const struct quantity {
    const char *name;
    field_values (*compute)(field_writer *writer);
    int component;
    rp_dimension dimension;
    bool is_filtered;
} quantities[] = {
    {"Ex", electromagnetic, 0, .dimension = {1, 1, -3, -1}},
    {"Ey", electromagnetic, 1, .dimension = {1, 1, -3, -1}},
    {"Ez", electromagnetic, 2, .dimension = {1, 1, -3, -1}},
    {"Bx", electromagnetic, 3, .dimension = {0, 1, -2, -1}},
    {"By", electromagnetic, 4, .dimension = {0, 1, -2, -1}},
    {"Bz", electromagnetic, 5, .dimension = {0, 1, -2, -1}},
    [RP_PLOT_CURRENT] = {"jx", current, 0, .dimension = {-2, 0, 0, 1}, .is_filtered = true},
    {"jy", current, 1, .dimension = {-2, 0, 0, 1}, .is_filtered = true},
    {"jz", current, 2, .dimension = {-2, 0, 0, 1}, .is_filtered = true},
    [RP_PLOT_RHO] = {"rho", charge_density, .dimension = {-3, 0, 1, 1}, .is_filtered = true},
    {"divE", divergence, RP_F, .dimension = {0, 1, -3, -1}},
    {"divB", divergence, RP_G, .dimension = {-1, 1, -2, -1}},
    {"part_per_cell", .compute = moment},
    {"part_per_grid", .compute = patch_count},
    {"proc_num", .compute = owning_rank},
    {"eb_covered", .compute = zeros}, /* there are no embedded boundaries */
    {"phi", potential, .dimension = {2, 1, -3, -1}},
    {"F", electromagnetic, RP_F, .dimension = {0, 1, -2, -1}},
    {"G", electromagnetic, RP_G, .dimension = {1, 1, -3, -1}},
    {"rho_", charge_density, .dimension = {-3, 0, 1, 1}, .is_filtered = true},
    {"T_", .compute = temperature},
    {"part_per_cell_", .compute = moment},
    {"particle_fields", .compute = moment}, /* the last, which has keys of its own */
};
_Static_assert(RP_LENGTH(quantities) <= RP_MOST_QUANTITIES, "the list of names has room for all");

const int rp_particle_field_quantity = RP_LENGTH(quantities) - 1;

static bool is_per_species(const char *name)
{
    return name[strlen(name) - 1] == '_';
}

bool rp_find_quantity(const char *name, rp_plotted_field *field, const char **species)
{
    for (int i = 0; i < rp_particle_field_quantity; i++) {
        const char *known = quantities[i].name;
        if (is_per_species(known) ? strncmp(name, known, strlen(known)) == 0 : strcmp(name, known) == 0) {
            field->quantity = i;
            *species = is_per_species(known) ? name + strlen(known) : NULL;
            return true;
        }
    }
    return false;
}

int rp_list_quantities(const char *names[RP_MOST_QUANTITIES])
{
    int count = 0;
    for (int i = 0; i < rp_particle_field_quantity; i++)
        if (!is_per_species(quantities[i].name))
            names[count++] = quantities[i].name;
    return count;
}

const char *rp_quantity_name(const rp_plotted_field *field)
{
    return quantities[field->quantity].name;
}

bool rp_is_moment(const rp_plotted_field *field)
{
    return quantities[field->quantity].compute == moment ||
           quantities[field->quantity].compute == temperature;
}

rp_moment_kind rp_moment_kind_of(const rp_plotted_field *field)
{
    if (field->quantity == rp_particle_field_quantity)
        return RP_MOMENT_FUNCTION;
    return quantities[field->quantity].compute == temperature ? RP_MOMENT_MOMENTUM : RP_MOMENT_COUNT;
}

const char *rp_why_absent(const rp_plasma_config *config, const rp_plotted_field *field)
{
    const struct quantity *quantity = &quantities[field->quantity];
    if (quantity->compute == temperature && config->species[field->species].massless)
        return "is not defined for a massless species";
    if (quantity->compute == potential && !config->solver->has_potential)
        return "needs warpx.do_electrostatic = labframe";
    if (quantity->compute == electromagnetic && quantity->component == RP_F && !config->cleans_e)
        return "needs warpx.do_dive_cleaning";
    if (quantity->compute == electromagnetic && quantity->component == RP_G && !config->cleans_b)
        return "needs warpx.do_divb_cleaning";
    return NULL;
}

/* Returns a field in SI units, in the spare array if it must be interpolated: along each axis to the cell's
 * centre, or with coarsening to its high node. As in WarpX, a coarse cell gets a sample of the field, not its
 * mean. */
static const double *centre(const field_writer *writer, field_values values, const rp_region *region,
                            bool is_raw)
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
    if (!averaged && values.unit == 1.0 && start == values.component.values)
        return start;
    rp_field_op op = rp_op_mean(plasma, writer->space.spare, start, averaged, 1);
    op.coefficient[0] = values.unit;
    plasma->kernels->apply(plasma->level.pic, &op, 1);
    return op.out;
}

rp_field_spec rp_describe_field(const rp_plasma_config *config, const rp_series *series,
                                const rp_plotted_field *field, rp_method filter)
{
    const struct quantity *quantity = &quantities[field->quantity];
    return (rp_field_spec){.record = field->record,
                           .component = field->component,
                           .dimension = quantity->dimension,
                           .time_offset = quantity->compute == current && rp_is_electromagnetic(config)
                                              ? -0.5 * config->dt
                                              : 0.0,
                           .smoothing = quantity->is_filtered ? filter : (rp_method){"none", NULL},
                           .region = field->is_raw ? &series->raw_region : &series->region};
}

static void write_field(field_writer *writer, const rp_plotted_field *field, rp_dump *dump)
{
    const rp_plasma *plasma = writer->plasma;
    writer->field = field;
    writer->component = quantities[field->quantity].component;
    const field_values values = quantities[field->quantity].compute(writer);
    char filter_text[RP_FILTER_TEXT];
    rp_field_spec spec = rp_describe_field(plasma->config, writer->series, field,
                                           rp_describe_filter(plasma->config, filter_text));
    spec.nodal = field->is_raw ? ~values.component.staggered : 0;
    const double *centred = centre(writer, values, spec.region, field->is_raw);
    if (writer->on_host)
        plasma->run->device->download(plasma->run->device, writer->on_host, centred,
                                      rp_field_bytes(plasma, 1));
    rp_dump_field(dump, &spec, writer->on_host ? writer->on_host : centred);
}

/* The fields go species by species, since the moments of each are found together. */
void rp_dump_fields(const rp_plasma *plasma, const rp_series *series, rp_dump *dump)
{
    if (series->field_count == 0)
        return;
    rp_device *device = plasma->run->device;
    field_writer writer = {plasma, series, .space = rp_work_space_create(plasma),
                           .on_host =
                               device->is_host ? NULL : rp_allocate_aligned(1, rp_field_bytes(plasma, 1))};
    for (int species = -1; species < plasma->config->species_count; species++)
        for (int i = 0; i < series->field_count; i++)
            if (series->fields[i].species == species)
                write_field(&writer, &series->fields[i], dump);
    free(writer.on_host);
    rp_moments_destroy(writer.moments);
    device->release(device, writer.current);
    rp_work_space_destroy(plasma, &writer.space);
}

static bool deposits_current(const rp_plasma_config *config, const rp_series *series)
{
    for (int i = 0; i < series->field_count; i++)
        if (quantities[series->fields[i].quantity].compute == current && !rp_is_electromagnetic(config))
            return true;
    return false;
}

/* The arrays of the fields, the packed copy of one, and the buffer in which MPI-IO gathers a file. */
rp_memory_need rp_need_of_fields(const rp_memory_inputs *run, const rp_series *series)
{
    if (series->field_count == 0)
        return rp_on_host(0.0);
    const int arrays = RP_WORK_SPACE_ARRAYS + rp_moment_arrays(series) +
                       (deposits_current(run->config, series) ? RP_CURRENT_ARRAYS : 0);
    const double packed = fmin(run->component, (double)RP_DUMP_ROUND_CELLS * sizeof(double));
    const double gathered = run->ranks > 1 ? fmin(32.0 * RP_MIB, run->ranks * run->component) : 0.0;
    const rp_memory_need own = {.on_cpu = arrays * run->component + packed + gathered,
                                .on_gpu = arrays * run->component,
                                .beside_it = run->component + packed + gathered};
    return rp_add_needs(own, rp_exchange_need(run, rp_estimated_deposit_halo(run, 1)));
}
