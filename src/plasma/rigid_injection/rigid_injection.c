/* rigid_injection.c: rigid beams (Vay et al., Phys. Plasmas 18, 123103, 2011).
 *
 * On its way through the lab a beam's own field would spread it. A rigid beam feels no field and keeps its
 * shape until it reaches an injection plane, so that a deck can give the beam as it is at that plane. */
#include "plasma/module.h"

extern const rp_plasma_module rp_rigid_injection_module;

enum { RIGID_SPECIES, PLANE, RIGID_MOTION };
static const rp_key keys[] = {
    [RIGID_SPECIES] = {"particles.rigid_injected_species", RP_KEY_NAMES,
                       .help = "Species that feel no field until they reach a plane, in any frame."},
    [PLANE] = {"<species>.zinject_plane", RP_KEY_REAL, "m",
               .help = "The z, in the lab, of the plane at which rigid injection ends."},
    [RIGID_MOTION] = {"<species>.rigid_advance", RP_KEY_CHOICE, .default_value = "vzbar",
                      .choices = "vzbar|true|1 vz|false|0 v",
                      .help = "Before the plane, particles move along z with the mean vz (`vzbar`) or their "
                              "own (`vz`), or along their own velocity (`v`)."},
};
static const rp_key_table table = RP_KEY_TABLE(NULL, keys); /* it continues the table of boosted frames */

typedef struct {
    double plane; /* m, in the lab */
    rp_motion_kind motion;
} rigid_species;

typedef struct {
    double mean_speeds[RP_MAX_NAMES]; /* [species] along z at the start, over c */
} rigid_state;

static rigid_species *rigid_of(const rp_plasma_config *config, int species)
{
    return rp_module_species_config(config, &rp_rigid_injection_module, species);
}

static double *mean_speed_of(const rp_plasma *plasma, int species)
{
    rigid_state *self = rp_module_state(plasma, &rp_rigid_injection_module);
    return &self->mean_speeds[species];
}

static void read_keys(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    int count = 0;
    const char **names = rp_read_names(deck, &keys[RIGID_SPECIES], NULL, NULL, "_", &count);
    for (int i = 0; i < count; i++) {
        const int species = rp_index_of_name(names[i], config->species_count, reader->species_names);
        if (species >= 0 && config->species[species].pushed) {
            rigid_species *rigid = rigid_of(config, species);
            config->species[species].is_prescribed = config->has_long_moves = true;
            rigid->plane = rp_deck_real(deck, &keys[PLANE], names[i]);
            rigid->motion = (rp_motion_kind)rp_deck_choice(deck, &keys[RIGID_MOTION], names[i]);
        } else if (species < 0 && reader->species_known) {
            rp_deck_refuse_word(deck, &keys[RIGID_SPECIES], NULL, names[i], "among particles.species_names",
                                config->species_count, reader->species_names);
        }
    }
}

/* Tells the push kernels where each beam starts to feel the fields. */
static void set_planes(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const double contraction = rp_is_boosted(config) ? config->boost.gamma : 1.0;
    for (int species = 0; species < config->species_count; species++) {
        const rigid_species *rigid = rigid_of(config, species);
        plasma->species[species].injection_plane = (rp_injection_plane){
            config->species[species].is_prescribed, rigid->plane / contraction,
            -config->boost.beta * RP_LIGHT_SPEED,
            (*mean_speed_of(plasma, species) + config->boost.beta) * RP_LIGHT_SPEED * config->dt};
    }
}

/* In a boosted frame each particle was loaded where its own velocity had taken it. This moves it to where the
 * beam's mean velocity would have. */
static void remap(const rp_plasma *plasma, int species)
{
    rp_prescribed_motion motion = rp_motion_of(plasma, species, RP_MOTION_REMAP);
    motion.mean_speed = *mean_speed_of(plasma, species);
    motion.drift[0] = motion.drift[1] = motion.drift[2] = 0.0;
    rp_run_particle_op(plasma, RP_OP_MOVE, species, &motion, NULL);
}

static void after_load(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    bool any_moved = false;
    for (int species = 0; species < config->species_count; species++) {
        if (!config->species[species].is_prescribed || rigid_of(config, species)->motion != RP_MOTION_RIGID)
            continue;
        double beta[3];
        rp_mean_velocity(plasma, species, beta);
        *mean_speed_of(plasma, species) = beta[2];
        if (rp_is_boosted(config)) {
            remap(plasma, species);
            any_moved = true;
        }
    }
    set_planes(plasma);
    if (any_moved)
        rp_sort_moved_particles(plasma);
}

/* Once its plane has left the domain at the low end, all of a beam moves freely. */
static void prescribe_motion(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_grid *grid = &plasma->level.mesh->grid;
    for (int species = 0; species < config->species_count; species++) {
        if (!plasma->species[species].injection_plane.exists)
            continue;
        rp_species_push *push = &plasma->pushes[species];
        push->motion.kind = rigid_of(config, species)->motion;
        push->motion.plane =
            rp_injection_plane_z(&plasma->species[species].injection_plane, plasma->run->time + config->dt);
        push->motion.mean_speed = *mean_speed_of(plasma, species);
        push->has_motion = push->motion.plane >= grid->lo[grid->dims - 1];
    }
}

static void list_state(rp_plasma *plasma)
{
    for (int species = 0; species < plasma->config->species_count; species++)
        if (plasma->config->species[species].is_prescribed)
            rp_add_shared(plasma,
                          (rp_shared_item){rp_format("rigid/%s", plasma->config->species[species].name),
                                           mean_speed_of(plasma, species), .count = 1});
}

const rp_plasma_module rp_rigid_injection_module = {.keys = RP_KEY_TABLES(&table),
                                                    .species_config_size = sizeof(rigid_species),
                                                    .configure[RP_AFTER_SPECIES] = read_keys,
                                                    .state_size = sizeof(rigid_state),
                                                    .after_load = after_load,
                                                    .list_state = list_state,
                                                    .resume = set_planes,
                                                    .before_push = prescribe_motion};
