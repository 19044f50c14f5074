/* particle_op_headers.h: stands in for the header that the build writes, so that test_particle_ops.c can
 * compile the launchers with an op that does everything that a process may do. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"

#undef RP_PARTICLE_OPS
#define RP_PARTICLE_OPS(X) X(TRIAL_OP, trial_op, trial_arguments, RP_PROCESS)
enum { TRIAL_OP };

/* A particle's fate is its id modulo FATES. */
enum { KEPT, CHANGED, REMOVED, EMITS, SPLITS, FATES };
enum { PARENTS, PRODUCTS, SPECIES };

typedef struct {
    uint64_t id_step; /* product n of a particle has its id plus (n + 1) times this */
} trial_arguments;

RP_HD void trial_op(const trial_arguments *arguments, rp_op_particle *particle)
{
    const int fate = (int)(particle->id % FATES);
    rp_add_to_sum(particle, fate, 1.0);
    if (fate == CHANGED || fate == EMITS) {
        particle->u[1] += particle->fields[4];
        particle->weight *= 2.0;
        particle->attributes[1] += particle->position[0] + particle->position[2];
    }
    if (fate == REMOVED || fate == SPLITS)
        rp_remove_particle(particle);
    if (fate == EMITS || fate == SPLITS) {
        rp_op_product *product = rp_emit_particle(particle, PRODUCTS);
        product->id = particle->id + arguments->id_step;
        product->u[0] = rp_random_numbers(particle).value[0];
    }
    if (fate == SPLITS) {
        rp_op_product *product = rp_emit_particle(particle, PARENTS);
        product->id = particle->id + 2 * arguments->id_step;
        product->weight = rp_random_numbers(particle).value[0];
    }
}
