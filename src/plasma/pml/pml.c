/* pml.c: Berenger's perfectly matched layer (J. Comput. Phys. 114, 185, 1994).
 *
 * In the layer each component is the sum of two parts, one for each term of its curl, and each is damped
 * along the axis of its own derivative. The ordinary solver advances the sum. The split field follows the
 * second part: for component a, the term with the derivative along a + 2. It is zero outside the layer, so
 * what a window moves into the layer counts as the first part, as in WarpX.
 *
 * The spectral solver advances and damps the parts itself. With cleaning it has a third one, for the gradient
 * of F or G along the component's own axis, and F and G have a part for each axis. */
#include "layer.h"

#include <stdlib.h>

/* The profiles along an axis: exp(-sigma dt), sigma dt, and the share of the current that acts. */
typedef enum { DAMPING, RATE, CURRENT_SHARE, LAST_CELL, PROFILES } profile;
/* A patch's table has a row for each profile, grid axis and staggering, then one of ones. Each row has a
 * ghost at both ends. */
enum { ROW_OF_ONES = 6 * PROFILES, TABLE_ROWS };
/* A shift of the window empties this many cells of the layer ahead, and as many around their edges; or
 * with the spectral solver as many as the layer has guards. */
enum { EMPTIED_CELLS = 2 };

/* The ops, in the order in which a stage or a shift runs them. */
enum {
    CLEAR_LAYER,
    CORRECT_CURRENT,
    SPLIT_E,
    SPLIT_B,
    DAMP,
    DAMP_UNSPLIT,
    CLEAR_AHEAD,
    CLEAR_SPLIT_AHEAD,
    CLEAR_SPLIT_ENTERED,
    CLEAR_BEHIND,
    CLEAR_SPLIT_BEHIND,
    ASSIGN_BEHIND,
    DAMP_BEHIND,
    OP_COUNT
};

typedef struct {
    const rp_field *split;       /* NULL in a run without a PML */
    rp_exchange *split_exchange; /* NULL unless the grid shifts */
    double *factors;             /* the profiles, in device memory */
    rp_boundary_op ops[OP_COUNT];
} pml_state;

static int64_t row_length(const rp_grid *grid)
{
    return 3 + rp_max(grid->patch_size[0], rp_max(grid->patch_size[1], grid->patch_size[2]));
}

/* A profile at a position in cells, with sigma = (4 c / spacing) (depth / delta)^2. A damped current falls as
 * exp(-integral of sigma / speed). LAST_CELL is the share of its amplitude that light keeps over one cell. */
static double profile_at(const rp_plasma *plasma, profile kind, int axis, double position)
{
    const rp_plasma_config *config = plasma->config;
    const rp_pml_config *pml = rp_pml_of(config);
    const double beyond[2] = {-position, position - (double)config->grid.cells[axis]};
    double depth = 0.0;
    for (int side = 0; side < 2; side++)
        if (config->faces[axis][side] == RP_FACE_PML)
            depth =
                fmax(depth, beyond[side] + (pml->in_domain ? pml->cells : -config->layers[axis][side].gap));
    depth = kind == LAST_CELL ? fmax(depth - 0.5, 0.0) : depth;
    const double per_cell = 4.0 * (depth / pml->delta) * (depth / pml->delta);
    if (kind == LAST_CELL)
        return exp(-per_cell);
    if (kind == CURRENT_SHARE)
        return pml->particle_speed > 0.0 ? exp(-per_cell * depth / (3.0 * pml->particle_speed)) : 1.0;
    const double rate = per_cell * plasma->model.courant[axis];
    return kind == RATE ? rate : exp(-rate);
}

double rp_pml_damping(const rp_plasma *plasma, int axis, double position)
{
    return profile_at(plasma, DAMPING, axis, position);
}

