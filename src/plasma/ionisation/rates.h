/* rates.h: the tunnelling rates of an element's levels. */
#pragma once
#include "plasma/module.h"

#include "rapidity/physics/pic/tunnelling.h"

enum { RP_HEAVIEST_ELEMENT = 100 };

/* Returns the rates of the levels 0 to `element`, the atomic number, for the run's time step. The last never
 * ionises. Release the result with free. */
rp_tunnelling *rp_tabulate_tunnelling(const rp_plasma_config *config, int element, bool is_corrected);
