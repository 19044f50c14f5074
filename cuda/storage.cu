/* storage.cu: growing the columns of a species, and rearranging them by cell.
 *
 * There is one more column than there are attributes, and the columns form a ring. A rearrangement gathers
 * each column into the one before it in the ring, so a species is never in memory twice. */
#include "pic.cuh"

#include <stdlib.h>

enum {
    PLACES_PER_THREAD = 4, /* so that enough loads are in flight */
    LINE = 16,             /* places */
    WARPS_PER_SAMPLE = 64,
};
/* A warp that reads particles in order touches `tidy_lines` cache lines of a column. A rearrangement takes as
 * long as the steps lose when each warp touches `lines_per_rearrangement` more than that, in all. */
static const double tidy_lines = 3.0, lines_per_rearrangement = 20.0;

/* The spare column is number -1, which in the ring is also the one after the last. */
static double *&column_of(const rp_cuda_species &species, int attribute)
{
    return species.ring[rp_wrap(species.turn + attribute, species.store.attribute_count + 1)];
}

/* The device's table holds the ring twice, so that a turn only moves a pointer. */
static void turn_ring(rp_cuda_species *species, int turns)
{
    rp_store &store = species->store;
    species->turn = (species->turn + turns) % (store.attribute_count + 1);
    store.columns = species->device_ring + species->turn;
    for (int attribute = 0; attribute < RP_LENGTH(store.first_columns); attribute++)
        store.first_columns[attribute] = column_of(*species, attribute);
}

static void publish_ring(rp_cuda_species *species)
{
    const int count = species->store.attribute_count + 1;
    rp_cuda_upload(species->device_ring, species->ring, count);
    rp_cuda_upload(species->device_ring + count, species->ring, count);
    turn_ring(species, 0);
}

const double *rp_cuda_charge_states(const rp_pic *pic, int species)
{
    const int level = pic->model->species[species].charge_attribute;
    return level ? column_of(pic->species[species], level) : nullptr;
}

void rp_cuda_create_store(rp_pic *pic, int species)
{
    rp_cuda_species &own = pic->species[species];
    const int attributes = rp_attributes_in(own.kind, pic->mesh->grid.dims);
    own.ring = static_cast<double **>(rp_allocate(attributes + 1, sizeof(double *)));
    own.device_ring = rp_cuda_array<double *>(2 * ((int64_t)attributes + 1));
    own.tile_table = rp_cuda_array<uint32_t>(2 * (int64_t)pic->tiling.tile_count + 1);
    own.store.attribute_count = attributes;
    own.store.packed_attribute_count = pic->model->attribute_count;
    own.store.counters = pic->device_counters + species;
    turn_ring(&own, 0);
}

void rp_cuda_destroy_store(rp_cuda_species *species)
{
    for (int column = 0; column <= species->store.attribute_count; column++)
        rp_cuda_release(species->ring[column]);
    free(static_cast<void *>(species->ring));
    rp_cuda_release(static_cast<void *>(species->device_ring));
    rp_cuda_release(species->store.cells);
    rp_cuda_release(species->list);
    rp_cuda_release(species->tile_table);
}

void rp_cuda_forget_order(rp_store *store)
{
    store->sorted = nullptr;
    store->visits = store->places;
}

template <class Item> static void resize_array(Item *&array, int64_t used, int64_t capacity)
{
    Item *resized = rp_cuda_array<Item>(capacity);
    rp_cuda_copy(resized, array, (size_t)used * sizeof(Item), cudaMemcpyDeviceToDevice);
    rp_cuda_release(array);
    array = resized;
}

static void resize(rp_cuda_species *species, int64_t capacity)
{
    rp_store &store = species->store;
    rp_cuda_forget_order(&store);
    rp_cuda_release(species->list);
    species->list = nullptr;
    species->list_capacity = 0;
    rp_cuda_release(column_of(*species, -1));
    for (int attribute = 0; attribute < store.attribute_count; attribute++)
        resize_array(column_of(*species, attribute), store.places, capacity);
    resize_array(store.cells, store.places, capacity);
    column_of(*species, -1) = rp_cuda_array<double>(capacity);
    publish_ring(species);
    species->capacity = capacity;
}

