/* particles.c: the particles of a dump. The file has them rank after rank and patch after patch. */
#include "parts.h"
#include "plasma/injection/injection.h"

#include "rapidity/physics/pic/probe.h"
#include "rapidity/physics/pic/selection.h"

#include <stdlib.h>
#include <string.h>

/* Particles are written in batches of at most so many, unless one patch alone holds more. */
enum { BATCH_PARTICLES = 1 << 19, BATCH_OF_LIST = 1 << 14 };
enum { HELD_PARTICLES = BATCH_PARTICLES / 8 }; /* beside a batch; see read_ahead */

/* Sets a box that holds the particles of a patch's bins. */
static void set_patch_bounds(const rp_plasma *plasma, int64_t patch, rp_particle_patch *bounds)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_box box = rp_patch_box(grid, patch);
    const double shift = rp_bin_shift(plasma->model.order);
    double lo[3], hi[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        const double cells = (double)grid->cells[axis];
        const bool wraps = grid->periodic[axis] && box.lo[axis] == 0 && shift > 0.0;
        lo[axis] = fmin(fmax((double)box.lo[axis] - shift, 0.0), cells);
        hi[axis] = wraps ? cells : fmax(fmin((double)box.hi[axis] - shift, cells), 0.0);
    }
    rp_grid_position(grid, lo, bounds->offset);
    rp_grid_position(grid, hi, end);
    for (int c = 0; c < 3; c++)
        bounds->extent[c] = end[c] - bounds->offset[c];
}

/* [patch id] Where each patch's particles go in the file. Release the result with free. */
static rp_particle_patch *lay_out_patches(const rp_plasma *plasma, const int64_t *local_counts,
                                          int64_t *total)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const int ranks = plasma->run->comm->size;
    const int64_t patch_count = rp_patch_count(&mesh->grid);
    int64_t *counts = rp_allocate(patch_count, sizeof *counts);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        counts[mesh->patches[patch]] = local_counts[patch];
    rp_comm_sum_integers(plasma->run->comm, counts, patch_count);

    int64_t *next = rp_allocate(ranks + 1, sizeof *next);
    for (int64_t patch = 0; patch < patch_count; patch++)
        next[mesh->owner[patch] + 1] += counts[patch];
    for (int rank = 0; rank < ranks; rank++)
        next[rank + 1] += next[rank];
    *total = next[ranks];
    rp_particle_patch *patches = rp_allocate(patch_count, sizeof *patches);
    for (int64_t patch = 0; patch < patch_count; patch++) {
        patches[patch] = (rp_particle_patch){.first = next[mesh->owner[patch]], .count = counts[patch]};
        next[mesh->owner[patch]] += counts[patch];
        set_patch_bounds(plasma, patch, &patches[patch]);
    }
    free(next);
    free(counts);
    return patches;
}

/* The end of the batch that starts at local patch `first`. */
static int end_of_batch(const rp_mesh *mesh, const int64_t *counts, int first)
{
    int end = first;
    for (int64_t held = 0; end < mesh->patch_count && (held == 0 || held + counts[end] <= BATCH_PARTICLES);
         end++)
        held += counts[end];
    return end;
}

/* The first round writes what is held of the patches before `held_end`. */
static int count_rounds(const rp_plasma *plasma, const int64_t *counts, int held_end)
{
    double rounds = 1.0;
    for (int first = held_end; first < plasma->level.mesh->patch_count;
         first = end_of_batch(plasma->level.mesh, counts, first))
        rounds += 1.0;
    rp_comm_max_reals(plasma->run->comm, &rounds, 1);
    return (int)rounds;
}

static bool is_filtered(const rp_plotted_species *plotted)
{
    return plotted->stride > 1 || plotted->fraction < 1.0 || plotted->filter.length > 0;
}

/* As in WarpX, each step draws its own random sample. */
static rp_selection selection_of(const rp_plasma *plasma, const rp_plotted_species *plotted,
                                 const rp_box *cells, int64_t step)
{
    return (rp_selection){.cells = cells ? *cells : rp_unbounded_box(),
                          .stride = (uint64_t)plotted->stride,
                          .fraction = plotted->fraction,
                          .seed = plasma->config->seed,
                          .draw = rp_stream_counter(RP_STREAM_OUTPUT_SAMPLE, step),
                          .filter = plotted->filter};
}

