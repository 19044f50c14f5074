/* merger.h: when two holes will merge and their waves will have passed, estimated from the deck alone. */
#pragma once
#include "config.h"

/* Returns when the common horizon should form, or INFINITY unless two holes are on a bound orbit. */
double rp_merger_time(const rp_data_config *data);
/* Returns the time up to which a run without stop_time or max_step waits for the merger. */
double rp_latest_merger(const rp_data_config *data);
/* Returns the time by which the ringdown has passed the sphere of the given radius, which may be 0. */
double rp_ringdown_end(const rp_data_config *data, double merger_time, double radius);
/* Finds the orbital angular momentum about the centre of mass. */
void rp_orbital_momentum(const rp_data_config *data, double momentum[3]);
