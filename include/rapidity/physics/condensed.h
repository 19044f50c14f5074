/* condensed.h: the physics of a charged step, by the random hinge of Fernandez-Varea et al. (Nucl. Instrum.
 * Methods B 73, 447, 1993). Soft collisions make one deflection at a random point, and a continuous loss.
 * Hard ones end the step. Nothing here knows a boundary, but for the track's safety. */
#pragma once
#include "rapidity/physics/tracks.h"

#define RP_MOST_SOFT_LOSS 0.2 /* of the energy, in a step */
#define RP_LONGEST_HINGE 0.5  /* transport paths */
#define RP_MOST_TRAPPED_ENERGY 4.0

/* A turn with the first two moments after so many transport paths, from two uniform parts. */
RP_HD double rp_soft_turn(double first_paths, double second_paths, double die)
{
    /* exp(x) - 1, to 1e-3 for the x below 1.5 that steps have, and as x -> 0 to rounding. */
    const double x = first_paths, y = rp_greater(second_paths - first_paths, 0.0);
    const double first = x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0))));
    const double second = y * (1.0 + y * (0.5 + y * (1.0 / 6.0 + y * (1.0 / 24.0 + y / 120.0))));
    const double knee = 0.5 * second / (1.0 + second), wide = first / (1.0 + first) - knee;
    if (die < wide)
        return knee + (1.0 - knee) * die / wide;
    return knee * (1.0 - die) / (1.0 - wide);
}

/* A loss with this mean and variance, over its mean. */
RP_HD double rp_loss_factor(double mean, double variance, double die)
{
    const double spread = 3.0 * variance / (mean * mean);
    if (spread <= 1.0)
        return 1.0 + sqrt(spread) * (2.0 * die - 1.0);
    const double top = 0.5 * (spread + 3.0);
    return top * rp_greater(1.0 - 0.5 * top * die, 0.0);
}

/* A track that cannot reach a boundary goes straight to its next photon, or to its end. */
RP_HD rp_action rp_slow_down_in_place(const rp_world *world, rp_track *track, rp_table_place place)
{
    const rp_charged_tables *tables = rp_tables_of(world, track);
    const rp_dice dice = rp_roll(world, track);
    const double left = rp_rate(tables, place, RP_EMISSIONS) + log(dice.at[0]), before = track->energy;
    if (left <= 0.0) {
        rp_deposit_here(world, track, before);
        track->energy = 0.0;
        return track->kind == RP_POSITRON ? RP_ANNIHILATE : RP_START;
    }
    rp_table_place end = place;
    while (tables->rates[end.row][RP_EMISSIONS] >= left)
        end.row--;
    const double low = tables->rates[end.row][RP_EMISSIONS];
    end.share = (left - low) / (tables->rates[end.row + 1][RP_EMISSIONS] - low);
    const double octave = (double)(1 << end.row / RP_ROWS_PER_OCTAVE) / (1 << -RP_LEAST_EXPONENT);
    track->energy =
        rp_lesser(octave * (1.0 + (end.row % RP_ROWS_PER_OCTAVE + end.share) / RP_ROWS_PER_OCTAVE), before);
    rp_deposit_here(world, track, before - track->energy);
    const rp_table_place middle = rp_place_in_tables(0.5 * (before + track->energy));
    const double path = rp_greater(rp_rate(tables, place, RP_RANGE) - rp_rate(tables, end, RP_RANGE), 0.0);
    rp_deflect(track->direction,
               rp_soft_turn(path * rp_rate(tables, middle, RP_TRANSPORT),
                            path * rp_rate(tables, middle, RP_TRANSPORT + 1), dice.at[1]),
               dice.at[2]);
    const double annihilation = rp_rate(tables, end, RP_ANNIHILATION_RATE);
    return dice.at[3] * (annihilation + rp_rate(tables, end, RP_PHOTON_RATE)) < annihilation ? RP_ANNIHILATE
                                                                                             : RP_RADIATE;
}

/* Running sums of the hard events' rates. */
typedef struct {
    double photons, elastic, knock_on, all;
} rp_hard_rates;

RP_HD rp_hard_rates rp_hard_rates_at(const rp_charged_tables *tables, rp_table_place place, bool has_elastic)
{
    rp_hard_rates sums;
    sums.photons = rp_rate(tables, place, RP_PHOTON_RATE);
    sums.elastic = sums.photons + (has_elastic ? rp_rate(tables, place, RP_ELASTIC_RATE) : 0.0);
    sums.knock_on = sums.elastic + rp_rate(tables, place, RP_KNOCK_ON_RATE);
    sums.all = sums.knock_on + rp_rate(tables, place, RP_ANNIHILATION_RATE) + 1e-30;
    return sums;
}

/* Rates are taken half-way along the step, and the deflection's at the hinge. Far from all boundaries the
 * hinge stands for the hard elastic collisions too. */
RP_HD rp_action rp_plan_step(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    const rp_charged_tables *tables = rp_tables_of(world, track);
    const double energy = track->energy, safety = track->safety;
    const rp_table_place start = rp_place_in_tables(energy);
    if (energy < RP_MOST_TRAPPED_ENERGY && rp_rate(tables, start, RP_RANGE) < safety)
        return rp_slow_down_in_place(world, track, start);
    const bool is_deep = energy < world->media[track->medium].capped_energy &&
                         safety * rp_rate(tables, start, RP_ELASTIC_RATE) > 1.0;
    const double stopping = rp_rate(tables, start, RP_SOFT_LOSS);
    double limit = RP_MOST_SOFT_LOSS * energy / stopping;
    if (is_deep)
        limit = rp_lesser(limit, rp_lesser(safety, RP_LONGEST_HINGE / rp_rate(tables, start, RP_TRANSPORT)));

    const rp_dice dice = rp_roll(world, track), more = rp_roll(world, track);
    const double free_paths = -log(dice.at[0]),
                 guess = rp_lesser(free_paths / rp_hard_rates_at(tables, start, !is_deep).all, limit);
    const rp_table_place middle = rp_place_in_tables(energy - 0.5 * stopping * guess);
    const rp_hard_rates rates = rp_hard_rates_at(tables, middle, !is_deep);
    const double length = rp_lesser(free_paths / rates.all, limit), choice = dice.at[1] * rates.all;
    const int hard = choice < rates.photons    ? RP_RADIATE
                     : choice < rates.elastic  ? RP_COLLIDE
                     : choice < rates.knock_on ? RP_IONISE
                                               : RP_ANNIHILATE;
    track->after = (uint8_t)(length < limit ? hard : RP_SCATTER);

    const double first_leg = dice.at[2] * length, mean = rp_rate(tables, middle, RP_SOFT_LOSS);
    const rp_table_place hinge = rp_place_in_tables(energy - stopping * first_leg);
    const int transport = is_deep ? RP_TRANSPORT : RP_SOFT_TRANSPORT;
    const double factor =
        rp_loss_factor(mean * length, rp_rate(tables, middle, RP_STRAGGLING) * length, more.at[1]);
    track->legs[0] = (float)first_leg;
    track->legs[1] = (float)(length - first_leg);
    track->turn = (float)rp_soft_turn(length * rp_rate(tables, hinge, transport),
                                      length * rp_rate(tables, hinge, transport + 1), more.at[0]);
    track->azimuth = (float)dice.at[3];
    track->loss = (float)(factor * stopping);
    track->loss_growth = (float)(2.0 * factor * (mean - stopping) / length);
    return world->volumes[track->volume].mover;
}
