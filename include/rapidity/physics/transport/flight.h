/* flight.h: a photon's flight to its next collision or boundary. Free paths are memoryless, so a flight may
 * end anywhere and be sampled anew.
 *
 * Among thin volumes or cells, a photon beyond its safety uses delta tracking (Woodcock et al., ANL-7050,
 * 1965): it ignores the boundaries and flies with the majorant, the rate of the most opaque medium. In a
 * clearer medium the collision may then be a null one. This pays where null collisions are rarer than
 * boundaries. */
#pragma once
#include "rapidity/physics/transport/fluence.h"
#include "rapidity/physics/transport/surroundings.h"

enum { RP_FIRST_PHOTON_RATE = offsetof(rp_photon_node, rates) / sizeof(float), RP_PHOTON_PROCESSES = 4 };

typedef struct {
    rp_motion motion;
    rp_box_lanes boxes;
    rp_real free_paths, event_xi, rate, distance, event;
    rp_real sums[RP_PHOTON_PROCESSES]; /* running sums of the rates, from RP_RAYLEIGH on */
    rp_real share;                     /* the energy's fraction of the way to the next node */
    rp_mask is_near, passes_over, collides, has_landed;
    const rp_photon_node *nodes[RP_LANES];
    rp_boundary boundaries[RP_LANES];
} rp_flight;

RP_HD void rp_find_node(const rp_world *world, const rp_track *track, rp_flight *flight, int lane)
{
    const rp_photon_place place = rp_place_among_nodes(&world->media[track->medium], track->energy);
    flight->nodes[lane] = place.node;
    RP_LANE(flight->share, lane) = place.share;
}

RP_HD void rp_sum_photon_rates(rp_flight *flight)
{
    const float *low[RP_LANES];
    RP_EACH_LANE(lane)
        low[lane] = (const float *)flight->nodes[lane];
    rp_real row[RP_ROW];
    rp_lerp_rows(low, RP_ROW, &flight->share, row);
    RP_UNROLLED(i, RP_PHOTON_PROCESSES)
        flight->sums[i] = i ? flight->sums[i - 1] + row[RP_FIRST_PHOTON_RATE + i] : row[RP_FIRST_PHOTON_RATE];
}

RP_HD void rp_start_flight(const rp_world *world, rp_track_lanes tracks, rp_flight *flight)
{
    flight->motion = rp_load_motion(tracks);
    const rp_variates xi = rp_next_variates(world, tracks);
    flight->free_paths = rp_free_paths(xi.at[0]);
    flight->event_xi = xi.at[1];
    RP_EACH_LANE(lane)
        rp_find_node(world, rp_track_in(tracks, lane), flight, lane);
    rp_load_boxes(world, tracks, &flight->boxes);
    memset(flight->boundaries, 0, sizeof flight->boundaries);
}

/* With a weight window, a null collision stops a photon after one mean free path to check its weight. */
RP_HD void rp_plan_flight(const rp_world *world, rp_track_lanes tracks, rp_flight *flight)
{
    if (world->biasing.importance.length > 0) {
        flight->event_xi = rp_select(flight->free_paths > 1.0, rp_splat(2.0), flight->event_xi);
        flight->free_paths = rp_smaller(flight->free_paths, rp_splat(1.0));
    }
    RP_FROM_TRACKS(safety, tracks, track->safety)
    RP_FROM_TRACKS(majorant, tracks, flight->nodes[lane]->majorant)
    RP_FROM_TRACKS(crossing_rate, tracks, world->volumes[track->volume].crossing_rate)
    rp_sum_photon_rates(flight);
    const rp_real own = flight->sums[RP_PHOTON_PROCESSES - 1],
                  excess = rp_larger(majorant - own, rp_splat(0.0));
    flight->passes_over =
        (flight->free_paths >= own * safety) & (excess < crossing_rate) & rp_real_lanes(tracks);
    flight->rate = rp_select(flight->passes_over, majorant, own);
    flight->distance =
        rp_select(flight->passes_over, flight->free_paths + excess * safety, flight->free_paths) /
        (flight->rate + 1e-300);
    const rp_mask may_cross = rp_may_cross(&flight->boxes, flight->motion.position, flight->motion.direction,
                                           flight->distance, safety);
    flight->is_near = may_cross & rp_real_lanes(tracks);
}

