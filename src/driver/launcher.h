/* launcher.h: what mpirun or srun tells a process. Ask before MPI starts, which changes the environment. */
#pragma once
#include <stdbool.h>

/* -1 without a launcher. */
int rp_launcher_rank(void);

/* Whether the standard output ends on a terminal that can redraw a line. */
bool rp_launcher_shows_terminal(void);
