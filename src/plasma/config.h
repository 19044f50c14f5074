/* config.h: a plasma deck once it is read and checked, in SI units. Strings and expressions belong to the
 * deck. The files of setup/ declare the keys and fill these structures. */
#pragma once
#include "collisions/config.h"
#include "rapidity/mode.h"
#include "rapidity/openpmd.h"
#include "rapidity/pic.h"
#include "rapidity/table.h"
#include "vectors.h"
#include "walls/config.h"

enum { RP_MAX_FILTER_PASSES = 32 };

typedef enum {
    RP_SOLVER_YEE,
    RP_SOLVER_CKC,
    RP_SOLVER_PSATD,
    /* With the rest the fields follow from the particles and the deck alone. */
    RP_SOLVER_NONE,
    RP_SOLVER_LAB_FRAME,
    RP_SOLVER_RELATIVISTIC,
} rp_solver;

/* After Ex .. Bz, the fields that carry errors of div E and div B away. The charge sits as the first does. */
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

typedef struct {
    int cells;
    double delta; /* cells; the depth at which the damping rate is 4 c / spacing */
    bool in_domain;
    bool cleans;           /* it has F and G, and a third part of each field */
    bool is_emptied;       /* the layers at the two ends of a window are emptied at each shift */
    bool damps_shifts;     /* or the one behind it is damped as if its fields had travelled the shift */
    bool has_particles;    /* their current acts in a layer in the domain */
    double particle_speed; /* over c, for which that current is damped; 0 if it is not */
} rp_pml_config;

/* Arrays run over the grid axes. */
typedef struct {
    bool is_global;
    bool corrects_current, has_vay_deposit;
    bool updates_with_charge;
    /* Each box turns the deposits of its own particles into a current. Its patches then lie within it. */
    bool corrects_own_deposits;
    int order[3]; /* 0 for infinite */
    /* Local transforms. Boxes are whole units of cells; the first ones may have one unit more, and the last
     * ends with the domain. */
    int64_t box_count[3], box_unit[3];
    int guards[3], layer_guards[3];
    int spill[3]; /* the guards from which a box's own current is added to its neighbours' */
} rp_spectral_config;

typedef struct {
    bool is_rigid;
    double plane; /* m, in the lab */
    rp_motion_kind motion;
} rp_rigid_config;

/* A value that is either constant or, if the function's length is not 0, a function of the position. */
typedef struct {
    double constant;
    rp_expression function;
    const char *key; /* where it was set, as "FILE:LINE: KEY", for errors that show only on evaluation */
} rp_profile;

typedef enum {
    RP_LOAD_NOTHING,
    RP_LOAD_LATTICE, /* NUniformPerCell */
    RP_LOAD_RANDOM,  /* NRandomPerCell */
    RP_LOAD_LIST,    /* SingleParticle and MultipleParticles */
    RP_LOAD_BEAM,    /* gaussian_beam */
    RP_LOAD_FILE,    /* external_file */
} rp_loading;

/* How u = gamma v / c is scattered about its mean, and what a source's spreads then stand for. */
typedef enum {
    RP_COLD,
    RP_GAUSSIAN, /* standard deviations */
    RP_UNIFORM,  /* widths */
    RP_JUTTNER,  /* the first is k T / (m c^2), in the frame that moves with the mean */
} rp_distribution;

/* A source's functions of position: the density in 1/m^3, and three means and three spreads of u. */
enum { RP_DENSITY, RP_MEAN, RP_SPREAD = RP_MEAN + 3, RP_SOURCE_PROFILES = RP_SPREAD + 3 };

/* An openPMD mesh that takes the place of a profile, unless the path is NULL. */
typedef struct {
    const char *path, *record;
    const char *component; /* NULL for a scalar */
    uint64_t version;      /* when the deck was read */
} rp_profile_file;

typedef struct {
    double centre[3], rms[3]; /* m, in (x, y, z) */
    double cut[3];            /* in units of rms */
    double weight;
    int images; /* of each particle that is drawn, itself included: 1, 4 or 8 */
    bool focuses, rotates, rotates_momenta;
    double focal_distance; /* m */
    double axis[3], angle; /* of the rotation: a unit vector, and radians */
    const char *focus_key;
} rp_beam_config;

