/* comm.c: the communicator of a run, and its small collectives. */
#include "rapidity/comm.h"

#include "messages.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

const char *rp_mpi_comm_fault(MPI_Comm ranks)
{
    int has_started = 0, has_ended = 0, is_inter = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return "MPI is not running. Call MPI_Init_thread first, and MPI_Finalize last";
    if (ranks == MPI_COMM_NULL)
        return "the communicator is MPI_COMM_NULL";
    MPI_Comm_test_inter(ranks, &is_inter);
    return is_inter ? "the communicator is an intercommunicator" : NULL;
}

rp_comm rp_comm_create(MPI_Comm ranks)
{
    struct rp_mpi_comms *mpi = rp_allocate(1, sizeof *mpi);
    MPI_Comm_dup(ranks, &mpi->all);
    MPI_Comm_set_name(mpi->all, "Rapidity");
    MPI_Comm_set_errhandler(mpi->all, MPI_ERRORS_ARE_FATAL); /* the caller's own handler may return */
    MPI_Comm_split_type(mpi->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &mpi->node);
    rp_comm comm = {.mpi = mpi, .threads = omp_get_max_threads()};
    MPI_Comm_rank(mpi->all, &comm.rank);
    MPI_Comm_size(mpi->all, &comm.size);
    MPI_Comm_rank(mpi->node, &comm.node_rank);
    MPI_Comm_size(mpi->node, &comm.node_size);
    int thread_level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&thread_level);
    comm.allows_threads = thread_level >= MPI_THREAD_FUNNELED;
    comm.is_gpu_aware = comm.reads_gpu_memory = !rp_comm_any(&comm, !rp_mpi_is_gpu_aware());
    return comm;
}

void rp_comm_release(rp_comm *comm)
{
    if (!comm->mpi)
        return;
    MPI_Comm_free(&comm->mpi->node);
    MPI_Comm_free(&comm->mpi->all);
    free(comm->mpi);
    comm->mpi = NULL;
}

rp_status rp_comm_agree(const rp_comm *comm, rp_error *error)
{
    if (comm->size == 1)
        return error->status;
    int first = error->status == RP_OK ? comm->size : comm->rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm->mpi->all);
    if (first < comm->size)
        MPI_Bcast(error, sizeof *error, MPI_BYTE, first, comm->mpi->all);
    return error->status;
}

void rp_comm_broadcast(const rp_comm *comm, void *data, size_t bytes)
{
    if (comm->size > 1)
        MPI_Bcast(data, rp_message_length((int64_t)bytes), MPI_BYTE, 0, comm->mpi->all);
}

void rp_comm_gather(const rp_comm *comm, const void *mine, size_t bytes, void *all)
{
    const int count = rp_message_length((int64_t)bytes);
    MPI_Gather(mine, count, MPI_BYTE, all, count, MPI_BYTE, 0, comm->mpi->all);
}

static void reduce(const rp_comm *comm, void *values, int64_t count, MPI_Datatype type, MPI_Op operation)
{
    if (comm->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, rp_message_length(count), type, operation, comm->mpi->all);
}

void rp_comm_sum_reals(const rp_comm *comm, double *values, int64_t count)
{
    reduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

void rp_comm_sum_integers(const rp_comm *comm, int64_t *values, int64_t count)
{
    reduce(comm, values, count, MPI_INT64_T, MPI_SUM);
}

void rp_comm_sum_words(const rp_comm *comm, uint64_t *values, int64_t count)
{
    reduce(comm, values, count, MPI_UINT64_T, MPI_SUM);
}

void rp_comm_max_reals(const rp_comm *comm, double *values, int64_t count)
{
    reduce(comm, values, count, MPI_DOUBLE, MPI_MAX);
}

void rp_comm_sum_before(const rp_comm *comm, int64_t *values, int64_t count)
{
    if (comm->size > 1)
        MPI_Exscan(MPI_IN_PLACE, values, rp_message_length(count), MPI_INT64_T, MPI_SUM, comm->mpi->all);
    if (comm->rank == 0) /* MPI leaves rank 0's values undefined */
        memset(values, 0, (size_t)count * sizeof *values);
}

bool rp_comm_any(const rp_comm *comm, bool holds)
{
    int any = holds;
    reduce(comm, &any, 1, MPI_INT, MPI_LOR);
    return any;
}

/* Sets each rank's start from the counts, and returns the total. */
static int find_starts(const int *counts, int ranks, int *starts)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        starts[rank] = rp_message_length(total);
        total += counts[rank];
    }
    return rp_message_length(total);
}

