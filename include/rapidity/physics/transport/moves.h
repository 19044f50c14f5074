/* moves.h: moving charged particles through the geometry, along the two legs of a step. */
#pragma once
#include "rapidity/physics/transport/surroundings.h"

typedef struct {
    rp_motion motion;
    rp_step step;
    rp_box_lanes boxes;
    rp_real loss, arcs;
    rp_real distance; /* to the boundary found last, or longer than any leg */
    rp_mask has_started, is_going, has_crossed, is_finished, is_stuck; /* stuck: the field is not finite */
    rp_boundary boundaries[RP_LANES];
} rp_step_move;

RP_HD void rp_prepare_move(const rp_world *world, rp_track_lanes tracks, rp_step_move *move, rp_mask is_going)
{
    rp_load_boxes(world, tracks, &move->boxes);
    move->loss = move->arcs = rp_splat(0.0);
    move->has_started = move->is_going = move->is_finished = is_going;
    move->has_crossed = move->loss > 0.0; /* false in every lane */
    memset(move->boundaries, 0, sizeof move->boundaries);
}

RP_HD void rp_start_move(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    move->motion = rp_load_motion(tracks);
    move->step = rp_load_step(tracks);
    rp_prepare_move(world, tracks, move, rp_real_lanes(tracks));
}

RP_HD void rp_seek_boundaries(const rp_world *world, rp_track_lanes tracks, rp_step_move *move,
                              const rp_real direction[3], const rp_real *chord)
{
    move->distance = rp_splat(4.0 * RP_FAR);
    RP_EACH_LANE_OF(lane, move->is_going & rp_may_cross(&move->boxes, move->motion.position, direction,
                                                        *chord, move->step.safety)) {
        const rp_ray ray = {rp_triple_in(move->motion.position, lane), rp_triple_in(direction, lane)};
        move->boundaries[lane] =
            rp_find_boundary(world, rp_track_in(tracks, lane), ray, RP_LANE(*chord, lane));
        RP_LANE(move->distance, lane) = move->boundaries[lane].distance;
    }
}

/* A mesh gets the loss along a chord at a random point of it. */
RP_HD void rp_spread_loss(const rp_world *world, rp_track_lanes tracks, const rp_step_move *move,
                          const rp_real direction[3], rp_real distance, rp_real loss)
{
    const rp_real along = rp_variates_of(rp_bits_ahead(world, tracks, 0)).at[0] * distance;
    rp_real place[3];
    RP_UNROLLED(i, 3)
        place[i] = move->motion.position[i] + along * direction[i];
    RP_EACH_LANE_OF(lane, loss > 0.0) {
        rp_track *track = rp_track_in(tracks, lane);
        track->draws++;
        rp_add_doses(world, track, rp_triple_in(place, lane).at, RP_LANE(loss, lane));
    }
}

/* A detector gets the loss at the chord's middle. */
RP_HD void rp_detect_loss(const rp_world *world, rp_track_lanes tracks, rp_step_move *move,
                          const rp_real direction[3], rp_real distance, rp_real path, rp_real loss)
{
    rp_real middle[3];
    RP_UNROLLED(i, 3)
        middle[i] = move->motion.position[i] + 0.5 * distance * direction[i];
    RP_EACH_LANE_OF(lane, loss > 0.0)
        rp_add_hit(world, rp_track_in(tracks, lane), RP_LANE(loss, lane), rp_triple_in(middle, lane).at,
                   (float)RP_LANE(move->step.light_path, lane));
    RP_FROM_TRACKS(mass, tracks, rp_rest_energy_MeV(track->kind))
    const rp_real midway = rp_larger(move->motion.energy + 0.5 * loss, rp_splat(1e-9));
    move->step.light_path += path * (midway + mass) / rp_sqrt(midway * (midway + 2.0 * mass));
}

