/* antennas.h: what the files of the lasers share. */
#pragma once
#include "lasers.h"

typedef struct {
    int count; /* of those that emit */
    rp_laser_config *lasers;
} rp_lasers_config;

extern const rp_plasma_module rp_lasers_module;

/* Reports a field that would drive an antenna past the speed of light. */
void rp_report_antenna_fault(const rp_plasma *plasma, int species, const double position[3]);

/* ---- keys.c and resolution.c ---- */

extern const rp_key_table rp_laser_keys;
void rp_read_lasers(rp_config_reader *reader);
void rp_read_boosted_antennas(rp_config_reader *reader);
void rp_note_laser_differences(rp_config_reader *reader);
void rp_note_laser_resolution(const rp_plasma_config *config, rp_deck *deck);
void rp_report_cut_pulses(const rp_plasma_config *config, rp_deck *deck); /* cut_off.c */
void rp_describe_lasers(const rp_memory_inputs *inputs, rp_forecast *forecast);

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
/* Collective. Checks the whole file, and returns the largest modulus in it. Ranks must then agree on errors.
 */
double rp_envelope_peak(const rp_plasma *plasma, const rp_envelope_config *config);
/* The pulse at the run's time. A file that can no longer be read sets the run's error. */
rp_tabulated_pulse rp_envelope_pulse(const rp_plasma *plasma, int laser, rp_envelope *envelope);
void rp_envelope_release(const rp_plasma *plasma, rp_envelope *envelope);
