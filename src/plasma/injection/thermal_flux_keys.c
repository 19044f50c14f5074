/* thermal_flux_keys.c: what an injected plasma needs at the ends of a window. */
#include "keys.h"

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
        const rp_profile *profile = &source->profiles[which];
        if (source->files[which].path)
            return (flux_need){true, true};
        profiles[which] =
            profile->function.length ? rp_evaluate(profile->function, position) : profile->constant;
    }
    rp_velocity_range(config, species, source->distribution, profiles, 1.0, range);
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
    rp_velocity_range(config, species, RP_GAUSSIAN, profiles, 0.0, range);
    const double towards_wall = (side ? RP_LIGHT_SPEED : -RP_LIGHT_SPEED) * range[0];
    if (rp_wall_keeps_particles(config->walls.kind[axis][side]) &&
        towards_wall > harmless_ratio * fabs(config->motion.velocity))
        rp_deck_hazard(deck, rp_key_of_particle_walls(side), NULL,
                       "%s drifts into the window's leading wall, which would send it back into the plasma "
                       "that is injected. "
                       "Make that wall absorbing.",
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
        for (rp_source_spec *source = species->sources; source < species->sources + species->source_count;
             source++)
            if (source->continuous && species->pushed)
                read_source(deck, config, index, source);
    }
}
