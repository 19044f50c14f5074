/* attributes.c: the values that the user attaches to a species' particles. */
#include "plasma/injection/keys.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Every particle of every species carries as many as the species with the most. */
enum { MOST_ATTRIBUTES = 64 };

enum { REALS, INTEGERS, FUNCTION };
static const rp_key keys[] = {
    [REALS] = {"<species>.addRealAttributes", RP_KEY_NAMES,
               .help = "Numbers that each particle keeps from when it is made, and that its output shows."},
    [INTEGERS] = {"<species>.addIntegerAttributes", RP_KEY_NAMES, .help = "The same, rounded towards 0."},
    [FUNCTION] = {"<species>.attribute.<name>(x,y,z,ux,uy,uz,t)", RP_KEY_FUNCTION,
                  .help = "The value of one of them; u is gamma v / c."},
};
const rp_key_table rp_attribute_keys = RP_KEY_TABLE("Particle attributes", keys);

/* In camel case, as WarpX writes it: openPMD tools take an underscore for the start of a component. */
static char *record_name(const char *name)
{
    char *record = rp_format("%s", name), *end = record;
    for (const char *at = name; *at; at++)
        if (*at != '_')
            *end++ = (char)(at == name ? tolower(*at) : at[-1] == '_' ? toupper(*at) : *at);
    *end = '\0';
    return record;
}

static bool is_taken(const char *record, const rp_user_attribute *earlier, int count)
{
    static const char *const ours[] = {"",
                                       "x",
                                       "y",
                                       "z",
                                       "ux",
                                       "uy",
                                       "uz",
                                       "w",
                                       "none",
                                       "E",
                                       "B",
                                       "id",
                                       "position",
                                       "positionOffset",
                                       "momentum",
                                       "weighting",
                                       "charge",
                                       "mass",
                                       "particlePatches",
                                       "stepScraped",
                                       "deltaTimeScraped",
                                       "timeScraped",
                                       "nx",
                                       "ny",
                                       "nz"};
    for (int i = 0; i < RP_LENGTH(ours) + count; i++)
        if (strcmp(record, i < count ? earlier[i].record : ours[i - count]) == 0)
            return true;
    return false;
}

static void read_list(rp_deck *deck, int list, rp_species_config *species, rp_user_attribute *attributes)
{
    int count = 0;
    const char **names = rp_read_names(deck, &keys[list], species->name, NULL, "_", &count);
    for (int i = 0; i < count; i++) {
        char *prefix = rp_format("%s.attribute.%s", species->name, names[i]);
        const rp_user_attribute attribute = {names[i], rp_deck_keep(deck, record_name(names[i])),
                                             list == INTEGERS,
                                             rp_read_function(deck, &keys[FUNCTION], prefix)};
        free(prefix);
        if (species->attribute_count == MOST_ATTRIBUTES)
            rp_deck_refuse(deck, &keys[list], species->name, "a species may have at most %d attributes",
                           MOST_ATTRIBUTES);
        else if (is_taken(attribute.record, attributes, species->attribute_count))
            rp_deck_refuse(deck, &keys[list], species->name,
                           "%s would be written as '%s', which names something else; choose another name",
                           attribute.name, attribute.record);
        else
            attributes[species->attribute_count++] = attribute;
    }
}

void rp_read_attributes(rp_deck *deck, rp_species_config *species)
{
    rp_user_attribute *attributes = rp_deck_keep(deck, rp_allocate(MOST_ATTRIBUTES, sizeof *attributes));
    if (species->ionisation.element)
        attributes[species->attribute_count++] = (rp_user_attribute){
            "ionizationLevel", "ionizationLevel", true, {.constant = species->ionisation.initial_level}};
    read_list(deck, REALS, species, attributes);
    read_list(deck, INTEGERS, species, attributes);
    species->attributes = attributes;
}

int rp_find_attribute(const rp_species_config *species, const char *name)
{
    for (int i = 0; i < species->attribute_count; i++)
        if (strcmp(species->attributes[i].name, name) == 0)
            return i;
    return -1;
}
