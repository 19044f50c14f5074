/* world.c: starting and ending MPI, and choosing the number of threads. */
#include "rapidity/world.h"

#include "rapidity/launcher.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The user's own value stays. */
static void set_default(const char *variable, const char *value)
{
    if (setenv(variable, value, 0) != 0)
        rp_out_of_memory(BUFSIZ);
}

static void prepare_mpi_io(void)
{
    /* Open MPI has two kinds of MPI-IO, and this prefers ROMIO, the kind that MPICH has. The other, OMPIO,
     * hangs when only some ranks can open a file, reports success for collective writes that have failed, and
     * creates a lock file for every rank at every opening. */
    set_default("OMPI_MCA_io_ompio_priority", "1");
    /* OMPIO keeps a shared file pointer, though HDF5 uses none. The kind in shared memory needs a semaphore
     * and a temporary folder that other jobs on the node may hold or remove. */
    set_default("OMPI_MCA_sharedfp", "^sm");
}

/* One rank talks only to itself, so MPI can skip most of its start, which takes 0.3 s in Open MPI. */
static void prepare_single_rank(void)
{
    /* Open MPI 4 then starts no daemon. All such processes would share one temporary folder, which the first
     * to end would remove. */
    set_default("OMPI_MCA_ess_singleton_isolated", "1");
    set_default("OMPI_MCA_orte_create_session_dirs", "0");
    /* These components search for no network. */
    set_default("OMPI_MCA_pml", "ob1");
    set_default("OMPI_MCA_btl", "self");
    set_default("OMPI_MCA_osc", "sm");
    set_default("OMPI_MCA_coll", "basic,libnbc,self");
    /* Open MPI and MPICH survey the node's caches and devices with hwloc. It then only counts the cores. */
    set_default("HWLOC_COMPONENTS", "no_os,stop");
    set_default("HWLOC_PLUGINS_PATH", "");
}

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

MPI_Comm rp_world_start(void)
{
    prepare_mpi_io();
    if (rp_launcher_is_absent())
        prepare_single_rank();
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

void rp_world_stop(void)
{
    MPI_Finalize();
}

bool rp_world_is_root(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

void rp_world_abort(void)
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
