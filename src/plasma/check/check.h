/* check.h: what can be told of a run from its deck alone, for --check and before the run starts. None of it
 * needs a device. */
#pragma once
#include "plasma/plasma.h"

#include "rapidity/forecast.h"

struct rp_source;            /* injection/injection.h */
struct rp_particle_estimate; /* likewise */

/* ---- memory.c: a rank's peak memory. ---- */

#define RP_MIB 1048576.0

/* What one rank holds at its fullest. */
typedef struct {
    double patches, layer_patches; /* the latter touch an absorbing layer */
    double field_bytes;            /* of the registered fields */
    double border_points;          /* on faces that it shares with other ranks */
    double particles, listed;      /* the latter are those of them that come from beams and lists */
} rp_share;

typedef struct {
    const rp_plasma_config *config;
    const struct rp_loader *loader;
    const struct rp_particle_estimate *estimate; /* NULL while the grid alone is checked */
    const rp_share *share;                       /* NULL, like all below, in a module's `forecast` */
    int ranks, threads;
    double component;        /* bytes of one component of a field */
    double particle, record; /* bytes of one particle's attributes, and of a packed particle */
} rp_memory_inputs;

/* The peak is all that lasts, plus the largest of the needs that come and go. */
typedef struct {
    rp_memory_need lasting, passing;
    bool uses_hdf5; /* whose code and caches then count too */
} rp_memory_tally;

static inline rp_memory_need rp_on_host(double bytes)
{
    return (rp_memory_need){bytes, 0.0, bytes};
}

static inline rp_memory_need rp_on_device(double bytes)
{
    return (rp_memory_need){bytes, bytes, 0.0};
}

rp_memory_need rp_add_needs(rp_memory_need a, rp_memory_need b);
rp_memory_need rp_larger_need(rp_memory_need a, rp_memory_need b); /* of each kind of memory */
void rp_add_lasting(rp_memory_tally *tally, rp_memory_need need);
void rp_add_passing(rp_memory_tally *tally, rp_memory_need need);
/* An exchange's list of boxes, its draft of that list, and its messages each way. */
rp_memory_need rp_exchange_need(const rp_memory_inputs *run, rp_halo halo);
rp_halo rp_estimated_deposit_halo(const rp_memory_inputs *run, int components);
/* A source's particles on this rank. Beams are taken to be mixed evenly, and so are plasmas. */
double rp_local_particles(const rp_memory_inputs *run, int source);

/* [rank] its share, if `owner` [patch id] shares out the estimate's patches. Each of those stands for as many
 * patches of `grid` as fit into it. Release the result with free. */
rp_share *rp_shares_of(const struct rp_loader *loader, const struct rp_particle_estimate *estimate,
                       const int *owner, const rp_grid *grid, int ranks);
/* Adds up what the level, the back end and the modules declare. */
rp_memory_need rp_memory_of(const rp_plasma_config *config, const struct rp_loader *loader,
                            const struct rp_particle_estimate *estimate, const rp_share *share, int ranks,
                            int threads);

/* ---- forecast.c ---- */

/* What HDF5 adds to a file, and to each dataset in it. */
enum { RP_HDF5_FILE_BYTES = 8000, RP_HDF5_DATASET_BYTES = 1500 };

RP_MUST_CHECK rp_status rp_plasma_forecast(const void *config, rp_forecast *forecast, rp_error *error);
/* Prints a note for each species of which the estimate has found no particle. */
void rp_note_empty_species(const struct rp_loader *loader, const struct rp_particle_estimate *estimate,
                           FILE *stream);

/* ---- resolution.c ---- */

/* Whether a species takes part in the plasma's oscillation. */
static inline bool rp_oscillates(const rp_species_config *species)
{
    return species->pushed && species->gathers && species->deposits;
}

/* The density in 1/m^3 at the centre of a Gaussian beam, as the grid sees it. */
double rp_peak_density(const struct rp_source *source);
/* Notes what is poorly resolved, except the plasma period if that `is_reported` already. */
void rp_note_resolution(const struct rp_loader *loader, bool is_reported, rp_deck *deck);
void rp_describe_resolution(const struct rp_loader *loader, const rp_forecast *forecast);

/* ---- differences.c and unsupported.c ---- */

/* If it `applies`, adds the note "unlike in WarpX, ...". */
RP_PRINTF(3) void rp_note_difference(rp_deck *deck, bool applies, const char *format, ...);
void rp_note_solver_differences(rp_config_reader *reader);
