/* lapack.h: the LAPACK routines in use. Matrices are column-major, and the last two arguments of dgeev are
 * Fortran's hidden string lengths. */
#pragma once
#include <stddef.h>

void dgesv_(const int *order, const int *right_sides, double *matrix, const int *matrix_stride, int *pivots,
            double *solutions, const int *solution_stride, int *info);
void dgeev_(const char *wants_left, const char *wants_right, const int *order, double *matrix,
            const int *matrix_stride, double *real_parts, double *imaginary_parts, double *left,
            const int *left_stride, double *right, const int *right_stride, double *work,
            const int *work_size, int *info, size_t, size_t);
