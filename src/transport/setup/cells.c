/* cells.c: the layers of a stack, and the materials and densities of a voxel grid. */
#include "rapidity/openpmd_input.h"
#include "rapidity/settings.h"
#include "setup.h"

#include <stdlib.h>

enum {
    MATERIALS,
    THICKNESSES,
    CELLS,
    FUNCTION,
    FILE_NAME,
    RECORD,
    DENSITY_FUNCTION,
    DENSITY_FILE,
    DENSITY_RECORD,
    DENSITY_EDGES,
    DENSITY_STEP
};
enum { MOST_CELLS = 1 << 28 };                   /* of all volumes */
static const double least_solid_density = 100.0; /* kg/m^3 */
static const double most_grams = 25.0;           /* g/cm^3; no material is denser */

static const rp_key keys[] = {
    [MATERIALS] = {"<volume>.materials", RP_KEY_NAMES,
                   .help =
                       "The materials of a stack's layers from low z on, or those that a voxel may have."},
    [THICKNESSES] = {"<volume>.thicknesses", RP_KEY_REALS, "m", .range = RP_BETWEEN(1e-9, RP_WORLD_SIZE),
                     .help = "The thicknesses of the layers, which repeat until they fill the box."},
    [CELLS] = {"<volume>.n_cell", RP_KEY_INTEGERS, .range = RP_BETWEEN(1, 1 << RP_VOXEL_BITS),
               .help = "The voxels along x, y and z."},
    [FUNCTION] = {"<volume>.material_function(x,y,z)", RP_KEY_FUNCTION,
                  .help = "At a voxel's centre: the place of its material in the list, from 0."},
    [FILE_NAME] = {"<volume>.material_file", RP_KEY_TEXT,
                   .help = "In place of n_cell and material_function: an openPMD file of such indices, whose "
                           "mesh is stretched over the box."},
    [RECORD] = {"<volume>.material_record", RP_KEY_TEXT, .default_value = "material",
                .help = "The name of that scalar mesh."},
    [DENSITY_FUNCTION] = {"<volume>.density_function(x,y,z)", RP_KEY_FUNCTION, "kg/m^3",
                          .help = "At a voxel's centre: its density, in place of its material's."},
    [DENSITY_FILE] = {"<volume>.density_file", RP_KEY_TEXT,
                      .help = "An openPMD file with the voxels' densities."},
    [DENSITY_RECORD] = {"<volume>.density_record", RP_KEY_TEXT, .default_value = "density",
                        .help = "The name of that scalar mesh."},
    [DENSITY_EDGES] = {"<volume>.density_edges", RP_KEY_REALS, "kg/m^3", .range = RP_POSITIVE,
                       .help = "In place of the materials' function or file: the densities from which each "
                               "material but the first is taken."},
    [DENSITY_STEP] = {"<volume>.density_step", RP_KEY_REAL, .default_value = "0.02",
                      .range = RP_BETWEEN(1e-3, 1),
                      .help = "Voxels are grouped into classes of density, and take their class's mean. This "
                              "is a class's width, relative to the density plus 100 kg/m^3."},
};
const rp_key_table rp_cell_keys = RP_KEY_TABLE("Transport: stacks and voxel grids", keys);

/* Returns NULL if there are too many cells. */
static int16_t *add_cells(rp_deck *deck, const rp_key *key, rp_geometry *geometry, int index)
{
    rp_volume *volume = &geometry->volumes[index];
    const int64_t count = (int64_t)volume->cells[0] * volume->cells[1] * volume->cells[2];
    if (geometry->cell_count + count > MOST_CELLS) {
        rp_deck_refuse(deck, key, geometry->configs[index].name, "makes more than %d cells in all volumes",
                       MOST_CELLS);
        return NULL;
    }
    volume->first_cell = (int)geometry->cell_count;
    geometry->cell_count += count;
    geometry->cell_media = rp_reallocate(geometry->cell_media, geometry->cell_count, sizeof(int16_t));
    return geometry->cell_media + volume->first_cell;
}

