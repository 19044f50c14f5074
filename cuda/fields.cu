/* fields.cu: kernels with one thread per point of every local patch. */
#include "pic.cuh"

/* The points of a patch and a margin around them. Every patch gets the blocks that the largest needs. */
struct point_range {
    const rp_local_patch *patches;
    rp_layout layout;
    int below[3], above[3];
    unsigned side[3];
    unsigned blocks_per_patch;
};

static point_range range_of(const rp_pic *pic, const int below[3], const int above[3])
{
    const rp_grid &grid = pic->tiling.grid;
    point_range range = {};
    range.patches = pic->tiling.patches;
    range.layout = pic->tiling.layout;
    int64_t points = 1;
    for (int axis = 0; axis < 3; axis++) {
        range.below[axis] = axis < grid.dims ? below[axis] : 0;
        range.above[axis] = axis < grid.dims ? above[axis] : 0;
        range.side[axis] =
            grid.patch_size[axis] + (grid.periodic[axis] ? 0 : 1) + range.below[axis] + range.above[axis];
        points *= range.side[axis];
    }
    range.blocks_per_patch = (unsigned)rp_divide_up(points, rp_cuda_tuning.block_size);
    return range;
}

template <class Kernel, class... Arguments>
static void launch_over(const rp_pic *pic, const point_range &range, Kernel kernel,
                        const Arguments &...arguments)
{
    rp_launch_sized(kernel, (int64_t)range.blocks_per_patch * pic->tiling.patch_count,
                    rp_cuda_tuning.block_size, 0, range, arguments...);
}

/* Finds this thread's point. Returns false if it has none; the patch is valid even then. */
static RP_DEVICE bool find_point(const point_range &range, rp_site *point)
{
    const unsigned number = blockIdx.x % range.blocks_per_patch * blockDim.x + threadIdx.x;
    const unsigned line = number / range.side[0];
    const unsigned offset[3] = {number % range.side[0], line % range.side[1], line / range.side[1]};
    point->patch = (int)(blockIdx.x / range.blocks_per_patch);
    bool inside = true;
    RP_UNROLLED(axis, 3) {
        point->bin[axis] = (int)offset[axis] - range.below[axis];
        inside = inside && point->bin[axis] < range.patches[point->patch].points[axis] + range.above[axis];
    }
    return inside;
}

static RP_DEVICE int64_t index_of(const point_range &range, const rp_site &point)
{
    return rp_field_index(&range.layout, point.patch, point.bin[0], point.bin[1], point.bin[2]);
}

template <rp_field_op_kind chosen> static __global__ void apply_op(point_range range, rp_field_op op)
{
    rp_site point;
    if (!find_point(range, &point))
        return;
#define RUN_IF_CHOSEN(kind, function)                                                                        \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, index_of(range, point));
    RP_FIELD_OPS(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
}

void rp_cuda_apply(rp_pic *pic, const rp_field_op *ops, int count)
{
#define KERNEL_OF(kind, function) apply_op<kind>,
    void (*const kernels[])(point_range, rp_field_op) = {RP_FIELD_OPS(KERNEL_OF)};
#undef KERNEL_OF
    for (const rp_field_op *op = ops; op < ops + count; op++)
        if (op->pieces)
            rp_cuda_apply_to_pieces(op->pieces);
        else
            launch_over(pic, range_of(pic, op->below, op->above), kernels[op->kind], *op);
}

static __global__ void sample_function(point_range range, rp_grid grid, rp_component component,
                                       rp_expression function, double unit, rp_box region)
{
    rp_site point;
    if (!find_point(range, &point))
        return;
    int64_t global[3];
    RP_UNROLLED(axis, 3)
        global[axis] = range.patches[point.patch].first_point[axis] + point.bin[axis];
    if (rp_box_holds(&region, global))
        component.values[index_of(range, point)] =
            unit * rp_sample_at(&grid, function, component.staggered, global);
}

void rp_cuda_sample(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region)
{
    const int ghosts = pic->tiling.layout.ghosts;
    const int margin[3] = {ghosts, ghosts, ghosts};
    rp_instruction *code = rp_cuda_mirror(function.code, function.length);
    function.code = code;
    launch_over(pic, range_of(pic, margin, margin), sample_function, pic->mesh->grid, component, function,
                unit, region);
    rp_cuda_release(code);
}

static __global__ void sum_squares(point_range range, rp_grid grid, rp_component component, double *sums)
{
    rp_site point;
    double term = 0.0;
    if (find_point(range, &point)) {
        const double value = component.values[index_of(range, point)];
        term = value * value;
        RP_UNROLLED(axis, 3)
            term *= rp_volume_share(&grid, component.staggered, axis,
                                    range.patches[point.patch].first_point[axis] + point.bin[axis]);
    }
    rp_add_by_warp(sums, point.patch, term);
}

void rp_cuda_sum_squares(rp_pic *pic, rp_component component, double *sums)
{
    const int none[3] = {0, 0, 0};
    double *device_sums = rp_cuda_zeroed_scratch<double>(pic, pic->tiling.patch_count);
    launch_over(pic, range_of(pic, none, none), sum_squares, pic->tiling.grid, component, device_sums);
    rp_cuda_download(sums, device_sums, pic->tiling.patch_count);
}
