/* box_ops.c: cutting the region between two boxes into small boxes for each patch, and running ops on
 * them. */
#include "plasma/module.h"

#include <stdlib.h>

typedef struct {
    const rp_mesh *out, *in; /* of the two fields */
    rp_op_box *boxes;
    int64_t count, capacity, volume;
} draft;

static int64_t index_in(const rp_mesh *mesh, rp_operand operand, int64_t patch, const int lo[3])
{
    return operand.component * mesh->layout.component_stride + operand.offset +
           rp_field_index(&mesh->layout, mesh->local_index[patch], lo[0], lo[1], lo[2]);
}

static void add_piece(draft *list, const rp_boundary_rule *rule, int64_t patch, rp_box box)
{
    const rp_box owned = rp_patch_box(&list->out->grid, patch);
    rp_op_box op_box = rule->pattern;
    op_box.component = rule->out.component;
    int64_t volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        op_box.lo[axis] = (int)(box.lo[axis] - owned.lo[axis]);
        op_box.size[axis] = (int)(box.hi[axis] - box.lo[axis]);
        volume *= op_box.size[axis];
        for (int factor = 0; factor < RP_LENGTH(op_box.factors); factor++)
            op_box.factors[factor][axis] +=
                list->in->local_index[patch] * rule->factor_stride + op_box.lo[axis];
    }
    if (volume == 0)
        return;
    op_box.out = index_in(list->out, rule->out, patch, op_box.lo);
    op_box.in = !rule->in.field ? list->volume : index_in(list->in, rule->in, patch, op_box.lo);
    RP_APPEND(list->boxes, list->count, list->capacity, op_box);
    list->volume += volume;
}

/* Cuts slices off across the last axis first, which leaves the fewest short rows. */
static void cut_around_hole(draft *list, const rp_boundary_rule *rule, int64_t patch, rp_box rest)
{
    for (int axis = 2; axis >= 0; axis--) {
        rp_box low = rest, high = rest;
        low.hi[axis] = rp_max(rest.lo[axis], rp_min(rest.hi[axis], rule->hole.lo[axis]));
        high.lo[axis] = rp_max(low.hi[axis], rp_min(rest.hi[axis], rule->hole.hi[axis]));
        add_piece(list, rule, patch, low);
        add_piece(list, rule, patch, high);
        rest.lo[axis] = low.hi[axis];
        rest.hi[axis] = high.lo[axis];
    }
}

static void add_patch(draft *list, const rp_boundary_rule *rule, int64_t patch, int below, int above)
{
    if (list->out->owner[patch] == RP_NO_RANK || list->in->owner[patch] == RP_NO_RANK)
        return;
    const rp_box box = rp_patch_with_ghosts(&list->out->grid, patch, below, above);
    cut_around_hole(list, rule, patch, rp_box_intersection(box, rule->within));
    if (list->count > INT32_MAX)
        rp_die("one rank has more patches at absorbing boundaries than it can number. Use larger patches.");
}

rp_boundary_op rp_boundary_op_create(const rp_plasma *plasma, rp_box_op_kind kind,
                                     const rp_boundary_rule *rules, int count, int below, int above)
{
    if (count == 0)
        return (rp_boundary_op){0};
    const rp_mesh *mesh = plasma->level.mesh;
    const int *stride = mesh->layout.stride;
    rp_boundary_op result = {.op = {.kind = kind, .stride = {stride[0], stride[1], stride[2]}},
                             .out = rp_field_named(&plasma->level, rules->out.field),
                             .in = rules->in.field ? rp_field_named(&plasma->level, rules->in.field) : NULL};
    draft list = {.out = result.out->mesh, .in = result.in ? result.in->mesh : mesh};
    RP_SCOPED int *patch_start = rp_allocate(mesh->patch_count + 1, sizeof *patch_start);
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        for (int rule = 0; rule < count; rule++)
            add_patch(&list, &rules[rule], mesh->patches[patch], below, above);
        patch_start[patch + 1] = (int)list.count;
    }
    if (list.count)
        result.op.list = (rp_op_box_list){
            .boxes = rp_copy_and_keep(plasma->on_device, list.boxes, list.count, sizeof(rp_op_box)),
            .patch_start =
                rp_copy_and_keep(plasma->on_device, patch_start, mesh->patch_count + 1, sizeof(int)),
            .count = (int)list.count,
            .volume = list.volume};
    free(list.boxes);
    return result;
}

/* Fields slide and the filter swaps the current, so each op takes its addresses anew. */
int rp_list_boundary_ops(const rp_plasma *plasma, rp_boundary_op *all, unsigned chosen, rp_field_op *ops)
{
    int count = 0;
    for (rp_boundary_op *each = all; chosen; each++, chosen >>= 1) {
        if (!(chosen & 1U) || each->op.list.count == 0)
            continue;
        each->op.out = *each->out->values;
        each->op.in = each->in ? *each->in->values : each->op.in;
        each->op.current = plasma->level.current;
        ops[count] = (rp_field_op){.boxes = &each->op};
        if (each->op.in == plasma->level.current)
            ops[count].occupancy = plasma->level.current_occupancy;
        count++;
    }
    return count;
}

void rp_run_boundary_ops(const rp_plasma *plasma, rp_boundary_op *all, unsigned chosen)
{
    rp_field_op ops[RP_MAX_BOUNDARY_OPS];
    const int count = rp_list_boundary_ops(plasma, all, chosen, ops);
    if (count > 0)
        plasma->kernels->apply(plasma->level.pic, ops, count);
}

int rp_solver_stage_ops(const rp_plasma *plasma, rp_solver_stage stage, rp_field_op *ops)
{
    int count = 0;
    for (const rp_plasma_module *const *module = rp_plasma_modules; *module; module++)
        count += (*module)->solver_ops ? (*module)->solver_ops(plasma, stage, ops + count) : 0;
    return count;
}
