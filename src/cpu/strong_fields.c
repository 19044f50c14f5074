/* strong_fields.c: finds the few particles that an op with least_squared_fields must see. */
#include "strong_fields.h"

#include "rapidity/physics/pic/chance.h"

/* The plain kernels take the last tier, as a GPU does, and leave the rest to the op. */
RP_HD rp_real thresholds_of(const rp_pic *pic, const rp_particle_op *op, const rp_block_view *block)
{
    const int charge_attribute = pic->model->species[op->species].charge_attribute;
    const rp_real states = charge_attribute ? block->attributes[charge_attribute] : rp_splat(0.0);
    const rp_real variates = pic->model->plain_kernels
                                 ? rp_splat(0x1p-53)
                                 : rp_chance_variate((rp_bits)block->attributes[RP_ID], op->chance_salt);
    const rp_mask tiers = (rp_mask)(((rp_bits)rp_splat(0.5) >> 52) - ((rp_bits)variates >> 52));
    const rp_mask entries = (rp_whole_numbers(states * (double)RP_CHANCE_TIERS) + tiers) & block->live;
    rp_real thresholds = {0};
    RP_UNROLLED(lane, RP_LANES)
        thresholds[lane] = op->least_squared_fields[entries[lane]];
    return thresholds;
}

unsigned rp_lanes_in_strong_fields(const rp_pic *pic, const rp_particle_op *op, const rp_block_view *block,
                                   rp_real *rest_fields)
{
    const rp_real *f = block->fields;
    const rp_real squares =
        rp_squared_rest_field(rp_rest_energy(pic->model->species[op->species].massless), block->momentum,
                              (rp_vec3){f[0], f[1], f[2]}, (rp_vec3){f[3], f[4], f[5]});
    const unsigned lanes = rp_mask_bits(block->live & (squares > thresholds_of(pic, op, block)));
    if (lanes)
        *rest_fields = rp_sqrt(squares);
    return lanes;
}

/* The points, counted from the tile's corner, that cover those from which its particles gather. */
static rp_box points_around(const rp_pic *pic, const rp_tile *tile)
{
    const int reach = (int)rp_min(pic->model->order / 2 + 2, pic->mesh->layout.ghosts);
    rp_box points = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < pic->mesh->grid.dims; axis++) {
        points.lo[axis] = tile->bins.lo[axis] - tile->corner[axis] - reach;
        points.hi[axis] = tile->bins.hi[axis] - tile->corner[axis] + reach;
    }
    return points;
}

/* The largest magnitude of a component in rows of at least one vector. A row's last vector overlaps. */
static double largest_in(const rp_layout *layout, const double *corner, rp_box points)
{
    rp_real largest = rp_splat(0.0);
    for (int64_t k = points.lo[2]; k < points.hi[2]; k++)
        for (int64_t j = points.lo[1]; j < points.hi[1]; j++) {
            const double *row = corner + j * layout->stride[1] + k * layout->stride[2];
            rp_real in_row = rp_magnitude(rp_load_lanes(row + points.hi[0] - RP_LANES));
            for (int64_t i = points.lo[0]; i + RP_LANES < points.hi[0]; i += RP_LANES)
                in_row = rp_larger(rp_magnitude(rp_load_lanes(row + i)), in_row);
            largest = rp_larger(in_row, largest);
        }
    return -rp_least_lane(-largest);
}

typedef struct {
    const rp_pic *pic;
    const rp_particle_op *op;
    double largest[2]; /* |E| and |B| */
    bool has_found;
} tile_search;

/* In its rest frame a particle feels at most gamma |E| + |u| |B|. The margin covers single precision. */
static void search_block(const rp_block_view *block, void *context)
{
    tile_search *self = context;
    if (self->has_found)
        return;
    const rp_real speed = rp_sqrt(rp_dot(block->momentum, block->momentum));
    const rp_real most = 1.001 * ((1.0 + speed) * self->largest[0] + speed * self->largest[1]);
    self->has_found = rp_any(block->live & ~(most * most <= thresholds_of(self->pic, self->op, block)));
}

bool rp_tile_may_be_in_strong_fields(const rp_pic *pic, const rp_particle_op *op, const rp_tile *tile)
{
    /* In 1D, or with few particles, the gather costs no more than the search. */
    enum { POINTS_PER_PARTICLE = 8 };
    const rp_pic_model *model = pic->model;
    const rp_box points = points_around(pic, tile);
    if (model->plain_kernels || pic->applied || pic->mesh->grid.dims == 1 ||
        points.hi[0] - points.lo[0] < RP_LANES ||
        POINTS_PER_PARTICLE * rp_count_in_tile(&tile->particles[op->species]) < rp_box_volume(points))
        return true;
    const rp_layout *layout = &pic->mesh->layout;
    double squares[2] = {0.0, 0.0};
    for (int c = 0; c < 6; c++) {
        const double on_grid =
            c >= 3 && model->lacks_b
                ? 0.0
                : largest_in(layout, op->kick.fields + c * layout->component_stride + tile->first, points);
        const double largest = on_grid + fabs(model->applied.constant[c]);
        squares[c / 3] += largest * largest;
    }
    tile_search search = {pic, op, {sqrt(squares[0]), sqrt(squares[1])}, false};
    pic->kernels->visit(pic, tile, op->species, &(rp_kick){0}, search_block, &search);
    return search.has_found;
}
