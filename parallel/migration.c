/* migration.c: particles between ranks. No rank knows who will send to it, so a round is the non-blocking
 * consensus of Hoefler, Siebert and Lumsdaine (PPoPP 2010): receive whatever comes, and join a reduction
 * once one's own messages have been taken. When the reduction ends, so have all messages. */
#include "rapidity/parallel.h"

#include "messages.h"

#include <stdlib.h>
#include <string.h>

struct rp_migration {
    const rp_mesh *mesh;
    MPI_Comm comm;
    int ranks;
    MPI_Datatype record_type;
    /* The tag alternates, since a rank may start the next round while another still receives in this one. */
    int tag;
    rp_particle_buffer outgoing, incoming;
    int64_t *end; /* [rank] where its particles end in `outgoing` */
    MPI_Request *sends;
    int send_count;
};

rp_migration *rp_migration_create(const rp_comm *comm, const rp_mesh *mesh, size_t packed_size)
{
    rp_migration *migration = rp_allocate(1, sizeof *migration);
    *migration = (rp_migration){.mesh = mesh,
                                .comm = comm->mpi->all,
                                .ranks = comm->size,
                                .outgoing.size = packed_size,
                                .incoming.size = packed_size,
                                .end = rp_allocate(comm->size, sizeof(int64_t)),
                                .sends = rp_allocate(comm->size, sizeof(MPI_Request))};
    MPI_Type_contiguous((int)packed_size, MPI_BYTE, &migration->record_type);
    MPI_Type_commit(&migration->record_type);
    return migration;
}

void rp_migration_destroy(rp_migration *migration)
{
    if (!migration)
        return;
    MPI_Type_free(&migration->record_type);
    free(migration->outgoing.data);
    free(migration->incoming.data);
    free(migration->end);
    free(migration->sends);
    free(migration);
}

static void sort_by_rank(rp_migration *migration, const rp_particle_buffer *departures)
{
    const int *owner = migration->mesh->owner;
    int64_t *next = migration->end;
    memset(next, 0, (size_t)migration->ranks * sizeof *next);
    for (int64_t i = 0; i < departures->count; i++)
        next[owner[rp_particle_at(departures, i)->patch]]++;
    for (int64_t rank = 0, start = 0; rank < migration->ranks; rank++) {
        const int64_t count = next[rank];
        next[rank] = start;
        start += count;
    }
    migration->outgoing.count = 0;
    rp_buffer_extend(&migration->outgoing, departures->count);
    for (int64_t i = 0; i < departures->count; i++) {
        const rp_packed_particle *particle = rp_particle_at(departures, i);
        memcpy(rp_particle_at(&migration->outgoing, next[owner[particle->patch]]++), particle,
               departures->size);
    }
}

void rp_migration_start(rp_migration *migration, const rp_particle_buffer *departures)
{
    sort_by_rank(migration, departures);
    migration->tag = migration->tag == RP_TAG_PARTICLES_EVEN ? RP_TAG_PARTICLES_ODD : RP_TAG_PARTICLES_EVEN;
    migration->send_count = 0;
    migration->incoming.count = 0;
    for (int rank = 0; rank < migration->ranks; rank++) {
        const int64_t start = rank ? migration->end[rank - 1] : 0, count = migration->end[rank] - start;
        if (count == 0)
            continue;
        rp_packed_particle *first = rp_particle_at(&migration->outgoing, start);
        if (rank == migration->mesh->rank) /* a wall has sent them back */
            memcpy(rp_buffer_extend(&migration->incoming, count), first, (size_t)count * departures->size);
        else
            MPI_Issend(first, rp_message_length(count), migration->record_type, rank, migration->tag,
                       migration->comm, &migration->sends[migration->send_count++]);
    }
}

static void receive_if_waiting(rp_migration *migration)
{
    int waiting = 0, count = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, migration->tag, migration->comm, &waiting, &message, &status);
    if (!waiting)
        return;
    MPI_Get_count(&status, migration->record_type, &count);
    MPI_Mrecv(rp_buffer_extend(&migration->incoming, count), count, migration->record_type, &message,
              MPI_STATUS_IGNORE);
}

static void receive_until_done(rp_migration *migration, int count, MPI_Request *requests)
{
    for (int done = 0; !done; MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE))
        receive_if_waiting(migration);
}

const rp_particle_buffer *rp_migration_finish(rp_migration *migration, bool *failed)
{
    if (migration->ranks > 1) {
        MPI_Request consensus = MPI_REQUEST_NULL;
        receive_until_done(migration, migration->send_count, migration->sends);
        MPI_Iallreduce(MPI_IN_PLACE, failed, 1, MPI_C_BOOL, MPI_LOR, migration->comm, &consensus);
        receive_until_done(migration, 1, &consensus);
    }
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know that a test ends a request. */
    return &migration->incoming;
}
