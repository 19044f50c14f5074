/* lasers.h: laser antennas. Each is one more species, after the deck's, whose particles have a charge of 1 C
 * and weights of either sign. They feel no field: the pulse sets their momenta before each step. */
#pragma once
#include "plasma/module.h"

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
/* The time in which a Gaussian's field falls from its peak to 1/e, once the chirps have stretched it. */
double rp_gaussian_duration(const rp_laser_config *laser);

/* Sets the antennas' momenta for the step that starts at the run's time. */
void rp_drive_antennas(rp_plasma *plasma);

/* ---- For the energy balance. `axis` stands for the faces of that axis, or with -1 for the antennas. ---- */

/* The longest period, in steps, that resolves every pulse there. Raises *end to when the last has passed. */
double rp_pulse_sampling_period(const rp_plasma_config *config, int axis, double *end);
/* A period of over half of `longest` whose samples do not keep step with a carrier wave. */
int64_t rp_avoid_aliasing(const rp_plasma_config *config, int axis, int64_t longest);
/* The factor by which the current filter lowers the work of the antenna that is the model's `species`. */
double rp_antenna_filter_gain(const rp_plasma_config *config, int species);
bool rp_antenna_emits(const rp_plasma_config *config, int species, double time);
double rp_laser_energy_bound(const rp_plasma_config *config, double duration); /* J, of all lasers */
bool rp_all_lasers_are_gaussian(const rp_plasma_config *config);

typedef struct {
    double position[3], field, omega_dt; /* m, V/m, and the carrier's phase advance in a step */
} rp_pulse_peak;
/* A Gaussian's peak in vacuum, some steps after its emission. Returns false if the run has no such peak. */
bool rp_find_pulse_peak(const rp_plasma_config *config, int species, int step, rp_pulse_peak *peak);
