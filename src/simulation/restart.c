/* restart.c: choosing a checkpoint, comparing the deck with it, and restoring the state. */
#include "results.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_SHOWN_VALUE = 80, MOST_SHOWN_KEYS = 20 };

/* Collective. Returns rank 0's text, which may be NULL, on every rank. The other ranks pass NULL. */
static char *share_text(const rp_comm *comm, char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    rp_comm_broadcast(comm, &size, sizeof size);
    if (comm->rank > 0 && size > 0)
        text = rp_allocate((int64_t)size, 1);
    rp_comm_broadcast(comm, text, size);
    return text;
}

/* Opens the newest checkpoint that is undamaged, and returns whether there was any to try. The status may
 * name a checkpoint that the deck's series no longer cover. */
static bool open_newest(rp_restart *restart, const rp_job *job, const rp_comm *comm,
                        const rp_past_status *past, bool skips_rows, rp_error *error)
{
    RP_SCOPED_SAVED_LIST list = comm->rank == 0 ? rp_series_find(job, error) : (rp_saved_list){0};
    if (comm->rank == 0 && past->checkpoint[0])
        rp_saved_add(&list, past->checkpoint, past->checkpoint_step);
    const char *named = job->batch.restart;
    if (comm->rank == 0 && named && rp_checkpoint_step(named) >= 0)
        rp_saved_add(&list, named, rp_checkpoint_step(named));
    int64_t tried = 0;
    const bool is_listed = rp_comm_agree(comm, error) == RP_OK;
    for (; is_listed && !restart->checkpoint; tried++) {
        free(restart->from.path);
        restart->from.path =
            share_text(comm, tried < list.count ? rp_format("%s", list.items[tried].path) : NULL);
        if (!restart->from.path)
            break;
        rp_error problem = {0};
        restart->checkpoint = rp_checkpoint_open(comm, restart->from.path, skips_rows, &problem);
        if (!restart->checkpoint && comm->rank == 0)
            fprintf(job->log, "Note: %s Passing over it.\n", problem.message);
    }
    return tried > 0;
}

/* A function's value is its code, which would tell a reader nothing. */
static bool is_readable(const rp_change *change, const char *value)
{
    return !strchr(change->key, '(') && strlen(value) <= LONGEST_SHOWN_VALUE;
}

static void refuse_change(rp_deck *deck, const rp_change *change, const char *path)
{
    const rp_key key = {.name = change->key};
    const char *before = change->before, *now = change->now;
    if (!before)
        rp_deck_refuse(deck, &key, NULL, "did not act in the run that wrote %s; a restart cannot add it",
                       path);
    else if (!now)
        rp_deck_refuse(deck, &key, NULL, "acted in the run that wrote %s; a restart cannot drop it", path);
    else if (is_readable(change, before) && is_readable(change, now))
        rp_deck_refuse(deck, &key, NULL,
                       "is %s, but was %s in the run that wrote %s; a restart cannot change it", now, before,
                       path);
    else
        rp_deck_refuse(deck, &key, NULL,
                       "differs from that of the run that wrote %s, itself or through a constant; a restart "
                       "cannot change it",
                       path);
}

/* If the key is one of the output's, returns its part after the prefix; or else NULL. */
static const char *part_after_prefix(const char *key, const rp_output *output)
{
    const size_t length = strcspn(key, ".");
    const bool is_own = length == strlen(output->name) && strncmp(key, output->name, length) == 0;
    const bool is_shared = output->is_table && strncmp(key, "reduced_diags.", length + 1) == 0;
    return key[length] && (is_own || is_shared) ? key + length + 1 : NULL;
}

/* Whether a change of this key would spoil the files that the earlier run has begun to gather. */
static bool spoils_gathering(const rp_restart *restart, const rp_plan *plan, const char *key)
{
    static const char *const harmless[] = {"num_snapshots_lab",  "file_prefix", "file_min_digits",
                                           "dump_last_timestep", "format",      "openpmd_backend",
                                           "openpmd_encoding"};
    for (const rp_output *output = plan->outputs; output < plan->outputs + plan->output_count; output++) {
        const char *part = output->finishing_steps ? part_after_prefix(key, output) : NULL;
        bool spoils = part != NULL;
        for (int i = 0; part && i < RP_LENGTH(harmless); i++)
            spoils = spoils && strcmp(part, harmless[i]) != 0;
        for (int i = 0; spoils && i < restart->change_count; i++) {
            const char *other = part_after_prefix(restart->changes[i].key, output);
            spoils = !(other && strcmp(other, "diag_type") == 0);
        }
        if (spoils)
            return true;
    }
    return false;
}

