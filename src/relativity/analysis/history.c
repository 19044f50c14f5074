/* history.c: reads the time series of a Psi4 multipole, resamples it, and continues it past its end. */
#include "rapidity/constants.h"
#include "rapidity/table.h"
#include "waveform.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 3, LEAST_ROWS = 8, PREDICTOR_ORDER = 32 };

const char *rp_multipole_path(const rp_relativity_config *config, int sphere, int l, int m)
{
    const rp_wave_config *waves = &config->waves;
    return config
        ->outputs[waves->first_output + sphere * rp_multipole_count(waves->degree) + rp_multipole_index(l, m)]
        .path;
}

/* Reads a file's rows, and refuses times that do not increase, which would break the interpolation. */
static double *read_rows(const char *path, int64_t *count, rp_error *error)
{
    double *rows = rp_table_read(path, WIDTH, count, error);
    for (int64_t row = 1; row < *count; row++)
        if (!(rows[WIDTH * row] > rows[WIDTH * (row - 1)])) {
            rp_fail(error, RP_FAILED, "the times in %s do not rise after t = %g.", path,
                    rows[WIDTH * (row - 1)]);
            *count = 0;
        }
    return rows;
}

/* Returns uniform times with the file's mean step. Intervals may be uneven, and a restart may change dt. */
static rp_uniform_times times_of(const char *path, rp_error *error)
{
    int64_t count = 0;
    RP_SCOPED double *rows = read_rows(path, &count, error);
    const rp_uniform_times times =
        count < LEAST_ROWS
            ? (rp_uniform_times){0, INFINITY, 0.0}
            : (rp_uniform_times){count, rows[0], (rows[WIDTH * (count - 1)] - rows[0]) / (double)(count - 1)};
    return times;
}

void rp_find_histories(const rp_relativity_config *config, rp_waveform *wave, rp_error *error)
{
    wave->times = (rp_uniform_times){0, INFINITY, 0.0};
    wave->sphere_count = 0;
    for (int sphere = 0; sphere < config->waves.sphere_count; sphere++) {
        const rp_uniform_times own = times_of(rp_multipole_path(config, sphere, 2, 2), error);
        if (own.count == 0 || own.start > wave->times.start)
            continue;
        if (own.start < wave->times.start)
            wave->sphere_count = 0;
        if (wave->sphere_count == 0 || own.count < wave->times.count)
            wave->times = own;
        wave->spheres[wave->sphere_count++] = sphere;
    }
}

/* Interpolates by the cubic through four consecutive rows. */
static double complex interpolate(const double *rows, double time)
{
    double complex sum = 0.0;
    for (const double *own = rows; own < rows + INT64_C(4) * WIDTH; own += WIDTH) {
        double weight = 1.0;
        for (const double *other = rows; other < rows + INT64_C(4) * WIDTH; other += WIDTH)
            weight *= other == own ? 1.0 : (time - other[0]) / (own[0] - other[0]);
        sum += weight * (own[1] + I * own[2]);
    }
    return sum;
}

bool rp_read_history(const char *path, rp_uniform_times times, double complex *samples, rp_error *error)
{
    int64_t count = 0;
    RP_SCOPED double *rows = read_rows(path, &count, error);
    const bool covers = count >= LEAST_ROWS && rows[0] <= times.start &&
                        rows[WIDTH * (count - 1)] > times.start + ((double)times.count - 1.001) * times.step;
    for (int64_t i = 0, first = 0; covers && i < times.count; i++) {
        const double time = times.start + (double)i * times.step;
        while (first + 4 < count && rows[WIDTH * (first + 2)] <= time)
            first++;
        samples[i] = interpolate(rows + WIDTH * first, time);
    }
    return covers;
}

/* Fits a stable linear predictor by Burg's method, which minimises |sum_k filter[k] samples[n - k]|^2.
 * Returns the order, which stops growing where round-off would dominate. */
static int fit_predictor(const double complex *samples, int64_t count,
                         double complex filter[PREDICTOR_ORDER + 1])
{
    double complex *ahead = rp_allocate(2 * count, sizeof *ahead), *behind = ahead + count;
    memcpy(ahead, samples, (size_t)count * sizeof *samples);
    memcpy(behind, samples, (size_t)count * sizeof *samples);
    filter[0] = 1.0;
    int order = 0;
    for (double first_power = 0.0; order < rp_min(PREDICTOR_ORDER, count / 2); order++) {
        double complex overlap = 0.0, *later = ahead + order + 1;
        const int64_t pairs = count - order - 1;
        double power = 0.0;
        for (int64_t i = 0; i < pairs; i++) {
            overlap += later[i] * conj(behind[i]);
            power += rp_squared_magnitude(later[i]) + rp_squared_magnitude(behind[i]);
        }
        first_power = order == 0 ? power : first_power;
        if (!(power > 1e-20 * first_power))
            break;
        const double complex reflection = -2.0 * overlap / power;
        for (int64_t i = 0; i < pairs; i++) {
            const double complex forward = later[i];
            later[i] += reflection * behind[i];
            behind[i] += conj(reflection) * forward;
        }
        double complex before[PREDICTOR_ORDER + 1];
        filter[order + 1] = 0.0;
        memcpy(before, filter, (size_t)(order + 2) * sizeof *filter);
        for (int k = 1; k <= order + 1; k++)
            filter[k] += reflection * conj(before[order + 1 - k]);
    }
    free(ahead);
    return order;
}

/* A truncated or tapered wave would have spurious low frequencies, which integration magnifies. */
void rp_continue_history(double complex *samples, int64_t count, int64_t memory, int64_t added)
{
    double complex filter[PREDICTOR_ORDER + 1], *next = samples + count;
    const int order = fit_predictor(next - memory, memory, filter);
    double largest = 0.0;
    for (int64_t i = 1; i <= memory; i++)
        largest = fmax(largest, cabs(next[-i]));
    for (int64_t i = 0; i < added; i++) {
        next[i] = 0.0;
        for (int k = 1; k <= order; k++)
            next[i] -= filter[k] * next[i - k];
    }
    /* The prediction fades out, and is clipped, since it can overshoot after a steeply rising signal. */
    for (int64_t i = 0; i < added; i++)
        next[i] *= pow(cos(0.5 * RP_PI * (double)(i + 1) / (double)added), 2.0) *
                   (cabs(next[i]) > 2.0 * largest ? 2.0 * largest / cabs(next[i]) : 1.0);
}
