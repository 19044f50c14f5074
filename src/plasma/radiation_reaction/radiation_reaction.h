/* radiation_reaction.h: what other features may ask of the classical radiation reaction. */
#pragma once
#include "plasma/module.h"

bool rp_radiates(const rp_plasma_config *config, int species);
