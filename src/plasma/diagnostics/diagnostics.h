/* diagnostics.h: the output of a plasma run, as other features see it. Output never changes the simulation.
 */
#pragma once
#include "plasma/module.h"

/* Collective. Writes the plan's output of that number, for the present step. */
RP_MUST_CHECK rp_status rp_write_output(rp_plasma *plasma, int output);
/* The half push that brings a copy of the momenta to the time of the positions, if the deck wants that. */
rp_kick rp_output_kick(const rp_plasma *plasma);
/* Whether a Full diagnostic has a field whose name starts so, such as "j" or "div". */
bool rp_dumps_field(const rp_plasma_config *config, const char *start);
