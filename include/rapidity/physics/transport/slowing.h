/* slowing.h: range rejection. An electron or positron that cannot reach a boundary slows down without moving,
 * to its next emission or to rest. */
#pragma once
#include "rapidity/physics/transport/condensed.h"

typedef struct {
    rp_motion motion;
    rp_variates xi;
    rp_real range, left, energy, event; /* `left` is RP_EMISSIONS at the next emission */
    rp_table_place place;
    const rp_charged_tables *tables[RP_LANES];
} rp_slowing;

RP_HD void rp_start_slowing(const rp_world *world, rp_track_lanes tracks, rp_slowing *slowing)
{
    slowing->motion = rp_load_motion(tracks);
    slowing->xi = rp_next_variates(world, tracks);
    slowing->place = rp_place_in_tables(slowing->motion.energy);
    RP_EACH_LANE(lane)
        slowing->tables[lane] = rp_tables_of(world, rp_track_in(tracks, lane));
    rp_real rates[RP_RATE_COLUMNS];
    rp_look_up_rates(slowing->tables, &slowing->place, RP_RANGE, rates);
    slowing->range = rates[RP_RANGE];
    slowing->left = rates[RP_EMISSIONS] - rp_free_paths(slowing->xi.at[0]);
    slowing->energy = rp_splat(0.0);
}

RP_HD void rp_find_emission(const rp_world *world, rp_track_lanes tracks, rp_slowing *slowing)
{
    (void)world, (void)tracks;
    RP_EACH_LANE_OF(lane, slowing->left > 0.0) {
        const float(*rates)[RP_RATE_COLUMNS] = slowing->tables[lane]->rates;
        const double left = RP_LANE(slowing->left, lane);
        int row = 0;
        for (int count = (int)RP_LANE(slowing->place.row, lane) + 1; count > 1; count -= count / 2)
            row += rates[row + count / 2][RP_EMISSIONS] < left ? count / 2 : 0;
        const double low = rates[row][RP_EMISSIONS],
                     share = (left - low) / (rates[row + 1][RP_EMISSIONS] - low);
        const double octave = (double)(1 << row / RP_ROWS_PER_OCTAVE) / (1 << -RP_LEAST_EXPONENT);
        RP_LANE(slowing->energy, lane) =
            rp_lesser(octave * (1.0 + (row % RP_ROWS_PER_OCTAVE + share) / RP_ROWS_PER_OCTAVE),
                      RP_LANE(slowing->motion.energy, lane));
    }
}

RP_HD void rp_turn_while_slowing(const rp_world *world, rp_track_lanes tracks, rp_slowing *slowing)
{
    (void)world;
    slowing->event = rp_splat(RP_START);
    if (!rp_any(slowing->left > 0.0))
        return;
    rp_real end[RP_RATE_COLUMNS], middle[RP_RATE_COLUMNS];
    const rp_table_place places[2] = {rp_place_within_step(slowing->energy),
                                      rp_place_within_step(0.5 * (slowing->motion.energy + slowing->energy))};
    rp_look_up_rates(slowing->tables, &places[0], RP_SOFT_LOSS, end);
    rp_look_up_rates(slowing->tables, &places[1], RP_TRANSPORT, middle);
    const rp_real path = rp_larger(slowing->range - end[RP_RANGE], rp_splat(0.0));
    rp_deflect_if(
        slowing->left > 0.0, slowing->motion.direction,
        rp_soft_turn(path * middle[RP_TRANSPORT], path * middle[RP_TRANSPORT + 1], slowing->xi.at[1]),
        slowing->xi.at[2]);
    slowing->event = rp_choose_event(
        end, slowing->xi.at[3] * (end[RP_PHOTON_RATE] + end[RP_IMPACT_RATE] + end[RP_ANNIHILATION_RATE]));
    rp_store_motion(tracks, &slowing->motion);
}

#define RP_SLOWING_STAGES(X, state)                                                                          \
    X(rp_start_slowing, state) X(rp_find_emission, state) X(rp_turn_while_slowing, state)

RP_HD rp_action rp_end_slowing(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                               const rp_slowing *slowing, int lane)
{
    (void)outlets;
    rp_deposit_here(world, track, track->energy - RP_LANE(slowing->energy, lane));
    track->energy = RP_LANE(slowing->energy, lane);
    const rp_action event = (rp_action)(int)RP_LANE(slowing->event, lane),
                    last = track->kind == RP_POSITRON ? RP_ANNIHILATE : RP_START;
    return track->energy > 0.0 ? event : last;
}
