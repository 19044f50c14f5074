/* op_lanes.c: runs a particle op on the lanes of one block. Each op gets its own copy of the loop, from which
 * the compiler drops what that op does not read. */
#include "op_lanes.h"

#include "rapidity/math/lanes.h"
#include "rapidity/op_launch.h"

RP_HD int64_t at(int entry, int lane)
{
    return (int64_t)entry * RP_DOUBLE_LANES + lane;
}

RP_HD void locate(const rp_op_job *job, const rp_op_block *block, int lane, rp_op_particle *particle)
{
    int64_t number = block->bins[lane];
    particle->point = block->first_point;
    RP_UNROLLED(axis, 3) {
        const int64_t in_tile = number & (block->sides[axis] - 1);
        number >>= __builtin_ctz((unsigned)block->sides[axis]);
        particle->bin[axis] = block->corner[axis] + in_tile;
        particle->point += in_tile * job->mesh->layout.stride[axis];
        particle->fractions[axis] =
            axis < job->mesh->grid.dims ? block->attributes[at(RP_FRACTION + axis, lane)] : 0.0;
    }
}

RP_HD void read_particle(rp_op_role role, const rp_op_job *job, const rp_op_block *block, int lane,
                         rp_op_particle *particle)
{
    const rp_pic_species *species = &job->model->species[job->op->species];
    const double *stored = block->attributes;
    RP_UNROLLED(c, 3)
        particle->u[c] = block->momentum[at(c, lane)];
    particle->weight = stored[at(RP_WEIGHT, lane)];
    particle->id = rp_id_at(&stored[at(RP_ID, lane)]);
    for (int own = 0; own < species->own_attribute_count; own++)
        particle->attributes[own] = stored[at(RP_FRACTION + job->mesh->grid.dims + own, lane)];
    particle->charge_state = species->charge_attribute ? stored[at(species->charge_attribute, lane)] : 1.0;
    particle->sums = job->sums;
    locate(job, block, lane, particle);
    rp_begin_op(job->op, &job->mesh->grid, &job->mesh->layout, job->model->order, particle);
    if (role != RP_SETS_MOTION && job->op->kick.part == RP_NO_PUSH)
        RP_UNROLLED(c, 6)
            particle->fields[c] = block->fields[at(c, lane)];
    particle->rest_field = block->rest_fields[lane];
}

RP_HD void write_motion(const rp_op_block *block, int lane, const rp_op_particle *particle)
{
    RP_UNROLLED(c, 3) {
        block->attributes[at(RP_MOMENTUM + c, lane)] = particle->u[c];
        if (c < particle->grid->dims)
            block->attributes[at(RP_FRACTION + c, lane)] = particle->fractions[c];
    }
}

/* Reads the parent anew, so that the loop over all particles need not find positions for the few that emit.
 */
static __attribute__((noinline)) void emit_products(rp_op_job *job, const rp_op_block *block, int lane,
                                                    const rp_op_product *products, int count)
{
    rp_op_particle parent;
    locate(job, block, lane, &parent);
    rp_begin_op(job->op, &job->mesh->grid, &job->mesh->layout, job->model->order, &parent);
    for (int n = 0; n < count; n++) {
        const rp_bad_attribute bad =
            rp_pack_product(job->model->species, job->model->attribute_count, &parent, &products[n],
                            rp_buffer_extend(job->products, 1));
        if (!job->outcome.bad.key)
            job->outcome.bad = bad;
    }
    job->outcome.emitted += count;
}

RP_HD void end_process(rp_op_job *job, const rp_op_block *block, int lane, const rp_op_particle *particle)
{
    const int species = job->op->species;
    for (int own = 0; own < job->model->species[species].own_attribute_count; own++)
        block->attributes[at(RP_FRACTION + particle->grid->dims + own, lane)] = particle->attributes[own];
    double before[RP_WEIGHT + 1], energies[RP_MAX_ENERGY_TERMS];
    RP_UNROLLED(attribute, RP_WEIGHT + 1)
        before[attribute] = block->attributes[at(attribute, lane)];
    const int terms = rp_list_energy_terms(job->model->species, species, before, particle, energies);
    if (terms == 0) /* nothing else has happened to the particle */
        return;
    for (int term = 0; term < terms; term++)
        if (energies[term] != 0.0)
            rp_exact_sum_add(&job->outcome.energy, energies[term]);

    RP_UNROLLED(c, 3)
        block->attributes[at(RP_MOMENTUM + c, lane)] = particle->u[c];
    block->attributes[at(RP_WEIGHT, lane)] = particle->is_removed ? RP_REMOVED_WEIGHT : particle->weight;
    job->outcome.removed += particle->is_removed;
    if (particle->product_count > 0)
        emit_products(job, block, lane, particle->products, particle->product_count);
}

#define DEFINE_LOOP(kind, function, arguments_type, role)                                                    \
    static void function##_in_lanes(rp_op_job *job, const rp_op_block *block, unsigned lanes)                \
    {                                                                                                        \
        for (; lanes; lanes &= lanes - 1) {                                                                  \
            const int lane = __builtin_ctz(lanes);                                                           \
            double attributes[RP_MAX_OWN_ATTRIBUTES];                                                        \
            rp_op_product products[RP_MAX_PRODUCTS];                                                         \
            rp_op_particle particle;                                                                         \
            particle.attributes = attributes;                                                                \
            particle.products = products;                                                                    \
            read_particle(role, job, block, lane, &particle);                                                \
            function((const arguments_type *)job->op->arguments, &particle);                                 \
            if ((role) == RP_PROCESS)                                                                        \
                end_process(job, block, lane, &particle);                                                    \
            if ((role) == RP_SETS_MOTION)                                                                    \
                write_motion(block, lane, &particle);                                                        \
        }                                                                                                    \
    }
RP_PARTICLE_OPS(DEFINE_LOOP)

#define TABLE_ENTRY(kind, function, arguments_type, role) [kind] = {role, function##_in_lanes},
const rp_cpu_op rp_cpu_ops[] = {RP_PARTICLE_OPS(TABLE_ENTRY)};
