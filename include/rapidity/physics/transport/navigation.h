/* navigation.h: a track's volume and cell, and its path across their boundaries.
 *
 * The volume changes only by crossing a boundary, so round-off at shared faces cannot lose a track. */
#pragma once
#include "rapidity/physics/transport/placements.h"

/* Shorter chords are ignored, which keeps a track from re-entering the solid that it has just left. */
#define RP_SHORTEST_CHORD 1e-11

enum { RP_INTO_PARENT = -1, RP_NEXT_CELL = -2 };

typedef struct {
    double distance;
    int next; /* a child or a placement, or one of the above */
    int cell_change;
} rp_boundary;

RP_HD int rp_voxel_index(int cell, int axis)
{
    return cell >> (RP_VOXEL_BITS * axis) & ((1 << RP_VOXEL_BITS) - 1);
}

RP_HD double rp_voxel_edge(const rp_volume *volume, int axis, int index)
{
    return (index - 0.5 * volume->cells[axis]) * volume->spacing[axis];
}

RP_HD int rp_medium_at(const rp_world *world, const rp_volume *volume, int cell)
{
    if (volume->solid == RP_VOXELS)
        cell = rp_voxel_index(cell, 0) +
               volume->cells[0] * (rp_voxel_index(cell, 1) + volume->cells[1] * rp_voxel_index(cell, 2));
    return volume->solid == RP_LAYERS || volume->solid == RP_VOXELS
               ? world->cell_media[volume->first_cell + cell]
               : volume->medium;
}

RP_HD int rp_cell_at(const rp_world *world, const rp_volume *volume, rp_triple point)
{
    int cell = 0;
    if (volume->solid == RP_VOXELS)
        RP_UNROLLED(i, 3) {
            const double place = (point.at[i] + volume->half[i]) / volume->spacing[i];
            cell |= (int)rp_greater(0.0, rp_lesser(place, volume->cells[i] - 1)) << (RP_VOXEL_BITS * i);
        }
    for (int count = volume->solid == RP_LAYERS ? volume->cells[2] : 0; count > 1; count -= count / 2)
        cell += point.at[2] >= world->edges[volume->first_edge + cell + count / 2] ? count / 2 : 0;
    return cell;
}

RP_HD void rp_enter(const rp_world *world, rp_track *track, int index)
{
    const rp_volume *volume = &world->volumes[index];
    track->volume = (int16_t)index;
    track->cell = rp_cell_at(world, volume, rp_local_point(volume, track->position));
    track->medium = (int16_t)rp_medium_at(world, volume, track->cell);
}

RP_HD void rp_enter_placement(const rp_world *world, rp_track *track, int placement)
{
    track->cell = placement;
    track->volume = (int16_t)world->hierarchy->bodies[world->hierarchy->placements[placement].body].volume;
    track->medium = (int16_t)world->volumes[track->volume].medium;
}

/* Finds a track's volume. A point on a surface counts as outside, and enters by a crossing. Among logical
 * volumes the track's direction decides. */
RP_HD void rp_locate(const rp_world *world, rp_track *track)
{
    if (world->hierarchy) {
        const rp_ray ray = rp_ray_of(track->position, track->direction);
        rp_enter_placement(world, track, rp_descend(world->hierarchy, 0, &ray, -1));
        return;
    }
    int index = 0;
    for (int place = world->volumes[0].first_child; place < world->volumes[index].end_of_children;) {
        const int child = world->children[place++];
        if (rp_outside_by(&world->volumes[child], rp_local_point(&world->volumes[child], track->position)) <
            0.0) {
            index = child;
            place = world->volumes[child].first_child;
        }
    }
    rp_enter(world, track, index);
}

/* The faces of a track's cell along an axis. */
typedef struct {
    double lo, hi;
    int index, stride;
} rp_cell_span;

RP_HD rp_cell_span rp_span_of(const rp_world *world, const rp_volume *volume, int cell, int axis)
{
    rp_cell_span span = {-volume->half[axis], volume->half[axis], 0, 1};
    if (volume->solid == RP_VOXELS) {
        span.index = rp_voxel_index(cell, axis);
        span.stride = 1 << (RP_VOXEL_BITS * axis);
        span.lo = rp_voxel_edge(volume, axis, span.index);
        span.hi = rp_voxel_edge(volume, axis, span.index + 1);
    } else if (volume->solid == RP_LAYERS && axis == 2) {
        span.index = cell;
        span.lo = world->edges[volume->first_edge + cell];
        span.hi = world->edges[volume->first_edge + cell + 1];
    }
    return span;
}

RP_HD bool rp_has_flat_faces(const rp_volume *volume)
{
    return volume->solid == RP_BOX || volume->solid == RP_LAYERS || volume->solid == RP_VOXELS;
}

/* The exit from a box-shaped cell. The code has no branches, since a CPU could not predict them. */
RP_HD rp_boundary rp_leave_cell(const rp_world *world, const rp_volume *volume, int cell, rp_triple point,
                                rp_triple heading)
{
    rp_boundary nearest = {RP_FAR, 0, 0};
    bool is_last = true;
    RP_UNROLLED(i, 3) {
        const rp_cell_span span = rp_span_of(world, volume, cell, i);
        const double distance = rp_distance_ahead(span.lo, span.hi, point.at[i], heading.at[i]);
        const int is_nearer = distance < nearest.distance, step = 2 * (heading.at[i] > 0.0) - 1;
        nearest.distance = rp_lesser(distance, nearest.distance);
        nearest.cell_change += is_nearer * (step * span.stride - nearest.cell_change);
        is_last ^= is_nearer & (is_last ^ ((unsigned)(span.index + step) >= (unsigned)volume->cells[i]));
    }
    nearest.next = is_last ? RP_INTO_PARENT : RP_NEXT_CELL;
    return nearest;
}

