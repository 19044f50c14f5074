/* doses.c: dose, fluence or the geometry on a mesh, as openPMD. Each rank writes a slab of it. */
#include "../simulation.h"
#include "rapidity/physics/transport/navigation.h"

#include <stdlib.h>

enum { BINS_PER_ROUND = 1 << 16 };

static const rp_dimension gray = {.length = 2, .time = -2}, joule = {.length = 2, .mass = 1, .time = -2};

/* A mesh gets a note if this fraction of its cells has a relative error above the usable one. */
static const double usable_error = 0.2, noted_share = 0.05;

static rp_bin_walk walk_over(const rp_transport *self, const rp_dose_mesh *scored)
{
    return (rp_bin_walk){self, scored->first_bin, .mesh = scored};
}

/* Only the cells that took energy need their masses, and each rank weighs those whose sums it holds. */
static double *weigh_cells(const rp_transport *self, const rp_dose_mesh *scored)
{
    RP_SCOPED bool *is_hit = rp_allocate(rp_cells_of(scored), sizeof *is_hit);
    for (rp_bin_walk walk = walk_over(self, scored); rp_next_scored_bin(&walk);)
        is_hit[walk.cell] = true;
    return rp_weigh_cells(&self->config->geometry, scored, is_hit);
}

static rp_mesh *create_mesh(const rp_dose_mesh *scored, const rp_comm *comm)
{
    rp_grid grid = {.dims = 3, .periodic = {true, true, true}, .patches = {1, 1, 1}};
    for (int i = 0; i < 3; i++) {
        grid.cells[i] = grid.patch_size[i] = scored->cells[i];
        grid.spacing[i] = 1.0 / scored->inverse_spacing[i];
        grid.lo[i] = scored->lo[i];
        grid.hi[i] = scored->lo[i] + scored->cells[i] * grid.spacing[i];
    }
    grid.patch_size[2] = (int)rp_divide_up(scored->cells[2], comm->size);
    const int slabs = (int)rp_divide_up(scored->cells[2], grid.patch_size[2]);
    grid.patches[2] = slabs;
    int *owner = rp_allocate(slabs, sizeof *owner);
    for (int slab = 0; slab < slabs; slab++)
        owner[slab] = slab;
    return rp_mesh_create(&grid, 0, owner, comm->rank);
}

/* This rank's slab of a mesh, which may have no cells. */
typedef struct {
    rp_mesh *mesh;
    rp_box cells;
    double *values; /* [record][the layout's stride] */
} output_slab;

static output_slab create_slab(const rp_transport *self, const rp_dose_mesh *scored, int records)
{
    rp_mesh *mesh = create_mesh(scored, self->run->comm);
    return (output_slab){mesh,
                         mesh->patch_count ? rp_patch_box(&mesh->grid, mesh->patches[0]) : (rp_box){{0}, {0}},
                         rp_allocate(records * mesh->layout.component_stride, sizeof(double))};
}

static double *value_at(const output_slab *own, int record, const int64_t point[3])
{
    const rp_layout *layout = &own->mesh->layout;
    return &own->values[record * layout->component_stride +
                        rp_field_index(layout, 0, (int)point[0], (int)point[1],
                                       (int)(point[2] - own->cells.lo[2]))];
}

/* Closes the dump, and destroys the slab. */
static rp_status close_dump(const rp_transport *self, rp_dump *dump, output_slab *own)
{
    const rp_status status = rp_dump_close(dump, &self->run->error);
    free(own->values);
    rp_mesh_destroy(own->mesh);
    return status;
}

typedef struct {
    rp_estimate tally;
    int64_t cell[3];
} peak;

static void split_cell(const rp_dose_mesh *scored, int64_t number, int64_t cell[3])
{
    for (int i = 0; i < 3; number /= scored->cells[i++])
        cell[i] = number % scored->cells[i];
}

static double centre_of(const rp_dose_mesh *scored, const int64_t cell[3], int axis)
{
    return scored->lo[axis] + ((double)cell[axis] + 0.5) / scored->inverse_spacing[axis];
}

