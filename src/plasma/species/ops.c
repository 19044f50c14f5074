/* ops.c: launching the particle ops of physics/pic/particle_ops.h, and accounting for what they do. */
#include "plasma/health/health.h"

rp_particle_op rp_particle_op_of(const rp_plasma *plasma, rp_particle_op_kind kind, int species,
                                 const void *arguments)
{
    return (rp_particle_op){
        .kind = (int)kind,
        .species = species,
        .arguments = arguments,
        .kick.time = plasma->run->time,
        .seed = plasma->config->seed,
        .stream = rp_stream_counter((rp_random_stream)(RP_STREAM_PARTICLE_OPS + kind), plasma->run->step)};
}

rp_kick rp_gather_only(const rp_plasma *plasma)
{
    return (rp_kick){rp_gather_fields(plasma), plasma->run->time, 1.0, RP_NO_PUSH};
}

void rp_run_particle_op(const rp_plasma *plasma, rp_particle_op_kind kind, int species, const void *arguments,
                        const rp_kick *kick)
{
    rp_particle_op op = rp_particle_op_of(plasma, kind, species, arguments);
    if (kick)
        op.kick = *kick;
    plasma->kernels->run_ops(plasma->level.pic, &op, 1);
}

void rp_run_processes(rp_plasma *plasma, rp_particle_op *ops, int count)
{
    plasma->kernels->run_ops(plasma->level.pic, ops, count);
    for (const rp_particle_op *op = ops; op < ops + count; op++) {
        plasma->injected += op->outcome.emitted;
        plasma->absorbed[op->species] += op->outcome.removed;
        rp_tally_energy(plasma, RP_ENERGY_PROCESSES, op->outcome.energy);
        rp_refuse_attribute(plasma, &op->outcome.bad);
    }
}
