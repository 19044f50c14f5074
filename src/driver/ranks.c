/* ranks.c: starting and ending MPI, and choosing the number of threads. */
#include "driver.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Each core that this rank may run on counts as one over the number of ranks that may run there. */
static int fair_share_of_cores(MPI_Comm node)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    /* With OMP_PLACES or OMP_PROC_BIND, OpenMP has already bound this thread to the first of its places. */
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cores[CPU_SETSIZE];
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET(cores[i], &allowed);
    }
    int claims[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        claims[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, claims, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    double share = 1e-6; /* against rounding down a sum of fractions */
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed))
            share += 1.0 / claims[core];
    return share < 1.0 ? 1 : (int)share;
}

MPI_Comm rp_ranks_start(void)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    const int share = fair_share_of_cores(node);
    MPI_Comm_free(&node);
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(share);
    return MPI_COMM_WORLD;
}

void rp_ranks_stop(void)
{
    MPI_Finalize();
}

bool rp_ranks_is_root(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

int rp_launcher_rank(void)
{
    const char *rank = getenv("PMIX_RANK");
    if (!rank)
        rank = getenv("PMI_RANK");
    return rank ? (int)strtol(rank, NULL, 10) : -1;
}

void rp_ranks_abort(void)
{
    int has_started = 0, size = 1;
    MPI_Initialized(&has_started);
    /* The other ranks wait in MPI's start until this one has joined them. */
    if (!has_started)
        MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > 1)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}
