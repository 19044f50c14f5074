/* volumes.c: the volumes' shapes, places and fields. */
#include "../gdml/gdml.h"
#include "rapidity/settings.h"
#include "setup.h"

#include <string.h>

enum {
    NAMES,
    FILE_NAME,
    MOST_ROWS,
    TOLERANCE,
    SHAPE,
    PARENT,
    MATERIAL,
    LO,
    HI,
    CENTRE,
    RADIUS,
    LENGTH,
    AXIS,
    ANGLE,
    FIELD,
    FUNCTIONS,
    FIELD_FILE = FUNCTIONS + 3,
    FIELD_UNIT,
    FIELD_STEP,
    ELECTRON_CUT,
    PHOTON_CUT,
    STEP_CAP
};

#define POSITION RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE)
#define SIZE RP_BETWEEN(1e-9, RP_WORLD_SIZE)

static const rp_key keys[] = {
    [NAMES] = {"volumes.names", RP_KEY_NAMES,
               .help = "The volumes, each after its parent. Around them is vacuum. With a file: those of its "
                       "volumes for which the deck sets a field, cuts or a step cap."},
    [FILE_NAME] = {"volumes.file", RP_KEY_TEXT,
                   .help = "A [GDML](transport-gdml.md) file with the whole geometry."},
    [MOST_ROWS] = {"volumes.table_rows", RP_KEY_INTEGER, .default_value = "10000",
                   .range = RP_BETWEEN(0, 100000),
                   .help = "A GDML file's placements are scored apart, down to the deepest level that needs "
                           "no more rows than this."},
    [TOLERANCE] = {"volumes.overlap_tolerance", RP_KEY_REAL, "m", .default_value = "1e-7",
                   .range = RP_AT_LEAST(1e-9), .may_change = true, .is_procedural = true,
                   .help = "`--check` fails if a GDML file's volumes overlap by more than this."},
    [SHAPE] = {"<volume>.shape", RP_KEY_CHOICE, .choices = "box tube sphere layers voxels",
               .defines_prefix = true,
               .help =
                   "The solid. A tube is a full cylinder along z; `layers` and `voxels` are boxes of cells."},
    [PARENT] = {"<volume>.parent", RP_KEY_TEXT,
                .help = "The box, tube or sphere that holds it, and whose material it displaces."},
    [MATERIAL] = {"<volume>.material", RP_KEY_TEXT,
                  .help = "An element's symbol, a compound, one of the deck's materials, or `vacuum`."},
    [LO] = {"<volume>.lo", RP_KEY_REALS, "m", .range = POSITION,
            .help = "The lowest corner of a box, before any rotation."},
    [HI] = {"<volume>.hi", RP_KEY_REALS, "m", .range = POSITION, .help = "The highest corner."},
    [CENTRE] = {"<volume>.center", RP_KEY_REALS, "m", .range = POSITION,
                .help = "The centre of a tube or sphere, before any rotation."},
    [RADIUS] = {"<volume>.radius", RP_KEY_REAL, "m", .range = SIZE,
                .help = "The radius of a tube or sphere."},
    [LENGTH] = {"<volume>.length", RP_KEY_REAL, "m", .range = SIZE, .help = "The length of a tube."},
    [AXIS] = {"<volume>.rotation_axis", RP_KEY_REALS,
              .help = "The volume turns about this axis through its centre, with its uniform field and all "
                      "that it holds."},
    [ANGLE] = {"<volume>.rotation_angle", RP_KEY_REAL, "rad",
               .help = "The angle of that rotation, right-handed."},
    [FIELD] = {"<volume>.magnetic_field", RP_KEY_REALS, "T", .range = RP_BETWEEN(-1e6, 1e6),
               .help = "A uniform field. By default a volume has its parent's field."},
    [FUNCTIONS] = {"<volume>.Bx_function(x,y,z)", RP_KEY_FUNCTION, "T", .default_value = "0",
                   .help = "In place of a uniform field: Bx in the world's coordinates."},
    [FUNCTIONS + 1] = {"<volume>.By_function(x,y,z)", RP_KEY_FUNCTION, "T", .default_value = "0",
                       .help = "By in the world's coordinates."},
    [FUNCTIONS + 2] = {"<volume>.Bz_function(x,y,z)", RP_KEY_FUNCTION, "T", .default_value = "0",
                       .help = "Bz in the world's coordinates."},
    [FIELD_FILE] = {"<volume>.field_file", RP_KEY_TEXT,
                    .help = "A map of the field in the world's coordinates: the mesh `B` of an openPMD file "
                            "(`.h5`), or a table of x, y, z, Bx, By and Bz in T."},
    [FIELD_UNIT] = {"<volume>.field_file_unit", RP_KEY_CHOICE, .choices = "m cm mm",
                    .help = "The unit of the lengths in a field's table."},
    [FIELD_STEP] = {"<volume>.field_step", RP_KEY_REAL, "m", .range = SIZE,
                    .help = "The longest path over which such a field is taken as uniform; by default 2% of "
                            "the volume's least extent, and at most half a map's spacing."},
    [ELECTRON_CUT] = {"<volume>.electron_cut_MeV", RP_KEY_REAL, "MeV", .range = RP_BETWEEN(0.002, 1000),
                      .help = "Slower electrons and positrons stop on the spot. See "
                              "[transport](transport.md) for the defaults."},
    [PHOTON_CUT] = {"<volume>.photon_cut_MeV", RP_KEY_REAL, "MeV", .range = RP_BETWEEN(RP_LEAST_ENERGY, 1),
                    .help = "Photons of less energy are absorbed on the spot."},
    [STEP_CAP] = {"<volume>.step_cap", RP_KEY_REAL, "m", .range = RP_BETWEEN(1e-10, RP_WORLD_SIZE),
                  .help = "The longest mean path between hard elastic collisions."},
};
const rp_key_table rp_volume_keys = RP_KEY_TABLE("Transport: volumes", keys);

