/* catalogue.c: the built-in materials, by their own names and by Geant4's. */
#include "catalogue.h"
#include "rapidity/text.h"
#include "setup.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const rp_material rp_vacuum = {.name = "vacuum"};

static const double gas_density = 50.0; /* kg/m^3 */

/* A zero keeps the value of `full_name`. Excitation energies are those of ICRU Reports 37 and 90. */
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

/* The mean excitation energy of an atom in a compound: ICRU Report 37, table 5.1. */
static double bound_excitation(const struct rp_constituent *part, bool is_gas)
{
    static const double in_gas[] = {[1] = 19.2, [6] = 70, [7] = 82, [8] = 97},
                        condensed[] = {[1] = 19.2, [6] = 81, [7] = 82, [8] = 106, [9] = 112, [17] = 180};
    const double listed = is_gas ? (part->charge < RP_LENGTH(in_gas) ? in_gas[part->charge] : 0.0)
                          : part->charge < RP_LENGTH(condensed) ? condensed[part->charge]
                                                                : 0.0;
    return listed > 0.0 ? 1e-6 * listed : (is_gas ? 1.0 : 1.13) * rp_element_of(part)->excitation;
}

double rp_compound_excitation(const rp_material *material)
{
    double sum = 0.0, electrons = 0.0;
    RP_EACH_PART(part, material) {
        sum += rp_electrons_per_mass(part) * log(bound_excitation(part, material->density < gas_density));
        electrons += rp_electrons_per_mass(part);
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
            material->excitation = rp_compound_excitation(material);
            return true;
        }
    return false;
}

/* Reads a formula such as PbWO4, without brackets. With `by_mass` its numbers are shares of the mass. */
static bool read_formula(const char *text, bool by_mass, rp_material *material)
{
    double mass = 0.0;
    for (material->count = 0; *text; material->count++) {
        char symbol[3] = {*text++};
        if (islower((unsigned char)*text))
            symbol[1] = *text++;
        rp_material element;
        if (material->count == RP_MOST_CONSTITUENTS || !find_listed(symbol, &element))
            return false;
        char number[16] = "1";
        const size_t digits = strspn(text, "0123456789.");
        if (digits > 0)
            snprintf(number, sizeof number, "%.*s", (int)digits, text);
        text += digits;
        const double share = strtod(number, NULL) * (by_mass ? 1.0 : rp_element_of(element.parts)->weight);
        material->parts[material->count] = (struct rp_constituent){element.parts[0].charge, share};
        mass += share;
    }
    for (int i = 0; i < material->count; i++)
        material->parts[i].mass_fraction /= mass;
    return mass > 0.0;
}

/* Geant4's names that are not NIST's, or whose data differ from ours. `meaning` is one of our names or a
 * formula, and a zero keeps its value. Tissues are those of ICRU Report 44, by mass. */