static double *tabulate_profiles(const rp_plasma *plasma, const rp_mesh *mesh)
{
    const int64_t length = row_length(&mesh->grid), count = length * TABLE_ROWS * mesh->patch_count;
    double *table = rp_allocate(count, sizeof *table), *entry = table;
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
        for (int row = 0; row < TABLE_ROWS; row++) {
            const profile kind = (profile)(row / 6);
            const int axis = row / 2 % 3;
            const double first = (double)(box.lo[axis] - 1) + 0.5 * (row % 2);
            for (int i = 0; i < length; i++)
                *entry++ = row == ROW_OF_ONES ? 1.0 : profile_at(plasma, kind, axis, first + i);
        }
    }
    double *on_device = rp_copy_to_device(plasma->run->device, table, count, sizeof *table);
    free(table);
    return on_device;
}

/* Makes a rule's factor the product of a profile along those of (x, y, z) that are bits of `directions`. */
static void set_factor(const rp_grid *grid, rp_boundary_rule *rule, int factor, profile kind,
                       unsigned directions)
{
    const unsigned staggered = rp_yee_symmetry(grid, rule->out.component).staggered;
    rule->factor_stride = TABLE_ROWS * row_length(grid);
    for (int axis = 0; axis < 3; axis++) {
        const bool varies = axis < grid->dims && directions >> rp_component_along(grid->dims, axis) & 1U;
        const int row = varies ? 6 * (int)kind + 2 * axis + (int)(staggered >> axis & 1U) : ROW_OF_ONES;
        rule->pattern.factors[factor][axis] = row * row_length(grid) + 1;
    }
}

/* The direction of the derivative in a part of a component. */
static int direction_of(int component, int part)
{
    return (component + 1 + part) % 3;
}

static rp_boundary_rule in_layer(const rp_plasma_config *config, int component, rp_operand out, rp_operand in)
{
    return (rp_boundary_rule){.within = rp_region_points(&config->grid, rp_solved_region(config), component),
                              .hole = rp_undamped_points(config, component),
                              .out = out,
                              .in = in};
}

/* The grid axis along one of (x, y, z); it may be past the grid's dimensions. */
static int axis_along(const rp_grid *grid, int direction)
{
    int axis = 0;
    while (rp_component_along(grid->dims, axis) != direction)
        axis++;
    return axis;
}

/* A layer does not damp the component along its normal, so this adds those layers to the rule's hole. */
static void leave_out_normal_layers(const rp_grid *grid, rp_boundary_rule *rule)
{
    const int axis = axis_along(grid, rule->out.component % 3);
    rule->hole.lo[axis] = rp_unbounded_box().lo[axis];
    rule->hole.hi[axis] = rp_unbounded_box().hi[axis];
}

/* Plans the damping of the components that have a second part, or of those whose axis for it is missing. */
static rp_boundary_op plan_damping(const rp_plasma *plasma, bool has_second_part)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_boundary_rule rules[6];
    int count = 0;
    for (int c = 0; c < 6; c++) {
        if ((axis_along(grid, direction_of(c, 1)) < grid->dims) != has_second_part)
            continue;
        rp_boundary_rule *rule = &rules[count++];
        *rule =
            in_layer(plasma->config, c, (rp_operand){RP_YEE_FIELD, c, 0}, (rp_operand){RP_SPLIT_FIELD, c, 0});
        leave_out_normal_layers(grid, rule);
        for (int part = 0; part < 2; part++)
            set_factor(grid, rule, part, DAMPING, 1U << direction_of(c, part));
    }
    rp_boundary_op result =
        rp_boundary_op_create(plasma, has_second_part ? RP_BOX_DAMP : RP_BOX_SCALE, rules, count, 0, 0);
    result.op.waits = true;
    return result;
}

