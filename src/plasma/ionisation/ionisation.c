/* ionisation.c: field ionisation. Each ion carries its level as an attribute, which multiplies its charge.
 * When it tunnels, the level rises by one and an electron appears in its place. */
#include "plasma/injection/injection.h"
#include "rates.h"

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
                 .help = "The element whose ionisation energies the species has."},
    [LEVEL] = {"<species>.ionization_initial_level", RP_KEY_INTEGER, .default_value = "0",
               .range = RP_BETWEEN(0, RP_HEAVIEST_ELEMENT),
               .help = "The charge state with which a new particle starts."},
    [PRODUCT] = {"<species>.ionization_product_species", RP_KEY_TEXT,
                 .help = "The species that gets the electrons."},
    [CORRECTS] = {"<species>.do_adk_correction", RP_KEY_SWITCH, .default_value = "0",
                  .help = "For hydrogen: Zhang, Lan and Lu's correction in strong fields."},
};
static const rp_key_table table = RP_KEY_TABLE("Ionisation and radiation reaction", keys);

/* A level counts as certain to be freed if it expects this many ionisations in a step. */
static const double certain_rate = 0.5;

typedef struct {
    int element; /* the atomic number; 0 if the species is not ionised */
    bool corrects_rate;
    int level_attribute;
    const rp_adk_table *table;
} ion_species;

/* A launch for each species that is ionised. */
typedef struct {
    int count;
    rp_particle_op *ops;
    rp_ionisation *arguments;
} launches;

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
    ions->level_attribute =
        rp_add_attribute(reader, (rp_attribute){.name = "ionizationLevel",
                                                .is_integer = true,
                                                .constant = species->initial_charge_state});
    species->charge_state_attribute = RP_FRACTION + reader->config->grid.dims + ions->level_attribute;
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

static int electrons_freed(const rp_plasma_config *config, int species, double field)
{
    const ion_species *ions = ions_of(config, species);
    const int first = config->species[species].initial_charge_state;
    int level = first;
    while (field > 0.0 && level < ions->element &&
           rp_log_of_adk_rate(&ions->table->rates[level], field / rp_units_of(config).field[0]) >
               log(certain_rate))
        level++;
    return level - first;
}

static void tabulate_rates(rp_config_reader *reader)
{
    for (int species = 0; species < reader->config->species_count; species++) {
        ion_species *ions = ions_of(reader->config, species);
        if (!ions->element)
            continue;
        ions->table = rp_deck_keep(
            reader->deck, rp_tabulate_tunnelling(reader->config, ions->element, ions->corrects_rate));
        reader->config->species[species].certain_products = electrons_freed;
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

static void create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    launches *all = rp_module_state(plasma, &rp_ionisation_module);
    all->ops = rp_allocate_in(&plasma->pool, config->species_count, sizeof *all->ops);
    all->arguments = rp_allocate_in(&plasma->pool, config->species_count, sizeof *all->arguments);
    for (int species = 0; species < config->species_count; species++) {
        const ion_species *ions = ions_of(config, species);
        if (!ions->element)
            continue;
        const rp_adk_table *adk = rp_array_on_device(plasma->on_device, ions->table, 1, sizeof *adk);
        rp_ionisation *arguments = &all->arguments[all->count];
        *arguments = (rp_ionisation){.rates = adk->rates,
                                     .level_attribute = ions->level_attribute,
                                     .product = config->species[species].product};
        all->ops[all->count] = rp_particle_op_of(plasma, RP_OP_IONISE, species, arguments);
        all->ops[all->count++].least_squared_fields = adk->least_squared_fields;
    }
}

static void ionise(rp_plasma *plasma)
{
    const launches *all = rp_module_state(plasma, &rp_ionisation_module);
    if (all->count == 0)
        return;
    rp_run_stage(plasma->run, "ionisation");
    if (plasma->loader->next_id >> RP_ION_ID_BITS)
        rp_fail(&plasma->run->error, RP_FAILED,
                "ionisation needs particle ids below 2^%d, and there are more particles", RP_ION_ID_BITS);
    for (rp_particle_op *op = all->ops; op < all->ops + all->count; op++) {
        op->kick = rp_gather_only(plasma);
        op->stream = rp_stream_counter(RP_STREAM_IONISATION, plasma->run->step);
        const philox4x64_ctr_t counter = {{0, op->stream}};
        op->chance_salt = all->arguments[op - all->ops].chance_salt =
            philox4x64(counter, (philox4x64_key_t){{op->seed}}).v[0];
    }
    rp_run_processes(plasma, all->ops, all->count);
}

const rp_plasma_module rp_ionisation_module = {.keys = RP_KEY_TABLES(&table),
                                               .species_config_size = sizeof(ion_species),
                                               .configure = {[RP_BEFORE_CHARGE] = read_element,
                                                             [RP_AFTER_CHARGE] = refuse_photons,
                                                             [RP_AFTER_SPECIES] = read_products,
                                                             [RP_AFTER_ALL] = tabulate_rates},
                                               .advise = advise,
                                               .state_size = sizeof(launches),
                                               .create = create,
                                               .before_push = ionise};
