/* input_mesh.c: one component of a Cartesian mesh of an openPMD file. */
#include "input.h"

#include <stdlib.h>
#include <string.h>

struct rp_mesh_file {
    rp_input input;
    rp_input_array array;
    int along[3]; /* [axis of the array] 0, 1 or 2 for x, y or z */
};

/* Returns the index, in a mesh's attributes, that belongs to an axis of its array. */
static int listed_at(bool is_fortran, int dims, int axis)
{
    return is_fortran ? dims - 1 - axis : axis;
}

static void find_axes(rp_mesh_file *file, const char *record, bool is_fortran, int dims)
{
    static const char *const wanted[] = {"z", "x and z", "x, y and z"};
    char labels[3][RP_INPUT_TEXT];
    const int count = rp_input_texts(&file->input, record, "axisLabels", 3, labels);
    int found = 0;
    for (int own = 0; count == dims && file->array.dims == dims && own < dims; own++) {
        const int c = rp_component_along(dims, own);
        int axis = 0;
        while (axis < dims &&
               strcmp(labels[listed_at(is_fortran, dims, axis)], (char[]){"xyz"[c], '\0'}) != 0)
            axis++;
        if (axis < dims) {
            file->along[axis] = c;
            found++;
        }
    }
    if (found < dims)
        rp_input_fail(&file->input,
                      "a %dD run needs a mesh whose axisLabels are %s, in any order, and %s is not one", dims,
                      wanted[dims - 1], record);
}

static void read_geometry(rp_mesh_file *file, const char *record, int dims, rp_mesh_info *info)
{
    rp_input *input = &file->input;
    char geometry[RP_INPUT_TEXT] = "cartesian", order[RP_INPUT_TEXT] = "C";
    rp_input_texts(input, record, "geometry", 1, &geometry);
    rp_input_texts(input, record, "dataOrder", 1, &order);
    if (strcmp(geometry, "cartesian") != 0)
        rp_input_fail(input, "the geometry of %s is %s, not cartesian", record, geometry);
    const bool is_fortran = strcmp(order, "F") == 0;
    find_axes(file, record, is_fortran, dims);

    const rp_input_axes axes = rp_input_axes_of(input, record, file->array.name, dims);
    double powers[7] = {0};
    rp_input_numbers(input, record, "unitDimension", 7, powers);
    *info = (rp_mesh_info){.count = {1, 1, 1},
                           .spacing = {1.0, 1.0, 1.0},
                           .margin = {0.5, 0.5, 0.5},
                           .dimension = {powers[0], powers[1], powers[2], powers[3]}};
    for (int axis = 0; axis < dims; axis++) {
        const int c = file->along[axis], at = listed_at(is_fortran, dims, axis);
        info->count[c] = file->array.shape[axis];
        info->spacing[c] = axes.spacing[at];
        info->first[c] = axes.first[at];
        info->margin[c] = axes.position[at] == 0.5 ? 0.5 : 0.0;
        if (info->count[c] == 0)
            rp_input_fail(input, "%s has no values along %c", record, "xyz"[c]);
    }
}

rp_mesh_file *rp_mesh_file_open(const char *path, const char *record, const char *component, int dims,
                                rp_mesh_info *info, rp_error *error)
{
    rp_mesh_file *file = rp_allocate(1, sizeof *file);
    rp_input *input = &file->input;
    *input = rp_input_open(path);
    char *folder = rp_input_folder(input, "meshesPath"), names[RP_INPUT_TEXT];
    RP_SCOPED char *whole = rp_format("%s/%s", folder, record);
    RP_SCOPED char *name = rp_format("%s%s%s", whole, component ? "/" : "", component ? component : "");
    if (!rp_input_has(input, whole))
        rp_input_fail(input, "it has no mesh named %s, but: %s", record,
                      rp_input_members(input, folder, names) ? names : "none at all");
    file->array = rp_input_array_open(input, name);
    read_geometry(file, whole, dims, info);
    info->version = input->version;
    free(folder);
    if (rp_input_status(input, error) == RP_OK)
        return file;
    rp_mesh_file_close(file);
    return NULL;
}

rp_status rp_mesh_file_read(rp_mesh_file *file, const rp_box *box, double *values, int64_t stride[3],
                            rp_error *error)
{
    int64_t first[3] = {0}, count[3] = {0}, step = 1;
    stride[0] = stride[1] = stride[2] = 0;
    for (int axis = file->array.dims - 1; axis >= 0; axis--) {
        const int c = file->along[axis];
        first[axis] = box->lo[c];
        count[axis] = box->hi[c] - box->lo[c];
        stride[c] = step;
        step *= count[axis];
    }
    rp_input_read(&file->input, &file->array, first, count, values);
    return rp_input_status(&file->input, error);
}

void rp_mesh_file_close(rp_mesh_file *file)
{
    if (!file)
        return;
    rp_input_array_close(&file->array);
    rp_input_close(&file->input);
    free(file);
}
