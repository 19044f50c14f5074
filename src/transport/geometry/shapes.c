/* shapes.c: solids as CSG expressions of slabs, cones and balls. */
#include "shapes.h"

#include <stdlib.h>
#include <string.h>

static const double least_angle = 1e-9, flatness = 1e-7;
static const rp_bounds everywhere = {{-RP_FAR, -RP_FAR, -RP_FAR}, {RP_FAR, RP_FAR, RP_FAR}};

const rp_frame rp_same_frame = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

rp_triple rp_outer_vector(const rp_frame *frame, const double vector[3])
{
    rp_triple outer = {{0.0, 0.0, 0.0}};
    for (int i = 0; i < 3; i++)
        outer = rp_offset_point(outer, vector[i], frame->axes[i]);
    return outer;
}

rp_triple rp_outer_point(const rp_frame *frame, const double point[3])
{
    return rp_offset_point(rp_outer_vector(frame, point), 1.0, frame->origin);
}

rp_frame rp_outer_frame(const rp_frame *frame, const rp_frame *inner)
{
    rp_frame outer;
    memcpy(outer.origin, rp_outer_point(frame, inner->origin).at, sizeof outer.origin);
    for (int i = 0; i < 3; i++)
        memcpy(outer.axes[i], rp_outer_vector(frame, inner->axes[i]).at, sizeof outer.axes[i]);
    return outer;
}

rp_bounds rp_outer_bounds(const rp_frame *frame, const rp_bounds *bounds)
{
    rp_bounds outer;
    for (int i = 0; i < 3; i++) {
        outer.lo[i] = outer.hi[i] = frame->origin[i];
        for (int j = 0; j < 3; j++) {
            const double a = bounds->lo[j] * frame->axes[j][i], b = bounds->hi[j] * frame->axes[j][i];
            outer.lo[i] += fmin(a, b);
            outer.hi[i] += fmax(a, b);
        }
    }
    return outer;
}

rp_bounds rp_unite_bounds(rp_bounds first, rp_bounds second)
{
    for (int i = 0; i < 3; i++) {
        first.lo[i] = fmin(first.lo[i], second.lo[i]);
        first.hi[i] = fmax(first.hi[i], second.hi[i]);
    }
    return first;
}

static rp_bounds intersect_bounds(rp_bounds first, rp_bounds second)
{
    for (int i = 0; i < 3; i++) {
        first.lo[i] = fmax(first.lo[i], second.lo[i]);
        first.hi[i] = fmax(fmin(first.hi[i], second.hi[i]), first.lo[i]);
    }
    return first;
}

rp_frame rp_turned_frame(int axis, double angle)
{
    const int a = (axis + 1) % 3, b = (axis + 2) % 3;
    rp_frame frame = rp_same_frame;
    frame.axes[a][a] = frame.axes[b][b] = cos(angle);
    frame.axes[a][b] = sin(angle);
    frame.axes[b][a] = -sin(angle);
    return frame;
}

static void append(rp_csg_shape *shape, const rp_term *terms, int count)
{
    if (!terms || shape->count + count > RP_MOST_SOLID_TERMS) {
        free(shape->terms);
        shape->terms = NULL;
        shape->count = RP_MOST_SOLID_TERMS + 1;
        return;
    }
    shape->terms = rp_reallocate(shape->terms, shape->count + count, sizeof *terms);
    memcpy(shape->terms + shape->count, terms, (size_t)count * sizeof *terms);
    shape->count += count;
}

static rp_csg_shape region(rp_term term)
{
    rp_csg_shape shape = {.depth = 1, .bounds = everywhere};
    term.run = 1;
    append(&shape, &term, 1);
    return shape;
}

static rp_csg_shape slab(int axis, double lo, double hi)
{
    rp_csg_shape shape =
        region((rp_term){RP_SLAB, .axis = {axis == 0, axis == 1, axis == 2}, .lo = lo, .hi = hi});
    shape.bounds.lo[axis] = lo;
    shape.bounds.hi[axis] = hi;
    return shape;
}

static rp_csg_shape half_space(rp_triple point, rp_triple outward)
{
    const double *p = point.at, *n = outward.at, length = sqrt(rp_dot3(n, n));
    return region((rp_term){RP_SLAB, .origin = {p[0], p[1], p[2]},
                            .axis = {n[0] / length, n[1] / length, n[2] / length}, .lo = -RP_FAR});
}

