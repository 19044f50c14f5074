/* condensed.h: a condensed-history step, by the random hinge of Fernandez-Varea et al. (Nucl. Instrum.
 * Methods B 73, 447, 1993). Soft collisions give one deflection at a random point and a continuous loss, and
 * a hard collision ends the step. Of the geometry, the plan uses only the track's safety. */
#pragma once
#include "rapidity/physics/transport/moves.h"

#define RP_LONGEST_HINGE 0.5 /* transport mean free paths */
#define RP_MOST_TRAPPED_ENERGY 4.0

/* exp(x) - 1, to 1e-3 for the x below 1.5 that steps have, and to round-off as x -> 0. */
RP_HD rp_real rp_expm1_series(rp_real x)
{
    return x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0)))));
}

/* Samples a turn with the right first two Legendre moments after these numbers of transport mean free paths.
 * Many small collisions give nearly 1 - turn = xi^p, whose moments are g = (1 - p) / (1 + p) and g (1 - 2 p)
 * / (1 + 2 p). An isotropic part stands for the wide collisions. A uniform core in place of the power law
 * would turn too many tracks right back. */
RP_HD rp_real rp_soft_turn(rp_real first_paths, rp_real second_paths, rp_real xi)
{
    const rp_real first = rp_expm1_series(first_paths),
                  second = rp_expm1_series(rp_larger(second_paths - first_paths, rp_splat(0.0)));
    const rp_real p = 0.5 * second / (2.0 + second), all = (1.0 + first) * (1.0 - p),
                  wide = first - p * (2.0 + first);
    const rp_real choice = xi * all;
    const rp_mask is_wide = choice < wide;
    const rp_real spare_xi = rp_select(is_wide, choice, all - choice) / rp_select(is_wide, wide, all - wide);
    const rp_real odds = rp_expm1_series(p * rp_free_paths(spare_xi));
    return rp_select(is_wide, spare_xi, odds / (1.0 + odds));
}

/* Samples a loss with this mean and variance, and returns it as a multiple of the mean. */
RP_HD rp_real rp_loss_factor(rp_real mean, rp_real variance, rp_real xi)
{
    const rp_real spread = 3.0 * variance / (mean * mean), top = 0.5 * (spread + 3.0);
    return rp_select(spread <= 1.0, 1.0 + rp_sqrt(spread) * (2.0 * xi - 1.0),
                     top * rp_larger(1.0 - 0.5 * top * xi, rp_splat(0.0)));
}

/* The rate of all hard events but the elastic collisions. */
RP_HD rp_real rp_inelastic_rate(const rp_real rates[RP_RATE_COLUMNS])
{
    return rates[RP_PHOTON_RATE] + rates[RP_IMPACT_RATE] + rates[RP_ANNIHILATION_RATE] +
           rates[RP_KNOCK_ON_RATE] + 1e-30;
}

/* The action for a `choice` that is uniform up to the sum of the rates, in the order of rp_inelastic_rate. An
 * elastic collision comes last. */
RP_HD rp_real rp_choose_event(const rp_real rates[RP_RATE_COLUMNS], rp_real choice)
{
    const rp_real photons = rates[RP_PHOTON_RATE], impacts = photons + rates[RP_IMPACT_RATE],
                  annihilations = impacts + rates[RP_ANNIHILATION_RATE];
    rp_real event = rp_select(choice < rp_inelastic_rate(rates), rp_splat(RP_IONISE), rp_splat(RP_COLLIDE));
    event = rp_select(choice < annihilations, rp_splat(RP_ANNIHILATE), event);
    event = rp_select(choice < impacts, rp_splat(RP_SHELL), event);
    return rp_select(choice <= photons, rp_splat(RP_RADIATE), event);
}

/* Switches the track to its medium's skin or core, according to its depth. */
RP_HD const rp_medium *rp_choose_skin_or_core(const rp_world *world, rp_track *track)
{
    const rp_medium *medium = &world->media[track->medium];
    track->medium = (int16_t)medium->by_depth[track->safety > medium->core_depth];
    return &world->media[track->medium];
}

