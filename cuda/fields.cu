/* fields.cu: kernels over the points of every local patch. */
#include "pic.cuh"

#include "rapidity/physics/pic/field_updates.h"

namespace
{

/* The points of a patch and a margin around them. Every patch gets the blocks that the largest needs. */
struct point_range {
    const rp_local_patch *patches;
    rp_layout layout;
    int below[3], above[3];
    unsigned side[3]; /* in threads */
    unsigned blocks_per_patch;
};

/* Chooses the blocks' shape, with no side longer than that of `most`. Each thread takes `depth` consecutive
 * points along axis 2. */
point_range range_of(const rp_pic *pic, const int below[3], const int above[3], int depth,
                     const int64_t *most = nullptr)
{
    const rp_grid &grid = pic->tiling.grid;
    point_range range = {};
    range.patches = pic->tiling.patches;
    range.layout = pic->tiling.layout;
    int64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        range.below[axis] = axis < grid.dims ? below[axis] : 0;
        range.above[axis] = axis < grid.dims ? above[axis] : 0;
        const int64_t points =
            grid.patch_size[axis] + (grid.periodic[axis] ? 0 : 1) + range.below[axis] + range.above[axis];
        range.side[axis] =
            (unsigned)rp_divide_up(most ? rp_min(points, most[axis]) : points, axis == 2 ? depth : 1);
        threads *= range.side[axis];
    }
    range.blocks_per_patch = (unsigned)rp_divide_up(threads, rp_cuda_tuning.block_size);
    return range;
}

template <class Kernel, class... Arguments>
void launch_over(const rp_pic *pic, const point_range &range, Kernel kernel, const Arguments &...arguments)
{
    rp_launch_sized(kernel, (int64_t)range.blocks_per_patch * pic->tiling.patch_count,
                    rp_cuda_tuning.block_size, 0, range, arguments...);
}

/* The first of this thread's points, which may lie beyond the range. */
RP_DEVICE rp_site first_point(const point_range &range, int depth)
{
    const unsigned number = blockIdx.x % range.blocks_per_patch * blockDim.x + threadIdx.x;
    const unsigned line = number / range.side[0];
    return {(int)(blockIdx.x / range.blocks_per_patch),
            {(int)(number % range.side[0]) - range.below[0], (int)(line % range.side[1]) - range.below[1],
             (int)(line / range.side[1]) * depth - range.below[2]}};
}

RP_DEVICE bool is_in_range(const point_range &range, const rp_site &point)
{
    bool inside = true;
    RP_UNROLLED(axis, 3)
        inside = inside & (point.bin[axis] < range.patches[point.patch].points[axis] + range.above[axis]);
    return inside;
}

RP_DEVICE int64_t index_of(const point_range &range, const rp_site &point)
{
    return rp_field_index(&range.layout, point.patch, point.bin[0], point.bin[1], point.bin[2]);
}

/* The points that each thread takes. A wide stencil gains from several, since it finds most of their
 * neighbours in the cache. Other ops would lose. */
RP_HD constexpr int depth_of(rp_field_op_kind kind)
{
    return kind == RP_OP_SMOOTH_BOX ? 4 : 1;
}

template <rp_field_op_kind chosen> __global__ void apply_op(point_range range, rp_field_op op)
{
    rp_site point = first_point(range, depth_of(chosen));
    RP_ROLLED
    for (int taken = 0; taken < depth_of(chosen) && is_in_range(range, point); taken++, point.bin[2]++) {
#define RUN_CURL_IF_CHOSEN(kind, function)                                                                   \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, rp_curl_form{3, 0}, index_of(range, point), 1);
#define RUN_IF_CHOSEN(kind, function)                                                                        \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, index_of(range, point), 1);
        RP_CURL_OPS(RUN_CURL_IF_CHOSEN)
        RP_COMPONENT_OPS(RUN_IF_CHOSEN)
#undef RUN_CURL_IF_CHOSEN
#undef RUN_IF_CHOSEN
    }
}

/* A short function travels among a kernel's parameters, so that a window's shift copies nothing. */
struct carried_function {
    rp_expression function; /* its code is NULL if this struct carries the code */
    rp_instruction code[32];
};

