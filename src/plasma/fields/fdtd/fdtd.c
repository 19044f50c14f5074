/* fdtd.c: the finite-difference (FDTD) field solvers, Yee and CKC.
 *
 * A step advances B by a half, E by a whole, and B by a half. The first two stages also cover the ghosts that
 * the next one reads, so a step needs one exchange, not three. Ghosts beyond a conductor are mirror images,
 * and the update keeps them so, which is the boundary condition. Modules add ops between the stages. */
#include "plasma/module.h"

#include <stdlib.h>

enum { SOLVER_STAGES = 3, MOST_GRADIENT_OPS = 3 * RP_MOST_STENCIL_OPS };

typedef struct {
    rp_exchange *electric, *magnetic, *cleaners; /* between the stages; NULL where a step needs none */
    rp_boundary_op clear_walls;
} fdtd;

/* Cowan et al., Phys. Rev. ST Accel. Beams 16, 041303 (2013): no dispersion along the finest axis. */
static void set_ckc_weights(const rp_grid *grid, double weights[3][4])
{
    double finest = grid->spacing[0], r[3] = {0.0, 0.0, 0.0};
    for (int axis = 1; axis < grid->dims; axis++)
        finest = fmin(finest, grid->spacing[axis]);
    for (int axis = 0; axis < grid->dims; axis++)
        r[rp_component_along(grid->dims, axis)] =
            (finest / grid->spacing[axis]) * (finest / grid->spacing[axis]);
    const double pairs = grid->dims > 1 ? r[0] * r[1] + r[1] * r[2] + r[2] * r[0] : 1.0;
    const double side = (1.0 - r[0] * r[1] * r[2] / pairs) / 8;
    for (int a = 0; a < 3; a++) {
        const double next = r[(a + 1) % 3], last = r[(a + 2) % 3];
        weights[a][1] = side * next;
        weights[a][2] = side * last;
        weights[a][3] = next * last * (1.0 / 16 - next * last / (8 * pairs));
        weights[a][0] = 1.0 - 2 * (weights[a][1] + weights[a][2]) - 4 * weights[a][3];
    }
}

static rp_field_op curl_op(const rp_plasma *plasma, rp_field_op_kind kind, int first, double steps)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_field_op op = rp_op_on(plasma, kind, rp_component_of(plasma, plasma->level.fields, first),
                              rp_component_of(plasma, plasma->level.fields, 3 - first));
    for (int axis = 0; axis < grid->dims; axis++)
        op.coefficient[rp_component_along(grid->dims, axis)] = steps * plasma->model.courant[axis];
    return op;
}

rp_field_op rp_faraday_op(const rp_plasma *plasma)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const bool is_wide = plasma->config->solver->has_wide_stencil && grid->dims > 1;
    rp_field_op op = curl_op(plasma,
                             grid->is_collocated ? RP_OP_FARADAY_CENTRED
                             : is_wide           ? RP_OP_FARADAY_CKC
                                                 : RP_OP_FARADAY,
                             3, 0.5);
    set_ckc_weights(grid, op.ckc);
    return op;
}

rp_field_op rp_ampere_op(const rp_plasma *plasma)
{
    const bool is_collocated = plasma->level.mesh->grid.is_collocated;
    rp_field_op op = curl_op(plasma, is_collocated ? RP_OP_AMPERE_CENTRED : RP_OP_AMPERE, 0, 1.0);
    op.current = plasma->level.current;
    op.current_occupancy = plasma->level.current_occupancy;
    return op;
}

/* The exchange of E (`first` = 0), of B (3), or of F and G (RP_F). */
static rp_exchange *exchange_between_stages(const rp_plasma *plasma, int first, int below)
{
    rp_halo halo = {.component_count = first == RP_F ? 2 : 3, .below = below, .above = 1};
    for (int c = 0; c < halo.component_count; c++)
        halo.components[c] = rp_field_symmetry(plasma->config, first + c);
    return rp_exchange_of(plasma, halo);
}

/* Plans the op that clears E on the conductors, and beyond them. */
static rp_boundary_op plan_clearing_walls(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_grid_region inside = rp_unbounded_region();
    RP_EACH_FACE(axis, side, config)
        if (config->faces[axis][side] == RP_FACE_PEC)
            inside.reach[axis][side] = -1;
    rp_boundary_rule rules[3];
    for (int c = 0; c < 3; c++)
        rules[c] = (rp_boundary_rule){.within = rp_unbounded_box(),
                                      .hole = rp_region_points(&config->grid, inside, c),
                                      .out = {RP_YEE_FIELD, c, 0},
                                      .in = {RP_YEE_FIELD, c, 0}};
    return rp_boundary_op_create(plasma, RP_BOX_CLEAR, rules, 3, 0, 1);
}

/* The stages need exchanges between them in two cases. Centred differences and cleaning read further than a
 * stage covers. And walls must be imposed again where the ghosts are no mirror images, as after a shift. For
 * Yee's stencil between electric conductors, it is enough to clear E on them. */
