/* arcs.h: the legs of a step in a magnetic field, as arcs of helices. */
#pragma once
#include "rapidity/physics/transport/field_maps.h"
#include "rapidity/physics/transport/moves.h"

enum { RP_ARCS_PER_ACTION = 10 };

#define RP_WIDEST_ARC 0.1 /* rad */
#define RP_WIDEST_PARSED_ARC 0.02
#define RP_FINEST_ARC 3e-4          /* this arc is within 1e-8 radii of its chord */
#define RP_SHORTEST_PARSED_ARC 1e-9 /* m */
#define RP_GAS_DENSITY 50.0         /* kg/m^3; in denser matter, scattering hides the error of a chord */

/* A helix. For the direction d and the path s, `turning` is dd/ds and `bending` is d^2d/ds^2. */
typedef struct {
    rp_real turning[3], bending[3];
    rp_real curvature; /* rad/m */
} rp_helix;

/* The curvature in a field of 1 T, with the sign of the charge. */
RP_HD rp_real rp_curvature_per_tesla(rp_real charge, rp_real mass, rp_real energy)
{
    energy = rp_larger(energy, rp_splat(1e-9));
    return charge * (1e-6 * RP_LIGHT_SPEED) / rp_sqrt(energy * (energy + 2.0 * mass));
}

RP_HD rp_helix rp_helix_in(const rp_real d[3], const rp_real field[3], rp_real strength, rp_real scale)
{
    rp_helix helix;
    RP_UNROLLED(i, 3)
        helix.turning[i] =
            scale * (d[(i + 1) % 3] * field[(i + 2) % 3] - d[(i + 2) % 3] * field[(i + 1) % 3]);
    RP_UNROLLED(i, 3)
        helix.bending[i] = scale * (helix.turning[(i + 1) % 3] * field[(i + 2) % 3] -
                                    helix.turning[(i + 2) % 3] * field[(i + 1) % 3]);
    helix.curvature = rp_magnitude(scale) * strength;
    return helix;
}

/* (1 - cos x) / x^2 if `first` is 2, and (x - sin x) / x^3 if it is 3; exact up to the widest arc. */
RP_HD rp_real rp_arc_series(rp_real squared_angle, int first)
{
    rp_real sum = rp_splat(1.0);
    RP_UNROLLED(n, 4)
        sum = 1.0 - sum * (squared_angle * (1.0 / ((first + 7 - 2 * n) * (first + 8 - 2 * n))));
    return sum * (first == 2 ? 0.5 : 1.0 / 6.0);
}

/* Returns the length of an arc's chord, and gives its direction. */
RP_HD rp_real rp_chord_of_arc(const rp_real start[3], const rp_helix *helix, rp_real path,
                              rp_real direction[3])
{
    const rp_real square = helix->curvature * helix->curvature * path * path;
    const rp_real first = path * rp_arc_series(square, 2), second = path * path * rp_arc_series(square, 3);
    RP_UNROLLED(i, 3)
        direction[i] = start[i] + first * helix->turning[i] + second * helix->bending[i];
    const rp_real length =
        rp_sqrt(direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2]);
    RP_UNROLLED(i, 3)
        direction[i] *= 1.0 / length;
    return length * path;
}

RP_HD void rp_turn_along_arc(rp_real direction[3], const rp_helix *helix, rp_real path)
{
    const rp_real square = helix->curvature * helix->curvature * path * path;
    const rp_real first = path * (1.0 - square * rp_arc_series(square, 3)),
                  second = path * path * rp_arc_series(square, 2);
    RP_UNROLLED(i, 3)
        direction[i] = rp_select(
            path > 0.0, direction[i] + first * helix->turning[i] + second * helix->bending[i], direction[i]);
}

/* The first track to meet a field that is not finite records the place. The host then ends the run. */
RP_HD void rp_report_bad_field(const rp_world *world, const rp_track *track, rp_triple place)
{
    rp_bad_field *bad = world->bad_field;
#ifdef __CUDA_ARCH__
    const int earlier = atomicCAS(&bad->volume, 0, track->volume);
#else
    const int earlier = __sync_val_compare_and_swap(&bad->volume, 0, track->volume);
#endif
    if (earlier == 0)
        RP_UNROLLED(i, 3)
            bad->place[i] = place.at[i];
}

