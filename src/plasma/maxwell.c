/* maxwell.c: the finite-difference field solver and the current filter.
 *
 * A step is B by a half, E by a whole, and B by a half. The first two also cover the ghosts that the next
 * one reads, so a step needs one exchange, not three. Ghosts beyond a wall are mirror images, and the
 * update keeps them so, which is the conducting boundary condition. Open faces add ops between the stages. */
#include "plasma.h"

enum { SOLVER_STAGES = 3 };

/* How much further than Yee's the B update reads. */
static int extra_reach(const rp_plasma_config *config)
{
    return config->solver == RP_SOLVER_CKC ? 1 : 0;
}

rp_halo rp_field_halo(const rp_plasma_config *config)
{
    const int extra = extra_reach(config);
    const int gather_below = config->order / 2 + (config->gather == RP_GATHER_GALERKIN ? 0 : 1);
    rp_halo halo = {.component_count = 6,
                    .below = (int)rp_max(1 + 2 * extra, rp_max(gather_below, config->probe_order / 2 + 1)),
                    .above = (int)rp_max(2, (config->order + 1) / 2)};
    *(config->window.velocity < 0.0 ? &halo.below : &halo.above) += rp_window_largest_shift(config);
    for (int component = 0; component < 6; component++)
        halo.components[component] = rp_field_symmetry(config, component);
    return halo;
}

rp_halo rp_deposit_halo(const rp_plasma_config *config, int count, const rp_symmetry *symmetries)
{
    const int *passes = config->filter_passes;
    const int most_passes = (int)rp_max(passes[0], rp_max(passes[1], passes[2]));
    rp_halo halo = {.component_count = count,
                    .below = extra_reach(config) + most_passes,
                    .above = 1 + most_passes,
                    .sums = true,
                    .reach_below = rp_current_reach_below(config->order, config->deposit),
                    .reach_above = rp_current_reach_above(config->order)};
    for (int component = 0; component < count; component++)
        halo.components[component] = symmetries[component];
    return halo;
}

static int widest(rp_halo halo)
{
    return (int)rp_max(rp_max(halo.below, halo.above), rp_max(halo.reach_below, halo.reach_above));
}

int rp_plasma_ghosts(const rp_plasma_config *config)
{
    const int for_deposits = rp_model_species_count(config) ? widest(rp_deposit_halo(config, 0, NULL)) : 0;
    return (int)rp_max(widest(rp_field_halo(config)), for_deposits);
}

int rp_filter_ops(const rp_plasma *plasma, int components, double **field, double **spare, rp_field_op *ops)
{
    const int *passes = plasma->config->filter_passes;
    int remaining[3] = {passes[0], passes[1], passes[2]};
    int count = 0;
    for (int axis = 0; axis < 3; axis++)
        while (remaining[axis] > 0) {
            remaining[axis]--;
            double *result = *spare;
            for (int component = 0; component < components; component++) {
                rp_field_op *op = &ops[count++];
                *op = rp_op_on(plasma, RP_OP_SMOOTH, rp_component_of(plasma, result, component),
                               rp_component_of(plasma, *field, component));
                op->step[0] = plasma->mesh->layout.stride[axis];
                for (int other = 0; other < 3; other++)
                    op->below[other] = op->above[other] = remaining[other];
                rp_op_grow(plasma, op, extra_reach(plasma->config), 1);
            }
            *spare = *field;
            *field = result;
        }
    return count;
}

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

int rp_solver_margin(const rp_plasma_config *config)
{
    return 1 + extra_reach(config);
}

static rp_field_op curl_op(const rp_plasma *plasma, rp_field_op_kind kind, int first, double steps)
{
    const rp_grid *grid = &plasma->mesh->grid;
    rp_field_op op = rp_op_on(plasma, kind, rp_component_of(plasma, plasma->fields, first),
                              rp_component_of(plasma, plasma->fields, 3 - first));
    for (int axis = 0; axis < grid->dims; axis++)
        op.coefficient[rp_component_along(grid->dims, axis)] = steps * plasma->model.courant[axis];
    return op;
}

rp_field_op rp_faraday_op(const rp_plasma *plasma)
{
    rp_field_op op = curl_op(plasma, extra_reach(plasma->config) ? RP_OP_FARADAY_CKC : RP_OP_FARADAY, 3, 0.5);
    set_ckc_weights(&plasma->mesh->grid, op.ckc);
    return op;
}

rp_field_op rp_ampere_op(const rp_plasma *plasma)
{
    rp_field_op op = curl_op(plasma, plasma->current ? RP_OP_AMPERE : RP_OP_AMPERE_VACUUM, 0, 1.0);
    op.current = plasma->current;
    return op;
}

/* After a window's shift the ghosts are no mirror images, so walls must be imposed between the stages. If
 * there is an exchange for that, this runs the ops so far and then it. Returns the number of ops left. */
static int impose_walls(const rp_plasma *plasma, rp_exchange *exchange, const rp_field_op *ops, int count)
{
    if (!exchange)
        return count;
    double *field = rp_component_of(plasma, plasma->fields, exchange == plasma->electric_exchange ? 0 : 3);
    plasma->kernels->apply(plasma->pic, ops, count);
    rp_exchange_run(exchange, field, field);
    return 0;
}

void rp_maxwell_advance(rp_plasma *plasma)
{
    rp_field_op ops[RP_MAX_FILTER_OPS + SOLVER_STAGES + RP_MAX_OPEN_FACE_OPS];
    int count = plasma->current ? rp_filter_ops(plasma, 3, &plasma->current, &plasma->spare_current, ops) : 0;
    const rp_field_op faraday = rp_faraday_op(plasma);
    count += rp_open_face_ops(plasma, RP_BEFORE_SOLVER, ops + count);

    ops[count] = faraday;
    rp_op_grow(plasma, &ops[count++], rp_solver_margin(plasma->config), 1);
    count = impose_walls(plasma, plasma->magnetic_exchange, ops, count);
    count += rp_open_face_ops(plasma, RP_AFTER_FIRST_B, ops + count);

    ops[count] = rp_ampere_op(plasma);
    rp_op_grow(plasma, &ops[count++], extra_reach(plasma->config), 1);
    count += rp_open_face_ops(plasma, RP_AFTER_E, ops + count);
    count = impose_walls(plasma, plasma->electric_exchange, ops, count);

    ops[count++] = faraday;
    count += rp_open_face_ops(plasma, RP_AFTER_SECOND_B, ops + count);
    plasma->kernels->apply(plasma->pic, ops, count);
}

void rp_update_nodal_fields(const rp_plasma *plasma)
{
    if (!plasma->nodal_fields)
        return;
    const int order = (int)rp_max(plasma->config->order, plasma->config->probe_order);
    rp_field_op ops[6];
    for (int c = 0; c < 6; c++) {
        ops[c] = rp_op_mean(plasma, rp_component_of(plasma, plasma->nodal_fields, c),
                            rp_component_of(plasma, plasma->fields, c),
                            rp_yee_symmetry(&plasma->mesh->grid, c).staggered, -1);
        rp_op_grow(plasma, &ops[c], order / 2, (order + 1) / 2);
    }
    plasma->kernels->apply(plasma->pic, ops, 6);
}
