/* beam.c: sampling the primaries. Each depends only on the seed and its number. */
#include "rapidity/random.h"
#include "simulation.h"

enum { PLACE_DRAWS, CONE_DRAWS, ENERGY_DRAWS };
static const uint64_t first_field_draws = UINT64_C(1) << 32;

static double draw_from_spectrum(const rp_source_config *source, double xi)
{
    const double *sums = source->spectrum, wanted = xi * sums[RP_SPECTRUM_STEPS];
    int low = 0;
    for (int step = RP_SPECTRUM_STEPS / 2; step > 0; step /= 2)
        low += sums[low + step] < wanted ? step : 0;
    return source->lowest *
           pow(source->highest / source->lowest,
               (low + (wanted - sums[low]) / (sums[low + 1] - sums[low])) / RP_SPECTRUM_STEPS);
}

static double draw_from_table(const rp_source_config *source, rp_draws xi)
{
    const rp_spectrum_piece *piece = source->pieces;
    const double wanted = xi.value[0] * piece[source->piece_count - 1].sum;
    for (int count = source->piece_count; count > 1; count -= count / 2)
        piece += piece[count / 2 - 1].sum < wanted ? count / 2 : 0;
    /* A linear density is the sum of a falling and a rising triangle. */
    const double along = sqrt(xi.value[1]);
    return rp_between(piece->lo, piece->hi, xi.value[2] < piece->lower_share ? 1.0 - along : along);
}

/* Samples a point in the beam's field. From an isotropic point source, the fluence there goes as cos^3. */
static void draw_in_field(const rp_source_config *source, uint64_t seed, uint64_t number, double point[2])
{
    for (uint64_t use = first_field_draws;; use++) {
        const rp_draws xi = rp_uniform(seed, number, use);
        for (int i = 0; i < 2; i++)
            point[i] = (xi.value[i] - 0.5) * source->field_size[i];
        const double slope =
            source->field_distance > 0.0 ? hypot(point[0], point[1]) / source->field_distance : 0.0;
        if ((!source->is_round || hypot(xi.value[0] - 0.5, xi.value[1] - 0.5) <= 0.5) &&
            xi.value[2] * pow(1.0 + slope * slope, 1.5) <= 1.0)
            return;
    }
}

static double draw_energy(const rp_source_config *source, uint64_t seed, uint64_t number)
{
    if (source->pieces)
        return draw_from_table(source, rp_uniform(seed, number, ENERGY_DRAWS));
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
        const rp_draws xi = rp_uniform(config->seed, (uint64_t)number, CONE_DRAWS);
        const double turn = xi.value[0] * pow(sin(0.5 * source->cone), 2.0),
                     sine = 2.0 * sqrt(turn * (1.0 - turn));
        heading[0] = sine * cos(2.0 * RP_PI * xi.value[1]);
        heading[1] = sine * sin(2.0 * RP_PI * xi.value[1]);
        heading[2] = 1.0 - 2.0 * turn;
    }
    double offset[2] = {0.0, 0.0};
    if (source->field_size[0] + source->field_size[1] > 0.0)
        draw_in_field(source, config->seed, (uint64_t)number, offset);
    for (int i = 0; i < 2 && source->field_distance > 0.0; i++) {
        heading[i] += offset[i] / source->field_distance;
        offset[i] = 0.0;
    }
    const double length = sqrt(heading[0] * heading[0] + heading[1] * heading[1] + heading[2] * heading[2]);
    rp_primary primary = {
        .energy = draw_energy(source, config->seed, (uint64_t)number), .weight = 1.0, .kind = source->kind};
    for (int i = 0; i < 3; i++) {
        primary.position[i] = source->position[i] + source->sigma[0] * normal.value[0] * source->axes[0][i] +
                              source->sigma[1] * normal.value[1] * source->axes[1][i];
        primary.position[i] += offset[0] * source->axes[0][i] + offset[1] * source->axes[1][i];
        primary.direction[i] = (heading[0] * source->axes[0][i] + heading[1] * source->axes[1][i] +
                                heading[2] * source->axes[2][i]) /
                               length;
    }
    return primary;
}