RP_HD void rp_seek_along_flight(const rp_world *world, rp_track_lanes tracks, rp_flight *flight)
{
    RP_EACH_LANE_OF(lane, flight->is_near & rp_not(flight->passes_over)) {
        const rp_track *track = rp_track_in(tracks, lane);
        flight->boundaries[lane] = rp_find_boundary(
            world, track, rp_ray_of(track->position, track->direction), RP_LANE(flight->distance, lane));
    }
    RP_EACH_LANE_OF(lane, flight->is_near & flight->passes_over)
        flight->boundaries[lane] = rp_find_end_of_cells(world, rp_track_in(tracks, lane));
}

/* A photon that has left the world for good stays where it is. */
RP_HD void rp_take_flight(const rp_world *world, rp_track_lanes tracks, rp_flight *flight)
{
    RP_FROM_TRACKS(boundary, tracks, flight->boundaries[lane].distance)
    flight->collides = rp_not(flight->is_near) | (flight->distance < boundary);
    rp_real distance = rp_select(flight->collides, flight->distance, boundary);
    if (world->fluence_count > 0) {
        const rp_real kerma = rp_kerma_at(world, tracks, flight->motion.energy);
        RP_EACH_LANE_OF(lane, rp_real_lanes(tracks))
            rp_add_fluence(world, rp_track_in(tracks, lane), RP_LANE(distance, lane), RP_LANE(kerma, lane));
    }
    distance = rp_select(distance < RP_FAR, distance, rp_splat(0.0));
    RP_UNROLLED(i, 3)
        flight->motion.position[i] += distance * flight->motion.direction[i];
    rp_store_motion(tracks, &flight->motion);
    if (world->hits)
        RP_EACH_LANE(lane)
            rp_track_in(tracks, lane)->light_path += (float)RP_LANE(distance, lane);
}

RP_HD void rp_land_photons(const rp_world *world, rp_track_lanes tracks, rp_flight *flight)
{
    flight->has_landed = flight->is_near & flight->passes_over & flight->collides;
    RP_EACH_LANE_OF(lane, flight->has_landed) {
        rp_relocate_track(world, rp_track_in(tracks, lane));
        rp_find_node(world, rp_track_in(tracks, lane), flight, lane);
    }
}

/* Lanes that were not relocated keep their first sums, since a second evaluation may round differently. */
RP_HD void rp_choose_collision(const rp_world *world, rp_track_lanes tracks, rp_flight *flight)
{
    rp_real before[RP_PHOTON_PROCESSES];
    memcpy(before, flight->sums, sizeof before);
    if (rp_any(flight->has_landed)) {
        rp_sum_photon_rates(flight);
        rp_load_boxes(world, tracks, &flight->boxes);
    }
    const rp_real choice = flight->event_xi * flight->rate;
    rp_real event = rp_splat(rp_next_flight(world));
    rp_mask is_real = flight->collides;
    RP_UNROLLED(n, RP_PHOTON_PROCESSES) {
        const int i = RP_PHOTON_PROCESSES - 1 - n;
        const rp_mask is_below = choice < rp_select(flight->has_landed, flight->sums[i], before[i]);
        event = rp_select(is_below, rp_splat(RP_RAYLEIGH + i), event);
        is_real = n == 0 ? is_real & is_below : is_real;
    }
    flight->event = event;
    rp_real safety = rp_splat(0.0);
    rp_renew_safety(world, tracks, &flight->boxes, flight->motion.position, is_real & rp_real_lanes(tracks),
                    &safety);
    RP_EACH_LANE(lane) {
        rp_track_in(tracks, lane)->safety = (float)RP_LANE(safety, lane);
        rp_track_in(tracks, lane)->loss = flight->nodes[lane]->binding;
    }
}

#define RP_FLIGHT_STAGES(X, state)                                                                           \
    X(rp_start_flight, state)                                                                                \
    X(rp_plan_flight, state)                                                                                 \
    X(rp_seek_along_flight, state)                                                                           \
    X(rp_take_flight, state) X(rp_land_photons, state) X(rp_choose_collision, state)

RP_HD rp_action rp_end_flight(const rp_world *world, rp_track *track, const rp_outlets *outlets,
                              const rp_flight *flight, int lane)
{
    (void)outlets;
    if (RP_LANE(flight->collides, lane))
        return (rp_action)(int)RP_LANE(flight->event, lane);
    if (flight->boundaries[lane].distance >= RP_FAR)
        return rp_end_in_bin(world, track, RP_BIN_ESCAPED);
    if (++track->idle_moves == RP_MOST_IDLE_MOVES)
        return rp_end_in_bin(world, track, RP_BIN_LOOPING);
    return rp_cross_boundary(world, track, flight->boundaries[lane]) ? RP_SCORE : rp_next_flight(world);
}
