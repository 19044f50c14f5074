/* config.h: what all parts of the plasma mode know of a deck once it is read and checked, in SI units.
 * Strings and expressions belong to the deck. Each module keeps the rest in its private configuration. */
#pragma once

#include "rapidity/constants.h"
#include "rapidity/mode.h"
#include "rapidity/openpmd.h"
#include "rapidity/pic.h"
#include "rapidity/table.h"
#include "vectors.h"

enum { RP_MAX_FILTER_PASSES = 32 };

typedef struct rp_plasma rp_plasma;
typedef struct rp_source_spec rp_source_spec; /* injection/injection.h */

/* F and G follow Ex .. Bz, and carry the errors of div E and div B away. The charge sits where F does. */
enum { RP_F = 6, RP_G = 7, RP_MOST_FIELDS = 8 };

/* What the fields meet at a face of the domain. */
typedef enum {
    RP_FACE_PERIODIC,
    RP_FACE_PEC,
    RP_FACE_PMC,
    RP_FACE_PML,
    RP_FACE_SILVER_MUELLER,
    RP_FACE_NONE,   /* the fields beyond it keep their values */
    RP_FACE_DAMPED, /* the spectral solver's guard cells fade out */
    RP_FACE_OPEN,   /* to free space, for an electrostatic solver */
} rp_face;

/* An absorbing layer at a face, in cells. It starts zeroed, and the feature that damps it fills it in. */
typedef struct {
    int cells;
    bool in_domain;      /* it takes the domain's outermost cells, instead of lying beyond the face */
    int gap;             /* vacuum between the face and a layer beyond it */
    double charge_depth; /* at which the charge of an absorbed particle should come to rest in it */
} rp_face_layer;

typedef enum { RP_WALL_PERIODIC, RP_WALL_ABSORBING, RP_WALL_REFLECTING, RP_WALL_THERMAL } rp_wall_kind;

/* What the particles meet at the domain's faces. Arrays run over [grid axis][low, high]. */
typedef struct {
    rp_wall_kind kind[3][2];
    bool carries_charge[3][2]; /* a current takes the charge of an absorbed particle out of the domain */
    bool reverses_all_momenta; /* on reflection */
} rp_walls_config;

enum { RP_FASTEST_GRID = 4 }; /* over c: each cell of a shift takes one more ghost */

/* How the grid may move by whole cells at the end of a step. It is all zero if it never does. */
typedef struct {
    bool shifts;
    int axis;          /* of the grid; not periodic */
    int rear;          /* the side that trails: 0 for the low one, 1 for the high one */
    int largest_shift; /* cells in one step; 0 if the solver finds its fields anew instead of moving them */
    double velocity, lab_velocity; /* m/s, of either sign */
    int64_t first_step, end_step;  /* it moves in steps first_step <= n < end_step, counted from 1 */
    bool continues_fields;         /* the new cells continue the field at the front */
    bool shifts_current;           /* in output */
} rp_grid_motion;

/* Arrays run over the grid axes. */
typedef struct {
    bool is_global;
    bool corrects_current, has_vay_deposit;
    bool updates_with_charge;
    /* Each box makes the corrected current from its own particles' deposits, so patches lie within boxes. */
    bool corrects_own_deposits;
    int order[3]; /* 0 for infinite */
    /* The boxes of local transforms. A box is a whole number of units long. The first boxes may have one unit
     * more, and the last ends with the domain. */
    int64_t box_count[3], box_unit[3];
    int guards[3], layer_guards[3];
    int spill[3]; /* the guards from which a box's own current is added to its neighbours' */
} rp_spectral_config;

/* A value that is either constant or, if the function's length is not 0, a function of the position. */
typedef struct {
    double constant;
    rp_expression function;
    const char *key; /* where it was set, as "FILE:LINE: KEY", for errors that show only on evaluation */
} rp_profile;

typedef struct {
    double position[3], field, omega_dt; /* m, V/m, and the carrier's phase advance in a step */
} rp_pulse_peak;

struct rp_plasma_config;

