/* step.c: what surrounds a mode's step: load balance, the clock, checks of the state, output and signals. */
#include "simulation.h"

enum { CENSUS_PERIOD = 32, FINITE_PERIOD = 100 }; /* steps */

static const double status_pause = 5.0; /* s */

static bool is_over(const rp_simulation *self)
{
    return self->phase != RP_WRITING || self->status != RP_OK || self->is_finished ||
           self->report.stop_reason[0] || rp_is_last_step(self);
}

static void check_health(rp_simulation *self)
{
    if (self->job.mode->check_health)
        self->job.mode->check_health(self->state, &self->report.census, rp_is_last_step(self));
}

rp_status rp_begin_steps(rp_simulation *self)
{
    if (self->has_begun_steps || self->phase != RP_WRITING)
        return RP_OK;
    self->has_begun_steps = true;
    self->last_balance_review = self->run.step;
    rp_measure_tables(self);
    check_health(self);
    rp_monitor_begin_steps(&self->monitor); /* the first output shows how long later ones take */
    rp_status status = rp_write_due_outputs(self);
    if (status == RP_OK && !rp_is_last_step(self))
        status = rp_apply_decision(self, rp_monitor_poll_first(&self->monitor));
    self->status_written = rp_now();
    return status;
}

/* Advances the mode's state by one step, and counts that step. */
static rp_status advance(rp_simulation *self)
{
    rp_run *run = &self->run;
    rp_report *report = &self->report;
    const double time_before = run->time;
    RP_TRY(self->job.mode->step(self->state));
    run->step++;
    if (self->job.mode->pace) {
        rp_job_pace(&self->job, run->step, run->time);
        report->particle_steps += run->time - time_before;
    } else {
        run->time += self->job.plan.dt;
        report->particle_steps += (double)report->census.particles;
    }
    rp_update_stop_time(self);
    report->cell_steps += (double)(report->census.cells + report->census.substep_cells);
    return RP_OK;
}

static rp_status check_state(rp_simulation *self)
{
    const rp_mode *mode = self->job.mode;
    if (self->run.step % CENSUS_PERIOD == 0 || rp_is_last_step(self))
        self->report.census = mode->census(self->state);
    if ((self->run.step % FINITE_PERIOD == 0 || rp_is_last_step(self)) &&
        mode->check_finite(self->state) != RP_OK)
        return self->run.error.status;
    check_health(self);
    return RP_OK;
}

static void note_once(const rp_run *run, const char *finding, bool *is_noted)
{
    if (!finding[0] || *is_noted)
        return;
    *is_noted = true;
    if (run->comm->rank == 0) {
        fprintf(run->log, "Note: step %lld: %s\n", (long long)run->step, finding);
        fflush(run->log);
    }
}

/* Notes each finding of check_health once. With rapidity.health = stop a runaway instead leaves a checkpoint
 * and fails. */
static rp_status act_on_health(rp_simulation *self)
{
    rp_run *run = &self->run;
    const rp_health *health = &run->health;
    if (!health->runaway[0] || !self->job.guards_health) {
        note_once(run, health->doubt, &self->noted.doubt);
        note_once(run, health->runaway, &self->noted.runaway);
        return RP_OK;
    }
    RP_TRY(rp_save(self, false));
    return rp_fail(
        &run->error, RP_FAILED,
        "step %lld: %s The state is in %s. To go on all the same, add --resume rapidity.health=warn.",
        (long long)run->step, health->runaway, self->report.checkpoint);
}

static rp_status poll_signals_and_clock(rp_simulation *self)
{
    const int64_t first = self->report.first_step;
    const double progress =
        (double)(self->run.step - first) / (double)rp_max(rp_plan_steps(&self->job.plan) - first, 1);
    return rp_apply_decision(self, rp_monitor_poll(&self->monitor, self->wrote_files, progress));
}

static bool take_step(rp_simulation *self)
{
    rp_drop_views(self);
    const bool has_succeeded = rp_balance(self) == RP_OK && rp_run_callbacks(self, RP_BEFORE_STEP) == RP_OK &&
                               advance(self) == RP_OK && rp_run_callbacks(self, RP_AFTER_STEP) == RP_OK &&
                               check_state(self) == RP_OK && rp_write_due_outputs(self) == RP_OK &&
                               rp_run_callbacks(self, RP_AFTER_OUTPUT) == RP_OK &&
                               act_on_health(self) == RP_OK &&
                               (rp_is_last_step(self) || poll_signals_and_clock(self) == RP_OK);
    if (has_succeeded && rp_is_root(self) && rp_now() - self->status_written >= status_pause) {
        rp_status_update(&self->report);
        self->status_written = rp_now();
    }
    return has_succeeded;
}

/* Once the folders are the run's, it is too late to call a failure bad input. */
rp_result rp_simulation_step(rp_simulation *self, int64_t count)
{
    const rp_result result = rp_require_idle(self);
    if (result != RP_SUCCESS)
        return result;
    if (count < 0)
        return rp_refuse_call(self, "a simulation cannot take %lld steps.", (long long)count);
    rp_enter_library(&self->caller);
    bool has_succeeded = rp_begin_steps(self) == RP_OK;
    for (int64_t taken = 0; has_succeeded && taken < count && !is_over(self); taken++)
        has_succeeded = take_step(self);
    return rp_end_call(self, has_succeeded ? RP_OK : RP_FAILED);
}

rp_progress rp_simulation_progress(const rp_simulation *self)
{
    if (!self || !self->job.settings)
        return (rp_progress){.time_unit = "", .is_over = true};
    const rp_plan *plan = &self->job.plan;
    return (rp_progress){.step = self->run.step,
                         .last_step = rp_plan_steps(plan),
                         .time = self->run.time,
                         .dt = plan->dt,
                         .time_unit = rp_time_unit(plan),
                         .is_over = is_over(self),
                         .is_verbose = self->job.shows_progress};
}
