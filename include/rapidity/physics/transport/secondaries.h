/* secondaries.h: the products of an interaction, given by their angles to the track. For scalar code only. */
#pragma once
#include "rapidity/physics/transport/tracks.h"

typedef struct {
    rp_particle_kind kind;
    double energy, turn, azimuth;
} rp_product;

RP_HD double rp_rate(const rp_charged_tables *tables, rp_table_place place, int column)
{
    return rp_rate_in(tables, place, 0, column);
}

RP_HD rp_outgoing rp_aim(const rp_track *track, rp_product product)
{
    rp_outgoing particle = {
        product.kind, product.energy, {{track->direction[0], track->direction[1], track->direction[2]}}};
    if (product.turn != 0.0)
        rp_deflect(particle.direction.at, product.turn, product.azimuth);
    return particle;
}

RP_HD void rp_become(rp_track *track, rp_product product)
{
    rp_turn_into_outgoing(track, rp_aim(track, product));
}

/* Like rp_fork, but an electron below the cut is deposited at once. */
RP_HD rp_action rp_split(const rp_world *world, rp_track *track, const rp_outlets *outlets, rp_product same,
                         rp_product other)
{
    if (other.kind == RP_ELECTRON && other.energy < world->media[track->medium].electron_cut) {
        rp_deposit_here(world, track, other.energy);
        track->is_primary = track->is_primary && same.kind == track->kind;
        rp_become(track, same);
        return rp_next_action(world, track);
    }
    return rp_fork(world, track, outlets, rp_aim(track, same), rp_aim(track, other));
}
