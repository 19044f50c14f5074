/* lookups.h: reading a medium's tables at the energies of tracks. */
#pragma once
#include "rapidity/physics/transport/track_lanes.h"

/* An energy's row in the tables and its fraction of the way to the next, read off the double's bits. */
typedef struct {
    rp_lane_index row;
    rp_real share;
} rp_table_place;

/* A double's lowest 49 bits give the fraction. The higher ones count rows, from RP_FIRST_ROW_BITS on. */
enum { RP_ROW_FRACTION_BITS = 49, RP_FIRST_ROW_BITS = (1023 + RP_LEAST_EXPONENT) * RP_ROWS_PER_OCTAVE };

RP_HD rp_table_place rp_place_in_tables(rp_real energy)
{
    const rp_words bits = rp_words_of(energy), fraction = bits << (64 - RP_ROW_FRACTION_BITS) >> 12;
    const rp_table_place place = {(rp_lane_index)(bits >> (int)RP_ROW_FRACTION_BITS) - (int)RP_FIRST_ROW_BITS,
                                  rp_real_of(fraction | rp_words_of(rp_splat(1.0))) - 1.0};
    return place;
}

/* A step from just above the lowest cut may end below the tables. */
RP_HD rp_table_place rp_place_within_step(rp_real energy)
{
    return rp_place_in_tables(rp_larger(energy, rp_splat(1.0 / (1 << -RP_LEAST_EXPONENT))));
}

RP_HD rp_real rp_lerp(rp_real low, rp_real high, rp_real share)
{
    return low + share * (high - low);
}

RP_HD const rp_charged_tables *rp_tables_of(const rp_world *world, const rp_track *track)
{
    return &world->media[track->medium].charged[track->kind - RP_ELECTRON];
}

/* Interpolates RP_ROW values per lane, between the lane's row `low` and the row `stride` floats after it. */
RP_HD void rp_lerp_rows(const float *const low[RP_LANES], int stride, const rp_real *share, rp_real *values)
{
    RP_EACH_SQUARE(first) {
        RP_EACH_LANE(lane)
            values[first + lane] =
                rp_lerp(rp_load_floats(low[lane] + first), rp_load_floats(low[lane] + stride + first),
                        rp_splat(RP_LANE(*share, lane)));
        rp_transpose(values + first);
    }
}

/* Fills the RP_ROW columns of `rates` from `column` on. */
RP_HD void rp_look_up_rates(const rp_charged_tables *const tables[RP_LANES], const rp_table_place *place,
                            int column, rp_real rates[RP_RATE_COLUMNS])
{
    const float *low[RP_LANES];
    RP_EACH_LANE(lane)
        low[lane] = tables[lane]->rates[RP_LANE(place->row, lane)] + column;
    rp_lerp_rows(low, RP_RATE_COLUMNS, &place->share, rates + column);
}

/* One column of one track's tables. */
RP_HD double rp_rate_in(const rp_charged_tables *tables, rp_table_place place, int lane, int column)
{
    const float(*rows)[RP_RATE_COLUMNS] = tables->rates + RP_LANE(place.row, lane);
    return rp_between(rows[0][column], rows[1][column], RP_LANE(place.share, lane));
}

/* A photon's interval among a medium's nodes, and how far along it the energy lies. */
typedef struct {
    const rp_photon_node *node;
    double share;
} rp_photon_place;

RP_HD rp_photon_place rp_place_among_nodes(const rp_medium *medium, double energy)
{
    int64_t bits = 0;
    memcpy(&bits, &energy, sizeof bits);
    const int half_row = (int)(bits >> (RP_ROW_FRACTION_BITS - 1)) - 2 * RP_FIRST_ROW_BITS;
    const rp_photon_node *node = &medium->photons[medium->first_node[half_row]];
    while (node[1].energy <= energy)
        node++;
    const rp_photon_place place = {node, (energy - node->energy) * node->inverse_width};
    return place;
}

RP_HD double rp_photon_rate(rp_photon_place place, rp_action process)
{
    return rp_between(place.node[0].rates[process - RP_RAYLEIGH], place.node[1].rates[process - RP_RAYLEIGH],
                      place.share);
}

typedef const float (*rp_shapes)[RP_SHAPE_NODES];

/* Interpolates a lane's table in the energy, and at a fraction `share` of the way from `node` to the next. */
RP_HD double rp_shape_between(rp_shapes table, rp_table_place place, int lane, int node, double share)
{
    const float *low = table[RP_LANE(place.row, lane)] + node, *high = low + RP_SHAPE_NODES;
    return rp_between(rp_between(low[0], low[1], share), rp_between(high[0], high[1], share),
                      RP_LANE(place.share, lane));
}

/* Interpolates a lane's table at 0 <= along <= 1, which spans all nodes. */
RP_HD double rp_shape_at(rp_shapes table, rp_table_place place, int lane, double along)
{
    const double nodes = along * (RP_SHAPE_NODES - 1);
    const int node = (int)rp_lesser(nodes, RP_SHAPE_NODES - 2);
    return rp_shape_between(table, place, lane, node, nodes - node);
}
