/* start.c: from a deck to the initial or the restored state, in folders that belong to the run. */
#include "simulation.h"

#include "rapidity/access.h"

/* Ranks may read different things: a file system that is not shared, or a deck that is being edited. The
 * lowest rank that refuses the deck prints its errors. */
static rp_status accept_deck(rp_simulation *self)
{
    const rp_job *job = &self->job;
    const int rank = self->comm.rank, ranks_from_here = self->comm.size - rank;
    double ranks_from_refusal = rp_deck_error_count(job->deck) == 0 ? 0 : ranks_from_here;
    rp_comm_max_reals(&self->comm, &ranks_from_refusal, 1);
    if (ranks_from_refusal == ranks_from_here) {
        if (rank > 0)
            fprintf(job->errors, "rapidity: error: rank 0 accepts the deck, but rank %d does not:\n", rank);
        rp_job_print_errors(job);
    }
    if (ranks_from_refusal > 0)
        return RP_BAD_INPUT;
    rp_error *error = &self->run.error;
    uint64_t fingerprint = rp_job_fingerprint(job);
    rp_comm_broadcast(&self->comm, &fingerprint, sizeof fingerprint);
    if (fingerprint != rp_job_fingerprint(job))
        rp_fail(error, RP_BAD_INPUT, "rank %d and rank 0 read different decks from %s.", rank,
                job->options.deck_path);
    rp_backend_check_ranks(&self->comm, job->backend, error);
    if (rank == 0 && rp_paths_check(&job->plan, error) == RP_OK)
        rp_backup_check_inputs(job, error);
    return rp_agree(self);
}

/* Chooses between step 0 and a checkpoint, and then lets the mode judge the deck. */
static rp_status choose_start(rp_simulation *self)
{
    const rp_restart *restart = &self->restart;
    int64_t threads = self->comm.threads;
    rp_comm_sum_integers(&self->comm, &threads, 1);
    self->job.machine = (rp_machine){self->comm.size, (int)(threads / self->comm.size), false};
    RP_TRY(rp_restart_choose(&self->restart, &self->job, &self->comm, false, &self->run.error));
    self->report.lineage = restart->lineage;
    self->report.settings_sum = rp_settings_checksum(self->job.settings);
    self->report.request = rp_request_of(&self->job);
    self->report.first_step = restart->from.step;
    self->report.initial_particles = restart->initial_particles;
    if (restart->from.path)
        rp_report_checkpoint(&self->report, restart->from.path, restart->from.step);
    if (restart->is_finished && rp_is_root(self))
        rp_restart_log(restart, &self->job);
    rp_status status = rp_is_root(self) && !restart->is_finished ? rp_job_judge(&self->job) : RP_OK;
    rp_comm_broadcast(&self->comm, &status, sizeof status);
    return status;
}

void rp_update_stop_time(rp_simulation *self)
{
    if (self->job.plan.ends_by_itself)
        self->job.plan.stop_time = self->job.mode->end_time(self->state);
}

static rp_status open_device(rp_simulation *self)
{
    rp_error remark = {0};
    RP_TRY(rp_backend_open(&self->run, self->job.backend, &remark));
    self->job.machine.has_gpus = !self->run.device->is_host;
    rp_job_pace(&self->job, self->restart.from.step, self->restart.time);
    rp_run_stage(&self->run, RP_STAGE_START_UP);
    rp_log_machine(&self->run);
    if (rp_is_root(self)) {
        if (remark.status != RP_OK)
            fprintf(self->run.log, "Note: %s\n", remark.message);
        rp_log_plan(&self->job);
        rp_restart_log(&self->restart, &self->job);
        fflush(self->run.log);
    }
    return RP_OK;
}

static rp_status build_state(rp_simulation *self)
{
    const rp_mode *mode = self->job.mode;
    const bool restarts = self->restart.from.path != NULL;
    RP_TRY(restarts ? rp_restart_restore(&self->restart, &self->job, &self->run, &self->state)
                    : mode->create(self->job.config, &self->run, &self->state));
    rp_update_stop_time(self);
    self->report.census = mode->census(self->state);
    if (!restarts)
        self->report.initial_particles = self->report.census.particles;
    if (rp_is_root(self)) {
        rp_log_census(&self->report.census, self->comm.size, self->run.log);
        rp_deck_print_notes(self->job.deck, self->run.log);
    }
    return RP_OK;
}

static rp_status take_over_folders(rp_simulation *self)
{
    const rp_plan *plan = &self->job.plan;
    rp_error *error = &self->run.error;
    if (rp_is_root(self))
        rp_paths_lock(plan, &self->lock, error);
    RP_TRY(rp_agree(self));
    self->phase = RP_LOCKED;
    rp_paths_check_shared(plan, self->comm.rank, error);
    RP_TRY(rp_agree(self));
    if (rp_is_root(self) && rp_back_up_results(&self->job, &self->lock, &self->restart.from, error) == RP_OK)
        rp_status_begin(&self->report, error);
    fflush(self->run.log);
    if (rp_agree(self) == RP_OK)
        self->phase = RP_WRITING;
    return error->status;
}

static bool is_interrupted(void *client)
{
    rp_simulation *self = client;
    return rp_monitor_peek(&self->monitor);
}

static void call_client(void *client, int point)
{
    rp_run_callbacks(client, point == RP_POINT_BEFORE_PUSH ? RP_BEFORE_PUSH : RP_BEFORE_SOLVE);
}

rp_status rp_start_run(rp_simulation *self)
{
    rp_job_complete(&self->job);
    if (self->job.backend.gpu_aware_mpi != RP_GPU_AWARE_AUTO)
        self->comm.reads_gpu_memory = self->job.backend.gpu_aware_mpi == RP_GPU_AWARE_ON;
    self->comm.files = self->job.batch.files;
    self->run.memory_check = self->job.batch.memory_check;
    self->run.is_interrupted = is_interrupted;
    self->run.call_client = call_client;
    RP_TRY(accept_deck(self));
    RP_TRY(choose_start(self));
    if (self->restart.is_finished) {
        if (self->restart.postprocesses && rp_is_root(self))
            rp_postprocess(&self->job, &self->run.error);
        return rp_agree(self);
    }
    self->phase = RP_BUILDING;
    RP_TRY(open_device(self));
    RP_TRY(build_state(self));
    return take_over_folders(self);
}
