/* world.c: the geometry, tables and tallies in the device's memory. */
#include "geometry/model.h"
#include "simulation.h"

#include <stdlib.h>

rp_world rp_host_world(const rp_geometry *geometry)
{
    return (rp_world){.volumes = geometry->volumes,
                      .children = geometry->children,
                      .cell_media = geometry->cell_media,
                      .edges = geometry->edges,
                      .hierarchy = geometry->model ? &geometry->model->hierarchy : NULL};
}

static rp_medium *build_media(const rp_geometry *geometry, rp_atomic_models models, rp_device_copies *copies)
{
    RP_SCOPED rp_medium *media = rp_allocate(geometry->medium_count, sizeof *media);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < geometry->medium_count; i++) {
        rp_tabulate_medium(&geometry->media[i], &media[i]);
        rp_tabulate_atoms(&geometry->media[i], models, &media[i]);
    }
    rp_join_media(geometry->media, geometry->medium_count, media);
    return rp_copy_and_keep(copies, media, geometry->medium_count, sizeof *media);
}

static rp_heavy_tables *build_heavy_tables(const rp_transport_config *config, rp_particle_kind kind,
                                           rp_device_copies *copies)
{
    const rp_geometry *geometry = &config->geometry;
    if (kind == RP_PROTON ? !config->source.has_kind[RP_PROTON] : !rp_has_muons(config))
        return NULL;
    RP_SCOPED rp_heavy_tables *tables = rp_allocate(geometry->medium_count, sizeof *tables);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < geometry->medium_count; i++)
        rp_tabulate_heavy(&geometry->media[i], kind, &tables[i]);
    return rp_copy_and_keep(copies, tables, geometry->medium_count, sizeof *tables);
}

static rp_volume *upload_volumes(const rp_geometry *geometry, rp_device_copies *copies)
{
    RP_SCOPED rp_volume *volumes = rp_allocate(geometry->count, sizeof *volumes);
    for (int index = 0; index < geometry->count; index++) {
        volumes[index] = geometry->volumes[index];
        rp_expression *functions = volumes[index].field_functions;
        for (int i = 0; i < 3; i++)
            functions[i] = rp_expression_on_device(copies, functions[i]);
    }
    return rp_copy_and_keep(copies, volumes, geometry->count, sizeof *volumes);
}

static rp_plain_box *upload_boxes(const rp_transport_config *config, rp_device_copies *copies)
{
    RP_SCOPED rp_plain_box *boxes = rp_allocate(config->bin_count, sizeof *boxes);
    rp_find_plain_boxes(&config->geometry, boxes);
    return rp_copy_and_keep(copies, boxes, config->bin_count, sizeof *boxes);
}

static rp_field_map *upload_field_maps(const rp_geometry *geometry, rp_device_copies *copies)
{
    const int count = 3 * geometry->field_map_count;
    RP_SCOPED rp_field_map *maps = rp_allocate(count, sizeof *maps);
    for (int i = 0; i < count; i++) {
        maps[i] = geometry->field_maps[i];
        maps[i].values = rp_copy_and_keep(copies, maps[i].values, rp_points_of(&maps[i]), sizeof(float));
    }
    return rp_copy_and_keep(copies, maps, count, sizeof *maps);
}

static void add_fluence_and_biasing(const rp_transport_config *config, rp_device_copies *copies,
                                    rp_world *world)
{
    float log_kermas[RP_ENERGY_ROWS] = {0.0F};
    if (config->fluence_count > 0)
        rp_tabulate_kerma(&config->air, log_kermas);
    world->log_kermas = rp_copy_and_keep(copies, log_kermas, RP_ENERGY_ROWS, sizeof *log_kermas);
    world->fluence_count = config->fluence_count;
    world->fluence_meshes =
        rp_copy_and_keep(copies, config->fluence_meshes, config->fluence_count, sizeof(rp_dose_mesh));
    world->biasing = config->biasing;
    world->biasing.importance = rp_expression_on_device(copies, config->biasing.importance);
}

static rp_hierarchy *upload_hierarchy(const rp_model *model, rp_device_copies *copies)
{
    const rp_hierarchy hierarchy = {
        rp_copy_and_keep(copies, model->terms, model->term_count, sizeof(rp_term)),
        rp_copy_and_keep(copies, model->bodies, model->body_count, sizeof(rp_body)),
        rp_copy_and_keep(copies, model->polyhedra, model->polyhedron_count, sizeof(rp_polyhedron)),
        rp_copy_and_keep(copies, model->branches, model->branch_count, sizeof(rp_branch)),
        rp_copy_and_keep(copies, model->rotations, model->rotation_count, sizeof(rp_rotation)),
        rp_copy_and_keep(copies, model->placements, model->placement_count, sizeof(rp_placement))};
    return rp_copy_and_keep(copies, &hierarchy, 1, sizeof hierarchy);
}

/* On the host this avoids the back end's huge pages, all of which even a narrow beam would touch. */
static int64_t *allocate_tallies(rp_device *device, int64_t count)
{
    return device->is_host ? rp_allocate(count, sizeof(int64_t))
                           : device->allocate(device, (size_t)count * sizeof(int64_t));
}

