/* state.c: what a checkpoint holds: the boxes, the tracks, and the cells of every patch of every level. */
#include "analysis/analysis.h"

#include <string.h>

typedef struct {
    const rp_level_state *state;
    const rp_block *patch;
    double *values; /* the initial values of a long step under way, or else the present values */
} listed_patch;

/* The checkpoint code sees the patches of all levels as one row of a lattice. */
struct rp_spacetime_list {
    const rp_spacetime *spacetime;
    rp_state state;
    rp_shared_item shared[7];
    rp_patch_item cells;
    listed_patch *patches; /* the patches of this rank */
};

static int64_t count_rows(void *context, int patch)
{
    const struct rp_spacetime_list *list = context;
    return RP_Z4C_VARIABLES * rp_box_volume(list->patches[patch].patch->box);
}

/* Packs a patch into `saved`, or unpacks it from `restored`, through a host copy of each component. */
static void copy_patch(const struct rp_spacetime_list *list, listed_patch listed, double *saved,
                       const double *restored)
{
    rp_device *device = list->spacetime->run->device;
    const rp_block *patch = listed.patch;
    rp_box rows = patch->box;
    rows.hi[0] = rows.lo[0] + 1;
    const int64_t width = patch->box.hi[0] - patch->box.lo[0];
    const int64_t span =
        rp_block_index(patch, (const int64_t[]){rows.lo[0], rows.hi[1] - 1, rows.hi[2] - 1}) + width -
        patch->offset;
    RP_SCOPED double *copy = rp_allocate(span, sizeof *copy);
    int64_t done = 0;
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++) {
        double *values = listed.values + variable * listed.state->level.component_stride + patch->offset;
        if (saved)
            device->download(device, copy, values, (size_t)span * sizeof *copy);
        RP_EACH_POINT(start, rows) {
            double *row = copy + rp_block_index(patch, start) - patch->offset;
            if (saved)
                memcpy(saved + done, row, (size_t)width * sizeof *copy);
            else
                memcpy(row, restored + done, (size_t)width * sizeof *copy);
            done += width;
        }
        if (!saved)
            device->upload(device, values, copy, (size_t)span * sizeof *copy);
    }
}

static void save_rows(void *context, int patch, void *rows)
{
    const struct rp_spacetime_list *list = context;
    copy_patch(list, list->patches[patch], rows, NULL);
}

static bool restore_rows(void *context, int patch, const void *rows, int64_t count)
{
    const struct rp_spacetime_list *list = context;
    if (count != count_rows(context, patch))
        return false;
    copy_patch(list, list->patches[patch], NULL, rows);
    return true;
}

static void list_patches(rp_spacetime *self, struct rp_spacetime_list *list)
{
    int total = 0, own = 0;
    for (int index = 0; index < self->level_count; index++)
        total += self->levels[index].level.patch_count;
    int *owner = rp_allocate(total, sizeof *owner), *next = owner;
    list->patches = rp_allocate_in(&self->list, total, sizeof *list->patches);
    double *work = rp_allocate_in(&self->list, total, sizeof *work);
    for (const rp_level_state *state = self->levels; state < self->levels + self->level_count; state++)
        for (const rp_block *patch = state->level.patches;
             patch < state->level.patches + state->level.patch_count; patch++) {
            *next++ = patch->rank;
            if (patch->rank != state->level.rank)
                continue;
            work[own] = (double)rp_box_volume(patch->box);
            const bool is_ahead =
                state->kept[RP_KEPT_START] && rp_step_fraction(self, (int)(state - self->levels)) > 0.0;
            list->patches[own++] =
                (listed_patch){state, patch, is_ahead ? state->kept[RP_KEPT_START] : state->values};
        }
    rp_mesh_destroy(self->listed_mesh);
    list->state.mesh = self->listed_mesh = rp_mesh_of_items(total, owner, self->run->comm->rank);
    list->cells = (rp_patch_item){"cells",
                                  1,
                                  "the 22 variables of Z4c, each over z, y and x",
                                  .context = list,
                                  .count = count_rows,
                                  .save = save_rows,
                                  .restore = restore_rows};
    list->state.work = work;
    list->state.patch_items = &list->cells;
    list->state.patch_item_count = 1;
}

const rp_state *rp_spacetime_state(void *simulation)
{
    rp_spacetime *self = simulation;
    rp_pool_release(&self->list);
    struct rp_spacetime_list *list = rp_allocate_in(&self->list, 1, sizeof *list);
    list->spacetime = self;
    list->shared[0] = (rp_shared_item){
        "boxes", self->plans, RP_MAX_LEVELS * (sizeof *self->plans / sizeof(int64_t)), .is_integer = true};
    list->shared[1] =
        (rp_shared_item){"tracks", &self->tracks, .count = sizeof self->tracks / sizeof(double)};
    list->shared[2] =
        (rp_shared_item){"masses", &self->masses, .count = sizeof self->masses / sizeof(double)};
    list->shared[3] =
        (rp_shared_item){"clock", &self->clock, sizeof self->clock / sizeof(double), .is_optional = true};
    list->shared[4] = rp_history_item(&self->run->health.history);
    if (self->horizons)
        rp_list_horizons(self->horizons, &list->shared[5]);
    list->state = (rp_state){.shared = list->shared, .shared_count = self->horizons ? 7 : 5};
    if (self->level_count > 0)
        list_patches(self, list);
    return &list->state;
}