/* A live species on its way to a file. */
typedef struct {
    const rp_plasma *plasma;
    int species;
    const rp_selection *selection; /* NULL for all particles */
    int64_t *counts;               /* [local patch] of all particles */
    rp_particle_buffer particles;
    int end; /* the local patches before this one have been copied */
} species_reader;

static void append_batch(species_reader *reader)
{
    const rp_plasma *plasma = reader->plasma;
    const rp_kick kick = rp_output_kick(plasma);
    const int first = reader->end;
    reader->end = end_of_batch(plasma->level.mesh, reader->counts, first);
    plasma->kernels->copy_out(plasma->level.pic, reader->species, &kick, reader->selection, first,
                              reader->end, &reader->particles);
}

/* The file needs the number of each patch's selected particles before it takes any. Most selections are small
 * enough to be held meanwhile, and only the others are counted in a pass of their own. Release the result
 * with free. */
static int64_t *read_ahead(species_reader *reader)
{
    const rp_plasma *plasma = reader->plasma;
    const rp_mesh *mesh = plasma->level.mesh;
    int64_t *selected = rp_allocate(mesh->patch_count, sizeof *selected);
    do
        append_batch(reader);
    while (reader->selection && reader->end < mesh->patch_count && reader->particles.count <= HELD_PARTICLES);
    if (!reader->selection) {
        plasma->kernels->count(plasma->level.pic, reader->species, selected);
    } else if (reader->end < mesh->patch_count) {
        const rp_kick kick = reader->selection->filter.length > 0 ? rp_output_kick(plasma) : (rp_kick){0};
        plasma->kernels->count_selected(plasma->level.pic, reader->species, &kick, reader->selection,
                                        selected);
    } else {
        for (int64_t i = 0; i < reader->particles.count; i++)
            selected[mesh->local_index[rp_particle_at(&reader->particles, i)->patch]]++;
    }
    return selected;
}

rp_status rp_dump_live_species(const rp_plasma *plasma, const rp_plotted_species *plotted,
                               const rp_box *cells, rp_dump *dump)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const rp_selection selection = selection_of(plasma, plotted, cells, plasma->run->step);
    RP_SCOPED int64_t *counts = rp_allocate(mesh->patch_count, sizeof *counts);
    plasma->kernels->count(plasma->level.pic, plotted->species, counts);
    species_reader reader = {plasma, plotted->species, cells || is_filtered(plotted) ? &selection : NULL,
                             counts, .particles.size = rp_packed_size(plasma->model.attribute_count)};
    RP_SCOPED int64_t *selected = read_ahead(&reader);
    rp_row_writer writer = rp_row_writer_create(plasma, plotted, NULL);
    rp_species_spec spec = writer.spec;
    spec.patch_count = rp_patch_count(&mesh->grid);
    RP_SCOPED rp_particle_patch *patches = lay_out_patches(plasma, selected, &spec.total);
    spec.patches = patches;
    rp_dump_species(dump, &spec);

    int64_t place = mesh->patch_count ? patches[mesh->patches[0]].first : 0;
    for (int round = count_rounds(plasma, counts, reader.end); round > 0; round--) {
        rp_write_rows(&writer, &reader.particles, place, dump);
        place += reader.particles.count;
        reader.particles.count = 0;
        if (reader.end < mesh->patch_count)
            append_batch(&reader);
    }
    /* Rows of all particles prove them finite, which saves a pass. */
    double needs_check = reader.selection || writer.has_overflow;
    rp_comm_max_reals(plasma->run->comm, &needs_check, 1);
    rp_row_writer_destroy(&writer);
    free(reader.particles.data);
    return needs_check > 0.0 ? rp_check_shown_species(plasma, plotted->species) : RP_OK;
}

/* A batch is held as packed particles and as columns. The C library keeps a share of the buffers that have
 * been freed, up to a limit. */