/* Plans the op that adds a stage's second curl term to the second parts of E or of B. */
static rp_boundary_op plan_splitting(const rp_plasma *plasma, bool magnetic)
{
    const rp_field_op stage = magnetic ? rp_faraday_op(plasma) : rp_ampere_op(plasma);
    const int dims = plasma->level.mesh->grid.dims;
    const rp_grid_motion *motion = &plasma->config->motion;
    const bool is_wide = stage.kind == RP_OP_FARADAY_CKC;
    const int first = magnetic ? 3 : 0, first_source = 3 - first;
    rp_boundary_rule rules[3];
    int count = 0;
    for (int a = 0; a < 3; a++) {
        const int b = direction_of(a, 0), c = direction_of(a, 1);
        if (stage.step[c] == 0)
            continue;
        rp_boundary_rule *rule = &rules[count++];
        *rule = in_layer(plasma->config, first + a, (rp_operand){RP_SPLIT_FIELD, first + a, 0},
                         (rp_operand){RP_YEE_FIELD, first_source + b, 0});
        /* A part matters only where it is damped, unless a shift can take it there. */
        if (!motion->shifts || rp_component_along(dims, motion->axis) == a)
            leave_out_normal_layers(&plasma->level.mesh->grid, rule);
        rule->pattern =
            (rp_op_box){.step = {magnetic ? stage.step[c] : -stage.step[c], stage.step[a], stage.step[b]}};
        for (int term = 0; term < 4; term++)
            rule->pattern.weight[term] = stage.coefficient[c] * (is_wide ? stage.ckc[c][term] : 1.0);
        if (is_wide && stage.step[a] == 0) {
            rule->pattern.step[1] = rule->pattern.step[2];
            rule->pattern.weight[1] = rule->pattern.weight[2];
        }
        if (plasma->level.mesh->grid.is_collocated) {
            rule->in.offset = -rule->pattern.step[0];
            rule->pattern.step[0] *= 2;
            rule->pattern.weight[0] *= 0.5;
        }
    }
    const rp_box_op_kind wide = dims == 3 ? RP_BOX_DIFFERENCE_CKC : RP_BOX_DIFFERENCE_CKC_2D;
    return rp_boundary_op_create(plasma, is_wide ? wide : RP_BOX_DIFFERENCE, rules, count, 0, 0);
}

/* The solver subtracts the current everywhere, so this op adds it back where it must not act. */
static rp_boundary_op plan_current_removal(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_halo halo = rp_deposit_halo(config, 3);
    rp_grid_region reached =
        rp_region_around(config, (int)rp_max(halo.reach_below, halo.reach_above) + halo.above);
    /* An image of the current fills the layer, and that of absorbed charge goes deep into it. */
    if (rp_any_wall_keeps_particles(config) || rp_any_wall_carries_charge(config))
        reached = rp_unbounded_region();
    rp_boundary_rule rules[3];
    for (int c = 0; c < 3; c++) {
        rules[c] =
            in_layer(config, c, (rp_operand){RP_YEE_FIELD, c, 0}, (rp_operand){RP_CURRENT_FIELD, c, 0});
        rules[c].within = rp_box_intersection(rules[c].within, rp_region_points(&config->grid, reached, c));
        rules[c].hole = rp_driven_points(config, c);
        rules[c].pattern = (rp_op_box){.weight = {1.0, 1.0}};
    }
    return rp_boundary_op_create(plasma, RP_BOX_COMBINE, rules, 3, config->solver->margin - 1, 1);
}

/* With pml_has_particles the current acts in the layer. As in WarpX, the two parts share it by their damping
 * rates in 3D, and otherwise equally among those whose axis exists. */
static rp_boundary_op plan_driving(const rp_plasma *plasma)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_field_op ampere = rp_ampere_op(plasma);
    rp_boundary_rule rules[3];
    for (int c = 0; c < 3; c++) {
        rules[c] =
            in_layer(plasma->config, c, (rp_operand){RP_YEE_FIELD, c, 0}, (rp_operand){RP_SPLIT_FIELD, c, 0});
        for (int part = 0; part < 2; part++) {
            set_factor(grid, &rules[c], part, RATE, grid->dims == 3 ? 1U << direction_of(c, part) : 0);
            rules[c].pattern.weight[part] = ampere.step[direction_of(c, part)] ? 1.0 : 0.0;
        }
        set_factor(grid, &rules[c], 2, CURRENT_SHARE, ~0U);
    }
    return rp_boundary_op_create(plasma, RP_BOX_DRIVE, rules, 3, plasma->config->solver->margin - 1, 1);
}

