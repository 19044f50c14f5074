/* bremsstrahlung.c: losses and spectra from the Seltzer-Berger tables, whose last row serves above 10 GeV. */
#include "tables.h"

enum { INTEGRATION_STEPS = 192 };

/* The interval of an ascending list that holds a value, or is nearest to it. */
static int interval_of(const float *list, int count, double value)
{
    int low = 0;
    while (low + 2 < count && list[low + 1] <= value)
        low++;
    return low;
}

/* k dsigma/dk per m, at a spectrum's nodes. Elwert's factor describes the nucleus's repulsion of a
 * positron. */
static void tabulate_spectrum(const rp_material *material, bool is_positron, double energy,
                              double values[RP_SHAPE_NODES])
{
    const double millibarn = 1e-31, squared_speed = rp_squared_speed(energy);
    const int row = interval_of(rp_atoms.energies, RP_SPECTRUM_ENERGIES, energy);
    const double up = fmin(log(energy / rp_atoms.energies[row]) /
                               log((double)rp_atoms.energies[row + 1] / rp_atoms.energies[row]),
                           1.0);
    for (int node = 0; node < RP_SHAPE_NODES; node++) {
        const double share = 1.0 - node * node / ((RP_SHAPE_NODES - 1.0) * (RP_SHAPE_NODES - 1.0));
        const int column = interval_of(rp_atoms.shares, RP_SPECTRUM_SHARES, share);
        const double along =
            (share - rp_atoms.shares[column]) / (rp_atoms.shares[column + 1] - rp_atoms.shares[column]);
        const double slowing =
            1.0 / sqrt(squared_speed) - 1.0 / sqrt(rp_squared_speed(energy * (1.0 - share)) + 1e-30);
        double sum = 0.0;
        RP_EACH_PART(part, material) {
            const float *low = rp_element_of(part)->bremsstrahlung[row] + column,
                        *high = rp_element_of(part)->bremsstrahlung[row + 1] + column;
            const double scaled =
                rp_between(rp_between(low[0], low[1], along), rp_between(high[0], high[1], along), up);
            sum += rp_atom_density(material, part) * part->charge * part->charge * scaled *
                   (is_positron ? exp(2.0 * RP_PI * RP_FINE_STRUCTURE * part->charge * slowing) : 1.0);
        }
        values[node] = sum * millibarn / squared_speed;
    }
}

static inline double value_at(const double values[RP_SHAPE_NODES], double share)
{
    const double nodes = sqrt(rp_greater(1.0 - share, 0.0)) * (RP_SHAPE_NODES - 1);
    const int node = (int)rp_lesser(nodes, RP_SHAPE_NODES - 2);
    return rp_between(values[node], values[node + 1], nodes - node);
}

/* The rate is integrated in the variable that the sampler draws, and the losses in k / E. */
rp_losses rp_radiation_losses(const rp_material *material, double plasma_energy, bool is_positron,
                              double energy, double threshold, float spectrum[RP_SHAPE_NODES])
{
    double values[RP_SHAPE_NODES], peak = 0.0;
    tabulate_spectrum(material, is_positron, energy, values);
    for (int node = 0; node < RP_SHAPE_NODES; node++)
        peak = rp_greater(peak, values[node]);
    for (int node = 0; node < RP_SHAPE_NODES; node++)
        spectrum[node] = (float)(values[node] / peak);
    const double least = fmin(threshold / energy, 1.0),
                 knee = pow(plasma_energy * (1.0 / energy + 1.0 / RP_REST_ENERGY), 2.0);
    const double step = log((1.0 + knee) / (least * least + knee)) / INTEGRATION_STEPS, ratio = exp(step);
    double squares[INTEGRATION_STEPS] = {(least * least + knee) * sqrt(ratio)};
    for (int i = 1; i < INTEGRATION_STEPS; i++)
        squares[i] = squares[i - 1] * ratio;
    double rate = 0.0, hard_loss = 0.0, soft_loss = 0.0, variance = 0.0;
#pragma omp simd reduction(+ : rate, hard_loss, soft_loss, variance)
    for (int i = 0; i < INTEGRATION_STEPS; i++) {
        const double along = (i + 0.5) / INTEGRATION_STEPS, soft = least * along,
                     hard = rp_between(least, 1.0, along);
        const double loss = value_at(values, soft) * soft * soft / (soft * soft + knee);
        rate += value_at(values, sqrt(rp_greater(squares[i] - knee, 0.0)));
        hard_loss += value_at(values, hard) * hard * hard / (hard * hard + knee);
        soft_loss += loss;
        variance += loss * soft;
    }
    const double width = energy / INTEGRATION_STEPS;
    return (rp_losses){0.5 * step * rate, hard_loss * (1.0 - least) * width, soft_loss * least * width,
                       variance * least * width * energy};
}
