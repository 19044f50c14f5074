/* protons.c: the rates of a proton's nuclear interactions, from fits that hold below the pion threshold. */
#include "tables.h"

static const double millibarn = 1e-31;

/* Letaw, Silberberg and Tsao, Astrophys. J. Suppl. 51, 271 (1983). The cross section starts above the Coulomb
 * barrier plus a typical threshold. */
static double reaction_cross_section(const struct rp_constituent *part, double energy)
{
    const double nucleons = rp_element_of(part)->weight,
                 threshold = 3.0 + 1.1 * part->charge / (1.0 + cbrt(nucleons));
    const double onset = fmin(energy / threshold - 1.0, 1.0);
    if (onset <= 0.0)
        return 0.0;
    return onset * 45.0 * millibarn * pow(nucleons, 0.7) * (1.0 + 0.016 * sin(5.3 - 2.63 * log(nucleons))) *
           (1.0 - 0.62 * exp(-energy / 200.0) * sin(10.9 * pow(energy, -0.28)));
}

/* After the fits for water of Fippel and Soukup, Med. Phys. 31, 2263 (2004). */
static double hydrogen_cross_section(double energy)
{
    const double protons_per_gram = 6.686e22, above = fmax(energy, 10.0);
    return energy < 2.0 ? 0.0 : 1e-4 * (0.315 * pow(above, -1.126) + 3.78e-6 * above) / protons_per_gram;
}

/* The ratio follows the fit of Fippel and Soukup for oxygen, and is used for all nuclei. */
static double elastic_over_reactions(double energy)
{
    return fmin(fmax(pow(80.0 / energy, 1.3), 0.3), 1.6);
}

void rp_tabulate_nuclei(const rp_material *material, rp_heavy_tables *tables)
{
    double weights = 0.0, nucleons = 0.0;
    RP_EACH_PART(part, material) {
        const double atoms = rp_atom_density(material, part);
        for (int row = 0; row < RP_ENERGY_ROWS; row++) {
            float *rates = tables->common.rates[row];
            const double energy = rp_row_energy(row),
                         reactions = part->charge > 1 ? atoms * reaction_cross_section(part, energy) : 0.0,
                         on_hydrogen = part->charge == 1 ? atoms * hydrogen_cross_section(energy) : 0.0;
            rates[RP_PHOTON_RATE] += (float)reactions;
            rates[RP_ANNIHILATION_RATE] += (float)(on_hydrogen + reactions * elastic_over_reactions(energy));
            tables->hydrogen_rates[row] += (float)on_hydrogen;
        }
        const double weight = part->charge > 1 ? atoms * pow(rp_element_of(part)->weight, 0.7) : 0.0;
        weights += weight;
        nucleons += weight * rp_element_of(part)->weight;
    }
    tables->nucleons = weights > 0.0 ? (float)(nucleons / weights) : 1.0F;
}
