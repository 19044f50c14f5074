/* simd_doubles.h: what only vectors of doubles need. simd.h includes it. */
#pragma once

/* to[i] += from[i], touching nothing past `count`: another thread may be writing there. */
RP_HD void rp_add_doubles(double *restrict to, const double *restrict from, int count)
{
    int i = 0;
    for (; i + RP_LANES <= count; i += RP_LANES)
        *(rp_unaligned *)(to + i) += *(const rp_unaligned *)(from + i);
#if RP_LANES == 8
    const __mmask8 rest = (__mmask8)((1U << (count - i)) - 1);
    _mm512_mask_storeu_pd(to + i, rest,
                          _mm512_maskz_loadu_pd(rest, to + i) + _mm512_maskz_loadu_pd(rest, from + i));
#else
    for (; i < count; i++)
        to[i] += from[i];
#endif
}

RP_HD rp_real rp_load_lanes(const double *from)
{
    return *(const rp_unaligned *)from;
}

/* Stores only the first `lanes` lanes, or all of them if `lanes` is larger than the vector. */
RP_HD void rp_store_lanes(double *to, rp_real value, int lanes)
{
    if (__builtin_expect(lanes >= RP_LANES, true))
        *(rp_unaligned *)to = value;
    else
#if RP_LANES == 8
        _mm512_mask_storeu_pd(to, (__mmask8)((1U << (lanes > 0 ? lanes : 0)) - 1), value);
#else
        RP_UNROLLED(lane, RP_LANES - 1)
            if (lane < lanes)
                to[lane] = value[lane];
#endif
}

typedef float rp_floats __attribute__((vector_size(RP_LANES * sizeof(float)), aligned(sizeof(float))));

RP_HD rp_mask rp_not(rp_mask mask)
{
    return ~mask;
}

RP_HD bool rp_any(rp_mask mask)
{
    return rp_mask_bits(mask) != 0;
}

RP_HD rp_real rp_load_floats(const float *from)
{
#ifdef RP_INTRINSIC /* gcc 12 would convert the halves apart */
    return RP_INTRINSIC(cvtps_pd)(*(const rp_floats *)from);
#else
    return __builtin_convertvector(*(const rp_floats *)from, rp_real);
#endif
}

RP_HD void rp_store_floats(float *to, rp_real values)
{
    *(rp_floats *)to = __builtin_convertvector(values, rp_floats);
}

RP_HD double rp_least_lane(rp_real values)
{
#if RP_LANES == 8
    return _mm512_reduce_min_pd(values);
#else
    double least = values[0];
    RP_UNROLLED(lane, RP_LANES)
        least = values[lane] < least ? values[lane] : least;
    return least;
#endif
}

RP_HD rp_real rp_magnitude(rp_real value)
{
    return (rp_real)((rp_mask)value & INT64_MAX);
}

RP_HD rp_real rp_sign(rp_real value)
{
    return (rp_real)(((rp_mask)value & INT64_MIN) | (rp_mask)rp_splat(1.0));
}
