/* particles.h: particles outside a back end, as they travel between ranks, into output and into checkpoints.
 *
 * A position is a bin and a fraction of that bin along each grid axis. A bin is a cell for odd shape orders,
 * and a cell shifted down by a half for even ones; see physics/pic/shape.h. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/math/expression.h"
#include "rapidity/random.h"

#include <string.h>

/* The attributes that every particle has, 8 bytes each. The species' own attributes follow the fractions. */
enum {
    RP_MOMENTUM = 0, /* u = gamma v / c along x, y and z */
    RP_WEIGHT = 3,   /* the number of physical particles, which may be 0 */
    RP_ID = 4,       /* the bits of a uint64_t; use rp_id_of and rp_set_id */
    RP_FRACTION = 5, /* the position within the bin, for each grid axis below dims */
};

enum { RP_MAX_OWN_ATTRIBUTES = 64 };

/* A number that each particle of one species carries, beside those above. */
typedef struct {
    const char *name;   /* in the deck */
    const char *record; /* in openPMD; by default the name */
    bool is_integer;    /* it is held as a double all the same */
    /* The value of a new particle: the function of (x, y, z, ux, uy, uz, t) if there is one, else the
     * constant. */
    double constant;
    rp_expression function;
    const char *key; /* the deck's key for that value, for messages */
} rp_attribute;

/* An initial value that is not finite, or that is too large for an integer attribute. */
typedef struct {
    const char *key; /* NULL if there is no such value */
    bool is_integer;
    double value, position[3];
} rp_bad_attribute;

/* The head of a packed particle. Its attributes follow it in memory. In a buffer that may hold any species,
 * they are padded with zeros to the most that a species has. */
typedef struct {
    int64_t patch;  /* the patch's id */
    int32_t bin[3]; /* counted from the patch's first point; 0 past dims */
    int32_t species;
} rp_packed_particle;

/* An array of packed particles. It starts zeroed but for `size`. Release `data` with free. */
typedef struct {
    size_t size; /* bytes per particle, from rp_packed_size */
    int64_t count, capacity;
    char *data;
} rp_particle_buffer;

/* The streams of random numbers that follow a particle, or a cell, through a run. Each is the top 16 bits of
 * a word of Philox's counter, so no two of them overlap. The sources of new particles have keys of their own
 * instead. A changed value changes results. */
typedef enum {
    RP_STREAM_IONISATION = 0x1041,
    RP_STREAM_PARTICLE_OPS = 0x2000, /* plus its kind, for each particle op that is not named here */
    RP_STREAM_WALLS = 0x8000,        /* reflection and thermal re-emission */
    RP_STREAM_COLLISIONS = 0xC011,
    RP_STREAM_OUTPUT_SAMPLE = 0xD1A6, /* the random fraction of a species that a dump holds */
} rp_random_stream;

RP_BEGIN_C

/* Makes room for `count` more particles, and returns the first. They are not initialised. */
rp_packed_particle *rp_buffer_extend(rp_particle_buffer *buffer, int64_t count);
void rp_buffer_append(rp_particle_buffer *buffer, const rp_particle_buffer *more);

RP_END_C

/* The word of the counter for draw `number` of a stream, such as the draw of one step. */
RP_HD uint64_t rp_stream_counter(rp_random_stream stream, int64_t number)
{
    return ((uint64_t)stream << 48) + (uint64_t)number;
}

RP_HD size_t rp_packed_size(int attribute_count)
{
    return sizeof(rp_packed_particle) + (size_t)attribute_count * sizeof(double);
}

RP_HD double *rp_attributes_of(const rp_packed_particle *particle)
{
    return (double *)(particle + 1);
}

RP_HD rp_packed_particle *rp_particle_at(const rp_particle_buffer *buffer, int64_t index)
{
    return (rp_packed_particle *)(buffer->data + (size_t)index * buffer->size);
}

RP_HD void rp_pad_attributes(rp_packed_particle *particle, int first, int end)
{
    for (int attribute = first; attribute < end; attribute++)
        rp_attributes_of(particle)[attribute] = 0.0;
}

/* Returns what an attribute holds for an initial value, and notes the first value that is not valid. */
RP_HD double rp_accept_attribute(const rp_attribute *attribute, double value, rp_bad_attribute *bad)
{
    const bool is_valid = attribute->is_integer ? fabs(value) <= 0x1p53 : isfinite(value);
    if (!is_valid && !bad->key) {
        bad->key = attribute->key;
        bad->is_integer = attribute->is_integer;
        bad->value = value;
    }
    return attribute->is_integer ? trunc(value) : value;
}

/* Fills in the initial values of a species' own attributes, and returns the first that is not valid. */
RP_HD rp_bad_attribute rp_initialise_attributes(const rp_attribute *attributes, int count,
                                                const double position[3], const double u[3], double time,
                                                double *values)
{
    const double arguments[7] = {position[0], position[1], position[2], u[0], u[1], u[2], time};
    rp_bad_attribute bad = {NULL, false, 0.0, {position[0], position[1], position[2]}};
    for (int i = 0; i < count; i++) {
        const rp_attribute *attribute = &attributes[i];
        const double value =
            attribute->function.length ? rp_evaluate(attribute->function, arguments) : attribute->constant;
        values[i] = rp_accept_attribute(attribute, value, &bad);
    }
    return bad;
}

/* Reads the id that is stored in the place of a double. */
RP_HD uint64_t rp_id_at(const double *attribute)
{
    uint64_t id = 0;
    memcpy(&id, attribute, sizeof id);
    return id;
}

RP_HD uint64_t rp_id_of(const rp_packed_particle *particle)
{
    return rp_id_at(&rp_attributes_of(particle)[RP_ID]);
}

RP_HD void rp_set_id(rp_packed_particle *particle, uint64_t id)
{
    memcpy(&rp_attributes_of(particle)[RP_ID], &id, sizeof id);
}

/* Sets a particle's patch and bin from a global bin. A bin beyond a wall goes with the nearest patch. */
RP_HD void rp_place_particle(rp_packed_particle *particle, const rp_grid *grid, const int64_t bin[3])
{
    int64_t column[3];
    RP_UNROLLED(axis, 3) {
        column[axis] = rp_column_of(grid, axis, bin[axis]);
        particle->bin[axis] = (int32_t)(bin[axis] - rp_column_start(grid, axis, column[axis]));
    }
    particle->patch = rp_patch_id(grid, column);
}

/* The weight times the kinetic energy in units of m c^2: w (gamma - 1), or w |u| for a photon. */
RP_HD double rp_weighted_energy(bool massless, const double *attributes)
{
    const double *u = attributes + RP_MOMENTUM, squared = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
    return attributes[RP_WEIGHT] * (massless ? sqrt(squared) : squared / (1.0 + sqrt(1.0 + squared)));
}
