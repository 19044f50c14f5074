/* attributes.c: a species' own attributes, which the deck or a module adds. */
#include "plasma/injection/injection.h"

#include "rapidity/math/formulas.h"

#include <ctype.h>
#include <string.h>

enum { REALS, INTEGERS, FUNCTION };
static const rp_key keys[] = {
    [REALS] = {"<species>.addRealAttributes", RP_KEY_NAMES,
               .help = "Numbers that each particle keeps from when it is made, and that its output shows."},
    [INTEGERS] = {"<species>.addIntegerAttributes", RP_KEY_NAMES,
                  .help = "Like addRealAttributes, but the values are rounded towards 0."},
    [FUNCTION] = {"<species>.attribute.<name>(x,y,z,ux,uy,uz,t)", RP_KEY_FUNCTION,
                  .help = "The initial value of an added attribute; u is gamma v / c."},
};
static const rp_key_table table = RP_KEY_TABLE("Particle attributes", keys);
const rp_plasma_module rp_attributes_module = {.keys = RP_KEY_TABLES(&table)};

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

static bool is_taken(const char *record, const rp_attribute *earlier, int count)
{
    /* clang-format off */
    static const char *const ours[] = {"", "x", "y", "z", "ux", "uy", "uz", "w", "none", "E", "B", "id", "position",
        "positionOffset", "momentum", "weighting", "charge", "mass", "particlePatches", "stepScraped",
        "deltaTimeScraped", "timeScraped", "nx", "ny", "nz"};
    /* clang-format on */
    for (int i = 0; i < RP_LENGTH(ours) + count; i++)
        if (strcmp(record, i < count ? earlier[i].record : ours[i - count]) == 0)
            return true;
    return false;
}

int rp_add_attribute(rp_config_reader *reader, rp_attribute attribute)
{
    rp_species_config *species = &reader->config->species[reader->species];
    attribute.record = attribute.record ? attribute.record : attribute.name;
    attribute.key = attribute.key ? attribute.key : attribute.name;
    species->attributes[species->attribute_count] = attribute;
    return species->attribute_count++;
}

static void read_list(rp_config_reader *reader, int list)
{
    rp_deck *deck = reader->deck;
    const rp_species_config *species = &reader->config->species[reader->species];
    int count = 0;
    const char **names = rp_read_names(deck, &keys[list], species->name, NULL, "_", &count);
    for (int i = 0; i < count; i++) {
        RP_SCOPED char *prefix = rp_format("%s.attribute.%s", species->name, names[i]);
        const rp_profile value = rp_read_function(deck, &keys[FUNCTION], prefix);
        const rp_attribute attribute = {.name = names[i],
                                        .record = rp_deck_keep(deck, record_name(names[i])),
                                        .is_integer = list == INTEGERS,
                                        .constant = value.constant,
                                        .function = value.function,
                                        .key = value.key};
        if (species->attribute_count == RP_MAX_OWN_ATTRIBUTES)
            rp_deck_refuse(deck, &keys[list], species->name, "a species may have at most %d attributes",
                           RP_MAX_OWN_ATTRIBUTES);
        else if (is_taken(attribute.record, species->attributes, species->attribute_count))
            rp_deck_refuse(deck, &keys[list], species->name,
                           "%s would be written as '%s', which names something else; choose another name",
                           attribute.name, attribute.record);
        else
            rp_add_attribute(reader, attribute);
    }
}

void rp_read_attributes(rp_config_reader *reader)
{
    read_list(reader, REALS);
    read_list(reader, INTEGERS);
}

int rp_find_attribute(const rp_species_config *species, const char *name)
{
    for (int i = 0; i < species->attribute_count; i++)
        if (strcmp(species->attributes[i].name, name) == 0)
            return i;
    return -1;
}

void rp_refuse_attribute(const rp_plasma *plasma, const rp_bad_attribute *bad)
{
    if (!bad->key)
        return;
    const rp_source source = {.error = &plasma->run->error};
    const double *x = bad->position;
    if (bad->is_integer)
        rp_source_fail(&source, bad->key,
                       "its value %g for the particle at (x, y, z) = (%g, %g, %g) m is no integer up to 2^53",
                       bad->value, x[0], x[1], x[2]);
    else
        rp_refuse_value(&source, bad->key, bad->value, x);
}

