/* maxwell.c: the finite-difference field solver and the current filter.
 *
 * A step is B by a half, E by a whole, and B by a half. The first two also cover the ghosts that the next
 * one reads, so a step needs one exchange, not three. Ghosts beyond a wall are mirror images, and the
 * update keeps them so, which is the conducting boundary condition. */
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
                    .below = (int)rp_max(1 + 2 * extra, gather_below),
                    .above = (int)rp_max(2, (config->order + 1) / 2)};
    *(config->window.velocity < 0.0 ? &halo.below : &halo.above) += rp_window_largest_shift(config);
    for (int component = 0; component < 6; component++)
        halo.components[component] = rp_yee_symmetry(&config->grid, component);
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

static void list_solver_stages(const rp_plasma *plasma, rp_field_op stages[SOLVER_STAGES])
{
    const rp_grid *grid = &plasma->mesh->grid;
    const int extra = extra_reach(plasma->config);
    double *electric = plasma->fields, *magnetic = rp_component_of(plasma, plasma->fields, 3);
    rp_field_op faraday = rp_op_on(plasma, extra ? RP_OP_FARADAY_CKC : RP_OP_FARADAY, magnetic, electric);
    rp_field_op ampere =
        rp_op_on(plasma, plasma->current ? RP_OP_AMPERE : RP_OP_AMPERE_VACUUM, electric, magnetic);
    ampere.current = plasma->current;
    set_ckc_weights(grid, faraday.ckc);
    for (int axis = 0; axis < grid->dims; axis++) {
        ampere.coefficient[rp_component_along(grid->dims, axis)] = plasma->model.courant[axis];
        faraday.coefficient[rp_component_along(grid->dims, axis)] = 0.5 * plasma->model.courant[axis];
    }
    stages[0] = stages[2] = faraday;
    stages[1] = ampere;
    rp_op_grow(plasma, &stages[0], 1 + extra, 1);
    rp_op_grow(plasma, &stages[1], extra, 1);
}

void rp_maxwell_advance(rp_plasma *plasma)
{
    rp_field_op ops[RP_MAX_FILTER_OPS + SOLVER_STAGES];
    const int filters =
        plasma->current ? rp_filter_ops(plasma, 3, &plasma->current, &plasma->spare_current, ops) : 0;
    list_solver_stages(plasma, ops + filters);
    /* After a window's shift the ghosts are no mirror images, so the walls must be imposed on E. */
    const int fused = filters + SOLVER_STAGES - (plasma->electric_exchange ? 1 : 0);
    plasma->kernels->apply(plasma->pic, ops, fused);
    if (plasma->electric_exchange) {
        rp_exchange_run(plasma->electric_exchange, plasma->fields, plasma->fields);
        plasma->kernels->apply(plasma->pic, &ops[fused], 1);
    }
}

void rp_update_nodal_fields(const rp_plasma *plasma)
{
    if (!plasma->nodal_fields)
        return;
    rp_field_op ops[6];
    for (int c = 0; c < 6; c++) {
        ops[c] = rp_op_mean(plasma, rp_component_of(plasma, plasma->nodal_fields, c),
                            rp_component_of(plasma, plasma->fields, c),
                            rp_yee_symmetry(&plasma->mesh->grid, c).staggered, -1);
        rp_op_grow(plasma, &ops[c], plasma->config->order / 2, (plasma->config->order + 1) / 2);
    }
    plasma->kernels->apply(plasma->pic, ops, 6);
}
