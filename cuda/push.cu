/* push.cu: gather, push and move. The tuned kernel serves the sorted particles, the plain one the loose. */
#include "gather.cuh"
#include "pic.cuh"

namespace
{

struct push_setup {
    const double *fields;
    double applied[6];
    double kick, rest_energy;
    double courant[3], drift[3];
    rp_pusher pusher;
    int level;
    bool gathers, kicks, lacks_b, streams;
};

/* A streaming store tells the caches to drop the line first. */
RP_DEVICE void put(const push_setup &push, double &place, double value)
{
    if (push.streams)
        __stcs(&place, value);
    else
        place = value;
}

/* Advances `count` particles of one cell, from 1 to `batch`, and leaves their new fractions in `fractions`.
 */
template <int dims, int order, rp_gather gather, int batch>
RP_DEVICE void push_batch(const push_setup &push, const rp_particle (&particles)[batch], int count,
                          const double *stencil_start, const rp_strides &strides,
                          double (&fractions)[batch][dims])
{
    rp_vec3 momenta[batch];
    double felt[batch][6];
    RP_UNROLLED(n, batch) {
        momenta[n] = particles[n].momentum();
        RP_UNROLLED(axis, dims)
            fractions[n][axis] = particles[n][RP_FRACTION + axis];
        RP_UNROLLED(component, 6)
            felt[n][component] = push.applied[component];
    }
    if (push.gathers) {
        rp_interpolator<dims, order, gather, batch> interpolator;
        RP_UNROLLED(n, batch)
            interpolator.set_fractions(n, fractions[n]);
        interpolator.add_fields(stencil_start, strides, push.lacks_b, felt);
    }
    RP_UNROLLED(n, batch) {
        if (n >= count)
            continue;
        if (push.kicks) {
            momenta[n] =
                rp_push_in_fields(push.pusher, momenta[n],
                                  push.level ? push.kick * particles[n][push.level] : push.kick, felt[n]);
            put(push, particles[n][RP_MOMENTUM], momenta[n].x);
            put(push, particles[n][RP_MOMENTUM + 1], momenta[n].y);
            put(push, particles[n][RP_MOMENTUM + 2], momenta[n].z);
        }
        double velocity[3];
        rp_grid_velocity<dims>(push.rest_energy, momenta[n], velocity);
        RP_UNROLLED(axis, dims) {
            fractions[n][axis] =
                (fractions[n][axis] - push.drift[axis]) + push.courant[axis] * velocity[axis];
            put(push, particles[n][RP_FRACTION + axis], fractions[n][axis]);
        }
    }
}

/* The fractions with which a particle stays in a cell: [0, 1) but at a wall, and none in a layer that the
 * window takes from the patch. */
template <int dims> struct cell_bounds {
    double floor[dims], ceiling[dims];

    RP_DEVICE cell_bounds(const rp_tiling &tiling, int order, const rp_site &site)
    {
        RP_UNROLLED(axis, dims) {
            const int in_patch = site.bin[axis] - tiling.shift[axis];
            const int64_t bin = rp_global_bin(tiling, site, axis) - tiling.shift[axis];
            const bool is_kept = in_patch >= 0 && in_patch < tiling.patches[site.patch].points[axis];
            floor[axis] = rp_bin_floor(&tiling.grid, order, axis, bin);
            ceiling[axis] = is_kept ? rp_bin_ceiling(&tiling.grid, order, axis, bin) : 0.0;
        }
    }

    RP_DEVICE bool hold(const double fractions[dims]) const
    {
        bool inside = true;
        RP_UNROLLED(axis, dims)
            inside = inside && fractions[axis] >= floor[axis] && fractions[axis] < ceiling[axis];
        return inside;
    }
};

template <int dims, int order, rp_gather gather, rp_tile_order tile_order>
using field_window =
    rp_window<dims, 6, order / 2 + (gather == RP_GATHER_STAGGERED ? 1 : 0), (order + 1) / 2, tile_order>;

/* Advances the particles of this thread's cell, marks their fates, and returns how many leave. */
template <int dims, int order, rp_gather gather, class window>
RP_DEVICE int push_cell(const rp_store &store, const push_setup &push, const rp_span &span,
                        const cell_bounds<dims> &bounds)
{
    /* Wide stencils are bound by reads of shared memory, which a batch halves. */
    constexpr int batch = dims == 3 && order > 1 ? 2 : 1;
    rp_describe_kernel<window::bytes(), batch>();
    const double *stencil_start = window::stencil_start(order, (int)threadIdx.x);
    rp_fate *fates = store.sorted.fates + store.place(span.cell, 0);
    int leaving = 0;
    RP_ROLLED
    for (int slot = 0; slot < span.count; slot += batch) {
        /* Keeps the compiler from holding the cell's whole stencil in registers, which would spill. */
        asm volatile("" ::: "memory");
        rp_particle particles[batch];
        RP_UNROLLED(n, batch)
            particles[n] = span[slot + n < span.count ? slot + n : slot];
        double fractions[batch][dims];
        push_batch<dims, order, gather>(push, particles, span.count - slot, stencil_start, window::strides(),
                                        fractions);
        RP_UNROLLED(n, batch) {
            if (slot + n < span.count) {
                const bool stays = bounds.hold(fractions[n]);
                fates[(ptrdiff_t)(slot + n) * RP_WARP] = stays ? RP_STAYS : RP_LEAVES;
                leaving += stays ? 0 : 1;
            }
        }
    }
    return leaving;
}

/* The blocks that must fit on a multiprocessor. Left to choose, ptxas may spill to fit one more. */
RP_HD constexpr int resident_blocks(int dims, int order, rp_gather gather)
{
    if (dims == 3 && order > 1)
        return order == 2 || (order == 3 && gather != RP_GATHER_STAGGERED) ? 3 : 2;
    return dims == 2 && order > 2 ? 4 : 6;
}

/* One block per tile, one thread per cell. */
template <int dims, int order, rp_gather gather, rp_tile_order tile_order>
__global__ void __launch_bounds__(RP_BLOCK, resident_blocks(dims, order, gather))
    push_sorted(rp_tiling tiling, rp_store store, push_setup push)
{
    using window = field_window<dims, order, gather, tile_order>;
    __shared__ int leaving_tile;
    if (threadIdx.x == 0)
        leaving_tile = 0;
    const rp_span span = store.cell_span(rp_thread_number());
    if (__syncthreads_or(span.count)) {
        const rp_site corner = rp_corner_of(tiling, blockIdx.x);
        if (push.gathers)
            window::sweep(tiling, corner, [&](double &copy, int component, int64_t at) {
                if (component < 3 || !push.lacks_b)
                    copy = __ldg(&push.fields[component * tiling.layout.component_stride + at]);
            });
        __syncthreads();
        const cell_bounds<dims> bounds(tiling, order, rp_site_in_tile(dims, corner, (int)threadIdx.x));
        const int leaving = push_cell<dims, order, gather, window>(store, push, span, bounds);
        if (leaving > 0)
            atomicAdd(&leaving_tile, leaving);
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        const int count = leaving_tile;
        const rp_counter first = count > 0 ? atomicAdd(&store.tally->leaving, (rp_counter)count) : 0;
        store.leavers[blockIdx.x] = {(int64_t)first, count};
    }
}

/* One thread per particle. */
template <int dims, int order, rp_gather gather>
__global__ void push_loose(rp_tiling tiling, rp_store store, push_setup push)
{
    const int64_t place = rp_thread_number();
    if (place >= store.loose_count)
        return;
    const rp_particle particle[1] = {store.loose[place]};
    const int64_t start = rp_stencil_start(tiling, rp_site_of(tiling, store.loose_cells[place]));
    double fractions[1][dims];
    push_batch<dims, order, gather>(push, particle, 1, push.fields + start, rp_strides_of(tiling.layout),
                                    fractions);
}

template <int dims, int order, int scheme> struct push_variant {
    static void launch(const rp_tiling &tiling, const rp_store &store, const push_setup &push)
    {
        constexpr rp_gather gather = (rp_gather)scheme;
        /* The other orders of a tile are there to be compared, on the main cases. */
        constexpr int last_order =
            dims == 3 && gather == RP_GATHER_GALERKIN ? RP_TILE_BY_POINT : RP_TILE_BY_ROW;
        rp_as_constant<0, last_order>(last_order ? rp_cuda_tuning.tile_order : 0, [&](auto chosen) {
            constexpr auto tile_order = (rp_tile_order) decltype(chosen)::value;
            rp_launch_blocks(push_sorted<dims, order, gather, tile_order>,
                             store.sorted.capacity > 0 ? tiling.tile_count : 0,
                             field_window<dims, order, gather, tile_order>::bytes(), tiling, store, push);
        });
        rp_launch(push_loose<dims, order, gather>, store.loose_count, tiling, store, push);
    }
};

} // namespace

void rp_cuda_push(rp_pic *pic, int species, const double *fields, double kick_steps, bool moves)
{
    const rp_pic_model *model = pic->model;
    push_setup push = {};
    push.fields = fields;
    for (int component = 0; component < 6; component++)
        push.applied[component] = model->applied.constant[component];
    push.kick = kick_steps * model->species[species].kick;
    push.rest_energy = rp_rest_energy(model->species[species].massless);
    for (int axis = 0; moves && axis < 3; axis++) {
        push.courant[axis] = model->courant[axis];
        push.drift[axis] = model->drift[axis];
    }
    push.pusher = model->pusher;
    push.level = model->species[species].level;
    push.kicks = kick_steps != 0.0;
    push.gathers = push.kicks && model->species[species].gathers;
    push.lacks_b = model->lacks_b;
    push.streams = rp_cuda_tuning.streams_stores;
    rp_launch_variant<push_variant, RP_GATHER_NODAL>(pic->tiling, model->gather, pic->species[species].store,
                                                     push);
}
