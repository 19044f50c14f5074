/* placements.h: navigation in a geometry of logical volumes. Rays and points are in the world's frame.
 *
 * The functions that the actions call are not inlined, so that other geometries do not pay for them. */
#pragma once
#include "rapidity/physics/transport/daughters.h"

RP_HD rp_ray rp_ray_of(const double point[3], const double direction[3])
{
    const rp_ray ray = {{{point[0], point[1], point[2]}}, {{direction[0], direction[1], direction[2]}}};
    return ray;
}

RP_HD rp_triple rp_turn_into(const rp_hierarchy *hierarchy, const rp_placement *placement, rp_triple vector)
{
    rp_triple local = vector;
    if (placement->rotation != 0)
        RP_UNROLLED(i, 3)
            local.at[i] = rp_dot3(hierarchy->rotations[placement->rotation].axes[i], vector.at);
    return local;
}

RP_HD rp_triple rp_point_in(const rp_hierarchy *hierarchy, const rp_placement *placement, rp_triple point)
{
    return rp_turn_into(hierarchy, placement, rp_offset_point(point, -1.0, placement->origin));
}

RP_HD rp_ray rp_ray_in(const rp_hierarchy *hierarchy, const rp_placement *placement, const rp_ray *ray)
{
    const rp_ray local = {rp_point_in(hierarchy, placement, ray->point),
                          rp_turn_into(hierarchy, placement, ray->direction)};
    return local;
}

RP_HD double rp_distance_to_placement(const rp_hierarchy *hierarchy, int index, const rp_ray *ray,
                                      bool is_entering, double reach)
{
    const rp_placement *placement = &hierarchy->placements[index];
    const rp_ray local = rp_ray_in(hierarchy, placement, ray);
    return rp_distance_to_cross(hierarchy, &hierarchy->bodies[placement->body], &local, is_entering, reach);
}

RP_HD double rp_outside_placement_by(const rp_hierarchy *hierarchy, int index, rp_triple point)
{
    const rp_placement *placement = &hierarchy->placements[index];
    return rp_outside_body_by(hierarchy, &hierarchy->bodies[placement->body],
                              rp_point_in(hierarchy, placement, point));
}

typedef struct {
    double distance;
    int placement; /* the placement that the ray enters there, or -1 */
} rp_surface_hit;

/* The first daughter, other than the placement `ignored`, that a ray enters before `reach`. */
RP_HD_OUTLINED rp_surface_hit rp_find_daughter(const rp_hierarchy *hierarchy, int mother, const rp_ray *ray,
                                               double reach, int ignored)
{
    const rp_placement *placement = &hierarchy->placements[mother];
    const rp_body *body = &hierarchy->bodies[placement->body];
    rp_surface_hit nearest = {reach, -1};
    if (body->daughter_count == 0)
        return nearest;
    const rp_ray local = rp_ray_in(hierarchy, placement, ray);
    rp_box_query query = {local.point, local.direction, true};
    RP_UNROLLED(i, 3)
        query.inverse.at[i] = 1.0 / (fabs(local.direction.at[i]) > 1e-100 ? local.direction.at[i] : 1e-100);
    rp_search search;
    rp_start_search(hierarchy, body, &query, &search);
    for (;;) {
        const int number = rp_next_candidate(hierarchy, &query, nearest.distance, &search).daughter,
                  daughter = placement->first_daughter + number;
        if (number < 0)
            return nearest;
        const double distance =
            daughter == ignored ? RP_FAR
                                : rp_distance_to_placement(hierarchy, daughter, ray, true, nearest.distance);
        if (distance < nearest.distance) {
            nearest.distance = distance;
            nearest.placement = daughter;
        }
    }
}

/* Where a ray leaves a placement or enters a daughter. If it does neither within `reach`, the distance is
 * some larger value, and RP_FAR only if the ray has left the world for good. */
RP_HD_OUTLINED rp_surface_hit rp_next_surface(const rp_hierarchy *hierarchy, int placement, rp_ray ray,
                                              double reach)
{
    reach = rp_lesser(1.001 * reach + RP_LOOK_AHEAD, RP_LONGEST_RAY);
    if (placement == 0)
        return rp_find_daughter(hierarchy, 0, &ray, RP_FAR, -1);
    const double exit = rp_distance_to_placement(hierarchy, placement, &ray, false, reach);
    const rp_surface_hit leaving = {rp_lesser(exit, reach), -1};
    return hierarchy->bodies[hierarchy->placements[placement].body].daughter_count == 0
               ? leaving
               : rp_find_daughter(hierarchy, placement, &ray, leaving.distance, -1);
}

