/* reader.h: the parts of reading a GDML file.
 *
 * Only what the world uses is read. The first fault is kept, and from then on every function returns at once
 * with a zero or NULL. */
#pragma once
#include "../../deck/index.h"
#include "gdml.h"
#include "rapidity/xml.h"

#include <string.h>

/* Of Boolean solids in each other, or of materials. */
enum { RP_MOST_GDML_NESTING = 1000 };

/* Each has names of its own. */
typedef enum {
    RP_GDML_VALUE,
    RP_GDML_POSITION,
    RP_GDML_ROTATION,
    RP_GDML_SCALE,
    RP_GDML_ISOTOPE,
    RP_GDML_ELEMENT,
    RP_GDML_MATERIAL,
    RP_GDML_SOLID,
    RP_GDML_VOLUME,
    RP_GDML_KINDS
} rp_gdml_kind;

/* Something that has a name. */
typedef struct {
    const rp_xml_element *element;
    bool is_ambiguous, is_open; /* the second while it is being read */
    bool is_checked;            /* against the schema */
    double value;
    const char *problem; /* of a value that could not be worked out */
    const rp_material *material;
    rp_csg_shape shape;
    int first_term, volume, body; /* 0 until they are known; the first counts from 1 */
} rp_gdml_entry;

typedef struct {
    rp_deck *deck;
    rp_error error;
    rp_index names[RP_GDML_KINDS];
    rp_index given_names; /* those that volumes and materials have been given */
    int nesting;
    int64_t term_count, spelling_budget;
} rp_gdml;

static inline bool rp_gdml_is_sound(const rp_gdml *self)
{
    return self->error.status == RP_OK;
}

static inline bool rp_has_tag(const rp_xml_element *element, const char *tag)
{
    return strcmp(rp_xml_tag(element), tag) == 0;
}

/* names.c */
/* The message goes on from the element's tag and name. */
RP_PRINTF(3) void rp_gdml_refuse(rp_gdml *self, const rp_xml_element *element, const char *format, ...);
void rp_gdml_list_names(rp_gdml *self, const rp_xml_element *root);
void rp_gdml_release(rp_gdml *self);
/* Refuses the element if it lacks this. */
const rp_xml_element *rp_gdml_child(rp_gdml *self, const rp_xml_element *element, const char *tag);
/* What the `ref` of an element names, which may be NULL. The first merely returns NULL if there is none. */
rp_gdml_entry *rp_gdml_find(rp_gdml *self, const rp_xml_element *reference, rp_gdml_kind kind);
rp_gdml_entry *rp_gdml_follow(rp_gdml *self, const rp_xml_element *reference, rp_gdml_kind kind);
/* These go around the reading of an entry. The first returns false if it holds itself or lies too deep. */
bool rp_gdml_open(rp_gdml *self, rp_gdml_entry *entry);
void rp_gdml_close(rp_gdml *self, rp_gdml_entry *entry);
/* A name without the address that Geant4 appends, and with _ for all but letters, digits and -. With a
 * `kind`, -2, -3 and so on tell apart those of that kind that would be the same. The deck owns it. */
const char *rp_gdml_plain_name(rp_gdml *self, const char *name, const char *kind);

/* schema.c. Looks for an attribute or child that the schema does not allow, in an element and all that it
 * holds. Returns NULL, or what is wrong with the element that it then points to; free that. */
char *rp_gdml_find_stranger(rp_gdml *self, const rp_xml_element **element);

/* values.c. Values are in Geant4's units, such as mm, rad and MeV. */
void rp_gdml_define(rp_gdml *self, rp_gdml_entry *entry);
/* Of an attribute. It must be there if `otherwise` is NaN. */
double rp_gdml_number(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise);
int rp_gdml_integer(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise);
/* The unit that an attribute names, or else `usual`, over the unit `wanted`, whose dimension it must have. */
double rp_gdml_unit(rp_gdml *self, const rp_xml_element *element, const char *name, const char *usual,
                    const char *wanted);
double rp_gdml_constant(rp_gdml *self, const rp_xml_element *reference, const char *wanted);
/* From the position, rotation and scale among an element's children, whose tags start with `prefix`. In m. */
rp_frame rp_gdml_frame(rp_gdml *self, const rp_xml_element *element, const char *prefix);

/* materials.c and solids.c */
const rp_material *rp_gdml_material(rp_gdml *self, const rp_xml_element *reference);
rp_gdml_entry *rp_gdml_solid(rp_gdml *self, const rp_xml_element *reference);
/* Counts a new solid against the limits. */
void rp_gdml_count_terms(rp_gdml *self, const rp_xml_element *element, const rp_csg_shape *shape);

/* slices.c: a replicavol or divisionvol. */
typedef struct {
    const rp_csg_shape *mother;
    enum { RP_ALONG_X, RP_ALONG_Y, RP_ALONG_Z, RP_ALONG_RHO, RP_ALONG_PHI } axis;
    int count;
    double start, width;
    double first_angle; /* where a sector starts in its own frame */
    bool are_alike;
} rp_slicing;

rp_slicing rp_gdml_slicing(rp_gdml *self, const rp_xml_element *element, const rp_csg_shape *mother);
rp_frame rp_frame_of_slice(const rp_slicing *slicing, int index);
rp_csg_shape rp_shape_of_slice(const rp_slicing *slicing, int index);
