/* ionisation.h: what other features may ask of field ionisation. */
#pragma once
#include "plasma/module.h"

/* The electrons that a new particle of a species is certain to lose in a field of so many V/m. */
int rp_electrons_freed(const rp_plasma_config *config, int species, double field);
