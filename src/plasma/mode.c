/* mode.c: the plasma mode as the driver sees it: building the state from a configuration, and freeing it. */
#include "client/client.h"
#include "diagnostics/diagnostics.h"
#include "health/health.h"
#include "injection/injection.h"

#include "rapidity/pic_storage.h"

#include <stdlib.h>
#include <string.h>

static rp_plasma *new_plasma(const rp_plasma_config *config, rp_run *run)
{
    rp_plasma *plasma = rp_allocate(1, sizeof *plasma);
    *plasma =
        (rp_plasma){.config = config, .run = run, .kernels = run->device->pic, .units = rp_units_of(config)};
    plasma->on_device = rp_allocate_in(&plasma->pool, 1, sizeof *plasma->on_device);
    plasma->on_device->device = run->device;
    return plasma;
}

/* Creates all that a run has, without values, once the level has its mesh. */
static void allocate_state(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    plasma->level.mesh->window_axis = config->motion.shifts ? config->motion.axis : -1;
    plasma->module_states =
        rp_keep(&plasma->pool, rp_allocate_for_modules(offsetof(rp_plasma_module, state_size)));
    rp_create_particles(plasma);
    rp_register_fields(config, &plasma->level);
    rp_allocate_fields(config, plasma->run->device, &plasma->level);
    RP_CALL_MODULES(create, plasma);
}

static rp_status open_sources(rp_plasma *plasma, bool is_restored)
{
    rp_run *run = plasma->run;
    plasma->loader = rp_loader_create(plasma->config, run->comm, &run->error, is_restored);
    return rp_comm_agree(run->comm, &run->error);
}

static rp_status create(const void *config, rp_run *run, void **simulation)
{
    rp_plasma *plasma = *simulation = new_plasma(config, run);
    if (open_sources(plasma, false) == RP_OK)
        plasma->level.mesh = rp_plan_mesh(plasma->loader, run);
    if (!plasma->level.mesh)
        return run->error.status;
    allocate_state(plasma);
    RP_TRY(rp_load_particles(plasma));
    RP_CALL_MODULES(after_load, plasma);
    RP_TRY(rp_set_initial_fields(plasma));
    RP_CALL_MODULES(start, plasma);
    return rp_comm_agree(run->comm, &run->error);
}

/* Takes over a checkpoint's patches, since another release may have cut the same grid differently. */
static rp_status take_saved_patches(rp_plasma *plasma, const rp_saved_layout *saved)
{
    const int *size = saved->patch_size;
    if (memcmp(size, plasma->config->grid.patch_size, sizeof saved->patch_size) != 0 && size[0] > 0 &&
        size[1] > 0 && size[2] > 0 && (double)size[0] * size[1] * size[2] <= RP_MAX_PATCH_POINTS) {
        plasma->recut_config = rp_allocate_in(&plasma->pool, 1, sizeof *plasma->config);
        *plasma->recut_config = *plasma->config;
        rp_cut_patches(plasma->recut_config, (int64_t[]){size[0], size[1], size[2]});
        plasma->config = plasma->recut_config;
    }
    const rp_grid *grid = &plasma->config->grid;
    if (memcmp(size, grid->patch_size, sizeof grid->patch_size) == 0 &&
        rp_patch_count(grid) == saved->patch_count)
        return RP_OK;
    return rp_fail(&plasma->run->error, RP_BAD_INPUT, "%s: the checkpoint's patches do not cover this grid",
                   plasma->config->cells_key);
}

static rp_status create_empty(const void *config, rp_run *run, const rp_saved_layout *saved,
                              void **simulation)
{
    rp_plasma *plasma = *simulation = new_plasma(config, run);
    if (take_saved_patches(plasma, saved) == RP_OK && open_sources(plasma, true) == RP_OK)
        plasma->level.mesh = rp_plan_saved_mesh(plasma->loader, saved, run);
    if (!plasma->level.mesh)
        return run->error.status;
    rp_start_restoring(plasma);
    allocate_state(plasma);
    return RP_OK;
}

static rp_status resume(void *simulation)
{
    rp_plasma *plasma = simulation;
    plasma->kernels->storage(plasma->level.pic)->resume(plasma->level.pic);
    if (rp_is_electromagnetic(plasma->config))
        rp_resume_fields(plasma);
    else if (rp_set_initial_fields(plasma) != RP_OK)
        return plasma->run->error.status;
    RP_CALL_MODULES(resume, plasma);
    rp_end_restoring(plasma);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}

static void destroy(void *simulation)
{
    rp_plasma *plasma = simulation;
    if (!plasma)
        return;
    rp_forget_list(plasma);
    rp_end_restoring(plasma);
    if (plasma->module_states) {
        RP_CALL_MODULES(destroy, plasma);
        rp_release_fields(plasma->run->device, &plasma->level);
        rp_destroy_particles(plasma);
    }
    rp_loader_destroy(plasma->loader);
    rp_mesh_destroy(plasma->level.mesh);
    rp_release_device_copies(plasma->on_device);
    rp_pool_release(&plasma->pool);
    free(plasma);
}

static rp_census census(void *simulation)
{
    const rp_plasma *plasma = simulation;
    const rp_grid *grid = &plasma->level.mesh->grid;
    int64_t sums[3] = {0, plasma->injected, 0};
    for (int species = 0; species < plasma->config->species_count; species++) {
        sums[0] += rp_count_on_rank(plasma, species);
        sums[2] += plasma->absorbed[species];
    }
    rp_comm_sum_integers(plasma->run->comm, sums, RP_LENGTH(sums));
    return (rp_census){.cells = grid->cells[0] * grid->cells[1] * grid->cells[2],
                       .patches = rp_patch_count(grid),
                       .particles = sums[0],
                       .injected = sums[1],
                       .absorbed = sums[2]};
}

static const rp_key_table *key_table(int index)
{
    for (const rp_plasma_module *const *module = rp_plasma_modules; *module; module++)
        for (const rp_key_table *const *table = (*module)->keys; table && *table; table++)
            if (index-- == 0)
                return *table;
    return NULL;
}

static rp_status write_output(void *simulation, int output)
{
    return rp_write_output(simulation, output);
}

const rp_mode rp_plasma_mode = {.name = "plasma",
                                .key_table = key_table,
                                .configure = rp_plasma_configure,
                                .free_config = rp_plasma_config_destroy,
                                .forecast = rp_plasma_forecast,
                                .advise = rp_plasma_advise,
                                .create = create,
                                .destroy = destroy,
                                .census = census,
                                .step = rp_plasma_step,
                                .check_health = rp_plasma_check_health,
                                .write = write_output,
                                .check_finite = rp_plasma_check_finite,
                                .state = rp_list_state,
                                .work = rp_list_work,
                                .create_empty = create_empty,
                                .resume = resume,
                                .access = &rp_plasma_access};
