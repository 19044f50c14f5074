/* condensed.h: the physics of a charged step, by the random hinge of Fernandez-Varea et al. (Nucl. Instrum.
 * Methods B 73, 447, 1993). Soft collisions make one deflection at a random point, and a continuous loss.
 * Hard ones end the step. Nothing here knows a boundary, but for the track's safety. */
#pragma once
#include "rapidity/physics/tracks.h"

#define RP_LONGEST_HINGE 0.5 /* transport paths */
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
RP_HD rp_action rp_slow_down_in_place(const rp_world *world, rp_track *track)
{
    const rp_charged_tables *tables = rp_tables_of(world, track);
    const rp_table_place place = rp_place_in_tables(track->energy);
    const rp_dice dice = rp_roll(world, track);
    const double left = rp_rate(tables, place, RP_EMISSIONS) - rp_free_paths(dice.at[0]),
                 before = track->energy;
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
    sums.elastic = sums.photons + has_elastic * rp_rate(tables, place, RP_ELASTIC_RATE);
    sums.knock_on = sums.elastic + rp_rate(tables, place, RP_KNOCK_ON_RATE);
    sums.all = sums.knock_on + rp_rate(tables, place, RP_ANNIHILATION_RATE) + 1e-30;
    return sums;
}

/* A step is planned in stages. A CPU takes each for all tracks in turn, so that their divisions overlap. */
typedef struct {
    const rp_charged_tables *tables;
    double event_die, turn_die, loss_die, hinge_die;
    double free_paths, stopping, limit, delay, length, mean, variance, paths[2];
    rp_table_place middle;
    bool is_deep;
} rp_step_plan;

RP_HD bool rp_is_trapped(const rp_world *world, const rp_track *track)
{
    return (track->energy < RP_MOST_TRAPPED_ENERGY) &
           (rp_rate(rp_tables_of(world, track), rp_place_in_tables(track->energy), RP_RANGE) < track->safety);
}

/* One block of random bits serves: 32 for the path, 24 each for the event and the turn, and 16 for the rest.
 */
RP_HD void rp_roll_for_step(const rp_world *world, rp_track *track, rp_step_plan *plan)
{
    const philox4x32_ctr_t bits = rp_next_bits(world, track);
    plan->free_paths = rp_free_paths(rp_die_of(bits.v[0], 32));
    plan->event_die = rp_die_of(bits.v[1] >> 8, 24);
    plan->turn_die = rp_die_of(bits.v[2] >> 8, 24);
    plan->loss_die = rp_die_of((bits.v[1] & 0xffU) << 8 | (bits.v[2] & 0xffU), 16);
    plan->hinge_die = rp_die_of(bits.v[3] >> 16, 16);
    track->azimuth = (float)rp_die_of(bits.v[3] & 0xffffU, 16);
}

/* Gives the track its medium's skin or core. Returns how far that one holds. */
RP_HD double rp_choose_skin_or_core(const rp_world *world, rp_track *track)
{
    const rp_medium *medium = &world->media[track->medium];
    if (medium->skin == medium->core)
        return RP_FAR;
    const bool is_in_core = track->safety > medium->core_depth;
    track->medium = (int16_t)(is_in_core ? medium->core : medium->skin);
    return is_in_core ? track->safety - medium->skin_depth : RP_FAR;
}

/* A step from just above the lowest cut may end below the tables. */
RP_HD rp_table_place rp_place_within_step(double energy)
{
    return rp_place_in_tables(rp_greater(energy, 1.0 / (1 << -RP_LEAST_EXPONENT)));
}

