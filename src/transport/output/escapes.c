/* escapes.c: the lists of escaping particles and of hits. Each list, or stream, is in the order of the
 * primaries, whichever rank followed them. It is cut into runs of rows, which go to the ranks in turn and
 * wait in their spools. So a row's index in the file tells which rank has it. */
#include "../simulation.h"

#include <stdlib.h>
#include <string.h>

enum { RUN_ROWS = 1 << 16, ROWS_PER_ROUND = 1 << 14 };
enum { POSITION = 0, WEIGHT = 3, PRIMARY, VALUES, COLUMNS = VALUES + 3 }; /* see rp_dump_score_rows */
enum { RESTORED_STREAM = -1 }; /* the spool's stream of rows read from a checkpoint */

typedef struct {
    int64_t stream, place, spooled_before, count;
} particle_run;

typedef struct {
    int64_t stream, place;
    rp_kept_row particle;
} placed_row;

struct rp_escapes {
    rp_run *run;
    int kind_count, stream_count;
    int64_t *totals;  /* [stream] of all ranks */
    int64_t *added;   /* [stream] by this rank in this pass */
    placed_row *rows; /* the rows added in this pass, with places counted from the first */
    int64_t row_count, row_capacity;
};

const char *rp_spool_folder(const rp_transport_config *config)
{
    for (int i = 0; i < config->output_count; i++)
        if (config->details[i].kind == RP_OUT_ESCAPING || config->details[i].kind == RP_OUT_HITS)
            return config->outputs[i].path;
    return NULL;
}

rp_escapes *rp_escapes_create(const rp_transport_config *config, rp_run *run)
{
    rp_escapes *self = rp_allocate(1, sizeof *self);
    self->run = run;
    self->kind_count = rp_kind_count(config);
    self->stream_count = rp_stream_of_hits(config, config->detector_count);
    self->totals = rp_allocate(self->stream_count, sizeof(int64_t));
    self->added = rp_allocate(self->stream_count, sizeof(int64_t));
    if (rp_spool_folder(config))
        run->spool = rp_spool_create(rp_spool_folder(config));
    return self;
}

void rp_escapes_destroy(rp_escapes *self)
{
    if (!self)
        return;
    free(self->rows);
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

static rp_kept_row convert(const rp_escape *escape, int kind, int64_t first_id)
{
    const double momentum = rp_momentum_of(kind, escape->energy);
    rp_kept_row particle = {.weight = escape->weight, .primary = (double)(first_id + escape->primary)};
    for (int i = 0; i < 3; i++) {
        particle.position[i] = escape->position[i];
        particle.values[i] = escape->direction[i] * momentum * (RP_MEV / RP_LIGHT_SPEED);
    }
    return particle;
}

void rp_escapes_keep(rp_escapes *self, int stream, rp_kept_row row)
{
    RP_APPEND(self->rows, self->row_count, self->row_capacity,
              (placed_row){stream, self->added[stream]++, row});
}

void rp_escapes_add(rp_escapes *self, rp_escape *escapes, int64_t count, int64_t first_id)
{
    if (count > 0)
        qsort(escapes, (size_t)count, sizeof *escapes, compare_escapes);
    for (int64_t i = 0; i < count; i++)
        rp_escapes_keep(self, escapes[i].stream,
                        convert(&escapes[i], escapes[i].stream % self->kind_count, first_id));
}

/* This rank's run in one cycle over the ranks. The run is empty if the stream ends before it. */
static particle_run run_of(const rp_escapes *self, int64_t stream, int64_t round)
{
    const rp_comm *comm = self->run->comm;
    const int64_t turn = (comm->rank + comm->size - stream % comm->size) % comm->size,
                  place = rp_min((round * comm->size + turn) * RUN_ROWS, self->totals[stream]);
    return (particle_run){stream, place, round * RUN_ROWS, rp_min(self->totals[stream] - place, RUN_ROWS)};
}

static int64_t rounds_of(const rp_escapes *self, int64_t stream)
{
    return rp_divide_up(self->totals[stream], (int64_t)RUN_ROWS * self->run->comm->size);
}

/* Collective. Sends rows to the spools of the ranks whose runs they belong to. */
static void send_to_spools(rp_escapes *self, const placed_row *rows, int64_t count)
{
    const rp_comm *comm = self->run->comm;
    RP_SCOPED int *ranks = rp_allocate(count, sizeof *ranks);
    for (int64_t i = 0; i < count; i++)
        ranks[i] = (int)((rows[i].place / RUN_ROWS + rows[i].stream) % comm->size);
    RP_SCOPED placed_row *arrived = rp_comm_deliver(comm, rows, ranks, sizeof *rows, &count);
    RP_SCOPED rp_kept_row *particles = rp_allocate_aligned(count, sizeof *particles);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const int64_t stream = arrived[first].stream, place = arrived[first].place;
        for (; end < count && arrived[end].stream == stream && arrived[end].place == place + (end - first);
             end++)
            particles[end] = arrived[end].particle;
        const int64_t before = place / RUN_ROWS / comm->size * RUN_ROWS + place % RUN_ROWS;
        rp_spool_write(self->run->spool, stream, before * (int64_t)sizeof *particles, particles + first,
                       (end - first) * (int64_t)sizeof *particles);
    }
}

