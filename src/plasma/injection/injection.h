/* injection.h: what the files that make particles share.
 *
 * A particle is a function of its source and of its cell in the lab, or of its place in a list. So any rank
 * or thread can make it, at any step, with the same bits. */
#pragma once
#include "plasma/plasma.h"

#include "rapidity/openpmd_input.h"
#include "rapidity/random.h"

/* The part of a profile's file that is in memory. */
typedef struct rp_sampled_profile rp_sampled_profile;

/* How far a source has filled a moving window. Its plasma keeps the lattice of the cells at t = 0, continued
 * without end, which drifts with it. Coordinates on that lattice are in cells from the first low corner. */
typedef struct {
    double drift[3]; /* cells so far, per grid axis; beyond those that a Galilean grid has moved */
    double face;     /* on the lattice: a whole number, where the last layer ends */
    double position; /* m: where that face is now, rounded as in WarpX */
    double filled; /* on the lattice: short of the face, if particles have drifted out ahead of the window */
} rp_front;

/* A rank's share of a list of particles, until the back end has taken it. */
typedef struct {
    rp_particle_buffer buffer;
    struct rp_list_entry *entries; /* by patch, bin and id */
    int64_t *patch_end;            /* [local patch] among the entries */
} rp_local_list;

typedef struct {
    const rp_plasma *plasma;
    const rp_source_spec *config;
    int species;
    philox4x64_key_t random_key;
    rp_sampled_profile *sampled[RP_SOURCE_PROFILES]; /* NULL where there is no file */
    rp_beam_file *file;
    rp_local_list list;
    rp_front front;
} rp_source;

/* The fronts and next_id are all that changes after step 0. They are the same on every rank. */
struct rp_loader {
    const rp_plasma *plasma;
    int source_count;
    rp_source *sources; /* species after species */
    int64_t next_id;
};

/* ---- particle.c ---- */

typedef struct {
    int64_t bin[3];
    double fraction[3];
} rp_bin_position;

/* Whose random numbers: those of a site in a cell of the lab, or of a place in a list. */
typedef struct {
    int64_t cell[3];
    uint32_t site;
} rp_subject;

enum { RP_DRAW_POSITION, RP_DRAW_MOMENTUM /* and all after it */ };

/* draws.c. Four numbers in (0, 1), and three standard normal ones. */
rp_draws rp_source_draw(const rp_source *source, const rp_subject *subject, uint64_t use);
rp_draws rp_source_normal(const rp_source *source, const rp_subject *subject, uint64_t use);

/* In [0, 1) along each axis: point `number` of a sequence that spreads evenly, and that no layer or grating
 * of a target can hide from. The steps are the inverse powers of the root of x^4 = x + 1. */
static inline double rp_spread_evenly(int axis, double number)
{
    static const double steps[3] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    const double turns = 0.5 + number * steps[axis];
    return turns - floor(turns);
}

static inline double rp_rest_energy_of(const rp_source *source)
{
    return rp_rest_energy(source->plasma->config->species[source->species].massless);
}

static inline bool rp_is_within_bounds(const rp_source_spec *config, const double position[3])
{
    for (int c = 0; c < 3; c++)
        if (!(position[c] >= config->lo[c] && position[c] < config->hi[c]))
            return false;
    return true;
}

/* Any thread may call these two. They leave bad input in the run's error. */
RP_PRINTF(3) void rp_source_fail(const rp_source *source, const char *key, const char *format, ...);
void rp_refuse_value(const rp_source *source, const char *key, double value, const double position[3]);
/* Refuses a component of u that the pushers cannot take. */
void rp_check_momentum(const rp_source *source, const char *key, double u, const double position[3]);

/* Fills in a record, user attributes included. `grid` is the mesh's at `time`. */
void rp_set_particle(const rp_source *source, const rp_grid *grid, double time, const rp_bin_position *place,
                     const double u[3], double weight, int64_t id, rp_packed_particle *packed);

