/* ops.cu: the GPU's launcher of particle ops, with one kernel for each op and one thread for each particle.
 *
 * A process does not know in advance how many particles it will emit. So its first pass counts the products,
 * and leaves their parents marked and unchanged. A second pass runs the op again on those parents, now with
 * room for the products, which then join their species. The host sees only the counts. */
#include "kick.cuh"

#include "rapidity/op_launch.h"
#include "rapidity/physics/pic/chance.h"

#include <stdlib.h>

namespace
{

/* All pointers but those in `op` are to device memory. */
struct op_setup {
    rp_particle_op op;
    const rp_pic_species *species;
    rp_step_counters *counters; /* [species] */
    double *sums;
    rp_particle_buffer products; /* has data only in the second pass */
};

template <rp_op_role role>
RP_DEVICE void read_particle(const kick_setup &setup, const rp_store &store, const op_setup &launch,
                             rp_particle_ref stored, const rp_site &site, rp_op_particle *particle)
{
    const rp_tiling &tiling = setup.tiling;
    const bool only_reads = role != RP_PROCESS && role != RP_SETS_MOTION;
    const bool is_kicked = only_reads && setup.part != RP_NO_PUSH;
    rp_set_vector(particle->u, is_kicked ? momentum_after(setup, site, stored) : stored.momentum());
    particle->weight = stored[RP_WEIGHT];
    particle->id = stored.id();
    const int first_own = RP_FRACTION + tiling.grid.dims;
    for (int attribute = first_own; attribute < store.attribute_count; attribute++)
        particle->attributes[attribute - first_own] = stored[attribute];
    particle->charge_state = setup.charge_attribute ? stored[setup.charge_attribute] : 1.0;
    particle->sums = launch.sums;
    RP_UNROLLED(axis, 3)
        particle->bin[axis] = rp_global_bin(tiling, site, axis);
    rp_read_fractions(tiling.grid.dims, stored, particle->fractions);
    particle->point = rp_field_index(&tiling.layout, site.patch, site.bin[0], site.bin[1], site.bin[2]);
    particle->rest_field = (double)NAN;
    rp_begin_op(&launch.op, &tiling.grid, &tiling.layout, tiling.order, particle);
}

/* Gathers the fields if the launch asks for them. Returns false if they are below the particle's threshold.
 */
RP_DEVICE bool find_fields(const kick_setup &setup, const op_setup &launch, rp_particle_ref stored,
                           const rp_site &site, rp_op_particle *particle)
{
    if (setup.part != RP_NO_PUSH)
        return true;
    const double *thresholds = launch.op.least_squared_fields;
    const double threshold =
        thresholds ? thresholds[(setup.charge_attribute ? (int)particle->charge_state : 0) * RP_CHANCE_TIERS +
                                RP_CHANCE_TIERS - 1]
                   : 0.0;
    if (!isfinite(threshold))
        return false;
    double position[3], fields[6];
    gather_fields(setup, site, stored, position, fields);
    RP_UNROLLED(c, 6)
        particle->fields[c] = fields[c];
    const double rest_energy = rp_rest_energy(launch.species[launch.op.species].massless);
    const double square = rp_squared_rest_field(rest_energy, rp_vector_of(particle->u), rp_vector_of(fields),
                                                rp_vector_of(fields + 3));
    particle->rest_field = sqrt(square);
    return !thresholds || square > threshold;
}

/* Most ops leave most attributes as they are, and a load is cheaper than a store. */
RP_DEVICE void update(double &stored, double value)
{
    if (stored != value)
        stored = value;
}

RP_DEVICE void write_motion(rp_particle_ref stored, const rp_op_particle &particle)
{
    RP_UNROLLED(c, 3) {
        update(stored[RP_MOMENTUM + c], particle.u[c]);
        if (c < particle.grid->dims)
            update(stored[RP_FRACTION + c], particle.fractions[c]);
    }
}

RP_DEVICE void write_process(const rp_store &store, rp_particle_ref stored, const rp_op_particle &particle)
{
    if (particle.is_removed) {
        store.cells[stored.place] = RP_NOBODY;
        return;
    }
    RP_UNROLLED(c, 3)
        update(stored[RP_MOMENTUM + c], particle.u[c]);
    update(stored[RP_WEIGHT], particle.weight);
    const int first_own = RP_FRACTION + particle.grid->dims;
    for (int attribute = first_own; attribute < store.attribute_count; attribute++)
        update(stored[attribute], particle.attributes[attribute - first_own]);
}

/* Counts all that the host must know of the process on one particle. */
RP_DEVICE void count_outcome(const op_setup &launch, rp_particle_ref stored, const rp_op_particle &particle)
{
    rp_step_counters *own = &launch.counters[launch.op.species];
    double before[RP_WEIGHT + 1], energies[RP_MAX_ENERGY_TERMS], energy = 0.0;
    RP_UNROLLED(attribute, RP_WEIGHT + 1)
        before[attribute] = stored[attribute];
    const int terms = rp_list_energy_terms(launch.species, launch.op.species, before, &particle, energies);
    for (int term = 0; term < terms; term++)
        energy += energies[term];
    if (energy != 0.0)
        atomicAdd(&own->energy, energy);
    if (particle.is_removed)
        rp_take_ticket(&own->removed);
    for (const rp_op_product *product = particle.products;
         product < particle.products + particle.product_count; product++) {
        rp_take_ticket(&launch.counters[product->species].emitted);
        /* This pass discards the parent's own attributes, so their array is free. */
        const rp_bad_attribute bad =
            rp_find_product_attributes(launch.species, &particle, product, particle.attributes);
        if (bad.key && rp_take_ticket(&own->fault) == 0)
            own->bad = bad;
    }
}

RP_DEVICE void end_process(const rp_store &store, const op_setup &launch, rp_particle_ref stored,
                           const rp_op_particle &particle)
{
    const bool is_first_pass = !launch.products.data;
    if (is_first_pass)
        count_outcome(launch, stored, particle);
    if (is_first_pass && particle.product_count > 0) {
        store.cells[stored.place] = stored.cell | RP_MARKED;
        return;
    }
    write_process(store, stored, particle);
    for (int n = 0; n < particle.product_count; n++)
        rp_pack_product(launch.species, store.packed_attribute_count, &particle, &particle.products[n],
                        rp_particle_at(&launch.products, rp_take_ticket(&store.counters->packed)));
}

template <rp_op_role role, class Function>
RP_DEVICE void run_on_particle(const kick_setup &setup, const rp_store &store, const op_setup &launch,
                               Function function)
{
    rp_particle_ref stored = store.visit(rp_thread_number());
    if (!stored.exists)
        return;
    if (role == RP_PROCESS && launch.products.data) {
        if (!(stored.cell & RP_MARKED))
            return;
        stored.cell -= RP_MARKED;
        store.cells[stored.place] = stored.cell;
    }
    const rp_site site = rp_site_of(setup.tiling, stored.cell);
    double attributes[RP_MAX_OWN_ATTRIBUTES];
    rp_op_product products[RP_MAX_PRODUCTS];
    rp_op_particle particle;
    particle.attributes = attributes;
    particle.products = products;
    read_particle<role>(setup, store, launch, stored, site, &particle);
    if (role != RP_SETS_MOTION && !find_fields(setup, launch, stored, site, &particle))
        return;
    function(&particle);
    if (role == RP_PROCESS)
        end_process(store, launch, stored, particle);
    if (role == RP_SETS_MOTION)
        write_motion(stored, particle);
}

#define DEFINE_KERNEL(kind, function, arguments_type, role)                                                  \
    __global__ void RP_KICKING_BOUNDS function##_kernel(                                                     \
        const __grid_constant__ kick_setup setup, rp_store store, const __grid_constant__ op_setup launch,   \
        const __grid_constant__ arguments_type arguments)                                                    \
    {                                                                                                        \
        run_on_particle<role>(setup, store, launch,                                                          \
                              [&](rp_op_particle *particle) { function(&arguments, particle); });            \
    }
