/* finite.h: stopping a run whose state is no longer finite. The functions are collective, and name the
 * quantity, the place and the step in the run's error. */
#pragma once
#include "plasma/module.h"

/* The currents, the fields and the particles, as they are stored. */
RP_MUST_CHECK rp_status rp_check_finite(const rp_plasma *plasma);
/* The same between steps, with passes that a look at the health can use too. */
RP_MUST_CHECK rp_status rp_check_finite_for_look(const rp_plasma *plasma);
/* The same, with the momenta as output shows them. That costs a gather. */
RP_MUST_CHECK rp_status rp_check_finite_as_shown(const rp_plasma *plasma);
/* One species alone, as output shows it. */
RP_MUST_CHECK rp_status rp_check_species_finite(const rp_plasma *plasma, int species);
