/* materials.c: elements, compounds and the deck's mixtures, by name. */
#include "setup.h"

#include <string.h>

enum { NAMES, COMPONENTS, MASS_FRACTIONS, ATOM_COUNTS, DENSITY, EXCITATION };

static const rp_key keys[] = {
    [NAMES] = {"materials.names", RP_KEY_NAMES,
               .help = "The deck's own materials. Each may use those before it."},
    [COMPONENTS] = {"<material>.components", RP_KEY_NAMES, .defines_owner = true,
                    .help = "Elements, compounds or other materials."},
    [MASS_FRACTIONS] = {"<material>.mass_fractions", RP_KEY_REALS, .range = RP_BETWEEN(1e-12, 1),
                        .help = "One for each component. They add up to 1, within 1%."},
    [ATOM_COUNTS] = {"<material>.atom_counts", RP_KEY_REALS, .range = RP_BETWEEN(1e-12, 1e12),
                     .help = "In place of those, for elements: the numbers of a chemical formula."},
    [DENSITY] = {"<material>.density", RP_KEY_REAL, "kg/m^3", .range = RP_BETWEEN(1e-15, 1e5),
                 .help = "The mass density."},
    [EXCITATION] = {"<material>.excitation_eV", RP_KEY_REAL, "eV", .range = RP_BETWEEN(10, 1200),
                    .help = "The mean excitation energy; by default by Bragg's rule."},
};
const rp_key_table rp_material_keys = RP_KEY_TABLE("Transport: materials", keys);

const rp_material rp_vacuum = {.name = "vacuum"};

static const double gas_density = 50.0; /* kg/m^3 */

/* Zeros stand for the values of what it is made of. Excitation energies are those of ICRU Reports 37 and 90.
 */
static const struct short_name {
    const char *name, *full_name;
    double density, excitation_ev;
} short_names[] = {
    {"water", "water_liquid", 0, 78},
    {"air", "air_dry_near_sea_level", 0, 85.7},
    {"liquid_argon", "Ar", 1396, 188},
    {"liquid_xenon", "Xe", 2953, 0},
    {"kapton", "kapton_polyimide_film", 0, 79.6},
    {"mylar", "polyethylene_terephthalate_mylar", 0, 78.7},
    {"pmma", "polymethyl_methacralate_lucite_perspex", 0, 74},
    {"scintillator", "plastic_scintillator_vinyltoluene_based", 0, 64.7},
    {"lanex", "gadolinium_oxysulfide", 0, 493.3},
    {"bone", "bone_cortical_icrp", 0, 106.4},
};

/* Of an atom in a compound: ICRU Report 37, table 5.1. */
static double bound_excitation(const struct rp_constituent *part, bool is_gas)
{
    static const double in_gas[] = {[1] = 19.2, [6] = 70, [7] = 82, [8] = 97},
                        condensed[] = {[1] = 19.2, [6] = 81, [7] = 82, [8] = 106, [9] = 112, [17] = 180};
    const double listed = is_gas ? (part->charge < RP_LENGTH(in_gas) ? in_gas[part->charge] : 0.0)
                          : part->charge < RP_LENGTH(condensed) ? condensed[part->charge]
                                                                : 0.0;
    return listed > 0.0 ? 1e-6 * listed : (is_gas ? 1.0 : 1.13) * rp_element_of(part)->excitation;
}

static double electrons_per_mass(const struct rp_constituent *part)
{
    return part->mass_fraction * part->charge / rp_element_of(part)->weight;
}

static double compound_excitation(const rp_material *material)
{
    double sum = 0.0, electrons = 0.0;
    RP_EACH_PART(part, material) {
        sum += electrons_per_mass(part) * log(bound_excitation(part, material->density < gas_density));
        electrons += electrons_per_mass(part);
    }
    return exp(sum / electrons);
}

static bool find_listed(const char *name, rp_material *material)
{
    for (int i = 0; i < RP_ELEMENTS; i++)
        if (strcmp(name, rp_atoms.elements[i].symbol) == 0) {
            *material = (rp_material){
                name, 1e3 * rp_atoms.elements[i].density, rp_atoms.elements[i].excitation, 1, {{i + 1, 1.0}}};
            return true;
        }
    for (const rp_compound *compound = rp_atoms.compounds; compound < rp_atoms.compounds + RP_COMPOUNDS;
         compound++)
        if (strcmp(name, compound->name) == 0) {
            *material = (rp_material){name, .density = 1e3 * compound->density};
            for (int i = 0; i < RP_LENGTH(compound->parts) && compound->parts[i].charge > 0.0F; i++)
                material->parts[material->count++] =
                    (struct rp_constituent){(int)compound->parts[i].charge, compound->parts[i].mass_fraction};
            material->excitation = compound_excitation(material);
            return true;
        }
    return false;
}

