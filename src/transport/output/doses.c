/* doses.c: a dose mesh, or the geometry on a mesh, as openPMD. Rank 0 holds it as one patch. */
#include "../simulation.h"
#include "rapidity/openpmd.h"
#include "rapidity/physics/navigation.h"

#include <stdlib.h>

enum { ENERGY, DOSE, DOSE_PER_PARTICLE, RELATIVE_ERROR, RECORDS };

/* Only the cells that took energy need their masses. */
static double *weigh_cells(const rp_transport *self, const rp_dose_mesh *scored)
{
    const int64_t count = (int64_t)scored->cells[0] * scored->cells[1] * scored->cells[2];
    bool *is_hit = rp_allocate(count, sizeof *is_hit);
    for (int64_t cell = 0; cell < count; cell++)
        is_hit[cell] = rp_dose_estimate(self, scored->first_bin + cell).mean != 0.0;
    double *masses = rp_weigh_cells(&self->config->geometry, scored, is_hit);
    free(is_hit);
    return masses;
}

static rp_mesh *create_mesh(const rp_dose_mesh *scored, int rank)
{
    rp_grid grid = {.dims = 3, .periodic = {true, true, true}, .patches = {1, 1, 1}};
    for (int i = 0; i < 3; i++) {
        grid.cells[i] = grid.patch_size[i] = scored->cells[i];
        grid.spacing[i] = 1.0 / scored->inverse_spacing[i];
        grid.lo[i] = scored->lo[i];
        grid.hi[i] = scored->lo[i] + scored->cells[i] * grid.spacing[i];
    }
    return rp_mesh_create(&grid, 0, rp_allocate(1, sizeof(int)), rank);
}

static double value_of(int record, rp_estimate energy, double mass, double shot)
{
    if (record == RELATIVE_ERROR)
        return energy.mean > 0.0 ? energy.error / energy.mean : 0.0;
    const double joules = RP_MEV * energy.mean * (record == DOSE_PER_PARTICLE ? 1.0 : shot);
    return record == ENERGY ? joules : mass > 0.0 ? joules / mass : 0.0;
}

static rp_estimate largest_energy(const rp_transport *self, const rp_dose_mesh *mesh)
{
    rp_estimate largest = {0.0, 0.0};
    for (int64_t cell = 0; cell < (int64_t)mesh->cells[0] * mesh->cells[1] * mesh->cells[2]; cell++) {
        const rp_estimate energy = rp_dose_estimate(self, mesh->first_bin + cell);
        largest = energy.mean > largest.mean ? energy : largest;
    }
    return largest;
}

rp_status rp_write_doses(const rp_transport *self, int output)
{
    static const rp_field_spec records[RECORDS] = {
        {"energy", .dimension = {.length = 2, .mass = 1, .time = -2}},
        {"dose", .dimension = {.length = 2, .time = -2}},
        {"dose_per_particle", .dimension = {.length = 2, .time = -2}},
        {.record = "relative_error"}};
    const rp_transport_config *config = self->config;
    const rp_dose_mesh *scored = &config->meshes[config->details[output].index];
    rp_mesh *mesh = create_mesh(scored, self->run->comm->rank);
    const rp_box cells = mesh->patch_count ? rp_patch_box(&mesh->grid, 0) : (rp_box){{0}, {0}};
    double *masses = mesh->patch_count ? weigh_cells(self, scored) : NULL;
    double *values = rp_allocate(mesh->layout.component_stride, sizeof *values);
    const rp_dump_spec spec = {config->outputs[output].path, config->details[output].min_digits,
                               config->author, .dt = 1.0};
    rp_dump *dump = rp_dump_open(self->run->comm, mesh, &spec);
    for (int record = 0; record < RECORDS; record++) {
        int64_t cell = 0;
        RP_EACH_POINT(point, cells) {
            values[rp_field_index(&mesh->layout, 0, (int)point[0], (int)point[1], (int)point[2])] =
                value_of(record, rp_dose_estimate(self, scored->first_bin + cell),
                         masses ? masses[cell] : 0.0, rp_shot_weight(self));
            cell++;
        }
        rp_dump_field(dump, &records[record], values);
    }
    rp_note_few_events(self, output, largest_energy(self, scored));
    const rp_status status = rp_dump_close(dump, &self->run->error);
    free(values);
    free(masses);
    rp_mesh_destroy(mesh);
    return status;
}

/* The direction decides on a surface, so it lies along none of the usual ones. */
static rp_track track_in_cell(const rp_world *world, const rp_dose_mesh *mesh, const int64_t cell[3])
{
    rp_track track = {.direction = {2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0}};
    for (int i = 0; i < 3; i++)
        track.position[i] = mesh->lo[i] + ((double)cell[i] + 0.5) / mesh->inverse_spacing[i];
    rp_locate(world, &track);
    return track;
}

rp_status rp_write_geometry(const rp_transport *self, int output)
{
    static const rp_field_spec records[] = {{"density", .dimension = {.length = -3, .mass = 1}},
                                            {.record = "volume"}};
    const rp_transport_config *config = self->config;
    const rp_score_output *details = &config->details[output];
    const rp_world world = rp_host_world(&config->geometry);
    rp_mesh *mesh = create_mesh(&details->mesh, self->run->comm->rank);
    const rp_box cells = mesh->patch_count ? rp_patch_box(&mesh->grid, 0) : (rp_box){{0}, {0}};
    double *values = rp_allocate(mesh->layout.component_stride, sizeof *values);
    const rp_dump_spec spec = {config->outputs[output].path, details->min_digits, config->author, .dt = 1.0};
    rp_dump *dump = rp_dump_open(self->run->comm, mesh, &spec);
    for (int record = 0; record < RP_LENGTH(records); record++) {
        RP_EACH_POINT(point, cells) {
            const rp_track track = track_in_cell(&world, &details->mesh, point);
            values[rp_field_index(&mesh->layout, 0, (int)point[0], (int)point[1], (int)point[2])] =
                record == 0 ? config->geometry.media[track.medium].material->density : track.volume;
        }
        rp_dump_field(dump, &records[record], values);
    }
    const rp_status status = rp_dump_close(dump, &self->run->error);
    free(values);
    rp_mesh_destroy(mesh);
    return status;
}
