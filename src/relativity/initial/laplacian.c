/* laplacian.c: inverts the flat Laplacian by fast diagonalisation. For each Fourier mode in phi it is the sum
 * of an operator along A and one along B, so in their eigenbases the inverse is a division. */
#include "../lapack.h"
#include "punctures.h"
#include "rapidity/constants.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

/* As in LAPACK, a complex conjugate pair stores the real and imaginary parts of its first eigenvector. */
typedef struct {
    double *vectors, *inverse; /* row-major; along B both are transposed */
    double *real, *imaginary;
} eigensystem;

struct rp_inverse_laplacian {
    int size[3];
    eigensystem (*systems)[2]; /* [m][A, B] */
    double *to_harmonics, *from_harmonics;
    double *harmonics, *transposed, *plane;
    double complex *paired;
};

/* Multiplies row-major matrices. Debian's default BLAS is not vectorised, and takes four times as long. */
static void multiply(int rows, int inner, int64_t columns, const double *left, const double *right,
                     double *restrict product)
{
    memset(product, 0, (size_t)(rows * columns) * sizeof *product);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < inner; k++)
            for (int64_t j = 0; j < columns; j++)
                product[i * columns + j] += left[i * inner + k] * right[k * columns + j];
}

static void transpose(int64_t rows, int64_t columns, const double *from, double *to)
{
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            to[j * rows + i] = from[i * columns + j];
}

static double *new_square(int n)
{
    return rp_allocate((int64_t)n * n, sizeof(double));
}

/* Returns the differentiation matrix on the Chebyshev-Gauss points. */
static double *differentiation_matrix(int n, const double *nodes)
{
    double *matrix = new_square(n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            if (i == j)
                continue;
            const double ratio = sin(RP_PI * (j + 0.5) / n) / sin(RP_PI * (i + 0.5) / n);
            matrix[i * n + j] = ((i + j) % 2 ? -ratio : ratio) / (nodes[i] - nodes[j]);
            matrix[i * n + i] -= matrix[i * n + j];
        }
    return matrix;
}

/* Finds the coefficients of v'', v' and v. Along A the operator is (d^2/dX^2 + coth X d/dX - m^2 / sinh^2 X)
 * (A - 1) v / (A - 1). Along B it is (d^2/dR^2 + cot R d/dR - m^2 / sin^2 R) v. */
static void coefficients(int axis, double node, int m, double factors[3])
{
    const double a = 0.5 * (node + 1.0), angle = axis == 0 ? 2.0 * atanh(a) : 0.5 * RP_PI + 2.0 * atan(node);
    const double slope = axis == 0 ? 1.0 - a * a : 0.5 * (1.0 + node * node),
                 sine = axis == 0 ? sinh(angle) : sin(angle);
    const double first = slope * (axis == 0 ? cosh(angle) / sine - a : cos(angle) / sine + node);
    const double factor = axis == 0 ? 1.0 / (node - 1.0) : 0.0;
    factors[0] = slope * slope;
    factors[1] = first + 2.0 * factor * slope * slope;
    factors[2] = factor * first - m * m / (sine * sine);
}

/* Diagonalises a column-major matrix, and frees it. */
static eigensystem diagonalise(rp_pool *pool, int n, double *matrix, bool transposed)
{
    eigensystem system = {rp_keep(pool, new_square(n)), rp_keep(pool, new_square(n)),
                          rp_allocate_in(pool, n, sizeof(double)), rp_allocate_in(pool, n, sizeof(double))};
    const int work_size = n * (int)rp_max(n, 8);
    RP_SCOPED double *work = rp_allocate(work_size, sizeof *work);
    int *pivots = rp_allocate(n, sizeof *pivots), failure = 0;
    dgeev_("N", "V", &n, matrix, &n, system.real, system.imaginary, NULL, &n, system.vectors, &n, work,
           &work_size, &failure, 1, 1);
    memcpy(matrix, system.vectors, (size_t)n * n * sizeof *matrix);
    for (int i = 0; i < n; i++)
        system.inverse[i * n + i] = 1.0;
    if (!failure)
        dgesv_(&n, &n, matrix, &n, pivots, system.inverse, &n, &failure);
    if (failure)
        rp_die("LAPACK cannot diagonalise the punctures' Laplacian. Try another punctures.resolution.");
    for (int which = 0; which < 2 && !transposed; which++) {
        double *square = which ? system.inverse : system.vectors;
        transpose(n, n, square, matrix);
        memcpy(square, matrix, (size_t)n * n * sizeof *matrix);
    }
    free(pivots);
    free(matrix);
    return system;
}

