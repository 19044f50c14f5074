/* photons.c: XCOM's rates, and the shapes of Rayleigh scattering and of a pair's energies. */
#include "tables.h"

#include <stdlib.h>

enum { PHOTOELECTRIC = RP_ABSORB - RP_RAYLEIGH, PAIR = RP_CONVERT - RP_RAYLEIGH };

/* The threshold factor of the pair cross section. The remaining factor is nearly a power law. */
static double onset(int process, double energy)
{
    return process == PAIR ? pow(fmax(1.0 - 2.0 * RP_REST_ENERGY / energy, 0.0), 3.0) : 1.0;
}

static double interpolate(const struct rp_photon_row *row, int process, double energy)
{
    const double low = row[0].per_mass[process], high = row[1].per_mass[process];
    const double along = log(energy / row[0].energy) / log((double)row[1].energy / row[0].energy);
    if (high <= 0.0)
        return 0.0;
    const double upper = high / onset(process, row[1].energy),
                 lower = low > 0.0 ? low / onset(process, row[0].energy) : upper;
    return onset(process, energy) * lower * pow(upper / lower, along);
}

rp_photon_node rp_photon_rates(const rp_material *material, double energy, bool is_above)
{
    double rates[4] = {0.0}, binding = 0.0;
    RP_EACH_PART(part, material) {
        const rp_element *element = rp_element_of(part);
        const struct rp_photon_row *row = element->photons;
        double edge = element->k_edge < 1e-3F ? element->k_edge : 0.0;
        for (; row[2].energy > 0.0F && (is_above ? row[1].energy <= energy : row[1].energy < energy); row++)
            edge = row[1].energy == row[0].energy ? row->energy : edge;
        for (int process = 0; process < 4; process++) {
            const double rate =
                0.1 * material->density * part->mass_fraction * interpolate(row, process, energy);
            rates[process] += rate;
            binding += process == PHOTOELECTRIC ? rate * edge : 0.0;
        }
    }
    return (rp_photon_node){(float)energy,
                            {(float)rates[0], (float)rates[1], (float)rates[2], (float)rates[3]},
                            .binding = (float)(binding / (rates[PHOTOELECTRIC] + 1e-300))};
}

/* The electron's mean fraction of the energy in Klein-Nishina scattering, by the midpoint rule. */
static double compton_transfer(double energy)
{
    enum { STEPS = 256 };
    const double kappa = energy / RP_REST_ENERGY, span = log1p(2.0 * kappa);
    double sum = 0.0, transferred = 0.0;
    for (int step = 0; step < STEPS; step++) {
        const double kept = exp(-span * (step + 0.5) / STEPS), turn = 0.5 * (1.0 - kept) / (kappa * kept);
        const double weight = 1.0 + kept * kept - 4.0 * kept * turn * (1.0 - turn);
        sum += weight;
        transferred += weight * (1.0 - kept);
    }
    return transferred / sum;
}

/* Binding removes only scatterings that transfer next to nothing, so the electrons count as free. */
static double free_compton_rate(const rp_material *material, double energy)
{
    const double k = energy / RP_REST_ENERGY, twice = 1.0 + 2.0 * k, logarithm = log1p(2.0 * k);
    return 2.0 * RP_PI * RP_ELECTRON_RADIUS * RP_ELECTRON_RADIUS * rp_electron_density(material) *
           ((1.0 + k) / (k * k) * (2.0 * (1.0 + k) / twice - logarithm / k) + 0.5 * logarithm / k -
            (1.0 + 3.0 * k) / (twice * twice));
}

void rp_tabulate_kerma(const rp_material *material, float logarithms[RP_ENERGY_ROWS])
{
    for (int row = 0; row < RP_ENERGY_ROWS; row++) {
        const double energy = rp_row_energy(row);
        const rp_photon_node node = rp_photon_rates(material, energy, true);
        const double transfer = energy * (node.rates[PHOTOELECTRIC] +
                                          free_compton_rate(material, energy) * compton_transfer(energy)) +
                                (energy - 2.0 * RP_REST_ENERGY) * node.rates[PAIR];
        logarithms[row] = (float)log(transfer / material->density);
    }
}

