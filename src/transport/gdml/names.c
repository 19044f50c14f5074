/* names.c: the names in a GDML file, and the references to them. */
#include "rapidity/text.h"
#include "reader.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NAME = 200 };

/* A kind's section and tags. Any tag among the solids is a solid, to be refused if it is used. */
static const struct {
    const char *noun, *section, *tags[4];
} kinds[RP_GDML_KINDS] = {
    [RP_GDML_VALUE] = {"constant", "define", {"constant", "variable", "quantity", "expression"}},
    [RP_GDML_POSITION] = {"position", "define", {"position"}},
    [RP_GDML_ROTATION] = {"rotation", "define", {"rotation"}},
    [RP_GDML_SCALE] = {"scale", "define", {"scale"}},
    [RP_GDML_ISOTOPE] = {"isotope", "materials", {"isotope"}},
    [RP_GDML_ELEMENT] = {"element", "materials", {"element"}},
    [RP_GDML_MATERIAL] = {"material", "materials", {"material"}},
    [RP_GDML_SOLID] = {"solid", "solids", {NULL}},
    [RP_GDML_VOLUME] = {"volume", "structure", {"volume", "assembly"}},
};

void rp_gdml_refuse(rp_gdml *self, const rp_xml_element *element, const char *format, ...)
{
    if (!rp_gdml_is_valid(self))
        return;
    char problem[1024], line[32] = "";
    RP_PRINT_ARGUMENTS(problem, format);
    const char *name = rp_xml_attribute(element, "name");
    if (rp_xml_line(element) > 0)
        snprintf(line, sizeof line, "line %ld: ", rp_xml_line(element));
    rp_fail(&self->error, RP_BAD_INPUT, "%sthe <%.60s>%s%.100s %s", line, rp_xml_tag(element),
            name ? " " : "", name ? name : "", problem);
}

static bool is_of_kind(const rp_xml_element *section, const rp_xml_element *element, int kind)
{
    bool has_tag = !kinds[kind].tags[0];
    for (int i = 0; i < RP_LENGTH(kinds[kind].tags) && kinds[kind].tags[i]; i++)
        has_tag = has_tag || rp_has_tag(element, kinds[kind].tags[i]);
    return has_tag && rp_has_tag(section, kinds[kind].section);
}

static void add_name(rp_gdml *self, const rp_xml_element *element, const char *name, int kind)
{
    rp_gdml_entry *entry = rp_index_find(&self->names[kind], name, strlen(name));
    if (entry) {
        entry->is_ambiguous = true;
        return;
    }
    entry = rp_allocate(1, sizeof *entry);
    entry->element = element;
    if (kind == RP_GDML_VALUE)
        rp_gdml_define(self, entry);
    rp_index_add(&self->names[kind], name, entry);
}

/* The materials and the solids may have a <define> of their own. */
static void list_section(rp_gdml *self, const rp_xml_element *section)
{
    RP_EACH_CHILD(element, section) {
        const char *name = rp_xml_attribute(element, "name");
        if (rp_has_tag(element, "define"))
            list_section(self, element);
        else if (rp_has_tag(element, "loop"))
            rp_gdml_refuse(self, element, "is not implemented; Geant4 writes a file without loops");
        for (int kind = 0; name && kind < RP_GDML_KINDS; kind++)
            if (is_of_kind(section, element, kind))
                add_name(self, element, name, kind);
    }
}

void rp_gdml_list_names(rp_gdml *self, const rp_xml_element *root)
{
    RP_EACH_CHILD(section, root)
        list_section(self, section);
}

void rp_gdml_release(rp_gdml *self)
{
    for (rp_index *names = self->names; names < self->names + RP_GDML_KINDS; names++) {
        for (int64_t i = 0; i < names->count; i++) {
            rp_gdml_entry *entry = names->items[i].object;
            free(entry->shape.terms);
            free((void *)entry->problem);
            free(entry);
        }
        rp_index_release(names);
    }
    rp_index_release(&self->given_names);
}

