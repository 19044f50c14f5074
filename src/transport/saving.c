/* saving.c: what a checkpoint holds of a transport run.
 *
 * Version 0.1.0 saved the sums over its batches for all bins of the meshes, and had no open sample. Its
 * batches and their groups go on as whole samples. */
#include "simulation.h"

#include <stdlib.h>

static bool is_of_first_version(const rp_transport *self)
{
    return self->count.old_batch_size != 0;
}

static void share(rp_transport *self, rp_shared_item item)
{
    self->shared[self->state.shared_count++] = item;
}

/* Collective. A checkpoint's patches are here only ranges of rows, so each rank makes as many as it needs. */
static void create_patches(rp_transport *self, int64_t own)
{
    const rp_comm *comm = self->run->comm;
    int64_t *counts = rp_allocate(comm->size, sizeof *counts), total = 0;
    counts[comm->rank] = own;
    rp_comm_sum_integers(comm, counts, comm->size);
    for (int rank = 0; rank < comm->size; rank++)
        total += counts[rank];
    int *owner = rp_allocate(total, sizeof *owner), *next = owner;
    for (int rank = 0; rank < comm->size; rank++)
        for (int64_t patch = 0; patch < counts[rank]; patch++)
            *next++ = rank;
    free(counts);
    rp_mesh_destroy(self->patches);
    free(self->work);
    self->state.mesh = self->patches = rp_mesh_of_items(total, owner, comm->rank);
    self->state.work = self->work = rp_allocate(own, sizeof(double));
}

static void list_patch_items(rp_transport *self)
{
    const rp_comm *comm = self->run->comm;
    const int64_t restored = self->restored_patches;
    int64_t patches[2];
    self->items[0] = rp_escapes_item(self->escapes, &patches[0]);
    self->items[1] = rp_mesh_sums_item(self->mesh_sums, &patches[1]);
    self->state.patch_items = self->items;
    self->state.patch_item_count = is_of_first_version(self) ? 1 : 2;
    create_patches(self, restored
                             ? restored * (comm->rank + 1) / comm->size - restored * comm->rank / comm->size
                             : rp_max(rp_max(patches[0], patches[1]), 1));
}

/* A restart first reads the count alone, which tells the version. */
const rp_state *rp_transport_state(void *simulation)
{
    rp_transport *self = simulation;
    const rp_transport_config *config = self->config;
    self->state = (rp_state){.shared = self->shared};
    share(self, (rp_shared_item){"primaries", &self->count, 2, .is_integer = true});
    if (self->restored_patches && !self->is_laid_out)
        return &self->state;
    if (!self->restored_patches)
        rp_collect_meshes(self, rp_sample_of(self->count.done));
    share(self, (rp_shared_item){"groups", self->whole_groups,
                                 .count = rp_words_of_sums(config->bin_count + self->total_count)});
    share(self, rp_escapes_totals(self->escapes));
    share(self, rp_history_item(&self->run->health.history));
    if (is_of_first_version(self)) {
        share(self,
              (rp_shared_item){"batches", self->old_batches, .count = rp_words_of_sums(config->dose_count)});
    } else {
        share(self, (rp_shared_item){"samples", self->whole_samples, .count = rp_words_of_sums(0)});
        share(self,
              (rp_shared_item){"open_bins", self->open_bins, (int64_t)2 * RP_MOST_GROUPS * config->bin_count,
                               .is_integer = true, .adds_up = true});
    }
    list_patch_items(self);
    return &self->state;
}

rp_status rp_transport_lay_out(void *simulation)
{
    rp_transport *self = simulation;
    self->is_laid_out = true;
    if (is_of_first_version(self))
        self->old_batches = rp_allocate(rp_words_of_sums(self->config->dose_count), sizeof(double));
    return RP_OK;
}

static void adopt_old_batches(rp_transport *self)
{
    *self->whole_samples = *self->old_batches;
    rp_mesh_sums_adopt(self->mesh_sums, self->old_batches->at, self->config->dose_count);
    free(self->old_batches);
    self->old_batches = NULL;
    self->count.old_batch_size = 0;
}

/* The driver has judged the deck by the checkpoint's time, which version 0.1.0 did not keep exactly. */
rp_status rp_transport_resume(void *simulation)
{
    rp_transport *self = simulation;
    const rp_transport_config *config = self->config;
    rp_run *run = self->run;
    if (self->count.done > config->primaries ||
        (self->count.done < config->primaries && run->step >= config->steps))
        return rp_fail(&run->error, RP_BAD_INPUT,
                       "the checkpoint holds %lld primaries, and the deck asks for %lld. To go on, ask for "
                       "more than %lld.",
                       (long long)self->count.done, (long long)config->primaries,
                       (long long)rp_max(self->count.done, llround(run->time)));
    if (is_of_first_version(self))
        adopt_old_batches(self);
    self->restored_patches = 0;
    self->world.quanta = rp_quanta_at(config, self->count.done);
    rp_mesh_sums_resume(self->mesh_sums);
    rp_escapes_resume(self->escapes);
    rp_update_groups(self);
    return RP_OK;
}
