/* derived_fields.c: deposits of the particles that only output needs. */
#include "derived_fields.h"

rp_work_space rp_work_space_create(const rp_plasma *plasma)
{
    return (rp_work_space){rp_field_allocate(plasma, 1), rp_field_allocate(plasma, 1)};
}

void rp_work_space_destroy(const rp_plasma *plasma, const rp_work_space *space)
{
    plasma->run->device->release(plasma->run->device, space->result);
    plasma->run->device->release(plasma->run->device, space->spare);
}

static void sum_deposits(const rp_plasma *plasma, rp_symmetry symmetry, double *sums, double *deposits)
{
    const rp_halo halo = rp_deposit_halo(plasma->config, 1, &symmetry);
    rp_exchange *exchange = rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->mesh, &halo);
    rp_exchange_run(exchange, sums, deposits);
    rp_exchange_destroy(exchange);
}

static rp_symmetry in_cells(const rp_plasma *plasma)
{
    return (rp_symmetry){.staggered = (1U << plasma->mesh->grid.dims) - 1};
}

/* Image charges make it odd at a conducting wall. */
void rp_charge_density(const rp_plasma *plasma, int only_species, rp_work_space *space)
{
    const rp_plasma_config *config = plasma->config;
    if (plasma->model.species_count == 0) {
        rp_clear_component(plasma, space->result);
        return;
    }
    rp_clear_component(plasma, space->spare);
    for (int species = 0; species < config->species_count; species++)
        if (only_species < 0 ? config->species[species].deposits : species == only_species)
            plasma->kernels->deposit_charge(plasma->pic, species,
                                            config->species[species].charge / plasma->units.cell_volume,
                                            space->spare);
    for (int antenna = config->species_count; only_species < 0 && antenna < plasma->model.species_count;
         antenna++)
        plasma->kernels->deposit_charge(plasma->pic, antenna, 1.0 / plasma->units.cell_volume, space->spare);
    sum_deposits(plasma, rp_deposit_symmetry(config, 0), space->result, space->spare);
    rp_field_op ops[RP_MAX_FILTER_OPS];
    plasma->kernels->apply(plasma->pic, ops, rp_filter_ops(plasma, 1, &space->result, &space->spare, ops));
}

void rp_particle_count(const rp_plasma *plasma, const rp_work_space *space)
{
    if (plasma->model.species_count == 0) {
        rp_clear_component(plasma, space->result);
        return;
    }
    rp_clear_component(plasma, space->spare);
    for (int species = 0; species < plasma->model.species_count; species++)
        plasma->kernels->deposit_count(plasma->pic, species, space->spare);
    sum_deposits(plasma, in_cells(plasma), space->result, space->spare);
}