RP_PARTICLE_OPS(DEFINE_KERNEL)

void launch_pass(const rp_pic *pic, const rp_store &store, const op_setup &launch)
{
    const rp_particle_op &op = launch.op;
    const kick_setup setup = setup_of(pic, op.species, &op.kick);
#define LAUNCH(kind, function, arguments_type, role)                                                         \
    case kind:                                                                                               \
        rp_launch(function##_kernel, store.visits, setup, store, launch,                                     \
                  *static_cast<const arguments_type *>(op.arguments));                                       \
        break;
    switch (op.kind) {
        RP_PARTICLE_OPS(LAUNCH)
    }
}

void fetch_sums(const rp_particle_op *op, const double *on_device)
{
    auto *sums = static_cast<double *>(rp_allocate(op->sum_count, sizeof(double)));
    rp_cuda_download(sums, on_device, op->sum_count);
    for (int64_t sum = 0; sum < op->sum_count; sum++)
        rp_exact_sum_add(&op->sums[sum], sums[sum]);
    free(sums);
}

/* Waits for the first pass, runs the second if there are products, and updates the species' stores. */
void finish_process(rp_pic *pic, op_setup launch, rp_op_outcome *outcome)
{
    rp_cuda_species &own = pic->species[launch.op.species];
    rp_cuda_read_counters(pic);
    const rp_step_counters &counters = pic->counters[launch.op.species];
    outcome->removed = (int64_t)counters.removed;
    outcome->bad = counters.bad;
    rp_exact_sum_add(&outcome->energy, counters.energy);
    for (int species = 0; species < pic->model->species_count; species++)
        outcome->emitted += (int64_t)pic->counters[species].emitted;
    if (outcome->emitted > 0) {
        launch.sums = nullptr;
        launch.products = rp_cuda_scratch_buffer(pic, outcome->emitted);
        launch_pass(pic, own.store, launch);
    }
    own.count -= outcome->removed;
    if (outcome->removed > 0)
        rp_cuda_forget_order(&own.store);
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_append(pic, species, launch.products, (int64_t)pic->counters[species].emitted);
}

#define ROLE(kind, function, arguments_type, role) role,
const rp_op_role roles[] = {RP_PARTICLE_OPS(ROLE)};

} // namespace

void rp_cuda_run_ops(rp_pic *pic, rp_particle_op *ops, int count)
{
    for (rp_particle_op *op = ops; op < ops + count; op++) {
        op->outcome = {};
        const rp_store &store = rp_cuda_sorted(pic, op->species);
        const bool is_process = roles[op->kind] == RP_PROCESS;
        const op_setup launch = {*op,
                                 pic->device_species,
                                 pic->device_counters,
                                 rp_cuda_zeroed_scratch<double>(pic, op->sum_count),
                                 {}};
        if (is_process)
            rp_cuda_clear_counters(pic);
        launch_pass(pic, store, launch);
        if (op->sum_count > 0)
            fetch_sums(op, launch.sums);
        if (is_process)
            finish_process(pic, launch, &op->outcome);
    }
}
