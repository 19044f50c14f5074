/* recoils.h: Moller, Bhabha and Compton scattering, which set an electron free.
 *
 * An action makes one attempt of rejection sampling, and is repeated if the attempt fails. */
#pragma once
#include "rapidity/math/elementary.h"
#include "rapidity/physics/transport/shells.h"
#include "rapidity/physics/transport/tracks.h"

#define RP_MOST_OUTER_BINDING 1e-3
#define RP_MOST_BOUND_ENERGY 2.0 /* above it a photon scatters as on a free electron */

/* The projectile loses the energy `gain`. In the arrays the projectile is first, and the electron second. */
typedef struct {
    rp_real energy, gain, azimuth, turns[2], directions[2][3];
    rp_mask is_rejected;
    /* For a photon: E' / E on a free electron at rest, and the properties of the struck orbital. */
    rp_real kept, binding, peak, orbital_xi, momentum_xi, sign_xi;
} rp_recoil;

RP_HD void rp_start_recoil(const rp_world *world, rp_track_lanes tracks, rp_recoil *recoil)
{
    (void)world;
    const rp_motion motion = rp_load_motion(tracks);
    recoil->energy = motion.energy;
    RP_UNROLLED(i, 3)
        recoil->directions[0][i] = recoil->directions[1][i] = motion.direction[i];
}

RP_HD void rp_aim_recoil(const rp_world *world, rp_track_lanes tracks, rp_recoil *recoil)
{
    (void)world, (void)tracks;
    rp_deflect(recoil->directions[0], recoil->turns[0], recoil->azimuth);
    rp_deflect(recoil->directions[1], recoil->turns[1], rp_opposite(recoil->azimuth));
}

/* `binding` is deposited, and the freed electron is followed if its energy is at least `least`. */
RP_HD rp_action rp_free_electron(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                                 const rp_recoil *recoil, int lane, double binding, double least)
{
    const double gain = RP_LANE(recoil->gain, lane);
    const rp_outgoing same = {(rp_particle_kind)track->kind, track->energy - gain,
                              rp_triple_in(recoil->directions[0], lane)};
    if (gain - binding < least) {
        rp_deposit_here(world, track, gain);
        rp_turn_into_outgoing(track, same);
        return rp_next_action(world, track);
    }
    if (binding > 0.0)
        rp_deposit_here(world, track, binding);
    const rp_outgoing electron = {RP_ELECTRON, gain - binding, rp_triple_in(recoil->directions[1], lane)};
    return rp_fork(world, track, outlets, same, electron);
}

/* Moller's factor is bounded by 1 + 5 share^2, whose second term gives a uniform distribution. A track that
 * has fallen below the threshold loses nothing. */
RP_HD void rp_draw_knock_on(const rp_world *world, rp_track_lanes tracks, rp_recoil *recoil)
{
    RP_FROM_TRACKS(threshold, tracks, world->media[track->medium].knock_on_cut)
    RP_FROM_TRACKS(kind, tracks, track->kind)
    const rp_mask is_positron = kind == (double)RP_POSITRON;
    const rp_variates xi = rp_next_variates(world, tracks);
    const rp_real energy = recoil->energy, least = threshold / energy, most = rp_largest_share(is_positron),
                  rise = rp_select(is_positron, rp_splat(0.0), rp_splat(5.0));
    const rp_real steep = 1.0 / least - 1.0 / most, choice = xi.at[0] * (steep + rise * (most - least));
    const rp_real share =
        rp_select(choice < steep, 1.0 / (1.0 / most + choice), least + 0.2 * (choice - steep));
    recoil->is_rejected = xi.at[1] * (1.0 + rise * share * share) >
                          rp_knock_on_factor(is_positron, 1.0 + energy * (1.0 / RP_REST_ENERGY), share);
    recoil->gain = rp_select(least < most, share * energy, rp_splat(0.0));
    recoil->turns[0] = rp_elastic_turn(energy, energy - recoil->gain);
    recoil->turns[1] = rp_elastic_turn(energy, recoil->gain);
    recoil->azimuth = xi.at[2];
}

#define RP_KNOCK_ON_STAGES(X, state)                                                                         \
    X(rp_start_recoil, state) X(rp_draw_knock_on, state) X(rp_aim_recoil, state)

RP_HD rp_action rp_end_knock_on(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                                const rp_recoil *recoil, int lane)
{
    if (RP_LANE(recoil->gain, lane) == 0.0)
        return RP_SCATTER;
    if (RP_LANE(recoil->is_rejected, lane))
        return RP_IONISE;
    return rp_free_electron(world, track, outlets, recoil, lane, 0.0,
                            RP_KNOCK_ON_OVER_CUT * world->media[track->medium].electron_cut);
}

