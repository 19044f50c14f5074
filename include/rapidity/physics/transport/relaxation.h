/* relaxation.h: vacancies in the K and L shells, and the X-rays and Auger electrons that fill them.
 *
 * An ionised atom is a track whose energy is its excitation. It never moves or goes on the waiting stack. */
#pragma once
#include "rapidity/physics/transport/secondaries.h"
#include "rapidity/physics/transport/shells.h"

/* Marks a vacancy that is known to decay by an X-ray. */
enum { RP_RADIATIVE_VACANCY = 0x80 };

/* Whether the vacancy's emissions must be followed: they may leave the volume, or a mesh scores them. */
RP_HD bool rp_can_get_out(const rp_world *world, const rp_track *track, const rp_inner_shell *shell)
{
    return track->safety < shell->reach || world->mesh_count + world->fluence_count > 0;
}

RP_HD rp_action rp_become_ion(rp_track *track, double energy, int vacancy)
{
    track->energy = energy;
    track->vacancies[0] = (uint8_t)vacancy;
    track->vacancies[1] = RP_NO_VACANCY;
    track->is_primary = false;
    return RP_RELAX;
}

/* Follows the cascade until one particle above its cut is emitted. Only a K shell's Auger transition leaves
 * two inner vacancies. The energy of outer vacancies is deposited on the spot. */
RP_HD rp_action rp_relax(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_medium *medium = &world->media[track->medium];
    int vacancy = track->vacancies[0], other = track->vacancies[1];
    track->idle_moves = 0; /* it overlays `vacancies`, which an Auger electron must not inherit */
    while (vacancy != RP_NO_VACANCY) {
        const rp_inner_shell *shell = &medium->atoms.shells[vacancy & ~RP_RADIATIVE_VACANCY];
        const rp_variates xi = rp_next_variates(world, track);
        const double choice = xi.at[0] * (vacancy & RP_RADIATIVE_VACANCY ? shell->yield : 1.0);
        const rp_transition *transition = shell->transitions;
        while (transition->sum < choice)
            transition++;
        RP_UNROLLED(i, 2) {
            const int left = transition->vacancies[i];
            const bool matters =
                left != RP_NO_VACANCY && rp_can_get_out(world, track, &medium->atoms.shells[left]);
            if (i == 0)
                vacancy = matters ? left : (int)RP_NO_VACANCY;
            else if (matters)
                other = left;
        }
        if (vacancy == RP_NO_VACANCY) {
            vacancy = other;
            other = RP_NO_VACANCY;
        }
        const rp_product product = {(rp_particle_kind)transition->kind,
                                    rp_lesser(transition->energy, track->energy), xi.at[1], xi.at[2]};
        if (product.energy < (product.kind == RP_PHOTON ? medium->photon_cut : medium->electron_cut))
            continue;
        if (vacancy == RP_NO_VACANCY) {
            rp_deposit_here(world, track, track->energy - product.energy);
            rp_become(track, product);
            return rp_next_action(world, track);
        }
        rp_emit(track, outlets, rp_aim(track, product));
        track->energy -= product.energy;
        track->vacancies[0] = (uint8_t)vacancy;
        track->vacancies[1] = (uint8_t)other;
        return RP_RELAX;
    }
    rp_deposit_here(world, track, track->energy);
    return RP_START;
}

/* Whether any shell that a photon can ionise emits something that must be followed. */
RP_HD bool rp_may_fluoresce(const rp_world *world, const rp_track *track)
{
    const int row = (int)rp_min(rp_place_in_tables(track->energy).row, RP_SHELL_ROWS - 1);
    const rp_atom_tables *atoms = &world->media[track->medium].atoms;
    return track->safety < atoms->reaches[row] || world->mesh_count + world->fluence_count > 0;
}

/* The inner shell that absorbs a photon, or RP_NO_VACANCY. */
RP_HD int rp_absorbing_shell(const rp_medium *medium, double photon_energy, double xi)
{
    const double energy = rp_lesser(photon_energy, RP_FIXED_SHARES_ENERGY);
    const rp_table_place place = rp_place_in_tables(energy);
    double left =
        xi * energy * energy * energy * rp_photon_rate(rp_place_among_nodes(medium, energy), RP_ABSORB);
    for (int index = 0; index < medium->atoms.shell_count; index++) {
        const rp_inner_shell *shell = &medium->atoms.shells[index];
        left -= (energy > shell->binding) *
                rp_between(shell->absorption[place.row], shell->absorption[place.row + 1], place.share);
        if (left < 0.0)
            return index;
    }
    return RP_NO_VACANCY;
}

/* The particle loses only the binding energy, since the knock-ons and the soft loss include the rest. */
RP_HD rp_action rp_ionise_inner_shell(const rp_world *world, rp_track *track, const rp_outlets *outlets)
{
    const rp_medium *medium = &world->media[track->medium];
    int chosen = RP_NO_VACANCY;
    double sum = 0.0, xi = rp_next_variates(world, track).at[0];
    /* Reservoir sampling: each shell replaces the choice with probability rate / (sum + rate). */
    for (int index = 0; index < medium->atoms.shell_count; index++) {
        const double rate =
            rp_impact_rate(&medium->atoms.shells[index], medium->plasma_energy, track->energy);
        if (rate == 0.0)
            continue;
        const double scaled = xi * (sum + rate);
        chosen = scaled <= rate || sum == 0.0 ? index : chosen;
        xi = chosen == index ? scaled / rate : (scaled - rate) / sum;
        sum += rate;
    }
    if (chosen == RP_NO_VACANCY)
        return rp_next_action(world, track);
    const rp_inner_shell *shell = &medium->atoms.shells[chosen];
    track->energy -= shell->binding;
    if (!rp_can_get_out(world, track, shell)) {
        rp_deposit_here(world, track, shell->binding);
        return rp_next_action(world, track);
    }
    outlets->waiting[rp_claim_slot(outlets->waiting_count)] = *track;
    rp_make_secondary(track);
    return rp_become_ion(track, shell->binding,
                         chosen | (shell->is_radiative_only ? RP_RADIATIVE_VACANCY : 0));
}
