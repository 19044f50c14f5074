/* interactions.h: the final states of the hard interactions. Tables give their rates. */
#pragma once

#include "rapidity/physics/tracks.h"

RP_HD rp_action rp_scatter_hard(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    const rp_charged_tables *tables = rp_tables_of(world, track);
    const rp_table_place place = rp_place_in_tables(track->energy);
    const rp_dice dice = rp_roll(world, track);
    const double square = dice.at[0] * (RP_SHAPE_NODES - 1) * (RP_SHAPE_NODES - 1);
    const int node = (int)sqrt(square);
    const double inverse =
        rp_shape_between(tables->turns, place, node, (square - node * node) / (2 * node + 1));
    rp_deflect(track->direction,
               rp_lesser(rp_greater(1.0 / inverse - rp_rate(tables, place, RP_SCREENING), 0.0), 1.0),
               dice.at[1]);
    return RP_SCATTER;
}

RP_HD rp_action rp_knock_on(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const bool is_positron = track->kind == RP_POSITRON;
    const double energy = track->energy, gamma = 1.0 + energy / RP_REST_ENERGY;
    const double least = world->media[track->medium].knock_on_cut / energy,
                 most = rp_largest_share(is_positron);
    if (least >= most)
        return RP_SCATTER;
    /* Moller's factor is below 1 + 5 share^2, of which the second term is a uniform distribution. */
    const double steep = 1.0 / least - 1.0 / most, flat = is_positron ? 0.0 : 5.0 * (most - least);
    for (;;) {
        const rp_dice dice = rp_roll(world, track);
        const double choice = dice.at[0] * (steep + flat);
        const double share = choice < steep ? 1.0 / (1.0 / most + choice) : least + 0.2 * (choice - steep),
                     gain = share * energy;
        if (dice.at[1] * (is_positron ? 1.0 : 1.0 + 5.0 * share * share) >
            rp_knock_on_factor(is_positron, gamma, share))
            continue;
        const rp_product same = {(rp_particle_kind)track->kind, energy - gain,
                                 rp_elastic_turn(energy, energy - gain), dice.at[2]};
        const rp_product other = {RP_ELECTRON, gain, rp_elastic_turn(energy, gain), rp_opposite(dice.at[2])};
        return rp_split(world, track, outlets, same, other);
    }
}

/* The turn, in the lab, of one that is `turn` in the frame of a particle with this energy. */
RP_HD double rp_aberrated(double turn, double energy)
{
    const double forward = energy + RP_REST_ENERGY + rp_momentum(energy),
                 squared_mass = RP_REST_ENERGY * RP_REST_ENERGY;
    return turn * squared_mass / (turn * squared_mass + (1.0 - turn) * forward * forward);
}

/* The medium's polarisation suppresses photons below gamma times its plasma energy (Ter-Mikaelian). The
 * angle is that of a dipole in the particle's frame, and the particle keeps its direction. */
RP_HD rp_action rp_radiate(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_medium *medium = &world->media[track->medium];
    const double energy = track->energy, knee = medium->plasma_energy * (1.0 + energy / RP_REST_ENERGY);
    if (energy <= medium->photon_cut)
        return rp_go_on(world, track);
    const double least = medium->photon_cut * medium->photon_cut + knee * knee,
                 span = log((energy * energy + knee * knee) / least);
    const rp_table_place place = rp_place_in_tables(energy);
    for (;;) {
        const rp_dice dice = rp_roll(world, track);
        const double photon = rp_lesser(sqrt(least * exp(dice.at[0] * span) - knee * knee), energy);
        if (dice.coarse[0] >
            rp_shape_at(rp_tables_of(world, track)->spectra, place, sqrt(1.0 - photon / energy)))
            continue;
        /* 1 + cos^2 is a uniform part and the largest of three uniform numbers. */
        double cosine = 2.0 * dice.at[1] - 1.0;
        if (dice.coarse[1] < 0.25) {
            const rp_dice more = rp_roll(world, track);
            cosine = copysign(rp_greater(fabs(cosine), rp_greater(more.at[0], more.at[1])), cosine);
        }
        const rp_product same = {(rp_particle_kind)track->kind, energy - photon, 0.0, 0.0};
        const rp_product other = {RP_PHOTON, photon, rp_aberrated(0.5 * (1.0 - cosine), energy), dice.at[2]};
        return rp_split(world, track, outlets, same, other);
    }
}

