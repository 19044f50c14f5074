/* deposit.cu: the current. The tuned kernel serves the sorted particles, the plain one the loose. */
#include "footprint.cuh"
#include "pic.cuh"

namespace
{

/* The sums that a thread can keep in registers beside a particle's factors. */
enum { MAX_SUMS = 65 };

/* One component of the current of a cell's particles, on the planes first_plane <= k < end_plane. */
template <int dims, class Footprint, int along, int first_plane = 0,
          int end_plane = Footprint::points(along, 2)>
class cell_sum
{
  public:
    RP_DEVICE void add(const Footprint &footprint)
    {
        RP_UNROLLED(k, planes)
            RP_UNROLLED(j, lines)
                RP_UNROLLED(i, points)
                    sums[k][j][i] += footprint.template at<along>(i, j, first_plane + k);
    }

    /* At one place in the stencil all threads hit different points, so adding needs no atomics. Warps differ
     * along the last axis only, so only a step along that axis needs the whole block to wait. */
    RP_DEVICE void flush(double *start, const rp_strides &strides) const
    {
        start += Footprint::first_point(along, along) * strides.axis[along];
        RP_UNROLLED(k, planes) {
            RP_UNROLLED(j, lines) {
                RP_UNROLLED(i, points) {
                    start[i + j * strides.axis[1] + (first_plane + k) * strides.axis[2]] += sums[k][j][i];
                    if ((dims < 2 || i == points - 1) && (dims < 3 || j == lines - 1))
                        __syncthreads();
                    else
                        __syncwarp();
                }
            }
        }
    }