void rp_escapes_end_pass(rp_escapes *self)
{
    const rp_comm *comm = self->run->comm;
    if (!self->run->spool)
        return;
    RP_SCOPED int64_t *before = rp_allocate(self->stream_count, sizeof *before);
    memcpy(before, self->added, (size_t)self->stream_count * sizeof *before);
    rp_comm_sum_before(comm, before, self->stream_count);
    rp_comm_sum_integers(comm, self->added, self->stream_count);
    for (int64_t i = 0; i < self->row_count; i++)
        self->rows[i].place += self->totals[self->rows[i].stream] + before[self->rows[i].stream];
    for (int stream = 0; stream < self->stream_count; stream++) {
        self->totals[stream] += self->added[stream];
        self->added[stream] = 0;
    }
    for (int64_t sent = 0, count = 0; rp_comm_any(comm, sent < self->row_count); sent += count) {
        count = rp_min(self->row_count - sent, ROWS_PER_ROUND);
        send_to_spools(self, count > 0 ? self->rows + sent : NULL, count);
    }
    self->row_count = 0;
}

/* Release the rows with free. */
static rp_kept_row *read_run(const rp_escapes *self, const particle_run *run)
{
    rp_kept_row *rows = rp_allocate_aligned(run->count, sizeof *rows);
    if (run->count > 0)
        rp_spool_read(self->run->spool, run->stream, run->spooled_before * (int64_t)sizeof *rows, rows,
                      run->count * (int64_t)sizeof *rows);
    return rows;
}

/* In a checkpoint each run is a patch. */
static particle_run run_of_patch(const rp_escapes *self, int64_t patch)
{
    for (int stream = 0; stream < self->stream_count; patch -= rounds_of(self, stream++))
        if (patch < rounds_of(self, stream))
            return run_of(self, stream, patch);
    return (particle_run){0};
}

static int64_t count_rows(void *context, int patch)
{
    return run_of_patch(context, patch).count;
}

static void save_rows(void *context, int patch, void *rows)
{
    const particle_run run = run_of_patch(context, patch);
    RP_SCOPED rp_kept_row *particles = read_run(context, &run);
    for (int64_t i = 0; i < run.count; i++)
        ((placed_row *)rows)[i] = (placed_row){run.stream, run.place + i, particles[i]};
}

static bool restore_rows(void *context, int patch, const void *rows, int64_t count)
{
    (void)patch;
    rp_escapes *self = context;
    const placed_row *saved = rows;
    for (int64_t i = 0; i < count; i++)
        if (!self->run->spool || saved[i].stream < 0 || saved[i].stream >= self->stream_count ||
            saved[i].place < 0 || saved[i].place >= self->totals[saved[i].stream])
            return false;
    if (count > 0)
        rp_spool_append(self->run->spool, RESTORED_STREAM, saved, count * (int64_t)sizeof *saved);
    return true;
}

rp_patch_item rp_escapes_item(rp_escapes *self, int64_t *patches)
{
    *patches = 0;
    for (int stream = 0; stream < self->stream_count; stream++)
        *patches += rounds_of(self, stream);
    return (rp_patch_item){"escapes",
                           sizeof(placed_row) / sizeof(double),
                           "stream and place in its file (integers), position, momentum, weight, primary",
                           .context = self,
                           .count = count_rows,
                           .save = save_rows,
                           .restore = restore_rows};
}

rp_shared_item rp_escapes_totals(rp_escapes *self)
{
    return (rp_shared_item){"escaped", self->totals, self->stream_count, .is_integer = true};
}

void rp_escapes_resume(rp_escapes *self)
{
    rp_spool *spool = self->run->spool;
    if (!spool)
        return;
    const int64_t size = sizeof(placed_row), total = rp_spool_length(spool, RESTORED_STREAM) / size;
    RP_SCOPED placed_row *rows = rp_allocate_aligned(ROWS_PER_ROUND, sizeof *rows);
    for (int64_t sent = 0, count = 0; rp_comm_any(self->run->comm, sent < total); sent += count) {
        count = rp_min(total - sent, ROWS_PER_ROUND);
        rp_spool_read(spool, RESTORED_STREAM, sent * size, rows, count * size);
        send_to_spools(self, rows, count);
    }
    rp_spool_drop(spool, RESTORED_STREAM);
}

rp_dump *rp_open_score_dump(const rp_transport *self, int output, const rp_mesh *mesh)
{
    static const rp_mesh space = {.grid.dims = 3};
    const rp_transport_config *config = self->config;
    const rp_dump_spec spec = {config->outputs[output].path, config->details[output].min_digits,
                               config->author, .dt = 1.0};
    return rp_dump_open(self->run->comm, mesh ? mesh : &space, &spec);
}

