/* openpmd_histogram.h: one step of a series of two-dimensional histograms, laid out as WarpX's. */
#pragma once
#include "rapidity/openpmd.h"

/* Arrays run over the abscissa and the ordinate. */
typedef struct {
    const char *functions[2], *filter;
    int bin_count[2];
    double least[2], width[2];
} rp_histogram_spec;

/* Collective; rank 0's `bins` are written, with the abscissa running fastest. Of `series`, only the members
 * up to dt are read. */
RP_MUST_CHECK rp_status rp_dump_histogram(const rp_comm *comm, const rp_dump_spec *series,
                                          const rp_histogram_spec *spec, const double *bins, rp_error *error);
