/* heavy.h: the steps and interactions of protons and muons. Like electrons, they move by the random hinge. */
#pragma once
#include "rapidity/physics/transport/condensed.h"
#include "rapidity/physics/transport/elastic.h"
#include "rapidity/physics/transport/interactions.h"

#define RP_MOST_HEAVY_LOSS 0.05    /* the fraction of the energy that a step may lose */
#define RP_MOST_RESTING_ENERGY 0.5 /* a slower particle stops at once if no boundary is in range */

RP_HD const rp_heavy_tables *rp_heavy_tables_of(const rp_world *world, const rp_track *track)
{
    return (track->kind == RP_PROTON ? world->heavy[0] : world->heavy[1]) + track->medium;
}

/* Running sums of the rates of hard events. */
typedef struct {
    double elastic, knock_on, inelastic, nuclear, all;
} rp_heavy_rates;

RP_HD rp_heavy_rates rp_heavy_rates_at(const rp_charged_tables *tables, int kind, double energy)
{
    const rp_table_place place = rp_place_within_step(energy);
    rp_heavy_rates sums;
    sums.elastic = rp_rate(tables, place, RP_ELASTIC_RATE);
    sums.knock_on = sums.elastic + rp_rate(tables, place, RP_KNOCK_ON_RATE);
    sums.inelastic = sums.knock_on + rp_rate(tables, place, RP_PHOTON_RATE);
    sums.nuclear = sums.inelastic + rp_rate(tables, place, RP_ANNIHILATION_RATE);
    sums.all = sums.nuclear + (kind == RP_PROTON ? 0.0
                                                 : RP_MUON_REST_ENERGY /
                                                       (RP_MUON_DECAY_LENGTH * rp_momentum_of(kind, energy)));
    return sums;
}

/* A muon's decay, with Michel's spectrum x^2 (3 - 2 x) and no polarisation. The neutrinos escape. */
RP_HD rp_action rp_decay(const rp_world *world, rp_track *track)
{
    const double mass = RP_MUON_REST_ENERGY, available = rp_available_energy(track);
    rp_variates xi = rp_next_variates(world, track);
    while (xi.at[1] > xi.at[0] * xi.at[0] * (3.0 - 2.0 * xi.at[0]))
        xi = rp_next_variates(world, track);
    const double kinetic = xi.at[0] * (0.5 * mass - RP_REST_ENERGY), own = kinetic + RP_REST_ENERGY,
                 momentum = rp_momentum(kinetic);
    const double gamma = 1.0 + track->energy / mass,
                 beta_gamma = rp_momentum_of(track->kind, track->energy) / mass;
    const double cosine = 1.0 - 2.0 * xi.at[2], along = gamma * momentum * cosine + beta_gamma * own,
                 across = momentum * momentum * (1.0 - cosine * cosine);
    const rp_product electron = {
        track->kind == RP_MUON ? RP_ELECTRON : RP_POSITRON,
        rp_greater(gamma * own + beta_gamma * momentum * cosine - RP_REST_ENERGY, 0.0),
        0.5 * (1.0 - along / sqrt(along * along + across)), xi.at[3]};
    rp_become(track, electron);
    track->is_primary = false;
    rp_tally_in_bin(world, track, RP_BIN_ESCAPED, available - rp_available_energy(track));
    return rp_next_action(world, track);
}

/* A nucleus that absorbs a negative muon gives nearly all its energy to a neutrino and to neutrons. */
RP_HD rp_action rp_come_to_rest(const rp_world *world, rp_track *track)
{
    rp_deposit_here(world, track, track->energy);
    track->energy = 0.0;
    if (track->kind == RP_PROTON)
        return RP_START;
    const rp_heavy_tables *tables = rp_heavy_tables_of(world, track);
    const bool is_bound = track->kind == RP_MUON && world->media[track->medium].density > 0.0;
    const rp_variates xi = rp_next_variates(world, track);
    if (is_bound && xi.at[0] > tables->decay_share)
        return rp_end_in_bin(world, track, RP_BIN_ESCAPED);
    track->light_path +=
        (float)(rp_free_paths(xi.at[1]) * (is_bound ? tables->lifetime : RP_MUON_DECAY_LENGTH));
    return rp_decay(world, track);
}

