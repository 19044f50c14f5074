/* model.c: the species and the schemes in the kernels' units, and the particles' part of a level. */
#include "plasma/module.h"

#include <stdlib.h>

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

static rp_pic_species *normalise_species(const rp_plasma_config *config, const rp_units *units)
{
    rp_pic_species *all = rp_allocate(rp_model_species_count(config), sizeof *all);
    for (int index = 0; index < rp_model_species_count(config); index++) {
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
            .sparse = index >= config->species_count,
            .own_attributes = species->attributes,
            .own_attribute_count = species->attribute_count,
            .charge_attribute = species->charge_state_attribute};
    }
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
        .plain_kernels = config->plain_kernels,
        .is_single = config->is_single};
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

void rp_create_particles(rp_plasma *plasma)
{
    rp_pic_level *level = &plasma->level;
    plasma->species = rp_keep(&plasma->pool, normalise_species(plasma->config, &plasma->units));
    plasma->model = model_of(plasma->config, &plasma->units, plasma->species);
    RP_CALL_MODULES(set_model, plasma);
    plasma->absorbed = rp_allocate_in(&plasma->pool, plasma->model.species_count, sizeof *plasma->absorbed);
    plasma->pushes = rp_allocate_in(&plasma->pool, plasma->model.species_count, sizeof *plasma->pushes);
    level->pic = plasma->kernels->create(plasma->run->device, level->mesh, &plasma->model);
    level->departures.size = level->arrivals.size = rp_packed_size(plasma->model.attribute_count);
    level->migration = rp_migration_create(plasma->run->comm, level->mesh, level->departures.size);
}

void rp_destroy_particles(rp_plasma *plasma)
{
    rp_migration_destroy(plasma->level.migration);
    plasma->kernels->destroy(plasma->level.pic);
    free(plasma->level.departures.data);
    free(plasma->level.arrivals.data);
}

int64_t rp_count_on_rank(const rp_plasma *plasma, int species)
{
    int64_t *counts = rp_allocate(plasma->level.mesh->patch_count, sizeof *counts), total = 0;
    plasma->kernels->count(plasma->level.pic, species, counts);
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        total += counts[patch];
    free(counts);
    return total;
}