bool rp_read_unit_vector(rp_deck *deck, const rp_key *key, const char *prefix, double vector[3])
{
    double given[3];
    if (!rp_deck_reals(deck, key, prefix, 3, given))
        return false;
    const double length = hypot(hypot(given[0], given[1]), given[2]);
    if (!isnormal(length))
        return rp_deck_refuse(deck, key, prefix, "has no direction");
    for (int i = 0; i < 3; i++)
        vector[i] = given[i] / length;
    return true;
}

bool rp_read_corners(rp_deck *deck, const rp_key *lo_key, const rp_key *hi_key, const char *prefix,
                     double lo[3], double hi[3])
{
    const bool has_lo = rp_deck_reals(deck, lo_key, prefix, 3, lo);
    if (!rp_deck_reals(deck, hi_key, prefix, 3, hi) || !has_lo)
        return false;
    for (int i = 0; i < 3; i++)
        if (hi[i] - lo[i] < 0.999e-9)
            return rp_deck_refuse(deck, hi_key, prefix, "must lie at least 1 nm above %s.lo along %c", prefix,
                                  "xyz"[i]);
    return true;
}

/* A faulty solid keeps a size of zero. */
static void read_solid(rp_deck *deck, const char *name, rp_volume *volume)
{
    double lo[3], hi[3];
    if (volume->solid == RP_TUBE || volume->solid == RP_SPHERE) {
        rp_deck_reals(deck, &keys[CENTRE], name, 3, volume->centre);
        volume->half[0] = volume->half[1] = rp_deck_real(deck, &keys[RADIUS], name);
        volume->half[2] =
            volume->solid == RP_TUBE ? 0.5 * rp_deck_real(deck, &keys[LENGTH], name) : volume->half[0];
    } else if (rp_read_corners(deck, &keys[LO], &keys[HI], name, lo, hi)) {
        for (int i = 0; i < 3; i++) {
            volume->centre[i] = 0.5 * (lo[i] + hi[i]);
            volume->half[i] = 0.5 * (hi[i] - lo[i]);
        }
    }
}

