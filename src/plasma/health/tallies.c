/* tallies.c: the running sums of the energy that has entered and left, and the entries of single
 * particles. The sums are exact, so their bits do not depend on the order of the entries. */
#include "balance.h"

#include <stdlib.h>

static int64_t tally_count(const rp_plasma *plasma)
{
    return RP_TALLY_ABSORBED + plasma->model.species_count;
}

void rp_balance_create(rp_plasma *plasma)
{
    rp_energy_balance *balance = rp_balance_of(plasma);
    balance->local = rp_allocate(tally_count(plasma), sizeof(rp_exact_sum));
    balance->global = rp_allocate(tally_count(plasma), sizeof(rp_exact_sum));
    plasma->absorbed_energies = balance->local + RP_TALLY_ABSORBED;
    rp_plan_control_volume(plasma, balance);
}

void rp_balance_destroy(rp_plasma *plasma)
{
    rp_energy_balance *balance = rp_balance_of(plasma);
    rp_exchange_destroy(balance->density_exchange);
    free(balance->cached);
    free(balance->local);
    free(balance->global);
}

void rp_clear_tallies(const rp_plasma *plasma)
{
    const rp_energy_balance *balance = rp_balance_of(plasma);
    for (int64_t i = 0; i < tally_count(plasma); i++)
        balance->local[i] = balance->global[i] = (rp_exact_sum){0};
}

static void sum_over_ranks(const rp_plasma *plasma)
{
    const rp_energy_balance *balance = rp_balance_of(plasma);
    rp_comm_sum_exactly(plasma->run->comm, balance->local, tally_count(plasma));
    for (int64_t i = 0; i < tally_count(plasma); i++) {
        rp_exact_sum_merge(&balance->global[i], balance->local[i]);
        balance->local[i] = (rp_exact_sum){0};
    }
}

void rp_list_balance(rp_plasma *plasma)
{
    rp_energy_balance *balance = rp_balance_of(plasma);
    const int64_t words = sizeof(rp_exact_sum) / sizeof(int64_t);
    sum_over_ranks(plasma);
    rp_add_shared(plasma,
                  (rp_shared_item){rp_format("health/sums"), balance->global, words * tally_count(plasma),
                                   .is_integer = true, .is_optional = true});
    rp_add_shared(plasma, (rp_shared_item){rp_format("health/carried"), &balance->saved,
                                           sizeof(rp_saved_balance) / sizeof(double), .is_optional = true});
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

double rp_tallied_energy(const rp_plasma *plasma, rp_energy_term term)
{
    return rp_exact_sum_value(&rp_balance_of(plasma)->global[term]);
}

void rp_sum_tallies(const rp_plasma *plasma, double energies[RP_ENERGY_TERMS])
{
    const rp_exact_sum *sums = rp_balance_of(plasma)->global;
    sum_over_ranks(plasma);
    for (int term = 0; term < RP_ENERGY_TERMS; term++)
        energies[term] = rp_exact_sum_value(&sums[term]);
    for (int species = 0; species < plasma->config->species_count; species++)
        if (rp_is_in_balance(plasma->config, species))
            energies[RP_ENERGY_WALLS] -= rp_rest_energy_in_joules(plasma->config, species) *
                                         rp_exact_sum_value(&sums[RP_TALLY_ABSORBED + species]);
}

void rp_tally_particle(const rp_plasma *plasma, rp_energy_term term, const rp_packed_particle *particle,
                       double sign)
{
    const rp_plasma_config *config = plasma->config;
    if (!rp_is_in_balance(config, particle->species))
        return;
    const double energy =
        rp_weighted_energy(config->species[particle->species].massless, rp_attributes_of(particle));
    if (energy != 0.0)
        rp_exact_sum_add(&rp_balance_of(plasma)->local[term],
                         sign * rp_rest_energy_in_joules(config, particle->species) * energy);
}

void rp_tally_new_particles(const rp_plasma *plasma, rp_energy_term term, const rp_particle_buffer *particles)
{
    for (int64_t i = 0; i < particles->count; i++)
        rp_tally_particle(plasma, term, rp_particle_at(particles, i), 1.0);
}

void rp_tally_energy(const rp_plasma *plasma, rp_energy_term term, rp_exact_sum energy)
{
    rp_exact_sum_merge(&rp_balance_of(plasma)->local[term], energy);
}

/* Charge that arrives on a conductor is charge that its voltage supply need not bring. */
void rp_tally_absorption(rp_plasma *plasma, const rp_packed_particle *particle, const int64_t bin[3],
                         int axis, int side)
{
    (void)bin;
    const rp_plasma_config *config = plasma->config;
    rp_tally_particle(plasma, RP_ENERGY_WALLS, particle, -1.0);
    if (!rp_walls_do_work(config) || !config->species[particle->species].deposits)
        return;
    const double *attributes = rp_attributes_of(particle);
    const int state = plasma->species[particle->species].charge_attribute;
    const double charge =
        config->species[particle->species].charge * attributes[RP_WEIGHT] * (state ? attributes[state] : 1.0);
    rp_exact_sum_add(&rp_balance_of(plasma)->local[RP_ENERGY_POTENTIALS],
                     -charge * rp_wall_potential(config, axis, side, plasma->run->time + config->dt));
}