/* Sets those of a record that has all else. */
void rp_set_own_attributes(const rp_plasma *plasma, const rp_grid *grid, double time,
                           rp_packed_particle *packed);

/* ---- profiles.c ---- */

/* These leave a failure in the run's error. */
void rp_open_profiles(rp_source *source);
void rp_close_profiles(const rp_source *source);
/* Reads what the source's files hold for lo <= (x, y, z) <= hi, unless that is in memory. It then also reads
 * what lies `ahead` of that, in m. */
void rp_cover_profiles(const rp_source *source, const double lo[3], const double hi[3],
                       const double ahead[3]);
/* How many values that would be. */
double rp_profile_points(const rp_source *source, const double lo[3], const double hi[3]);
bool rp_reads_profiles(const rp_source *source);
/* 0 outside the file's mesh. */
double rp_interpolate_profile(const rp_sampled_profile *profile, const double position[3]);

static inline double rp_profile_at(const rp_source *source, int which, const double position[3])
{
    const rp_profile *profile = &source->config->profiles[which];
    if (source->sampled[which])
        return rp_interpolate_profile(source->sampled[which], position);
    return profile->function.length ? rp_evaluate(profile->function, position) : profile->constant;
}

static inline bool rp_profile_varies(const rp_source *source, int which)
{
    return source->sampled[which] || source->config->profiles[which].function.length;
}

/* ---- momenta.c ---- */

void rp_mean_momentum(const rp_source *source, const double position[3], double u[3]);
/* These two take a place in the run's frame, and look up the mean momentum where the lab then is.
 * v / c in that frame, or 0 for a species that is not pushed. */
void rp_drift_velocity(const rp_source *source, double time, const double position[3], double beta[3]);
/* At t = 0: z in the lab over z in the frame. */
double rp_stretch_at(const rp_source *source, const double position[3]);
void rp_draw_momentum(const rp_source *source, const rp_subject *subject, const double position[3],
                      double u[3]);

/* ---- cells.c ---- */

/* An end of the window in one step, for a warm plasma; see influx.c. */
typedef struct {
    double inward; /* 1 or -1 */
    double wall;   /* on the lattice, after the step */
    int shift;
} rp_influx;

/* Some cells of a source's lattice, to be filled at one time. */
typedef struct {
    const rp_source *source;
    rp_box cells; /* they number the ids; along a periodic axis they are the domain's */
    int64_t first_id;
    double time;      /* s */
    int64_t whole[3]; /* the lattice's cell 0 starts at whole + part on the mesh, with 0 <= part < 1 */
    double part[3];
    int axis;        /* of the window, or -1 */
    double from, to; /* along that axis, on the lattice: from <= particles < to */
    bool traces;     /* the drift varies, so each particle is traced back along that axis with its own */
    const rp_influx *influx; /* or NULL */
} rp_filling;

static inline bool rp_fills_cells(const rp_source_spec *config)
{
    return config->loading == RP_LOAD_LATTICE || config->loading == RP_LOAD_RANDOM;
}

static inline int64_t rp_particles_per_cell(const rp_source_spec *config)
{
    return config->per_cell[0] * config->per_cell[1] * config->per_cell[2];
}

/* A position along a grid axis, such as a bound, in cells of the source's lattice. */
static inline double rp_on_lattice(const rp_grid *grid, const rp_source_spec *config, int axis,
                                   double position)
{
    const double to_frame = rp_component_along(grid->dims, axis) == 2 ? 1.0 / config->stretch : 1.0;
    return (position * to_frame - grid->lo[axis]) / grid->spacing[axis];
}

/* Cells. A squeezed layer that reaches less far into a cell does so only by rounding. */
#define RP_THINNEST_SLIVER 1e-9

/* Moves an offset in a cell to within the bounds, along the squeezed axes. Returns the share of the cell that
 * the sites then stand for. */