static bool is_convex(const rp_csg_shape *shape)
{
    return shape->terms && shape->terms[0].run == shape->count;
}

/* The deeper operand comes first, so that the stack grows only with the logarithm of the terms. */
static rp_csg_shape combine(rp_csg_shape first, rp_csg_shape second, rp_term_kind operation, rp_bounds bounds)
{
    const rp_csg_shape deep = first.depth >= second.depth ? first : second,
                       shallow = first.depth >= second.depth ? second : first;
    const bool is_one_region = operation == RP_INTERSECT && is_convex(&first) && is_convex(&second);
    rp_csg_shape both = {deep.terms, deep.count,
                         is_one_region ? 1 : (int)rp_max(deep.depth, shallow.depth + 1), .bounds = bounds};
    append(&both, shallow.terms, shallow.count);
    free(shallow.terms);
    if (!is_one_region)
        append(&both, &(rp_term){operation, .run = 1}, 1);
    else if (both.terms)
        both.terms[0].run = both.count;
    return both;
}

rp_csg_shape rp_unite_shapes(rp_csg_shape first, rp_csg_shape second)
{
    return combine(first, second, RP_UNITE, rp_unite_bounds(first.bounds, second.bounds));
}

rp_csg_shape rp_intersect_shapes(rp_csg_shape first, rp_csg_shape second)
{
    return combine(first, second, RP_INTERSECT, intersect_bounds(first.bounds, second.bounds));
}

static rp_csg_shape invert(rp_csg_shape shape)
{
    append(&shape, &(rp_term){RP_INVERT, .run = 1}, 1);
    shape.bounds = everywhere;
    return shape;
}

rp_csg_shape rp_subtract_shapes(rp_csg_shape first, rp_csg_shape second)
{
    return rp_intersect_shapes(first, invert(second));
}

rp_csg_shape rp_copy_shape(const rp_csg_shape *shape)
{
    rp_csg_shape copy = *shape;
    copy.terms = NULL;
    copy.count = 0;
    append(&copy, shape->terms, shape->count);
    return copy;
}

rp_csg_shape rp_move_shape(rp_csg_shape shape, const rp_frame *frame)
{
    for (int i = 0; shape.terms && i < shape.count; i++) {
        rp_term *term = &shape.terms[i];
        memcpy(term->origin, rp_outer_point(frame, term->origin).at, sizeof term->origin);
        memcpy(term->axis, rp_outer_vector(frame, term->axis).at, sizeof term->axis);
    }
    return (rp_csg_shape){shape.terms, shape.count, shape.depth,
                          .bounds = rp_outer_bounds(frame, &shape.bounds)};
}

rp_csg_shape rp_box_shape(rp_bounds bounds)
{
    rp_csg_shape box = slab(0, bounds.lo[0], bounds.hi[0]);
    for (int i = 1; i < 3; i++)
        box = rp_intersect_shapes(box, slab(i, bounds.lo[i], bounds.hi[i]));
    box.is_prism[0] = box.is_prism[1] = box.is_prism[2] = true;
    return box;
}

/* The normal comes from the diagonals, which serves a face with a side of no length too. */
static bool add_face(const rp_triple corners[8], int axis, int side, rp_csg_shape *shape)
{
    const int base = side << axis, a = 1 << (axis + 1) % 3, b = 1 << (axis + 2) % 3;
    const int own[4] = {base, base + a, base + b, base + a + b};
    const rp_triple u = rp_offset_point(corners[own[3]], -1.0, corners[own[0]].at),
                    v = rp_offset_point(corners[own[2]], -1.0, corners[own[1]].at);
    rp_triple normal, centre = {{0.0, 0.0, 0.0}};
    for (int i = 0; i < 3; i++)
        normal.at[i] = (side ? 1.0 : -1.0) *
                       (u.at[(i + 1) % 3] * v.at[(i + 2) % 3] - u.at[(i + 2) % 3] * v.at[(i + 1) % 3]);
    for (int i = 0; i < 4; i++)
        centre = rp_offset_point(centre, 0.25, corners[own[i]].at);
    const double area = sqrt(rp_dot3(normal.at, normal.at));
    if (!(fabs(rp_dot3(rp_offset_point(corners[base], -1.0, centre.at).at, normal.at)) < flatness * area))
        return false;
    *shape = rp_intersect_shapes(*shape, half_space(centre, normal));
    return true;
}

