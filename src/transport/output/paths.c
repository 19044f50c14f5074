/* paths.c: the trajectories of the first events, as lists of points.
 *
 * A track's random numbers depend only on its primary. So at output rank 0 replays those events on the host,
 * one track at a time, and neither the kernels nor the checkpoints are involved. */
#include "../simulation.h"
#include "rapidity/physics/transport/actions.h"

#include <stdlib.h>

enum { MOST_PRODUCTS = 8, ROWS_AT_ONCE = 1 << 14 }; /* one action makes at most MOST_PRODUCTS tracks */

typedef struct {
    double position[3], direction[3], energy;
    int32_t primary, kind, track, order;
} path_point;

/* A track and the index of its latest point, which is -1 until the track has moved. */
typedef struct {
    rp_track track;
    int64_t latest;
} followed_track;

typedef struct {
    rp_world world;
    const rp_score_output *wanted;
    double way_out; /* how far a track is shown beyond the last boundary */
    followed_track *waiting;
    int64_t waiting_count, waiting_capacity;
    path_point *points;
    int64_t count, capacity;
    int track_count;
    bool is_full;
} recorder;

static bool are_equal(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* Adds a state of the track to its path, unless the path already ends with that state. */
static void add_point(recorder *self, const rp_track *state, int64_t *latest)
{
    const path_point *last = *latest < 0 ? NULL : &self->points[*latest];
    if (last && are_equal(last->position, state->position) && are_equal(last->direction, state->direction) &&
        last->energy == state->energy)
        return;
    if (self->count == self->wanted->most_points) {
        self->is_full = true;
        return;
    }
    path_point point = {.energy = state->energy,
                        .primary = state->primary,
                        .kind = state->kind,
                        .track = last ? last->track : self->track_count++,
                        .order = (int32_t)self->count};
    memcpy(point.position, state->position, sizeof point.position);
    memcpy(point.direction, state->direction, sizeof point.direction);
    *latest = self->count;
    RP_APPEND(self->points, self->count, self->capacity, point);
}

/* An interaction may leave the old particle in its place, put it among the waiting ones, or end it. */
static bool is_same_particle(const rp_track *before, const rp_track *after)
{
    return after->id == before->id && after->kind == before->kind;
}

static void record_move(recorder *self, const rp_track *before, followed_track *own, bool has_escaped)
{
    if (before->energy < self->wanted->least_energy ||
        (are_equal(before->position, own->track.position) && !has_escaped))
        return;
    add_point(self, before, &own->latest);
    add_point(self, &own->track, &own->latest);
    if (has_escaped) {
        for (int i = 0; i < 3; i++)
            own->track.position[i] += self->way_out * own->track.direction[i];
        add_point(self, &own->track, &own->latest);
    }
}

static rp_action take_action(recorder *self, rp_action action, followed_track *own)
{
    rp_track products[MOST_PRODUCTS];
    int64_t count = 0;
    const rp_outlets outlets = {products, &(rp_escape){0}, &count, &(int64_t){0}};
    const rp_track before = own->track;
    self->world.bins[RP_BIN_ESCAPED] = 0;
    const rp_action next = rp_act(&self->world, action, &own->track, &outlets);
    for (int i = 0; i < count; i++)
        RP_APPEND(self->waiting, self->waiting_count, self->waiting_capacity,
                  (followed_track){products[i], is_same_particle(&before, &products[i]) ? own->latest : -1});
    /* An ion keeps the id of the photon that made it. Neutrinos and neutrons escape too, but in matter. */
    if (next == RP_RELAX || !is_same_particle(&before, &own->track))
        own->latest = -1;
    else
        record_move(self, &before, own, own->track.volume == 0 && self->world.bins[RP_BIN_ESCAPED] != 0);
    return next;
}

/* A track is dropped once it has too little energy to make anything that would be recorded. */
static void follow_track(recorder *self, rp_action action, followed_track own)
{
    while (action != RP_START && !self->is_full &&
           (action == RP_LOCATE || rp_available_energy(&own.track) >= self->wanted->least_energy))
        action = take_action(self, action, &own);
}

static void follow_event(recorder *self, const rp_transport_config *config, int number)
{
    const rp_primary primary = rp_make_primary(config, number);
    followed_track own = {.latest = -1};
    const rp_batch batch = {&primary, .count = 1, .slots = 1, .first_id = number};
    rp_start_primary(&batch, 0, &own.track);
    own.track.primary = number;
    own.track.group = 0;
    follow_track(self, RP_LOCATE, own);
    while (self->waiting_count > 0 && !self->is_full) {
        own = self->waiting[--self->waiting_count];
        const rp_action first = rp_next_action(&self->world, &own.track);
        follow_track(self, first, own);
    }
}

/* A tenth of the diagonal of a box around all volumes. */
static double way_out_of(const rp_geometry *geometry)
{
    double lo[3] = {RP_FAR, RP_FAR, RP_FAR}, hi[3] = {-RP_FAR, -RP_FAR, -RP_FAR};
    for (int index = 1; index < geometry->count; index++) {
        double own_lo[3], own_hi[3];
        rp_bound_volume(&geometry->volumes[index], own_lo, own_hi);
        for (int i = 0; i < 3; i++) {
            lo[i] = fmin(lo[i], own_lo[i]);
            hi[i] = fmax(hi[i], own_hi[i]);
        }
    }
    return geometry->count > 1 ? 0.1 * hypot(hypot(hi[0] - lo[0], hi[1] - lo[1]), hi[2] - lo[2]) : 1.0;
}

/* `world` is in host memory. Its dose meshes stay, since a step draws random numbers for them. */
static void follow_events(const rp_transport *transport, int output, const rp_world *world, recorder *self)
{
    const rp_transport_config *config = transport->config;
    RP_SCOPED_POOL pool = {0};
    *self = (recorder){*world, &config->details[output], .way_out = way_out_of(&config->geometry)};
    self->world.bins = rp_allocate_in(&pool, world->bin_count, sizeof(int64_t));
    self->world.doses = rp_allocate_in(&pool, world->dose_count, sizeof(int64_t));
    self->world.dose_marks =
        rp_allocate_in(&pool, world->dose_count / (RP_BLOCK_CELLS * RP_MARKS_PER_WORD), sizeof(uint32_t));
    self->world.bad_field = rp_allocate_in(&pool, 1, sizeof(rp_bad_field));
    self->world.hits = NULL;
    self->world.score_count = 0;
    int events = 0;
    while (events < rp_min(self->wanted->events, transport->count.done) && !self->is_full)
        follow_event(self, config, events++);
    const char *name = config->outputs[output].name;
    if (self->is_full)
        fprintf(transport->run->log,
                "Note: %s ends within event %d, at %d points. Raise %s.max_points or %s.min_energy_MeV.\n",
                name, events - 1, self->wanted->most_points, name, name);
    free(self->waiting);
}

static void *allocate(rp_device *device, size_t bytes)
{
    (void)device;
    return rp_allocate((int64_t)bytes, 1);
}

static void release(rp_device *device, void *memory)
{
    (void)device;
    free(memory);
}

static void copy(rp_device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
}

/* The host cannot read a GPU's world, so a second one is built in host memory. */
static void record(const rp_transport *transport, int output, recorder *self)
{
    if (transport->run->device->is_host) {
        follow_events(transport, output, &transport->world, self);
        return;
    }
    rp_run run = *transport->run;
    run.device = &(rp_device){.is_host = true, .allocate = allocate, .release = release, .upload = copy};
    rp_transport on_host = {transport->config, .run = &run, .slots = 1};
    rp_build_world(&on_host);
    follow_events(transport, output, &on_host.world, self);
    rp_release_world(&on_host);
}

static int compare_points(const void *first, const void *second)
{
    const path_point *a = first, *b = second;
    return a->track != b->track ? a->track - b->track : a->order - b->order;
}

static const rp_extra_column extras[] = {
    {"direction", .component = "x"}, {"direction", .component = "y"},
    {"direction", .component = "z"}, {"energy", .dimension = {.length = 2, .mass = 1, .time = -2}},
    {"primary", .is_integer = true}, {"kind", .is_integer = true},
    {"track", .is_integer = true}};

static void dump_points(const path_point *points, int64_t first, int64_t count, rp_dump *dump)
{
    enum { COLUMNS = 4 + RP_LENGTH(extras) };
    RP_SCOPED double *columns = rp_allocate(COLUMNS * count, sizeof *columns);
    for (int64_t i = 0; i < count; i++) {
        const path_point *point = &points[first + i];
        const double *at = point->position, *along = point->direction;
        const double row[COLUMNS] = {at[0],          at[1],       at[2],       1.0,
                                     along[0],       along[1],    along[2],    RP_MEV * point->energy,
                                     point->primary, point->kind, point->track};
        for (int c = 0; c < COLUMNS; c++)
            columns[c * count + i] = row[c];
    }
    rp_dump_score_rows(dump, first, count, columns);
}

rp_status rp_write_paths(const rp_transport *self, int output)
{
    const rp_comm *comm = self->run->comm;
    recorder own = {0};
    if (comm->rank == 0)
        record(self, output, &own);
    if (own.count > 0)
        qsort(own.points, (size_t)own.count, sizeof *own.points, compare_points);
    int64_t total = own.count;
    rp_comm_sum_integers(comm, &total, 1);
    const rp_species_spec species = {"tracks", .wanted = {true, true, true, [RP_COLUMN_WEIGHT] = true},
                                     .extra_count = RP_LENGTH(extras), .extras = extras};
    rp_dump *dump = rp_open_score_dump(self, output, NULL);
    rp_dump_score_species(dump, species, total, NULL);
    for (int64_t first = 0; first < total; first += ROWS_AT_ONCE)
        dump_points(own.points, first, rp_max(rp_min(own.count - first, ROWS_AT_ONCE), 0), dump);
    free(own.points);
    return rp_dump_close(dump, &self->run->error);
}
