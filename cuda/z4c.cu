/* z4c.cu: the kernels of the relativity mode, with one thread per cell.
 *
 * The right-hand side is split so that no kernel spills registers. The first kernel takes the RK4 stage with
 * advection and dissipation alone, and each of the others adds the remaining terms of some variables. */
#include "rapidity/physics/relativity/differences.h"
#include "rapidity/physics/relativity/z4c_cells.h"
#include "runtime.cuh"

#include <string.h>

struct rp_point {
    int order;
    const double *values;
    int64_t component_stride;
    int stride[3];
    double inverse_spacing[3];
    double *seconds; /* second derivatives in shared memory, as [slot][pair][thread] */
};

RP_HD double rp_value(const rp_point *p, int variable)
{
    return p->values[variable * p->component_stride];
}

RP_HD double rp_first(const rp_point *p, int variable, int i)
{
    return rp_first_scale(p->order) * p->inverse_spacing[i] *
           rp_first_difference_at(p->order, p->values + variable * p->component_stride, p->stride[i]);
}

/* Slots hold the second derivatives of chi, the metric and the lapse, or else those of the shift. */
enum { CURVATURE_SLOTS = RP_K_HAT + 1, SHIFT_SLOTS = 3, SLOT_BYTES = sizeof(double) * 6 * RP_BLOCK };

RP_HD double *second_of(const rp_point *p, int variable, int i, int j)
{
    const int slot = variable >= RP_SHIFT ? variable - RP_SHIFT : variable == RP_LAPSE ? RP_K_HAT : variable;
    return p->seconds + (int64_t)(6 * slot + rp_pair(i, j)) * RP_BLOCK;
}

RP_HD double rp_second(const rp_point *p, int variable, int i, int j)
{
    return *second_of(p, variable, i, j);
}

static RP_DEVICE double find_second(const rp_point *p, int variable, int i, int j)
{
    const int order = p->order;
    const double *at = p->values + variable * p->component_stride;
    const double scale = p->inverse_spacing[j] * p->inverse_spacing[i];
    if (i == j)
        return rp_second_scale(order) * scale *
               rp_second_difference(order, rp_differences_at(order, at, p->stride[i]).even);
    const int stride = p->stride[j];
    const auto odd = [=](int n) {
        const int offset = n * stride;
        return rp_first_difference_at(order, at + offset, p->stride[i]) -
               rp_first_difference_at(order, at - offset, p->stride[i]);
    };
    const double odds[4] = {odd(1), odd(2), order == 6 ? odd(3) : 0.0};
    return rp_first_scale(order) * rp_first_scale(order) * scale * rp_first_difference(order, odds);
}

/* Stores second derivatives in shared memory. Inlined into the algebra, their many loads would spill. */
static RP_DEVICE void store_seconds(const rp_point *p, int first, int count)
{
    RP_ROLLED
    for (int n = 0; n < count; n++) {
        const int variable = first + n == RP_K_HAT ? RP_LAPSE : first + n;
        RP_EACH_PAIR(i, j)
            *second_of(p, variable, i, j) = find_second(p, variable, i, j);
    }
}

#include "rapidity/physics/relativity/z4c.h"

struct cell_site {
    const rp_cell_block *block;
    int cell[3];
    int64_t index;
};

enum { STRIP_ROWS = 32 };

/* Finds this thread's cell, or returns false if it has none. Each block of cells gets as many CUDA blocks as
 * the largest needs. Threads sweep a strip of rows through all planes before the next strip, so that the L2
 * cache still holds the planes that a stencil reads again. */
static RP_DEVICE bool find_cell(const rp_cell_blocks &blocks, cell_site *site)
{
    const unsigned shares = gridDim.x / (unsigned)blocks.count;
    const rp_cell_block *block = site->block = &blocks.items[blockIdx.x / shares];
    const int *size = block->size;
    const int number = (int)(blockIdx.x % shares * RP_BLOCK + threadIdx.x), row = number / size[0];
    if (row >= size[1] * size[2])
        return false;
    const int strip_start = row / (STRIP_ROWS * size[2]) * STRIP_ROWS;
    const int in_strip = row - strip_start * size[2], height = (int)rp_min(STRIP_ROWS, size[1] - strip_start);
    site->cell[0] = number % size[0];
    site->cell[1] = strip_start + in_strip % height;
    site->cell[2] = in_strip / height;
    site->index = rp_index_in_block(block, site->cell);
    return true;
}

static RP_DEVICE rp_point point_at(int order, const rp_z4c_sweep &sweep, const cell_site &site)
{
    return {order,
            rp_stage_input(&sweep) + site.index,
            sweep.component_stride,
            {1, site.block->stride[1], site.block->stride[2]},
            {sweep.inverse_spacing[0], sweep.inverse_spacing[1], sweep.inverse_spacing[2]},
            rp_shared_memory + threadIdx.x};
}

