/* config.h: the collisions that a deck asks for. */
#pragma once
#include "plasma/module.h"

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

extern const rp_plasma_module rp_collisions_module;

static inline rp_collisions_config *rp_collisions_of(const rp_plasma_config *config)
{
    return rp_module_config(config, &rp_collisions_module);
}

extern const rp_key_table rp_collision_keys;
void rp_read_collisions(rp_config_reader *reader);
void rp_note_collision_differences(rp_config_reader *reader);
