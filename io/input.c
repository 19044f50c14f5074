/* input.c: finding an iteration, and reading its attributes and arrays. */
#include "input.h"

#include "rapidity/text.h"
#include "watchdog.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char digits[] = "0123456789";

void rp_input_fail(rp_input *input, const char *format, ...)
{
    char reason[1024];
    RP_PRINT_ARGUMENTS(reason, format);
    rp_fail(&input->error, RP_BAD_INPUT, "cannot read %.500s: %s.", input->path, reason);
}

rp_status rp_input_status(const rp_input *input, rp_error *error)
{
    return input->error.status == RP_OK ? RP_OK
                                        : rp_fail(error, input->error.status, "%s", input->error.message);
}

static bool is_sound(const rp_input *input)
{
    return input->error.status == RP_OK;
}

static herr_t keep_cause(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth == 0)
        snprintf(cause, RP_INPUT_TEXT, "%s", entry->desc);
    return 0;
}

/* Passes on the result of an HDF5 call, and records a negative one as a failure. */
static hid_t check(rp_input *input, hid_t result, const char *object)
{
    /* The disk may have failed, or the file may have gone meanwhile. */
    if (result < 0 && (rp_is_disk_error(errno) || access(input->path, F_OK) != 0)) {
        rp_input_fail(input, "%s", strerror(errno));
    } else if (result < 0) {
        char cause[RP_INPUT_TEXT] = "";
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_cause, cause);
        rp_input_fail(input, "%s is damaged, or of a kind that is not supported (HDF5: %s)", object, cause);
    }
    return result;
}

/* Replaces a path with %T by the file with the lowest number, and returns how many files there are. */
static int64_t resolve_series(rp_input *input)
{
    const char *mark = strrchr(input->path, '%');
    const char *letter = mark ? mark + 1 + strspn(mark + 1, digits) : "";
    if (*letter != 'T')
        return 1;
    const int head = (int)(mark - input->path);
    RP_SCOPED char *pattern = rp_format("%.*s[0-9]*%s", head, input->path, letter + 1);
    glob_t found = {0};
    const int outcome = glob(pattern, GLOB_ERR, NULL, &found);
    if (outcome != 0 && outcome != GLOB_NOMATCH)
        rp_input_fail(input, "its folder cannot be listed: %s", strerror(errno));
    const char *first = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (strncmp(path, input->path, (size_t)head) != 0 ||
            strcmp(path + head + strspn(path + head, digits), letter + 1) != 0)
            continue;
        count++;
        first = !first || strtoll(path + head, NULL, 10) < strtoll(first + head, NULL, 10) ? path : first;
    }
    if (first) {
        free(input->path);
        input->path = rp_format("%s", first);
    } else {
        rp_input_fail(input, "no file has such a name");
    }
    globfree(&found);
    return count;
}

char *rp_input_file_of(const char *path)
{
    rp_input input = {.path = rp_format("%s", path), .id = H5I_INVALID_HID};
    resolve_series(&input);
    return input.path;
}

/* Returns a number that changes with the file's size or its time of writing. The file may have lost its name
 * since it was opened. */
static uint64_t version_of(rp_input *input)
{
    int *descriptor = NULL;
    struct stat status;
    if (!is_sound(input) ||
        check(input, H5Fget_vfd_handle(input->id, H5P_DEFAULT, (void **)&descriptor), "the file") < 0)
        return 0;
    if (fstat(*descriptor, &status) != 0) {
        rp_input_fail(input, "%s", strerror(errno));
        return 0;
    }
    const uint64_t nanoseconds =
        (uint64_t)status.st_mtim.tv_sec * 1000000000U + (uint64_t)status.st_mtim.tv_nsec;
    return nanoseconds ^ (uint64_t)status.st_size * 0x9e3779b97f4a7c15U;
}

void rp_input_check_version(rp_input *input)
{
    if (is_sound(input) && version_of(input) != input->version)
        rp_input_fail(input, "it has changed since the run began");
}