typedef struct {
    rp_step_move move;
    rp_real event_xi, turn_xi, loss_xi, hinge_xi;
    rp_real free_paths, stopping, limit, delay, length, mean, variance, event, next, paths[2];
    rp_table_place place; /* for the next stage */
    rp_mask is_deep, is_trapped, is_straight;
    const rp_medium *media[RP_LANES];
    const rp_charged_tables *tables[RP_LANES];
} rp_step_plan;

/* One block of random bits serves: 32 for the path, 24 each for the event and turn, 16 each for the rest. */
RP_HD void rp_start_plan(const rp_world *world, rp_track_lanes tracks, rp_step_plan *plan)
{
    RP_FROM_TRACKS(safety, tracks, track->safety)
    RP_FROM_TRACKS(light_path, tracks, track->light_path)
    plan->move.motion = rp_load_motion(tracks);
    plan->move.step.safety = safety;
    plan->move.step.light_path = light_path;
    plan->place = rp_place_in_tables(plan->move.motion.energy);
    const rp_random_bits bits = rp_bits_ahead(world, tracks, 0);
    plan->free_paths = rp_free_paths(rp_variate_of(bits.at[0], 32));
    plan->event_xi = rp_variate_of(bits.at[1] >> 8, 24);
    plan->turn_xi = rp_variate_of(bits.at[2] >> 8, 24);
    plan->loss_xi = rp_variate_of((bits.at[1] & 0xffU) << 8 | (bits.at[2] & 0xffU), 16);
    plan->hinge_xi = rp_variate_of(bits.at[3] >> 16, 16);
    plan->move.step.azimuth = rp_variate_of(bits.at[3] & 0xffffU, 16);
    RP_EACH_LANE(lane) {
        rp_track *track = rp_track_in(tracks, lane);
        const rp_medium *medium = rp_choose_skin_or_core(world, track);
        track->draws++;
        plan->tables[lane] = &medium->charged[track->kind - RP_ELECTRON];
        plan->media[lane] = medium;
    }
}

/* Estimates the step from the rates at its start. Far from all boundaries the hinge includes the hard elastic
 * collisions. A step in a core must stay out of the skin. */
RP_HD void rp_guess_step(const rp_world *world, rp_track_lanes tracks, rp_step_plan *plan)
{
    (void)world;
    RP_FROM_TRACKS(capped_energy, tracks, plan->media[lane]->capped_energy)
    RP_FROM_TRACKS(most_soft_loss, tracks, plan->media[lane]->most_soft_loss)
    RP_FROM_TRACKS(hinge_delay, tracks, plan->media[lane]->hinge_delay)
    RP_FROM_TRACKS(skin_depth, tracks, plan->media[lane]->skin_depth)
    rp_real rates[RP_RATE_COLUMNS];
    rp_look_up_rates(plan->tables, &plan->place, RP_SOFT_LOSS, rates);
    const rp_real energy = plan->move.motion.energy, safety = plan->move.step.safety,
                  transport = rates[RP_TRANSPORT];
    const rp_mask is_deep = (energy < capped_energy) & (safety * rates[RP_ELASTIC_RATE] > 1.0);
    plan->is_deep = is_deep;
    plan->is_trapped = (energy < RP_MOST_TRAPPED_ENERGY) & (rates[RP_RANGE] < safety);
    plan->stopping = rates[RP_SOFT_LOSS];
    plan->delay = rp_select(is_deep, hinge_delay * transport, rp_splat(0.0));
    plan->limit =
        rp_smaller(rp_smaller(most_soft_loss * energy / plan->stopping, safety - skin_depth),
                   rp_select(is_deep, rp_smaller(RP_LONGEST_HINGE / transport, safety), rp_splat(RP_FAR)));
    const rp_real rate = rp_inelastic_rate(rates) + rp_select(is_deep, rp_splat(0.0), rates[RP_ELASTIC_RATE]);
    plan->place = rp_place_within_step(energy - 0.5 * plan->stopping *
                                                    rp_smaller(plan->free_paths / rate, plan->limit));
}

