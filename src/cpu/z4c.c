/* z4c.c: the right-hand side of Z4c, a few rows of one plane at a time.
 *
 * Three passes go over such a tile: the differences of one variable after another, the algebra, and the
 * update. Each reads a few long streams, where a single pass would read hundreds of short ones. */
#define RP_VECTORISED
#include "z4c.h"

#include "rapidity/physics/relativity/differences.h"
#include "rapidity/physics/relativity/runge_kutta.h"

typedef struct {
    struct {
        rp_real value, first[3], second[6];
    } jets[RP_Z4C_VARIABLES];
} rp_point;

RP_HD rp_real rp_value(const rp_point *p, int variable)
{
    return p->jets[variable].value;
}

RP_HD rp_real rp_first(const rp_point *p, int variable, int i)
{
    return p->jets[variable].first[i];
}

RP_HD rp_real rp_second(const rp_point *p, int variable, int i, int j)
{
    return p->jets[variable].second[rp_pair(i, j)];
}

#include "rapidity/physics/relativity/z4c.h"

enum {
    WIDEST_TILE = 64,
    TILE_CELLS = 192,
    MOST_ROWS = 12,
    TILE_VECTORS = TILE_CELLS / RP_LANES,
    PLANES_PER_TASK = 8,
    MARGIN = 8, /* of the rows of stored differences; it keeps them aligned */
    STORED_ROW = WIDEST_TILE + 2 * MARGIN,
    LONGEST_REACH = 3,
};

typedef struct {
    int64_t start, row_stride, plane_stride;
    int width, rows;
    double cell[3];
} tile;

typedef struct {
    rp_point points[TILE_VECTORS];
    rp_real rates[RP_Z4C_VARIABLES][TILE_VECTORS + 1];
    rp_transport_weights transport[TILE_VECTORS][3];
    /* First differences, of which mixed derivatives are differences again. */
    _Alignas(64) double along_y[MOST_ROWS][STORED_ROW], along_z[MOST_ROWS + 2 * LONGEST_REACH][STORED_ROW];
} workspace;

/* A loop of `row`, `i` and the vector's `number` over a tile. Not every loop needs the number. */
#define EACH_VECTOR(area)                                                                                    \
    for (int row = 0, number __attribute__((unused)) = 0; row < (area).rows; row++)                          \
        for (int i = 0; i < (area).width; i += RP_LANES, number++)

RP_HD void store_differences(int order, const double *from, int64_t stride, int width, double *to)
{
    for (int i = -order / 2; i < width + order / 2; i += RP_LANES)
        rp_store_lanes(to + MARGIN + i, rp_first_difference_at(order, from + i, (int)stride), RP_LANES);
}

RP_HD void find_mixed_derivatives(int order, const rp_z4c_sweep *sweep, tile area, const double *values,
                                  int variable, workspace *restrict work)
{
    const int reach = order / 2;
    for (int row = -reach; row < area.rows + reach; row++)
        store_differences(order, values + row * area.row_stride, area.plane_stride, area.width,
                          work->along_z[row + reach]);
    for (int row = 0; row < area.rows; row++)
        store_differences(order, values + row * area.row_stride, area.row_stride, area.width,
                          work->along_y[row]);
    const double *inverse = sweep->inverse_spacing, scale = rp_first_scale(order) * rp_first_scale(order);
    const double xy = scale * inverse[0] * inverse[1], xz = scale * inverse[0] * inverse[2],
                 yz = scale * inverse[1] * inverse[2];
    EACH_VECTOR(area) {
        rp_real *second = work->points[number].jets[variable].second;
        const double *along_z = &work->along_z[row + reach][MARGIN + i];
        second[rp_pair(0, 1)] = xy * rp_first_difference_at(order, &work->along_y[row][MARGIN + i], 1);
        second[rp_pair(0, 2)] = xz * rp_first_difference_at(order, along_z, 1);
        second[rp_pair(1, 2)] = yz * rp_first_difference_at(order, along_z, STORED_ROW);
    }
}