/* A step that a boundary cuts short keeps its mean loss but too little of its straggling, which would sharpen
 * a Bragg peak in fine cells. So it is planned to end just beyond the boundary ahead. */
RP_HD double rp_within_reach(const rp_world *world, const rp_track *track, double length)
{
    if (length < track->safety)
        return length;
    const double distance =
        rp_find_boundary(world, track, rp_ray_of(track->position, track->direction), length).distance;
    return rp_lesser(length, 1.02 * distance + 1e-3 * length);
}

RP_HD void rp_plan_in_matter(const rp_world *world, rp_track *track)
{
    const double reach = track->safety - rp_choose_skin_or_core(world, track)->skin_depth,
                 energy = track->energy;
    const rp_charged_tables *tables = &rp_heavy_tables_of(world, track)->common;
    const rp_variates xi = rp_next_variates(world, track), more = rp_next_variates(world, track);
    const double stopping = rp_rate(tables, rp_place_in_tables(energy), RP_SOFT_LOSS),
                 free_paths = rp_free_paths(xi.at[0]);
    const double rate = rp_heavy_rates_at(tables, track->kind, energy).all;
    const double limit = rp_within_reach(
        world, track, rp_lesser(rp_lesser(RP_MOST_HEAVY_LOSS * energy / stopping, reach), 10.0 / rate));
    const double midway = energy - 0.5 * stopping * rp_lesser(free_paths / rate, limit);
    const double length = rp_lesser(free_paths / rp_heavy_rates_at(tables, track->kind, midway).all, limit);
    const rp_table_place middle = rp_place_within_step(midway);
    /* The sum of two independent halves makes the loss's distribution closer to a Gaussian. */
    const double mean = rp_rate(tables, middle, RP_SOFT_LOSS), half = 0.5 * length * mean,
                 variance = 0.5 * length * rp_rate(tables, middle, RP_STRAGGLING);
    const double factor =
        0.5 * (rp_loss_factor(half, variance, more.at[0]) + rp_loss_factor(half, variance, more.at[1]));
    track->after = (uint8_t)(length < limit ? RP_HEAVY_EVENT : RP_HEAVY_STEP);
    track->legs[0] = (float)(xi.at[1] * length);
    track->legs[1] = (float)((1.0 - xi.at[1]) * length);
    track->turn = (float)rp_soft_turn(length * rp_rate(tables, middle, RP_SOFT_TRANSPORT),
                                      length * rp_rate(tables, middle, RP_SOFT_TRANSPORT + 1), xi.at[2]);
    track->azimuth = (float)xi.at[3];
    track->loss = (float)(factor * stopping);
    track->loss_growth = (float)(2.0 * factor * (mean - stopping) / length);
}

/* In a vacuum, only a muon's decay can end a step before the boundary. */
RP_HD void rp_plan_in_vacuum(const rp_world *world, rp_track *track)
{
    const double rate =
        rp_heavy_rates_at(&rp_heavy_tables_of(world, track)->common, track->kind, track->energy).all;
    track->after = RP_HEAVY_EVENT;
    track->legs[0] =
        (float)(rate > 0.0 ? rp_free_paths(rp_next_variates(world, track).at[0]) / rate : 2.0 * RP_FAR);
    track->legs[1] = track->turn = track->loss = track->loss_growth = 0.0F;
}

RP_HD rp_action rp_plan_heavy_step(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    if (track->energy < RP_LEAST_ENERGY)
        return rp_come_to_rest(world, track);
    if (world->media[track->medium].density == 0.0)
        rp_plan_in_vacuum(world, track);
    else if (track->energy < RP_MOST_RESTING_ENERGY &&
             rp_rate(&rp_heavy_tables_of(world, track)->common, rp_place_in_tables(track->energy), RP_RANGE) <
                 track->safety)
        return rp_come_to_rest(world, track);
    else
        rp_plan_in_matter(world, track);
    return world->volumes[track->volume].mover;
}

