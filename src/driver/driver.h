/* driver.h: a run of the program, as a client of rapidity.h. */
#pragma once
#include "rapidity.h"
#include "rapidity/launcher.h"
#include "rapidity/world.h"

/* Starts MPI, runs the deck to its end or to a stop, and ends MPI. Every rank returns the same result, and
 * one has printed its reason. */
rp_result rp_run_deck(rp_options options);

/* ---- fatal.c: what a rank does when it cannot go on, and cannot tell the others. ---- */

/* From now on, a fatal fault of the library, a crash, and another library's call of exit all end every rank
 * with the exit code 1. If *simulation is not NULL by then, its status.json gives the reason. */
void rp_fatal_catch(rp_simulation *const *simulation);

/* Undoes that at the end of the run, when no rank waits for this one any more. */
void rp_fatal_release(void);
