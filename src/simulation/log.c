/* log.c: what a run prints before and after its steps. */
#include "simulation.h"

#include <string.h>
#include <unistd.h>

enum { LISTED_RANKS = 16 };

typedef struct {
    char node[64];
    char device[sizeof((rp_device *)NULL)->description];
} placement;

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void log_gpu_map(const rp_run *run)
{
    FILE *log = run->log;
    const rp_comm *comm = run->comm;
    placement mine = {0};
    gethostname(mine.node, sizeof mine.node - 1);
    memcpy(mine.device, run->device->description, sizeof mine.device);
    RP_SCOPED placement *all = rp_allocate(comm->rank == 0 ? comm->size : 0, sizeof *all);
    rp_comm_gather(comm, &mine, sizeof mine, all);
    for (int rank = 0; comm->rank == 0 && rank < comm->size; rank++) {
        if (rank < LISTED_RANKS - 1 || rank == comm->size - 1)
            fprintf(log, "  rank %d on %s: %s\n", rank, all[rank].node, all[rank].device);
        else if (rank == LISTED_RANKS - 1)
            fprintf(log, "  ... %d more\n", comm->size - LISTED_RANKS);
    }
}

static void log_gpu_messages(const rp_comm *comm, FILE *log)
{
    const char *binding = rp_launcher_gpu_binding();
    if (!comm->reads_gpu_memory) {
        fprintf(log, "Messages:  through host memory, since %s\n",
                comm->is_gpu_aware ? "rapidity.gpu_aware_mpi = 0"
                                   : "MPI does not report that it is GPU-aware");
        return;
    }
    fprintf(
        log,
        "Messages:  straight from GPU memory%s; if the run crashes in MPI, set rapidity.gpu_aware_mpi = 0\n",
        comm->is_gpu_aware ? "" : ", though MPI does not report that it is GPU-aware");
    if (binding && comm->node_size > 1)
        fprintf(log,
                "Note: Slurm binds GPUs to tasks (%s), which can keep GPU-aware MPI from reaching the other "
                "GPUs of a node. If so, use --gpus-per-node with --gpu-bind=none.\n",
                binding);
}

/* Collective. */
static void log_gpu_sharing(const rp_run *run)
{
    FILE *log = run->log;
    int64_t sharing = rp_sum_on_gpu(run, 1.0) > 1.0;
    rp_comm_sum_integers(run->comm, &sharing, 1);
    if (sharing > 0 && run->comm->rank == 0)
        fprintf(log,
                "Note: %lld of the %d ranks share a GPU, and so its memory and its time. Start one rank for "
                "each GPU, and let it see either its own GPU or all of its node's.\n",
                (long long)sharing, run->comm->size);
}

void rp_log_machine(const rp_run *run)
{
    FILE *log = run->log;
    const rp_comm *comm = run->comm;
    double extremes[2] = {comm->threads, -comm->threads};
    rp_comm_max_reals(comm, extremes, 2);
    const int most = (int)extremes[0], fewest = (int)-extremes[1];
    if (comm->rank == 0) {
        fprintf(log, "Rapidity " RP_VERSION "\nBack end:  %s\nRanks:     %d, with ",
                run->device->is_host ? run->device->description : rp_backend_name(run->device), comm->size);
        if (fewest < most)
            fprintf(log, "%d to ", fewest);
        fprintf(log, "%d thread%s%s\n", most, plural(most), comm->size > 1 ? " each" : "");
    }
    if (run->device->is_host)
        return;
    log_gpu_map(run);
    if (comm->rank == 0 && comm->size > 1)
        log_gpu_messages(comm, log);
    log_gpu_sharing(run);
}

static void log_schedule(const rp_intervals *intervals, bool at_end, FILE *log)
{
    for (int i = 0; i < intervals->count; i++) {
        const struct rp_slice *slice = &intervals->slices[i];
        if (slice->period <= 0 || slice->start > slice->stop)
            continue;
        if (slice->start == slice->stop) {
            fprintf(log, ", at step %lld", (long long)slice->start);
            continue;
        }
        if (slice->period == 1)
            fprintf(log, ", every step");
        else
            fprintf(log, ", every %lld steps", (long long)slice->period);
        if (slice->start > 0)
            fprintf(log, " from %lld", (long long)slice->start);
        if (slice->stop < INT32_MAX)
            fprintf(log, " to %lld", (long long)slice->stop);
    }
    fputs(at_end ? ", at the end\n" : "\n", log);
}

