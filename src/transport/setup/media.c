/* media.c: the cuts and the step cap of each volume, from its thickness, the source and the scores. */
#include "../geometry/model.h"
#include "setup.h"

#include <string.h>

static const double highest_electron_cut = 0.1, lowest_electron_cut = 0.005,
                    highest_photon_cut = 0.01;                  /* MeV */
static const double atomic_layer = 1e-7, thickest_cavity = 0.4; /* kg/m^2 */
/* Where Landau's xi is larger, the usual threshold of 200 keV already gives the loss nearly its shape. */
static const double thickest_sensor = 0.05; /* MeV */

/* The smallest cell of a dose mesh that reaches into the volume. */
static double finest_mesh(const rp_transport_config *config, const rp_volume *volume)
{
    double lo[3], hi[3], finest = INFINITY;
    rp_bound_volume(volume, lo, hi);
    for (const rp_dose_mesh *mesh = config->meshes; mesh < config->meshes + config->mesh_count; mesh++) {
        bool meets = true;
        for (int i = 0; i < 3; i++)
            meets = meets && hi[i] > mesh->lo[i] && lo[i] < mesh->hi[i];
        finest = meets ? fmin(finest, mesh->finest) : finest;
    }
    return finest;
}

/* The lowest energy that the source or a score makes important. */
static double lowest_wanted(const rp_transport_config *config)
{
    double lowest = config->source.mean_energy / 50.0;
    for (const rp_exit_score *score = config->scores; score < config->scores + config->score_count; score++)
        lowest = score->least_energy > 0.0 ? fmin(lowest, score->least_energy) : lowest;
    return lowest;
}

/* The lengths, in m, that must be resolved: `detail` by the position of deposits, `depth` by multiple
 * scattering, and `sensor` by the straggling of the loss. */
typedef struct {
    double detail, depth, sensor;
} thinness;

static double least_default_cut(const rp_transport_config *config)
{
    const double by_source = fmax(0.1 * config->source.mean_energy, RP_LEAST_ENERGY);
    return config->matches_cuts ? fmin(lowest_electron_cut, by_source) : lowest_electron_cut;
}

/* The loss has Landau's distribution if the collisions above half of xi are drawn one by one, which are two
 * to four in a crossing. Below the mean excitation energy the atom's electrons are not free. */
static double straggling_cut(const rp_material *material, double thickness)
{
    const double xi = thickness * rp_landau_scale(rp_electron_density(material));
    return xi < thickest_sensor ? fmax(exp2(floor(log2(0.5 * xi))), material->excitation) : INFINITY;
}

/* Cuts are powers of 2 and step caps powers of sqrt(2), so that volumes share their media. */
static rp_medium_spec choose(const rp_transport_config *config, int index, const rp_material *material,
                             thinness thin)
{
    const rp_volume_config *own = &config->geometry.configs[index];
    if (material->density == 0.0)
        return (rp_medium_spec){&rp_vacuum, RP_LEAST_ENERGY, RP_LEAST_ENERGY, RP_FAR, .is_void = true};
    const double mesh = finest_mesh(config, &config->geometry.volumes[index]), wanted = lowest_wanted(config);
    /* The range in water is 0.143 kg/m^2 at 100 keV, and below that goes as the energy to the power 1.75. */
    const double by_range =
        0.1 * pow(0.1 * fmin(thin.detail, 2.0 * mesh) * material->density / 0.143, 1.0 / 1.75);
    const double halvings = fmax(ceil(log2(highest_electron_cut / fmin(by_range, wanted))), 0.0);
    const double electron_cut = fmax(highest_electron_cut * exp2(-halvings), least_default_cut(config));
    const double photon_cut =
        fmax(fmin(highest_photon_cut, fmin(0.4 * electron_cut, wanted)), RP_LEAST_ENERGY);
    const double step_cap = exp2(0.5 * floor(2.0 * log2(fmin(0.1 * thin.depth, 2.0 * mesh))));
    rp_medium_spec spec = {material,
                           own->electron_cut > 0.0 ? own->electron_cut : electron_cut,
                           own->photon_cut > 0.0 ? own->photon_cut : photon_cut,
                           own->step_cap > 0.0 ? own->step_cap : step_cap,
                           .keeps_electron_cut = own->electron_cut > 0.0,
                           .keeps_photon_cut = own->photon_cut > 0.0,
                           .is_void = material->density * thin.detail < atomic_layer,
                           .is_cavity = material->density * thin.detail < thickest_cavity};
    spec.knock_on_cut = fmin(RP_KNOCK_ON_OVER_CUT * spec.electron_cut,
                             config->resolves_straggling ? straggling_cut(material, thin.sensor) : INFINITY);
    return spec;
}

static bool are_alike(const rp_medium_spec *a, const rp_medium_spec *b)
{
    return a->electron_cut == b->electron_cut && a->photon_cut == b->photon_cut &&
           a->step_cap == b->step_cap && a->knock_on_cut == b->knock_on_cut &&
           a->keeps_electron_cut == b->keeps_electron_cut && a->keeps_photon_cut == b->keeps_photon_cut &&
           a->is_void == b->is_void && a->is_cavity == b->is_cavity &&
           strcmp(a->material->name, b->material->name) == 0;
}

/* Returns the index of a medium, which is added if it is new; or -1 if there is no room. */
static int medium_of(rp_geometry *geometry, rp_medium_spec spec)
{
    for (int i = 0; i < geometry->medium_count; i++)
        if (are_alike(&geometry->media[i], &spec))
            return i;
    if (geometry->medium_count == RP_MOST_MEDIA)
        return -1;
    geometry->media[geometry->medium_count] = spec;
    return geometry->medium_count++;
}

