/* hdf.h: an HDF5 file that all ranks write together, and that appears under its name only once it is whole.
 *
 * Every function is collective. A failure to make room or to rename is recorded where it happens, and ranks
 * learn of it together in rp_hdf_ok. A failure of HDF5 itself ends the run with rp_die: the ranks may have
 * fallen out of step inside it, and the file can then not even be closed. */
#pragma once
#include "rapidity/comm.h"
#include "rapidity/openpmd.h"
#include "watchdog.h"

#include <hdf5.h>

typedef struct {
    const rp_comm *comm;
    char *path, *draft;
    const char *label; /* the file's name in errors */
    hid_t id, transfer;
    int folder;            /* a descriptor, if MPI-IO needs one to reach the file; or -1 */
    rp_watchdog *watchdog; /* NULL without MPI-IO */
    int64_t promised;      /* bytes that its objects may take */
    int64_t reserved;      /* on rank 0, bytes of disk that it owns */
    rp_error error;
} rp_hdf;

/* Borrows `label`, or takes the path if it is NULL. Creates the folder if need be. Close the file even after
 * a failure. */
void rp_hdf_create(rp_hdf *file, const rp_comm *comm, const char *path, const char *label);
RP_MUST_CHECK rp_status rp_hdf_close(rp_hdf *file, rp_error *error);

/* Whether no rank has failed so far. */
bool rp_hdf_ok(rp_hdf *file);

/* Passes on the result of an HDF5 call, and ends the run if it is negative. Not collective. */
hid_t rp_hdf_check(rp_hdf *file, hid_t result);

/* Claims disk space for what is created next: `bytes` of data, and `objects` groups and datasets with their
 * attributes. Create nothing unless it returns true: a full disk that is found here lets every rank end in
 * good order. */
RP_MUST_CHECK bool rp_hdf_reserve(rp_hdf *file, int objects, int64_t bytes);

hid_t rp_hdf_group(rp_hdf *file, hid_t parent, const char *name);
hid_t rp_hdf_dataset(rp_hdf *file, hid_t parent, const char *name, hid_t type, int dims,
                     const hsize_t *shape);
/* The same under the root, but H5Dget_offset knows its place before it is written. */
hid_t rp_hdf_placed_dataset(rp_hdf *file, const char *name, hid_t type, int dims, const hsize_t *shape);
void rp_hdf_release(rp_hdf *file, hid_t object); /* accepts an invalid handle */

/* Writes `count` consecutive values to the places that `selection` has selected. */
void rp_hdf_write(rp_hdf *file, hid_t dataset, hid_t type, hid_t selection, int64_t count,
                  const void *values);

/* Returns the largest `count` of any rank, since all ranks must call a collective write equally often. */
int64_t rp_hdf_most(const rp_hdf *file, int64_t count);

/* Writes this rank's part of a one-dimensional dataset, of any length. */
void rp_hdf_write_range(rp_hdf *file, hid_t dataset, hid_t type, int64_t first, int64_t count,
                        const void *values);

/* Writes a region of one field component to a dataset of its shape, with reversed axes. */
void rp_hdf_write_cells(rp_hdf *file, hid_t dataset, const rp_mesh *mesh, const rp_region *region,
                        const double *values);

/* Returns a string type of `size` bytes. Release it with H5Tclose. */
hid_t rp_hdf_string_type(rp_hdf *file, size_t size);

/* Attributes. Strings have a fixed length, which openPMD demands; a NULL text writes nothing. */
void rp_hdf_set_scalar(rp_hdf *file, hid_t object, const char *name, hid_t type, const void *value);
void rp_hdf_set_array(rp_hdf *file, hid_t object, const char *name, hid_t type, int count,
                      const void *values);
void rp_hdf_set_real(rp_hdf *file, hid_t object, const char *name, double value);
void rp_hdf_set_text(rp_hdf *file, hid_t object, const char *name, const char *text);
void rp_hdf_set_texts(rp_hdf *file, hid_t object, const char *name, int count, const char *const *texts);
