/* waves.c: the keys of Psi4's extraction spheres, and of the strain. */
#include "../boxes.h"
#include "rapidity/settings.h"
#include "setup.h"

enum { RADII, WAVE_STEPS, WAVE_DEGREE, STRAIN_STEPS, CUTOFF, AXIAL_CUTOFF };

static const rp_key keys[] = {
    [RADII] = {"waves.radii", RP_KEY_REALS, "M", .range = RP_BETWEEN(0.01, 1e12),
               .help = "The coordinate radii, ascending, of the spheres on which Psi4 is taken."},
    [WAVE_STEPS] = {"waves.intervals", RP_KEY_INTERVALS, .default_value = "1",
                    .help = "The steps at which Psi4 is extracted."},
    [WAVE_DEGREE] = {"waves.l_max", RP_KEY_INTEGER, .default_value = "8",
                     .range = RP_BETWEEN(2, RP_MAX_DEGREE), .help = "The highest multipole of Psi4."},
    [STRAIN_STEPS] = {"strain.intervals", RP_KEY_INTERVALS, .default_value = "256", .is_postprocessing = true,
                      .help = "The steps, beside the last, at which the strain and the radiated quantities "
                              "are worked out anew."},
    [CUTOFF] = {"strain.cutoff_frequency", RP_KEY_REAL, "1/M", .range = RP_POSITIVE,
                .is_postprocessing = true,
                .help = "The least angular frequency of m = 2 in the integration of Psi4; by default the "
                        "initial orbital one. Other m have m / 2 times as much."},
    [AXIAL_CUTOFF] = {"strain.m0_cutoff_frequency", RP_KEY_REAL, "1/M", .range = RP_POSITIVE,
                      .is_postprocessing = true,
                      .help = "The cutoff for l = 2 and m = 0; other l have l / 2 times as much. By default "
                              "it is `strain.cutoff_frequency`, but at least 0.1 over the total mass if the "
                              "holes orbit about z without precession."},
};
const rp_key_table rp_wave_keys = RP_OUTPUT_KEY_TABLE("Relativity: waves", keys);

static const double *read_radii(rp_deck *deck, int *count)
{
    *count = 0;
    const double *radii =
        rp_deck_has(deck, &keys[RADII], NULL) ? rp_deck_list(deck, &keys[RADII], NULL, count) : NULL;
    *count = radii ? *count : 0;
    for (int i = 0; i < *count; i++)
        if (i == RP_MAX_SPHERES || (i > 0 && radii[i] < radii[i - 1] + 0.011)) {
            if (rp_deck_is_valid(deck, &keys[RADII], NULL)) /* the radii are read twice */
                rp_deck_refuse(deck, &keys[RADII], NULL,
                               "takes at most %d radii, each more than 0.01 above the last", RP_MAX_SPHERES);
            *count = i;
        }
    return radii;
}

static void set_spheres(rp_wave_config *waves, const double *radii, int count)
{
    waves->sphere_count = (int)rp_min(count, RP_MAX_SPHERES);
    for (int i = 0; i < waves->sphere_count; i++)
        waves->radii[i] = radii[i];
}

void rp_read_spheres(rp_deck *deck, rp_wave_config *waves)
{
    int count = 0;
    const double *radii = read_radii(deck, &count);
    radii = rp_deck_first_list(deck, &keys[RADII], radii, &count);
    set_spheres(waves, radii, count);
}

static void replace_spheres(rp_deck *deck, rp_wave_config *waves)
{
    const double planned = rp_last_radius(waves);
    int count = 0;
    const double *radii = read_radii(deck, &count);
    set_spheres(waves, radii, count);
    if (count > 0 && radii[count - 1] > planned)
        rp_deck_note(deck,
                     "a restart keeps its grid, which was not made for a sphere at r = %g M. The cells there "
                     "may be too coarse for the waves.",
                     radii[count - 1]);
}