bool rp_hexahedron_shape(const rp_triple corners[8], rp_csg_shape *shape)
{
    rp_bounds bounds;
    bool is_prism[3] = {true, true, true};
    for (int i = 0; i < 3; i++) {
        bounds.lo[i] = bounds.hi[i] = corners[0].at[i];
        for (int corner = 0; corner < 8; corner++) {
            bounds.lo[i] = fmin(bounds.lo[i], corners[corner].at[i]);
            bounds.hi[i] = fmax(bounds.hi[i], corners[corner].at[i]);
            is_prism[i] = is_prism[i] && corners[corner].at[i] == corners[corner & 1 << i].at[i];
        }
    }
    if (is_prism[0] && is_prism[1]) {
        *shape = rp_box_shape(bounds);
        return true;
    }
    *shape = slab(2, bounds.lo[2], bounds.hi[2]);
    for (int face = 0; face < 4; face++) {
        const int axis = face / 2;
        if (is_prism[axis] && face % 2 == 0)
            *shape = rp_intersect_shapes(*shape, slab(axis, bounds.lo[axis], bounds.hi[axis]));
        if (!is_prism[axis] && !add_face(corners, axis, face % 2, shape)) {
            free(shape->terms);
            return false;
        }
    }
    shape->bounds = bounds;
    shape->has_flat_ends = true;
    for (int axis = 0; axis < 2; axis++) {
        shape->is_prism[axis] = is_prism[axis];
        for (int corner = 0; corner < 8; corner++)
            shape->is_prism[axis] = shape->is_prism[axis] &&
                                    corners[corner].at[1 - axis] == corners[corner ^ 1 << axis].at[1 - axis];
    }
    return true;
}

/* A wedge of more than a half turn is the complement of the rest. */
static rp_csg_shape wedge(rp_arc arc)
{
    if (arc.sweep > RP_PI)
        return invert(wedge((rp_arc){arc.start + arc.sweep, 2.0 * RP_PI - arc.sweep}));
    const double end = arc.start + arc.sweep;
    const rp_triple origin = {{0.0, 0.0, 0.0}};
    return rp_intersect_shapes(half_space(origin, (rp_triple){{sin(arc.start), -cos(arc.start), 0.0}}),
                               half_space(origin, (rp_triple){{-sin(end), cos(end), 0.0}}));
}

/* Cuts a solid that lies between two radii down to an arc. */
static rp_csg_shape cut_to_arc(rp_csg_shape shape, rp_arc arc, const double radii[2])
{
    if (arc.sweep < 2.0 * RP_PI - least_angle)
        shape = rp_intersect_shapes(shape, wedge(arc));
    rp_bounds ring = {{RP_FAR, RP_FAR, -RP_FAR}, {-RP_FAR, -RP_FAR, RP_FAR}};
    const double first_quarter = ceil(arc.start / (0.5 * RP_PI));
    for (int n = 0; n < 12; n++) { /* the ends of the arc and the axes within it, at both radii */
        const int place = n / 2;
        const double angle =
            place == 0 ? arc.start : fmin((first_quarter + place - 1) * 0.5 * RP_PI, arc.start + arc.sweep);
        const double x = radii[n % 2] * cos(angle), y = radii[n % 2] * sin(angle);
        ring = rp_unite_bounds(ring, (rp_bounds){{x, y, 0.0}, {x, y, 0.0}});
    }
    shape.bounds = intersect_bounds(shape.bounds, ring);
    shape.arc = arc;
    memcpy(shape.radii, radii, sizeof shape.radii);
    return shape;
}

/* The region inside the inner or outer wall between two sections, with that wall extended without end. */
static rp_csg_shape wall(const rp_section *low, int which, rp_arc arc, int sides)
{
    const double radius = low->radii[which], slope = (low[1].radii[which] - radius) / (low[1].z - low->z);
    if (sides == 0)
        return region((rp_term){RP_CONE, .origin = {0, 0, low->z}, .axis = {0, 0, 1}, .radius = radius,
                                .slope = slope});
    rp_csg_shape shape = {0};
    for (int side = 0; side < sides; side++) {
        const double angle = arc.start + (side + 0.5) * arc.sweep / sides;
        const rp_csg_shape face = half_space((rp_triple){{radius * cos(angle), radius * sin(angle), low->z}},
                                             (rp_triple){{cos(angle), sin(angle), -slope}});
        shape = side == 0 ? face : rp_intersect_shapes(shape, face);
    }
    return shape;
}

