/* lasy.c: the mesh "laserEnvelope" of an openPMD file. */
#include "rapidity/lasy.h"

#include <errno.h>
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_WORD = 64 };

/* After a failure the handles may be invalid, and HDF5 then refuses the further calls. */
typedef struct {
    const char *path;
    hid_t file, envelope;
    rp_error error;
} reader;

static void fail(reader *self, const char *reason)
{
    rp_fail(&self->error, RP_BAD_INPUT, "cannot read a pulse from %s: %s", self->path, reason);
}

static void fail_at_attribute(reader *self, const char *name)
{
    char *reason = rp_format("the attribute %s of laserEnvelope is missing or malformed", name);
    fail(self, reason);
    free(reason);
}

/* Of the first iteration by name, which is 0 if there is one. */
static hid_t open_envelope(hid_t file)
{
    const hid_t iteration = H5Oopen_by_idx(file, "data", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT);
    const hid_t envelope = H5Dopen2(iteration, "meshes/laserEnvelope", H5P_DEFAULT);
    H5Oclose(iteration);
    return envelope;
}

static void open_reader(reader *self, const char *path)
{
    *self = (reader){.path = path, .file = H5I_INVALID_HID, .envelope = H5I_INVALID_HID};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    struct stat facts;
    if (stat(path, &facts) != 0) {
        fail(self, strerror(errno));
        return;
    }
    if (S_ISREG(facts.st_mode))
        self->file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (self->file < 0)
        fail(self, "it is not a readable HDF5 file; have lasy write it with file_format='h5'");
    self->envelope = open_envelope(self->file);
    if (self->envelope < 0)
        fail(self, "it has no mesh called laserEnvelope");
}

static rp_status close_reader(const reader *self, rp_error *error)
{
    H5Dclose(self->envelope);
    H5Fclose(self->file);
    return self->error.status == RP_OK ? RP_OK
                                       : rp_fail(error, self->error.status, "%s", self->error.message);
}

/* Reads an attribute of at most three numbers, and returns their count: 0 if there is none. */
static int read_numbers(reader *self, const char *name, double values[3])
{
    const hid_t attribute = H5Aopen(self->envelope, name, H5P_DEFAULT);
    if (attribute < 0)
        return 0;
    const hid_t space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool sound = count >= 1 && count <= 3 && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0 &&
                       isfinite(values[0] + values[1] + values[2]);
    H5Sclose(space);
    H5Aclose(attribute);
    if (!sound)
        fail_at_attribute(self, name);
    return sound ? (int)count : 0;
}

static double read_number(reader *self, const char *name, double fallback)
{
    double values[3] = {fallback, 0.0, 0.0};
    read_numbers(self, name, values);
    return values[0];
}

/* Reads an attribute of at most three strings of fixed length, as openPMD has them, and joins them with
 * commas. Leaves `text` as it is if there is none. */
static void read_words(reader *self, const char *name, char text[3 * LONGEST_WORD])
{
    const hid_t attribute = H5Aopen(self->envelope, name, H5P_DEFAULT);
    if (attribute < 0)
        return;
    const hid_t space = H5Aget_space(attribute), stored = H5Aget_type(attribute), word = H5Tcopy(H5T_C_S1);
    H5Tset_size(word, LONGEST_WORD);
    H5Tset_cset(word, H5Tget_cset(stored));
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    char words[3][LONGEST_WORD] = {""};
    if (count < 1 || count > 3 || H5Aread(attribute, word, words) < 0)
        fail_at_attribute(self, name);
    snprintf(text, (size_t)3 * LONGEST_WORD, "%s%s%s%s%s", words[0], count > 1 ? "," : "", words[1],
             count > 2 ? "," : "", words[2]);
    H5Tclose(word);
    H5Tclose(stored);
    H5Sclose(space);
    H5Aclose(attribute);
}

static bool attribute_is(reader *self, const char *name, const char *expected, const char *fallback)
{
    char text[3 * LONGEST_WORD];
    snprintf(text, sizeof text, "%s", fallback);
    read_words(self, name, text);
    return strcmp(text, expected) == 0;
}

