/* exchange_plan.c: sorting a halo's overlaps, or a list of moves, into phases. Sender and receiver list them
 * in the same order, so a message needs no index. */
#include "exchange_plan.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const rp_mesh *mesh;
    const rp_halo *halo;
    rp_exchange_plan *plan;
    int64_t *sent, *received; /* [rank] the next free offset in each message */
    bool for_host;
} planner;

typedef void overlap_handler(planner *state, int64_t patch, int component, const rp_overlaps *overlaps);

static int64_t volume(const rp_transfer *transfer)
{
    return (int64_t)transfer->size[0] * transfer->size[1] * transfer->size[2];
}

static void set_dense_strides(const int size[3], int stride[3])
{
    stride[0] = 1;
    stride[1] = size[0];
    stride[2] = size[0] * size[1];
}

static int64_t storage_of(const rp_mesh *mesh, int64_t patch, int component)
{
    return component * mesh->layout.component_stride + mesh->local_index[patch] * mesh->layout.patch_stride;
}

/* Zeros need no source, so the receiver writes them itself. */
static int64_t source_of(const rp_overlap *overlap, int64_t patch)
{
    return overlap->transfer.sign ? overlap->source : patch;
}

static void add_transfer(rp_host_transfers *list, rp_transfer transfer)
{
    RP_APPEND(list->transfers, list->count, list->capacity, transfer);
    list->volume += volume(&transfer);
}

static void end_group(rp_host_transfers *list)
{
    if (list->count == (list->group_count ? list->group_start[list->group_count] : 0))
        return;
    list->group_start =
        rp_reserve(list->group_start, &list->group_capacity, list->group_count + 2, sizeof(int));
    list->group_start[0] = 0;
    list->group_start[++list->group_count] = (int)list->count;
}

static void measure_messages(planner *state, int64_t patch, int component, const rp_overlaps *overlaps)
{
    (void)component;
    const rp_mesh *mesh = state->mesh;
    const int receiver = mesh->owner[patch];
    for (int64_t i = 0; i < overlaps->count; i++) {
        const int sender = mesh->owner[source_of(&overlaps->items[i], patch)];
        if (sender != receiver && sender == mesh->rank)
            state->sent[receiver] += volume(&overlaps->items[i].transfer);
        if (sender != receiver && receiver == mesh->rank)
            state->received[sender] += volume(&overlaps->items[i].transfer);
    }
}

static void send(planner *state, int receiver, rp_transfer transfer)
{
    transfer.to = state->sent[receiver];
    set_dense_strides(transfer.size, transfer.to_stride);
    state->sent[receiver] += volume(&transfer);
    add_transfer(&state->plan->phases[RP_PHASE_PACK], transfer);
    end_group(&state->plan->phases[RP_PHASE_PACK]);
}

static void read_from_message(planner *state, int sender, rp_transfer *transfer)
{
    transfer->from = state->received[sender];
    transfer->sign = 1;
    set_dense_strides(transfer->size, transfer->from_stride);
    state->received[sender] += volume(transfer);
}

static void plan_sending(planner *state, int64_t patch, int component, const rp_overlaps *overlaps)
{
    const rp_mesh *mesh = state->mesh;
    for (int64_t i = 0; i < overlaps->count; i++) {
        const int64_t source = source_of(&overlaps->items[i], patch);
        if (mesh->owner[source] != mesh->rank)
            continue;
        rp_transfer transfer = overlaps->items[i].transfer;
        transfer.from += storage_of(mesh, source, component);
        send(state, mesh->owner[patch], transfer);
    }
}

static void plan_receiving(planner *state, int64_t patch, int component, const rp_overlaps *overlaps)
{
    const rp_mesh *mesh = state->mesh;
    rp_host_transfers *phases = state->plan->phases;
    const int64_t storage = storage_of(mesh, patch, component);
    if (state->halo->sums) {
        rp_transfer own = rp_halo_own_part(mesh, state->halo, patch);
        own.from += storage;
        own.to += storage;
        own.component = (short)component;
        own.from_patch = own.to_patch = mesh->local_index[patch];
        /* The host takes a group in order, so it adds the other terms while the copy is in its cache. */
        own.replaces = true;
        add_transfer(&phases[state->for_host ? RP_PHASE_LOCAL : RP_PHASE_OWN], own);
    }
    /* Terms are added in the same order on any number of ranks. So once a term must wait for a message, all
     * later terms of this patch wait too. */
    bool waiting = false;
    for (int64_t i = 0; i < overlaps->count; i++) {
        const int64_t source = source_of(&overlaps->items[i], patch);
        rp_transfer transfer = overlaps->items[i].transfer;
        transfer.to += storage;
        transfer.component = (short)component;
        transfer.from_patch = mesh->local_index[source];
        transfer.to_patch = mesh->local_index[patch];
        transfer.is_received = mesh->owner[source] != mesh->rank;
        if (transfer.is_received)
            read_from_message(state, mesh->owner[source], &transfer);
        else
            transfer.from += storage_of(mesh, source, component);
        waiting = transfer.is_received || (waiting && state->halo->sums);
        add_transfer(&phases[waiting ? RP_PHASE_UNPACK : RP_PHASE_LOCAL], transfer);
    }
    for (int phase = RP_PHASE_OWN; phase < RP_PHASE_COUNT; phase++)
        end_group(&phases[phase]);
}

