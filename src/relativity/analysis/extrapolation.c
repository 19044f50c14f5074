/* extrapolation.c: the strain at infinity, from Psi4 on one or more extraction spheres.
 *
 * At each frequency, Psi4 on a sphere is divided by the radial profile of an outgoing wave. The quotient
 * differs from its value at infinity by terms in M / r^2, which a fit over the spheres removes.
 * Fixed-frequency integration (Reisswig and Pollney, arXiv:1006.1632) then gives the news and the strain. */
#include "waveform.h" /* first, so that FFTW takes C's complex type */

#include "rapidity/constants.h"
#include "rapidity/fftw.h"

#include <stdlib.h>
#include <string.h>

/* A fit over a smaller ratio of radii would magnify the noise more than fivefold. */
static const double least_ratio = 1.19;
/* The error due to the cutoff frequency is estimated by raising the cutoff by this factor. */
static const double other_cutoff = 1.5;
/* Linear prediction continues a history from its last stretch of this length, in ADM energies. */
static const double predictor_memory = 100.0;

typedef struct {
    double radius;      /* the areal radius */
    double travel_time; /* the time that a wave takes from here to the outermost sphere */
    /* [sphere] the weights of a fit over this sphere and those beyond it */
    double fit[RP_MAX_SPHERES];
} sphere;

typedef struct {
    const rp_relativity_config *config;
    rp_waveform *wave;
    sphere spheres[RP_MAX_SPHERES];
    int fit_count;               /* the number of spheres at which a fit can begin */
    int64_t length;              /* the length of the FFTs */
    double complex *work;        /* the array that they transform in place */
    double complex *limit;       /* the spectrum of r Psi4 at infinity */
    double complex *limit_error; /* the spectrum of its estimated error */
    /* These arrays hold one l at a time. The first two are indexed [sphere][frequency]. */
    double complex *factors; /* turn Psi4 on a sphere into r Psi4 at infinity */
    double *weights;         /* the weight of each sphere in the fit */
    double *unfitted;        /* [frequency] the share taken from the outermost sphere without a fit */
    fftw_plan forward, backward;
} extrapolation;

static double tortoise(double radius, double mass)
{
    return radius + (mass > 0.0 && radius > 2.0 * mass ? 2.0 * mass * log(0.5 * radius / mass - 1.0) : 0.0);
}

/* Drops the outer spheres at which the coarsening wave zone has damped the merger's waves too much. */
static void drop_coarse_spheres(const rp_relativity_config *config, rp_waveform *wave)
{
    const double *radii = config->waves.radii, tolerated = 0.1;
    int first = 0;
    while (first + 1 < wave->sphere_count && radii[wave->spheres[first]] < rp_least_fit_radius * wave->mass)
        first++;
    const double least = rp_ringdown_loss(config, radii[wave->spheres[first]]);
    while (rp_ringdown_loss(config, radii[wave->spheres[wave->sphere_count - 1]]) > least + tolerated)
        wave->sphere_count--;
}

/* Drops inner spheres that are too near the source, or whose waves have not yet reached the last one. */
static void drop_inner_spheres(const double *radii, rp_waveform *wave)
{
    const int last = wave->sphere_count - 1;
    int first = 0;
    const double nearest = fmax(rp_least_fit_radius * wave->mass,
                                radii[wave->spheres[last]] - (double)wave->times.count * wave->times.step);
    while (first < last && radii[wave->spheres[first]] < nearest)
        first++;
    if (radii[wave->spheres[last]] < least_ratio * radii[wave->spheres[first]])
        first = last;
    wave->sphere_count -= first;
    memmove(wave->spheres, wave->spheres + first, (size_t)wave->sphere_count * sizeof *wave->spheres);
}

