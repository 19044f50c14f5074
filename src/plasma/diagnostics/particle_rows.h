/* particle_rows.h: turning particle records into the columns of a dump. */
#pragma once
#include "diagnostics.h"

typedef struct {
    const rp_plasma *plasma;
    const rp_plotted_species *plotted;
    int position;         /* as in rp_record_format */
    rp_species_spec spec; /* but for the total and the patches */
    rp_extra_column *extras;
    int stored_count; /* extra columns that records hold; the fields at the particles follow them */
    int *attributes;  /* [extra column] where a record holds it, or which of Ex .. Bz it is */
    double *columns;  /* kept between batches, since fresh pages cost more than filling them */
    int64_t room;     /* rows */
} rp_row_writer;

/* `format` is NULL for the records of copy_out. Borrows all three. */
rp_row_writer rp_row_writer_create(const rp_plasma *plasma, const rp_plotted_species *plotted,
                                   const rp_record_format *format);
void rp_row_writer_destroy(const rp_row_writer *writer);

/* (x, y, z) in m. */
void rp_row_position(const rp_row_writer *writer, const rp_packed_particle *particle, double position[3]);

/* Collective. Writes the records from place `first` on. */
void rp_write_rows(rp_row_writer *writer, const rp_particle_buffer *particles, int64_t first, rp_dump *dump);