static void plan_transfers(planner *state, int64_t patch, int component, const rp_overlaps *overlaps)
{
    if (state->mesh->owner[patch] == state->mesh->rank)
        plan_receiving(state, patch, component, overlaps);
    else
        plan_sending(state, patch, component, overlaps);
}

static void visit_neighbourhood(planner *state, overlap_handler *handle)
{
    RP_SCOPED bool *near = rp_halo_neighbourhood(state->mesh, state->halo);
    rp_overlaps overlaps = {0};
    for (int64_t patch = 0; patch < rp_patch_count(&state->mesh->grid); patch++)
        for (int component = 0; near[patch] && component < state->halo->component_count; component++) {
            rp_halo_overlaps(state->mesh, state->halo, patch, component, &overlaps);
            handle(state, patch, component, &overlaps);
        }
    free(overlaps.items);
}

/* Turns the messages' lengths into their starts, and returns a copy with the total at the end. */
static int64_t *lay_end_to_end(int64_t *lengths, int ranks)
{
    int64_t *start = rp_allocate(ranks + 1, sizeof *start);
    for (int rank = 0; rank < ranks; rank++)
        start[rank + 1] = start[rank] + lengths[rank];
    memcpy(lengths, start, (size_t)ranks * sizeof *start);
    return start;
}

rp_exchange_plan rp_exchange_plan_create(const rp_mesh *mesh, const rp_halo *halo, int ranks, bool for_host)
{
    rp_exchange_plan plan = {0};
    planner state = {
        mesh,    halo, &plan, rp_allocate(ranks, sizeof(int64_t)), rp_allocate(ranks, sizeof(int64_t)),
        for_host};
    visit_neighbourhood(&state, measure_messages);
    plan.send_start = lay_end_to_end(state.sent, ranks);
    plan.receive_start = lay_end_to_end(state.received, ranks);
    visit_neighbourhood(&state, plan_transfers);
    free(state.sent);
    free(state.received);
    return plan;
}

static int compare_moves(const void *first, const void *second)
{
    const rp_move *a = first, *b = second;
    const int64_t difference = a->group != b->group ? a->group - b->group : a->number - b->number;
    return (difference > 0) - (difference < 0);
}

static void plan_moves(planner *state, const rp_moves *moves, bool adds)
{
    rp_host_transfers *phases = state->plan->phases;
    bool waiting = false;
    for (const rp_move *move = moves->items; move < moves->items + moves->count; move++) {
        rp_transfer transfer = move->transfer;
        if (move->receiver != moves->rank) {
            send(state, move->receiver, transfer);
        } else {
            transfer.is_received = move->sender != moves->rank;
            if (transfer.is_received)
                read_from_message(state, move->sender, &transfer);
            waiting = waiting || transfer.is_received;
            add_transfer(&phases[waiting ? RP_PHASE_UNPACK : RP_PHASE_LOCAL], transfer);
        }
        if (!adds || move + 1 == moves->items + moves->count || move[1].group != move->group) {
            end_group(&phases[RP_PHASE_LOCAL]);
            end_group(&phases[RP_PHASE_UNPACK]);
            waiting = false;
        }
    }
}

rp_exchange_plan rp_exchange_plan_of_moves(rp_moves *moves, bool adds, int ranks)
{
    rp_exchange_plan plan = {0};
    planner state = {NULL, NULL, &plan, .sent = rp_allocate(ranks, sizeof(int64_t)),
                     .received = rp_allocate(ranks, sizeof(int64_t))};
    if (adds && moves->count)
        qsort(moves->items, (size_t)moves->count, sizeof *moves->items, compare_moves);
    for (const rp_move *move = moves->items; move < moves->items + moves->count; move++)
        if (move->receiver != moves->rank)
            state.sent[move->receiver] += volume(&move->transfer);
        else if (move->sender != moves->rank)
            state.received[move->sender] += volume(&move->transfer);
    plan.send_start = lay_end_to_end(state.sent, ranks);
    plan.receive_start = lay_end_to_end(state.received, ranks);
    plan_moves(&state, moves, adds);
    free(state.sent);
    free(state.received);
    return plan;
}

void rp_exchange_plan_free(rp_exchange_plan *plan)
{
    for (int phase = 0; phase < RP_PHASE_COUNT; phase++) {
        free(plan->phases[phase].transfers);
        free(plan->phases[phase].group_start);
    }
    free(plan->send_start);
    free(plan->receive_start);
}