static void refuse_format(rp_input *input)
{
    rp_input_fail(input, "it is not an HDF5 file, the only form of openPMD that is read");
}

/* Refuses a file that lacks HDF5's signature. HDF5 gives the same code when it cannot read the signature, but
 * then as the consequence of another failure. */
static herr_t refuse_if_unsigned(unsigned depth, const H5E_error2_t *entry, void *input)
{
    if (depth == 0 && entry->min_num == H5E_NOTHDF5)
        refuse_format(input);
    return 0;
}

static void open_file(rp_input *input)
{
    struct stat status;
    if (stat(input->path, &status) != 0) {
        rp_input_fail(input, "%s", strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        refuse_format(input);
    } else {
        /* Not every parallel file system has locks. */
        RP_SCOPED_HANDLE access = H5Pcreate(H5P_FILE_ACCESS);
        check(input, H5Pset_file_locking(access, false, true), "the file");
        input->id = H5Fopen(input->path, H5F_ACC_RDONLY, access);
        if (input->id < 0)
            H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, refuse_if_unsigned, input);
        check(input, input->id, "the file");
        input->version = version_of(input);
    }
}

static herr_t note_iteration(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group;
    (void)link;
    rp_input *input = context;
    if (name[strspn(name, digits)] != '\0')
        return 0;
    input->iteration_count++;
    if (!input->iteration ||
        strtoll(name, NULL, 10) < strtoll(strrchr(input->iteration, '/') + 1, NULL, 10)) {
        free(input->iteration);
        input->iteration = rp_format("/data/%s", name);
    }
    return 0;
}

static void visit(rp_input *input, const char *group, H5L_iterate_t visitor, void *context)
{
    if (rp_input_has(input, group))
        check(input,
              H5Literate_by_name(input->id, group, H5_INDEX_NAME, H5_ITER_INC, NULL, visitor, context,
                                 H5P_DEFAULT),
              group);
}

rp_input rp_input_open(const char *path)
{
    rp_input input = {.path = rp_format("%s", path), .id = H5I_INVALID_HID};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const int64_t files = resolve_series(&input);
    if (is_sound(&input))
        open_file(&input);
    visit(&input, "/data", note_iteration, &input);
    if (!input.iteration) {
        rp_input_fail(&input, "it has no iteration under /data, as an openPMD file must");
        input.iteration = rp_format("/data");
    }
    input.iteration_count += files - 1;
    return input;
}

void rp_input_close(rp_input *input)
{
    if (input->id >= 0)
        H5Fclose(input->id);
    free(input->path);
    free(input->iteration);
}

static bool has_link(rp_input *input, const char *object)
{
    return is_sound(input) && check(input, H5Lexists(input->id, object, H5P_DEFAULT), object) > 0;
}

static bool is_group(rp_input *input, const char *object)
{
    RP_SCOPED_HANDLE opened = check(input, H5Oopen(input->id, object, H5P_DEFAULT), object);
    return opened >= 0 && H5Iget_type(opened) == H5I_GROUP;
}

/* HDF5 fails alike if a group on the way is missing and if it cannot be read, so each is looked up in turn.
 */
bool rp_input_has(rp_input *input, const char *object)
{
    RP_SCOPED char *way = rp_format("%s", object);
    bool is_open = true;
    for (char *slash = strchr(way + 1, '/'); slash && is_open; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        is_open = slash[-1] == '/' || (has_link(input, way) && is_group(input, way));
        *slash = '/';
    }
    return is_open && has_link(input, object);
}

char *rp_input_folder(rp_input *input, const char *kind)
{
    char name[RP_INPUT_TEXT] = "";
    if (rp_input_texts(input, "/", kind, 1, &name) == 0)
        rp_input_fail(input, "it has no attribute %s, and so no such data", kind);
    const size_t length = strlen(name);
    return rp_format("%s/%.*s", input->iteration, (int)length - (length > 0 && name[length - 1] == '/'),
                     name);
}

typedef struct {
    int64_t count;
    char *names;
} member_list;