/* The turn of a particle that keeps the energy `kept` in a collision with the squared momentum `transfer`. */
RP_HD double rp_turn_of_transfer(int kind, double energy, double kept, double transfer)
{
    const double before = rp_momentum_of(kind, energy), after = rp_momentum_of(kind, kept);
    return after > 0.0
               ? rp_greater(transfer - (before - after) * (before - after), 0.0) / (4.0 * before * after)
               : 0.0;
}

/* An elastic collision in which a particle at rest gains the energy `gain`. */
RP_HD rp_action rp_strike(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                          rp_particle_kind target, double gain, double azimuth)
{
    const double energy = track->energy, momentum = rp_momentum_of(target, gain);
    const double cosine = gain * (energy + rp_rest_energy_MeV(track->kind) + rp_rest_energy_MeV(target)) /
                          (momentum * rp_momentum_of(track->kind, energy));
    const rp_product same = {(rp_particle_kind)track->kind, energy - gain,
                             rp_turn_of_transfer(track->kind, energy, energy - gain, momentum * momentum),
                             azimuth};
    const rp_product other = {target, gain, rp_greater(0.5 * (1.0 - cosine), 0.0), rp_opposite(azimuth)};
    if (target == RP_PROTON || gain >= RP_KNOCK_ON_OVER_CUT * world->media[track->medium].electron_cut)
        return rp_split(world, track, outlets, same, other);
    rp_deposit_here(world, track, gain);
    rp_become(track, same);
    return RP_HEAVY_STEP;
}

/* A knock-on electron, from Rutherford's 1 / W^2 with the factor for a projectile of spin 1/2. */
RP_HD rp_action rp_knock_on_heavy(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double least = world->media[track->medium].knock_on_cut,
                 most = rp_largest_knock_on(track->kind, track->energy);
    const double mass = rp_rest_energy_MeV(track->kind), total = track->energy + mass;
    while (least < most) {
        const rp_variates xi = rp_next_variates(world, track);
        const double gain = 1.0 / rp_between(1.0 / most, 1.0 / least, xi.at[0]);
        if (xi.at[1] <
            1.0 - (1.0 - mass * mass / (total * total)) * gain / most + 0.5 * gain * gain / (total * total))
            return rp_strike(world, track, outlets, RP_ELECTRON, gain, xi.at[2]);
    }
    return RP_HEAVY_STEP;
}

/* A pair is made from a photon of its energy, which converts on the spot while the muon waits. */
RP_HD rp_action rp_radiate_from_muon(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_heavy_tables *tables = rp_heavy_tables_of(world, track);
    const rp_table_place place = rp_place_in_tables(track->energy);
    const rp_variates xi = rp_next_variates(world, track);
    const double photons = rp_shape_between(tables->common.spectra, place, 0, 0, 0.0),
                 pairs = rp_shape_between(tables->pairs, place, 0, 0, 0.0);
    if (track->energy <= RP_LEAST_MUON_RADIATION)
        return RP_HEAVY_STEP;
    const bool is_pair = xi.at[0] * (photons + pairs) < pairs;
    const rp_shapes rates = is_pair ? tables->pairs : tables->common.spectra;
    const double wanted = xi.at[1] * (is_pair ? pairs : photons);
    int node = 0;
    for (int step = RP_SHAPE_NODES / 2; step > 0; step /= 2)
        node +=
            node + step < RP_SHAPE_NODES - 1 && rp_shape_between(rates, place, 0, node + step, 0.0) > wanted
                ? step
                : 0;
    const double along = (node + xi.at[2]) / (RP_SHAPE_NODES - 1),
                 loss = RP_LEAST_MUON_RADIATION * exp(along * log(track->energy / RP_LEAST_MUON_RADIATION));
    const rp_product same = {(rp_particle_kind)track->kind, track->energy - loss, 0.0, 0.0};
    const rp_product photon = {
        RP_PHOTON, loss, rp_aberrated(xi.coarse[0], track->energy * (RP_REST_ENERGY / RP_MUON_REST_ENERGY)),
        xi.coarse[1]};
    if (!is_pair)
        return rp_split(world, track, outlets, same, photon);
    rp_track *waiting = &outlets->waiting[rp_claim_slot(outlets->waiting_count)];
    *waiting = *track;
    rp_become(waiting, same);
    rp_become(track, photon);
    rp_make_secondary(track);
    return RP_CONVERT;
}

