/* ranks.h: starting and ending MPI, which only the program does. */
#pragma once
#include <mpi.h>
#include <stdbool.h>

/* Starts MPI, and returns the communicator of all ranks. Unless OMP_NUM_THREADS is set, it shares the cores
 * of each node out among the node's ranks, as OpenMP threads. */
MPI_Comm rp_ranks_start(void);
void rp_ranks_stop(void);
bool rp_ranks_is_root(void); /* whether this is rank 0 */

/* This process's rank by the launcher's variables, or -1 without a launcher. Ask before MPI starts. */
int rp_launcher_rank(void);

/* Ends every rank with the exit code 1. One rank calls it alone, even before rp_ranks_start. */
__attribute__((noreturn)) void rp_ranks_abort(void);