typedef struct {
    rp_loading loading;
    const char *prefix;    /* of the next key: SPECIES or SPECIES.SOURCE */
    const char *count_key; /* "FILE:LINE: KEY" of the key that sets how many there are */
    double lo[3], hi[3];   /* m, in (x, y, z): lo <= position < hi; may be infinite */
    double stretch; /* z in the lab over z in a boosted frame, at t = 0, for a drift that is constant */
    bool is_quiet;  /* its numbers are evenly spread, not random */
    rp_distribution distribution;
    double gaussian_below; /* the theta below which a Gaussian stands in for RP_JUTTNER */
    rp_profile profiles[RP_SOURCE_PROFILES];
    rp_profile_file files[RP_SOURCE_PROFILES];

    /* Lattice and random. */
    int64_t per_cell[3]; /* per grid axis, 1 past dims; random loading uses their product */
    double density_min, density_max;
    bool continuous; /* it also fills the cells that a moving window enters */
    /* It also makes what thermal motion brings in through the ends of a window that moves, or that rests. */
    bool has_influx, has_influx_at_rest;
    bool tries_every_site;  /* and not only those of cells in which WarpX's few probes find plasma */
    unsigned squeezed_axes; /* bit a: the bounds along grid axis a are so close that sites move into them */

    /* The others. Positions are wrapped around periodic axes; those beyond a wall are left out. */
    int64_t listed; /* particles, before any is left out */
    const double *position[3], *u[3], *weight;
    rp_beam_config beam;
    const char *path;
    double z_shift; /* m */
} rp_source_spec;

/* A value of the user's, set when a particle is made. A species' attribute i is at RP_FRACTION + dims + i. */
typedef struct {
    const char *name;   /* in the deck */
    const char *record; /* in openPMD */
    bool is_integer;    /* held as a double all the same */
    rp_profile value;   /* of (x, y, z, ux, uy, uz, t) */
} rp_user_attribute;

typedef struct {
    const char *name;
    double charge, mass; /* C and kg; the mass is positive, and m_e for photons, whose u is p / (m_e c) */
    bool massless, pushed, gathers, deposits;
    bool has_self_fields;                     /* at the start of an electromagnetic run, as in WarpX */
    bool has_fitted_fields;                   /* the same for any faces and solver; see self_fields.c */
    bool propagates_backward, adjusts_across; /* when its lists are boosted */
    bool radiates;
    rp_ionisation_config ionisation;
    rp_rigid_config rigid;
    int source_count, attribute_count;
    rp_source_spec *sources;
    const rp_user_attribute *attributes;
} rp_species_config;

typedef struct rp_laser_config rp_laser_config; /* laser/config.h */

/* What fields_to_plot can name, and the moments of particle_fields_to_plot. */
typedef enum {
    RP_PLOT_E,
    RP_PLOT_B,
    RP_PLOT_CURRENT,
    RP_PLOT_CHARGE,
    RP_PLOT_SPECIES_CHARGE,
    RP_PLOT_POTENTIAL,
    RP_PLOT_F,
    RP_PLOT_G,
    RP_PLOT_DIV_E,
    RP_PLOT_DIV_B,
    RP_PLOT_PARTICLE_COUNT,
    RP_PLOT_SPECIES_COUNT,
    RP_PLOT_PATCH_COUNT,
    RP_PLOT_RANK,
    RP_PLOT_COVERED,
    RP_PLOT_TEMPERATURE,
    RP_PLOT_MOMENT,
} rp_plot_kind;

typedef struct {
    rp_plot_kind kind;
    int index;                      /* the component of E, B or the current, or the species */
    const char *record, *component; /* in the file; a scalar has no component */
    bool is_raw;                    /* left where the Yee grid has it */
    /* A moment; see physics/pic/selection.h. */
    rp_expression function, filter;
    bool averages;
} rp_plotted_field;

typedef struct {
    int species;
    bool wanted[7]; /* x, y, z, ux, uy, uz, w */
    bool fields[7]; /* Ex .. Bz and the potential at the particles */
    /* See physics/pic/selection.h. */
    int64_t stride;
    double fraction;
    rp_expression filter;
} rp_plotted_species;

typedef enum {
    RP_DIAGNOSTIC_FULL,
    RP_DIAGNOSTIC_SCRAPING,
    RP_DIAGNOSTIC_SNAPSHOTS,
    RP_DIAGNOSTIC_REDUCED
} rp_diagnostic;