static int compare_energies(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* Two nodes to a row, and two more at each edge. */
static void place_nodes(const rp_material *material, rp_medium *medium)
{
    float energies[RP_PHOTON_NODES + 1];
    int count = 0;
    for (int half_row = 0; half_row <= 2 * (RP_ENERGY_ROWS - 1); half_row++)
        energies[count++] = (float)rp_row_energy(0.5 * half_row);
    RP_EACH_PART(part, material)
        for (const struct rp_photon_row *row = rp_element_of(part)->photons; row[1].energy > 0.0F; row++)
            for (int side = 0; side < 2 && row[0].energy == row[1].energy && row->energy > energies[0] &&
                               count < RP_PHOTON_NODES;
                 side++)
                energies[count++] = row->energy;
    qsort(energies, (size_t)count, sizeof *energies, compare_energies);
    energies[count] = INFINITY;
    for (int node = 0, half_row = 0; node < count; node++) {
        medium->photons[node] =
            rp_photon_rates(material, energies[node], energies[node + 1] > energies[node]);
        medium->photons[node].inverse_width = 1.0F / (energies[node + 1] - energies[node]);
        if (energies[node] == rp_row_energy(0.5 * half_row))
            medium->first_node[half_row++] = (uint16_t)node;
    }
}

/* Loops over the nodes in half a row, including the node at its upper end. */
#define EACH_NODE(node, medium, half_row)                                                                    \
    for (rp_photon_node * (node) = &(medium)->photons[(medium)->first_node[half_row]];                       \
         (node) <= &(medium)->photons[(medium)->first_node[(half_row) + 1]]; (node)++)

void rp_tabulate_majorants(const rp_medium_spec *specs, int count, rp_medium *media)
{
    for (int half_row = 0; half_row < 2 * (RP_ENERGY_ROWS - 1); half_row++) {
        float most = 0.0F;
        for (int i = 0; i < count; i++)
            if (specs[i].is_passed_over)
                EACH_NODE(node, &media[i], half_row)
                    most = fmaxf(most, node->rates[0] + node->rates[1] + node->rates[2] + node->rates[3]);
        /* A vacuum's one interval spans all energies. */
        for (int i = 0; i < count; i++)
            EACH_NODE(node, &media[i], half_row)
                node->majorant = media[i].density > 0.0 ? 1.00001F * most : (float)RP_FAR;
    }
}

/* Tsai, Rev. Mod. Phys. 46, 815 (1974), eqs. 3.9, 3.38 and 3.39. The Coulomb term holds only above 50 MeV. */
static double pair_spectrum(const rp_material *material, double energy, double share)
{
    const double x = (RP_REST_ENERGY + share * (energy - 2.0 * RP_REST_ENERGY)) / energy,
                 both = x * (1.0 - x);
    double sum = 0.0;
    RP_EACH_PART(part, material) {
        const double charge = part->charge, a = pow(RP_FINE_STRUCTURE * charge, 2.0),
                     gamma = 100.0 * RP_REST_ENERGY / (energy * both * cbrt(charge));
        const double coulomb = energy > 50.0 ? a * (1.202 - 1.0369 * a + 1.008 * a * a / (1.0 + a)) : 0.0;
        const double first = 20.863 - 2.0 * log1p(pow(0.55846 * gamma, 2.0)) -
                             4.0 * (1.0 - 0.6 * exp(-0.9 * gamma) - 0.4 * exp(-1.5 * gamma)) -
                             4.0 / 3.0 * log(charge) - 4.0 * coulomb;
        const double second = first - 2.0 / 3.0 / (1.0 + gamma * (6.5 + 6.0 * gamma));
        sum += rp_atom_density(material, part) * charge * (charge + 1.0) *
               fmax((1.0 - 2.0 * both) * first + 2.0 / 3.0 * both * second, 0.0);
    }
    return sum;
}

/* Tsai's formula fails near the threshold, where the energy is shared nearly uniformly. */
static void tabulate_sharing(const rp_material *material, double energy, float sharing[RP_SHAPE_NODES])
{
    double values[RP_SHAPE_NODES], peak = 0.0;
    for (int node = 0; node < RP_SHAPE_NODES; node++) {
        values[node] =
            energy < 2.5 ? 0.0 : pair_spectrum(material, energy, 0.5 * node / (RP_SHAPE_NODES - 1));
        peak = fmax(peak, values[node]);
    }
    for (int node = 0; node < RP_SHAPE_NODES; node++)
        sharing[node] = peak > 0.0 ? (float)(values[node] / peak) : 1.0F;
}

static void tabulate_form_factor(const rp_material *material, rp_medium *medium)
{
    const double twice_hc = 4e10 * RP_PI * RP_HBAR_C; /* MeV angstrom */
    double sum = 0.0, last = 0.0;
    for (int node = 0; node < RP_SHAPE_NODES; node++) {
        double square = 0.0;
        RP_EACH_PART(part, material)
            square += part->mass_fraction / rp_element_of(part)->weight *
                      pow(rp_element_of(part)->form_factor[node], 2.0);
        if (node > 0) {
            medium->transfers[node] = (float)pow(twice_hc * pow(10.0, node / 12.0 - 2.0), 2.0);
            sum += sqrt(square * last) * (medium->transfers[node] - medium->transfers[node - 1]);
            medium->coherent_sums[node] = (float)sum;
        }
        last = square;
    }
}

void rp_tabulate_photons(const rp_material *material, rp_medium *medium)
{
    place_nodes(material, medium);
    tabulate_form_factor(material, medium);
    for (int row = 0; row < RP_ENERGY_ROWS; row++)
        tabulate_sharing(material, rp_row_energy(row), medium->sharings[row]);
}
