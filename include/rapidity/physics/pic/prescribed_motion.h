/* prescribed_motion.h: particles that do not move as their momenta say. */
#pragma once
#include "rapidity/physics/pic/bins.h"

/* The plane at which a rigid beam starts to feel the fields. */
typedef struct {
    bool exists;
    double z, velocity; /* m at t = 0, and m/s */
    double closing;     /* m by which the beam gains on it in a step */
} rp_injection_plane;

RP_HD double rp_injection_plane_z(const rp_injection_plane *injection_plane, double time)
{
    return injection_plane->z + injection_plane->velocity * time;
}

/* The share of a kick that a particle at z gets. That of a whole step grows with the time spent past the
 * plane. */
RP_HD double rp_share_past_plane(const rp_injection_plane *injection_plane, double time, double steps,
                                 double z)
{
    const double past = z - rp_injection_plane_z(injection_plane, time);
    if (steps == 1.0 && injection_plane->closing > 0.0)
        return fmin(fmax(0.5 + past / injection_plane->closing, 0.0), 1.0);
    return past > 0.0 ? 1.0 : 0.0;
}

typedef enum {
    /* A rigid beam, before its plane: with the beam's mean velocity along z, its own along z, or all its own.
     */
    RP_MOTION_RIGID,
    RP_MOTION_ALONG_Z,
    RP_MOTION_BALLISTIC,
    RP_MOTION_ANTENNA, /* of a boosted frame: along its momentum, at the speed of the lab along z */
    RP_MOTION_NONE,
    RP_MOTION_REMAP, /* once, to where a rigid beam would be had it always moved together */
} rp_motion_kind;

typedef struct rp_prescribed_motion {
    rp_motion_kind kind;
    double plane;      /* m, at the end of the step */
    double mean_speed; /* of the beam along z, over c */
    double beta;       /* of the frame */
    double rest_energy;
    double light_step; /* m: c dt */
    double drift[3];   /* cells that the grid moves, per grid axis */
} rp_prescribed_motion;

/* The move of one step, along (x, y, z) in m. */
RP_HD void rp_prescribed_move(const rp_prescribed_motion *motion, const double position[3], const double u[3],
                              double move[3])
{
    const rp_motion_kind kind = motion->kind;
    const double rest = motion->rest_energy;
    const double gamma = kind == RP_MOTION_ANTENNA
                             ? fabs(u[2]) / motion->beta
                             : sqrt(rest * rest + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    RP_UNROLLED(c, 3)
        move[c] = kind == RP_MOTION_NONE ? 0.0 : motion->light_step * (u[c] / gamma);
    if (kind == RP_MOTION_REMAP) {
        const double speed = u[2] / gamma;
        move[0] = move[1] = 0.0;
        move[2] = motion->beta * position[2] * (motion->mean_speed - speed) / (1.0 + motion->beta * speed);
    } else if (kind < RP_MOTION_BALLISTIC && position[2] + move[2] <= motion->plane) {
        move[0] = move[1] = 0.0;
        move[2] = kind == RP_MOTION_RIGID ? motion->light_step * motion->mean_speed : move[2];
    }
}

/* Adds that move to the fractions of a particle in a global bin. */
RP_HD void rp_apply_motion(const rp_prescribed_motion *motion, const rp_grid *grid, int order,
                           const int64_t bin[3], const double u[3], double fractions[3])
{
    double position[3], move[3];
    rp_particle_position(grid, order, bin, fractions, position);
    rp_prescribed_move(motion, position, u, move);
    for (int axis = 0; axis < grid->dims && axis < 3; axis++)
        fractions[axis] +=
            move[rp_component_along(grid->dims, axis)] / grid->spacing[axis] - motion->drift[axis];
}