static const struct geant4_name {
    const char *name, *meaning;
    double density, excitation_ev;
    bool by_mass;
} geant4_names[] = {
    {"G4_WATER", "water", 0, 0, false},
    {"G4_AIR", "air", 0, 0, false},
    {"G4_KAPTON", "kapton", 0, 0, false},
    {"G4_MYLAR", "mylar", 0, 0, false},
    {"G4_DACRON", "mylar", 0, 0, false},
    {"G4_PLEXIGLASS", "pmma", 0, 0, false},
    {"G4_LUCITE", "pmma", 0, 0, false},
    {"G4_PLASTIC_SC_VINYLTOLUENE", "scintillator", 0, 0, false},
    {"G4_GADOLINIUM_OXYSULFIDE", "lanex", 0, 0, false},
    {"G4_BGO", "bismuth_germanium_oxide", 0, 534.1, false},
    {"G4_CESIUM_IODIDE", "cesium_iodide", 0, 553.1, false},
    {"G4_SODIUM_IODIDE", "sodium_iodide", 0, 452, false},
    {"G4_CONCRETE", "concrete_portland", 0, 135.2, false},
    {"G4_POLYSTYRENE", "polystyrene", 0, 68.7, false},
    {"G4_POLYETHYLENE", "polyethylene", 0, 57.4, false},
    {"G4_TEFLON", "polytetrafluoroethylene_teflon", 0, 99.1, false},
    {"G4_Pyrex_Glass", "glass_pyrex", 0, 134, false},
    {"G4_CELLULOSE_CELLOPHANE", "cellulose_acetate_cellophane", 0, 0, false},
    {"G4_CELLULOSE_BUTYRATE", "cellulose_acetate_butyrate", 0, 0, false},
    {"G4_1,2-DICHLOROBENZENE", "1_2_ddihlorobenzene", 0, 0, false},
    {"G4_GEL_PHOTO_EMULSION", "gel_in_photographic_emulsion", 0, 0, false},
    {"G4_PHOTO_EMULSION", "photographic_emulsion", 0, 0, false},
    {"G4_MUSCLE_STRIATED_ICRU", "muscle_striated", 0, 0, false},
    {"G4_MUSCLE_WITH_SUCROSE", "muscle_equivalent_liquid_with_sucrose", 0, 0, false},
    {"G4_MUSCLE_WITHOUT_SUCROSE", "muscle_equivalent_liquid_without_sucrose", 0, 0, false},
    {"G4_NYLON-8062", "nylon_du_pont_elvamide_8062", 0, 0, false},
    {"G4_NYLON-6-6", "nylon_type_6_and_type_6_6", 0, 0, false},
    {"G4_NYLON-6-10", "nylon_type_6_10", 0, 0, false},
    {"G4_NYLON-11_RILSAN", "nylon_type_11_rilsan", 0, 0, false},
    {"G4_NEOPRENE", "rubber_neoprene", 0, 0, false},
    {"G4_lPROPANE", "propane_liquid", 0, 0, false},
    {"G4_TISSUE_SOFT_ICRU-4", "tissue_soft_icru_four_component", 0, 0, false},
    {"G4_TISSUE-METHANE", "tissue_equivalent_gas_methane_based", 0, 0, false},
    {"G4_TISSUE-PROPANE", "tissue_equivalent_gas_propane_based", 0, 0, false},
    {"G4_A-150_TISSUE", "a_150_tissue_equivalent_plastic", 0, 0, false},
    {"G4_B-100_BONE", "b_100_bone_equivalent_plastic", 0, 0, false},
    {"G4_C-552", "c_552_air_equivalent_plastic", 0, 0, false},
    {"G4_CERIC_SULFATE", "ceric_sulfate_dosimeter_solution", 0, 0, false},
    {"G4_FERROUS_SULFATE", "ferrous_sulfate_dosimeter_solution", 0, 0, false},
    {"G4_GYPSUM", "gypsum_plaster_of_paris", 0, 0, false},
    {"G4_MS20_TISSUE", "ms20_tissue_substitute", 0, 0, false},
    {"G4_OCTANE", "octane_liquid", 0, 0, false},
    {"G4_PARAFFIN", "paraffin_wax", 0, 0, false},
    {"G4_POLYCARBONATE", "polycarbonate_makrolon_lexan", 0, 0, false},
    {"G4_POLYVINYLIDENE_CHLORIDE", "polyvinylidene_chloride_saran", 0, 0, false},
    {"G4_SILVER_HALIDES", "silver_halides_in_photographic_emulsion", 0, 0, false},
    {"G4_VITON", "viton_fluoroelastomer", 0, 0, false},
    {"G4_C", "C", 0, 81, false},
    {"G4_GRAPHITE", "C", 2210, 81, false},
    {"G4_GRAPHITE_POROUS", "C", 1700, 81, false},
    {"G4_lH2", "H", 70.8, 21.8, false},
    {"G4_lN2", "N", 807, 0, false},
    {"G4_lO2", "O", 1141, 0, false},
    {"G4_lAr", "liquid_argon", 0, 0, false},
    {"G4_lBr", "Br", 3102.8, 0, false},
    {"G4_lKr", "Kr", 2418, 0, false},
    {"G4_lXe", "liquid_xenon", 0, 0, false},
    {"G4_PbWO4", "PbWO4", 8280, 542.7, false},
    {"G4_BRASS", "Cu62Zn35Pb3", 8520, 349.8, false},
    {"G4_BRONZE", "Cu89Zn9Pb2", 8820, 339.6, false},
    {"G4_STAINLESS-STEEL", "Fe74Cr18Ni8", 8000, 283, false},
    {"G4_CR39", "C12H18O7", 1320, 0, false},
    {"G4_OCTADECANOL", "C18H38O", 812, 0, false},
    {"G4_KEVLAR", "C14H10N2O2", 1440, 0, false},
    {"G4_TERPHENYL", "C18H14", 1240, 0, false},
    {"G4_POLYCHLOROSTYRENE", "C8H7Cl", 1300, 0, false},
    {"G4_POLYVINYL_BUTYRAL", "C8H14O2", 1120, 0, false},
    {"G4_CYTOSINE", "C4H5N3O", 1300, 72, false},
    {"G4_THYMINE", "C5H6N2O2", 1480, 72, false},
    {"G4_URACIL", "C4H4N2O2", 1320, 72, false},
    {"G4_DEOXYRIBOSE", "C5H10O4", 1500, 72, false},
    {"G4_PHOSPHORIC_ACID", "H3PO4", 1870, 72, false},
    {"G4_ADIPOSE_TISSUE_ICRP", "H11.4C59.8N0.7O27.8Na0.1S0.1Cl0.1", 950, 63.2, true},
    {"G4_BLOOD_ICRP", "H10.2C11N3.3O74.5Na0.1P0.1S0.2Cl0.3K0.2Fe0.1", 1060, 75.2, true},
    {"G4_BONE_CORTICAL_ICRP", "H3.4C15.5N4.2O43.5Na0.1Mg0.2P10.3S0.3Ca22.5", 1920, 110, true},
    {"G4_BRAIN_ICRP", "H10.7C14.5N2.2O71.2Na0.2P0.4S0.2Cl0.3K0.3", 1040, 73.3, true},
    {"G4_EYE_LENS_ICRP", "H9.6C19.5N5.7O64.6Na0.1P0.1S0.3Cl0.1", 1070, 73.3, true},
    {"G4_LUNG_ICRP", "H10.5C8.3N2.3O77.9Na0.2P0.1S0.2Cl0.3K0.2", 1040, 75.3, true},
    {"G4_MUSCLE_SKELETAL_ICRP", "H10.2C14.3N3.4O71Na0.1P0.2S0.3Cl0.1K0.4", 1050, 75.3, true},
    {"G4_SKIN_ICRP", "H10C20.4N4.2O64.5Na0.2P0.1S0.2Cl0.3K0.1", 1090, 72.7, true},
    {"G4_TESTIS_ICRP", "H10.6C9.9N2O76.6Na0.2P0.1S0.2Cl0.2K0.2", 1040, 75, true},
    {"G4_TISSUE_SOFT_ICRP", "H10.5C25.6N2.7O60.2Na0.1P0.2S0.3Cl0.2K0.2", 1030, 72.3, true},
};

