/* initial_fields.c: E and B on the grid at time 0. */
#include "plasma.h"

/* Of B per cell. Round-off stays far below it, and the error of sampling an oblique wave far above. */
static const double divergence_tolerance = 1e-10;

static rp_component yee_component(const rp_plasma *plasma, int component)
{
    return (rp_component){rp_component_of(plasma, plasma->fields, component),
                          rp_yee_symmetry(&plasma->mesh->grid, component).staggered};
}

static rp_status check_divergence(const rp_plasma *plasma, double squares_of_b)
{
    const rp_grid *grid = &plasma->mesh->grid;
    double *divergence = rp_field_allocate(plasma, 1);
    const rp_field_op op = rp_op_divergence_of(plasma, divergence, true);
    plasma->kernels->apply(plasma->pic, &op, 1);
    const double squares = rp_sum_of_squares(plasma, (rp_component){divergence, (1U << grid->dims) - 1});
    plasma->run->device->release(plasma->run->device, divergence);

    double finest = grid->spacing[0];
    for (int axis = 1; axis < grid->dims; axis++)
        finest = fmin(finest, grid->spacing[axis]);
    const double relative = finest * sqrt(squares / squares_of_b);
    if (relative <= divergence_tolerance)
        return RP_OK;
    return rp_fail(
        &plasma->run->error, RP_BAD_INPUT,
        "%s: the initial B has a divergence on the grid, of %.2g of its size per cell. WarpX would "
        "project that away, and Rapidity cannot yet. Give a field without divergence, or set "
        "warpx.do_initial_div_cleaning = 0 to keep this one as it is.",
        plasma->config->initial[3 + rp_component_along(grid->dims, 0)].key, relative);
}

void rp_sample_initial_field(const rp_plasma *plasma, int component, rp_box region)
{
    const rp_profile *profile = &plasma->config->initial[component];
    const rp_instruction constant = {.opcode = RP_DO_PUSH, .value = profile->constant};
    plasma->kernels->sample(plasma->pic, yee_component(plasma, component),
                            profile->function.length ? profile->function : (rp_expression){&constant, 1},
                            1.0 / plasma->units.field[component], region);
}

rp_status rp_set_initial_fields(rp_plasma *plasma)
{
    double squares_of_b = 0.0;
    for (int c = 0; c < 6; c++) {
        const rp_profile *profile = &plasma->config->initial[c];
        if (!profile->function.length && profile->constant == 0.0)
            continue;
        rp_sample_initial_field(plasma, c, rp_unbounded_box());
        const double squares = rp_sum_of_squares(plasma, yee_component(plasma, c));
        if (!isfinite(squares))
            return rp_fail(&plasma->run->error, RP_BAD_INPUT,
                           "%s: the field is infinite or not a number at some point of the grid",
                           profile->key);
        squares_of_b += c < 3 ? 0.0 : squares;
    }
    if (plasma->config->refuse_divergent_b && squares_of_b > 0.0 &&
        check_divergence(plasma, squares_of_b) != RP_OK)
        return RP_BAD_INPUT;
    rp_exchange_run(plasma->field_exchange, plasma->fields, plasma->fields); /* imposes the walls */
    rp_open_faces_start(plasma, squares_of_b > 0.0);
    rp_update_nodal_fields(plasma);
    return RP_OK;
}
