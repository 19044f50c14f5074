/* simulation.c: opening, starting and destroying a simulation, and the results of public functions. */
#include "simulation.h"

#include "rapidity/dying.h"
#include "rapidity/mpi_comm.h"
#include "rapidity/table.h"
#include "rapidity/text.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)RP_SUCCESS == RP_OK && (int)RP_RUN_FAILED == RP_FAILED && (int)RP_REFUSED == RP_BAD_INPUT,
               "A status is returned as a result.");

enum { LONGEST_FOLDER = 1000 };

rp_result rp_refuse_call(rp_simulation *self, const char *format, ...)
{
    if (!self)
        return RP_REFUSED;
    char message[sizeof(rp_error)];
    RP_PRINT_ARGUMENTS(message, format);
    free(self->error_text);
    self->error_text = rp_format("%s", message);
    return RP_REFUSED;
}

/* The deck's errors come first. One rank may have found them alone, and then the others get their start. */
static void describe_failure(rp_simulation *self)
{
    RP_SCOPED char *of_deck = self->job.deck ? rp_deck_errors(self->job.deck) : rp_format("%s", "");
    rp_error shared = {0};
    if (of_deck[0])
        rp_fail(&shared, RP_BAD_INPUT, "%s", of_deck);
    const bool is_shared = self->comm.mpi && rp_comm_agree(&self->comm, &shared) != RP_OK && !of_deck[0];
    free(self->error_text);
    self->error_text = rp_format("%s%s", is_shared ? shared.message : of_deck, self->run.error.message);
    char *last = strrchr(self->error_text, '\n');
    if (last && !last[1])
        *last = '\0';
}

rp_result rp_end_call(rp_simulation *self, rp_status status)
{
    self->status = status;
    if (status != RP_OK)
        describe_failure(self);
    rp_leave_library(&self->caller);
    return (rp_result)status;
}

rp_result rp_require_running(rp_simulation *self)
{
    if (!self || !self->is_started)
        return rp_refuse_call(self, "the simulation has not been started.");
    if (self->status != RP_OK)
        return (rp_result)self->status;
    return self->is_finished ? rp_refuse_call(self, "the simulation has been finished.") : RP_SUCCESS;
}

rp_result rp_require_idle(rp_simulation *self)
{
    if (self && self->running_hook != RP_HOOK_COUNT)
        return rp_refuse_call(self, "a callback cannot step, checkpoint or finish its own simulation.");
    return rp_require_running(self);
}

/* Returns what is wrong with the options, or NULL. */
static const char *fault_of(const rp_options *options)
{
    if (!options->deck_text && !options->deck_path)
        return "no deck is given. Set deck_text or deck_path in rp_options";
    if (options->override_count < 0 || (options->override_count > 0 && !options->overrides))
        return "override_count in rp_options does not count its overrides";
    for (int i = 0; i < options->override_count; i++)
        if (!options->overrides[i])
            return "one of the overrides in rp_options is NULL";
    if (options->folder && (strlen(options->folder) > LONGEST_FOLDER || strchr(options->folder, '\n')))
        return "the folder in rp_options must be one line of at most 1000 characters";
    return NULL;
}

rp_simulation *rp_simulation_open(const rp_options *options)
{
    rp_simulation *self = rp_allocate(1, sizeof *self);
    self->caller = rp_caller_create();
    rp_enter_library(&self->caller);
    self->running_hook = RP_HOOK_COUNT;
    self->monitor = (rp_monitor){.comm = &self->comm,
                                 .job = &self->job,
                                 .census = &self->report.census,
                                 .began = rp_now(),
                                 .stride = 1};
    self->report = (rp_report){.run = &self->run, .plan = &self->job.plan, .checkpoint_step = -1};
    self->run = (rp_run){.comm = &self->comm, .client = self};
    rp_timers_switch(&self->run.timers, RP_STAGE_START_UP);
    clock_gettime(CLOCK_REALTIME, &self->opened);

    rp_options given = options ? *options : (rp_options){0};
    self->nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!self->nowhere)
        rp_out_of_memory(BUFSIZ);
    self->run.log = self->job.log = given.log = given.log ? given.log : self->nowhere;
    self->job.errors = given.errors = given.errors ? given.errors : self->nowhere;
    if (fault_of(&given))
        rp_fail(&self->run.error, RP_BAD_INPUT, "%s.", fault_of(&given));
    else
        self->job = rp_job_begin(&given);
    rp_leave_library(&self->caller);
    return self;
}