rp_csg_shape rp_polycone_shape(const rp_section *sections, int count, rp_arc arc, int sides)
{
    rp_csg_shape shape = {0};
    double radii[2] = {RP_FAR, 0.0};
    for (const rp_section *low = sections; low + 1 < sections + count; low++) {
        const rp_section *high = low + 1;
        if (high->z <= low->z || (low->radii[1] <= low->radii[0] && high->radii[1] <= high->radii[0]))
            continue;
        rp_csg_shape part = rp_intersect_shapes(slab(2, low->z, high->z), wall(low, 1, arc, sides));
        if (low->radii[0] > 0.0 || high->radii[0] > 0.0)
            part = rp_subtract_shapes(part, wall(low, 0, arc, sides));
        shape = shape.count == 0 ? part : rp_unite_shapes(shape, part);
        radii[0] = fmin(radii[0], fmin(low->radii[0], high->radii[0]));
        radii[1] = fmax(radii[1], fmax(low->radii[1], high->radii[1]));
    }
    radii[1] /= sides ? cos(0.5 * arc.sweep / sides) : 1.0;
    shape = cut_to_arc(shape, arc, radii);
    shape.is_round = sides == 0;
    shape.has_flat_ends = count == 2 && sections[0].z == -sections[1].z;
    shape.is_prism[2] = shape.has_flat_ends && sections[0].radii[0] == sections[1].radii[0] &&
                        sections[0].radii[1] == sections[1].radii[1];
    return shape;
}

/* All points within an angle of the z axis, or of its opposite if `sign` is -1. */
static rp_csg_shape polar_cap(double angle, double sign)
{
    if (fabs(angle - 0.5 * RP_PI) < least_angle)
        return half_space((rp_triple){{0.0, 0.0, 0.0}}, (rp_triple){{0.0, 0.0, -sign}});
    if (angle > 0.5 * RP_PI)
        return invert(polar_cap(RP_PI - angle, -sign));
    return region((rp_term){RP_CONE, .axis = {0.0, 0.0, sign}, .slope = tan(angle)});
}

rp_csg_shape rp_sphere_shape(const double radii[2], rp_arc arc, rp_arc polar)
{
    const double end = fmin(polar.start + polar.sweep, RP_PI);
    rp_csg_shape shape = region((rp_term){RP_BALL, .radius = radii[1]});
    if (end < RP_PI - least_angle)
        shape = rp_intersect_shapes(shape, polar_cap(end, 1.0));
    if (polar.start > least_angle)
        shape = rp_intersect_shapes(shape, polar_cap(RP_PI - polar.start, -1.0));
    if (radii[0] > 0.0)
        shape = rp_subtract_shapes(shape, region((rp_term){RP_BALL, .radius = radii[0]}));
    shape.bounds.lo[2] = radii[cos(end) < 0.0] * cos(end);
    shape.bounds.hi[2] = radii[cos(polar.start) > 0.0] * cos(polar.start);
    const double about_z[2] = {radii[0] * fmin(sin(polar.start), sin(end)),
                               radii[1] * sin(fmin(fmax(0.5 * RP_PI, polar.start), end))};
    shape = cut_to_arc(shape, arc, about_z);
    shape.is_round = true;
    return shape;
}

/* A part inherits the whole's symmetries, so that it can be divided again. */
static rp_csg_shape inherit(rp_csg_shape part, const rp_csg_shape *whole)
{
    rp_csg_shape heir = *whole;
    heir.terms = part.terms;
    heir.count = part.count;
    heir.depth = part.depth;
    heir.bounds = part.bounds;
    return heir;
}

rp_csg_shape rp_slice_shape(const rp_csg_shape *shape, int axis, double centre, double width)
{
    rp_frame back = rp_same_frame;
    back.origin[axis] = -centre;
    rp_csg_shape slice = inherit(rp_intersect_shapes(slab(axis, -0.5 * width, 0.5 * width),
                                                     rp_move_shape(rp_copy_shape(shape), &back)),
                                 shape);
    slice.is_round = slice.is_round && axis == 2;
    slice.arc.sweep = axis == 2 ? slice.arc.sweep : 0.0;
    return slice;
}

rp_csg_shape rp_sector_shape(const rp_csg_shape *shape, double angle, rp_arc arc)
{
    const rp_frame back = rp_turned_frame(2, -angle);
    rp_csg_shape sector =
        inherit(cut_to_arc(rp_move_shape(rp_copy_shape(shape), &back), arc, shape->radii), shape);
    sector.arc = arc;
    return sector;
}
