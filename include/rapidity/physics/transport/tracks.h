/* tracks.h: the tools that all actions share: deflections, tallies and secondaries.
 *
 * A CUDA file defines atomic forms of rp_atomic_tally and rp_claim_slot before it includes this header. */
#pragma once
#include "rapidity/math/deflection.h"
#include "rapidity/physics/transport/lookups.h"
#include "rapidity/physics/transport/moller_bhabha.h"
#include "rapidity/physics/transport/navigation.h"
#include "rapidity/physics/transport/variates.h"

#ifndef __cplusplus /* only the CUDA back end is C++ */
/* A bin belongs to a group of primaries, so threads seldom meet in one. */
RP_HD void rp_atomic_tally(int64_t *bin, int64_t quanta) /* NOLINT(readability-non-const-parameter) */
{
    __atomic_fetch_add(bin, quanta, __ATOMIC_RELAXED);
}

/* A CPU thread has outlets of its own, so the counter needs no atomic. */
RP_HD int64_t rp_claim_slot(int64_t *counter)
{
    return (*counter)++;
}
#endif

/* The stacks on which actions put secondaries and escaping particles. The back end ensures there is room. */
typedef struct {
    rp_track *waiting;
    rp_escape *escapes;
    int64_t *waiting_count, *escape_count;
} rp_outlets;

/* Rotates a unit vector by `turn` = (1 - cos theta) / 2. One Newton step renormalises it. */
RP_HD void rp_deflect(rp_real direction[3], rp_real turn, rp_real azimuth)
{
    const rp_vec3 before = {direction[0], direction[1], direction[2]};
    const rp_vec3 after = rp_add(before, rp_turn_of_unit(before, 2.0 * rp_clamp(turn, 0.0, 1.0), azimuth));
    const rp_real scale = 1.5 - 0.5 * rp_dot(after, after);
    direction[0] = scale * after.x;
    direction[1] = scale * after.y;
    direction[2] = scale * after.z;
}

RP_HD void rp_deflect_if(rp_mask is_turned, rp_real direction[3], rp_real turn, rp_real azimuth)
{
    if (!rp_any(is_turned))
        return;
    rp_real after[3] = {direction[0], direction[1], direction[2]};
    rp_deflect(after, turn, azimuth);
    RP_UNROLLED(i, 3)
        direction[i] = rp_select(is_turned, after[i], direction[i]);
}

RP_HD rp_real rp_opposite(rp_real azimuth)
{
    return rp_select(azimuth < 0.5, azimuth + 0.5, azimuth - 0.5);
}

/* Relativistic aberration: transforms a turn from the rest frame of an electron of this energy to the lab. */
RP_HD rp_real rp_aberrated(rp_real turn, rp_real energy)
{
    const double squared_mass = RP_REST_ENERGY * RP_REST_ENERGY;
    const rp_real forward = energy + RP_REST_ENERGY + rp_sqrt(energy * (energy + 2.0 * RP_REST_ENERGY));
    return turn * squared_mass / (turn * squared_mass + (1.0 - turn) * forward * forward);
}

/* Only tallies that threads share need to be atomic. */
RP_HD void rp_add_quanta(const rp_world *world, int64_t *bin, int64_t quanta)
{
#ifndef __CUDA_ARCH__
    if (!world->is_shared) {
        *bin = (int64_t)((uint64_t)*bin + (uint64_t)quanta);
        return;
    }
#endif
    rp_atomic_tally(bin, quanta);
}

RP_HD int64_t rp_quanta_of(const rp_world *world, const rp_track *track, double amount)
{
    return llrint(amount * track->weight * world->quanta);
}

RP_HD void rp_tally_in_bin(const rp_world *world, const rp_track *track, int bin, double amount)
{
    rp_add_quanta(
        world, &world->bins[((int64_t)track->batch * RP_MOST_GROUPS + track->group) * world->bin_count + bin],
        rp_quanta_of(world, track, amount));
}

