/* keys.c: what particles meet at the domain's faces, and which of those absorbed are kept. */
#include "walls.h"

#define KINDS .choices = "periodic absorbing|open reflecting thermal", .unsupported = "none"
#define EACH_FACE(X) X("xlo"), X("xhi"), X("ylo"), X("yhi"), X("zlo"), X("zhi")
#define REFLECTION_KEY(face)                                                                                 \
    {                                                                                                        \
        "<species>.reflection_model_" face "(E)", RP_KEY_FUNCTION,                                           \
            .arguments = "v",                                                                                \
            .help = "The chance that this absorbing face reflects, from `v`, the outward gamma v in m/s."    \
    }
#define SAVE_KEY(face)                                                                                       \
    {                                                                                                        \
        "<species>.save_particles_at_" face, RP_KEY_SWITCH,                                                  \
            .default_value = "0", .may_change = true,                                                        \
            .help = "Keep the particles that this face absorbs, for BoundaryScraping output."                \
    }

enum { LOW, HIGH, REVERSES_ALL, THERMAL_SPREAD, REFLECTION, SAVE = REFLECTION + 6 };
static const rp_key keys[] = {
    [LOW] = {"boundary.particle_lo", RP_KEY_CHOICES, .default_value = "absorbing", KINDS,
             .help =
                 "The low faces, per axis; periodic exactly where the fields are, which is the default if "
                 "neither particle key is set."},
    [HIGH] = {"boundary.particle_hi", RP_KEY_CHOICES, .default_value = "absorbing", KINDS,
              .help = "The particles' boundary at the high faces, per axis."},
    [REVERSES_ALL] = {"boundary.reflect_all_velocities", RP_KEY_SWITCH, .default_value = "0",
                      .help = "A reflection reverses the whole momentum, not only its normal part."},
    [THERMAL_SPREAD] = {"boundary.<species>.u_th", RP_KEY_REAL, .range = RP_AT_LEAST(0.0),
                        .help = "The spread of gamma v / c in the gas behind a thermal wall."},
    [REFLECTION] = EACH_FACE(REFLECTION_KEY),
    [SAVE] = EACH_FACE(SAVE_KEY),
};
const rp_key_table rp_particle_wall_keys = RP_KEY_TABLE("Walls for particles", keys);

static void read_side(rp_deck *deck, rp_plasma_config *config, int side, bool periodicity_known)
{
    const rp_grid *grid = &config->grid;
    const rp_key *key = &keys[side ? HIGH : LOW];
    int kinds[3] = {0};
    if (!rp_deck_choices(deck, key, NULL, grid->dims, kinds) || !periodicity_known)
        return;
    for (int axis = 0; axis < grid->dims; axis++) {
        if ((kinds[axis] == RP_WALL_PERIODIC) != grid->periodic[axis]) {
            rp_deck_refuse(deck, key, NULL, "must be %s along %c, where the fields are %speriodic",
                           grid->periodic[axis] ? "periodic" : "absorbing, reflecting or thermal",
                           rp_axis_name(grid->dims, axis), grid->periodic[axis] ? "" : "not ");
            return;
        }
        config->walls.kind[axis][side] = (rp_wall_kind)kinds[axis];
    }
}

static const rp_key *key_of_face(const rp_plasma_config *config, int first, int axis, int side)
{
    return &keys[first + 2 * rp_component_along(config->grid.dims, axis) + side];
}

/* Returns whether some wall reflects the species. */
static bool read_species_walls(rp_deck *deck, rp_plasma_config *config, int index)
{
    const char *name = config->species[index].name;
    rp_species_walls *species = rp_module_species_config(config, &rp_walls_module, index);
    bool is_reflected = false, is_thermalised = false;
    RP_EACH_FACE(axis, side, config) {
        const rp_wall_kind kind = config->walls.kind[axis][side];
        const rp_key *reflection = key_of_face(config, REFLECTION, axis, side);
        const bool may_reflect = kind == RP_WALL_ABSORBING && rp_deck_has(deck, reflection, name);
        if (may_reflect)
            species->reflection[axis][side] = rp_deck_function(deck, reflection, name);
        is_reflected = is_reflected || may_reflect || kind == RP_WALL_REFLECTING;
        is_thermalised = is_thermalised || kind == RP_WALL_THERMAL;
    }
    if (is_thermalised)
        species->thermal_spread = rp_deck_real(deck, &keys[THERMAL_SPREAD], name);
    return is_reflected;
}

