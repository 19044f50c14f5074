/* field_maps.c: a magnetic field from an openPMD file, or from a table of points on a regular grid. */
#include "rapidity/openpmd_input.h"
#include "rows.h"
#include "setup.h"

#include <string.h>

enum { COLUMNS = 6, MOST_POINTS = 1 << 26 };

static const double strongest_field = 1e6; /* T */
/* In grid spacings. It is this loose because tables are printed with few digits. */
static const double grid_tolerance = 0.01;

static float checked_value(double value, rp_error *error)
{
    if (fabs(value) <= strongest_field)
        return (float)value;
    rp_fail(error, RP_BAD_INPUT, "has a field of %g T. Values must be finite, and at most %g T", value,
            strongest_field);
    return 0.0F;
}

static void read_component(rp_mesh_file *file, const rp_mesh_info *info, rp_field_map *map, rp_error *error)
{
    if ((double)info->count[0] * (double)info->count[1] * (double)info->count[2] > MOST_POINTS) {
        rp_fail(error, RP_BAD_INPUT, "has more than %d points", MOST_POINTS);
        return;
    }
    const rp_box box = {{0, 0, 0}, {info->count[0], info->count[1], info->count[2]}};
    const int64_t count = info->count[0] * info->count[1] * info->count[2];
    int64_t stride[3] = {0, 0, 0};
    RP_SCOPED double *values = rp_allocate(count, sizeof *values);
    map->values = rp_allocate(count, sizeof *map->values);
    if (rp_mesh_file_read(file, &box, values, stride, error) == RP_OK)
        for (int64_t i = 0; i < count && error->status == RP_OK; i++)
            map->values[i] = checked_value(values[i], error);
    for (int i = 0; i < 3; i++) {
        map->first[i] = info->first[i];
        map->inverse_spacing[i] = 1.0 / info->spacing[i];
        map->margins[0][i] = map->margins[1][i] = info->margin[i];
        map->count[i] = (int)info->count[i];
        map->stride[i] = (int)stride[i];
    }
}

static void read_series(const char *path, rp_field_map maps[3], rp_error *error)
{
    static const char *const components[] = {"x", "y", "z"};
    for (int i = 0; i < 3 && error->status == RP_OK; i++) {
        rp_mesh_info info;
        rp_mesh_file *file = rp_mesh_file_open(path, "B", components[i], 3, &info, error);
        if (file)
            read_component(file, &info, &maps[i], error);
        rp_mesh_file_close(file);
    }
}

static void check_headings(const rp_rows *table, double unit, rp_error *error)
{
    static const char *const lengths[] = {"m", "cm", "mm", "um", "inch", NULL},
                             *const fields[] = {"mT", "uT", "G", "kG", "gauss", NULL},
                             *const columns[] = {"x", "y", "z", "Bx", "By", "Bz", NULL};
    rp_check_heading_unit(table, lengths, lengths[unit > 0.1 ? 0 : unit > 5e-3 ? 1 : 2], error);
    rp_check_heading_unit(table, fields, "T", error);
    rp_check_heading_order(table, columns, "x, y, z, Bx, By and Bz", error);
}

/* The share of the rows that lie in the first plane gives the number of planes. */
static void find_axis(const rp_rows *table, int axis, double unit, rp_field_map *map, rp_error *error)
{
    double lo = INFINITY, hi = -INFINITY;
    for (int64_t row = 0; row < table->count; row++) {
        lo = fmin(lo, table->values[row * COLUMNS + axis]);
        hi = fmax(hi, table->values[row * COLUMNS + axis]);
    }
    int64_t in_first = 0;
    for (int64_t row = 0; row < table->count; row++)
        in_first += table->values[row * COLUMNS + axis] <= lo + 1e-6 * (hi - lo);
    if (!(hi > lo && unit * fmax(-lo, hi) <= RP_WORLD_SIZE)) {
        rp_fail(error, RP_BAD_INPUT, "needs at least two values of %c, within %g m of the origin",
                "xyz"[axis], RP_WORLD_SIZE);
        return;
    }
    map->count[axis] = (int)rp_max(table->count / rp_max(in_first, 1), 2);
    map->first[axis] = unit * lo;
    map->inverse_spacing[axis] = (map->count[axis] - 1) / (unit * (hi - lo));
}

/* Returns -1 for a point that is off the grid. */
static int index_of(const rp_field_map *map, const double point[3], double unit)
{
    int index = 0;
    for (int i = 0; i < 3; i++) {
        const double place = (unit * point[i] - map->first[i]) * map->inverse_spacing[i];
        if (!(fabs(place - round(place)) <= grid_tolerance))
            return -1;
        index += (int)lround(place) * map->stride[i];
    }
    return index;
}

static void fill_grid(const rp_rows *table, double unit, rp_field_map maps[3], rp_error *error)
{
    RP_SCOPED bool *is_given = rp_allocate(table->count, sizeof *is_given);
    maps->stride[0] = 1;
    maps->stride[1] = maps->count[0];
    maps->stride[2] = maps->count[0] * maps->count[1];
    for (int i = 0; i < 3; i++) {
        maps[i] = maps[0];
        maps[i].values = rp_allocate(table->count, sizeof(float));
    }
    for (int64_t row = 0; row < table->count && error->status == RP_OK; row++) {
        const double *point = table->values + row * COLUMNS;
        const int index = index_of(maps, point, unit);
        if (index < 0 || is_given[index]) {
            rp_fail(error, RP_BAD_INPUT, "has the point (%g, %g, %g) %s", point[0], point[1], point[2],
                    index < 0 ? "off its grid, which must be evenly spaced" : "twice");
            break;
        }
        is_given[index] = true;
        for (int i = 0; i < 3; i++)
            maps[i].values[index] = checked_value(point[3 + i], error);
    }
}

static void read_table(const char *path, double unit, rp_field_map maps[3], rp_error *error)
{
    rp_rows table = rp_read_rows(path, COLUMNS, MOST_POINTS, error);
    check_headings(&table, unit, error);
    for (int axis = 0; axis < 3 && error->status == RP_OK; axis++)
        find_axis(&table, axis, unit, maps, error);
    if (error->status == RP_OK &&
        (double)maps->count[0] * maps->count[1] * maps->count[2] != (double)table.count)
        rp_fail(error, RP_BAD_INPUT, "has %lld points, which do not fill a regular grid along x, y and z",
                (long long)table.count);
    if (error->status == RP_OK)
        fill_grid(&table, unit, maps, error);
    rp_release_rows(&table);
}

bool rp_is_field_table(const char *path)
{
    const char *ending = strrchr(path, '.');
    return !ending || strcmp(ending, ".h5") != 0;
}

rp_status rp_read_field_map(const char *path, double unit, rp_field_map maps[3], rp_error *error)
{
    if (rp_is_field_table(path))
        read_table(path, unit, maps, error);
    else
        read_series(path, maps, error);
    return error->status;
}

/* A step takes the field at its middle, which for the last one may lie beyond the volume. */
void rp_extend_field_map(const rp_volume *volume, rp_field_map *map)
{
    double bounds[2][3];
    rp_bound_volume(volume, bounds[0], bounds[1]);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < 3; i++) {
            const double place = (bounds[side][i] - map->first[i]) * map->inverse_spacing[i];
            if ((side ? place - (map->count[i] - 1) : -place) <= map->margins[side][i] + grid_tolerance)
                map->margins[side][i] = INFINITY;
        }
}
