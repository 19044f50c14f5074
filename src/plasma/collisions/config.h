/* config.h: the collisions that a deck asks for. */
#pragma once
#include "plasma/module.h"

#include "rapidity/physics/pic/pairing.h"

typedef struct {
    rp_collision given; /* without the masses, the salt and the step, which each launch adds */
    int period;         /* steps between collisions */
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
