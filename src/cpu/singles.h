/* singles.h: how a particle is stored in single precision.
 *
 * Its momentum and fractions are floats. Its weight, id and further attributes keep all their bits, as two
 * words each, since they span any range. Word w of a particle is at [w * RP_SINGLE_LANES]. */
#pragma once
#include "rapidity/pic.h"
#include "rapidity/pic_sizes.h"

RP_HD bool rp_is_rounded(int dims, int attribute)
{
    return attribute < RP_WEIGHT || (attribute >= RP_FRACTION && attribute < RP_FRACTION + dims);
}

/* The momentum, weight, id and fractions keep their indices, so that kernels find them alike in both
 * precisions. */
RP_HD int64_t rp_high_word(int dims, int attribute)
{
    return attribute < RP_FRACTION + dims ? attribute : rp_single_words(dims, attribute);
}

RP_HD int64_t rp_low_word(int dims, int attribute)
{
    return attribute < RP_FRACTION ? RP_FRACTION + dims + attribute - RP_WEIGHT
                                   : rp_high_word(dims, attribute) + 1;
}

RP_HD double rp_get_single(const float *particle, int dims, int attribute)
{
    if (rp_is_rounded(dims, attribute))
        return particle[(int64_t)attribute * RP_SINGLE_LANES];
    uint32_t high = 0, low = 0;
    memcpy(&high, &particle[rp_high_word(dims, attribute) * RP_SINGLE_LANES], sizeof high);
    memcpy(&low, &particle[rp_low_word(dims, attribute) * RP_SINGLE_LANES], sizeof low);
    const uint64_t bits = (uint64_t)high << 32 | low;
    double value = 0.0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds a fraction to a float, but never up to 1/2 or 1, where the next cell or a wall begins. */
RP_HD float rp_round_fraction(double fraction)
{
    const float rounded = (float)fraction;
    return rounded > fraction && (rounded == 0.5F || rounded == 1.0F) ? rounded * 0x0.ffffffp0F : rounded;
}

RP_HD void rp_put_single(float *particle, int dims, int attribute, double value)
{
    if (rp_is_rounded(dims, attribute)) {
        particle[(int64_t)attribute * RP_SINGLE_LANES] =
            attribute < RP_WEIGHT ? (float)value : rp_round_fraction(value);
        return;
    }
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t high = (uint32_t)(bits >> 32), low = (uint32_t)bits;
    memcpy(&particle[rp_high_word(dims, attribute) * RP_SINGLE_LANES], &high, sizeof high);
    memcpy(&particle[rp_low_word(dims, attribute) * RP_SINGLE_LANES], &low, sizeof low);
}
