/* muons.c: a muon's bremsstrahlung, its production of pairs, and its capture at rest. Cross sections are
 * W dsigma/dW per atom, where the muon loses W. */
#include "tables.h"

enum { ASYMMETRIES = 4 };

static const double mass = RP_MUON_REST_ENERGY, electron = RP_REST_ENERGY, root_e = 1.6487212707;

/* Kelner, Kokoulin and Petrukhin, Phys. At. Nucl. 60, 576 (1997). */
static double bremsstrahlung(const struct rp_constituent *part, double total, double loss)
{
    const double z = part->charge, share = loss / total,
                 transfer = 0.5 * mass * mass * share / (total - loss);
    const double size = pow(1.54 * pow(rp_element_of(part)->weight, 0.27), 1.0 - 1.0 / z);
    const double radius = (z == 1.0 ? 202.4 : 183.0) / cbrt(z),
                 inelastic = (z == 1.0 ? 446.0 : 1429.0) / cbrt(z * z);
    const double nucleus = log(radius * (mass + transfer * (size * root_e - 2.0)) /
                               (size * (electron + transfer * root_e * radius)));
    const double electrons = log(inelastic * mass /
                                 ((1.0 + transfer * mass / (electron * electron * root_e)) *
                                  (electron + transfer * root_e * inelastic)));
    return 16.0 / 3.0 * RP_FINE_STRUCTURE * pow(RP_ELECTRON_RADIUS * electron / mass, 2.0) * z *
           (z * fmax(nucleus, 0.0) + fmax(electrons, 0.0)) * (1.0 - share + 0.75 * share * share);
}

/* Kokoulin and Petrukhin's terms for the electron's and the muon's diagrams (12th Int. Conf. on Cosmic Rays,
 * 1971), where the pair's energies differ by `rho` of their sum. */
static double pair_terms(double z, double total, double loss, double rho)
{
    const double v = loss / total, rr = rho * rho, beta = 0.5 * v * v / (1.0 - v), ratio = electron / mass;
    const double xi = 0.5 * beta * (1.0 - rr) / (ratio * ratio), radius = 183.0 / cbrt(z),
                 screening = 2.0 * electron * root_e * radius * (1.0 + xi) / (loss * (1.0 - rr));
    const double b_e = ((2.0 + rr) * (1.0 + beta) + xi * (3.0 + rr)) * log1p(1.0 / xi) +
                       (1.0 - rr - beta) / (1.0 + xi) - (3.0 + rr);
    const double b_mu = ((1.0 + rr) * (1.0 + 1.5 * beta) - (1.0 + 2.0 * beta) * (1.0 - rr) / xi) * log1p(xi) +
                        xi * (1.0 - rr - beta) / (1.0 + xi) + (1.0 + 2.0 * beta) * (1.0 - rr);
    const double y_e =
        1.0 + (5.0 - rr + 4.0 * beta * (1.0 + rr)) /
                  (2.0 * (1.0 + 3.0 * beta) * log(3.0 + 1.0 / xi) - rr - 2.0 * beta * (2.0 - rr));
    const double y_mu = 1.0 + (4.0 + rr + 3.0 * beta * (1.0 + rr)) /
                                  ((1.0 + rr) * (1.5 + 2.0 * beta) * log(3.0 + xi) + 1.0 - 1.5 * rr);
    const double l_e = log(radius * sqrt((1.0 + xi) * y_e) / (1.0 + screening * y_e)) -
                       0.5 * log1p(pow(1.5 * ratio * cbrt(z), 2.0) * (1.0 + xi) * y_e);
    const double l_mu = log(radius / (1.5 * ratio * cbrt(z) * (1.0 + screening * y_mu)));
    return fmax(b_e * l_e, 0.0) + ratio * ratio * fmax(b_mu * l_mu, 0.0);
}

