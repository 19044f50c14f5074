/* mode.c: the plasma mode as the driver sees it: building the state from a configuration, and freeing it. */
#include "check/forecast.h"
#include "collisions/processes.h"
#include "diagnostics/back_transformed/back_transformed.h"
#include "diagnostics/diagnostics.h"
#include "diagnostics/reduced/reduced.h"
#include "fields/solver.h"
#include "health/advice.h"
#include "health/finite.h"
#include "health/health.h"
#include "lasers/lasers.h"
#include "state/list.h"
#include "walls/walls.h"

#include "rapidity/constants.h"
#include "rapidity/pic_storage.h"

#include <stdlib.h>
#include <string.h>

rp_units rp_units_of(const rp_plasma_config *config)
{
    const double magnetic = RP_ELECTRON_MASS / (RP_ELEMENTARY_CHARGE * config->dt);
    const double electric = magnetic * RP_LIGHT_SPEED;
    const double *spacing = config->grid.spacing;
    return (rp_units){
        .field = {electric, electric, electric, magnetic, magnetic, magnetic, magnetic, electric},
        .current = RP_EPSILON0 * electric / config->dt,
        .charge = RP_EPSILON0 * magnetic / config->dt,
        .potential = electric * RP_LIGHT_SPEED * config->dt,
        .cell_volume = spacing[0] * spacing[1] * spacing[2]};
}

static double radiation_factor(const rp_plasma_config *config, const rp_species_config *species)
{
    const double radius = RP_ELECTRON_RADIUS * pow(species->charge / RP_ELEMENTARY_CHARGE, 2.0) *
                          RP_ELECTRON_MASS / species->mass;
    return 8.0 / 3.0 * radius / (RP_LIGHT_SPEED * config->dt);
}

static rp_pic_species *normalise_species(const rp_plasma_config *config, const rp_units *units)
{
    rp_pic_species *all = rp_allocate(rp_model_species_count(config), sizeof *all);
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *species = &config->species[index];
        all[index] = (rp_pic_species){
            .kick = species->pushed
                        ? 0.5 * (species->charge / RP_ELEMENTARY_CHARGE) * (RP_ELECTRON_MASS / species->mass)
                        : 0.0,
            .current = species->charge * RP_LIGHT_SPEED / (units->cell_volume * units->current),
            .gathers = species->gathers,
            .deposits = species->deposits && species->pushed && rp_is_electromagnetic(config),
            .massless = species->massless,
            .pushed = species->pushed,
            .charge_attribute = species->ionisation.element ? RP_FRACTION + config->grid.dims : 0,
            .radiation = species->radiates ? radiation_factor(config, species) : 0.0};
    }
    for (int laser = 0; laser < config->laser_count; laser++)
        all[config->species_count + laser] = rp_antenna_species(units);
    return all;
}

static rp_pic_model model_of(const rp_plasma_config *config, const rp_units *units,
                             const rp_pic_species *species)
{
    rp_pic_model model = {
        .order = config->order,
        .gather = config->gather,
        .deposit = config->deposit,
        .style = {config->spectral.has_vay_deposit && config->grid.dims < 3 ? 0.0 : RP_ESIRKEPOV_SPREAD,
                  config->grid.is_collocated || config->current_centring[0]},
        .pusher = config->pusher,
        .lacks_b = rp_lacks_b(config),
        .applied.boost = config->boost,
        .attribute_count = rp_attribute_count(config),
        .species_count = rp_model_species_count(config),
        .species = species,
        .returns_escaped = rp_walls_need_escaped(config),
        .plain_kernels = config->plain_kernels,
        .is_single = config->is_single,
        .limits_radiation = config->limits_radiation};
    for (int axis = 0; axis < config->grid.dims; axis++) {
        model.courant[axis] = RP_LIGHT_SPEED * config->dt / config->grid.spacing[axis];
        model.drift[axis] = config->grid_velocity[axis] * config->dt / config->grid.spacing[axis];
    }
    for (int c = 0; c < 6; c++) {
        model.applied.function[c] = config->applied[c].function;
        model.applied.unit[c] = 1.0 / units->field[c];
        if (!config->applied[c].function.length)
            model.applied.constant[c] = config->applied[c].constant / units->field[c];
    }
    rp_boost_fields(config->boost, model.applied.constant);
    return model;
}

static rp_exchange *exchange_of(const rp_plasma *plasma, rp_halo halo)
{
    return rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->level.mesh, &halo);
}

static void allocate_fields(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    plasma->level.fields =
        rp_sliding_allocate(plasma, rp_field_count(config) * plasma->level.mesh->layout.component_stride);
    plasma->level.field_exchange = exchange_of(plasma, rp_field_halo(config));
    rp_create_total_fields(plasma);
    if (config->field_centring[0])
        plasma->level.nodal_fields = rp_field_allocate(plasma, 6);
    if (config->field_centring[0] > 2 || config->field_centring[1] > 2 || config->field_centring[2] > 2)
        plasma->level.centring_buffer = rp_field_allocate(plasma, 1);
    if (config->has_nci_filter)
        plasma->level.nci_fields = rp_field_allocate(plasma, 6);
}

