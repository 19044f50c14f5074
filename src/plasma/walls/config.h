/* config.h: what particles meet at the domain's faces. Arrays run over [grid axis][low, high]. */
#pragma once
#include "rapidity/math/expression.h"

typedef enum { RP_WALL_PERIODIC, RP_WALL_ABSORBING, RP_WALL_REFLECTING, RP_WALL_THERMAL } rp_wall_kind;

typedef struct {
    double thermal_spread; /* of u = gamma v / c */
    /* The chance that an absorbing wall reflects, from the outward gamma v in m/s; of length 0 for none. */
    rp_expression reflection[3][2];
    bool saved[3][2]; /* for BoundaryScraping output */
} rp_species_walls;

typedef struct {
    rp_wall_kind kind[3][2];
    bool carries_charge[3][2]; /* a current takes the charge of an absorbed particle out of the domain */
    bool reverses_all_momenta; /* on reflection */
    rp_species_walls *species; /* [the deck's species] */
} rp_walls_config;

/* Such a wall keeps every particle, so it also keeps their charge and current, not their opposites. */
static inline bool rp_wall_keeps_particles(rp_wall_kind kind)
{
    return kind == RP_WALL_REFLECTING || kind == RP_WALL_THERMAL;
}
