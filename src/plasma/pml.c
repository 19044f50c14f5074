/* pml.c: Berenger's perfectly matched layer (J. Comput. Phys. 114, 185, 1994).
 *
 * In the layer each component is the sum of two parts, one for each term of its curl, and each is damped
 * along the axis of its own derivative. The ordinary solver advances the sum. The split field follows the
 * second part: for component a, the term with the derivative along a + 2. It is zero outside the layer, so
 * what a window moves into the layer counts as the first part, as in WarpX. */
#include "faces.h"
#include "walls/walls.h"

#include <stdlib.h>

/* A patch's damping factors: a row for the nodes and one for the cells along each grid axis, and one of ones.
 */
enum { ROW_OF_ONES = 6, FACTOR_ROWS };
/* A shift of the window empties this many cells of the layer ahead, and as many around their edges. */
enum { EMPTIED_CELLS = 2 };

static int factor_row_length(const rp_grid *grid)
{
    return 1 + (int)rp_max(grid->patch_size[0], rp_max(grid->patch_size[1], grid->patch_size[2]));
}

/* exp(-sigma dt), with sigma = (4 c / spacing) (depth / delta)^2. The position is in cells. */
static double damping(const rp_plasma *plasma, int axis, double position)
{
    const rp_plasma_config *config = plasma->config;
    const double inset = config->pml.in_domain ? config->pml.cells : 0;
    const double beyond[2] = {-position, position - (double)config->grid.cells[axis]};
    double depth = 0.0;
    for (int side = 0; side < 2; side++)
        if (config->faces[axis][side] == RP_FACE_PML)
            depth = fmax(depth, (beyond[side] + inset) / config->pml.delta);
    return exp(-4.0 * plasma->model.courant[axis] * depth * depth);
}

static double *tabulate_damping(const rp_plasma *plasma, const rp_mesh *mesh)
{
    const int length = factor_row_length(&mesh->grid);
    const int64_t count = (int64_t)mesh->patch_count * FACTOR_ROWS * length;
    double *factors = rp_allocate(count, sizeof *factors), *factor = factors;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        for (int axis = 0; axis < 3; axis++)
            for (int staggered = 0; staggered < 2; staggered++)
                for (int i = 0; i < length; i++)
                    *factor++ = damping(plasma, axis, (double)(box.lo[axis] + i) + 0.5 * staggered);
        for (int i = 0; i < length; i++)
            *factor++ = 1.0;
    }
    double *on_device = rp_copy_to_device(plasma, factors, (size_t)count * sizeof *factors);
    free(factors);
    return on_device;
}

static rp_piece_rule in_layer(const rp_plasma_config *config, int component, rp_place out, rp_place in)
{
    return (rp_piece_rule){.within = rp_zone_points(&config->grid, rp_solved_zone(config), component),
                           .hole = rp_undamped_points(config, component),
                           .out = out,
                           .in = in};
}

static rp_face_task plan_damping(const rp_plasma *plasma)
{
    const rp_grid *grid = &plasma->mesh->grid;
    const int64_t length = factor_row_length(grid);
    rp_piece_rule rules[6];
    for (int c = 0; c < 6; c++) {
        const unsigned staggered = rp_yee_symmetry(grid, c).staggered;
        rules[c] = in_layer(plasma->config, c, (rp_place){RP_IN_FIELDS, c, 0}, (rp_place){RP_IN_SPLIT, c, 0});
        rules[c].factor_stride = FACTOR_ROWS * length;
        for (int part = 0; part < 2; part++)
            for (int axis = 0; axis < 3; axis++) {
                const bool damps = rp_component_along(grid->dims, axis) == (c + 1 + part) % 3;
                const int row = damps ? 2 * axis + (int)(staggered >> axis & 1U) : ROW_OF_ONES;
                rules[c].pattern.factors[part][axis] = row * length;
            }
    }
    rp_face_task task = rp_face_task_create(plasma, RP_PIECE_DAMP, rules, 6, 0, 0);
    task.op.factors = plasma->open_faces->factors;
    task.op.waits = true;
    return task;
}