static herr_t note_member(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group;
    (void)link;
    member_list *list = context;
    const size_t used = strlen(list->names);
    snprintf(list->names + used, RP_INPUT_TEXT - used, "%s%s", list->count++ ? ", " : "", name);
    return 0;
}

int64_t rp_input_members(rp_input *input, const char *group, char names[RP_INPUT_TEXT])
{
    member_list list = {0, names};
    names[0] = '\0';
    visit(input, group, note_member, &list);
    return list.count;
}

/* Returns an invalid handle if there is no such attribute. */
static hid_t open_attribute(rp_input *input, const char *object, const char *name, int most, int *count)
{
    *count = 0;
    if (!is_sound(input) ||
        check(input, H5Aexists_by_name(input->id, object, name, H5P_DEFAULT), object) <= 0)
        return H5I_INVALID_HID;
    const hid_t attribute =
        check(input, H5Aopen_by_name(input->id, object, name, H5P_DEFAULT, H5P_DEFAULT), object);
    RP_SCOPED_HANDLE space = H5Aget_space(attribute);
    const hssize_t points = H5Sget_simple_extent_npoints(space);
    if (points >= 1 && points <= most) {
        *count = (int)points;
        return attribute;
    }
    rp_input_fail(input, "the attribute %s of %s has %lld values, not 1 to %d", name, object,
                  (long long)points, most);
    H5Aclose(attribute);
    return H5I_INVALID_HID;
}

int rp_input_numbers(rp_input *input, const char *object, const char *name, int most, double *values)
{
    int count = 0;
    RP_SCOPED_HANDLE attribute = open_attribute(input, object, name, most, &count);
    if (attribute < 0)
        return 0;
    bool finite = H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
    for (int i = 0; i < count; i++)
        finite = finite && isfinite(values[i]);
    if (!finite)
        rp_input_fail(input, "the attribute %s of %s must hold finite numbers", name, object);
    return finite ? count : 0;
}

double rp_input_number(rp_input *input, const char *object, const char *name, double otherwise)
{
    double value = 0.0;
    return rp_input_numbers(input, object, name, 1, &value) ? value : otherwise;
}

/* Reads strings of variable length, which HDF5 does not convert to a fixed length. */
static herr_t read_long_texts(hid_t attribute, hid_t type, int count, char (*texts)[RP_INPUT_TEXT])
{
    RP_SCOPED char **held = rp_allocate(count, sizeof *held);
    const herr_t result = H5Aread(attribute, type, held);
    for (int i = 0; i < count; i++) {
        snprintf(texts[i], RP_INPUT_TEXT, "%s", held[i] ? held[i] : "");
        H5free_memory(held[i]);
    }
    return result;
}

int rp_input_texts(rp_input *input, const char *object, const char *name, int most,
                   char (*texts)[RP_INPUT_TEXT])
{
    int count = 0;
    RP_SCOPED_HANDLE attribute = open_attribute(input, object, name, most, &count);
    if (attribute < 0)
        return 0;
    RP_SCOPED_HANDLE stored = H5Aget_type(attribute), wanted = H5Tcopy(H5T_C_S1);
    const bool is_long = H5Tis_variable_str(stored) > 0;
    if (H5Tset_cset(wanted, H5Tget_cset(stored)) < 0 ||
        H5Tset_size(wanted, is_long ? H5T_VARIABLE : RP_INPUT_TEXT) < 0 ||
        (is_long ? read_long_texts(attribute, wanted, count, texts) : H5Aread(attribute, wanted, texts)) < 0)
        rp_input_fail(input, "the attribute %s of %s must hold text", name, object);
    return is_sound(input) ? count : 0;
}

