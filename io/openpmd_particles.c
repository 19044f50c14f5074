/* openpmd_particles.c: particle records and particlePatches. */
#include "dump.h"

#include <stdlib.h>
#include <string.h>

enum { OBJECTS_PER_SPECIES = 32, PATCH_COLUMNS = 8 };

/* ED-PIC: a record times weight^power belongs to the macroparticle, unless it is macro-weighted already. */
typedef struct {
    const char *name;
    rp_dimension dimension;
    double weighting_power;
    uint32_t macro_weighted;
} record_kind;

static const record_kind position = {.name = "position", .dimension = {.length = 1}};
static const record_kind position_offset = {.name = "positionOffset", .dimension = {.length = 1}};
static const record_kind momentum = {
    .name = "momentum", .dimension = {.length = 1, .mass = 1, .time = -1}, .weighting_power = 1};
static const record_kind weighting = {.name = "weighting", .weighting_power = 1, .macro_weighted = 1};
static const record_kind charge = {
    .name = "charge", .dimension = {.time = 1, .current = 1}, .weighting_power = 1};
static const record_kind mass = {.name = "mass", .dimension = {.mass = 1}, .weighting_power = 1};
static const record_kind identity = {.name = "id"};

static const char *const component_names[3] = {"x", "y", "z"};

static hid_t describe(rp_dump *dump, hid_t record, const record_kind *kind)
{
    rp_dump_describe_record(dump, record, kind->dimension, 0.0);
    rp_hdf_set_real(&dump->file, record, "weightingPower", kind->weighting_power);
    rp_hdf_set_scalar(&dump->file, record, "macroWeighted", H5T_NATIVE_UINT32, &kind->macro_weighted);
    return record;
}

static hid_t create_vector(rp_dump *dump, hid_t species, const record_kind *kind)
{
    return describe(dump, rp_hdf_group(&dump->file, species, kind->name), kind);
}

static hid_t create_column(rp_dump *dump, hid_t parent, const char *name, hid_t type, int64_t length)
{
    const hsize_t shape = (hsize_t)length;
    const hid_t column = rp_hdf_dataset(&dump->file, parent, name, type, 1, &shape);
    rp_hdf_set_real(&dump->file, column, "unitSI", 1.0);
    return column;
}

static hid_t create_constant(rp_dump *dump, hid_t parent, const char *name, double value, int64_t length)
{
    const uint64_t shape = (uint64_t)length;
    const hid_t constant = rp_hdf_group(&dump->file, parent, name);
    rp_hdf_set_real(&dump->file, constant, "value", value);
    rp_hdf_set_array(&dump->file, constant, "shape", H5T_NATIVE_UINT64, 1, &shape);
    rp_hdf_set_real(&dump->file, constant, "unitSI", 1.0);
    return constant;
}

static void write_constant_record(rp_dump *dump, hid_t species, const record_kind *kind, double value,
                                  int64_t length)
{
    const hid_t record = create_constant(dump, species, kind->name, value, length);
    rp_hdf_release(&dump->file, describe(dump, record, kind));
}

static bool is_missing_axis(const rp_dump *dump, int column)
{
    const int dims = dump->mesh->grid.dims;
    for (int axis = dims; axis < 3; axis++)
        if (column == RP_COLUMN_POSITION + rp_component_along(dims, axis))
            return true;
    return false;
}

static bool is_stored(const rp_dump *dump, const rp_species_spec *spec, int column)
{
    return spec->wanted[column] && !is_missing_axis(dump, column);
}

static bool has_vector(const rp_dump *dump, const rp_species_spec *spec, int first_column)
{
    return is_stored(dump, spec, first_column) || is_stored(dump, spec, first_column + 1) ||
           is_stored(dump, spec, first_column + 2);
}

static void create_positions(rp_dump *dump, hid_t species, const rp_species_spec *spec)
{
    const hid_t record = create_vector(dump, species, &position);
    const hid_t offset = create_vector(dump, species, &position_offset);
    for (int component = 0; component < 3; component++) {
        const char *name = component_names[component];
        const int column = RP_COLUMN_POSITION + component;
        if (is_missing_axis(dump, column))
            rp_hdf_release(&dump->file, create_constant(dump, record, name, 0.0, spec->total));
        else if (spec->wanted[column])
            dump->columns[column] = create_column(dump, record, name, H5T_NATIVE_DOUBLE, spec->total);
        else
            continue;
        rp_hdf_release(&dump->file, create_constant(dump, offset, name, 0.0, spec->total));
    }
    rp_hdf_release(&dump->file, offset);
    rp_hdf_release(&dump->file, record);
}

