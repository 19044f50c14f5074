/* config.h: what a relativity deck asks for. Lengths, times and masses have one unit, since G = c = 1. */
#pragma once
#include "rapidity/levels.h"
#include "rapidity/math/vec3.h"
#include "rapidity/mode.h"
#include "rapidity/relativity.h"

enum { RP_MAX_PUNCTURES = 2, RP_MAX_LEVELS = 24, RP_MAX_SPHERES = 16, RP_MAX_DEGREE = 16 };

typedef enum { RP_DATA_PUNCTURES, RP_DATA_GAUGE_WAVE, RP_DATA_LINEAR_WAVE, RP_DATA_NOISE } rp_data_kind;

typedef struct {
    const char *name;
    double mass;
    bool mass_is_bare;
    double position[3], momentum[3], spin[3];
    double horizon_mass; /* estimated from the deck alone */
    double diameter;     /* the horizon's estimated initial coordinate diameter; a spin reduces it */
} rp_puncture;

typedef struct {
    rp_data_kind kind;
    int puncture_count;
    rp_puncture punctures[RP_MAX_PUNCTURES];
    int64_t resolution[3]; /* the spectral solver's collocation points along A, B and phi */
    const char *petsc_options, *petsc_key;
    int probe_count;
    const double *probes; /* [probe][axis] */
    double amplitude, wave_vector[3];
    uint64_t seed;
} rp_data_config;

typedef struct {
    int level_count;     /* 0 if there are only initial data */
    rp_space space;      /* the index space of level 0 */
    int subcycled;       /* how many of the finest levels take Berger-Oliger substeps of the base step */
    bool has_long_steps; /* the coarser levels take one step for several base steps; see rp_period */
    bool is_automatic;   /* the grid is derived from the holes, and not given by amr.n_cell */
    bool is_graded;      /* all holes' boxes have as many cells as the lighter hole's */
    double box_radii[RP_MAX_PUNCTURES + 1]; /* in units of the mass, for each hole and the remnant */
    /* A region that the level fixed_level always covers. A fixed_level of 0 means that there is none. */
    int fixed_level;
    double fixed_lo[3], fixed_hi[3];
    double wave_extents[RP_MAX_LEVELS]; /* the half-width of the wave zone's cube on each level, or 0 */
    int64_t patch_size[3];
    const char *size_key;
} rp_mesh_config;

typedef struct {
    int sphere_count, degree;
    double radii[RP_MAX_SPHERES]; /* ascending */
    double cutoff;                /* the fixed-frequency integration's angular frequency for m = 2 */
    double axial_cutoff;          /* the same for l = 2 and m = 0 */
    int first_output;             /* the index of the output for the first sphere and multipole */
} rp_wave_config;

/* Consecutive variables or constraints that make one record of a dump. */
typedef struct {
    const char *name;
    int first, count;
    bool is_constraint;
} rp_relativity_record;

typedef struct {
    enum {
        RP_OUT_DATA,
        RP_OUT_DUMP,
        RP_OUT_CONSTRAINTS,
        RP_OUT_TRACKS,
        RP_OUT_HORIZONS,
        RP_OUT_PSI4,
        RP_OUT_STRAIN
    } kind;
    /* The remaining members apply to dumps. */
    unsigned records; /* bits of rp_relativity_records */
    int min_digits;
    int normal; /* the axis normal to a slice, or -1 for a 3D dump */
    double slice_position;
} rp_relativity_output;

typedef struct {
    rp_data_config data;
    rp_mesh_config mesh;
    rp_z4c_model model;
    double slow_start;
    double dt; /* the base step: one step of the run loop, after which boxes move and output is taken */
    bool ends_by_itself;
    rp_wave_config waves;
    int horizon_degree; /* the horizon finder's l_max, or 0 if it is off */
    double excised_chi;
    double norm_reach; /* how far beyond the punctures the constraints' norms reach, or INFINITY */
    const char *author;
    int output_count;
    rp_output *outputs;
    rp_relativity_output *details; /* [output] */
} rp_relativity_config;

enum { RP_RELATIVITY_RECORDS = 11 };
extern const rp_relativity_record rp_relativity_records[RP_RELATIVITY_RECORDS];
/* The axes along which each variable is odd; see rp_parity. */
extern const unsigned rp_z4c_odd_axes[RP_Z4C_VARIABLES];

const rp_key_table *rp_relativity_key_table(int index); /* see rp_mode */
void *rp_relativity_configure(rp_deck *deck, rp_plan *plan);