/* Finds the weights that give the value at infinity of the least-squares line in 1 / r^2. */
static void find_fit(const sphere *spheres, int count, double *weights)
{
    double mean = 0.0, spread = 0.0;
    for (int i = 0; i < count; i++)
        mean += pow(spheres[i].radius, -2.0) / count;
    for (int i = 0; i < count; i++)
        spread += pow(pow(spheres[i].radius, -2.0) - mean, 2.0);
    for (int i = 0; i < count; i++)
        weights[i] = 1.0 / count - mean * (pow(spheres[i].radius, -2.0) - mean) / spread;
}

static void place_spheres(extrapolation *self)
{
    rp_waveform *wave = self->wave;
    const double *radii = self->config->waves.radii;
    const int last = wave->sphere_count - 1;
    for (int i = 0; i <= last; i++) {
        const double r = radii[wave->spheres[i]], psi = 1.0 + 0.5 * wave->mass / r;
        self->spheres[i].radius = r * psi * psi;
    }
    wave->delay = tortoise(self->spheres[last].radius, wave->mass);
    for (int i = 0; i <= last; i++) {
        sphere *own = &self->spheres[i];
        own->travel_time = wave->delay - tortoise(own->radius, wave->mass);
        if (radii[wave->spheres[last]] >= least_ratio * radii[wave->spheres[i]])
            find_fit(own, last + 1 - i, own->fit + self->fit_count++);
    }
}

static double frequency_at(const extrapolation *self, int64_t i)
{
    return 2.0 * RP_PI * (double)(2 * i < self->length ? i : i - self->length) /
           ((double)self->length * self->wave->times.step);
}

/* Returns r Psi4 of an outgoing wave over its value at infinity, with s = 1 / (i omega r). The sum is exact
 * in flat space, even in the near zone, where the inverse series in 1 / r diverges. The last term is the
 * leading mass correction from the Teukolsky equation. */
static double complex outgoing_profile(int l, double complex s, double mass_over_radius)
{
    double complex sum = 1.0;
    for (int k = l + 2; k > 0; k--)
        sum = 1.0 + sum * s * ((l + 3 - k) * (l - 2 + k) / (2.0 * k));
    return sum + 1.5 * mass_over_radius * s;
}

/* Using r - 2 M in place of r also converts from a static observer's tetrad to the Kinnersley tetrad. */
static void find_factors(extrapolation *self, int l)
{
    const double mass = self->wave->mass;
    double complex *factor = self->factors;
    for (const sphere *own = self->spheres; own < self->spheres + self->wave->sphere_count; own++) {
        *factor++ = 0.0;
        for (int64_t i = 1; i < self->length; i++) {
            const double omega = frequency_at(self, i);
            *factor++ = (own->radius - 2.0 * mass) / (double)self->length *
                        cexp(-I * omega * own->travel_time) /
                        outgoing_profile(l, -I / (omega * own->radius), mass / own->radius);
        }
    }
}

/* In the near zone, omega r < l, fields that are not outgoing waves would swamp the fitted terms. Each sphere
 * therefore joins the fit smoothly, and only above that frequency. */
static void find_weights(extrapolation *self, int l)
{
    const int count = self->wave->sphere_count;
    memset(self->weights, 0, (size_t)(count * self->length) * sizeof *self->weights);
    for (int64_t i = 0; i < self->length; i++) {
        double fitted = 0.0;
        for (const sphere *first = self->spheres; first < self->spheres + self->fit_count; first++) {
            const double farness = pow(frequency_at(self, i) * first->radius / (l + 1), 8.0),
                         share = farness / (1.0 + farness) - fitted;
            for (int n = 0; n < count; n++)
                self->weights[n * self->length + i] += share * first->fit[n];
            fitted += share;
        }
        self->unfitted[i] = 1.0 - fitted;
        self->weights[(count - 1) * self->length + i] += self->unfitted[i];
    }
}

/* Continues the history in `work` into the past, which is the end of the FFT's periodic array. */
static void continue_backwards(extrapolation *self, int64_t memory, int64_t added)
{
    RP_SCOPED double complex *reversed = rp_allocate(memory + added, sizeof *reversed);
    for (int64_t i = 0; i < memory; i++)
        reversed[i] = self->work[memory - 1 - i];
    rp_continue_history(reversed, memory, memory, added);
    for (int64_t i = 0; i < added; i++)
        self->work[self->length - 1 - i] = reversed[memory + i];
}

