/* values.c: the numbers of a GDML file: expressions, units, positions and rotations. */
#include "../../deck/compile.h"
#include "reader.h"

#include <stdlib.h>

#define KILOGRAM (1e6 / RP_ELEMENTARY_CHARGE) /* in MeV ns^2 / mm^2 */

/* Geant4's system, since an expression such as 2*cm+1 depends on it. */
static const struct {
    const char *names[3];
    double value;
} units[] = {
    {{"km", "kilometer"}, 1e6},
    {{"m", "meter"}, 1e3},
    {{"cm", "centimeter"}, 10},
    {{"mm", "millimeter"}, 1},
    {{"um", "micrometer", "micron"}, 1e-3},
    {{"nm", "nanometer"}, 1e-6},
    {{"angstrom", "Ang"}, 1e-7},
    {{"m2"}, 1e6},
    {{"cm2"}, 100},
    {{"mm2"}, 1},
    {{"m3"}, 1e9},
    {{"L", "liter"}, 1e6},
    {{"cm3", "mL"}, 1e3},
    {{"mm3"}, 1},
    {{"rad", "radian"}, 1},
    {{"mrad", "milliradian"}, 1e-3},
    {{"deg", "degree"}, RP_PI / 180.0},
    {{"kg", "kilogram"}, KILOGRAM},
    {{"g", "gram"}, 1e-3 * KILOGRAM},
    {{"mg", "milligram"}, 1e-6 * KILOGRAM},
    {{"mole", "mol"}, 1},
    {{"eV", "electronvolt"}, 1e-6},
    {{"keV"}, 1e-3},
    {{"MeV"}, 1},
    {{"GeV"}, 1e3},
    {{"perCent"}, 0.01},
    {{"pi"}, RP_PI},
    {{"twopi"}, 2.0 * RP_PI},
    {{"halfpi"}, 0.5 * RP_PI},
    {{"e"}, M_E},
};

typedef struct {
    const rp_index *constants; /* NULL where only units count */
    char *problem;
} scope;

static double look_up(void *context, const char *name)
{
    scope *self = context;
    const rp_gdml_entry *entry = self->constants ? rp_index_find(self->constants, name, strlen(name)) : NULL;
    if (entry && !entry->problem && !entry->is_ambiguous)
        return entry->value;
    for (int i = 0; !entry && i < RP_LENGTH(units); i++)
        for (int j = 0; j < RP_LENGTH(units[i].names) && units[i].names[j]; j++)
            if (strcmp(name, units[i].names[j]) == 0)
                return units[i].value;
    if (!self->problem)
        self->problem = entry && entry->problem
                            ? rp_format("in %s, %.300s", name, entry->problem)
                            : rp_format("%s is %s", name, entry ? "defined twice" : "not defined before it");
    return 1.0;
}

/* Returns NULL, or what is wrong with the text; free that. */
static char *evaluate(rp_gdml *self, const char *text, bool is_unit, double *value)
{
    scope own = {is_unit ? NULL : &self->names[RP_GDML_VALUE], NULL};
    const rp_scope names = {NULL, look_up, &own, &self->spelling_budget};
    const double no_arguments[3] = {0.0, 0.0, 0.0};
    rp_program program = {0};
    char *problem = rp_compile(text, &names, &program);
    if (problem)
        free(own.problem);
    else
        problem = own.problem;
    *value = problem
                 ? 0.0
                 : rp_evaluate((rp_expression){.code = program.code, .length = program.length}, no_arguments);
    free(program.code);
    return problem || isfinite(*value) ? problem : rp_format("the value is not finite");
}

/* A faulty constant is no fault until it is used. */
void rp_gdml_define(rp_gdml *self, rp_gdml_entry *entry)
{
    const char *text = rp_xml_attribute(entry->element, "value"),
               *unit = rp_xml_attribute(entry->element, "unit");
    double factor = 1.0;
    entry->problem = evaluate(self, text ? text : rp_xml_text(entry->element), false, &entry->value);
    if (!entry->problem && unit)
        entry->problem = evaluate(self, unit, true, &factor);
    entry->value *= factor;
}

static double value_of(rp_gdml *self, const rp_xml_element *element, const char *name, const char *text,
                       bool is_unit)
{
    double value = 0.0;
    char *problem = rp_gdml_is_sound(self) ? evaluate(self, text, is_unit, &value) : NULL;
    if (problem)
        rp_gdml_refuse(self, element, "has %s=\"%.100s\": %s", name, text, problem);
    free(problem);
    return rp_gdml_is_sound(self) ? value : 0.0;
}

