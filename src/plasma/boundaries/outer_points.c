/* outer_points.c: the points beyond the solved region, and the Silver-Mueller condition on them.
 *
 * The solver's stages run over whole patches, so what they write there is undone after each. Ghosts beyond a
 * PML go back to zero. Padding that holds values is saved before the first stage, and restored. */
#include "boundaries.h"

/* The solved region, without its bounds at the faces that have held cells, or at those that have none. */
static rp_grid_region bounded_where(const rp_plasma_config *config, bool is_frozen)
{
    rp_grid_region region = rp_solved_region(config);
    for (int axis = 0; axis < config->grid.dims; axis++)
        for (int side = 0; side < 2; side++)
            if ((rp_frozen_cells(config, axis, side) > 0) != is_frozen)
                region.reach[axis][side] = rp_unbounded_region().reach[axis][side];
    return region;
}

/* Clears, saves or restores E or B. */
static rp_face_task plan_outside(const rp_plasma *plasma, rp_box_op_kind kind, bool magnetic)
{
    const bool is_frozen = kind != RP_BOX_CLEAR;
    const rp_grid_region region = bounded_where(plasma->config, is_frozen);
    const rp_face_field saved = magnetic ? RP_IN_SAVED_B : RP_IN_SAVED_E;
    rp_box_rule rules[3];
    for (int along = 0; along < 3; along++) {
        const int c = along + (magnetic ? 3 : 0);
        rules[along] = (rp_box_rule){.within = rp_unbounded_box(),
                                     .hole = rp_region_points(&plasma->level.mesh->grid, region, c),
                                     .out = {RP_IN_FIELDS, c, 0},
                                     .in = {is_frozen ? saved : RP_IN_FIELDS, c, 0}};
    }
    return rp_face_task_create(plasma, kind, rules, 3, rp_solver_margin(plasma->config), 1);
}

/* Advances tangential B half a cell beyond a face by a whole step, so that on the face, at the time of E, the
 * fields are those of a wave that leaves along the normal. `turn` is 1 or 2, from the normal to B. */
static rp_box_rule radiation_rule(const rp_plasma *plasma, int axis, int side, int turn)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int normal = rp_component_along(grid->dims, axis);
    const int magnetic = 3 + (normal + turn) % 3, electric = (normal + 3 - turn) % 3;
    const double courant = plasma->model.courant[axis], sign = (turn == 1) == (side == 0) ? 1.0 : -1.0;
    rp_box_rule rule = {
        .within = rp_region_points(grid, rp_region_around(plasma->config, 1), magnetic),
        .out = {RP_IN_FIELDS, magnetic, 0},
        .in = {RP_IN_FIELDS, electric, side ? 0 : plasma->level.mesh->layout.stride[axis]},
        .pattern = {.weight = {(1.0 - courant) / (1.0 + courant), sign * 2.0 * courant / (1.0 + courant)}}};
    rule.within.lo[axis] = side ? grid->cells[axis] : -1;
    rule.within.hi[axis] = rule.within.lo[axis] + 1;
    return rule;
}

static rp_face_task plan_radiation(const rp_plasma *plasma, int axis)
{
    rp_box_rule rules[4];
    int count = 0;
    for (int side = 0; side < 2; side++)
        for (int turn = 1; turn <= 2 && plasma->config->faces[axis][side] == RP_FACE_SILVER_MUELLER; turn++)
            rules[count++] = radiation_rule(plasma, axis, side, turn);
    return rp_face_task_create(plasma, RP_BOX_COMBINE, rules, count, rp_solver_margin(plasma->config), 1);
}

void rp_plan_outer_points(const rp_plasma *plasma)
{
    rp_open_faces *faces = plasma->open_faces;
    rp_face_task *tasks = faces->tasks;
    tasks[RP_CLEAR_B] = plan_outside(plasma, RP_BOX_CLEAR, true);
    if (plasma->config->solver == RP_SOLVER_CKC ||
        plasma->level.mesh->grid.is_collocated) /* Yee's B reads no E out there */
        tasks[RP_CLEAR_E] = plan_outside(plasma, RP_BOX_CLEAR, false);
    tasks[RP_SAVE_E] = plan_outside(plasma, RP_BOX_SAVE, false);
    tasks[RP_SAVE_B] = plan_outside(plasma, RP_BOX_SAVE, true);
    tasks[RP_RESTORE_E] = plan_outside(plasma, RP_BOX_RESTORE, false);
    tasks[RP_RESTORE_B] = plan_outside(plasma, RP_BOX_RESTORE, true);
    rp_device *device = plasma->run->device;
    faces->saved_e = device->allocate(device, (size_t)tasks[RP_SAVE_E].op.list.volume * sizeof(double));
    faces->saved_b = device->allocate(device, (size_t)tasks[RP_SAVE_B].op.list.volume * sizeof(double));
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++)
        tasks[RP_RADIATE_0 + axis] = plan_radiation(plasma, axis);
}