/* Subtracts the initial data's static field, so that the history starts at 0 with no taper. That field does
 * not last, so the subtraction fades over so many samples, too slowly to pass the near zone. */
static void subtract_static_field(extrapolation *self, double samples)
{
    const double complex field = self->work[0];
    for (int64_t i = 0; i < self->wave->times.count && (double)i < samples; i++)
        self->work[i] -= field * pow(cos(0.5 * RP_PI * (double)i / samples), 2.0);
}

/* Transforms a history of Psi4, which is continued past each end that lies amid the waves. */
static bool transform_history(extrapolation *self, const char *path, double cutoff, rp_error *error)
{
    const rp_uniform_times times = self->wave->times;
    memset(self->work, 0, (size_t)self->length * sizeof *self->work);
    if (!rp_read_history(path, times, self->work, error))
        return false;
    const double count = (double)times.count, two_periods = 4.0 * RP_PI / (cutoff * times.step);
    const int64_t memory =
                      (int64_t)fmin(count, fmax(128.0, predictor_memory * self->wave->mass / times.step)),
                  fading = (int64_t)fmin(count, fmax(16.0, two_periods));
    if (times.start > 0.5 * self->spheres[0].radius)
        continue_backwards(self, memory, fading);
    else
        subtract_static_field(self, fmax(two_periods, fmin(count, 4.0 * two_periods)));
    rp_continue_history(self->work, times.count, memory, fading);
    fftw_execute(self->forward);
    return true;
}

/* Fits one multipole over the spheres. The error estimate is the fit's difference from the outermost sphere
 * or, where that sphere stands alone, the size of the terms that a fit would remove. */
static bool fit_spheres(extrapolation *self, int l, int m, double cutoff, rp_error *error)
{
    const rp_waveform *wave = self->wave;
    memset(self->limit, 0, (size_t)self->length * sizeof *self->limit);
    for (int n = 0; n < wave->sphere_count; n++) {
        if (!transform_history(self, rp_multipole_path(self->config, wave->spheres[n], l, m), cutoff, error))
            return false;
        for (int64_t i = 0; i < self->length; i++) {
            self->work[i] *= self->factors[n * self->length + i];
            self->limit[i] += self->weights[n * self->length + i] * self->work[i];
        }
    }
    const double radius = self->spheres[wave->sphere_count - 1].radius, compactness = wave->mass / radius;
    for (int64_t i = 0; i < self->length; i++) {
        const double next_terms =
            compactness * (4.0 * compactness + 1.5 / (radius * fmax(fabs(frequency_at(self, i)), cutoff)));
        self->limit_error[i] =
            self->work[i] - self->limit[i] + self->unfitted[i] * next_terms * self->limit[i];
    }
    return true;
}

/* Integrates once or twice in time into `work`, with |omega| raised to at least the cutoff. */
static void integrate(extrapolation *self, const double complex *spectrum, int times, double cutoff)
{
    for (int64_t i = 0; i < self->length; i++) {
        const double omega = frequency_at(self, i),
                     inverse = 1.0 / copysign(fmax(fabs(omega), cutoff), omega);
        self->work[i] = spectrum[i] * (times == 1 ? -I * inverse : -inverse * inverse);
    }
    fftw_execute(self->backward);
}

/* Returns the L2 norm over time of `work`, less the multipole `subtracted` unless that is NULL. */
static double norm_of_work(const extrapolation *self, const double complex *subtracted)
{
    const int multipoles = rp_multipole_count(self->wave->degree);
    double sum = 0.0;
    for (int64_t i = 0; i < self->wave->times.count; i++)
        sum += rp_squared_magnitude(self->work[i] - (subtracted ? subtracted[i * multipoles] : 0.0));
    return sqrt(sum);
}