static void create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    fdtd *self = plasma->solver_state = rp_allocate(1, sizeof *self);
    const bool reads_further = config->grid.is_collocated || config->cleans_e || config->cleans_b;
    const bool moves = config->motion.shifts, has_pmc = rp_has_face(config, RP_FACE_PMC);
    const bool breaks_mirrors =
        (moves || rp_any_wall_keeps_particles(config)) && (has_pmc || rp_has_face(config, RP_FACE_PEC));
    if (reads_further || (breaks_mirrors && (!rp_is_yee(config) || has_pmc || rp_has_absorbing_face(config))))
        self->electric = exchange_between_stages(plasma, 0, 1);
    else if (breaks_mirrors)
        self->clear_walls = plan_clearing_walls(plasma);
    if (reads_further || (moves && has_pmc))
        self->magnetic = exchange_between_stages(plasma, 3, config->solver->margin);
    if (config->cleans_e || config->cleans_b)
        self->cleaners = exchange_between_stages(plasma, RP_F, 1);
    rp_create_occupancy(plasma);
}

static void destroy(rp_plasma *plasma)
{
    fdtd *self = plasma->solver_state;
    rp_exchange_destroy(self->electric);
    rp_exchange_destroy(self->magnetic);
    rp_exchange_destroy(self->cleaners);
    rp_destroy_occupancy(plasma);
    free(self);
}

/* Adds a derivative from the nodes to the points between them, with CKC's wider stencil if the run has
 * that. */
static void add_upward(rp_stencil *stencil, const rp_plasma *plasma, rp_component from, unsigned to, int axis,
                       double weight)
{
    const rp_field_op faraday = rp_faraday_op(plasma);
    const int a = rp_component_along(plasma->level.mesh->grid.dims, axis);
    const int64_t next = faraday.step[(a + 1) % 3], last = faraday.step[(a + 2) % 3];
    const int64_t reach = faraday.kind == RP_OP_FARADAY_CKC ? 1 : 0;
    const rp_box across = {{-reach, -reach, 0}, {reach + 1, reach + 1, 1}};
    RP_EACH_POINT(offset, across) {
        const double share = reach ? faraday.ckc[a][(offset[0] != 0) + 2 * (offset[1] != 0)] : 1.0;
        const rp_component moved = {from.values + offset[0] * next + offset[1] * last, from.staggered};
        rp_add_derivative(stencil, plasma, moved, to, axis, share * weight);
    }
}

/* A shift brings a normal B onto the conductor at the grid's rear, which then removes it. The divergence that
 * this makes is about to be left behind, so G must not try to clean it. */
static void forget_rear_divergence(const rp_plasma *plasma, double *g)
{
    const int axis = plasma->config->motion.axis, rear = plasma->config->motion.rear;
    if (!rp_motion_is_active(plasma) || plasma->config->faces[axis][rear] != RP_FACE_PEC)
        return;
    rp_box layer = rp_unbounded_box();
    layer.lo[axis] = rear ? plasma->level.mesh->grid.cells[axis] - 1 : 0;
    layer.hi[axis] = layer.lo[axis] + 1;
    rp_fill(plasma, g, 0.0, layer);
}

/* Lists the ops of a stencil on the owned points of one of the fields, and returns their number. */
static int stencil_ops(const rp_plasma *plasma, const rp_stencil *stencil, int component, rp_field_op *ops)
{
    const int count =
        rp_stencil_ops(plasma, stencil, rp_field_component(plasma, component).values, (rp_margin){0}, ops);
    for (int i = 0; i < count; i++)
        ops[i].component = component;
    return count;
}

/* Advances dF/dt = div E - charge and dG/dt = div B by half a step (Vay and Deutsch, Phys. Plasmas 5, 1190,
 * 1998). Only F and G are exchanged: a wall must not be imposed on the E and B that a shift has left at
 * it. */
static void advance_cleaners(rp_plasma *plasma, int which_charge)
{
    const rp_plasma_config *config = plasma->config;
    const fdtd *self = plasma->solver_state;
    const rp_component f = rp_field_component(plasma, RP_F), g = rp_field_component(plasma, RP_G);
    rp_stencil of_f = {{{f.values, 1.0}}, 1}, of_g = {{{g.values, 1.0}}, 1};
    if (config->cleans_e) {
        rp_add_divergence(&of_f, plasma, false, 0.5);
        rp_add_tap(&of_f, rp_component_of(plasma, plasma->level.charges, which_charge), -0.5);
        rp_apply_stencil(plasma, &of_f, f.values, (rp_margin){0});
    }
    if (config->cleans_b) {
        for (int axis = 0; axis < config->grid.dims; axis++)
            add_upward(&of_g, plasma,
                       rp_field_component(plasma, 3 + rp_component_along(config->grid.dims, axis)),
                       g.staggered, axis, 0.5);
        rp_apply_stencil(plasma, &of_g, g.values, (rp_margin){0});
        forget_rear_divergence(plasma, g.values);
    }
    rp_exchange_run(self->cleaners, f.values, f.values);
}

