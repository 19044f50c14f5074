/* structure.c: the volumes of a GDML file, from the world down. */
#include "../setup/setup.h"
#include "rapidity/settings.h"
#include "reader.h"

#include <stdlib.h>

/* The size of a body's subtree, including the body itself. */
typedef struct {
    int64_t placements;
    int levels;
} extent;

typedef struct {
    rp_gdml file;
    rp_model *model;
    extent *extents; /* [body] */
    int64_t visits;  /* children read so far; assemblies and slices can multiply them */
    struct {
        int64_t volumes, terms, bodies, first_daughters, extents, daughters;
    } room;
} builder;

/* The daughters of a body that is being read. */
typedef struct {
    int volume;
    rp_daughter *daughters;
    int64_t count, room;
} family;

static int read_body(builder *self, rp_gdml_entry *entry, int mother, const rp_csg_shape *slice);

static bool count_visit(builder *self, const rp_xml_element *element)
{
    if (++self->visits > RP_MOST_DAUGHTERS)
        rp_gdml_refuse(&self->file, element, "passes the limit of %d daughters in all logical volumes",
                       RP_MOST_DAUGHTERS);
    return rp_gdml_is_valid(&self->file);
}

static void add_daughter(family *own, rp_daughter daughter)
{
    RP_APPEND(own->daughters, own->count, own->room, daughter);
}

static void read_children(builder *self, const rp_xml_element *element, const rp_csg_shape *shape,
                          const rp_frame *frame, family *own);

/* The parts of an assembly become daughters of the volume in which it is placed. */
static void read_physvol(builder *self, const rp_xml_element *element, const rp_frame *outer, family *own)
{
    rp_gdml *file = &self->file;
    if (rp_xml_child(element, "file"))
        rp_gdml_refuse(file, element, "has a <file>, which is not implemented; use an entity");
    rp_gdml_entry *entry = rp_gdml_follow(file, rp_gdml_child(file, element, "volumeref"), RP_GDML_VOLUME);
    if (!entry || !count_visit(self, element))
        return;
    const rp_frame inner = rp_gdml_frame(file, element, ""), frame = rp_outer_frame(outer, &inner);
    if (rp_has_tag(entry->element, "assembly")) {
        if (rp_gdml_open(file, entry)) {
            read_children(self, entry->element, NULL, &frame, own);
            rp_gdml_close(file, entry);
        }
        return;
    }
    const int body = entry->body ? entry->body : read_body(self, entry, own->volume, NULL);
    const char *name = rp_xml_attribute(element, "name");
    add_daughter(own, (rp_daughter){frame, body,
                                    name ? rp_gdml_plain_name(file, name, NULL)
                                         : self->model->volumes[entry->volume].name,
                                    rp_gdml_integer(file, element, "copynumber", (double)own->count)});
}

static void read_slices(builder *self, const rp_xml_element *element, const rp_csg_shape *mother, family *own)
{
    rp_gdml *file = &self->file;
    rp_gdml_entry *entry = rp_gdml_follow(file, rp_gdml_child(file, element, "volumeref"), RP_GDML_VOLUME);
    const rp_slicing slicing = rp_gdml_slicing(file, element, mother);
    for (int index = 0, body = 0; entry && index < slicing.count && count_visit(self, element); index++) {
        if (index == 0 || !slicing.are_alike) {
            const rp_csg_shape slice = rp_shape_of_slice(&slicing, index);
            rp_gdml_count_terms(file, element, &slice);
            body = read_body(self, entry, own->volume, &slice);
            free(slice.terms);
        }
        add_daughter(own, (rp_daughter){rp_frame_of_slice(&slicing, index), body,
                                        self->model->volumes[entry->volume].name, index});
    }
}