static void create_momenta(rp_dump *dump, hid_t species, const rp_species_spec *spec)
{
    const hid_t record = create_vector(dump, species, &momentum);
    for (int component = 0; component < 3; component++)
        if (spec->wanted[RP_COLUMN_MOMENTUM + component])
            dump->columns[RP_COLUMN_MOMENTUM + component] =
                create_column(dump, record, component_names[component], H5T_NATIVE_DOUBLE, spec->total);
    rp_hdf_release(&dump->file, record);
}

static void create_records(rp_dump *dump, hid_t species, const rp_species_spec *spec)
{
    if (has_vector(dump, spec, RP_COLUMN_POSITION))
        create_positions(dump, species, spec);
    if (has_vector(dump, spec, RP_COLUMN_MOMENTUM))
        create_momenta(dump, species, spec);
    if (spec->wanted[RP_COLUMN_WEIGHT]) {
        const hid_t weights = create_column(dump, species, weighting.name, H5T_NATIVE_DOUBLE, spec->total);
        dump->columns[RP_COLUMN_WEIGHT] = describe(dump, weights, &weighting);
    }
    dump->ids = create_column(dump, species, identity.name, H5T_NATIVE_UINT64, spec->total);
    describe(dump, dump->ids, &identity);
    write_constant_record(dump, species, &charge, spec->charge, spec->total);
    write_constant_record(dump, species, &mass, spec->mass, spec->total);
}

static void create_extras(rp_dump *dump, hid_t species, const rp_species_spec *spec)
{
    dump->extra_count = spec->extra_count;
    dump->extras = rp_allocate(spec->extra_count, sizeof *dump->extras);
    hid_t vector = H5I_INVALID_HID;
    for (int i = 0; i < spec->extra_count; i++) {
        const rp_extra_column *extra = &spec->extras[i];
        const record_kind kind = {.name = extra->record, .dimension = extra->dimension};
        const hid_t type = extra->is_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
        if (extra->component && (i == 0 || strcmp(extra->record, extra[-1].record) != 0)) {
            rp_hdf_release(&dump->file, vector);
            vector = create_vector(dump, species, &kind);
        }
        const hid_t column =
            extra->component
                ? create_column(dump, vector, extra->component, type, spec->total)
                : describe(dump, create_column(dump, species, extra->record, type, spec->total), &kind);
        dump->extras[i] = (struct rp_open_column){column, extra->is_integer};
    }
    rp_hdf_release(&dump->file, vector);
}

/* Rank 0 writes the 8-byte member that lies `member` bytes into each patch. */
static hid_t write_patch_column(rp_dump *dump, hid_t parent, const char *name, hid_t type,
                                const rp_species_spec *spec, size_t member)
{
    const int64_t count = dump->file.comm->rank == 0 ? spec->patch_count : 0;
    RP_SCOPED uint64_t *words = rp_allocate(count, sizeof *words);
    for (int64_t patch = 0; patch < count; patch++)
        memcpy(&words[patch], (const char *)&spec->patches[patch] + member, sizeof *words);
    const hid_t column = create_column(dump, parent, name, type, spec->patch_count);
    rp_hdf_write_range(&dump->file, column, type, 0, count, words);
    return column;
}

static void write_patch_counts(rp_dump *dump, hid_t patches, const char *name, const rp_species_spec *spec,
                               size_t member)
{
    const hid_t record = write_patch_column(dump, patches, name, H5T_NATIVE_UINT64, spec, member);
    rp_dump_describe_record(dump, record, (rp_dimension){0}, 0.0);
    rp_hdf_release(&dump->file, record);
}

static void write_patch_lengths(rp_dump *dump, hid_t patches, const char *name, const rp_species_spec *spec,
                                size_t member)
{
    const hid_t record = rp_hdf_group(&dump->file, patches, name);
    rp_dump_describe_record(dump, record, position.dimension, 0.0);
    for (int component = 0; component < 3; component++) {
        const hid_t column = write_patch_column(dump, record, component_names[component], H5T_NATIVE_DOUBLE,
                                                spec, member + component * sizeof(double));
        rp_hdf_release(&dump->file, column);
    }
    rp_hdf_release(&dump->file, record);
}

