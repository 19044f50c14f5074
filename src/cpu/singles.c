/* singles.c: showing a block in single precision to a visitor, as two blocks of doubles. */
#include "view.h"

#include "rapidity/physics/pic/rounding.h"

typedef float half_block __attribute__((vector_size(RP_LANES * sizeof(float))));
typedef uint32_t half_words __attribute__((vector_size(RP_LANES * sizeof(uint32_t))));

RP_HD rp_real widen(const float *half, int64_t word)
{
    return __builtin_convertvector(*(const half_block *)(half + word * RP_SINGLE_LANES), rp_real);
}

RP_HD rp_mask widen_bits(const void *half, int64_t word)
{
    half_words words;
    memcpy(&words, (const uint32_t *)half + word * RP_SINGLE_LANES, sizeof words);
    return __builtin_convertvector(words, rp_mask);
}

RP_HD rp_real widen_attribute(const float *half, int dims, int attribute)
{
    if (rp_is_rounded(dims, attribute))
        return widen(half, attribute);
    return (rp_real)(widen_bits(half, rp_high_word(dims, attribute)) << 32 |
                     widen_bits(half, rp_low_word(dims, attribute)));
}

RP_HD half_block narrow_momentum(rp_real u, double gain)
{
    const rp_real nearest = __builtin_convertvector(__builtin_convertvector(u, half_block), rp_real);
    return __builtin_convertvector(rp_round_without_bias(nearest, u - nearest, gain), half_block);
}

void rp_cpu_store_attribute(const rp_block_view *view, int dims, int attribute)
{
    float *half = view->stored;
    const rp_real values = view->attributes[attribute];
    for (unsigned lanes = rp_mask_bits(values != widen_attribute(half, dims, attribute)); lanes;
         lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        rp_put_single(half + lane, dims, attribute, values[lane]);
    }
}

/* Stores what any visitor may have changed: the momentum and the fractions. */
static void store_changes(const rp_tile_visit *visit, const rp_block_view *view)
{
    const int dims = visit->pic->mesh->grid.dims;
    RP_UNROLLED(c, 3)
        ((half_block *)view->stored)[(int64_t)2 * (RP_MOMENTUM + c)] =
            narrow_momentum(view->attributes[RP_MOMENTUM + c], visit->pic->model->rounding_gain);
    for (int axis = 0; axis < dims; axis++)
        rp_cpu_store_attribute(view, dims, RP_FRACTION + axis);
}

void rp_cpu_show_singles(const rp_tile_visit *visit, float *block, const int32_t *bins, unsigned live,
                         const float *fields)
{
    const int dims = visit->pic->mesh->grid.dims;
    const int count = rp_attributes_in(&visit->pic->model->species[visit->species], dims);
    rp_real attributes[count], gathered[6];
    for (int first = 0; live >> first; first += RP_LANES) {
        for (int attribute = 0; attribute < count; attribute++)
            attributes[attribute] = widen_attribute(block + first, dims, attribute);
        for (int c = 0; fields && c < 6; c++)
            gathered[c] = widen(fields + first, c);
        const rp_mask is_live = -((int64_t)(live >> first) >> rp_lane_numbers() & 1);
        rp_block_view view = {.tile = visit->tile,
                              .attributes = attributes,
                              .stored = block + first,
                              .bins = widen_bits(bins + first, 0),
                              .live = is_live,
                              .fields = gathered};
        rp_cpu_find_momenta(visit, 1, &view.attributes, gathered, &view.momentum);
        visit->visitor(&view, visit->context);
        store_changes(visit, &view);
    }
}
