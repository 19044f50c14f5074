/* volume_terms.c: the terms of the energy balance that take a pass over all cells or particles. */
#include "balance.h"

#include <stdlib.h>
#include <string.h>

enum { FIELDS = RP_ENERGY_TERMS, WALLS, SHARED_SUMS, SPECIES_SUMS = RP_TOTAL_WEIGHT + 1 };
enum { DENSITY_ARRAYS = 2 }; /* the deposits, and their sums */

bool rp_has_prescribed_motion(const rp_plasma_config *config, int species)
{
    const rp_species_config *kind = &config->species[species];
    return rp_is_in_balance(config, species) && rp_has_solver(config) && kind->charge != 0.0 &&
           (!kind->gathers || kind->is_prescribed);
}

/* An electrostatic run keeps its initial E on the grid, where it counts as an applied field. */
static bool has_external_e(const rp_plasma_config *config)
{
    return !rp_is_electromagnetic(config) && rp_has_initial_field(config, 0);
}

bool rp_has_applied_e(const rp_plasma_config *config)
{
    for (int c = 0; c < (rp_is_boosted(config) ? 6 : 3); c++)
        if (config->applied[c].function.length || config->applied[c].constant != 0.0)
            return true;
    return rp_length_of(config->background) > 0.0 || has_external_e(config);
}

static rp_kick kick_by(const rp_plasma *plasma, double steps)
{
    return (rp_kick){rp_gather_fields(plasma), plasma->run->time, steps, RP_WHOLE_PUSH};
}

/* The radiated energy is the difference between pushes with and without radiation reaction. */
static void add_radiation(rp_plasma *plasma, int species, rp_exact_sum *sum)
{
    const double unit = rp_rest_energy_in_joules(plasma->config, species);
    const double radiation = plasma->species[species].radiation;
    const rp_kick kick = kick_by(plasma, 1.0);
    rp_exact_sum totals[SPECIES_SUMS] = {0};
    rp_add_particle_sums(plasma, species, &kick, RP_PARTICLES_TOTALS, unit, totals);
    plasma->species[species].radiation = 0.0;
    rp_add_particle_sums(plasma, species, &kick, RP_PARTICLES_TOTALS, -unit, totals);
    plasma->species[species].radiation = radiation;
    rp_exact_sum_merge(sum, totals[RP_TOTAL_ENERGY]);
}

/* The fields also work on particles outside the control volume. That work swings about zero, so rare
 * samples of it would mislead. */
static bool measures_outer_work(const rp_plasma *plasma)
{
    return rp_samples_every_step(plasma->config) &&
           !rp_is_domain(&plasma->level.mesh->grid, rp_balance_of(plasma)->cells);
}

static void add_powers(rp_plasma *plasma, int species, rp_exact_sum sums[RP_ENERGY_TERMS])
{
    const rp_kick kick = kick_by(plasma, plasma->run->step > 0 ? 1.0 : 0.0);
    if (rp_has_applied_e(plasma->config) || measures_outer_work(plasma)) {
        rp_exact_sum terms[RP_POWER_TERMS] = {0};
        rp_add_particle_sums(plasma, species, &kick, RP_PARTICLES_POWER, rp_unit_of_work(plasma, species),
                             terms);
        rp_exact_sum_merge(&sums[RP_ENERGY_APPLIED_FIELDS], terms[RP_APPLIED_POWER]);
        if (measures_outer_work(plasma))
            rp_exact_sum_merge(&sums[RP_ENERGY_OPEN_FACES], terms[RP_OUTER_POWER]);
    }
    if (rp_has_prescribed_motion(plasma->config, species))
        rp_add_ungathered_work(plasma, species, plasma->run->time, -1.0, &sums[RP_ENERGY_PRESCRIBED_MOTION]);
    if (plasma->species[species].radiation != 0.0)
        add_radiation(plasma, species, &sums[RP_ENERGY_RADIATION]);
}

