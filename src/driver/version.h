/* version.h: what this program was built from. */
#pragma once
#include <stdio.h>

/* The version, the commit, the build's options and the libraries in use. Starts neither MPI nor a GPU. */
void rp_version_print(FILE *stream);
