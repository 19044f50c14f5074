/* lasers.h: laser antennas. Each is one more species, after the deck's, whose particles have a charge of 1 C
 * and weights of either sign. They feel no field: the pulse sets their momenta before each step. */
#pragma once
#include "plasma/module.h"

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
