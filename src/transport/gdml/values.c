/* values.c: the numbers of a GDML file: expressions, units, positions and rotations. */
#include "../../deck/compile.h"
#include "reader.h"

#include <stdlib.h>

#define KILOGRAM (1e6 / RP_ELEMENTARY_CHARGE) /* in MeV ns^2 / mm^2 */

/* A dimension is coded as a product of powers of primes, one for each base unit. To find the dimension of an
 * expression such as g/cm3, it is evaluated again with each unit multiplied by its code. */
enum { NUMBER = 1, LENGTH = 2, AREA = 4, VOLUME = 8, ANGLE = 3, MASS = 5, AMOUNT = 7, ENERGY = 11 };

/* Geant4's system, since an expression such as 2*cm+1 depends on it. */
static const struct {
    const char *names[3];
    double value, dimension;
} units[] = {
    {{"km", "kilometer"}, 1e6, LENGTH},
    {{"m", "meter"}, 1e3, LENGTH},
    {{"cm", "centimeter"}, 10, LENGTH},
    {{"mm", "millimeter"}, 1, LENGTH},
    {{"um", "micrometer", "micron"}, 1e-3, LENGTH},
    {{"nm", "nanometer"}, 1e-6, LENGTH},
    {{"angstrom", "Ang"}, 1e-7, LENGTH},
    {{"m2"}, 1e6, AREA},
    {{"cm2"}, 100, AREA},
    {{"mm2"}, 1, AREA},
    {{"m3"}, 1e9, VOLUME},
    {{"L", "liter"}, 1e6, VOLUME},
    {{"cm3", "mL"}, 1e3, VOLUME},
    {{"mm3"}, 1, VOLUME},
    {{"rad", "radian"}, 1, ANGLE},
    {{"mrad", "milliradian"}, 1e-3, ANGLE},
    {{"deg", "degree"}, RP_PI / 180.0, ANGLE},
    {{"kg", "kilogram"}, KILOGRAM, MASS},
    {{"g", "gram"}, 1e-3 * KILOGRAM, MASS},
    {{"mg", "milligram"}, 1e-6 * KILOGRAM, MASS},
    {{"mole", "mol"}, 1, AMOUNT},
    {{"eV", "electronvolt"}, 1e-6, ENERGY},
    {{"keV"}, 1e-3, ENERGY},
    {{"MeV"}, 1, ENERGY},
    {{"GeV"}, 1e3, ENERGY},
    {{"perCent"}, 0.01, NUMBER},
    {{"pi"}, RP_PI, NUMBER},
    {{"twopi"}, 2.0 * RP_PI, NUMBER},
    {{"halfpi"}, 0.5 * RP_PI, NUMBER},
    {{"e"}, M_E, NUMBER},
};

typedef enum { AS_NUMBER, AS_UNIT, AS_UNIT_TIMES_DIMENSION } reading;

typedef struct {
    reading kind;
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
                return units[i].value * (self->kind == AS_UNIT_TIMES_DIMENSION ? units[i].dimension : 1.0);
    if (!self->problem)
        self->problem = entry && entry->problem
                            ? rp_format("in %s, %.300s", name, entry->problem)
                            : rp_format("%s is %s", name, entry ? "defined twice" : "not defined before it");
    return 1.0;
}

/* Returns NULL, or a message about the fault in the text, which the caller frees. */
static char *evaluate(rp_gdml *self, const char *text, reading kind, double *value)
{
    scope own = {kind, kind == AS_NUMBER ? &self->names[RP_GDML_VALUE] : NULL, NULL};
    const rp_scope names = {NULL, look_up, &own, &self->spelling_budget};
    const double no_arguments[3] = {0.0, 0.0, 0.0};
    RP_SCOPED rp_program program = {0};
    char *problem = rp_compile(text, &names, &program);
    if (problem)
        free(own.problem);
    else
        problem = own.problem;
    *value = problem
                 ? 0.0
                 : rp_evaluate((rp_expression){.code = program.code, .length = program.length}, no_arguments);
    return problem || isfinite(*value) ? problem : rp_format("the value is not finite");
}

