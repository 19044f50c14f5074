/* run.h: a run of the program, as a client of rapidity.h. */
#pragma once
#include "rapidity.h"

/* Starts MPI, runs the deck to its end or to a stop, and ends MPI. Every rank returns the same result, and
 * one has printed its reason. */
rp_result rp_run_deck(rp_options options);
