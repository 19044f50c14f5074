/* ionisation.c: field ionisation. Each ion carries its level as an attribute, which multiplies its charge.
 * When it tunnels, the level rises by one and an electron appears in its place. */
#include "ionisation.h"
#include "plasma/health/health.h"
#include "plasma/injection/injection.h"
#include "rates.h"

#include <string.h>

extern const rp_plasma_module rp_ionisation_module;

enum { IONISES, ELEMENT, LEVEL, PRODUCT, CORRECTS };
static const rp_key keys[] = {
    [IONISES] = {"<species>.do_field_ionization", RP_KEY_SWITCH, .default_value = "0",
                 .help = "Each particle has a charge of its `ionizationLevel` times q_e, and loses electrons "
                         "at the ADK rate."},
    [ELEMENT] = {"<species>.physical_element", RP_KEY_CHOICE,
                 .choices = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn "
                            "Ga Ge As Se Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La "
                            "Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po "
                            "At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm",
                 .help = "Whose ionisation energies it has."},
    [LEVEL] = {"<species>.ionization_initial_level", RP_KEY_INTEGER, .default_value = "0",
               .range = RP_BETWEEN(0, RP_HEAVIEST_ELEMENT),
               .help = "The electrons that a new particle lacks."},
    [PRODUCT] = {"<species>.ionization_product_species", RP_KEY_TEXT,
                 .help = "The species that gets the electrons."},
    [CORRECTS] = {"<species>.do_adk_correction", RP_KEY_SWITCH, .default_value = "0",
                  .help = "For hydrogen: Zhang, Lan and Lu's correction in strong fields."},
};
static const rp_key_table table = RP_KEY_TABLE("Ionisation and radiation reaction", keys);

/* An electron's id is its ion's, with the level that it leaves behind above this many bits. */
enum { ID_BITS = 55 };
/* A level counts as certain to be freed if it expects this many ionisations in a step. */
static const double certain_rate = 0.5;

typedef struct {
    int element; /* the atomic number; 0 if the species is not ionised */
    bool corrects_rate;
    const rp_tunnelling *levels;
} ion_species;

static ion_species *ions_of(const rp_plasma_config *config, int species)
{
    return rp_module_species_config(config, &rp_ionisation_module, species);
}

static void read_element(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_species_config *species = &reader->config->species[reader->species];
    ion_species *ions = ions_of(reader->config, reader->species);
    const char *name = species->name;
    if (!rp_deck_switch(deck, &keys[IONISES], name))
        return;
    species->max_charge_state = ions->element = 1 + rp_deck_choice(deck, &keys[ELEMENT], name);
    species->initial_charge_state = (int)rp_deck_integer(deck, &keys[LEVEL], name);
    species->charge_state_attribute = rp_add_attribute(
        reader, (rp_user_attribute){
                    "ionizationLevel", "ionizationLevel", true, {.constant = species->initial_charge_state}});
    ions->corrects_rate = rp_deck_switch(deck, &keys[CORRECTS], name);
    if (!rp_deck_is_valid(deck, &keys[ELEMENT], name))
        return;
    if (species->initial_charge_state > ions->element)
        rp_deck_refuse(deck, &keys[LEVEL], name, "must not exceed the atomic number, which is %d",
                       ions->element);
    if (ions->corrects_rate && ions->element != 1)
        rp_deck_refuse(deck, &keys[CORRECTS], name, "is known only for hydrogen");
}

static void refuse_photons(rp_config_reader *reader)
{
    const rp_species_config *species = &reader->config->species[reader->species];
    if (species->massless && ions_of(reader->config, reader->species)->element)
        rp_deck_refuse(reader->deck, &(rp_key){.name = "<species>.species_type"}, species->name,
                       "photons cannot be ionised");
}

static void read_products(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    for (int index = 0; index < config->species_count; index++) {
        rp_species_config *species = &config->species[index];
        if (!ions_of(config, index)->element)
            continue;
        reader->draws_random_numbers |= species->source_count > 0;
        const char *wanted = rp_deck_text(deck, &keys[PRODUCT], species->name);
        if (!rp_deck_is_valid(deck, &keys[PRODUCT], species->name))
            continue;
        species->product = rp_find_species(reader, &keys[PRODUCT], species->name, wanted);
        if (rp_deck_error_count(deck) == 0 &&
            fabs(config->species[species->product].charge / RP_ELEMENTARY_CHARGE + 1.0) > 1e-6)
            rp_deck_refuse(deck, &keys[PRODUCT], species->name,
                           "%s must have a charge of -q_e, or charge would not be conserved", wanted);
    }
}