/* Moves `distance` along a chord, and takes the energy loss of `path`. Both are 0 in a lane that stays. */
RP_HD void rp_move_along_chord(const rp_world *world, rp_track_lanes tracks, rp_step_move *move,
                               const rp_real direction[3], rp_real distance, rp_real path)
{
    rp_step *step = &move->step;
    const rp_real loss = rp_smaller(
        rp_larger(path * (step->loss + 0.5 * path * step->loss_growth), rp_splat(0.0)), move->motion.energy);
    step->loss += path * step->loss_growth;
    step->safety -= distance;
    move->motion.energy -= loss;
    move->loss += loss;
    if (world->mesh_count > 0)
        rp_spread_loss(world, tracks, move, direction, distance, loss);
    if (world->hits)
        rp_detect_loss(world, tracks, move, direction, distance, path, loss);
    RP_UNROLLED(i, 3)
        move->motion.position[i] += distance * direction[i];
}

/* A track that has left the world for good counts as having crossed, and stays where it is. */
RP_HD void rp_take_leg(const rp_world *world, rp_track_lanes tracks, rp_step_move *move, int leg)
{
    if (!rp_any(move->is_going))
        return;
    const rp_mask has_left = (move->distance >= RP_FAR) & (move->distance < 2.0 * RP_FAR),
                  crosses = has_left | (move->distance <= move->step.legs[leg]);
    const rp_real distance = rp_select(move->is_going & rp_not(has_left),
                                       rp_smaller(move->step.legs[leg], move->distance), rp_splat(0.0));
    rp_move_along_chord(world, tracks, move, move->motion.direction, distance, distance);
    move->has_crossed = move->has_crossed | crosses;
    move->is_going = move->is_going & rp_not(crosses);
}

RP_HD void rp_seek_along_first_leg(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_seek_boundaries(world, tracks, move, move->motion.direction, &move->step.legs[0]);
}

RP_HD void rp_take_first_leg(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_take_leg(world, tracks, move, 0);
    rp_deflect_if(move->is_going, move->motion.direction, move->step.turn, move->step.azimuth);
}

RP_HD void rp_seek_along_second_leg(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_seek_boundaries(world, tracks, move, move->motion.direction, &move->step.legs[1]);
}

RP_HD void rp_take_second_leg(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_take_leg(world, tracks, move, 1);
}

RP_HD void rp_store_move(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_renew_safety(world, tracks, &move->boxes, move->motion.position,
                    move->has_started & rp_not(move->has_crossed), &move->step.safety);
    rp_store_motion(tracks, &move->motion);
    rp_store_step(tracks, &move->step);
}

#define RP_LEG_STAGES(X, state)                                                                              \
    X(rp_seek_along_first_leg, state)                                                                        \
    X(rp_take_first_leg, state)                                                                              \
    X(rp_seek_along_second_leg, state) X(rp_take_second_leg, state) X(rp_store_move, state)
#define RP_STRAIGHT_STAGES(X, state) X(rp_start_move, state) RP_LEG_STAGES(X, state)

/* The electrons' cut does not hold for protons and muons. */
RP_HD bool rp_is_below_cut(const rp_world *world, const rp_track *track)
{
    return track->energy < world->media[track->medium].electron_cut &&
           (track->kind < RP_PROTON || track->energy < RP_LEAST_ENERGY);
}

/* A crossing counts towards the limit on loopers, and so does a step of more than two arcs. */
RP_HD rp_action rp_end_move(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                            const rp_step_move *move, int lane)
{
    (void)outlets;
    const double loss = RP_LANE(move->loss, lane);
    if (loss > 0.0)
        rp_tally_in_volume(world, track, loss);
    const bool crosses = RP_LANE(move->has_crossed, lane) && track->energy >= RP_LEAST_ENERGY;
    if (crosses && move->boundaries[lane].distance >= RP_FAR)
        return rp_end_in_bin(world, track, RP_BIN_ESCAPED);
    if ((crosses || RP_LANE(move->arcs, lane) > 2.0) && rp_is_looping(track, loss))
        return rp_end_in_bin(world, track, RP_BIN_LOOPING);
    if (crosses)
        return rp_cross_boundary(world, track, move->boundaries[lane])
                   ? RP_SCORE
                   : rp_action_after_crossing(world, track);
    if (rp_is_below_cut(world, track))
        return rp_next_action(world, track);
    return RP_LANE(move->is_finished, lane) ? (rp_action)track->after : world->volumes[track->volume].mover;
}
