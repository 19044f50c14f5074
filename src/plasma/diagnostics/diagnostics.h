/* diagnostics.h: the plasma mode's output. All of it is collective, and none of it changes the state. */
#pragma once
#include "../plasma.h"

#include "rapidity/openpmd.h"

RP_MUST_CHECK rp_status rp_write_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic);
RP_MUST_CHECK rp_status rp_write_field_energy(const rp_plasma *plasma,
                                              const rp_diagnostic_config *diagnostic);
RP_MUST_CHECK rp_status rp_write_particle_energy(const rp_plasma *plasma,
                                                 const rp_diagnostic_config *diagnostic);

/* The parts of a dump. `filter` describes the filter of currents and charges. */
void rp_dump_plasma_fields(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, rp_method filter,
                           rp_dump *dump);
void rp_dump_plasma_species(const rp_plasma *plasma, const rp_plotted_species *plotted, rp_dump *dump);