/* The daughter, other than the placement `ignored`, in which a ray starts; or -1. */
RP_HD int rp_daughter_at(const rp_hierarchy *hierarchy, const rp_placement *mother, const rp_ray *ray,
                         int ignored)
{
    const rp_body *body = &hierarchy->bodies[mother->body];
    if (body->daughter_count == 0)
        return -1;
    const rp_box_query query = {rp_point_in(hierarchy, mother, ray->point), {{0.0, 0.0, 0.0}}, false};
    rp_search search;
    rp_start_search(hierarchy, body, &query, &search);
    for (;;) {
        const int number = rp_next_candidate(hierarchy, &query, RP_LOOK_AHEAD, &search).daughter,
                  daughter = mother->first_daughter + number;
        if (number < 0)
            return -1;
        if (daughter != ignored && rp_distance_to_placement(hierarchy, daughter, ray, true, 0.0) == 0.0)
            return daughter;
    }
}

/* The innermost placement within `placement` in which a ray starts. */
RP_HD_OUTLINED int rp_descend(const rp_hierarchy *hierarchy, int placement, const rp_ray *ray, int ignored)
{
    for (int inner = placement; inner >= 0;) {
        placement = inner;
        inner = rp_daughter_at(hierarchy, &hierarchy->placements[placement], ray, ignored);
    }
    return placement;
}

/* The innermost placement in which a ray starts. The search begins at `placement`, which should be near. */
RP_HD_OUTLINED int rp_find_placement(const rp_hierarchy *hierarchy, int placement, rp_ray ray)
{
    int left = -1;
    while (placement != 0 && rp_distance_to_placement(hierarchy, placement, &ray, false, 0.0) == 0.0) {
        left = placement;
        placement = hierarchy->placements[placement].mother;
    }
    return rp_descend(hierarchy, placement, &ray, left);
}

typedef struct {
    int placement;
    int left; /* the outermost logical volume that was left, or 0 */
} rp_crossing;

/* Takes a ray into the daughter `entered`, or if that is negative out of its placement, and on through all
 * surfaces that coincide with that one. It stops after leaving a volume that a score watches. */
RP_HD_OUTLINED rp_crossing rp_cross_surface(const rp_hierarchy *hierarchy, const rp_volume *volumes,
                                            int placement, int entered, rp_ray ray)
{
    rp_crossing crossing = {entered, 0};
    int ignored = -1;
    for (bool is_leaving = entered < 0; is_leaving;) {
        ignored = placement;
        crossing.left = hierarchy->bodies[hierarchy->placements[placement].body].volume;
        placement = hierarchy->placements[placement].mother;
        crossing.placement = placement;
        is_leaving = placement != 0 && !volumes[crossing.left].is_watched &&
                     rp_distance_to_placement(hierarchy, placement, &ray, false, 0.0) == 0.0;
    }
    crossing.placement = rp_descend(hierarchy, crossing.placement, &ray, ignored);
    return crossing;
}

/* The safety of a point in a placement, to the placement's own surface and to those of its daughters. */
RP_HD_OUTLINED double rp_placement_safety(const rp_hierarchy *hierarchy, int mother, rp_triple point)
{
    const rp_placement *placement = &hierarchy->placements[mother];
    const rp_body *body = &hierarchy->bodies[placement->body];
    const rp_box_query query = {rp_point_in(hierarchy, placement, point), {{0.0, 0.0, 0.0}}, false};
    double safety = mother == 0 ? RP_FAR : -rp_outside_body_by(hierarchy, body, query.point);
    if (body->daughter_count == 0)
        return rp_greater(safety, 0.0);
    if (body->end_of_tight > 0) {
        const double gap = rp_distance_to_tight_boxes(hierarchy, body, &query);
        if (gap > 0.0)
            return rp_greater(rp_lesser(safety, gap), 0.0);
    }
    rp_search search;
    rp_start_search(hierarchy, body, &query, &search);
    for (;;) {
        const rp_candidate near = rp_next_candidate(hierarchy, &query, safety, &search);
        if (near.daughter < 0)
            return rp_greater(safety, 0.0);
        safety = rp_lesser(
            safety,
            rp_greater(near.distance,
                       rp_outside_placement_by(hierarchy, placement->first_daughter + near.daughter, point)));
    }
}
