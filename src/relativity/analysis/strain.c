/* strain.c: the strain at infinity and what it carries away, from the outermost sphere's files so far.
 *
 * Psi4 is integrated at fixed frequencies (Reisswig and Pollney, arXiv:1006.1632) and taken to infinity by
 * the perturbative series of Nakano et al. (arXiv:1503.00718), to second order in 1 / r. */
#include "analysis.h"
#include "rapidity/constants.h"
#include "rapidity/fftw.h"
#include "rapidity/table.h"
#include "rapidity/text.h"

#include <stdlib.h>

enum {
    ENERGY,
    MOMENTUM,
    ANGULAR_MOMENTUM = MOMENTUM + 3,
    FLUXES = ANGULAR_MOMENTUM + 3,
    RADIATED_COLUMNS = FLUXES + 2
};

typedef struct {
    int degree;
    double mass, areal_radius, cutoff;
    int64_t count; /* of equal steps of time */
    double start, step;
    double complex *strain, *news; /* [time][multipole] r h and its rate */
} waveform;

/* Onto the waveform's times, which are the rows' own unless the intervals were uneven. The ends are tapered,
 * since a jump would ring through the transform. */
static void resample(const waveform *wave, const double *rows, int64_t row_count, double complex *samples)
{
    const double taper = fmin(5.0 * fmax(wave->mass, wave->step) / wave->step, 0.25 * (double)wave->count);
    for (int64_t i = 0, row = 0; i < wave->count && row_count > 1; i++) {
        const double time = wave->start + (double)i * wave->step;
        while (row + 2 < row_count && rows[3 * (row + 1)] <= time)
            row++;
        const double *before = rows + 3 * row, *after = before + 3,
                     share = (time - before[0]) / (after[0] - before[0]);
        const double window = sin(0.5 * RP_PI * fmin(1.0, (double)rp_min(i, wave->count - 1 - i) / taper));
        samples[i] = window * window *
                     ((1.0 - share) * (before[1] + I * before[2]) + share * (after[1] + I * after[2]));
    }
}

static void integrate(const waveform *wave, int l, int m, const char *path, rp_error *error)
{
    const int64_t length = 4 * wave->count, multipoles = rp_multipole_count(wave->degree),
                  place = l * l + l + m - 4;
    double complex *news = rp_allocate_aligned(length, sizeof *news),
                   *strain = rp_allocate_aligned(length, sizeof *strain);
    fftw_plan forward =
        rp_checked_plan(fftw_plan_dft_1d((int)length, news, news, FFTW_FORWARD, FFTW_ESTIMATE), length);
    fftw_plan backward =
        rp_checked_plan(fftw_plan_dft_1d((int)length, news, news, FFTW_BACKWARD, FFTW_ESTIMATE), length);
    for (int64_t i = 0; i < length; i++)
        news[i] = 0.0;
    int64_t row_count = 0;
    double *rows = rp_table_read(path, 3, &row_count, error);
    resample(wave, rows, row_count, news);
    fftw_execute(forward);
    const double r = wave->areal_radius, least = 0.5 * wave->cutoff * fmax(abs(m), 1.0),
                 angular = (l - 1) * (l + 2);
    for (int64_t i = 0; i < length; i++) {
        const double frequency =
            2.0 * RP_PI * (double)(2 * i < length ? i : i - length) / ((double)length * wave->step);
        const double complex integral = i == 0 ? 0.0 : -I / copysign(fmax(fabs(frequency), least), frequency);
        const double complex series = 1.0 - angular / (2.0 * r) * integral +
                                      angular * (l * l + l - 4) / (8.0 * r * r) * integral * integral;
        news[i] *= (r - 2.0 * wave->mass) * series * integral / (double)length;
        strain[i] = news[i] * integral;
    }
    fftw_execute(backward);
    fftw_execute_dft(backward, strain, strain);
    for (int64_t i = 0; i < wave->count; i++) {
        wave->news[i * multipoles + place] = news[i];
        wave->strain[i * multipoles + place] = strain[i];
    }
    fftw_destroy_plan(forward);
    fftw_destroy_plan(backward);
    free(rows);
    free(strain);
    free(news);
}

static waveform find_waveform(const rp_spacetime *self)
{
    const rp_wave_config *config = &self->config->waves;
    const int multipoles = rp_multipole_count(config->degree), last = config->sphere_count - 1;
    const rp_output *files = self->config->outputs + config->first_output + (int64_t)last * multipoles;
    const double mass = self->masses.energy, psi = 1.0 + 0.5 * mass / config->radii[last];
    waveform wave = {config->degree, mass, config->radii[last] * psi * psi, .cutoff = config->cutoff};
    double *rows = rp_table_read(files->path, 3, &wave.count, &self->run->error);
    wave.count = wave.count < 8 ? 0 : wave.count;
    if (wave.count > 0) {
        wave.start = rows[0];
        wave.step = (rows[3 * (wave.count - 1)] - rows[0]) / (double)(wave.count - 1);
    }
    free(rows);
    wave.strain = rp_allocate(wave.count * multipoles, sizeof(double complex));
    wave.news = rp_allocate(wave.count * multipoles, sizeof(double complex));
    for (int l = 2; l <= wave.degree && wave.count > 0; l++)
        for (int m = -l; m <= l; m++)
            integrate(&wave, l, m, files++->path, &self->run->error);
    return wave;
}

