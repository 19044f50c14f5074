/* keys.c: the kinds of particle in a run. */
#include "plasma/injection/injection.h"

#include <stdlib.h>
#include <strings.h>

/* PARTICLE(name, charge in e, mass in kg) and NUCLEUS(name, protons, mass of the neutral atom in u), with
 * the values that WarpX uses. An element without a mass number has its natural mean mass. */
#define SPECIES_TYPES(PARTICLE, NUCLEUS)                                                                     \
    PARTICLE("electron", -1, RP_ELECTRON_MASS)                                                               \
    PARTICLE("positron", 1, RP_ELECTRON_MASS)                                                                \
    PARTICLE("photon", 0, 0.0)                                                                               \
    PARTICLE("muon", -1, 206.7682830 * RP_ELECTRON_MASS)                                                     \
    PARTICLE("antimuon", 1, 206.7682830 * RP_ELECTRON_MASS)                                                  \
    PARTICLE("proton|hydrogen1", 1, RP_PROTON_MASS)                                                          \
    PARTICLE("antiproton", -1, RP_PROTON_MASS)                                                               \
    PARTICLE("neutron", 0, 1.0013784193052508 * RP_PROTON_MASS)                                              \
    NUCLEUS("hydrogen", 1, 1.00797)                                                                          \
    NUCLEUS("hydrogen2|deuterium", 1, 2.01410177812)                                                         \
    NUCLEUS("hydrogen3|tritium", 1, 3.0160492779)                                                            \
    NUCLEUS("helium", 2, 4.002602)                                                                           \
    NUCLEUS("helium3", 2, 3.0160293201)                                                                      \
    NUCLEUS("helium4|alpha", 2, 4.00260325413)                                                               \
    NUCLEUS("lithium", 3, 6.967)                                                                             \
    NUCLEUS("lithium6", 3, 6.0151228874)                                                                     \
    NUCLEUS("lithium7", 3, 7.0160034366)                                                                     \
    NUCLEUS("beryllium", 4, 9.0121831)                                                                       \
    NUCLEUS("beryllium9", 4, 9.012183065)                                                                    \
    NUCLEUS("boron", 5, 10.813)                                                                              \
    NUCLEUS("boron10", 5, 10.01293695)                                                                       \
    NUCLEUS("boron11", 5, 11.00930536)                                                                       \
    NUCLEUS("carbon", 6, 12.0106)                                                                            \
    NUCLEUS("carbon12", 6, 12.0)                                                                             \
    NUCLEUS("carbon13", 6, 13.00335483507)                                                                   \
    NUCLEUS("carbon14", 6, 14.0032419884)                                                                    \
    NUCLEUS("nitrogen", 7, 14.00685)                                                                         \
    NUCLEUS("nitrogen14", 7, 14.00307400443)                                                                 \
    NUCLEUS("nitrogen15", 7, 15.00010889888)                                                                 \
    NUCLEUS("oxygen", 8, 15.9994)                                                                            \
    NUCLEUS("oxygen16", 8, 15.99491461957)                                                                   \
    NUCLEUS("oxygen17", 8, 16.99913175650)                                                                   \
    NUCLEUS("oxygen18", 8, 17.99915961286)                                                                   \
    NUCLEUS("fluorine", 9, 18.998403163)                                                                     \
    NUCLEUS("fluorine19", 9, 18.99840316273)                                                                 \
    NUCLEUS("neon", 10, 20.1797)                                                                             \
    NUCLEUS("neon20", 10, 19.9924401762)                                                                     \
    NUCLEUS("neon21", 10, 20.993846685)                                                                      \
    NUCLEUS("neon22", 10, 21.991385114)                                                                      \
    NUCLEUS("aluminium", 13, 26.98153853)                                                                    \
    NUCLEUS("argon", 18, 39.948)                                                                             \
    NUCLEUS("copper", 29, 63.546)                                                                            \
    NUCLEUS("xenon", 54, 131.293)                                                                            \
    NUCLEUS("gold", 79, 196.966569)