/* A patch's threads start where the region does, so the new layer of a window takes only a few. */
__global__ void sample_function(point_range range, rp_grid grid, rp_component component,
                                const __grid_constant__ carried_function carried, double unit, rp_box region)
{
    rp_site point = first_point(range, 1);
    int64_t global[3];
    RP_UNROLLED(axis, 3) {
        const int64_t corner = range.patches[point.patch].first_point[axis];
        global[axis] = rp_max(region.lo[axis] + range.below[axis], corner) + point.bin[axis];
        point.bin[axis] = (int)rp_min(global[axis] - corner, INT32_MAX);
    }
    const rp_expression function = {carried.function.code ? carried.function.code : carried.code,
                                    carried.function.length};
    if (is_in_range(range, point) && rp_box_holds(&region, global))
        component.values[index_of(range, point)] =
            unit * rp_sample_at(&grid, function, component.staggered, global);
}

enum { SQUARES_DEPTH = 16 }; /* so that few atomics meet at a patch's sum */

__global__ void sum_squares(point_range range, rp_grid grid, rp_component component, double *sums)
{
    rp_site point = first_point(range, SQUARES_DEPTH);
    double sum = 0.0;
    for (int taken = 0; taken < SQUARES_DEPTH && is_in_range(range, point); taken++, point.bin[2]++) {
        const double value = component.values[index_of(range, point)];
        double term = value * value;
        RP_UNROLLED(axis, 3)
            term *= rp_volume_share(&grid, component.staggered, axis,
                                    range.patches[point.patch].first_point[axis] + point.bin[axis]);
        sum += term;
    }
    sum = rp_sum_over_warp(sum);
    if (rp_lane() == 0 && sum != 0.0)
        atomicAdd(&sums[point.patch], sum);
}

} // namespace

void rp_cuda_apply(rp_pic *pic, const rp_field_op *ops, int count)
{
#define KERNEL_OF(kind, function) apply_op<kind>,
    void (*const kernels[])(point_range, rp_field_op) = {RP_CURL_OPS(KERNEL_OF) RP_COMPONENT_OPS(KERNEL_OF)};
#undef KERNEL_OF
    for (const rp_field_op *op = ops; op < ops + count; op++)
        if (op->boxes)
            rp_cuda_apply_to_boxes(op->boxes);
        else
            launch_over(pic, range_of(pic, op->below, op->above, depth_of(op->kind)), kernels[op->kind], *op);
}

void rp_cuda_sample(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region)
{
    const int ghosts = pic->tiling.layout.ghosts;
    const int margin[3] = {ghosts, ghosts, ghosts};
    const size_t bytes = (size_t)function.length * sizeof *function.code;
    carried_function carried = {{nullptr, function.length}, {}};
    if (bytes <= sizeof carried.code) {
        memcpy(carried.code, function.code, bytes);
    } else {
        auto *code = static_cast<rp_instruction *>(rp_cuda_scratch(pic, bytes));
        rp_cuda_upload(code, function.code, function.length);
        carried.function.code = code;
    }
    const rp_grid *grid = &pic->mesh->grid;
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = rp_max(region.lo[axis], rp_column_start(grid, axis, 0) - ghosts);
        const int64_t end =
            rp_min(region.hi[axis], rp_column_start(grid, axis, grid->patches[axis]) + ghosts);
        sides[axis] = rp_max(end - first, 0);
    }
    launch_over(pic, range_of(pic, margin, margin, 1, sides), sample_function, *grid, component, carried,
                unit, region);
}

void rp_cuda_sum_squares(rp_pic *pic, rp_component component, double *sums)
{
    const int none[3] = {0, 0, 0};
    double *device_sums = rp_cuda_zeroed_scratch<double>(pic, pic->tiling.patch_count);
    launch_over(pic, range_of(pic, none, none, SQUARES_DEPTH), sum_squares, pic->tiling.grid, component,
                device_sums);
    rp_cuda_download(sums, device_sums, pic->tiling.patch_count);
}
