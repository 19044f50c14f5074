/* step.c: one step of the explicit electromagnetic particle-in-cell cycle. */
#include "laser/laser.h"
#include "walls/walls.h"

static rp_kick half_kick(const rp_plasma *plasma, int direction)
{
    return (rp_kick){rp_felt_fields(plasma), plasma->run->time, 0.5 * direction};
}

rp_kick rp_output_kick(const rp_plasma *plasma)
{
    return half_kick(plasma, plasma->run->step > 0 && plasma->config->synchronise_momenta ? 1 : 0);
}

static void report_fault(const rp_plasma *plasma, const rp_fault *fault)
{
    const double cells[3] = {(double)fault->bin[0], (double)fault->bin[1], (double)fault->bin[2]};
    double position[3];
    rp_grid_position(&plasma->mesh->grid, cells, position);
    if (fault->species >= plasma->config->species_count) {
        rp_report_antenna_fault(plasma, fault->species, position);
        return;
    }
    rp_fail(
        &plasma->run->error, RP_FAILED,
        "step %lld: the momentum of a particle of '%s' near (x, y, z) = (%g, %g, %g) m is infinite or not a "
        "number. Check the prescribed fields there, and that the step resolves the plasma frequency.",
        (long long)plasma->run->step + 1, plasma->config->species[fault->species].name, position[0],
        position[1], position[2]);
}

static void advance_particles(rp_plasma *plasma, int shift)
{
    rp_run *run = plasma->run;
    if (run->step == 0) {
        const rp_kick back = half_kick(plasma, -1);
        plasma->kernels->kick(plasma->pic, &back);
    }
    rp_drive_antennas(plasma);
    for (int c = 0; plasma->current && c < 3; c++)
        run->device->zero(run->device, rp_component_of(plasma, plasma->spare_current, c),
                          rp_field_bytes(plasma, 1));
    plasma->departures.count = 0;
    const rp_pic_step step = {rp_felt_fields(plasma), run->time, plasma->spare_current, shift,
                              plasma->absorbed};
    const rp_fault fault = plasma->kernels->advance(plasma->pic, &step, &plasma->departures);
    if (fault.happened)
        report_fault(plasma, &fault);
}

/* Particles travel between ranks while the fields are solved, and ghosts while the particles settle. */
rp_status rp_plasma_step(rp_plasma *plasma)
{
    rp_run *run = plasma->run;
    const bool has_particles = plasma->model.species_count > 0;
    const int shift = rp_window_advance(plasma);
    if (has_particles) {
        rp_run_stage(run, "particles");
        advance_particles(plasma, shift);
    }
    if (shift)
        rp_window_move_mesh(plasma, shift);
    if (has_particles) {
        rp_run_stage(run, "migration");
        rp_apply_particle_walls(plasma);
        rp_migration_start(plasma->migration, &plasma->departures);
    }
    if (plasma->current) {
        rp_run_stage(run, "current sum");
        rp_exchange_run(plasma->current_exchange, plasma->current, plasma->spare_current);
    }
    rp_run_stage(run, "field solve");
    rp_maxwell_advance(plasma);

    rp_run_stage(run, "ghost exchange");
    rp_exchange_start(plasma->field_exchange, plasma->fields, plasma->fields);
    plasma->arrivals.count = 0;
    if (has_particles && plasma->config->window.moves) {
        rp_run_stage(run, "injection");
        rp_continue_injection(plasma, shift, &plasma->arrivals);
        rp_inject_antennas(plasma, shift, &plasma->arrivals);
    }
    bool failed = run->error.status != RP_OK;
    if (has_particles) {
        rp_run_stage(run, "migration");
        rp_records_append(&plasma->arrivals, rp_migration_finish(plasma->migration, &failed));
        plasma->kernels->settle(plasma->pic, &plasma->arrivals);
        rp_run_stage(run, "ghost exchange");
    }
    rp_exchange_finish(plasma->field_exchange);
    if (shift)
        rp_window_shift_fields(plasma, shift);
    rp_update_nodal_fields(plasma);
    return failed ? rp_comm_agree(run->comm, &run->error) : RP_OK;
}
