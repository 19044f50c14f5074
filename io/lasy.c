/* lasy.c: the mesh "laserEnvelope" of an openPMD file. */
#include "rapidity/lasy.h"
#include "input.h"

#include <math.h>
#include <string.h>

static rp_input_array open_envelope(rp_input *input)
{
    RP_SCOPED char *folder = rp_input_folder(input, "meshesPath"),
                   *name = rp_format("%s/laserEnvelope", folder);
    return rp_input_array_open(input, name);
}

static rp_status finish(rp_input *input, const rp_input_array *envelope, rp_error *error)
{
    const rp_status status = rp_input_status(input, error);
    rp_input_array_close(envelope);
    rp_input_close(input);
    return status;
}

/* Whether the attribute is there, and other than expected. */
static bool differs(rp_input *input, const char *object, const char *name, const char *expected)
{
    char text[RP_INPUT_TEXT] = "";
    return rp_input_texts(input, object, name, 1, &text) && strcmp(text, expected) != 0;
}

static void read_geometry(rp_input *input, const char *object, rp_lasy_file *file)
{
    file->cylindrical = differs(input, object, "geometry", "cartesian");
    if (file->cylindrical && differs(input, object, "geometry", "thetaMode"))
        rp_input_fail(input, "its geometry is neither cartesian nor thetaMode");
    static const char *const expected[2][3] = {{"t", "y", "x"}, {"t", "r", ""}};
    char labels[3][RP_INPUT_TEXT] = {""};
    rp_input_texts(input, object, "axisLabels", 3, labels);
    for (int axis = 0; axis < 3; axis++)
        if (strcmp(labels[axis], expected[file->cylindrical][axis]) != 0 ||
            differs(input, object, "dataOrder", "C"))
            rp_input_fail(input, "its axes are not (t, y, x) or (t, r), in C order");
    if (differs(input, object, "envelopeField", "electric_field"))
        rp_input_fail(input, "it does not hold the electric field; have lasy write it with "
                             "save_as_vector_potential=False");
}

static void read_shape(rp_input *input, const rp_input_array *envelope, rp_lasy_file *file)
{
    RP_SCOPED_HANDLE type = H5Dget_type(envelope->dataset);
    if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_member_index(type, "r") < 0 ||
        H5Tget_member_index(type, "i") < 0)
        rp_input_fail(input, "its envelope does not hold complex numbers");
    double points = 1.0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = file->shape[axis] = envelope->shape[axis];
        points *= (double)count;
        if (axis == 0 && file->cylindrical ? count % 2 == 0 : count < 2)
            rp_input_fail(input, "its envelope needs three dimensions, at least two points along each axis, "
                                 "and an odd number of modes");
    }
    if (points > 0x1p53)
        rp_input_fail(input, "its envelope has more than 2^53 points");
}

static void read_axes(rp_input *input, const char *object, rp_lasy_file *file)
{
    const int skipped = file->cylindrical, count = 3 - skipped;
    const rp_input_axes axes = rp_input_axes_of(input, object, object, count);
    file->spacing[0] = 1.0;
    for (int axis = 0; axis < count; axis++) {
        file->first[skipped + axis] = axes.first[axis];
        file->spacing[skipped + axis] = axes.spacing[axis];
    }
}

rp_status rp_lasy_describe(const char *path, rp_lasy_file *file, rp_error *error)
{
    rp_input input = rp_input_open(path);
    const rp_input_array envelope = open_envelope(&input);
    *file = (rp_lasy_file){.path = path, .version = input.version};
    read_geometry(&input, envelope.name, file);
    read_shape(&input, &envelope, file);
    read_axes(&input, envelope.name, file);
    file->angular_frequency = rp_input_number(&input, envelope.name, "angularFrequency", 0.0);
    return finish(&input, &envelope, error);
}

/* Returns the number of reals read, or 0 after a failure. */
static int64_t read_pairs(rp_input *input, const rp_input_array *envelope, const rp_box *box, double *values)
{
    hsize_t start[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = (hsize_t)box->lo[axis];
        count[axis] = (hsize_t)(box->hi[axis] - box->lo[axis]);
    }
    RP_SCOPED_HANDLE pair = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double));
    const bool has_type = H5Tinsert(pair, "r", 0, H5T_NATIVE_DOUBLE) >= 0 &&
                          H5Tinsert(pair, "i", sizeof(double), H5T_NATIVE_DOUBLE) >= 0;
    RP_SCOPED_HANDLE selection = H5Dget_space(envelope->dataset), memory = H5Screate_simple(3, count, NULL);
    if (!has_type || envelope->dims != 3 ||
        H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(envelope->dataset, pair, memory, selection, H5P_DEFAULT, values) < 0)
        rp_input_fail(input, "its envelope is damaged, or compressed in a way that this HDF5 library lacks");
    return input->error.status == RP_OK ? (int64_t)(2 * count[0] * count[1] * count[2]) : 0;
}

rp_status rp_lasy_read(const rp_lasy_file *file, const rp_box *box, double *values, rp_error *error)
{
    rp_input input = rp_input_open(file->path);
    const rp_input_array envelope = open_envelope(&input);
    const int64_t count = read_pairs(&input, &envelope, box, values);
    input.version = file->version;
    rp_input_check_version(&input);
    bool finite = true;
    for (int64_t i = 0; i < count; i++) {
        values[i] *= envelope.unit;
        finite = finite && isfinite(values[i]);
    }
    if (!finite)
        rp_input_fail(&input, "its envelope has values that are infinite or not a number");
    return finish(&input, &envelope, error);
}