static bool find(const rp_transport_config *config, const char *name, rp_material *material)
{
    for (int i = 0; i < config->material_count; i++)
        if (strcmp(name, config->materials[i].name) == 0) {
            *material = config->materials[i];
            return true;
        }
    for (const struct short_name *known = short_names; known < short_names + RP_LENGTH(short_names); known++)
        if ((strcmp(name, known->name) == 0 ||
             (known->density == 0.0 && strcmp(name, known->full_name) == 0)) &&
            find_listed(known->full_name, material)) {
            material->name = name;
            material->density = known->density > 0.0 ? known->density : material->density;
            material->excitation =
                known->excitation_ev > 0.0 ? 1e-6 * known->excitation_ev : material->excitation;
            return true;
        }
    return find_listed(name, material);
}

static void refuse_name(rp_deck *deck, const rp_transport_config *config, const rp_key *key,
                        const char *owner, const char *name)
{
    const char *known[1 + RP_ELEMENTS + RP_COMPOUNDS + RP_LENGTH(short_names) + RP_MAX_NAMES] = {
        rp_vacuum.name};
    int count = 1;
    for (int i = 0; i < config->material_count; i++)
        known[count++] = config->materials[i].name;
    for (int i = 0; i < RP_LENGTH(short_names); i++)
        known[count++] = short_names[i].name;
    for (int i = 0; i < RP_ELEMENTS + RP_COMPOUNDS; i++)
        known[count++] =
            i < RP_ELEMENTS ? rp_atoms.elements[i].symbol : rp_atoms.compounds[i - RP_ELEMENTS].name;
    rp_deck_refuse_word(deck, key, owner, name, "a material", count, known);
}

const rp_material *rp_find_material(rp_deck *deck, const rp_transport_config *config, const rp_key *key,
                                    const char *owner, const char *name)
{
    if (!rp_deck_is_sound(deck, key, owner) || strcmp(name, rp_vacuum.name) == 0)
        return &rp_vacuum;
    rp_material *material = rp_deck_array(deck, 1, sizeof *material);
    if (!find(config, name, material))
        refuse_name(deck, config, key, owner, name);
    else if (material->density == 0.0 && material->count > 0)
        rp_deck_refuse(deck, key, owner, "%s has no known density; define a material with one", name);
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

/* Returns NULL if they are faulty. */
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
    if (rp_deck_is_sound(deck, key, name) && given != count)
        rp_deck_refuse(deck, key, name, "needs one number for each of the %d components", count);
    else if (rp_deck_is_sound(deck, key, name) && key == &keys[MASS_FRACTIONS] && fabs(sum - 1.0) > 0.01)
        rp_deck_refuse(deck, key, name, "add up to %g, not to 1", sum);
    return rp_deck_is_sound(deck, key, name) ? amounts : NULL;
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
    for (int i = 0; amounts && i < count && rp_deck_is_sound(deck, &keys[COMPONENTS], name); i++) {
        rp_material component = {0};
        if (!find(config, components[i], &component))
            refuse_name(deck, config, &keys[COMPONENTS], name, components[i]);
        else if (is_formula && component.count > 1)
            rp_deck_refuse(deck, &keys[COMPONENTS], name, "%s is no element, so give mass_fractions",
                           components[i]);
        RP_EACH_PART(part, &component) {
            const double share = amounts[i] * (is_formula ? rp_element_of(part)->weight : 1.0);
            if (!mix_in(mixture, *part, share) && rp_deck_is_sound(deck, &keys[COMPONENTS], name))
                rp_deck_refuse(deck, &keys[COMPONENTS], name, "have more than %d elements",
                               RP_MOST_CONSTITUENTS);
            mass += share * part->mass_fraction;
            electrons += share * electrons_per_mass(part);
            logarithms += share * electrons_per_mass(part) * log(component.excitation);
        }
    }
    for (int i = 0; i < mixture->count; i++)
        mixture->parts[i].mass_fraction /= mass;
    mixture->excitation =
        is_formula && mixture->count > 1 ? compound_excitation(mixture) : exp(logarithms / electrons);
}

void rp_read_materials(rp_deck *deck, rp_transport_config *config)
{
    int count = 0;
    const char **names = rp_read_owners(deck, &keys[NAMES], "<material>", "_-", &count);
    config->materials = rp_deck_array(deck, count, sizeof *config->materials);
    for (int i = 0; i < count; i++) {
        rp_material *material = &config->materials[i];
        if (strcmp(names[i], rp_vacuum.name) == 0 || find(config, names[i], material))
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
