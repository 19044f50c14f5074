/* materials.c: the deck's mixtures, and finding any material by its name. */
#include "catalogue.h"
#include "setup.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES, COMPONENTS, MASS_FRACTIONS, ATOM_COUNTS, DENSITY, EXCITATION };

static const rp_key keys[] = {
    [NAMES] = {"materials.names", RP_KEY_NAMES,
               .help = "The deck's own materials. Each may use those before it."},
    [COMPONENTS] = {"<material>.components", RP_KEY_NAMES, .defines_prefix = true,
                    .help = "Elements, compounds or other materials."},
    [MASS_FRACTIONS] = {"<material>.mass_fractions", RP_KEY_REALS, .range = RP_BETWEEN(1e-12, 1),
                        .help = "Each component's share of the mass. They add up to 1, within 1%."},
    [ATOM_COUNTS] = {"<material>.atom_counts", RP_KEY_REALS, .range = RP_BETWEEN(1e-12, 1e12),
                     .help = "In place of mass fractions, for elements: the numbers of a chemical formula."},
    [DENSITY] = {"<material>.density", RP_KEY_REAL, "kg/m^3", .range = RP_BETWEEN(1e-15, 1e5),
                 .help = "The mass density."},
    [EXCITATION] = {"<material>.excitation_eV", RP_KEY_REAL, "eV", .range = RP_BETWEEN(10, 1200),
                    .help = "The mean excitation energy; by default by Bragg's rule."},
};
const rp_key_table rp_material_keys = RP_KEY_TABLE("Transport: materials", keys);

static bool find(const rp_transport_config *config, const char *name, rp_material *material)
{
    for (int i = 0; i < config->material_count; i++)
        if (strcmp(name, config->materials[i].name) == 0) {
            *material = config->materials[i];
            return true;
        }
    return rp_builtin_material(name, material);
}

static void refuse_name(rp_deck *deck, const rp_transport_config *config, const rp_key *key,
                        const char *prefix, const char *name)
{
    char *similar = rp_similar_materials(name);
    const char *known[RP_MOST_BUILTIN_NAMES + RP_MAX_NAMES];
    int count = 0;
    for (; count < config->material_count; count++)
        known[count] = config->materials[count].name;
    count += rp_list_builtin_materials(known + count);
    if (similar)
        rp_deck_refuse(deck, key, prefix, "'%.60s' is not a material; did you mean %s?", name, similar);
    else
        rp_deck_refuse_word(deck, key, prefix, name, "a material", count, known);
    free(similar);
}

const rp_material *rp_find_material(rp_deck *deck, const rp_transport_config *config, const rp_key *key,
                                    const char *prefix, const char *name)
{
    if (!rp_deck_is_valid(deck, key, prefix) || strcmp(name, rp_vacuum.name) == 0)
        return &rp_vacuum;
    rp_material *material = rp_deck_array(deck, 1, sizeof *material);
    if (!find(config, name, material))
        refuse_name(deck, config, key, prefix, name);
    else if (material->density == 0.0 && material->count > 0)
        rp_deck_refuse(deck, key, prefix, "%s has no known density; define a material with one", name);
    return material->density > 0.0 ? material : &rp_vacuum;
}

/* Returns false if there is no room for another element. */
static bool mix_in(rp_material *mixture, struct rp_constituent part, double share)
{
    int place = 0;
    while (place < mixture->count && mixture->parts[place].charge != part.charge)
        place++;
    if (place == RP_MOST_CONSTITUENTS)
        return false;
    mixture->count += place == mixture->count;
    mixture->parts[place].charge = part.charge;
    mixture->parts[place].mass_fraction += share * part.mass_fraction;
    return true;
}

