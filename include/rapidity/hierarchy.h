/* hierarchy.h: a geometry of logical volumes, as a GDML file describes it. Lengths are in m.
 *
 * A body is a logical volume's solid with a search tree over its daughters, and is stored once. A placement
 * is one copy of a body in the world. A track knows its placement, so it needs no stack of mothers. */
#pragma once
#include "rapidity/base.h"

/* A solid is a CSG expression in postfix order. The first three kinds are convex primitives. */
typedef enum { RP_SLAB, RP_CONE, RP_BALL, RP_UNITE, RP_INTERSECT, RP_INVERT } rp_term_kind;
enum { RP_SOLID_STACK = 16 };
/* The search tree has RP_WIDTH children per node, which a CPU tests at once, and this depth at most. */
enum { RP_WIDTH = 8, RP_TREE_DEPTH = 7 };

/* With z = axis . (point - origin), a slab is lo <= z <= hi, and a cone's radius is radius + slope z. */
typedef struct {
    rp_term_kind kind;
    int run; /* this many terms, from here on, intersect to form a convex region */
    double origin[3], axis[3];
    double lo, hi, radius, slope;
} rp_term;

typedef struct {
    double lo[3], hi[3];
} rp_bounds;

/* A convex polyhedron, as the slabs lo <= axis . point <= hi. Unused slabs contain all of space. */
typedef struct {
    double axes[3][RP_WIDTH], lo[RP_WIDTH], hi[RP_WIDTH];
} rp_polyhedron;

typedef struct {
    rp_bounds bounds;
    bool is_box; /* the solid fills its bounds */
    int first_term, term_count;
    int volume;
    int daughter_count, root; /* `root` is an index into `branches` */
    int polyhedron;           /* an index into `polyhedra`, used in place of the terms; or -1 */
    /* The leaf branches, if the daughters are few and nearly fill their boxes. Otherwise both are 0. */
    int first_tight, end_of_tight;
} rp_body;

/* A node of a bounding volume hierarchy, in the mother's frame. Unused boxes lie far away. */
typedef struct {
    float lo[3][RP_WIDTH], hi[3][RP_WIDTH];
    int contents[RP_WIDTH]; /* a branch's index, or -1 - a daughter's number */
} rp_branch;

typedef struct {
    double axes[3][3]; /* the local x, y and z, in the outer frame */
} rp_rotation;

/* Placement 0 is the vacuum around the world, and rotation 0 is the identity. */
typedef struct {
    double origin[3];
    int rotation, body;
    int mother, first_daughter;
    int bin; /* among the tally bins of its logical volume */
} rp_placement;

typedef struct rp_hierarchy {
    const rp_term *terms;
    const rp_body *bodies;
    const rp_polyhedron *polyhedra;
    const rp_branch *branches;
    const rp_rotation *rotations;
    const rp_placement *placements;
} rp_hierarchy;
