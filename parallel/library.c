/* library.c: which MPI this is, and whether it can read a GPU's memory. */
#include "rapidity/base.h"
#include "rapidity/libraries.h"

#include "messages.h"

#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

char *rp_mpi_version(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(text, &length);
    return rp_format("%.*s", (int)strcspn(text, ",\n"), text);
}

/* Cray's MPICH may stand in for another at run time, so its name is not taken from the header. */
static bool is_cray_mpich(void)
{
    RP_SCOPED char *version = rp_mpi_version();
    return strstr(version, "CRAY MPICH") != NULL;
}

bool rp_mpi_is_gpu_aware(void)
{
    if (is_cray_mpich()) {
        const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
        return enabled && strcmp(enabled, "1") == 0;
    }
    int supported = 0;
#if defined(MPIX_GPU_SUPPORT_CUDA) /* MPICH and its descendants */
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
#elif defined(MPIX_CUDA_AWARE_SUPPORT) /* Open MPI */
    supported = MPIX_Query_cuda_support();
#endif
    return supported == 1;
}
