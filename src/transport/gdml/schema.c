/* schema.c: the attributes and children that GDML's schema gives the elements that are read.
 *
 * Most attributes have a default, so a misspelt one would otherwise change the geometry in silence. */
#include "../../deck/spelling.h"
#include "reader.h"

#define SOLID " name lunit aunit"
#define ARC " startphi deltaphi"
#define FRAME " position positionref rotation rotationref"

/* An element with NULL for `children` may have any, since its reader checks them. */
static const struct {
    const char *tags, *attributes, *children;
} rules[] = {
    {"constant variable", "name value", ""},
    {"quantity", "name value unit type", ""},
    {"expression", "name", ""},
    {"position rotation scale firstposition firstrotation", "x y z name unit type", ""},
    {"positionref rotationref scaleref firstpositionref firstrotationref first second volumeref materialref "
     "solidref Dref MEEref atomref",
     "ref", ""},
    {"isotope element material", "name Z N formula state",
     "D Dref atom atomref fraction composite MEE MEEref T Tref P Pref RL RLref AL ALref property"},
    {"D MEE atom width offset", "value unit type", ""},
    {"fraction composite", "n ref", ""},
    {"box", "x y z" SOLID, ""},
    {"tube", "rmin rmax z" ARC SOLID, ""},
    {"cone", "rmin1 rmax1 rmin2 rmax2 z" ARC SOLID, ""},
    {"sphere", "rmin rmax starttheta deltatheta" ARC SOLID, ""},
    {"orb", "r" SOLID, ""},
    {"trd", "x1 x2 y1 y2 z" SOLID, ""},
    {"trap", "x1 x2 x3 x4 y1 y2 z theta phi alpha1 alpha2" SOLID, ""},
    {"polycone", "startphi deltaphi" SOLID, NULL},
    {"polyhedra", "numsides" ARC SOLID, NULL},
    {"zplane", "rmin rmax z", ""},
    {"union subtraction intersection", "name lunit aunit",
     "first second firstposition firstpositionref firstrotation firstrotationref" FRAME},
    {"volume assembly", "name", NULL},
    {"physvol", "name copynumber", "volumeref file scale scaleref" FRAME},
    {"replicavol", "number copy_num_start copy_num_step", "volumeref replicate_along_axis"},
    {"replicate_along_axis", "", "direction directionref width offset" FRAME},
    {"direction", "x y z rho phi", ""},
    {"divisionvol", "axis number width offset unit", "volumeref"},
};

static bool is_among(const char *word, const char *words)
{
    const size_t wanted = strlen(word);
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == wanted && strncmp(words, word, length) == 0)
            return true;
    }
    return false;
}

static char *describe_stranger(rp_gdml *self, const char *noun, const char *word, const char *valid)
{
    rp_speller speller = rp_speller_start(word, rp_usual_reach(word), &self->spelling_budget);
    rp_speller_offer_all(&speller, valid);
    RP_SCOPED char *hint = speller.nearest[0] ? rp_speller_hint(&speller)
                                              : rp_format(". It may have %s", *valid ? valid : "none");
    return rp_format("has the %s %.60s, which GDML does not give it%s", noun, word, hint);
}

char *rp_gdml_find_schema_fault(rp_gdml *self, const rp_xml_element **element)
{
    const rp_xml_element *own = *element;
    int rule = 0;
    while (rule < RP_LENGTH(rules) && !is_among(rp_xml_tag(own), rules[rule].tags))
        rule++;
    if (rule == RP_LENGTH(rules))
        return NULL;
    const char *name = NULL, *children = rules[rule].children;
    for (int i = 0; (name = rp_xml_attribute_name(own, i)); i++)
        if (!is_among(name, rules[rule].attributes))
            return describe_stranger(self, "attribute", name, rules[rule].attributes);
    char *problem = NULL;
    for (const rp_xml_element *child = rp_xml_first_child(own); child && !problem;
         child = rp_xml_next(child)) {
        const bool is_known =
            !children || is_among(rp_xml_tag(child), children) || rp_has_tag(child, "auxiliary");
        *element = is_known ? child : own;
        problem = is_known ? rp_gdml_find_schema_fault(self, element)
                           : describe_stranger(self, "child", rp_xml_tag(child), children);
    }
    return problem;
}