static inline void rp_cross3(const double a[3], const double b[3], double product[3])
{
    for (int i = 0; i < 3; i++)
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static inline double rp_distance(const double a[3], const double b[3])
{
    const double difference[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
    return sqrt(rp_dot3(difference, difference));
}

/* Returns the sum of the holes' masses, or 1 if there are none. The defaults scale with it. */
static inline double rp_total_mass(const rp_data_config *data)
{
    return data->puncture_count ? data->punctures[0].horizon_mass + data->punctures[1].horizon_mass : 1.0;
}

static inline double rp_least_mass(const rp_data_config *data)
{
    return data->puncture_count == 2 ? fmin(data->punctures[0].horizon_mass, data->punctures[1].horizon_mass)
                                     : rp_total_mass(data);
}

/* Bowen-York data approach this value of S / M_ADM^2 as the bare mass vanishes. */
static const double rp_limiting_spin = 0.9282;

/* Spheres inside this radius, in units of the ADM energy, are left out of the strain's fit. */
static const double rp_least_fit_radius = 10.0;
/* Psi4 must be sampled at least this often, in total masses, since the ringdown's period is 11. */
static const double rp_longest_wave_interval = 4.0;

/* Returns S / M^2. */
static inline double rp_dimensionless_spin(const rp_puncture *hole)
{
    return sqrt(rp_dot3(hole->spin, hole->spin)) / (hole->horizon_mass * hole->horizon_mass);
}

/* Returns the bare mass of an isolated hole at rest: a fit to our solver, good to a few % at high spin. */
static inline double rp_isolated_bare_mass(const rp_puncture *hole)
{
    return hole->mass_is_bare
               ? hole->mass
               : hole->mass * pow(1.0 - pow(rp_dimensionless_spin(hole) / rp_limiting_spin, 2.0), 0.36);
}

/* Sixteen cells across each initial horizon keep masses and spins to about 0.1%. A heavier hole has at least
 * as many cells per unit of its mass as the lighter one. */
static inline double rp_default_spacing(const rp_data_config *data)
{
    double share = 1.0;
    for (const rp_puncture *hole = data->punctures; hole < data->punctures + data->puncture_count; hole++)
        share = fmin(share, hole->diameter / hole->horizon_mass);
    return rp_least_mass(data) / round(16.0 / share);
}

static inline double rp_last_radius(const rp_wave_config *waves)
{
    return waves->sphere_count ? waves->radii[waves->sphere_count - 1] : 0.0;
}

/* Punctures without momentum or spin have exact (Brill-Lindquist) data, which need no solve. */
static inline bool rp_needs_solve(const rp_data_config *data)
{
    for (const rp_puncture *hole = data->punctures; hole < data->punctures + data->puncture_count; hole++)
        if (rp_dot3(hole->momentum, hole->momentum) + rp_dot3(hole->spin, hole->spin) > 0.0)
            return true;
    return false;
}

/* The reason why this build cannot solve for puncture data, or NULL if it can. */
extern const char *const rp_missing_solver;

/* Returns the number of multipoles with 2 <= l <= degree. (l, m) has the index l^2 + l + m - 4. */
static inline int rp_multipole_count(int degree)
{
    return (degree + 1) * (degree + 1) - 4;
}

/* Returns the number of Berger-Oliger substeps that a level takes in one base step. */
static inline int64_t rp_substeps(const rp_mesh_config *mesh, int level)
{
    return INT64_C(1) << rp_max(0, level - (mesh->level_count - 1 - mesh->subcycled));
}

/* Returns the number of base steps in one step of a level; above 1 it is a "long step". Level 0 shares the
 * step of level 1, since the Sommerfeld boundary needs a shorter step than the interior. */
static inline int64_t rp_period(const rp_mesh_config *mesh, int level)
{
    const int doublings = mesh->level_count - 1 - mesh->subcycled - (int)rp_max(level, 1);
    return INT64_C(1) << (mesh->has_long_steps ? rp_min(rp_max(doublings, 0), RP_MAX_LEVELS) : 0);
}

/* Returns the mean number of steps that a level takes per base step. */
static inline double rp_step_rate(const rp_mesh_config *mesh, int level)
{
    return (double)rp_substeps(mesh, level) / (double)rp_period(mesh, level);
}

static inline double rp_least_spacing(const rp_space *space)
{
    return fmin(fmin(space->spacing[0], space->spacing[1]), space->spacing[2]);
}

static inline double rp_level_spacing(const rp_mesh_config *mesh, int level)
{
    return ldexp(rp_least_spacing(&mesh->space), -level);
}