static void tabulate_rates(rp_config_reader *reader)
{
    for (int species = 0; species < reader->config->species_count; species++) {
        ion_species *ions = ions_of(reader->config, species);
        if (ions->element)
            ions->levels = rp_deck_keep(
                reader->deck, rp_tabulate_tunnelling(reader->config, ions->element, ions->corrects_rate));
    }
}

static void advise(const rp_plasma_config *config, rp_deck *deck)
{
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *species = &config->species[index];
        const int electrons = ions_of(config, index)->element - species->initial_charge_state;
        if (electrons > 0)
            rp_deck_note(deck,
                         "each particle of %s can add %d to %s. The estimate of memory does not count them.",
                         species->name, electrons, config->species[species->product].name);
    }
}

int rp_electrons_freed(const rp_plasma_config *config, int species, double field)
{
    const ion_species *ions = ions_of(config, species);
    const int first = config->species[species].initial_charge_state;
    int level = first;
    while (field > 0.0 && level < ions->element &&
           rp_log_of_tunnelling(&ions->levels[level], field / rp_units_of(config).field[0]) >
               log(certain_rate))
        level++;
    return level - first;
}

/* The electron keeps its ion's place, weight and velocity, so the charge on the grid does not change. */
static void turn_into_electron(const rp_plasma *plasma, int product, rp_packed_particle *particle)
{
    double *attributes = rp_attributes_of(particle);
    uint64_t id = 0;
    memcpy(&id, &attributes[RP_ID], sizeof id);
    id |= (uint64_t)attributes[plasma->species[particle->species].charge_attribute] << ID_BITS;
    memcpy(&attributes[RP_ID], &id, sizeof id);
    particle->species = product;
    rp_set_own_attributes(plasma, &plasma->level.mesh->grid, plasma->run->time, particle);
}

static void ionise_species(rp_plasma *plasma, int species, rp_particle_buffer *born)
{
    const rp_plasma_config *config = plasma->config;
    const ion_species *ions = ions_of(config, species);
    rp_run_stage(plasma->run, "ionisation");
    if (plasma->loader->next_id >> ID_BITS)
        rp_fail(&plasma->run->error, RP_FAILED,
                "ionisation needs particle ids below 2^%d, and there are more particles", ID_BITS);
    const rp_kick fields = {rp_gather_fields(plasma), plasma->run->time, 1.0, RP_NO_PUSH};
    const rp_ionisation ionisation = {ions->levels, .level_count = ions->element + 1, .seed = config->seed,
                                      .draw = rp_stream_counter(RP_STREAM_IONISATION, plasma->run->step)};
    const int64_t first = born->count;
    plasma->kernels->ionise(plasma->level.pic, species, &fields, &ionisation, born);
    for (int64_t i = first; i < born->count; i++)
        turn_into_electron(plasma, config->species[species].product, rp_particle_at(born, i));
}

static void ionise(rp_plasma *plasma)
{
    rp_particle_buffer *born = &plasma->level.arrivals;
    born->count = 0;
    for (int species = 0; species < plasma->config->species_count; species++)
        if (ions_of(plasma->config, species)->element)
            ionise_species(plasma, species, born);
    if (born->count == 0)
        return;
    plasma->injected += born->count;
    rp_tally_new_particles(plasma, RP_ENERGY_IONISATION, born);
    plasma->kernels->insert(plasma->level.pic, born);
}

const rp_plasma_module rp_ionisation_module = {.keys = RP_KEY_TABLES(&table),
                                               .species_config_size = sizeof(ion_species),
                                               .configure = {[RP_BEFORE_CHARGE] = read_element,
                                                             [RP_AFTER_CHARGE] = refuse_photons,
                                                             [RP_AFTER_SPECIES] = read_products,
                                                             [RP_AFTER_ALL] = tabulate_rates},
                                               .advise = advise,
                                               .before_push = ionise};