/* A value of a parsed or mapped field, and the path over which it counts as uniform. */
typedef struct {
    rp_triple field;
    double reach;
} rp_field_sample;

/* Samples the field half-way along the straight line ahead. A value that is not finite may lie outside the
 * volume, so the path is halved; if the value persists, it is reported and the reach is 0. */
RP_HD rp_field_sample rp_sample_field(const rp_world *world, const rp_track *track, rp_ray ray,
                                      double per_tesla, double left, double reach)
{
    const rp_volume *volume = &world->volumes[track->volume];
    for (;;) {
        const double path = rp_lesser(left, reach);
        const rp_triple place = rp_offset_point(ray.point, 0.5 * path, ray.direction.at);
        double field[3];
        for (int i = 0; i < 3; i++)
            field[i] = volume->field_map
                           ? rp_mapped_field(&world->field_maps[3 * (volume->field_map - 1) + i], place.at)
                           : rp_evaluate(volume->field_functions[i], place.at);
        const double curvature = fabs(per_tesla) * sqrt(rp_dot3(field, field));
        const bool is_bad = !(curvature < RP_FAR);
        if (is_bad && path < RP_SHORTEST_PARSED_ARC) {
            rp_report_bad_field(world, track, place);
            const rp_field_sample none = {{{0.0, 0.0, 0.0}}, 0.0};
            return none;
        }
        if (!is_bad && path * curvature <= RP_WIDEST_PARSED_ARC) {
            const rp_field_sample sample = {rp_triple_of(field), reach};
            return sample;
        }
        reach = is_bad ? 0.5 * path : 0.9 * RP_WIDEST_PARSED_ARC / curvature;
    }
}

/* The quantities that carry over from one arc to the next. */
typedef struct {
    rp_real field[3], strength, reach, charge, mass;
    rp_mask is_thin;
} rp_bending;

RP_HD rp_real rp_strength_of(const rp_real field[3])
{
    return rp_sqrt(field[0] * field[0] + field[1] * field[1] + field[2] * field[2]);
}

RP_HD rp_bending rp_bending_of(const rp_world *world, rp_track_lanes tracks)
{
    rp_bending bending;
    RP_UNROLLED(i, 3) {
        RP_FROM_TRACKS(component, tracks, world->volumes[track->volume].field[i])
        bending.field[i] = component;
    }
    RP_FROM_TRACKS(reach, tracks, world->volumes[track->volume].field_step)
    RP_FROM_TRACKS(charge, tracks, rp_charge_of(track->kind))
    RP_FROM_TRACKS(mass, tracks, rp_rest_energy_MeV(track->kind))
    RP_FROM_TRACKS(density, tracks, world->media[track->medium].density)
    bending.strength = rp_strength_of(bending.field);
    bending.reach = reach;
    bending.charge = charge;
    bending.mass = mass;
    bending.is_thin = density < RP_GAS_DENSITY;
    return bending;
}

RP_HD void rp_sample_fields(const rp_world *world, rp_track_lanes tracks, const rp_step_move *move,
                            rp_real per_tesla, rp_bending *bending)
{
    RP_EACH_LANE_OF(lane, move->is_going) {
        const rp_ray ray = {rp_triple_in(move->motion.position, lane),
                            rp_triple_in(move->motion.direction, lane)};
        const rp_field_sample sample =
            rp_sample_field(world, rp_track_in(tracks, lane), ray, RP_LANE(per_tesla, lane),
                            RP_LANE(move->step.legs[0], lane), RP_LANE(bending->reach, lane));
        RP_UNROLLED(i, 3)
            RP_LANE(bending->field[i], lane) = sample.field.at[i];
        RP_LANE(bending->reach, lane) = sample.reach;
    }
    bending->strength = rp_strength_of(bending->field);
}

