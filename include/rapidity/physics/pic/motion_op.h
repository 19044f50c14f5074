/* motion_op.h: the move of particles that do not follow their momenta, such as those of a rigid beam. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"

/* The first three say how a rigid beam moves before its injection plane. */
typedef enum {
    RP_MOTION_RIGID,     /* along z, with the beam's mean velocity */
    RP_MOTION_ALONG_Z,   /* along z, with each particle's own velocity */
    RP_MOTION_BALLISTIC, /* along all axes, with each particle's own velocity */
    RP_MOTION_ANTENNA,   /* in a boosted frame: along the momentum, with the lab's velocity along z */
    RP_MOTION_NONE,      /* at rest, while a Galilean grid moves */
    RP_MOTION_REMAP,     /* once, in a boosted frame: to where the beam would be had it always been rigid */
} rp_motion_kind;

typedef struct rp_prescribed_motion {
    rp_motion_kind kind;
    double plane;      /* m: the injection plane's z at the end of the step */
    double mean_speed; /* of the beam along z, over c */
    double beta;       /* of the boosted frame */
    double rest_energy;
    double light_step; /* m: c dt */
    double drift[3];   /* cells that the grid moves in a step, per grid axis */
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

RP_HD void rp_move_as_prescribed(const rp_prescribed_motion *motion, rp_op_particle *particle)
{
    const rp_grid *grid = particle->grid;
    double move[3];
    rp_prescribed_move(motion, particle->position, particle->u, move);
    RP_UNROLLED(axis, 3)
        if (axis < grid->dims)
            particle->fractions[axis] +=
                move[rp_component_along(grid->dims, axis)] / grid->spacing[axis] - motion->drift[axis];
}