template <int order> static __global__ void take_advection(rp_cell_blocks blocks, rp_z4c_sweep sweep)
{
    cell_site site;
    if (!find_cell(blocks, &site))
        return;
    const rp_point p = point_at(order, sweep, site);
    rp_advection_weights weights[3];
    RP_EACH(axis)
        weights[axis] = rp_advection_along(order, rp_value(&p, RP_SHIFT + axis), sweep.model.dissipation,
                                           sweep.inverse_spacing[axis]);
    RP_ROLLED
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++) {
        const int64_t offset = variable * sweep.component_stride;
        double rate = 0.0;
        RP_EACH(axis) {
            const rp_differences along = rp_differences_at(order, p.values + offset, p.stride[axis]);
            rate += rp_advection(order, &along, weights[axis]);
        }
        rp_take_stage(&sweep, sweep.stage, site.index + offset, rate, 1);
    }
}

template <int first, int end>
static RP_DEVICE void add_rates(const rp_z4c_sweep &sweep, const cell_site &site, const double *rate)
{
    RP_UNROLLED(n, end - first)
        rp_amend_stage(&sweep, site.index + (first + n) * sweep.component_stride, rate[first + n], 1);
}

template <int order> static __global__ void add_curvature_rates(rp_cell_blocks blocks, rp_z4c_sweep sweep)
{
    cell_site site;
    if (!find_cell(blocks, &site))
        return;
    const rp_point p = point_at(order, sweep, site);
    rp_conformal_geometry geometry;
    double rate[RP_Z4C_VARIABLES];
    rp_describe_kernel<CURVATURE_SLOTS * SLOT_BYTES>();
    store_seconds(&p, RP_CHI, CURVATURE_SLOTS);
    rp_find_geometry(&p, &sweep.model, &geometry);
    rp_curvature_rates(&p, &geometry, &sweep.model, nullptr, rate);
    add_rates<RP_K_HAT, RP_GAMMA>(sweep, site, rate);
}

template <int order> static __global__ void add_other_rates(rp_cell_blocks blocks, rp_z4c_sweep sweep)
{
    cell_site site;
    if (!find_cell(blocks, &site))
        return;
    const rp_point p = point_at(order, sweep, site);
    rp_conformal_geometry geometry;
    double rate[RP_Z4C_VARIABLES], position[3];
    rp_describe_kernel<SHIFT_SLOTS * SLOT_BYTES>();
    store_seconds(&p, RP_SHIFT, SHIFT_SLOTS);
    rp_find_geometry(&p, &sweep.model, &geometry);
    rp_connection_rates(&p, &geometry, &sweep.model, nullptr, rate);
    RP_EACH(axis)
        position[axis] = (site.block->cell[axis] + site.cell[axis]) * sweep.spacing[axis];
    rp_metric_rates(&p, &sweep.model, RP_SUM(k, position[k] * position[k]), rate);
    add_rates<RP_CHI, RP_K_HAT>(sweep, site, rate);
    add_rates<RP_GAMMA, RP_Z4C_VARIABLES>(sweep, site, rate);
}

static __global__ void enforce_algebraic_constraints(rp_cell_blocks blocks, rp_z4c_sweep sweep)
{
    cell_site site;
    if (find_cell(blocks, &site))
        rp_enforce_algebraic_constraints(sweep.first + site.index, sweep.component_stride, sweep.model.floor,
                                         1);
}

static __global__ void apply_sommerfeld(rp_cell_blocks blocks, rp_z4c_sweep sweep)
{
    cell_site site;
    if (find_cell(blocks, &site))
        rp_sommerfeld_cell(&sweep, site.block, site.cell);
}

template <int order, int first, int end>
static __global__ void constrain_cells(rp_cell_blocks blocks, rp_z4c_sweep sweep)
{
    cell_site site;
    if (!find_cell(blocks, &site))
        return;
    const rp_point p = point_at(order, sweep, site);
    rp_conformal_geometry geometry;
    double constraint[RP_CONSTRAINTS];
    rp_describe_kernel<RP_K_HAT * SLOT_BYTES>();
    store_seconds(&p, RP_CHI, first == RP_HAMILTONIAN ? RP_K_HAT : 0);
    rp_find_geometry(&p, &sweep.model, &geometry);
    rp_find_constraints(&p, &geometry, constraint);
    RP_UNROLLED(n, end - first)
        sweep.second[site.index + (first + n) * sweep.component_stride] = constraint[first + n];
}

static void launch(void (*kernel)(rp_cell_blocks, rp_z4c_sweep), rp_cell_blocks blocks,
                   const rp_z4c_sweep *sweep, int slots = 0)
{
    rp_launch_blocks(kernel, blocks.count * rp_divide_up(blocks.largest, RP_BLOCK), slots * SLOT_BYTES,
                     blocks, *sweep);
}

static void advance(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    const bool is_fourth = sweep->model.order == 4;
    launch(is_fourth ? take_advection<4> : take_advection<6>, blocks, sweep);
    launch(is_fourth ? add_curvature_rates<4> : add_curvature_rates<6>, blocks, sweep, CURVATURE_SLOTS);
    launch(is_fourth ? add_other_rates<4> : add_other_rates<6>, blocks, sweep, SHIFT_SLOTS);
    if (sweep->stage == RP_STAGES - 1)
        launch(enforce_algebraic_constraints, blocks, sweep);
}