rp_input_axes rp_input_axes_of(rp_input *input, const char *record, const char *component, int count)
{
    rp_input_axes axes = {0};
    double offset[3] = {0.0}, unit[3] = {1.0, 1.0, 1.0};
    if (rp_input_numbers(input, record, "gridSpacing", 3, axes.spacing) < count ||
        rp_input_numbers(input, record, "gridGlobalOffset", 3, offset) < count)
        rp_input_fail(input, "%s needs a gridSpacing and a gridGlobalOffset for each axis", record);
    rp_input_numbers(input, component, "position", 3, axes.position);
    if (rp_input_numbers(input, record, "gridUnitSI", 3, unit) == 1)
        unit[1] = unit[2] = unit[0];
    for (int axis = 0; axis < count; axis++) {
        axes.first[axis] = unit[axis] * (offset[axis] + axes.position[axis] * axes.spacing[axis]);
        axes.spacing[axis] *= unit[axis];
        if (!(axes.spacing[axis] > 0.0 && isfinite(axes.spacing[axis])))
            rp_input_fail(input, "the gridSpacing of %s is not positive", record);
    }
    return axes;
}

static int read_shape(rp_input *input, const rp_input_array *array, double shape[H5S_MAX_RANK])
{
    if (array->dataset < 0)
        return rp_input_numbers(input, array->name, "shape", H5S_MAX_RANK, shape);
    hsize_t sides[H5S_MAX_RANK];
    RP_SCOPED_HANDLE space = H5Dget_space(array->dataset);
    const int dims = (int)check(input, H5Sget_simple_extent_dims(space, sides, NULL), array->name);
    for (int axis = 0; axis < dims; axis++)
        shape[axis] = (double)sides[axis];
    return dims;
}

rp_input_array rp_input_array_open(rp_input *input, const char *name)
{
    rp_input_array array = {.name = rp_format("%s", name), .dataset = H5I_INVALID_HID};
    if (!rp_input_has(input, name)) {
        rp_input_fail(input, "it has no %s", name);
        return array;
    }
    array.unit = rp_input_number(input, name, "unitSI", 1.0);
    if (!is_group(input, name))
        array.dataset = check(input, H5Dopen2(input->id, name, H5P_DEFAULT), name);
    if (array.dataset < 0 && rp_input_numbers(input, name, "value", 1, &array.value) == 0)
        rp_input_fail(input, "%s is neither a dataset nor a constant component", name);
    double shape[H5S_MAX_RANK];
    const int dims = read_shape(input, &array, shape);
    if (dims < 1 || dims > 3)
        rp_input_fail(input, "%s has %d dimensions", name, dims);
    for (int axis = 0; is_sound(input) && axis < dims; axis++) {
        if (shape[axis] < 0.0 || shape[axis] > 0x1p53)
            rp_input_fail(input, "%s has a length of %g", name, shape[axis]);
        else
            array.shape[array.dims++] = (int64_t)shape[axis];
    }
    return array;
}

void rp_input_array_close(const rp_input_array *array)
{
    if (array->name && array->dataset >= 0)
        H5Dclose(array->dataset);
    free(array->name);
}

static void read_block(rp_input *input, const rp_input_array *array, const int64_t *first,
                       const int64_t *count, double *values)
{
    hsize_t start[3], sides[3];
    for (int axis = 0; axis < array->dims; axis++) {
        start[axis] = (hsize_t)first[axis];
        sides[axis] = (hsize_t)count[axis];
    }
    RP_SCOPED_HANDLE memory = H5Screate_simple(array->dims, sides, NULL),
                     selection = H5Dget_space(array->dataset);
    rp_input_check_version(input);
    check(input, H5Sselect_hyperslab(selection, H5S_SELECT_SET, start, NULL, sides, NULL), array->name);
    check(input, H5Dread(array->dataset, H5T_NATIVE_DOUBLE, memory, selection, H5P_DEFAULT, values),
          array->name);
    rp_input_check_version(input);
}

void rp_input_read(rp_input *input, const rp_input_array *array, const int64_t *first, const int64_t *count,
                   double *values)
{
    int64_t total = count[0];
    for (int axis = 1; axis < array->dims; axis++)
        total *= count[axis];
    const bool is_stored = array->name && array->dataset >= 0 && total > 0 && is_sound(input);
    if (is_stored)
        read_block(input, array, first, count, values);
    for (int64_t i = 0; i < total; i++)
        values[i] = array->unit * (is_stored ? values[i] : array->value);
}
