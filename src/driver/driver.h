/* driver.h: a run of the program, as a client of rapidity.h. */
#pragma once
#include "rapidity.h"

/* Starts MPI, runs the deck to its end or to a stop, and ends MPI. Every rank returns the same result, and
 * one has printed its reason. */
rp_result rp_run_deck(rp_options options);

/* ---- ranks.c: starting and ending MPI, which only the program does. ---- */

/* Starts MPI, and returns the communicator of all ranks. Unless OMP_NUM_THREADS is set, it shares the cores
 * of each node out among the node's ranks, as OpenMP threads. */
MPI_Comm rp_ranks_start(void);
void rp_ranks_stop(void);
bool rp_ranks_is_root(void); /* whether this is rank 0 */

/* This process's rank by the launcher's variables, or -1 without a launcher. Ask before MPI starts. */
int rp_launcher_rank(void);

/* Ends every rank with the exit code 1. One rank calls it alone, even before rp_ranks_start. */
__attribute__((noreturn)) void rp_ranks_abort(void);

/* ---- fatal.c: what a rank does when it cannot go on, and cannot tell the others. ---- */

/* From now on, a fatal fault of the library, a crash, and another library's call of exit all end every rank
 * with the exit code 1. If *simulation is not NULL by then, its status.json gives the reason. */
void rp_fatal_catch(rp_simulation *const *simulation);

/* Undoes that at the end of the run, when no rank waits for this one any more. */
void rp_fatal_release(void);
