/* antennas.h: what the files of the lasers share. */
#pragma once
#include "plasma/health/health.h"

#include "rapidity/lasy.h"
#include "rapidity/physics/pic/antenna_op.h"

typedef struct {
    double waist, duration, peak_time, focal_distance, phase;
    double spatial_chirp, angular_dispersion, temporal_chirp; /* zeta, beta and phi2 */
    double chirp_axis[2];                                     /* a unit vector in (X, Y) */
} rp_gaussian_config;

typedef struct {
    rp_lasy_file file;
    const char *key;      /* "FILE:LINE: KEY" of its name */
    double delay;         /* s */
    int64_t chunk_length; /* of the times held at once; 0 to choose it by their size */
} rp_envelope_config;

/* A laser as the deck gives it, in SI units, but with the antenna where the run's frame has it at t = 0.
 * Vectors are in (x, y, z). */
typedef struct {
    const char *name;
    int species;                                       /* of its antenna */
    double position[3], direction[3], polarisation[3]; /* the last two are unit vectors */
    double across[2][3];                               /* as in rp_antenna */
    double lo[3], hi[3]; /* the antenna's bounds per grid axis; infinite where not given */
    bool lies_ahead;     /* of the moving window, which places it when it gets there */
    bool is_exact;       /* see rp_antenna */
    double wavelength, peak_field;
    const char *peak_key; /* "FILE:LINE: KEY" of e_max or a0 */
    rp_pulse_kind kind;
    rp_gaussian_config gaussian;
    rp_expression function;
    rp_envelope_config envelope;
} rp_laser_config;

static inline double rp_wavelength_in_frame(const rp_plasma_config *config, const rp_laser_config *laser)
{
    return laser->wavelength *
           (rp_is_boosted(config) ? config->boost.gamma * (1.0 + config->boost.beta) : 1.0);
}

/* The lab's time at the antenna, from the run's. */
static inline double rp_antenna_time(const rp_plasma_config *config, const rp_laser_config *laser,
                                     double time)
{
    const rp_boost boost = config->boost;
    return rp_is_boosted(config)
               ? time / boost.gamma + boost.beta * boost.gamma * laser->position[2] / RP_LIGHT_SPEED
               : time;
}

int rp_laser_count(const rp_plasma_config *config); /* of those that emit */
const rp_laser_config *rp_lasers_of(const rp_plasma_config *config);
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define RP_EACH_LASER(each, config)                                                                          \
    for (const rp_laser_config *each = rp_lasers_of(config);                                                 \
         each < rp_lasers_of(config) + rp_laser_count(config); each++)
/* NOLINTEND(bugprone-macro-parentheses) */
/* The time in which a Gaussian's field falls from its peak to 1/e, once the chirps have stretched it. */
double rp_gaussian_duration(const rp_laser_config *laser);

typedef struct {
    int count; /* of those that emit */
    rp_laser_config *lasers;
    rp_sampling sampling; /* of their work, for the energy balance */
} rp_lasers_config;

extern const rp_plasma_module rp_lasers_module;

/* Reports a field that would drive an antenna past the speed of light. */
void rp_report_antenna_fault(const rp_plasma *plasma, int species, const double position[3]);

/* ---- keys.c and checks.c ---- */

extern const rp_key_table rp_laser_keys;
void rp_read_lasers(rp_config_reader *reader);
void rp_read_boosted_antennas(rp_config_reader *reader);
void rp_note_laser_differences(rp_config_reader *reader);
double rp_cells_per_wavelength(const rp_plasma_config *config, const rp_laser_config *laser);
void rp_advise_on_lasers(const rp_plasma_config *config, rp_deck *deck);
void rp_describe_lasers(const rp_memory_inputs *inputs, rp_forecast *forecast);

void rp_drive_antennas(rp_plasma *plasma); /* sets their momenta for the step from the run's time */

/* ---- energy.c: the hooks for the energy balance, and for rp_species_config. ---- */

void rp_plan_laser_samples(const rp_plasma_config *config);
void rp_sample_antennas_before(rp_plasma *plasma);
void rp_sample_antennas_after(rp_plasma *plasma);
void rp_bound_laser_energy(const rp_plasma *plasma, double duration, double *energy);
bool rp_find_pulse_peak(const rp_plasma_config *config, int species, int step, rp_pulse_peak *peak);

/* ---- sheet.c ---- */

/* The lattice of an antenna's pairs: site (i, j) is at (X, Y) = (i + 1/2, j + 1/2) spacing. */
typedef struct {
    const rp_laser_config *laser;
    const rp_grid *grid;
    double spacing[2]; /* m; 1 along an axis that the grid lacks */
    rp_box sites;
} rp_sheet;

rp_sheet rp_sheet_of(const rp_laser_config *laser, const rp_grid *grid);
/* Returns false for a site outside the antenna's bounds or the domain. */
bool rp_sheet_position(const rp_sheet *sheet, const int64_t site[3], double position[3]);
/* Appends the particles in this rank's patches. */
void rp_sheet_particles(const rp_plasma *plasma, const rp_laser_config *placed, int laser,
                        rp_particle_buffer *particles);

/* ---- gaussian.c ---- */

rp_gaussian_pulse rp_gaussian_pulse_at(const rp_laser_config *laser, int dims, double time);

/* ---- envelope.c ---- */

/* The part of a file that a rank holds: a cache, which starts zeroed. */
typedef struct {
    rp_box box;
    rp_complex *values; /* in device memory */
} rp_envelope;

double rp_envelope_bytes(const rp_envelope_config *config, int dims); /* of the cache */
/* Collective. Checks the whole file, and returns its largest modulus. It may set one rank's error. */
double rp_envelope_peak(const rp_plasma *plasma, const rp_envelope_config *config);
/* The pulse at the run's time. A file that can no longer be read sets the run's error. */
rp_tabulated_pulse rp_envelope_pulse(const rp_plasma *plasma, int laser, rp_envelope *envelope);
void rp_envelope_release(const rp_plasma *plasma, rp_envelope *envelope);
