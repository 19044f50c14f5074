/* table.h: a reduced diagnostic's text file, in WarpX's format. */
#pragma once
#include "rapidity/comm.h"

/* How every table begins, after a # unless its header is bare. */
#define RP_TABLE_START "[0]step()"

typedef struct {
    const char *path; /* its folder is created if need be */
    const char *separator;
    int precision;              /* digits after the point */
    int column_count;           /* after the step and the time */
    const char *const *columns; /* such as "total(J)" */
    bool has_bare_header;
} rp_table;

/* Collective; rank 0 writes. Adds rows, which may be none, after the header if the file is new. */
RP_MUST_CHECK rp_status rp_table_append(const rp_comm *comm, const rp_table *table, int64_t step, double time,
                                        int64_t row_count, const double *values, rp_error *error);
