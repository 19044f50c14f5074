/* command.h: the command line. */
#pragma once
#include <stdio.h>

/* Does what the arguments ask, and returns the exit code. */
int rp_command(int argc, char **argv);

/* Prints the version, the commit, the build's options and the libraries in use. Starts neither MPI nor a GPU.
 */
void rp_version_print(FILE *stream);
