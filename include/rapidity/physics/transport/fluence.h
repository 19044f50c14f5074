/* fluence.h: the photons' fluence and air kerma on a mesh, from the lengths of their tracks in its cells. */
#pragma once
#include "rapidity/math/elementary.h"
#include "rapidity/physics/transport/tracks.h"

/* Walks from cell to cell (Amanatides and Woo, Eurographics 1987). Lengths are in cell diagonals. */
RP_HD void rp_cross_mesh(const rp_world *world, const rp_track *track, const rp_dose_mesh *mesh,
                         double distance, double kerma)
{
    double start[3], pace[3], from = 0.0, to = distance;
    RP_UNROLLED(i, 3) {
        start[i] = (track->position[i] - mesh->lo[i]) * mesh->inverse_spacing[i];
        const double speed = track->direction[i] * mesh->inverse_spacing[i];
        pace[i] = 1.0 / copysign(rp_greater(fabs(speed), 1e-100), speed);
        if (speed == 0.0 && !(start[i] >= 0.0 && start[i] < mesh->cells[i]))
            return;
        const double first = -start[i] * pace[i], last = (mesh->cells[i] - start[i]) * pace[i];
        from = speed == 0.0 ? from : rp_greater(from, rp_lesser(first, last));
        to = speed == 0.0 ? to : rp_lesser(to, rp_greater(first, last));
    }
    if (from >= to)
        return;
    int cell[3];
    RP_UNROLLED(i, 3)
        cell[i] = (int)rp_lesser(rp_greater(start[i] + from / pace[i], 0.0), mesh->cells[i] - 1.0);
    const double per_length = 1.0 / rp_diagonal_of(mesh);
    for (bool is_inside = true; is_inside && from < to;) {
        double exits[3];
        RP_UNROLLED(i, 3)
            exits[i] = track->direction[i] == 0.0 ? to : (cell[i] + (pace[i] > 0.0) - start[i]) * pace[i];
        const double end = rp_lesser(rp_lesser(exits[0], exits[1]), rp_lesser(exits[2], to));
        const double share = rp_greater(end - from, 0.0) * per_length;
        const int bin = mesh->first_bin + cell[0] + mesh->cells[0] * (cell[1] + mesh->cells[1] * cell[2]);
        rp_tally_in_mesh(world, track, bin, share * RP_COUNT_SCALE);
        rp_tally_in_mesh(world, track, bin + (int)rp_cells_of(mesh), share * kerma);
        RP_UNROLLED(i, 3) {
            cell[i] += exits[i] > end ? 0 : pace[i] > 0.0 ? 1 : -1;
            is_inside = is_inside && cell[i] >= 0 && cell[i] < mesh->cells[i];
        }
        from = rp_greater(from, end);
    }
}

RP_HD rp_real rp_kerma_at(const rp_world *world, rp_track_lanes tracks, rp_real energy)
{
    const rp_table_place place = rp_place_in_tables(energy);
    RP_FROM_TRACKS(low, tracks, world->log_kermas[RP_LANE(place.row, lane)])
    RP_FROM_TRACKS(high, tracks, world->log_kermas[RP_LANE(place.row, lane) + 1])
    return rp_exp(rp_lerp(low, high, place.share));
}

/* Scores the flight of this length that starts at the track's position. */
RP_HD void rp_add_fluence(const rp_world *world, const rp_track *track, double distance, double kerma)
{
    for (int index = 0; index < world->fluence_count; index++)
        rp_cross_mesh(world, track, &world->fluence_meshes[index], distance, kerma);
}
