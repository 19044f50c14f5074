/* steering.h: particles that do not move as their momenta say. */
#pragma once
#include "rapidity/physics/pic/bins.h"

/* The plane at which a rigid beam starts to feel the fields. */
typedef struct {
    bool exists;
    double z, velocity; /* m at t = 0, and m/s */
    double closing;     /* m by which the beam gains on it in a step */
} rp_gate;

RP_HD double rp_gate_position(const rp_gate *gate, double time)
{
    return gate->z + gate->velocity * time;
}

/* The share of a kick that a particle at z gets. That of a whole step grows with the time spent past the
 * plane. */
RP_HD double rp_gate_share(const rp_gate *gate, double time, double steps, double z)
{
    const double past = z - rp_gate_position(gate, time);
    if (steps == 1.0 && gate->closing > 0.0)
        return fmin(fmax(0.5 + past / gate->closing, 0.0), 1.0);
    return past > 0.0 ? 1.0 : 0.0;
}

typedef enum {
    /* A rigid beam, before its plane: with the beam's mean velocity along z, its own along z, or all its own.
     */
    RP_STEER_TOGETHER,
    RP_STEER_ALONG_Z,
    RP_STEER_FREELY,
    RP_STEER_ANTENNA, /* of a boosted frame: along its momentum, at the speed of the lab along z */
    RP_STEER_NOWHERE,
    RP_STEER_REMAP, /* once, to where a rigid beam would be had it always moved together */
} rp_steering_kind;

typedef struct rp_steering {
    rp_steering_kind kind;
    double plane;      /* m, at the end of the step */
    double mean_speed; /* of the beam along z, over c */
    double beta;       /* of the frame */
    double rest_energy;
    double light_step; /* m: c dt */
    double drift[3];   /* cells that the grid moves, per grid axis */
} rp_steering;

/* The move of one step, along (x, y, z) in m. */
RP_HD void rp_steered_move(const rp_steering *steering, const double position[3], const double u[3],
                           double move[3])
{
    const rp_steering_kind kind = steering->kind;
    const double rest = steering->rest_energy;
    const double gamma = kind == RP_STEER_ANTENNA
                             ? fabs(u[2]) / steering->beta
                             : sqrt(rest * rest + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    RP_UNROLLED(c, 3)
        move[c] = kind == RP_STEER_NOWHERE ? 0.0 : steering->light_step * (u[c] / gamma);
    if (kind == RP_STEER_REMAP) {
        const double speed = u[2] / gamma;
        move[0] = move[1] = 0.0;
        move[2] =
            steering->beta * position[2] * (steering->mean_speed - speed) / (1.0 + steering->beta * speed);
    } else if (kind < RP_STEER_FREELY && position[2] + move[2] <= steering->plane) {
        move[0] = move[1] = 0.0;
        move[2] = kind == RP_STEER_TOGETHER ? steering->light_step * steering->mean_speed : move[2];
    }
}

/* Adds that move to the fractions of a particle in a global bin. */
RP_HD void rp_steer(const rp_steering *steering, const rp_grid *grid, int order, const int64_t bin[3],
                    const double u[3], double fractions[3])
{
    double position[3], move[3];
    rp_particle_position(grid, order, bin, fractions, position);
    rp_steered_move(steering, position, u, move);
    for (int axis = 0; axis < grid->dims && axis < 3; axis++)
        fractions[axis] +=
            move[rp_component_along(grid->dims, axis)] / grid->spacing[axis] - steering->drift[axis];
}
