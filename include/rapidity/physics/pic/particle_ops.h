/* particle_ops.h: functions of one particle, which are written once and run by every back end.
 *
 * An op is `RP_HD void function(const arguments_type *, rp_op_particle *)`, in a header whose name ends in
 * _op.h, in this folder or in a folder of src/plasma/. The build hands all such headers to the back ends. An
 * op must depend only on its arguments and its particle, since particles come in no fixed order and a GPU may
 * run it twice on one. Pointers among its arguments must be to device memory. */
#pragma once
#include "rapidity/math/exact_sum.h"
#include "rapidity/particles.h"
#include "rapidity/physics/pic/bins.h"

/* X(kind, function, arguments_type, role). An op's place in the list picks its random numbers. */
#define RP_PARTICLE_OPS(X)                                                                                   \
    X(RP_OP_DRIVE_ANTENNA, rp_drive_antenna, rp_antenna, RP_SETS_MOTION)                                     \
    X(RP_OP_MOVE, rp_move_as_prescribed, rp_prescribed_motion, RP_SETS_MOTION)                               \
    X(RP_OP_DEPOSIT, rp_deposit_particle, rp_generic_deposit, RP_DEPOSITS_WIDELY)                            \
    X(RP_OP_DEPOSIT_MOMENT, rp_deposit_moment, rp_moment, RP_DEPOSITS_IN_CELL)                               \
    X(RP_OP_BIN, rp_bin_particle, rp_histograms, RP_SUMS)                                                    \
    X(RP_OP_IONISE, rp_ionise_particle, rp_ionisation, RP_PROCESS)                                           \
    /* A new op goes above this line. */

#define RP_PARTICLE_OP_KIND(kind, function, arguments_type, role) kind,
typedef enum { RP_PARTICLE_OPS(RP_PARTICLE_OP_KIND) } rp_particle_op_kind;

/* What an op may do. Any other change that it makes to its particle is dropped. */
typedef enum {
    /* It may change the momentum, the weight and the species' own attributes, and call rp_remove_particle and
     * rp_emit_particle.
     */
    RP_PROCESS,
    /* It may change the momentum and the fractions. Particles stay listed in their old bins until the next
     * `advance`, so only RP_DEPOSITS_WIDELY may see those whose fractions have left [0, 1). */
    RP_SETS_MOTION,
    /* The last three only read their particle, and see its momentum after the launch's kick. */
    RP_SUMS,             /* it calls rp_add_to_sum, as an op of any role may */
    RP_DEPOSITS_IN_CELL, /* it calls rp_add_to_field for the particle's own cell */
    RP_DEPOSITS_WIDELY,  /* it calls rp_add_to_field anywhere in the particle's patch and its ghosts */
} rp_op_role;

enum { RP_MAX_PRODUCTS = 4 };

/* A particle that an op emits at its own particle's position. Its own attributes get their initial values. */
typedef struct {
    int species;
    double u[3], weight;
    uint64_t id;
} rp_op_product;

typedef struct {
    double u[3];        /* gamma v / c along x, y and z; for a photon p / (m_e c) */
    double weight;      /* the number of physical particles */
    double *attributes; /* the species' own, in the order in which they were added */
    uint64_t id;
    double position[3]; /* m, along x, y and z */
    double time;        /* s */
    /* Ex .. Bz at the particle, applied fields included, in the units of field_ops.h. They are NaN unless the
     * launch asks for them, and always for RP_SETS_MOTION. */
    double fields[6];
    double rest_field;   /* |E| in its rest frame, if the launch has least_squared_fields */
    double charge_state; /* the factor on the species' charge: an ion's ionisation level, or else 1 */

    /* Where the particle is on the grid. The arrays run over grid axes, and are 0 past dims. */
    const rp_grid *grid;
    const rp_layout *layout;
    int order;
    int64_t bin[3]; /* global */
    double fractions[3];
    int64_t point; /* the index in a field's component of the point that has the bin's indices */

    /* The rest belongs to the functions below. */
    uint64_t seed, stream, substream, draws;
    void *sums;
    bool is_removed;
    int product_count;
    rp_op_product *products;
} rp_op_particle;

/* Four new random numbers in (0, 1) with each call; rp_to_normal makes them normal. They follow from the
 * seed, the step, the op and the particle's id, and so are the same on any back end and number of ranks. */
RP_HD rp_draws rp_random_numbers(rp_op_particle *particle)
{
    const philox4x64_ctr_t counter = {
        {particle->id, particle->stream, particle->draws++, particle->substream}};
    const philox4x64_key_t key = {{particle->seed, 0}};
    return rp_draw(key, counter);
}

/* Removes the particle once the op returns. Its products stay. */
RP_HD void rp_remove_particle(rp_op_particle *particle)
{
    particle->is_removed = true;
}

RP_HD void rp_refuse_more_products(void)
{
#ifdef __CUDA_ARCH__
    __trap();
#else
    rp_die("a particle op has emitted more than %d particles at once.", RP_MAX_PRODUCTS);
#endif
}

/* Emits a particle of `species` with this one's present momentum and weight, which the op may then change. An
 * op may call it up to RP_MAX_PRODUCTS times. The new id is a hash with bit 62 set, which no loaded id has.
 */
RP_HD rp_op_product *rp_emit_particle(rp_op_particle *particle, int species)
{
    if (particle->product_count == RP_MAX_PRODUCTS)
        rp_refuse_more_products();
    const uint64_t birth = rp_scramble(particle->stream + particle->substream * RP_GOLDEN_STEP);
    const uint64_t hash = rp_scramble(rp_scramble(particle->id) + birth + (uint64_t)particle->product_count);
    const rp_op_product product = {species,
                                   {particle->u[0], particle->u[1], particle->u[2]},
                                   particle->weight,
                                   hash >> 2 | UINT64_C(1) << 62};
    particle->products[particle->product_count] = product;
    return &particle->products[particle->product_count++];
}

/* Adds a term to one of the launch's sums. On the CPU the result does not depend on the order of the terms.
 */
RP_HD void rp_add_to_sum(const rp_op_particle *particle, int64_t index, double term)
{
#ifdef __CUDA_ARCH__
    if (particle->sums)
        atomicAdd((double *)particle->sums + index, term);
#else
    rp_exact_sum_add((rp_exact_sum *)particle->sums + index, term);
#endif
}

/* On the CPU the op's role decides which tiles may run at once, so the addition need not be atomic. */
RP_HD void rp_add_to_field(double *point, double term)
{
#ifdef __CUDA_ARCH__
    atomicAdd(point, term);
#else
    *point += term;
#endif
}

/* The global cell that holds the particle along a grid axis; -1 stands for the last of a periodic axis. */
RP_HD int64_t rp_cell_of_particle(const rp_op_particle *particle, int axis)
{
    return axis < particle->grid->dims
               ? rp_cell_of_bin(particle->order, particle->bin[axis], particle->fractions[axis])
               : 0;
}
