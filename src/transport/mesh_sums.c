/* mesh_sums.c: the sums of the meshes' bins. They are stored in blocks of cells, each on one rank, and only
 * for the blocks that a track has reached. */
#include "rapidity/random.h"
#include "simulation.h"

#include <stdlib.h>
#include <string.h>

/* A GPU's tallies are read a stretch at a time, since each copy has a fixed cost. */
enum { STRETCH_WORDS = 256, STRETCH_BLOCKS = STRETCH_WORDS * RP_MARKS_PER_WORD };
enum { TALLIES_PER_ROUND = 1 << 14, SUMS_PER_ROUND = 1 << 13, BLOCKS_PER_PATCH = 1 << 13 };

typedef struct {
    int64_t number, is_open; /* is_open: the open sample has reached the block */
    struct rp_moments whole[RP_BLOCK_CELLS];
    rp_wide_tally open[RP_BLOCK_CELLS];
} block;

typedef struct {
    int64_t number, tallies[RP_BLOCK_CELLS];
} tallied_block;

typedef struct {
    block **items;
    int64_t count, capacity;
} block_list;

struct rp_mesh_sums {
    const rp_comm *comm;
    int64_t block_count, held_count;
    block **held; /* [number / ranks] or NULL */
    block_list open, restored;
};

static int64_t blocks_of(const rp_transport_config *config)
{
    return rp_divide_up(config->dose_count, RP_BLOCK_CELLS);
}

rp_mesh_sums *rp_mesh_sums_create(const rp_transport_config *config, const rp_comm *comm)
{
    rp_mesh_sums *self = rp_allocate(1, sizeof *self);
    *self =
        (rp_mesh_sums){comm, blocks_of(config), .held_count = rp_divide_up(blocks_of(config), comm->size)};
    self->held = rp_allocate(self->held_count, sizeof(block *));
    return self;
}

void rp_mesh_sums_destroy(rp_mesh_sums *self)
{
    if (!self)
        return;
    for (int64_t i = 0; i < self->held_count; i++)
        free(self->held[i]);
    for (int64_t i = 0; i < self->restored.count; i++)
        free(self->restored.items[i]);
    free(self->held);
    free(self->open.items);
    free(self->restored.items);
    free(self);
}

double rp_bytes_of_mesh_sums(const rp_transport_config *config, int ranks)
{
    return (double)rp_divide_up(blocks_of(config), ranks) * sizeof(block);
}

/* Blocks go to the ranks in cycles with a random start, so that a narrow beam still loads all ranks. */
static int holder_of(const rp_comm *comm, int64_t number)
{
    return (int)(((uint64_t)number + (rp_scramble((uint64_t)(number / comm->size)) >> 1)) %
                 (uint64_t)comm->size);
}

static block *hold(rp_mesh_sums *self, int64_t number)
{
    block **own = &self->held[number / self->comm->size];
    if (!*own) {
        *own = rp_allocate(1, sizeof **own);
        (*own)->number = number;
    }
    return *own;
}

/* Collective. The records start with their block's number. */
static void *send_to_holders(const rp_comm *comm, const void *records, size_t size, int64_t *count)
{
    RP_SCOPED int *ranks = rp_allocate(*count, sizeof *ranks);
    for (int64_t i = 0; i < *count; i++)
        ranks[i] = holder_of(comm, *(const int64_t *)((const char *)records + (size_t)i * size));
    return rp_comm_deliver(comm, records, ranks, size, count);
}

/* Collective. */
static void add_tallies(rp_mesh_sums *self, const tallied_block *sent, int64_t count)
{
    RP_SCOPED tallied_block *arrived = send_to_holders(self->comm, sent, sizeof *sent, &count);
    for (const tallied_block *each = arrived; each < arrived + count; each++) {
        block *own = hold(self, each->number);
        if (!own->is_open)
            /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
            RP_APPEND(self->open.items, self->open.count, self->open.capacity, own);
        own->is_open = true;
        for (int i = 0; i < RP_BLOCK_CELLS; i++)
            if (each->tallies[i] != 0)
                rp_add_to_wide(&own->open[i], each->tallies[i]);
    }
}

