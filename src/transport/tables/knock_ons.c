/* knock_ons.c: collisions with the atoms' electrons, after ICRU Report 37. */
#include "tables.h"

enum { BISECTIONS = 60, INTEGRATION_STEPS = 96 };

/* Sets the shifted frequencies for a common factor on the binding energies. Returns their mean logarithm. */
static double shift_frequencies(rp_oscillators *model, double factor)
{
    double mean = 0.0;
    for (struct rp_oscillator *each = model->at; each < model->at + model->count; each++) {
        each->shifted = factor * each->frequency + (each->frequency > 0.0 ? 2.0 / 3.0 : 1.0) * each->strength;
        mean += each->strength * log(each->shifted);
    }
    return mean;
}

/* Sternheimer, Berger and Seltzer, At. Data Nucl. Data Tables 30, 261 (1984). Only pure elements conduct. */
void rp_fit_oscillators(const rp_material *material, rp_oscillators *model)
{
    model->electrons = rp_electron_density(material);
    model->count = 0;
    model->plasma_energy = RP_HBAR_C * sqrt(4.0 * RP_PI * model->electrons * RP_ELECTRON_RADIUS);
    model->excitation = material->excitation;
    RP_EACH_PART(part, material)
        for (int shell = 0; shell < RP_SHELLS && rp_element_of(part)->shells[shell].electrons != 0.0F;
             shell++) {
            const double electrons = rp_element_of(part)->shells[shell].electrons;
            const double binding = electrons < 0.0 && material->count == 1
                                       ? 0.0
                                       : rp_element_of(part)->shells[shell].binding / model->plasma_energy;
            model->at[model->count++] =
                (struct rp_oscillator){fabs(electrons) * rp_atom_density(material, part) / model->electrons,
                                       .frequency = binding * binding};
        }
    double low = 1e-6, high = 1e6;
    for (int i = 0; i < BISECTIONS; i++)
        *(shift_frequencies(model, sqrt(low * high)) < 2.0 * log(model->excitation / model->plasma_energy)
              ? &low
              : &high) = sqrt(low * high);
    shift_frequencies(model, low);
    for (int i = 0; i < model->count; i++)
        model->at[i].frequency *= low;
}

static double density_effect(const rp_oscillators *model, double gamma)
{
    double low = 1e-12, high = gamma * gamma;
    for (int i = 0; i < BISECTIONS / 2; i++) {
        const double middle = sqrt(low * high);
        double sum = 0.0;
        for (const struct rp_oscillator *each = model->at; each < model->at + model->count; each++)
            sum += each->strength / (each->frequency + middle);
        if (sum * (gamma * gamma - 1.0) > 1.0)
            low = middle;
        else
            high = middle;
    }
    double effect = -low / (gamma * gamma);
    for (const struct rp_oscillator *each = model->at; each < model->at + model->count; each++)
        effect += each->strength * log1p(low / each->shifted);
    return fmax(effect, 0.0);
}

/* The bracket of Bethe's formula. Its floor acts only where the energy is near the excitation energy. */
static double stopping_number(const rp_oscillators *model, bool is_positron, double energy)
{
    const double tau = energy / RP_REST_ENERGY, squared_speed = rp_squared_speed(energy),
                 y = 1.0 / (tau + 2.0);
    const double spin = is_positron
                            ? 2.0 * M_LN2 - squared_speed / 12.0 * (23.0 + y * (14.0 + y * (10.0 + 4.0 * y)))
                            : (1.0 - squared_speed) * (1.0 + tau * tau / 8.0 - (2.0 * tau + 1.0) * M_LN2);
    return fmax(2.0 * log(energy / model->excitation) + log1p(0.5 * tau) + spin -
                    density_effect(model, 1.0 + tau),
                0.5);
}

