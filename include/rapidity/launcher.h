/* launcher.h: what mpirun or srun tells a process. Ask before MPI starts, which changes the environment. */
#pragma once
#include "rapidity/base.h"

/* The launch that started this process, as far as the environment tells. */
typedef struct {
    int size;             /* the launch has at least so many tasks */
    int local_rank;       /* among the tasks on this node; -1 if it is not known */
    const char *variable; /* that gave the size; NULL without a launcher */
    int value;            /* the value of that variable */
} rp_launcher_info;

rp_launcher_info rp_launcher_read(void);

/* Returns the variable by which Slurm hides the GPUs of a node's other tasks from this one, or NULL. */
const char *rp_launcher_gpu_binding(void);

/* Returns this process's rank by the launcher's variables, or -1 if they do not give it. */
int rp_launcher_rank(void);

/* Whether the environment shows no trace of any launcher, so that MPI will have this one rank. */
bool rp_launcher_is_absent(void);
