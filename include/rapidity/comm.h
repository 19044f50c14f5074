/* comm.h: the ranks of a run. Functions that take an rp_comm are collective unless they say otherwise. */
#pragma once
#include "rapidity/math/exact_sum.h"

/* How the ranks write a file together. */
typedef struct {
    int hint_count;
    const char *const *hints; /* MPI-IO's, each as NAME:VALUE */
    int64_t alignment;        /* bytes, for large datasets; 0 for none */
    int64_t timeout;          /* s, for one collective call; 0 for none */
} rp_file_tuning;

typedef struct {
    struct rp_mpi_comms *mpi; /* of mpi_comm.h; NULL for one rank that works without MPI */
    int rank, size;
    int node_rank, node_size; /* among the ranks that share this one's memory */
    int threads;              /* OpenMP threads of this rank */
    bool allows_threads;      /* MPI may be called while other threads exist */
    bool is_gpu_aware;        /* on every rank, MPI says that it takes CUDA addresses */
    bool reads_gpu_memory;    /* MPI is given CUDA addresses; by default, if is_gpu_aware */
    rp_file_tuning files;
} rp_comm;

/* Frees what rp_comm_create made. It does nothing if `mpi` is NULL. */
void rp_comm_release(rp_comm *comm);

/* Gives every rank the error of the lowest rank that has one, and returns its status. */
RP_MUST_CHECK rp_status rp_comm_agree(const rp_comm *comm, rp_error *error);

/* Copies the data from rank 0 to all ranks. */
void rp_comm_broadcast(const rp_comm *comm, void *data, size_t bytes);

/* `all` gets the `bytes` of every rank, in rank order, on rank 0; elsewhere it may be NULL. */
void rp_comm_gather(const rp_comm *comm, const void *mine, size_t bytes, void *all);

/* These reduce element by element, in place, on every rank. A sum of reals has the same bits on any number of
 * ranks only if one rank alone contributes to each element: keep one element for each patch, and add those up
 * in order. */
void rp_comm_sum_reals(const rp_comm *comm, double *values, int64_t count);
void rp_comm_sum_integers(const rp_comm *comm, int64_t *values, int64_t count);
void rp_comm_sum_words(const rp_comm *comm, uint64_t *values, int64_t count); /* modulo 2^64 */
void rp_comm_sum_exactly(const rp_comm *comm, rp_exact_sum *sums, int64_t count);
void rp_comm_max_reals(const rp_comm *comm, double *values, int64_t count);

/* Replaces each element by its sum over the lower ranks. */
void rp_comm_sum_before(const rp_comm *comm, int64_t *values, int64_t count);

/* Whether `holds` is true on any rank. */
bool rp_comm_any(const rp_comm *comm, bool holds);

/* Sends each of `*count` records of `size` bytes to its rank. Returns those that arrive, in the order of
 * their senders and then as they were listed, and sets `*count`. Release them with free. */
void *rp_comm_deliver(const rp_comm *comm, const void *records, const int *ranks, size_t size,
                      int64_t *count);

/* The sum over the ranks of this node. */
double rp_comm_sum_on_node(const rp_comm *comm, double value);

/* The sum over those ranks of this node whose `key` has the same bytes as this rank's. */
double rp_comm_sum_by_key_on_node(const rp_comm *comm, const void *key, size_t bytes, double value);
