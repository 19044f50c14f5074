/* flight.h: moving tracks through the geometry: photons to their next interaction, and charged particles
 * along the legs of a step, straight or in a magnetic field. */
#pragma once
#include "rapidity/physics/biasing.h"
#include "rapidity/physics/field_maps.h"
#include "rapidity/physics/fluence.h"

enum {
    RP_CROSSINGS_PER_ACTION = 8,
    RP_ARCS_PER_ACTION = 10,
    RP_MOST_IDLE_MOVES = 60000, /* about 10,000 turns in a uniform field */
};

#define RP_WIDEST_ARC 0.1 /* rad */
#define RP_WIDEST_PARSED_ARC 0.02
#define RP_FINEST_ARC 3e-4          /* whose chord is within 1e-8 radii of it */
#define RP_SHORTEST_PARSED_ARC 1e-9 /* m */
#define RP_GAS_DENSITY 50.0         /* kg/m^3; in anything denser, scattering hides the difference */

RP_HD void rp_advance(rp_track *track, const double direction[3], double distance)
{
    RP_UNROLLED(i, 3)
        track->position[i] += distance * direction[i];
    track->light_path += (float)distance;
}

RP_HD rp_action rp_fly(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_dice dice = rp_roll(world, track);
    const int row = rp_place_in_tables(track->energy).row;
    double free_paths = rp_free_paths(dice.at[0]);
    /* A flight has no memory, so it may pause after a mean free path for the photon to be weighed again. */
    bool pauses = false;
    if (world->biasing.importance.length > 0) {
        const rp_action next = rp_weigh_photon(world, track, outlets, dice.at[2]);
        if (next != RP_MOVE)
            return next;
        pauses = free_paths > 1.0;
        free_paths = rp_lesser(free_paths, 1.0);
    }
    for (int crossing = 0; crossing < RP_CROSSINGS_PER_ACTION; crossing++) {
        const rp_medium *medium = &world->media[track->medium];
        const rp_photon_node *node = &medium->photons[medium->first_node[row]];
        while (node[1].energy <= track->energy)
            node++;
        const double share = (track->energy - node->energy) / (node[1].energy - node->energy);
        double sums[4];
        RP_UNROLLED(i, 4)
            sums[i] = (i ? sums[i - 1] : 0.0) + rp_between(node->rates[i], node[1].rates[i], share);
        rp_boundary boundary = {track->safety, 0, 0};
        if (free_paths >= sums[3] * boundary.distance)
            boundary =
                rp_find_boundary(world, track, track->direction, free_paths / rp_greater(sums[3], 1e-300));
        if (free_paths < sums[3] * boundary.distance) {
            const double choice = dice.at[1] * sums[3];
            rp_add_fluence(world, track, free_paths / sums[3]);
            rp_advance(track, track->direction, free_paths / sums[3]);
            track->safety = (float)rp_find_safety(world, track);
            track->loss = node->binding;
            if (pauses)
                return RP_FLY;
            return (rp_action)(RP_RAYLEIGH + (choice >= sums[0]) + (choice >= sums[1]) + (choice >= sums[2]));
        }
        rp_add_fluence(world, track, boundary.distance);
        if (boundary.distance >= RP_FAR)
            return rp_end_in_bin(world, track, RP_BIN_ESCAPED);
        free_paths -= sums[3] * boundary.distance;
        rp_advance(track, track->direction, boundary.distance);
        if (rp_cross_boundary(world, track, boundary))
            return RP_SCORE;
    }
    return ++track->idle_moves == RP_MOST_IDLE_MOVES ? rp_end_in_bin(world, track, RP_BIN_LOOPING) : RP_FLY;
}

/* A charged track takes longer over its path than light takes over the chord, which rp_advance counts. */
RP_HD void rp_time_slide(const rp_world *world, rp_track *track, const double direction[3], double distance,
                         double path, double loss)
{
    const double midway = rp_greater(track->energy + 0.5 * loss, 1e-9);
    rp_add_hit(world, track, loss, direction, 0.5 * distance);
    track->light_path +=
        (float)(path * (midway + rp_rest_energy_of(track->kind)) / rp_momentum_of(track->kind, midway) -
                distance);
}

/* Moves along a chord, for which the track takes the loss of `path`. Returns that loss, which a mesh gets at
 * a random point. */
RP_HD double rp_slide(const rp_world *world, rp_track *track, const double direction[3], double distance,
                      double path)
{
    const double loss =
        rp_lesser(rp_greater(path * (track->loss + 0.5 * path * track->loss_growth), 0.0), track->energy);
    track->loss += (float)path * track->loss_growth;
    track->energy -= loss;
    if (world->mesh_count > 0 && loss > 0.0) {
        const double along = rp_roll(world, track).at[0] * distance;
        double place[3];
        RP_UNROLLED(i, 3)
            place[i] = track->position[i] + along * direction[i];
        rp_add_doses(world, track, place, loss);
    }
    if (world->hits)
        rp_time_slide(world, track, direction, distance, path, loss);
    rp_advance(track, direction, distance);
    track->safety -= (float)distance;
    return loss;
}