rp_losses rp_collision_losses(const rp_oscillators *model, bool is_positron, double energy, double threshold)
{
    const double scale = rp_landau_scale(model->electrons) / rp_squared_speed(energy);
    const double gamma = 1.0 + energy / RP_REST_ENERGY, most = rp_largest_share(is_positron),
                 least = fmin(threshold / energy, most);
    const double step = log(most / least) / INTEGRATION_STEPS, ratio = exp(step);
    rp_losses losses = {0};
    double share = least * sqrt(ratio);
    for (int i = 0; i < INTEGRATION_STEPS; i++) {
        const double factor = scale * rp_knock_on_factor(is_positron, gamma, share);
        losses.hard_loss += factor * step;
        losses.hard_rate += factor * (ratio - 1.0) / (sqrt(ratio) * share * energy);
        losses.soft_variance +=
            scale * rp_knock_on_factor(is_positron, gamma, least * (i + 0.5) / INTEGRATION_STEPS) * least *
            energy / INTEGRATION_STEPS;
        share *= ratio;
    }
    losses.soft_loss =
        fmax(scale * stopping_number(model, is_positron, energy) - losses.hard_loss, 0.1 * scale);
    return losses;
}

/* The shell correction C / Z, less the Barkas and Bloch terms. It peaks where the particle is about as fast
 * as the atom's electrons. It is fitted to NIST's PSTAR for 20 elements from Be to U, at 1 to 200 MeV. */
static double shell_correction(const rp_material *material, double beta_gamma)
{
    double sum = 0.0;
    RP_EACH_PART(part, material) {
        const double offset = log(beta_gamma / (1.04 * RP_FINE_STRUCTURE * pow(part->charge, 0.6)));
        sum += rp_atom_density(material, part) * 0.138 * pow(part->charge, 1.131) *
               exp(-(offset > 0.0 ? 0.45 : 2.2) * offset * offset);
    }
    return sum / rp_electron_density(material);
}

/* Groom, Mokhov and Striganov, At. Data Nucl. Data Tables 78, 183 (2001), with the struck electron's
 * bremsstrahlung. At low speeds Bethe's logarithm is bent so that the stopping power goes as the speed. */
rp_losses rp_heavy_collision_losses(const rp_material *material, const rp_oscillators *model,
                                    rp_particle_kind kind, double energy, double threshold)
{
    const double mass = rp_rest_energy_MeV(kind), total = energy + mass,
                 squared_speed = rp_squared_speed_of(kind, energy),
                 beta_gamma = rp_momentum_of(kind, energy) / mass;
    const double scale = rp_landau_scale(model->electrons) / squared_speed,
                 most = rp_largest_knock_on(kind, energy), least = fmin(threshold, most);
    const double bethe = sqrt(2.0 * RP_REST_ENERGY * most) * beta_gamma / model->excitation,
                 spin = 0.5 / (total * total);
    const double span = log(fmax(2.0 * most / RP_REST_ENERGY, 1.0));
    const double number =
        2.0 * log1p(pow(bethe, 1.5)) / 1.5 - 2.0 * squared_speed + 0.5 * spin * most * most -
        density_effect(model, total / mass) - 2.0 * shell_correction(material, beta_gamma) +
        RP_FINE_STRUCTURE / (2.0 * RP_PI) * (log(2.0 * total / mass) - span / 3.0) * span * span;
    rp_losses losses = {.hard_rate =
                            scale * (1.0 / least - 1.0 / most - squared_speed / most * log(most / least) +
                                     spin * (most - least)),
                        .hard_loss = scale * (log(most / least) - squared_speed * (1.0 - least / most) +
                                              0.5 * spin * (most * most - least * least)),
                        .soft_variance = scale * least * (1.0 - 0.5 * squared_speed * least / most)};
    losses.soft_loss = fmax(scale * number - losses.hard_loss, 0.1 * scale * log1p(pow(bethe, 1.5)));
    return losses;
}

/* Heitler, The Quantum Theory of Radiation (1954), section 27. */
double rp_annihilation_rate(const rp_oscillators *model, double energy)
{
    const double gamma = 1.0 + energy / RP_REST_ENERGY, momentum = rp_momentum(energy) / RP_REST_ENERGY;
    return RP_PI * RP_ELECTRON_RADIUS * RP_ELECTRON_RADIUS * model->electrons / ((gamma + 1.0) * momentum) *
           ((gamma * (gamma + 4.0) + 1.0) * asinh(momentum) / momentum - gamma - 3.0);
}
