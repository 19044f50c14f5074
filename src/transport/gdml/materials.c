/* materials.c: the isotopes, elements and materials of a GDML file.
 *
 * The tables are for elements of natural weight. So an element of another weight gets the mass fraction that
 * has as many atoms of the natural one, and the fractions need not add up to 1. */
#include "../setup/catalogue.h"
#include "../setup/setup.h"
#include "reader.h"

/* In kg/m^3. Geant4 has no true vacuum, and writes 1e-22 for it. */
static const double least_density = 1e-15, most_density = 1e5;

typedef struct {
    int charge;
    double weight; /* g/mole */
} atom;

/* The value of the child `tag`, or of the constant that the child `tag`ref names; 0 without either. */
static double read_property(rp_gdml *self, const rp_xml_element *element, const char *tag, const char *usual,
                            const char *wanted)
{
    char other[16];
    snprintf(other, sizeof other, "%sref", tag);
    const rp_xml_element *child = rp_xml_child(element, tag), *reference = rp_xml_child(element, other);
    if (child)
        return rp_gdml_number(self, child, "value", NAN) * rp_gdml_unit(self, child, "unit", usual, wanted);
    return reference ? rp_gdml_constant(self, reference, wanted) : 0.0;
}

static atom read_atom(rp_gdml *self, const rp_xml_element *element)
{
    const atom own = {rp_gdml_integer(self, element, "Z", NAN),
                      read_property(self, element, "atom", "g/mole", "g/mole")};
    if (own.charge < 1 || own.charge > RP_ELEMENTS)
        rp_gdml_refuse(self, element, "has Z = %d, but the data are for 1 to %d", own.charge, RP_ELEMENTS);
    else if (!(own.weight >= 0.9 * own.charge && own.weight <= 10.0 * own.charge))
        rp_gdml_refuse(self, element, "has Z = %d and an <atom> of %g g/mole, which no atom has", own.charge,
                       own.weight);
    return own;
}

static double read_amount(rp_gdml *self, const rp_xml_element *part)
{
    const double amount = rp_gdml_number(self, part, "n", NAN);
    if (amount < 0.0 || amount > 1e12)
        rp_gdml_refuse(self, part, "has n = %g, which is out of range", amount);
    return amount;
}

static atom read_element(rp_gdml *self, const rp_xml_element *element)
{
    if (!rp_xml_child(element, "fraction"))
        return read_atom(self, element);
    atom mean = {0, 0.0};
    double sum = 0.0;
    RP_EACH_CHILD(part, element) {
        const rp_gdml_entry *entry =
            rp_has_tag(part, "fraction") ? rp_gdml_follow(self, part, RP_GDML_ISOTOPE) : NULL;
        if (!entry)
            continue;
        const atom isotope = read_atom(self, entry->element);
        const double abundance = read_amount(self, part);
        if (mean.charge && mean.charge != isotope.charge)
            rp_gdml_refuse(self, element, "mixes isotopes of Z = %d and %d", mean.charge, isotope.charge);
        mean = (atom){isotope.charge, mean.weight + abundance * isotope.weight};
        sum += abundance;
    }
    if (sum < 1e-12)
        rp_gdml_refuse(self, element, "has no isotope with an abundance");
    return (atom){mean.charge, mean.weight / sum};
}

/* Returns false if a reference names neither an element of the file nor a chemical symbol. */
static bool find_element(rp_gdml *self, const rp_xml_element *reference, atom *found)
{
    const rp_gdml_entry *entry = rp_gdml_find(self, reference, RP_GDML_ELEMENT);
    if (entry)
        *found = read_element(self, entry->element);
    if (entry || rp_gdml_find(self, reference, RP_GDML_MATERIAL) || !rp_gdml_is_valid(self))
        return entry && rp_gdml_is_valid(self);
    const char *name = rp_xml_attribute(reference, "ref");
    for (int i = 0; i < RP_ELEMENTS; i++)
        if (strcmp(name + (strncmp(name, "G4_", 3) ? 0 : 3), rp_atoms.elements[i].symbol) == 0) {
            *found = (atom){i + 1, rp_atoms.elements[i].weight};
            return true;
        }
    return false;
}

static rp_material pure(atom own)
{
    const rp_element *natural = &rp_atoms.elements[own.charge - 1];
    return (rp_material){
        .excitation = natural->excitation, .count = 1, .parts = {{own.charge, natural->weight / own.weight}}};
}

/* The excitation energy follows Bragg's rule over the components, as in Geant4. */
typedef struct {
    rp_material *material;
    double mass, electrons, logarithms;
} mixture;

static void mix_in(rp_gdml *self, const rp_xml_element *element, mixture *mix, const rp_material *component,
                   double mass)
{
    rp_material *material = mix->material;
    mix->mass += mass;
    RP_EACH_PART(part, component) {
        int place = 0;
        while (place < material->count && material->parts[place].charge != part->charge)
            place++;
        if (place == RP_MOST_CONSTITUENTS)
            rp_gdml_refuse(self, element, "has more than %d elements", RP_MOST_CONSTITUENTS);
        if (place == RP_MOST_CONSTITUENTS || mass == 0.0)
            return;
        material->count += place == material->count;
        material->parts[place].charge = part->charge;
        material->parts[place].mass_fraction += mass * part->mass_fraction;
        mix->electrons += mass * rp_electrons_per_mass(part);
        mix->logarithms += mass * rp_electrons_per_mass(part) * log(component->excitation);
    }
}

