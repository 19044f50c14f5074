/* pair_ops.h: the kinds of binary collision, which are written once and run by every back end. pairing.h
 * picks the pairs, and a pair op finds the momentum that the first of each gains and the second loses. */
#pragma once
#include "rapidity/physics/pic/coulomb.h"

/* X(kind, function, parameters_type, member). The function is written on rp_real:
 *     RP_HD void function(const parameters_type *, const double mass[2], const rp_particle_pair *pairs, int
 * count, rp_vec3 *transfers) */
#define RP_PAIR_OPS(X) X(RP_PAIR_COULOMB, rp_scatter_coulomb, rp_coulomb, coulomb)

#define RP_PAIR_OP_KIND(kind, function, parameters_type, member) kind,
#define RP_PAIR_OP_MEMBER(kind, function, parameters_type, member) parameters_type member;

typedef enum { RP_PAIR_OPS(RP_PAIR_OP_KIND) } rp_pair_op_kind;

typedef struct {
    rp_pair_op_kind kind;
    union {
        RP_PAIR_OPS(RP_PAIR_OP_MEMBER)
    };
} rp_pair_op;

RP_HD void rp_run_pair_op(const rp_pair_op *op, const double mass[2], const rp_particle_pair *pairs,
                          int count, rp_vec3 *transfers)
{
#define RP_PAIR_OP_CASE(kind, function, parameters_type, member)                                             \
    case kind:                                                                                               \
        function(&op->member, mass, pairs, count, transfers);                                                \
        return;
    switch (op->kind) {
        RP_PAIR_OPS(RP_PAIR_OP_CASE)
    }
    __builtin_unreachable();
}