static bool find_ours(const char *name, rp_material *material)
{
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

static bool find_renamed(const char *name, rp_material *material)
{
    for (const struct geant4_name *known = geant4_names; known < geant4_names + RP_LENGTH(geant4_names);
         known++) {
        if (strcmp(name, known->name) != 0)
            continue;
        if (!find_ours(known->meaning, material)) {
            read_formula(known->meaning, known->by_mass, material);
            material->density = known->density;
            material->excitation = rp_compound_excitation(material);
        }
        material->density = known->density > 0.0 ? known->density : material->density;
        material->excitation =
            known->excitation_ev > 0.0 ? 1e-6 * known->excitation_ev : material->excitation;
        return true;
    }
    return false;
}

/* Whether a name of ours is the given one, but for case and punctuation. */
static bool is_spelt_alike(const char *ours, const char *given)
{
    for (; *given; given++) {
        if (!isalnum((unsigned char)*given))
            continue;
        ours += strspn(ours, "_");
        if (*ours++ != tolower((unsigned char)*given))
            return false;
    }
    return *ours == '\0';
}

/* Geant4 writes most of NIST's names in capitals. */
static bool find_in_capitals(const char *name, rp_material *material)
{
    for (int i = 0; i < RP_COMPOUNDS; i++)
        if (is_spelt_alike(rp_atoms.compounds[i].name, name))
            return find_ours(rp_atoms.compounds[i].name, material);
    return false;
}

bool rp_geant4_material(const char *name, rp_material *material)
{
    if (strcmp(name, "G4_Galactic") == 0) {
        *material = rp_vacuum;
        return true;
    }
    if (strncmp(name, "G4_", 3) != 0 || !(find_renamed(name, material) || find_listed(name + 3, material) ||
                                          find_in_capitals(name + 3, material)))
        return false;
    material->name = name;
    return true;
}

bool rp_builtin_material(const char *name, rp_material *material)
{
    return find_ours(name, material) || rp_geant4_material(name, material);
}

int rp_list_builtin_materials(const char *names[RP_MOST_BUILTIN_NAMES])
{
    _Static_assert(2 + RP_LENGTH(short_names) + RP_ELEMENTS + RP_COMPOUNDS + RP_LENGTH(geant4_names) <=
                       RP_MOST_BUILTIN_NAMES,
                   "the names fit");
    int count = 0;
    names[count++] = rp_vacuum.name;
    for (int i = 0; i < RP_LENGTH(short_names); i++)
        names[count++] = short_names[i].name;
    for (int i = 0; i < RP_ELEMENTS; i++)
        names[count++] = rp_atoms.elements[i].symbol;
    for (int i = 0; i < RP_COMPOUNDS; i++)
        names[count++] = rp_atoms.compounds[i].name;
    for (int i = 0; i < RP_LENGTH(geant4_names); i++)
        names[count++] = geant4_names[i].name;
    names[count++] = "G4_Galactic";
    return count;
}

static bool has_word(const char *name, const char *word)
{
    const size_t length = strlen(word);
    for (const char *start = name; *start; start++)
        if ((start == name || !isalnum((unsigned char)start[-1])) && strncasecmp(start, word, length) == 0 &&
            !isalnum((unsigned char)start[length]))
            return true;
    return false;
}

static bool has_composition(const char *name, const rp_material *wanted)
{
    rp_material material = {0};
    rp_builtin_material(name, &material);
    double common = 0.0;
    RP_EACH_PART(ours, &material)
        RP_EACH_PART(theirs, wanted)
            common += ours->charge == theirs->charge ? fmin(ours->mass_fraction, theirs->mass_fraction) : 0.0;
    return common > 0.998;
}

/* Geant4's names are offered only if none of ours fits. */
char *rp_similar_materials(const char *word)
{
    const int most = 5;
    const char *names[RP_MOST_BUILTIN_NAMES];
    const int count = rp_list_builtin_materials(names);
    rp_material formula = {0};
    const bool is_formula = read_formula(word, false, &formula) && formula.count > 1;
    rp_text text = {0};
    for (int i = 0, found = 0; i < count && found < most && !(found && names[i] == geant4_names[0].name); i++)
        if (has_word(names[i], word) || (is_formula && has_composition(names[i], &formula)))
            rp_text_add(&text, found++ ? " or %s" : "%s", names[i]);
    return text.characters;
}