void rp_log_plan(const rp_job *job)
{
    FILE *log = job->log;
    const rp_plan *plan = &job->plan;
    const int64_t steps = rp_plan_steps(plan);
    fprintf(log, "Deck:      %s\nModel:     %s, %s\n", job->options.deck_path, job->mode->name,
            plan->summary);
    /* If steps are batches of work, each holds a whole number of pieces, and dt is only their mean. */
    const double length = job->mode->pace ? round(plan->dt) : plan->dt;
    fprintf(log, "Steps:     %lld of %s%.6g %s, to %.6g %s\n", (long long)steps,
            length == plan->dt ? "" : "about ", length, rp_time_unit(plan),
            (double)steps * plan->dt + plan->time_offset, rp_time_unit(plan));
    for (int i = 0; i < plan->output_count; i++) {
        const rp_output *output = &plan->outputs[i];
        if (output->is_companion)
            continue;
        fprintf(log, "%-10s %s in %s", i == 0 ? "Output:" : "", output->name, output->path);
        int companions = 0;
        while (i + companions + 1 < plan->output_count && output[companions + 1].is_companion)
            companions++;
        if (companions > 0)
            fprintf(log, " and %d more", companions);
        if (output->finishing_steps) {
            fprintf(log, ", %lld snapshot%s\n", (long long)output->gathered_count,
                    plural(output->gathered_count));
            continue;
        }
        log_schedule(&output->intervals, output->at_end, log);
    }
    if (plan->output_count == 0)
        fputs("Output:    none\n", log);
    for (int i = 0; i < plan->checkpoint_count; i++) {
        const rp_checkpoint_series *series = &plan->checkpoints[i];
        fprintf(log, "%-10s checkpoints in %s*", i == 0 ? "Saves:" : "", series->prefix);
        log_schedule(&series->intervals, series->at_end, log);
    }
}

void rp_log_census(const rp_census *census, int ranks, FILE *log)
{
    if (census->patches == 0)
        return;
    const int64_t count = census->levels ? census->levels : census->particles;
    fprintf(log, "Size:      %lld cell%s in %lld patch%s, %lld %s%s\n", (long long)census->cells,
            plural(census->cells), (long long)census->patches, census->patches == 1 ? "" : "es",
            (long long)count, census->levels ? "level" : "particle", plural(count));
    if (census->patches < ranks)
        fprintf(
            log,
            "Note: %lld of the %d ranks will be idle for lack of patches. Set a smaller rapidity.patch_size, "
            "or use fewer ranks.\n",
            (long long)(ranks - census->patches), ranks);
}

static void log_cost(double seconds, double units, int width, FILE *log)
{
    if (units > 0.0)
        fprintf(log, "%*.3f", width, 1e9 * seconds / units);
    else
        fprintf(log, "%*s", width, "-");
}

static void log_stage(const rp_report *report, const char *name, double seconds, double total, bool per_step)
{
    FILE *log = report->run->log;
    fprintf(log, "%-20s%12.3f%8.1f%%", name, seconds, 100.0 * seconds / total);
    if (per_step) {
        log_cost(seconds, report->particle_steps, 19, log);
        log_cost(seconds, report->cell_steps, 15, log);
    }
    fputc('\n', log);
}

static bool is_step_stage(const char *name)
{
    return strcmp(name, RP_STAGE_START_UP) != 0 && strcmp(name, RP_STAGE_OUTPUT) != 0;
}

void rp_log_times(const rp_report *report)
{
    FILE *log = report->run->log;
    const rp_timers *timers = &report->run->timers;
    double total = 0.0, stepping = 0.0;
    for (int stage = 0; stage < timers->count; stage++) {
        total += timers->seconds[stage];
        stepping += is_step_stage(timers->names[stage]) ? timers->seconds[stage] : 0.0;
    }
    if (report->stop_reason[0])
        fprintf(log, "Stopped by %s", report->stop_reason);
    else
        fputs("Finished", log);
    fprintf(log, " at step %lld, time %.6g %s.", (long long)report->run->step, report->run->time,
            rp_time_unit(report->plan));
    if (report->stop_reason[0] && report->checkpoint[0])
        fprintf(log, " --resume goes on from %s.", report->checkpoint);
    fputc('\n', log);
    if (report->census.injected || report->census.absorbed)
        fprintf(log, "Particles: %lld initial + %lld injected = %lld live + %lld absorbed\n",
                (long long)report->initial_particles, (long long)report->census.injected,
                (long long)report->census.particles, (long long)report->census.absorbed);
    fprintf(log, "\n%-20s%12s%9s%19s%15s\n", "stage", "seconds", "share", "ns/particle-step", "ns/cell-step");
    for (int stage = 0; stage < timers->count; stage++)
        if (is_step_stage(timers->names[stage]))
            log_stage(report, timers->names[stage], timers->seconds[stage], total, true);
    log_stage(report, "all steps", stepping, total, true);
    for (int stage = 0; stage < timers->count; stage++)
        if (!is_step_stage(timers->names[stage]))
            log_stage(report, timers->names[stage], timers->seconds[stage], total, false);
    log_stage(report, "total", total, total, false);
}

void rp_log_error(const rp_job *job, const rp_error *error)
{
    fflush(job->log);
    if (error->status != RP_OK)
        fprintf(job->errors, "rapidity: error: %s\n", error->message);
}