#define AS_PARTICLE(name, charge, mass) {(charge)*RP_ELEMENTARY_CHARGE, (mass)},
#define AS_NUCLEUS(name, protons, atom)                                                                      \
    AS_PARTICLE(name, protons, (atom)*RP_ATOMIC_MASS_UNIT - (protons)*RP_ELECTRON_MASS)
static const struct {
    double charge, mass;
} types[] = {SPECIES_TYPES(AS_PARTICLE, AS_NUCLEUS)};

#define AS_CHOICE(name, charge, mass) name " "

enum { NAMES, TYPE, CHARGE, MASS, NO_PUSH, NO_GATHER, NO_DEPOSIT, SOURCES, CONTINUOUS, SEED, GAUSSIAN_BELOW };
static const rp_key keys[] = {
    [NAMES] = {"particles.species_names", RP_KEY_NAMES,
               .help = "The species, named with letters, digits and _."},
    [TYPE] = {"<species>.species_type", RP_KEY_CHOICE, .choices = SPECIES_TYPES(AS_CHOICE, AS_CHOICE),
              .defines_prefix = true,
              .help = "A particle or bare nucleus that gives the charge and the mass, unless both are set."},
    [CHARGE] = {"<species>.charge", RP_KEY_REAL, "C",
                .help = "The charge of one physical particle, in place of the species_type's."},
    [MASS] = {"<species>.mass", RP_KEY_REAL, "kg", .range = RP_AT_LEAST(0), .defines_prefix = true,
              .help =
                  "The mass of one physical particle, in place of the species_type's; 0 only for photons."},
    [NO_PUSH] = {"<species>.do_not_push", RP_KEY_SWITCH, .default_value = "0",
                 .help = "The particles keep their positions and momenta, and carry no current."},
    [NO_GATHER] = {"<species>.do_not_gather", RP_KEY_SWITCH, .default_value = "0",
                   .help = "The particles do not feel the grid's fields, only the prescribed ones."},
    [NO_DEPOSIT] = {"<species>.do_not_deposit", RP_KEY_SWITCH, .default_value = "0",
                    .help = "The particles deposit neither current nor charge."},
    [SOURCES] =
        {"<species>.injection_sources", RP_KEY_NAMES,
         .help =
             "Further sources of its particles. Each takes from the species the keys that it does not set."},
    [CONTINUOUS] = {"<species>.do_continuous_injection", RP_KEY_SWITCH, .default_value = "0",
                    .help = "Its NUniformPerCell and NRandomPerCell sources also fill the cells that a "
                            "moving window enters."},
    [SEED] = {"warpx.random_seed", RP_KEY_TEXT, .default_value = "default",
              .help =
                  "The seed of all random numbers: a whole number, or `default` for 1. `random` is refused."},
    [GAUSSIAN_BELOW] = {"rapidity.juttner_gaussian_below", RP_KEY_REAL, .default_value = "0",
                        .range = RP_BETWEEN(0, 1), .warpx_default = "0.1",
                        .reason = "a Gaussian in place of maxwell_juttner lacks up to 19% of the energy",
                        .help = "Below this theta, a Gaussian stands in for maxwell_juttner."},
};
static const rp_key_table table = RP_KEY_TABLE("Species", keys);

bool rp_has_charge_and_mass(rp_deck *deck, const char *species)
{
    return (rp_deck_has(deck, &keys[CHARGE], species) && rp_deck_has(deck, &keys[MASS], species)) ||
           rp_deck_has(deck, &keys[TYPE], species);
}

