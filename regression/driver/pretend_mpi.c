/* pretend_mpi.c: a library to preload, which makes MPI answer as another site's would.
 *
 * PRETEND_SINGLE_THREAD  MPI grants no more than MPI_THREAD_SINGLE
 * PRETEND_GPU_AWARE      the ranks below this number report that they take CUDA addresses
 * PRETEND_LIBRARY        the library's version text
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const char *selected = getenv("PROBE_SELECTED");
    if (selected)
        fprintf(stderr, "MPI starts on GPU %s\n", selected);
    return PMPI_Init_thread(argc, argv, getenv("PRETEND_SINGLE_THREAD") ? MPI_THREAD_SINGLE : required,
                            provided);
}

int MPI_Get_library_version(char *version, int *resultlen)
{
    const char *text = getenv("PRETEND_LIBRARY");
    if (!text)
        return PMPI_Get_library_version(version, resultlen);
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", text);
    return MPI_SUCCESS;
}

static int is_gpu_aware(void)
{
    const char *count = getenv("PRETEND_GPU_AWARE");
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return count && rank < strtol(count, NULL, 10);
}

#ifdef MPIX_GPU_SUPPORT_CUDA
int MPIX_GPU_query_support(int gpu_type, int *is_supported)
{
    *is_supported = gpu_type == MPIX_GPU_SUPPORT_CUDA && is_gpu_aware();
    return MPI_SUCCESS;
}
#else
int MPIX_Query_cuda_support(void)
{
    return is_gpu_aware();
}
#endif
