/* sweeps.c: the vector loops of the field ops. Each works on a copy of its op, which no store can alias. */
#include "sweeps.h"

#include "cpu.h"
#include "lane_moves.h"

#include "rapidity/physics/pic/box_updates.h"

/* The points that one loop takes, in vectors of `lanes`. */
typedef struct {
    int64_t end;
    int lanes;
} vector_run;

/* The whole vectors from `at` on if that is aligned, or else one partial vector. */
RP_HD vector_run next_run(const double *values, int64_t at, int64_t end)
{
    const int64_t past_alignment = (int64_t)((uintptr_t)(values + at) / sizeof(double) % RP_LANES);
    const int lanes = (int)rp_min(RP_LANES - past_alignment, end - at);
    return (vector_run){lanes < RP_LANES ? at + lanes : end - (end - at) % RP_LANES, lanes};
}

RP_HD int64_t index_of(const rp_sweep *sweep, int64_t i, int64_t j, int64_t k)
{
    return sweep->origin + i + j * sweep->stride[1] + k * sweep->stride[2];
}

/* Runs through the rows of each plane as one stretch, so only its first and last vectors are partial. */
#define SWEEP_WITH(update)                                                                                   \
    for (int k = lo[2]; k < hi[2]; k++) {                                                                    \
        const int64_t end = index_of(sweep, hi[0], hi[1] - 1, k);                                            \
        for (vector_run run = {.end = index_of(sweep, lo[0], lo[1], k)}; run.end < end;) {                   \
            const int64_t first = run.end;                                                                   \
            run = next_run(op.out, first, end);                                                              \
            for (int64_t at = first; at < run.end; at += RP_LANES)                                           \
                (update);                                                                                    \
        }                                                                                                    \
    }

#define DEFINE_COMPONENT_SWEEP(kind, function)                                                               \
    static void sweep_##function(const rp_sweep *sweep, const int lo[3], const int hi[3])                    \
    {                                                                                                        \
        const rp_field_op op = *sweep->op;                                                                   \
        SWEEP_WITH(function(&op, at, run.lanes))                                                             \
    }
RP_COMPONENT_OPS(DEFINE_COMPONENT_SWEEP)

/* With a constant step along the rows, the neighbours in a row need no pointers of their own. */
RP_HD rp_field_op curl_op_of(const rp_sweep *sweep, rp_curl_form form, const int lo[3], const int hi[3])
{
    rp_field_op op = *sweep->op;
    bool has_current = !sweep->current_planes;
    for (int k = lo[2]; k < hi[2] && !has_current; k++)
        has_current = sweep->current_planes[k];
    op.current = has_current ? sweep->current : NULL;
    op.step[rp_component_along(form.dims, 0)] = 1;
    return op;
}

/* In 1D and 2D the hardware follows the few streams well enough. */
RP_HD void prefetch(const rp_field_op *op, rp_upcoming upcoming, rp_curl_form form, int64_t at)
{
    for (int c = 0; form.dims == 3 && c < upcoming.components; c++) {
        __builtin_prefetch(upcoming.e + c * op->component_stride + at, 0, 2);
        __builtin_prefetch(upcoming.b + c * op->component_stride + at, 0, 2);
    }
}

#define DEFINE_FORM(function, dims, polarisation)                                                            \
    static void sweep_##function##_##dims##d_##polarisation(const rp_sweep *sweep, const int lo[3],          \
                                                            const int hi[3])                                 \
    {                                                                                                        \
        const rp_curl_form form = {dims, polarisation};                                                      \
        const rp_upcoming upcoming = sweep->upcoming;                                                        \
        const rp_field_op op = curl_op_of(sweep, form, lo, hi);                                              \
        SWEEP_WITH((prefetch(&op, upcoming, form, at), function(&op, form, at, run.lanes)))                  \
    }
#define EACH_WIDE_FORM(X, function) X(function, 2, 0) X(function, 2, 1) X(function, 3, 0)
#define EACH_FORM(X, function) X(function, 1, 0) X(function, 1, 1) EACH_WIDE_FORM(X, function)
#define DEFINE_CURL_SWEEPS(kind, function) EACH_FORM(DEFINE_FORM, function)
RP_NARROW_CURL_OPS(DEFINE_CURL_SWEEPS)

/* Finds CKC's terms one vector ahead, and takes those of the neighbours along x from other lanes. That needs
 * a third of the loads of rp_op_faraday_ckc. The first two turns of the loop only find terms. */
