/* injection.h: the sources of particles: plasmas that fill cells, beams, lists and files.
 *
 * A particle is a function of its source and of its cell in the lab, or of its place in a list. So any rank
 * or thread can make it, at any step, with the same bits. */
#pragma once
#include "plasma/module.h"
#include "variates.h"

#include "rapidity/math/formulas.h"
#include "rapidity/openpmd_input.h"
#include "rapidity/random.h"

/* ---- A source as the deck gives it. ---- */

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

typedef struct rp_source rp_source;

typedef struct {
    rp_deck *deck;
    const rp_plasma_config *config;
    rp_species_config *species;
    const char *name; /* SPECIES.SOURCE, or the species' for the source that has no name of its own */
    rp_source_spec *source;
} rp_source_reader;

/* One particle of a source that does not go by cells. */
typedef struct {
    double position[3], u[3], weight;
    bool exists; /* it is within the source's bounds and cuts */
} rp_listed;

/* One value of injection_style; keys.c has the table. */
typedef struct {
    void (*read)(const rp_source_reader *reader);
    int count_key;    /* among the loading keys: it sets how many particles there are */
    bool fills_cells; /* it has a density, and so many sites in each cell; else it is a list of particles */
    bool is_random;   /* its positions are drawn at random */
    bool is_gaussian_beam;
    /* Makes up to RP_SOURCE_BATCH particles of the list. NULL if they come from a file. */
    void (*make)(const rp_source *source, int64_t first, int count, rp_listed *particles);
} rp_source_type;

struct rp_source_spec {
    const rp_source_type *type;
    const char *prefix;    /* of the next key: SPECIES or SPECIES.SOURCE */
    const char *count_key; /* "FILE:LINE: KEY" of the key that sets how many there are */
    double lo[3], hi[3];   /* m, in (x, y, z): lo <= position < hi; may be infinite */
    double stretch; /* z in the lab over z in a boosted frame, at t = 0, for a drift that is constant */
    bool is_quiet;  /* its numbers are evenly spread, not random */
    rp_distribution distribution;
    double gaussian_below; /* the theta below which a Gaussian stands in for RP_JUTTNER */
    rp_profile profiles[RP_SOURCE_PROFILES];
    rp_profile_file files[RP_SOURCE_PROFILES];

    /* For a source that fills cells. */
    int64_t per_cell[3]; /* per grid axis, 1 past dims; random loading uses their product */
    double density_min, density_max;
    bool continuous; /* it also fills the cells that a moving window enters */
    /* It also makes the thermal flux through the ends of the window, while that moves, or while it rests. */
    bool has_influx, has_influx_at_rest;
    bool tries_every_site;  /* and not only those of cells in which WarpX's few probes find plasma */
    unsigned squeezed_axes; /* bit a: the bounds along grid axis a are so close that sites move into them */