/* Adds the kinetic energy after half a push, less the work of that push outside the control volume. */
static void add_pushed_energy(const rp_plasma *plasma, double sign, rp_exact_sum *sum)
{
    const rp_kick kick = kick_by(plasma, 0.5);
    for (int species = 0; species < plasma->config->species_count; species++) {
        if (!rp_is_in_balance(plasma->config, species))
            continue;
        rp_exact_sum totals[SPECIES_SUMS] = {0}, powers[RP_POWER_TERMS] = {0};
        rp_add_particle_sums(plasma, species, &kick, RP_PARTICLES_TOTALS,
                             sign * rp_rest_energy_in_joules(plasma->config, species), totals);
        if (measures_outer_work(plasma))
            rp_add_particle_sums(plasma, species, &kick, RP_PARTICLES_POWER,
                                 -sign * kick.steps * rp_unit_of_work(plasma, species), powers);
        rp_exact_sum_merge(sum, totals[RP_TOTAL_ENERGY]);
        rp_exact_sum_merge(sum, powers[RP_OUTER_POWER]);
    }
}

/* Adds the work in a step of the field D = E - E', where E' is the trial's. It is the difference between
 * half pushes by E + D and by E - D. This overwrites the trial's field. */
static void add_extra_power(const rp_plasma *plasma, const rp_plasma *trial, rp_exact_sum *sum)
{
    add_pushed_energy(trial, -1.0, sum);
    rp_reflect_trial(plasma, trial);
    add_pushed_energy(trial, 1.0, sum);
}

/* Particles feel E, but the fields pay only for the filtered current. The difference does not drift: it is
 * the change of a part of the field's energy, about (k dx)^2 / 4 of it. */
static void add_filter_power(const rp_plasma *plasma, rp_exact_sum *sum)
{
    const rp_plasma trial = rp_trial_with_filtered_e(plasma);
    add_extra_power(plasma, &trial, sum);
    rp_release_trial(&trial);
}

/* Terms of a run with an external E on the grid. Without a solver, that is all of the grid's field. */
static void add_electrostatic_terms(const rp_plasma *plasma, bool is_thorough, rp_exact_sum *sums)
{
    const rp_plasma own = rp_trial_without_external_e(plasma);
    if (rp_has_solver(plasma->config))
        rp_add_field_energy(&own, rp_balance_of(plasma)->cells, 1.0, &sums[FIELDS]);
    if (is_thorough && rp_measures_filter(plasma->config))
        add_filter_power(&own, &sums[RP_ENERGY_FILTER]);
    if (is_thorough)
        add_extra_power(plasma, &own, &sums[RP_ENERGY_APPLIED_FIELDS]);
    rp_release_trial(&own);
}

/* The largest value in any cell of a density to which each species adds with its scale. It is deposited
 * in the current's buffer, which is free between steps. */
static double largest_density(const rp_plasma *plasma, const double *scales)
{
    rp_energy_balance *balance = rp_balance_of(plasma);
    if (!plasma->level.density_exchange && !balance->density_exchange)
        balance->density_exchange = rp_exchange_of(plasma, rp_deposit_halo(plasma->config, 1));
    double *room = plasma->level.current_buffer ? plasma->level.current_buffer
                                                : rp_field_allocate(plasma, DENSITY_ARRAYS);
    double *sums = rp_component_of(plasma, room, 1);
    rp_clear_components(plasma, room, 1);
    plasma->kernels->deposit_charge(plasma->level.pic, scales, false, NULL, room);
    rp_exchange_run(balance->density_exchange ? balance->density_exchange : plasma->level.density_exchange,
                    sums, room);

    const rp_cell_reduction range = {RP_CELLS_RANGE, balance->cells, .components = {{sums, 0}},
                                     .units = {1.0}};
    const int64_t count = rp_cell_terms(range.kind).count;
    RP_SCOPED double *terms = rp_allocate(count * plasma->level.mesh->patch_count, sizeof *terms);
    double largest = 0.0;
    plasma->kernels->reduce_cells(plasma->level.pic, &range, terms);
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        largest = fmax(largest, terms[count * patch]);
    rp_comm_max_reals(plasma->run->comm, &largest, 1);
    if (plasma->level.current_buffer)
        rp_clear_components(plasma, room, DENSITY_ARRAYS);
    else
        plasma->run->device->release(plasma->run->device, room);
    return largest;
}

