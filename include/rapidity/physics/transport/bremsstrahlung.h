/* bremsstrahlung.h: the photons that electrons and positrons radiate. The particle keeps its direction. */
#pragma once
#include "rapidity/math/elementary.h"
#include "rapidity/physics/transport/shells.h"
#include "rapidity/physics/transport/tracks.h"

typedef struct {
    rp_real energy, knee, least, photon, along, height, cosine, azimuth, height_xi, lpm_xi, direction[3];
    rp_table_place place;
} rp_emission;

/* The angle follows a dipole, 1 + cos^2, in the particle's rest frame. That is sampled as a mixture of a
 * uniform part and the largest of three uniform variates. */
RP_HD void rp_start_emission(const rp_world *world, rp_track_lanes tracks, rp_emission *emission)
{
    RP_FROM_TRACKS(plasma_energy, tracks, world->media[track->medium].plasma_energy)
    RP_FROM_TRACKS(cut, tracks, world->media[track->medium].photon_cut)
    const rp_motion motion = rp_load_motion(tracks);
    RP_UNROLLED(i, 3)
        emission->direction[i] = motion.direction[i];
    emission->energy = motion.energy;
    emission->place = rp_place_within_step(motion.energy);
    emission->knee = plasma_energy * (1.0 + motion.energy * (1.0 / RP_REST_ENERGY));
    emission->least = cut * cut + emission->knee * emission->knee;
    rp_variates xi[2];
    rp_next_two_variates(world, tracks, xi);
    const rp_real cosine = 2.0 * xi[0].at[1] - 1.0,
                  steep = rp_larger(rp_magnitude(cosine), rp_larger(xi[1].at[0], xi[1].at[1]));
    emission->cosine = rp_select(xi[1].at[2] < 0.25, rp_sign(cosine) * steep, cosine);
    emission->azimuth = xi[0].at[2];
    emission->height_xi = xi[0].at[3];
    emission->lpm_xi = xi[1].at[3];
    emission->along = xi[0].at[0] * rp_log((motion.energy * motion.energy + emission->knee * emission->knee) /
                                           emission->least);
}

/* Dielectric suppression (Ter-Mikaelian) removes photons below the knee, gamma times the plasma energy. So
 * photon energies k are proposed as k dk / (k^2 + knee^2). */
RP_HD void rp_propose_photon(const rp_world *world, rp_track_lanes tracks, rp_emission *emission)
{
    (void)world, (void)tracks;
    emission->photon =
        rp_smaller(rp_sqrt(emission->least * rp_exp(emission->along) - emission->knee * emission->knee),
                   emission->energy);
    emission->along = rp_sqrt(1.0 - emission->photon / emission->energy);
}

RP_HD void rp_aim_photon(const rp_world *world, rp_track_lanes tracks, rp_emission *emission)
{
    rp_deflect(emission->direction, rp_aberrated(0.5 * (1.0 - emission->cosine), emission->energy),
               emission->azimuth);
    RP_EACH_LANE(lane)
        RP_LANE(emission->height, lane) = rp_shape_at(rp_tables_of(world, rp_track_in(tracks, lane))->spectra,
                                                      emission->place, lane, RP_LANE(emission->along, lane));
}

#define RP_EMISSION_STAGES(X, state)                                                                         \
    X(rp_start_emission, state) X(rp_propose_photon, state) X(rp_aim_photon, state)

RP_HD bool rp_is_rejected(const rp_emission *emission, int lane)
{
    return RP_LANE(emission->height_xi, lane) > RP_LANE(emission->height, lane);
}

/* The LPM effect suppresses photons below E^2 / E_LPM. The tables lack it, so it is applied by rejection, and
 * a rejected photon gets no energy. */
RP_HD rp_outgoing rp_photon_of(const rp_world *world, const rp_track *track, const rp_emission *emission,
                               int lane)
{
    const rp_atom_tables *atoms = &world->media[track->medium].atoms;
    const double photon = RP_LANE(emission->photon, lane), knee = RP_LANE(emission->knee, lane);
    const double above = atoms->lpm_energy * photon, below = 8.0 * track->energy * (track->energy - photon);
    const bool is_suppressed = above < RP_LPM_ONSET * RP_LPM_ONSET * below &&
                               RP_LANE(emission->lpm_xi, lane) >
                                   rp_lpm_factor(above / below, photon / track->energy,
                                                 1.0 + knee * knee / (photon * photon), atoms->lpm_logarithm);
    const rp_outgoing particle = {RP_PHOTON, is_suppressed ? 0.0 : photon,
                                  rp_triple_in(emission->direction, lane)};
    return particle;
}

RP_HD rp_action rp_end_emission(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                                const rp_emission *emission, int lane)
{
    if (track->energy <= world->media[track->medium].photon_cut)
        return rp_next_action(world, track);
    if (world->biasing.splitting > 1 && track->is_primary) {
        track->photons_left = (float)world->biasing.splitting;
        return RP_RADIATE_MANY;
    }
    if (rp_is_rejected(emission, lane))
        return RP_RADIATE;
    const rp_outgoing photon = rp_photon_of(world, track, emission, lane);
    if (photon.energy == 0.0)
        return rp_next_action(world, track);
    const rp_outgoing same = {(rp_particle_kind)track->kind, track->energy - photon.energy,
                              rp_triple_of(track->direction)};
    return rp_fork(world, track, outlets, same, photon);
}

/* Emits one of the split photons, which share the weight. The particle loses only the last one's energy, so
 * that its straggling is unbiased. */
RP_HD rp_action rp_end_split_emission(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                                      const rp_emission *emission, int lane)
{
    if (rp_is_rejected(emission, lane))
        return RP_RADIATE_MANY;
    const rp_outgoing photon = rp_photon_of(world, track, emission, lane);
    if (photon.energy > 0.0) {
        rp_track *child = rp_emit(track, outlets, photon);
        child->weight /= world->biasing.splitting;
        rp_discard(world, child, -photon.energy);
    }
    if (--track->photons_left > 0.0F)
        return RP_RADIATE_MANY;
    rp_discard(world, track, photon.energy);
    track->energy -= photon.energy;
    return rp_next_action(world, track);
}
