/* world.h: starting and ending MPI, which only the program does. The library never calls these. */
#pragma once
#include <mpi.h>
#include <stdbool.h>

/* Starts MPI, and returns the communicator of all ranks. Unless OMP_NUM_THREADS is set, it shares the cores
 * of each node out among the node's ranks, as OpenMP threads. */
MPI_Comm rp_world_start(void);
void rp_world_stop(void);
bool rp_world_is_root(void); /* whether this is rank 0 */

/* Ends every rank with the exit code 1. One rank calls it alone, even before rp_world_start. */
__attribute__((noreturn)) void rp_world_abort(void);
