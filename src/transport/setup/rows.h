/* rows.h: a text file with the same count of numbers on each line, as spreadsheets and solvers write it. */
#pragma once
#include "rapidity/text.h"

/* Headings are the lines of text before the first row, unless they start with #. */
typedef struct {
    double *values; /* [row][column] */
    int64_t count;
    rp_text headings;
    int64_t last_heading; /* the offset of the last line in `headings` */
} rp_rows;

/* Release the result, also after a failure. */
rp_rows rp_read_rows(const char *path, int columns, int64_t most, rp_error *error);
void rp_release_rows(rp_rows *rows);
/* Fails if the headings name one of `units` but not the one that is `assumed`. The list ends with NULL. */
void rp_check_heading_unit(const rp_rows *rows, const char *const *units, const char *assumed,
                           rp_error *error);
/* Fails if the last heading has two of these words in the other order. The list ends with NULL. */
void rp_check_heading_order(const rp_rows *rows, const char *const *words, const char *columns,
                            rp_error *error);