static void to_world(const rp_volume *frame, double vector[3])
{
    const double local[3] = {vector[0], vector[1], vector[2]};
    for (int i = 0; i < 3; i++)
        vector[i] =
            local[0] * frame->axes[0][i] + local[1] * frame->axes[1][i] + local[2] * frame->axes[2][i];
}

/* `pivot` is the parent's centre as the deck gives it. */
static void place(rp_deck *deck, const char *name, const rp_volume *parent, const double pivot[3],
                  rp_volume *volume)
{
    double axis[3] = {0.0, 0.0, 1.0}, angle = 0.0, offset[3];
    if (rp_deck_has(deck, &keys[AXIS], name) || rp_deck_has(deck, &keys[ANGLE], name)) {
        rp_read_unit_vector(deck, &keys[AXIS], name, axis);
        angle = rp_deck_real(deck, &keys[ANGLE], name);
    }
    volume->is_turned = parent->is_turned || angle != 0.0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) /* Rodrigues's formula */
            volume->axes[i][j] =
                (1.0 - cos(angle)) * axis[i] * axis[j] +
                (i == j ? cos(angle) : (j == (i + 1) % 3 ? 1.0 : -1.0) * sin(angle) * axis[3 - i - j]);
        to_world(parent, volume->axes[i]);
        offset[i] = volume->centre[i] - pivot[i];
    }
    to_world(parent, offset);
    for (int i = 0; i < 3 && parent->is_turned; i++)
        volume->centre[i] = parent->centre[i] + offset[i];
}

/* Reads a volume's field map, and returns half of its finest spacing. */
static double read_map(rp_deck *deck, const char *name, rp_geometry *geometry, rp_volume *volume)
{
    static const double units[] = {1.0, 1e-2, 1e-3};
    const char *path = rp_deck_path(deck, &keys[FIELD_FILE], name);
    rp_deck_name_input(deck, &keys[FIELD_FILE], name, path);
    const double unit = rp_is_field_table(path) ? units[rp_deck_choice(deck, &keys[FIELD_UNIT], name)] : 1.0;
    if (!geometry->field_maps)
        geometry->field_maps = rp_deck_array(deck, 3 * (int64_t)geometry->count, sizeof(rp_field_map));
    rp_field_map *maps = &geometry->field_maps[(ptrdiff_t)3 * geometry->field_map_count];
    volume->field_map = ++geometry->field_map_count;
    rp_error error = {0};
    if (rp_read_field_map(path, unit, maps, &error) != RP_OK)
        rp_deck_refuse(deck, &keys[FIELD_FILE], name, "%s", error.message);
    for (int i = 0; i < 3; i++) {
        rp_deck_keep(deck, maps[i].values);
        rp_extend_field_map(volume, &maps[i]);
    }
    return 0.5 / fmax(fmax(maps->inverse_spacing[0], maps->inverse_spacing[1]), maps->inverse_spacing[2]);
}

static void read_varying_field(rp_deck *deck, const char *name, rp_geometry *geometry, rp_volume *volume)
{
    volume->mover = RP_CURVE_PARSED;
    volume->field_map = 0;
    volume->field_step = 0.04 * fmin(fmin(volume->half[0], volume->half[1]), volume->half[2]);
    for (int i = 0; i < 3; i++)
        volume->field_functions[i] = rp_deck_function(deck, &keys[FUNCTIONS + i], name);
    if (rp_deck_has(deck, &keys[FIELD_FILE], name))
        volume->field_step = fmin(volume->field_step, read_map(deck, name, geometry, volume));
    volume->field_step = rp_read_real_or(deck, &keys[FIELD_STEP], name, volume->field_step);
}

