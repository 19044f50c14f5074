/* deposit.cu: the current and the charge.
 *
 * In each plane across the last axis, a particle's footprint is one or two outer products of a vector along
 * axis 0 and one along axis 1. So the particles of a group of cells add up to a product of matrices, which
 * the tensor cores sum in registers, whether or not a particle changes cell. A warp takes a stretch of the
 * sorted particles, and follows their groups up the last axis. It adds a plane to the grid when it has left
 * that behind. The plain kernel gives each particle a thread, and each of its points an atomic operation. */
#include "footprint.cuh"
#include "pic.cuh"
#include "products.cuh"

namespace
{

/* The factors of one particle at one point of one axis. */
struct point_factors {
    double flux, mean, spread;
};

/* The footprints of a warp's 32 particles in shared memory, where each lane can fetch what the products need.
 * Along the last axis they are kept by plane, from the one below a bin's stencil to the one above. */
template <int dims, int order, rp_deposit_source source> class footprint_table
{
    using footprint = rp_footprint<dims, order, source>;
    /* With this pitch, four points of four particles lie in different banks. */
    static constexpr int pitch = RP_WARP + 4, kinds = footprint::has_spread ? 3 : 2;
    /* The points of axis 0 count up to a point of zeros, and those of axis 1 down to it. */
    static constexpr int zeros = order + 2, point_size = kinds * pitch,
                         across_size = (2 * zeros + 1) * point_size;

    RP_HD constexpr int start_of(int axis, int point)
    {
        return (axis == 0 ? point : 2 * zeros - point) * point_size;
    }

    RP_HD constexpr int start_of_plane(int plane)
    {
        return across_size + plane * kinds * RP_WARP;
    }

  public:
    static constexpr int planes = dims == 3 ? order + 3 : 1;
    static constexpr int size = across_size + planes * kinds * RP_WARP;

    /* The shuffle keeps ptxas from recomputing the address at each use, which is slow. */
    RP_DEVICE footprint_table()
    {
        const auto own =
            (uint32_t)__cvta_generic_to_shared(rp_shared_memory + (ptrdiff_t)(threadIdx.x / RP_WARP) * size);
        values = static_cast<double *>(__cvta_shared_to_generic(__shfl_sync(RP_ALL_LANES, own, rp_lane())));
        for (int point = footprint::points(1); point <= zeros; point++)
            put(values + start_of(1, point), pitch, {}, 0);
    }

    RP_DEVICE void put(const footprint &own) const
    {
        RP_UNROLLED(axis, 2)
            RP_UNROLLED(i, footprint::points(axis))
                put(values + start_of(axis, i), pitch, own.factors[axis], i);
        RP_UNROLLED(i, planes) {
            int plane = dims == 3 ? own.start[2] + 1 + i : 0;
            plane += plane < 0 ? planes : plane >= planes ? -planes : 0;
            put(values + start_of_plane(plane), RP_WARP, own.factors[2], i);
        }
    }

    RP_DEVICE point_factors across(int axis, int particle, int point) const
    {
        return get(values + start_of(axis, (int)min((unsigned)point, (unsigned)zeros)) + particle, pitch);
    }

    RP_DEVICE point_factors in_plane(int particle, int plane) const
    {
        const point_factors found = get(values + start_of_plane(plane) + particle, RP_WARP);
        return dims == 3 ? found : point_factors{found.flux, 1.0, 0.0};
    }

  private:
    double *values;

    static RP_DEVICE void put(double *row, ptrdiff_t stride, const rp_current_factors &factors, int i)
    {
        const bool has_point = i < order + 2;
        row[rp_lane()] = has_point ? factors.flux[i] : 0.0;
        row[rp_lane() + stride] = has_point ? factors.mean[i] : 0.0;
        if (footprint::has_spread)
            row[rp_lane() + 2 * stride] = has_point ? factors.spread[i] : 0.0;
    }

    static RP_DEVICE point_factors get(const double *first, ptrdiff_t stride)
    {
        return {first[0], first[stride], footprint::has_spread ? first[2 * stride] : 0.0};
    }
};

/* A warp's sums on the 8 x 8 points of a group, in each plane of a footprint_table. Their rows run along
 * axis 0, except in the component along that axis. */
template <int dims, int order, rp_deposit_source source> class group_sums
{
    using footprint = rp_footprint<dims, order, source>;
    using table = footprint_table<dims, order, source>;
    static constexpr int planes = table::planes, pairs = (planes + 1) / 2;

    /* The planes are paired starting from a bin's first, so that those which only a crossing particle reaches
     * come last. */
    RP_HD constexpr int plane_at(int turn)
    {
        return (turn + 1) % planes;
    }

    RP_HD constexpr int usual_pairs(int along)
    {
        if (dims < 3 || source == RP_DIRECT_CURRENT)
            return pairs;
        return (order + (along == 2 && source == RP_ESIRKEPOV_CURRENT ? 1 : 2)) / 2;
    }

  public:
    static RP_DEVICE bool needs_all_planes(const footprint &own)
    {
        return usual_pairs(2) < pairs && (own.start[2] != 0 || own.factors[2].mean[order + 1] != 0.0);
    }

    /* Adds four particles: each lane names one, and gives its factors at the lane's point of each axis. */
    template <bool is_usual>
    RP_DEVICE void add(const table &footprints, int particle, const point_factors &x, const point_factors &y)
    {
        RP_UNROLLED(pair, pairs) {
            const point_factors z[2] = {footprints.in_plane(particle, plane_at(2 * pair)),
                                        footprints.in_plane(particle, plane_at(2 * pair + 1))};
            if (footprint::first_component == 0 && (pair < usual_pairs(0)) == is_usual) {
                add_pair(0, pair, blend(y, z[0]), blend(y, z[1]), x.flux);
                add_pair(1, pair, blend(x, z[0]), blend(x, z[1]), y.flux);
            }
            if ((pair < usual_pairs(2)) == is_usual) {
                add_pair(2, pair, z[0].flux * x.mean, z[1].flux * x.mean, y.mean);
                if (footprint::has_spread)
                    add_pair(2, pair, z[0].flux * x.spread, z[1].flux * x.spread, y.spread);
            }
        }
    }

    /* Moves the sums' first point to index `target`, and adds to the grid the planes that this leaves
     * behind. */
    RP_DEVICE void move(const rp_deposit_setup &setup, const rp_strides &strides, int64_t target)
    {
        RP_ROLLED
        for (int moved = 0; origin != nowhere && origin != target && moved < planes; moved++) {
            RP_UNROLLED(along, 3) {
                if (along < footprint::first_component)
                    continue;
                flush(sums[along][0], along == 0, setup.components[along] + origin, strides.axis[1]);
                RP_UNROLLED(plane, planes)
                    sums[along][plane] =
                        plane + 1 < planes ? sums[along][(plane + 1) % planes] : rp_product_sums{};
            }
            origin += strides.axis[2];
        }
        origin = target;
    }

    static constexpr int64_t nowhere = INT64_MIN;

  private:
    rp_product_sums sums[3][planes] = {};
    int64_t origin = nowhere;

    static RP_DEVICE double blend(const point_factors &a, const point_factors &b)
    {
        return footprint::has_spread && dims == 3 ? a.mean * b.mean + a.spread * b.spread : a.mean * b.mean;
    }

    RP_DEVICE void add_pair(int along, int pair, double first_down, double second_down, double across)
    {
        rp_product_sums &first = sums[along][plane_at(2 * pair)];
        if (2 * pair + 1 < planes)
            rp_add_products(first, sums[along][plane_at(2 * pair + 1)], first_down, second_down, across);
        else
            rp_add_products(first, first_down, across);
    }

    /* An atomic operation costs by the sector, so each must cover whole lines along axis 0. Points beyond the
     * patch's ghosts have sums of 0, and are not touched. */
    static RP_DEVICE void flush(rp_product_sums plane, bool is_transposed, double *first, int stride)
    {
        const int row = rp_lane() / 4, column = rp_lane() % 4 * 2;
        int at = row + column * stride, between = stride;
        if (is_transposed) {
            const bool is_upper = row >= 4;
            const double swapped =
                __shfl_xor_sync(RP_ALL_LANES, is_upper ? plane.values[0] : plane.values[1], RP_WARP / 2);
            plane = {{is_upper ? swapped : plane.values[0], is_upper ? plane.values[1] : swapped}};
            at = column + (is_upper ? 1 : 0) + row % 4 * stride;
            between = 4 * stride;
        }
        RP_UNROLLED(n, 2)
            rp_add_unless_zero(first + (at + n * between), plane.values[n]);
    }
};

constexpr unsigned too_far = UINT16_MAX; /* as `offsets`, it puts every point outside the footprint */

/* What the rest of the warp must know of a lane's particle, beside its entry in the table. */
struct placement {
    int64_t origin;   /* the index of its group's first point */
    unsigned offsets; /* a byte for each of axes 0 and 1: its footprint's first point in the group, plus 1 */
    bool needs_all_planes;
};

template <int dims, int order, rp_deposit_source source>
RP_DEVICE placement enter_particle(const rp_tiling &tiling, const rp_deposit_setup &setup,
                                   const rp_particle_state &particle,
                                   const footprint_table<dims, order, source> &table)
{
    const rp_strides strides = rp_strides_of(tiling.layout);
    const uint32_t cell = particle.place != RP_NOBODY ? particle.cell : 0;
    const rp_site corner = tiling.corners[cell / RP_TILE_CELLS];
    const rp_footprint<dims, order, source> own(setup, particle);
    placement found = {rp_stencil_start(tiling, rp_site_in_tile(dims, order, corner, cell)), 1U << 8,
                       group_sums<dims, order, source>::needs_all_planes(own)};
    table.put(own);
    RP_UNROLLED(axis, dims) {
        const int from_origin = rp_offset_in_group(axis, cell) + 1;
        found.origin -= (int64_t)from_origin * strides.axis[axis];
        if (axis < 2)
            found.offsets += (unsigned)(from_origin + own.start[axis] + (axis == 0 ? 1 : 0)) << 8 * axis;
    }
    found.offsets = own.is_near() ? found.offsets : too_far;
    return found;
}

/* The blocks that must fit on a multiprocessor. Left to choose, ptxas may spill to fit one more. */
RP_HD constexpr int resident_blocks(int dims, int order, rp_deposit_source source)
{
    if (dims < 3 || source == RP_CHARGE)
        return order < 3 ? 5 : 4;
    return order == 1 ? 4 : order == 4 ? 2 : 3;
}

/* Adds the first `count` particles of the table, a group at a time and four at a time. */
template <int dims, int order, rp_deposit_source source>
RP_DEVICE void add_table(const rp_deposit_setup &setup, const rp_strides &strides,
                         const footprint_table<dims, order, source> &table, int count, uint32_t cell,
                         const placement &own, group_sums<dims, order, source> &sums)
{
    /* Padding counts as part of the cell before it. */
    const uint32_t before = __shfl_up_sync(RP_ALL_LANES, cell, 1);
    const unsigned heads = rp_run_heads((cell != RP_NOBODY ? cell : before) / 16);
    const unsigned reaching = __ballot_sync(RP_ALL_LANES, own.needs_all_planes);
    RP_ROLLED
    for (int head = 0, end = 0; head < count; head = end) {
        end = min(rp_end_of_run(heads, head), count);
        sums.move(setup, strides, __shfl_sync(RP_ALL_LANES, own.origin, head));
        unsigned next_offsets = __shfl_sync(RP_ALL_LANES, own.offsets, head + rp_lane() % 4);
        RP_ROLLED
        for (int four = head; four < end; four += 4) {
            const int wanted = four + rp_lane() % 4, taken = min(wanted, end - 1), point = rp_lane() / 4 + 1;
            const int offsets = (int)next_offsets;
            next_offsets = __shfl_sync(RP_ALL_LANES, own.offsets, wanted + 4);
            const point_factors x = table.across(0, taken, wanted == taken ? point - (offsets & 0xff) : -1);
            const point_factors y = table.across(1, taken, point - (offsets >> 8));
            sums.template add<true>(table, taken, x, y);
            if (reaching >> four & 0xfU)
                sums.template add<false>(table, taken, x, y);
        }
    }
}

template <int dims, int order, rp_deposit_source source>
RP_DEVICE void scatter(const rp_tiling &tiling, const rp_store &store, const rp_deposit_setup &setup,
                       int64_t visit, bool only_if_far)
{
    const rp_particle_ref particle = store.visit(visit);
    if (!particle.exists)
        return;
    const rp_footprint<dims, order, source> own(setup, store.state_at<dims>(particle.place));
    if (!only_if_far || !own.is_near())
        own.scatter(setup, rp_stencil_start(tiling, rp_site_of(tiling, particle.cell)),
                    rp_strides_of(tiling.layout));
}

template <int dims, int order, rp_deposit_source source>
__global__ void __launch_bounds__(RP_BLOCK, resident_blocks(dims, order, source))
    deposit_sorted(rp_tiling tiling, rp_store store, rp_deposit_setup setup, int stretch)
{
    const footprint_table<dims, order, source> table;
    rp_describe_kernel<decltype(table)::size * sizeof(double) * RP_BLOCK / RP_WARP>();
    const rp_strides strides = rp_strides_of(tiling.layout);
    const int64_t first = rp_thread_number() / RP_WARP * stretch + rp_lane();
    group_sums<dims, order, source> sums;
    bool met_far = false;
    /* A particle is fetched while the pass before it is summed, and its place a pass before that. */
    rp_particle_state particle = store.state_at<dims>(store.sorted_place(first));
    uint32_t next_place = store.sorted_place(first + RP_WARP);
    RP_ROLLED
    for (int done = 0; done < stretch; done += RP_WARP) {
        const int count = RP_WARP - __clz((int)__ballot_sync(RP_ALL_LANES, particle.place != RP_NOBODY));
        if (count == 0)
            break;
        const uint32_t cell = particle.cell;
        __syncwarp();
        const placement own = enter_particle(tiling, setup, particle, table);
        __syncwarp();
        particle = store.state_at<dims>(next_place);
        next_place = store.sorted_place(first + done + 2 * (int64_t)RP_WARP);
        met_far = met_far || own.offsets == too_far;
        add_table(setup, strides, table, count, cell, own, sums);
    }
    sums.move(setup, strides, sums.nowhere);
    if constexpr (source != RP_ESIRKEPOV_CURRENT) {
        RP_ROLLED
        for (int done = 0; met_far && done < stretch; done += RP_WARP)
            scatter<dims, order, source>(tiling, store, setup, first + done, true);
    }
}

template <int dims, int order, rp_deposit_source source>
__global__ void deposit_plain(rp_tiling tiling, rp_store store, rp_deposit_setup setup)
{
    scatter<dims, order, source>(tiling, store, setup, rp_thread_number(), false);
}

/* The particles that each warp takes. A stretch ends by adding all its planes to the grid, so it is made as
 * long as still leaves the GPU enough warps. */
int stretch_of(const rp_store &store)
{
    const int64_t enough_warps = 1 << 13, most_passes = 16;
    return RP_WARP * (int)rp_min(store.visits / (enough_warps * RP_WARP) + 2, most_passes);
}

template <int dims, int order, int scheme> struct deposit_variant {
    static void launch(const rp_tiling &tiling, const rp_store &store, const rp_deposit_setup &setup)
    {
        constexpr rp_deposit_source source = (rp_deposit_source)scheme;
        constexpr int warps = RP_BLOCK / RP_WARP;
        const int stretch = stretch_of(store);
        if (store.sorted)
            rp_launch_blocks(deposit_sorted<dims, order, source>,
                             rp_divide_up(store.visits, (int64_t)stretch * warps),
                             footprint_table<dims, order, source>::size * warps * (int)sizeof(double), tiling,
                             store, setup, stretch);
        else
            rp_launch(deposit_plain<dims, order, source>, store.places, tiling, store, setup);
    }
};

void deposit(rp_pic *pic, int species, rp_deposit_source source, rp_deposit_setup setup)
{
    const rp_pic_model *model = pic->model;
    setup.style = model->style;
    setup.charge_states = rp_cuda_charge_states(pic, species);
    for (int axis = 0; axis < 3; axis++) {
        setup.courant[axis] = model->courant[axis];
        setup.drift[axis] = model->drift[axis];
    }
    rp_launch_variant<deposit_variant, RP_CHARGE>(pic->tiling, source, rp_cuda_sorted(pic, species), setup);
}

} // namespace

void rp_cuda_deposit(rp_pic *pic, int species, double *current)
{
    const rp_pic_model *model = pic->model;
    const int dims = pic->tiling.grid.dims;
    rp_deposit_setup setup = {};
    for (int axis = 0; axis < 3; axis++) {
        const bool from_shapes = model->deposit == RP_DEPOSIT_ESIRKEPOV && axis < dims;
        setup.components[axis] =
            current + rp_component_along(dims, axis) * pic->tiling.layout.component_stride;
        setup.scale[axis] = model->species[species].current / (from_shapes ? model->courant[axis] : 1.0);
    }
    deposit(pic, species, (rp_deposit_source)model->deposit, setup);
}

void rp_cuda_deposit_charge(rp_pic *pic, const double *scales, bool ahead, const bool * /* layers */,
                            double *density)
{
    for (int species = 0; species < pic->model->species_count; species++) {
        rp_deposit_setup setup = {};
        setup.components[2] = density;
        setup.scale[2] = scales[species];
        setup.moves = ahead && pic->model->species[species].pushed;
        if (scales[species] != 0.0)
            deposit(pic, species, RP_CHARGE, setup);
    }
}