/* What a stage of the solver adds to the second parts of E or of B. */
static rp_face_task plan_splitting(const rp_plasma *plasma, bool magnetic)
{
    const rp_field_op stage = magnetic ? rp_faraday_op(plasma) : rp_ampere_op(plasma);
    const bool is_wide = stage.kind == RP_OP_FARADAY_CKC;
    const int first = magnetic ? 3 : 0, first_source = 3 - first;
    rp_piece_rule rules[3];
    int count = 0;
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        if (stage.step[c] == 0)
            continue;
        rp_piece_rule *rule = &rules[count++];
        *rule = in_layer(plasma->config, first + a, (rp_place){RP_IN_SPLIT, first + a, 0},
                         (rp_place){RP_IN_FIELDS, first_source + b, 0});
        rule->pattern =
            (rp_piece){.step = {magnetic ? stage.step[c] : -stage.step[c], stage.step[a], stage.step[b]}};
        for (int term = 0; term < 4; term++)
            rule->pattern.weight[term] = stage.coefficient[c] * (is_wide ? stage.ckc[c][term] : 1.0);
    }
    return rp_face_task_create(plasma, is_wide ? RP_PIECE_DIFFERENCE_CKC : RP_PIECE_DIFFERENCE, rules, count,
                               0, 0);
}

/* The solver subtracts the current everywhere, but it does not act in the layer. */
static rp_face_task plan_current_removal(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_halo halo = rp_deposit_halo(config, 0, NULL);
    rp_zone reached = rp_zone_around(config, (int)rp_max(halo.reach_below, halo.reach_above) + halo.above);
    if (rp_any_wall_keeps_particles(config)) /* its image of the current fills the layer */
        reached = rp_whole_zone();
    rp_piece_rule rules[3];
    for (int c = 0; c < 3; c++) {
        rules[c] = in_layer(config, c, (rp_place){RP_IN_FIELDS, c, 0}, (rp_place){RP_IN_CURRENT, c, 0});
        rules[c].within = rp_box_intersection(rules[c].within, rp_zone_points(&config->grid, reached, c));
        rules[c].pattern = (rp_piece){.weight = {1.0, 1.0}};
    }
    return rp_face_task_create(plasma, RP_PIECE_COMBINE, rules, 3, rp_solver_margin(config) - 1, 1);
}

/* Clears what is in one zone and not in the other, in all ghosts too. */
static rp_face_task plan_clearing(const rp_plasma *plasma, rp_face_field field, rp_zone within, rp_zone hole)
{
    const rp_grid *grid = &plasma->mesh->grid;
    rp_piece_rule rules[6];
    for (int c = 0; c < 6; c++)
        rules[c] = (rp_piece_rule){.within = rp_zone_points(grid, within, c),
                                   .hole = rp_zone_points(grid, hole, c),
                                   .out = {field, c, 0},
                                   .in = {field, c, 0}};
    const int ghosts = plasma->mesh->layout.ghosts;
    return rp_face_task_create(plasma, RP_PIECE_CLEAR, rules, 6, ghosts, ghosts);
}

/* Nothing enters the domain from ahead of the window, and no second part leaves the layer. */
static void plan_window(const rp_plasma *plasma, rp_face_task *tasks)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->window.axis, front = config->window.velocity >= 0.0;
    const int largest_shift = rp_window_largest_shift(config);
    const bool is_layer_ahead = config->faces[axis][front] == RP_FACE_PML && !config->pml.in_domain;
    const rp_zone emptied =
        is_layer_ahead ? rp_zone_around(config, (int)rp_max(EMPTIED_CELLS, largest_shift)) : rp_whole_zone();
    rp_zone behind = rp_whole_zone();
    behind.reach[axis][front] = 0;
    tasks[RP_CLEAR_AHEAD] = plan_clearing(plasma, RP_IN_FIELDS, emptied, behind);
    tasks[RP_CLEAR_SPLIT_AHEAD] = plan_clearing(plasma, RP_IN_SPLIT, emptied, behind);
    if (config->faces[axis][front] == RP_FACE_PML && config->pml.in_domain) {
        const rp_zone undamped = rp_undamped_zone(config);
        behind.reach[axis][front] = undamped.reach[axis][front] - 2 * (int64_t)largest_shift;
        tasks[RP_CLEAR_SPLIT_ENTERED] = plan_clearing(plasma, RP_IN_SPLIT, undamped, behind);
    }
}

void rp_plan_pml(const rp_plasma *plasma)
{
    rp_open_faces *faces = plasma->open_faces;
    faces->factors = tabulate_damping(plasma, faces->mesh);
    faces->tasks[RP_SPLIT_E] = plan_splitting(plasma, false);
    faces->tasks[RP_SPLIT_B] = plan_splitting(plasma, true);
    faces->tasks[RP_DAMP] = plan_damping(plasma);
    faces->tasks[RP_CLEAR_LAYER] =
        plan_clearing(plasma, RP_IN_FIELDS, rp_whole_zone(), rp_undamped_zone(plasma->config));
    if (plasma->current)
        faces->tasks[RP_REMOVE_CURRENT] = plan_current_removal(plasma);
    if (plasma->config->window.moves)
        plan_window(plasma, faces->tasks);
}