static void read_field(rp_deck *deck, const char *name, rp_geometry *geometry, rp_volume *volume)
{
    const rp_volume *parent = &geometry->volumes[volume->parent];
    const bool is_mapped = rp_deck_has(deck, &keys[FIELD_FILE], name);
    bool is_parsed = false;
    for (int i = 0; i < 3; i++)
        is_parsed = is_parsed || rp_deck_has(deck, &keys[FUNCTIONS + i], name);
    volume->mover = parent->mover;
    volume->field_step = parent->field_step;
    volume->field_map = parent->field_map;
    memcpy(volume->field, parent->field, sizeof volume->field);
    memcpy(volume->field_functions, parent->field_functions, sizeof volume->field_functions);
    if (rp_deck_has(deck, &keys[FIELD], name)) {
        rp_deck_reals(deck, &keys[FIELD], name, 3, volume->field);
        to_world(volume, volume->field);
        volume->mover = volume->field[0] != 0.0 || volume->field[1] != 0.0 || volume->field[2] != 0.0
                            ? RP_CURVE
                            : RP_MOVE;
        volume->field_step = 2.0 * (volume->half[0] + volume->half[1] + volume->half[2]);
        if (is_parsed || is_mapped)
            rp_deck_refuse(deck, &keys[FIELD], name, "contradicts the field's %s; give only one of the two",
                           is_parsed ? "functions" : "file");
    }
    if (is_parsed && is_mapped)
        rp_deck_refuse(deck, &keys[FIELD_FILE], name,
                       "contradicts the field's functions; give only one of the two");
    if (is_parsed || is_mapped)
        read_varying_field(deck, name, geometry, volume);
}

static int read_parent(rp_deck *deck, const rp_geometry *geometry, const char *const *names, int index)
{
    const char *name = names[index - 1];
    if (!rp_deck_has(deck, &keys[PARENT], name))
        return 0;
    const char *wanted = rp_deck_text(deck, &keys[PARENT], name);
    const int parent = 1 + rp_index_of_name(wanted, index - 1, names);
    if (parent == 0 && rp_index_of_name(wanted, geometry->count - 1, names) < 0)
        rp_deck_refuse_word(deck, &keys[PARENT], name, wanted, "a volume", geometry->count - 1, names);
    else if (parent == 0)
        rp_deck_refuse(deck, &keys[PARENT], name, "%s is not among the volumes before %s in volumes.names",
                       wanted, name);
    else if (geometry->volumes[parent].solid == RP_LAYERS || geometry->volumes[parent].solid == RP_VOXELS)
        rp_deck_refuse(deck, &keys[PARENT], name, "%s has cells, and so can hold no other volume", wanted);
    return parent;
}

static void read_cuts(rp_deck *deck, rp_volume_config *own)
{
    own->electron_cut = rp_read_real_or(deck, &keys[ELECTRON_CUT], own->name, 0.0);
    own->photon_cut = rp_read_real_or(deck, &keys[PHOTON_CUT], own->name, 0.0);
    own->step_cap = rp_read_real_or(deck, &keys[STEP_CAP], own->name, 0.0);
}

static void read_volume(rp_deck *deck, rp_transport_config *config, const char *const *names, int index,
                        double (*pivots)[3])
{
    rp_geometry *geometry = &config->geometry;
    rp_volume *volume = &geometry->volumes[index];
    rp_volume_config *own = &geometry->configs[index];
    const char *name = names[index - 1];
    const int shape = rp_read_choice(deck, &keys[SHAPE], name);
    *own = (rp_volume_config){name, .material = &rp_vacuum};
    read_cuts(deck, own);
    *volume = (rp_volume){shape < 0 ? RP_BOX : (rp_solid)shape,
                          .parent = read_parent(deck, geometry, names, index), .cells = {1, 1, 1}};
    if (shape < 0) {
        if (rp_deck_has(deck, &keys[SHAPE], name)) /* otherwise an unread key may be the misspelt shape */
            rp_deck_ignore_prefix(deck, name);
        return;
    }
    read_solid(deck, name, volume);
    if (shape == RP_LAYERS || shape == RP_VOXELS)
        rp_read_cells(deck, config, index);
    else
        own->material =
            rp_find_material(deck, config, &keys[MATERIAL], name, rp_deck_text(deck, &keys[MATERIAL], name));
    memcpy(pivots[index], volume->centre, sizeof volume->centre);
    place(deck, name, &geometry->volumes[volume->parent], pivots[volume->parent], volume);
    read_field(deck, name, geometry, volume);
}