static rp_particle_patch patch_around(const rp_volume *volume)
{
    if (!volume)
        return (rp_particle_patch){.offset = {-RP_HIT_REACH, -RP_HIT_REACH, -RP_HIT_REACH},
                                   .extent = {2 * RP_HIT_REACH, 2 * RP_HIT_REACH, 2 * RP_HIT_REACH}};
    rp_particle_patch patch = {0};
    rp_bound_volume(volume, patch.offset, patch.extent);
    for (int i = 0; i < 3; i++) { /* the particles lie on the box's surface */
        const double size = patch.extent[i] - patch.offset[i];
        patch.offset[i] -= 1e-3 * size;
        patch.extent[i] = 1.002 * size;
    }
    return patch;
}

void rp_dump_score_species(rp_dump *dump, rp_species_spec species, int64_t total, const rp_volume *volume)
{
    rp_particle_patch patch = patch_around(volume);
    species.total = patch.count = total;
    species.patch_count = 1;
    species.patches = &patch;
    species.deposition = "none";
    species.push = species.interpolation = "other";
    rp_dump_species(dump, &species);
}

/* A row's id is its index plus 1. */
void rp_dump_score_rows(rp_dump *dump, int64_t first, int64_t count, const double *columns)
{
    RP_SCOPED uint64_t *ids = rp_allocate_aligned(count, sizeof *ids);
    for (int64_t i = 0; i < count; i++)
        ids[i] = (uint64_t)(first + i + 1);
    rp_particle_batch batch = {first, count, .columns[RP_COLUMN_WEIGHT] = columns + WEIGHT * count,
                               .ids = ids, .extras = columns + PRIMARY * count};
    for (int c = 0; c < 3; c++) {
        batch.columns[RP_COLUMN_POSITION + c] = columns + (POSITION + c) * count;
        batch.columns[RP_COLUMN_MOMENTUM + c] = columns + (VALUES + c) * count;
    }
    rp_dump_particles(dump, &batch);
}

static void dump_run(const rp_escapes *self, const particle_run *run, double weight, rp_dump *dump)
{
    const int64_t count = run->count;
    RP_SCOPED rp_kept_row *rows = read_run(self, run);
    RP_SCOPED double *columns = rp_allocate_aligned(COLUMNS * count, sizeof *columns);
    for (int64_t i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++) {
            columns[(POSITION + c) * count + i] = rows[i].position[c];
            columns[(VALUES + c) * count + i] = rows[i].values[c];
        }
        columns[WEIGHT * count + i] = rows[i].weight * weight;
        columns[PRIMARY * count + i] = rows[i].primary;
    }
    rp_dump_score_rows(dump, run->place, count, columns);
}

static const rp_extra_column extras[] = {{"primary", .is_integer = true},
                                         {"energy", .dimension = {.length = 2, .mass = 1, .time = -2}},
                                         {"time", .dimension = {.time = 1}},
                                         {"channel", .is_integer = true}};

static void dump_stream(const rp_transport *transport, int stream, rp_species_spec species,
                        const rp_volume *volume, rp_dump *dump)
{
    const rp_escapes *self = transport->escapes;
    species.extras = extras;
    rp_dump_score_species(dump, species, self->totals[stream], volume);
    for (int64_t round = 0; round < rounds_of(self, stream); round++) {
        const particle_run run = run_of(self, stream, round);
        dump_run(self, &run, rp_shot_weight(transport) / transport->groups->weight, dump);
    }
}

rp_status rp_write_escapes(const rp_transport *self, int output)
{
    const rp_transport_config *config = self->config;
    const int score = config->details[output].index;
    rp_dump *dump = rp_open_score_dump(self, output, NULL);
    for (int kind = 0; kind < rp_kind_count(config); kind++) {
        const rp_species_spec species = {rp_particle_names[kind],
                                         rp_charge_of(kind) * RP_ELEMENTARY_CHARGE,
                                         rp_rest_energy_MeV(kind) / RP_REST_ENERGY * RP_ELECTRON_MASS,
                                         .wanted = {true, true, true, true, true, true, true},
                                         .extra_count = 1,
                                         .sampled_share = 1.0};
        dump_stream(self, rp_kind_count(config) * score + kind, species,
                    &config->geometry.volumes[config->scores[score].volume], dump);
    }
    return rp_dump_close(dump, &self->run->error);
}

rp_status rp_write_hits(const rp_transport *self, int output)
{
    const rp_species_spec species = {"hits", .wanted = {true, true, true, [RP_COLUMN_WEIGHT] = true},
                                     .extra_count = RP_LENGTH(extras), .sampled_share = 1.0};
    rp_dump *dump = rp_open_score_dump(self, output, NULL);
    dump_stream(self, rp_stream_of_hits(self->config, self->config->details[output].index), species, NULL,
                dump);
    return rp_dump_close(dump, &self->run->error);
}