/* The arguments of an attribute's function, apart from the time. */
enum { COORDINATES = 6 };

void rp_packed_position(const rp_grid *grid, int order, const rp_packed_particle *particle,
                        double position[3])
{
    rp_box bin = rp_patch_box(grid, particle->patch);
    for (int axis = 0; axis < 3; axis++)
        bin.lo[axis] += particle->bin[axis];
    rp_particle_position(grid, order, bin.lo, &rp_attributes_of(particle)[RP_FRACTION], position);
}

static void find_coordinates(const rp_plasma *plasma, const rp_grid *grid,
                             const rp_particle_buffer *particles,
                             double coordinates[COORDINATES][RP_FORMULA_POINTS])
{
    for (int64_t n = 0; n < particles->count; n++) {
        const rp_packed_particle *particle = rp_particle_at(particles, n);
        const double *attributes = rp_attributes_of(particle);
        double position[3];
        rp_packed_position(grid, plasma->config->order, particle, position);
        for (int c = 0; c < 3; c++) {
            coordinates[c][n] = position[c];
            coordinates[3 + c][n] = attributes[RP_MOMENTUM + c];
        }
    }
}

/* Sets one attribute that has a function, for up to RP_FORMULA_POINTS particles. */
static void evaluate_attribute(const rp_plasma *plasma, const rp_grid *grid, const rp_attribute *attribute,
                               const rp_formulas *formula, int place, const rp_particle_buffer *particles)
{
    double x[COORDINATES][RP_FORMULA_POINTS], values[RP_FORMULA_POINTS];
    find_coordinates(plasma, grid, particles, x);
    rp_formulas_evaluate(formula, (const double *[]){x[0], x[1], x[2], x[3], x[4], x[5], NULL},
                         particles->count, (double *[]){values});
    for (int64_t n = 0; n < particles->count; n++) {
        rp_bad_attribute bad = {.position = {x[0][n], x[1][n], x[2][n]}};
        rp_attributes_of(rp_particle_at(particles, n))[place] =
            rp_accept_attribute(attribute, values[n], &bad);
        rp_refuse_attribute(plasma, &bad);
    }
}

static void set_attribute(const rp_plasma *plasma, const rp_grid *grid, double time,
                          const rp_attribute *attribute, int place, const rp_particle_buffer *particles)
{
    rp_bad_attribute bad = {0};
    const double constant = rp_accept_attribute(attribute, attribute->constant, &bad);
    if (!attribute->function.length && !bad.key) {
        for (int64_t n = 0; n < particles->count; n++)
            rp_attributes_of(rp_particle_at(particles, n))[place] = constant;
        return;
    }
    /* A constant that is not valid goes this way too, so that the message names a particle. */
    const rp_instruction push = {.opcode = RP_DO_PUSH, .value = attribute->constant};
    const rp_expression function =
        attribute->function.length ? attribute->function : (rp_expression){&push, 1};
    rp_formulas *formula =
        rp_formulas_create(&function, 1, 1U << COORDINATES, (double[]){[COORDINATES] = time});
    for (int64_t first = 0; first < particles->count; first += RP_FORMULA_POINTS) {
        rp_particle_buffer some = *particles;
        some.data = (char *)rp_particle_at(particles, first);
        some.count = rp_min(RP_FORMULA_POINTS, particles->count - first);
        evaluate_attribute(plasma, grid, attribute, formula, place, &some);
    }
    rp_formulas_destroy(formula);
}

void rp_set_own_attributes(const rp_plasma *plasma, const rp_grid *grid, double time,
                           const rp_particle_buffer *buffer, int64_t first)
{
    const int own = RP_FRACTION + grid->dims;
    if (first == buffer->count || plasma->model.attribute_count == own)
        return;
    rp_particle_buffer particles = *buffer;
    particles.data = (char *)rp_particle_at(buffer, first);
    particles.count -= first;
    const rp_species_config *species = &plasma->config->species[rp_particle_at(buffer, first)->species];
    for (int64_t n = 0; n < particles.count; n++)
        rp_pad_attributes(rp_particle_at(&particles, n), own + species->attribute_count,
                          plasma->model.attribute_count);
    for (int i = 0; i < species->attribute_count; i++)
        set_attribute(plasma, grid, time, &species->attributes[i], own + i, &particles);
}