/* The lab at one time. A step of the boosted frame gives one slice of it, from the front to the rear. */
typedef struct {
    double time, z_lo; /* s and m, in the lab */
    int64_t last_step; /* that of slice 0 */
    /* A tick is a step over slices_per_step. That of slice 0, and those at which the plane is within half a
     * slice of the window. */
    int64_t last_tick, entry_tick, exit_tick;
} rp_snapshot;

typedef struct {
    rp_diagnostic kind;
    const char *path; /* as in rp_output */
    /* Full. No field or species is listed twice. */
    int min_digits;
    int field_count, species_count;
    rp_plotted_field *fields;
    rp_plotted_species *species;
    rp_region region, raw_region; /* they move with the window */
    bool crops_particles;         /* to the region */
    /* Snapshots, which also have the above. */
    int snapshot_count;
    const rp_snapshot *snapshots;
    int64_t slice_count, slices_per_step;
    bool fills_end_slices, synchronises_momenta;
    double slice_spacing;  /* m */
    int64_t filling_steps; /* that WarpX allows for all of them */

    /* Tables. */
    const char *separator;
    int precision;
    const struct rp_reduced_config *reduced; /* tables/config.h */
} rp_diagnostic_config;

/* It is active at the end of each step n, counted from 1, with first_step <= n < end_step. */
typedef struct {
    bool moves;
    int axis;        /* of the grid; not periodic */
    double velocity; /* m/s, of either sign */
    double lab_velocity;
    int64_t first_step, end_step;
    bool continues_fields; /* new cells continue the field at the front; see window_front.c */
    bool continues_flux;   /* and the normal E by Gauss's law */
    bool shifts_current;   /* in output */
    int lead;              /* cells of vacuum between the front and its PML */
} rp_window_config;

static inline bool rp_waves_can_overtake(const rp_window_config *window)
{
    return window->velocity != 0.0 && fabs(window->velocity) < 0.999 * RP_LIGHT_SPEED;
}

typedef struct {
    /* Cut into patches. An axis that is not periodic has conducting walls that absorb particles. */
    rp_grid grid;
    rp_face faces[3][2]; /* [grid axis][low, high] */
    rp_pml_config pml;
    const char *cells_key; /* "FILE:LINE: amr.n_cell" */
    double dt;             /* s, within the solver's stability limit */
    double duration;       /* s, until max_step or stop_time */
    int64_t max_step;      /* as in rp_plan, like the next */
    double stop_time;
    rp_boost boost; /* all else here is in the boosted frame, but for sources, lasers and applied fields */
    rp_solver solver;
    rp_spectral_config spectral;
    double grid_velocity[3]; /* m/s per grid axis, in the Galilean scheme */
    bool cleans_e, cleans_b;
    bool is_in_free_space; /* for Poisson's equation */
    bool has_potentials;
    bool mirrors_static_fields;  /* an electrostatic field has its image beyond a wall */
    rp_profile potentials[3][2]; /* V on conducting walls, as functions of t */
    /* The orders of interpolation between the nodes and the Yee grid, per grid axis; 0 for none. */
    int field_centring[3], current_centring[3];
    bool has_nci_filter;
    bool matches_nci_filter; /* to schemes for which WarpX has none */
    int filter_passes[3];    /* per grid axis; 0 past dims, and everywhere if the filter is off */
    rp_profile initial[6];   /* Ex .. Bz on the grid: V/m and T */
    double background[6];    /* uniform fields that the solver and the faces do not see, in the same units */
    bool projects_b;
    rp_window_config window;

    int order;
    rp_gather gather;
    rp_deposit deposit;
    rp_pusher pusher;
    bool is_single; /* rapidity.precision */
    bool rounds_without_bias, limits_radiation;
    bool plain_kernels;    /* rapidity.particle_kernels = plain */
    rp_profile applied[6]; /* Ex .. Bz on the particles, as functions of (x, y, z, t) */
    uint64_t seed;
    bool may_restart; /* as in rp_plan; the loader then finds out whether it lacks a file */
    bool saves;       /* the deck asks for checkpoints */
    int species_count;
    int laser_count; /* of those that emit */
    rp_species_config *species;
    rp_laser_config *lasers;
    rp_walls_config walls;
    rp_collisions_config collisions;

    bool synchronise_momenta; /* warpx.synchronize_velocity_for_diagnostics */
    const char *author;       /* or NULL */
    int diagnostic_count;     /* in the order of the plan's outputs */
    rp_diagnostic_config *diagnostics;
    rp_output *outputs;
    int probe_order; /* the highest with which a table interpolates the fields */

    int64_t balance_period; /* steps; see health/watch.c */

    double program_bytes; /* resident before the run allocates anything */
} rp_plasma_config;