const rp_xml_element *rp_gdml_child(rp_gdml *self, const rp_xml_element *element, const char *tag)
{
    const rp_xml_element *child = rp_gdml_is_valid(self) ? rp_xml_child(element, tag) : NULL;
    if (!child)
        rp_gdml_refuse(self, element, "has no <%s>", tag);
    return child;
}

static void check_entry(rp_gdml *self, rp_gdml_entry *entry)
{
    const rp_xml_element *element = entry->element;
    RP_SCOPED char *problem = rp_gdml_find_schema_fault(self, &element);
    if (problem)
        rp_gdml_refuse(self, element, "%s", problem);
    entry->is_checked = true;
}

rp_gdml_entry *rp_gdml_find(rp_gdml *self, const rp_xml_element *reference, rp_gdml_kind kind)
{
    if (!reference)
        return NULL;
    const char *name = rp_xml_attribute(reference, "ref");
    rp_gdml_entry *entry = name ? rp_index_find(&self->names[kind], name, strlen(name)) : NULL;
    if (!name)
        rp_gdml_refuse(self, reference, "has no ref");
    else if (entry && entry->is_ambiguous)
        rp_gdml_refuse(self, reference, "names the %s %.100s, which is defined twice", kinds[kind].noun,
                       name);
    else if (entry && !entry->is_checked)
        check_entry(self, entry);
    return rp_gdml_is_valid(self) ? entry : NULL;
}

rp_gdml_entry *rp_gdml_follow(rp_gdml *self, const rp_xml_element *reference, rp_gdml_kind kind)
{
    rp_gdml_entry *entry = rp_gdml_find(self, reference, kind);
    if (!entry && rp_gdml_is_valid(self))
        rp_gdml_refuse(self, reference, "names the %s %.100s, which is not defined", kinds[kind].noun,
                       rp_xml_attribute(reference, "ref"));
    return entry;
}

bool rp_gdml_open(rp_gdml *self, rp_gdml_entry *entry)
{
    if (entry->is_open)
        rp_gdml_refuse(self, entry->element, "contains itself");
    else if (self->nesting == RP_MOST_GDML_NESTING)
        rp_gdml_refuse(self, entry->element, "is nested deeper than the limit of %d", RP_MOST_GDML_NESTING);
    if (!rp_gdml_is_valid(self))
        return false;
    entry->is_open = true;
    self->nesting++;
    return true;
}

void rp_gdml_close(rp_gdml *self, rp_gdml_entry *entry)
{
    entry->is_open = false;
    self->nesting--;
}

/* An address has at least six digits, which a name such as box10x10 lacks. */
static int length_without_address(const char *name)
{
    const char *address = strstr(name, "0x");
    while (address && strspn(address + 2, "0123456789abcdefABCDEF") < 6)
        address = strstr(address + 1, "0x");
    return (int)rp_min(address && address > name ? address - name : (int64_t)strlen(name), LONGEST_NAME);
}

/* Returns how often the name has been asked for. */
static int count_use(rp_gdml *self, const char *kind, const char *name)
{
    char *key = rp_format("%s %s", kind, name);
    int *uses = rp_index_find(&self->given_names, key, strlen(key));
    if (uses) {
        free(key);
    } else {
        uses = rp_deck_array(self->deck, 1, sizeof *uses);
        rp_index_add(&self->given_names, rp_deck_keep(self->deck, key), uses);
    }
    return ++*uses;
}

const char *rp_gdml_plain_name(rp_gdml *self, const char *name, const char *kind)
{
    char *plain = rp_format("%.*s", length_without_address(name), *name ? name : "_");
    for (char *letter = plain; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    for (int uses = 0; kind && (uses = count_use(self, kind, plain)) > 1;) {
        char *longer = rp_format("%s-%d", plain, uses);
        free(plain);
        plain = longer;
    }
    return rp_deck_keep(self->deck, plain);
}