rp_memory_need rp_need_of_species(const rp_memory_inputs *run, const rp_plotted_species *plotted)
{
    double local = 0.0, in_patch = 0.0;
    for (int i = 0; run->estimate && i < run->loader->source_count; i++)
        if (run->loader->sources[i].species == plotted->species) {
            local += rp_local_particles(run, i);
            in_patch += run->estimate->sources[i].most_in_patch;
        }
    const double batch = fmin(local, fmax(BATCH_PARTICLES, in_patch));
    const double written =
        fmin(batch * plotted->fraction / (double)plotted->stride, (double)rp_rows_per_write(run->ranks));
    int fields = 0;
    for (int c = 0; c < RP_LENGTH(plotted->fields); c++)
        fields += plotted->fields[c];
    const double probed = fields ? written * (sizeof(rp_probe_site) + 6 * sizeof(double)) : 0.0;
    const int columns = RP_COLUMN_COUNT + 1 + run->config->species[plotted->species].attribute_count + fields;
    const double buffers = batch * run->record + written * columns * sizeof(double);
    const double retained = 0.25 * fmin(buffers, 32.0 * RP_MIB);
    return rp_add_needs(rp_on_host(buffers + retained + probed),
                        (rp_memory_need){.on_gpu = 1.5 * batch * run->record + probed});
}

int rp_compare_ids(const void *first, const void *second)
{
    const uint64_t a = rp_id_of(first), b = rp_id_of(second);
    return (a > b) - (a < b);
}

static rp_particle_buffer batch_of(const rp_list_reader *list, int64_t first)
{
    first = rp_min(first, list->count);
    return list->read(list->context, first, rp_min(BATCH_OF_LIST, list->count - first));
}

/* Sets one box around all ranks' lists. Its high sides lie just past the last particles. */
static void bound_list(const rp_row_writer *writer, const rp_list_reader *list, rp_particle_patch *patch)
{
    double most[6] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int64_t first = 0; first < list->count; first += BATCH_OF_LIST) {
        const rp_particle_buffer particles = batch_of(list, first);
        for (int64_t i = 0; i < particles.count; i++) {
            double position[3];
            rp_row_position(writer, rp_particle_at(&particles, i), position);
            for (int c = 0; c < 3; c++) {
                most[c] = fmax(most[c], -position[c]);
                most[3 + c] = fmax(most[3 + c], position[c]);
            }
        }
    }
    rp_comm_max_reals(writer->plasma->run->comm, most, RP_LENGTH(most));
    for (int c = 0; c < 3 && patch->count > 0; c++) {
        patch->offset[c] = -most[c];
        patch->extent[c] = (most[3 + c] + most[c]) + 0x1p-50 * (fabs(most[3 + c]) + fabs(most[c]));
    }
}

void rp_filter_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                             const rp_list_format *format, double time, int64_t draw,
                             rp_particle_buffer *particles)
{
    if (!is_filtered(plotted))
        return;
    const rp_selection selection = selection_of(plasma, plotted, NULL, draw);
    int64_t kept = 0;
    for (int64_t i = 0; i < particles->count; i++) {
        const rp_packed_particle *particle = rp_particle_at(particles, i);
        const double *attributes = rp_attributes_of(particle);
        rp_particle_view view = {.coordinates = {time}};
        memcpy(&view.coordinates[RP_VIEW_POSITION], &attributes[format->position], 3 * sizeof(double));
        memcpy(&view.coordinates[RP_VIEW_MOMENTUM], &attributes[RP_MOMENTUM], 3 * sizeof(double));
        view.id = rp_id_at(&attributes[RP_ID]);
        if (rp_is_selected(&selection, &plasma->level.mesh->grid, &view))
            memmove(rp_particle_at(particles, kept++), particle, particles->size);
    }
    particles->count = kept;
}

void rp_dump_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                           const rp_list_format *format, const rp_list_reader *list, rp_dump *dump)
{
    const rp_comm *comm = plasma->run->comm;
    rp_row_writer writer = rp_row_writer_create(plasma, plotted, format);
    rp_particle_patch patch = {.count = list->count};
    int64_t place = list->count;
    double longest = (double)list->count;
    rp_comm_sum_integers(comm, &patch.count, 1);
    rp_comm_sum_before(comm, &place, 1);
    rp_comm_max_reals(comm, &longest, 1);
    bound_list(&writer, list, &patch);

    rp_species_spec spec = writer.spec;
    spec.total = patch.count;
    spec.patch_count = 1;
    spec.patches = &patch;
    rp_dump_species(dump, &spec);
    for (int64_t first = 0; first < (int64_t)longest; first += BATCH_OF_LIST) {
        const rp_particle_buffer particles = batch_of(list, first);
        rp_write_rows(&writer, &particles, place + rp_min(first, list->count), dump);
    }
    rp_row_writer_destroy(&writer);
}