/* The deck's values come first, then its species_type's, then those of a file. */
static void read_charge_and_mass(rp_deck *deck, rp_beam_info known, rp_species_config *species)
{
    const char *name = species->name;
    known.charge = species->charge_state_attribute ? RP_ELEMENTARY_CHARGE : known.charge;
    const bool has_charge = rp_deck_has(deck, &keys[CHARGE], name);
    const bool has_mass = rp_deck_has(deck, &keys[MASS], name);
    const bool has_neither = !has_charge && !has_mass &&
                             (isnan(known.charge) || species->charge_state_attribute) && isnan(known.mass);
    const bool is_defined = has_charge && has_mass && rp_deck_real(deck, &keys[MASS], name) != 0.0;
    if ((has_neither || rp_deck_has(deck, &keys[TYPE], name)) && !is_defined) {
        const int type = rp_deck_choice(deck, &keys[TYPE], name);
        species->massless = types[type].mass == 0.0;
        known.charge = types[type].charge;
        known.mass = types[type].mass;
    }
    species->charge =
        has_charge || isnan(known.charge) ? rp_deck_real(deck, &keys[CHARGE], name) : known.charge;
    species->mass = has_mass || isnan(known.mass) ? rp_deck_real(deck, &keys[MASS], name) : known.mass;
    if (species->massless && (species->mass != 0.0 || species->charge != 0.0))
        rp_deck_refuse(deck, &keys[species->mass != 0.0 ? MASS : CHARGE], name, "must be 0 for photons");
    else if (species->massless)
        species->mass = RP_ELECTRON_MASS;
    else if (species->mass == 0.0)
        rp_deck_refuse(deck, &keys[MASS], name, "can be 0 only with species_type = photon");
    else if (!isfinite(species->charge / species->mass))
        rp_deck_refuse(deck, &keys[has_mass ? MASS : CHARGE], name,
                       "the ratio of charge to mass is infinite");
}

/* Such a species' `charge` is that of one charge state. */
static void set_unit_charge(rp_deck *deck, const rp_plasma_config *config, rp_species_config *species)
{
    const int attribute = species->charge_state_attribute - RP_FRACTION - config->grid.dims;
    if (rp_deck_has(deck, &keys[CHARGE], species->name) && species->charge != RP_ELEMENTARY_CHARGE)
        rp_deck_note(deck, "%s.charge is passed over: a particle's charge is its %s times q_e.",
                     species->name, species->attributes[attribute].name);
    species->charge = RP_ELEMENTARY_CHARGE;
}

/* Returns a reader for each source of a species, to be released with free. */
static rp_source_reader *list_sources(rp_deck *deck, const rp_plasma_config *config,
                                      rp_species_config *species, int *count)
{
    int named = 0;
    const char **names = rp_read_names(deck, &keys[SOURCES], species->name, "<source>", "_", &named);
    const int own = named == 0 || rp_has_own_source(deck, species->name) ? 1 : 0;
    *count = own + named;
    rp_source_spec *sources = rp_deck_array(deck, *count, sizeof *sources);
    rp_source_reader *readers = rp_allocate(*count, sizeof *readers);
    for (int i = 0; i < *count; i++) {
        const char *name =
            i < own ? species->name : rp_deck_keep(deck, rp_format("%s.%s", species->name, names[i - own]));
        readers[i] = (rp_source_reader){deck, config, species, name, &sources[i]};
    }
    return readers;
}

static double read_gaussian_below(rp_deck *deck, const rp_profile *theta)
{
    const double warpx_limit = 0.1;
    if (theta->function.length > 0 || theta->constant < warpx_limit)
        rp_deck_choose_default(deck, &keys[GAUSSIAN_BELOW], NULL);
    return rp_deck_real(deck, &keys[GAUSSIAN_BELOW], NULL);
}

static void read_source(const rp_source_reader *reader)
{
    rp_source_spec *source = reader->source;
    const char *species = reader->species->name;
    source->continuous = reader->config->motion.shifts && rp_fills_cells(source) &&
                         rp_deck_switch(reader->deck, &keys[CONTINUOUS], species);
    source->type->read(reader);
    if (source->distribution == RP_JUTTNER)
        source->gaussian_below = read_gaussian_below(reader->deck, &source->profiles[RP_SPREAD]);
    if (source->continuous && source->files[RP_MEAN].path)
        rp_deck_refuse(reader->deck, &keys[CONTINUOUS], species,
                       "is not implemented for a mean momentum that is read from a file");
}

