/* particle_rows.c: turning packed particles into the columns of a dump. */
#include "parts.h"

#include "rapidity/constants.h"
#include "rapidity/physics/pic/probe.h"
#include "rapidity/threads.h"

#include <stdlib.h>
#include <string.h>

static rp_species_spec describe_species(const rp_plasma *plasma, const rp_plotted_species *plotted)
{
    static const char *const pushers[] = {
        [RP_PUSH_BORIS] = "Boris", [RP_PUSH_VAY] = "Vay", [RP_PUSH_HIGUERA_CARY] = "other"};
    static const char *const gathers[] = {[RP_GATHER_GALERKIN] = "energyConserving",
                                          [RP_GATHER_STAGGERED] = "uniform",
                                          [RP_GATHER_NODAL] = "momentumConserving"};
    const rp_plasma_config *config = plasma->config;
    const rp_species_config *species = &config->species[plotted->species];
    const char *deposition = config->spectral.has_vay_deposit ? "other" : "Esirkepov";
    if (config->deposit == RP_DEPOSIT_DIRECT)
        deposition = "directMorseNielson";
    rp_species_spec spec = {.name = species->name,
                            .charge = species->charge,
                            .mass = species->massless ? 0.0 : species->mass,
                            .shape = config->order,
                            .deposition =
                                plasma->model.species[plotted->species].deposits ? deposition : "none",
                            .push = species->pushed ? pushers[config->pusher] : "none",
                            .interpolation = gathers[config->gather],
                            .sampled_share = plotted->fraction / (double)plotted->stride,
                            .is_filtered = plotted->filter.length > 0};
    memcpy(spec.wanted, plotted->wanted, sizeof spec.wanted);
    return spec;
}

/* The fields at the particles, under WarpX's names. */
static const rp_extra_column field_columns[] = {
    {"ex", .dimension = {1, 1, -3, -1}}, {"ey", .dimension = {1, 1, -3, -1}},
    {"ez", .dimension = {1, 1, -3, -1}}, {"bx", .dimension = {0, 1, -2, -1}},
    {"by", .dimension = {0, 1, -2, -1}}, {"bz", .dimension = {0, 1, -2, -1}},
    {"phi", .dimension = {2, 1, -3, -1}}};
enum { POTENTIAL = 6 };

static void add_extra(rp_row_writer *writer, const rp_list_column *extra)
{
    writer->extras[writer->spec.extra_count] = extra->column;
    writer->attributes[writer->spec.extra_count++] = extra->attribute;
}

rp_row_writer rp_row_writer_create(const rp_plasma *plasma, const rp_plotted_species *plotted,
                                   const rp_list_format *format)
{
    const rp_list_format plain = {.position = -1};
    format = format ? format : &plain;
    const rp_species_config *species = &plasma->config->species[plotted->species];
    const int most = format->extra_count + species->attribute_count + RP_LENGTH(field_columns);
    rp_row_writer writer = {plasma,
                            plotted,
                            format->position,
                            describe_species(plasma, plotted),
                            rp_allocate(most, sizeof(rp_extra_column)),
                            .attributes = rp_allocate(most, sizeof(int))};
    writer.spec.extras = writer.extras;
    for (int i = 0; i < species->attribute_count; i++) {
        const rp_attribute *attribute = &species->attributes[i];
        add_extra(&writer,
                  &(rp_list_column){.column = {attribute->record, .is_integer = attribute->is_integer},
                                    .attribute = RP_FRACTION + plasma->config->grid.dims + i});
    }
    for (int i = 0; i < format->extra_count; i++)
        add_extra(&writer, &format->extras[i]);
    writer.stored_count = writer.spec.extra_count;
    for (int c = 0; c < RP_LENGTH(field_columns); c++)
        if (plotted->fields[c])
            add_extra(&writer, &(rp_list_column){field_columns[c], c});
    return writer;
}

void rp_row_writer_destroy(const rp_row_writer *writer)
{
    free(writer->extras);
    free(writer->attributes);
    free(writer->columns);
}

/* Finding a patch's box takes divisions, so the last is kept: particles come patch after patch. */
typedef struct {
    int64_t patch;
    rp_box box;
} last_patch;

/* `grid` is the mesh's, passed apart so that its dimension can be a constant. */
RP_HD void find_position(const rp_row_writer *writer, const rp_grid *grid, const rp_packed_particle *particle,
                         last_patch *last, double position[3])
{
    const double *attributes = rp_attributes_of(particle);
    if (writer->position >= 0) {
        memcpy(position, &attributes[writer->position], 3 * sizeof *position);
        return;
    }
    if (particle->patch != last->patch)
        *last =
            (last_patch){particle->patch, rp_patch_box(&writer->plasma->level.mesh->grid, particle->patch)};
    const int64_t *corner = last->box.lo;
    const int64_t bin[3] = {corner[0] + particle->bin[0], corner[1] + particle->bin[1],
                            corner[2] + particle->bin[2]};
    rp_particle_position(grid, writer->plasma->model.order, bin, &attributes[RP_FRACTION], position);
}

void rp_row_position(const rp_row_writer *writer, const rp_packed_particle *particle, double position[3])
{
    find_position(writer, &writer->plasma->level.mesh->grid, particle, &(last_patch){.patch = -1}, position);
}

static rp_probe_site site_of(const rp_plasma *plasma, const rp_packed_particle *particle)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const int32_t *bin = particle->bin;
    const int back = plasma->model.order / 2;
    rp_probe_site site = {.start = rp_field_index(&mesh->layout, mesh->local_index[particle->patch],
                                                  bin[0] - back, bin[1] - back, bin[2] - back)};
    memcpy(site.fractions, &rp_attributes_of(particle)[RP_FRACTION],
           (size_t)mesh->grid.dims * sizeof(double));
    return site;
}

