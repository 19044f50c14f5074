/* sweeps.c: the vector loops of the field ops. Each works on a copy of its op, which no store can alias. */
#include "sweeps.h"

#include "cpu.h"

#include "rapidity/physics/pic/box_updates.h"

typedef void sweep_function(const rp_sweep *sweep, const int lo[3], const int hi[3]);

/* The index after `at` at which the next aligned vector starts. */
RP_HD int64_t next_aligned(const double *values, int64_t at)
{
    return at + RP_LANES - (int64_t)((uintptr_t)(values + at) / sizeof(double) % RP_LANES);
}

/* Runs through the rows of each plane as one stretch. Only its first and last vectors are partial, and all
 * others are aligned. */
#define DEFINE_SWEEP(name, update)                                                                           \
    static void name(const rp_sweep *sweep, const int lo[3], const int hi[3])                                \
    {                                                                                                        \
        rp_field_op op = *sweep->op;                                                                         \
        op.current = sweep->current;                                                                         \
        for (int64_t k = lo[2]; k < hi[2]; k++) {                                                            \
            const int64_t plane = sweep->origin + k * sweep->stride[2];                                      \
            const int64_t end = plane + (int64_t)(hi[1] - 1) * sweep->stride[1] + hi[0];                     \
            int64_t at = plane + (int64_t)lo[1] * sweep->stride[1] + lo[0];                                  \
            for (int64_t next = next_aligned(op.out, at); at < end; at = next, next += RP_LANES) {           \
                const int lanes = (int)(rp_min(next, end) - at);                                             \
                update;                                                                                      \
            }                                                                                                \
        }                                                                                                    \
    }

#define DEFINE_COMPONENT_SWEEP(kind, function) DEFINE_SWEEP(sweep_##function, function(&op, at, lanes))
RP_COMPONENT_OPS(DEFINE_COMPONENT_SWEEP)

#define EACH_FORM(X, function)                                                                               \
    X(function, 1, 0) X(function, 1, 1) X(function, 2, 0) X(function, 2, 1) X(function, 3, 0)
#define DEFINE_FORM(function, dims, polarisation)                                                            \
    DEFINE_SWEEP(sweep_##function##_##dims##d_##polarisation,                                                \
                 function(&op, (rp_curl_form){dims, polarisation}, at, lanes))
#define DEFINE_CURL_SWEEPS(kind, function) EACH_FORM(DEFINE_FORM, function)
RP_CURL_OPS(DEFINE_CURL_SWEEPS)

#define DEFINE_BOX_SWEEP(kind, function)                                                                     \
    static void sweep_##function(const rp_sweep *sweep, const int lo[3], const int hi[3])                    \
    {                                                                                                        \
        const rp_box_op op = *sweep->op->boxes;                                                              \
        const rp_op_box box = *sweep->box;                                                                   \
        const int first = lo[0] - box.lo[0], end = hi[0] - box.lo[0];                                        \
        const int first_row = lo[1] - box.lo[1], end_row = hi[1] - box.lo[1];                                \
        for (int k = lo[2] - box.lo[2]; k < hi[2] - box.lo[2]; k++)                                          \
            for (int i = first; i < end; i += RP_LANES)                                                      \
                for (int j = first_row; j < end_row; j++)                                                    \
                    function(&op, &box, rp_box_points_at(&op, &box, i, j, k, end - i));                      \
    }
RP_BOX_OPS(DEFINE_BOX_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
#define LIST_FORM(function, dims, polarisation)                                                              \
    [(dims)-1][polarisation] = sweep_##function##_##dims##d_##polarisation,
#define LIST_CURL_SWEEPS(kind, function) [kind] = {EACH_FORM(LIST_FORM, function)},
static sweep_function *const component_sweeps[] = {RP_COMPONENT_OPS(LIST_SWEEP)};
static sweep_function *const curl_sweeps[][3][2] = {RP_CURL_OPS(LIST_CURL_SWEEPS)};
static sweep_function *const box_sweeps[] = {RP_BOX_OPS(LIST_SWEEP)};

void rp_choose_sweep(rp_sweep *sweep, int dims, int polarisation)
{
    const rp_field_op *op = sweep->op;
    sweep->run = op->boxes              ? box_sweeps[op->boxes->kind]
                 : rp_is_curl(op->kind) ? curl_sweeps[op->kind][dims - 1][polarisation]
                                        : component_sweeps[op->kind];
}
