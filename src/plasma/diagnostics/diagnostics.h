/* diagnostics.h: the plasma mode's output. All of it is collective, and none of it changes the state. */
#pragma once
#include "plasma/module.h"

#include "rapidity/openpmd.h"

RP_MUST_CHECK rp_status rp_write_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic);

/* Starts this step's file in `folder`, to be ended with rp_dump_close. */
rp_dump *rp_open_plasma_dump(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic,
                             const char *folder);

/* The same on another mesh. `spec` has the file's folder, step, time and slices. */
rp_dump *rp_open_dump_on(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, const rp_mesh *mesh,
                         rp_dump_spec spec);

enum { RP_FILTER_TEXT = 128 };
/* The result refers to `text`. */
rp_method rp_describe_filter(const rp_plasma_config *config, char text[RP_FILTER_TEXT]);
rp_field_spec rp_describe_field(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic,
                                const rp_plotted_field *field, rp_method filter);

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

/* Drops those that the deck's filters leave out, at a time in s. A random sample is that of step `draw`. */
void rp_filter_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                             const rp_record_format *format, double time, int64_t draw,
                             rp_particle_buffer *particles);

/* A rank's records, which may be too many to hold at once. */
typedef struct {
    int64_t count;
    /* Returns `count` of them from `first` on, which last until the next call. */
    rp_particle_buffer (*read)(void *context, int64_t first, int64_t count);
    void *context;
} rp_record_source;

/* Writes each rank's records as a species. */
void rp_dump_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                           const rp_record_format *format, const rp_record_source *source, rp_dump *dump);

RP_MUST_CHECK rp_status rp_write_output(rp_plasma *plasma, int output);