    /* For a list. Positions are wrapped around periodic axes; those beyond a wall are left out. */
    int64_t listed; /* particles, before any is left out */
    const double *position[3], *u[3], *weight;
    rp_beam_config beam;
    const char *path;
    double z_shift; /* m */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define RP_EACH_SOURCE(each, species)                                                                        \
    for (rp_source_spec *each = (species)->sources; each < (species)->sources + (species)->source_count;     \
         each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether any of `count` profiles, from the `first` on, may be other than 0. */
static inline bool rp_has_profiles(const rp_source_spec *config, int first, int count)
{
    for (int which = first; which < first + count; which++)
        if (!rp_profile_is_zero(&config->profiles[which]) || config->files[which].path)
            return true;
    return false;
}

static inline bool rp_fills_cells(const rp_source_spec *config)
{
    return config->type->fills_cells;
}

static inline int64_t rp_particles_per_cell(const rp_source_spec *config)
{
    return config->per_cell[0] * config->per_cell[1] * config->per_cell[2];
}

/* Whether the species' own keys make a source. */
bool rp_has_own_source(rp_deck *deck, const char *species);
/* Sets the source's type, and its path and length if it is a file. A file's charge and mass replace those in
 * `known`. The rest is left to the type's `read`, which needs the species' charge, and which sets the type to
 * NULL if the source has no particles. */
void rp_read_source_style(const rp_source_reader *reader, rp_beam_info *known);

/* ---- loader.c: the sources of a run. ---- */

/* The part of a profile's file that is in memory. */
typedef struct rp_sampled_profile rp_sampled_profile;

/* A rank's share of a list of particles, until the back end has taken it. */
typedef struct {
    rp_particle_buffer buffer;
    struct rp_list_entry *entries; /* by patch, bin and id */
    int64_t *patch_end;            /* [local patch] among the entries */
} rp_local_list;

/* A source that only evaluates formulas needs just the first four members. */
struct rp_source {
    const rp_plasma_config *run_config;
    const rp_source_spec *config;
    int species;
    rp_error *error; /* takes the values that no particle may have */
    const rp_comm *comm;
    const rp_plasma *plasma; /* NULL until there is a level: counting particles needs none */
    philox4x64_key_t random_key;
    rp_sampled_profile *sampled[RP_SOURCE_PROFILES]; /* NULL where there is no file */
    rp_formulas *density, *momenta;                  /* the profiles' functions on vectors, or NULL */
    rp_beam_file *file;
    rp_local_list list;
    rp_front front;
};

/* The fronts and next_id are all that changes after step 0. They are the same on every rank. */
typedef struct rp_loader {
    const rp_plasma_config *config;
    int source_count;
    rp_source *sources; /* species after species */
    int64_t next_id;
} rp_loader;

/* Opens the files that the sources will read, and leaves a failure of this rank in `error`. Borrows all
 * three. A run that `is_restored` needs only the sources that go on injecting. */
rp_loader *rp_loader_create(const rp_plasma_config *config, const rp_comm *comm, rp_error *error,
                            bool is_restored);
void rp_loader_destroy(rp_loader *loader);                    /* accepts NULL */
RP_MUST_CHECK rp_status rp_load_particles(rp_plasma *plasma); /* collective; those of step 0 */

/* ---- particle.c ---- */

typedef struct {
    int64_t bin[3];
    double fraction[3];
} rp_bin_position;

/* What random numbers are keyed by: a site in a cell of the lab, or a place in a list. */
typedef struct {
    int64_t cell[3];
    uint32_t site;
} rp_subject;

enum { RP_DRAW_POSITION, RP_DRAW_MOMENTUM /* and all after it */ };

/* A batch of particles that are being made. */
typedef struct {
    int count;
    rp_subject subjects[RP_SOURCE_BATCH];
    rp_batch_column position[3]; /* m, in (x, y, z) in the lab */
} rp_source_batch;

static inline void rp_position_in_batch(const rp_source_batch *batch, int n, double position[3])
{
    for (int c = 0; c < 3; c++)
        position[c] = batch->position[c][n];
}

static inline void rp_add_to_batch(rp_source_batch *batch, rp_subject subject, const double position[3])
{
    batch->subjects[batch->count] = subject;
    for (int c = 0; c < 3; c++)
        batch->position[c][batch->count] = position[c];
    batch->count++;
}

/* A coordinate in [0, 1) of point `number` of a low-discrepancy sequence, from which no layer or grating of a
 * target can hide. The steps are the inverse powers of the root of x^4 = x + 1. */
static inline double rp_spread_evenly(int axis, double number)
{
    static const double steps[3] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    const double turns = 0.5 + number * steps[axis];
    return turns - floor(turns);
}

static inline double rp_rest_energy_of(const rp_source *source)
{
    return rp_rest_energy(source->run_config->species[source->species].massless);
}

static inline bool rp_is_within_bounds(const rp_source_spec *config, const double position[3])
{
    for (int c = 0; c < 3; c++)
        if (!(position[c] >= config->lo[c] && position[c] < config->hi[c]))
            return false;
    return true;
}

/* These two report bad input in the source's error. Any thread may call them. */
RP_PRINTF(3) void rp_source_fail(const rp_source *source, const char *key, const char *format, ...);
void rp_refuse_value(const rp_source *source, const char *key, double value, const double position[3]);

/* Above this component of u, the pushers' fourth powers overflow. */
#define RP_LARGEST_MOMENTUM 1e75

static inline void rp_check_momentum(const rp_source *source, const char *key, double u,
                                     const double position[3])
{
    if (!(fabs(u) <= RP_LARGEST_MOMENTUM))
        rp_refuse_value(source, key, u, position);
}

/* ---- profiles.c ---- */

/* These prepare the formulas and open the files, and leave a failure in the run's error. */
void rp_open_profiles(rp_source *source);
void rp_close_profiles(const rp_source *source);
/* Reads what the source's files hold for lo <= (x, y, z) <= hi, unless that is in memory. It then also reads
 * what lies `ahead` of that, in m. */
void rp_cover_profiles(const rp_source *source, const double lo[3], const double hi[3],
                       const double ahead[3]);
/* How many values rp_cover_profiles would read. */
double rp_profile_points(const rp_source *source, const double lo[3], const double hi[3]);
bool rp_reads_profiles(const rp_source *source);
/* Interpolates a file's values, and returns 0 outside its mesh. */
double rp_interpolate_profile(const rp_sampled_profile *profile, const double position[3]);

static inline double rp_profile_at(const rp_source *source, int which, const double position[3])
{
    if (source->sampled[which])
        return rp_interpolate_profile(source->sampled[which], position);
    return rp_profile_value(&source->config->profiles[which], position);
}

/* Both find values for a whole batch: the density, or the three means and three spreads of u. */
void rp_find_densities(const rp_source *source, const rp_source_batch *batch, rp_batch_column densities);
void rp_find_momentum_profiles(const rp_source *source, const rp_source_batch *batch,
                               rp_batch_column values[6]);

static inline bool rp_profile_varies(const rp_source *source, int which)
{
    return source->sampled[which] || source->config->profiles[which].function.length;
}

/* ---- momenta.c ---- */

void rp_mean_momentum(const rp_source *source, const double position[3], double u[3]);
/* These two take a place in the run's frame, and look up the mean momentum where the lab then is. The first
 * gives v / c in that frame, or 0 for a species that is not pushed. */
void rp_drift_velocity(const rp_source *source, double time, const double position[3], double beta[3]);
/* The z of a place in the lab over its z in the frame, at t = 0. */
double rp_stretch_at(const rp_source *source, const double position[3]);
void rp_draw_momenta(const rp_source *source, const rp_source_batch *batch, rp_batch_column u[3]);

bool rp_drift_varies(const rp_source *source);

/* ---- lists.c ---- */

/* Finds the bin of (x, y, z) in m, wrapped around periodic axes. Returns false beyond a wall. */
bool rp_locate_position(const rp_grid *grid, int order, const double xyz[3], rp_bin_position *place);

/* Visits this rank's share of a sample of the listed particles in the domain. */
typedef void rp_list_visitor(const rp_source *source, const rp_listed *particle, const rp_bin_position *place,
                             double stands_for, void *context);
void rp_sample_list(const rp_source *source, rp_list_visitor *visit, void *context);

/* ---- estimate.c: about how many particles a run will have, and where, without making them. ---- */

/* A source's particles, over all ranks. */
typedef struct {
    double initial, injected;
    double mean, most;    /* in the domain, over the run; absorption by walls is not foreseen */
    double most_in_patch; /* at any time */
} rp_source_count;

/* The particles of a run. A moving window that injects plasma is looked at in several places along its
 * way. */
typedef struct rp_particle_estimate {
    int place_count;
    int64_t patch_count;
    double *particles;        /* [place][patch id] */
    double *listed;           /* [patch id] those of them that come from beams and lists */
    rp_source_count *sources; /* [the loader's source] */
} rp_particle_estimate;

/* Collective. A failure is left in the run's error. */
rp_particle_estimate rp_estimate_particles(const rp_loader *loader);
void rp_release_estimate(const rp_particle_estimate *estimate);

/* Whether the density and the distribution of momenta are the same everywhere within the bounds. */
bool rp_is_uniform(const rp_source *source);

/* Calls `visit` at up to so many points, spread evenly over all the plasma that a source will make. */
enum { RP_SEARCHED_POINTS = 1 << 14 }; /* enough to find the extremes of a profile */
typedef void rp_point_visitor(const rp_source *source, const double position[3], void *context);
void rp_sample_source(const rp_source *source, int points, rp_point_visitor *visit, void *context);
