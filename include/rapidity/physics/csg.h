/* csg.h: distances to a solid that is made of convex regions by union, intersection and complement.
 *
 * Every value here is negative inside and positive outside, so that a union is a minimum, an intersection a
 * maximum and a complement a change of sign. Its size is either a distance within which no surface lies, or
 * the place on a ray up to which the ray stays on its side. */
#pragma once
#include "rapidity/hierarchy.h"
#include "rapidity/physics/solids.h"

/* A ray is judged so far ahead, so that surfaces which coincide but for rounding count as one. */
#define RP_LOOK_AHEAD 1e-10
/* A ray at a smaller angle to a surface runs along it, and is inside if it is no further out than the skin.
 */
#define RP_PARALLEL 1e-12
#define RP_SKIN 1e-11
#define RP_LONGEST_RAY 1e5

typedef struct {
    rp_triple point, direction;
} rp_ray;

RP_HD double rp_inner(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

RP_HD rp_triple rp_plus(rp_triple point, double factor, const double vector[3])
{
    RP_UNROLLED(i, 3)
        point.at[i] += factor * vector[i];
    return point;
}

RP_HD rp_chord rp_common_chord(rp_chord first, rp_chord second)
{
    const rp_chord chord = {rp_greater(first.in, second.in), rp_lesser(first.out, second.out)};
    return chord;
}

RP_HD rp_chord rp_all_or_nothing(bool is_inside)
{
    const rp_chord chord = {is_inside ? -RP_FAR : RP_FAR, is_inside ? RP_FAR : -RP_FAR};
    return chord;
}

RP_HD rp_chord rp_slab_chord(double lo, double hi, double position, double direction)
{
    if (fabs(direction) < RP_PARALLEL)
        return rp_all_or_nothing(position > lo - RP_SKIN && position < hi + RP_SKIN);
    const double inverse = 1.0 / direction, a = (lo - position) * inverse, b = (hi - position) * inverse;
    const rp_chord chord = {rp_lesser(a, b), rp_greater(a, b)};
    return chord;
}

/* The roots of a t^2 + 2 b t + c, with the discriminant in a form that does not cancel far from the axis. Of
 * the two nappes, only that with a positive radius counts. */
RP_HD rp_chord rp_cone_chord(const rp_term *cone, rp_triple offset, rp_triple direction)
{
    const double z = rp_inner(offset.at, cone->axis), rise = rp_inner(direction.at, cone->axis);
    const rp_triple p = rp_plus(offset, -z, cone->axis), d = rp_plus(direction, -rise, cone->axis);
    const double radius = cone->radius + cone->slope * z, growth = cone->slope * rise;
    const double across = rp_inner(d.at, d.at), away = rp_inner(p.at, p.at);
    if (across + growth * growth < RP_PARALLEL * RP_PARALLEL)
        return rp_all_or_nothing(sqrt(away) < radius + RP_SKIN);
    double discriminant = 0.0;
    RP_UNROLLED(i, 3) {
        const double reach = radius * d.at[i] - growth * p.at[i],
                     miss = p.at[(i + 1) % 3] * d.at[(i + 2) % 3] - p.at[(i + 2) % 3] * d.at[(i + 1) % 3];
        discriminant += reach * reach - miss * miss;
    }
    const double a = across - growth * growth, b = rp_inner(p.at, d.at) - radius * growth;
    if (a >= 0.0 && discriminant <= 0.0)
        return rp_all_or_nothing(false);
    const double q = -(b + copysign(sqrt(rp_greater(discriminant, 0.0)), b));
    const double first = q / (a != 0.0 ? a : 1e-60), second = q != 0.0 ? (away - radius * radius) / q : 0.0;
    const rp_chord roots = {rp_lesser(first, second), rp_greater(first, second)};
    if (a >= 0.0)
        return radius + 0.5 * growth * (first + second) > 0.0 ? roots : rp_all_or_nothing(false);
    const rp_chord open = {growth > 0.0 ? roots.out : -RP_FAR, growth > 0.0 ? RP_FAR : roots.in};
    return open;
}

RP_HD rp_chord rp_ball_chord(double radius, rp_triple offset, rp_triple direction)
{
    const double middle = -rp_inner(offset.at, direction.at);
    const rp_triple nearest = rp_plus(offset, middle, direction.at);
    const double room = radius * radius - rp_inner(nearest.at, nearest.at);
    if (room <= 0.0)
        return rp_all_or_nothing(false);
    const rp_chord chord = {middle - sqrt(room), middle + sqrt(room)};
    return chord;
}

/* It gives up once nothing of the chord lies beyond `from`. */
RP_HD rp_chord rp_region_chord(const rp_term *region, const rp_ray *ray, double from)
{
    rp_chord chord = rp_all_or_nothing(true);
    for (const rp_term *term = region; term < region + region->run; term++) {
        const rp_triple offset = rp_plus(ray->point, -1.0, term->origin);
        if (term->kind == RP_SLAB)
            chord = rp_common_chord(chord, rp_slab_chord(term->lo, term->hi, rp_inner(offset.at, term->axis),
                                                         rp_inner(ray->direction.at, term->axis)));
        else
            chord = rp_common_chord(chord, term->kind == RP_CONE
                                               ? rp_cone_chord(term, offset, ray->direction)
                                               : rp_ball_chord(term->radius, offset, ray->direction));
        if (chord.out <= rp_greater(chord.in, from))
            return rp_all_or_nothing(false);
    }
    return chord;
}

RP_HD double rp_outside_region_by(const rp_term *region, rp_triple point)
{
    double most = -RP_FAR;
    for (const rp_term *term = region; term < region + region->run; term++) {
        const rp_triple offset = rp_plus(point, -1.0, term->origin);
        const double z = rp_inner(offset.at, term->axis);
        if (term->kind == RP_SLAB) {
            most = rp_greater(most, rp_greater(term->lo - z, z - term->hi));
            continue;
        }
        const rp_triple across = rp_plus(offset, -z, term->axis); /* a ball's axis is zero */
        const double gap = sqrt(rp_inner(across.at, across.at)) - term->radius - term->slope * z;
        most = rp_greater(most, term->slope == 0.0 ? gap : gap / sqrt(1.0 + term->slope * term->slope));
    }
    return most;
}

/* Runs a solid's program: at the place `along` on the ray if that is positive, and otherwise for the distance
 * from the ray's point. */
RP_HD_OUTLINED double rp_run_solid(const rp_term *terms, int count, const rp_ray *ray, double along)
{
    double stack[RP_SOLID_STACK], top = RP_FAR;
    int height = 0;
    for (const rp_term *term = terms; term < terms + count; term += term->run) {
        if (term->kind == RP_INVERT) {
            top = -top;
        } else if (term->kind > RP_BALL) {
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a program pushes before it pops. */
            const double other = stack[--height];
            top = term->kind == RP_UNITE ? rp_lesser(top, other) : rp_greater(top, other);
        } else if (along > 0.0) {
            const rp_chord chord = rp_region_chord(term, ray, along);
            stack[height++] = top;
            top = chord.in > along ? chord.in : -chord.out;
        } else {
            stack[height++] = top;
            top = rp_outside_region_by(term, ray->point);
        }
    }
    return top;
}

RP_HD double rp_outside_bounds_by(const rp_bounds *bounds, rp_triple point)
{
    double most = -RP_FAR;
    RP_UNROLLED(i, 3)
        most = rp_greater(most, rp_greater(bounds->lo[i] - point.at[i], point.at[i] - bounds->hi[i]));
    return most;
}

/* Negative inside. No surface is nearer than its size. */
RP_HD double rp_outside_body_by(const rp_term *terms, const rp_body *body, rp_triple point)
{
    if (body->is_box)
        return rp_outside_bounds_by(&body->bounds, point);
    const rp_ray ray = {point, {{0.0, 0.0, 0.0}}};
    return rp_run_solid(terms + body->first_term, body->term_count, &ray, 0.0);
}

RP_HD rp_chord rp_bounds_chord(const rp_bounds *bounds, const rp_ray *ray)
{
    rp_chord chord = rp_all_or_nothing(true);
    RP_UNROLLED(i, 3)
        chord = rp_common_chord(
            chord, rp_slab_chord(bounds->lo[i], bounds->hi[i], ray->point.at[i], ray->direction.at[i]));
    return chord;
}

/* How far a ray goes until it is inside a body, or outside if not `is_entering`: 0 if it is so already, and
 * more than `reach` if it does not get there within that. */
RP_HD_OUTLINED double rp_distance_to_cross(const rp_term *terms, const rp_body *body, const rp_ray *ray,
                                           bool is_entering, double reach)
{
    const rp_term *first = terms + body->first_term;
    if (body->is_box || first->run == body->term_count) {
        const rp_chord chord =
            body->is_box ? rp_bounds_chord(&body->bounds, ray) : rp_region_chord(first, ray, 0.0);
        const double in = chord.in > RP_LOOK_AHEAD ? chord.in : 0.0;
        const bool is_hit = chord.out > in + RP_LOOK_AHEAD;
        if (is_entering)
            return is_hit ? in : RP_FAR;
        return is_hit && in == 0.0 ? chord.out : 0.0;
    }
    for (double distance = 0.0; distance <= rp_lesser(reach, RP_LONGEST_RAY);) {
        const double side = rp_run_solid(first, body->term_count, ray, distance + RP_LOOK_AHEAD);
        if ((side < 0.0) == is_entering)
            return distance;
        distance = fabs(side);
    }
    return RP_FAR;
}
