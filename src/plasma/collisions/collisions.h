/* collisions.h: what other features may ask of Coulomb collisions. */
#pragma once
#include "plasma/module.h"

/* Whether one of the deck's collisions is between these two species, in either order. */
bool rp_collide_together(const rp_plasma_config *config, int one, int other);
