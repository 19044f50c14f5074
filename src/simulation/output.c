/* output.c: writing the output and the checkpoints that are due. */
#include "simulation.h"

#include "rapidity/table.h"

#include <errno.h>

/* Whether a table that only grows is shorter than when it was last seen. If the file cannot be examined, the
 * next write reports that. */
static bool has_shrunk(rp_simulation *self, int index)
{
    const rp_output *output = &self->job.plan.outputs[index];
    struct stat file = {0};
    if (!rp_is_root(self) || !output->is_table || output->is_rewritten || output->buffers_rows ||
        (stat(output->path, &file) != 0 && errno != ENOENT))
        return false;
    const int64_t before = self->table_bytes[index];
    self->table_bytes[index] = file.st_size;
    return file.st_size < before;
}

void rp_measure_tables(rp_simulation *self)
{
    self->table_bytes = rp_allocate(self->job.plan.output_count, sizeof *self->table_bytes);
    for (int i = 0; i < self->job.plan.output_count; i++)
        has_shrunk(self, i);
}

rp_status rp_flush_rows(rp_simulation *self, bool at_once)
{
    if (at_once || rp_row_buffer_is_due(self->run.row_buffer))
        rp_row_buffer_flush(self->run.row_buffer, self->run.log, &self->run.error);
    return rp_agree(self);
}

/* A table is measured before and after, since the user may also remove it while its row is being made. */
static rp_status write_output(rp_simulation *self, int index)
{
    const rp_output *output = &self->job.plan.outputs[index];
    if (output->is_derived && !output->is_companion && rp_flush_rows(self, true) != RP_OK)
        return RP_FAILED;
    const bool was_lost = has_shrunk(self, index);
    RP_TRY(self->job.mode->write(self->state, index));
    if (has_shrunk(self, index) || was_lost)
        fprintf(self->run.log,
                "Note: %s starts anew at step %lld, since it was removed or cut short during the run.\n",
                output->path, (long long)self->run.step);
    return output->buffers_rows && !output->is_companion ? rp_flush_rows(self, false) : RP_OK;
}

/* A checkpoint comes last, so that its existence shows that all output up to its step has been written. */
rp_status rp_write_due_outputs(rp_simulation *self)
{
    const rp_plan *plan = &self->job.plan;
    const rp_run *run = &self->run;
    const rp_continuation *from = &self->restart.from;
    const bool is_restored = from->path && run->step == from->step;
    rp_status status = RP_OK;
    self->wrote_files = false;
    for (int i = 0; i < plan->output_count && status == RP_OK; i++) {
        if (is_restored ? from->outputs[i].writes_first
                        : rp_output_is_due(plan, &plan->outputs[i], run->step, run->time)) {
            rp_run_stage(&self->run, RP_STAGE_OUTPUT);
            status = write_output(self, i);
            self->wrote_files = self->wrote_files || !plan->outputs[i].is_table;
        }
    }
    if (status != RP_OK || !rp_checkpoint_is_due(plan, run->step, run->time))
        return status;
    self->wrote_files = true;
    return rp_save(self, false);
}

rp_status rp_apply_decision(rp_simulation *self, rp_decision decision)
{
    if (decision.autosaves)
        return rp_save(self, true);
    const rp_status status = decision.saves ? rp_save(self, false) : RP_OK;
    if (status == RP_OK && decision.stop_reason[0]) {
        snprintf(self->report.stop_reason, sizeof self->report.stop_reason, "%s", decision.stop_reason);
        self->report.census = self->job.mode->census(self->state);
    }
    return status;
}

rp_result rp_simulation_checkpoint(rp_simulation *self)
{
    const rp_result result = rp_require_idle(self);
    if (result != RP_SUCCESS)
        return result;
    if (!self->state)
        return rp_refuse_call(self,
                              "the run had finished before it was resumed, so it has no state to save.");
    rp_enter_library(&self->caller);
    const bool has_succeeded = rp_begin_steps(self) == RP_OK && rp_save(self, false) == RP_OK;
    return rp_end_call(self, has_succeeded ? RP_OK : RP_FAILED);
}