/* An assembly has no `shape`. */
static void read_children(builder *self, const rp_xml_element *element, const rp_csg_shape *shape,
                          const rp_frame *frame, family *own)
{
    RP_EACH_CHILD(child, element) {
        if (!rp_gdml_is_valid(&self->file))
            return;
        if (rp_has_tag(child, "physvol"))
            read_physvol(self, child, frame, own);
        else if (shape && (rp_has_tag(child, "replicavol") || rp_has_tag(child, "divisionvol")))
            read_slices(self, child, shape, own);
        else if (!rp_has_tag(child, "materialref") && !rp_has_tag(child, "solidref") &&
                 !rp_has_tag(child, "auxiliary"))
            rp_gdml_refuse(&self->file, element, "has a <%.60s>, which is not implemented",
                           rp_xml_tag(child));
    }
}

static int add_volume(builder *self, rp_logical_volume volume)
{
    rp_model *model = self->model;
    model->volumes = rp_reserve(model->volumes, &self->room.volumes, model->volume_count + 1, sizeof volume);
    model->volumes[model->volume_count] = volume;
    return model->volume_count++;
}

static int read_volume(builder *self, const rp_xml_element *element, int mother)
{
    rp_gdml *file = &self->file;
    if (self->model->volume_count > RP_MOST_LOGICAL_VOLUMES)
        rp_gdml_refuse(file, element, "passes the limit of %d logical volumes", RP_MOST_LOGICAL_VOLUMES);
    const char *name = rp_gdml_plain_name(file, rp_xml_attribute(element, "name"), "volume");
    const rp_material *material = rp_gdml_material(file, rp_gdml_child(file, element, "materialref"));
    return add_volume(self, (rp_logical_volume){name, material, .mother = mother});
}

static int add_terms(builder *self, const rp_csg_shape *shape)
{
    rp_model *model = self->model;
    model->terms =
        rp_reserve(model->terms, &self->room.terms, model->term_count + shape->count, sizeof(rp_term));
    memcpy(model->terms + model->term_count, shape->terms, (size_t)shape->count * sizeof(rp_term));
    model->term_count += shape->count;
    return model->term_count - shape->count;
}

static int add_body(builder *self)
{
    rp_model *model = self->model;
    const int count = ++model->body_count;
    model->bodies = rp_reserve(model->bodies, &self->room.bodies, count, sizeof(rp_body));
    model->first_daughters =
        rp_reserve(model->first_daughters, &self->room.first_daughters, count, sizeof(int));
    self->extents = rp_reserve(self->extents, &self->room.extents, count, sizeof(extent));
    model->bodies[count - 1] = (rp_body){0};
    return count - 1;
}

static void adopt(builder *self, int body, const rp_xml_element *element, const family *own)
{
    rp_model *model = self->model;
    extent all = {1, 0};
    model->first_daughters[body] = model->daughter_count;
    model->bodies[body].daughter_count = (int)own->count;
    model->daughters = rp_reserve(model->daughters, &self->room.daughters,
                                  model->daughter_count + own->count + 1, sizeof(rp_daughter));
    for (int64_t n = 0; n < own->count && rp_gdml_is_valid(&self->file); n++) {
        const extent *inner = &self->extents[own->daughters[n].body];
        all = (extent){all.placements + inner->placements, (int)rp_max(all.levels, inner->levels + 1)};
        model->daughters[model->daughter_count++] = own->daughters[n];
    }
    self->extents[body] = all;
    if (body > 0 && all.placements > RP_MOST_PLACEMENTS)
        rp_gdml_refuse(&self->file, element, "holds more than the limit of %d placements",
                       RP_MOST_PLACEMENTS);
    else if (body > 0 && all.levels > RP_MOST_VOLUME_DEPTH)
        rp_gdml_refuse(&self->file, element, "holds volumes deeper than the limit of %d",
                       RP_MOST_VOLUME_DEPTH);
}

