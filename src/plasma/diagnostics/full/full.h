/* full.h: openPMD series of fields and particles. A Full diagnostic is one, and the other kinds of series are
 * built from the same parts. Functions that take a dump are collective. */
#pragma once
#include "plasma/diagnostics/diagnostic.h"

struct rp_source; /* injection/injection.h */

typedef struct {
    int quantity;                   /* its row in the table of fields.c */
    int species;                    /* for a quantity of one species; otherwise -1 */
    const char *record, *component; /* in the file; a scalar has no component */
    bool is_raw;                    /* it is written where the Yee grid has it */
    rp_expression function, filter; /* of a particle field; see rp_moment */
    bool averages;
} rp_plotted_field;

/* The table starts with Ex .. Bz, jx .. jz and rho. */
enum { RP_PLOT_CURRENT = 6, RP_PLOT_RHO = 9 };

typedef struct {
    int species;
    bool wanted[7]; /* x, y, z, ux, uy, uz, w */
    bool fields[7]; /* Ex .. Bz and the potential at the particles */
    int64_t stride; /* these three are as in rp_selection */
    double fraction;
    rp_expression filter;
} rp_plotted_species;

/* No field or species is listed twice. */
typedef struct {
    rp_diagnostic diagnostic;
    int min_digits;
    int field_count, species_count;
    rp_plotted_field *fields;
    rp_plotted_species *species;
    rp_region region, raw_region; /* in cells, so they move with the grid */
    bool crops_particles;         /* to the region */
} rp_series;

/* ---- The keys. ---- */

extern const rp_key_table rp_plotted_species_keys, rp_plotted_field_keys, rp_plotted_region_keys;
/* Reads what every series has: its path, its format and when it is written. */
void rp_read_series(const rp_config_reader *reader, rp_series *series, bool has_intervals);
void rp_read_plotted_region(const rp_config_reader *reader, rp_series *series);
void rp_read_plotted_fields(const rp_config_reader *reader, rp_series *series, bool is_back_transformed);
bool rp_writes_particles(const rp_config_reader *reader, const rp_series *series, bool has_region);
/* Only live particles can have the fields at their places written. */
void rp_read_plotted_species(const rp_config_reader *reader, rp_series *series, bool are_live);

/* ---- Writing. ---- */

/* Opens a file, which rp_dump_close ends. `spec` needs only its folder, step, time and slices. */
rp_dump *rp_open_series_file(const rp_plasma *plasma, const rp_series *series, const rp_mesh *mesh,
                             rp_dump_spec spec);
enum { RP_FILTER_TEXT = 128 };
/* The binomial filter in ED-PIC's words. The result refers to `text`. */
rp_method rp_describe_filter(const rp_plasma_config *config, char text[RP_FILTER_TEXT]);
rp_field_spec rp_describe_field(const rp_plasma_config *config, const rp_series *series,
                                const rp_plotted_field *field, rp_method filter);

/* A list is a buffer of particles on the host that have further attributes after the model's. */
typedef struct {
    rp_extra_column column;
    int attribute; /* where a particle holds it */
} rp_list_column;

typedef struct {
    int position; /* the first of three attributes that hold (x, y, z) in m, or -1 to use patch and bin */
    int extra_count;
    const rp_list_column *extras; /* written beside what the deck asks for */
} rp_list_format;

/* A rank's list, which may be too long to hold at once. */
typedef struct {
    int64_t count;
    /* Returns `count` particles from `first` on. They last until the next call. */
    rp_particle_buffer (*read)(void *context, int64_t first, int64_t count);
    void *context;
} rp_list_reader;

int rp_compare_ids(const void *first, const void *second); /* of packed particles, for qsort */
/* Drops the particles that the deck's filters leave out at a time in s, with the random sample of `draw`. */
void rp_filter_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                             const rp_list_format *format, double time, int64_t draw,
                             rp_particle_buffer *particles);
/* Writes all ranks' lists as one species. */
void rp_dump_particle_list(const rp_plasma *plasma, const rp_plotted_species *plotted,
                           const rp_list_format *format, const rp_list_reader *list, rp_dump *dump);

/* ---- The forecast. ---- */

/* The size of one file. A snapshot in the lab has `z_factor` times the region's cells along z. */
rp_output_size rp_size_of_dump(const rp_memory_inputs *run, const rp_series *series, bool is_in_lab,
                               double z_factor);
int rp_column_count(const rp_plasma_config *config, const rp_plotted_species *plotted);
/* What a species takes in a file beside its rows. */
double rp_species_overhead(const rp_plasma_config *config, int columns);

/* What one face saves in the whole run. It starts zeroed. */
typedef struct {
    double particles;
    double first_time, last_time; /* s */
} rp_scraped_guess;

/* Of a source's `particles`, adds to each face those that it saves and the filter passes. Returns their sum.
 */
double rp_guess_scraped(const struct rp_source *source, const rp_plotted_species *plotted, double particles,
                        rp_scraped_guess faces[6]);
