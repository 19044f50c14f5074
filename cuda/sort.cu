/* sort.cu: listing the places of a species by cell. It is a counting sort, and moves no particle. */
#include "pic.cuh"

namespace
{

enum { CELLS_PER_LANE = RP_TILE_CELLS / RP_WARP, SCAN_BLOCK = 1024 };

/* Neighbouring lanes whose particles share a cell. The first acts for all, which saves most atomics. */
struct run {
    int first, length;

    RP_DEVICE explicit run(uint32_t cell)
    {
        const unsigned heads = rp_run_heads(cell);
        first = RP_WARP - 1 - __clz((int)(heads & ((2U << rp_lane()) - 1)));
        length = rp_end_of_run(heads, rp_lane()) - first;
    }
};

__global__ void count_cells(rp_store store, uint32_t *counts)
{
    const uint32_t cell = store.at(rp_thread_number()).cell;
    const run own(cell);
    if (cell != RP_NOBODY && own.first == rp_lane())
        atomicAdd(&counts[cell], (uint32_t)own.length);
}

/* The sum over this lane and those before it. */
RP_DEVICE uint32_t running_sum(uint32_t value)
{
    RP_UNROLLED(level, 5) {
        const uint32_t before = __shfl_up_sync(RP_ALL_LANES, value, 1U << level);
        value += rp_lane() >= 1 << level ? before : 0;
    }
    return value;
}

struct __align__(16) lane_cells
{
    uint32_t values[CELLS_PER_LANE];
};

/* One warp takes each tile, and turns its cells' counts into offsets, each a multiple of 1 + `odd`. */
__global__ void scan_cells(int64_t tiles, uint32_t odd, lane_cells *counts, uint32_t *totals,
                           uint32_t *groups)
{
    const int64_t tile = rp_thread_number() / RP_WARP;
    if (tile >= tiles)
        return;
    lane_cells own = counts[rp_thread_number()];
    uint32_t sum = 0;
    RP_UNROLLED(n, CELLS_PER_LANE) {
        const uint32_t count = own.values[n];
        own.values[n] = sum;
        sum += count + (count & odd);
    }
    const uint32_t end = running_sum(sum), occupied = __ballot_sync(RP_ALL_LANES, sum > 0);
    RP_UNROLLED(n, CELLS_PER_LANE)
        own.values[n] += end - sum;
    if (sum > 0)
        counts[rp_thread_number()] = own;
    if (rp_lane() == RP_WARP - 1) {
        totals[tile] = end;
        groups[tile] = occupied;
    }
}

/* Turns the tiles' totals into their starts. It runs as one block, in which each warp takes a stretch of the
 * tiles. */
__global__ void __launch_bounds__(SCAN_BLOCK) scan_tiles(int tiles, uint32_t *starts)
{
    __shared__ uint32_t stretch_sums[SCAN_BLOCK / RP_WARP];
    const int warp = (int)threadIdx.x / RP_WARP, length = (tiles / SCAN_BLOCK + 1) * RP_WARP;
    const int first = warp * length + rp_lane();
    uint32_t sum = 0;
    for (int tile = first; tile < first + length && tile < tiles; tile += RP_WARP)
        sum += starts[tile];
    sum = running_sum(sum);
    if (rp_lane() == RP_WARP - 1)
        stretch_sums[warp] = sum;
    __syncthreads();
    uint32_t before = running_sum(rp_lane() < warp ? stretch_sums[rp_lane()] : 0);
    for (int tile = first; tile < first + length; tile += RP_WARP) {
        const uint32_t total = tile < tiles ? starts[tile] : 0;
        before = __shfl_sync(RP_ALL_LANES, before, RP_WARP - 1) + running_sum(total);
        if (tile <= tiles)
            starts[tile] = before - total;
    }
}

__global__ void list_places(rp_store store, uint32_t *offsets, const uint32_t *tile_starts, uint32_t *sorted)
{
    const rp_particle_ref particle = store.at(rp_thread_number());
    const run own(particle.cell);
    uint32_t start = 0;
    if (particle.exists && own.first == rp_lane())
        start = tile_starts[particle.cell / RP_TILE_CELLS] +
                atomicAdd(&offsets[particle.cell], (uint32_t)own.length);
    start = __shfl_sync(RP_ALL_LANES, start, own.first);
    if (particle.exists)
        sorted[start + rp_lane() - own.first] = particle.place;
}

/* Sorting takes as long for about this many cells as the plain kernels take for one particle. */
enum { CELLS_PER_PLAIN_PARTICLE = 256 };

bool sorting_pays(const rp_pic *pic, const rp_cuda_species &species)
{
    return !species.kind->sparse && !pic->model->plain_kernels &&
           species.count * CELLS_PER_PLAIN_PARTICLE > pic->bin_count;
}

/* Shared memory serves a warp twice as fast if each pair of lanes reads one address. That is worth an idle
 * lane in every other cell, where the gather is wide and the cells are well filled. */
bool pairing_pays(const rp_pic *pic, const rp_cuda_species &species)
{
    return rp_cuda_pads_cells(pic->tiling.grid.dims, pic->tiling.order) && species.kind->pushed &&
           species.count >= 3 * pic->bin_count;
}

} // namespace

void rp_cuda_sort(rp_pic *pic, int species, bool in_pairs)
{
    rp_cuda_species &own = pic->species[species];
    rp_store &store = own.store;
    const int64_t tiles = pic->tiling.tile_count, visits = own.count + (in_pairs ? pic->bin_count : 0);
    if (visits > own.list_capacity) {
        rp_cuda_release(own.list);
        own.list_capacity = visits - own.count + own.capacity;
        own.list = rp_cuda_array<uint32_t>(own.list_capacity);
    }
    if (in_pairs)
        rp_cuda_check(cudaMemset(own.list, 0xff, (size_t)visits * sizeof *own.list), "clearing memory");
    uint32_t *starts = own.tile_table, *groups = starts + tiles + 1;
    rp_cuda_zero(pic->cell_counts, (size_t)tiles * RP_TILE_CELLS * sizeof *pic->cell_counts);
    rp_launch(count_cells, store.places, store, pic->cell_counts);
    rp_launch(scan_cells, tiles * RP_WARP, tiles, in_pairs ? 1U : 0U,
              reinterpret_cast<lane_cells *>(pic->cell_counts), starts, groups);
    rp_launch_sized(scan_tiles, 1, SCAN_BLOCK, 0, (int)tiles, starts);
    rp_launch(list_places, store.places, store, pic->cell_counts, starts, own.list);
    store.sorted = own.list;
    store.tile_starts = starts;
    store.tile_groups = groups;
    store.visits = (uint32_t)visits;
}

const rp_store &rp_cuda_sorted(rp_pic *pic, int species)
{
    const rp_cuda_species &own = pic->species[species];
    if (!own.store.sorted && sorting_pays(pic, own))
        rp_cuda_sort(pic, species, pairing_pays(pic, own));
    return own.store;
}