/* Plans the op that clears the points and ghosts in `within` but not in `hole`. */
static rp_boundary_op plan_clearing(const rp_plasma *plasma, const char *field, rp_grid_region within,
                                    rp_grid_region hole)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int count = rp_field_named(&plasma->level, field)->spec.components;
    rp_boundary_rule rules[2 * RP_MOST_FIELDS];
    for (int c = 0; c < count; c++)
        rules[c] = (rp_boundary_rule){.within = rp_region_points(grid, within, c),
                                      .hole = rp_region_points(grid, hole, c),
                                      .out = {field, c, 0},
                                      .in = {field, c, 0}};
    const int ghosts = plasma->level.mesh->layout.ghosts;
    return rp_boundary_op_create(plasma, RP_BOX_CLEAR, rules, count, ghosts, ghosts);
}

/* Empties the rear layer at each shift. A layer that starts empty returns no more energy than it has taken.
 * One whose fields are shifted may: their parts no longer fit their depth, and a slow window feeds the echo
 * back in. */
static void plan_emptying(const rp_plasma *plasma, rp_boundary_op *ops)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->motion.axis, rear = config->motion.rear;
    rp_grid_region kept = rp_unbounded_region();
    kept.reach[axis][rear] = rp_undamped_region(config).reach[axis][rear];
    ops[CLEAR_BEHIND] = plan_clearing(plasma, RP_YEE_FIELD, rp_unbounded_region(), kept);
    ops[CLEAR_SPLIT_BEHIND] = plan_clearing(plasma, RP_SPLIT_FIELD, rp_unbounded_region(), kept);
}

/* In place of emptying the rear layer, this damps a field that a shift takes one cell deeper as if it had
 * travelled there. What comes from the domain goes to the part that the layer damps. */
static void plan_receding(const rp_plasma *plasma, rp_boundary_op *ops)
{
    const rp_plasma_config *config = plasma->config;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int axis = config->motion.axis, rear = config->motion.rear;
    const int normal = rp_component_along(grid->dims, axis);
    rp_grid_region kept = rp_unbounded_region(), entered = rp_undamped_region(config);
    kept.reach[axis][rear] = 0;
    entered.reach[axis][rear] = 2;
    rp_boundary_rule damped[6], assigned[2];
    for (int c = 0; c < 6; c++) {
        const rp_operand sum = {RP_YEE_FIELD, c, 0}, second = {RP_SPLIT_FIELD, c, 0};
        damped[c] = in_layer(config, c, sum, second);
        damped[c].hole = rp_region_points(grid, kept, c);
        for (int part = 0; part < 2; part++)
            set_factor(grid, &damped[c], part, LAST_CELL, 1U << normal);
        if (direction_of(c, 1) == normal)
            assigned[c / 3] = (rp_boundary_rule){.within = rp_region_points(grid, entered, c),
                                                 .hole = damped[c].hole,
                                                 .out = second,
                                                 .in = sum,
                                                 .pattern = {.weight = {0.0, 1.0}}};
    }
    ops[ASSIGN_BEHIND] = rp_boundary_op_create(plasma, RP_BOX_COMBINE, assigned, 2, 0, 0);
    ops[DAMP_BEHIND] = rp_boundary_op_create(plasma, RP_BOX_DAMP, damped, 6, 0, 0);
}

