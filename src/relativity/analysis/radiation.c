/* radiation.c: the radiated energy, momentum and angular momentum (Ruiz et al., arXiv:0707.4654). */
#include "rapidity/constants.h"
#include "waveform.h"

#include <stdlib.h>

enum { ENERGY, MOMENTUM, ANGULAR_MOMENTUM = MOMENTUM + 3 };

static double complex multipole(const rp_waveform *wave, const double complex *all, int l, int m)
{
    return l >= 2 && l <= wave->degree && abs(m) <= l ? all[rp_multipole_index(l, m)] : 0.0;
}

/* Returns the factor, independent of m, in the matrix element of the unit vector n between l and l - 1. */
static double coupling(int l)
{
    return sqrt((l - 2.0) * (l + 2.0) / ((2.0 * l - 1.0) * (2.0 * l + 1.0))) / l;
}

static void add_momentum(const rp_waveform *wave, const double complex *news, int l, int m, double *flux)
{
    const double complex own = multipole(wave, news, l, m);
    const double same_l = 2.0 / (l * (l + 1));
    const double complex across =
        own * conj(same_l * sqrt((l - m) * (l + m + 1)) * multipole(wave, news, l, m + 1) +
                   coupling(l) * sqrt((l - m) * (l - m - 1)) * multipole(wave, news, l - 1, m + 1) -
                   coupling(l + 1) * sqrt((l + m + 1) * (l + m + 2)) * multipole(wave, news, l + 1, m + 1));
    flux[0] += creal(across);
    flux[1] += cimag(across);
    flux[2] += creal(own * conj(same_l * m * own + 2.0 * coupling(l) * sqrt((l - m) * (l + m)) *
                                                       multipole(wave, news, l - 1, m)));
}

/* The flux is a matrix element of the angular momentum operator between the news and the strain. */
static void add_angular_momentum(const rp_waveform *wave, const double complex *news,
                                 const double complex *strain, int l, int m, double *flux)
{
    const int place = rp_multipole_index(l, m);
    const double ladder = sqrt((l - m) * (l + m + 1));
    const double complex raised = ladder * conj(multipole(wave, news, l, m + 1)) * strain[place],
                         lowered = ladder * conj(news[place]) * multipole(wave, strain, l, m + 1);
    flux[0] += 0.5 * cimag(raised + lowered);
    flux[1] -= 0.5 * creal(raised - lowered);
    flux[2] += m * cimag(conj(news[place]) * strain[place]);
}

void rp_find_fluxes(const rp_waveform *wave, int64_t time, double fluxes[RP_FLUXES])
{
    const int64_t row = time * rp_multipole_count(wave->degree);
    const double complex *news = wave->news + row, *strain = wave->strain + row;
    for (int n = 0; n < RP_FLUXES; n++)
        fluxes[n] = 0.0;
    for (int l = 2; l <= wave->degree; l++)
        for (int m = -l; m <= l; m++) {
            fluxes[ENERGY] += rp_squared_magnitude(news[rp_multipole_index(l, m)]);
            add_momentum(wave, news, l, m, fluxes + MOMENTUM);
            add_angular_momentum(wave, news, strain, l, m, fluxes + ANGULAR_MOMENTUM);
        }
    for (int n = 0; n < RP_FLUXES; n++)
        fluxes[n] /= 16.0 * RP_PI;
}