typedef struct {
    const char *name;
    double charge, mass; /* C and kg; the mass is positive, and m_e for photons, whose u is p / (m_e c) */
    bool massless, pushed, gathers, deposits;
    bool is_prescribed;     /* for a part of the run it moves as it is told, and feels no field */
    bool has_self_fields;   /* an electromagnetic run starts with its space-charge field, as in WarpX */
    bool has_fitted_fields; /* the same for any faces and solver; see fields/electrostatic/self_fields.c */
    bool propagates_backward, adjusts_across; /* how its listed particles enter a boosted frame */
    /* Unless the first is 0, a particle's charge is `charge` times the attribute at that index. */
    int charge_state_attribute, initial_charge_state, max_charge_state;
    int product; /* the species to which it emits particles of its own weight, or -1 */
    /* May be NULL. How many of those a new particle is certain to emit in a field of so many V/m. */
    int (*certain_products)(const struct rp_plasma_config *config, int species, double field);
    int source_count, attribute_count;
    rp_source_spec *sources;
    rp_attribute *attributes; /* its own */
    void **module_configs;    /* see rp_module_species_config */

    /* These are only for a species that a module adds; see rp_add_species. */
    const char *group; /* in place of "particles", in the names of a checkpoint's items */
    /* Reports that one of its particles got a momentum that is not finite. */
    void (*report_fault)(const rp_plasma *plasma, int species, const double position[3]);
    /* May be NULL. Where the pulse that it emits peaks some steps later. Returns false if that is not known.
     */
    bool (*find_peak)(const struct rp_plasma_config *config, int species, int step, rp_pulse_peak *peak);
} rp_species_config;

typedef struct rp_plasma_config {
    rp_grid grid;        /* at step 0, cut into patches */
    rp_face faces[3][2]; /* [grid axis][low, high] */
    rp_face_layer layers[3][2];
    /* The layers' damping in one step, exp(-sigma dt), along a grid axis at a position in cells. */
    double (*layer_damping)(const rp_plasma *plasma, int axis, double position);
    rp_grid_motion motion;
    const char *cells_key; /* "FILE:LINE: amr.n_cell" */
    double dt;             /* s, within the solver's stability limit */
    double duration;       /* s, until max_step or stop_time */
    int64_t max_step;      /* as in rp_plan, like the next */
    double stop_time;
    rp_boost boost; /* all else here is in the boosted frame, except the sources and the applied fields */
    const struct rp_field_solver *solver; /* fields/fields.h */
    rp_spectral_config spectral;
    double grid_velocity[3]; /* m/s per grid axis, in the Galilean scheme */
    bool cleans_e, cleans_b;
    bool has_cleaning_fields; /* the absorbing layers have F and G, and a third part of each field */
    bool is_in_free_space;    /* for Poisson's equation */
    bool has_potentials;
    bool mirrors_static_fields;  /* an electrostatic field has its image beyond a wall */
    rp_profile potentials[3][2]; /* V on conducting walls, as functions of t */
    /* The orders of interpolation between the nodes and the Yee grid, per grid axis; 0 for none. */
    int field_centring[3], current_centring[3];
    bool has_nci_filter;
    bool matches_nci_filter; /* it is derived for schemes for which WarpX has none */
    int filter_passes[3];    /* per grid axis; 0 past dims, and everywhere if the filter is off */
    rp_profile initial[6];   /* Ex .. Bz on the grid: V/m and T */
    double background[6];    /* uniform fields that the solver and the faces do not see, in the same units */
    bool projects_b;

    int order;
    rp_gather gather;
    rp_deposit deposit;
    rp_pusher pusher;
    bool is_single; /* rapidity.precision */
    bool rounds_without_bias;
    bool has_long_moves;   /* a particle may end a step two cells from where it began */
    bool plain_kernels;    /* rapidity.particle_kernels = plain */
    rp_profile applied[6]; /* Ex .. Bz on the particles, as functions of (x, y, z, t) */
    uint64_t seed;
    bool may_restart;  /* as in rp_plan; the loader then finds out whether it lacks a file */
    bool saves;        /* the deck asks for checkpoints */
    int species_count; /* of the deck */
    int added_species; /* those of the modules, which follow the deck's */
    rp_species_config *species;
    rp_walls_config walls;
    bool sums_density_each_step; /* so the level keeps the exchange for that */
    bool saves_spooled_rows;     /* a checkpoint's bytes include rows that a run keeps on disk */
    void **module_configs;       /* see rp_module_config */

    int output_order; /* the highest order at which output interpolates the fields */

    double program_bytes; /* resident before the run allocates anything */
} rp_plasma_config;

/* The species that the kernels know: the deck's, and then those that modules have added. */
static inline int rp_model_species_count(const rp_plasma_config *config)
{
    return config->species_count + config->added_species;
}

