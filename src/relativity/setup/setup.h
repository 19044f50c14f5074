/* setup.h: the topics of a relativity deck, in the order in which they are read. */
#pragma once
#include "../config.h"

extern const rp_key_table rp_initial_data_keys, rp_relativity_grid_keys, rp_evolution_keys, rp_analysis_keys;

/* Both return false if the deck is faulty, so that checks which rest on them can be left out. */
bool rp_read_initial_data(rp_deck *deck, rp_data_config *data);
bool rp_read_relativity_grid(rp_deck *deck, rp_relativity_config *config, bool data_known);
bool rp_deck_has_grid(rp_deck *deck);
void rp_read_wave_vector(rp_deck *deck, rp_relativity_config *config);
/* Before the grid, whose default holds the spheres. */
void rp_read_spheres(rp_deck *deck, rp_wave_config *waves);
void rp_read_analysis(rp_deck *deck, rp_relativity_config *config, rp_plan *plan, bool grid_known);

/* For holes of total mass 1 on the x axis, with their masses and spins: a's momentum on a quasi-circular
 * orbit. */
void rp_quasi_circular_momentum(const rp_puncture *a, const rp_puncture *b, double momentum[3]);
