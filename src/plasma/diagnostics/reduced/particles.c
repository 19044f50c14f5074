/* particles.c: the reduced diagnostics that sum over each species, and the extrema of one species. Where a
 * species is -1, it stands for all together. */
#include "reduced.h"

static const double *totals_of(const rp_plasma *plasma, int species)
{
    return rp_shared_sums(plasma, species, RP_PARTICLES_TOTALS)->terms[RP_PARTICLES_TOTALS];
}

/* One of the totals, in SI units. */
static double total(const rp_plasma *plasma, int only_species, int term)
{
    double sum = 0.0;
    const int end = only_species < 0 ? plasma->config->species_count : only_species + 1;
    for (int species = (int)rp_max(only_species, 0); species < end; species++) {
        double unit = term == RP_TOTAL_WEIGHT ? 1.0 : plasma->config->species[species].mass * RP_LIGHT_SPEED;
        if (term == RP_TOTAL_ENERGY)
            unit *= RP_LIGHT_SPEED;
        sum += unit * totals_of(plasma, species)[term];
    }
    return sum;
}

/* For all species together and then for each, adds a column for each ending. */
static void add_species_columns(rp_reduced *self, const char *what, int count, const char *const *endings)
{
    for (int species = -1; species < self->config->species_count; species++)
        for (int i = 0; i < count; i++)
            rp_add_column(self, "%s%s%s", species < 0 ? "total" : self->config->species[species].name, what,
                          endings[i]);
}

/* Sets the totals of `count` terms in the order of those columns, and then their means per particle. */
static void set_sums_and_means(const rp_plasma *plasma, int first_term, int count, double *values)
{
    double *means = values + (int64_t)count * (1 + plasma->config->species_count);
    for (int species = -1; species < plasma->config->species_count; species++) {
        const double weight = total(plasma, species, RP_TOTAL_WEIGHT);
        for (int term = first_term; term < first_term + count; term++) {
            const double sum = total(plasma, species, term);
            *values++ = sum;
            *means++ = weight > 0.0 ? sum / weight : 0.0;
        }
    }
}

static void energy_columns(rp_reduced *self)
{
    static const char *const unit = "(J)";
    add_species_columns(self, "", 1, &unit);
    add_species_columns(self, "_mean", 1, &unit);
}

static void energy_row(rp_reduced *self, double *values)
{
    set_sums_and_means(self->plasma, RP_TOTAL_ENERGY, 1, values);
}

const rp_reduced_type rp_particle_energy_type = {.columns = energy_columns, .row = energy_row};

static void momentum_columns(rp_reduced *self)
{
    static const char *const endings[3] = {"_x(kg*m/s)", "_y(kg*m/s)", "_z(kg*m/s)"};
    add_species_columns(self, "", 3, endings);
    add_species_columns(self, "_mean", 3, endings);
}

static void momentum_row(rp_reduced *self, double *values)
{
    set_sums_and_means(self->plasma, RP_TOTAL_MOMENTUM, 3, values);
}

const rp_reduced_type rp_particle_momentum_type = {.columns = momentum_columns, .row = momentum_row};

static double macroparticles_of(const rp_plasma *plasma, int species)
{
    RP_SCOPED int64_t *counts = rp_allocate(plasma->level.mesh->patch_count, sizeof *counts);
    int64_t sum = 0;
    plasma->kernels->count(plasma->level.pic, species, counts);
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        sum += counts[patch];
    rp_comm_sum_integers(plasma->run->comm, &sum, 1);
    return (double)sum;
}

/* The weight needs no half push, so unless it is known it takes a cheaper pass of its own. */
static double weight_of(const rp_plasma *plasma, int species)
{
    if (rp_has_shared_sums(plasma, species, RP_PARTICLES_TOTALS))
        return totals_of(plasma, species)[RP_TOTAL_WEIGHT];
    double totals[RP_MAX_TERMS];
    rp_reduce_particles(plasma, species, &(rp_kick){0}, &(rp_particle_reduction){.kind = RP_PARTICLES_TOTALS},
                        totals);
    return totals[RP_TOTAL_WEIGHT];
}

static void number_columns(rp_reduced *self)
{
    static const char *const unit = "()";
    add_species_columns(self, "_macroparticles", 1, &unit);
    add_species_columns(self, "_weight", 1, &unit);
}

static void number_row(rp_reduced *self, double *values)
{
    double *weights = values + 1 + self->config->species_count;
    for (int species = 0; species < self->config->species_count; species++) {
        values[1 + species] = macroparticles_of(self->plasma, species);
        values[0] += values[1 + species];
        weights[1 + species] = weight_of(self->plasma, species);
        weights[0] += weights[1 + species];
    }
}

const rp_reduced_type rp_particle_number_type = {.columns = number_columns, .row = number_row};

static void extrema_columns(rp_reduced *self)
{
    static const char *const names[RP_COORDINATES] = {"x", "y", "z", "px", "py", "pz", "g", "w"};
    static const char *const weight_units[3] = {"1/m^2", "1/m", ""};
    const char *const units[RP_COORDINATES] = {
        "m", "m", "m", "kg*m/s", "kg*m/s", "kg*m/s", "", weight_units[self->config->grid.dims - 1]};
    for (int column = 0; column < 2 * RP_COORDINATES; column++)
        rp_add_column(self, "%s%s(%s)", names[column / 2], column % 2 ? "max" : "min", units[column / 2]);
}

static void extrema_row(rp_reduced *self, double *values)
{
    const rp_species_config *species = &self->config->species[self->species];
    const double *maxima =
        rp_shared_sums(self->plasma, self->species, RP_PARTICLES_EXTREMA)->terms[RP_PARTICLES_EXTREMA];
    for (int column = 0; column < 2 * RP_COORDINATES; column++) {
        const int c = column / 2;
        values[column] =
            column % 2 ? maxima[column] : -maxima[column]; /* a minimum comes from the negatives */
        if (c == RP_AT_ENERGY)
            values[column] += species->massless ? 0.0 : 1.0;
        else if (c >= RP_AT_MOMENTUM && c < RP_AT_ENERGY)
            values[column] *= species->mass * RP_LIGHT_SPEED;
    }
}

const rp_reduced_type rp_particle_extrema_type = {.has_species = true,
                                                  .shared_sums = 1U << RP_PARTICLES_EXTREMA,
                                                  .columns = extrema_columns,
                                                  .row = extrema_row};