/* Of every particle: those that the kernels need, and room for the species with the most of the user's. */
static inline int rp_attribute_count(const rp_plasma_config *config)
{
    int most = 0;
    for (int species = 0; species < config->species_count; species++)
        most = (int)rp_max(most, config->species[species].attribute_count);
    return RP_FRACTION + config->grid.dims + most;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are names to declare. */
/* A loop over the domain's faces; `side` is 0 for the low one and 1 for the high one. */
#define RP_EACH_FACE(axis, side, config)                                                                     \
    for (int axis = 0, side = 0; axis < (config)->grid.dims; axis += side, side = !side)
/* A loop of a pointer over the deck's species. */
#define RP_EACH_SPECIES(each, config)                                                                        \
    for (rp_species_config *each = (config)->species; each < (config)->species + (config)->species_count;    \
         each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool rp_profile_is_zero(const rp_profile *profile)
{
    return !profile->function.length && profile->constant == 0.0;
}

static inline double rp_profile_value(const rp_profile *profile, const double *arguments)
{
    return profile->function.length ? rp_evaluate(profile->function, arguments) : profile->constant;
}

/* Whether a function reads any of its arguments first <= index < end. */
static inline bool rp_reads_arguments(rp_expression function, int first, int end)
{
    for (int at = 0; at < function.length; at++) {
        const rp_instruction *instruction = &function.code[at];
        if (instruction->source == RP_FROM_ARGUMENT && instruction->operand >= first &&
            instruction->operand < end)
            return true;
    }
    return false;
}

static inline bool rp_is_boosted(const rp_plasma_config *config)
{
    return config->boost.beta != 0.0;
}

static inline bool rp_is_galilean(const rp_plasma_config *config)
{
    return rp_length_of(config->grid_velocity) > 0.0;
}

static inline bool rp_grid_moves(const rp_plasma_config *config)
{
    return config->motion.shifts || rp_is_galilean(config);
}

/* The components of level.fields. */
static inline int rp_field_count(const rp_plasma_config *config)
{
    return config->cleans_e || config->cleans_b || config->has_cleaning_fields ? RP_MOST_FIELDS : 6;
}

/* The components of the split field. */
static inline int rp_split_count(const rp_plasma_config *config)
{
    return config->has_cleaning_fields ? 2 * RP_MOST_FIELDS : 6;
}

/* Whether a step deposits the charge before and after the move. */
static inline bool rp_steps_need_charge(const rp_plasma_config *config)
{
    return config->cleans_e || config->spectral.corrects_current || config->spectral.updates_with_charge;
}

/* Whether the deck gives an initial E (`first` = 0) or B (`first` = 3). */
static inline bool rp_has_initial_field(const rp_plasma_config *config, int first)
{
    for (int c = first; c < first + 3; c++)
        if (!rp_profile_is_zero(&config->initial[c]))
            return true;
    return false;
}

static inline bool rp_has_background(const rp_plasma_config *config)
{
    return rp_length_of(config->background) > 0.0 || rp_length_of(config->background + 3) > 0.0;
}

/* A deck while it is read. Reading goes on after an error, so a check that rests on a faulty key is skipped:
 * its error would only be repeated. Keys are read only where they act, so that the log can list the others
 * as idle. */
typedef struct {
    rp_deck *deck;
    rp_plasma_config *config;
    rp_plan *plan;
    bool grid_known, solver_known, periodicity_known, species_known; /* their keys had no errors */
    const char *const *species_names;                                /* of the deck's species */
    int species; /* the one being read, in the stages that run for each */

    /* What modules tell the core, and each other. */
    bool draws_random_numbers;
    bool dumps_current;
    int64_t output_steps;             /* after which all output that is gathered over time is whole, or -1 */
    int64_t fixed_steps, least_steps; /* in place of max_step, and a lower bound for it; or -1 */
    char features[24];                /* for the log's summary, such as "2 lasers, " */
} rp_config_reader;

/* See rp_mode. Returns an rp_plasma_config, which is meaningful only if the deck has no errors. */
void *rp_plasma_configure(rp_deck *deck, rp_plan *plan);
void rp_plasma_config_destroy(void *config); /* accepts NULL */

rp_profile rp_read_constant(rp_deck *deck, const rp_key *key, const char *prefix);
/* A function that uses none of its arguments becomes a constant. */
rp_profile rp_read_function(rp_deck *deck, const rp_key *key, const char *prefix);
