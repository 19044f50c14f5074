/* particle_tile.h: the particles of one species in one tile.
 *
 * A row is RP_LANES neighbouring bins along axis 0. A block holds one particle from each bin of a row, as one
 * SIMD vector for each attribute. Each row has a stack of blocks, whose depth follows from the counts of its
 * bins. Particles beyond that depth go to the tile's overflow list, whose blocks hold particles of any bins
 * and have one more vector for the bin. So there is always room, and a narrow bunch costs memory only for its
 * own particles. Rows are the faster by half where their blocks are full and few particles change bin. A
 * species that is sparse, hot or streaming gets none, and lives in the list.
 *
 * Kernels may compute with lanes that hold no particle, and must then mask the result. The fractions in those
 * lanes stay finite. */
#pragma once
#define RP_VECTORISED
#include "singles.h"

/* particle_tile.c, storage.c and the kernels are compiled once for each precision. */
#ifdef RP_SINGLE
#define RP_OF_PRECISION(name) name##_single
#else
#define RP_OF_PRECISION(name) name##_double
#endif
#define rp_list_resize RP_OF_PRECISION(rp_list_resize)
#define rp_arrange_tile RP_OF_PRECISION(rp_arrange_tile)

enum {
    RP_TILE_BINS = RP_BINS_FOR(RP_LANES),
    RP_TILE_ROWS = RP_TILE_BINS / RP_LANES,
    RP_IS_SINGLE = sizeof(rp_scalar) == sizeof(float),
    /* In the units of resort_cost, what it costs to arrange a particle, and what is lost by one that moves
     * between rows, that stays outside them for a step, or that is new to the patch. */
    RP_ARRANGING_COST = 8,
    RP_MOVER_COST = 8,
    RP_OVERFLOW_COST = 3,
    RP_ARRIVAL_COST = 16,
};

/* A list of particles, with RP_LANES in each block. It starts zeroed. */
typedef struct {
    rp_real *blocks;
    int64_t count, capacity;
    int64_t allocated; /* what lies beyond the capacity is not yet zeroed, and so takes no memory */
} rp_particle_list;

/* It starts zeroed, and has the same size in both precisions. */
typedef struct {
    rp_real *blocks;
    int64_t binned;
    rp_particle_list overflow;
    int64_t resort_cost; /* the time lost to a poor arrangement since the last was made */
    int capacity;        /* in blocks */
    int row_start[RP_BINS_FOR(RP_DOUBLE_LANES) / RP_DOUBLE_LANES + 1]; /* in blocks */
    int counts[RP_BINS_FOR(RP_SINGLE_LANES)];
} rp_particle_tile;
_Static_assert(sizeof(rp_particle_tile) <= RP_CPU_TILE_BYTES, "the forecast must count all of it");

/* Particle `index` of a list whose blocks have `width` vectors. Its attribute a is at [a * RP_LANES]. */
RP_HD rp_scalar *rp_list_particle(const rp_particle_list *list, int width, int64_t index)
{
    return (rp_scalar *)(list->blocks + (uint64_t)index / RP_LANES * width) + (uint64_t)index % RP_LANES;
}

RP_HD rp_scalar *rp_binned_particle(const rp_particle_tile *particle_tile, int attributes, unsigned bin,
                                    int slot)
{
    const int64_t block = particle_tile->row_start[bin / RP_LANES] + slot;
    return (rp_scalar *)(particle_tile->blocks + block * attributes) + bin % RP_LANES;
}

/* These two convert between a packed particle's attributes and the stored ones. */
RP_HD void rp_store_particle(rp_scalar *to, const double *from, int dims, int attribute_count)
{
    for (int a = 0; a < attribute_count; a++)
        if (RP_IS_SINGLE)
            rp_put_single((float *)to, dims, a, from[a]);
        else
            to[(int64_t)a * RP_LANES] = (rp_scalar)from[a];
}

RP_HD void rp_fetch_particle(double *to, const rp_scalar *from, int dims, int attribute_count)
{
    for (int a = 0; a < attribute_count; a++)
        to[a] = RP_IS_SINGLE ? rp_get_single((const float *)from, dims, a) : from[(int64_t)a * RP_LANES];
}

RP_HD void rp_copy_particle(rp_scalar *restrict to, const rp_scalar *restrict from, int attributes)
{
    for (int64_t a = 0; a < attributes; a++)
        to[a * RP_LANES] = from[a * RP_LANES];
}

/* A particle of an overflow list keeps its bin as an integer, after its attributes. */
RP_HD unsigned rp_overflow_bin(const rp_scalar *particle, int attributes)
{
    rp_integer bin = 0;
    memcpy(&bin, particle + (int64_t)attributes * RP_LANES, sizeof bin);
    return (unsigned)bin;
}

RP_HD void rp_set_overflow_bin(rp_scalar *particle, int attributes, unsigned bin)
{
    const rp_integer stored = (rp_integer)bin;
    memcpy(particle + (int64_t)attributes * RP_LANES, &stored, sizeof stored);
}

void rp_list_resize(rp_particle_list *list, int width, int64_t capacity);

RP_HD void rp_list_reserve(rp_particle_list *list, int width, int64_t more)
{
    if (list->count + more > list->capacity)
        rp_list_resize(list, width, (list->count + more) * 9 / 8);
}

/* Frees the room of a list that has shrunk to less than 1 / `factor` of it. */
RP_HD void rp_list_trim(rp_particle_list *list, int width, double factor)
{
    if ((double)list->capacity > factor * (double)(list->count + 4 * (int64_t)RP_LANES))
        rp_list_resize(list, width, list->count * 9 / 8);
}

/* Puts the last particle of the list in the place of particle `index`. */
RP_HD void rp_list_remove(rp_particle_list *list, int width, int64_t index)
{
    if (index != --list->count)
        rp_copy_particle(rp_list_particle(list, width, index), rp_list_particle(list, width, list->count),
                         width);
}

RP_HD bool rp_bin_has_room(const rp_particle_tile *particle_tile, unsigned bin)
{
    const int *row = &particle_tile->row_start[bin / RP_LANES];
    return particle_tile->counts[bin] < row[1] - row[0];
}

/* Copies a particle into its bin, unless the bin is full. */
RP_HD bool rp_add_to_bin(rp_particle_tile *particle_tile, int attributes, unsigned bin,
                         const rp_scalar *particle)
{
    if (!rp_bin_has_room(particle_tile, bin))
        return false;
    rp_copy_particle(rp_binned_particle(particle_tile, attributes, bin, particle_tile->counts[bin]++),
                     particle, attributes);
    particle_tile->binned++;
    return true;
}

/* Adds a particle to the overflow list, and returns it for the caller to fill in its attributes. */
RP_HD rp_scalar *rp_add_to_overflow(rp_particle_tile *particle_tile, int attributes, unsigned bin)
{
    rp_list_reserve(&particle_tile->overflow, attributes + 1, 1);
    rp_scalar *particle =
        rp_list_particle(&particle_tile->overflow, attributes + 1, particle_tile->overflow.count++);
    rp_set_overflow_bin(particle, attributes, bin);
    return particle;
}

RP_HD int64_t rp_count_in_tile(const rp_particle_tile *particle_tile)
{
    return particle_tile->binned + particle_tile->overflow.count;
}

/* Chooses each row's depth from the present counts and speeds, moves the particles that now fit into their
 * bins, sorts the rest by line, and frees spare memory. `spare` is an empty list for work space. */
void rp_arrange_tile(rp_particle_tile *particle_tile, int attributes, const rp_pic_model *model, int dims,
                     rp_particle_list *spare);