static void read_one_species(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    rp_species_config *species = &config->species[reader->species];
    int count = 0;
    RP_SCOPED rp_source_reader *readers = list_sources(deck, config, species, &count);
    rp_beam_info from_files = {.charge = NAN, .mass = NAN};
    for (int i = 0; i < count; i++)
        rp_read_source_style(&readers[i], &from_files);
    RP_CALL_MODULES(configure[RP_BEFORE_CHARGE], reader);
    read_charge_and_mass(deck, from_files, species);
    if (species->charge_state_attribute)
        set_unit_charge(deck, config, species);
    const bool charged = species->charge != 0.0;
    species->pushed = !rp_deck_switch(deck, &keys[NO_PUSH], species->name);
    species->gathers = !rp_deck_switch(deck, &keys[NO_GATHER], species->name) && charged;
    species->deposits = !rp_deck_switch(deck, &keys[NO_DEPOSIT], species->name) && charged;
    RP_CALL_MODULES(configure[RP_AFTER_CHARGE], reader);
    species->sources = readers[0].source;
    for (int i = 0; i < count; i++) {
        read_source(&readers[i]);
        if (readers[i].source->type)
            species->sources[species->source_count++] = *readers[i].source;
    }
    rp_read_attributes(reader);
}

static rp_species_config completed(rp_deck *deck, rp_species_config species)
{
    species.product = -1;
    species.attributes = rp_deck_array(deck, RP_MAX_OWN_ATTRIBUTES, sizeof *species.attributes);
    species.module_configs =
        rp_deck_keep(deck, rp_allocate_for_modules(offsetof(rp_plasma_module, species_config_size)));
    return species;
}

void rp_read_species(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    reader->species_names = rp_read_prefixes(deck, &keys[NAMES], "<species>", "_", &config->species_count);
    config->species = rp_allocate(config->species_count, sizeof *config->species);
    for (int i = 0; i < config->species_count; i++)
        config->species[i] = completed(deck, (rp_species_config){.name = reader->species_names[i]});
    for (reader->species = 0; reader->species < config->species_count; reader->species++)
        read_one_species(reader);
    reader->species_known = rp_deck_is_valid(deck, &keys[NAMES], NULL);
}

int rp_add_species(rp_config_reader *reader, rp_species_config species)
{
    rp_plasma_config *config = reader->config;
    const int index = rp_model_species_count(config);
    config->species = rp_reallocate(config->species, index + 1, sizeof species);
    config->species[index] = completed(reader->deck, species);
    config->added_species++;
    return index;
}

int rp_find_species(const rp_config_reader *reader, const rp_key *key, const char *prefix, const char *word)
{
    const int count = reader->config->species_count,
              index = rp_index_of_name(word, count, reader->species_names);
    if (index < 0)
        rp_deck_refuse_word(reader->deck, key, prefix, word, "a species", count, reader->species_names);
    return index;
}

static bool has_random_source(const rp_plasma_config *config)
{
    RP_EACH_SPECIES(species, config)
        RP_EACH_SOURCE(source, species)
            if (source->type->is_random || source->distribution != RP_COLD)
                return true;
    return false;
}

void rp_read_seed(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    /* Larger seeds would be rounded on their way through a double. */
    const rp_key number = {keys[SEED].name, RP_KEY_INTEGER, .range = RP_BETWEEN(0, 9e15)};
    const char *text = rp_deck_text(deck, &keys[SEED], NULL);
    const bool is_random = strcasecmp(text, "random") == 0;
    config->seed = 1;
    if (!is_random && strcasecmp(text, "default") != 0)
        config->seed = (uint64_t)rp_deck_integer(deck, &number, NULL);
    else if (is_random && (reader->draws_random_numbers || has_random_source(config)))
        rp_deck_refuse(
            deck, &keys[SEED], NULL,
            "random is not implemented, since the same deck must give the same result on every rank "
            "and in every run. Pass warpx.random_seed=$RANDOM on the command line instead.");
}

static void list_state(rp_plasma *plasma)
{
    rp_add_shared(plasma, (rp_shared_item){rp_format("injected"), &plasma->injected, 1, .is_integer = true,
                                           .adds_up = true});
    if (plasma->model.species_count)
        rp_add_shared(plasma,
                      (rp_shared_item){rp_format("absorbed"), plasma->absorbed, plasma->model.species_count,
                                       .is_integer = true, .adds_up = true});
    rp_list_particles(plasma);
}

const rp_plasma_module rp_species_module = {
    .keys = RP_KEY_TABLES(&table), .memory = rp_particle_memory, .list_state = list_state};