/* Counts a move, and returns whether the track is to be given up. A loss earns it moves, RP_MOST_IDLE_MOVES
 * of them for its whole energy. So a track that circles is followed if it is about to stop, and in a thin gas
 * no longer than in a vacuum. */
RP_HD bool rp_is_looping(rp_track *track, double loss)
{
    const double earned = RP_MOST_IDLE_MOVES * loss, owed = track->idle_moves + 1.0;
    track->idle_moves = earned >= owed * track->energy ? 0 : (uint16_t)(owed - floor(earned / track->energy));
    return track->idle_moves >= RP_MOST_IDLE_MOVES;
}

/* The electrons' cut does not hold for protons and muons. */
RP_HD bool rp_is_below_cut(const rp_world *world, const rp_track *track)
{
    return track->energy < world->media[track->medium].electron_cut &&
           (track->kind < RP_PROTON || track->energy < RP_LEAST_ENERGY);
}

RP_HD rp_action rp_end_move(const rp_world *world, rp_track *track, double loss, const rp_boundary *crossed)
{
    if (loss > 0.0)
        rp_add_to_volume(world, track, loss);
    if (crossed && track->energy >= RP_LEAST_ENERGY) {
        if (rp_is_looping(track, loss))
            return rp_end_in_bin(world, track, RP_BIN_LOOPING);
        return rp_cross_boundary(world, track, *crossed) ? RP_SCORE : rp_go_on(world, track);
    }
    track->safety = (float)rp_find_safety(world, track);
    return rp_is_below_cut(world, track) ? rp_go_on(world, track) : (rp_action)track->after;
}

RP_HD rp_action rp_move_straight(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    double loss = 0.0;
    RP_UNROLLED(leg, 2) {
        const double length = track->legs[leg];
        if (leg == 1)
            rp_deflect(track->direction, track->turn, track->azimuth);
        if (length >= track->safety) {
            const rp_boundary boundary = rp_find_boundary(world, track, track->direction, length);
            if (boundary.distance >= RP_FAR)
                return rp_end_in_bin(world, track, RP_BIN_ESCAPED);
            if (boundary.distance <= length)
                return rp_end_move(
                    world, track,
                    loss + rp_slide(world, track, track->direction, boundary.distance, boundary.distance),
                    &boundary);
        }
        loss += rp_slide(world, track, track->direction, length, length);
    }
    return rp_end_move(world, track, loss, NULL);
}

/* A helix, as the rates at which the direction turns and that turn does. */
typedef struct {
    double turning[3], bending[3];
    double curvature; /* rad/m */
} rp_helix;

RP_HD rp_helix rp_helix_in(const rp_track *track, const double field[3])
{
    const double scale = rp_charge_of(track->kind) * 1e-6 * RP_LIGHT_SPEED /
                         rp_momentum_of(track->kind, rp_greater(track->energy, 1e-9));
    const double *d = track->direction;
    rp_helix helix;
    RP_UNROLLED(i, 3)
        helix.turning[i] =
            scale * (d[(i + 1) % 3] * field[(i + 2) % 3] - d[(i + 2) % 3] * field[(i + 1) % 3]);
    RP_UNROLLED(i, 3)
        helix.bending[i] = scale * (helix.turning[(i + 1) % 3] * field[(i + 2) % 3] -
                                    helix.turning[(i + 2) % 3] * field[(i + 1) % 3]);
    helix.curvature = fabs(scale) * sqrt(field[0] * field[0] + field[1] * field[1] + field[2] * field[2]);
    return helix;
}

/* (1 - cos x) / x^2 and (x - sin x) / x^3, to rounding for the widest arc. */
RP_HD double rp_arc_series(double squared_angle, int first)
{
    double sum = 1.0;
    RP_UNROLLED(n, 4)
        sum = 1.0 - sum * squared_angle * (1.0 / ((first + 7 - 2 * n) * (first + 8 - 2 * n)));
    return sum * (first == 2 ? 0.5 : 1.0 / 6.0);
}

/* Returns the length of an arc's chord, and gives its direction. */
RP_HD double rp_chord_of_arc(const rp_track *track, const rp_helix *helix, double path, double direction[3])
{
    const double square = helix->curvature * helix->curvature * path * path;
    const double first = path * rp_arc_series(square, 2), second = path * path * rp_arc_series(square, 3);
    RP_UNROLLED(i, 3)
        direction[i] = track->direction[i] + first * helix->turning[i] + second * helix->bending[i];
    const double length =
        sqrt(direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2]);
    RP_UNROLLED(i, 3)
        direction[i] *= 1.0 / length;
    return length * path;
}

RP_HD void rp_turn_along_arc(rp_track *track, const rp_helix *helix, double path)
{
    const double square = helix->curvature * helix->curvature * path * path;
    const double first = path * (1.0 - square * rp_arc_series(square, 3)),
                 second = path * path * rp_arc_series(square, 2);
    RP_UNROLLED(i, 3)
        track->direction[i] += first * helix->turning[i] + second * helix->bending[i];
}

