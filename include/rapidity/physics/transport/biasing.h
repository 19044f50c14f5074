/* biasing.h: splitting and Russian roulette, which change the tracks' weights and leave every mean as it is
 * (Kahn, Applications of Monte Carlo, 1954). */
#pragma once
#include "rapidity/physics/transport/tracks.h"

/* A weight window. A photon that has been split passes through the window again. */
RP_HD rp_action rp_weigh_photon(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double given = rp_evaluate(world->biasing.importance, track->position);
    const double importance = given > 1.0 ? rp_lesser(given * world->biasing.splitting, RP_MOST_IMPORTANCE)
                                          : world->biasing.splitting;
    const double worth = importance * track->weight;
    if (worth >= 2.0) {
        track->weight *= 0.5;
        rp_track *twin = &outlets->waiting[rp_claim_slot(outlets->waiting_count)];
        *twin = *track;
        rp_make_secondary(twin);
        twin->is_primary = track->is_primary;
        return RP_WEIGH;
    }
    if (worth >= 0.5)
        return RP_FLY;
    rp_discard(world, track, track->energy);
    if (rp_next_variates(world, track).at[0] > worth)
        return RP_START;
    track->weight = 1.0 / importance;
    rp_discard(world, track, -track->energy);
    return RP_FLY;
}