static void read_layers(rp_deck *deck, rp_geometry *geometry, int index)
{
    rp_volume *volume = &geometry->volumes[index];
    rp_volume_config *own = &geometry->configs[index];
    const rp_key *key = &keys[THICKNESSES];
    int count = 0;
    own->thicknesses = rp_deck_list(deck, key, own->name, &count);
    if (!rp_deck_is_valid(deck, key, own->name) || own->material_count == 0 || volume->half[2] == 0.0)
        return;
    double period = 0.0;
    for (int i = 0; i < count; i++)
        period += own->thicknesses[i];
    const double repeats = 2.0 * volume->half[2] / period;
    if (count != own->material_count)
        rp_deck_refuse(deck, key, own->name, "needs one number for each of the %d materials",
                       own->material_count);
    else if (fabs(repeats - round(repeats)) > 1e-6 * repeats)
        rp_deck_refuse(deck, key, own->name,
                       "repeat %.9g times between lo and hi along z, which is no whole number", repeats);
    else if ((double)geometry->edge_count + round(repeats) * count > RP_MOST_LAYERS)
        rp_deck_refuse(deck, key, own->name, "make more than %d layers in all stacks", RP_MOST_LAYERS);
    if (!rp_deck_is_valid(deck, key, own->name))
        return;
    volume->cells[2] = (int)round(repeats) * count;
    volume->first_edge = (int)geometry->edge_count;
    geometry->edge_count += volume->cells[2] + 1;
    geometry->edges = rp_reallocate(geometry->edges, geometry->edge_count, sizeof(double));
    double *edges = geometry->edges + volume->first_edge;
    int16_t *cells = add_cells(deck, key, geometry, index);
    edges[0] = -volume->half[2];
    for (int layer = 0; cells && layer < volume->cells[2]; layer++) {
        cells[layer] = (int16_t)(layer % count);
        edges[layer + 1] = edges[layer] + own->thicknesses[layer % count] * repeats / round(repeats);
    }
    edges[volume->cells[2]] = volume->half[2];
}

/* A number for each voxel, from a function or a file. Its keys are in the same order as the material's. */
typedef struct {
    const rp_key *key; /* NULL if the deck gives none */
    rp_mesh_file *file;
    rp_expression function;
    rp_error error;
} voxel_map;

/* A file sets the numbers of voxels in `cells`, which are 0 until then. */
static voxel_map open_map(rp_deck *deck, const char *name, int function_key, int cells[3])
{
    const rp_key *file_key = &keys[function_key + 1];
    if (!rp_deck_has(deck, file_key, name))
        return (voxel_map){&keys[function_key],
                           .function = rp_deck_function(deck, &keys[function_key], name)};
    const char *path = rp_deck_path(deck, file_key, name), *record = rp_deck_text(deck, file_key + 1, name);
    rp_deck_name_input(deck, file_key, name, path);
    voxel_map map = {.key = file_key};
    rp_mesh_info info;
    map.file = rp_mesh_file_open(path, record, NULL, 3, &info, &map.error);
    for (int i = 0; map.file && i < 3; i++) {
        if (info.count[i] > 1 << RP_VOXEL_BITS)
            rp_fail(&map.error, RP_BAD_INPUT, "its mesh has more than %d points along %c", 1 << RP_VOXEL_BITS,
                    "xyz"[i]);
        else if (cells[i] && cells[i] != info.count[i])
            rp_fail(&map.error, RP_BAD_INPUT,
                    "its mesh has %d points along %c, but that of the materials has %d", (int)info.count[i],
                    "xyz"[i], cells[i]);
        else
            cells[i] = (int)info.count[i];
    }
    return map;
}

static bool is_sound(rp_deck *deck, const char *name, const voxel_map *map)
{
    return !map->key || (map->error.status == RP_OK && rp_deck_is_valid(deck, map->key, name));
}

static void close_map(rp_deck *deck, const char *name, voxel_map *map)
{
    if (map->error.status != RP_OK)
        rp_deck_refuse(deck, map->key, name, "%s", map->error.message);
    rp_mesh_file_close(map->file);
}