double rp_gdml_number(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise)
{
    if (!rp_gdml_is_sound(self))
        return 0.0;
    const char *text = rp_xml_attribute(element, name);
    if (!text && !isnan(otherwise))
        return otherwise;
    if (!text)
        rp_gdml_refuse(self, element, "has no %s", name);
    return value_of(self, element, name, text, false);
}

int rp_gdml_integer(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise)
{
    const double value = rp_gdml_number(self, element, name, otherwise);
    if (fabs(value) <= INT32_MAX && fabs(value - round(value)) < 1e-6)
        return (int)round(value);
    rp_gdml_refuse(self, element, "has %s = %g, which is no whole number of 32 bits", name, value);
    return 0;
}

double rp_gdml_unit(rp_gdml *self, const rp_xml_element *element, const char *name, const char *usual,
                    const char *wanted)
{
    const char *text = rp_gdml_is_sound(self) ? rp_xml_attribute(element, name) : NULL;
    const double unit = value_of(self, element, name, text ? text : usual, true),
                 ours = value_of(self, element, name, wanted, true);
    return rp_gdml_is_sound(self) ? unit / ours : 0.0;
}

double rp_gdml_constant(rp_gdml *self, const rp_xml_element *reference, const char *wanted)
{
    const rp_gdml_entry *entry = rp_gdml_follow(self, reference, RP_GDML_VALUE);
    if (entry && entry->problem)
        rp_gdml_refuse(self, entry->element, "has no value: %s", entry->problem);
    return entry && !entry->problem ? entry->value / value_of(self, reference, "ref", wanted, true) : 0.0;
}

/* The vector of a child, or of what a child refers to. */
static rp_triple read_vector(rp_gdml *self, const rp_xml_element *element, const char *prefix,
                             rp_gdml_kind kind)
{
    static const struct {
        const char *tag, *usual, *wanted;
    } kinds[] = {[RP_GDML_POSITION] = {"position", "mm", "m"},
                 [RP_GDML_ROTATION] = {"rotation", "rad", "rad"},
                 [RP_GDML_SCALE] = {"scale", "1", "1"}};
    char tag[32];
    const int length = snprintf(tag, sizeof tag, "%s%sref", prefix, kinds[kind].tag);
    const rp_xml_element *reference = rp_xml_child(element, tag);
    const rp_gdml_entry *entry = reference ? rp_gdml_follow(self, reference, kind) : NULL;
    tag[length - 3] = '\0';
    const rp_xml_element *given = entry ? entry->element : rp_xml_child(element, tag);
    const double usual = kind == RP_GDML_SCALE;
    rp_triple vector = {{usual, usual, usual}};
    const double unit =
        given ? rp_gdml_unit(self, given, "unit", kinds[kind].usual, kinds[kind].wanted) : 1.0;
    for (int i = 0; given && i < 3; i++) {
        vector.at[i] = unit * rp_gdml_number(self, given, (const char[]){"xyz"[i], '\0'}, usual);
        if (kind == RP_GDML_SCALE && fabs(fabs(vector.at[i]) - 1.0) > 1e-9)
            rp_gdml_refuse(self, given, "is no reflection, and other scales are not implemented");
        else if (!(fabs(vector.at[i]) <= RP_LONGEST_RAY))
            rp_gdml_refuse(self, given, "has %g %s along %c, which is out of range", vector.at[i],
                           kinds[kind].wanted, "xyz"[i]);
    }
    return vector;
}

/* The angles turn a Boolean solid's part about x, y and then z. Those of a physvol turn its frame instead, so
 * that the volume turns the other way, in the other order. */
rp_frame rp_gdml_frame(rp_gdml *self, const rp_xml_element *element, const char *prefix)
{
    const rp_triple position = read_vector(self, element, prefix, RP_GDML_POSITION),
                    angles = read_vector(self, element, prefix, RP_GDML_ROTATION),
                    scale = read_vector(self, element, prefix, RP_GDML_SCALE);
    rp_frame frame = rp_same_frame;
    if (!rp_gdml_is_sound(self))
        return frame;
    for (int i = 0; i < 3; i++)
        frame.axes[i][i] = copysign(1.0, scale.at[i]);
    const bool is_passive = rp_has_tag(element, "physvol");
    for (int i = 0; i < 3; i++) {
        const int axis = is_passive ? 2 - i : i;
        const rp_frame turn = rp_turned_frame(axis, is_passive ? -angles.at[axis] : angles.at[axis]);
        frame = rp_outer_frame(&turn, &frame);
    }
    memcpy(frame.origin, position.at, sizeof frame.origin);
    return frame;
}