/* Clears the fields ahead of the window, so that a shift brings none into the domain. */
static void plan_cutting(const rp_plasma *plasma, rp_boundary_op *ops)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->motion.axis, front = !config->motion.rear;
    const bool is_layer_ahead = config->faces[axis][front] == RP_FACE_PML && !rp_pml_of(config)->in_domain;
    const int depth =
        (int)rp_max(rp_max(EMPTIED_CELLS, config->spectral.layer_guards[axis]), config->motion.largest_shift);
    const rp_grid_region emptied = is_layer_ahead && !rp_pml_of(config)->is_emptied
                                       ? rp_region_around(config, depth)
                                       : rp_unbounded_region();
    rp_grid_region behind = rp_unbounded_region();
    behind.reach[axis][front] = 0;
    ops[CLEAR_AHEAD] = plan_clearing(plasma, RP_YEE_FIELD, emptied, behind);
    ops[CLEAR_SPLIT_AHEAD] = plan_clearing(plasma, RP_SPLIT_FIELD, emptied, behind);
}

/* Plans the ops around a shift. Split parts that a shift takes out of the layer are cleared. */
static void plan_window(const rp_plasma *plasma, rp_boundary_op *ops)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->motion.axis, front = !config->motion.rear;
    const bool has_layer = config->faces[axis][front] == RP_FACE_PML;
    if (!has_layer || !config->motion.continues_fields)
        plan_cutting(plasma, ops);
    if (has_layer && (rp_pml_of(config)->in_domain || config->motion.continues_fields)) {
        const rp_grid_region undamped = rp_undamped_region(config);
        rp_grid_region behind = rp_unbounded_region();
        behind.reach[axis][front] = undamped.reach[axis][front] - 2 * (int64_t)config->motion.largest_shift;
        ops[CLEAR_SPLIT_ENTERED] = plan_clearing(plasma, RP_SPLIT_FIELD, undamped, behind);
    }
    if (rp_pml_of(config)->is_emptied)
        plan_emptying(plasma, ops);
    else if (rp_pml_of(config)->damps_shifts)
        plan_receding(plasma, ops);
}

/* Only a shift reads ghosts of the split field. */
static rp_exchange *exchange_for_shifts(const rp_plasma *plasma, const rp_mesh *mesh)
{
    const rp_grid_motion *motion = &plasma->config->motion;
    rp_halo halo = rp_field_halo(plasma->config);
    halo.below = halo.above = halo.further[motion->axis] = 0;
    halo.component_count = rp_split_count(plasma->config);
    for (int c = RP_MOST_FIELDS; c < halo.component_count; c++)
        halo.components[c] = halo.components[c - RP_MOST_FIELDS];
    halo.idle_axes = ~(1U << motion->axis);
    return rp_exchange_create(plasma->run->comm, plasma->run->device, mesh, &halo);
}

static bool touches_layer(const rp_plasma_config *config, int64_t patch)
{
    return rp_layer_points(config, patch) > 0;
}

static void add_fields(const rp_plasma_config *config, rp_pic_level *level)
{
    const char *columns = config->has_cleaning_fields
                              ? "the second parts of Ex Ey Ez Bx By Bz F G, then the third"
                              : "the second parts of Ex Ey Ez Bx By Bz";
    if (rp_has_face(config, RP_FACE_PML))
        rp_add_field(level, NULL,
                     (rp_field_info){RP_SPLIT_FIELD, rp_split_count(config), columns, .moves_with_grid = true,
                                     .is_saved = true, .is_in_patch = touches_layer});
}

static void plan_finite_differences(const rp_plasma *plasma, pml_state *self)
{
    self->factors = tabulate_profiles(plasma, self->split->mesh);
    self->ops[SPLIT_E] = plan_splitting(plasma, false);
    self->ops[SPLIT_B] = plan_splitting(plasma, true);
    self->ops[DAMP] = plan_damping(plasma, true);
    self->ops[DAMP_UNSPLIT] = plan_damping(plasma, false);
    if (plasma->level.current)
        self->ops[CORRECT_CURRENT] =
            rp_pml_of(plasma->config)->has_particles ? plan_driving(plasma) : plan_current_removal(plasma);
    for (int i = 0; i < OP_COUNT; i++)
        self->ops[i].op.factors = self->factors;
}

