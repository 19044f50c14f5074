/* z4c.c: the right-hand side of Z4c, a few rows of one plane at a time.
 *
 * Three passes go over such a tile: the differences of one variable after another, the algebra, and the
 * update. Each reads a few long streams, where a single pass would read hundreds of short ones. */
#define RP_VECTORISED
#include "z4c.h"
#include "z4c_stencils.h"

#include "rapidity/physics/relativity/runge_kutta.h"

#include <omp.h>

typedef struct {
    rp_real value, first[3], second[6];
} jet;

typedef struct {
    jet jets[RP_Z4C_VARIABLES];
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
    TILE_CELLS = RP_LANES == 8 ? 320 : 192, /* CPUs with narrower vectors have less L2 cache */
    MOST_ROWS = 12,
    TILE_VECTORS = TILE_CELLS / RP_LANES,
    LEAST_TASK_PLANES = 8,
    TASKS_PER_THREAD = 4,
    MARGIN = 8, /* of the rows of stored differences; it keeps them aligned */
    STORED_ROW = WIDEST_TILE + 2 * MARGIN,
    LONGEST_REACH = 3,
    STORED_ROWS = MOST_ROWS + 2 * LONGEST_REACH,
};

typedef struct {
    int64_t start, row_stride, plane_stride;
    int width, rows;
    double cell[3];
} tile;

/* A vector's offset from the tile's start in a variable, and its place in the stored differences. */
typedef struct {
    int source, stored;
} site;

/* One flat loop over a list costs less than two nested ones over a few short rows. */
typedef struct {
    int count;
    site items[STORED_ROWS * STORED_ROW / RP_LANES];
} site_list;

typedef struct {
    rp_point points[TILE_VECTORS + 2]; /* the last two are only prefetched */
    rp_real rates[RP_Z4C_VARIABLES][TILE_VECTORS + 1];
    rp_advection_weights advection[TILE_VECTORS][3];
    /* First differences, of which mixed derivatives are differences again. */
    _Alignas(64) double along_y[STORED_ROWS * STORED_ROW], along_z[STORED_ROWS * STORED_ROW];
    site_list inner, x_halo, y_halo;
} workspace;

/* A loop of `row`, `i` and the vector's `number` over a tile. Not every loop needs the number. */
#define EACH_VECTOR(area)                                                                                    \
    for (int row = 0, number __attribute__((unused)) = 0; row < (area).rows; row++)                          \
        for (int i = 0; i < (area).width; i += RP_LANES, number++)

static void list_sites(int reach, tile area, workspace *work)
{
    const int margin = (reach + RP_LANES - 1) / RP_LANES * RP_LANES;
    work->inner.count = work->x_halo.count = work->y_halo.count = 0;
    for (int row = -reach; row < area.rows + reach; row++)
        for (int i = -margin; i < area.width + margin; i += RP_LANES) {
            const bool is_in_rows = row >= 0 && row < area.rows, is_in_columns = i >= 0 && i < area.width;
            site_list *list = !is_in_rows ? &work->y_halo : is_in_columns ? &work->inner : &work->x_halo;
            if (is_in_rows || is_in_columns)
                list->items[list->count++] =
                    (site){row * (int)area.row_stride + i, (row + LONGEST_REACH) * STORED_ROW + MARGIN + i};
        }
}

/* Completes the stored differences around the tile, and fetches what the next plane's tile will add to them.
 */
RP_HD void store_halo_differences(int order, tile area, const double *values, workspace *restrict work)
{
    const int64_t ahead = (order / 2 + 1) * area.plane_stride;
    for (int n = 0; n < work->y_halo.count; n++) {
        const site place = work->y_halo.items[n];
        const double *at = values + place.source;
        __builtin_prefetch(at + ahead, 0, 2);
        rp_store_lanes(work->along_z + place.stored, rp_first_difference_across(order, at, area.plane_stride),
                       RP_LANES);
    }
    for (int n = 0; n < work->x_halo.count; n++) {
        const site place = work->x_halo.items[n];
        const double *at = values + place.source;
        __builtin_prefetch(at + ahead, 0, 2);
        rp_store_lanes(work->along_y + place.stored, rp_first_difference_across(order, at, area.row_stride),
                       RP_LANES);
        rp_store_lanes(work->along_z + place.stored, rp_first_difference_across(order, at, area.plane_stride),
                       RP_LANES);
    }
}

RP_HD void find_mixed_derivatives(int order, const rp_z4c_sweep *sweep, int variable,
                                  workspace *restrict work)
{
    const double *inverse = sweep->inverse_spacing, scale = rp_first_scale(order) * rp_first_scale(order);
    const double xy = scale * inverse[0] * inverse[1], xz = scale * inverse[0] * inverse[2],
                 yz = scale * inverse[1] * inverse[2];
    for (int number = 0; number < work->inner.count; number++) {
        rp_real *second = work->points[number].jets[variable].second;
        const int stored = work->inner.items[number].stored;
        second[rp_pair(0, 1)] = xy * rp_first_difference_along_x(order, work->along_y + stored);
        second[rp_pair(0, 2)] = xz * rp_first_difference_along_x(order, work->along_z + stored);
        second[rp_pair(1, 2)] = yz * rp_first_difference_at(order, work->along_z + stored, STORED_ROW);
    }
}

