/* relocation.c: moving patches between ranks. Each is packed into one message of words: its id, the number of
 * rows in each item, and the rows. */
#include "rapidity/relocation.h"

#include "messages.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* Freed memory is handed back to the system after so many words. Otherwise the process would hold the state
 * twice. */
enum { TRIM_PERIOD = 1 << 21 };

typedef struct {
    int64_t *words;
    int64_t length;
} packed_patch;

struct rp_relocation {
    int64_t *shared;       /* the words of all shared items */
    packed_patch *patches; /* those that this rank will hold, in any order */
    int count;
    int64_t untrimmed;
};

static int64_t moving_rows(const rp_patch_item *item, int patch, bool moves_all)
{
    return item->stays && !moves_all ? 0 : item->count(item->context, patch);
}

static int64_t moving_words(const rp_state *state, int patch, bool moves_all)
{
    int64_t words = 0;
    for (const rp_patch_item *item = state->patch_items; item < state->patch_items + state->patch_item_count;
         item++)
        words += moving_rows(item, patch, moves_all) * item->width;
    return words;
}

double rp_patch_bytes(const rp_state *state, int patch)
{
    return (double)moving_words(state, patch, false) * sizeof(int64_t);
}

static void note_freed(rp_relocation *relocation, int64_t words)
{
    relocation->untrimmed += words;
    if (relocation->untrimmed >= TRIM_PERIOD) {
        malloc_trim(0);
        relocation->untrimmed = 0;
    }
}

static int64_t *save_shared(const rp_state *state)
{
    int64_t count = 0;
    for (int i = 0; i < state->shared_count; i++)
        count += state->shared[i].count;
    int64_t *words = rp_allocate(count, sizeof *words), *next = words;
    for (int i = 0; i < state->shared_count; i++) {
        memcpy(next, state->shared[i].words, (size_t)state->shared[i].count * sizeof *next);
        next += state->shared[i].count;
    }
    return words;
}

static packed_patch pack(const rp_state *state, int patch, bool moves_all)
{
    const int64_t head = 1 + state->patch_item_count;
    packed_patch packed = {.length = head + moving_words(state, patch, moves_all)};
    packed.words = rp_allocate_aligned(packed.length, sizeof *packed.words);
    packed.words[0] = state->mesh->patches[patch];
    int64_t *rows = packed.words + head;
    for (int i = 0; i < state->patch_item_count; i++) {
        const rp_patch_item *item = &state->patch_items[i];
        packed.words[1 + i] = moving_rows(item, patch, moves_all);
        if (packed.words[1 + i] > 0)
            item->save(item->context, patch, rows);
        rows += packed.words[1 + i] * item->width;
    }
    if (state->release_patch)
        state->release_patch(state->context, patch);
    return packed;
}

static bool unpack(const rp_state *state, const int64_t *words)
{
    const int patch = state->mesh->local_index[words[0]];
    const int64_t *rows = words + 1 + state->patch_item_count;
    for (int i = 0; i < state->patch_item_count; i++) {
        const rp_patch_item *item = &state->patch_items[i];
        if (!item->restore(item->context, patch, rows, words[1 + i]))
            return false;
        rows += words[1 + i] * item->width;
    }
    return true;
}

static void receive_if_waiting(rp_relocation *relocation, MPI_Comm ranks)
{
    int waiting = 0, length = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, RP_TAG_PATCHES, ranks, &waiting, &message, &status);
    if (!waiting)
        return;
    MPI_Get_count(&status, MPI_INT64_T, &length);
    int64_t *words = rp_allocate_aligned(length, sizeof *words);
    MPI_Mrecv(words, length, MPI_INT64_T, &message, MPI_STATUS_IGNORE);
    relocation->patches[relocation->count++] = (packed_patch){words, length};
}

/* One patch is on its way out at a time, and is freed once it has gone. */
static void send_and_receive(rp_relocation *relocation, MPI_Comm ranks, const packed_patch *leaving,
                             int leaving_count, const int *owner, int wanted)
{
    for (const packed_patch *next = leaving; next < leaving + leaving_count; next++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(next->words, rp_message_length(next->length), MPI_INT64_T, owner[next->words[0]],
                  RP_TAG_PATCHES, ranks, &request);
        for (int done = 0; !done; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE))
            receive_if_waiting(relocation, ranks);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(next->words);
        note_freed(relocation, next->length);
    }
    while (relocation->count < wanted)
        receive_if_waiting(relocation, ranks);
}

rp_relocation *rp_relocation_start(const rp_comm *comm, const rp_state *state, const int *owner)
{
    const rp_mesh *mesh = state->mesh;
    int wanted = 0, leaving_count = 0;
    for (int64_t patch = 0; patch < rp_patch_count(&mesh->grid); patch++)
        wanted += owner[patch] == comm->rank;
    rp_relocation *relocation = rp_allocate(1, sizeof *relocation);
    *relocation =
        (rp_relocation){.shared = save_shared(state), .patches = rp_allocate(wanted, sizeof(packed_patch))};
    RP_SCOPED packed_patch *leaving = rp_allocate(mesh->patch_count, sizeof *leaving);
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const packed_patch packed = pack(state, patch, wanted == 0);
        note_freed(relocation, packed.length);
        if (owner[mesh->patches[patch]] == comm->rank)
            relocation->patches[relocation->count++] = packed;
        else
            leaving[leaving_count++] = packed;
    }
    send_and_receive(relocation, comm->mpi->all, leaving, leaving_count, owner, wanted);
    return relocation;
}

static int compare_ids(const void *first, const void *second)
{
    const int64_t a = ((const packed_patch *)first)->words[0], b = ((const packed_patch *)second)->words[0];
    return (a > b) - (a < b);
}

/* Each rank keeps its own terms of the shared items that add up. */
bool rp_relocation_finish(rp_relocation *relocation, const rp_state *state)
{
    const int64_t *next = relocation->shared;
    for (int i = 0; state && i < state->shared_count; i++) {
        memcpy(state->shared[i].words, next, (size_t)state->shared[i].count * sizeof *next);
        next += state->shared[i].count;
    }
    bool fits = state != NULL;
    qsort(relocation->patches, (size_t)relocation->count, sizeof(packed_patch), compare_ids);
    for (const packed_patch *held = relocation->patches; held < relocation->patches + relocation->count;
         held++) {
        fits = fits && unpack(state, held->words);
        free(held->words);
        note_freed(relocation, held->length);
    }
    free(relocation->patches);
    free(relocation->shared);
    free(relocation);
    return fits;
}