static void create(rp_plasma *plasma)
{
    pml_state *self = rp_module_state(plasma, &rp_pml_module);
    self->split = rp_field_named(&plasma->level, RP_SPLIT_FIELD);
    if (!self->split)
        return;
    self->ops[CLEAR_LAYER] =
        plan_clearing(plasma, RP_YEE_FIELD, rp_unbounded_region(), rp_undamped_region(plasma->config));
    if (plasma->config->motion.shifts) {
        plan_window(plasma, self->ops);
        self->split_exchange = exchange_for_shifts(plasma, self->split->mesh);
    }
    if (plasma->config->solver->is_finite_difference)
        plan_finite_differences(plasma, self);
}

static void destroy(rp_plasma *plasma)
{
    const pml_state *self = rp_module_state(plasma, &rp_pml_module);
    rp_exchange_destroy(self->split_exchange);
    plasma->run->device->release(plasma->run->device, self->factors);
}

/* As in WarpX, a layer starts empty. */
static int solver_ops(const rp_plasma *plasma, rp_solver_stage stage, rp_field_op *ops)
{
    static const unsigned chosen[] = {[RP_AT_START] = RP_BIT(CLEAR_LAYER),
                                      [RP_AFTER_FIRST_B] = RP_BIT(SPLIT_E) | RP_BIT(SPLIT_B),
                                      [RP_AFTER_E] = RP_BIT(CORRECT_CURRENT),
                                      [RP_AFTER_SECOND_B] =
                                          RP_BIT(SPLIT_B) | RP_BIT(DAMP) | RP_BIT(DAMP_UNSPLIT)};
    pml_state *self = rp_module_state(plasma, &rp_pml_module);
    return rp_list_boundary_ops(plasma, self->ops, chosen[stage], ops);
}

static void before_shift(rp_plasma *plasma)
{
    pml_state *self = rp_module_state(plasma, &rp_pml_module);
    if (self->split_exchange)
        rp_exchange_run(self->split_exchange, *self->split->values, *self->split->values);
    rp_run_boundary_ops(plasma, self->ops, RP_BIT(CLEAR_AHEAD) | RP_BIT(CLEAR_SPLIT_AHEAD));
}

static void after_shift(rp_plasma *plasma)
{
    pml_state *self = rp_module_state(plasma, &rp_pml_module);
    rp_run_boundary_ops(plasma, self->ops,
                        RP_BIT(CLEAR_SPLIT_ENTERED) | RP_BIT(CLEAR_BEHIND) | RP_BIT(CLEAR_SPLIT_BEHIND) |
                            RP_BIT(ASSIGN_BEHIND) | RP_BIT(DAMP_BEHIND));
}

/* A patch that touches a layer has its table of profiles. Its ops have about four rules for each component,
 * and each rule has about one box per axis. */
static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_grid *grid = &run->config->grid;
    const double table = (double)(TABLE_ROWS * row_length(grid)) * sizeof(double);
    const double boxes = 4.0 * grid->dims * rp_field_count(run->config) * sizeof(rp_op_box);
    rp_add_lasting(tally, rp_on_device(run->share->layer_patches * (table + boxes)));
}

const rp_plasma_module rp_pml_module = {.keys = RP_KEY_TABLES(&rp_pml_keys),
                                        .config_size = sizeof(rp_pml_config),
                                        .configure = {[RP_AFTER_SCHEMES] = rp_read_pml,
                                                      [RP_AFTER_SOLVER] = rp_read_pml_cleaning,
                                                      [RP_AFTER_ALL] = rp_note_pml_differences},
                                        .add_fields = add_fields,
                                        .memory = memory,
                                        .state_size = sizeof(pml_state),
                                        .create = create,
                                        .destroy = destroy,
                                        .solver_ops = solver_ops,
                                        .before_shift = before_shift,
                                        .after_shift = after_shift};