/* A faulty constant is reported only if it is used. */
void rp_gdml_define(rp_gdml *self, rp_gdml_entry *entry)
{
    const char *text = rp_xml_attribute(entry->element, "value"),
               *unit = rp_xml_attribute(entry->element, "unit");
    double factor = 1.0;
    const rp_xml_element *element = entry->element;
    RP_SCOPED char *fault = rp_gdml_find_schema_fault(self, &element);
    entry->problem =
        fault ? rp_format("line %ld %s", rp_xml_line(element), fault)
              : evaluate(self, text ? text : rp_xml_text(entry->element), AS_NUMBER, &entry->value);
    if (!entry->problem && unit)
        entry->problem = evaluate(self, unit, AS_UNIT, &factor);
    entry->value *= factor;
}

static double value_of(rp_gdml *self, const rp_xml_element *element, const char *name, const char *text,
                       reading kind)
{
    double value = 0.0;
    RP_SCOPED char *problem = rp_gdml_is_valid(self) ? evaluate(self, text, kind, &value) : NULL;
    if (problem)
        rp_gdml_refuse(self, element, "has %s=\"%.100s\": %s", name, text, problem);
    return rp_gdml_is_valid(self) ? value : 0.0;
}

double rp_gdml_number(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise)
{
    if (!rp_gdml_is_valid(self))
        return 0.0;
    const char *text = rp_xml_attribute(element, name);
    if (!text && !isnan(otherwise))
        return otherwise;
    if (!text)
        rp_gdml_refuse(self, element, "has no %s", name);
    return value_of(self, element, name, text, AS_NUMBER);
}

int rp_gdml_integer(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise)
{
    const double value = rp_gdml_number(self, element, name, otherwise);
    if (fabs(value) <= INT32_MAX && fabs(value - round(value)) < 1e-6)
        return (int)round(value);
    rp_gdml_refuse(self, element, "has %s = %g, which is no whole number of 32 bits", name, value);
    return 0;
}

/* A scale's unit is a mere factor, whatever its dimension. */
static void check_dimension(rp_gdml *self, const rp_xml_element *element, const char *name,
                            const char *wanted)
{
    const char *text = rp_gdml_is_valid(self) ? rp_xml_attribute(element, name) : NULL;
    if (!text)
        return;
    const double given = value_of(self, element, name, text, AS_UNIT_TIMES_DIMENSION) /
                         value_of(self, element, name, text, AS_UNIT),
                 ours = value_of(self, element, name, wanted, AS_UNIT_TIMES_DIMENSION) /
                        value_of(self, element, name, wanted, AS_UNIT);
    if (ours != NUMBER && !(fabs(given - ours) < 1e-9 * ours))
        rp_gdml_refuse(self, element, "has %s=\"%.100s\", but needs a unit of the same dimension as %s", name,
                       text, wanted);
}

double rp_gdml_unit(rp_gdml *self, const rp_xml_element *element, const char *name, const char *usual,
                    const char *wanted)
{
    check_dimension(self, element, name, wanted);
    const char *text = rp_gdml_is_valid(self) ? rp_xml_attribute(element, name) : NULL;
    const double unit = value_of(self, element, name, text ? text : usual, AS_UNIT),
                 ours = value_of(self, element, name, wanted, AS_UNIT);
    return rp_gdml_is_valid(self) ? unit / ours : 0.0;
}

double rp_gdml_constant(rp_gdml *self, const rp_xml_element *reference, const char *wanted)
{
    const rp_gdml_entry *entry = rp_gdml_follow(self, reference, RP_GDML_VALUE);
    if (!entry)
        return 0.0;
    if (entry->problem)
        rp_gdml_refuse(self, entry->element, "has no value: %s", entry->problem);
    check_dimension(self, entry->element, "unit", wanted);
    return rp_gdml_is_valid(self) ? entry->value / value_of(self, reference, "ref", wanted, AS_UNIT) : 0.0;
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
    if (!rp_gdml_is_valid(self))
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
