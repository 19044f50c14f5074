/* source.c: a beam, and the keys that any source has. */
#include "setup.h"

enum {
    PARTICLE,
    ENERGY,
    SPREAD,
    SPECTRUM,
    RANGE,
    POSITION,
    DIRECTION,
    SIGMA,
    DIVERGENCE,
    CONE,
    SHOT,
    FIELD_SIZE,
    FIELD_SHAPE,
    FIELD_DISTANCE
};

#define ENERGIES RP_BETWEEN(RP_LEAST_ENERGY, RP_MOST_ENERGY)

static const rp_key keys[] = {
    [PARTICLE] =
        {"source.particle", RP_KEY_CHOICE,
         .choices = "photon|gamma electron positron proton muon|mu- antimuon|mu+",
         .help =
             "The kind of particle. For an openPMD file, it follows by default from the charge and mass."},
    [ENERGY] = {"source.energy_MeV", RP_KEY_REAL, "MeV", .range = ENERGIES,
                .help = "The mean kinetic energy."},
    [SPREAD] = {"source.energy_spread", RP_KEY_REAL, .default_value = "0", .range = RP_BETWEEN(0, 1),
                .help = "The relative rms width of a Gaussian spectrum. It is cut off at 6 widths, at 1 keV "
                        "and at 100 GeV."},
    [SPECTRUM] = {"source.spectrum(E)", RP_KEY_FUNCTION,
                  .help = "In place of a mean and a spread: dN/dE in any unit, with E in MeV."},
    [RANGE] = {"source.energy_range_MeV", RP_KEY_REALS, "MeV", .range = ENERGIES,
               .help = "The ends of that spectrum, which is sampled in 4096 geometric steps."},
    [POSITION] = {"source.position", RP_KEY_REALS, "m", .default_value = "0",
                  .range = RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE),
                  .help = "The centre of the beam's waist, where it starts."},
    [DIRECTION] = {"source.direction", RP_KEY_REALS,
                   .help = "The beam's axis; by default z. It also turns a HepMC3 or IAEA file."},
    [SIGMA] = {"source.sigma", RP_KEY_REALS, "m", .default_value = "0", .range = RP_BETWEEN(0, 100),
               .help = "Two rms widths: along x and y, turned with the axis by the shortest way from z."},
    [DIVERGENCE] = {"source.divergence", RP_KEY_REALS, "rad", .default_value = "0", .range = RP_BETWEEN(0, 1),
                    .help = "The beam's rms slopes along those two axes."},
    [CONE] =
        {"source.cone_angle", RP_KEY_REAL, "rad", .range = RP_BETWEEN(0, RP_PI),
         .help =
             "In place of a divergence: directions fill a cone of this half-angle evenly; pi is isotropic."},
    [SHOT] = {"source.particles_per_shot", RP_KEY_REAL, .range = RP_BETWEEN(1e-30, 1e30), .may_change = true,
              .help = "What all primaries together stand for, as in `100e-12/q_e`. By default each has "
                      "weight 1, or the file's weight."},
    [FIELD_SIZE] = {"source.field_size", RP_KEY_REALS, "m", .range = RP_BETWEEN(0, RP_WORLD_SIZE),
                    .help = "The two full widths of a field that the beam fills evenly."},
    [FIELD_SHAPE] = {"source.field_shape", RP_KEY_CHOICE, .default_value = "rectangle",
                     .choices = "rectangle ellipse",
                     .help = "The shape of the field of `source.field_size`."},
    [FIELD_DISTANCE] = {"source.field_distance", RP_KEY_REAL, "m", .range = RP_BETWEEN(1e-9, RP_WORLD_SIZE),
                        .help = "Makes the beam diverge from `source.position`, evenly in solid angle, so "
                                "that it has that size at this distance."},
};
const rp_key_table rp_primary_keys = RP_KEY_TABLE("Transport: source", keys);

const char *const rp_particle_names[RP_PARTICLE_KINDS] = {"photon", "electron", "positron",
                                                          "proton", "muon",     "antimuon"};

static void read_spectrum(rp_deck *deck, rp_source_config *source)
{
    const rp_expression function = rp_deck_function(deck, &keys[SPECTRUM], NULL);
    double range[2];
    if (!rp_deck_reals(deck, &keys[RANGE], NULL, 2, range) || !rp_deck_is_valid(deck, &keys[SPECTRUM], NULL))
        return;
    if (range[1] <= range[0]) {
        rp_deck_refuse(deck, &keys[RANGE], NULL, "must ascend");
        return;
    }
    source->lowest = range[0];
    source->most_energy = source->highest = range[1];
    source->spectrum = rp_deck_array(deck, RP_SPECTRUM_STEPS + 1, sizeof(double));
    double *sums = source->spectrum, energy_sum = 0.0;
    for (int step = 0; step < RP_SPECTRUM_STEPS; step++) {
        const double energy = range[0] * pow(range[1] / range[0], (step + 0.5) / RP_SPECTRUM_STEPS),
                     value = rp_evaluate(function, &energy);
        sums[step + 1] = sums[step] + value * energy;
        energy_sum += value * energy * energy;
        if (value < 0.0 || !isfinite(energy_sum)) {
            rp_deck_refuse(deck, &keys[SPECTRUM], NULL, "is %g at %g MeV", value, energy);
            return;
        }
    }
    if (sums[RP_SPECTRUM_STEPS] > 0.0)
        source->mean_energy = energy_sum / sums[RP_SPECTRUM_STEPS];
    else
        rp_deck_refuse(deck, &keys[SPECTRUM], NULL, "is zero over the whole range");
}

