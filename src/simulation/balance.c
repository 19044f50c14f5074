/* balance.c: deciding when patches should change rank, and building the simulation anew around them. */
#include "simulation.h"

#include "rapidity/parallel.h"
#include "rapidity/relocation.h"

#include <string.h>

enum { INTERVALS, THRESHOLD };
static const rp_key keys[] = {
    [INTERVALS] = {"algo.load_balance_intervals", RP_KEY_INTERVALS, .default_value = "16",
                   .help = "The steps after which the ranks compare their work; 0 for never."},
    [THRESHOLD] = {"algo.load_balance_efficiency_ratio_threshold", RP_KEY_REAL, .default_value = "1.1",
                   .help = "Patches move if that speeds the steps up by this factor and repays the move. A "
                           "value between 0 and 1 always moves them, and 0 or less never does."},
};
const rp_key_table rp_balance_keys = {.title = "Load balance",
                                      .keys = keys,
                                      .count = RP_LENGTH(keys),
                                      .may_change = true,
                                      .is_procedural = true};

/* A move takes about as long as this many steps. A GPU's state passes through the host. */
static const double host_move_steps = 8.0, gpu_move_steps = 200.0;
/* A patch in memory takes about this many times the bytes that it takes in a checkpoint. */
static const double host_overhead = 2.0, gpu_overhead = 3.0;

rp_balance_config rp_balance_read(rp_deck *deck)
{
    return (rp_balance_config){rp_deck_intervals(deck, &keys[INTERVALS], NULL),
                               rp_deck_real(deck, &keys[THRESHOLD], NULL)};
}

/* An imbalance may pass by itself. So patches move only once the imbalance has cost as many steps as the move
 * will, and only if enough steps are left to repay the move. */
static bool is_worth_moving(rp_simulation *self, double speed_up, int64_t steps)
{
    const double threshold = self->job.balance.threshold;
    if (speed_up <= threshold) {
        self->lost_steps = 0.0;
        return false;
    }
    const double cost = self->run.device->is_host ? host_move_steps : gpu_move_steps;
    const double saved_per_step = 1.0 - 1.0 / speed_up;
    const double steps_left = (double)(rp_plan_steps(&self->job.plan) - self->run.step);
    self->lost_steps += saved_per_step * (double)steps;
    return threshold < 1.0 || (self->lost_steps >= cost && saved_per_step * steps_left >= cost);
}

/* Collective. Shares of equal work may need unequal memory, and a move that runs out of memory ends the
 * run. */
static bool fits_in_memory(const rp_run *run, const rp_mesh *mesh, const rp_saved_layout *layout)
{
    double now = 0.0, then = 0.0;
    for (int64_t patch = 0; patch < layout->patch_count; patch++) {
        now += mesh->owner[patch] == mesh->rank ? layout->bytes[patch] : 0.0;
        then += layout->owner[patch] == mesh->rank ? layout->bytes[patch] : 0.0;
    }
    const bool is_host = run->device->is_host;
    const double grown = is_host ? host_overhead : 1.0, held = is_host ? host_overhead * now : 0.0;
    const double needed = grown * fmax(now, then);
    const double needed_on_node = rp_comm_sum_on_node(run->comm, is_host ? grown * then : needed);
    const double held_on_node = rp_comm_sum_on_node(run->comm, held);
    const double gpu_growth = is_host ? 0.0 : rp_sum_on_gpu(run, gpu_overhead * fmax(0.0, then - now));
    int64_t refusals = needed > fmax(held, rp_process_memory()) ||
                       needed_on_node > fmax(held_on_node, rp_node_memory()) ||
                       gpu_growth > (double)run->device->free_bytes(run->device);
    rp_comm_sum_integers(run->comm, &refusals, 1);
    return refusals == 0;
}

static rp_status move_patches(rp_simulation *self, const rp_state *state, const rp_saved_layout *layout)
{
    const rp_mode *mode = self->job.mode;
    rp_run *run = &self->run;
    rp_relocation *relocation = rp_relocation_start(run->comm, state, layout->owner);
    mode->destroy(self->state);
    const bool is_built = mode->create_empty(self->job.config, run, layout, &self->state) == RP_OK;
    if (!rp_relocation_finish(relocation, is_built ? mode->state(self->state) : NULL))
        rp_fail(&run->error, RP_FAILED,
                "step %lld: a patch could not be restored on its new rank. That is a defect of Rapidity; set "
                "algo.load_balance_intervals = 0 to get round it.",
                (long long)run->step);
    return rp_agree(self) == RP_OK ? mode->resume(self->state) : RP_FAILED;
}

static rp_status move_if_it_fits(rp_simulation *self, const double *work, const int *owner)
{
    const rp_state *state = self->job.mode->state(self->state);
    const rp_mesh *mesh = state->mesh;
    RP_SCOPED double *own_bytes = rp_allocate(mesh->patch_count, sizeof *own_bytes);
    for (int patch = 0; patch < mesh->patch_count; patch++)
        own_bytes[patch] = rp_patch_bytes(state, patch);
    RP_SCOPED double *bytes = rp_of_all_patches(&self->comm, mesh, own_bytes);
    rp_saved_layout layout = {
        .patch_count = rp_patch_count(&mesh->grid), .work = work, .bytes = bytes, .owner = owner};
    memcpy(layout.patch_size, mesh->grid.patch_size, sizeof layout.patch_size);
    return fits_in_memory(&self->run, mesh, &layout) ? move_patches(self, state, &layout) : RP_OK;
}

rp_status rp_balance(rp_simulation *self)
{
    const rp_job *job = &self->job;
    rp_run *run = &self->run;
    const int ranks = run->comm->size;
    if (ranks == 1 || !job->mode->work || job->balance.threshold <= 0.0 ||
        !rp_intervals_contain(&job->balance.intervals, run->step))
        return RP_OK;
    rp_run_stage(run, "load balance");
    const int64_t steps = run->step - self->last_balance_review;
    self->last_balance_review = run->step;

    const rp_state *state = job->mode->work(self->state);
    const rp_mesh *mesh = state->mesh;
    const int64_t patches = rp_patch_count(&mesh->grid);
    RP_SCOPED double *work = rp_of_all_patches(run->comm, mesh, state->work);
    const double efficiency = rp_efficiency(patches, work, mesh->owner, ranks);
    RP_SCOPED int *owner =
        efficiency * job->balance.threshold < 1.0 ? rp_partition(&mesh->grid, work, ranks) : NULL;
    const double speed_up = owner ? rp_efficiency(patches, work, owner, ranks) / efficiency : 0.0;
    rp_status status = RP_OK;
    if (is_worth_moving(self, speed_up, steps) && owner) {
        self->lost_steps = 0.0;
        status = move_if_it_fits(self, work, owner);
    }
    return status;
}