/* On a surface the direction decides the volume, so it is chosen parallel to no likely face. */
static rp_track track_in_cell(const rp_world *world, const rp_dose_mesh *mesh, const int64_t cell[3])
{
    rp_track track = {.direction = {2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0}};
    for (int i = 0; i < 3; i++)
        track.position[i] = centre_of(mesh, cell, i);
    rp_locate(world, &track);
    return track;
}

/* Collective. Among equal tallies, the peak is that with the largest error, and then the first cell. */
static peak find_peak(const rp_transport *self, const rp_dose_mesh *scored)
{
    double own = 0.0, ties[2] = {0.0, 0.0}; /* the error, and the cells from this one to the end */
    for (rp_bin_walk walk = walk_over(self, scored); rp_next_scored_bin(&walk);) {
        if (walk.tally.mean > own)
            ties[0] = ties[1] = 0.0;
        own = fmax(own, walk.tally.mean);
        if (walk.tally.mean == own) {
            ties[0] = fmax(ties[0], walk.tally.error);
            ties[1] = fmax(ties[1], (double)(rp_cells_of(scored) - walk.cell));
        }
    }
    peak top = {.tally.mean = own};
    rp_comm_max_reals(self->run->comm, &top.tally.mean, 1);
    if (own < top.tally.mean)
        ties[0] = ties[1] = 0.0;
    rp_comm_max_reals(self->run->comm, ties, 2);
    top.tally.error = ties[0];
    split_cell(scored, rp_cells_of(scored) - (int64_t)ties[1], top.cell);
    return top;
}

/* Collective. `errors` holds relative errors. */
static void note_poor_cells(const rp_transport *self, int output, const rp_dose_mesh *scored, const peak *top,
                            const output_slab *errors)
{
    const rp_comm *comm = self->run->comm;
    int64_t count = 0;
    double own = -INFINITY, first = -INFINITY; /* the nearest one's distance and number, both negated */
    RP_EACH_POINT(point, errors->cells) {
        if (*value_at(errors, 0, point) <= usable_error)
            continue;
        count++;
        double nearness = 0.0;
        for (int i = 0; i < 3; i++)
            nearness -= fabs((double)(point[i] - top->cell[i])) / scored->inverse_spacing[i];
        if (nearness > own) {
            own = nearness;
            first = -(double)(point[0] + scored->cells[0] * (point[1] + scored->cells[1] * point[2]));
        }
    }
    double nearest = own;
    rp_comm_sum_integers(comm, &count, 1);
    rp_comm_max_reals(comm, &nearest, 1);
    first = own == nearest ? first : -INFINITY;
    rp_comm_max_reals(comm, &first, 1);
    if (comm->rank != 0 || (double)count < noted_share * (double)rp_cells_of(scored))
        return;
    int64_t cell[3];
    split_cell(scored, (int64_t)-first, cell);
    fprintf(
        self->run->log,
        "Note: %lld of the %lld cells of %s have no track or an error above %.0f%%, so their values are no "
        "measurement. The nearest to its peak is at (%g, %g, %g) m. Run more primaries, take larger cells, "
        "or let transport.importance(x,y,z) grow towards them.\n",
        (long long)count, (long long)rp_cells_of(scored), self->config->outputs[output].name,
        100.0 * usable_error, centre_of(scored, cell, 0), centre_of(scored, cell, 1),
        centre_of(scored, cell, 2));
}

/* Collective. Returns 1 for each plane across the axis that has a usable cell. Release it with free. */
static double *find_usable_planes(const rp_transport *self, const rp_dose_mesh *scored, int axis)
{
    double *is_usable = rp_allocate(scored->cells[axis], sizeof *is_usable);
    for (rp_bin_walk walk = walk_over(self, scored); rp_next_scored_bin(&walk);) {
        int64_t cell[3];
        split_cell(scored, walk.cell, cell);
        if (walk.tally.error <= usable_error * walk.tally.mean)
            is_usable[cell[axis]] = 1.0;
    }
    rp_comm_max_reals(self->run->comm, is_usable, scored->cells[axis]);
    return is_usable;
}

/* Collective. A dose is rightly near 0 beside a beam, beyond the range of charged particles, and in a gas. So
 * only whole planes of dense matter are judged, which lie behind the peak of a source of photons. */
