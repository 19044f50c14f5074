/* step.c: one step of the explicit particle-in-cell cycle. */
#include "collisions/processes.h"
#include "diagnostics/back_transformed/back_transformed.h"
#include "fields/solver.h"
#include "health/health.h"
#include "lasers/lasers.h"
#include "walls/walls.h"

#include "rapidity/physics/pic/rounding.h"

#include <stdlib.h>

static rp_kick half_kick(const rp_plasma *plasma, int direction)
{
    return (rp_kick){rp_gather_fields(plasma), plasma->run->time, 0.5 * direction, RP_WHOLE_PUSH};
}

rp_kick rp_output_kick(const rp_plasma *plasma)
{
    return half_kick(plasma, plasma->run->step > 0 && plasma->config->synchronise_momenta ? 1 : 0);
}

static void report_fault(const rp_plasma *plasma, const rp_fault *fault)
{
    const double cells[3] = {(double)fault->bin[0], (double)fault->bin[1], (double)fault->bin[2]};
    double position[3];
    rp_grid_position(&plasma->level.mesh->grid, cells, position);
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

/* Before the move, of all species. After it, of those that the kernels move: it is foreseen, so that each
 * patch has the charge of the particles whose current it gets. */
static void deposit_charges(const rp_plasma *plasma, bool ahead)
{
    double *scales = rp_allocate(plasma->model.species_count, sizeof *scales);
    for (int species = 0; species < plasma->model.species_count; species++)
        scales[species] =
            ahead && plasma->species[species].has_prescribed_motion ? 0.0 : rp_charge_scale(plasma, species);
    plasma->kernels->deposit_charge(plasma->level.pic, scales, ahead,
                                    rp_component_of(plasma, plasma->level.charge_buffer, ahead));
    free(scales);
}

static void move_as_prescribed(const rp_plasma *plasma, int species, const rp_prescribed_motion *motion)
{
    rp_generic_deposit generic = rp_generic_deposit_of(plasma);
    generic.current_scale = generic.charge_scale = rp_charge_scale(plasma, species);
    generic.current = plasma->species[species].deposits ? plasma->level.current_buffer : NULL;
    generic.charge = plasma->level.charges ? rp_component_of(plasma, plasma->level.charge_buffer, 1) : NULL;
    plasma->kernels->move_as_prescribed(plasma->level.pic, species, motion);
    if (generic.charge_scale != 0.0 && (generic.current || generic.charge))
        plasma->kernels->deposit_generic(plasma->level.pic, species, &(rp_kick){0}, &generic);
}

static void kick_by(const rp_plasma *plasma, int species, rp_kick kick, rp_push_part part)
{
    kick.part = part;
    if (plasma->species[species].kick != 0.0 && rp_has_fields(plasma->config))
        plasma->kernels->kick(plasma->level.pic, species, &kick);
}

static bool splits_push(const rp_plasma *plasma, int species)
{
    return plasma->config->collisions.split_the_push && rp_collides_now(plasma, species);
}

static void collide(rp_plasma *plasma, const rp_kick *kick)
{
    bool any = false;
    for (int species = 0; species < plasma->config->species_count; species++) {
        any = any || rp_collides_now(plasma, species);
        if (splits_push(plasma, species))
            kick_by(plasma, species, *kick, RP_FIRST_HALF);
    }
    if (!any)
        return;
    rp_run_stage(plasma->run, "collisions");
    rp_collide(plasma);
    rp_run_stage(plasma->run, "particles");
}

/* What must happen within a push, or between it and the move, takes it out of the fused kernel. Returns
 * whether that leaves the kernel nothing to push. */
static bool push_apart(rp_plasma *plasma, const rp_kick *kick, bool pushes_all)
{
    bool skips_push = true;
    for (int index = 0; index < plasma->model.species_count; index++) {
        rp_pic_species *species = &plasma->species[index];
        rp_prescribed_motion motion;
        species->has_prescribed_motion = rp_find_prescribed_motion(plasma, index, &motion);
        species->is_kicked = pushes_all || species->has_prescribed_motion || species->radiation != 0.0 ||
                             splits_push(plasma, index);
        if (species->is_kicked)
            kick_by(plasma, index, *kick, splits_push(plasma, index) ? RP_SECOND_HALF : RP_WHOLE_PUSH);
        if (species->has_prescribed_motion)
            move_as_prescribed(plasma, index, &motion);
        skips_push = skips_push && (species->is_kicked || species->kick == 0.0);
    }
    return skips_push;
}

static void move_particles(rp_plasma *plasma, const rp_pic_step *step)
{
    plasma->level.departures.count = 0;
    const rp_fault fault = plasma->kernels->advance(plasma->level.pic, step, &plasma->level.departures);
    if (fault.happened)
        report_fault(plasma, &fault);
}

static void advance_particles(rp_plasma *plasma, int shift)
{
    rp_run *run = plasma->run;
    const rp_kick back = half_kick(plasma, -1),
                  kick = {rp_nci_filtered_fields(plasma), run->time, 1.0, RP_WHOLE_PUSH};
    const bool needs_charges = plasma->level.charges != NULL;
    plasma->model.rounding_gain = plasma->config->rounds_without_bias ? rp_rounding_gain(run->step) : 0.0;
    for (int species = 0; run->step == 0 && species < plasma->config->species_count; species++)
        plasma->kernels->kick(plasma->level.pic, species, &back);
    rp_ionise(plasma);
    rp_catch_crossing_particles(plasma, &kick);
    rp_run_stage(run, "particles");
    collide(plasma, &kick);
    rp_drive_antennas(plasma);
    if (plasma->level.current)
        rp_clear_components(plasma, plasma->level.current_buffer, 3);
    if (needs_charges) {
        rp_clear_components(plasma, plasma->level.charge_buffer, 2);
        deposit_charges(plasma, false);
    }
    const bool skips_push = push_apart(plasma, &kick, needs_charges || !rp_has_fields(plasma->config));
    if (needs_charges)
        deposit_charges(plasma, true);
    move_particles(plasma, &(rp_pic_step){kick.fields, run->time, plasma->level.current_buffer, shift,
                                          plasma->absorbed, skips_push, rp_absorbed_energies(plasma)});
}

/* Those that it takes out of the domain were never in it. */
void rp_sort_moved_particles(rp_plasma *plasma)
{
    const bool returns_escaped = plasma->model.returns_escaped;
    for (int species = 0; species < plasma->model.species_count; species++)
        plasma->species[species].has_prescribed_motion = true;
    int64_t *lost = rp_allocate(plasma->model.species_count, sizeof *lost);
    plasma->model.returns_escaped = false;
    move_particles(plasma,
                   &(rp_pic_step){.fields = rp_gather_fields(plasma), .absorbed = lost, .skips_push = true});
    plasma->model.returns_escaped = returns_escaped;
    rp_migration_start(plasma->level.migration, &plasma->level.departures);
    plasma->kernels->insert(plasma->level.pic, rp_migration_finish(plasma->level.migration, &(bool){false}));
    free(lost);
}

/* Returns whether any rank has failed. */
static bool insert_particles(rp_plasma *plasma, int shift)
{
    rp_run *run = plasma->run;
    if (plasma->config->window.moves) {
        rp_run_stage(run, "injection");
        rp_continue_injection(plasma, shift, &plasma->level.arrivals);
        rp_book_arrivals(plasma, RP_BY_INJECTION, &plasma->level.arrivals);
        rp_inject_antennas(plasma, shift, &plasma->level.arrivals);
    }
    bool failed = run->error.status != RP_OK;
    rp_run_stage(run, "migration");
    rp_buffer_append(&plasma->level.arrivals, rp_migration_finish(plasma->level.migration, &failed));
    plasma->kernels->insert(plasma->level.pic, &plasma->level.arrivals);
    return failed;
}

/* Particles travel between ranks while Maxwell's equations are solved, and ghosts while the particles settle.
 * Poisson's equation must wait for them. */
rp_status rp_plasma_step(rp_plasma *plasma)
{
    rp_run *run = plasma->run;
    const rp_field_solver *solver = plasma->solver;
    const bool has_particles = plasma->model.species_count > 0;
    if (run->step == 0)
        rp_take_first_slices(plasma);
    rp_audit_before_step(plasma);
    const int shift = rp_window_advance(plasma);
    if (has_particles) {
        rp_run_stage(run, "particles");
        advance_particles(plasma, shift);
    }
    rp_move_mesh(plasma, shift);
    plasma->window.last_shift = shift;
    if (has_particles) {
        plasma->level.arrivals.count = 0;
        rp_inject_thermal_flux(plasma, shift, &plasma->level.arrivals);
        rp_run_stage(run, "migration");
        rp_apply_particle_walls(plasma, shift);
        rp_migration_start(plasma->level.migration, &plasma->level.departures);
    }
    if (solver->advance) {
        solver->advance(plasma);
        rp_run_stage(run, "ghost exchange");
        rp_exchange_start(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
    }
    const bool failed = has_particles && insert_particles(plasma, shift);
    if (solver->solve)
        solver->solve(plasma, run->time + plasma->config->dt);
    rp_run_stage(run, "ghost exchange");
    if (solver->solve)
        rp_exchange_start(plasma->level.field_exchange, plasma->level.fields, plasma->level.fields);
    rp_exchange_finish(plasma->level.field_exchange);
    rp_audit_before_shift(plasma, shift);
    if (shift && solver->advance)
        rp_window_shift_fields(plasma, shift);
    rp_update_gather_fields(plasma);
    rp_audit_after_step(plasma, shift);
    rp_take_slices(plasma, shift);
    plasma->has_stepped = true;
    return failed || run->error.status != RP_OK ? rp_comm_agree(run->comm, &run->error) : RP_OK;
}
