/* beam.c: the primaries, each from its number alone. */
#include "rapidity/random.h"
#include "simulation.h"

enum { PLACE_DRAWS, CONE_DRAWS, ENERGY_DRAWS };

static double draw_from_spectrum(const rp_source_config *source, double die)
{
    const double *sums = source->spectrum, wanted = die * sums[RP_SPECTRUM_STEPS];
    int low = 0;
    for (int step = RP_SPECTRUM_STEPS / 2; step > 0; step /= 2)
        low += sums[low + step] < wanted ? step : 0;
    return source->lowest *
           pow(source->highest / source->lowest,
               (low + (wanted - sums[low]) / (sums[low + 1] - sums[low])) / RP_SPECTRUM_STEPS);
}

static double draw_energy(const rp_source_config *source, uint64_t seed, uint64_t number)
{
    if (source->spectrum)
        return draw_from_spectrum(source, rp_uniform(seed, number, ENERGY_DRAWS).value[0]);
    for (uint64_t use = ENERGY_DRAWS; source->energy_spread > 0.0; use++) {
        const double energy =
            source->energy * (1.0 + source->energy_spread * rp_normal(seed, number, use).value[0]);
        if (energy >= RP_LEAST_ENERGY && energy <= source->most_energy)
            return energy;
    }
    return source->energy;
}

rp_primary rp_make_primary(const rp_transport_config *config, int64_t number)
{
    const rp_source_config *source = &config->source;
    if (source->listed)
        return source->listed[number % source->listed_count * source->stride % source->listed_count];
    const bool is_pencil =
        source->sigma[0] + source->sigma[1] + source->divergence[0] + source->divergence[1] == 0.0;
    const rp_draws normal =
        is_pencil ? (rp_draws){{0.0}} : rp_normal(config->seed, (uint64_t)number, PLACE_DRAWS);
    double heading[3] = {source->divergence[0] * normal.value[2], source->divergence[1] * normal.value[3],
                         1.0};
    if (source->cone > 0.0) {
        const rp_draws dice = rp_uniform(config->seed, (uint64_t)number, CONE_DRAWS);
        const double turn = dice.value[0] * pow(sin(0.5 * source->cone), 2.0),
                     sine = 2.0 * sqrt(turn * (1.0 - turn));
        heading[0] = sine * cos(2.0 * RP_PI * dice.value[1]);
        heading[1] = sine * sin(2.0 * RP_PI * dice.value[1]);
        heading[2] = 1.0 - 2.0 * turn;
    }
    const double length = sqrt(heading[0] * heading[0] + heading[1] * heading[1] + heading[2] * heading[2]);
    rp_primary primary = {.energy = draw_energy(source, config->seed, (uint64_t)number), .weight = 1.0};
    for (int i = 0; i < 3; i++) {
        primary.position[i] = source->position[i] + source->sigma[0] * normal.value[0] * source->axes[0][i] +
                              source->sigma[1] * normal.value[1] * source->axes[1][i];
        primary.direction[i] = (heading[0] * source->axes[0][i] + heading[1] * source->axes[1][i] +
                                heading[2] * source->axes[2][i]) /
                               length;
    }
    return primary;
}
