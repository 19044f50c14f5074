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

static rp_medium *build_media(const rp_geometry *geometry, rp_atomic_models models, rp_device *device)
{
    rp_medium *media = rp_allocate(geometry->medium_count, sizeof *media);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < geometry->medium_count; i++) {
        rp_tabulate_medium(&geometry->media[i], &media[i]);
        rp_tabulate_atoms(&geometry->media[i], models, &media[i]);
    }
    rp_join_media(geometry->media, geometry->medium_count, media);
    rp_medium *copy = rp_copy_to_device(device, media, geometry->medium_count, sizeof *media);
    free(media);
    return copy;
}

static rp_heavy_tables *build_heavy_tables(const rp_transport_config *config, rp_particle_kind kind,
                                           rp_device *device)
{
    const rp_geometry *geometry = &config->geometry;
    if (kind == RP_PROTON ? !config->source.has_kind[RP_PROTON] : !rp_has_muons(config))
        return NULL;
    rp_heavy_tables *tables = rp_allocate(geometry->medium_count, sizeof *tables);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < geometry->medium_count; i++)
        rp_tabulate_heavy(&geometry->media[i], kind, &tables[i]);
    rp_heavy_tables *copy = rp_copy_to_device(device, tables, geometry->medium_count, sizeof *tables);
    free(tables);
    return copy;
}

static rp_volume *upload_volumes(const rp_geometry *geometry, rp_device *device)
{
    rp_volume *volumes = rp_allocate(geometry->count, sizeof *volumes);
    for (int index = 0; index < geometry->count; index++) {
        volumes[index] = geometry->volumes[index];
        for (rp_expression *function = volumes[index].field_functions;
             function < volumes[index].field_functions + 3; function++)
            function->code =
                rp_copy_to_device(device, function->code, function->length, sizeof *function->code);
    }
    rp_volume *copy = rp_copy_to_device(device, volumes, geometry->count, sizeof *volumes);
    free(volumes);
    return copy;
}

static rp_plain_box *upload_boxes(const rp_transport_config *config, rp_device *device)
{
    rp_plain_box *boxes = rp_allocate(config->bin_count, sizeof *boxes);
    rp_find_plain_boxes(&config->geometry, boxes);
    rp_plain_box *copy = rp_copy_to_device(device, boxes, config->bin_count, sizeof *boxes);
    free(boxes);
    return copy;
}

static rp_field_map *upload_field_maps(const rp_geometry *geometry, rp_device *device)
{
    const int count = 3 * geometry->field_map_count;
    rp_field_map *maps = rp_allocate(count, sizeof *maps);
    for (int i = 0; i < count; i++) {
        maps[i] = geometry->field_maps[i];
        maps[i].values = rp_copy_to_device(device, maps[i].values, rp_points_of(&maps[i]), sizeof(float));
    }
    rp_field_map *copy = rp_copy_to_device(device, maps, count, sizeof *maps);
    free(maps);
    return copy;
}

static void add_fluence_and_biasing(const rp_transport_config *config, rp_device *device, rp_world *world)
{
    float log_kermas[RP_ENERGY_ROWS] = {0.0F};
    if (config->fluence_count > 0)
        rp_tabulate_kerma(&config->air, log_kermas);
    world->log_kermas = rp_copy_to_device(device, log_kermas, RP_ENERGY_ROWS, sizeof *log_kermas);
    world->fluence_count = config->fluence_count;
    world->fluence_meshes =
        rp_copy_to_device(device, config->fluence_meshes, config->fluence_count, sizeof(rp_dose_mesh));
    world->biasing = config->biasing;
    rp_expression *importance = &world->biasing.importance;
    importance->code =
        rp_copy_to_device(device, importance->code, importance->length, sizeof *importance->code);
}

static rp_hierarchy *upload_hierarchy(const rp_model *model, rp_device *device)
{
    const rp_hierarchy hierarchy = {
        rp_copy_to_device(device, model->terms, model->term_count, sizeof(rp_term)),
        rp_copy_to_device(device, model->bodies, model->body_count, sizeof(rp_body)),
        rp_copy_to_device(device, model->polyhedra, model->polyhedron_count, sizeof(rp_polyhedron)),
        rp_copy_to_device(device, model->branches, model->branch_count, sizeof(rp_branch)),
        rp_copy_to_device(device, model->rotations, model->rotation_count, sizeof(rp_rotation)),
        rp_copy_to_device(device, model->placements, model->placement_count, sizeof(rp_placement))};
    return rp_copy_to_device(device, &hierarchy, 1, sizeof hierarchy);
}