/* Enters the library for one of the three functions that may follow rp_simulation_open. */
static bool enter_once(rp_simulation *self)
{
    if (!self || self->is_started) {
        rp_refuse_call(self, "the simulation has been started already. Open another one.");
        return false;
    }
    self->is_started = true;
    rp_caller_fix_threads(&self->caller);
    rp_enter_library(&self->caller);
    return true;
}

rp_result rp_simulation_start(rp_simulation *self, MPI_Comm comm)
{
    if (!enter_once(self))
        return RP_REFUSED;
    const char *fault = rp_mpi_comm_fault(comm);
    if (fault)
        return rp_end_call(self, rp_fail(&self->run.error, RP_BAD_INPUT, "%s.", fault));
    self->comm = rp_comm_create(comm);
    return rp_end_call(self, rp_agree(self) == RP_OK ? rp_start_run(self) : self->run.error.status);
}

rp_result rp_simulation_create(MPI_Comm comm, const rp_options *options, rp_simulation **simulation)
{
    if (!simulation)
        return RP_REFUSED;
    *simulation = rp_simulation_open(options);
    return rp_simulation_start(*simulation, comm);
}

/* Ends a call after which the simulation has nothing left to do. */
static rp_result end_without_run(rp_simulation *self, rp_status status)
{
    rp_log_error(&self->job, &self->run.error);
    self->is_finished = true;
    return rp_end_call(self, status);
}

rp_result rp_simulation_check(rp_simulation *self, int ranks, int threads)
{
    if (ranks < 1 || threads < 1)
        return rp_refuse_call(self, "a run needs at least one rank and one thread, not %d and %d.", ranks,
                              threads);
    if (!enter_once(self))
        return RP_REFUSED;
    rp_error *error = &self->run.error;
    return end_without_run(self,
                           self->job.deck ? rp_check_job(&self->job, ranks, threads, error) : error->status);
}

rp_result rp_simulation_postprocess(rp_simulation *self)
{
    if (!enter_once(self))
        return RP_REFUSED;
    rp_job *job = &self->job;
    if (!job->deck)
        return end_without_run(self, self->run.error.status);
    job->options.resumes = true;
    rp_job_complete(job);
    return end_without_run(self, rp_job_print_errors(job) == RP_OK ? rp_postprocess(job, &self->run.error)
                                                                   : RP_BAD_INPUT);
}

void rp_simulation_destroy(rp_simulation *self)
{
    if (!self)
        return;
    if (self->is_started)
        rp_simulation_finish(self);
    if (self->running_hook != RP_HOOK_COUNT) /* the step that called the callback still needs it */
        return;
    rp_drop_views(self);
    if (self->state)
        self->job.mode->destroy(self->state);
    rp_spool_destroy(self->run.spool);
    rp_row_buffer_destroy(self->run.row_buffer);
    if (self->run.device)
        self->run.device->destroy(self->run.device);
    rp_restart_release(&self->restart);
    rp_job_release(&self->job);
    rp_comm_release(&self->comm);
    rp_caller_release(&self->caller);
    fclose(self->nowhere);
    free(self->output_sizes);
    free(self->table_bytes);
    free(self->report.request);
    free(self->callbacks);
    free(self->error_text);
    free(self);
}

const char *rp_simulation_error(const rp_simulation *self)
{
    if (!self)
        return "the simulation is NULL.";
    return self->error_text ? self->error_text : "";
}

uint64_t rp_simulation_signals(const rp_simulation *self)
{
    return self ? self->job.batch.stop_signals | self->job.batch.checkpoint_signals : 0;
}

void rp_simulation_select_gpu(const rp_simulation *self)
{
    const rp_backend_config *config = self && self->job.deck ? &self->job.backend : NULL;
    if (config && config->choice != RP_BACKEND_CPU && config->launch.local_rank >= 0)
        rp_cuda_select(config->launch.local_rank);
}

void rp_set_fatal_handler(void (*handler)(const char *message))
{
    rp_on_die(handler);
}

const char *rp_version(void)
{
    return RP_VERSION;
}
