/* precision.h: where a kernel's numbers meet those that are always double: weights and the grid. */
#pragma once
#include "variant.h"

#ifdef RP_SINGLE
/* Deposits are summed in units of this, so that those of the thinnest plasma are within a float's range. */
static const double deposit_unit = 0x1p-50;

typedef double wide_real __attribute__((vector_size(RP_LANES * sizeof(double))));

/* Joins the two words in which singles.h stores an attribute. */
RP_HD void find_exact(const rp_real *block, int attribute, wide_real *values)
{
    typedef uint32_t words __attribute__((vector_size(sizeof(rp_real))));
    typedef uint64_t wide_words __attribute__((vector_size(sizeof(wide_real))));
    *values =
        (wide_real)(__builtin_convertvector((words)block[rp_high_word(DIMS, attribute)], wide_words) << 32 |
                    __builtin_convertvector((words)block[rp_low_word(DIMS, attribute)], wide_words));
}

/* `scale` times an attribute that is neither momentum nor fraction. */
RP_HD rp_real scaled_attribute(double scale, const rp_real *block, int attribute)
{
    wide_real values;
    find_exact(block, attribute, &values);
    return __builtin_convertvector(scale * values, rp_real);
}

RP_HD rp_real load_from_grid(const double *from)
{
    wide_real values;
    memcpy(&values, from, sizeof values);
    return __builtin_convertvector(values, rp_real);
}

/* Adds a row of sums to the grid. It touches nothing past `count`, where another thread may be writing. */
RP_HD void add_to_grid(double *restrict to, const float *restrict from, int count)
{
    int i = 0;
    for (; i + QUAD <= count; i += QUAD)
        *(field_quad *)(to + i) +=
            deposit_unit * __builtin_convertvector(*(const quad *)(from + i), field_quad);
    for (; i < count; i++)
        to[i] += deposit_unit * from[i];
}
#else
static const double deposit_unit = 1.0;

RP_HD rp_real scaled_attribute(double scale, const rp_real *block, int attribute)
{
    return scale * block[attribute];
}

RP_HD rp_real load_from_grid(const double *from)
{
    return rp_load_lanes(from);
}

RP_HD void add_to_grid(double *restrict to, const double *restrict from, int count)
{
    if (!__builtin_constant_p(count)) {
        rp_add_doubles(to, from, count);
        return;
    }
    /* A masked vector would touch the next cache line too. */
    const int whole = count / RP_LANES * RP_LANES, in_quads = whole + (count - whole) / QUAD * QUAD;
    RP_UNROLLED(v, count / RP_LANES)
        ((rp_unaligned *)to)[v] += ((const rp_unaligned *)from)[v];
    if (in_quads > whole)
        *(field_quad *)(to + whole) += *(const field_quad *)(from + whole);
    RP_UNROLLED(i, count - in_quads)
        to[in_quads + i] += from[in_quads + i];
}
#endif

/* What the particles of a block deposit, if a particle of unit weight and charge state deposits `scale`. */
RP_HD rp_real charge_of(const rp_pic_species *species, double scale, const rp_real *block)
{
    const rp_real charge = scaled_attribute(scale / deposit_unit, block, RP_WEIGHT);
    return species->charge_attribute ? charge * scaled_attribute(1.0, block, species->charge_attribute)
                                     : charge;
}