static void sommerfeld(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    launch(apply_sommerfeld, blocks, sweep);
}

static void find_constraints(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    const bool is_fourth = sweep->model.order == 4;
    launch(is_fourth ? constrain_cells<4, 0, 1> : constrain_cells<6, 0, 1>, blocks, sweep, RP_K_HAT);
    launch(is_fourth ? constrain_cells<4, 1, RP_CONSTRAINTS> : constrain_cells<6, 1, RP_CONSTRAINTS>, blocks,
           sweep, RP_K_HAT);
}

/* The sums of rp_z4c_norms, and the largest |H| as a bit pattern, which orders as the number does. */
struct norm_totals {
    double sums[RP_NORMS];
    rp_counter largest;
};

/* Each CUDA block adds to one of several totals, so that atomic operations seldom collide. */
enum { TOTALS = 64 };

static __global__ void sum_norms(rp_cell_blocks blocks, rp_z4c_sweep sweep, double least_chi,
                                 norm_totals *totals)
{
    norm_totals &total = totals[blockIdx.x % TOTALS];
    cell_site site;
    double terms[RP_NORMS] = {}, largest = 0.0;
    if (find_cell(blocks, &site) && !(sweep.start[RP_CHI * sweep.component_stride + site.index] < least_chi))
        largest = fmax(largest, rp_norm_terms(&sweep, site.index, terms));
    for (int distance = RP_WARP / 2; distance > 0; distance /= 2)
        largest = fmax(largest, __shfl_xor_sync(RP_ALL_LANES, largest, distance));
    RP_UNROLLED(n, RP_NORMS)
        terms[n] = rp_sum_over_warp(terms[n]);
    if (rp_lane() != 0)
        return;
    RP_UNROLLED(n, RP_NORMS)
        atomicAdd(&total.sums[n], terms[n]);
    atomicMax(&total.largest, (rp_counter)__double_as_longlong(largest));
}

static void add_norms(rp_cell_blocks blocks, const rp_z4c_sweep *sweep, double least_chi, double volume,
                      rp_z4c_norms *norms)
{
    norm_totals totals[TOTALS] = {};
    norm_totals *on_device = rp_cuda_copy_to_device(totals, TOTALS);
    rp_launch_blocks(sum_norms, blocks.count * rp_divide_up(blocks.largest, RP_BLOCK), 0, blocks, *sweep,
                     least_chi, on_device);
    rp_cuda_download(totals, on_device, TOTALS);
    rp_cuda_release(on_device);
    for (const norm_totals &total : totals) {
        double largest = 0.0;
        memcpy(&largest, &total.largest, sizeof largest);
        norms->largest = fmax(norms->largest, largest);
        for (int n = 0; n < RP_NORMS; n++)
            rp_exact_sum_add(&norms->sums[n], volume * total.sums[n]);
    }
}

static __global__ void count_faults(rp_cell_blocks blocks, rp_z4c_sweep sweep, rp_counter *faults)
{
    cell_site site;
    if (!find_cell(blocks, &site))
        return;
    double zero = 0.0; /* becomes NaN if any value is not finite */
    RP_UNROLLED(variable, RP_Z4C_VARIABLES)
        zero += 0.0 * sweep.start[variable * sweep.component_stride + site.index];
    if (zero != 0.0)
        rp_take_ticket(faults);
}

static bool is_finite(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    rp_counter faults = 0;
    rp_counter *on_device = rp_cuda_copy_to_device(&faults, 1);
    rp_launch_blocks(count_faults, blocks.count * rp_divide_up(blocks.largest, RP_BLOCK), 0, blocks, *sweep,
                     on_device);
    rp_cuda_download(&faults, on_device, 1);
    rp_cuda_release(on_device);
    return faults == 0;
}

static __global__ void interpolate_jets(const rp_jet_stencil *stencils, int64_t count, rp_jet *jets)
{
    const int64_t number = rp_thread_number();
    if (number < count)
        jets[number] =
            rp_interpolate_jet(&stencils[number / RP_Z4C_VARIABLES], (int)(number % RP_Z4C_VARIABLES));
}

static void interpolate(const rp_jet_stencil *stencils, int64_t count, rp_jet *jets)
{
    const int64_t total = count * RP_Z4C_VARIABLES;
    rp_jet_stencil *mirror = rp_cuda_copy_to_device(stencils, count);
    rp_jet *found = rp_cuda_array<rp_jet>(total);
    rp_launch(interpolate_jets, total, mirror, total, found);
    rp_cuda_download(jets, found, total);
    rp_cuda_release(found);
    rp_cuda_release(mirror);
}

static __global__ void blend_arrays(rp_blend op)
{
    const int64_t i = rp_thread_number();
    if (i < op.count)
        op.to[i] = rp_blended(&op, i);
}

static void blend(const rp_blend *op)
{
    rp_launch(blend_arrays, op->count, *op);
}

const rp_z4c_kernels rp_cuda_z4c_kernels = {advance,     sommerfeld, find_constraints, add_norms, is_finite,
                                            interpolate, blend};