double rp_squeeze(const rp_source *source, const int64_t cell[3], double offset[3]);
/* Whether the source tries the sites of a cell of its lattice, at t = 0. */
bool rp_tries_cell(const rp_source *source, const int64_t cell[3]);
/* The particles that step 0 has in some cells. It needs no mesh, but takes as long as making them. */
int64_t rp_count_in_cells(const rp_source *source, rp_box cells);
/* Brings into memory what the source's files hold for this rank's part of the filling. */
void rp_prepare_filling(const rp_filling *filling);
/* Appends the particles whose bins lie in a box of the mesh's points. Any thread may call it. */
void rp_fill_bins(const rp_filling *filling, const rp_box *bins, rp_particle_buffer *buffer);

/* ---- lists.c: the sources that do not go by cells. ---- */

typedef struct {
    double position[3], u[3], weight;
    bool exists; /* it is within the source's bounds and cuts */
} rp_listed;

/* Visits this rank's share of a sample of the particles in the domain. Each stands for so many of the list.
 */
typedef void rp_list_visitor(const rp_source *source, const rp_listed *particle, const rp_bin_position *place,
                             double stands_for, void *context);
void rp_sample_list(const rp_source *source, rp_list_visitor *visit, void *context);
/* Adds this rank's share of `counts` [patch id]. */
void rp_estimate_list(const rp_source *source, double *counts);
/* Collective. Each rank makes a share of the list, and ends up holding the particles of its patches. */
void rp_distribute_list(rp_source *source, int64_t first_id);
/* As rp_fill_bins, for a box within one patch. */
void rp_take_listed(const rp_source *source, const rp_box *bins, rp_particle_buffer *buffer);
void rp_release_list(rp_local_list *list);

/* ---- beam.c ---- */

rp_listed rp_beam_particle(const rp_source *source, int64_t index);

/* ---- layers.c ---- */

/* What a search of a density finds of features that are thinner than a cell. */
typedef struct {
    bool escapes_probes; /* some plasma is in a cell that only `tries_every_site` fills */
    /* A plane layer that the sites cannot load, as a line along this axis meets it, if the thickness is not
     * 0. */
    bool is_tilted;
    int axis;
    double position, thickness; /* m, in the lab, and cells */
    double loaded; /* the share of its charge on a lattice, or the mean count of random particles */
} rp_thin_features;

/* The part of the lattice along a grid axis that is within the bounds, and that the run can reach. */
void rp_find_extent(const rp_plasma_config *config, const rp_source_spec *source, int axis, double *lo,
                    double *hi);
/* In a source whose density is no file. */
rp_thin_features rp_find_thin_features(const rp_plasma_config *config, int species, int index);

/* ---- influx.c ---- */

/* Whether the window's low or high end absorbs all of a species' particles. */
static inline bool rp_is_open_to(const rp_plasma_config *config, int species, int side)
{
    const int axis = config->window.axis;
    return config->walls.kind[axis][side] == RP_WALL_ABSORBING &&
           !config->walls.species[species].reflection[axis][side].length;
}

/* The least and greatest v / c along the window's axis, in the run's frame, within so many spreads of the
 * mean. `profiles` has the values of the source's at some place. */
void rp_velocity_range(const rp_plasma_config *config, int species, rp_distribution distribution,
                       const double profiles[RP_SOURCE_PROFILES], double spreads, double range[2]);
/* The depth that the source's particles can reach from outside in this step; 0 if the window outruns them. */
double rp_influx_reach(const rp_source *source, const rp_influx *influx);
/* Whether to make a particle with the momentum u in the run's frame, at that place on the lattice. */
bool rp_has_come_in(const rp_filling *filling, double place, const double u[3]);

/* ---- injection.c ---- */

bool rp_drift_varies(const rp_source *source);
rp_front rp_first_front(const rp_plasma_config *config);
/* After a shift: moves a front over the whole layers that have come into the window. */
void rp_add_layers(const rp_plasma *plasma, rp_front *front);
