/* exchange.c: running a halo's plan. The device packs and unpacks; MPI moves one message per neighbour. */
#include "rapidity/parallel.h"

#include "exchange_plan.h"
#include "messages.h"

#include <stdlib.h>

typedef struct {
    int rank, length;
    int64_t start;
} message;

/* All messages of one direction, end to end. */
typedef struct {
    message *messages;
    int count;
    size_t bytes;
    double *on_device;
    double *for_mpi; /* on_device, or a pinned copy if MPI cannot read the device's memory */
} message_buffer;

struct rp_exchange {
    MPI_Comm ranks;
    rp_device *device;
    bool sums, staged;
    rp_transfer_list phases[RP_PHASE_COUNT];
    message_buffer outgoing, incoming;
    MPI_Request *requests;
    double *to; /* of the exchange under way */
    const double *from;
};

static rp_transfer_list upload_phase(rp_device *device, const rp_host_transfers *list)
{
    if (list->count == 0)
        return (rp_transfer_list){0};
    return (rp_transfer_list){
        .transfers = rp_copy_to_device(device, list->transfers, list->count, sizeof(rp_transfer)),
        .group_start = rp_copy_to_device(device, list->group_start, list->group_count + 1, sizeof(int)),
        .group_count = (int)list->group_count,
        .transfer_count = (int)list->count,
        .volume = list->volume};
}

static message_buffer create_buffer(const rp_exchange *exchange, const int64_t *start, int ranks)
{
    rp_device *device = exchange->device;
    message_buffer buffer = {.messages = rp_allocate(ranks, sizeof(message)),
                             .bytes = (size_t)start[ranks] * sizeof(double)};
    for (int rank = 0; rank < ranks; rank++)
        if (start[rank + 1] > start[rank])
            buffer.messages[buffer.count++] =
                (message){rank, rp_message_length(start[rank + 1] - start[rank]), start[rank]};
    if (buffer.count) {
        buffer.on_device = device->allocate(device, buffer.bytes);
        buffer.for_mpi = exchange->staged ? device->allocate_pinned(device, buffer.bytes) : buffer.on_device;
    }
    return buffer;
}

static void release_buffer(const rp_exchange *exchange, message_buffer *buffer)
{
    if (exchange->staged && buffer->count)
        exchange->device->release_pinned(exchange->device, buffer->for_mpi);
    exchange->device->release(exchange->device, buffer->on_device);
    free(buffer->messages);
}

/* Uploads the plan, and frees it. */
static rp_exchange *exchange_of(const rp_comm *comm, rp_device *device, rp_exchange_plan plan, bool sums)
{
    rp_exchange *exchange = rp_allocate(1, sizeof *exchange);
    exchange->device = device;
    exchange->sums = sums;
    exchange->ranks = comm->mpi ? comm->mpi->all : MPI_COMM_NULL;
    exchange->staged = !device->is_host && !comm->reads_gpu_memory;
    for (int phase = 0; phase < RP_PHASE_COUNT; phase++)
        exchange->phases[phase] = upload_phase(device, &plan.phases[phase]);
    exchange->outgoing = create_buffer(exchange, plan.send_start, comm->size);
    exchange->incoming = create_buffer(exchange, plan.receive_start, comm->size);
    exchange->requests =
        rp_allocate(exchange->outgoing.count + exchange->incoming.count, sizeof(MPI_Request));
    rp_exchange_plan_free(&plan);
    return exchange;
}

rp_exchange *rp_exchange_create(const rp_comm *comm, rp_device *device, const rp_mesh *mesh,
                                const rp_halo *halo)
{
    return exchange_of(comm, device, rp_exchange_plan_create(mesh, halo, comm->size, device->is_host),
                       halo->sums);
}

rp_exchange *rp_exchange_of_moves(const rp_comm *comm, rp_device *device, rp_moves *moves, bool adds)
{
    rp_exchange *exchange =
        exchange_of(comm, device, rp_exchange_plan_of_moves(moves, adds, comm->size), adds);
    free(moves->items);
    *moves = (rp_moves){.rank = moves->rank};
    return exchange;
}

void rp_exchange_destroy(rp_exchange *exchange)
{
    if (!exchange)
        return;
    for (int phase = 0; phase < RP_PHASE_COUNT; phase++) {
        exchange->device->release(exchange->device, (void *)exchange->phases[phase].transfers);
        exchange->device->release(exchange->device, (void *)exchange->phases[phase].group_start);
    }
    release_buffer(exchange, &exchange->outgoing);
    release_buffer(exchange, &exchange->incoming);
    free(exchange->requests);
    free(exchange);
}

static void run_phase(const rp_exchange *exchange, rp_exchange_phase phase, double *to, bool add)
{
    if (exchange->phases[phase].transfer_count)
        exchange->device->transfer(exchange->device, &exchange->phases[phase], to, exchange->from,
                                   exchange->incoming.on_device, add);
}

static void post_messages(rp_exchange *exchange)
{
    rp_device *device = exchange->device;
    const message_buffer *in = &exchange->incoming, *out = &exchange->outgoing;
    run_phase(exchange, RP_PHASE_PACK, out->on_device, false);
    if (exchange->staged && out->count)
        device->download(device, out->for_mpi, out->on_device, out->bytes);
    device->wait(device); /* this also ends the last exchange's reads of the incoming buffer */
    MPI_Request *request = exchange->requests;
    for (const message *part = in->messages; part < in->messages + in->count; part++)
        MPI_Irecv(in->for_mpi + part->start, part->length, MPI_DOUBLE, part->rank, RP_TAG_GHOSTS,
                  exchange->ranks, request++);
    for (const message *part = out->messages; part < out->messages + out->count; part++)
        MPI_Isend(out->for_mpi + part->start, part->length, MPI_DOUBLE, part->rank, RP_TAG_GHOSTS,
                  exchange->ranks, request++);
}

void rp_exchange_start_sparse(rp_exchange *exchange, double *to, const double *from, rp_occupancy occupancy)
{
    exchange->phases[RP_PHASE_LOCAL].occupancy = exchange->phases[RP_PHASE_UNPACK].occupancy = occupancy;
    exchange->to = to;
    exchange->from = from;
    if (exchange->incoming.count + exchange->outgoing.count)
        post_messages(exchange);
    run_phase(exchange, RP_PHASE_OWN, to, false);
    run_phase(exchange, RP_PHASE_LOCAL, to, exchange->sums);
}

void rp_exchange_finish(rp_exchange *exchange)
{
    const message_buffer *in = &exchange->incoming;
    if (in->count + exchange->outgoing.count)
        MPI_Waitall(in->count + exchange->outgoing.count, exchange->requests, MPI_STATUSES_IGNORE);
    if (exchange->staged && in->count)
        exchange->device->upload(exchange->device, in->on_device, in->for_mpi, in->bytes);
    run_phase(exchange, RP_PHASE_UNPACK, exchange->to, exchange->sums);
}
