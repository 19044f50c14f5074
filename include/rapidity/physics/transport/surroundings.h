/* surroundings.h: the distances from tracks to their boundaries.
 *
 * Most tracks are in plain boxes, which all lanes test at once. The others navigate one at a time. */
#pragma once
#include "rapidity/physics/transport/tracks.h"

typedef struct {
    rp_real lo[3], hi[3];
} rp_box_lanes;

RP_HD void rp_load_boxes(const rp_world *world, rp_track_lanes tracks, rp_box_lanes *boxes)
{
    const void *rows[RP_LANES];
    RP_EACH_LANE(lane)
        rows[lane] = &world->boxes[rp_bin_of_track(world, rp_track_in(tracks, lane))];
    rp_real row[RP_ROW];
    rp_load_rows(rows, row);
    RP_UNROLLED(i, 3) {
        boxes->lo[i] = row[i];
        boxes->hi[i] = row[3 + i];
    }
}

/* The distance to the nearest face of each lane's box. It is never positive in a lane without a box. */
RP_HD rp_real rp_depth_in(const rp_box_lanes *boxes, const rp_real point[3])
{
    rp_real depth = rp_splat(RP_FAR);
    RP_UNROLLED(i, 3)
        depth = rp_smaller(depth, rp_smaller(point[i] - boxes->lo[i], boxes->hi[i] - point[i]));
    return depth;
}

/* Whether a straight path of this length may meet a boundary. */
RP_HD rp_mask rp_may_cross(const rp_box_lanes *boxes, const rp_real start[3], const rp_real direction[3],
                           rp_real length, rp_real safety)
{
    rp_real end[3];
    RP_UNROLLED(i, 3)
        end[i] = start[i] + length * direction[i];
    return (length >= safety) & rp_not(rp_depth_in(boxes, end) > 0.0);
}

/* Limits the safety so that, in a dose mesh, energy is deposited within half a cell of where it belongs. */
RP_HD rp_real rp_limit_by_meshes(const rp_world *world, const rp_real position[3], rp_real safety)
{
    for (const rp_dose_mesh *mesh = world->meshes; mesh < world->meshes + world->mesh_count; mesh++) {
        rp_real away = rp_splat(0.5 * mesh->finest);
        RP_UNROLLED(i, 3)
            away = rp_larger(away, rp_larger(mesh->lo[i] - position[i], position[i] - mesh->hi[i]));
        safety = rp_smaller(safety, away);
    }
    return safety;
}

/* Recomputes the safety in the lanes that `is_wanted` marks. */
RP_HD void rp_renew_safety(const rp_world *world, rp_track_lanes tracks, const rp_box_lanes *boxes,
                           const rp_real position[3], rp_mask is_wanted, rp_real *safety)
{
    rp_real found = rp_depth_in(boxes, position);
    RP_EACH_LANE_OF(lane, is_wanted & (boxes->lo[0] == boxes->hi[0]))
        RP_LANE(found, lane) = rp_find_safety(world, rp_track_in(tracks, lane), rp_triple_in(position, lane));
    *safety = rp_select(is_wanted, rp_limit_by_meshes(world, position, found), *safety);
}