static void judge_deck(rp_restart *restart, rp_job *job, const rp_comm *comm, rp_error *error)
{
    const rp_checkpoint_header *header = rp_checkpoint_header_of(restart->checkpoint);
    const char *path = restart->from.path;
    rp_job_keep_defaults(job, header->settings);
    if (job->settings)
        restart->changes =
            rp_settings_changes(job->deck, header->settings, job->settings, &restart->change_count);
    for (int i = 0; i < restart->change_count; i++)
        if (rp_inputs_changed_key(&restart->changes[i]))
            rp_deck_refuse(job->deck, &(rp_key){.name = rp_inputs_changed_key(&restart->changes[i])}, NULL,
                           "its file has changed since the run that wrote %s; a restart needs the same",
                           path);
        else if ((restart->changes[i].is_fixed && !rp_job_key(job, restart->changes[i].key).may_be_retuned) ||
                 spoils_gathering(restart, &job->plan, restart->changes[i].key))
            refuse_change(job->deck, &restart->changes[i], path);
    rp_job_pace(job, header->step, header->time);
    rp_plan *plan = &job->plan;
    const double offset = header->time - (double)header->step * plan->dt;
    if (!job->mode->pace && fabs(offset) > 1e-6 * header->time) /* a smaller one is only round-off */
        plan->time_offset = offset;
    if (plan->ends_by_itself) /* only the restored state tells when the run ends */
        plan->stop_time = fmax(plan->stop_time, header->time + plan->dt);
    if (rp_deck_error_count(job->deck) > 0) {
        if (comm->rank == 0)
            rp_job_print_errors(job);
        rp_fail(
            error, RP_BAD_INPUT,
            "the deck contradicts the checkpoint %s. A restart may change the run's length, its output and "
            "its back end.",
            path);
    } else if (job->mode->pace && header->step > plan->max_step) {
        rp_fail(error, RP_BAD_INPUT, "the deck asks for fewer %s than the %.0f of the checkpoint %s.",
                rp_time_unit(plan), header->time, path);
    } else if (header->step > 0 && rp_plan_ends(plan, header->step - 1, header->time - plan->dt)) {
        rp_fail(error, RP_BAD_INPUT, "%s ends the run at step %lld, before the checkpoint %s of step %lld.",
                header->step > plan->max_step ? "max_step" : "stop_time", (long long)rp_plan_steps(plan),
                path, (long long)header->step);
    }
}

/* Whether a table's key may change, with old and new rows in one file, and with sums over time going on. */
static bool keeps_meaning(const char *part)
{
    return strcmp(part, "intervals") == 0 || strcmp(part, "precision") == 0 || strcmp(part, "path") == 0 ||
           strcmp(part, "extension") == 0;
}

static rp_continued_output continue_output(const rp_restart *restart, const rp_job *job,
                                           const rp_output *output, rp_error *error)
{
    const rp_checkpoint_header *header = rp_checkpoint_header_of(restart->checkpoint);
    rp_continued_output continued = {0};
    for (int i = 0; i < restart->change_count; i++) {
        const char *part = part_after_prefix(restart->changes[i].key, output);
        continued.is_changed = continued.is_changed || part;
        continued.is_redefined =
            continued.is_redefined ||
            (part && output->is_table && !output->is_defined_by_path && !keeps_meaning(part));
    }
    const rp_output_offset entry = rp_offsets_look_up(header->outputs, &job->plan, output, error);
    const bool goes_on = entry.is_intact && !continued.is_redefined && !restart->from.is_other_run;
    continued.kept_bytes = goes_on ? entry.bytes : 0;
    continued.starts_anew = entry.bytes > 0 && !goes_on;
    if (output->is_rewritten && output->at_end)
        return (rp_continued_output){.writes_first = rp_plan_ends(&job->plan, header->step, header->time)};
    if (job->batch.writes_on_restart)
        continued.writes_first = rp_output_is_due(&job->plan, output, header->step, header->time) &&
                                 !(output->is_table && goes_on && entry.was_written);
    else /* unfinished gathered files have been moved aside, and are written again */
        continued.writes_first = output->at_end && (!entry.was_written || output->finishing_steps) &&
                                 rp_plan_ends(&job->plan, header->step, header->time);
    return continued;
}

