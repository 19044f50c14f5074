/* rigid_injection.h: what other features may ask of rigid beams. */
#pragma once
#include "plasma/module.h"

bool rp_is_rigid(const rp_plasma_config *config, int species);