void rp_read_particle_walls(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    rp_walls_config *walls = &config->walls;
    RP_EACH_FACE(axis, side, config)
        walls->kind[axis][side] = config->grid.periodic[axis] ? RP_WALL_PERIODIC : RP_WALL_ABSORBING;
    if (rp_model_species_count(config) == 0)
        return;
    const bool is_given = rp_deck_has(deck, &keys[LOW], NULL) || rp_deck_has(deck, &keys[HIGH], NULL);
    for (int side = 0; is_given && side < 2; side++)
        read_side(deck, config, side, reader->periodicity_known);
    bool reflects = false;
    for (int species = 0; species < config->species_count; species++)
        reflects = read_species_walls(deck, config, species) || reflects;
    walls->reverses_all_momenta = reflects && rp_deck_switch(deck, &keys[REVERSES_ALL], NULL);
}

bool rp_read_saved_faces(rp_deck *deck, rp_plasma_config *config, int species)
{
    rp_species_walls *own = rp_module_species_config(config, &rp_walls_module, species);
    bool any = false;
    RP_EACH_FACE(axis, side, config) {
        bool *saved = &own->saved[axis][side];
        *saved = config->walls.kind[axis][side] == RP_WALL_ABSORBING &&
                 rp_deck_switch(deck, key_of_face(config, SAVE, axis, side), config->species[species].name);
        any = any || *saved;
    }
    return any;
}

const rp_key *rp_key_of_particle_walls(int side)
{
    return &keys[LOW + side];
}

/* Whether charge may be carried through an end of a moving grid. It would come back from a layer whose field
 * the grid takes in, unless Gauss's law moves it on. Nothing at the ends of a grid that always moves at
 * nearly c reaches the domain, so that needs no carrying. */
static bool suits_motion(const rp_plasma_config *config, int side)
{
    const rp_grid_motion *motion = &config->motion;
    if (motion->continues_fields && side == (motion->velocity > 0.0) &&
        config->faces[motion->axis][side] == RP_FACE_PML)
        return config->layers[motion->axis][side].gap > 0;
    return !rp_shifts_throughout(config) || fabs(motion->velocity) < 0.99 * RP_LIGHT_SPEED;
}

/* With finite differences, a layer in the domain has the particles' own current instead. A conductor that a
 * Galilean grid moves along its normal does not keep the charge on it. */
static bool can_carry_charge(const rp_plasma_config *config, int axis, int side)
{
    const rp_face face = config->faces[axis][side];
    return config->walls.kind[axis][side] == RP_WALL_ABSORBING &&
           !(config->layers[axis][side].in_domain && !config->solver->is_spectral) &&
           !((face == RP_FACE_PEC || face == RP_FACE_PMC) && config->grid_velocity[axis] != 0.0) &&
           (axis != config->motion.axis || suits_motion(config, side));
}

/* With finite differences, div E is cleaned only between conductors, into which the error of an absorbed
 * particle leaves. So no charge need be carried then. */
void rp_read_carried_charge(rp_deck *deck, rp_plasma_config *config)
{
    if (!rp_has_moving_charge(config) || (config->cleans_e && !config->solver->is_spectral))
        return;
    RP_EACH_FACE(axis, side, config)
        if (can_carry_charge(config, axis, side))
            config->walls.carries_charge[axis][side] =
                rp_read_safe_switch(deck, rp_key_of_carried_charge(), NULL);
}
