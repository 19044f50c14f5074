/* rates.c: the ADK rate of tunnelling (Ammosov, Delone and Krainov, Sov. Phys. JETP 64, 1191, 1986). */
#include "rates.h"

static const double energies[RP_HEAVIEST_ELEMENT * (RP_HEAVIEST_ELEMENT + 1) / 2] = {
#include "energies.inc"
};

/* The field below which the chance per step is less than `chance`, found by bisection below the rate's peak.
 */
static double least_field(const rp_adk_rate *level, double chance)
{
    double low = 1e-4 * level->barrier, high = level->barrier / fmax(-level->power, 1.0);
    for (int i = 0; i < 16; i++) {
        const double middle = sqrt(low * high);
        if (rp_log_of_adk_rate(level, middle) < log(chance))
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* As in WarpX, the unit of energy is hydrogen's, and every level has the l* of the first. */
static rp_adk_rate tunnelling_of(const rp_plasma_config *config, int element, int level)
{
    const double *own = &energies[element * (element - 1) / 2], unit = rp_units_of(config).field[0];
    const double frequency = pow(RP_FINE_STRUCTURE, 3.0) * RP_LIGHT_SPEED / RP_ELECTRON_RADIUS;
    const double atomic_field =
        RP_ELECTRON_MASS * RP_LIGHT_SPEED * RP_FINE_STRUCTURE * frequency / RP_ELEMENTARY_CHARGE;
    const double energy = own[level] / energies[0], n = (level + 1) / sqrt(energy),
                 l = sqrt(energies[0] / own[0]) - 1.0;
    const double field = 2.0 * pow(energy, 1.5) * atomic_field / unit;
    const double amplitude = pow(4.0, n) / (n * tgamma(n + l + 1.0) * tgamma(n - l));
    return (rp_adk_rate){.scale = log(config->dt * frequency * amplitude * 0.5 * energy) +
                                  (2.0 * n - 1.0) * log(field),
                         .power = 1.0 - 2.0 * n,
                         .barrier = field / 3.0};
}

/* Zhang, Lan and Lu's correction for hydrogen in strong fields (Phys. Rev. A 90, 043410, 2014). */
static void correct_rate(const rp_plasma_config *config, rp_adk_rate *rate)
{
    const double suppression = 3.2125e10 / rp_units_of(config).field[0];
    rate->a = 0.11714 / (suppression * suppression);
    rate->b = -0.90933 / suppression;
    rate->scale -= 0.06034;
}

rp_adk_table *rp_tabulate_tunnelling(const rp_plasma_config *config, int element, bool is_corrected)
{
    rp_adk_table *table = rp_allocate(1, sizeof *table);
    for (int level = 0; level < element; level++) {
        table->rates[level] = tunnelling_of(config, element, level);
        if (is_corrected)
            correct_rate(config, &table->rates[level]);
        for (int tier = 0; tier < RP_CHANCE_TIERS; tier++)
            table->least_squared_fields[level * RP_CHANCE_TIERS + tier] =
                pow(least_field(&table->rates[level], ldexp(0.5, -tier)), 2.0);
    }
    for (int tier = 0; tier < RP_CHANCE_TIERS; tier++)
        table->least_squared_fields[element * RP_CHANCE_TIERS + tier] = INFINITY;
    return table;
}
