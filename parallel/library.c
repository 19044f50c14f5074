/* library.c: which MPI this is. */
#include "rapidity/base.h"
#include "rapidity/libraries.h"

#include <mpi.h>
#include <string.h>

char *rp_mpi_version(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(text, &length);
    return rp_format("%.*s", (int)strcspn(text, ",\n"), text);
}
