/* client.c: starting MPI once, and judging the results of calls. */
#include "client.h"

#include <stdlib.h>
#include <string.h>

static void end_mpi(void)
{
    MPI_Finalize();
}

int world_rank(void)
{
    int has_started = 0, provided = 0, rank = 0;
    MPI_Initialized(&has_started);
    if (!has_started) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        atexit(end_mpi);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

bool has_succeeded(const rp_simulation *simulation, rp_result result)
{
    if (result != RP_SUCCESS)
        fprintf(stderr, "\nresult %d: %s\n", result, rp_simulation_error(simulation));
    return result == RP_SUCCESS;
}

bool has_failed(const rp_simulation *simulation, rp_result result, rp_result expected, const char *words)
{
    const bool matches = result == expected && strstr(rp_simulation_error(simulation), words);
    if (!matches)
        fprintf(stderr, "\nresult %d, without '%s': %s\n", result, words, rp_simulation_error(simulation));
    return matches;
}
