/* lasers.h: laser antennas. Each is one more species of the model, after the deck's, whose particles have a
 * charge of 1 C and weights of either sign. They feel no field: the pulse sets their momenta before each
 * step.
 */
#pragma once
#include "config.h"
#include "plasma/plasma.h"

/* ---- antennas.c ---- */

rp_pic_species rp_antenna_species(const rp_units *units);
/* Collective. Puts the antennas' particles in place. */
RP_MUST_CHECK rp_status rp_lasers_create(rp_plasma *plasma);
/* For a run that is to be restored: it has passed the checks, and gets its particles back. */
void rp_lasers_create_empty(rp_plasma *plasma);
void rp_list_lasers(rp_plasma *plasma);
void rp_lasers_destroy(rp_plasma *plasma);
/* Sets their momenta for the step from the run's time. */
void rp_drive_antennas(rp_plasma *plasma);
/* Appends the particles of the antennas that the window has just reached. */
void rp_inject_antennas(rp_plasma *plasma, int shift, rp_particle_buffer *arrivals);
/* For a fault of the model's species number `species`, which is an antenna. */
void rp_report_antenna_fault(const rp_plasma *plasma, int species, const double position[3]);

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
/* The time in which its field falls from the peak to 1/e, once the chirps have stretched it. */
double rp_gaussian_duration(const rp_laser_config *laser);

/* ---- envelope.c ---- */

/* The part of a file that a rank holds: a cache, which starts zeroed. */
typedef struct {
    rp_box box;
    rp_complex *values; /* in device memory */
} rp_envelope;

double rp_envelope_bytes(const rp_envelope_config *config, int dims); /* of the cache */
/* Collective. Checks the whole file, and returns the largest modulus in it. Ranks must then agree on errors.
 */
double rp_envelope_peak(const rp_plasma *plasma, const rp_envelope_config *config);
/* At the run's time. A file that can no longer be read sets the run's error. */
rp_tabulated_pulse rp_envelope_pulse(const rp_plasma *plasma, int laser, rp_envelope *envelope);
void rp_envelope_release(const rp_plasma *plasma, rp_envelope *envelope);