/* Lists the ops that add a whole step of grad F to E, or half a step of grad G to B. */
static int gradient_ops(const rp_plasma *plasma, bool magnetic, rp_field_op *ops)
{
    int count = 0;
    const int dims = plasma->level.mesh->grid.dims;
    const rp_component cleaner = rp_field_component(plasma, magnetic ? RP_G : RP_F);
    for (int axis = 0; (magnetic ? plasma->config->cleans_b : plasma->config->cleans_e) && axis < dims;
         axis++) {
        const int component = (magnetic ? 3 : 0) + rp_component_along(dims, axis);
        const rp_component field = rp_field_component(plasma, component);
        rp_stencil stencil = {{{field.values, 1.0}}, 1};
        if (magnetic)
            rp_add_derivative(&stencil, plasma, cleaner, field.staggered, axis, 0.5);
        else
            add_upward(&stencil, plasma, cleaner, field.staggered, axis, 1.0);
        count += stencil_ops(plasma, &stencil, component, ops + count);
    }
    return count;
}

/* Runs the ops where there are fields, or for those that already say so, where there is current. */
static void apply(const rp_plasma *plasma, rp_field_op *ops, int count)
{
    for (rp_field_op *op = ops; op < ops + count; op++)
        if (!op->occupancy.flags)
            op->occupancy = plasma->level.field_occupancy;
    plasma->kernels->apply(plasma->level.pic, ops, count);
}

/* If the stage ends with an exchange, this runs the ops so far and then the exchange. Returns the number of
 * ops that are still to run. */
static int end_stage(const rp_plasma *plasma, bool magnetic, rp_field_op *ops, int count)
{
    const fdtd *self = plasma->solver_state;
    rp_exchange *exchange = magnetic ? self->magnetic : self->electric;
    if (!exchange)
        return count;
    double *field = rp_component_of(plasma, plasma->level.fields, magnetic ? 3 : 0);
    rp_occupancy occupancy = plasma->level.field_occupancy;
    occupancy.first_component = magnetic ? 3 : 0;
    apply(plasma, ops, count + gradient_ops(plasma, magnetic, ops + count));
    rp_exchange_start_sparse(exchange, field, field, occupancy);
    rp_exchange_finish(exchange);
    return 0;
}

/* The filter of the current is left to `advance`, which fuses it with the update. */
static void sum_deposits(rp_plasma *plasma)
{
    if (plasma->level.current)
        rp_sum_current(plasma);
    if (plasma->level.charges)
        rp_sum_charges(plasma);
}

static void advance(rp_plasma *plasma)
{
    fdtd *self = plasma->solver_state;
    const bool cleans = plasma->config->cleans_e || plasma->config->cleans_b;
    const int margin = plasma->config->solver->margin;
    rp_run_stage(plasma->run, "field solve");
    rp_occupy_driven_fields(plasma);
    if (cleans)
        advance_cleaners(plasma, 0);
    rp_field_op ops[RP_MAX_FILTER_OPS + SOLVER_STAGES + RP_MAX_BOUNDARY_OPS + MOST_GRADIENT_OPS];
    int count = plasma->level.current
                    ? rp_filter_ops(plasma, 3, &plasma->level.current, &plasma->level.current_buffer, ops)
                    : 0;
    for (int i = 0; i < count; i++)
        ops[i].occupancy = plasma->level.current_occupancy;
    const rp_field_op faraday = rp_faraday_op(plasma);

    count += rp_solver_stage_ops(plasma, RP_BEFORE_SOLVER, ops + count);
    ops[count] = faraday;
    rp_op_grow(plasma, &ops[count++], margin, 1);
    count = end_stage(plasma, true, ops, count);
    count += rp_solver_stage_ops(plasma, RP_AFTER_FIRST_B, ops + count);

    ops[count] = rp_ampere_op(plasma);
    rp_op_grow(plasma, &ops[count++], margin - 1, 1);
    count += rp_solver_stage_ops(plasma, RP_AFTER_E, ops + count);
    count += rp_list_boundary_ops(plasma, &self->clear_walls, RP_BIT(0), ops + count);
    count = end_stage(plasma, false, ops, count);

    if (cleans) {
        advance_cleaners(plasma, 1);
        count += gradient_ops(plasma, true, ops + count);
    }
    ops[count++] = faraday;
    count += rp_solver_stage_ops(plasma, RP_AFTER_SECOND_B, ops + count);
    apply(plasma, ops, count);
}

#define FDTD                                                                                                 \
    .is_finite_difference = true, .create = create, .destroy = destroy, .sum_deposits = sum_deposits,        \
    .advance = advance
const rp_field_solver rp_yee_solver = {"Yee", .margin = 1, FDTD};
const rp_field_solver rp_ckc_solver = {"CKC", .has_wide_stencil = true, .margin = 2, FDTD};
