/* initial.c: E and B on the grid at time 0. */
#include "plasma/module.h"

void rp_sample_initial_into(const rp_plasma *plasma, int component, rp_box region, double *values)
{
    const rp_profile *profile = component < 6 ? &plasma->config->initial[component] : &(rp_profile){0};
    const rp_instruction constant = {.opcode = RP_DO_PUSH, .value = profile->constant};
    plasma->kernels->sample(plasma->level.pic,
                            (rp_component){values, rp_field_component(plasma, component).staggered},
                            profile->function.length ? profile->function : (rp_expression){&constant, 1},
                            1.0 / plasma->units.field[component], region);
}

void rp_sample_initial_fields(rp_plasma *plasma)
{
    for (int c = 0; c < 6; c++) {
        const rp_profile *profile = &plasma->config->initial[c];
        if (rp_profile_is_zero(profile))
            continue;
        rp_sample_initial_into(plasma, c, rp_unbounded_box(), rp_field_component(plasma, c).values);
        if (!isfinite(rp_sum_of_squares(plasma, rp_field_component(plasma, c)))) {
            rp_fail(&plasma->run->error, RP_BAD_INPUT,
                    "%s: the field is infinite or not a number at some point of the grid", profile->key);
            return;
        }
    }
    if (plasma->config->projects_b)
        rp_project_b(plasma);
}

rp_status rp_set_initial_fields(rp_plasma *plasma)
{
    if (plasma->config->solver->solve)
        plasma->config->solver->solve(plasma, plasma->run->time);
    else
        rp_sample_initial_fields(plasma);
    if (rp_starts_with_self_fields(plasma->config))
        rp_add_self_fields(plasma);
    /* The exchange also imposes the walls. */
    rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
    if (rp_has_absorbing_face(plasma->config)) {
        rp_field_op ops[RP_MAX_BOUNDARY_OPS];
        const int count = rp_solver_stage_ops(plasma, RP_AT_START, ops);
        if (count > 0)
            plasma->kernels->apply(plasma->level.pic, ops, count);
        rp_exchange_run(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
    }
    if (rp_starts_with_fitted_fields(plasma->config))
        rp_add_fitted_fields(plasma);
    rp_update_gather_fields(plasma);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}
