/* doses.c: dose, fluence or the geometry on a mesh, as openPMD. Rank 0 holds it as one patch. */
#include "../simulation.h"
#include "rapidity/openpmd.h"
#include "rapidity/physics/navigation.h"

#include <stdlib.h>

#define GRAY                                                                                                 \
    {                                                                                                        \
        .length = 2, .time = -2                                                                              \
    }

/* Only the cells that took energy need their masses. */
static double *weigh_cells(const rp_transport *self, const rp_dose_mesh *scored)
{
    const int64_t count = rp_cells_of(scored);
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

/* The rank without the patch has no cells. */
typedef struct {
    rp_mesh *mesh;
    rp_box cells;
    double *values; /* [record][the layout's stride] */
} canvas;

static canvas create_canvas(const rp_transport *self, const rp_dose_mesh *scored, int records)
{
    rp_mesh *mesh = create_mesh(scored, self->run->comm->rank);
    return (canvas){mesh, mesh->patch_count ? rp_patch_box(&mesh->grid, 0) : (rp_box){{0}, {0}},
                    rp_allocate(records * mesh->layout.component_stride, sizeof(double))};
}

static double *value_at(const canvas *own, int record, const int64_t point[3])
{
    const rp_layout *layout = &own->mesh->layout;
    return &own->values[record * layout->component_stride +
                        rp_field_index(layout, 0, (int)point[0], (int)point[1], (int)point[2])];
}

static rp_dump *open_dump(const rp_transport *self, int output, const canvas *own)
{
    const rp_transport_config *config = self->config;
    const rp_dump_spec spec = {config->outputs[output].path, config->details[output].min_digits,
                               config->author, .dt = 1.0};
    return rp_dump_open(self->run->comm, own->mesh, &spec);
}

/* Destroys the canvas too. */
static rp_status close_dump(const rp_transport *self, rp_dump *dump, canvas *own)
{
    const rp_status status = rp_dump_close(dump, &self->run->error);
    free(own->values);
    rp_mesh_destroy(own->mesh);
    return status;
}

static rp_estimate largest_tally(const rp_transport *self, int first_bin, int64_t count)
{
    rp_estimate largest = {0.0, 0.0};
    for (int cell = 0; cell < count; cell++) {
        const rp_estimate tally = rp_dose_estimate(self, first_bin + cell);
        largest = tally.mean > largest.mean ? tally : largest;
    }
    return largest;
}

/* A record is a tally times a scale, and over the cell's mass if there are masses. Without a scale it is the
 * tally's relative error. */
typedef struct {
    rp_field_spec spec;
    int first_bin;
    double scale;
    const double *masses;
} scored_record;

static double value_of(const rp_transport *self, const scored_record *own, int cell)
{
    const rp_estimate tally = rp_dose_estimate(self, own->first_bin + cell);
    if (own->scale == 0.0)
        return tally.mean > 0.0 ? tally.error / tally.mean : 0.0;
    const double mass = own->masses ? own->masses[cell] : 1.0;
    return mass > 0.0 ? own->scale * tally.mean / mass : 0.0;
}

static rp_status write_records(const rp_transport *self, int output, const rp_dose_mesh *scored,
                               const scored_record *records, int count)
{
    canvas sheet = create_canvas(self, scored, 1);
    rp_dump *dump = open_dump(self, output, &sheet);
    for (const scored_record *own = records; own < records + count; own++) {
        int cell = 0;
        RP_EACH_POINT(point, sheet.cells)
            *value_at(&sheet, 0, point) = value_of(self, own, cell++);
        rp_dump_field(dump, &own->spec, sheet.values);
    }
    rp_note_few_events(self, output, largest_tally(self, scored->first_bin, rp_cells_of(scored)));
    return close_dump(self, dump, &sheet);
}

rp_status rp_write_doses(const rp_transport *self, int output)
{
    const rp_dose_mesh *mesh = &self->config->meshes[self->config->details[output].index];
    double *masses = self->run->comm->rank == 0 ? weigh_cells(self, mesh) : NULL;
    const double per_shot = RP_MEV * rp_shot_weight(self);
    const scored_record records[] = {
        {{"energy", .dimension = {.length = 2, .mass = 1, .time = -2}}, mesh->first_bin, per_shot, NULL},
        {{"dose", .dimension = GRAY}, mesh->first_bin, per_shot, masses},
        {{"dose_per_particle", .dimension = GRAY}, mesh->first_bin, RP_MEV, masses},
        {{.record = "relative_error"}, mesh->first_bin, 0.0, NULL}};
    const rp_status status = write_records(self, output, mesh, records, RP_LENGTH(records));
    free(masses);
    return status;
}

rp_status rp_write_fluences(const rp_transport *self, int output)
{
    const rp_dose_mesh *mesh = &self->config->fluence_meshes[self->config->details[output].index];
    const double *inverse = mesh->inverse_spacing, shot = rp_shot_weight(self);
    const double per_area = rp_diagonal_of(mesh) * inverse[0] * inverse[1] * inverse[2];
    const int fluence = mesh->first_bin, kerma = fluence + (int)rp_cells_of(mesh);
    const scored_record records[] = {
        {{"fluence", .dimension = {.length = -2}}, fluence, shot * per_area / RP_COUNT_SCALE, NULL},
        {{"fluence_per_particle", .dimension = {.length = -2}}, fluence, per_area / RP_COUNT_SCALE, NULL},
        {{.record = "fluence_relative_error"}, fluence, 0.0, NULL},
        {{"kerma", .dimension = GRAY}, kerma, shot * per_area * RP_MEV, NULL},
        {{"kerma_per_particle", .dimension = GRAY}, kerma, per_area * RP_MEV, NULL},
        {{.record = "kerma_relative_error"}, kerma, 0.0, NULL}};
    return write_records(self, output, mesh, records, RP_LENGTH(records));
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
    canvas sheet = create_canvas(self, &details->mesh, RP_LENGTH(records));
    RP_EACH_POINT(point, sheet.cells) {
        const rp_track track = track_in_cell(&world, &details->mesh, point);
        *value_at(&sheet, 0, point) = config->geometry.media[track.medium].material->density;
        *value_at(&sheet, 1, point) = track.volume;
    }
    rp_dump *dump = open_dump(self, output, &sheet);
    for (int record = 0; record < RP_LENGTH(records); record++)
        rp_dump_field(dump, &records[record], sheet.values + record * sheet.mesh->layout.component_stride);
    return close_dump(self, dump, &sheet);
}
