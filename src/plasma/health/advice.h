/* advice.h: what can be told of a run's health from its deck alone. */
#pragma once
#include "plasma/injection/injection.h"

/* The leapfrog is unstable from this omega dt (Birdsall and Langdon, Plasma Physics via Computer Simulation,
 * 1985). */
#define RP_UNSTABLE_PHASE 2.0

/* advice.c. See rp_mode. */
void rp_plasma_advise(const void *config, const rp_plan *plan, rp_deck *deck);

/* instability.c. Reports a plasma whose oscillation is certain to be unstable, and returns whether it has. */
bool rp_foresee_instability(const rp_loader *loader, rp_deck *deck);

/* field_ahead.c. Reports an initial field that a window would get wrong. */
void rp_foresee_field_ahead(const rp_plasma_config *config, rp_deck *deck);

/* overrun.c. Reports the pulses that a window cuts off. */
void rp_foresee_overruns(const rp_plasma_config *config, rp_deck *deck);
