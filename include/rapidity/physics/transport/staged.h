/* staged.h: the actions that are vectorised over tracks.
 *
 * Each is a list of stages, which share a state and may change the tracks, and an end, which takes one track
 * and returns its next action. A CPU runs each stage on many vectors in turn, so that their long chains of
 * divisions and square roots overlap. */
#pragma once
#include "rapidity/physics/transport/arcs.h"
#include "rapidity/physics/transport/bremsstrahlung.h"
#include "rapidity/physics/transport/condensed.h"
#include "rapidity/physics/transport/elastic.h"
#include "rapidity/physics/transport/flight.h"
#include "rapidity/physics/transport/recoils.h"
#include "rapidity/physics/transport/slowing.h"

/* The action, its function of one track, its state, its stages and its end. */
#define RP_STAGED_ACTIONS(X)                                                                                 \
    X(RP_SCATTER, rp_take_step, rp_step_plan, RP_STEP_STAGES, rp_end_step)                                   \
    X(RP_SLOW_DOWN, rp_slow_down_in_place, rp_slowing, RP_SLOWING_STAGES, rp_end_slowing)                    \
    X(RP_MOVE, rp_move_straight, rp_step_move, RP_STRAIGHT_STAGES, rp_end_move)                              \
    X(RP_CURVE, rp_move_in_uniform_field, rp_step_move, RP_UNIFORM_STAGES, rp_end_move)                      \
    X(RP_CURVE_PARSED, rp_move_in_parsed_field, rp_step_move, RP_PARSED_STAGES, rp_end_parsed_move)          \
    X(RP_COLLIDE, rp_scatter_hard, rp_hard_collision, RP_COLLISION_STAGES, rp_end_collision)                 \
    X(RP_RADIATE, rp_radiate, rp_emission, RP_EMISSION_STAGES, rp_end_emission)                              \
    X(RP_RADIATE_MANY, rp_radiate_many, rp_emission, RP_EMISSION_STAGES, rp_end_split_emission)              \
    X(RP_IONISE, rp_knock_on, rp_recoil, RP_KNOCK_ON_STAGES, rp_end_knock_on)                                \
    X(RP_COMPTON, rp_scatter_incoherently, rp_recoil, RP_COMPTON_STAGES, rp_end_compton)                     \
    X(RP_FLY, rp_fly, rp_flight, RP_FLIGHT_STAGES, rp_end_flight)