/* A parsed field is taken half-way along the straight line ahead. */
RP_HD rp_helix rp_helix_ahead(const rp_world *world, const rp_track *track, bool is_parsed, double path)
{
    const rp_volume *volume = &world->volumes[track->volume];
    double field[3] = {volume->field[0], volume->field[1], volume->field[2]}, place[3];
    RP_UNROLLED(i, 3)
        place[i] = track->position[i] + 0.5 * path * track->direction[i];
    for (int i = 0; i < 3 && is_parsed; i++)
        field[i] = volume->field_map
                       ? rp_mapped_field(&world->field_maps[3 * (volume->field_map - 1) + i], place)
                       : rp_evaluate(volume->field_functions[i], place);
    return rp_helix_in(track, field);
}

/* The first such track leaves the place at which the field was taken, and the host then ends the run. */
RP_HD void rp_report_bad_field(const rp_world *world, const rp_track *track, double path)
{
    rp_bad_field *bad = world->bad_field;
#ifdef __CUDA_ARCH__
    const int earlier = atomicCAS(&bad->volume, 0, track->volume);
#else
    const int earlier = __sync_val_compare_and_swap(&bad->volume, 0, track->volume);
#endif
    if (earlier == 0)
        RP_UNROLLED(i, 3)
            bad->place[i] = track->position[i] + 0.5 * path * track->direction[i];
}

RP_HD rp_action rp_abandon(const rp_world *world, const rp_track *track, double loss)
{
    rp_add_to_volume(world, track, loss);
    return rp_end_in_bin(world, track, RP_BIN_LOOPING);
}

/* Arcs are exact, and their chords are tested against the boundaries. In a gas or a vacuum, an arc that would
 * cross is halved until it is its chord. A leg of -1 stands for the hinge having been passed. */
RP_HD rp_action rp_move_in_field(const rp_world *world, rp_track *track, bool is_parsed)
{
    const rp_volume *volume = &world->volumes[track->volume];
    const bool is_thin = world->media[track->medium].density < RP_GAS_DENSITY;
    double loss = 0.0, reach = volume->field_step, left = track->legs[0];
    for (int arcs = 0; arcs < RP_ARCS_PER_ACTION;) {
        double path = rp_lesser(left, reach), direction[3];
        const rp_helix helix = rp_helix_ahead(world, track, is_parsed, path);
        const double widest = is_parsed ? RP_WIDEST_PARSED_ARC : RP_WIDEST_ARC;
        const bool is_bad = is_parsed && !(helix.curvature < RP_FAR);
        if (is_bad && path < RP_SHORTEST_PARSED_ARC) {
            rp_report_bad_field(world, track, path);
            return rp_abandon(world, track, loss);
        }
        /* A bad value may lie beyond the volume, where the track will not go. */
        if (is_bad || (is_parsed && path * helix.curvature > widest)) {
            reach = is_bad ? 0.5 * path : 0.9 * widest / helix.curvature;
            continue;
        }
        path = path * helix.curvature > widest ? widest / helix.curvature : path;
        const double chord = rp_chord_of_arc(track, &helix, path, direction);
        rp_boundary boundary = {RP_FAR, 0, 0};
        if (chord >= track->safety)
            boundary = rp_find_boundary(world, track, direction, chord);
        const bool crosses = boundary.distance <= chord;
        if (crosses && is_thin && path * helix.curvature > RP_FINEST_ARC) {
            reach = 0.5 * path;
            continue;
        }
        path *= crosses ? boundary.distance / chord : 1.0;
        loss += rp_slide(world, track, direction, crosses ? boundary.distance : chord, path);
        rp_turn_along_arc(track, &helix, path);
        if (crosses)
            return rp_end_move(world, track, loss, &boundary);
        /* A step counts as a move if its two legs took more than an arc each. */
        if (path == left && track->legs[1] < 0.0F)
            return arcs > 1 && rp_is_looping(track, loss) ? rp_abandon(world, track, loss)
                                                          : rp_end_move(world, track, loss, NULL);
        left -= path;
        arcs++;
        if (left == 0.0) {
            rp_deflect(track->direction, track->turn, track->azimuth);
            left = track->legs[1];
            track->legs[1] = -1.0F;
        }
    }
    track->legs[0] = (float)left;
    track->safety = (float)rp_find_safety(world, track);
    if (loss > 0.0)
        rp_add_to_volume(world, track, loss);
    if (rp_is_below_cut(world, track))
        return rp_go_on(world, track);
    return rp_is_looping(track, loss) ? rp_end_in_bin(world, track, RP_BIN_LOOPING) : volume->mover;
}

RP_HD rp_action rp_move_in_uniform_field(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    return rp_move_in_field(world, track, false);
}

RP_HD rp_action rp_move_in_parsed_field(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    return rp_move_in_field(world, track, true);
}