/* The species of the kernels' model: the deck's, and then one for each laser's antenna. */
static inline int rp_model_species_count(const rp_plasma_config *config)
{
    return config->species_count + config->laser_count;
}

/* Of every particle: those that the kernels need, and room for the species with the most of the user's. */
static inline int rp_attribute_count(const rp_plasma_config *config)
{
    int most = 0;
    for (int species = 0; species < config->species_count; species++)
        most = (int)rp_max(most, config->species[species].attribute_count);
    return RP_FRACTION + config->grid.dims + most;
}

/* Whether div E at a node is that of the six points around it. */
static inline bool rp_has_local_divergence(const rp_plasma_config *config)
{
    return config->solver != RP_SOLVER_PSATD && !config->grid.is_collocated;
}

static inline bool rp_is_electromagnetic(const rp_plasma_config *config)
{
    return config->solver < RP_SOLVER_NONE;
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
    return config->window.moves || rp_is_galilean(config);
}

/* The components of the fields, and those of a PML's further parts. */
static inline int rp_field_count(const rp_plasma_config *config)
{
    return config->cleans_e || config->cleans_b || config->pml.cleans ? RP_MOST_FIELDS : 6;
}

static inline int rp_split_count(const rp_plasma_config *config)
{
    return config->pml.cleans ? 2 * RP_MOST_FIELDS : 6;
}

/* Whether a step deposits the charge before and after the move. */
static inline bool rp_steps_need_charge(const rp_plasma_config *config)
{
    return config->cleans_e || config->spectral.corrects_current || config->spectral.updates_with_charge;
}

/* Of E, or from `first` = 3 of B. */
static inline bool rp_has_initial_field(const rp_plasma_config *config, int first)
{
    for (int c = first; c < first + 3; c++)
        if (config->initial[c].function.length || config->initial[c].constant != 0.0)
            return true;
    return false;
}

static inline bool rp_has_background(const rp_plasma_config *config)
{
    return rp_length_of(config->background) > 0.0 || rp_length_of(config->background + 3) > 0.0;
}

/* On the grid, or applied to the particles. */
static inline bool rp_has_fields(const rp_plasma_config *config)
{
    for (int c = 0; c < 6; c++)
        if (config->applied[c].function.length || config->applied[c].constant != 0.0)
            return true;
    return config->solver != RP_SOLVER_NONE || rp_has_initial_field(config, 0) ||
           rp_has_initial_field(config, 3);
}

static inline bool rp_lacks_b(const rp_plasma_config *config)
{
    return (config->solver == RP_SOLVER_NONE || config->solver == RP_SOLVER_LAB_FRAME) &&
           !rp_has_initial_field(config, 3);
}

extern const rp_key_table *const rp_plasma_keys[];

/* See rp_mode. The result is meaningful only if the deck has no errors afterwards. */
rp_plasma_config *rp_plasma_configure(rp_deck *deck, rp_plan *plan);
void rp_plasma_config_destroy(rp_plasma_config *config); /* accepts NULL */

/* The length of the domain along z in the lab, over that in the run's frame. */
double rp_domain_stretch(const rp_plasma_config *config);

bool rp_has_face(const rp_plasma_config *config, rp_face kind);
bool rp_has_absorbing_face(const rp_plasma_config *config); /* see faces.h */

/* Whether the charge of absorbed particles is carried into a PML at a face. */
static inline bool rp_layer_takes_charge(const rp_plasma_config *config, int axis, int side)
{
    return config->faces[axis][side] == RP_FACE_PML && config->walls.carries_charge[axis][side];
}
bool rp_any_layer_takes_charge(const rp_plasma_config *config);

/* The first cell of a column of the spectral solver's boxes; the column after the last gives the end. */
int64_t rp_box_start(const rp_plasma_config *config, int axis, int64_t column);
/* The largest number of cells that divides all of them along an axis. */
int64_t rp_common_box_side(const rp_plasma_config *config, int axis);

/* Sets the grid's padding and its patches; see rp_grid_cut. The spectral solver may need smaller ones. */
void rp_cut_patches(rp_plasma_config *config, const int64_t requested[3]);