static void note_poor_planes(const rp_transport *self, int output, const rp_dose_mesh *scored,
                             const peak *top)
{
    const double least_density = 100.0; /* kg/m^3 */
    const rp_source_config *source = &self->config->source;
    const double *direction = source->listed ? source->listed->direction : source->axes[2];
    int axis = 2;
    for (int i = 0; i < 2; i++)
        axis = fabs(direction[i]) > fabs(direction[axis]) ? i : axis;
    double *is_usable = find_usable_planes(self, scored, axis), start = 0.0;
    const rp_world world = rp_host_world(&self->config->geometry);
    int count = 0;
    for (peak at = *top; at.cell[axis] >= 0 && at.cell[axis] < scored->cells[axis];
         at.cell[axis] += direction[axis] < 0.0 ? -1 : 1) {
        const int medium = track_in_cell(&world, scored, at.cell).medium;
        if (is_usable[at.cell[axis]] == 0.0 &&
            self->config->geometry.media[medium].material->density > least_density && count++ == 0)
            start = centre_of(scored, at.cell, axis);
    }
    free(is_usable);
    if (self->run->comm->rank == 0 && count >= noted_share * scored->cells[axis])
        fprintf(
            self->run->log,
            "Note: in %d of the %d planes of %s, from %c = %g m on, no cell has an error below %.0f%%, so "
            "their doses are no measurement. Run more primaries, take larger cells, or let "
            "transport.importance(x,y,z) grow towards them.\n",
            count, scored->cells[axis], self->config->outputs[output].name, "xyz"[axis], start,
            100.0 * usable_error);
}

/* A record is a tally times `scale`, divided by the cell's mass if there are masses. With a scale of 0 it is
 * the tally's relative error. */
typedef struct {
    rp_field_spec spec;
    int first_bin;
    double scale;
    const double *masses;
    double if_empty; /* the value of a cell without a tally */
} scored_record;

static double value_of(const scored_record *own, int64_t cell, rp_estimate tally)
{
    if (own->scale == 0.0)
        return tally.mean > 0.0 ? tally.error / tally.mean : own->if_empty;
    const double mass = own->masses ? own->masses[cell] : 1.0;
    return mass > 0.0 ? own->scale * tally.mean / mass : 0.0;
}

/* Collective. Sends a record's values to the ranks that write them. Cells without a tally are left alone. */
static void fill_slab(const rp_transport *self, const rp_dose_mesh *scored, const scored_record *own,
                      output_slab *own_slab)
{
    const int64_t slab_cells =
        (int64_t)scored->cells[0] * scored->cells[1] * own_slab->mesh->grid.patch_size[2];
    double *slab = value_at(own_slab, 0, own_slab->cells.lo);
    struct cell_value {
        int64_t cell; /* in its slab */
        double value;
    } *sent = rp_allocate_aligned(BINS_PER_ROUND, sizeof *sent);
    RP_SCOPED int *ranks = rp_allocate(BINS_PER_ROUND, sizeof *ranks);
    rp_bin_walk walk = {self, own->first_bin, .mesh = scored};
    for (bool has_bin = rp_next_scored_bin(&walk); rp_comm_any(self->run->comm, has_bin);) {
        int64_t count = 0;
        for (; has_bin && count < BINS_PER_ROUND; has_bin = rp_next_scored_bin(&walk)) {
            ranks[count] = (int)(walk.cell / slab_cells);
            sent[count++] = (struct cell_value){walk.cell % slab_cells, value_of(own, walk.cell, walk.tally)};
        }
        RP_SCOPED struct cell_value *arrived =
            rp_comm_deliver(self->run->comm, sent, ranks, sizeof *sent, &count);
        for (int64_t i = 0; i < count; i++)
            slab[arrived[i].cell] = arrived[i].value;
    }
    free(sent);
}