static void store_work(const extrapolation *self, double complex *multipole)
{
    for (int64_t i = 0; i < self->wave->times.count; i++)
        multipole[i * rp_multipole_count(self->wave->degree)] = self->work[i];
}

static bool find_multipole(extrapolation *self, int l, int m, rp_error *error)
{
    const rp_wave_config *config = &self->config->waves;
    const double cutoff = 0.5 * (m == 0 ? l * config->axial_cutoff : abs(m) * config->cutoff);
    if (!fit_spheres(self, l, m, cutoff, error))
        return false;
    const int place = rp_multipole_index(l, m);
    rp_waveform *wave = self->wave;
    rp_multipole_quality *quality = &wave->quality[place];
    integrate(self, self->limit, 1, cutoff);
    store_work(self, wave->news + place);
    integrate(self, self->limit, 2, cutoff);
    store_work(self, wave->strain + place);
    for (int64_t i = 0; i < wave->times.count; i++)
        quality->peak = fmax(quality->peak, cabs(self->work[i]));
    const double norm = norm_of_work(self, NULL);
    if (norm == 0.0)
        return true;
    integrate(self, self->limit_error, 2, cutoff);
    quality->radius_error = norm_of_work(self, NULL) / norm;
    integrate(self, self->limit, 2, other_cutoff * cutoff);
    quality->cutoff_error = norm_of_work(self, wave->strain + place) / norm;
    return true;
}

static fftw_plan plan_transform(const extrapolation *self, int direction)
{
    return rp_checked_plan(
        fftw_plan_dft_1d((int)self->length, self->work, self->work, direction, FFTW_ESTIMATE), self->length);
}

/* The FFT's length holds the history, its continuations and the innermost sphere's delay, with zero padding
 * so that the end does not wrap round to the start. */
static void start_extrapolation(extrapolation *self)
{
    drop_coarse_spheres(self->config, self->wave);
    drop_inner_spheres(self->config->waves.radii, self->wave);
    place_spheres(self);
    const rp_uniform_times times = self->wave->times;
    const double delay = self->spheres[0].travel_time / times.step;
    for (self->length = 1; (double)self->length < 3.0 * (double)times.count + delay;)
        self->length *= 2;
    self->work = rp_keep(&self->wave->pool, rp_allocate_aligned(self->length, sizeof *self->work));
    self->limit =
        rp_allocate_in(&self->wave->pool, (2 + self->wave->sphere_count) * self->length, sizeof *self->limit);
    self->limit_error = self->limit + self->length;
    self->factors = self->limit_error + self->length;
    self->unfitted = rp_allocate_in(&self->wave->pool, (1 + self->wave->sphere_count) * self->length,
                                    sizeof *self->unfitted);
    self->weights = self->unfitted + self->length;
    self->forward = plan_transform(self, FFTW_FORWARD);
    self->backward = plan_transform(self, FFTW_BACKWARD);
}

int rp_extrapolate(const rp_relativity_config *config, rp_waveform *wave, rp_error *error)
{
    const int multipoles = rp_multipole_count(wave->degree);
    wave->strain = rp_allocate_in(&wave->pool, wave->times.count * multipoles, sizeof *wave->strain);
    wave->news = rp_allocate_in(&wave->pool, wave->times.count * multipoles, sizeof *wave->news);
    wave->quality = rp_allocate_in(&wave->pool, multipoles, sizeof *wave->quality);
    int covered = wave->degree;
    if (wave->sphere_count == 0)
        return covered;
    extrapolation self = {.config = config, .wave = wave};
    start_extrapolation(&self);
    for (int l = 2; l <= wave->degree; l++) {
        find_factors(&self, l);
        find_weights(&self, l);
        for (int m = -l; m <= l; m++)
            if (!find_multipole(&self, l, m, error))
                covered = (int)rp_min(covered, l - 1);
    }
    fftw_destroy_plan(self.forward);
    fftw_destroy_plan(self.backward);
    return covered;
}
