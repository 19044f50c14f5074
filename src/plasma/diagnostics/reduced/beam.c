/* beam.c: BeamRelevant, the moments and Twiss parameters of one species. */
#include "shared.h"

#include "rapidity/constants.h"

/* Weighted, and over the coordinates of physics/pic/reductions.h. All 0 for an empty species. */
typedef struct {
    double weight;
    double mean[RP_AT_WEIGHT], variance[RP_AT_WEIGHT];
    double covariance[3]; /* of position and momentum */
} moments;

/* The second pass measures from the first one's means, or a narrow beam's spread would drown in rounding. */
static moments measure(const rp_plasma *plasma, int species)
{
    const rp_kick kick = rp_output_kick(plasma);
    rp_particle_reduction reduction = {.kind = RP_PARTICLES_MOMENTS};
    moments beam = {0};
    for (int pass = 0; pass < 2; pass++) {
        double sums[RP_MAX_TERMS], offset[RP_AT_WEIGHT];
        rp_reduce_particles(plasma, species, &kick, &reduction, sums);
        beam.weight = sums[RP_ZEROTH_MOMENT];
        if (beam.weight == 0.0)
            break;
        for (int c = 0; c < RP_AT_WEIGHT; c++) {
            offset[c] = sums[RP_FIRST_MOMENTS + c] / beam.weight;
            beam.mean[c] = reduction.centre[c] += offset[c];
            beam.variance[c] = fmax(0.0, sums[RP_SECOND_MOMENTS + c] / beam.weight - offset[c] * offset[c]);
        }
        for (int c = 0; c < 3; c++)
            beam.covariance[c] =
                sums[RP_MIXED_MOMENTS + c] / beam.weight - offset[c] * offset[RP_AT_MOMENTUM + c];
    }
    return beam;
}

static void add_coordinates(int dims, double mass, const double *values, const char *what, rp_row *row)
{
    for (int axis = 0; axis < dims; axis++) {
        const int c = rp_component_along(dims, axis);
        rp_row_add(row, values[c], "%c_%s(m)", "xyz"[c], what);
    }
    for (int c = 0; c < 3; c++)
        rp_row_add(row, mass * RP_LIGHT_SPEED * values[RP_AT_MOMENTUM + c], "p%c_%s(kg*m/s)", "xyz"[c], what);
    rp_row_add(row, values[RP_AT_ENERGY], "gamma_%s()", what);
}

/* Normalised. */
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

void rp_beam_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    const int dims = plasma->level.mesh->grid.dims;
    const rp_species_config *species = &plasma->config->species[table->config->species];
    moments beam = measure(plasma, table->config->species);
    double spread[RP_AT_WEIGHT];
    for (int c = 0; c < RP_AT_WEIGHT; c++)
        spread[c] = sqrt(beam.variance[c]);
    if (beam.weight != 0.0 && !species->massless)
        beam.mean[RP_AT_ENERGY] += 1.0;
    add_coordinates(dims, species->mass, beam.mean, "mean", row);
    add_coordinates(dims, species->mass, spread, "rms", row);
    for (int axis = 0; axis < dims; axis++) {
        const int c = rp_component_along(dims, axis);
        rp_row_add(row, emittance(&beam, c), "emittance_%c(m)", "xyz"[c]);
    }
    for (int c = 0; c < dims - 1; c++)
        rp_row_add(row, per_emittance(&beam, c, -beam.covariance[c]), "alpha_%c()", "xyz"[c]);
    for (int c = 0; c < dims - 1; c++)
        rp_row_add(row, per_emittance(&beam, c, beam.variance[c]), "beta_%c(m)", "xyz"[c]);
    rp_row_add(row, species->charge * beam.weight, "charge(C)");
}