static void plan_continuation(rp_restart *restart, const rp_job *job, const rp_comm *comm,
                              const rp_past_status *past, rp_error *error)
{
    const rp_checkpoint_header *header = rp_checkpoint_header_of(restart->checkpoint);
    const rp_plan *plan = &job->plan;
    restart->lineage = header->lineage;
    restart->initial_particles = header->initial_particles;
    restart->time = header->time;
    rp_continuation *from = &restart->from;
    from->step = header->step;
    from->is_other_run = past->exists && past->lineage != header->lineage;
    from->is_shorter = rp_plan_steps(plan) < rp_max(header->planned_steps, past->steps);
    from->outputs = rp_allocate(plan->output_count, sizeof *from->outputs);
    for (int i = 0; i < plan->output_count && comm->rank == 0; i++)
        from->outputs[i] = continue_output(restart, job, &plan->outputs[i], error);
    rp_comm_broadcast(comm, from->outputs, (size_t)plan->output_count * sizeof *from->outputs);
}

/* Collective. Rank 0 finds out whether the run in this folder has finished already. */
static void find_work_left(rp_restart *restart, rp_job *job, const rp_comm *comm, const rp_past_status *past,
                           rp_error *error)
{
    rp_job_pace(job, past->step, past->time);
    rp_work_left left = job->options.resumes && comm->rank == 0
                            ? rp_find_work_left(job, past, restart->lineage, error)
                            : RP_STEPS_LEFT;
    rp_comm_broadcast(comm, &left, sizeof left);
    restart->is_finished = rp_comm_agree(comm, error) == RP_OK && left != RP_STEPS_LEFT;
    restart->postprocesses = restart->is_finished && left == RP_POSTPROCESSING_LEFT;
}

static rp_status choose(rp_restart *restart, rp_job *job, const rp_comm *comm, bool skips_rows,
                        rp_error *error)
{
    restart->lineage = rp_settings_checksum(job->settings);
    const bool starts_afresh = !job->options.resumes && !job->batch.restart;
    if (!(starts_afresh && skips_rows) && rp_inputs_measure(job, comm, error) != RP_OK)
        return error->status;
    if (starts_afresh)
        return RP_OK;
    rp_past_status past = comm->rank == 0 ? rp_status_read(&job->plan, error) : (rp_past_status){0};
    RP_TRY(rp_comm_agree(comm, error));
    rp_comm_broadcast(comm, &past, sizeof past);
    find_work_left(restart, job, comm, &past, error);
    if (restart->is_finished || error->status != RP_OK)
        return error->status;
    if (job->options.resumes && open_newest(restart, job, comm, &past, skips_rows, error)) {
        if (!restart->checkpoint)
            rp_fail(error, RP_BAD_INPUT,
                    "checkpoints were written, but none of them can be used. To start again, leave out "
                    "--resume.");
    } else if (job->batch.restart) {
        restart->from.path = rp_format("%s", job->batch.restart);
        rp_error problem = {0};
        restart->checkpoint = rp_checkpoint_open(comm, restart->from.path, skips_rows, &problem);
        if (!restart->checkpoint)
            rp_fail(error, RP_BAD_INPUT, "%s: %s",
                    rp_deck_where(job->deck, &(rp_key){.name = "amr.restart"}, NULL), problem.message);
    }
    if (restart->checkpoint)
        judge_deck(restart, job, comm, error);
    if (rp_comm_agree(comm, error) == RP_OK && restart->checkpoint) {
        plan_continuation(restart, job, comm, &past, error);
        /* The deck may differ from the first one in the last bits of a number. */
        find_work_left(restart, job, comm, &past, error);
    }
    return rp_comm_agree(comm, error);
}

/* Nothing has been written yet, so a file that cannot be read is bad input. */
rp_status rp_restart_choose(rp_restart *restart, rp_job *job, const rp_comm *comm, bool skips_rows,
                            rp_error *error)
{
    if (choose(restart, job, comm, skips_rows, error) != RP_OK)
        error->status = RP_BAD_INPUT;
    rp_job_pace(job, restart->from.step, restart->time);
    return error->status;
}

