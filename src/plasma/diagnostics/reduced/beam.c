/* beam.c: BeamRelevant, the moments and Twiss parameters of one species. */
#include "reduced.h"

/* The weighted moments of the coordinates of physics/pic/reductions.h. All are 0 for an empty species. */
typedef struct {
    double weight;
    double mean[RP_AT_WEIGHT], variance[RP_AT_WEIGHT];
    double covariance[3]; /* of position and momentum */
} moments;

static moments moments_about(const double *centre, const double *sums)
{
    moments beam = {.weight = sums[RP_ZEROTH_MOMENT]};
    if (beam.weight == 0.0)
        return beam;
    double offset[RP_AT_WEIGHT];
    for (int c = 0; c < RP_AT_WEIGHT; c++) {
        offset[c] = sums[RP_FIRST_MOMENTS + c] / beam.weight;
        beam.mean[c] = centre[c] + offset[c];
        beam.variance[c] = fmax(0.0, sums[RP_SECOND_MOMENTS + c] / beam.weight - offset[c] * offset[c]);
    }
    for (int c = 0; c < 3; c++)
        beam.covariance[c] =
            sums[RP_MIXED_MOMENTS + c] / beam.weight - offset[c] * offset[RP_AT_MOMENTUM + c];
    return beam;
}

/* If the half push takes the mean momentum further from the shared pass's centre than the beam is wide, the
 * spread loses digits. A second pass then measures from the mean. */
static moments measure(const rp_plasma *plasma, int species)
{
    const rp_species_sums *shared = rp_shared_sums(plasma, species, RP_PARTICLES_MOMENTS);
    const moments beam = moments_about(shared->centre, shared->terms[RP_PARTICLES_MOMENTS]);
    rp_particle_reduction reduction = {.kind = RP_PARTICLES_MOMENTS};
    bool is_far = false;
    for (int c = 0; c < RP_AT_WEIGHT; c++) {
        const double offset = beam.mean[c] - shared->centre[c];
        is_far = is_far || offset * offset > beam.variance[c];
        reduction.centre[c] = beam.mean[c];
    }
    if (!is_far)
        return beam;
    const rp_kick kick = rp_output_kick(plasma);
    double sums[RP_MAX_TERMS];
    rp_reduce_particles(plasma, species, &kick, &reduction, sums);
    return moments_about(reduction.centre, sums);
}

static void add_coordinate_columns(rp_reduced *self, const char *what)
{
    const int dims = self->config->grid.dims;
    for (int axis = 0; axis < dims; axis++)
        rp_add_column(self, "%c_%s(m)", rp_axis_name(dims, axis), what);
    for (int c = 0; c < 3; c++)
        rp_add_column(self, "p%c_%s(kg*m/s)", "xyz"[c], what);
    rp_add_column(self, "gamma_%s()", what);
}

static void columns(rp_reduced *self)
{
    const int dims = self->config->grid.dims;
    add_coordinate_columns(self, "mean");
    add_coordinate_columns(self, "rms");
    for (int axis = 0; axis < dims; axis++)
        rp_add_column(self, "emittance_%c(m)", rp_axis_name(dims, axis));
    for (int c = 0; c < dims - 1; c++)
        rp_add_column(self, "alpha_%c()", "xyz"[c]);
    for (int c = 0; c < dims - 1; c++)
        rp_add_column(self, "beta_%c(m)", "xyz"[c]);
    rp_add_column(self, "charge(C)");
}

/* Returns the place of the next value. */
static double *set_coordinates(int dims, double mass, const double *coordinates, double *values)
{
    for (int axis = 0; axis < dims; axis++)
        *values++ = coordinates[rp_component_along(dims, axis)];
    for (int c = 0; c < 3; c++)
        *values++ = mass * RP_LIGHT_SPEED * coordinates[RP_AT_MOMENTUM + c];
    *values++ = coordinates[RP_AT_ENERGY];
    return values;
}

/* The normalised emittance, sqrt(var(x) var(u) - cov(x, u)^2). */
static double emittance(const moments *beam, int c)
{
    const double covariance = beam->covariance[c];
    return sqrt(fmax(0.0, beam->variance[c] * beam->variance[RP_AT_MOMENTUM + c] - covariance * covariance));
}

static double per_emittance(const moments *beam, int c, double moment)
{
    if (beam->weight == 0.0)
        return 0.0;
    return emittance(beam, c) > 0.0 ? moment / emittance(beam, c) : (double)NAN;
}

static void row(rp_reduced *self, double *values)
{
    const int dims = self->config->grid.dims;
    const rp_species_config *species = &self->config->species[self->species];
    moments beam = measure(self->plasma, self->species);
    double spread[RP_AT_WEIGHT];
    for (int c = 0; c < RP_AT_WEIGHT; c++)
        spread[c] = sqrt(beam.variance[c]);
    if (beam.weight != 0.0 && !species->massless)
        beam.mean[RP_AT_ENERGY] += 1.0;
    values = set_coordinates(dims, species->mass, beam.mean, values);
    values = set_coordinates(dims, species->mass, spread, values);
    for (int axis = 0; axis < dims; axis++)
        *values++ = emittance(&beam, rp_component_along(dims, axis));
    for (int c = 0; c < dims - 1; c++)
        *values++ = per_emittance(&beam, c, -beam.covariance[c]);
    for (int c = 0; c < dims - 1; c++)
        *values++ = per_emittance(&beam, c, beam.variance[c]);
    *values = species->charge * beam.weight;
}

static void note(const rp_reduced *self, rp_deck *deck)
{
    rp_note_difference(deck, true, "%s has the Twiss alpha, and not c times that", self->name);
    rp_note_difference(deck, self->config->species[self->species].massless, "%s has the photons' momenta",
                       self->name);
}

const rp_reduced_type rp_beam_type = {.has_species = true,
                                      .shared_sums = 1U << RP_PARTICLES_MOMENTS,
                                      .columns = columns,
                                      .row = row,
                                      .note = note};
