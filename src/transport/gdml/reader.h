/* reader.h: the parts of reading a GDML file.
 *
 * Only what the world uses is read. The first fault is kept, and from then on every function returns at once
 * with a zero or NULL. */
#pragma once
#include "../../deck/index.h"
#include "gdml.h"
#include "rapidity/xml.h"

#include <string.h>

/* The limit on Boolean solids within Boolean solids, and on mixtures of mixtures. */
enum { RP_MOST_GDML_NESTING = 1000 };

/* Each kind has its own namespace. */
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

/* A named definition in the file. */
typedef struct {
    const rp_xml_element *element;
    bool is_ambiguous, is_open; /* an entry is open while it is being read */
    bool is_checked;            /* against the schema */
    double value;
    const char *problem; /* of a value that could not be worked out */
    const rp_material *material;
    rp_csg_shape shape;
    int first_term, volume, body; /* 0 until they are known; first_term counts from 1 */
} rp_gdml_entry;

typedef struct {
    rp_deck *deck;
    rp_error error;
    rp_index names[RP_GDML_KINDS];
    rp_index given_names; /* the names that volumes and materials have been given */
    int nesting;
    int64_t term_count, spelling_budget;
} rp_gdml;

static inline bool rp_gdml_is_valid(const rp_gdml *self)
{
    return self->error.status == RP_OK;
}

static inline bool rp_has_tag(const rp_xml_element *element, const char *tag)
{
    return strcmp(rp_xml_tag(element), tag) == 0;
}

/* names.c */
/* The message continues a sentence that starts with the element's tag and name. */
RP_PRINTF(3) void rp_gdml_refuse(rp_gdml *self, const rp_xml_element *element, const char *format, ...);
void rp_gdml_list_names(rp_gdml *self, const rp_xml_element *root);
void rp_gdml_release(rp_gdml *self);
/* Refuses the element if it has no child with this tag. */
const rp_xml_element *rp_gdml_child(rp_gdml *self, const rp_xml_element *element, const char *tag);
/* The entry that an element's `ref` names. If there is none, both return NULL, and `follow` also refuses. */
rp_gdml_entry *rp_gdml_find(rp_gdml *self, const rp_xml_element *reference, rp_gdml_kind kind);
rp_gdml_entry *rp_gdml_follow(rp_gdml *self, const rp_xml_element *reference, rp_gdml_kind kind);
/* Open and close enclose the reading of an entry. Opening fails for a cycle or too deep a nesting. */
bool rp_gdml_open(rp_gdml *self, rp_gdml_entry *entry);
void rp_gdml_close(rp_gdml *self, rp_gdml_entry *entry);
/* Strips the address that Geant4 appends to a name, and puts _ for all but letters, digits and -. With a
 * `kind`, equal names of that kind get the suffixes -2, -3 and so on. The deck owns the result. */
const char *rp_gdml_plain_name(rp_gdml *self, const char *name, const char *kind);

/* schema.c. Searches an element's subtree for an attribute or child that the schema forbids. Returns NULL, or
 * a message to free; `*element` is then the faulty element. */
char *rp_gdml_find_schema_fault(rp_gdml *self, const rp_xml_element **element);

/* values.c. Values are in Geant4's units, such as mm, rad and MeV. */
void rp_gdml_define(rp_gdml *self, rp_gdml_entry *entry);
/* An attribute's value, or `otherwise` if it is absent. With a NaN for `otherwise`, it is required. */
double rp_gdml_number(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise);
int rp_gdml_integer(rp_gdml *self, const rp_xml_element *element, const char *name, double otherwise);
/* The unit that an attribute names, or else `usual`, over the unit `wanted`, whose dimension it must have. */
double rp_gdml_unit(rp_gdml *self, const rp_xml_element *element, const char *name, const char *usual,
                    const char *wanted);
double rp_gdml_constant(rp_gdml *self, const rp_xml_element *reference, const char *wanted);
/* The frame, in m, from an element's position, rotation and scale, whose tags start with `prefix`. */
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
