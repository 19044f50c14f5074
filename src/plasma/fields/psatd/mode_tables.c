/* mode_tables.c: the derivative along each axis, and the factors of the update; see physics/pic/psatd.h. */
#include "spectra.h"

#include <complex.h>
#include <stdlib.h>

/* Below this phase per step, a mode counts as one that does not drift. */
static const double least_drift = 1e-8;

static double sinc(double x)
{
    return x == 0.0 ? 1.0 : sin(x) / x;
}

/* One mode along one axis. */
typedef struct {
    double phase;         /* per cell */
    double wave, centred; /* per c dt: with the grid's differences, and with centred ones */
} axis_mode;

static axis_mode mode_along(const rp_plasma *plasma, int axis, int64_t points, int64_t index)
{
    const int order = plasma->config->spectral.order[axis];
    const double courant = plasma->model.courant[axis];
    const int64_t turns = axis == 0 || index < (points + 1) / 2 ? index : index - points;
    axis_mode mode = {.phase = 2.0 * RP_PI * (double)turns / (double)points};
    mode.centred =
        order && 2 * index == points ? 0.0 : courant * rp_stencil_symbol(order, false, false, mode.phase);
    mode.wave = plasma->level.mesh->grid.is_collocated
                    ? mode.centred
                    : courant * rp_stencil_symbol(order, true, false, mode.phase);
    return mode;
}

/* The factor from a mode of the deposit to that of the current. Vay's deposition (J. Comput. Phys. 243, 260,
 * 2013) has the divergence of Esirkepov's, under the solver's own derivative. WarpX takes the mean of a box's
 * nodal current over one point too many, and so does this. */
static double complex to_current(const rp_plasma *plasma, int axis, int64_t points, axis_mode mode)
{
    const rp_plasma_config *config = plasma->config;
    const bool is_own = config->spectral.corrects_own_deposits, is_collocated = config->grid.is_collocated;
    if (axis >= config->grid.dims)
        return 1.0;
    if (is_own && config->current_centring[axis])
        return cexp(0.5 * I * mode.phase) *
               rp_stencil_symbol(config->current_centring[axis], true, true, mode.phase);
    if (!config->spectral.has_vay_deposit)
        return 1.0;
    if (mode.phase == 0.0)
        return is_own && is_collocated ? (double)points / ((double)points + 1.0) : 1.0;
    const double size =
        mode.wave == 0.0 ? 0.0 : 2.0 * sin(0.5 * mode.phase) * plasma->model.courant[axis] / mode.wave;
    return is_collocated ? size * cexp(-0.5 * I * mode.phase) : size;
}

static void put_complex(double *table, int row, int64_t length, double complex value)
{
    table[row * length] = creal(value);
    table[(row + 1) * length] = cimag(value);
}

static double *tabulate_axis(const rp_plasma *plasma, int axis, int64_t points, const axis_mode *modes,
                             int64_t count)
{
    const rp_plasma_config *config = plasma->config;
    const int passes = config->spectral.corrects_own_deposits ? config->filter_passes[axis] : 0;
    RP_SCOPED double *table = rp_allocate(RP_AXIS_ROWS * count, sizeof *table);
    for (int64_t i = 0; i < count; i++) {
        const double complex shift = config->grid.is_collocated ? 1.0 : cexp(0.5 * I * modes[i].phase);
        put_complex(table + i, RP_AXIS_DERIVATIVE, count, I * modes[i].wave * shift);
        put_complex(table + i, RP_AXIS_TO_CURRENT, count, to_current(plasma, axis, points, modes[i]));
        table[RP_AXIS_FILTER * count + i] = rp_whole_power(cos(0.5 * modes[i].phase), 2 * passes);
    }
    return rp_copy_to_device(plasma->run->device, table, RP_AXIS_ROWS * count, sizeof *table);
}

/* The mean of exp(i phase t) over a step. */
static double complex mean_turn(double phase)
{
    return cexp(0.5 * I * phase) * sinc(0.5 * phase);
}