void rp_read_source_axes(rp_deck *deck, double axes[3][3])
{
    double *axis = axes[2];
    axis[2] = 1.0;
    if (rp_deck_has(deck, &keys[DIRECTION], NULL))
        rp_read_unit_vector(deck, &keys[DIRECTION], NULL, axis);
    const double azimuth = atan2(axis[1], axis[0]), towards[3] = {cos(azimuth), sin(azimuth), 0.0};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++)
            axes[i][j] = j == 2 ? -axis[i] : (i == j) - (1.0 - axis[2]) * towards[i] * towards[j];
}

bool rp_read_source_kind(rp_deck *deck, rp_particle_kind *kind)
{
    if (!rp_deck_has(deck, &keys[PARTICLE], NULL))
        return false;
    *kind = (rp_particle_kind)rp_deck_choice(deck, &keys[PARTICLE], NULL);
    return true;
}

/* Directions are drawn by rejection, which slows down as a field opens. */
static void read_field(rp_deck *deck, rp_source_config *source)
{
    const double widest = 10.0;
    rp_deck_reals(deck, &keys[FIELD_SIZE], NULL, 2, source->field_size);
    source->is_round = rp_deck_choice(deck, &keys[FIELD_SHAPE], NULL) == 1;
    source->field_distance = rp_read_real_or(deck, &keys[FIELD_DISTANCE], NULL, 0.0);
    if (source->field_distance > 0.0 &&
        fmax(source->field_size[0], source->field_size[1]) > widest * source->field_distance)
        rp_deck_refuse(deck, &keys[FIELD_SIZE], NULL, "is over %g times its distance; use source.cone_angle",
                       widest);
    if (source->field_distance > 0.0 && source->cone > 0.0)
        rp_deck_refuse(deck, &keys[CONE], NULL,
                       "cannot go with source.field_distance, which sets the directions too");
}

/* A Gaussian's tail may reach 20% beyond the limit, which is about the pion threshold. */
static void limit_protons(rp_deck *deck, rp_source_config *source)
{
    const double energy = source->energy > 0.0 ? source->energy : source->most_energy;
    if (energy > RP_MOST_PROTON_ENERGY)
        rp_deck_refuse(deck, &keys[PARTICLE], NULL,
                       "the source reaches %g MeV, and the models of protons hold up to %g MeV", energy,
                       RP_MOST_PROTON_ENERGY);
    source->most_energy = fmin(source->most_energy, 1.2 * RP_MOST_PROTON_ENERGY);
}

static void read_beam(rp_deck *deck, rp_source_config *source)
{
    source->kind = (rp_particle_kind)rp_deck_choice(deck, &keys[PARTICLE], NULL);
    if (rp_deck_has(deck, &keys[SPECTRUM], NULL)) {
        read_spectrum(deck, source);
    } else if (!rp_read_spectrum_table(deck, source)) {
        source->mean_energy = source->energy = fmax(rp_deck_real(deck, &keys[ENERGY], NULL), RP_LEAST_ENERGY);
        source->energy_spread = rp_deck_real(deck, &keys[SPREAD], NULL);
        source->most_energy = fmin(source->energy * (1.0 + 6.0 * source->energy_spread), RP_MOST_ENERGY);
    }
    source->has_kind[source->kind] = true;
    if (source->kind == RP_PROTON)
        limit_protons(deck, source);
    rp_deck_reals(deck, &keys[POSITION], NULL, 3, source->position);
    rp_deck_reals(deck, &keys[SIGMA], NULL, 2, source->sigma);
    if (rp_deck_has(deck, &keys[CONE], NULL))
        source->cone = rp_deck_real(deck, &keys[CONE], NULL);
    else
        rp_deck_reals(deck, &keys[DIVERGENCE], NULL, 2, source->divergence);
    if (rp_deck_has(deck, &keys[FIELD_SIZE], NULL) || rp_deck_has(deck, &keys[FIELD_DISTANCE], NULL))
        read_field(deck, source);
    rp_read_source_axes(deck, source->axes);
    source->event_energy = source->mean_energy;
}

void rp_read_primaries(rp_deck *deck, rp_source_config *source)
{
    const bool has_shot = rp_deck_has(deck, &keys[SHOT], NULL);
    source->mean_energy = source->event_energy = 1.0;
    if (!rp_read_source_file(deck, has_shot, source))
        read_beam(deck, source);
    if (has_shot)
        source->shot_weight = rp_deck_real(deck, &keys[SHOT], NULL);
}
