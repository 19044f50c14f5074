/* pml.h: the layer behind a slow window, whose keys depend on the window's. All else that others need to know
 * of the perfectly matched layer (PML) is in config->layers. */
#pragma once
#include "plasma/module.h"

/* Whether that layer can take a shift without being emptied, and whether it does. */
bool rp_can_damp_shifts(const rp_plasma_config *config);
bool rp_rear_layer_damps_shifts(const rp_plasma_config *config);
/* Reads how it takes a shift, once it is known whether the grid's front continues the fields. */
void rp_read_rear_layer(rp_deck *deck, const rp_plasma_config *config);
