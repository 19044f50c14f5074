/* parts.h: what only the files of this folder share. */
#pragma once
#include "full.h"

/* ---- fields.c ---- */

/* Sets the field's quantity from its name in fields_to_plot, and *species to the name's part that is a
 * species, or to NULL. Returns false if there is no such field. */
bool rp_find_quantity(const char *name, rp_plotted_field *field, const char **species);
/* Lists the names without a species, and returns their number. */
enum { RP_MOST_QUANTITIES = 32 };
int rp_list_quantities(const char *names[RP_MOST_QUANTITIES]);
extern const int rp_particle_field_quantity; /* that of particle_fields_to_plot */
const char *rp_quantity_name(const rp_plotted_field *field);
/* Completes the sentence "FIELD ..." with why the run has no such field, or returns NULL. */
const char *rp_why_absent(const rp_plasma_config *config, const rp_plotted_field *field);
bool rp_is_moment(const rp_plotted_field *field);
rp_moment_kind rp_moment_kind_of(const rp_plotted_field *field); /* RP_MOMENT_MOMENTUM for a temperature */
void rp_dump_fields(const rp_plasma *plasma, const rp_series *series, rp_dump *dump);
rp_memory_need rp_need_of_fields(const rp_memory_inputs *run, const rp_series *series);

/* ---- moments.c. These are collective, and set the result's owned points and one ghost above them. ---- */

/* The current of the particles where they are, for a solver that keeps none. The caller releases it. */
double *rp_present_current(const rp_plasma *plasma);
enum { RP_CURRENT_ARRAYS = 2 * 3 }; /* of one component, that it allocates */

/* The fields of a series that are sums over each cell's particles. Those of one species share a pass. */
typedef struct rp_moments rp_moments;
rp_moments *rp_moments_create(const rp_plasma *plasma, const rp_series *series);
void rp_moments_destroy(rp_moments *self);     /* accepts NULL */
int rp_moment_arrays(const rp_series *series); /* of one component, that it allocates */
/* Returns the series' field of that index: the number of macroparticles, the weighted sum or mean of a
 * function, or the weighted mean of |u - <u>|^2. It lasts until the next call. Ask for one species after
 * another. */
double *rp_moment_field(rp_moments *self, int index);

/* ---- particles.c and particle_rows.c ---- */

/* `cells` is NULL for the whole domain. It fails if a particle of the species is not finite. */
RP_MUST_CHECK rp_status rp_dump_live_species(const rp_plasma *plasma, const rp_plotted_species *plotted,
                                             const rp_box *cells, rp_dump *dump);
rp_memory_need rp_need_of_species(const rp_memory_inputs *run, const rp_plotted_species *plotted);

/* Turns packed particles into the columns of a file. */
typedef struct {
    const rp_plasma *plasma;
    const rp_plotted_species *plotted;
    int position;         /* as in rp_list_format */
    rp_species_spec spec; /* all but the total and the patches */
    rp_extra_column *extras;
    int stored_count;  /* the extra columns that particles hold; the fields at the particles follow them */
    int *attributes;   /* [extra column] where a particle holds it, or which field it is */
    double *columns;   /* kept between batches, since fresh pages cost more than filling them */
    int64_t capacity;  /* rows */
    bool has_overflow; /* a momentum or weight that it has written is not finite, or nearly so */
} rp_row_writer;

/* `format` is NULL for live particles. The writer borrows all three arguments. */
rp_row_writer rp_row_writer_create(const rp_plasma *plasma, const rp_plotted_species *plotted,
                                   const rp_list_format *format);
void rp_row_writer_destroy(const rp_row_writer *writer);
/* (x, y, z) in m. */
void rp_row_position(const rp_row_writer *writer, const rp_packed_particle *particle, double position[3]);
int64_t rp_rows_per_write(int ranks); /* the most that are held as columns */
/* Writes the particles from the file's row `first` on. */
void rp_write_rows(rp_row_writer *writer, const rp_particle_buffer *particles, int64_t first, rp_dump *dump);

/* ---- coasting.c ---- */

/* The mean share of a source's particles that a series writes, given its filter function and its region. */
double rp_guess_dumped_share(const struct rp_source *source, const rp_series *series,
                             const rp_plotted_species *plotted, bool is_in_lab);
