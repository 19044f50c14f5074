/* solids.h: distances to a convex solid, in the frame of its volume. */
#pragma once
#include "rapidity/math/vec3.h"
#include "rapidity/transport.h"

typedef struct {
    double at[3];
} rp_triple;

RP_HD rp_triple rp_triple_of(const double vector[3])
{
    const rp_triple triple = {{vector[0], vector[1], vector[2]}};
    return triple;
}

RP_HD double rp_between(double low, double high, double share)
{
    return low + share * (high - low);
}

RP_HD rp_triple rp_local_direction(const rp_volume *volume, const double vector[3])
{
    rp_triple local = {{vector[0], vector[1], vector[2]}};
    if (volume->is_turned)
        RP_UNROLLED(i, 3)
            local.at[i] = volume->axes[i][0] * vector[0] + volume->axes[i][1] * vector[1] +
                          volume->axes[i][2] * vector[2];
    return local;
}

RP_HD rp_triple rp_local_point(const rp_volume *volume, const double position[3])
{
    const double offset[3] = {position[0] - volume->centre[0], position[1] - volume->centre[1],
                              position[2] - volume->centre[2]};
    return rp_local_direction(volume, offset);
}

/* The signed distance to the surface: negative and exact inside, a lower bound outside. It is convex. */
RP_HD double rp_outside_by(const rp_volume *volume, rp_triple point)
{
    const double *p = point.at, *half = volume->half, along = fabs(p[2]) - half[2];
    if (volume->solid == RP_SPHERE)
        return sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]) - half[0];
    if (volume->solid == RP_TUBE)
        return rp_greater(sqrt(p[0] * p[0] + p[1] * p[1]) - half[0], along);
    return rp_greater(rp_greater(fabs(p[0]) - half[0], fabs(p[1]) - half[1]), along);
}

/* The part of a line that lies in a solid. It is empty if `in` exceeds `out`. */
typedef struct {
    double in, out;
} rp_chord;

/* The distance to whichever of two parallel planes lies ahead. */
RP_HD double rp_distance_ahead(double lo, double hi, double position, double direction)
{
    if (fabs(direction) <= 1e-100)
        return RP_FAR;
    const double inverse = 1.0 / direction;
    return rp_greater((lo - position) * inverse, (hi - position) * inverse);
}

RP_HD rp_chord rp_clip_to_slab(rp_chord chord, double half, double position, double direction)
{
    if (fabs(direction) <= 1e-100) {
        chord.out = fabs(position) < half ? chord.out : -RP_FAR;
        return chord;
    }
    const double inverse = 1.0 / direction, middle = -position * inverse, reach = half * fabs(inverse);
    chord.in = rp_greater(chord.in, middle - reach);
    chord.out = rp_lesser(chord.out, middle + reach);
    return chord;
}

RP_HD rp_chord rp_chord_of(const rp_volume *volume, rp_triple point, rp_triple direction)
{
    const double *p = point.at, *d = direction.at;
    rp_chord chord = {-RP_FAR, RP_FAR};
    if (volume->solid == RP_SPHERE || volume->solid == RP_TUBE) {
        const double z = volume->solid == RP_SPHERE, square = d[0] * d[0] + d[1] * d[1] + z * d[2] * d[2];
        const double middle = square > 1e-100 ? -(p[0] * d[0] + p[1] * d[1] + z * p[2] * d[2]) / square : 0.0;
        const double x = p[0] + middle * d[0], y = p[1] + middle * d[1], depth = z * (p[2] + middle * d[2]);
        const double room = volume->half[0] * volume->half[0] - x * x - y * y - depth * depth;
        const double reach = room <= 0.0 ? -RP_FAR : square > 1e-100 ? sqrt(room / square) : RP_FAR;
        chord.in = middle - reach;
        chord.out = middle + reach;
    } else {
        RP_UNROLLED(i, 2)
            chord = rp_clip_to_slab(chord, volume->half[i], p[i], d[i]);
    }
    return volume->solid == RP_SPHERE ? chord : rp_clip_to_slab(chord, volume->half[2], p[2], d[2]);
}

/* 2 axis + side of the face on which a point lies. The round side of a tube or sphere counts as 0. */
RP_HD int rp_face_at(const rp_volume *volume, rp_triple point)
{
    const double *p = point.at, outside = rp_outside_by(volume, point);
    if (volume->solid != RP_SPHERE && fabs(p[2]) - volume->half[2] >= outside)
        return 4 + (p[2] > 0.0);
    if (volume->solid == RP_SPHERE || volume->solid == RP_TUBE)
        return 0;
    return fabs(p[1]) - volume->half[1] >= outside ? 2 + (p[1] > 0.0) : p[0] > 0.0;
}
