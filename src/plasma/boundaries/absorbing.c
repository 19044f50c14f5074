/* absorbing.c: the points beyond the solved region, and the Silver-Mueller condition on them.
 *
 * A finite-difference stage runs over whole patches, so what it writes out there is undone after it. Ghosts
 * beyond a layer go back to zero. Frozen padding is saved before the first stage, and restored after each. */
#include "plasma/module.h"

extern const rp_plasma_module rp_boundaries_module;

/* The ops, in the order in which a stage runs them. Those of the grid axes overlap at the edges. */
enum {
    SILVER_MUELLER,
    SAVE_E = SILVER_MUELLER + 3,
    SAVE_B,
    CLEAR_E,
    RESTORE_E,
    CLEAR_B,
    RESTORE_B,
    OP_COUNT
};

/* The solved region, bounded only at the faces that have frozen cells, or only at those that have none. */
static rp_grid_region bounded_where(const rp_plasma_config *config, bool is_frozen)
{
    rp_grid_region region = rp_solved_region(config);
    RP_EACH_FACE(axis, side, config)
        if ((rp_frozen_cells(config, axis, side) > 0) != is_frozen)
            region.reach[axis][side] = rp_unbounded_region().reach[axis][side];
    return region;
}

/* Plans the op that clears, saves or restores E or B outside the solved region. */
static rp_boundary_op plan_outside(const rp_plasma *plasma, rp_box_op_kind kind, bool magnetic)
{
    const bool is_frozen = kind != RP_BOX_CLEAR;
    const rp_grid_region region = bounded_where(plasma->config, is_frozen);
    rp_boundary_rule rules[3];
    for (int along = 0; along < 3; along++) {
        const int c = along + (magnetic ? 3 : 0);
        rules[along] = (rp_boundary_rule){.within = rp_unbounded_box(),
                                          .hole = rp_region_points(&plasma->level.mesh->grid, region, c),
                                          .out = {RP_YEE_FIELD, c, 0},
                                          .in = {is_frozen ? NULL : RP_YEE_FIELD, c, 0}};
    }
    return rp_boundary_op_create(plasma, kind, rules, 3, plasma->config->solver->margin, 1);
}

/* Advances tangential B half a cell beyond a face by a whole step, so that on the face, at the time of E, the
 * fields are those of a wave that leaves along the normal. `turn` is 1 or 2, from the normal to B. */
static rp_boundary_rule silver_mueller_rule(const rp_plasma *plasma, int axis, int side, int turn)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int normal = rp_component_along(grid->dims, axis);
    const int magnetic = 3 + (normal + turn) % 3, electric = (normal + 3 - turn) % 3;
    const double courant = plasma->model.courant[axis], sign = (turn == 1) == (side == 0) ? 1.0 : -1.0;
    rp_boundary_rule rule = {
        .within = rp_region_points(grid, rp_region_around(plasma->config, 1), magnetic),
        .out = {RP_YEE_FIELD, magnetic, 0},
        .in = {RP_YEE_FIELD, electric, side ? 0 : plasma->level.mesh->layout.stride[axis]},
        .pattern = {.weight = {(1.0 - courant) / (1.0 + courant), sign * 2.0 * courant / (1.0 + courant)}}};
    rule.within.lo[axis] = side ? grid->cells[axis] : -1;
    rule.within.hi[axis] = rule.within.lo[axis] + 1;
    return rule;
}

static rp_boundary_op plan_silver_mueller(const rp_plasma *plasma, int axis)
{
    rp_boundary_rule rules[4];
    int count = 0;
    for (int side = 0; side < 2; side++)
        for (int turn = 1; turn <= 2 && plasma->config->faces[axis][side] == RP_FACE_SILVER_MUELLER; turn++)
            rules[count++] = silver_mueller_rule(plasma, axis, side, turn);
    return rp_boundary_op_create(plasma, RP_BOX_COMBINE, rules, count, plasma->config->solver->margin, 1);
}

static void plan_freezing(const rp_plasma *plasma, bool magnetic, rp_boundary_op *save,
                          rp_boundary_op *restore)
{
    rp_device *device = plasma->run->device;
    *save = plan_outside(plasma, RP_BOX_SAVE, magnetic);
    *restore = plan_outside(plasma, RP_BOX_RESTORE, magnetic);
    save->op.in = restore->op.in = rp_keep_on_device(
        plasma->on_device, device->allocate(device, (size_t)save->op.list.volume * sizeof(double)));
}

static void create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_boundary_op *all = rp_module_state(plasma, &rp_boundaries_module);
    if (!rp_has_absorbing_face(config) || !config->solver->is_finite_difference)
        return;
    all[CLEAR_B] = plan_outside(plasma, RP_BOX_CLEAR, true);
    if (config->solver->has_wide_stencil || config->grid.is_collocated) /* Yee's B reads no E out there */
        all[CLEAR_E] = plan_outside(plasma, RP_BOX_CLEAR, false);
    plan_freezing(plasma, false, &all[SAVE_E], &all[RESTORE_E]);
    plan_freezing(plasma, true, &all[SAVE_B], &all[RESTORE_B]);
    for (int axis = 0; axis < config->grid.dims; axis++)
        all[SILVER_MUELLER + axis] = plan_silver_mueller(plasma, axis);
}

/* As in WarpX, the Silver-Mueller condition is also imposed once on an initial B. */
static int solver_ops(const rp_plasma *plasma, rp_solver_stage stage, rp_field_op *ops)
{
    rp_boundary_op *all = rp_module_state(plasma, &rp_boundaries_module);
    const unsigned each_axis = 7U << SILVER_MUELLER;
    const unsigned chosen[] = {[RP_AT_START] = rp_has_initial_field(plasma->config, 3) ? each_axis : 0,
                               [RP_BEFORE_SOLVER] = each_axis | RP_BIT(SAVE_E) | RP_BIT(SAVE_B),
                               [RP_AFTER_FIRST_B] = RP_BIT(CLEAR_B) | RP_BIT(RESTORE_B),
                               [RP_AFTER_E] = RP_BIT(CLEAR_E) | RP_BIT(RESTORE_E),
                               [RP_AFTER_SECOND_B] = RP_BIT(RESTORE_B)};
    return rp_list_boundary_ops(plasma, all, chosen[stage], ops);
}

const rp_plasma_module rp_boundaries_module = {.keys = RP_KEY_TABLES(&rp_boundary_keys),
                                               .state_size = OP_COUNT * sizeof(rp_boundary_op),
                                               .create = create,
                                               .solver_ops = solver_ops};
