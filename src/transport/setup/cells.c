/* cells.c: the layers of a stack, and the materials of a voxel grid. */
#include "rapidity/openpmd_input.h"
#include "rapidity/physics/navigation.h"
#include "rapidity/settings.h"
#include "setup.h"

#include <stdlib.h>

enum { MATERIALS, THICKNESSES, CELLS, FUNCTION, FILE_NAME, RECORD };
enum { MOST_CELLS = 1 << 28 }; /* of all volumes */

static const rp_key keys[] = {
    [MATERIALS] = {"<volume>.materials", RP_KEY_NAMES,
                   .help = "Those of a stack's layers from low z on, or those that a voxel may have."},
    [THICKNESSES] = {"<volume>.thicknesses", RP_KEY_REALS, "m", .range = RP_BETWEEN(1e-9, RP_WORLD_SIZE),
                     .help = "Of these layers, which repeat until they fill the box."},
    [CELLS] = {"<volume>.n_cell", RP_KEY_INTEGERS, .range = RP_BETWEEN(1, 1 << RP_VOXEL_BITS),
               .help = "The voxels along x, y and z."},
    [FUNCTION] = {"<volume>.material_function(x,y,z)", RP_KEY_FUNCTION,
                  .help = "At a voxel's centre: the place of its material in the list, from 0."},
    [FILE_NAME] = {"<volume>.material_file", RP_KEY_TEXT,
                   .help = "In place of the last two: an openPMD file with such numbers, whose mesh is "
                           "stretched over the box."},
    [RECORD] = {"<volume>.material_record", RP_KEY_TEXT, .fallback = "material",
                .help = "The name of that scalar mesh."},
};
const rp_key_table rp_cell_keys = RP_KEY_TABLE("Transport: stacks and voxel grids", keys);

/* Returns NULL if there are too many. */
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
    if (!rp_deck_is_sound(deck, key, own->name) || own->material_count == 0 || volume->half[2] == 0.0)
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
    if (!rp_deck_is_sound(deck, key, own->name))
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

static rp_mesh_file *open_file(rp_deck *deck, const char *name, rp_volume *volume)
{
    const char *path = rp_deck_text(deck, &keys[FILE_NAME], name),
               *record = rp_deck_text(deck, &keys[RECORD], name);
    rp_deck_name_input(deck, &keys[FILE_NAME], name, path);
    rp_error error = {0};
    rp_mesh_info info;
    rp_mesh_file *file = rp_mesh_file_open(path, record, NULL, 3, &info, &error);
    for (int i = 0; file && i < 3; i++) {
        volume->cells[i] = (int)rp_min(info.count[i], 1 << RP_VOXEL_BITS);
        if (volume->cells[i] < info.count[i])
            rp_fail(&error, RP_BAD_INPUT, "its mesh has more than %d points along %c", 1 << RP_VOXEL_BITS,
                    "xyz"[i]);
    }
    if (error.status != RP_OK)
        rp_deck_refuse(deck, &keys[FILE_NAME], name, "%s", error.message);
    return file;
}

/* Of one plane across z, from the file if there is one. */
static void fill_plane(rp_mesh_file *file, rp_expression function, const rp_volume *volume, int plane,
                       int material_count, int16_t *cells, rp_error *error)
{
    const rp_box box = {{0, 0, plane}, {volume->cells[0], volume->cells[1], plane + 1}};
    double *values = rp_allocate(box.hi[0] * box.hi[1], sizeof *values);
    int64_t stride[3] = {0};
    if (!file || rp_mesh_file_read(file, &box, values, stride, error) == RP_OK)
        RP_EACH_POINT(point, box) {
            double place[3];
            for (int i = 0; i < 3; i++)
                place[i] = volume->centre[i] +
                           volume->half[i] * ((2.0 * (double)point[i] + 1.0) / volume->cells[i] - 1.0);
            const double value =
                file ? values[point[0] * stride[0] + point[1] * stride[1]] : rp_evaluate(function, place);
            if (value >= 0.0 && value < material_count && value == floor(value))
                cells[point[0] + box.hi[0] * (point[1] + box.hi[1] * plane)] = (int16_t)value;
            else
                rp_fail(error, RP_BAD_INPUT, "is %g at (%g, %g, %g), but must be a whole number from 0 to %d",
                        value, place[0], place[1], place[2], material_count - 1);
        }
    free(values);
}

static void read_voxels(rp_deck *deck, rp_geometry *geometry, int index)
{
    rp_volume *volume = &geometry->volumes[index];
    const rp_volume_config *own = &geometry->configs[index];
    const bool has_file = rp_deck_has(deck, &keys[FILE_NAME], own->name);
    const rp_key *key = &keys[has_file ? FILE_NAME : FUNCTION];
    rp_mesh_file *file = has_file ? open_file(deck, own->name, volume) : NULL;
    rp_expression function = {0};
    if (!has_file) {
        int64_t counts[3] = {1, 1, 1};
        rp_deck_integers(deck, &keys[CELLS], own->name, 3, counts);
        function = rp_deck_function(deck, key, own->name);
        for (int i = 0; i < 3; i++)
            volume->cells[i] = (int)counts[i];
    }
    rp_error error = {0};
    int16_t *cells = own->material_count && rp_deck_is_sound(deck, key, own->name)
                         ? add_cells(deck, has_file ? key : &keys[CELLS], geometry, index)
                         : NULL;
    for (int plane = 0; cells && plane < volume->cells[2] && error.status == RP_OK; plane++)
        fill_plane(file, function, volume, plane, own->material_count, cells, &error);
    if (error.status != RP_OK)
        rp_deck_refuse(deck, key, own->name, "%s", error.message);
    rp_mesh_file_close(file);
}

void rp_read_cells(rp_deck *deck, rp_transport_config *config, int index)
{
    rp_volume_config *own = &config->geometry.configs[index];
    const char *const *names = rp_deck_names(deck, &keys[MATERIALS], own->name, &own->material_count);
    if (own->material_count == 0 && rp_deck_is_sound(deck, &keys[MATERIALS], own->name))
        rp_deck_refuse(deck, &keys[MATERIALS], own->name, "must name at least one material");
    own->material = NULL;
    own->materials = rp_deck_array(deck, own->material_count, sizeof(const rp_material *));
    for (int i = 0; i < own->material_count; i++)
        own->materials[i] = rp_find_material(deck, config, &keys[MATERIALS], own->name, names[i]);
    (config->geometry.volumes[index].solid == RP_LAYERS ? read_layers : read_voxels)(deck, &config->geometry,
                                                                                     index);
}
