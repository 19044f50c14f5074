/* strong_fields.h: finds the few particles that an op with least_squared_fields must see. */
#pragma once
#include "view.h"

/* Returns the lanes whose fields exceed their thresholds, and sets |E| in each particle's rest frame. */
unsigned rp_lanes_in_strong_fields(const rp_pic *pic, const rp_particle_op *op, const rp_block_view *block,
                                   rp_real *rest_fields);

/* Returns false if the largest fields around a tile show, without a gather, that it has no such particle. */
bool rp_tile_may_be_in_strong_fields(const rp_pic *pic, const rp_particle_op *op, const rp_tile *tile);
