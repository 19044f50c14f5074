/* push.cu: gather, push and move, with a thread per particle. The tuned kernel serves a sorted species. */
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
    rp_push_part part;
    const double *charge_states; /* by place, or NULL */
    bool gathers, kicks, moves, lacks_b;
};

template <int dims, int order, rp_gather gather>
RP_DEVICE void push_particle(const push_setup &push, const rp_store &store, const rp_particle_state &particle,
                             const double *stencil_start, const rp_strides &strides)
{
    const auto put = [&](int attribute, double value) {
        store.first_columns[attribute][particle.place] = value;
    };
    rp_vec3 u = particle.momentum;
    const double kick = push.charge_states ? push.kick * push.charge_states[particle.place] : push.kick;
    double gathered[6];
    RP_UNROLLED(component, 6)
        gathered[component] = push.applied[component];
    if (push.gathers)
        rp_interpolator<dims, order, gather>(particle.fractions)
            .add_fields(stencil_start, strides, push.lacks_b, gathered);
    if (push.kicks) {
        u = rp_push_in_part(push.pusher, push.part, u,
                            rp_scale(kick, {gathered[0], gathered[1], gathered[2]}),
                            rp_scale(kick, {gathered[3], gathered[4], gathered[5]}));
        put(RP_MOMENTUM, u.x);
        put(RP_MOMENTUM + 1, u.y);
        put(RP_MOMENTUM + 2, u.z);
    }
    if (!push.moves)
        return;
    double velocity[3];
    rp_grid_velocity<dims>(push.rest_energy, u, velocity);
    RP_UNROLLED(axis, dims)
        put(RP_FRACTION + axis,
            (particle.fractions[axis] - push.drift[axis]) + push.courant[axis] * velocity[axis]);
}

/* A tile's own block takes its particles up to the first multiple of STRETCH visits that gives it at least so
 * many. Each later stretch has a block of its own, so that a dense beam fills the GPU. */
enum { STRETCH = 2048 };

struct share {
    rp_site corner;
    uint32_t groups;
    uint32_t first, end; /* visits */
};

RP_DEVICE share share_of_block(const rp_tiling &tiling, const rp_store &store)
{
    const bool is_own = (int)blockIdx.x < tiling.tile_count;
    const uint32_t stretch_start = (blockIdx.x - tiling.tile_count) * STRETCH;
    const uint32_t cell =
        is_own ? blockIdx.x * RP_TILE_CELLS : store.at(store.sorted_place(stretch_start)).cell;
    if (cell == RP_NOBODY)
        return {};
    const int tile = (int)(cell / RP_TILE_CELLS);
    const uint32_t start = store.tile_starts[tile], end = store.tile_starts[tile + 1];
    const uint32_t own_end = (start + 2 * STRETCH - 1) / STRETCH * STRETCH;
    const uint32_t stretch_end = stretch_start < own_end ? 0 : stretch_start + STRETCH;
    return {tiling.corners[tile], store.tile_groups[tile], is_own ? start : stretch_start,
            min(end, is_own ? own_end : stretch_end)};
}

/* The blocks that must fit on a multiprocessor. Left to choose, ptxas may spill to fit one more. */
RP_HD constexpr int resident_blocks(int dims, int order, rp_gather gather)
{
    if (dims == 3 && order > 1)
        return order == 4 || gather == RP_GATHER_STAGGERED ? 3 : order == 3 ? 4 : 5;
    return order > 2 || dims == 3 || gather == RP_GATHER_STAGGERED ? 5 : 6;
}

template <int dims, int order, rp_gather gather>
__global__ void __launch_bounds__(RP_BLOCK, resident_blocks(dims, order, gather))
    push_sorted(rp_tiling tiling, rp_store store, push_setup push)
{
    using fields = rp_field_tile<dims, order, gather>;
    rp_describe_kernel<fields::bytes()>();
    const share own = share_of_block(tiling, store);
    if (own.first >= own.end)
        return;
    /* A particle is fetched one pass ahead of its use, and its place two passes ahead. */
    const auto place_of = [&](uint32_t visit) {
        return visit < own.end ? store.sorted_place(visit) : RP_NOBODY;
    };
    const uint32_t first = own.first + threadIdx.x, first_place = place_of(first);
    uint32_t later_place = place_of(first + RP_BLOCK);
    fields::start_loading(tiling, own.corner, own.groups, push.fields, push.lacks_b);
    rp_particle_state next = store.state_at<dims>(first_place);
    fields::finish_loading();
    RP_ROLLED
    for (uint32_t visit = first; visit < own.end; visit += RP_BLOCK) {
        const rp_particle_state particle = next;
        next = store.state_at<dims>(later_place);
        later_place = place_of(visit + 2 * RP_BLOCK);
        if (particle.place != RP_NOBODY)
            push_particle<dims, order, gather>(push, store, particle, fields::stencil_start(particle.cell),
                                               fields::strides());
    }
}

template <int dims, int order, rp_gather gather>
__global__ void push_plain(rp_tiling tiling, rp_store store, push_setup push)
{
    if (rp_thread_number() >= store.places)
        return;
    const rp_particle_state particle = store.state_at<dims>((uint32_t)rp_thread_number());
    if (particle.cell != RP_NOBODY)
        push_particle<dims, order, gather>(
            push, store, particle, push.fields + rp_stencil_start(tiling, rp_site_of(tiling, particle.cell)),
            rp_strides_of(tiling.layout));
}

template <int dims, int order, int scheme> struct push_variant {
    static void launch(const rp_tiling &tiling, const rp_store &store, const push_setup &push)
    {
        constexpr rp_gather gather = (rp_gather)scheme;
        if (store.sorted && push.gathers)
            rp_launch_blocks(push_sorted<dims, order, gather>,
                             tiling.tile_count + rp_divide_up(store.visits, STRETCH),
                             rp_field_tile<dims, order, gather>::bytes(), tiling, store, push);
        else
            rp_launch(push_plain<dims, order, gather>, store.places, tiling, store, push);
    }
};

} // namespace

void rp_cuda_push(rp_pic *pic, int species, const rp_kick *kick, bool moves)
{
    const rp_pic_model *model = pic->model;
    const rp_pic_species &kind = model->species[species];
    push_setup push = {};
    push.fields = kick->fields;
    for (int component = 0; component < 6; component++)
        push.applied[component] = model->applied.constant[component];
    push.kick = kick->steps * kind.kick;
    push.rest_energy = rp_rest_energy(kind.massless);
    for (int axis = 0; axis < 3; axis++) {
        push.courant[axis] = model->courant[axis];
        push.drift[axis] = model->drift[axis];
    }
    push.pusher = model->pusher;
    push.part = kick->part;
    push.charge_states = rp_cuda_charge_states(pic, species);
    push.kicks = kick->steps != 0.0;
    push.moves = moves;
    push.gathers = push.kicks && kind.gathers;
    push.lacks_b = model->lacks_b;
    const rp_store &store = push.gathers ? rp_cuda_sorted(pic, species) : pic->species[species].store;
    rp_launch_variant<push_variant, RP_GATHER_NODAL>(pic->tiling, model->gather, store, push);
}