/* omega_p^2 is the sum of n q^2 / (epsilon0 gamma m), with the gamma of each species' mean momentum. */
static void find_plasma_frequency(const rp_plasma *plasma, const rp_exact_sum *totals, rp_energy_check *check)
{
    const rp_plasma_config *config = plasma->config;
    RP_SCOPED double *scales = rp_allocate(plasma->model.species_count, sizeof *scales);
    double lightest = INFINITY, weight = 0.0;
    for (int species = 0; species < config->species_count; species++) {
        const rp_species_config *kind = &config->species[species];
        double sums[SPECIES_SUMS];
        for (int term = 0; term < SPECIES_SUMS; term++)
            sums[term] = rp_exact_sum_value(&totals[species * SPECIES_SUMS + term]);
        if (!rp_oscillates(kind) || kind->charge == 0.0 || !(sums[RP_TOTAL_WEIGHT] > 0.0))
            continue;
        const double gamma = hypot(1.0, rp_length_of(&sums[RP_TOTAL_MOMENTUM]) / sums[RP_TOTAL_WEIGHT]);
        scales[species] = pow(kind->charge * config->dt, 2.0) /
                          (RP_EPSILON0 * gamma * kind->mass * plasma->units.cell_volume);
        check->thermal_gamma =
            fmax(check->thermal_gamma, (1.0 + sums[RP_TOTAL_ENERGY] / sums[RP_TOTAL_WEIGHT]) / gamma);
        lightest = fmin(lightest, kind->mass);
        weight += sums[RP_TOTAL_WEIGHT];
    }
    check->omega_dt = 0.0;
    if (weight > 0.0 && rp_has_solver(config)) {
        check->omega_dt = sqrt(largest_density(plasma, scales));
        check->light_mass = weight * lightest;
    }
}

static int64_t sum_count(const rp_plasma_config *config)
{
    return SHARED_SUMS + (int64_t)config->species_count * SPECIES_SUMS;
}

static int64_t first_total(int species)
{
    return SHARED_SUMS + (int64_t)species * SPECIES_SUMS;
}

/* Whether the energy of the fields covers all their points. */
static bool sums_all_fields(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    return rp_has_solver(config) && !config->motion.shifts && !rp_has_absorbing_face(config) &&
           !plasma->model.lacks_b && !has_external_e(config) && !rp_samples_every_step(config);
}

void rp_cache_energy_sums(const rp_plasma *plasma)
{
    rp_energy_balance *balance = rp_balance_of(plasma);
    free(balance->cached);
    balance->cached = rp_allocate(sum_count(plasma->config), sizeof *balance->cached);
    balance->cached_step = plasma->run->step;
    if (sums_all_fields(plasma))
        rp_add_field_energy(plasma, balance->cells, 1.0, &balance->cached[FIELDS]);
    for (int species = 0; species < plasma->config->species_count; species++)
        if (rp_is_in_balance(plasma->config, species))
            rp_add_particle_sums(plasma, species, &(rp_kick){0}, RP_PARTICLES_TOTALS, 1.0,
                                 balance->cached + first_total(species));
}

/* A point on a corner of three walls has the least weight in the energy, which is 1/8. */
bool rp_cached_fields_are_below(const rp_plasma *plasma, double largest)
{
    const double least_energy = 0.5 * RP_EPSILON0 * plasma->units.cell_volume / 8.0 * largest * largest;
    return sums_all_fields(plasma) &&
           rp_exact_sum_value(&rp_balance_of(plasma)->cached[FIELDS]) < least_energy;
}