/* Up to the given number of derivatives, and with the advection and dissipation as the start of the rate. */
RP_HD void differentiate(int order, int derivatives, const rp_z4c_sweep *sweep, tile area, int variable,
                         workspace *restrict work)
{
    const double *values = rp_stage_input(sweep) + variable * sweep->component_stride + area.start;
    const int64_t stride[3] = {1, area.row_stride, area.plane_stride};
    double first_scale[3], second_scale[3];
    RP_EACH(axis) {
        first_scale[axis] = rp_first_scale(order) * sweep->inverse_spacing[axis];
        second_scale[axis] =
            rp_second_scale(order) * sweep->inverse_spacing[axis] * sweep->inverse_spacing[axis];
    }
    EACH_VECTOR(area) {
        const double *at = values + row * area.row_stride + i;
        rp_real transport[3];
        work->points[number].jets[variable].value = rp_load_lanes(at);
        RP_EACH(axis) {
            const rp_differences along = rp_differences_at(order, at, (int)stride[axis]);
            transport[axis] = rp_transport(order, &along, work->transport[number][axis]);
            if (derivatives > 0)
                work->points[number].jets[variable].first[axis] =
                    first_scale[axis] * rp_first_difference(order, along.odd);
            if (derivatives > 1)
                work->points[number].jets[variable].second[rp_pair(axis, axis)] =
                    second_scale[axis] * rp_second_difference(order, along.even);
        }
        work->rates[variable][number] = transport[0] + transport[1] + transport[2];
    }
    if (derivatives > 1)
        find_mixed_derivatives(order, sweep, area, values, variable, work);
}

RP_HD void differentiate_all(int order, const rp_z4c_sweep *sweep, tile area, bool for_constraints,
                             workspace *restrict work)
{
    const double *shift = rp_stage_input(sweep) + RP_SHIFT * sweep->component_stride + area.start;
    EACH_VECTOR(area)
        RP_EACH(axis)
            work->transport[number][axis] = rp_transport_along(
                order, rp_load_lanes(shift + axis * sweep->component_stride + row * area.row_stride + i),
                sweep->model.dissipation, sweep->inverse_spacing[axis]);
    for (int variable = 0; variable < (for_constraints ? RP_LAPSE : RP_Z4C_VARIABLES); variable++) {
        if (variable < RP_K_HAT || variable >= RP_LAPSE)
            differentiate(order, 2, sweep, area, variable, work);
        else if (for_constraints || variable == RP_K_HAT || variable >= RP_THETA)
            differentiate(order, 1, sweep, area, variable, work);
        else
            differentiate(order, 0, sweep, area, variable, work);
    }
}

__attribute__((noinline)) static void find_derivatives(const rp_z4c_sweep *sweep, tile area,
                                                       bool for_constraints, workspace *work)
{
    if (sweep->model.order == 4)
        differentiate_all(4, sweep, area, for_constraints, work);
    else
        differentiate_all(6, sweep, area, for_constraints, work);
}

__attribute__((noinline)) static void add_algebra(const rp_z4c_sweep *sweep, tile area,
                                                  workspace *restrict work)
{
    const rp_z4c_model model = sweep->model;
    const rp_real lanes = __builtin_convertvector(rp_lane_numbers(), rp_real);
    EACH_VECTOR(area) {
        const rp_real x = (area.cell[0] + i + lanes) * sweep->spacing[0];
        const double y = (area.cell[1] + row) * sweep->spacing[1], z = area.cell[2] * sweep->spacing[2];
        const rp_point *p = &work->points[number];
        rp_geometry geometry;
        rp_real rate[RP_Z4C_VARIABLES];
        rp_find_geometry(p, &model, &geometry);
        rp_curvature_rates(p, &geometry, &model, NULL, rate);
        rp_connection_rates(p, &geometry, &model, NULL, rate);
        rp_metric_rates(p, &model, x * x + (y * y + z * z), rate);
        RP_UNROLLED(half, 2)
            RP_UNROLLED(n, RP_Z4C_VARIABLES / 2)
                work->rates[2 * n + half][number] += rate[2 * n + half];
    }
}