/* `bin` indexes the cells of all meshes together. The mark tells the host which blocks it must read. */
RP_HD void rp_tally_in_mesh(const rp_world *world, const rp_track *track, int bin, double amount)
{
    const uint64_t place = (uint64_t)track->batch * (uint64_t)world->dose_count + (uint64_t)bin;
    const int64_t quanta = rp_quanta_of(world, track, amount * RP_MESH_SCALE);
    uint32_t *marks = &world->dose_marks[place / RP_BLOCK_CELLS / RP_MARKS_PER_WORD];
    const uint32_t mark = 1U << place / RP_BLOCK_CELLS % RP_MARKS_PER_WORD;
#ifdef __CUDA_ARCH__
    if (rp_atomic_tally(&world->doses[place], quanta) == 0)
        atomicOr(marks, mark);
#else
    rp_add_quanta(world, &world->doses[place], quanta);
    if (!(__atomic_load_n(marks, __ATOMIC_RELAXED) & mark))
        __atomic_fetch_or(marks, mark, __ATOMIC_RELAXED);
#endif
}

RP_HD void rp_add_doses(const rp_world *world, const rp_track *track, const double position[3], double energy)
{
    for (const rp_dose_mesh *mesh = world->meshes; mesh < world->meshes + world->mesh_count; mesh++) {
        double place[3];
        bool inside = true;
        RP_UNROLLED(i, 3) {
            place[i] = (position[i] - mesh->lo[i]) * mesh->inverse_spacing[i];
            inside = inside && place[i] >= 0.0 && place[i] < mesh->cells[i];
        }
        if (inside)
            rp_tally_in_mesh(world, track,
                             mesh->first_bin + (int)place[0] +
                                 mesh->cells[0] * ((int)place[1] + mesh->cells[1] * (int)place[2]),
                             energy);
    }
}

RP_HD int rp_bin_of_track(const rp_world *world, const rp_track *track)
{
    const rp_volume *volume = &world->volumes[track->volume];
    if (world->hierarchy)
        return volume->first_bin + world->hierarchy->placements[track->cell].bin;
    return volume->first_bin + (volume->solid == RP_LAYERS ? track->cell : 0);
}

RP_HD void rp_tally_in_volume(const rp_world *world, const rp_track *track, double energy)
{
    rp_tally_in_bin(world, track, rp_bin_of_track(world, track), energy);
}

/* Adds a deposit that starts at c t = `light_path`. On the CPU one thread has all tracks of an event, so the
 * maximum needs no atomic. */
RP_HD void rp_add_hit(const rp_world *world, const rp_track *track, double energy, const double middle[3],
                      float light_path)
{
    const int channel = world->channel_of_bin[rp_bin_of_track(world, track)];
    if (channel < 0 || energy <= 0.0)
        return;
    rp_hit_tally *hit = &world->hits[(int64_t)track->primary * world->channel_count + channel];
    const double quanta = energy * world->hit_quanta;
    const int64_t earliness = rp_earliness_of(light_path);
    rp_add_quanta(world, &hit->energy, llrint(quanta));
    RP_UNROLLED(i, 3)
        rp_add_quanta(world, &hit->moments[i], llrint(quanta * middle[i] * (1.0 / RP_HIT_REACH)));
#ifdef __CUDA_ARCH__
    atomicMax((long long *)&hit->earliness, (long long)earliness);
#else
    hit->earliness = rp_max(hit->earliness, earliness);
#endif
}

RP_HD void rp_deposit_here(const rp_world *world, const rp_track *track, double energy)
{
    rp_tally_in_volume(world, track, energy);
    rp_add_doses(world, track, track->position, energy);
    if (world->hits)
        rp_add_hit(world, track, energy, track->position, track->light_path);
}

/* Splitting and roulette conserve energy only on average, so a bin of the balance holds the difference. */
RP_HD void rp_discard(const rp_world *world, const rp_track *track, double energy)
{
    rp_tally_in_bin(world, track, world->biasing.discarded_bin, energy);
}

RP_HD double rp_available_energy(const rp_track *track)
{
    return track->energy + rp_latent_energy(track->kind);
}

RP_HD rp_action rp_end_in_bin(const rp_world *world, const rp_track *track, int bin)
{
    rp_tally_in_bin(world, track, bin, rp_available_energy(track));
    return RP_START;
}

enum { RP_MOST_IDLE_MOVES = 60000 }; /* about 10,000 turns in a uniform field */

/* Counts a move, and returns whether to abandon the track as a looper. Losing a fraction f of its energy
 * earns a track f RP_MOST_IDLE_MOVES further moves. So a track that circles is followed if it is about to
 * stop, but in a thin gas no longer than in a vacuum. */
