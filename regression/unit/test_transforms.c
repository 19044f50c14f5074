/* The CPU's transforms against the sums that define them. */
#include "cpu/spectral.h"
#include "unit.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

static double *random_doubles(int64_t count)
{
    unsigned short state[3] = {(unsigned short)rp_test_seed(), (unsigned short)count, 7};
    double *values = rp_allocate_aligned(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = erand48(state) - 0.5;
    return values;
}

static void transform(const rp_transform_spec *spec, bool forward, double *data)
{
    rp_transform *plan = rp_cpu_plan_transform(spec);
    rp_cpu_run_transform(plan, forward, data, 1, 0);
    rp_cpu_destroy_transform(plan);
}

/* What a point contributes to a mode along one axis. */
static double complex kernel(const rp_transform_spec *spec, int axis, int64_t point, int64_t mode)
{
    const rp_basis basis = spec->bases[axis];
    const double angle = 2.0 * RP_PI * (double)(point * mode % spec->size[axis]) / (double)spec->size[axis];
    if (spec->is_fourier || axis >= spec->dims)
        return cexp(-I * angle);
    if (basis.is_periodic)
        return cos(angle) + sin(angle);
    const double place = (double)point + basis.first_point;
    const double phase = RP_PI * place * ((double)mode + basis.first_mode) / (double)basis.cells;
    return (place == 0.0 || place == (double)basis.cells ? 1.0 : 2.0) *
           (basis.is_sine ? sin(phase) : cos(phase));
}

static double complex summed_mode(const rp_transform_spec *spec, const double *points, const int64_t mode[3])
{
    double complex sum = 0.0;
    for (int64_t row = 0; row < spec->size[1] * spec->size[2]; row++) {
        const double complex across =
            kernel(spec, 1, row % spec->size[1], mode[1]) * kernel(spec, 2, row / spec->size[1], mode[2]);
        for (int64_t i = 0; i < spec->size[0]; i++)
            sum += points[row * rp_transform_stride(spec, 1) + i] * across * kernel(spec, 0, i, mode[0]);
    }
    return sum;
}

/* Compares about 40 modes with their sums, and then all points with their round trip. */
static void check_transform(rp_transform_spec spec)
{
    spec.count = 1;
    spec.end_axis = spec.dims;
    const int64_t length = rp_transform_stride(&spec, 3), stride = rp_transform_stride(&spec, 1);
    const int width = spec.is_fourier ? 2 : 1;
    double *points = random_doubles(length), *data = random_doubles(length), error = 0.0, scale = 1.0;
    transform(&spec, true, data);
    for (int64_t at = length - width; at >= 0; at -= width * (1 + length / width / 41)) {
        const int64_t row = at / stride,
                      mode[3] = {at % stride / width, row % spec.size[1], row / spec.size[1]};
        error +=
            cabs(data[at] + (spec.is_fourier ? I * data[at + 1] : 0.0) - summed_mode(&spec, points, mode));
    }
    CU_ASSERT(error < 1e-10);

    transform(&spec, false, data);
    for (int axis = 0; axis < spec.dims; axis++)
        scale *= (double)(spec.is_fourier ? spec.size[axis] : rp_basis_period(spec.bases[axis]));
    error = 0.0;
    for (int64_t at = 0; at < length; at++)
        error += at % stride < spec.size[0] ? fabs(data[at] / scale - points[at]) : 0.0;
    CU_ASSERT(error < 1e-15 * (double)length);
    free(points);
    free(data);
}

/* The lengths have every unrolled radix, larger primes, and those that are left to FFTW. */
static void test_fourier_modes_of_any_length(void)
{
    static const int64_t longer[] = {64, 81, 121, 127, 131, 144, 254, 262, 272, 361, 1024};
    for (int i = 0; i < 40 + RP_LENGTH(longer); i++) {
        const int64_t n = i < 40 ? i + 1 : longer[i - 40];
        check_transform((rp_transform_spec){{n, 1, 1}, .dims = 1, .is_fourier = true});
        check_transform((rp_transform_spec){{n, 11, 1}, .dims = 2, .is_fourier = true});
        check_transform((rp_transform_spec){{18, n, 1}, .dims = 2, .is_fourier = true});
        check_transform((rp_transform_spec){{5, 3, n}, .dims = 3, .is_fourier = true});
    }
}

static void test_real_bases_along_every_axis(void)
{
    static const rp_basis kinds[] = {
        {true, false, 0.0, 0.0, 0},  {false, false, 0.0, 0.0, 0}, {false, false, 0.0, 0.5, 0},
        {false, false, 0.5, 0.0, 0}, {false, false, 0.5, 0.5, 0}, {false, true, 1.0, 1.0, 0},
        {false, true, 1.0, 0.5, 0},  {false, true, 0.5, 1.0, 0},  {false, true, 0.5, 0.5, 0}};
    static const int64_t cells[3][3] = {{23}, {131, 2}, {12, 9, 16}};
    for (int first = 0; first < RP_LENGTH(kinds); first++)
        for (int dims = 1; dims <= 3; dims++) {
            rp_transform_spec spec = {{1, 1, 1}, .dims = dims};
            for (int axis = 0; axis < dims; axis++) {
                spec.bases[axis] = kinds[(first + axis) % RP_LENGTH(kinds)];
                spec.bases[axis].cells = cells[dims - 1][axis];
                spec.size[axis] = rp_basis_size(spec.bases[axis]);
            }
            check_transform(spec);
        }
}

/* The padding of the rows holds leftovers. The second array's last point is all that keeps it from a skip. */
static void test_only_arrays_of_zeros_are_skipped(void)
{
    const rp_transform_spec spec = {{10, 6, 1}, .count = 2, .dims = 2, .end_axis = 2, .is_fourier = true};
    const int64_t length = rp_transform_stride(&spec, 3), stride = rp_transform_stride(&spec, 1);
    double *data = random_doubles(2 * length);
    for (int64_t at = 0; at < 2 * length; at += stride)
        memset(data + at, 0, (size_t)spec.size[0] * sizeof *data);
    data[2 * length - 3] = 1.0;
    transform(&spec, true, data);
    for (int64_t at = 0; at < length; at += 2) {
        CU_ASSERT(data[at] == 0.0 && data[at + 1] == 0.0);
        CU_ASSERT_DOUBLE_EQUAL(hypot(data[length + at], data[length + at + 1]), 1.0, 1e-14);
    }
    free(data);
}

const rp_test rp_tests[] = {RP_TEST(test_fourier_modes_of_any_length),
                            RP_TEST(test_real_bases_along_every_axis),
                            RP_TEST(test_only_arrays_of_zeros_are_skipped),
                            {0}};
