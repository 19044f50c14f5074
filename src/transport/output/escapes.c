/* escapes.c: escaping particles. They wait in each rank's spool, and have their places in the file from the
 * start: by primary, whichever rank followed it. */
#include "../simulation.h"
#include "rapidity/openpmd.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_RUN = 1 << 16 };

typedef struct {
    double columns[RP_COLUMN_COUNT], primary;
} spooled;

/* Particles of one stream that follow one another both in the spool and in the file. */
typedef struct {
    int64_t stream, place, spooled_before, count;
} particle_run;

typedef struct {
    int64_t stream, place;
    spooled particle;
} saved_row;

struct rp_escapes {
    rp_run *run;
    int stream_count;
    int64_t *totals; /* [stream] of all ranks */
    int64_t *added;  /* [stream] by this rank in this batch */
    particle_run *runs;
    int64_t run_count, run_capacity;
    /* To a checkpoint each run is a patch, and each rank has an empty one more. */
    rp_mesh *mesh;
    double *work;
    rp_patch_item item;
};

rp_escapes *rp_escapes_create(const rp_transport_config *config, rp_run *run)
{
    rp_escapes *self = rp_allocate(1, sizeof *self);
    self->run = run;
    self->stream_count = RP_PARTICLE_KINDS * config->score_count;
    self->totals = rp_allocate(self->stream_count, sizeof(int64_t));
    self->added = rp_allocate(self->stream_count, sizeof(int64_t));
    for (int i = 0; i < config->output_count && !run->spool; i++)
        if (config->details[i].kind == RP_OUT_ESCAPING)
            run->spool = rp_spool_create(config->outputs[i].path);
    return self;
}

void rp_escapes_destroy(rp_escapes *self)
{
    if (!self)
        return;
    rp_mesh_destroy(self->mesh);
    free(self->work);
    free(self->runs);
    free(self->totals);
    free(self->added);
    free(self);
}

static int compare_escapes(const void *first, const void *second)
{
    const rp_escape *a = first, *b = second;
    if (a->stream != b->stream)
        return a->stream - b->stream;
    return a->primary != b->primary ? a->primary - b->primary : (a->id > b->id) - (a->id < b->id);
}

static spooled convert(const rp_escape *escape, int64_t first_id)
{
    const double momentum =
        escape->stream % RP_PARTICLE_KINDS == RP_PHOTON ? escape->energy : rp_momentum(escape->energy);
    spooled particle = {.columns[RP_COLUMN_WEIGHT] = escape->weight,
                        .primary = (double)(first_id + escape->primary)};
    for (int i = 0; i < 3; i++) {
        particle.columns[RP_COLUMN_POSITION + i] = escape->position[i];
        particle.columns[RP_COLUMN_MOMENTUM + i] =
            escape->direction[i] * momentum * (RP_MEV / RP_LIGHT_SPEED);
    }
    return particle;
}

void rp_escapes_add(rp_escapes *self, rp_batch_results *results, int64_t first_id)
{
    const rp_escape *escapes = results->escapes;
    if (results->escape_count > 0)
        qsort(results->escapes, (size_t)results->escape_count, sizeof *escapes, compare_escapes);
    spooled *rows = rp_allocate_aligned(results->escape_count, sizeof *rows);
    for (int64_t first = 0, end = 0; first < results->escape_count; first = end) {
        for (; end < results->escape_count && escapes[end].stream == escapes[first].stream; end++)
            rows[end] = convert(&escapes[end], first_id);
        rp_spool_append(self->run->spool, escapes[first].stream, rows + first,
                        (end - first) * (int64_t)sizeof *rows);
        self->added[escapes[first].stream] += end - first;
    }
    results->escape_count = 0;
    free(rows);
}

/* For the last `count` particles in the stream's spool. */
static void add_runs(rp_escapes *self, int64_t stream, int64_t place, int64_t count)
{
    const int64_t before =
        count > 0 ? rp_spool_length(self->run->spool, stream) / (int64_t)sizeof(spooled) - count : 0;
    for (int64_t done = 0; done < count; done += LONGEST_RUN) {
        self->runs = rp_reserve(self->runs, &self->run_capacity, self->run_count + 1, sizeof *self->runs);
        self->runs[self->run_count++] =
            (particle_run){stream, place + done, before + done, rp_min(LONGEST_RUN, count - done)};
    }
}