RP_HD bool rp_is_looping(rp_track *track, double loss)
{
    const double earned = RP_MOST_IDLE_MOVES * loss, owed = track->idle_moves + 1.0;
    track->idle_moves = earned >= owed * track->energy ? 0 : (uint16_t)(owed - floor(earned / track->energy));
    return track->idle_moves >= RP_MOST_IDLE_MOVES;
}

RP_HD rp_action rp_next_flight(const rp_world *world)
{
    return world->biasing.importance.length > 0 ? RP_WEIGH : RP_FLY;
}

/* The action of a track that has no interaction pending. A track below its medium's cut stops here. */
RP_HD rp_action rp_next_action(const rp_world *world, rp_track *track)
{
    const rp_medium *medium = &world->media[track->medium];
    if (track->kind >= RP_PROTON)
        return RP_HEAVY_STEP;
    if (track->energy < (track->kind == RP_PHOTON ? medium->photon_cut : medium->electron_cut)) {
        rp_deposit_here(world, track, track->energy);
        track->energy = 0.0;
        return track->kind == RP_POSITRON ? RP_ANNIHILATE : RP_START;
    }
    if (track->kind == RP_PHOTON)
        return rp_next_flight(world);
    if (medium->density > 0.0)
        return RP_SCATTER;
    track->legs[0] = (float)(2.0 * RP_FAR);
    track->legs[1] = track->loss = track->loss_growth = 0.0F;
    return world->volumes[track->volume].mover;
}

/* A track that has left the world's only volume, which is convex, cannot meet it again and escapes. */
RP_HD rp_action rp_action_after_crossing(const rp_world *world, rp_track *track)
{
    const bool is_gone = track->volume == 0 && world->volumes[0].end_of_children == 1 && !world->hierarchy;
    return is_gone && world->fluence_count == 0 ? rp_end_in_bin(world, track, RP_BIN_ESCAPED)
                                                : rp_next_action(world, track);
}

typedef struct {
    rp_particle_kind kind;
    double energy;
    rp_triple direction;
} rp_outgoing;

RP_HD void rp_turn_into_outgoing(rp_track *track, rp_outgoing particle)
{
    /* A weak collision does not save a track that circles from being given up. */
    const bool is_weak = (particle.kind == track->kind) & (particle.energy > 0.9 * track->energy);
    track->idle_moves = (uint16_t)(is_weak * track->idle_moves);
    track->kind = (uint8_t)particle.kind;
    track->energy = particle.energy;
    RP_UNROLLED(i, 3)
        track->direction[i] = particle.direction.at[i];
}

/* Gives a copy of a track random numbers of its own. */
RP_HD void rp_make_secondary(rp_track *child)
{
    child->id = rp_scramble(rp_scramble(child->id) + child->draws * RP_GOLDEN_STEP);
    child->draws = 0;
    child->is_primary = false;
}

/* Sends a particle to the waiting stack, with random numbers of its own. */
RP_HD rp_track *rp_emit(const rp_track *track, const rp_outlets *outlets, rp_outgoing particle)
{
    rp_track *child = &outlets->waiting[rp_claim_slot(outlets->waiting_count)];
    *child = *track;
    rp_turn_into_outgoing(child, particle);
    rp_make_secondary(child);
    return child;
}

/* Turns a track into two. The weaker particle goes on and the other waits, so that the stack grows only as
 * the logarithm of a shower's energy. `same` is the incoming particle, if that survives. */
RP_HD rp_action rp_fork(const rp_world *world, rp_track *track, const rp_outlets *outlets, rp_outgoing same,
                        rp_outgoing other)
{
    rp_track *waiting = &outlets->waiting[rp_claim_slot(outlets->waiting_count)];
    *waiting = *track;
    const bool stays_primary = track->is_primary & (same.kind == track->kind);
    if (other.energy > same.energy) {
        rp_turn_into_outgoing(waiting, other);
        rp_make_secondary(waiting);
        rp_turn_into_outgoing(track, same);
        track->is_primary = stays_primary;
    } else {
        rp_turn_into_outgoing(waiting, same);
        waiting->is_primary = stays_primary;
        rp_turn_into_outgoing(track, other);
        rp_make_secondary(track);
    }
    return rp_next_action(world, track);
}
