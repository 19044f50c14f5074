/* radiation.c: bremsstrahlung, from Seltzer and Berger's tables. Their last row serves above 10 GeV. */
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

/* k dsigma/dk per m, where the photon takes a `share` of the energy. The nucleus repels a positron, which
 * Elwert's factor describes. */
static double spectrum_at(const rp_material *material, bool is_positron, double energy, double share)
{
    const double millibarn = 1e-31;
    const int row = interval_of(rp_atoms.energies, RP_SPECTRUM_ENERGIES, energy),
              column = interval_of(rp_atoms.shares, RP_SPECTRUM_SHARES, share);
    const double up = fmin(log(energy / rp_atoms.energies[row]) /
                               log((double)rp_atoms.energies[row + 1] / rp_atoms.energies[row]),
                           1.0);
    const double along =
        (share - rp_atoms.shares[column]) / (rp_atoms.shares[column + 1] - rp_atoms.shares[column]);
    const double slowing = is_positron ? 1.0 / sqrt(rp_squared_speed(energy)) -
                                             1.0 / sqrt(rp_squared_speed(energy * (1.0 - share)) + 1e-30)
                                       : 0.0;
    double sum = 0.0;
    RP_EACH_PART(part, material) {
        const float *low = rp_element_of(part)->bremsstrahlung[row] + column,
                    *high = rp_element_of(part)->bremsstrahlung[row + 1] + column;
        const double scaled =
            rp_between(rp_between(low[0], low[1], along), rp_between(high[0], high[1], along), up);
        sum += rp_atom_density(material, part) * part->charge * part->charge * scaled *
               exp(2.0 * RP_PI * RP_FINE_STRUCTURE * part->charge * slowing);
    }
    return sum * millibarn / rp_squared_speed(energy);
}

static double value_at(const double values[RP_SHAPE_NODES], double share)
{
    const double nodes = sqrt(fmax(1.0 - share, 0.0)) * (RP_SHAPE_NODES - 1);
    const int node = (int)fmin(nodes, RP_SHAPE_NODES - 2);
    return rp_between(values[node], values[node + 1], nodes - node);
}

/* The rate is integrated in the variable that the sampler draws, and the losses in the share. */
rp_losses rp_radiation_losses(const rp_material *material, double plasma_energy, bool is_positron,
                              double energy, double threshold, float spectrum[RP_SHAPE_NODES])
{
    double values[RP_SHAPE_NODES], peak = 0.0;
    for (int node = 0; node < RP_SHAPE_NODES; node++) {
        values[node] = spectrum_at(material, is_positron, energy,
                                   1.0 - node * node / ((RP_SHAPE_NODES - 1.0) * (RP_SHAPE_NODES - 1.0)));
        peak = fmax(peak, values[node]);
    }
    for (int node = 0; node < RP_SHAPE_NODES; node++)
        spectrum[node] = (float)(values[node] / peak);
    const double least = fmin(threshold / energy, 1.0),
                 knee = pow(plasma_energy * (1.0 / energy + 1.0 / RP_REST_ENERGY), 2.0);
    const double step = log((1.0 + knee) / (least * least + knee)) / INTEGRATION_STEPS, ratio = exp(step);
    rp_losses losses = {0};
    double square = (least * least + knee) * sqrt(ratio);
    for (int i = 0; i < INTEGRATION_STEPS; i++) {
        const double along = (i + 0.5) / INTEGRATION_STEPS, soft = least * along,
                     hard = rp_between(least, 1.0, along);
        const double soft_loss =
            value_at(values, soft) * soft * soft / (soft * soft + knee) * least * energy / INTEGRATION_STEPS;
        losses.hard_rate += 0.5 * step * value_at(values, sqrt(fmax(square - knee, 0.0)));
        losses.hard_loss += value_at(values, hard) * hard * hard / (hard * hard + knee) * (1.0 - least) *
                            energy / INTEGRATION_STEPS;
        losses.soft_loss += soft_loss;
        losses.soft_variance += soft_loss * soft * energy;
        square *= ratio;
    }
    return losses;
}
