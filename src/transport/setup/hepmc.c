/* hepmc.c: the final particles of the events in a HepMC3 text file, which that library calls Asciiv3 (Buckley
 * et al., Comput. Phys. Commun. 260, 107310, 2021). */
#include "events.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_IN_EVENT = 1000000, MOST_ANCESTORS = 10000, FINAL_STATUS = 1 };

/* A negative origin is a vertex, a positive one the end of a particle, and 0 the event's position. */
typedef struct {
    int64_t origin, code;
    double momentum[3];
    bool is_final;
    double place[4];
} particle;

/* A vertex at zero has no position of its own, and takes that of its first incoming particle's origin. */
typedef struct {
    int64_t id, first_incoming;
    double place[4];
} vertex;

typedef struct {
    rp_lines lines;
    rp_event_list *list;
    bool is_in_event;
    long long first_line;
    int64_t announced, particle_count, vertex_count, particle_capacity, vertex_capacity;
    particle *particles;
    vertex *vertices;
    double place[4], weight, momentum_unit, length_unit; /* the last two in MeV/c and m */
} reader;

static void take_place(rp_lines *lines, double place[4])
{
    const bool is_given = rp_take_word(lines, "@");
    for (int i = 0; i < 4; i++)
        place[i] = is_given ? rp_take_number(lines, "a coordinate") : 0.0;
}

static void start_event(reader *self)
{
    rp_lines *lines = &self->lines;
    rp_take_number(lines, "the event's number");
    rp_take_integer(lines, "the number of vertices", 0, MOST_IN_EVENT);
    self->announced = rp_take_integer(lines, "the number of particles", 0, MOST_IN_EVENT);
    take_place(lines, self->place);
    self->is_in_event = true;
    self->first_line = lines->number;
    self->particle_count = self->vertex_count = 0;
    self->weight = 1.0;
    self->momentum_unit = 1e3;
    self->length_unit = 1e-3;
}

static void read_units(reader *self)
{
    rp_lines *lines = &self->lines;
    self->momentum_unit = rp_take_word(lines, "GEV") ? 1e3 : rp_take_word(lines, "MEV") ? 1.0 : 0.0;
    self->length_unit = rp_take_word(lines, "MM") ? 1e-3 : rp_take_word(lines, "CM") ? 1e-2 : 0.0;
    if (self->momentum_unit * self->length_unit == 0.0)
        rp_fail(lines->error, RP_BAD_INPUT, "line %lld must name GEV or MEV, and then MM or CM",
                lines->number);
}

static void read_vertex(reader *self)
{
    rp_lines *lines = &self->lines;
    vertex own = {.id = rp_take_integer(lines, "a vertex's id", -MOST_IN_EVENT, -1)};
    rp_take_number(lines, "a status");
    char *end = strchr(lines->rest, ']');
    if (!end || !rp_take_word(lines, "[") || self->vertex_count == MOST_IN_EVENT) {
        rp_fail(lines->error, RP_BAD_INPUT,
                "line %lld is a vertex too many, or lacks its incoming particles in brackets", lines->number);
        return;
    }
    if (!rp_take_word(lines, "]"))
        own.first_incoming = rp_take_integer(lines, "an incoming particle", 0, self->announced);
    lines->rest = end + 1;
    take_place(lines, own.place);
    RP_APPEND(self->vertices, self->vertex_count, self->vertex_capacity, own);
}

static void read_particle(reader *self)
{
    rp_lines *lines = &self->lines;
    rp_take_integer(lines, "the next particle's id", self->particle_count + 1,
                    rp_min(self->particle_count + 1, self->announced));
    particle own = {.origin = rp_take_integer(lines, "its origin", -MOST_IN_EVENT, self->announced)};
    own.code = rp_take_integer(lines, "a PDG code", INT32_MIN, INT32_MAX);
    for (int i = 0; i < 3; i++)
        own.momentum[i] = rp_take_number(lines, "a momentum");
    rp_take_number(lines, "an energy");
    rp_take_number(lines, "a mass");
    own.is_final = rp_take_integer(lines, "a status", INT32_MIN, INT32_MAX) == FINAL_STATUS;
    RP_APPEND(self->particles, self->particle_count, self->particle_capacity, own);
}

static int compare_ids(const void *first, const void *second)
{
    const int64_t a = ((const vertex *)first)->id, b = ((const vertex *)second)->id;
    return (a > b) - (a < b);
}

static const double *place_of(reader *self, int64_t origin)
{
    for (int step = 0; step < MOST_ANCESTORS; step++) {
        if (origin == 0)
            return self->place;
        if (origin > 0) {
            origin = self->particles[origin - 1].origin;
            continue;
        }
        const vertex *found = self->vertex_count
                                  ? bsearch(&(vertex){.id = origin}, self->vertices,
                                            (size_t)self->vertex_count, sizeof *found, compare_ids)
                                  : NULL;
        if (!found) {
            rp_fail(self->lines.error, RP_BAD_INPUT, "the event at line %lld lacks vertex %lld",
                    self->first_line, (long long)origin);
            return self->place;
        }
        if (found->place[0] != 0.0 || found->place[1] != 0.0 || found->place[2] != 0.0 ||
            found->place[3] != 0.0)
            return found->place;
        origin = found->first_incoming;
    }
    rp_fail(self->lines.error, RP_BAD_INPUT,
            "in the event at line %lld, a particle is its own ancestor or has over %d", self->first_line,
            MOST_ANCESTORS);
    return self->place;
}