/* The next boundary along a ray that starts in the track's cell. Its distance is RP_FAR if the track leaves
 * the world. A distance above `reach` is only a lower bound, since the search stops there. */
RP_HD rp_boundary rp_find_boundary(const rp_world *world, const rp_track *track, rp_ray ray, double reach)
{
    if (world->hierarchy) {
        const rp_surface_hit entry = rp_next_surface(world->hierarchy, track->cell, ray, reach);
        const rp_boundary boundary = {entry.distance, entry.placement, 0};
        return boundary;
    }
    const rp_volume *volume = &world->volumes[track->volume];
    const rp_triple point = rp_local_point(volume, ray.point.at),
                    heading = rp_local_direction(volume, ray.direction.at);
    rp_boundary nearest = {RP_FAR, RP_INTO_PARENT, 0};
    if (rp_has_flat_faces(volume))
        nearest = rp_leave_cell(world, volume, track->cell, point, heading);
    else if (volume->solid != RP_WORLD)
        nearest.distance = rp_chord_of(volume, point, heading).out;
    for (int place = volume->first_child; place < volume->end_of_children; place++) {
        const rp_volume *child = &world->volumes[world->children[place]];
        const rp_chord chord = rp_chord_of(child, rp_local_point(child, ray.point.at),
                                           rp_local_direction(child, ray.direction.at));
        if (chord.in < nearest.distance && chord.out > rp_greater(chord.in, 0.0) + RP_SHORTEST_CHORD) {
            nearest.distance = chord.in;
            nearest.next = world->children[place];
        }
    }
    nearest.distance = rp_greater(nearest.distance, 0.0);
    return nearest;
}

/* The boundary at which delta tracking over cells or logical volumes must end. */
RP_HD rp_boundary rp_find_end_of_cells(const rp_world *world, const rp_track *track)
{
    const rp_volume *volume = &world->volumes[track->volume];
    rp_boundary end = {RP_FAR, RP_INTO_PARENT, 0};
    if (world->hierarchy)
        return end;
    const rp_triple point = rp_local_point(volume, track->position),
                    heading = rp_local_direction(volume, track->direction);
    RP_UNROLLED(i, 3)
        end.distance = rp_lesser(
            end.distance, rp_distance_ahead(-volume->half[i], volume->half[i], point.at[i], heading.at[i]));
    end.distance = rp_greater(end.distance, 0.0);
    return end;
}

/* Finds a track's cell or placement after a flight by delta tracking. */
RP_HD void rp_relocate_track(const rp_world *world, rp_track *track)
{
    if (world->hierarchy)
        rp_enter_placement(
            world, track,
            rp_find_placement(world->hierarchy, track->cell, rp_ray_of(track->position, track->direction)));
    else
        rp_enter(world, track, track->volume);
}

RP_HD double rp_safety_in_volume(const rp_world *world, const rp_track *track, rp_triple position)
{
    const rp_volume *volume = &world->volumes[track->volume];
    const rp_triple point = rp_local_point(volume, position.at);
    double safety = RP_FAR;
    if (rp_has_flat_faces(volume))
        RP_UNROLLED(i, 3) {
            const rp_cell_span span = rp_span_of(world, volume, track->cell, i);
            safety = rp_lesser(safety, rp_lesser(point.at[i] - span.lo, span.hi - point.at[i]));
        }
    else if (volume->solid != RP_WORLD)
        safety = -rp_outside_by(volume, point);
    for (int place = volume->first_child; place < volume->end_of_children; place++) {
        const rp_volume *child = &world->volumes[world->children[place]];
        safety = rp_lesser(safety, rp_outside_by(child, rp_local_point(child, position.at)));
    }
    return safety;
}

/* The safety: a lower bound on the distance from a point in the track's cell to any boundary. */
RP_HD double rp_find_safety(const rp_world *world, const rp_track *track, rp_triple point)
{
    return world->hierarchy ? rp_placement_safety(world->hierarchy, track->cell, point)
                            : rp_safety_in_volume(world, track, point);
}

/* Takes a track across the boundary at which it stands. Returns whether an exit score must see it. */
RP_HD bool rp_cross_boundary(const rp_world *world, rp_track *track, rp_boundary boundary)
{
    const rp_volume *volume = &world->volumes[track->volume];
    track->safety = 0.0F;
    if (world->hierarchy) {
        const rp_crossing crossing =
            rp_cross_surface(world->hierarchy, world->volumes, track->cell, boundary.next,
                             rp_ray_of(track->position, track->direction));
        track->left = (int16_t)crossing.left;
        rp_enter_placement(world, track, crossing.placement);
        return crossing.left != 0 && world->volumes[crossing.left].is_watched;
    }
    if (boundary.next == RP_NEXT_CELL) {
        track->cell += boundary.cell_change;
        track->medium = (int16_t)rp_medium_at(world, volume, track->cell);
        return false;
    }
    track->left = track->volume;
    rp_enter(world, track, boundary.next == RP_INTO_PARENT ? volume->parent : boundary.next);
    return boundary.next == RP_INTO_PARENT && volume->is_watched;
}
