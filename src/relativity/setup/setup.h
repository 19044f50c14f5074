/* setup.h: the topics of a relativity deck, in the order in which they are read. */
#pragma once
#include "../config.h"

extern const rp_key_table rp_initial_data_keys, rp_relativity_grid_keys, rp_analysis_keys, rp_wave_keys;

#define RP_TABLES "diags/reducedfiles/"

/* Reads a switch that has no fixed default. It is off at a restart from a checkpoint older than the key. */
static inline bool rp_read_chosen_switch(rp_deck *deck, const rp_key *key)
{
    rp_deck_choose_default(deck, key, NULL);
    return rp_deck_has(deck, key, NULL) && rp_deck_switch(deck, key, NULL);
}

/* These two return false if the deck is faulty, so that checks which depend on them can be skipped. */
bool rp_read_initial_data(rp_deck *deck, rp_data_config *data);
bool rp_read_relativity_grid(rp_deck *deck, rp_relativity_config *config, bool data_known);
bool rp_deck_has_grid(rp_deck *deck);
void rp_read_wave_vector(rp_deck *deck, rp_relativity_config *config);
/* Reads the extraction radii, on which the default grid depends. At a restart it gives the radii of the
 * original run, so that the grid stays the same; rp_read_waves then replaces them by the deck's. */
void rp_read_spheres(rp_deck *deck, rp_wave_config *waves);
void rp_read_analysis(rp_deck *deck, rp_relativity_config *config, rp_plan *plan, bool grid_known);
void rp_read_waves(rp_deck *deck, rp_relativity_config *config, bool grid_known);

/* analysis.c: the list of outputs. A companion is a further file that the previous output writes. */
void rp_add_output(rp_relativity_config *config, rp_output output, rp_relativity_output details);
void rp_add_companion(rp_relativity_config *config, const char *path);
bool rp_is_ever_due(const rp_intervals *intervals);

/* Finds the momentum of hole a on a quasi-circular orbit. The holes must lie on the x axis, with their masses
 * and spins set, and have total mass 1. */
void rp_quasi_circular_momentum(const rp_puncture *a, const rp_puncture *b, double momentum[3]);