/* The integral over the asymmetry is taken in log(1 - rho). The atom's electrons count as zeta protons. */
static double pair_production(const struct rp_constituent *part, double total, double loss)
{
    const double z = part->charge, gamma = total / mass;
    const double widest =
        (1.0 - 6.0 * mass * mass / (total * (total - loss))) * sqrt(1.0 - RP_LEAST_MUON_RADIATION / loss);
    if (!(widest > 0.0))
        return 0.0;
    const double zeta = gamma < 36.0 ? 0.0
                                     : (0.073 * log(gamma / (1.0 + 1.95e-5 * cbrt(z * z) * gamma)) - 0.26) /
                                           (0.058 * log(gamma / (1.0 + 5.3e-5 * cbrt(z) * gamma)) - 0.14);
    /* The nodes crowd towards rho = 0, where the weight is. */
    const double span = log1p(-widest);
    double sum = 0.0;
    for (int i = 0; i < 2 * ASYMMETRIES; i++) {
        const int interval = i / 2;
        const double node = (interval + 0.5 + (i % 2 - 0.5) / sqrt(3.0)) / ASYMMETRIES,
                     rest = exp(span * node * node);
        sum -= span * node / ASYMMETRIES * rest * pair_terms(z, total, loss, 1.0 - rest);
    }
    return 4.0 / (3.0 * RP_PI) * z * (z + fmax(zeta, 0.0)) *
           pow(RP_FINE_STRUCTURE * RP_ELECTRON_RADIUS, 2.0) * (1.0 - loss / total) * sum;
}

/* Fills in the rate above each node, and returns the mean loss that the sampler will give, which draws log(W)
 * uniformly between nodes. */
static double tabulate_spectrum(double (*cross_section)(const struct rp_constituent *, double, double),
                                const rp_material *material, double energy, float rates[RP_SHAPE_NODES])
{
    const double step = log(energy / RP_LEAST_MUON_RADIATION) / (RP_SHAPE_NODES - 1);
    double rate = 0.0, loss = 0.0;
    rates[RP_SHAPE_NODES - 1] = 0.0F;
    for (int node = RP_SHAPE_NODES - 2; node >= 0; node--) {
        const double low = RP_LEAST_MUON_RADIATION * exp(step * node);
        double density = 0.0;
        RP_EACH_PART(part, material)
            density +=
                rp_atom_density(material, part) * cross_section(part, energy + mass, low * exp(0.5 * step));
        rates[node] = (float)(rate += density * step);
        loss += density * low * expm1(step);
    }
    return loss;
}

/* Photonuclear reactions are a continuous loss, of about 4e-8 of the energy per kg/m^2 of any material. */
rp_losses rp_muon_radiation(const rp_material *material, double energy, float photons[RP_SHAPE_NODES],
                            float pairs[RP_SHAPE_NODES])
{
    rp_losses losses = {.soft_loss = 4.2e-8 * material->density * energy};
    if (energy <= RP_LEAST_MUON_RADIATION)
        return losses;
    losses.hard_loss = tabulate_spectrum(bremsstrahlung, material, energy, photons) +
                       tabulate_spectrum(pair_production, material, energy, pairs);
    losses.hard_rate = photons[0] + pairs[0];
    return losses;
}

/* Atoms catch the muon in proportion to their charge, but hydrogen passes it on. The nucleus then absorbs it
 * at Primakoff's rate (Rev. Mod. Phys. 31, 802, 1959). */
void rp_tabulate_muon_capture(const rp_material *material, rp_heavy_tables *tables)
{
    double atoms = 0.0, decays = 0.0, lifetimes = 0.0;
    RP_EACH_PART(part, material) {
        const double z = part->charge, weight = z * rp_atom_density(material, part) * (z == 1.0 ? 1e-9 : 1.0);
        const double effective = z * pow(1.0 + pow(z / 42.0, 1.47), -1.0 / 1.47);
        const double capture =
            170.0 * pow(effective, 4.0) * fmax(1.0 - 1.5625 * (1.0 - z / rp_element_of(part)->weight), 0.04);
        const double share = 1.0 / (1.0 + capture * RP_MUON_DECAY_LENGTH / RP_LIGHT_SPEED);
        atoms += weight;
        decays += weight * share;
        lifetimes += weight * share * share * RP_MUON_DECAY_LENGTH;
    }
    tables->decay_share = (float)(decays / atoms);
    tables->lifetime = (float)(lifetimes / decays);
}
