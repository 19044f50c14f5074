/* absorbing.c: the open boundaries' storage, and the order of their work within a step. */
#include "boundaries.h"

#include <stdlib.h>

#define TASK(name) (1U << (name))
#define RADIATION (TASK(RP_RADIATE_0) | TASK(RP_RADIATE_1) | TASK(RP_RADIATE_2))

/* Tasks run in the order of their names. */
static const unsigned tasks_at[] = {
    [RP_BEFORE_SOLVER] = RADIATION | TASK(RP_SAVE_E) | TASK(RP_SAVE_B),
    [RP_AFTER_FIRST_B] = TASK(RP_CLEAR_B) | TASK(RP_RESTORE_B) | TASK(RP_SPLIT_B) | TASK(RP_SPLIT_E),
    [RP_AFTER_E] = TASK(RP_CORRECT_CURRENT) | TASK(RP_CLEAR_E) | TASK(RP_RESTORE_E),
    [RP_AFTER_SECOND_B] = TASK(RP_RESTORE_B) | TASK(RP_SPLIT_B) | TASK(RP_DAMP),
};

static rp_mesh *mesh_of_layers(const rp_plasma *plasma)
{
    const rp_mesh *mesh = plasma->level.mesh;
    int *owner = rp_allocate(rp_patch_count(&mesh->grid), sizeof *owner);
    for (int64_t patch = 0; patch < rp_patch_count(&mesh->grid); patch++)
        owner[patch] = rp_layer_points(plasma->config, patch) > 0 ? mesh->owner[patch] : RP_NO_RANK;
    return rp_mesh_create(&mesh->grid, mesh->layout.ghosts, owner, mesh->rank);
}

/* Only a shift reads ghosts of the split field. */
static rp_exchange *exchange_for_window(const rp_plasma *plasma, const rp_mesh *mesh)
{
    const rp_window_config *window = &plasma->config->window;
    rp_halo halo = rp_field_halo(plasma->config);
    halo.below = halo.above = 0;
    *(window->velocity < 0.0 ? &halo.below : &halo.above) = rp_window_largest_shift(plasma->config);
    halo.further[window->axis] = 0;
    halo.component_count = rp_split_count(plasma->config);
    for (int c = RP_MOST_FIELDS; c < halo.component_count; c++)
        halo.components[c] = halo.components[c - RP_MOST_FIELDS];
    halo.idle_axes = ~(1U << window->axis);
    return rp_exchange_create(plasma->run->comm, plasma->run->device, mesh, &halo);
}

void rp_open_faces_create(rp_plasma *plasma)
{
    if (!rp_has_absorbing_face(plasma->config))
        return;
    rp_open_faces *faces = plasma->open_faces = rp_allocate(1, sizeof *faces);
    if (plasma->config->solver != RP_SOLVER_PSATD)
        rp_plan_outer_points(plasma);
    if (!rp_has_face(plasma->config, RP_FACE_PML))
        return;
    faces->mesh = mesh_of_layers(plasma);
    plasma->split = rp_sliding_allocate(plasma, rp_split_length(plasma));
    rp_plan_pml(plasma);
    if (plasma->config->window.moves)
        faces->split_exchange = exchange_for_window(plasma, faces->mesh);
}

void rp_open_faces_destroy(const rp_plasma *plasma)
{
    rp_open_faces *faces = plasma->open_faces;
    if (!faces)
        return;
    for (int task = 0; task < RP_FACE_TASKS; task++)
        rp_face_task_destroy(plasma, &faces->tasks[task]);
    rp_exchange_destroy(faces->split_exchange);
    rp_device *device = plasma->run->device;
    device->release(device, faces->factors);
    device->release(device, faces->saved_e);
    device->release(device, faces->saved_b);
    rp_sliding_release(plasma, plasma->split);
    rp_mesh_destroy(faces->mesh);
    free(faces);
}

int64_t rp_split_length(const rp_plasma *plasma)
{
    const rp_mesh *mesh = plasma->open_faces ? plasma->open_faces->mesh : NULL;
    return mesh ? rp_split_count(plasma->config) * mesh->layout.component_stride : 0;
}

/* Fields slide and the filter swaps the current, so the ops take their addresses anew. */
static int list_tasks(const rp_plasma *plasma, unsigned chosen, rp_field_op *ops)
{
    rp_open_faces *faces = plasma->open_faces;
    if (!faces)
        return 0;
    double *const fields[] = {[RP_IN_FIELDS] = plasma->level.fields,
                              [RP_IN_SPLIT] = plasma->split,
                              [RP_IN_CURRENT] = plasma->level.current,
                              [RP_IN_SAVED_E] = faces->saved_e,
                              [RP_IN_SAVED_B] = faces->saved_b};
    int count = 0;
    for (int name = 0; name < RP_FACE_TASKS; name++) {
        rp_face_task *task = &faces->tasks[name];
        if (!(chosen & TASK(name)) || task->op.list.count == 0)
            continue;
        task->op.out = fields[task->out];
        task->op.in = fields[task->in];
        task->op.current = plasma->level.current;
        task->op.factors = faces->factors;
        ops[count++] = (rp_field_op){.boxes = &task->op};
    }
    return count;
}

static void run_tasks(const rp_plasma *plasma, unsigned chosen)
{
    rp_field_op ops[RP_FACE_TASKS];
    const int count = list_tasks(plasma, chosen, ops);
    if (count)
        plasma->kernels->apply(plasma->level.pic, ops, count);
}

int rp_open_face_ops(const rp_plasma *plasma, rp_solver_moment moment, rp_field_op *ops)
{
    return list_tasks(plasma, tasks_at[moment], ops);
}

/* Like WarpX, it starts a PML empty, and imposes Silver-Mueller's condition once on an initial B. */
void rp_open_faces_start(const rp_plasma *plasma, bool has_initial_b)
{
    if (!plasma->open_faces)
        return;
    run_tasks(plasma, TASK(RP_CLEAR_LAYER) | (has_initial_b ? RADIATION : 0));
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
}

void rp_open_faces_before_shift(const rp_plasma *plasma)
{
    if (plasma->open_faces && plasma->open_faces->split_exchange)
        rp_exchange_run(plasma->open_faces->split_exchange, plasma->split, plasma->split);
    run_tasks(plasma, TASK(RP_CLEAR_AHEAD) | TASK(RP_CLEAR_SPLIT_AHEAD));
}

void rp_open_faces_after_shift(const rp_plasma *plasma)
{
    run_tasks(plasma, TASK(RP_CLEAR_SPLIT_ENTERED) | TASK(RP_CLEAR_BEHIND) | TASK(RP_CLEAR_SPLIT_BEHIND) |
                          TASK(RP_ASSIGN_BEHIND) | TASK(RP_DAMP_BEHIND));
}