RP_HD void sweep_ckc(const rp_sweep *sweep, rp_curl_form form, const int lo[3], const int hi[3])
{
    const rp_upcoming upcoming = sweep->upcoming;
    const rp_field_op op = curl_op_of(sweep, form, lo, hi);
    for (int k = lo[2]; k < hi[2]; k++) {
        const int64_t first = index_of(sweep, lo[0], lo[1], k), end = index_of(sweep, hi[0], hi[1] - 1, k);
        rp_ckc_terms below[3] = {0}, here[3] = {0};
        for (int64_t at = first - 2 * (int64_t)RP_LANES; at < end; at += RP_LANES) {
            prefetch(&op, upcoming, form, at);
            RP_UNROLLED(a, 3) {
                const rp_ckc_terms next = rp_ckc_terms_at(&op, form, a, at + RP_LANES);
                const rp_ckc_terms above = {.side = rp_one_lane_on(here[a].side, next.side),
                                            .averaged = rp_one_lane_on(here[a].averaged, next.averaged)};
                if (rp_covers(form, 3 + a) && at >= first)
                    rp_subtract_from_output(&op, a, at, rp_ckc_curl(below[a], here[a], above),
                                            (int)rp_min(end - at, RP_LANES));
                below[a].side = rp_one_lane_back(here[a].side, next.side);
                here[a] = next;
            }
        }
    }
}

#define DEFINE_CKC_FORM(function, dims, polarisation)                                                        \
    static void sweep_##function##_##dims##d_##polarisation(const rp_sweep *sweep, const int lo[3],          \
                                                            const int hi[3])                                 \
    {                                                                                                        \
        sweep_ckc(sweep, (rp_curl_form){dims, polarisation}, lo, hi);                                        \
    }
EACH_WIDE_FORM(DEFINE_CKC_FORM, rp_op_faraday_ckc)

/* The differences are the first ops of a step to touch a layer's split field, in rows that are too short for
 * the hardware to follow. They prefetch the next plane, or in 2D a later row. */
RP_HD void prefetch_box(const rp_box_op *op, rp_box_op_kind kind, rp_box_points at)
{
    enum { ROWS_AHEAD = 8 };
    if (kind != RP_BOX_DIFFERENCE && kind != RP_BOX_DIFFERENCE_CKC_2D && kind != RP_BOX_DIFFERENCE_CKC)
        return;
    const double *later = at.out + (op->stride[2] ? op->stride[2] : ROWS_AHEAD * op->stride[1]);
    __builtin_prefetch(later, 0, 2);
    __builtin_prefetch(later + RP_LANES - 1, 0, 2);
}

#define DEFINE_BOX_SWEEP(kind, function)                                                                     \
    static void sweep_##function(const rp_sweep *sweep, const int lo[3], const int hi[3])                    \
    {                                                                                                        \
        const rp_box_op op = *sweep->op->boxes;                                                              \
        const rp_op_box box = *sweep->box;                                                                   \
        const int first = lo[0] - box.lo[0], end = hi[0] - box.lo[0];                                        \
        const int first_row = lo[1] - box.lo[1], end_row = hi[1] - box.lo[1];                                \
        for (int k = lo[2] - box.lo[2]; k < hi[2] - box.lo[2]; k++)                                          \
            for (int j = first_row; j < end_row; j++)                                                        \
                for (int i = first; i < end; i += RP_LANES) {                                                \
                    const rp_box_points at = rp_box_points_at(&op, &box, i, j, k, end - i);                  \
                    prefetch_box(&op, kind, at);                                                             \
                    function(&op, &box, at);                                                                 \
                }                                                                                            \
    }
RP_BOX_OPS(DEFINE_BOX_SWEEP)

#define LIST_SWEEP(kind, function) [kind] = sweep_##function,
#define LIST_FORM(function, dims, polarisation)                                                              \
    [(dims)-1][polarisation] = sweep_##function##_##dims##d_##polarisation,
#define LIST_CURL_SWEEPS(kind, function) [kind] = {EACH_FORM(LIST_FORM, function)},
static rp_sweep_function *const component_sweeps[] = {RP_COMPONENT_OPS(LIST_SWEEP)};
static rp_sweep_function *const curl_sweeps[][3][2] = {
    [RP_OP_FARADAY_CKC] = {EACH_WIDE_FORM(LIST_FORM, rp_op_faraday_ckc)},
    RP_NARROW_CURL_OPS(LIST_CURL_SWEEPS)};
static rp_sweep_function *const box_sweeps[] = {RP_BOX_OPS(LIST_SWEEP)};

rp_sweep_function *rp_sweep_function_of(const rp_field_op *op, int dims, int polarisation)
{
    if (op->boxes)
        return box_sweeps[op->boxes->kind];
    return rp_is_curl(op->kind) ? curl_sweeps[op->kind][dims - 1][polarisation] : component_sweeps[op->kind];
}
