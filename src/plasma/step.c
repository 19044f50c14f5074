/* step.c: one step of the explicit particle-in-cell cycle, with the modules' hooks between its stages.
 *
 * The stages overlap their messages: particles travel between ranks while Maxwell's equations are solved, and
 * the fields' ghosts travel while the particles are put in their tiles. */
#include "walls/walls.h"

/* Gather, push, move and deposit. The particles that leave this rank become level.departures. */
static void advance_particles(rp_plasma *plasma)
{
    rp_run_stage(plasma->run, "particles");
    rp_begin_push(plasma);
    RP_CALL_MODULES(before_push, plasma);
    rp_run_stage(plasma->run, "particles");
    RP_CALL_MODULES(prepare_push, plasma);
    rp_push_and_deposit(plasma);
}

static void send_particles(rp_plasma *plasma)
{
    plasma->level.arrivals.count = 0;
    RP_CALL_MODULES(after_push, plasma);
    rp_run_stage(plasma->run, "migration");
    rp_apply_particle_walls(plasma);
    rp_migration_start(plasma->level.migration, &plasma->level.departures);
}

/* Returns whether any rank has failed, which the migration's closing reduction tells at no further cost. */
static bool receive_particles(rp_plasma *plasma)
{
    rp_pic_level *level = &plasma->level;
    RP_CALL_MODULES(inject, plasma);
    bool failed = plasma->run->error.status != RP_OK;
    rp_run_stage(plasma->run, "migration");
    rp_buffer_append(&level->arrivals, rp_migration_finish(level->migration, &failed));
    plasma->kernels->insert(level->pic, &level->arrivals);
    return failed;
}

static void send_ghosts(rp_plasma *plasma)
{
    rp_run_stage(plasma->run, "ghost exchange");
    const rp_pic_level *level = &plasma->level;
    rp_exchange_start_sparse(level->field_exchange, level->fields, level->fields, level->field_occupancy);
}

/* Needs only the deposits, so it does not wait for the particles. */
static void solve_maxwell(rp_plasma *plasma)
{
    plasma->config->solver->sum_deposits(plasma);
    RP_CALL_MODULES(before_solve, plasma);
    plasma->config->solver->advance(plasma);
    send_ghosts(plasma);
}

/* Deposits the charge itself, so all particles must have arrived. */
static void solve_poisson(rp_plasma *plasma)
{
    RP_CALL_MODULES(before_solve, plasma);
    plasma->config->solver->solve(plasma, plasma->run->time + plasma->config->dt);
    send_ghosts(plasma);
}

static void receive_ghosts(rp_plasma *plasma)
{
    rp_run_stage(plasma->run, "ghost exchange");
    rp_exchange_finish(plasma->level.field_exchange);
    RP_CALL_MODULES(after_solve, plasma);
}

static void shift_fields(rp_plasma *plasma)
{
    RP_CALL_MODULES(before_shift, plasma);
    rp_shift_fields(plasma->config, plasma->run->device, &plasma->level, plasma->shift);
    RP_CALL_MODULES(after_shift, plasma);
}

rp_status rp_plasma_step(void *simulation)
{
    rp_plasma *plasma = simulation;
    rp_run *run = plasma->run;
    const bool has_particles = plasma->model.species_count > 0;
    const bool is_electromagnetic = rp_is_electromagnetic(plasma->config);

    RP_CALL_MODULES(begin_step, plasma);
    if (has_particles)
        advance_particles(plasma);
    rp_move_grid(plasma);
    if (has_particles)
        send_particles(plasma);
    if (is_electromagnetic)
        solve_maxwell(plasma);
    const bool failed = has_particles && receive_particles(plasma);
    if (!is_electromagnetic)
        solve_poisson(plasma);
    receive_ghosts(plasma);
    if (is_electromagnetic && plasma->shift)
        shift_fields(plasma);
    rp_update_gather_fields(plasma);
    plasma->last_shift = plasma->shift;
    RP_CALL_MODULES(end_step, plasma);

    plasma->has_stepped = true;
    return failed || run->error.status != RP_OK ? rp_comm_agree(run->comm, &run->error) : RP_OK;
}
