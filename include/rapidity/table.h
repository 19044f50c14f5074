/* table.h: a reduced diagnostic's text file, in WarpX's format. */
#pragma once
#include "rapidity/comm.h"

#include <stdio.h>

/* How every table begins, after a # unless its header is bare. */
#define RP_TABLE_START "[0]step()"
/* How a table with a header of its own begins, and a report in JSON. */
#define RP_OWN_HEADER "# Rapidity"
#define RP_JSON_START "{\n  \"software\": \"Rapidity\""

typedef struct {
    const char *path; /* its folder is created if need be */
    const char *separator;
    int precision;              /* digits after the point */
    int column_count;           /* after the step and the time */
    const char *const *columns; /* such as "total(J)" */
    bool has_bare_header;
    const char *time_unit; /* NULL for s */
    /* May be NULL. These whole lines replace the header, and the rows then lack the step and the time. */
    const char *own_header;
} rp_table;

/* Collective; rank 0 writes. Adds rows, which may be none, after the header if the file is new. */
RP_MUST_CHECK rp_status rp_table_append(const rp_comm *comm, const rp_table *table, int64_t step, double time,
                                        int64_t row_count, const double *values, rp_error *error);
/* Collective; rank 0 writes. Replaces the whole of a table that has a header of its own. */
RP_MUST_CHECK rp_status rp_table_replace(const rp_comm *comm, const rp_table *table, int64_t row_count,
                                         const double *values, rp_error *error);
/* Collective. Rank 0's text replaces the file. */
RP_MUST_CHECK rp_status rp_report_replace(const rp_comm *comm, const char *path, const char *text,
                                          rp_error *error);

/* Rows that wait in memory, because their tables are too many to be opened at every step. Only rank 0 has
 * any, and nothing here is collective. */
typedef struct rp_row_buffer rp_row_buffer;

/* Buffers a row of a table that has a header of its own. `slot` is a small number that identifies the table,
 * whose path and header are borrowed. *buffer starts as NULL. */
void rp_row_buffer_add(rp_row_buffer **buffer, int slot, const rp_table *table, const double *values);
/* Whether the rows have waited so long that writing them is a small part of the run's time. */
bool rp_row_buffer_is_due(const rp_row_buffer *buffer);
/* Appends the rows to their files, and keeps those that cannot be written. These three functions accept
 * NULL. */
rp_status rp_row_buffer_flush(rp_row_buffer *buffer, FILE *log, rp_error *error);
void rp_row_buffer_destroy(rp_row_buffer *buffer);

/* For one rank. Returns the rows of `width` numbers, up to the first line that is not such a row. Release
 * them with free. A table that is absent has no rows. */
double *rp_table_read(const char *path, int width, int64_t *row_count, rp_error *error);
