/* elastic.h: the hard elastic collisions of charged particles, from the tables of their turns. */
#pragma once
#include "rapidity/physics/transport/tracks.h"

typedef struct {
    const rp_charged_tables *tables[RP_LANES];
    rp_motion motion;
    rp_real square, root, azimuth, inverse, screening; /* `root` = sqrt(`square`) counts the table's nodes */
    rp_table_place place;
} rp_hard_collision;

RP_HD void rp_find_light_tables(const rp_world *world, rp_track_lanes tracks, rp_hard_collision *collision)
{
    RP_EACH_LANE(lane)
        collision->tables[lane] = rp_tables_of(world, rp_track_in(tracks, lane));
}

RP_HD void rp_draw_hard_turn(const rp_world *world, rp_track_lanes tracks, rp_hard_collision *collision)
{
    collision->motion = rp_load_motion(tracks);
    collision->place = rp_place_in_tables(collision->motion.energy);
    const rp_variates xi = rp_next_variates(world, tracks);
    collision->square = xi.at[0] * ((RP_SHAPE_NODES - 1) * (RP_SHAPE_NODES - 1));
    collision->root = rp_sqrt(collision->square);
    collision->azimuth = xi.at[1];
}

RP_HD void rp_look_up_hard_turn(const rp_world *world, rp_track_lanes tracks, rp_hard_collision *collision)
{
    (void)world, (void)tracks;
    RP_EACH_LANE(lane) {
        const int node = (int)RP_LANE(collision->root, lane);
        RP_LANE(collision->inverse, lane) =
            rp_shape_between(collision->tables[lane]->turns, collision->place, lane, node,
                             (RP_LANE(collision->square, lane) - node * node) / (2 * node + 1));
        RP_LANE(collision->screening, lane) =
            rp_rate_in(collision->tables[lane], collision->place, lane, RP_SCREENING);
    }
}

RP_HD void rp_take_hard_turn(const rp_world *world, rp_track_lanes tracks, rp_hard_collision *collision)
{
    (void)world;
    rp_deflect(collision->motion.direction, 1.0 / collision->inverse - collision->screening,
               collision->azimuth);
    rp_store_motion(tracks, &collision->motion);
}

#define RP_COLLISION_STAGES(X, state)                                                                        \
    X(rp_find_light_tables, state)                                                                           \
    X(rp_draw_hard_turn, state) X(rp_look_up_hard_turn, state) X(rp_take_hard_turn, state)

RP_HD rp_action rp_end_collision(const rp_world *world, const rp_track *track, const rp_outlets *outlets,
                                 const rp_hard_collision *collision, int lane)
{
    (void)world, (void)track, (void)outlets, (void)collision, (void)lane;
    return RP_SCATTER;
}
