/* callbacks.c: the caller's functions at the hooks of a step. They belong to the simulation and not to the
 * mode's state, so they outlive a load balance. */
#include "simulation.h"

static const char *const hook_names[RP_HOOK_COUNT] = {"RP_BEFORE_STEP", "RP_BEFORE_PUSH", "RP_BEFORE_SOLVE",
                                                      "RP_AFTER_STEP", "RP_AFTER_OUTPUT"};

rp_result rp_simulation_add_callback(rp_simulation *self, rp_hook hook, rp_callback *callback, void *context)
{
    const rp_result result = rp_require_running(self);
    if (result != RP_SUCCESS)
        return result;
    if (!callback || (unsigned)hook >= RP_HOOK_COUNT)
        return rp_refuse_call(self, "a callback needs a function and one of the hooks of rp_hook.");
    if ((hook == RP_BEFORE_PUSH || hook == RP_BEFORE_SOLVE) && !self->job.mode->access)
        return rp_refuse_call(self, "a step of the %s mode has no %s.", self->job.mode->name,
                              hook_names[hook]);
    self->callbacks = rp_reallocate(self->callbacks, self->callback_count + 1, sizeof *self->callbacks);
    self->callbacks[self->callback_count++] = (rp_hooked_callback){hook, callback, context};
    return RP_SUCCESS;
}

static void call(rp_simulation *self, rp_hooked_callback callback)
{
    self->running_hook = callback.hook;
    rp_leave_library(&self->caller);
    const int outcome = callback.function(self, callback.context);
    rp_enter_library(&self->caller);
    self->running_hook = RP_HOOK_COUNT;
    rp_drop_views(self);
    if (outcome != 0)
        rp_fail(&self->run.error, RP_FAILED, "step %lld: a callback at %s returned %d on rank %d.",
                (long long)self->run.step, hook_names[callback.hook], outcome, self->comm.rank);
}

/* The ranks agree around each callback. A callback may be collective, so all ranks call it or none does. */
rp_status rp_run_callbacks(rp_simulation *self, rp_hook hook)
{
    const bool is_within_step = hook == RP_BEFORE_PUSH || hook == RP_BEFORE_SOLVE;
    for (int i = 0; i < self->callback_count; i++) {
        if (self->callbacks[i].hook != hook)
            continue;
        if (is_within_step && rp_agree(self) != RP_OK)
            return RP_FAILED;
        rp_run_stage(&self->run, "callbacks");
        call(self, self->callbacks[i]);
        if (rp_agree(self) != RP_OK)
            return RP_FAILED;
    }
    return RP_OK;
}
