/* csg.h: distances to a solid that is made of convex regions by union, intersection and complement.
 *
 * Every value here is negative inside and positive outside, so that a union is a minimum, an intersection a
 * maximum and a complement a change of sign. A value's magnitude is either a safety distance, or the distance
 * along a ray up to which the ray stays on the same side. */
#pragma once
#include "rapidity/hierarchy.h"
#include "rapidity/math/real.h"
#include "rapidity/physics/transport/solids.h"

/* A ray is classified this far ahead, so that surfaces which differ by round-off count as one. */
#define RP_LOOK_AHEAD 1e-10
/* A ray at a smaller angle to a surface runs along it, and is inside if it is within RP_SKIN of it. */
#define RP_PARALLEL 1e-12
#define RP_SKIN 1e-11
#define RP_LONGEST_RAY 1e5

typedef struct {
    rp_triple point, direction;
} rp_ray;

RP_HD rp_triple rp_offset_point(rp_triple point, double factor, const double vector[3])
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

/* The chords through as many slabs as there are lanes. */
typedef struct {
    rp_real in, out;
} rp_chords;

RP_HD rp_chords rp_slab_chords(rp_real lo, rp_real hi, rp_real position, rp_real direction)
{
    const rp_mask is_parallel = rp_magnitude(direction) < RP_PARALLEL;
    const rp_real all =
        rp_select((position > lo - RP_SKIN) & (position < hi + RP_SKIN), rp_splat(RP_FAR), rp_splat(-RP_FAR));
    const rp_real inverse = 1.0 / direction, a = (lo - position) * inverse, b = (hi - position) * inverse;
    const rp_chords chords = {rp_select(is_parallel, -all, rp_smaller(a, b)),
                              rp_select(is_parallel, all, rp_larger(a, b))};
    return chords;
}

RP_HD rp_chord rp_slab_chord(double lo, double hi, double position, double direction)
{
    const rp_chords chords =
        rp_slab_chords(rp_splat(lo), rp_splat(hi), rp_splat(position), rp_splat(direction));
    const rp_chord chord = {RP_LANE(chords.in, 0), RP_LANE(chords.out, 0)};
    return chord;
}

/* A vector's components along the axes of the slabs from `first` on. */
RP_HD rp_real rp_along_slabs(const rp_polyhedron *polyhedron, int first, rp_triple vector)
{
    return rp_load_lanes(polyhedron->axes[0] + first) * vector.at[0] +
           rp_load_lanes(polyhedron->axes[1] + first) * vector.at[1] +
           rp_load_lanes(polyhedron->axes[2] + first) * vector.at[2];
}

/* Loops over the first `count` of RP_WIDTH slabs or boxes, a vector at a time. */
#define RP_EACH_VECTOR(first, count)                                                                         \
    for (int(first) = 0; (first) < (RP_LANES < RP_WIDTH ? (count) : 1); (first) += RP_LANES)

RP_HD rp_chord rp_polyhedron_chord(const rp_polyhedron *polyhedron, int count, const rp_ray *ray)
{
    rp_chords all = {rp_splat(-RP_FAR), rp_splat(RP_FAR)};
    RP_EACH_VECTOR(first, count) {
        const rp_chords own = rp_slab_chords(
            rp_load_lanes(polyhedron->lo + first), rp_load_lanes(polyhedron->hi + first),
            rp_along_slabs(polyhedron, first, ray->point), rp_along_slabs(polyhedron, first, ray->direction));
        all.in = rp_larger(all.in, own.in);
        all.out = rp_smaller(all.out, own.out);
    }
    const rp_chord chord = {-rp_least_lane(-all.in), rp_least_lane(all.out)};
    return chord;
}

RP_HD double rp_outside_polyhedron_by(const rp_polyhedron *polyhedron, int count, rp_triple point)
{
    rp_real depth = rp_splat(RP_FAR);
    RP_EACH_VECTOR(first, count) {
        const rp_real position = rp_along_slabs(polyhedron, first, point);
        depth = rp_smaller(depth, rp_smaller(position - rp_load_lanes(polyhedron->lo + first),
                                             rp_load_lanes(polyhedron->hi + first) - position));
    }
    return -rp_least_lane(depth);
}

/* The roots of a t^2 + 2 b t + c, with the discriminant in a form that does not cancel far from the axis. Of
 * the two nappes, only that with a positive radius counts. */