/* Returns NULL if the amounts are faulty. */
static const double *read_amounts(rp_deck *deck, const rp_key *key, const char *name, int count)
{
    static const double whole = 1.0;
    if (count == 1 && !rp_deck_has(deck, key, name))
        return &whole;
    int given = 0;
    const double *amounts = rp_deck_list(deck, key, name, &given);
    double sum = 0.0;
    for (int i = 0; i < given; i++)
        sum += amounts[i];
    if (rp_deck_is_valid(deck, key, name) && given != count)
        rp_deck_refuse(deck, key, name, "needs one number for each of the %d components", count);
    else if (rp_deck_is_valid(deck, key, name) && key == &keys[MASS_FRACTIONS] && fabs(sum - 1.0) > 0.01)
        rp_deck_refuse(deck, key, name, "add up to %g, not to 1", sum);
    return rp_deck_is_valid(deck, key, name) ? amounts : NULL;
}

/* A formula makes a compound. A mixture's components keep their own excitation energies. */
static void read_composition(rp_deck *deck, const rp_transport_config *config, rp_material *mixture)
{
    const char *name = mixture->name;
    const bool is_formula = rp_deck_has(deck, &keys[ATOM_COUNTS], name);
    int count = 0;
    const char *const *components = rp_deck_names(deck, &keys[COMPONENTS], name, &count);
    const double *amounts = read_amounts(deck, &keys[is_formula ? ATOM_COUNTS : MASS_FRACTIONS], name, count);
    double mass = 0.0, electrons = 0.0, logarithms = 0.0;
    for (int i = 0; amounts && i < count && rp_deck_is_valid(deck, &keys[COMPONENTS], name); i++) {
        rp_material component = {0};
        if (!find(config, components[i], &component))
            refuse_name(deck, config, &keys[COMPONENTS], name, components[i]);
        else if (component.count == 0 && rp_geant4_material(components[i], &(rp_material){0}))
            rp_deck_refuse(deck, &keys[COMPONENTS], name, "%s is a vacuum", components[i]);
        else if (is_formula && component.count > 1)
            rp_deck_refuse(deck, &keys[COMPONENTS], name, "%s is no element, so give mass_fractions",
                           components[i]);
        RP_EACH_PART(part, &component) {
            const double share = amounts[i] * (is_formula ? rp_element_of(part)->weight : 1.0);
            if (!mix_in(mixture, *part, share) && rp_deck_is_valid(deck, &keys[COMPONENTS], name))
                rp_deck_refuse(deck, &keys[COMPONENTS], name, "have more than %d elements",
                               RP_MOST_CONSTITUENTS);
            mass += share * part->mass_fraction;
            electrons += share * rp_electrons_per_mass(part);
            logarithms += share * rp_electrons_per_mass(part) * log(component.excitation);
        }
    }
    for (int i = 0; i < mixture->count; i++)
        mixture->parts[i].mass_fraction /= mass;
    mixture->excitation =
        is_formula && mixture->count > 1 ? rp_compound_excitation(mixture) : exp(logarithms / electrons);
}

void rp_read_materials(rp_deck *deck, rp_transport_config *config)
{
    int count = 0;
    const char **names = rp_read_prefixes(deck, &keys[NAMES], "<material>", "_-", &count);
    config->materials = rp_deck_array(deck, count, sizeof *config->materials);
    for (int i = 0; i < count; i++) {
        rp_material *material = &config->materials[i];
        const bool is_geant4s = strncmp(names[i], "G4_", 3) == 0; /* which a deck may define for itself */
        if (strcmp(names[i], rp_vacuum.name) == 0 || (!is_geant4s && find(config, names[i], material)))
            rp_deck_refuse(deck, &keys[NAMES], NULL, "%s is built in; choose another name", names[i]);
        *material = (rp_material){names[i], .density = rp_deck_real(deck, &keys[DENSITY], names[i])};
        read_composition(deck, config, material);
        if (rp_deck_has(deck, &keys[EXCITATION], names[i]))
            material->excitation = 1e-6 * rp_deck_real(deck, &keys[EXCITATION], names[i]);
        if (material->density == 0.0 || material->count == 0)
            *material = (rp_material){.name = names[i]};
        config->material_count++;
    }
}
