/* lasy.h: reading a pulse's complex envelope from an openPMD file in HDF5, as lasy writes it.
 * No function is collective, and none keeps the file open. */
#pragma once
#include "rapidity/grid.h"

/* The axes are the file's: (t, y, x), or if it is cylindrical (mode, t, r). */
typedef struct {
    const char *path; /* borrowed */
    uint64_t version; /* reading fails if the file has changed since it had this version */
    bool cylindrical;
    int64_t shape[3];
    double first[3], spacing[3]; /* s or m; 0 and 1 for the modes */
    double angular_frequency;    /* of the carrier; 0 if the file names none */
} rp_lasy_file;

RP_MUST_CHECK rp_status rp_lasy_describe(const char *path, rp_lasy_file *file, rp_error *error);
/* Reads a box of indices, in the file's order of axes, as pairs of a real and an imaginary part in V/m. */
RP_MUST_CHECK rp_status rp_lasy_read(const rp_lasy_file *file, const rp_box *box, double *values,
                                     rp_error *error);