/* A volume that its children nearly fill is a shell, whose thickness is its own volume over their area. */
static thinness thinness_of_solid(const rp_geometry *geometry, const rp_volume *volume)
{
    static const double bulks[] = {
        [RP_BOX] = 8.0,    [RP_TUBE] = 2.0 * RP_PI, [RP_SPHERE] = 4.0 * RP_PI / 3.0,
        [RP_LAYERS] = 8.0, [RP_VOXELS] = 8.0,       [RP_WORLD] = 0.0};
    const rp_volume_config *own_config = &geometry->configs[volume - geometry->volumes];
    if (volume->solid == RP_LOGICAL)
        return (thinness){own_config->thickness, own_config->depth, own_config->thickness};
    const double *half = volume->half;
    double bulk = bulks[volume->solid] * half[0] * half[1] * half[2], surface = 0.0;
    for (int place = volume->first_child; place < volume->end_of_children; place++) {
        const rp_volume *child = &geometry->volumes[geometry->children[place]];
        const double own = bulks[child->solid] * child->half[0] * child->half[1] * child->half[2];
        bulk -= own;
        surface += own * (1.0 / child->half[0] + 1.0 / child->half[1] + 1.0 / child->half[2]);
    }
    const double least = fmin(2.0 * fmin(fmin(half[0], half[1]), half[2]), fmax(bulk / surface, 1e-9));
    return (thinness){least, least, least};
}

static thinness thinness_of_cells(const rp_volume *volume, const rp_volume_config *own, int slot)
{
    const double *half = volume->half, across = 2.0 * fmin(half[0], half[1]);
    if (volume->solid == RP_LAYERS) {
        const double layer = fmin(across, own->thicknesses[slot]),
                     all = fmin(across, own->thicknesses[slot] * volume->cells[2] / own->material_count);
        /* The slices of a single material are the bins of a depth dose. */
        return (thinness){layer, all, own->material_count > 1 ? layer : all};
    }
    const double voxel =
        2.0 * fmin(fmin(half[0] / volume->cells[0], half[1] / volume->cells[1]), half[2] / volume->cells[2]);
    const double whole = fmin(across, 2.0 * half[2]);
    return (thinness){2.0 * voxel, fmin(whole, 20.0 * voxel), whole};
}

static void note_overlaps(rp_deck *deck, rp_geometry *geometry)
{
    rp_error found = {0};
    geometry->has_overlaps =
        rp_find_overlaps(geometry->model, geometry->overlap_tolerance, RP_QUICK_RAYS, &found) != RP_OK;
    if (geometry->has_overlaps)
        rp_deck_note(deck, "some volumes overlap, and a track there stays in the one that it entered first. "
                           "--check lists them.");
}

/* Photons may use delta tracking across the cells of a volume. They may across logical volumes too, unless a
 * score watches one or some overlap, since the exact path then matters. */
static void allow_delta_tracking(rp_deck *deck, rp_geometry *geometry)
{
    if (geometry->model)
        note_overlaps(deck, geometry);
    if (geometry->has_overlaps)
        return;
    for (const rp_volume *volume = geometry->volumes; volume < geometry->volumes + geometry->count; volume++)
        if (volume->solid == RP_LOGICAL && volume->is_watched)
            return;
    for (int index = 1; index < geometry->count; index++) {
        rp_volume *volume = &geometry->volumes[index];
        if (volume->solid == RP_LOGICAL) {
            volume->crossing_rate = 1.0 / geometry->configs[index].thickness;
            geometry->media[volume->medium].is_passed_over = true;
        }
        if (volume->solid != RP_LAYERS && volume->solid != RP_VOXELS)
            continue;
        for (int i = 0; i < 3; i++)
            volume->crossing_rate += 0.25 * (volume->cells[i] - 1) / volume->half[i];
        for (int cell = 0; cell < volume->cells[0] * volume->cells[1] * volume->cells[2]; cell++)
            geometry->media[geometry->cell_media[volume->first_cell + cell]].is_passed_over = true;
    }
}

bool rp_choose_media(rp_deck *deck, rp_transport_config *config)
{
    rp_geometry *geometry = &config->geometry;
    geometry->media = rp_deck_array(deck, 2 * (int64_t)RP_MOST_MEDIA, sizeof *geometry->media);
    bool fits = true;
    for (int index = 0; index < geometry->count; index++) {
        rp_volume *volume = &geometry->volumes[index];
        const rp_volume_config *own = &geometry->configs[index];
        if (own->material) {
            volume->medium = medium_of(
                geometry, choose(config, index, own->material, thinness_of_solid(geometry, volume)));
            fits = fits && volume->medium >= 0;
            continue;
        }
        int media[RP_MAX_NAMES];
        for (int slot = 0; slot < own->material_count; slot++) {
            media[slot] = medium_of(
                geometry, choose(config, index, own->materials[slot], thinness_of_cells(volume, own, slot)));
            fits = fits && media[slot] >= 0;
        }
        int16_t *cells = geometry->cell_media + volume->first_cell;
        for (int cell = 0; cell < volume->cells[0] * volume->cells[1] * volume->cells[2]; cell++)
            cells[cell] = (int16_t)media[cells[cell]];
    }
    if (fits)
        allow_delta_tracking(deck, geometry);
    if (config->matches_cuts)
        rp_match_cuts(geometry);
    return fits;
}