static void log_changes(const rp_restart *restart, const rp_job *job)
{
    int shown = 0;
    for (int i = 0; i < restart->change_count; i++)
        if (strcmp(restart->changes[i].key, "amr.restart") != 0 && shown++ < MOST_SHOWN_KEYS)
            fprintf(job->log, "%s %s", shown == 1 ? "Changed:  " : "", restart->changes[i].key);
    if (shown > MOST_SHOWN_KEYS)
        fprintf(job->log, " and %d more", shown - MOST_SHOWN_KEYS);
    if (shown > 0)
        fputc('\n', job->log);
    for (int i = 0; i < restart->change_count; i++)
        if (strcmp(restart->changes[i].key, "rapidity.patch_size") == 0 && !job->mode->lay_out)
            fputs(
                "Note: rapidity.patch_size has no effect, since a restart keeps the checkpoint's patches.\n",
                job->log);
}

void rp_restart_log(const rp_restart *restart, const rp_job *job)
{
    if (restart->postprocesses) {
        fputs("The run has finished already. The changed keys take no step, only its files.\n", job->log);
    } else if (restart->is_finished) {
        fputs("The run has finished already, so --resume has nothing to do.\n", job->log);
    } else if (restart->from.path) {
        fprintf(job->log, "Restart:   from %s, at step %lld\n", restart->from.path,
                (long long)restart->from.step);
        log_changes(restart, job);
        for (int i = 0; restart->from.outputs && i < job->plan.output_count; i++)
            if (restart->from.outputs[i].starts_anew &&
                !(job->plan.outputs[i].is_companion && restart->from.outputs[i - 1].starts_anew))
                fprintf(job->log, "Note: %s starts anew, since %s.\n", job->plan.outputs[i].path,
                        restart->from.outputs[i].is_redefined
                            ? "its keys have changed"
                            : "it does not hold the rows up to the checkpoint");
    } else if (job->options.resumes) {
        fputs("Restart:   from scratch, since no checkpoint has been written\n", job->log);
    }
}

/* An output's items are named KIND/OUTPUT, perhaps with further parts. */
static bool is_of_redefined_table(const rp_restart *restart, const rp_plan *plan, const char *item)
{
    const char *name = strchr(item, '/') ? strchr(item, '/') + 1 : "";
    const size_t length = strcspn(name, "/");
    for (int i = 0; i < plan->output_count; i++)
        if (strlen(plan->outputs[i].name) == length && strncmp(name, plan->outputs[i].name, length) == 0)
            return restart->from.outputs[i].is_redefined;
    return false;
}

/* Restores all items but the sums of a table whose keys have changed, which would mean nothing to the new
 * table. */
static rp_status restore_items(const rp_restart *restart, const rp_plan *plan, const rp_state *all,
                               rp_error *error)
{
    RP_SCOPED rp_shared_item *shared = rp_allocate(all->shared_count, sizeof *shared);
    RP_SCOPED rp_patch_item *patch_items = rp_allocate(all->patch_item_count, sizeof *patch_items);
    rp_state wanted = {.mesh = all->mesh, .shared = shared, .patch_items = patch_items};
    for (int i = 0; i < all->shared_count; i++)
        if (!all->shared[i].is_optional || !is_of_redefined_table(restart, plan, all->shared[i].name))
            shared[wanted.shared_count++] = all->shared[i];
    for (int i = 0; i < all->patch_item_count; i++)
        if (!all->patch_items[i].is_optional ||
            !is_of_redefined_table(restart, plan, all->patch_items[i].name))
            patch_items[wanted.patch_item_count++] = all->patch_items[i];
    return rp_checkpoint_restore(restart->checkpoint, &wanted, error);
}

rp_status rp_restart_restore(rp_restart *restart, const rp_job *job, rp_run *run, void **simulation)
{
    const rp_mode *mode = job->mode;
    run->step = restart->from.step;
    run->time = restart->time;
    rp_status status =
        mode->create_empty(job->config, run, rp_checkpoint_layout_of(restart->checkpoint), simulation);
    if (status == RP_OK)
        status = restore_items(restart, &job->plan, mode->state(*simulation), &run->error);
    if (status == RP_OK && mode->lay_out)
        status = mode->lay_out(*simulation);
    if (status == RP_OK && mode->lay_out)
        status = restore_items(restart, &job->plan, mode->state(*simulation), &run->error);
    rp_checkpoint_close(restart->checkpoint);
    restart->checkpoint = NULL;
    return status == RP_OK ? mode->resume(*simulation) : status;
}

void rp_restart_release(rp_restart *restart)
{
    rp_checkpoint_close(restart->checkpoint);
    free(restart->from.path);
    free(restart->from.outputs);
    *restart = (rp_restart){0};
}