/* The values of one plane across z, with x running fastest. They must lie from 0 to `most`. */
static void read_plane(voxel_map *map, const rp_volume *volume, int plane, double most, bool is_whole,
                       double *values)
{
    const rp_box box = {{0, 0, plane}, {volume->cells[0], volume->cells[1], plane + 1}};
    RP_SCOPED double *stored = rp_allocate(box.hi[0] * box.hi[1], sizeof *stored);
    int64_t stride[3] = {0};
    if (!map->file || rp_mesh_file_read(map->file, &box, stored, stride, &map->error) == RP_OK)
        RP_EACH_POINT(point, box) {
            double place[3];
            for (int i = 0; i < 3; i++)
                place[i] = volume->centre[i] +
                           volume->half[i] * ((2.0 * (double)point[i] + 1.0) / volume->cells[i] - 1.0);
            const double value = map->file ? stored[point[0] * stride[0] + point[1] * stride[1]]
                                           : rp_evaluate(map->function, place);
            if (value >= 0.0 && value <= most && (!is_whole || value == floor(value)))
                values[point[0] + box.hi[0] * point[1]] = value;
            else
                rp_fail(&map->error, RP_BAD_INPUT,
                        "is %g at (%g, %g, %g), but must be a %snumber from 0 to %g%s", value, place[0],
                        place[1], place[2], is_whole ? "whole " : "", most,
                        !is_whole && value < 0.0 ? " kg/m^3. Hounsfield numbers must first be turned into "
                                                   "densities, by the scanner's calibration"
                                                 : "");
        }
}

/* Whether a material's density seems to have been given in g/cm^3 by mistake. */
static bool seems_in_grams(double given, double own)
{
    return given < 1e-2 * own && given > 1e-5 * own;
}

static double density_of(const rp_material *material)
{
    return material ? material->density : 0.0;
}

static void judge_densities(rp_deck *deck, const rp_volume_config *own, const rp_key *key, double densest)
{
    double heaviest = 0.0;
    for (int i = 0; i < own->material_count; i++)
        heaviest = fmax(heaviest, density_of(own->materials[i]));
    if (heaviest > least_solid_density && densest < most_grams && seems_in_grams(densest, heaviest))
        rp_deck_hazard(deck, key, own->name,
                       "is at most %g kg/m^3, a gas, though the materials have up to %g. If it is in g/cm^3, "
                       "multiply it by 1000%s.",
                       densest, heaviest,
                       key == &keys[DENSITY_FILE] ? ", or set the mesh's unitSI to 1000" : "");
}

static void judge_edges(rp_deck *deck, const rp_volume_config *own, const double *edges)
{
    for (int i = 0; i + 1 < own->material_count; i++) {
        const double lighter = fmin(density_of(own->materials[i]), density_of(own->materials[i + 1]));
        if (lighter > least_solid_density && seems_in_grams(edges[i], lighter)) {
            rp_deck_hazard(deck, &keys[DENSITY_EDGES], own->name,
                           "parts %s from %s at %g kg/m^3, the density of a gas. If the edges are in g/cm^3, "
                           "multiply them by 1000.",
                           own->materials[i]->name, own->materials[i + 1]->name, edges[i]);
            return;
        }
    }
}

/* Returns the densities that separate the materials, one fewer than those; or NULL. */
static const double *read_edges(rp_deck *deck, const rp_volume_config *own)
{
    const rp_key *key = &keys[DENSITY_EDGES];
    int count = 0;
    const double *edges = rp_deck_list(deck, key, own->name, &count);
    bool fits = count == own->material_count - 1;
    for (int i = 1; i < count; i++)
        fits = fits && edges[i] > edges[i - 1];
    if (!fits && own->material_count > 0 && rp_deck_is_valid(deck, key, own->name))
        rp_deck_refuse(deck, key, own->name,
                       "needs a rising number for each of the %d materials but the first",
                       own->material_count);
    return fits && rp_deck_is_valid(deck, key, own->name) ? edges : NULL;
}

