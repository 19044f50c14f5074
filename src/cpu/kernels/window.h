/* window.h: the fields around a tile. Doubles are read from the patch's memory, and floats from a copy. */
#pragma once
#include "variant.h"

enum {
    COPIES_FIELDS = RP_IS_SINGLE,
    /* With one more point before the stencils, where a staggered gather starts. */
    COPY_X = TILE_X + 2 * QUAD,
    COPY_Y = DIMS > 1 ? TILE_Y + ORDER + 1 : 1,
    COPY_Z = DIMS > 2 ? TILE_Z + ORDER + 1 : 1,
};

/* The last vector is for loads that run over. */
typedef struct {
    _Alignas(64) rp_scalar values[COPIES_FIELDS ? COPY_Z * COPY_Y * 6 * COPY_X + RP_LANES : 1];
} field_copy;

typedef struct {
    const rp_scalar *corner; /* of Ex, where the stencil of the tile's first bin starts */
    int64_t stride[4];       /* along the axes, and then between components */
    rp_gather gather;
    bool lacks_b;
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
    return COPIES_FIELDS || axis == 0 ? copy_stride(axis) : window->stride[axis];
}

/* Only what the tile's bins can reach. The lanes of other bins hold no particle, and may read anything. */
STAGE void copy_fields(const field_window *patch, const rp_tile *tile, const double *from, rp_scalar *to)
{
    int64_t first[3] = {0, 0, 0}, end[3] = {1, 1, 1};
    RP_UNROLLED(axis, DIMS) {
        first[axis] = tile->bins.lo[axis] - tile->corner[axis] + rp_staggered_first(patch->gather);
        end[axis] = tile->bins.hi[axis] - tile->corner[axis] + ORDER;
    }
    const int64_t stride[4] = {1, patch->stride[1], patch->stride[2], patch->stride[3]};
    for (int c = 0, components = patch->lacks_b ? 3 : 6; c < components; c += 3)
        for (int64_t k = first[2]; k < end[2]; k++)
            for (int64_t j = first[1]; j < end[1]; j++)
                for (int64_t i = first[0]; i < end[0]; i += QUAD)
                    RP_UNROLLED(n, 3)
                        *(quad *)(to + i + j * copy_stride(1) + k * copy_stride(2) +
                                  (c + n) * copy_stride(3)) =
                            __builtin_convertvector(*(const field_quad *)(from + i + j * stride[1] +
                                                                          k * stride[2] +
                                                                          (c + n) * stride[3]),
                                                    quad);
}

RP_HD field_window window_on(const rp_pic *pic, const rp_tile *tile, const double *fields, field_copy *copy)
{
    const rp_layout *layout = &pic->mesh->layout;
    const int *stride = layout->stride;
    const double *corner = fields + tile->first - (int64_t)(ORDER / 2) * (stride[0] + stride[1] + stride[2]);
    field_window window = {(const rp_scalar *)corner,
                           {1, stride[1], stride[2], layout->component_stride},
                           pic->model->gather,
                           pic->model->lacks_b};
    if (COPIES_FIELDS) {
        rp_scalar *to = copy->values + (window.gather == RP_GATHER_STAGGERED ? 1 : 0) *
                                           (1 + copy_stride(1) + copy_stride(2));
        copy_fields(&window, tile, corner, to);
        window.corner = to;
    }
    return window;
}