/* The rows of a tile are too short and too many for the hardware to fetch ahead. This fetches what the next
 * plane's tile will add to the stencils, and the two arrays that the update will touch. */
RP_HD void fetch_ahead(int reach, tile area, const double *at, const int64_t to_updated[2])
{
    __builtin_prefetch(at + (reach + 1) * area.plane_stride, 0, 2);
    __builtin_prefetch(at + area.plane_stride + reach * area.row_stride, 0, 2);
    __builtin_prefetch(at + area.plane_stride - reach * area.row_stride, 0, 2);
    __builtin_prefetch(at + to_updated[0], 0, 2);
    __builtin_prefetch(at + to_updated[1], 0, 2);
}

/* Finds up to the given number of derivatives of a variable, and starts its rate with advection and
 * dissipation. */
RP_HD void differentiate(int order, int derivatives, const rp_z4c_sweep *sweep, tile area, int variable,
                         workspace *restrict work)
{
    const double *input = rp_stage_input(sweep),
                 *values = input + variable * sweep->component_stride + area.start;
    const int64_t to_updated[2] = {rp_stage_output(sweep) - input,
                                   (sweep->stage < 2 ? sweep->start : sweep->first) - input};
    const int reach = rp_z4c_ghosts(order);
    double first_scale[3], second_scale[3];
    RP_EACH(axis) {
        first_scale[axis] = rp_first_scale(order) * sweep->inverse_spacing[axis];
        second_scale[axis] =
            rp_second_scale(order) * sweep->inverse_spacing[axis] * sweep->inverse_spacing[axis];
    }
    for (int number = 0; number < work->inner.count; number++) {
        const site place = work->inner.items[number];
        const double *at = values + place.source;
        const rp_real centre = rp_load_lanes(at), twice = rp_in_register(centre + centre);
        jet *found = &work->points[number].jets[variable];
        rp_real advection[3];
        fetch_ahead(reach, area, at, to_updated);
        __builtin_prefetch(&work->points[number + 2].jets[variable], 1);
        found->value = centre;
        RP_EACH(axis) {
            const rp_differences along =
                axis == 0 ? rp_differences_along_x(reach, at, twice)
                          : rp_differences_across(reach, at, axis == 1 ? area.row_stride : area.plane_stride,
                                                  twice);
            const rp_real first = rp_first_difference(order, along.odd);
            advection[axis] = rp_advection(order, &along, work->advection[number][axis]);
            if (derivatives > 0)
                found->first[axis] = first_scale[axis] * first;
            if (derivatives > 1)
                found->second[rp_pair(axis, axis)] =
                    second_scale[axis] * rp_second_difference(order, along.even);
            if (derivatives > 1 && axis > 0)
                rp_store_lanes((axis == 1 ? work->along_y : work->along_z) + place.stored, first, RP_LANES);
        }
        work->rates[variable][number] = advection[0] + advection[1] + advection[2];
    }
    if (derivatives > 1) {
        store_halo_differences(order, area, values, work);
        find_mixed_derivatives(order, sweep, variable, work);
    }
}

RP_HD void differentiate_all(int order, const rp_z4c_sweep *sweep, tile area, bool for_constraints,
                             workspace *restrict work)
{
    list_sites(order / 2, area, work);
    const double *shift = rp_stage_input(sweep) + RP_SHIFT * sweep->component_stride + area.start;
    EACH_VECTOR(area)
        RP_EACH(axis)
            work->advection[number][axis] = rp_advection_along(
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
        rp_conformal_geometry geometry;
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
            rp_enforce_algebraic_constraints(sweep->first + area.start + row * area.row_stride + i,
                                             sweep->component_stride, sweep->model.floor, area.width - i);
}

static void constrain_tile(const rp_z4c_sweep *sweep, tile area, workspace *work)
{
    find_derivatives(sweep, area, true, work);
    EACH_VECTOR(area) {
        rp_conformal_geometry geometry;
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

/* All threads call it. A task is a column of tiles, each of which reads most of the planes of the last.
 */
static void share_block(const rp_cell_block *block, const rp_z4c_sweep *sweep, tile_kernel *kernel,
                        workspace *work)
{
    const int *size = block->size;
    const int width =
        (int)rp_divide_up(rp_divide_up(size[0], rp_divide_up(size[0], WIDEST_TILE)), RP_LANES) * RP_LANES;
    const int rows = (int)rp_min(TILE_CELLS / width, MOST_ROWS);
    const int64_t tiles = rp_divide_up(size[0], width) * rp_divide_up(size[1], rows) * size[2];
    const int planes = (int)rp_max(LEAST_TASK_PLANES, tiles / TASKS_PER_THREAD / omp_get_num_threads());
#pragma omp for collapse(3) schedule(dynamic) nowait
    for (int k = 0; k < size[2]; k += planes)
        for (int j = 0; j < size[1]; j += rows)
            for (int i = 0; i < size[0]; i += width)
                for (int plane = k; plane < rp_min(k + planes, size[2]); plane++) {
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