RP_HD rp_chord rp_cone_chord(const rp_term *cone, rp_triple offset, rp_triple direction)
{
    const double z = rp_dot3(offset.at, cone->axis), rise = rp_dot3(direction.at, cone->axis);
    const rp_triple p = rp_offset_point(offset, -z, cone->axis),
                    d = rp_offset_point(direction, -rise, cone->axis);
    const double radius = cone->radius + cone->slope * z, growth = cone->slope * rise;
    const double across = rp_dot3(d.at, d.at), away = rp_dot3(p.at, p.at);
    if (across + growth * growth < RP_PARALLEL * RP_PARALLEL)
        return rp_all_or_nothing(sqrt(away) < radius + RP_SKIN);
    double discriminant = 0.0;
    RP_UNROLLED(i, 3) {
        const double reach = radius * d.at[i] - growth * p.at[i],
                     miss = p.at[(i + 1) % 3] * d.at[(i + 2) % 3] - p.at[(i + 2) % 3] * d.at[(i + 1) % 3];
        discriminant += reach * reach - miss * miss;
    }
    const double a = across - growth * growth, b = rp_dot3(p.at, d.at) - radius * growth;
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
    const double middle = -rp_dot3(offset.at, direction.at);
    const rp_triple nearest = rp_offset_point(offset, middle, direction.at);
    const double room = radius * radius - rp_dot3(nearest.at, nearest.at);
    if (room <= 0.0)
        return rp_all_or_nothing(false);
    const rp_chord chord = {middle - sqrt(room), middle + sqrt(room)};
    return chord;
}

/* A ray's chord through a convex region. It is returned as empty once nothing of it lies beyond `from`. */
RP_HD rp_chord rp_region_chord(const rp_term *region, const rp_ray *ray, double from)
{
    rp_chord chord = rp_all_or_nothing(true);
    for (const rp_term *term = region; term < region + region->run; term++) {
        const rp_triple offset = rp_offset_point(ray->point, -1.0, term->origin);
        if (term->kind == RP_SLAB)
            chord = rp_common_chord(chord, rp_slab_chord(term->lo, term->hi, rp_dot3(offset.at, term->axis),
                                                         rp_dot3(ray->direction.at, term->axis)));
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
        const rp_triple offset = rp_offset_point(point, -1.0, term->origin);
        const double z = rp_dot3(offset.at, term->axis);
        if (term->kind == RP_SLAB) {
            most = rp_greater(most, rp_greater(term->lo - z, z - term->hi));
            continue;
        }
        const rp_triple across = rp_offset_point(offset, -z, term->axis); /* a ball's axis is zero */
        const double gap = sqrt(rp_dot3(across.at, across.at)) - term->radius - term->slope * z;
        most = rp_greater(most, term->slope == 0.0 ? gap : gap / sqrt(1.0 + term->slope * term->slope));
    }
    return most;
}

/* Evaluates a solid's expression: at the distance `along` on the ray if that is positive, and otherwise as
 * the signed safety of the ray's starting point. */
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

/* The signed safety of a point: negative inside the body, and no surface is nearer than its magnitude. */
RP_HD double rp_outside_body_by(const rp_hierarchy *hierarchy, const rp_body *body, rp_triple point)
{
    if (body->polyhedron >= 0)
        return rp_outside_polyhedron_by(&hierarchy->polyhedra[body->polyhedron], body->term_count, point);
    const rp_ray ray = {point, {{0.0, 0.0, 0.0}}};
    return rp_run_solid(hierarchy->terms + body->first_term, body->term_count, &ray, 0.0);
}

RP_HD double rp_distance_on_chord(rp_chord chord, bool is_entering)
{
    const double in = chord.in > RP_LOOK_AHEAD ? chord.in : 0.0;
    const bool is_hit = chord.out > in + RP_LOOK_AHEAD;
    if (is_entering)
        return is_hit ? in : RP_FAR;
    return is_hit && in == 0.0 ? chord.out : 0.0;
}

RP_HD_OUTLINED double rp_distance_by_terms(const rp_term *terms, int count, const rp_ray *ray,
                                           bool is_entering, double reach)
{
    if (terms->run == count)
        return rp_distance_on_chord(rp_region_chord(terms, ray, 0.0), is_entering);
    for (double distance = 0.0; distance <= rp_lesser(reach, RP_LONGEST_RAY);) {
        const double side = rp_run_solid(terms, count, ray, distance + RP_LOOK_AHEAD);
        if ((side < 0.0) == is_entering)
            return distance;
        distance = fabs(side);
    }
    return RP_FAR;
}

/* How far a ray goes until it is inside a body, or outside if not `is_entering`: 0 if it is so already, and
 * more than `reach` if it does not get there within that. */
RP_HD double rp_distance_to_cross(const rp_hierarchy *hierarchy, const rp_body *body, const rp_ray *ray,
                                  bool is_entering, double reach)
{
    if (body->polyhedron >= 0)
        return rp_distance_on_chord(
            rp_polyhedron_chord(&hierarchy->polyhedra[body->polyhedron], body->term_count, ray), is_entering);
    const rp_ray own = *ray; /* a copy lets the caller's ray stay in registers */
    return rp_distance_by_terms(hierarchy->terms + body->first_term, body->term_count, &own, is_entering,
                                reach);
}
