/* input_particles.c: a species of an openPMD file. */
#include "input.h"

#include <math.h>
#include <stdlib.h>

/* A component of a record, as the value for one physical particle. */
typedef struct {
    rp_input_array array;
    double power; /* the stored value is divided by the weight to this power */
} column;

enum { OFFSET = RP_COLUMN_COUNT, CHARGE = OFFSET + 3, MASS, COLUMNS };

struct rp_beam_file {
    rp_input input;
    column columns[COLUMNS];
};

static char *find_species(rp_input *input, const char *species)
{
    char *folder = rp_input_folder(input, "particlesPath"), names[RP_INPUT_TEXT];
    const int64_t count = rp_input_members(input, folder, names);
    char *group = rp_format("%s/%s", folder, count == 1 ? names : species);
    if (count == 0)
        rp_input_fail(input, "it holds no particles");
    else if (!rp_input_has(input, group))
        rp_input_fail(input, "it holds several species (%s), and none is named %s", names, species);
    free(folder);
    return group;
}

static column open_column(rp_input *input, const char *group, const char *record, const char *component,
                          bool required)
{
    RP_SCOPED char *whole = rp_format("%s/%s", group, record);
    RP_SCOPED char *name = rp_format("%s%s%s", whole, component ? "/" : "", component ? component : "");
    column found = {0};
    if (required || rp_input_has(input, name)) {
        found.array = rp_input_array_open(input, name);
        if (rp_input_number(input, whole, "macroWeighted", 0.0) != 0.0)
            found.power = rp_input_number(input, whole, "weightingPower", 0.0);
    }
    return found;
}

static void open_columns(rp_beam_file *file, const char *group, int dims)
{
    static const char *const axes[] = {"x", "y", "z"};
    rp_input *input = &file->input;
    for (int axis = 0; axis < 3; axis++) {
        const int c = rp_component_along(dims, axis);
        if (axis < dims) {
            file->columns[RP_COLUMN_POSITION + c] = open_column(input, group, "position", axes[c], true);
            file->columns[OFFSET + c] = open_column(input, group, "positionOffset", axes[c], false);
        }
        file->columns[RP_COLUMN_MOMENTUM + c] = open_column(input, group, "momentum", axes[c], axis < dims);
    }
    file->columns[RP_COLUMN_WEIGHT] = open_column(input, group, "weighting", NULL, true);
    file->columns[RP_COLUMN_WEIGHT].power = 0.0;
    file->columns[CHARGE] = open_column(input, group, "charge", NULL, false);
    file->columns[MASS] = open_column(input, group, "mass", NULL, false);
}

/* A constant's shape says nothing about the data, and some writers leave it at 1. */
static int64_t count_particles(rp_beam_file *file)
{
    const rp_input_array *longest = &file->columns[RP_COLUMN_WEIGHT].array;
    for (const column *at = file->columns; at < file->columns + COLUMNS; at++)
        if (at->array.name && at->array.shape[0] > longest->shape[0])
            longest = &at->array;
    for (const column *at = file->columns; at < file->columns + COLUMNS; at++) {
        if (!at->array.name)
            continue;
        if (at->array.dims != 1)
            rp_input_fail(&file->input, "%s is not a list", at->array.name);
        else if (at->array.dataset >= 0 && at->array.shape[0] != longest->shape[0])
            rp_input_fail(&file->input, "%s has %lld values, but %s has %lld", at->array.name,
                          (long long)at->array.shape[0], longest->name, (long long)longest->shape[0]);
    }
    return longest->shape[0];
}

static void read_column(rp_beam_file *file, int which, int64_t first, int64_t count, const double *weights,
                        double *values)
{
    const column *wanted = &file->columns[which];
    rp_input_read(&file->input, &wanted->array, &first, &count, values);
    for (int64_t i = 0; wanted->power != 0.0 && i < count; i++)
        values[i] /= pow(weights[i], wanted->power);
}

static double first_value(rp_beam_file *file, int which, int64_t count)
{
    const rp_input_array *array = &file->columns[which].array;
    if (!array->name || (count == 0 && array->dataset >= 0))
        return NAN;
    double weight = 1.0, value = 0.0;
    rp_input_read(&file->input, &file->columns[RP_COLUMN_WEIGHT].array, &(int64_t){0}, &(int64_t){count > 0},
                  &weight);
    read_column(file, which, 0, 1, &weight, &value);
    return value;
}

/* Counts the axes that the writing run lacked. WarpX shows them in the dimension of the weights. ED-PIC
 * forbids that, so in a dump that follows ED-PIC each shows as a coordinate that is a constant record. */
static int count_missing_axes(rp_beam_file *file, const char *group)
{
    const column *columns = file->columns;
    double powers[7] = {0.0};
    if (columns[RP_COLUMN_WEIGHT].array.name)
        rp_input_numbers(&file->input, columns[RP_COLUMN_WEIGHT].array.name, "unitDimension",
                         RP_LENGTH(powers), powers);
    if (powers[0] == -1.0 || powers[0] == -2.0)
        return (int)-powers[0];
    if (rp_input_number(&file->input, group, "particleShape", -1.0) < 0.0 ||
        columns[RP_COLUMN_POSITION + 2].array.dataset < 0 ||
        columns[RP_COLUMN_POSITION + 1].array.dataset >= 0)
        return 0;
    return columns[RP_COLUMN_POSITION].array.dataset < 0 ? 2 : 1;
}

rp_beam_file *rp_beam_file_open(const char *path, const char *species, int dims, rp_beam_info *info,
                                rp_error *error)
{
    rp_beam_file *file = rp_allocate(1, sizeof *file);
    file->input = rp_input_open(path);
    if (file->input.iteration_count > 1)
        rp_input_fail(&file->input, "its series has %lld iterations, so it is not clear which to start from",
                      (long long)file->input.iteration_count);
    RP_SCOPED char *group = find_species(&file->input, species);
    open_columns(file, group, dims);
    info->missing_axes = dims == 3 ? count_missing_axes(file, group) : 0;
    info->count = count_particles(file);
    info->charge = first_value(file, CHARGE, info->count);
    info->mass = first_value(file, MASS, info->count);
    if (rp_input_status(&file->input, error) == RP_OK)
        return file;
    rp_beam_file_close(file);
    return NULL;
}

rp_status rp_beam_file_read(rp_beam_file *file, int64_t first, int64_t count, double *columns,
                            rp_error *error)
{
    double *weights = columns + RP_COLUMN_WEIGHT * count, *offsets = rp_allocate(count, sizeof *offsets);
    read_column(file, RP_COLUMN_WEIGHT, first, count, weights, weights);
    for (int c = 0; c < 3; c++) {
        double *positions = columns + (RP_COLUMN_POSITION + c) * count;
        read_column(file, RP_COLUMN_MOMENTUM + c, first, count, weights,
                    columns + (RP_COLUMN_MOMENTUM + c) * count);
        read_column(file, RP_COLUMN_POSITION + c, first, count, weights, positions);
        read_column(file, OFFSET + c, first, count, weights, offsets);
        for (int64_t i = 0; i < count; i++)
            positions[i] += offsets[i];
    }
    free(offsets);
    return rp_input_status(&file->input, error);
}

void rp_beam_file_close(rp_beam_file *file)
{
    if (!file)
        return;
    for (int which = 0; which < COLUMNS; which++)
        rp_input_array_close(&file->columns[which].array);
    rp_input_close(&file->input);
    free(file);
}
