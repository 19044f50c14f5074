/* list_gather.h: interpolating E and B to the particles of a list, which may be in any bins.
 *
 * The lanes are here the six components. The tile's fields are first copied to nodes that hold all of them,
 * so that a stencil point is one aligned load for a particle, and no sum runs across lanes. */
#pragma once
#include "gather.h"

/* The nodes of a stencil along an axis. A staggered gather starts one node before the others. */
RP_HD int stencil_nodes(rp_gather gather, int axis)
{
    return axis < DIMS ? NODES - rp_staggered_first(gather) : 1;
}

RP_HD int node_stride(int axis)
{
    return NODE_VECTORS * (axis == 0 ? 1 : axis == 1 ? NODE_PITCH : NODE_PITCH * COPY_Y);
}

/* Turns RP_LANES neighbouring points of each component into `count` nodes. */
RP_HD void fill_nodes(const double *from, int64_t component_stride, int components, int count, rp_real *nodes)
{
    RP_UNROLLED(v, NODE_VECTORS) {
        rp_real square[RP_LANES];
        RP_UNROLLED(lane, RP_LANES) {
            const int c = v * RP_LANES + lane;
            square[lane] = c < components ? load_from_grid(from + c * component_stride) : rp_splat(0.0);
        }
        rp_transpose(square);
        RP_UNROLLED(i, count)
            nodes[i * NODE_VECTORS + v] = square[i];
    }
}

RP_HD void fill_line_of_nodes(const double *from, int64_t component_stride, int components, int first,
                              int end, rp_real *nodes)
{
    enum { WHOLE = NODE_PITCH / RP_LANES * RP_LANES };
    for (int64_t x = first - first % RP_LANES; x < rp_min(end, WHOLE); x += RP_LANES)
        fill_nodes(from + x, component_stride, components, RP_LANES, nodes + x * NODE_VECTORS);
    if (end > WHOLE)
        fill_nodes(from + WHOLE, component_stride, components, NODE_PITCH - WHOLE,
                   nodes + (int64_t)WHOLE * NODE_VECTORS);
}

/* Fills the nodes that particles in the given lines of bins can reach. */
STAGE void copy_to_nodes(const rp_pic *pic, const rp_tile *tile, const double *fields, line_set lines,
                         rp_real *restrict nodes)
{
    const rp_layout layout = pic->mesh->layout;
    const int points = stencil_nodes(pic->model->gather, 0);
    const int64_t below = ORDER / 2 - rp_staggered_first(pic->model->gather);
    const double *corner =
        fields + tile->first - below * (layout.stride[0] + layout.stride[1] + layout.stride[2]);
    const int first = (int)(tile->bins.lo[0] - tile->corner[0]);
    const int end = (int)(tile->bins.hi[0] - tile->corner[0]) + points - 1;
    for (int64_t k = 0; k < COPY_Z; k++)
        for (uint32_t bits = lines_reached(lines, (int)k, points); bits; bits &= bits - 1) {
            const int64_t j = __builtin_ctz(bits);
            const double *from = corner + j * layout.stride[1] + k * layout.stride[2];
            rp_real *to = nodes + j * node_stride(1) + k * node_stride(2);
            if (pic->model->lacks_b)
                fill_line_of_nodes(from, layout.component_stride, 3, first, end, to);
            else
                fill_line_of_nodes(from, layout.component_stride, 6, first, end, to);
        }
}

/* A particle's weights for vector v of a node. Each lane gets the nodal or the staggered one, as its
 * component needs. */
RP_HD rp_real node_weights(gather_weights weights, rp_gather gather, int axis, int point, int v, int particle)
{
    if (axis >= DIMS)
        return rp_splat(1.0);
    const int nodal_point = point + rp_staggered_first(gather);
    const rp_real nodal = nodal_point < 0 ? rp_splat(0.0) : weights[axis][0][nodal_point];
    const rp_real staggered =
        point < rp_staggered_points(ORDER, gather) ? weights[axis][1][point] : rp_splat(0.0);
    rp_mask places = {0};
    RP_UNROLLED(lane, RP_LANES)
        places[lane] = v * RP_LANES + lane < 6 && is_staggered(v * RP_LANES + lane, axis) ? RP_LANES : 0;
    return rp_permute(nodal, staggered, places + particle);
}

RP_HD rp_real sum_over_nodes(const rp_real *first, gather_weights weights, rp_gather gather, int v,
                             int particle)
{
    rp_real weight[3][RP_MAX_STENCIL], volume = {0}, plane = {0}, line = {0};
    RP_UNROLLED(axis, 3)
        RP_UNROLLED(point, stencil_nodes(gather, axis))
            weight[axis][point] = node_weights(weights, gather, axis, point, v, particle);
    RP_UNROLLED(k, stencil_nodes(gather, 2)) {
        RP_UNROLLED(j, stencil_nodes(gather, 1)) {
            RP_UNROLLED(i, stencil_nodes(gather, 0)) {
                const rp_real term =
                    weight[0][i] * first[i * node_stride(0) + j * node_stride(1) + k * node_stride(2)];
                line = i ? line + term : term;
            }
            plane = j ? plane + weight[1][j] * line : weight[1][j] * line;
        }
        volume = k ? volume + weight[2][k] * plane : weight[2][k] * plane;
    }
    return volume;
}

/* Unrolling the loop over a block's particles pays only for small stencils. */
#if RP_DIMS < 3 || RP_ORDER == 1
#define EACH_PARTICLE(lane) RP_UNROLLED(lane, RP_LANES)
#else
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare. */
#define EACH_PARTICLE(lane) _Pragma("GCC unroll 1") for (int lane = 0; (lane) < RP_LANES; (lane)++)
#endif

RP_HD void gather_list_by(const rp_real *nodes, rp_gather gather, const block_batch *batch,
                          const block_batch *next, gathered_fields *restrict gathered)
{
    rp_mask offsets[LIST_BATCH / RP_LANES]; /* of the stencils, in bytes */
    for (int b = 0; b < batch->count; b++) {
        offsets[b] = (rp_mask){0};
        RP_UNROLLED(axis, DIMS)
            offsets[b] += bin_coordinates(batch->bins[b], axis) * (node_stride(axis) * (int)sizeof(rp_real));
    }
    for (int b = 0; b < batch->count; b++) {
        const rp_integer *offset = (const rp_integer *)&offsets[b];
        gather_weights weights;
        find_weights(gather, batch->block[b], weights);
        prefetch_block(next, b, 0);
        RP_UNROLLED(v, NODE_VECTORS) {
            rp_real square[RP_LANES];
            EACH_PARTICLE(lane)
            {
                const rp_real *first = (const rp_real *)((const char *)nodes + offset[lane]) + v;
                square[lane] = sum_over_nodes(first, weights, gather, v, lane);
            }
            rp_transpose(square);
            RP_UNROLLED(lane, RP_LANES)
                if (v * RP_LANES + lane < 6)
                    gathered[b].component[v * RP_LANES + lane] = square[lane];
        }
    }
}

STAGE void gather_list(const field_window *window, const block_batch *batch, const block_batch *next,
                       gathered_fields *gathered)
{
    if (window->gather == RP_GATHER_GALERKIN)
        gather_list_by(window->buffers->nodes, RP_GATHER_GALERKIN, batch, next, gathered);
    else if (window->gather == RP_GATHER_STAGGERED)
        gather_list_by(window->buffers->nodes, RP_GATHER_STAGGERED, batch, next, gathered);
    else
        gather_list_by(window->buffers->nodes, RP_GATHER_NODAL, batch, next, gathered);
}
