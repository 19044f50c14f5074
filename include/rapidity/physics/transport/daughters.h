/* daughters.h: the search among a body's daughters, nearest first, through a balanced tree of boxes. */
#pragma once
#include "rapidity/physics/transport/csg.h"

/* The traversal's stack: the branches from the root down, with the distances to their unvisited boxes. */
typedef struct {
    rp_real distances[RP_TREE_DEPTH][RP_WIDTH / RP_LANES];
    int branches[RP_TREE_DEPTH], depth;
} rp_search;

/* A query in the body's frame. Distances are taken along a ray if `is_ray`, and else in any direction. */
typedef struct {
    rp_triple point, inverse; /* `inverse` is 1 / direction, by component */
    bool is_ray;
} rp_box_query;

/* Lower bounds on the distances to a branch's boxes. They are at most 0 from within a box. */
RP_HD rp_real rp_distances_to_boxes(const rp_branch *branch, int first, const rp_box_query *query)
{
    rp_real in = rp_splat(0.0), out = rp_splat(RP_FAR);
    RP_UNROLLED(i, 3) {
        const rp_real a = rp_load_floats(branch->lo[i] + first) - query->point.at[i],
                      b = rp_load_floats(branch->hi[i] + first) - query->point.at[i];
        const double inverse = query->inverse.at[i];
        in = rp_larger(in, query->is_ray ? rp_smaller(a * inverse, b * inverse) : rp_larger(a, -b));
        out = rp_smaller(out, rp_larger(a * inverse, b * inverse));
    }
    return query->is_ray ? rp_select(in <= out, in, rp_splat(RP_FAR)) : in;
}

RP_HD void rp_open_branch(const rp_hierarchy *hierarchy, int branch, const rp_box_query *query,
                          rp_search *search)
{
    search->branches[++search->depth] = branch;
    RP_EACH_VECTOR(first, RP_WIDTH)
        search->distances[search->depth][first / RP_LANES] =
            rp_distances_to_boxes(&hierarchy->branches[branch], first, query);
}

/* The distance to the nearest box of a body whose daughters nearly fill their boxes. */
RP_HD double rp_distance_to_tight_boxes(const rp_hierarchy *hierarchy, const rp_body *body,
                                        const rp_box_query *query)
{
    rp_real least = rp_splat(RP_FAR);
    for (int branch = body->first_tight; branch < body->end_of_tight; branch++)
        RP_EACH_VECTOR(first, RP_WIDTH)
            least = rp_smaller(least, rp_distances_to_boxes(&hierarchy->branches[branch], first, query));
    return rp_least_lane(least);
}

/* The body must have daughters. */
RP_HD void rp_start_search(const rp_hierarchy *hierarchy, const rp_body *body, const rp_box_query *query,
                           rp_search *search)
{
    search->depth = -1;
    rp_open_branch(hierarchy, body->root, query, search);
}

RP_HD int rp_lowest_bit(unsigned bits)
{
#ifdef __CUDA_ARCH__
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

/* Marks the first box at the distance `least` as visited, and returns its index. */
RP_HD int rp_take_box(rp_real distances[RP_WIDTH / RP_LANES], double least)
{
    const double places[RP_WIDTH] = {0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0};
    unsigned nearest = 0;
    RP_EACH_VECTOR(first, RP_WIDTH)
        nearest |= rp_mask_bits(distances[first / RP_LANES] == least) << first;
    const int place = rp_lowest_bit(nearest);
    RP_EACH_VECTOR(first, RP_WIDTH)
        distances[first / RP_LANES] = rp_select(rp_load_lanes(places + first) == (double)place,
                                                rp_splat(RP_FAR), distances[first / RP_LANES]);
    return place;
}

typedef struct {
    double distance; /* to its box */
    int daughter;    /* -1 for none */
} rp_candidate;

/* Returns the next daughter whose box is nearer than `limit`, which is at most RP_FAR. */
RP_HD rp_candidate rp_next_candidate(const rp_hierarchy *hierarchy, const rp_box_query *query, double limit,
                                     rp_search *search)
{
    rp_candidate candidate = {RP_FAR, -1};
    while (search->depth >= 0) {
        rp_real *distances = search->distances[search->depth], least = distances[0];
        RP_EACH_VECTOR(first, RP_WIDTH)
            least = rp_smaller(least, distances[first / RP_LANES]);
        if (!rp_any(least < limit)) {
            search->depth--;
            continue;
        }
        candidate.distance = rp_least_lane(least);
        const int content = hierarchy->branches[search->branches[search->depth]]
                                .contents[rp_take_box(distances, candidate.distance)];
        if (content < 0) {
            candidate.daughter = -1 - content;
            break;
        }
        rp_open_branch(hierarchy, content, query, search);
    }
    return candidate;
}