/* Refuses volumes that leave their parent or overlap, each for its first fault only. */
static void check_places(rp_deck *deck, const rp_geometry *geometry)
{
    for (int index = 1; index < geometry->count; index++) {
        const rp_volume *volume = &geometry->volumes[index], *parent = &geometry->volumes[volume->parent];
        const char *name = geometry->configs[index].name;
        if (volume->parent && !rp_volume_contains(parent, volume))
            rp_deck_refuse(deck, &keys[PARENT], name, "%s reaches out of %s", name,
                           geometry->configs[volume->parent].name);
        for (int place = parent->first_child; geometry->children[place] != index; place++)
            if (rp_volumes_overlap(volume, &geometry->volumes[geometry->children[place]])) {
                rp_deck_refuse(deck, &keys[SHAPE], name,
                               "%s overlaps %s. If one lies inside the other, set its parent", name,
                               geometry->configs[geometry->children[place]].name);
                break;
            }
    }
}

/* The first of all volumes is the vacuum around the others. */
static void make_lists(rp_deck *deck, rp_geometry *geometry, int count)
{
    geometry->count = count;
    geometry->volumes = rp_deck_array(deck, count, sizeof(rp_volume));
    geometry->configs = rp_deck_array(deck, count, sizeof(rp_volume_config));
    geometry->children = rp_deck_array(deck, count - 1, sizeof(int));
    geometry->volumes[0] = (rp_volume){RP_WORLD, .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                       .cells = {1, 1, 1}, .mover = RP_MOVE};
    geometry->configs[0] = (rp_volume_config){.name = "world", .material = &rp_vacuum};
}

/* Like the layers of a stack, the copies of a volume scatter as one plate of their whole thickness. */
static void add_logical_volume(rp_geometry *geometry, int index)
{
    const rp_logical_volume *logical = &geometry->model->volumes[index];
    rp_volume *volume = &geometry->volumes[index];
    *volume = geometry->volumes[logical->mother];
    volume->solid = RP_LOGICAL;
    volume->parent = logical->mother;
    volume->cells[2] = logical->bin_count;
    const double thickness =
        logical->material->density > 0.0 ? rp_measure_thickness(geometry->model, index) : RP_WORLD_SIZE;
    double depth = thickness * logical->copies;
    for (int i = 0; i < 3; i++) {
        volume->centre[i] = 0.5 * (logical->bounds.lo[i] + logical->bounds.hi[i]);
        volume->half[i] = fmax(0.5 * (logical->bounds.hi[i] - logical->bounds.lo[i]), 1e-9);
        depth = fmin(depth, 2.0 * volume->half[i]);
    }
    geometry->configs[index] =
        (rp_volume_config){logical->name, logical->material, .thickness = thickness, .depth = depth};
}

/* `sources` has the volume from which each volume gets its field. All copies of a volume must agree. */
static void check_fields(rp_deck *deck, const rp_model *model, const int *sources)
{
    for (int body = 0; body < model->body_count; body++)
        for (int n = 0; n < model->bodies[body].daughter_count; n++) {
            const int mother = model->bodies[body].volume,
                      own = model->bodies[model->daughters[model->first_daughters[body] + n].body].volume;
            if (sources[own] != own && sources[own] != sources[mother]) {
                rp_deck_refuse(
                    deck, &keys[NAMES], NULL,
                    "%s is placed in %s and in %s, whose fields differ; give it a field of its own",
                    model->volumes[own].name, model->volumes[model->volumes[own].mother].name,
                    model->volumes[mother].name);
                return;
            }
        }
}