/* The last record is a relative error. */
static rp_status write_records(const rp_transport *self, int output, const rp_dose_mesh *scored,
                               const scored_record *records, int count)
{
    output_slab own_slab = create_slab(self, scored, 1);
    rp_dump *dump = rp_open_score_dump(self, output, own_slab.mesh);
    for (const scored_record *own = records; own < records + count; own++) {
        if (own > records && own->first_bin != own[-1].first_bin) { /* else the same cells are rewritten */
            free(own_slab.values);
            own_slab.values = rp_allocate(own_slab.mesh->layout.component_stride, sizeof(double));
        }
        if (own->if_empty != 0.0)
            RP_EACH_POINT(point, own_slab.cells)
                *value_at(&own_slab, 0, point) = own->if_empty;
        fill_slab(self, scored, own, &own_slab);
        rp_dump_field(dump, &own->spec, own_slab.values);
    }
    const peak top = find_peak(self, scored);
    if (top.tally.mean == 0.0 || top.tally.error > usable_error * top.tally.mean)
        rp_note_few_events(self, output, top.tally);
    else if (self->config->details[output].kind == RP_OUT_FLUENCE)
        note_poor_cells(self, output, scored, &top, &own_slab);
    else if (self->config->source.has_kind[RP_PHOTON])
        note_poor_planes(self, output, scored, &top);
    return close_dump(self, dump, &own_slab);
}

rp_status rp_write_doses(const rp_transport *self, int output)
{
    const rp_dose_mesh *mesh = &self->config->meshes[self->config->details[output].index];
    RP_SCOPED double *masses = weigh_cells(self, mesh);
    const double per_shot = RP_MEV * rp_shot_weight(self);
    const scored_record records[] = {
        {{"energy", .dimension = joule}, mesh->first_bin, .scale = per_shot},
        {{"dose", .dimension = gray}, mesh->first_bin, per_shot, .masses = masses},
        {{"dose_per_particle", .dimension = gray}, mesh->first_bin, RP_MEV, .masses = masses},
        {{.record = "relative_error"}, mesh->first_bin, .if_empty = 0.0}};
    return write_records(self, output, mesh, records, RP_LENGTH(records));
}

rp_status rp_write_fluences(const rp_transport *self, int output)
{
    const rp_dose_mesh *mesh = &self->config->fluence_meshes[self->config->details[output].index];
    const double *inverse = mesh->inverse_spacing, shot = rp_shot_weight(self);
    const double per_area = rp_diagonal_of(mesh) * inverse[0] * inverse[1] * inverse[2];
    const int fluence = mesh->first_bin, kerma = fluence + (int)rp_cells_of(mesh);
    const scored_record records[] = {
        {{"fluence", .dimension = {.length = -2}}, fluence, .scale = shot * per_area / RP_COUNT_SCALE},
        {{"fluence_per_particle", .dimension = {.length = -2}}, fluence, .scale = per_area / RP_COUNT_SCALE},
        {{.record = "fluence_relative_error"}, fluence, .if_empty = 1.0},
        {{"kerma", .dimension = gray}, kerma, .scale = shot * per_area * RP_MEV},
        {{"kerma_per_particle", .dimension = gray}, kerma, .scale = per_area * RP_MEV},
        {{.record = "kerma_relative_error"}, kerma, .if_empty = 1.0}};
    return write_records(self, output, mesh, records, RP_LENGTH(records));
}

rp_status rp_write_geometry(const rp_transport *self, int output)
{
    static const rp_field_spec records[] = {{"density", .dimension = {.length = -3, .mass = 1}},
                                            {.record = "volume"}};
    const rp_transport_config *config = self->config;
    const rp_score_output *details = &config->details[output];
    const rp_world world = rp_host_world(&config->geometry);
    output_slab own_slab = create_slab(self, &details->mesh, RP_LENGTH(records));
    RP_EACH_POINT(point, own_slab.cells) {
        const rp_track track = track_in_cell(&world, &details->mesh, point);
        *value_at(&own_slab, 0, point) = config->geometry.media[track.medium].material->density;
        *value_at(&own_slab, 1, point) = track.volume;
    }
    rp_dump *dump = rp_open_score_dump(self, output, own_slab.mesh);
    for (int record = 0; record < RP_LENGTH(records); record++)
        rp_dump_field(dump, &records[record],
                      own_slab.values + record * own_slab.mesh->layout.component_stride);
    return close_dump(self, dump, &own_slab);
}
