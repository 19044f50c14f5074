/* storage.cu: giving a species room: the depth of each row, and the capacity of the loose list. */
#include "pic.cuh"

#include <stdlib.h>

/* A slot costs a whole warp's time and memory, and pays if this many of the row's cells use it. */
enum { MIN_CELLS_PER_SLOT = 6 };
/* A plan costs about as much as a step. A steady loose share is looked at now and then, as it may bunch. */
enum { MIN_STEPS_PER_PLAN = 8, MAX_STEPS_PER_PLAN = 256, TOLERATED_LOOSE_PERCENT = 2 };

static rp_pool create_pool(int64_t places, int attribute_count)
{
    const int64_t capacity = rp_divide_up(places, RP_WARP) * RP_WARP;
    return {rp_cuda_array<double>(capacity * attribute_count), rp_cuda_array<rp_fate>(capacity), capacity,
            attribute_count};
}

static void destroy_pool(const rp_pool &pool)
{
    rp_cuda_release(pool.values);
    rp_cuda_release(pool.fates);
}

void rp_cuda_create_store(rp_pic *pic, int species)
{
    const rp_pic_model *model = pic->model;
    const rp_pic_species &kind = model->species[species];
    const int64_t tiles = kind.pushed && !kind.sparse && !model->plain_kernels ? pic->tiling.tile_count : 0;
    rp_store &store = pic->species[species].store;
    store.sorted = create_pool(0, model->attribute_count);
    store.loose = create_pool(0, model->attribute_count);
    store.loose_cells = rp_cuda_array<int64_t>(0);
    store.cell_count = tiles * RP_BLOCK;
    store.counts = rp_cuda_array<int>(store.cell_count);
    rp_cuda_zero(store.counts, (size_t)store.cell_count * sizeof *store.counts);
    const int64_t row_edges = store.cell_count / RP_WARP + 1;
    store.row_starts = rp_cuda_array<int64_t>(row_edges);
    rp_cuda_zero(store.row_starts, (size_t)row_edges * sizeof *store.row_starts);
    store.leavers = rp_cuda_array<rp_leavers>(tiles);
    store.tally = pic->device_tallies + species;
}

void rp_cuda_destroy_store(rp_store *store)
{
    destroy_pool(store->sorted);
    destroy_pool(store->loose);
    rp_cuda_release(store->loose_cells);
    rp_cuda_release(store->counts);
    rp_cuda_release(store->row_starts);
    rp_cuda_release(store->leavers);
}

/* Leaves a quarter to spare. */
static void resize_loose(rp_store *store, int64_t needed)
{
    const rp_pool pool = create_pool(needed + needed / 4, store->loose.attribute_count);
    int64_t *cells = rp_cuda_array<int64_t>(pool.capacity);
    const int64_t used_values = rp_divide_up(store->loose_count, RP_WARP) * RP_WARP * pool.attribute_count;
    rp_cuda_copy(pool.values, store->loose.values, (size_t)used_values * sizeof(double),
                 cudaMemcpyDeviceToDevice);
    rp_cuda_copy(cells, store->loose_cells, (size_t)store->loose_count * sizeof *cells,
                 cudaMemcpyDeviceToDevice);
    destroy_pool(store->loose);
    rp_cuda_release(store->loose_cells);
    store->loose = pool;
    store->loose_cells = cells;
}

void rp_cuda_reserve_loose(rp_store *store, int64_t more)
{
    if (store->loose_count + more > store->loose.capacity)
        resize_loose(store, store->loose_count + more);
}

static __global__ void count_loose(rp_store store, unsigned *loose_counts)
{
    const int64_t place = rp_thread_number();
    if (place < store.loose_count)
        atomicAdd(&loose_counts[store.loose_cells[place]], 1U);
}

/* One thread per row. Also counts, as leaving, the sorted particles that lie below the new depth. */
static __global__ void choose_depths(rp_store store, const unsigned *loose_counts, int max_depth,
                                     int64_t *depths)
{
    const int64_t row = rp_thread_number(), first = row * RP_WARP;
    if (first >= store.cell_count)
        return;
    int64_t fullest[MIN_CELLS_PER_SLOT] = {}; /* descending */
    for (int64_t cell = first; cell < first + RP_WARP; cell++) {
        int64_t count = (int64_t)store.counts[cell] + loose_counts[cell];
        RP_UNROLLED(rank, MIN_CELLS_PER_SLOT) {
            const int64_t larger = rp_max(count, fullest[rank]);
            count = rp_min(count, fullest[rank]);
            fullest[rank] = larger;
        }
    }
    /* Spare slots cost memory but no time. These take nearly all of a Poisson distribution. */
    const double used = (double)fullest[MIN_CELLS_PER_SLOT - 1];
    const int64_t depth = rp_min((int64_t)ceil(used + 1.5 * sqrt(used)), max_depth);
    depths[row] = depth;
    int64_t excess = 0;
    for (int64_t cell = first; cell < first + RP_WARP; cell++)
        excess += rp_max(store.counts[cell] - depth, 0);
    if (excess > 0)
        atomicAdd(&store.tally->leaving, (rp_counter)excess);
}

