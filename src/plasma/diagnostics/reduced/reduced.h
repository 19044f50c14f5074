/* reduced.h: all that a type of reduced diagnostic needs. A type defines an rp_reduced_type, and has a line
 * in types.h. The schedule, the file, restarts and the forecast are then taken care of. */
#pragma once
#include "plasma/diagnostics/diagnostic.h"

#include "rapidity/constants.h"

typedef struct rp_reduced_type rp_reduced_type;

/* One reduced diagnostic of a deck. */
typedef struct {
    rp_diagnostic diagnostic;
    const rp_reduced_type *type;
    const char *name; /* the prefix of its keys */
    const rp_plasma_config *config;
    int species;    /* if the type has_species */
    void *settings; /* the type's own configuration */
    const char *separator;
    int precision;
    int64_t column_count;
    const rp_histogram *histogram; /* a type that has one sets this; see rp_take_histogram */

    /* These are NULL until the run is created. */
    rp_plasma *plasma;
    double *integrals;   /* the sums over time, which checkpoints hold */
    void *state;         /* the type's own; a restart loses it, so it must follow from the rest */
    char **column_names; /* on rank 0, once a row has been written */
    double *bins;        /* of the histogram, from when they are filled until they are taken */
    int64_t binned_step;
} rp_reduced;

/* Most types need only `columns` and `row`. In a run, all ranks call each function together. */
struct rp_reduced_type {
    rp_key_table keys;    /* its own keys, whose names start with "<reduced>." */
    bool has_species;     /* it reads <reduced>.species */
    unsigned shared_sums; /* a bit for each kind that `row` asks of rp_shared_sums */
    size_t settings_size; /* self->settings starts zeroed */
    void (*configure)(rp_reduced *self, rp_config_reader *reader);
    /* Calls rp_add_column for each column after the step and the time. It has no plasma. */
    void (*columns)(rp_reduced *self);
    /* Sets the value of each column, in SI units and the same on all ranks. `values` starts zeroed. */
    void (*row)(rp_reduced *self, double *values);
    void (*note)(const rp_reduced *self, rp_deck *deck); /* how it differs from WarpX's */

    /* For sums over time. `integrate` adds a step to self->integrals. As in WarpX, that includes step 0. */
    int64_t (*integral_count)(const rp_reduced *self);
    void (*integrate)(rp_reduced *self, int64_t step);
    const char *checkpoint_group;     /* a checkpoint has them as GROUP/NAME */
    bool integrals_add_up;            /* over the ranks; otherwise all ranks hold the same values */
    size_t state_size;                /* self->state starts zeroed */
    void (*resume)(rp_reduced *self); /* called once the integrals are restored */
    void (*destroy)(rp_reduced *self);

    /* Returns what writing allocates beside the row, and adds to the tally what lasts beside the integrals.
     */
    rp_memory_need (*memory)(const rp_reduced *self, const rp_memory_inputs *run, rp_memory_tally *tally);
    /* Counts the columns without naming them, if they grow with the grid. */
    int64_t (*count_columns)(const rp_reduced *self);
    /* In place of `row`, for a type that writes many rows in a step, or without `columns` an openPMD file. */
    rp_status (*write)(rp_reduced *self);
    double (*bytes_per_write)(const rp_reduced *self, double bytes_per_row);
};

/* Names the next column, with its unit, such as "total(J)". */
RP_PRINTF(2) void rp_add_column(rp_reduced *self, const char *format, ...);

/* ---- sums.c: collective results over the domain. On the CPU their bits do not depend on the ranks. ---- */

/* The arguments of the two kinds of formula; see rp_deck_formula. All are in SI units, but u = gamma v / c.
 */
#define RP_PARTICLE_ARGUMENTS "t,x,y,z,ux,uy,uz,w"
#define RP_CELL_ARGUMENTS "x,y,z,Ex,Ey,Ez,Bx,By,Bz,jx,jy,jz"

/* The sum of a formula over a species' macroparticles. It is weighted only if it has the factor w. */
double rp_sum_over_particles(const rp_plasma *plasma, int species, rp_expression formula);
/* The sum of a formula over the centres of the cells, times their volume. A missing axis counts as 1 m. */
double rp_integrate_over_cells(const rp_plasma *plasma, rp_expression formula);

/* The reductions of physics/pic/reductions.h. The first prepares one of E and B over the domain, and the
 * second one of a formula. */
rp_cell_reduction rp_reduction_of_fields(const rp_plasma *plasma, rp_cell_terms_kind kind);
rp_cell_reduction rp_reduction_of_formula(const rp_plasma *plasma, rp_cell_terms_kind kind,
                                          rp_expression formula);
void rp_reduce_cells(const rp_plasma *plasma, const rp_cell_reduction *reduction, double *results);
void rp_reduce_particles(const rp_plasma *plasma, int species, const rp_kick *kick,
                         const rp_particle_reduction *reduction, double *results);
/* These two join the ranks' results. The first frees `local`, which has the terms of each local patch.
 * Release the result of the second with free. */
void rp_combine_patches(const rp_plasma *plasma, rp_terms terms, double *local, double *results);
double *rp_sum_bins(const rp_plasma *plasma, rp_exact_sum *local, int64_t count);

/* ---- shared_pass.c: collective results of one pass over a species, with the momenta that output shows. ----
 */

/* The histograms of one species and step share a pass, up to this many bins. */
enum { RP_BINS_PER_PASS = 1 << 22 };

typedef struct {
    int64_t step;
    unsigned kinds;                                       /* a bit for each that is known at that step */
    double terms[RP_PARTICLES_MOMENTS + 1][RP_MAX_TERMS]; /* [rp_particle_terms_kind] */
    double centre[RP_AT_WEIGHT];                          /* of RP_PARTICLES_MOMENTS */
} rp_species_sums;

/* The result holds `kind`, which is that of the totals, the extrema or the moments. */
const rp_species_sums *rp_shared_sums(const rp_plasma *plasma, int species, rp_particle_terms_kind kind);
bool rp_has_shared_sums(const rp_plasma *plasma, int species,
                        rp_particle_terms_kind kind); /* without a pass */
/* Returns the bins of self->histogram, which the caller frees; or NULL, with an error, if a particle is not
 * finite. */
double *rp_take_histogram(rp_reduced *self);

/* ---- reduced.c ---- */

typedef struct {
    int count;
    rp_reduced *items;
    rp_species_sums *sums; /* [species] */
} rp_reduced_state;

rp_reduced_state *rp_reduced_state_of(const rp_plasma *plasma);

/* For a type with a `write`. The first takes values that all ranks share. If one is not finite, it fails
 * unless the simulation's own values are: a formula may be undefined, and an empty species has no extrema. */
RP_MUST_CHECK rp_status rp_check_results(const rp_reduced *self, const double *values, int64_t count);
RP_MUST_CHECK rp_status rp_append_rows(rp_reduced *self, int64_t row_count, const double *values,
                                       bool has_bare_header);
/* The host memory for so many values of a table, and for their text. */
rp_memory_need rp_row_need(const rp_reduced *self, double values);

/* Notes that a diagnostic of the gathered fields is up to date where WarpX's is not. */
void rp_note_present_fields(const rp_reduced *self, rp_deck *deck);

/* Keys that several types may read: a formula of the cells, and how it is reduced. */
extern const rp_key *const rp_reduced_function_key, *const rp_reduction_type_key;
/* The text of a function that has been read, on one line. */
const char *rp_function_label(rp_deck *deck, const rp_key *key, const char *prefix);
