/* config.h: what a deck says of one reduced diagnostic, in SI units. */
#pragma once
#include "rapidity/physics/pic/histogram.h"

/* In the order of the choices of <reduced>.type. */
typedef enum {
    RP_TABLE_FIELD_ENERGY,
    RP_TABLE_FIELD_MOMENTUM,
    RP_TABLE_FIELD_MAXIMUM,
    RP_TABLE_FIELD_REDUCTION,
    RP_TABLE_POYNTING_FLUX,
    RP_TABLE_PROBE,
    RP_TABLE_RHO_MAXIMUM,
    RP_TABLE_PARTICLE_ENERGY,
    RP_TABLE_PARTICLE_MOMENTUM,
    RP_TABLE_PARTICLE_NUMBER,
    RP_TABLE_EXTREMA,
    RP_TABLE_BEAM,
    RP_TABLE_HISTOGRAM,
    RP_TABLE_HISTOGRAM_2D,
    RP_TABLE_TIMESTEP,
    RP_TABLE_BALANCE_COSTS,
    RP_TABLE_BALANCE_EFFICIENCY,
} rp_table_type;

/* Point number i * counts[1] + j is at first + i * steps[0] + j * steps[1], in (x, y, z). */
typedef struct {
    int64_t counts[2];
    double first[3], steps[2][3];
    int order;
    bool integrates, follows_window;
} rp_probe_config;

typedef struct rp_reduced_config {
    rp_table_type type;
    int species;
    const char *labels[2]; /* the deck's text of the function, or of those of the histogram's axes */
    rp_probe_config probe;

    rp_expression function;
    enum { RP_REDUCE_MAXIMUM, RP_REDUCE_MINIMUM, RP_REDUCE_INTEGRAL } reduction;

    rp_histogram histogram;
    const char *filter_label;
    enum { RP_BINS_AS_SUMMED, RP_BINS_COUNTED, RP_BINS_OF_UNIT_PEAK, RP_BINS_OF_UNIT_AREA } normalisation;
} rp_reduced_config;

static inline bool rp_is_histogram(rp_table_type type)
{
    return type == RP_TABLE_HISTOGRAM || type == RP_TABLE_HISTOGRAM_2D;
}

/* Where a probe's point is at the start. */
static inline void rp_probe_point(const rp_probe_config *probe, int64_t number, double position[3])
{
    const int64_t i = number / probe->counts[1], j = number % probe->counts[1];
    for (int c = 0; c < 3; c++) {
        /* Rounded before they are added, as in WarpX: that decides whether a point on a face is inside. */
        const volatile double along = probe->steps[0][c] * (double)i, up = probe->steps[1][c] * (double)j;
        position[c] = probe->first[c] + along + up;
    }
}