static void release_hierarchy(const rp_hierarchy *on_device, rp_device *device)
{
    rp_hierarchy own;
    device->download(device, &own, on_device, sizeof own);
    const void *const arrays[] = {own.terms,     own.bodies,     own.polyhedra, own.branches,
                                  own.rotations, own.placements, on_device};
    for (int i = 0; i < RP_LENGTH(arrays); i++)
        device->release(device, (void *)arrays[i]);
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
    self->world = (rp_world){
        .volumes = upload_volumes(geometry, device),
        .media = build_media(geometry, config->atomic_models, device),
        .heavy = {build_heavy_tables(config, RP_PROTON, device), build_heavy_tables(config, RP_MUON, device)},
        .kind_count = rp_kind_count(config),
        .children = rp_copy_to_device(device, geometry->children, geometry->count - 1, sizeof(int)),
        .cell_media = rp_copy_to_device(device, geometry->cell_media, geometry->cell_count, sizeof(int16_t)),
        .edges = rp_copy_to_device(device, geometry->edges, geometry->edge_count, sizeof(double)),
        .boxes = upload_boxes(config, device),
        .hierarchy = geometry->model ? upload_hierarchy(geometry->model, device) : NULL,
        .scores = rp_copy_to_device(device, config->scores, config->score_count, sizeof(rp_exit_score)),
        .meshes = rp_copy_to_device(device, config->meshes, config->mesh_count, sizeof(rp_dose_mesh)),
        .companions = rp_copy_to_device(device, config->source.companions, config->source.companion_count,
                                        sizeof(rp_primary)),
        .field_maps = upload_field_maps(geometry, device),
        .score_count = config->score_count,
        .mesh_count = config->mesh_count,
        .bin_count = config->bin_count,
        .seed = config->seed,
        .dose_count = (int)cells,
        .bins = allocate_tallies(device, (int64_t)self->slots * RP_MOST_GROUPS * config->bin_count),
        .doses = allocate_tallies(device, self->slots * cells),
        .dose_marks = device->allocate(device, (size_t)(self->slots * words) * sizeof(uint32_t)),
        .quanta = rp_quanta_at(config, 0),
        .bad_field = device->allocate(device, sizeof(rp_bad_field)),
        .channel_of_bin = rp_copy_to_device(device, config->channel_of_bin, config->bin_count, sizeof(int)),
        .channel_count = config->channel_count,
        .hit_quanta = ldexp(1.0, 60 - ilogb(config->source.most_energy + rp_most_latent_energy(config)))};
    add_fluence_and_biasing(config, device, &self->world);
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
    const rp_world *world = &self->world;
    for (int index = 0; world->volumes && index < self->config->geometry.count; index++) {
        rp_volume volume;
        device->download(device, &volume, &world->volumes[index], sizeof volume);
        for (int i = 0; i < 3; i++)
            device->release(device, (void *)volume.field_functions[i].code);
    }
    for (int i = 0; world->field_maps && i < 3 * self->config->geometry.field_map_count; i++) {
        rp_field_map map;
        device->download(device, &map, &world->field_maps[i], sizeof map);
        device->release(device, map.values);
    }
    if (world->hierarchy)
        release_hierarchy(world->hierarchy, device);
    release_tallies(device, world->bins);
    release_tallies(device, world->doses);
    const void *const arrays[] = {world->volumes,
                                  world->hits,
                                  world->media,
                                  world->children,
                                  world->cell_media,
                                  world->edges,
                                  world->scores,
                                  world->meshes,
                                  world->dose_marks,
                                  world->channel_of_bin,
                                  world->bad_field,
                                  world->companions,
                                  world->heavy[0],
                                  world->heavy[1],
                                  world->field_maps,
                                  world->fluence_meshes,
                                  world->log_kermas,
                                  world->boxes,
                                  world->biasing.importance.code};
    for (int i = 0; i < RP_LENGTH(arrays); i++)
        device->release(device, (void *)arrays[i]);
}