/* Estimates the orbital frequency from Kepler's law, with the separation plus M as the areal radius. */
static double orbital_frequency(const rp_data_config *data)
{
    const double mass = rp_total_mass(data);
    const double radius = mass + (data->puncture_count == 2
                                      ? rp_distance(data->punctures[0].position, data->punctures[1].position)
                                      : 3.0 * mass);
    return sqrt(mass / (radius * radius * radius));
}

/* Returns whether the holes orbit about z without precession, so that m = 0 has no inspiral signal. */
static bool orbits_about_z(const rp_data_config *data)
{
    bool orbits = data->puncture_count == 2;
    for (int i = 0; i < 2 && orbits; i++) {
        const rp_puncture *hole = &data->punctures[i];
        const double negligible = 1e-3 * hole->horizon_mass * hole->horizon_mass;
        double arm[3], orbital[3];
        for (int axis = 0; axis < 3; axis++)
            arm[axis] = hole->position[axis] - data->punctures[1 - i].position[axis];
        rp_cross3(arm, hole->momentum, orbital);
        orbits = fabs(orbital[2]) > negligible &&
                 hypot(orbital[0], orbital[1]) + hypot(hole->spin[0], hole->spin[1]) < negligible;
    }
    return orbits;
}

/* For an orbit about z, m = 0 has only junk radiation and ringdown (omega >= 0.37 / M), hence its cutoff. */
static void read_cutoffs(rp_deck *deck, rp_relativity_config *config)
{
    const rp_data_config *data = &config->data;
    rp_wave_config *waves = &config->waves;
    waves->cutoff = rp_read_real_or(deck, &keys[CUTOFF], NULL, orbital_frequency(data));
    const double least = orbits_about_z(data) ? 0.1 / rp_total_mass(data) : 0.0;
    waves->axial_cutoff = rp_read_real_or(deck, &keys[AXIAL_CUTOFF], NULL, fmax(waves->cutoff, least));
}

static void add_multipoles(rp_deck *deck, rp_relativity_config *config, rp_intervals intervals)
{
    rp_wave_config *waves = &config->waves;
    waves->first_output = config->output_count;
    for (int sphere = 0; sphere < waves->sphere_count; sphere++)
        for (int l = 2; l <= waves->degree; l++)
            for (int m = -l; m <= l; m++) {
                const char *path = rp_deck_keep(
                    deck, rp_format(RP_TABLES "mp_Psi4_l%d_m%d_r%.2f.asc", l, m, waves->radii[sphere]));
                rp_add_output(config,
                              (rp_output){"waves", path, true, intervals,
                                          .is_companion = config->output_count > waves->first_output,
                                          .buffers_rows = true, .is_defined_by_path = true},
                              (rp_relativity_output){.kind = RP_OUT_PSI4});
            }
}

void rp_read_waves(rp_deck *deck, rp_relativity_config *config, bool grid_known)
{
    rp_wave_config *waves = &config->waves;
    const rp_space *space = &config->mesh.space;
    replace_spheres(deck, waves);
    if (waves->sphere_count == 0)
        return;
    if (grid_known && rp_last_radius(waves) > rp_boundary_distance(space, space->centre))
        rp_deck_refuse(deck, &keys[RADII], NULL,
                       "must not exceed %.6g, where the outer boundary's cells begin",
                       rp_boundary_distance(space, space->centre));
    const rp_intervals intervals = rp_deck_intervals(deck, &keys[WAVE_STEPS], NULL);
    if (!rp_is_ever_due(&intervals))
        return;
    waves->degree = (int)rp_deck_integer(deck, &keys[WAVE_DEGREE], NULL);
    add_multipoles(deck, config, intervals);
    read_cutoffs(deck, config);
    rp_add_output(config,
                  (rp_output){"strain", RP_TABLES "strain.txt", true,
                              rp_deck_intervals(deck, &keys[STRAIN_STEPS], NULL), .at_end = true,
                              .is_rewritten = true, .is_derived = true},
                  (rp_relativity_output){.kind = RP_OUT_STRAIN});
    rp_add_companion(config, RP_TABLES "radiated.txt");
    rp_add_companion(config, RP_TABLES "strain_errors.txt");
}
