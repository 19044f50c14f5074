/* carrying.h: the current that takes the charge of an absorbed particle out of the domain. */
#pragma once
#include "walls.h"

/* A particle beyond one or more walls. */
typedef struct {
    rp_packed_particle *packed;
    int64_t bin[3]; /* global; the packed particle's own is not kept up to date */
} rp_escaped_particle;

/* The module's state. */
typedef struct {
    rp_particle_buffer noted; /* the points of that current, in this step */
    char *buffer; /* in device memory: the values of the boxes, the boxes, and each patch's first box */
    size_t buffer_bytes;
} rp_carrier;

/* Notes the current that takes `share` of a particle's charge from its place out through a face. */
void rp_carry_out(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side,
                  double share);
/* Collective. Adds what has been noted to the step's deposits. */
void rp_deposit_carried(const rp_plasma *plasma);