bool rp_cached_species_is_finite(const rp_plasma *plasma, int species)
{
    bool is_finite = rp_is_in_balance(plasma->config, species);
    for (int term = 0; term < SPECIES_SUMS; term++)
        is_finite = is_finite &&
                    isfinite(rp_exact_sum_value(&rp_balance_of(plasma)->cached[first_total(species) + term]));
    return is_finite;
}

rp_energy_check rp_check_energy(rp_plasma *plasma, bool is_thorough)
{
    const rp_plasma_config *config = plasma->config;
    const rp_energy_balance *balance = rp_balance_of(plasma);
    const int64_t count = sum_count(config);
    RP_SCOPED rp_exact_sum *sums = rp_allocate(count, sizeof *sums);
    /* A thorough check brings a copy of the momenta to the time of the fields. */
    const bool pushes = is_thorough && plasma->run->step > 0 && rp_has_fields(config);
    const rp_kick kick = kick_by(plasma, pushes ? 0.5 : 0.0);
    const bool is_cached = !is_thorough && balance->cached && balance->cached_step == plasma->run->step;
    if (is_cached)
        memcpy(sums, balance->cached, (size_t)count * sizeof *sums);
    if (has_external_e(config))
        add_electrostatic_terms(plasma, is_thorough, sums);
    else if (rp_has_solver(config) && !(is_cached && sums_all_fields(plasma)))
        rp_add_field_energy(plasma, balance->cells, 1.0, &sums[FIELDS]);
    rp_add_energy_of_walls(plasma, &sums[WALLS]);
    for (int species = 0; species < config->species_count; species++) {
        if (is_cached || !rp_is_in_balance(config, species))
            continue;
        rp_add_particle_sums(plasma, species, &kick, RP_PARTICLES_TOTALS, 1.0, sums + first_total(species));
        if (is_thorough)
            add_powers(plasma, species, sums);
    }
    if (is_thorough && rp_measures_filter(config) && !has_external_e(config))
        add_filter_power(plasma, &sums[RP_ENERGY_FILTER]);
    rp_comm_sum_exactly(plasma->run->comm, sums, count);

    rp_energy_check check = {.fields = rp_exact_sum_value(&sums[FIELDS]),
                             .walls = rp_exact_sum_value(&sums[WALLS]),
                             .is_thorough = is_thorough,
                             .omega_dt = NAN,
                             .thermal_gamma = 1.0};
    for (int species = 0; species < config->species_count; species++) {
        const rp_species_config *kind = &config->species[species];
        const rp_exact_sum *own = sums + first_total(species);
        check.particles +=
            rp_rest_energy_in_joules(config, species) * rp_exact_sum_value(&own[RP_TOTAL_ENERGY]);
        check.charge += fabs(kind->charge) * fmax(kind->max_charge_state, 1.0) *
                        rp_exact_sum_value(&own[RP_TOTAL_WEIGHT]);
    }
    for (int term = 0; term < RP_ENERGY_TERMS; term++)
        check.power[term] =
            is_thorough ? rp_exact_sum_value(&sums[term]) : rp_balance_of(plasma)->saved.power[term];
    if (is_thorough)
        find_plasma_frequency(plasma, sums + first_total(0), &check);
    return check;
}

/* A check allocates the densities or up to two trials, but not both at once. The term of the leapfrog takes
 * no more than a trial does. */
void rp_balance_memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const rp_plasma_config *config = run->config;
    const int trials = has_external_e(config) + rp_samples_every_step(config);
    const int densities = config->solver->is_electrostatic ? DENSITY_ARRAYS : 0;
    rp_add_passing(tally, rp_on_device((double)rp_max((int64_t)trials * rp_trial_arrays(config), densities) *
                                       run->component));
}