static void release_tallies(rp_device *device, int64_t *tallies)
{
    if (device->is_host)
        free(tallies);
    else
        device->release(device, tallies);
}

/* The quantum is such that a group's energy in one pass fits in 62 bits, as does a mesh's until it is
 * collected. Weights are at most 1. */
double rp_quanta_at(const rp_transport_config *config, int64_t primary)
{
    const double share =
        primary < RP_FINE_PRIMARIES ? 0.0 : (double)rp_tally_capacity(config) / RP_MOST_GROUPS;
    const double most =
        (share + 2.0 * RP_LONGEST_STRETCH) * (config->source.most_energy + rp_most_latent_energy(config));
    return ldexp(1.0, 61 - ilogb(most));
}

/* Each slot of the mesh tallies is padded to whole words of marks. */
void rp_build_world(rp_transport *self)
{
    const rp_transport_config *config = self->config;
    const rp_geometry *geometry = &config->geometry;
    rp_device *device = self->run->device;
    const int64_t words = rp_divide_up(config->dose_count, (int64_t)RP_BLOCK_CELLS * RP_MARKS_PER_WORD),
                  cells = words * RP_BLOCK_CELLS * RP_MARKS_PER_WORD;
    rp_device_copies *copies = &self->copies;
    copies->device = device;
    self->world = (rp_world){
        .volumes = upload_volumes(geometry, copies),
        .media = build_media(geometry, config->atomic_models, copies),
        .heavy = {build_heavy_tables(config, RP_PROTON, copies), build_heavy_tables(config, RP_MUON, copies)},
        .kind_count = rp_kind_count(config),
        .children = rp_copy_and_keep(copies, geometry->children, geometry->count - 1, sizeof(int)),
        .cell_media = rp_copy_and_keep(copies, geometry->cell_media, geometry->cell_count, sizeof(int16_t)),
        .edges = rp_copy_and_keep(copies, geometry->edges, geometry->edge_count, sizeof(double)),
        .boxes = upload_boxes(config, copies),
        .hierarchy = geometry->model ? upload_hierarchy(geometry->model, copies) : NULL,
        .scores = rp_copy_and_keep(copies, config->scores, config->score_count, sizeof(rp_exit_score)),
        .meshes = rp_copy_and_keep(copies, config->meshes, config->mesh_count, sizeof(rp_dose_mesh)),
        .companions = rp_copy_and_keep(copies, config->source.companions, config->source.companion_count,
                                       sizeof(rp_primary)),
        .field_maps = upload_field_maps(geometry, copies),
        .score_count = config->score_count,
        .mesh_count = config->mesh_count,
        .bin_count = config->bin_count,
        .seed = config->seed,
        .dose_count = (int)cells,
        .bins = allocate_tallies(device, (int64_t)self->slots * RP_MOST_GROUPS * config->bin_count),
        .doses = allocate_tallies(device, self->slots * cells),
        .dose_marks = rp_keep_on_device(
            copies, device->allocate(device, (size_t)(self->slots * words) * sizeof(uint32_t))),
        .quanta = rp_quanta_at(config, 0),
        .bad_field = rp_keep_on_device(copies, device->allocate(device, sizeof(rp_bad_field))),
        .channel_of_bin = rp_copy_and_keep(copies, config->channel_of_bin, config->bin_count, sizeof(int)),
        .channel_count = config->channel_count,
        .hit_quanta = ldexp(1.0, 60 - ilogb(config->source.most_energy + rp_most_latent_energy(config)))};
    add_fluence_and_biasing(config, copies, &self->world);
}

/* The message names the volume that gave the field, since a volume without one inherits its parent's. */
static void name_bad_field(const rp_geometry *geometry, rp_bad_field bad, rp_error *error)
{
    const rp_volume *volumes = geometry->volumes;
    const rp_expression *functions = volumes[bad.volume].field_functions;
    double field[3];
    int axis = 0, owner = bad.volume;
    for (int i = 0; i < 3; i++) {
        field[i] = rp_evaluate(functions[i], bad.place);
        axis = isnan(field[i]) || fabs(field[i]) > fabs(field[axis]) ? i : axis;
    }
    while (owner > 0 && volumes[volumes[owner].parent].field_functions[axis].code == functions[axis].code)
        owner = volumes[owner].parent;
    rp_fail(error, RP_FAILED,
            "%s.B%c_function(x,y,z) is %s at (%g, %g, %g) m, where a track went. The field must be finite "
            "throughout %s.",
            geometry->configs[owner].name, "xyz"[axis],
            isnan(field[axis]) ? "not a number" : "infinite or too large", bad.place[0], bad.place[1],
            bad.place[2], geometry->configs[bad.volume].name);
}

rp_status rp_check_field(const rp_transport *self)
{
    rp_run *run = self->run;
    rp_bad_field bad;
    run->device->download(run->device, &bad, self->world.bad_field, sizeof bad);
    if (bad.volume > 0)
        name_bad_field(&self->config->geometry, bad, &run->error);
    return rp_comm_agree(run->comm, &run->error);
}

void rp_release_world(rp_transport *self)
{
    rp_device *device = self->run->device;
    release_tallies(device, self->world.bins);
    release_tallies(device, self->world.doses);
    device->release(device, self->world.hits);
    rp_release_device_copies(&self->copies);
}