static void read_logical_volumes(rp_deck *deck, rp_geometry *geometry, const char *const *names, int count)
{
    int *sources = rp_deck_array(deck, geometry->count, sizeof *sources);
    for (int index = 1; index < geometry->count; index++) {
        add_logical_volume(geometry, index);
        rp_volume *volume = &geometry->volumes[index];
        rp_volume_config *own = &geometry->configs[index];
        sources[index] = sources[volume->parent];
        if (rp_index_of_name(own->name, count, names) < 0)
            continue;
        read_cuts(deck, own);
        read_field(deck, own->name, geometry, volume);
        for (int key = FIELD; key <= FIELD_FILE; key++)
            sources[index] = rp_deck_has(deck, &keys[key], own->name) ? index : sources[index];
    }
    check_fields(deck, geometry->model, sources);
}

int rp_find_volume(rp_deck *deck, const rp_geometry *geometry, const rp_key *key, const char *prefix,
                   const char *name)
{
    RP_SCOPED const char **names = rp_allocate(geometry->count, sizeof *names);
    for (int i = 1; i < geometry->count; i++)
        names[i - 1] = geometry->configs[i].name;
    const int index = 1 + rp_index_of_name(name, geometry->count - 1, names);
    if (index == 0 && geometry->count > 1) /* without any volume, the deck has an error already */
        rp_deck_refuse_word(deck, key, prefix, name, "a volume", geometry->count - 1, names);
    return index;
}

static void read_file(rp_deck *deck, rp_geometry *geometry, const char *const *names, int count)
{
    const char *path = rp_deck_path(deck, &keys[FILE_NAME], NULL);
    const int most_rows = (int)rp_deck_integer(deck, &keys[MOST_ROWS], NULL);
    geometry->overlap_tolerance = rp_deck_real(deck, &keys[TOLERANCE], NULL);
    rp_model *model =
        rp_deck_is_valid(deck, &keys[FILE_NAME], NULL) ? rp_read_gdml(deck, &keys[FILE_NAME], path) : NULL;
    make_lists(deck, geometry, model ? model->volume_count : 1);
    if (model) {
        rp_choose_rows(model, most_rows);
        rp_deck_keep(deck, model->rows);
        geometry->model = model;
        read_logical_volumes(deck, geometry, names, count);
    }
    for (int i = 0; i < count; i++)
        if (rp_find_volume(deck, geometry, &keys[NAMES], NULL, names[i]) == 0)
            rp_deck_ignore_prefix(deck, names[i]);
        else if (rp_deck_has(deck, &keys[SHAPE], names[i]) || rp_deck_has(deck, &keys[MATERIAL], names[i]))
            rp_deck_refuse(deck, &keys[NAMES], NULL, "%s has its shape and material from volumes.file",
                           names[i]);
}

void rp_read_volumes(rp_deck *deck, rp_transport_config *config)
{
    rp_geometry *geometry = &config->geometry;
    const int errors = rp_deck_error_count(deck);
    int count = 0;
    const char **names = rp_read_prefixes(deck, &keys[NAMES], "<volume>", "_-", &count);
    if (rp_deck_has(deck, &keys[FILE_NAME], NULL)) {
        read_file(deck, geometry, names, count);
        return;
    }
    if (count == 0 && rp_deck_is_valid(deck, &keys[NAMES], NULL))
        rp_deck_refuse(deck, &keys[NAMES], NULL, "must name at least one volume");
    make_lists(deck, geometry, count + 1);
    double(*pivots)[3] = rp_deck_array(deck, count + 1, sizeof *pivots);
    for (int index = 1; index <= count; index++)
        read_volume(deck, config, names, index, pivots);
    rp_deck_keep(deck, geometry->cell_media);
    rp_deck_keep(deck, geometry->edges);
    for (int parent = 0, placed = 0; parent <= count; parent++) {
        geometry->volumes[parent].first_child = placed;
        for (int child = parent + 1; child <= count; child++)
            if (geometry->volumes[child].parent == parent)
                geometry->children[placed++] = child;
        geometry->volumes[parent].end_of_children = placed;
    }
    if (rp_deck_error_count(deck) == errors)
        check_places(deck, geometry);
}