/* [rank][count] the values of all ranks. Release it with free. */
static int64_t *of_all_ranks(const rp_comm *comm, const int64_t *values, int64_t count)
{
    int64_t *all = rp_allocate(comm->size * count, sizeof *all);
    memcpy(all + comm->rank * count, values, (size_t)count * sizeof *all);
    rp_comm_sum_integers(comm, all, comm->size * count);
    return all;
}

void rp_escapes_end_batch(rp_escapes *self)
{
    const rp_comm *comm = self->run->comm;
    if (!self->run->spool)
        return;
    int64_t *all = of_all_ranks(comm, self->added, self->stream_count);
    for (int stream = 0; stream < self->stream_count; stream++) {
        for (int rank = 0; rank < comm->size; rank++) {
            if (rank == comm->rank)
                add_runs(self, stream, self->totals[stream], self->added[stream]);
            self->totals[stream] += all[rank * self->stream_count + stream];
        }
        self->added[stream] = 0;
    }
    free(all);
}

/* Release them with free. */
static spooled *read_run(const rp_escapes *self, const particle_run *run)
{
    spooled *rows = rp_allocate_aligned(run->count, sizeof *rows);
    if (run->count > 0)
        rp_spool_read(self->run->spool, run->stream, run->spooled_before * (int64_t)sizeof *rows, rows,
                      run->count * (int64_t)sizeof *rows);
    return rows;
}

static int64_t count_rows(void *context, int patch)
{
    const rp_escapes *self = context;
    return patch < self->run_count ? self->runs[patch].count : 0;
}

static void save_rows(void *context, int patch, void *rows)
{
    const rp_escapes *self = context;
    const particle_run run = patch < self->run_count ? self->runs[patch] : (particle_run){0};
    spooled *particles = read_run(self, &run);
    for (int64_t i = 0; i < run.count; i++)
        ((saved_row *)rows)[i] = (saved_row){run.stream, run.place + i, particles[i]};
    free(particles);
}

static bool restore_rows(void *context, int patch, const void *rows, int64_t count)
{
    (void)patch;
    rp_escapes *self = context;
    const saved_row *saved = rows;
    if (count == 0)
        return true;
    if (!self->run->spool || saved->stream < 0 || saved->stream >= self->stream_count || saved->place < 0 ||
        saved->place > self->totals[saved->stream] - count)
        return false;
    spooled *particles = rp_allocate_aligned(count, sizeof *particles);
    for (int64_t i = 0; i < count; i++)
        particles[i] = saved[i].particle;
    rp_spool_append(self->run->spool, saved->stream, particles, count * (int64_t)sizeof *particles);
    add_runs(self, saved->stream, saved->place, count);
    free(particles);
    return true;
}

void rp_escapes_list(rp_escapes *self, int64_t restored_patches, rp_state *state, rp_shared_item *totals)
{
    const rp_comm *comm = self->run->comm;
    const int64_t own = restored_patches ? restored_patches * (comm->rank + 1) / comm->size -
                                               restored_patches * comm->rank / comm->size
                                         : self->run_count + 1;
    int64_t *counts = of_all_ranks(comm, &own, 1), count = 0;
    int *owner = NULL;
    for (int rank = 0; rank < comm->size; rank++) {
        owner = rp_reallocate(owner, count + counts[rank], sizeof *owner);
        while (counts[rank]-- > 0)
            owner[count++] = rank;
    }
    rp_mesh_destroy(self->mesh);
    free(self->work);
    free(counts);
    state->mesh = self->mesh = rp_mesh_of_items(count, owner, comm->rank);
    state->work = self->work = rp_allocate(own, sizeof(double));
    self->item =
        (rp_patch_item){"escapes",
                        sizeof(saved_row) / sizeof(double),
                        "stream and place in its file (integers), position, momentum, weight, primary",
                        .context = self,
                        .count = count_rows,
                        .save = save_rows,
                        .restore = restore_rows};
    state->patch_items = &self->item;
    state->patch_item_count = 1;
    *totals = (rp_shared_item){"escaped", self->totals, self->stream_count, .is_integer = true};
}

