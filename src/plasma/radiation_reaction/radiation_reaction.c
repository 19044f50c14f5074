/* radiation_reaction.c: the Landau-Lifshitz force, which the push applies; see physics/pic/radiation.h. */
#include "plasma/module.h"

extern const rp_plasma_module rp_radiation_reaction_module;

enum { RADIATES, LIMITS };
static const rp_key keys[] = {
    [RADIATES] = {"<species>.do_classical_radiation_reaction", RP_KEY_SWITCH, .default_value = "0",
                  .help = "Adds Landau and Lifshitz's force to the push."},
    [LIMITS] = {"rapidity.limit_radiation_reaction", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                .reason =
                    "where one step takes much of a particle's momentum, the explicit force adds energy",
                .help = "Apply radiation reaction implicitly where a step changes u by more than 2%, and "
                        "never let it add energy."},
};
static const rp_key_table table = RP_KEY_TABLE(NULL, keys); /* it continues the table of ionisation */

typedef struct {
    bool radiates, is_limited;
} radiating_species;

static radiating_species *radiation_of(const rp_plasma_config *config, int species)
{
    return rp_module_species_config(config, &rp_radiation_reaction_module, species);
}

static bool radiates(const rp_plasma_config *config, int species)
{
    return radiation_of(config, species)->radiates;
}

static void read_species(rp_config_reader *reader)
{
    const rp_species_config *species = &reader->config->species[reader->species];
    if (species->charge == 0.0 || !species->pushed ||
        !rp_deck_switch(reader->deck, &keys[RADIATES], species->name))
        return;
    radiation_of(reader->config, reader->species)->radiates = true;
    if (species->charge_state_attribute)
        rp_deck_refuse(reader->deck, &keys[RADIATES], species->name,
                       "is not implemented for a species that is ionised");
}

static void read_limit(rp_config_reader *reader)
{
    for (int species = 0; species < reader->config->species_count; species++)
        if (radiates(reader->config, species))
            radiation_of(reader->config, species)->is_limited =
                rp_read_safe_switch(reader->deck, &keys[LIMITS], NULL);
}

static double radiation_factor(const rp_plasma_config *config, const rp_species_config *species)
{
    const double radius = RP_ELECTRON_RADIUS * pow(species->charge / RP_ELEMENTARY_CHARGE, 2.0) *
                          RP_ELECTRON_MASS / species->mass;
    return 8.0 / 3.0 * radius / (RP_LIGHT_SPEED * config->dt);
}

static void set_model(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int species = 0; species < config->species_count; species++)
        if (radiates(config, species)) {
            plasma->species[species].radiation = radiation_factor(config, &config->species[species]);
            plasma->model.limits_radiation = radiation_of(config, species)->is_limited;
        }
}

/* The fused kernel lacks the force. */
static void prepare_push(rp_plasma *plasma)
{
    for (int species = 0; species < plasma->config->species_count; species++)
        plasma->pushes[species].is_separate |= plasma->species[species].radiation != 0.0;
}

const rp_plasma_module rp_radiation_reaction_module = {
    .keys = RP_KEY_TABLES(&table),
    .species_config_size = sizeof(radiating_species),
    .configure = {[RP_AFTER_CHARGE] = read_species, [RP_AFTER_SPECIES] = read_limit},
    .set_model = set_model,
    .prepare_push = prepare_push};