/* Neutrinos leave nothing in a detector. */
static void add_final_particle(reader *self, const particle *own, double start)
{
    const int64_t flavour = llabs(own->code);
    if (flavour == 12 || flavour == 14 || flavour == 16)
        return;
    static const int64_t codes[RP_PARTICLE_KINDS] = {22, 11, -11, 2212, 13, -13};
    rp_particle_kind kind = RP_PHOTON;
    while (kind < RP_PARTICLE_KINDS && codes[kind] != own->code)
        kind++;
    const double size = hypot(hypot(own->momentum[0], own->momentum[1]), own->momentum[2]),
                 energy = rp_energy_of_momentum(kind, size * self->momentum_unit);
    if (kind == RP_PARTICLE_KINDS || (kind == RP_PROTON && energy > RP_MOST_PROTON_ENERGY)) {
        rp_add_other_particle(self->list, "PDG code", (long)own->code);
        return;
    }
    rp_primary primary = {.energy = energy,
                          .weight = self->weight,
                          .light_path = (float)fmin((own->place[3] - start) * self->length_unit, RP_FAR),
                          .kind = kind};
    for (int i = 0; i < 3; i++) {
        primary.position[i] = own->place[i] * self->length_unit;
        primary.direction[i] = own->momentum[i];
    }
    rp_add_particle(self->list, primary);
}

/* Times count from the event's first final particle. */
static void finish_event(reader *self)
{
    const rp_error *error = self->lines.error;
    if (!self->is_in_event)
        return;
    self->is_in_event = false;
    if (self->particle_count != self->announced)
        rp_fail(self->lines.error, RP_BAD_INPUT, "the event at line %lld has %lld of its %lld particles",
                self->first_line, (long long)self->particle_count, (long long)self->announced);
    if (self->vertex_count > 0)
        qsort(self->vertices, (size_t)self->vertex_count, sizeof(vertex), compare_ids);
    double start = INFINITY;
    for (int64_t i = 0; i < self->particle_count && error->status == RP_OK; i++) {
        particle *own = &self->particles[i];
        if (own->is_final) {
            memcpy(own->place, place_of(self, own->origin), sizeof own->place);
            start = fmin(start, own->place[3]);
        }
    }
    for (int64_t i = 0; i < self->particle_count && error->status == RP_OK; i++)
        if (self->particles[i].is_final)
            add_final_particle(self, &self->particles[i], start);
}

/* Before the first event, W names the weights. Attributes and the lines of tools say nothing that is needed.
 * Returns false if no more events are wanted. */
static bool read_line(reader *self)
{
    rp_lines *lines = &self->lines;
    const char kind = *lines->rest;
    if (kind == '\0' || kind == 'A' || kind == 'T' || (kind == 'W' && !self->is_in_event))
        return true;
    lines->rest++;
    if (kind == 'E') {
        finish_event(self);
        if (!rp_next_event(self->list))
            return false;
        start_event(self);
    } else if (kind == 'W') {
        self->weight = *lines->rest ? rp_take_number(lines, "a weight") : 1.0;
    } else if (lines->is_cut) {
        rp_fail(lines->error, RP_BAD_INPUT, "line %lld is longer than %d characters", lines->number,
                RP_LONGEST_LINE - 1);
    } else if (self->is_in_event && strchr("UVP", kind)) {
        (kind == 'U' ? read_units : kind == 'V' ? read_vertex : read_particle)(self);
    } else {
        rp_fail(lines->error, RP_BAD_INPUT, "line %lld, '%.20s', has no place there", lines->number,
                lines->rest - 1);
    }
    return true;
}

/* Files that were joined have several listings. */
void rp_read_hepmc(FILE *stream, rp_event_list *list)
{
    reader *self = &(reader){{stream, .error = &list->error}, .list = list};
    rp_lines *lines = &self->lines;
    bool is_listing = false, wants_more = true;
    while (wants_more && rp_take_line(lines)) {
        if (rp_take_word(lines, "HepMC::")) {
            finish_event(self);
            is_listing = rp_take_word(lines, "Asciiv3-START_EVENT_LISTING");
            if (rp_take_word(lines, "IO_GenEvent"))
                rp_fail(&list->error, RP_BAD_INPUT, "it has HepMC2's format; convert it to HepMC3's");
        } else if (is_listing) {
            wants_more = read_line(self);
        } else if (*lines->rest) {
            rp_fail(&list->error, RP_BAD_INPUT,
                    "line %lld does not follow HepMC::Asciiv3-START_EVENT_LISTING", lines->number);
        }
    }
    finish_event(self);
    free(self->particles);
    free(self->vertices);
}
