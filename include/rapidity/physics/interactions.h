/* interactions.h: the final states of the hard interactions. Tables give their rates. */
#pragma once

#include "rapidity/physics/biasing.h"
#include "rapidity/physics/relaxation.h"

RP_HD void rp_turn_hard(const rp_world *world, const rp_charged_tables *tables, rp_track *track)
{
    const rp_table_place place = rp_place_in_tables(track->energy);
    const rp_dice dice = rp_roll(world, track);
    const double square = dice.at[0] * (RP_SHAPE_NODES - 1) * (RP_SHAPE_NODES - 1);
    const int node = (int)sqrt(square);
    const double inverse =
        rp_shape_between(tables->turns, place, node, (square - node * node) / (2 * node + 1));
    rp_deflect(track->direction,
               rp_lesser(rp_greater(1.0 / inverse - rp_rate(tables, place, RP_SCREENING), 0.0), 1.0),
               dice.at[1]);
}

RP_HD rp_action rp_scatter_hard(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    (void)outlets;
    rp_turn_hard(world, rp_tables_of(world, track), track);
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
        if (gain < RP_KNOCK_ON_OVER_CUT * world->media[track->medium].electron_cut) {
            rp_deposit_here(world, track, gain);
            rp_become(track, same);
            return rp_go_on(world, track);
        }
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

/* Multiple scattering suppresses photons below energy^2 / E_LPM (Landau, Pomeranchuk and Migdal). The tables
 * lack that, so such an event may come to nothing. */
RP_HD bool rp_is_suppressed(const rp_world *world, rp_track *track, double photon, double knee)
{
    const rp_atom_tables *atoms = &world->media[track->medium].atoms;
    const double above = atoms->lpm_energy * photon, below = 8.0 * track->energy * (track->energy - photon);
    return above < RP_LPM_ONSET * RP_LPM_ONSET * below &&
           rp_roll(world, track).at[0] > rp_lpm_factor(above / below, photon / track->energy,
                                                       1.0 + knee * knee / (photon * photon),
                                                       atoms->lpm_logarithm);
}

/* The low half of a die whose use needs only the high half is a die of its own. */
RP_HD double rp_spare_die(double die)
{
    return rp_die_of((uint32_t)(die * 0x1p32) & 0xffffU, 16);
}

/* The medium's polarisation suppresses photons below gamma times its plasma energy (Ter-Mikaelian). The
 * angle is that of a dipole in the particle's frame. A photon that is suppressed has no energy. */
RP_HD rp_product rp_draw_photon(const rp_world *world, rp_track *track, rp_dice dice)
{
    const rp_medium *medium = &world->media[track->medium];
    const double energy = track->energy, knee = medium->plasma_energy * (1.0 + energy / RP_REST_ENERGY);
    const double least = medium->photon_cut * medium->photon_cut + knee * knee,
                 span = log((energy * energy + knee * knee) / least);
    const rp_table_place place = rp_place_in_tables(energy);
    rp_product product = {RP_PHOTON, 0.0, 0.0, 0.0};
    for (;; dice = rp_roll(world, track)) {
        const double photon = rp_lesser(sqrt(least * exp(dice.at[0] * span) - knee * knee), energy);
        if (dice.coarse[0] >
            rp_shape_at(rp_tables_of(world, track)->spectra, place, sqrt(1.0 - photon / energy)))
            continue;
        if (rp_is_suppressed(world, track, photon, knee))
            return product;
        /* 1 + cos^2 is a uniform part and the largest of three uniform numbers. */
        double cosine = 2.0 * dice.at[1] - 1.0;
        if (dice.coarse[1] < 0.25) {
            const rp_dice more = rp_roll(world, track);
            cosine = copysign(rp_greater(fabs(cosine), rp_greater(more.at[0], more.at[1])), cosine);
        }
        product.energy = photon;
        product.turn = rp_aberrated(0.5 * (1.0 - cosine), energy);
        product.azimuth = dice.at[2];
        return product;
    }
}

/* The rate that leads here includes the ionisation of inner shells. The particle keeps its direction. */
RP_HD rp_action rp_radiate(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_medium *medium = &world->media[track->medium];
    if (track->energy <= medium->photon_cut)
        return rp_go_on(world, track);
    const rp_table_place place = rp_place_in_tables(track->energy);
    const float *impacts = medium->atoms.impact_rates + place.row;
    const rp_dice dice = rp_roll(world, track);
    if (rp_spare_die(dice.at[2]) * rp_rate(rp_tables_of(world, track), place, RP_PHOTON_RATE) <
        rp_between(impacts[0], impacts[1], place.share))
        return RP_SHELL;
    if (world->biasing.splitting > 1 && track->is_primary) {
        track->photons_left = (float)world->biasing.splitting;
        return RP_RADIATE_MANY;
    }
    const rp_product photon = rp_draw_photon(world, track, dice);
    if (photon.energy == 0.0)
        return rp_go_on(world, track);
    const rp_product same = {(rp_particle_kind)track->kind, track->energy - photon.energy, 0.0, 0.0};
    return rp_split(world, track, outlets, same, photon);
}

/* Emits one of the photons that share the weight. The particle loses the last one's energy, so that it
 * straggles as ever. */
RP_HD rp_action rp_radiate_many(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_product photon = rp_draw_photon(world, track, rp_roll(world, track));
    if (photon.energy > 0.0) {
        rp_track *child = rp_emit(track, outlets, photon);
        child->weight /= world->biasing.splitting;
        rp_discard(world, child, -photon.energy);
    }
    if (--track->photons_left > 0.0F)
        return RP_RADIATE_MANY;
    rp_discard(world, track, photon.energy);
    track->energy -= photon.energy;
    return rp_go_on(world, track);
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

#define RP_MOST_OUTER_BINDING 1e-3
#define RP_MOST_BOUND_ENERGY 2.0 /* above it a photon scatters as on a free electron */

typedef struct {
    double kept, binding; /* the first is 0 if the electron cannot be freed */
} rp_bound_scattering;

/* The impulse approximation, with the analytic Compton profile of Brusa et al. (Nucl. Instrum. Methods A 379,
 * 167, 1996). The profile is even, so the cross section's term in the momentum only weights its sign. */
RP_HD rp_bound_scattering rp_scatter_on_orbital(const rp_atom_tables *atoms, double energy, double free,
                                                double turn, const double dice[3])
{
    const rp_orbital *orbital = atoms->orbitals;
    for (int count = atoms->orbital_count; count > 1; count -= count / 2)
        orbital += orbital[count / 2 - 1].electrons < dice[0] ? count / 2 : 0;
    const double size = (sqrt(0.25 + 0.5 * rp_free_paths(dice[1])) - 0.5) / orbital->peak;
    const double cosine = 1.0 - 2.0 * turn, transfer = 1.0 + free * (free - 2.0 * cosine);
    const bool is_gain =
        (2.0 * dice[2] - 1.0) * sqrt(transfer) < (transfer + free * (free - cosine)) * rp_lesser(size, 0.2);
    const double kept = size < 1.0 ? rp_doppler_share(free, turn, is_gain ? size : -size) : 0.0;
    const rp_bound_scattering result = {energy - kept * energy > orbital->binding ? kept : 0.0,
                                        orbital->binding};
    return result;
}

/* Klein and Nishina's formula, as 1 / kept + kept, times a factor below 1. Drawing again where the electron
 * stays bound gives the incoherent scattering function. The electron leaves along the momentum transfer. */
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
        const rp_atom_tables *atoms = &world->media[track->medium].atoms;
        double gain = energy - kept * energy, binding = 0.0, cosine = 0.0;
        if (atoms->orbital_count > 0 && energy < RP_MOST_BOUND_ENERGY) {
            const double more[3] = {rp_spare_die(dice.at[1]), dice.at[3], rp_spare_die(dice.at[2])};
            const rp_bound_scattering bound = rp_scatter_on_orbital(atoms, energy, kept, turn, more);
            if (bound.kept <= 0.0)
                continue;
            gain = energy - bound.kept * energy;
            const double forward = 1.0 - bound.kept * (1.0 - 2.0 * turn);
            cosine = forward / sqrt(forward * forward + 4.0 * bound.kept * bound.kept * turn * (1.0 - turn));
            /* An electron that stops at once takes the binding energy along, and so does any from an outer
             * shell. */
            if (bound.binding > RP_MOST_OUTER_BINDING && gain >= world->media[track->medium].electron_cut) {
                binding = bound.binding;
                rp_deposit_here(world, track, binding);
            }
        } else {
            cosine = (1.0 + 1.0 / kappa) * sqrt(gain / (gain + 2.0 * RP_REST_ENERGY));
        }
        const rp_product same = {RP_PHOTON, energy - gain, turn, dice.at[2]};
        const rp_product other = {RP_ELECTRON, gain - binding, rp_greater(0.5 * (1.0 - cosine), 0.0),
                                  rp_opposite(dice.at[2])};
        return rp_split(world, track, outlets, same, other);
    }
}

/* The flight has left the nearest edge's energy as the track's loss, which serves where no inner shell is
 * followed. The angle is the leading term of Sauter's: sin^2 in the electron's frame, which is the median of
 * three uniform numbers. */
RP_HD rp_action rp_absorb_photon(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_medium *medium = &world->media[track->medium];
    double binding = track->loss;
    int vacancy = RP_NO_VACANCY;
    if (medium->atoms.shell_count > 0 &&
        (track->energy >= medium->electron_cut || rp_may_fluoresce(world, track))) {
        vacancy = rp_absorbing_shell(medium, track->energy, rp_roll(world, track).at[0]);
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
    const rp_dice dice = rp_roll(world, track);
    const double median = rp_greater(rp_lesser(dice.at[0], dice.at[1]),
                                     rp_lesser(rp_greater(dice.at[0], dice.at[1]), dice.at[2]));
    const rp_product electron = {RP_ELECTRON, energy, rp_aberrated(median, energy), dice.at[3]};
    if (relaxes) {
        rp_emit(track, outlets, electron);
        return rp_become_ion(track, track->energy - energy, vacancy);
    }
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
