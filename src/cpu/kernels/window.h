/* window.h: the fields around a tile, as the gather reads them. In single precision, and for wide stencils,
 * rows read a compact copy whose strides are constants. Otherwise they read the patch itself. */
#pragma once
#include "lines.h"

enum {
    /* The slices of polynomials.h pay for wide stencils, from DEEP particles per bin on. */
    HAS_SLICES = DIMS == 3 && ORDER > 1,
    DEEP = 2,
    COPIES_FIELDS = RP_IS_SINGLE || HAS_SLICES,
    /* The copy has one more point before the stencils, where a staggered gather starts. */
    COPY_X = TILE_X + (ORDER + QUAD) / QUAD * QUAD,
    COPY_Y = DIMS > 1 ? TILE_Y + ORDER + 1 : 1,
    COPY_Z = DIMS > 2 ? TILE_Z + ORDER + 1 : 1,
    /* See list_gather.h. */
    NODE_PITCH = TILE_X + ORDER + 1,
    NODE_VECTORS = (6 + RP_LANES - 1) / RP_LANES,
};

/* See polynomials.h. */
typedef struct {
    rp_real coefficients[HAS_SLICES ? 6 * NODES * NODES : 1];
    int place; /* along axes 1 and 2; 0 if it has none yet */
} field_slice;

typedef struct {
    /* The extra vector at the end is for loads that run over. */
    _Alignas(64) rp_scalar copy[COPIES_FIELDS ? COPY_Z * COPY_Y * 6 * COPY_X + RP_LANES : 1];
    field_slice slices[ROWS_X][NODES]; /* a ring along axis 1 */
    rp_real nodes[COPY_Z * COPY_Y * NODE_PITCH * NODE_VECTORS];
} field_buffers;

typedef struct {
    const rp_scalar *corner; /* of Ex, where the stencil of the tile's first bin starts */
    int64_t stride[4];       /* along the axes, and then between components */
    rp_gather gather;
    bool lacks_b, is_deep;
    field_buffers *buffers; /* NULL if all the fields are zero */
} field_window;

RP_HD int64_t copy_stride(int axis)
{
    return axis == 0      ? 1
           : axis == 3    ? COPY_X
           : axis >= DIMS ? 0
           : axis == 1    ? 6 * COPY_X
                          : 6 * COPY_X * COPY_Y;
}

RP_HD int64_t window_stride(const field_window *window, int axis)
{
    return RP_IS_SINGLE || axis == 0 ? copy_stride(axis) : window->stride[axis];
}

RP_HD void copy_lines(const field_window *patch, const int64_t first[3], const int64_t end[3], int quads,
                      const double *from, rp_scalar *to)
{
    const int64_t stride[4] = {1, patch->stride[1], patch->stride[2], patch->stride[3]};
    for (int c = 0, components = patch->lacks_b ? 3 : 6; c < components; c++)
        for (int64_t k = first[2]; k < end[2]; k++)
            for (int64_t j = first[1]; j < end[1]; j++) {
                const field_quad *line =
                    (const field_quad *)(from + first[0] + j * stride[1] + k * stride[2] + c * stride[3]);
                quad *copy =
                    (quad *)(to + first[0] + j * copy_stride(1) + k * copy_stride(2) + c * copy_stride(3));
                for (int q = 0; q < quads; q++)
                    copy[q] = __builtin_convertvector(line[q], quad);
            }
}

/* Copies the points that the tile's bins can reach. Lanes beyond those bins hold no particle, and may read
 * anything. */
STAGE void copy_fields(const field_window *patch, const rp_tile *tile, const double *from, rp_scalar *to)
{
    int64_t first[3] = {0, 0, 0}, end[3] = {1, 1, 1};
    RP_UNROLLED(axis, DIMS) {
        first[axis] = tile->bins.lo[axis] - tile->corner[axis] + rp_staggered_first(patch->gather);
        end[axis] = tile->bins.hi[axis] - tile->corner[axis] + ORDER;
    }
    if (tile->bins.hi[0] - tile->bins.lo[0] == TILE_X) /* the usual case, with lines of known length */
        copy_lines(patch, first, end, COPY_X / QUAD, from, to);
    else
        copy_lines(patch, first, end, quads_for((int)(end[0] - first[0])), from, to);
}

/* Lets the compiler see a copy's strides. */
RP_HD field_window with_strides_of_copy(field_window window)
{
    RP_UNROLLED(axis, COPIES_FIELDS ? 4 : 0)
        window.stride[axis] = copy_stride(axis);
    return window;
}

/* Prepares the fields from which `count` particles in rows will gather. */
RP_HD field_window window_on(const rp_pic *pic, const rp_tile *tile, const double *fields, int64_t count,
                             field_buffers *buffers)
{
    const rp_layout *layout = &pic->mesh->layout;
    const int *stride = layout->stride;
    const double *corner = fields + tile->first - (int64_t)(ORDER / 2) * (stride[0] + stride[1] + stride[2]);
    field_window window = {(const rp_scalar *)corner,
                           {1, stride[1], stride[2], layout->component_stride},
                           pic->model->gather,
                           pic->model->lacks_b,
                           count >= (int64_t)DEEP * TILE_BINS,
                           buffers};
    if (!COPIES_FIELDS || count == 0)
        return window;
    RP_UNROLLED(row, HAS_SLICES ? ROWS_X : 0)
        RP_UNROLLED(line, NODES)
            buffers->slices[row][line].place = 0;
    rp_scalar *to = buffers->copy - rp_staggered_first(window.gather) * (1 + copy_stride(1) + copy_stride(2));
    copy_fields(&window, tile, corner, to);
    window.corner = to;
    return with_strides_of_copy(window);
}

RP_HD bool is_staggered(int component, int axis)
{
    return rp_is_staggered(DIMS, component, axis);
}

RP_HD int gather_points(rp_gather gather, int component, int axis)
{
    if (axis >= DIMS)
        return 1;
    return is_staggered(component, axis) ? rp_staggered_points(ORDER, gather) : ORDER + 1;
}

RP_HD const rp_scalar *stencil_start(const field_window *window, rp_gather gather, int component, int64_t bin)
{
    const rp_scalar *start = window->corner + component * window_stride(window, 3);
    RP_UNROLLED(axis, DIMS) {
        const int first = is_staggered(component, axis) ? rp_staggered_first(gather) : 0;
        start += (bin_coordinate(bin, axis) + first) * window_stride(window, axis);
    }
    return start;
}
