/* config.h: ionisation and collisions, as a deck asks for them. */
#pragma once
#include "rapidity/base.h"

enum { RP_HEAVIEST_ELEMENT = 100 };

typedef struct {
    int element;       /* the atomic number; 0 if the species is not ionised */
    int initial_level; /* the level is the first of the species' own attributes */
    int product;       /* a species */
    bool corrects_rate;
} rp_ionisation_config;

typedef struct {
    int species[2];
    int period, passes; /* steps between collisions; collisions in a step */
    double coulomb_log; /* computed, unless positive */
    bool is_nanbu, is_screened_by_all;
    bool corrects, rescales, sorts_by_weight;
    double energy_fraction, weight_exponent;
} rp_collision_config;

typedef struct {
    int count;
    const rp_collision_config *items;
    bool split_the_push;
    bool ignore_levels; /* an ionised particle collides with the charge q_e */
} rp_collisions_config;
