/* keys.c: the keys of field ionisation and of radiation reaction. */
#include "plasma/injection/keys.h"
#include "rapidity/constants.h"

enum { IONISES, ELEMENT, LEVEL, PRODUCT, CORRECTS, RADIATES, LIMITS };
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
    [RADIATES] = {"<species>.do_classical_radiation_reaction", RP_KEY_SWITCH, .default_value = "0",
                  .help = "Adds Landau and Lifshitz's force to the push."},
    [LIMITS] = {"rapidity.limit_radiation_reaction", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                .reason =
                    "where one step takes much of a particle's momentum, the explicit force adds energy",
                .help = "Apply that force implicitly where a step changes u by more than 2%, and never let "
                        "it add energy."},
};
const rp_key_table rp_ionisation_keys = RP_KEY_TABLE("Ionisation and radiation reaction", keys);

void rp_read_ionisation(rp_deck *deck, rp_species_config *species)
{
    const char *name = species->name;
    rp_ionisation_config *own = &species->ionisation;
    if (!rp_deck_switch(deck, &keys[IONISES], name))
        return;
    own->element = 1 + rp_deck_choice(deck, &keys[ELEMENT], name);
    own->initial_level = (int)rp_deck_integer(deck, &keys[LEVEL], name);
    own->corrects_rate = rp_deck_switch(deck, &keys[CORRECTS], name);
    if (!rp_deck_is_valid(deck, &keys[ELEMENT], name))
        return;
    if (own->initial_level > own->element)
        rp_deck_refuse(deck, &keys[LEVEL], name, "must not exceed the atomic number, which is %d",
                       own->element);
    if (own->corrects_rate && own->element != 1)
        rp_deck_refuse(deck, &keys[CORRECTS], name, "is known only for hydrogen");
}

void rp_read_radiation_reaction(rp_deck *deck, rp_species_config *species)
{
    species->radiates =
        species->charge != 0.0 && species->pushed && rp_deck_switch(deck, &keys[RADIATES], species->name);
    if (species->radiates && species->ionisation.element)
        rp_deck_refuse(deck, &keys[RADIATES], species->name,
                       "is not implemented for a species that is ionised");
}

void rp_read_radiation_limit(rp_deck *deck, rp_plasma_config *config)
{
    for (int index = 0; index < config->species_count; index++)
        if (config->species[index].radiates) {
            rp_deck_choose_default(deck, &keys[LIMITS], NULL);
            config->limits_radiation = rp_deck_switch(deck, &keys[LIMITS], NULL);
        }
}

void rp_read_ionisation_products(rp_deck *deck, const rp_plasma_config *config, const char *const *names)
{
    for (rp_species_config *ions = config->species; ions < config->species + config->species_count; ions++) {
        if (!ions->ionisation.element)
            continue;
        const char *wanted = rp_deck_text(deck, &keys[PRODUCT], ions->name);
        const int product = ions->ionisation.product = rp_index_of_name(wanted, config->species_count, names);
        if (!rp_deck_is_valid(deck, &keys[PRODUCT], ions->name))
            continue;
        if (product < 0)
            rp_deck_refuse_word(deck, &keys[PRODUCT], ions->name, wanted, "a species", config->species_count,
                                names);
        else if (fabs(config->species[product].charge / RP_ELEMENTARY_CHARGE + 1.0) > 1e-6 &&
                 rp_deck_error_count(deck) == 0)
            rp_deck_refuse(deck, &keys[PRODUCT], ions->name,
                           "%s must have a charge of -q_e, or charge would not be conserved", wanted);
    }
}
