/* rates.h: the tunnelling rates of an element's levels. */
#pragma once
#include "plasma/module.h"

#include "rapidity/physics/pic/ionisation_op.h"

enum { RP_HEAVIEST_ELEMENT = 100 };

typedef struct {
    rp_adk_rate rates[RP_HEAVIEST_ELEMENT];
    /* [level][tier] Below this E^2, an ion's chance is less than all variates of the tier. The bare nucleus
     * has infinite ones. */
    double least_squared_fields[(RP_HEAVIEST_ELEMENT + 1) * RP_CHANCE_TIERS];
} rp_adk_table;

/* Returns the table of an atomic number for the run's time step. Release it with free. */
rp_adk_table *rp_tabulate_tunnelling(const rp_plasma_config *config, int element, bool is_corrected);