/* A particle's id is its place, counted from 1. */
static void dump_run(const rp_escapes *self, const particle_run *run, double weight, rp_dump *dump)
{
    spooled *particles = read_run(self, run);
    double *columns = rp_allocate_aligned((RP_COLUMN_COUNT + 1) * run->count, sizeof *columns);
    uint64_t *ids = rp_allocate_aligned(run->count, sizeof *ids);
    rp_particle_batch batch = {run->place, run->count, .ids = ids,
                               .extras = columns + RP_COLUMN_COUNT * run->count};
    for (int column = 0; column < RP_COLUMN_COUNT; column++)
        batch.columns[column] = columns + column * run->count;
    for (int64_t i = 0; i < run->count; i++) {
        for (int column = 0; column < RP_COLUMN_COUNT; column++)
            columns[column * run->count + i] =
                particles[i].columns[column] * (column == RP_COLUMN_WEIGHT ? weight : 1.0);
        columns[RP_COLUMN_COUNT * run->count + i] = particles[i].primary;
        ids[i] = (uint64_t)(run->place + i + 1);
    }
    rp_dump_particles(dump, &batch);
    free(ids);
    free(columns);
    free(particles);
}

static void dump_stream(const rp_transport *transport, int stream, rp_dump *dump)
{
    static const double charges[] = {0.0, -RP_ELEMENTARY_CHARGE, RP_ELEMENTARY_CHARGE};
    static const rp_extra_column primary = {"primary", .is_integer = true};
    const rp_escapes *self = transport->escapes;
    const int kind = stream % RP_PARTICLE_KINDS;
    rp_particle_patch patch = {.count = self->totals[stream]};
    rp_bound_volume(
        &transport->config->geometry.volumes[transport->config->scores[stream / RP_PARTICLE_KINDS].volume],
        patch.offset, patch.extent);
    for (int i = 0; i < 3; i++) { /* they lie on the surface */
        const double size = patch.extent[i] - patch.offset[i];
        patch.offset[i] -= 1e-3 * size;
        patch.extent[i] = 1.002 * size;
    }
    rp_dump_species(dump, &(rp_species_spec){rp_particle_names[kind],
                                             charges[kind],
                                             kind == RP_PHOTON ? 0.0 : RP_ELECTRON_MASS,
                                             0,
                                             "none",
                                             "other",
                                             "other",
                                             {true, true, true, true, true, true, true},
                                             patch.count,
                                             1,
                                             &patch,
                                             1,
                                             &primary,
                                             .sampled_share = 1.0});
    double rounds = 0.0;
    for (int64_t i = 0; i < self->run_count; i++)
        rounds += self->runs[i].stream == stream;
    rp_comm_max_reals(self->run->comm, &rounds, 1);
    for (int64_t round = 0, next = 0; round < (int64_t)rounds; round++, next++) {
        while (next < self->run_count && self->runs[next].stream != stream)
            next++;
        dump_run(self, next < self->run_count ? &self->runs[next] : &(particle_run){0},
                 rp_shot_weight(transport) / transport->groups->weight, dump);
    }
}

rp_status rp_write_escapes(const rp_transport *self, int output)
{
    const rp_transport_config *config = self->config;
    const rp_mesh space = {.grid.dims = 3};
    const rp_dump_spec spec = {config->outputs[output].path, config->details[output].min_digits,
                               config->author, .dt = 1.0};
    rp_dump *dump = rp_dump_open(self->run->comm, &space, &spec);
    for (int kind = 0; kind < RP_PARTICLE_KINDS; kind++)
        dump_stream(self, RP_PARTICLE_KINDS * config->details[output].index + kind, dump);
    return rp_dump_close(dump, &self->run->error);
}
