/* list.c: making and releasing the list of state. */
#include "list.h"

#include "rapidity/pic_storage.h"

#include <stdlib.h>

void rp_add_shared(rp_plasma *plasma, rp_shared_item item)
{
    rp_plasma_state *list = plasma->list;
    rp_keep(&list->pool, (void *)item.name);
    RP_APPEND(list->shared, list->state.shared_count, list->shared_capacity, item);
    list->state.shared = list->shared;
}

void rp_add_patch_item(rp_plasma *plasma, rp_patch_item item, int index, int part)
{
    rp_plasma_state *list = plasma->list;
    rp_item_context *context = item.context = rp_allocate_in(&list->pool, 1, sizeof *context);
    *context = (rp_item_context){plasma, index, part};
    rp_keep(&list->pool, (void *)item.name);
    RP_APPEND(list->patch_items, list->state.patch_item_count, list->patch_item_capacity, item);
    list->state.patch_items = list->patch_items;
}

void rp_forget_list(rp_plasma *plasma)
{
    rp_plasma_state *list = plasma->list;
    if (!list)
        return;
    for (int species = 0; species < plasma->model.species_count; species++) {
        free(list->particles[species].before);
        free(list->particles[species].buffer.data);
    }
    rp_pool_release(&list->pool);
    free(list->shared);
    free(list->patch_items);
    free(list);
    plasma->list = NULL;
}

const rp_state *rp_list_work(void *simulation)
{
    rp_plasma *plasma = simulation;
    rp_forget_list(plasma);
    rp_plasma_state *list = plasma->list = rp_allocate(1, sizeof *list);
    list->particles = rp_allocate_in(&list->pool, plasma->model.species_count, sizeof *list->particles);
    list->state = (rp_state){.mesh = plasma->level.mesh, .work = rp_keep(&list->pool, rp_count_work(plasma))};
    return &list->state;
}

static void release_patch(void *context, int patch)
{
    const rp_plasma *plasma = context;
    plasma->kernels->storage(plasma->level.pic)->release_particles(plasma->level.pic, patch);
    rp_release_patch_fields(plasma, patch);
}

const rp_state *rp_list_state(void *simulation)
{
    rp_plasma *plasma = simulation;
    rp_list_work(plasma);
    RP_CALL_MODULES(list_state, plasma);
    rp_state *state = &plasma->list->state;
    state->release_patch =
        plasma->kernels->storage(plasma->level.pic)->release_particles ? release_patch : NULL;
    state->context = plasma;
    return state;
}

void rp_start_restoring(rp_plasma *plasma)
{
    plasma->restoring = rp_allocate(plasma->level.mesh->patch_count, sizeof *plasma->restoring);
}

void rp_end_restoring(rp_plasma *plasma)
{
    for (int patch = 0; plasma->restoring && patch < plasma->level.mesh->patch_count; patch++)
        free(plasma->restoring[patch].edges);
    free(plasma->restoring);
    plasma->restoring = NULL;
}
