/* openpmd_input.h: reading particles and meshes from openPMD files in HDF5.
 *
 * Nothing here is collective, and only one thread may call it. In a path, %T or %06T stands for the number of
 * an iteration. `dims` is that of the run, whose axes are (z), (x, z) or (x, y, z). Values come in SI units.
 * An opener that fails returns NULL. Every failure is RP_BAD_INPUT, with the file's name and the reason. */
#pragma once
#include "rapidity/openpmd.h"

/* Returns the file that `path` stands for, or `path` itself if there is none. Release it with free. */
char *rp_input_file_of(const char *path);

typedef struct rp_beam_file rp_beam_file;

typedef struct {
    int64_t count;
    double charge, mass; /* C and kg, of one physical particle of the first row; NAN if absent */
    /* The axes that the writing run lacked, so that its weights are per m or per m^2. It is found only if
     * `dims` is 3. */
    int missing_axes;
} rp_beam_info;

/* The file must hold one iteration. It is read for its only species, or else for the one named `species`. */
rp_beam_file *rp_beam_file_open(const char *path, const char *species, int dims, rp_beam_info *info,
                                rp_error *error);
/* `columns` is [RP_COLUMN_COUNT][count], as in a dump. The position along a missing axis is 0. */
RP_MUST_CHECK rp_status rp_beam_file_read(rp_beam_file *file, int64_t first, int64_t count, double *columns,
                                          rp_error *error);
void rp_beam_file_close(rp_beam_file *file); /* accepts NULL */

typedef struct rp_mesh_file rp_mesh_file;

/* Along (x, y, z). A missing axis has one point, at 0. */
typedef struct {
    int64_t count[3];
    double first[3], spacing[3]; /* m: where the first value is, and how far the next */
    double margin[3];            /* spacings by which the mesh reaches past its outer values: 0 or 1/2 */
    rp_dimension dimension;
    uint64_t version; /* changes when the file is written */
} rp_mesh_info;

/* Opens a mesh of the first iteration, which has the run's axes in any order. `component` is NULL for a
 * scalar. */
rp_mesh_file *rp_mesh_file_open(const char *path, const char *record, const char *component, int dims,
                                rp_mesh_info *info, rp_error *error);
/* Reads a box of points, given along (x, y, z), and says how they lie in `values`. */
RP_MUST_CHECK rp_status rp_mesh_file_read(rp_mesh_file *file, const rp_box *box, double *values,
                                          int64_t stride[3], rp_error *error);
void rp_mesh_file_close(rp_mesh_file *file); /* accepts NULL */
