/* assembly.c: from the ranks' spools to a snapshot's file, one component at a time. */
#include "btd.h"
#include "plasma/health/health.h"

#include <stdlib.h>

typedef struct {
    const rp_spool *spool;
    int64_t key, count;
    rp_particle_buffer batch;
} stream_reader;

static stream_reader open_stream(const rp_plasma *plasma, const rp_btd *btd, int number, int stream)
{
    stream_reader reader = {plasma->run->spool, rp_stream_key(btd, number, stream),
                            .batch.size = rp_row_size(plasma, btd, stream)};
    reader.count = rp_spool_length(reader.spool, reader.key) / (int64_t)reader.batch.size;
    return reader;
}

static rp_particle_buffer read_rows(void *context, int64_t first, int64_t count)
{
    stream_reader *reader = context;
    const int64_t size = (int64_t)reader->batch.size;
    reader->batch.count = 0;
    if (count > 0)
        rp_spool_read(reader->spool, reader->key, first * size, rp_buffer_extend(&reader->batch, count),
                      count * size);
    return reader->batch;
}

/* The snapshot's grid is declared periodic, so that it has no points beyond its cells. */
static rp_mesh *mesh_of_snapshot(const rp_plasma *plasma, const rp_btd *btd, int number)
{
    const rp_grid *boosted = &plasma->level.mesh->grid;
    const rp_box *cells = &btd->series.region.cells;
    rp_grid grid = {.dims = boosted->dims, .periodic = {true, true, true}};
    for (int axis = 0; axis < 3; axis++) {
        const bool is_z = axis == grid.dims - 1;
        grid.cells[axis] = is_z ? btd->slice_count : cells->hi[axis] - cells->lo[axis];
        grid.spacing[axis] = is_z ? btd->slice_spacing : boosted->spacing[axis];
        grid.lo[axis] = is_z ? btd->snapshots[number].z_lo
                             : boosted->lo[axis] + (double)cells->lo[axis] * grid.spacing[axis];
        grid.hi[axis] = grid.lo[axis] + (double)grid.cells[axis] * grid.spacing[axis];
    }
    rp_grid_cut(&grid, (int64_t[]){0, 0, 0});
    RP_SCOPED double *work = rp_allocate(rp_patch_count(&grid), sizeof *work);
    for (int64_t patch = 0; patch < rp_patch_count(&grid); patch++)
        work[patch] = rp_patch_points(&grid, patch);
    int *owner = rp_partition(&grid, work, plasma->run->comm->size);
    return rp_mesh_create(&grid, 0, owner, plasma->level.mesh->rank);
}

/* Packs one field's terms as particles with one attribute, so that a migration takes them to the owners of
 * their cells. `species` says to which of the cell's sums a term belongs. Terms of missing slices are
 * dropped. */
static void address_terms(const rp_grid *grid, const rp_particle_buffer *rows, int field, int64_t missing,
                          rp_particle_buffer *terms)
{
    const int64_t cells = grid->cells[0] * grid->cells[1] * grid->cells[2];
    terms->count = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const rp_cell_row *row = (const rp_cell_row *)rp_particle_at(rows, i);
        const int64_t cell = row->cell % cells, line = cell / grid->cells[0];
        if (cell < missing * (cells / grid->cells[grid->dims - 1]))
            continue;
        rp_packed_particle *term = rp_buffer_extend(terms, 1);
        *term = (rp_packed_particle){.species = (int32_t)(row->cell / cells)};
        rp_place_particle(term, grid,
                          (int64_t[]){cell % grid->cells[0], line % grid->cells[1], line / grid->cells[1]});
        rp_attributes_of(term)[0] = ((const double *)(row + 1))[field];
    }
}

static void gather_component(const rp_comm *comm, const rp_mesh *mesh, stream_reader *reader, int field,
                             int64_t missing, double *values)
{
    double longest = (double)reader->count;
    /* This reduction also keeps the rounds apart from those of another migration. */
    rp_comm_max_reals(comm, &longest, 1);
    rp_particle_buffer terms = {.size = rp_packed_size(1)};
    rp_migration *migration = rp_migration_create(comm, mesh, terms.size);
    for (int64_t first = 0; first < (int64_t)longest; first += RP_ASSEMBLY_ROWS) {
        const rp_particle_buffer rows =
            read_rows(reader, first, rp_min(RP_ASSEMBLY_ROWS, reader->count - first));
        address_terms(&mesh->grid, &rows, field, missing, &terms);
        rp_migration_start(migration, &terms);
        const rp_particle_buffer *arrived = rp_migration_finish(migration, &(bool){false});
        for (int64_t i = 0; i < arrived->count; i++) {
            const rp_packed_particle *term = rp_particle_at(arrived, i);
            values[term->species * mesh->layout.component_stride +
                   rp_field_index(&mesh->layout, mesh->local_index[term->patch], term->bin[0], term->bin[1],
                                  term->bin[2])] += rp_attributes_of(term)[0];
        }
    }
    rp_migration_destroy(migration);
    free(terms.data);
}