/* Heitler's two photons, or two opposite ones at rest. */
RP_HD rp_action rp_annihilate(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double total = rp_available_energy(track), gamma = 1.0 + track->energy / RP_REST_ENERGY;
    const double momentum = rp_momentum(track->energy) / RP_REST_ENERGY,
                 least = 1.0 / (gamma + 1.0 + momentum);
    for (;;) {
        const rp_dice dice = rp_roll(world, track);
        double share = 0.5, turns[2] = {dice.at[0], 1.0 - dice.at[0]};
        if (track->energy > 0.0) {
            share = least * exp(dice.at[0] * log((1.0 - least) / least));
            if (dice.at[1] * (gamma * (gamma + 2.0) - 1.0) >
                gamma * (gamma + 4.0) + 1.0 - (gamma + 1.0) * (gamma + 1.0) * share - 1.0 / share)
                continue;
            RP_UNROLLED(i, 2)
                turns[i] = rp_lesser(
                    rp_greater(0.5 * (1.0 / (i ? 1.0 - share : share) - 1.0 - 1.0 / (gamma + momentum)) /
                                   momentum,
                               0.0),
                    1.0);
        }
        const rp_product first = {RP_PHOTON, share * total, turns[0], dice.at[2]};
        const rp_product second = {RP_PHOTON, total - share * total, turns[1], rp_opposite(dice.at[2])};
        return rp_split(world, track, outlets, first, second);
    }
}

/* `from` ascends. */
RP_HD double rp_look_up(const float *from, const float *to, double value)
{
    int low = 0;
    for (int step = RP_SHAPE_NODES / 2; step > 0; step /= 2)
        low += from[low + step] <= value ? step : 0;
    return low == RP_SHAPE_NODES - 1
               ? to[low]
               : rp_between(to[low], to[low + 1], (value - from[low]) / (from[low + 1] - from[low]));
}

RP_HD rp_action rp_scatter_coherently(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    const rp_medium *medium = &world->media[track->medium];
    const double backward = 4.0 * track->energy * track->energy,
                 whole = rp_look_up(medium->transfers, medium->coherent_sums, backward);
    for (;;) {
        const rp_dice dice = rp_roll(world, track);
        const double turn = rp_lesser(
            rp_look_up(medium->coherent_sums, medium->transfers, dice.at[0] * whole) / backward, 1.0);
        if (dice.at[1] > 1.0 - 2.0 * turn * (1.0 - turn))
            continue;
        rp_deflect(track->direction, turn, dice.at[2]);
        return RP_FLY;
    }
}

/* Klein and Nishina's formula, as 1 / kept + kept, times a factor below 1. */
RP_HD rp_action rp_scatter_incoherently(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double energy = track->energy, kappa = energy / RP_REST_ENERGY, least = 1.0 / (1.0 + 2.0 * kappa);
    const double steep = -log(least), rising = 0.5 * (1.0 - least * least);
    for (;;) {
        const rp_dice dice = rp_roll(world, track);
        const double choice = dice.at[0] * (steep + rising);
        const double kept = choice < steep ? exp(-choice) : sqrt(1.0 - 2.0 * (choice - steep));
        const double turn = rp_lesser(0.5 * (1.0 - kept) / (kappa * kept), 1.0);
        if (dice.at[1] * (1.0 + kept * kept) < 4.0 * kept * turn * (1.0 - turn))
            continue;
        const double gain = energy - kept * energy;
        const double cosine = (1.0 + 1.0 / kappa) * sqrt(gain / (gain + 2.0 * RP_REST_ENERGY));
        const rp_product same = {RP_PHOTON, energy - gain, turn, dice.at[2]};
        const rp_product other = {RP_ELECTRON, gain, rp_greater(0.5 * (1.0 - cosine), 0.0),
                                  rp_opposite(dice.at[2])};
        return rp_split(world, track, outlets, same, other);
    }
}

/* The flight has left the binding energy as the track's loss. The angle is the leading term of Sauter's:
 * sin^2 in the electron's frame, which is the median of three uniform numbers. */
RP_HD rp_action rp_absorb_photon(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    const double energy = track->energy - track->loss;
    if (energy < world->media[track->medium].electron_cut) {
        rp_deposit_here(world, track, track->energy);
        return RP_START;
    }
    const rp_dice dice = rp_roll(world, track);
    const double median = rp_greater(rp_lesser(dice.at[0], dice.at[1]),
                                     rp_lesser(rp_greater(dice.at[0], dice.at[1]), dice.at[2]));
    const rp_product electron = {RP_ELECTRON, energy, rp_aberrated(median, energy), dice.at[3]};
    rp_deposit_here(world, track, track->energy - energy);
    rp_become(track, electron);
    track->is_primary = false;
    return RP_SCATTER;
}

/* Each leaves isotropically in a frame that moves with its speed. */
RP_HD rp_action rp_make_pair(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double kinetic = track->energy - 2.0 * RP_REST_ENERGY;
    if (kinetic <= 0.0)
        return RP_FLY;
    const rp_table_place place = rp_place_in_tables(track->energy);
    rp_dice dice = rp_roll(world, track);
    while (dice.at[1] >
           rp_shape_at(world->media[track->medium].sharings, place, 1.0 - fabs(2.0 * dice.at[0] - 1.0)))
        dice = rp_roll(world, track);
    const double first = dice.at[0] * kinetic, second = kinetic - first,
                 azimuth = rp_roll(world, track).at[0];
    const rp_product positron = {RP_POSITRON, first, rp_aberrated(dice.at[2], first), azimuth};
    const rp_product electron = {RP_ELECTRON, second, rp_aberrated(dice.at[3], second), rp_opposite(azimuth)};
    return rp_split(world, track, outlets, positron, electron);
}
