/* thermal_flux.c: which particles of a warm plasma come in through an end of the window.
 *
 * The plasma outside is taken as undisturbed. After each step, candidates are drawn up to the depth that any
 * particle can have reached. One is kept if its own move against the mesh was longer than its depth, since it
 * then came from outside. */
#include "keys.h"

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

/* The least and greatest v / c along the window's axis, in the run's frame, within so many spreads of the
 * mean. `profiles` has the values of the source's at some place. */
static void velocity_range(const rp_plasma_config *config, int species, rp_distribution distribution,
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
    velocity_range(source->run_config, source->species, source->config->distribution, profiles, most_spreads,
                   range);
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

/* ---- Whether a deck needs that flux. ---- */

static const rp_key keys[] = {
    {"rapidity.inject_thermal_flux", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
     .reason = "a warm plasma would pile up at the window's front, thin out at its rear, and drift",
     .help = "Continuous injection also makes the particles that thermal motion brings in through the "
             "window's ends."},
};
const rp_key_table rp_thermal_flux_keys = RP_KEY_TABLE("Warm plasma in a window", keys);

enum { POINTS = 256, DOUBLINGS = 16 };

/* Without the flux, a plasma gains a drift of its spread times this ratio of the spread to the window's
 * speed. */
static const double harmless_ratio = 0.015;
/* The thermal motion, in cells, that a window may wait for. */
static const double harmless_way = 0.05;

typedef struct {
    bool while_moving, at_rest;
} flux_need;

static flux_need need_at(const rp_plasma_config *config, int species, const rp_source_spec *source,
                         const double position[3])
{
    const rp_grid_motion *motion = &config->motion;
    double profiles[RP_SOURCE_PROFILES] = {0}, range[2];
    for (int which = RP_MEAN; which < RP_SOURCE_PROFILES; which++) {
        if (source->files[which].path)
            return (flux_need){true, true};
        profiles[which] = rp_profile_value(&source->profiles[which], position);
    }
    velocity_range(config, species, source->distribution, profiles, 1.0, range);
    const double spread = 0.5 * RP_LIGHT_SPEED * (range[1] - range[0]),
                 mean = 0.5 * RP_LIGHT_SPEED * (range[1] + range[0]);
    const double wait = config->dt * (double)(motion->first_step - 1);
    return (flux_need){spread > harmless_ratio * fabs(motion->velocity - mean),
                       (spread > 0.0 && motion->end_step < INT64_MAX) ||
                           spread * wait > harmless_way * config->grid.spacing[config->motion.axis]};
}

/* Samples the need for a flux in the domain, and at ever greater distances ahead of it. A restart may change
 * the length of the run, so the result must not depend on that. */
static flux_need find_need(const rp_plasma_config *config, int species, const rp_source_spec *source)
{
    const rp_grid *grid = &config->grid;
    flux_need need = {false, false};
    for (int number = 0; number < POINTS * DOUBLINGS; number++) {
        double cells[3], position[3];
        for (int axis = 0; axis < 3; axis++) {
            const double share = rp_spread_evenly(axis, number);
            const double ahead = copysign(ldexp(1.0, number / POINTS) - 1.0, config->motion.velocity);
            cells[axis] =
                (double)grid->cells[axis] * share * (1.0 + (axis == config->motion.axis ? ahead : 0.0));
        }
        rp_grid_position(grid, cells, position);
        position[2] *= source->stretch;
        const flux_need here = need_at(config, species, source, position);
        need = (flux_need){need.while_moving || here.while_moving, need.at_rest || here.at_rest};
    }
    return need;
}

/* The plasma ahead is injected in any case, so particles that the leading wall sends back would be there
 * twice. */
static void check_leading_wall(rp_deck *deck, const rp_plasma_config *config, int species,
                               const rp_source_spec *source)
{
    const int axis = config->motion.axis, side = !config->motion.rear;
    double profiles[RP_SOURCE_PROFILES] = {0}, range[2];
    for (int which = RP_MEAN; which < RP_SPREAD; which++)
        profiles[which] = source->profiles[which].constant;
    velocity_range(config, species, RP_GAUSSIAN, profiles, 0.0, range);
    const double towards_wall = (side ? RP_LIGHT_SPEED : -RP_LIGHT_SPEED) * range[0];
    if (rp_wall_keeps_particles(config->walls.kind[axis][side]) &&
        towards_wall > harmless_ratio * fabs(config->motion.velocity))
        rp_deck_hazard(deck, rp_key_of_particle_walls(side), NULL,
                       "%s drifts into the window's leading wall, which would send it back into the plasma "
                       "that is injected. Make that wall absorbing.",
                       config->species[species].name);
}

static void read_source(rp_deck *deck, const rp_plasma_config *config, int species, rp_source_spec *source)
{
    check_leading_wall(deck, config, species, source);
    if (source->distribution == RP_COLD || !rp_is_open_to(config, species, !config->motion.rear))
        return;
    const flux_need need = find_need(config, species, source);
    if (!need.while_moving && !need.at_rest)
        return;
    source->has_influx_at_rest = rp_read_safe_switch(deck, keys, NULL);
    source->has_influx = need.while_moving && source->has_influx_at_rest;
}

void rp_read_thermal_flux(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    for (int index = 0; index < config->species_count && rp_deck_error_count(deck) == 0; index++) {
        const rp_species_config *species = &config->species[index];
        RP_EACH_SOURCE(source, species)
            if (source->continuous && species->pushed)
                read_source(deck, config, index, source);
    }
}