static double retarded_time(const waveform *wave, int64_t i)
{
    const double r = wave->areal_radius, m = wave->mass;
    return wave->start + (double)i * wave->step - r - (m > 0.0 ? 2.0 * m * log(0.5 * r / m - 1.0) : 0.0);
}

/* The angular momentum is the operator L between the news and the strain. */
static void find_fluxes(const waveform *wave, const struct rp_wave_spheres *spheres, int64_t time,
                        double fluxes[FLUXES])
{
    const int multipoles = rp_multipole_count(wave->degree);
    const double complex *news = wave->news + time * multipoles, *strain = wave->strain + time * multipoles;
    double complex raised = 0.0, lowered = 0.0, along = 0.0;
    for (int l = 2, place = 0; l <= wave->degree; l++)
        for (int m = -l; m <= l; m++, place++) {
            const double ladder = sqrt((l - m) * (l + m + 1));
            along += m * conj(news[place]) * strain[place];
            raised += m < l ? ladder * conj(news[place + 1]) * strain[place] : 0.0;
            lowered += m < l ? ladder * conj(news[place]) * strain[place + 1] : 0.0;
        }
    fluxes[ANGULAR_MOMENTUM] = 0.5 * cimag(raised + lowered);
    fluxes[ANGULAR_MOMENTUM + 1] = -0.5 * creal(raised - lowered);
    fluxes[ANGULAR_MOMENTUM + 2] = cimag(along);
    for (int node = 0; node < spheres->node_count; node++) {
        double complex sum = 0.0;
        for (int64_t place = 0; place < multipoles; place++)
            sum += news[place] * spheres->harmonics[place * spheres->node_count + node];
        const double power =
            spheres->nodes[node].weight * (creal(sum) * creal(sum) + cimag(sum) * cimag(sum));
        fluxes[ENERGY] += power;
        RP_EACH(axis)
            fluxes[MOMENTUM + axis] += power * spheres->nodes[node].frame[0][axis];
    }
}

static double *radiated_rows(const waveform *wave, const struct rp_wave_spheres *spheres)
{
    const double light_speed = 1e-3 * RP_LIGHT_SPEED; /* km/s */
    double *rows = rp_allocate(wave->count * RADIATED_COLUMNS, sizeof *rows), totals[FLUXES] = {0.0};
    for (int64_t i = 0; i < wave->count; i++) {
        double *row = rows + i * RADIATED_COLUMNS, fluxes[FLUXES] = {0.0};
        find_fluxes(wave, spheres, i, fluxes);
        row[0] = retarded_time(wave, i);
        for (int n = 0; n < FLUXES; n++) {
            const double gain = wave->step * fluxes[n] / (16.0 * RP_PI);
            row[1 + n] = totals[n] + 0.5 * gain;
            totals[n] += gain;
        }
        row[1 + FLUXES] = wave->mass > 0.0
                              ? light_speed * sqrt(rp_dot3(row + 1 + MOMENTUM, row + 1 + MOMENTUM)) /
                                    (wave->mass - row[1 + ENERGY])
                              : 0.0;
    }
    return rows;
}

static double *strain_rows(const waveform *wave, rp_text *header)
{
    const int multipoles = rp_multipole_count(wave->degree);
    rp_text_add(header, RP_OWN_HEADER ": the multipoles of r (h+ - i hx) at infinity\n#[0]time(M)");
    for (int l = 2, column = 1; l <= wave->degree; l++)
        for (int m = -l; m <= l; m++, column += 2)
            rp_text_add(header, " [%d]re_l%d_m%d(M) [%d]im_l%d_m%d(M)", column, l, m, column + 1, l, m);
    rp_text_add(header, "\n");
    double *rows = rp_allocate(wave->count * (1 + 2 * multipoles), sizeof *rows), *next = rows;
    for (int64_t i = 0; i < wave->count; i++) {
        *next++ = retarded_time(wave, i);
        for (int place = 0; place < multipoles; place++) {
            *next++ = creal(wave->strain[i * multipoles + place]);
            *next++ = cimag(wave->strain[i * multipoles + place]);
        }
    }
    return rows;
}

rp_status rp_write_strain(rp_spacetime *self, const rp_output *outputs)
{
    const rp_comm *comm = self->run->comm;
    const waveform wave = comm->rank == 0 ? find_waveform(self) : (waveform){.degree = 2};
    rp_text header = {0};
    double *strain = strain_rows(&wave, &header), *radiated = radiated_rows(&wave, self->spheres);
    const rp_table tables[] = {
        {outputs[0].path, " ", 10, 1 + 2 * rp_multipole_count(wave.degree), .own_header = header.characters},
        {outputs[1].path, " ", 10, RADIATED_COLUMNS,
         .own_header = RP_OWN_HEADER ": what the waves have carried away by a retarded time\n"
                                     "#[0]time(M) [1]energy(M) [2]px(M) [3]py(M) [4]pz(M) [5]Jx(M^2) "
                                     "[6]Jy(M^2) [7]Jz(M^2) [8]recoil(km/s)\n"}};
    rp_status status = rp_comm_agree(comm, &self->run->error);
    if (status == RP_OK)
        status = rp_table_replace(comm, &tables[0], wave.count, strain, &self->run->error);
    if (status == RP_OK)
        status = rp_table_replace(comm, &tables[1], wave.count, radiated, &self->run->error);
    free(header.characters);
    free(strain);
    free(radiated);
    free(wave.strain);
    free(wave.news);
    return status;
}