static void allocate_deposits(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    bool has_current = false;
    for (int species = 0; species < plasma->model.species_count; species++)
        has_current = has_current || plasma->model.species[species].deposits;
    if (has_current) {
        plasma->level.current = rp_field_allocate(plasma, 3);
        plasma->level.current_buffer = rp_field_allocate(plasma, 3);
        plasma->level.current_exchange = exchange_of(plasma, rp_deposit_halo(config, 3));
    }
    if (rp_steps_need_charge(config)) {
        plasma->level.charges = rp_field_allocate(plasma, 2);
        plasma->level.charge_buffer = rp_field_allocate(plasma, 2);
        plasma->level.charge_exchange = exchange_of(plasma, rp_deposit_halo(config, 2));
    }
    if (plasma->model.species_count && (config->solver > RP_SOLVER_NONE || rp_has_snapshots(config)))
        plasma->level.density_exchange = exchange_of(plasma, rp_deposit_halo(config, 1));
}

static rp_plasma *new_plasma(const rp_plasma_config *config, rp_run *run)
{
    rp_plasma *plasma = rp_allocate(1, sizeof *plasma);
    *plasma =
        (rp_plasma){.config = config, .run = run, .kernels = run->device->pic, .units = rp_units_of(config)};
    return plasma;
}

/* Once there is a mesh. */
static void allocate_state(rp_plasma *plasma)
{
    const rp_run *run = plasma->run;
    rp_window_start(plasma);
    plasma->species = normalise_species(plasma->config, &plasma->units);
    plasma->model = model_of(plasma->config, &plasma->units, plasma->species);
    plasma->mean_speeds = rp_allocate(plasma->model.species_count, sizeof *plasma->mean_speeds);
    plasma->tunnelling = rp_tabulate_tunnelling(plasma);
    plasma->level.pic = plasma->kernels->create(run->device, plasma->level.mesh, &plasma->model);
    plasma->level.departures.size = plasma->level.arrivals.size =
        rp_packed_size(plasma->model.attribute_count);
    plasma->absorbed = rp_allocate(plasma->model.species_count, sizeof *plasma->absorbed);
    plasma->level.migration =
        rp_migration_create(run->comm, plasma->level.mesh, plasma->level.departures.size);
    allocate_fields(plasma);
    allocate_deposits(plasma);
    rp_open_faces_create(plasma);
    rp_window_front_create(plasma);
    rp_carrier_create(plasma);
    plasma->solver = rp_solver_of(plasma->config);
    plasma->solver->create(plasma);
    rp_prepare_snapshots(plasma);
    rp_accounts_create(plasma);
}

static rp_status create(const void *config, rp_run *run, void **simulation)
{
    rp_plasma *plasma = *simulation = new_plasma(config, run);
    if (rp_loader_create(plasma, false) == RP_OK)
        plasma->level.mesh = rp_plan_mesh(config, plasma->loader, run);
    if (!plasma->level.mesh)
        return run->error.status;
    allocate_state(plasma);
    if (rp_load_particles(plasma) != RP_OK)
        return run->error.status;
    rp_start_rigid_beams(plasma);
    if (rp_set_initial_fields(plasma) != RP_OK)
        return run->error.status;
    rp_tables_create(plasma);
    return rp_lasers_create(plasma);
}

