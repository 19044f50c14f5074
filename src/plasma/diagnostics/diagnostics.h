/* diagnostics.h: the plasma mode's output. All of it is collective, and none of it changes the state. */
#pragma once
#include "../plasma.h"

#include "rapidity/openpmd.h"

RP_MUST_CHECK rp_status rp_write_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic);

/* Starts this step's file in `folder`, to be ended with rp_dump_close. */
rp_dump *rp_open_plasma_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic,
                             const char *folder);

/* The parts of a dump. `filter` describes the filter of currents and charges. */
void rp_dump_plasma_fields(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, rp_method filter,
                           rp_dump *dump);
/* `cells` is NULL for the whole domain. */
void rp_dump_plasma_species(const rp_plasma *plasma, const rp_plotted_species *plotted, const rp_box *cells,
                            rp_dump *dump);

typedef struct {
    rp_extra_column column;
    int attribute; /* where a record holds it */
} rp_record_column;

/* Of records that hold more than the model's attributes. */
typedef struct {
    int position; /* the first of three attributes that hold (x, y, z) in m, or -1 to use patch and bin */
    int extra_count;
    const rp_record_column *extras; /* written beside what the deck asks for */
} rp_record_format;

/* Writes each rank's records as a species. It drops those that the deck's filters leave out from the list. */
void rp_dump_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                           const rp_record_format *format, rp_records *records, rp_dump *dump);