/* A `slice` stands for the volume's own solid. Returns 0 on failure. */
static int read_body(builder *self, rp_gdml_entry *entry, int mother, const rp_csg_shape *slice)
{
    rp_gdml *file = &self->file;
    if (!rp_gdml_open(file, entry))
        return 0;
    entry->volume = entry->volume ? entry->volume : read_volume(self, entry->element, mother);
    rp_gdml_entry *solid =
        slice ? NULL : rp_gdml_solid(file, rp_gdml_child(file, entry->element, "solidref"));
    const rp_csg_shape *shape = solid ? &solid->shape : slice;
    int body = 0;
    if (shape && rp_gdml_is_valid(file)) {
        const int first = solid && solid->first_term ? solid->first_term - 1 : add_terms(self, shape);
        body = add_body(self);
        self->model->bodies[body] =
            (rp_body){shape->bounds, shape->is_prism[0] && shape->is_prism[1] && shape->is_prism[2], first,
                      shape->count, .volume = entry->volume};
        family own = {.volume = entry->volume};
        read_children(self, entry->element, shape, &rp_same_frame, &own);
        adopt(self, body, entry->element, &own);
        free(own.daughters);
        if (solid) {
            solid->first_term = first + 1;
            entry->body = body;
        }
    }
    rp_gdml_close(file, entry);
    return body;
}

/* As in Geant4, the setup is the one named Default, or else the first. */
static const rp_xml_element *find_setup(rp_gdml *file, const rp_xml_element *root)
{
    RP_EACH_CHILD(section, root) {
        const char *name = rp_xml_attribute(section, "name");
        if (rp_has_tag(section, "setup") && name && strcmp(name, "Default") == 0)
            return section;
    }
    return rp_gdml_child(file, root, "setup");
}

static void read_world(builder *self, const rp_xml_element *root)
{
    rp_gdml *file = &self->file;
    rp_gdml_list_names(file, root);
    rp_gdml_entry *entry =
        rp_gdml_follow(file, rp_gdml_child(file, find_setup(file, root), "world"), RP_GDML_VOLUME);
    if (!entry)
        return;
    rp_gdml_plain_name(file, rp_vacuum.name, "material");
    add_volume(self, (rp_logical_volume){"world", .material = &rp_vacuum});
    add_body(self);
    rp_daughter world = {rp_same_frame, .body = read_body(self, entry, 0, NULL)};
    adopt(self, 0, entry->element, &(family){.daughters = &world, .count = 1});
    self->model->placement_count = (int)self->extents[0].placements;
    const rp_bounds *bounds = &self->model->bodies[world.body].bounds;
    for (int i = 0; i < 3; i++)
        if (fmax(-bounds->lo[i], bounds->hi[i]) > RP_WORLD_SIZE)
            rp_gdml_refuse(file, entry->element, "reaches further than %g m from the origin", RP_WORLD_SIZE);
}

rp_model *rp_read_gdml(rp_deck *deck, const rp_key *key, const char *path)
{
    rp_model *model = rp_deck_array(deck, 1, sizeof *model);
    builder self = {{deck, .spelling_budget = 100000}, .model = model};
    rp_xml *document = rp_xml_read(path, &self.file.error);
    for (int i = 0; document && rp_xml_file(document, i); i++)
        rp_deck_name_input(deck, key, NULL, rp_xml_file(document, i));
    if (document)
        read_world(&self, rp_xml_root(document));
    if (rp_gdml_is_valid(&self.file))
        rp_place_bodies(model);
    else
        rp_deck_refuse(deck, key, NULL, "%s%s%s", document ? path : "", document ? ": " : "",
                       self.file.error.message);
    void *const arrays[] = {model->volumes,         model->terms,     model->bodies,
                            model->first_daughters, model->daughters, model->polyhedra,
                            model->branches,        model->rotations, model->placements};
    for (int i = 0; i < RP_LENGTH(arrays); i++)
        rp_deck_keep(deck, arrays[i]);
    rp_gdml_release(&self.file);
    rp_xml_destroy(document);
    free(self.extents);
    return rp_gdml_is_valid(&self.file) ? model : NULL;
}
