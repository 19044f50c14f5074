/* variant.h: the constants and small types of one precision, dimension and shape order.
 *
 * The build compiles advance.c, which includes the headers of this folder, once for each RP_DIMS and
 * RP_ORDER, with and without RP_SINGLE. Everything here runs over grid axes. An axis past DIMS has a stencil
 * of one point, so the same loops serve every dimension, and the compiler removes what a missing axis does
 * not need. */
#pragma once
#include "../cpu.h"

enum {
    DIMS = RP_DIMS,
    ORDER = RP_ORDER,
    TILE_X = RP_TILE_SIDE(RP_LANES, DIMS, 0),
    TILE_Y = RP_TILE_SIDE(RP_LANES, DIMS, 1),
    TILE_Z = RP_TILE_SIDE(RP_LANES, DIMS, 2),
    TILE_BINS = TILE_X * TILE_Y * TILE_Z,
    ROWS_X = TILE_X / RP_LANES,
    BASIC_ATTRIBUTES = RP_FRACTION + DIMS + (RP_IS_SINGLE ? 2 : 0), /* as stored */
    NODES = ORDER + 1,                                              /* of a shape, along an axis */
    BATCH = 12, /* blocks that pass through a stage together; their buffers stay in the L1 cache */
    LIST_BATCH = BATCH * RP_LANES < 64 ? BATCH * RP_LANES : 64, /* particles */
};

/* A step is cut into stages, each a short loop of its own. One long loop would spill registers and hide less
 * latency. */
#define STAGE static __attribute__((noinline))

/* A quad is four neighbouring points along axis 0, in which fields are converted to and from floats. */
enum { QUAD = 4 };
typedef rp_scalar quad __attribute__((vector_size(QUAD * sizeof(rp_scalar)), aligned(sizeof(rp_scalar))));
typedef double field_quad __attribute__((vector_size(QUAD * sizeof(double)), aligned(sizeof(double))));

/* Ex .. Bz at the particles of a block. */
typedef struct {
    rp_real component[6];
} gathered_fields;

/* One step of the particles of a block. */
typedef struct {
    rp_real from[DIMS], to[DIMS]; /* fractions of the bin in which the step starts */
    rp_real velocity[3];          /* v / c, along the grid axes */
    rp_real current;              /* at the speed of light; 0 in a lane that must not deposit */
} track;

RP_HD int tile_side(int axis)
{
    return RP_TILE_SIDE(RP_LANES, DIMS, axis);
}

/* Bin numbers run fastest along axis 0; this is the bit at which an axis starts. */
RP_HD int bin_bit(int axis)
{
    return __builtin_ctz(axis == 0 ? 1 : axis == 1 ? TILE_X : TILE_X * TILE_Y);
}

RP_HD int bin_coordinate(int64_t bin, int axis)
{
    return (int)(bin >> bin_bit(axis)) & (tile_side(axis) - 1);
}

RP_HD rp_mask bin_coordinates(rp_mask bins, int axis)
{
    return bins >> bin_bit(axis) & (tile_side(axis) - 1);
}

RP_HD int quads_for(int points)
{
    return (points + QUAD - 1) / QUAD;
}

/* False also for a fraction that is not a number. */
RP_HD rp_mask is_fraction(rp_real fraction)
{
    return (fraction >= 0.0) & (fraction < 1.0);
}

/* Adds at least the first `lanes` lanes to a sum in memory. A load of 64 bytes from a store that is still
 * under way is slow, at least on Zen 5. That matters where a particle `has_few_sums`, which are therefore
 * taken in halves. */
RP_HD void add_lanes(rp_real *sum, const rp_real *value, int lanes, bool has_few_sums)
{
    typedef rp_scalar half __attribute__((vector_size(sizeof(rp_real) / 2)));
    if (sizeof(rp_real) < 64 || !has_few_sums) {
        *sum += *value;
        return;
    }
    RP_UNROLLED(part, 2 * lanes > RP_LANES ? 2 : 1)
        ((half *)sum)[part] += ((const half *)value)[part];
}