/* The Klein-Nishina formula: kept = E' / E is drawn from 1 / kept + kept, and the rest by rejection. */
RP_HD void rp_draw_compton_angle(const rp_world *world, rp_track_lanes tracks, rp_recoil *recoil)
{
    rp_variates xi[2];
    rp_next_two_variates(world, tracks, xi);
    const rp_real kappa = recoil->energy * (1.0 / RP_REST_ENERGY), least = 1.0 / (1.0 + 2.0 * kappa);
    const rp_real steep = rp_log(1.0 + 2.0 * kappa),
                  choice = xi[0].at[0] * (steep + 0.5 * (1.0 - least * least));
    const rp_real kept = rp_select(choice < steep, rp_exp(-choice), rp_sqrt(1.0 - 2.0 * (choice - steep)));
    const rp_real turn = rp_smaller(0.5 * (1.0 - kept) / (kappa * kept), rp_splat(1.0));
    recoil->kept = kept;
    recoil->turns[0] = turn;
    recoil->is_rejected = xi[0].at[1] * (1.0 + kept * kept) < 4.0 * kept * turn * (1.0 - turn);
    recoil->azimuth = xi[0].at[2];
    recoil->orbital_xi = xi[1].at[0];
    recoil->momentum_xi = xi[1].at[1];
    recoil->sign_xi = xi[1].at[2];
    recoil->binding = rp_splat(0.0);
    recoil->peak = rp_splat(RP_FAR);
}

RP_HD void rp_choose_orbitals(const rp_world *world, rp_track_lanes tracks, rp_recoil *recoil)
{
    RP_EACH_LANE_OF(lane, (recoil->energy < RP_MOST_BOUND_ENERGY) & rp_not(recoil->is_rejected)) {
        const rp_atom_tables *atoms = &world->media[rp_track_in(tracks, lane)->medium].atoms;
        if (atoms->orbital_count == 0)
            continue;
        const float xi = (float)RP_LANE(recoil->orbital_xi, lane);
        const rp_orbital *orbital = atoms->orbitals;
        for (int count = atoms->orbital_count; count > 1; count -= count / 2)
            orbital += (ptrdiff_t)(orbital[count / 2 - 1].electrons < xi) * (count / 2);
        RP_LANE(recoil->binding, lane) = orbital->binding;
        RP_LANE(recoil->peak, lane) = orbital->peak;
    }
}

/* Doppler broadening in the impulse approximation, with the analytic Compton profile of Brusa et al. (Nucl.
 * Instrum. Methods A 379, 167, 1996). The profile is even, so the cross section's linear term only weights
 * the momentum's sign. Rejecting collisions that leave the electron bound gives the incoherent scattering
 * function. The electron leaves along the momentum transfer. */
RP_HD void rp_draw_doppler_shift(const rp_world *world, rp_track_lanes tracks, rp_recoil *recoil)
{
    (void)world, (void)tracks;
    const rp_real free = recoil->kept, turn = recoil->turns[0], cosine = 1.0 - 2.0 * turn,
                  transfer = 1.0 + free * (free - 2.0 * cosine);
    const rp_real size = (rp_sqrt(0.25 + 0.5 * rp_free_paths(recoil->momentum_xi)) - 0.5) / recoil->peak;
    const rp_mask is_gain = (2.0 * recoil->sign_xi - 1.0) * rp_sqrt(transfer) <
                            (transfer + free * (free - cosine)) * rp_smaller(size, rp_splat(0.2));
    const rp_real kept = rp_doppler_share(free, turn, rp_select(is_gain, size, -size)),
                  forward = 1.0 - kept * cosine;
    recoil->gain = recoil->energy - kept * recoil->energy;
    recoil->is_rejected =
        recoil->is_rejected | rp_not((size < 1.0) & (kept > 0.0) & (recoil->gain > recoil->binding));
    recoil->turns[1] =
        0.5 - 0.5 * forward / rp_sqrt(forward * forward + 4.0 * kept * kept * turn * (1.0 - turn));
}

#define RP_COMPTON_STAGES(X, state)                                                                          \
    X(rp_start_recoil, state)                                                                                \
    X(rp_draw_compton_angle, state)                                                                          \
    X(rp_choose_orbitals, state) X(rp_draw_doppler_shift, state) X(rp_aim_recoil, state)

/* An electron from an outer shell takes its binding energy along. */
RP_HD rp_action rp_end_compton(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                               const rp_recoil *recoil, int lane)
{
    if (RP_LANE(recoil->is_rejected, lane))
        return RP_COMPTON;
    const double binding = RP_LANE(recoil->binding, lane);
    return rp_free_electron(world, track, outlets, recoil, lane,
                            binding > RP_MOST_OUTER_BINDING ? binding : 0.0,
                            world->media[track->medium].electron_cut);
}