static void diagonalise_axis(rp_pool *pool, rp_inverse_laplacian *self, int axis, const double *nodes)
{
    const int n = self->size[axis];
    RP_SCOPED double *first = differentiation_matrix(n, nodes), *second = new_square(n);
    multiply(n, n, n, first, first, second);
    for (int m = 0; m <= self->size[2] / 2; m++) {
        double *matrix = new_square(n), factors[3];
        for (int i = 0; i < n; i++) {
            coefficients(axis, nodes[i], m, factors);
            for (int j = 0; j < n; j++)
                matrix[j * n + i] =
                    factors[0] * second[i * n + j] + factors[1] * first[i * n + j] + (i == j) * factors[2];
        }
        self->systems[m][axis] = diagonalise(pool, n, matrix, axis == 1);
    }
}

rp_inverse_laplacian *rp_inverse_laplacian_create(rp_pool *pool, const rp_puncture_data *data)
{
    const int n = data->size[2];
    const int64_t plane = (int64_t)data->size[0] * data->size[1];
    rp_inverse_laplacian *self = rp_allocate_in(pool, 1, sizeof *self);
    *self = (rp_inverse_laplacian){{data->size[0], data->size[1], n},
                                   rp_allocate_in(pool, n / 2 + 1, sizeof *self->systems),
                                   rp_keep(pool, new_square(n)),
                                   rp_keep(pool, new_square(n)),
                                   rp_allocate_in(pool, plane * n, sizeof(double)),
                                   rp_allocate_in(pool, plane * n, sizeof(double)),
                                   rp_allocate_in(pool, plane, sizeof(double)),
                                   rp_allocate_in(pool, plane, sizeof(double complex))};
    /* Fourier mode h has m = (h + 1) / 2. It is a sine for even h > 0, and otherwise a cosine. */
    for (int h = 0; h < n; h++)
        for (int phi = 0; phi < n; phi++) {
            const int m = (h + 1) / 2;
            const double angle = 2.0 * RP_PI * m * phi / n,
                         value = h > 0 && h % 2 == 0 ? sin(angle) : cos(angle);
            self->from_harmonics[h * n + phi] = value;
            self->to_harmonics[phi * n + h] = (h == 0 || h == n - 1 ? 1.0 : 2.0) * value / n;
        }
    for (int axis = 0; axis < 2; axis++)
        diagonalise_axis(pool, self, axis, data->nodes[axis]);
    return self;
}

/* Converts the coefficients of conjugate pairs between LAPACK's real basis and the complex eigenbasis. */
static void convert_pairs(const rp_inverse_laplacian *self, const eigensystem systems[2], bool to_complex)
{
    const int64_t stride[2] = {self->size[1], 1};
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < self->size[axis]; i++)
            for (int j = 0; systems[axis].imaginary[i] > 0.0 && j < self->size[1 - axis]; j++) {
                double complex *first = self->paired + i * stride[axis] + j * stride[1 - axis],
                               *second = first + stride[axis];
                const double complex p = *first, q = *second;
                *first = to_complex ? 0.5 * (p - I * q) : p + q;
                *second = to_complex ? 0.5 * (p + I * q) : I * (p - q);
            }
}

static void divide_by_eigenvalues(const rp_inverse_laplacian *self, const eigensystem systems[2],
                                  double *plane)
{
    const int columns = self->size[1], count = self->size[0] * columns;
    for (int i = 0; i < count; i++)
        self->paired[i] = plane[i];
    convert_pairs(self, systems, true);
    for (int a = 0; a < self->size[0]; a++)
        for (int b = 0; b < columns; b++) {
            const double real = systems[0].real[a] + systems[1].real[b],
                         imaginary = systems[0].imaginary[a] + systems[1].imaginary[b];
            self->paired[a * columns + b] *= (real - I * imaginary) / (real * real + imaginary * imaginary);
        }
    convert_pairs(self, systems, false);
    for (int i = 0; i < count; i++)
        plane[i] = creal(self->paired[i]);
}

void rp_inverse_laplacian_apply(rp_inverse_laplacian *inverse, double *values)
{
    const int rows = inverse->size[0], columns = inverse->size[1], n = inverse->size[2];
    multiply(rows * columns, n, n, values, inverse->to_harmonics, inverse->transposed);
    transpose((int64_t)rows * columns, n, inverse->transposed, inverse->harmonics);
    for (int h = 0; h < n; h++) {
        const eigensystem *systems = inverse->systems[(h + 1) / 2];
        double *harmonic = inverse->harmonics + (int64_t)h * rows * columns;
        multiply(rows, rows, columns, systems[0].inverse, harmonic, inverse->plane);
        multiply(rows, columns, columns, inverse->plane, systems[1].inverse, harmonic);
        divide_by_eigenvalues(inverse, systems, harmonic);
        multiply(rows, rows, columns, systems[0].vectors, harmonic, inverse->plane);
        multiply(rows, columns, columns, inverse->plane, systems[1].vectors, harmonic);
    }
    transpose(n, (int64_t)rows * columns, inverse->harmonics, inverse->transposed);
    multiply(rows * columns, n, n, inverse->transposed, inverse->from_harmonics, values);
}