template <class Item>
static __global__ void gather_column(const uint32_t *sorted, int64_t count, const Item *from, Item *to)
{
    const int64_t first = (int64_t)blockIdx.x * PLACES_PER_THREAD * RP_BLOCK + threadIdx.x;
    Item items[PLACES_PER_THREAD];
    RP_UNROLLED(n, PLACES_PER_THREAD)
        items[n] = from[sorted[rp_min(first + (int64_t)n * RP_BLOCK, count - 1)]];
    RP_UNROLLED(n, PLACES_PER_THREAD)
        if (first + (int64_t)n * RP_BLOCK < count)
            to[first + (int64_t)n * RP_BLOCK] = items[n];
}

static void rearrange(rp_pic *pic, int species)
{
    rp_cuda_species &own = pic->species[species];
    rp_store &store = own.store;
    const int64_t blocks = rp_divide_up(own.count, (int64_t)PLACES_PER_THREAD * RP_BLOCK);
    if (own.count > 0)
        rp_cuda_sort(pic, species, false);
    auto *cells = reinterpret_cast<uint32_t *>(column_of(own, -1));
    rp_launch_blocks(gather_column<uint32_t>, blocks, 0, store.sorted, own.count, store.cells, cells);
    rp_cuda_copy(store.cells, cells, (size_t)own.count * sizeof *cells, cudaMemcpyDeviceToDevice);
    for (int attribute = 0; attribute < store.attribute_count; attribute++)
        rp_launch_blocks(gather_column<double>, blocks, 0, store.sorted, own.count, column_of(own, attribute),
                         column_of(own, attribute - 1));
    turn_ring(&own, store.attribute_count);
    store.places = (uint32_t)own.count;
    rp_cuda_forget_order(&store);
    own.lost_lines = 0.0;
}

/* Makes room for `more` particles, by closing the gaps if there are enough, or else by growing the columns.
 */
void rp_cuda_reserve(rp_pic *pic, int species, int64_t more)
{
    const int64_t most_places = INT32_MAX;
    rp_cuda_species &own = pic->species[species];
    if (own.store.places + more <= own.capacity)
        return;
    if ((own.store.places - own.count) * RP_CUDA_GAP_DIVISOR > own.store.places)
        rearrange(pic, species);
    const int64_t needed = own.store.places + more;
    if (needed > most_places)
        rp_die("one GPU has more than 2^31 particles of a species. Use more ranks.");
    if (needed > own.capacity)
        resize(&own, needed + needed / RP_CUDA_GROWTH_DIVISOR);
}

static __global__ void sample_lines(rp_store store)
{
    const int64_t warp = rp_thread_number() / RP_WARP * WARPS_PER_SAMPLE;
    const uint32_t place = store.sorted_place(warp * RP_WARP + rp_lane());
    const unsigned peers = __match_any_sync(RP_ALL_LANES, place / LINE);
    const int lines = __popc(__ballot_sync(RP_ALL_LANES, place != RP_NOBODY && peers >> rp_lane() == 1));
    if (rp_lane() == 0 && lines > 0) {
        atomicAdd(&store.counters->warps, 1ULL);
        atomicAdd(&store.counters->lines, (rp_counter)lines);
    }
}

void rp_cuda_sample_disorder(const rp_store &store)
{
    if (store.sorted)
        rp_launch(sample_lines, rp_divide_up(store.visits, (int64_t)WARPS_PER_SAMPLE * RP_WARP) * RP_WARP,
                  store);
}

void rp_cuda_book_step(rp_cuda_species *species, const rp_step_counters &counters)
{
    species->count -= (int64_t)(counters.departing + counters.removed);
    if (counters.warps > 0)
        species->lost_lines += fmax((double)counters.lines / (double)counters.warps - tidy_lines, 0.0);
}

void rp_cuda_tidy(rp_pic *pic, int species, bool in_any_case)
{
    rp_cuda_species &own = pic->species[species];
    if (!in_any_case && own.lost_lines < lines_per_rearrangement && 2 * own.count >= own.store.places)
        return;
    rearrange(pic, species);
    if (own.capacity > 2 * own.count)
        resize(&own, own.count + own.count / 2);
}