/* Gives each voxel the index of its material or, with densities, that of its density class. */
static void fill_voxels(rp_deck *deck, rp_geometry *geometry, int index, voxel_map *materials,
                        voxel_map *densities, const double *edges)
{
    const rp_volume *volume = &geometry->volumes[index];
    rp_volume_config *own = &geometry->configs[index];
    const rp_key *sizing = materials->file ? materials->key : densities->file ? densities->key : &keys[CELLS];
    int16_t *cells = add_cells(deck, sizing, geometry, index);
    const int64_t area = (int64_t)volume->cells[0] * volume->cells[1];
    double *slots = rp_allocate(2 * area, sizeof *slots), *given = slots + area;
    double densest = 0.0;
    rp_density_classes *classes =
        densities->key
            ? rp_create_classes(own, fmax(rp_deck_real(deck, &keys[DENSITY_STEP], own->name), 1e-3))
            : NULL;
    for (int plane = 0; cells && plane < volume->cells[2] && materials->error.status == RP_OK &&
                        densities->error.status == RP_OK;
         plane++) {
        if (materials->key)
            read_plane(materials, volume, plane, own->material_count - 1, true, slots);
        if (classes)
            read_plane(densities, volume, plane, RP_MOST_DENSITY, false, given);
        for (int64_t cell = 0; cell < area; cell++) {
            int slot = (int)slots[cell];
            densest = fmax(densest, given[cell]);
            while (edges && slot + 1 < own->material_count && given[cell] >= edges[slot])
                slot++;
            *cells++ = (int16_t)(classes ? rp_class_of(classes, slot, given[cell]) : slot);
        }
    }
    if (classes && densities->error.status == RP_OK && materials->error.status == RP_OK)
        judge_densities(deck, own, densities->key, densest);
    if (edges)
        judge_edges(deck, own, edges);
    if (classes && !rp_finish_classes(deck, classes, own))
        rp_deck_refuse(deck, &keys[DENSITY_STEP], own->name, "makes more than %d classes; take a wider one",
                       RP_MAX_NAMES);
    free(slots);
}

static void read_voxels(rp_deck *deck, rp_geometry *geometry, int index)
{
    rp_volume *volume = &geometry->volumes[index];
    const rp_volume_config *own = &geometry->configs[index];
    const char *name = own->name;
    const bool has_edges = rp_deck_has(deck, &keys[DENSITY_EDGES], name),
               has_densities = has_edges || rp_deck_has(deck, &keys[DENSITY_FUNCTION], name) ||
                               rp_deck_has(deck, &keys[DENSITY_FILE], name),
               has_materials =
                   rp_deck_has(deck, &keys[FUNCTION], name) || rp_deck_has(deck, &keys[FILE_NAME], name);
    if (has_edges && has_materials)
        rp_deck_refuse(deck, &keys[DENSITY_EDGES], name,
                       "contradicts the materials' function or file; give only one");
    const double *edges = has_edges ? read_edges(deck, own) : NULL;
    int cells[3] = {0, 0, 0};
    voxel_map materials = {0}, densities = {0};
    if (has_materials || !has_densities || (!has_edges && own->material_count > 1))
        materials = open_map(deck, name, FUNCTION, cells);
    if (has_densities)
        densities = open_map(deck, name, DENSITY_FUNCTION, cells);
    int64_t counts[3] = {1, 1, 1};
    if (materials.key != &keys[FILE_NAME] && densities.key != &keys[DENSITY_FILE])
        rp_deck_integers(deck, &keys[CELLS], name, 3, counts);
    for (int i = 0; i < 3; i++) {
        volume->cells[i] = cells[i] ? cells[i] : (int)counts[i];
        volume->spacing[i] = 2.0 * volume->half[i] / volume->cells[i];
    }
    if (own->material_count && is_sound(deck, name, &materials) && is_sound(deck, name, &densities))
        fill_voxels(deck, geometry, index, &materials, &densities, edges);
    close_map(deck, name, &materials);
    close_map(deck, name, &densities);
}

void rp_read_cells(rp_deck *deck, rp_transport_config *config, int index)
{
    rp_volume_config *own = &config->geometry.configs[index];
    const char *const *names = rp_deck_names(deck, &keys[MATERIALS], own->name, &own->material_count);
    if (own->material_count == 0 && rp_deck_is_valid(deck, &keys[MATERIALS], own->name))
        rp_deck_refuse(deck, &keys[MATERIALS], own->name, "must name at least one material");
    own->material = NULL;
    own->materials = rp_deck_array(deck, own->material_count, sizeof(const rp_material *));
    for (int i = 0; i < own->material_count; i++)
        own->materials[i] = rp_find_material(deck, config, &keys[MATERIALS], own->name, names[i]);
    (config->geometry.volumes[index].solid == RP_LAYERS ? read_layers : read_voxels)(deck, &config->geometry,
                                                                                     index);
}