/* The forms are chosen so that long waves, and a grid that moves nearly with the light, lose no digits. */
static void set_factors(double wave, double drift, int factor_count, int64_t length, double *factors)
{
    const double squared = wave * wave, first = 0.5 * sinc(0.5 * wave) * sinc(0.5 * wave);
    const double second = wave > 0.1
                              ? (1.0 - sinc(wave)) / squared
                              : 1.0 / 6 - squared * (1.0 / 120 - squared * (1.0 / 5040 - squared / 362880));
    factors[RP_COSINE * length] = cos(wave);
    factors[RP_SINE * length] = sinc(wave);
    factors[RP_FIRST_INTEGRAL * length] = first;
    factors[RP_SECOND_INTEGRAL * length] = second;
    if (factor_count == RP_REAL_FACTORS)
        return;
    const bool drifts = fabs(drift) > least_drift;
    const double complex turn = cexp(I * drift), lag = -I * drift * mean_turn(drift);
    const double complex to_b =
        drifts ? (mean_turn(drift + wave) - mean_turn(drift - wave)) / (2.0 * I * wave) : first;
    put_complex(factors, RP_DRIFT, length, turn);
    put_complex(factors, RP_CURRENT_TO_B, length, to_b);
    put_complex(factors, RP_CURRENT_TO_E, length, I * drift * to_b - turn * sinc(wave));
    put_complex(factors, RP_NEW_CHARGE_TO_E, length, drifts ? (to_b - turn * first) / lag : second);
    put_complex(factors, RP_OLD_CHARGE_TO_E, length, turn * (drifts ? (to_b - first) / lag : second - first));
    put_complex(factors, RP_OUTFLOW, length, mean_turn(drift));
}

void rp_tabulate_modes(const rp_plasma *plasma, const int64_t points[3], rp_box entries,
                       rp_mode_arrays *arrays)
{
    const int factor_count = rp_factor_count(plasma->config);
    axis_mode *modes[3];
    arrays->dims = plasma->level.mesh->grid.dims;
    arrays->drifts = rp_is_galilean(plasma->config);
    arrays->scale = 1.0 / ((double)points[0] * (double)points[1] * (double)points[2]);
    for (int axis = 0; axis < 3; axis++) {
        arrays->size[axis] = (int)(entries.hi[axis] - entries.lo[axis]);
        modes[axis] = rp_allocate(arrays->size[axis], sizeof(axis_mode));
        for (int i = 0; i < arrays->size[axis]; i++)
            modes[axis][i] = mode_along(plasma, axis, points[axis], entries.lo[axis] + i);
        arrays->axes[axis] = tabulate_axis(plasma, axis, points[axis], modes[axis], arrays->size[axis]);
    }
    const int64_t length = rp_mode_count(arrays);
    RP_SCOPED double *factors = rp_allocate_aligned(factor_count * length, sizeof *factors);
#pragma omp parallel for schedule(static)
    for (int64_t entry = 0; entry < length; entry++) {
        const int64_t row = entry / arrays->size[0],
                      at[3] = {entry % arrays->size[0], row % arrays->size[1], row / arrays->size[1]};
        double squared = 0.0, drift = 0.0;
        for (int axis = 0; axis < 3; axis++) {
            squared += modes[axis][at[axis]].wave * modes[axis][at[axis]].wave;
            drift += modes[axis][at[axis]].centred * plasma->config->grid_velocity[axis] / RP_LIGHT_SPEED;
        }
        set_factors(sqrt(squared), drift, factor_count, length, factors + entry);
    }
    arrays->factors = rp_copy_to_device(plasma->run->device, factors, factor_count * length, sizeof *factors);
    for (int axis = 0; axis < 3; axis++)
        free(modes[axis]);
}

void rp_release_modes(const rp_plasma *plasma, const rp_mode_arrays *arrays)
{
    rp_device *device = plasma->run->device;
    for (int axis = 0; axis < 3; axis++)
        device->release(device, (void *)arrays->axes[axis]);
    device->release(device, (void *)arrays->factors);
}