RP_HD void update_stage(const rp_z4c_sweep *given, int stage, tile area, const workspace *work)
{
    const rp_z4c_sweep sweep = *given; /* which no store can change */
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
        EACH_VECTOR(area)
            rp_take_stage(&sweep, stage,
                          variable * sweep.component_stride + area.start + row * area.row_stride + i,
                          work->rates[variable][number], area.width - i);
}

static void advance_tile(const rp_z4c_sweep *sweep, tile area, workspace *work)
{
    find_derivatives(sweep, area, false, work);
    add_algebra(sweep, area, work);
    RP_UNROLLED(stage, RP_STAGES)
        if (stage == sweep->stage)
            update_stage(sweep, stage, area, work);
    if (sweep->stage == RP_STAGES - 1)
        EACH_VECTOR(area)
            rp_impose_algebra(sweep->first + area.start + row * area.row_stride + i, sweep->component_stride,
                              sweep->model.floor, area.width - i);
}

static void constrain_tile(const rp_z4c_sweep *sweep, tile area, workspace *work)
{
    find_derivatives(sweep, area, true, work);
    EACH_VECTOR(area) {
        rp_geometry geometry;
        rp_real constraint[RP_CONSTRAINTS];
        rp_find_geometry(&work->points[number], &sweep->model, &geometry);
        rp_find_constraints(&work->points[number], &geometry, constraint);
        for (int n = 0; n < RP_CONSTRAINTS; n++)
            rp_store_lanes(sweep->second + n * sweep->component_stride + area.start + row * area.row_stride +
                               i,
                           constraint[n], area.width - i);
    }
}

typedef void tile_kernel(const rp_z4c_sweep *sweep, tile area, workspace *work);

/* All threads call it. A task is a short column of tiles, each of which reads most of the planes of the last.
 */
static void share_block(const rp_cell_block *block, const rp_z4c_sweep *sweep, tile_kernel *kernel,
                        workspace *work)
{
    const int *size = block->size;
    const int width =
        (int)rp_divide_up(rp_divide_up(size[0], rp_divide_up(size[0], WIDEST_TILE)), RP_LANES) * RP_LANES;
    const int rows = (int)rp_min(TILE_CELLS / width, MOST_ROWS);
#pragma omp for collapse(3) schedule(dynamic) nowait
    for (int k = 0; k < size[2]; k += PLANES_PER_TASK)
        for (int j = 0; j < size[1]; j += rows)
            for (int i = 0; i < size[0]; i += width)
                for (int plane = k; plane < rp_min(k + PLANES_PER_TASK, size[2]); plane++) {
                    const tile area = {block->start + i + (int64_t)j * block->stride[1] +
                                           (int64_t)plane * block->stride[2],
                                       block->stride[1],
                                       block->stride[2],
                                       (int)rp_min(width, size[0] - i),
                                       (int)rp_min(rows, size[1] - j),
                                       {block->cell[0] + i, block->cell[1] + j, block->cell[2] + plane}};
                    kernel(sweep, area, work);
                }
}

static void sweep_blocks(rp_cell_blocks blocks, const rp_z4c_sweep *sweep, tile_kernel *kernel)
{
#pragma omp parallel if (blocks.count * blocks.largest > 2 * (int64_t)TILE_CELLS)
    {
        workspace work;
        for (int block = 0; block < blocks.count; block++)
            share_block(&blocks.items[block], sweep, kernel, &work);
    }
}

void rp_cpu_advance_z4c(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    sweep_blocks(blocks, sweep, advance_tile);
}

void rp_cpu_find_constraints(rp_cell_blocks blocks, const rp_z4c_sweep *sweep)
{
    sweep_blocks(blocks, sweep, constrain_tile);
}