/* Moves the blocks marked in the words first <= word < end out of a slot's tallies, and returns their
 * count. */
static int take_stretch(rp_device *device, int64_t *tallies, const uint32_t *marks, int64_t first,
                        int64_t end, tallied_block *taken)
{
    const int64_t per_word = (int64_t)RP_MARKS_PER_WORD * RP_BLOCK_CELLS;
    while (first < end && marks[first] == 0)
        first++;
    while (first < end && marks[end - 1] == 0)
        end--;
    int64_t *cells = tallies + first * per_word, *copy = NULL;
    if (!device->is_host && first < end) {
        const size_t bytes = (size_t)((end - first) * per_word) * sizeof *cells;
        copy = rp_allocate_aligned((int64_t)bytes, 1);
        device->download(device, copy, cells, bytes);
        device->zero(device, cells, bytes);
        cells = copy;
    }
    int count = 0;
    for (int64_t word = first; word < end; word++)
        for (uint32_t left = marks[word]; left; left &= left - 1, count++) {
            taken[count].number = word * RP_MARKS_PER_WORD + __builtin_ctz(left);
            int64_t *own = cells + (taken[count].number * RP_BLOCK_CELLS - first * per_word);
            memcpy(taken[count].tallies, own, sizeof taken->tallies);
            memset(own, 0, sizeof taken->tallies);
        }
    free(copy);
    return count;
}

void rp_collect_meshes(rp_transport *self, int sample)
{
    rp_device *device = self->run->device;
    const rp_world *world = &self->world;
    const int64_t slot = sample % self->slots, words = world->dose_count / RP_BLOCK_CELLS / RP_MARKS_PER_WORD;
    self->uncollected = 0;
    if (words == 0)
        return;
    RP_SCOPED uint32_t *marks = rp_allocate_aligned(words, sizeof *marks);
    device->download(device, marks, world->dose_marks + slot * words, (size_t)words * sizeof *marks);
    device->zero(device, world->dose_marks + slot * words, (size_t)words * sizeof *marks);
    RP_SCOPED tallied_block *taken = rp_allocate_aligned(TALLIES_PER_ROUND + STRETCH_BLOCKS, sizeof *taken);
    int64_t word = 0;
    do {
        int64_t count = 0;
        for (; word < words && count < TALLIES_PER_ROUND; word += STRETCH_WORDS)
            count += take_stretch(device, world->doses + slot * world->dose_count, marks, word,
                                  rp_min(word + STRETCH_WORDS, words), taken + count);
        add_tallies(self->mesh_sums, taken, count);
    } while (rp_comm_any(self->run->comm, word < words));
}

static double quantum_of(const rp_transport *self)
{
    return 1.0 / (RP_MESH_SCALE * self->world.quanta);
}

void rp_close_meshes(rp_transport *self, double weight)
{
    block_list *open = &self->mesh_sums->open;
    const double quantum = quantum_of(self);
    rp_count_sample(self->whole_samples, weight);
#pragma omp parallel for if (open->count > SUMS_PER_ROUND)
    for (int64_t index = 0; index < open->count; index++) {
        block *own = open->items[index];
        for (int i = 0; i < RP_BLOCK_CELLS; i++)
            if (own->open[i].high != 0 || own->open[i].low != 0) {
                rp_add_to_moments(&own->whole[i], quantum * rp_value_of_wide(own->open[i]), weight);
                own->open[i] = (rp_wide_tally){0};
            }
        own->is_open = false;
    }
    open->count = 0;
}