static void add_component(rp_gdml *self, const rp_xml_element *element, const rp_xml_element *part,
                          mixture *mix)
{
    const bool is_formula = rp_has_tag(part, "composite");
    const double amount = read_amount(self, part);
    atom own = {0, 0.0};
    if (find_element(self, part, &own)) {
        const rp_material component = pure(own);
        mix_in(self, element, mix, &component, amount * (is_formula ? own.weight : 1.0));
    } else if (is_formula) {
        rp_gdml_follow(self, part, RP_GDML_ELEMENT);
    } else {
        const rp_material *component = rp_gdml_material(self, part);
        if (component)
            mix_in(self, element, mix, component, amount);
    }
}

static void read_composition(rp_gdml *self, const rp_xml_element *element, rp_material *material)
{
    mixture mix = {.material = material};
    const bool has_fractions = rp_xml_child(element, "fraction"),
               has_counts = rp_xml_child(element, "composite");
    if (has_fractions && has_counts)
        rp_gdml_refuse(self, element, "has both <fraction> and <composite>");
    if (!has_fractions && !has_counts) {
        const atom own = read_atom(self, element);
        const rp_material component = rp_gdml_is_valid(self) ? pure(own) : rp_vacuum;
        mix_in(self, element, &mix, &component, 1.0);
    }
    RP_EACH_CHILD(part, element)
        if (rp_has_tag(part, "fraction") || rp_has_tag(part, "composite"))
            add_component(self, element, part, &mix);
    if (has_fractions && fabs(mix.mass - 1.0) > 0.01)
        rp_gdml_refuse(self, element, "has fractions that add up to %g, not to 1", mix.mass);
    else if (!(mix.electrons > 1e-6 * mix.mass && mix.mass > 1e-12))
        rp_gdml_refuse(self, element, "has a density but no atoms");
    for (int i = 0; i < material->count; i++)
        material->parts[i].mass_fraction /= mix.mass;
    material->excitation = exp(mix.logarithms / mix.electrons);
}

static const rp_material *read_material(rp_gdml *self, const rp_xml_element *element)
{
    const double density = read_property(self, element, "D", "g/cm3", "kg/m3");
    if (!rp_xml_child(element, "Dref"))
        rp_gdml_child(self, element, "D");
    if (!(density >= 0.0 && density <= most_density))
        rp_gdml_refuse(self, element, "has a density of %g kg/m^3, which is out of range", density);
    if (density < least_density)
        return &rp_vacuum;
    rp_material *material = rp_deck_array(self->deck, 1, sizeof *material);
    material->name = rp_gdml_plain_name(self, rp_xml_attribute(element, "name"), "material");
    material->density = density;
    read_composition(self, element, material);
    const double excitation = read_property(self, element, "MEE", "eV", "eV");
    if (excitation != 0.0 && !(excitation >= 10.0 && excitation <= 1200.0))
        rp_gdml_refuse(self, element, "has an <MEE> of %g eV, which is not between 10 and 1200", excitation);
    material->excitation = excitation > 0.0 ? 1e-6 * excitation : material->excitation;
    return material;
}

/* A Geant4 material joins the file's materials, so that it is made only once. */
static const rp_material *add_geant4_material(rp_gdml *self, const rp_xml_element *reference)
{
    const char *name = rp_xml_attribute(reference, "ref");
    rp_material *material = rp_deck_array(self->deck, 1, sizeof *material);
    if (!rp_geant4_material(name, material)) {
        rp_gdml_refuse(self, reference, "names %.100s, which is neither defined nor a known G4_ material",
                       name);
        return NULL;
    }
    if (material->density == 0.0 && material->count > 0)
        rp_gdml_refuse(self, reference, "names %s, which has no known density", name);
    material->name = rp_gdml_plain_name(self, name, "material");
    rp_gdml_entry *entry = rp_allocate(1, sizeof *entry);
    *entry = (rp_gdml_entry){reference, .material = material->density > 0.0 ? material : &rp_vacuum};
    rp_index_add(&self->names[RP_GDML_MATERIAL], name, entry);
    return entry->material;
}

const rp_material *rp_gdml_material(rp_gdml *self, const rp_xml_element *reference)
{
    rp_gdml_entry *entry = rp_gdml_find(self, reference, RP_GDML_MATERIAL);
    if (!entry)
        return rp_gdml_is_valid(self) ? add_geant4_material(self, reference) : NULL;
    if (!entry->material && rp_gdml_open(self, entry)) {
        entry->material = read_material(self, entry->element);
        rp_gdml_close(self, entry);
    }
    return rp_gdml_is_valid(self) ? entry->material : NULL;
}
