/* shared_pass.c: the one pass over a species that the diagnostics of a step share. The first that needs the
 * species starts it, and it finds what all tables that are due will need. */
#include "plasma/health/health.h"
#include "reduced.h"

#include <stdlib.h>
#include <string.h>

/* The bins of a histogram wait in memory until its turn comes. So only this many join a pass that a histogram
 * has not started. */
enum { BINS_OF_GUESTS = 1 << 14 };

typedef struct {
    const rp_plasma *plasma;
    int species;
    rp_survey survey;
    rp_histogram *histograms;
    rp_reduced **owners; /* of the histograms */
} shared_pass;

static bool is_due(const rp_reduced *table, int species)
{
    return (!table->type->has_species || table->species == species) &&
           rp_intervals_contain(&table->diagnostic.output->intervals, table->plasma->run->step);
}

/* A beam's moments are measured from a centre near its mean, or its spread would drown in rounding. The
 * momenta without their half push are near enough, and need no fields. */
static void find_centre(const rp_plasma *plasma, int species, double centre[RP_AT_WEIGHT])
{
    double sums[RP_MAX_TERMS];
    rp_reduce_particles(plasma, species, &(rp_kick){0},
                        &(rp_particle_reduction){.kind = RP_PARTICLES_MOMENTS}, sums);
    for (int c = 0; c < RP_AT_WEIGHT; c++)
        centre[c] = sums[RP_ZEROTH_MOMENT] == 0.0 ? 0.0 : sums[RP_FIRST_MOMENTS + c] / sums[RP_ZEROTH_MOMENT];
}

/* `kinds` has a bit for each rp_particle_terms_kind. */
static void add_reductions(shared_pass *pass, unsigned kinds)
{
    const rp_plasma *plasma = pass->plasma;
    rp_survey *survey = &pass->survey;
    for (; kinds; kinds &= kinds - 1) {
        rp_particle_reduction *reduction = &survey->reductions[survey->reduction_count];
        reduction->kind = (rp_particle_terms_kind)__builtin_ctz(kinds);
        reduction->rest_energy = rp_rest_energy(plasma->config->species[pass->species].massless);
        if (reduction->kind == RP_PARTICLES_MOMENTS)
            find_centre(plasma, pass->species, reduction->centre);
        survey->terms[survey->reduction_count++] = rp_allocate(
            plasma->level.mesh->patch_count, rp_particle_terms(reduction->kind).count * sizeof(double));
    }
}

/* Adds `first`, which may be NULL, and the later histograms of the step that fit. */
static void add_histograms(shared_pass *pass, rp_reduced *first)
{
    const rp_reduced_state *all = rp_reduced_state_of(pass->plasma);
    rp_survey *survey = &pass->survey;
    survey->histograms = pass->histograms = rp_allocate(all->count, sizeof *pass->histograms);
    pass->owners = rp_allocate(all->count, sizeof(rp_reduced *));
    int64_t bins = 0;
    for (rp_reduced *table = first ? first : all->items; table < all->items + all->count; table++) {
        if (!table->histogram)
            continue;
        const bool fits =
            bins + rp_histogram_size(table->histogram) <= (first ? RP_BINS_PER_PASS : BINS_OF_GUESTS);
        const bool waits = table->binned_step != pass->plasma->run->step && is_due(table, pass->species);
        if (table != first && !(waits && fits))
            continue;
        pass->owners[survey->histogram_count] = table;
        pass->histograms[survey->histogram_count++] = *table->histogram;
        bins += rp_histogram_size(table->histogram);
    }
    survey->bins = rp_allocate(bins, sizeof *survey->bins);
}

static void hand_out_results(const shared_pass *pass, rp_species_sums *sums)
{
    const rp_survey *survey = &pass->survey;
    for (int r = 0; r < survey->reduction_count; r++) {
        const rp_particle_reduction *reduction = &survey->reductions[r];
        rp_combine_patches(pass->plasma, rp_particle_terms(reduction->kind), survey->terms[r],
                           sums->terms[reduction->kind]);
        sums->kinds |= 1U << reduction->kind;
        if (reduction->kind == RP_PARTICLES_MOMENTS)
            memcpy(sums->centre, reduction->centre, sizeof sums->centre);
    }
    rp_exact_sum *bins = survey->bins;
    for (int h = 0; h < survey->histogram_count; h++) {
        rp_reduced *owner = pass->owners[h];
        free(owner->bins);
        owner->bins = rp_sum_bins(pass->plasma, bins, rp_histogram_size(owner->histogram));
        owner->binned_step = pass->plasma->run->step;
        bins += rp_histogram_size(owner->histogram);
    }
}

static rp_species_sums *present_sums(const rp_plasma *plasma, int species)
{
    rp_species_sums *sums = &rp_reduced_state_of(plasma)->sums[species];
    if (sums->step != plasma->run->step)
        sums->kinds = 0;
    sums->step = plasma->run->step;
    return sums;
}

/* The totals are always found, since they show whether the momenta are finite. */
static void run_pass(shared_pass *pass, unsigned kinds, rp_reduced *histogram)
{
    const rp_reduced_state *all = rp_reduced_state_of(pass->plasma);
    rp_species_sums *sums = present_sums(pass->plasma, pass->species);
    kinds |= 1U << RP_PARTICLES_TOTALS;
    for (const rp_reduced *table = all->items; table < all->items + all->count; table++)
        kinds |= is_due(table, pass->species) ? table->type->shared_sums : 0;
    add_reductions(pass, kinds & ~sums->kinds);
    add_histograms(pass, histogram);
    const rp_kick kick = rp_output_kick(pass->plasma);
    rp_run_survey(pass->plasma, pass->species, &kick, &pass->survey);
    hand_out_results(pass, sums);
    free(pass->survey.bins);
    free(pass->owners);
    free(pass->histograms);
}

const rp_species_sums *rp_shared_sums(const rp_plasma *plasma, int species, rp_particle_terms_kind kind)
{
    if (!rp_has_shared_sums(plasma, species, kind))
        run_pass(&(shared_pass){plasma, .species = species}, 1U << kind, NULL);
    return present_sums(plasma, species);
}

bool rp_has_shared_sums(const rp_plasma *plasma, int species, rp_particle_terms_kind kind)
{
    return present_sums(plasma, species)->kinds >> kind & 1U;
}

void rp_deposit_shown_moments(const rp_plasma *plasma, int species, const rp_moment *moments, int count)
{
    run_pass(&(shared_pass){plasma, species, .survey = {.moment_count = count, .moments = moments}}, 0, NULL);
}

rp_status rp_check_shown_species(const rp_plasma *plasma, int species)
{
    const double *totals = rp_shared_sums(plasma, species, RP_PARTICLES_TOTALS)->terms[RP_PARTICLES_TOTALS];
    for (int term = 0; term <= RP_TOTAL_WEIGHT; term++)
        if (!isfinite(totals[term]))
            return rp_check_species_finite(plasma, species, rp_output_kick(plasma));
    return RP_OK;
}

/* A particle that is not finite falls in no bin, so it is reported here. */
double *rp_take_histogram(rp_reduced *self)
{
    if (!self->bins || self->binned_step != self->plasma->run->step)
        run_pass(&(shared_pass){self->plasma, .species = self->species}, 0, self);
    double *bins = self->bins;
    self->bins = NULL;
    if (rp_check_shown_species(self->plasma, self->species) == RP_OK)
        return bins;
    free(bins);
    return NULL;
}