static void read_geometry(reader *self, rp_lasy_file *file)
{
    file->cylindrical = attribute_is(self, "geometry", "thetaMode", "");
    if (!file->cylindrical && !attribute_is(self, "geometry", "cartesian", ""))
        fail(self, "its geometry is neither cartesian nor thetaMode");
    const char *labels = file->cylindrical ? "t,r" : "t,y,x";
    if (!attribute_is(self, "dataOrder", "C", "C") || !attribute_is(self, "axisLabels", labels, labels))
        fail(self, "its axes are not (t, y, x) or (t, r), in C order");
    if (!attribute_is(self, "envelopeField", "electric_field", "electric_field"))
        fail(self, "it does not hold the electric field; have lasy write it with "
                   "save_as_vector_potential=False");
}

static void read_shape(reader *self, rp_lasy_file *file)
{
    const hid_t space = H5Dget_space(self->envelope), type = H5Dget_type(self->envelope);
    hsize_t shape[3] = {0, 0, 0};
    if (H5Sget_simple_extent_ndims(space) == 3)
        H5Sget_simple_extent_dims(space, shape, NULL);
    if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_member_index(type, "r") < 0 ||
        H5Tget_member_index(type, "i") < 0)
        fail(self, "its envelope does not hold complex numbers");
    H5Tclose(type);
    H5Sclose(space);
    for (int axis = 0; axis < 3; axis++) {
        const bool fits = axis == 0 && file->cylindrical ? shape[axis] % 2 == 1 : shape[axis] >= 2;
        if (!fits || shape[axis] > INT32_MAX)
            fail(self, "its envelope needs three dimensions, with 2 to 2^31 - 1 points along each axis and "
                       "an odd number of modes");
        file->shape[axis] = (int64_t)shape[axis];
    }
}

static void read_axes(reader *self, rp_lasy_file *file)
{
    const int skipped = file->cylindrical, count = 3 - skipped;
    double spacing[3] = {0.0}, offset[3] = {0.0}, position[3] = {0.0}, unit[3] = {1.0, 1.0, 1.0};
    if (read_numbers(self, "gridSpacing", spacing) < count)
        fail_at_attribute(self, "gridSpacing");
    if (read_numbers(self, "gridGlobalOffset", offset) < count)
        fail_at_attribute(self, "gridGlobalOffset");
    read_numbers(self, "position", position);
    if (read_numbers(self, "gridUnitSI", unit) == 1)
        unit[1] = unit[2] = unit[0];
    file->spacing[0] = 1.0;
    for (int axis = 0; axis < count; axis++) {
        file->first[skipped + axis] = unit[axis] * (offset[axis] + position[axis] * spacing[axis]);
        file->spacing[skipped + axis] = unit[axis] * spacing[axis];
        if (!(file->spacing[skipped + axis] > 0.0))
            fail(self, "its gridSpacing is not positive");
    }
}

rp_status rp_lasy_describe(const char *path, rp_lasy_file *file, rp_error *error)
{
    reader self;
    open_reader(&self, path);
    *file = (rp_lasy_file){.path = path};
    read_geometry(&self, file);
    read_shape(&self, file);
    read_axes(&self, file);
    file->angular_frequency = read_number(&self, "angularFrequency", 0.0);
    return close_reader(&self, error);
}

rp_status rp_lasy_read(const rp_lasy_file *file, const rp_box *box, double *values, rp_error *error)
{
    reader self;
    open_reader(&self, file->path);
    hsize_t start[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = (hsize_t)box->lo[axis];
        count[axis] = (hsize_t)(box->hi[axis] - box->lo[axis]);
    }
    const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double));
    H5Tinsert(pair, "r", 0, H5T_NATIVE_DOUBLE);
    H5Tinsert(pair, "i", sizeof(double), H5T_NATIVE_DOUBLE);
    const hid_t selection = H5Dget_space(self.envelope), memory = H5Screate_simple(3, count, NULL);
    if (H5Sget_simple_extent_ndims(selection) != 3 ||
        H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(self.envelope, pair, memory, selection, H5P_DEFAULT, values) < 0)
        fail(&self, "its data are damaged, or compressed in a way that this HDF5 library lacks");
    H5Sclose(memory);
    H5Sclose(selection);
    H5Tclose(pair);

    const double unit = read_number(&self, "unitSI", 1.0);
    for (hsize_t i = 0; self.error.status == RP_OK && i < 2 * count[0] * count[1] * count[2]; i++) {
        values[i] *= unit;
        if (!isfinite(values[i]))
            fail(&self, "its envelope has values that are infinite or not a number");
    }
    return close_reader(&self, error);
}
