/* thermal_flux.c: which particles of a warm plasma come in through an end of the window.
 *
 * The plasma outside is taken as undisturbed. After each step, candidates are drawn up to the depth that any
 * particle can have reached. One is kept if its own move against the mesh was longer than its depth, since it
 * then came from outside. */
#include "sources.h"

/* The chance that a particle is more standard deviations than this from the mean is below 1e-6. */
static const double most_spreads = 6.0;

static double tail_of(rp_distribution distribution, const double profiles[RP_SOURCE_PROFILES], int c,
                      double spreads)
{
    if (distribution == RP_GAUSSIAN)
        return spreads * profiles[RP_SPREAD + c];
    if (distribution == RP_UNIFORM)
        return fmin(spreads / sqrt(12.0), 0.5) * profiles[RP_SPREAD + c];
    const double energy = 0.5 * spreads * spreads * profiles[RP_SPREAD],
                 mean = rp_length_of(&profiles[RP_MEAN]);
    return sqrt(energy * (2.0 + energy) * (1.0 + mean * mean)) + mean * energy;
}

void rp_velocity_range(const rp_plasma_config *config, int species, rp_distribution distribution,
                       const double profiles[RP_SOURCE_PROFILES], double spreads, double range[2])
{
    const int along = rp_component_along(config->grid.dims, config->motion.axis);
    const double rest = rp_rest_energy(config->species[species].massless), boost = config->boost.beta;
    for (int end = 0; end < 2; end++) {
        const double sign = end ? 1.0 : -1.0;
        const double u = profiles[RP_MEAN + along] + sign * tail_of(distribution, profiles, along, spreads);
        double squares = rest * rest + u * u;
        for (int c = 0; c < 3; c++) {
            const double tail = tail_of(distribution, profiles, c, spreads);
            const double across = fmax(fabs(profiles[RP_MEAN + c]) + (sign * u > 0.0 ? -tail : tail), 0.0);
            squares += c == along ? 0.0 : across * across;
        }
        const double beta = u / sqrt(squares);
        range[end] = (beta - boost) / (1.0 - beta * boost);
    }
}

static double depth_of_move(const rp_plasma_config *config, const rp_influx *influx, double beta)
{
    const int axis = config->motion.axis;
    const double distance = (RP_LIGHT_SPEED * beta - config->grid_velocity[axis]) * config->dt;
    return influx->inward * (distance / config->grid.spacing[axis] - influx->shift);
}

/* The greatest inward v / c. For a distribution that varies, only the speed of light is a safe bound. */
static double fastest_inward(const rp_source *source, double inward)
{
    double profiles[RP_SOURCE_PROFILES] = {0}, range[2];
    for (int which = RP_MEAN; which < RP_SOURCE_PROFILES; which++) {
        if (rp_profile_varies(source, which))
            return inward;
        profiles[which] = source->config->profiles[which].constant;
    }
    rp_velocity_range(source->run_config, source->species, source->config->distribution, profiles,
                      most_spreads, range);
    return range[inward > 0.0];
}

double rp_influx_reach(const rp_source *source, const rp_influx *influx)
{
    const rp_plasma_config *config = source->run_config;
    const double beta = fastest_inward(source, influx->inward);
    const bool is_outrun = rp_motion_is_active(source->plasma) &&
                           influx->inward * config->motion.velocity > 0.0 &&
                           influx->inward * (config->motion.velocity - RP_LIGHT_SPEED * beta) >= 0.0;
    return is_outrun ? 0.0 : depth_of_move(config, influx, beta);
}

bool rp_has_come_in(const rp_filling *filling, double place, const double u[3])
{
    const rp_plasma_config *config = filling->source->run_config;
    const rp_influx *influx = filling->influx;
    const double rest = rp_rest_energy_of(filling->source);
    const double beta =
        u[rp_component_along(config->grid.dims, filling->axis)] / sqrt(rest * rest + rp_dot3(u, u));
    return influx->inward * (place - influx->wall) < depth_of_move(config, influx, beta);
}