  private:
    static constexpr int points = Footprint::points(along, 0), lines = Footprint::points(along, 1);
    static constexpr int planes = end_plane - first_plane;
    double sums[planes][lines][points] = {};
};

/* The current of one tile. A block takes all three components if their sums fit in registers. If not, three
 * neighbouring blocks take one each; they run at the same time, and so share the particles in the cache. */
template <int dims, int order, rp_deposit deposit> class tile_current
{
    using staying = rp_footprint<dims, order, deposit, false>;
    using crossing = rp_footprint<dims, order, deposit, true>;

    RP_HD constexpr int plane_size(int along)
    {
        return staying::points(along, 0) * staying::points(along, 1);
    }

    RP_HD constexpr int stencil_size(int along)
    {
        return plane_size(along) * staying::points(along, 2);
    }

    static constexpr int all_sums = stencil_size(0) + stencil_size(1) + stencil_size(2);

  public:
    static constexpr int blocks = all_sums <= MAX_SUMS ? 1 : 3;
    /* The blocks that must fit on a multiprocessor. Left to choose, ptxas may spill to fit one more. */
    static constexpr int resident_blocks = all_sums <= 16 ? 5 : (all_sums <= 36 ? 3 : 2);
    /* The halo is a cell's stencil, and one more point on each side for a particle that crosses. */
    using window =
        rp_window<dims, 3 / blocks, order / 2 - staying::first_point(0, 0) + 1, (order + 1) / 2 + 1>;

    /* Adds the particles that stayed in this thread's cell, then the thread's share of the tile's leavers. */
    template <int... along>
    static RP_DEVICE void add(const rp_store &store, const rp_deposit_setup &setup, const rp_span &span,
                              const rp_leavers &leavers)
    {
        if constexpr (blocks == 1)
            add_staying(setup, span, cell_sum<dims, staying, along>()...);
        else
            add_staying_in_slabs<along..., 0>(setup, span);
        RP_ROLLED
        for (int leaver = (int)threadIdx.x; leaver < leavers.count; leaver += RP_BLOCK) {
            const int64_t place = store.loose_count + leavers.first + leaver;
            const rp_moved_particle<dims> particle(store.loose[place], setup.level);
            if (!isfinite(particle.fractions[0]))
                continue;
            const crossing footprint(setup, particle);
            const int thread = (int)(store.loose_cells[place] % RP_BLOCK);
            (footprint.template scatter<along>(start_of(along, thread), window::strides()), ...);
        }
    }

  private:
    static RP_DEVICE double *start_of(int along, int thread)
    {
        return window::stencil_start(order, thread) + (blocks == 1 ? along * window::side(0) : 0);
    }

    template <int along, int first_plane, int end_plane>
    static RP_DEVICE void flush(const cell_sum<dims, staying, along, first_plane, end_plane> &sum)
    {
        sum.flush(start_of(along, (int)threadIdx.x), window::strides());
    }

    template <class... Sums>
    static RP_DEVICE void add_staying(const rp_deposit_setup &setup, const rp_span &span, Sums... sums)
    {
        if (span.count > 0) {
            /* Few warps fit beside the sums, so each hides its own latency by loading one particle ahead. */
            rp_moved_particle<dims> next(span[0], setup.level);
            RP_ROLLED
            for (int slot = 1; slot <= span.count; slot++) {
                const rp_moved_particle<dims> particle = next;
                if (slot < span.count)
                    next = rp_moved_particle<dims>(span[slot], setup.level);
                const staying footprint(setup, particle);
                (sums.add(footprint), ...);
            }
        }
        (flush(sums), ...);
    }

    /* A component that is still too large takes several passes over the particles. */
    template <int along, int first_plane>
    static RP_DEVICE void add_staying_in_slabs(const rp_deposit_setup &setup, const rp_span &span)
    {
        constexpr int planes = staying::points(along, 2), limit = first_plane + MAX_SUMS / plane_size(along);
        add_staying(setup, span,
                    cell_sum<dims, staying, along, first_plane, (limit < planes ? limit : planes)>());
        if constexpr (limit < planes)
            add_staying_in_slabs<along, limit>(setup, span);
    }
};

/* One thread per cell. */
template <int dims, int order, rp_deposit deposit>
__global__ void __launch_bounds__(RP_BLOCK, (tile_current<dims, order, deposit>::resident_blocks))
    deposit_sorted(rp_tiling tiling, rp_store store, rp_deposit_setup setup)
{
    using current = tile_current<dims, order, deposit>;
    rp_describe_kernel<current::window::bytes(), 1>();
    const int64_t tile = blockIdx.x / current::blocks;
    const int first_axis = (int)(blockIdx.x % current::blocks);
    const rp_span span = store.cell_span(tile * RP_BLOCK + threadIdx.x);
    const rp_leavers leavers = store.leavers[tile];
    if (!__syncthreads_or(span.count > 0 || leavers.count > 0) || !store.has_room_for_leavers())
        return;
    for (int point = (int)threadIdx.x; point < current::window::size(); point += RP_BLOCK)
        rp_shared_memory[point] = 0.0;
    __syncthreads();

    if constexpr (current::blocks == 1)
        current::template add<0, 1, 2>(store, setup, span, leavers);
    else if (first_axis == 0)
        current::template add<0>(store, setup, span, leavers);
    else if (first_axis == 1)
        current::template add<1>(store, setup, span, leavers);
    else
        current::template add<2>(store, setup, span, leavers);
    __syncthreads();

    current::window::sweep(tiling, rp_corner_of(tiling, tile), [&](double sum, int axis, int64_t at) {
        const int component = rp_component_along(dims, first_axis + axis);
        if (sum != 0.0)
            atomicAdd(&setup.current[component * tiling.layout.component_stride + at], sum);
    });
}

/* One thread per particle. */
template <int dims, int order, rp_deposit deposit>
__global__ void deposit_loose(rp_tiling tiling, rp_store store, rp_deposit_setup setup)
{
    const int64_t place = rp_thread_number();
    if (place >= store.loose_count || !store.has_room_for_leavers())
        return;
    const rp_moved_particle<dims> particle(store.loose[place], setup.level);
    if (!isfinite(particle.fractions[0]))
        return;
    const rp_footprint<dims, order, deposit, true> footprint(setup, particle);
    const rp_strides strides = rp_strides_of(tiling.layout);
    double *start = setup.current + rp_stencil_start(tiling, rp_site_of(tiling, store.loose_cells[place]));
    footprint.template scatter<0>(start + rp_component_along(dims, 0) * strides.component, strides);
    footprint.template scatter<1>(start + rp_component_along(dims, 1) * strides.component, strides);
    footprint.template scatter<2>(start + rp_component_along(dims, 2) * strides.component, strides);
}

template <int dims, int order, int scheme> struct deposit_variant {
    static void launch(const rp_tiling &tiling, const rp_store &store, const rp_deposit_setup &setup)
    {
        constexpr rp_deposit deposit = (rp_deposit)scheme;
        using current = tile_current<dims, order, deposit>;
        if (store.sorted.capacity > 0)
            rp_launch_blocks(deposit_sorted<dims, order, deposit>,
                             (int64_t)tiling.tile_count * current::blocks, current::window::bytes(), tiling,
                             store, setup);
        rp_launch(deposit_loose<dims, order, deposit>, store.loose_count, tiling, store, setup);
    }
};

} // namespace

void rp_cuda_deposit(rp_pic *pic, int species, double *current)
{
    const rp_pic_model *model = pic->model;
    rp_deposit_setup setup = {};
    setup.current = current;
    setup.style = model->style;
    setup.level = model->species[species].level;
    for (int axis = 0; axis < 3; axis++) {
        const bool from_shapes = model->deposit == RP_DEPOSIT_ESIRKEPOV && axis < pic->tiling.grid.dims;
        setup.courant[axis] = model->courant[axis];
        setup.drift[axis] = model->drift[axis];
        setup.scale[axis] = model->species[species].current / (from_shapes ? model->courant[axis] : 1.0);
    }
    rp_launch_variant<deposit_variant, RP_DEPOSIT_DIRECT>(pic->tiling, model->deposit,
                                                          pic->species[species].store, setup);
}
