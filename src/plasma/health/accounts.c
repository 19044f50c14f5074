/* accounts.c: the sums of the energy that has come and gone, and the entries for single particles. */
#include "shared.h"

#include <stdlib.h>
#include <string.h>

static int64_t sum_count(const rp_plasma *plasma)
{
    return RP_FIRST_ABSORBED + plasma->model.species_count;
}

void rp_accounts_create(rp_plasma *plasma)
{
    struct rp_accounts *accounts = plasma->accounts = rp_allocate(1, sizeof *accounts);
    accounts->own = rp_allocate(sum_count(plasma), sizeof(rp_exact_sum));
    accounts->gathered = rp_allocate(sum_count(plasma), sizeof(rp_exact_sum));
    plasma->absorbed_energies = accounts->own + RP_FIRST_ABSORBED;
    rp_plan_surfaces(plasma);
}

void rp_accounts_destroy(rp_plasma *plasma)
{
    if (!plasma->accounts)
        return;
    rp_exchange_destroy(plasma->accounts->density_exchange);
    free(plasma->accounts->kept);
    free(plasma->accounts->own);
    free(plasma->accounts->gathered);
    free(plasma->accounts);
}

static void gather(const rp_plasma *plasma)
{
    const struct rp_accounts *accounts = plasma->accounts;
    rp_comm_sum_exactly(plasma->run->comm, accounts->own, sum_count(plasma));
    for (int64_t i = 0; i < sum_count(plasma); i++) {
        rp_exact_sum_merge(&accounts->gathered[i], accounts->own[i]);
        accounts->own[i] = (rp_exact_sum){0};
    }
}

void rp_list_accounts(rp_plasma *plasma)
{
    struct rp_accounts *accounts = plasma->accounts;
    const int64_t words = sizeof(rp_exact_sum) / sizeof(int64_t);
    gather(plasma);
    rp_add_shared(plasma,
                  (rp_shared_item){rp_format("health/sums"), accounts->gathered, words * sum_count(plasma),
                                   .is_integer = true, .is_optional = true});
    rp_add_shared(plasma, (rp_shared_item){rp_format("health/carried"), &accounts->carried,
                                           sizeof(rp_carried) / sizeof(double), .is_optional = true});
    rp_shared_item history = rp_history_item(&plasma->run->health.history);
    history.name = rp_format("%s", history.name);
    rp_add_shared(plasma, history);
}

bool rp_is_in_balance(const rp_plasma_config *config, int species)
{
    if (species >= config->species_count)
        return false;
    const rp_species_config *kind = &config->species[species];
    return kind->pushed && (kind->deposits || !rp_has_solver(config));
}

double rp_rest_energy_in_joules(const rp_plasma_config *config, int species)
{
    return config->species[species].mass * RP_LIGHT_SPEED * RP_LIGHT_SPEED;
}

void rp_sum_accounts(const rp_plasma *plasma, double energies[RP_WAYS])
{
    const rp_exact_sum *sums = plasma->accounts->gathered;
    gather(plasma);
    for (int way = 0; way < RP_WAYS; way++)
        energies[way] = rp_exact_sum_value(&sums[way]);
    for (int species = 0; species < plasma->config->species_count; species++)
        if (rp_is_in_balance(plasma->config, species))
            energies[RP_BY_WALLS] -= rp_rest_energy_in_joules(plasma->config, species) *
                                     rp_exact_sum_value(&sums[RP_FIRST_ABSORBED + species]);
}

void rp_book_particle(const rp_plasma *plasma, rp_way way, const rp_packed_particle *particle, double sign)
{
    const rp_plasma_config *config = plasma->config;
    if (!rp_is_in_balance(config, particle->species))
        return;
    const double energy =
        rp_weighted_energy(config->species[particle->species].massless, rp_attributes_of(particle));
    if (energy != 0.0)
        rp_exact_sum_add(&plasma->accounts->own[way],
                         sign * rp_rest_energy_in_joules(config, particle->species) * energy);
}

void rp_book_arrivals(const rp_plasma *plasma, rp_way way, const rp_particle_buffer *particles)
{
    for (int64_t i = 0; i < particles->count; i++)
        rp_book_particle(plasma, way, rp_particle_at(particles, i), 1.0);
}

/* The charge that arrives on a wall is charge that its supply need not bring. */
void rp_book_absorption(const rp_plasma *plasma, const rp_packed_particle *particle, int axis, int side)
{
    const rp_plasma_config *config = plasma->config;
    rp_book_particle(plasma, RP_BY_WALLS, particle, -1.0);
    if (!rp_walls_do_work(config) || !config->species[particle->species].deposits)
        return;
    const double *attributes = rp_attributes_of(particle);
    const int level = plasma->species[particle->species].charge_attribute;
    const double charge =
        config->species[particle->species].charge * attributes[RP_WEIGHT] * (level ? attributes[level] : 1.0);
    rp_exact_sum_add(&plasma->accounts->own[RP_BY_POTENTIALS],
                     -charge * rp_wall_potential(config, axis, side, plasma->run->time + config->dt));
}

static void absorbed(rp_plasma *plasma, const rp_packed_particle *particle, const int64_t bin[3], int axis,
                     int side)
{
    (void)bin;
    rp_book_absorption(plasma, particle, axis, side);
}

static void after_solve(rp_plasma *plasma)
{
    rp_audit_before_shift(plasma, plasma->shift);
}

static void end_step(rp_plasma *plasma)
{
    rp_audit_after_step(plasma, plasma->shift);
}

const rp_plasma_module rp_health_module = {.create = rp_accounts_create,
                                           .list_state = rp_list_accounts,
                                           .destroy = rp_accounts_destroy,
                                           .begin_step = rp_audit_before_step,
                                           .particle_absorbed = absorbed,
                                           .after_solve = after_solve,
                                           .end_step = end_step};