/* At the hinge the second leg becomes the first, and -1 takes its place. */
RP_HD void rp_pass_hinge(rp_step_move *move, rp_mask is_at_end)
{
    rp_step *step = &move->step;
    const rp_mask turns = is_at_end & (step->legs[1] >= 0.0);
    move->is_finished = move->is_finished | (is_at_end & rp_not(turns));
    rp_deflect_if(turns, move->motion.direction, step->turn, step->azimuth);
    step->legs[0] = rp_select(turns, step->legs[1], step->legs[0]);
    step->legs[1] = rp_select(turns, rp_splat(-1.0), step->legs[1]);
}

/* Arcs are exact, and their chords are tested against the boundaries. In a gas or a vacuum, an arc that would
 * cross is halved until it is its chord. */
RP_HD void rp_take_arc(const rp_world *world, rp_track_lanes tracks, rp_step_move *move, rp_bending *bending,
                       bool is_parsed)
{
    const rp_real per_tesla = rp_curvature_per_tesla(bending->charge, bending->mass, move->motion.energy);
    if (is_parsed)
        rp_sample_fields(world, tracks, move, per_tesla, bending);
    const rp_helix helix = rp_helix_in(move->motion.direction, bending->field, bending->strength, per_tesla);
    const rp_real left = move->step.legs[0];
    rp_real path = rp_smaller(rp_smaller(left, bending->reach), RP_WIDEST_ARC / (helix.curvature + 1e-300)),
            direction[3];
    const rp_real chord = rp_chord_of_arc(move->motion.direction, &helix, path, direction);
    rp_seek_boundaries(world, tracks, move, direction, &chord);
    const rp_mask meets = move->distance <= chord,
                  is_halved = meets & bending->is_thin & (path * helix.curvature > RP_FINEST_ARC),
                  moves = move->is_going & rp_not(is_halved), crosses = moves & meets;
    bending->reach = rp_select(is_halved, 0.5 * path, bending->reach);
    if (rp_any(crosses))
        path = rp_select(crosses & (chord > 0.0), path * (move->distance / chord), path);
    path = rp_select(moves, path, rp_splat(0.0));
    rp_move_along_chord(world, tracks, move, direction,
                        rp_select(moves, rp_smaller(chord, move->distance), rp_splat(0.0)), path);
    rp_turn_along_arc(move->motion.direction, &helix, path);
    move->step.legs[0] = left - path;
    move->arcs += rp_select(moves, rp_splat(1.0), rp_splat(0.0));
    move->has_crossed = move->has_crossed | crosses;
    rp_pass_hinge(move, moves & rp_not(crosses) & (path == left));
    move->is_going =
        move->is_going & rp_not(crosses | move->is_finished) & (move->arcs < (double)RP_ARCS_PER_ACTION);
}

RP_HD void rp_take_arcs(const rp_world *world, rp_track_lanes tracks, rp_step_move *move, bool is_parsed)
{
    rp_bending bending = rp_bending_of(world, tracks);
    move->is_finished = move->has_crossed;
    while (rp_any(move->is_going))
        rp_take_arc(world, tracks, move, &bending, is_parsed);
    move->is_stuck = bending.reach == 0.0;
}

RP_HD void rp_take_uniform_arcs(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_take_arcs(world, tracks, move, false);
}

RP_HD void rp_take_parsed_arcs(const rp_world *world, rp_track_lanes tracks, rp_step_move *move)
{
    rp_take_arcs(world, tracks, move, true);
}

#define RP_UNIFORM_STAGES(X, state)                                                                          \
    X(rp_start_move, state) X(rp_take_uniform_arcs, state) X(rp_store_move, state)
#define RP_PARSED_STAGES(X, state)                                                                           \
    X(rp_start_move, state) X(rp_take_parsed_arcs, state) X(rp_store_move, state)

RP_HD rp_action rp_end_parsed_move(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                                   const rp_step_move *move, int lane)
{
    return RP_LANE(move->is_stuck, lane) ? rp_end_in_bin(world, track, RP_BIN_LOOPING)
                                         : rp_end_move(world, track, outlets, move, lane);
}