void *rp_comm_deliver(const rp_comm *comm, const void *records, const int *ranks, size_t size, int64_t *count)
{
    int *sent = rp_allocate(4 * (int64_t)comm->size, sizeof *sent), *sent_starts = sent + comm->size;
    int *received = sent_starts + comm->size, *received_starts = received + comm->size;
    for (int i = 0; i < rp_message_length(*count); i++)
        sent[ranks[i]]++;
    find_starts(sent, comm->size, sent_starts);
    char *sorted = rp_allocate_aligned(*count, size);
    for (int64_t i = 0; i < *count; i++)
        memcpy(sorted + (size_t)sent_starts[ranks[i]]++ * size, (const char *)records + (size_t)i * size,
               size);
    if (comm->size == 1) {
        free(sent);
        return sorted;
    }
    find_starts(sent, comm->size, sent_starts);
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, comm->mpi->all);
    *count = find_starts(received, comm->size, received_starts);
    void *arrived = rp_allocate_aligned(*count, size);
    MPI_Datatype record = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(rp_message_length((int64_t)size), MPI_BYTE, &record);
    MPI_Type_commit(&record);
    MPI_Alltoallv(sorted, sent, sent_starts, record, arrived, received, received_starts, record,
                  comm->mpi->all);
    MPI_Type_free(&record);
    free(sorted);
    free(sent);
    return arrived;
}

double rp_comm_sum_on_node(const rp_comm *comm, double value)
{
    if (comm->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm->mpi->node);
    return value;
}

double rp_comm_sum_by_key_on_node(const rp_comm *comm, const void *key, size_t bytes, double value)
{
    if (comm->size == 1)
        return value;
    RP_SCOPED char *keys = rp_allocate(comm->node_size, bytes);
    RP_SCOPED double *values = rp_allocate(comm->node_size, sizeof *values);
    const int length = rp_message_length((int64_t)bytes);
    MPI_Allgather(key, length, MPI_BYTE, keys, length, MPI_BYTE, comm->mpi->node);
    MPI_Allgather(&value, 1, MPI_DOUBLE, values, 1, MPI_DOUBLE, comm->mpi->node);
    double sum = 0.0;
    for (int rank = 0; rank < comm->node_size; rank++)
        if (memcmp(keys + rank * bytes, key, bytes) == 0)
            sum += values[rank];
    return sum;
}

/* Once all ranks have raised a sum to the same level, its digits add as integers. */
void rp_comm_sum_exactly(const rp_comm *comm, rp_exact_sum *sums, int64_t count)
{
    RP_SCOPED double *levels = rp_allocate(count, sizeof *levels);
    for (int64_t i = 0; i < count; i++)
        levels[i] = (double)sums[i].level;
    rp_comm_max_reals(comm, levels, count);
    RP_SCOPED int64_t(*digits)[RP_SUM_DIGITS] = rp_allocate(count, sizeof *digits);
    for (int64_t i = 0; i < count; i++) {
        rp_exact_sum_raise(&sums[i], (int64_t)levels[i]);
        memcpy(digits[i], sums[i].digits, sizeof *digits);
    }
    rp_comm_sum_integers(comm, digits[0], count * RP_SUM_DIGITS);
    for (int64_t i = 0; i < count; i++)
        memcpy(sums[i].digits, digits[i], sizeof *digits);
}
