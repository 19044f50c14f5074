/* shapes.h: building the CSG expressions of solids on the host. Lengths are in m and angles in rad. */
#pragma once
#include "rapidity/physics/transport/csg.h"

enum { RP_MOST_SOLID_TERMS = 8192, RP_MOST_TERMS = 1 << 21 };

/* A point p of the inner frame lies at origin + sum of p[i] axes[i] in the outer. It may be a reflection. */
typedef struct {
    double origin[3], axes[3][3];
} rp_frame;

extern const rp_frame rp_same_frame;

rp_triple rp_outer_vector(const rp_frame *frame, const double vector[3]);
rp_triple rp_outer_point(const rp_frame *frame, const double point[3]);
rp_frame rp_outer_frame(const rp_frame *frame, const rp_frame *inner);
rp_bounds rp_outer_bounds(const rp_frame *frame, const rp_bounds *bounds);
rp_bounds rp_unite_bounds(rp_bounds first, rp_bounds second);
rp_frame rp_turned_frame(int axis, double angle);

typedef struct {
    double start, sweep;
} rp_arc;

/* A solid owns its terms, and a function that takes a solid by value consumes it. A solid with more than
 * RP_MOST_SOLID_TERMS keeps its count but loses its terms. */
typedef struct {
    rp_term *terms;
    int count, depth; /* `depth` is that of the stack that evaluates the terms */
    rp_bounds bounds;
    /* The symmetries that decide how a replica or division can cut the solid. */
    bool is_prism[3];   /* along each axis */
    bool has_flat_ends; /* one section along z, centred on the origin */
    bool is_round;      /* about z, within `arc` */
    rp_arc arc;         /* with no sweep if it has no axis */
    double radii[2];    /* the least and the greatest about z */
} rp_csg_shape;

/* A z plane of a polycone or polyhedra. The radii of a polyhedra are the distances to its sides. */
typedef struct {
    double z, radii[2];
} rp_section;

rp_csg_shape rp_box_shape(rp_bounds bounds);
/* Corner i is on the upper side in x, y and z if bit 0, 1 and 2 of i is set. Returns false, and no solid, if
 * a face is not flat. */
bool rp_hexahedron_shape(const rp_triple corners[8], rp_csg_shape *shape);
/* The sections ascend in z, and enclose some volume. With no sides the solid is round. */
rp_csg_shape rp_polycone_shape(const rp_section *sections, int count, rp_arc arc, int sides);
rp_csg_shape rp_sphere_shape(const double radii[2], rp_arc arc, rp_arc polar);

rp_csg_shape rp_copy_shape(const rp_csg_shape *shape);
rp_csg_shape rp_move_shape(rp_csg_shape shape, const rp_frame *frame);
rp_csg_shape rp_unite_shapes(rp_csg_shape first, rp_csg_shape second);
rp_csg_shape rp_intersect_shapes(rp_csg_shape first, rp_csg_shape second);
rp_csg_shape rp_subtract_shapes(rp_csg_shape first, rp_csg_shape second);

/* The part of a solid around `centre` along an axis, in a frame with its origin there. */
rp_csg_shape rp_slice_shape(const rp_csg_shape *shape, int axis, double centre, double width);
/* The part of a solid within an arc, in a frame that is turned about z by `angle`, as the arc is. */
rp_csg_shape rp_sector_shape(const rp_csg_shape *shape, double angle, rp_arc arc);
