/* input.h: one iteration of an openPMD file that is being read, which may be damaged or no such file at all.
 *
 * Objects are named by their full paths. The first failure sticks, and later calls return nothing. */
#pragma once
#include "handles.h"
#include "rapidity/openpmd_input.h"

enum { RP_INPUT_TEXT = 256 }; /* bytes of a name or a text, with its terminator */

typedef struct {
    char *path;
    hid_t id;
    uint64_t version; /* of the file when it was first opened */
    int64_t iteration_count;
    char *iteration; /* the group of the first iteration */
    rp_error error;
} rp_input;

/* A dataset, or a group that stands for one with a constant value. */
typedef struct {
    char *name;    /* NULL if the file has none, which reads as zeros */
    hid_t dataset; /* invalid for a constant */
    double value, unit;
    int dims;
    int64_t shape[3]; /* the last runs fastest */
} rp_input_array;

/* Close it even after a failure. */
rp_input rp_input_open(const char *path);
void rp_input_close(rp_input *input);

RP_PRINTF(2) void rp_input_fail(rp_input *input, const char *format, ...);
/* Passes a failure on to `error`. */
rp_status rp_input_status(const rp_input *input, rp_error *error);

/* Fails if the file has changed. HDF5 does not notice that a file was rewritten or cut short, and reads zeros
 * past its end. */
void rp_input_check_version(rp_input *input);

bool rp_input_has(rp_input *input, const char *object);
/* Returns the iteration's group that the root's attribute `kind`, such as "meshesPath", names. Release it
 * with free. */
char *rp_input_folder(rp_input *input, const char *kind);
/* Returns the number of a group's members, and lists the first few of their names with commas. */
int64_t rp_input_members(rp_input *input, const char *group, char names[RP_INPUT_TEXT]);

/* These read an attribute of at most `most` values, and return their number: 0 if there is no such
 * attribute. */
int rp_input_numbers(rp_input *input, const char *object, const char *name, int most, double *values);
int rp_input_texts(rp_input *input, const char *object, const char *name, int most,
                   char (*texts)[RP_INPUT_TEXT]);
double rp_input_number(rp_input *input, const char *object, const char *name, double otherwise);

/* The geometry along each of a mesh's first `count` axes, in the order of its attributes. */
typedef struct {
    double first[3], spacing[3]; /* in SI units: where the first value is, and how far the next */
    double position[3];          /* of the values in their cells, from 0 to 1 */
} rp_input_axes;
rp_input_axes rp_input_axes_of(rp_input *input, const char *record, const char *component, int count);

rp_input_array rp_input_array_open(rp_input *input, const char *name);
void rp_input_array_close(const rp_input_array *array);
/* Reads a block of the array, and multiplies it by its unit. */
void rp_input_read(rp_input *input, const rp_input_array *array, const int64_t *first, const int64_t *count,
                   double *values);
