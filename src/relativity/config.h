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
    double weight; /* an estimate of its horizon's mass, from the deck alone */
    double size;   /* and of that horizon's first diameter, which a spin makes smaller */
} rp_puncture;

typedef struct {
    rp_data_kind kind;
    int puncture_count;
    rp_puncture punctures[RP_MAX_PUNCTURES];
    int64_t resolution[3]; /* of the spectral solve */
    const char *petsc_options, *petsc_key;
    int probe_count;
    const double *probes; /* [probe][axis] */
    double amplitude, wave_vector[3];
    uint64_t seed;
} rp_data_config;

typedef struct {
    int level_count;     /* 0 if there are only initial data */
    rp_space space;      /* of level 0 */
    int subcycled;       /* the finest levels, each of which takes two steps to one of the next */
    bool has_long_steps; /* the coarser ones take a step for several of the driver's, and not one each */
    bool is_made;        /* for the holes, and not given as in WarpX */
    bool is_graded;      /* the boxes of all holes have as many cells as the lighter one's */
    double box_radii[RP_MAX_PUNCTURES + 1]; /* over the mass, of each hole and of the merged one */
    /* A region that one level always covers. Level 0 stands for none. */
    int fixed_level;
    double fixed_lo[3], fixed_hi[3];
    double wave_reaches[RP_MAX_LEVELS]; /* half the side of a central cube that a level covers, or 0 */
    int64_t patch_size[3];
    const char *size_key;
} rp_mesh_config;

typedef struct {
    int sphere_count, degree;
    double radii[RP_MAX_SPHERES]; /* ascending */
    double cutoff;                /* an angular frequency, for m = 2 */
    double axial_cutoff;          /* the same for l = 2 and m = 0 */
    int first_output;             /* of those for each sphere and mode */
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
    /* For a dump. */
    unsigned records; /* bits of rp_relativity_records */
    int min_digits;
    int normal; /* the axis across a slice, or -1 */
    double slice_position;
} rp_relativity_output;

typedef struct {
    rp_data_config data;
    rp_mesh_config mesh;
    rp_z4c_model model;
    double slow_start;
    double dt; /* of the driver's step */
    bool ends_by_itself;
    rp_wave_config waves;
    int horizon_degree; /* 0 if none is sought */
    double excised_chi;
    double norm_reach; /* of the constraints' norms beyond the punctures, or INFINITY */
    const char *author;
    int output_count;
    rp_output *outputs;
    rp_relativity_output *details; /* [output] */
} rp_relativity_config;

enum { RP_RELATIVITY_RECORDS = 11 };
extern const rp_relativity_record rp_relativity_records[RP_RELATIVITY_RECORDS];
/* [variable] see rp_parity */
extern const unsigned rp_z4c_odd_axes[RP_Z4C_VARIABLES];
extern const rp_key_table *const rp_relativity_keys[];

void *rp_relativity_configure(rp_deck *deck, rp_plan *plan);
void rp_relativity_config_destroy(void *config);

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

/* The scale of the defaults: the holes' masses, or 1 without any. */
static inline double rp_total_weight(const rp_data_config *data)
{
    return data->puncture_count ? data->punctures[0].weight + data->punctures[1].weight : 1.0;
}

static inline double rp_least_weight(const rp_data_config *data)
{
    return data->puncture_count == 2 ? fmin(data->punctures[0].weight, data->punctures[1].weight)
                                     : rp_total_weight(data);
}

/* Bowen and York's data reach this spin over the squared ADM mass as the bare mass vanishes. */
static const double rp_limiting_spin = 0.9282;

/* Over the squared mass. */
static inline double rp_spin_of(const rp_puncture *hole)
{
    return sqrt(rp_dot3(hole->spin, hole->spin)) / (hole->weight * hole->weight);
}

/* Of a hole at rest and alone. It is a fit to our solves, good to a few percent at high spins. */
static inline double rp_lone_bare_mass(const rp_puncture *hole)
{
    return hole->mass_is_bare ? hole->mass
                              : hole->mass * pow(1.0 - pow(rp_spin_of(hole) / rp_limiting_spin, 2.0), 0.36);
}

/* Sixteen cells across each horizon at the start keep the masses and spins to about 0.1%. A heavier hole has
 * no fewer cells over its mass than the lighter one. */
static inline double rp_default_spacing(const rp_data_config *data)
{
    double share = 1.0;
    for (const rp_puncture *hole = data->punctures; hole < data->punctures + data->puncture_count; hole++)
        share = fmin(share, hole->size / hole->weight);
    return rp_least_weight(data) / round(16.0 / share);
}

static inline double rp_last_radius(const rp_wave_config *waves)
{
    return waves->sphere_count ? waves->radii[waves->sphere_count - 1] : 0.0;
}

/* Punctures at rest and without spin have exact data. */
static inline bool rp_needs_solve(const rp_data_config *data)
{
    for (const rp_puncture *hole = data->punctures; hole < data->punctures + data->puncture_count; hole++)
        if (rp_dot3(hole->momentum, hole->momentum) + rp_dot3(hole->spin, hole->spin) > 0.0)
            return true;
    return false;
}

/* Why this build cannot solve for punctures, or NULL if it can. */
extern const char *const rp_missing_solver;

/* Of the multipoles with 2 <= l <= degree; in their order, (l, m) has the place l^2 + l + m - 4. */
static inline int rp_multipole_count(int degree)
{
    return (degree + 1) * (degree + 1) - 4;
}

/* The steps that a level takes in one of the driver's. */
static inline int64_t rp_substeps(const rp_mesh_config *mesh, int level)
{
    return INT64_C(1) << rp_max(0, level - (mesh->level_count - 1 - mesh->subcycled));
}

/* The driver's steps in one of a level's. Level 0 shares the step of level 1, since the outer boundary's
 * condition needs a shorter one than the interior. */
static inline int64_t rp_period(const rp_mesh_config *mesh, int level)
{
    const int doublings = mesh->level_count - 1 - mesh->subcycled - (int)rp_max(level, 1);
    return INT64_C(1) << (mesh->has_long_steps ? rp_min(rp_max(doublings, 0), RP_MAX_LEVELS) : 0);
}

/* The steps that a level takes in one of the driver's, on average. */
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
