/* particles.c: the tables of sums over each species, and of one species' extrema. */
#include "shared.h"

#include "rapidity/constants.h"

#include <stdlib.h>

static const rp_particle_reduction totals = {.kind = RP_PARTICLES_TOTALS};

/* The kick gathers the fields, so the tables of one step share a pass over the particles. */
static const double *totals_of(const rp_plasma *plasma, int species)
{
    rp_species_totals *kept = &plasma->tables->totals[species];
    if (kept->step != plasma->run->step) {
        const rp_kick kick = rp_output_kick(plasma);
        rp_reduce_particles(plasma, species, &kick, &totals, kept->terms);
        kept->step = plasma->run->step;
    }
    return kept->terms;
}

/* In SI units, of one species or, if that is -1, of all. */
static double total(const rp_plasma *plasma, int only_species, int term)
{
    double sum = 0.0;
    const int end = only_species < 0 ? plasma->config->species_count : only_species + 1;
    for (int species = (int)rp_max(only_species, 0); species < end; species++) {
        const double momentum = plasma->config->species[species].mass * RP_LIGHT_SPEED;
        const double unit = term == RP_TOTAL_WEIGHT   ? 1.0
                            : term == RP_TOTAL_ENERGY ? momentum * RP_LIGHT_SPEED
                                                      : momentum;
        sum += unit * totals_of(plasma, species)[term];
    }
    return sum;
}

static const char *name_of(const rp_plasma *plasma, int only_species)
{
    return only_species < 0 ? "total" : plasma->config->species[only_species].name;
}

/* The totals of `count` terms, for all species together and for each; then the same per physical particle. */
static void add_sums_and_means(const rp_plasma *plasma, int first_term, int count, const char *const *endings,
                               rp_row *row)
{
    for (int are_means = 0; are_means < 2; are_means++)
        for (int species = -1; species < plasma->config->species_count; species++) {
            const double divisor = are_means ? total(plasma, species, RP_TOTAL_WEIGHT) : 1.0;
            for (int term = 0; term < count; term++)
                rp_row_add(row, divisor > 0.0 ? total(plasma, species, first_term + term) / divisor : 0.0,
                           "%s%s%s", name_of(plasma, species), are_means ? "_mean" : "", endings[term]);
        }
}

void rp_particle_energy_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    add_sums_and_means(plasma, RP_TOTAL_ENERGY, 1, (const char *const[]){"(J)"}, row);
}

void rp_particle_momentum_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    static const char *const endings[3] = {"_x(kg*m/s)", "_y(kg*m/s)", "_z(kg*m/s)"};
    (void)table;
    add_sums_and_means(plasma, RP_TOTAL_MOMENTUM, 3, endings, row);
}

static double macroparticles_of(const rp_plasma *plasma, int species)
{
    int64_t *counts = rp_allocate(plasma->level.mesh->patch_count, sizeof *counts), sum = 0;
    plasma->kernels->count(plasma->level.pic, species, counts);
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        sum += counts[patch];
    free(counts);
    rp_comm_sum_integers(plasma->run->comm, &sum, 1);
    return (double)sum;
}

/* It needs no kick, so it starts no pass with one. */
static double weight_of(const rp_plasma *plasma, int species)
{
    rp_species_totals known = plasma->tables->totals[species];
    if (known.step != plasma->run->step)
        rp_reduce_particles(plasma, species, &(rp_kick){0}, &totals, known.terms);
    return known.terms[RP_TOTAL_WEIGHT];
}

static void add_numbers(const rp_plasma *plasma, double (*number_of)(const rp_plasma *, int),
                        const char *what, rp_row *row)
{
    const int64_t first = row->count;
    rp_row_add(row, 0.0, "total_%s()", what);
    for (int species = 0; species < plasma->config->species_count; species++) {
        const double number = number_of(plasma, species);
        rp_row_add(row, number, "%s_%s()", name_of(plasma, species), what);
        row->values[first] += number;
    }
}

void rp_particle_number_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    add_numbers(plasma, macroparticles_of, "macroparticles", row);
    add_numbers(plasma, weight_of, "weight", row);
}

void rp_extrema_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    static const char *const names[RP_COORDINATES] = {"x", "y", "z", "px", "py", "pz", "g", "w"};
    static const char *const weight_units[3] = {"1/m^2", "1/m", ""};
    const char *const units[RP_COORDINATES] = {
        "m", "m", "m", "kg*m/s", "kg*m/s", "kg*m/s", "", weight_units[plasma->level.mesh->grid.dims - 1]};
    const int species = table->config->species;
    const rp_kick kick = rp_output_kick(plasma);
    double maxima[RP_MAX_TERMS];
    rp_reduce_particles(plasma, species, &kick, &(rp_particle_reduction){.kind = RP_PARTICLES_EXTREMA},
                        maxima);
    for (int term = 0; term < 2 * RP_COORDINATES; term++) {
        const int c = term / 2;
        double value = term % 2 ? maxima[term] : -maxima[term];
        if (c == RP_AT_ENERGY)
            value += plasma->config->species[species].massless ? 0.0 : 1.0;
        else if (c >= RP_AT_MOMENTUM && c < RP_AT_ENERGY)
            value *= plasma->config->species[species].mass * RP_LIGHT_SPEED;
        rp_row_add(row, value, "%s%s(%s)", names[c], term % 2 ? "max" : "min", units[c]);
    }
}