/* Far from all boundaries the hinge stands for the hard elastic collisions too. */
RP_HD void rp_guess_step(const rp_world *world, rp_track *track, rp_step_plan *plan)
{
    const double reach = rp_choose_skin_or_core(world, track);
    const rp_medium *medium = &world->media[track->medium];
    const rp_charged_tables *tables = plan->tables = rp_tables_of(world, track);
    const double energy = track->energy, safety = track->safety;
    const rp_table_place start = rp_place_in_tables(energy);
    plan->is_deep =
        (energy < medium->capped_energy) & (safety * rp_rate(tables, start, RP_ELASTIC_RATE) > 1.0);
    plan->stopping = rp_rate(tables, start, RP_SOFT_LOSS);
    const double transport = rp_rate(tables, start, RP_TRANSPORT),
                 deep_limit = rp_lesser(safety, RP_LONGEST_HINGE / transport);
    plan->delay = plan->is_deep * medium->hinge_delay * transport;
    plan->limit = rp_lesser(rp_lesser(medium->most_soft_loss * energy / plan->stopping, reach),
                            deep_limit + RP_FAR * !plan->is_deep);
    const double guess =
        rp_lesser(plan->free_paths / rp_hard_rates_at(tables, start, !plan->is_deep).all, plan->limit);
    plan->middle = rp_place_within_step(energy - 0.5 * plan->stopping * guess);
}

/* Rates are taken half-way along the step. */
RP_HD void rp_choose_step(const rp_world *world, rp_track *track, rp_step_plan *plan)
{
    (void)world;
    const rp_hard_rates rates = rp_hard_rates_at(plan->tables, plan->middle, !plan->is_deep);
    const double choice = plan->event_die * rates.all;
    const uint32_t events = RP_RADIATE | RP_COLLIDE << 8 | RP_IONISE << 16 | RP_ANNIHILATE << 24;
    const int event = (choice >= rates.photons) + (choice >= rates.elastic) + (choice >= rates.knock_on);
    plan->length = rp_lesser(plan->free_paths / rates.all, plan->limit);
    track->after = (uint8_t)(plan->length < plan->limit ? events >> 8 * event : (uint32_t)RP_SCATTER);
    plan->mean = rp_rate(plan->tables, plan->middle, RP_SOFT_LOSS);
    plan->variance = rp_rate(plan->tables, plan->middle, RP_STRAGGLING);
}

/* The deflection's rates are taken at the hinge.
 *
 * Steps of x transport paths diffuse too fast by x^2 / 6. If the hinge lies at 1/2 + s x of the step on
 * average, tracks also drift towards longer steps, and the fluence goes as 1 + (s - 1/12) x^2. So with s =
 * 1/12, they do not gather at boundaries, where steps are short. */
RP_HD void rp_place_hinge(const rp_world *world, rp_track *track, rp_step_plan *plan)
{
    (void)world;
    const double die = plan->hinge_die,
                 first_leg = die * plan->length * (1.0 + 6.0 * plan->delay * plan->length * (1.0 - die));
    const rp_table_place hinge = rp_place_within_step(track->energy - plan->stopping * first_leg);
    const int transport = RP_SOFT_TRANSPORT + (RP_TRANSPORT - RP_SOFT_TRANSPORT) * plan->is_deep;
    track->legs[0] = (float)first_leg;
    track->legs[1] = (float)(plan->length - first_leg);
    RP_UNROLLED(i, 2)
        plan->paths[i] = plan->length * rp_rate(plan->tables, hinge, transport + i);
}

RP_HD void rp_draw_soft_events(const rp_world *world, rp_track *track, rp_step_plan *plan)
{
    (void)world;
    const double factor =
        rp_loss_factor(plan->mean * plan->length, plan->variance * plan->length, plan->loss_die);
    track->turn = (float)rp_soft_turn(plan->paths[0], plan->paths[1], plan->turn_die);
    track->loss = (float)(factor * plan->stopping);
    track->loss_growth = (float)(2.0 * factor * (plan->mean - plan->stopping) / plan->length);
}

#define RP_STEP_STAGES(X)                                                                                    \
    X(rp_roll_for_step) X(rp_guess_step) X(rp_choose_step) X(rp_place_hinge) X(rp_draw_soft_events)

RP_HD rp_action rp_plan_step(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    if (rp_is_trapped(world, track))
        return rp_slow_down_in_place(world, track);
    rp_step_plan plan;
#define RP_TAKE_STAGE(stage) stage(world, track, &plan);
    RP_STEP_STAGES(RP_TAKE_STAGE)
#undef RP_TAKE_STAGE
    return world->volumes[track->volume].mover;
}
