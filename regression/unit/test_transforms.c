/* The CPU's transforms against the sums that define them, and against the shift theorem. */
#include "cpu/spectral.h"
#include "unit.h"

#include "rapidity/physics/pic/mode_ops.h"

#include <stdlib.h>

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
static double kernel(const rp_transform_spec *spec, int axis, int64_t point, int64_t mode)
{
    const rp_basis basis = spec->bases[axis];
    const double angle = 2.0 * RP_PI * (double)(point * mode % spec->size[axis]) / (double)spec->size[axis];
    if (basis.is_periodic || axis >= spec->dims)
        return cos(angle) + sin(angle);
    const double place = (double)point + basis.first_point;
    const double phase = RP_PI * place * ((double)mode + basis.first_mode) / (double)basis.cells;
    return (place == 0.0 || place == (double)basis.cells ? 1.0 : 2.0) *
           (basis.is_sine ? sin(phase) : cos(phase));
}

static double summed_mode(const rp_transform_spec *spec, const double *points, int64_t mode)
{
    const int64_t *size = spec->size;
    double sum = 0.0;
    for (int64_t at = 0; at < rp_transform_stride(spec, 3); at++)
        sum += points[at] * kernel(spec, 0, at % size[0], mode % size[0]) *
               kernel(spec, 1, at / size[0] % size[1], mode / size[0] % size[1]) *
               kernel(spec, 2, at / size[0] / size[1], mode / size[0] / size[1]);
    return sum;
}

/* Compares about 40 modes with their sums, and then all points with their round trip. */
static void check_real_transform(const rp_transform_spec *spec)
{
    const int64_t length = rp_transform_stride(spec, 3);
    double *points = random_doubles(length), *data = random_doubles(length), error = 0.0, scale = 1.0;
    transform(spec, true, data);
    for (int64_t mode = length - 1; mode >= 0; mode -= 1 + length / 41)
        error += fabs(data[mode] - summed_mode(spec, points, mode));
    CU_ASSERT(error < 1e-10);

    transform(spec, false, data);
    for (int axis = 0; axis < spec->dims; axis++)
        scale *= (double)rp_basis_period(spec->bases[axis]);
    error = 0.0;
    for (int64_t at = 0; at < length; at++)
        error += fabs(data[at] / scale - points[at]);
    CU_ASSERT(error < 1e-15 * (double)length);
    free(points);
    free(data);
}

/* A table whose backward derivative is exp(i phase), and so takes each point's value from the next one. */
static double *shifting_table(int modes, int64_t points)
{
    double *table = rp_allocate((int64_t)RP_AXIS_ROWS * modes, sizeof *table);
    for (int k = 0; k < modes; k++) {
        table[RP_AXIS_DERIVATIVE * modes + k] = -cos(2.0 * RP_PI * k / (double)points);
        table[(RP_AXIS_DERIVATIVE + 1) * modes + k] = sin(2.0 * RP_PI * k / (double)points);
    }
    return table;
}

/* Replaces the first of three components by their sum, with each shifted along its own axis. */
static void sum_shifted_modes(const rp_transform_spec *spec, double *data)
{
    const int64_t *size = spec->size, length = rp_transform_stride(spec, 3);
    rp_mode_arrays arrays = {
        spec->dims,      {(int)size[0] / 2 + 1, (int)size[1], (int)size[2]},  1, length, data,
        .factors = data, .scale = 1.0 / (double)(size[0] * size[1] * size[2])};
    for (int axis = 0; axis < 3; axis++)
        arrays.axes[axis] = shifting_table(arrays.size[axis], size[axis]);
    rp_transform *plan = rp_cpu_plan_transform(spec);
    rp_cpu_run_transform(plan, true, data, 3, length);
    rp_cpu_apply_to_modes(plan, &arrays, &(rp_mode_op){RP_MODES_DIVERGENCE, .reads = 7, .writes = 1});
    rp_cpu_run_transform(plan, false, data, 1, length);
    rp_cpu_destroy_transform(plan);
    for (int axis = 0; axis < 3; axis++)
        free((void *)arrays.axes[axis]);
}

/* The first `zeros` points of the three components are zero. The padding of the rows holds leftovers. */
static void check_shifts(int dims, int64_t nx, int64_t ny, int64_t nz, int64_t zeros)
{
    const rp_transform_spec spec = {{nx, ny, nz}, 1, dims, .end_axis = dims, .is_fourier = true};
    const int64_t length = rp_transform_stride(&spec, 3), row = rp_transform_stride(&spec, 1);
    double *points = random_doubles(3 * length), *data = random_doubles(3 * length), error = 0.0;
    for (int64_t point = 0; point < zeros; point++)
        points[point / nx * row + point % nx] = data[point / nx * row + point % nx] = 0.0;
    sum_shifted_modes(&spec, data);
    for (int64_t at = 0; at < length; at++) {
        double sum = 0.0;
        for (int axis = 0; axis < 3 && at % row < nx; axis++) {
            const int64_t stride = rp_transform_stride(&spec, axis);
            const int64_t index = at % rp_transform_stride(&spec, axis + 1) / stride;
            sum += points[rp_component_along(dims, axis) * length + at +
                          ((index + 1) % spec.size[axis] - index) * stride];
        }
        error += at % row < nx ? fabs(data[at] - sum) : 0.0;
    }
    CU_ASSERT(error < 2e-15 * (double)length);
    free(points);
    free(data);
}

/* The lengths have every unrolled radix, larger primes, and those that are left to FFTW. */
static void test_fourier_modes_of_any_length(void)
{
    static const int64_t longer[] = {64, 81, 121, 127, 131, 144, 254, 262, 272, 361, 1024};
    for (int i = 0; i < 40 + RP_LENGTH(longer); i++) {
        const int64_t n = i < 40 ? i + 1 : longer[i - 40];
        check_shifts(1, n, 1, 1, 0);
        check_shifts(2, n, 11, 1, 0);
        check_shifts(2, 18, n, 1, 0);
        check_shifts(3, 6, n, 3, 0);
        check_shifts(3, 5, 3, n, 0);
    }
}

static void test_only_zeros_are_skipped(void)
{
    for (int64_t zeros = 0; zeros <= 180; zeros++) {
        check_shifts(1, 60, 1, 1, zeros);
        check_shifts(2, 20, 3, 1, zeros);
        check_shifts(3, 5, 4, 3, zeros);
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
            rp_transform_spec spec = {{1, 1, 1}, 1, dims, .end_axis = dims};
            for (int axis = 0; axis < dims; axis++) {
                spec.bases[axis] = kinds[(first + axis) % RP_LENGTH(kinds)];
                spec.bases[axis].cells = cells[dims - 1][axis];
                spec.size[axis] = rp_basis_size(spec.bases[axis]);
            }
            check_real_transform(&spec);
        }
}

const rp_test rp_tests[] = {RP_TEST(test_fourier_modes_of_any_length),
                            RP_TEST(test_real_bases_along_every_axis),
                            RP_TEST(test_only_zeros_are_skipped),
                            {0}};