/* Nuclear elastic scattering. On hydrogen it is isotropic in the centre of mass, and the faster proton counts
 * as the projectile. On a nucleus of mass number A it is diffractive, with <q^2> = (260 MeV)^2 / A^(2/3). */
RP_HD rp_action rp_scatter_on_nucleus(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_heavy_tables *tables = rp_heavy_tables_of(world, track);
    const rp_table_place place = rp_place_in_tables(track->energy);
    const rp_variates xi = rp_next_variates(world, track);
    const float *hydrogen = tables->hydrogen_rates + place.row;
    const double energy = track->energy, nucleons = tables->nucleons;
    if (xi.at[0] * rp_rate(&tables->common, place, RP_ANNIHILATION_RATE) <=
        rp_between(hydrogen[0], hydrogen[1], place.share))
        return rp_strike(world, track, outlets, RP_PROTON, 0.5 * xi.at[1] * energy, xi.at[2]);
    const double momentum = rp_momentum_of(RP_PROTON, energy),
                 transfer = rp_lesser(rp_free_paths(xi.at[1]) * 260.0 * 260.0 / cbrt(nucleons * nucleons),
                                      momentum * momentum),
                 recoil = transfer / (2.0 * nucleons * RP_PROTON_REST_ENERGY);
    const rp_product same = {RP_PROTON, energy - recoil,
                             rp_turn_of_transfer(RP_PROTON, energy, energy - recoil, transfer), xi.at[2]};
    rp_deposit_here(world, track, recoil);
    rp_become(track, same);
    return RP_HEAVY_STEP;
}

/* A simple nuclear cascade, tuned to the dose in tissue. Binding takes some energy. Two nucleons each take a
 * uniform fraction of the rest, and leave as from a free collision. Heavier fragments deposit a part of what
 * remains on the spot. The energy of binding, neutrons and photons counts as escaped. */
RP_HD rp_action rp_react(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double binding = 7.0, share_of_protons = 0.62, share_of_fragments = 0.6;
    const double energy = track->energy;
    double left = rp_greater(energy - binding, 0.0);
    rp_product protons[2];
    RP_UNROLLED(i, 2) {
        const rp_variates xi = rp_next_variates(world, track);
        const double taken = xi.at[0] * left;
        const rp_product proton = {RP_PROTON, xi.at[1] < share_of_protons ? taken : 0.0,
                                   0.5 * (1.0 - sqrt(taken / energy)), xi.at[2]};
        protons[i] = proton;
        left -= taken;
    }
    rp_deposit_here(world, track, share_of_fragments * left);
    rp_tally_in_bin(world, track, RP_BIN_ESCAPED,
                    energy - protons[0].energy - protons[1].energy - share_of_fragments * left);
    track->is_primary = false;
    return rp_split(world, track, outlets, protons[0], protons[1]);
}

RP_HD rp_action rp_interact_heavy(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_charged_tables *tables = &rp_heavy_tables_of(world, track)->common;
    if (track->energy < RP_LEAST_ENERGY)
        return RP_HEAVY_STEP;
    const rp_heavy_rates rates = rp_heavy_rates_at(tables, track->kind, track->energy);
    const double choice = rp_next_variates(world, track).at[0] * rates.all;
    if (choice < rates.elastic) {
        rp_hard_collision collision;
        collision.tables[0] = tables;
        rp_draw_hard_turn(world, track, &collision);
        rp_look_up_hard_turn(world, track, &collision);
        rp_take_hard_turn(world, track, &collision);
        return RP_HEAVY_STEP;
    }
    if (choice < rates.knock_on)
        return rp_knock_on_heavy(world, track, outlets);
    if (track->kind == RP_PROTON)
        return choice < rates.inelastic ? rp_react(world, track, outlets)
                                        : rp_scatter_on_nucleus(world, track, outlets);
    return choice < rates.inelastic ? rp_radiate_from_muon(world, track, outlets) : rp_decay(world, track);
}
