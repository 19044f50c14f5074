/* interactions.h: the final states of the rarer hard interactions, sampled for one track at a time. */
#pragma once

#include "rapidity/physics/transport/relaxation.h"

/* Two-photon annihilation: Heitler's cross section in flight, and back-to-back photons at rest. */
RP_HD rp_action rp_annihilate(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double total = rp_available_energy(track), gamma = 1.0 + track->energy / RP_REST_ENERGY;
    const double momentum = rp_momentum(track->energy) / RP_REST_ENERGY,
                 least = 1.0 / (gamma + 1.0 + momentum);
    for (;;) {
        const rp_variates xi = rp_next_variates(world, track);
        double share = 0.5, turns[2] = {xi.at[0], 1.0 - xi.at[0]};
        if (track->energy > 0.0) {
            share = least * exp(xi.at[0] * log((1.0 - least) / least));
            if (xi.at[1] * (gamma * (gamma + 2.0) - 1.0) >
                gamma * (gamma + 4.0) + 1.0 - (gamma + 1.0) * (gamma + 1.0) * share - 1.0 / share)
                continue;
            RP_UNROLLED(i, 2)
                turns[i] = rp_lesser(
                    rp_greater(0.5 * (1.0 / (i ? 1.0 - share : share) - 1.0 - 1.0 / (gamma + momentum)) /
                                   momentum,
                               0.0),
                    1.0);
        }
        const rp_product first = {RP_PHOTON, share * total, turns[0], xi.at[2]};
        const rp_product second = {RP_PHOTON, total - share * total, turns[1], rp_opposite(xi.at[2])};
        return rp_split(world, track, outlets, first, second);
    }
}

/* Interpolates the table `to` linearly at `value` of the ascending table `from`. */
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
        const rp_variates xi = rp_next_variates(world, track);
        const double turn =
            rp_lesser(rp_look_up(medium->coherent_sums, medium->transfers, xi.at[0] * whole) / backward, 1.0);
        if (xi.at[1] > 1.0 - 2.0 * turn * (1.0 - turn))
            continue;
        rp_deflect(track->direction, turn, xi.at[2]);
        return rp_next_flight(world);
    }
}

/* The photoelectric effect. The flight has put the nearest edge's energy in the track's `loss`, which is the
 * binding energy if no inner shell is followed. The angle follows the leading term of Sauter's formula, sin^2
 * in the electron's rest frame, which is sampled as the median of three uniform variates. */
RP_HD rp_action rp_absorb_photon(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_medium *medium = &world->media[track->medium];
    double binding = track->loss;
    int vacancy = RP_NO_VACANCY;
    if (medium->atoms.shell_count > 0 &&
        (track->energy >= medium->electron_cut || rp_may_fluoresce(world, track))) {
        vacancy = rp_absorbing_shell(medium, track->energy, rp_next_variates(world, track).at[0]);
        binding = vacancy == RP_NO_VACANCY ? rp_lesser(binding, medium->atoms.outer_binding)
                                           : medium->atoms.shells[vacancy].binding;
    }
    const bool relaxes =
        vacancy != RP_NO_VACANCY && rp_can_get_out(world, track, &medium->atoms.shells[vacancy]);
    const double energy = track->energy - binding;
    if (energy < medium->electron_cut) {
        if (relaxes)
            return rp_become_ion(track, track->energy, vacancy);
        rp_deposit_here(world, track, track->energy);
        return RP_START;
    }
    const rp_variates xi = rp_next_variates(world, track);
    const double median =
        rp_greater(rp_lesser(xi.at[0], xi.at[1]), rp_lesser(rp_greater(xi.at[0], xi.at[1]), xi.at[2]));
    const rp_product electron = {RP_ELECTRON, energy, rp_aberrated(median, energy), xi.at[3]};
    if (relaxes) {
        rp_emit(track, outlets, rp_aim(track, electron));
        return rp_become_ion(track, track->energy - energy, vacancy);
    }
    rp_deposit_here(world, track, track->energy - energy);
    rp_become(track, electron);
    track->is_primary = false;
    return RP_SCATTER;
}

/* Each lepton of the pair leaves isotropically in a frame that moves with its speed. */
RP_HD rp_action rp_make_pair(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const double kinetic = track->energy - 2.0 * RP_REST_ENERGY;
    if (kinetic <= 0.0)
        return RP_FLY;
    const rp_table_place place = rp_place_in_tables(track->energy);
    rp_variates xi = rp_next_variates(world, track);
    while (xi.at[1] >
           rp_shape_at(world->media[track->medium].sharings, place, 0, 1.0 - fabs(2.0 * xi.at[0] - 1.0)))
        xi = rp_next_variates(world, track);
    const double first = xi.at[0] * kinetic, second = kinetic - first,
                 azimuth = rp_next_variates(world, track).at[0];
    const rp_product positron = {RP_POSITRON, first, rp_aberrated(xi.at[2], first), azimuth};
    const rp_product electron = {RP_ELECTRON, second, rp_aberrated(xi.at[3], second), rp_opposite(azimuth)};
    return rp_split(world, track, outlets, positron, electron);
}