static void dump_fields(const rp_plasma *plasma, const rp_btd *btd, int number, const rp_mesh *mesh,
                        rp_dump *dump)
{
    char filter_text[RP_FILTER_TEXT];
    const rp_method filter = rp_describe_filter(plasma->config, filter_text);
    stream_reader reader = open_stream(plasma, btd, number, RP_FIELD_STREAM);
    for (int field = 0; field < btd->series.field_count; field++) {
        const int64_t length = mesh->layout.component_stride;
        RP_SCOPED double *values = rp_allocate(rp_sums_per_cell(btd) * length, sizeof *values);
        gather_component(plasma->run->comm, mesh, &reader, field,
                         rp_missing_slices(btd, number, plasma->run->step), values);
        for (int64_t i = 0; rp_sums_per_cell(btd) > 1 && i < length; i++)
            values[i] += values[length + i];
        rp_field_spec spec =
            rp_describe_field(plasma->config, &btd->series, &btd->series.fields[field], filter);
        spec.time_offset = 0.0;
        spec.region = NULL;
        rp_dump_field(dump, &spec, values);
    }
    free(reader.batch.data);
}

static rp_status write_snapshot(const rp_plasma *plasma, const rp_btd *btd, int number)
{
    rp_mesh *mesh = mesh_of_snapshot(plasma, btd, number);
    const int64_t missing = rp_missing_slices(btd, number, plasma->run->step);
    rp_dump *dump = rp_open_series_file(plasma, &btd->series, mesh,
                                        (rp_dump_spec){.folder = btd->series.diagnostic.output->path,
                                                       .step = number,
                                                       .time = btd->snapshots[number].time,
                                                       .slices = btd->slice_count,
                                                       .missing_slices = missing});
    dump_fields(plasma, btd, number, mesh, dump);
    for (int plotted = 0; plotted < btd->series.species_count; plotted++) {
        stream_reader reader = open_stream(plasma, btd, number, RP_FIRST_SPECIES_STREAM + plotted);
        rp_dump_particle_list(plasma, &btd->series.species[plotted],
                              &(rp_list_format){.position = plasma->model.attribute_count},
                              &(rp_list_reader){reader.count, read_rows, &reader}, dump);
        free(reader.batch.data);
    }
    const rp_status status = rp_dump_close(dump, &plasma->run->error);
    if (missing > 0 && status == RP_OK && plasma->level.mesh->rank == 0)
        fprintf(plasma->run->log,
                "Note: snapshot %d of %s is incomplete: it lacks the rear %lld of its %lld slices.\n", number,
                btd->series.diagnostic.output->name, (long long)missing, (long long)btd->slice_count);
    rp_mesh_destroy(mesh);
    return status;
}

/* Writes the snapshots that this step finishes, and at the end of the run also the unfinished ones. A
 * checkpoint comes after its step's output, so a restart must not write that step's snapshots again. */
rp_status rp_write_snapshots(const void *self, rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_btd *btd = self;
    const rp_run *run = plasma->run;
    const bool ends = run->step >= config->max_step || run->time >= config->stop_time - 1e-3 * config->dt;
    rp_status status = rp_check_finite(plasma, (rp_kick){0});
    for (int number = 0; number < btd->snapshot_count && status == RP_OK; number++) {
        const int64_t steps_left = btd->snapshots[number].last_step - run->step;
        const bool is_cut_short = ends && steps_left > 0 && rp_is_snapshot_written(btd, number, run->step);
        if ((steps_left == 0 && plasma->has_stepped) || is_cut_short)
            status = write_snapshot(plasma, btd, number);
        for (int stream = 0; steps_left == 0 && stream < rp_stream_count(btd); stream++)
            rp_spool_drop(run->spool, rp_stream_key(btd, number, stream));
    }
    return status;
}