/* Another release may have cut the same deck's grid differently. */
static rp_status take_saved_patches(rp_plasma *plasma, const rp_saved_layout *saved)
{
    const int *size = saved->patch_size;
    if (memcmp(size, plasma->config->grid.patch_size, sizeof saved->patch_size) != 0 && size[0] > 0 &&
        size[1] > 0 && size[2] > 0 && (double)size[0] * size[1] * size[2] <= RP_MAX_PATCH_POINTS) {
        plasma->recut_config = rp_allocate(1, sizeof *plasma->config);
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
    if (take_saved_patches(plasma, saved) == RP_OK && rp_loader_create(plasma, true) == RP_OK)
        plasma->level.mesh = rp_plan_saved_mesh(plasma->config, plasma->loader, saved, run);
    if (!plasma->level.mesh)
        return run->error.status;
    allocate_state(plasma);
    rp_tables_create_empty(plasma);
    rp_lasers_create_empty(plasma);
    rp_start_restoring(plasma);
    return RP_OK;
}

static rp_status resume(void *simulation)
{
    rp_plasma *plasma = simulation;
    plasma->kernels->storage(plasma->level.pic)->resume(plasma->level.pic);
    rp_set_injection_planes(plasma);
    if (!plasma->solver->solve)
        rp_resume_fields(plasma);
    else if (rp_set_initial_fields(plasma) != RP_OK)
        return plasma->run->error.status;
    rp_tables_resume(plasma);
    rp_end_restoring(plasma);
    return RP_OK;
}

static const rp_state *list_state(void *simulation)
{
    return rp_list_state(simulation);
}

static const rp_state *list_work(void *simulation)
{
    return rp_list_work(simulation);
}

static void destroy(void *simulation)
{
    rp_plasma *plasma = simulation;
    if (!plasma)
        return;
    rp_device *device = plasma->run->device;
    rp_forget_list(plasma);
    rp_end_restoring(plasma);
    rp_lasers_destroy(plasma);
    rp_accounts_destroy(plasma);
    rp_migration_destroy(plasma->level.migration);
    rp_exchange_destroy(plasma->level.field_exchange);
    rp_exchange_destroy(plasma->level.current_exchange);
    rp_exchange_destroy(plasma->level.charge_exchange);
    rp_exchange_destroy(plasma->level.density_exchange);
    if (plasma->solver)
        plasma->solver->destroy(plasma);
    rp_sliding_release(plasma, plasma->level.fields);
    rp_open_faces_destroy(plasma);
    rp_window_front_destroy(plasma);
    rp_carrier_destroy(plasma);
    double *const fields[] = {plasma->level.nodal_fields,    plasma->level.nci_fields,
                              plasma->level.centring_buffer, plasma->level.current,
                              plasma->level.current_buffer,  plasma->level.charges,
                              plasma->level.charge_buffer,   plasma->level.total_fields};
    for (int field = 0; field < RP_LENGTH(fields); field++)
        device->release(device, fields[field]);
    plasma->kernels->destroy(plasma->level.pic);
    rp_loader_destroy(plasma->loader);
    rp_tables_destroy(plasma);
    rp_mesh_destroy(plasma->level.mesh);
    free(plasma->species);
    free(plasma->mean_speeds);
    free(plasma->tunnelling);
    free(plasma->level.departures.data);
    free(plasma->level.arrivals.data);
    free(plasma->absorbed);
    rp_scraped_destroy(plasma);
    free(plasma->recut_config);
    free(plasma);
}

static rp_census census(void *simulation)
{
    const rp_plasma *plasma = simulation;
    const rp_grid *grid = &plasma->level.mesh->grid;
    int64_t sums[3] = {0, plasma->injected, 0};
    int64_t *counts = rp_allocate(plasma->level.mesh->patch_count, sizeof *counts);
    for (int species = 0; species < plasma->config->species_count; species++) {
        plasma->kernels->count(plasma->level.pic, species, counts);
        for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
            sums[0] += counts[patch];
        sums[2] += plasma->absorbed[species];
    }
    free(counts);
    rp_comm_sum_integers(plasma->run->comm, sums, RP_LENGTH(sums));
    return (rp_census){.cells = grid->cells[0] * grid->cells[1] * grid->cells[2],
                       .patches = rp_patch_count(grid),
                       .particles = sums[0],
                       .injected = sums[1],
                       .absorbed = sums[2]};
}

static void *configure(rp_deck *deck, rp_plan *plan)
{
    return rp_plasma_configure(deck, plan);
}

static void free_config(void *config)
{
    rp_plasma_config_destroy(config);
}

static rp_status step(void *simulation)
{
    const rp_status status = rp_plasma_step(simulation);
    if (status == RP_OK)
        rp_tables_integrate_step(simulation);
    return status;
}

static rp_status write_output(void *simulation, int output)
{
    rp_plasma *plasma = simulation;
    const rp_diagnostic_config *diagnostic = &plasma->config->diagnostics[output];
    if (diagnostic->kind == RP_DIAGNOSTIC_SCRAPING)
        return rp_write_scraped(plasma, output);
    if (diagnostic->kind == RP_DIAGNOSTIC_SNAPSHOTS)
        return rp_write_snapshots(plasma, output);
    if (diagnostic->kind == RP_DIAGNOSTIC_FULL)
        return rp_write_dump(plasma, diagnostic);
    return rp_write_table(plasma, output);
}

static rp_status check_finite(void *simulation)
{
    return rp_check_finite_for_look(simulation);
}

const rp_mode rp_plasma_mode = {.name = "plasma",
                                .keys = rp_plasma_keys,
                                .configure = configure,
                                .free_config = free_config,
                                .forecast = rp_plasma_forecast,
                                .advise = rp_plasma_advise,
                                .create = create,
                                .destroy = destroy,
                                .census = census,
                                .step = step,
                                .watch = rp_plasma_watch,
                                .write = write_output,
                                .check_finite = check_finite,
                                .state = list_state,
                                .work = list_work,
                                .create_empty = create_empty,
                                .resume = resume};