/* One thread per cell. The stores share everything but their slots. */
static __global__ void move_to_new_slots(rp_store from, rp_store to)
{
    const rp_span span = from.cell_span(rp_thread_number());
    const int depth = to.depth(span.cell);
    for (int slot = 0; slot < span.count; slot++) {
        if (slot < depth)
            to.sorted.put(to.place(span.cell, slot), span[slot]);
        else
            to.put_loose(to.loose_count + rp_take_ticket(&to.tally->appended), span[slot], span.cell);
    }
    to.counts[span.cell] = span.count < depth ? span.count : depth;
}

/* Returns a new row_starts, and the number of slots. */
static int64_t *plan_rows(rp_pic *pic, const rp_cuda_species &species, int64_t *slots)
{
    const rp_store &store = species.store;
    const int64_t rows = store.cell_count / RP_WARP;
    /* One thread works through a cell, so none may hold more than its share of a GPU's threads would. */
    const int64_t busy_threads = 1 << 15;
    const int max_depth = (int)rp_min(rp_max(species.count / busy_threads, 256), INT32_MAX / RP_BLOCK);

    unsigned *loose_counts = rp_cuda_zeroed_scratch<unsigned>(pic, store.cell_count);
    int64_t *row_starts = rp_cuda_array<int64_t>(rows + 1);
    rp_launch(count_loose, store.loose_count, store, loose_counts);
    rp_launch(choose_depths, rows, store, loose_counts, max_depth, row_starts);

    auto *sums = static_cast<int64_t *>(rp_allocate(rows + 1, sizeof(int64_t)));
    rp_cuda_download(sums + 1, row_starts, rows);
    for (int64_t row = 0; row < rows; row++)
        sums[row + 1] += sums[row];
    rp_cuda_upload(row_starts, sums, rows + 1);
    *slots = sums[rows];
    free(sums);
    return row_starts;
}

static void replace_slots(rp_pic *pic, int species)
{
    rp_store &store = pic->species[species].store;
    int64_t slots = 0;
    rp_cuda_clear_tallies(pic);
    int64_t *row_starts = plan_rows(pic, pic->species[species], &slots);
    rp_cuda_read_tallies(pic);
    rp_cuda_reserve_loose(&store, (int64_t)pic->tallies[species].leaving);

    const rp_store old = store;
    store.row_starts = row_starts;
    store.sorted = create_pool(slots * RP_WARP, old.sorted.attribute_count);
    rp_launch_blocks(move_to_new_slots, pic->tiling.tile_count, 0, old, store);
    destroy_pool(old.sorted);
    rp_cuda_release(old.row_starts);

    rp_cuda_place(pic, species);
    rp_cuda_read_tallies(pic);
    store.loose_count += (int64_t)pic->tallies[species].leaving;
    rp_cuda_close_gaps(pic, species);
}

void rp_cuda_plan(rp_pic *pic, int species)
{
    rp_cuda_species &planned = pic->species[species];
    rp_store &store = planned.store;
    if (store.cell_count > 0)
        replace_slots(pic, species);
    /* A warm plasma passes an eighth of its particles through the list in each step. */
    const int64_t expected = store.loose_count + (planned.count - store.loose_count) / 8;
    if (store.loose.capacity > 2 * expected)
        resize_loose(&store, expected);
    planned.peak_count = planned.count;
    planned.planned_loose = store.loose_count;
    planned.steps_since_plan = 0;
}

static bool needs_plan(const rp_cuda_species *species)
{
    const rp_store &store = species->store;
    if (species->steps_since_plan < MIN_STEPS_PER_PLAN)
        return false;
    if (2 * species->count < species->peak_count)
        return true;
    const int64_t accepted = species->steps_since_plan < MAX_STEPS_PER_PLAN ? species->planned_loose : 0;
    return store.cell_count > 0 &&
           100 * (store.loose_count - accepted) > TOLERATED_LOOSE_PERCENT * species->count;
}

void rp_cuda_review_plan(rp_pic *pic, int species)
{
    rp_cuda_species &reviewed = pic->species[species];
    reviewed.steps_since_plan++;
    reviewed.peak_count = rp_max(reviewed.peak_count, reviewed.count);
    if (needs_plan(&reviewed))
        rp_cuda_plan(pic, species);
}