bool rp_next_scored_bin(rp_bin_walk *walk)
{
    const rp_transport *self = walk->transport;
    while (walk->cursor < self->mesh_sums->held_count * RP_BLOCK_CELLS) {
        const block *held = self->mesh_sums->held[walk->cursor / RP_BLOCK_CELLS];
        const int64_t i = walk->cursor % RP_BLOCK_CELLS;
        walk->cursor += held ? 1 : RP_BLOCK_CELLS;
        walk->cell = held ? held->number * RP_BLOCK_CELLS + i - walk->first_bin : -1;
        if (walk->cell < 0 || walk->cell >= rp_cells_of(walk->mesh))
            continue;
        struct rp_moments moments = held->whole[i];
        rp_add_to_moments(&moments, quantum_of(self) * rp_value_of_wide(held->open[i]), self->open_weight);
        if (moments.sum == 0.0)
            continue;
        rp_sums samples = *self->whole_samples;
        if (self->open_weight > 0.0)
            rp_count_sample(&samples, self->open_weight);
        walk->tally = rp_estimate_from(&samples, &moments);
        return true;
    }
    return false;
}

/* Copies the patch's blocks unless `rows` is NULL, and returns their number. */
static int64_t list_patch(const rp_mesh_sums *self, int patch, block *rows)
{
    const int64_t first = (int64_t)patch * BLOCKS_PER_PATCH;
    int64_t count = 0;
    for (int64_t i = first; i < rp_min(first + BLOCKS_PER_PATCH, self->held_count); i++) {
        if (self->held[i] && rows)
            rows[count] = *self->held[i];
        count += self->held[i] != NULL;
    }
    return count;
}

static int64_t count_rows(void *context, int patch)
{
    return list_patch(context, patch, NULL);
}

static void save_rows(void *context, int patch, void *rows)
{
    list_patch(context, patch, rows);
}

static bool restore_rows(void *context, int patch, const void *rows, int64_t count)
{
    (void)patch;
    rp_mesh_sums *self = context;
    for (const block *saved = rows; saved < (const block *)rows + count; saved++) {
        if (saved->number < 0 || saved->number >= self->block_count)
            return false;
        block *copy = rp_allocate(1, sizeof *copy);
        *copy = *saved;
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
        RP_APPEND(self->restored.items, self->restored.count, self->restored.capacity, copy);
    }
    return true;
}

rp_patch_item rp_mesh_sums_item(rp_mesh_sums *self, int64_t *patches)
{
    *patches = rp_divide_up(self->held_count, BLOCKS_PER_PATCH);
    return (rp_patch_item){"meshes",
                           sizeof(block) / sizeof(double),
                           "the number of a block of 8 cells, and 1 if the open sample has reached it "
                           "(integers); three moments for each cell; two integers for each of its open tally",
                           .context = self,
                           .count = count_rows,
                           .save = save_rows,
                           .restore = restore_rows};
}

void rp_mesh_sums_resume(rp_mesh_sums *self)
{
    block_list *restored = &self->restored;
    RP_SCOPED block *sent = rp_allocate(SUMS_PER_ROUND, sizeof *sent);
    while (rp_comm_any(self->comm, restored->count > 0)) {
        int64_t count = 0;
        for (; count < SUMS_PER_ROUND && restored->count > 0; count++) {
            sent[count] = *restored->items[--restored->count];
            free(restored->items[restored->count]);
        }
        RP_SCOPED block *arrived = send_to_holders(self->comm, sent, sizeof *sent, &count);
        for (int64_t i = 0; i < count; i++) {
            block *own = hold(self, arrived[i].number);
            *own = arrived[i];
            if (own->is_open)
                /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
                RP_APPEND(self->open.items, self->open.count, self->open.capacity, own);
        }
    }
}

void rp_mesh_sums_adopt(rp_mesh_sums *self, const struct rp_moments *moments, int64_t count)
{
    for (int64_t bin = 0; bin < count; bin++)
        if (moments[bin].sum != 0.0 && holder_of(self->comm, bin / RP_BLOCK_CELLS) == self->comm->rank)
            hold(self, bin / RP_BLOCK_CELLS)->whole[bin % RP_BLOCK_CELLS] = moments[bin];
}