static void gather_potential(const rp_plasma *plasma, int64_t count, const rp_probe_site *sites,
                             double *column)
{
    rp_probe probe = {
        .dims = plasma->level.mesh->grid.dims, .order = plasma->model.order, .count = count, .sites = sites};
    memcpy(probe.stride, plasma->level.mesh->layout.stride, sizeof probe.stride);
    probe.components[0].values = plasma->level.potential;
    double *values = rp_allocate(6 * count, sizeof *values);
    plasma->kernels->probe(plasma->level.pic, &probe, values);
    for (int64_t i = 0; i < count; i++)
        column[i] = plasma->units.potential * values[6 * i];
    free(values);
}

/* Interpolates the fields to the particles as a step does, but without the applied fields. */
static void gather_fields(const rp_row_writer *writer, const rp_particle_buffer *particles, double *extras)
{
    const rp_plasma *plasma = writer->plasma;
    const int64_t count = particles->count;
    rp_probe_site *sites = rp_allocate_aligned(count, sizeof *sites);
    for (int64_t i = 0; i < count; i++)
        sites[i] = site_of(plasma, rp_particle_at(particles, i));
    double *values = rp_interpolate_fields(plasma, plasma->model.order, plasma->model.gather, count, sites);
    for (int extra = writer->stored_count; extra < writer->spec.extra_count; extra++)
        if (writer->attributes[extra] == POTENTIAL)
            gather_potential(plasma, count, sites, extras + extra * count);
        else
            for (int64_t i = 0; i < count; i++)
                extras[extra * count + i] = values[6 * i + writer->attributes[extra]];
    free(values);
    free(sites);
}

enum { ROWS_PER_TASK = 4096 };

typedef struct {
    rp_row_writer *writer;
    const rp_particle_buffer *particles;
    double *extras;
    uint64_t *ids;
} transposition;

RP_HD void fill_rows_in(int dims, const transposition *job, int64_t first)
{
    const rp_row_writer *writer = job->writer;
    rp_grid grid = writer->plasma->level.mesh->grid;
    grid.dims = dims;
    const double unit = writer->plasma->config->species[writer->plotted->species].mass * RP_LIGHT_SPEED;
    const int64_t count = job->particles->count, end = rp_min(first + ROWS_PER_TASK, count);
    double *columns = writer->columns, squares = 0.0;
    last_patch last = {.patch = -1};
    for (int64_t i = first; i < end; i++) {
        const rp_packed_particle *particle = rp_particle_at(job->particles, i);
        const double *attributes = rp_attributes_of(particle), *u = attributes + RP_MOMENTUM;
        double position[3];
        find_position(writer, &grid, particle, &last, position);
        RP_UNROLLED(c, 3) {
            columns[(RP_COLUMN_POSITION + c) * count + i] = position[c];
            columns[(RP_COLUMN_MOMENTUM + c) * count + i] = unit * u[c];
        }
        columns[RP_COLUMN_WEIGHT * count + i] = attributes[RP_WEIGHT];
        squares += attributes[RP_WEIGHT] * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
        job->ids[i] = rp_id_at(&attributes[RP_ID]);
        for (int extra = 0; extra < writer->stored_count; extra++)
            job->extras[extra * count + i] = attributes[writer->attributes[extra]];
    }
    if (!isfinite(squares))
        __atomic_store_n(&job->writer->has_overflow, true, __ATOMIC_RELAXED);
}

static void fill_rows(const void *context, int64_t task)
{
    const transposition *job = context;
    const int dims = job->writer->plasma->level.mesh->grid.dims;
    if (dims == 1)
        fill_rows_in(1, job, task * ROWS_PER_TASK);
    else if (dims == 2)
        fill_rows_in(2, job, task * ROWS_PER_TASK);
    else
        fill_rows_in(3, job, task * ROWS_PER_TASK);
}

static void write_slice(rp_row_writer *writer, const rp_particle_buffer *particles, int64_t first,
                        rp_dump *dump)
{
    const int64_t count = particles->count;
    const int extra_count = writer->spec.extra_count;
    if (count >= writer->capacity) {
        free(writer->columns);
        writer->capacity = count + count / 8 + 1;
        writer->columns =
            rp_allocate_aligned(writer->capacity * (RP_COLUMN_COUNT + extra_count + 1), sizeof(double));
    }
    double *columns = writer->columns, *extras = columns + count * RP_COLUMN_COUNT;
    uint64_t *ids = (uint64_t *)(extras + count * extra_count);
    rp_for_each(rp_divide_up(count, ROWS_PER_TASK), true, fill_rows,
                &(transposition){writer, particles, extras, ids});
    if (extra_count > writer->stored_count)
        gather_fields(writer, particles, extras);
    rp_particle_batch batch = {.first = first, .count = count, .ids = ids, .extras = extras};
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        batch.columns[column] = columns + column * count;
    rp_dump_particles(dump, &batch);
}

/* Ranks that write together do best with few, large writes. A lone rank does with columns that stay in the
 * cache. */
int64_t rp_rows_per_write(int ranks)
{
    return ranks > 1 ? INT64_MAX / 2 : (int64_t)8 * ROWS_PER_TASK;
}

void rp_write_rows(rp_row_writer *writer, const rp_particle_buffer *particles, int64_t first, rp_dump *dump)
{
    const int64_t most = rp_rows_per_write(writer->plasma->run->comm->size);
    rp_particle_buffer slice = *particles;
    for (int64_t done = 0; done == 0 || done < particles->count; done += most) {
        slice.count = rp_min(most, particles->count - done);
        if (done > 0)
            slice.data = (char *)rp_particle_at(particles, done);
        write_slice(writer, &slice, first + done, dump);
    }
}