static void write_patches(rp_dump *dump, hid_t species, const rp_species_spec *spec)
{
    const hid_t patches = rp_hdf_group(&dump->file, species, "particlePatches");
    write_patch_counts(dump, patches, "numParticles", spec, offsetof(rp_particle_patch, count));
    write_patch_counts(dump, patches, "numParticlesOffset", spec, offsetof(rp_particle_patch, first));
    write_patch_lengths(dump, patches, "offset", spec, offsetof(rp_particle_patch, offset));
    write_patch_lengths(dump, patches, "extent", spec, offsetof(rp_particle_patch, extent));
    rp_hdf_release(&dump->file, patches);
}

static void describe_species(rp_hdf *file, hid_t species, const rp_species_spec *spec)
{
    rp_hdf_set_real(file, species, "particleShape", spec->shape);
    rp_hdf_set_text(file, species, "currentDeposition", spec->deposition);
    rp_hdf_set_text(file, species, "particlePush", spec->push);
    rp_hdf_set_text(file, species, "particleInterpolation", spec->interpolation);
    rp_hdf_set_text(file, species, "particleSmoothing", "none");
    if (spec->sampled_share > 0.0 && spec->sampled_share < 1.0)
        rp_hdf_set_real(file, species, "sampledShare", spec->sampled_share);
    if (spec->is_filtered)
        rp_hdf_set_scalar(file, species, "filtered", H5T_NATIVE_UINT32, &(uint32_t){1});
}

static int64_t species_bytes(const rp_dump *dump, const rp_species_spec *spec)
{
    int64_t words = spec->total * (1 + spec->extra_count) + PATCH_COLUMNS * spec->patch_count;
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        words += is_stored(dump, spec, column) ? spec->total : 0;
    return words * (int64_t)sizeof(double);
}

void rp_dump_species(rp_dump *dump, const rp_species_spec *spec)
{
    rp_dump_end_species(dump);
    if (!rp_hdf_reserve(&dump->file, OBJECTS_PER_SPECIES + 2 * spec->extra_count, species_bytes(dump, spec)))
        return;
    const hid_t species = rp_hdf_group(&dump->file, dump->particles, spec->name);
    describe_species(&dump->file, species, spec);
    create_records(dump, species, spec);
    create_extras(dump, species, spec);
    write_patches(dump, species, spec);
    rp_hdf_release(&dump->file, species);
}

static void write_extra(rp_dump *dump, const rp_particle_batch *batch, int extra)
{
    const hid_t dataset = dump->extras[extra].dataset;
    const double *values = batch->extras + extra * batch->count;
    if (!dump->extras[extra].is_integer) {
        rp_hdf_write_range(&dump->file, dataset, H5T_NATIVE_DOUBLE, batch->first, batch->count, values);
        return;
    }
    /* HDF5 could convert the doubles to integers, but would then give up collective writing. */
    RP_SCOPED int64_t *integers = rp_allocate(batch->count, sizeof *integers);
    for (int64_t i = 0; i < batch->count; i++)
        integers[i] = values[i] > -0x1p63 && values[i] < 0x1p63 ? (int64_t)values[i] : INT64_MIN;
    rp_hdf_write_range(&dump->file, dataset, H5T_NATIVE_INT64, batch->first, batch->count, integers);
}

void rp_dump_particles(rp_dump *dump, const rp_particle_batch *batch)
{
    if (!rp_hdf_ok(&dump->file))
        return;
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        if (dump->columns[column] >= 0)
            rp_hdf_write_range(&dump->file, dump->columns[column], H5T_NATIVE_DOUBLE, batch->first,
                               batch->count, batch->columns[column]);
    rp_hdf_write_range(&dump->file, dump->ids, H5T_NATIVE_UINT64, batch->first, batch->count, batch->ids);
    for (int extra = 0; extra < dump->extra_count; extra++)
        write_extra(dump, batch, extra);
}

void rp_dump_end_species(rp_dump *dump)
{
    for (int column = 0; column < RP_COLUMN_COUNT; column++) {
        rp_hdf_release(&dump->file, dump->columns[column]);
        dump->columns[column] = H5I_INVALID_HID;
    }
    rp_hdf_release(&dump->file, dump->ids);
    dump->ids = H5I_INVALID_HID;
    for (int extra = 0; extra < dump->extra_count; extra++)
        rp_hdf_release(&dump->file, dump->extras[extra].dataset);
    free(dump->extras);
    dump->extras = NULL;
    dump->extra_count = 0;
}
