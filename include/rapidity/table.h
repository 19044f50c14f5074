/* table.h: a reduced diagnostic's text file, in WarpX's format. */
#pragma once
#include "rapidity/comm.h"

/* How every table begins. */
#define RP_TABLE_START "#[0]step()"

typedef struct {
    const char *path; /* its folder is created if need be */
    const char *separator;
    int precision;              /* digits after the point */
    int column_count;           /* after the step and the time */
    const char *const *columns; /* such as "total(J)" */
} rp_table;

/* Collective; rank 0 writes. Adds a row, after the header if the file is new. */
RP_MUST_CHECK rp_status rp_table_append(const rp_comm *comm, const rp_table *table, int64_t step, double time,
                                        const double *values, rp_error *error);