/* Rates are taken half-way along the step, and those of the deflection at the hinge.
 *
 * Steps of x transport paths diffuse too fast by x^2 / 6. If the hinge lies at 1/2 + s x of the step on
 * average, tracks also drift towards longer steps, and the fluence goes as 1 + (s - 1/12) x^2. So with s =
 * 1/12, they do not gather at boundaries, where steps are short. */
RP_HD void rp_choose_step(const rp_world *world, rp_track_lanes tracks, rp_step_plan *plan)
{
    (void)world, (void)tracks;
    rp_real rates[RP_RATE_COLUMNS];
    rp_look_up_rates(plan->tables, &plan->place, RP_STRAGGLING, rates);
    const rp_real rate =
        rp_inelastic_rate(rates) + rp_select(plan->is_deep, rp_splat(0.0), rates[RP_ELASTIC_RATE]);
    const rp_real length = rp_smaller(plan->free_paths / rate, plan->limit);
    plan->length = length;
    plan->event =
        rp_select(length < plan->limit, rp_choose_event(rates, plan->event_xi * rate), rp_splat(RP_SCATTER));
    plan->mean = rates[RP_SOFT_LOSS];
    plan->variance = rates[RP_STRAGGLING];
    const rp_real xi = plan->hinge_xi,
                  first_leg = xi * length * (1.0 + 6.0 * plan->delay * length * (1.0 - xi));
    plan->move.step.legs[0] = first_leg;
    plan->move.step.legs[1] = length - first_leg;
    plan->place = rp_place_within_step(plan->move.motion.energy - plan->stopping * first_leg);
}

RP_HD void rp_draw_soft_loss(const rp_world *world, rp_track_lanes tracks, rp_step_plan *plan)
{
    (void)world, (void)tracks;
    rp_real rates[RP_RATE_COLUMNS];
    rp_look_up_rates(plan->tables, &plan->place, RP_TRANSPORT, rates);
    RP_UNROLLED(i, 2)
        plan->paths[i] =
            plan->length * rp_select(plan->is_deep, rates[RP_TRANSPORT + i], rates[RP_SOFT_TRANSPORT + i]);
    const rp_real factor =
        rp_loss_factor(plan->mean * plan->length, plan->variance * plan->length, plan->loss_xi);
    plan->move.step.loss = factor * plan->stopping;
    plan->move.step.loss_growth = 2.0 * factor * (plan->mean - plan->stopping) / plan->length;
}

/* Without a field, the track takes its step in this same action. */
RP_HD void rp_draw_soft_turn(const rp_world *world, rp_track_lanes tracks, rp_step_plan *plan)
{
    RP_FROM_TRACKS(mover, tracks, world->volumes[track->volume].mover)
    plan->move.step.turn = rp_soft_turn(plan->paths[0], plan->paths[1], plan->turn_xi);
    plan->is_straight = (mover == (double)RP_MOVE) & rp_not(plan->is_trapped);
    plan->next = rp_select(plan->is_trapped, rp_splat(RP_SLOW_DOWN), mover);
    rp_prepare_move(world, tracks, &plan->move, plan->is_straight & rp_real_lanes(tracks));
}

#define RP_STEP_STAGES(X, state)                                                                             \
    X(rp_start_plan, state)                                                                                  \
    X(rp_guess_step, state)                                                                                  \
    X(rp_choose_step, state)                                                                                 \
    X(rp_draw_soft_loss, state) X(rp_draw_soft_turn, state) RP_LEG_STAGES(X, (state).move)

RP_HD rp_action rp_end_step(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                            const rp_step_plan *plan, int lane)
{
    track->after = (uint8_t)RP_LANE(plan->event, lane);
    return RP_LANE(plan->is_straight, lane) ? rp_end_move(world, track, outlets, &plan->move, lane)
                                            : (rp_action)(int)RP_LANE(plan->next, lane);
}
