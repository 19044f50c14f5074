/* source.c: a beam, or the particles of an openPMD file. */
#include "rapidity/openpmd_input.h"
#include "rapidity/settings.h"
#include "setup.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>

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
    FILE_NAME,
    SPECIES,
    SHIFT,
    LEAST,
    REUSE
};
enum { CHUNK = 1 << 16 };

#define ENERGIES RP_BETWEEN(RP_LEAST_ENERGY, RP_MOST_ENERGY)

static const rp_key keys[] = {
    [PARTICLE] = {"source.particle", RP_KEY_CHOICE, .choices = "photon|gamma electron positron",
                  .help = "For a file, by default what its charge and mass say."},
    [ENERGY] = {"source.energy_MeV", RP_KEY_REAL, "MeV", .range = ENERGIES,
                .help = "The mean kinetic energy."},
    [SPREAD] = {"source.energy_spread", RP_KEY_REAL, .fallback = "0", .range = RP_BETWEEN(0, 1),
                .help = "The rms width of a Gaussian over that mean. It is cut off at 6 widths, at 1 keV and "
                        "at 100 GeV."},
    [SPECTRUM] = {"source.spectrum(E)", RP_KEY_FUNCTION,
                  .help = "In place of those two: dN/dE in any unit, with E in MeV."},
    [RANGE] = {"source.energy_range_MeV", RP_KEY_REALS, "MeV", .range = ENERGIES,
               .help = "The ends of that spectrum, which is sampled in 4096 geometric steps."},
    [POSITION] = {"source.position", RP_KEY_REALS, "m", .fallback = "0",
                  .range = RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE),
                  .help = "The centre of the beam's waist, where it starts."},
    [DIRECTION] = {"source.direction", RP_KEY_REALS, .help = "The beam's axis; by default z."},
    [SIGMA] = {"source.sigma", RP_KEY_REALS, "m", .fallback = "0", .range = RP_BETWEEN(0, 100),
               .help = "Two rms widths: along x and y, turned with the axis by the shortest way from z."},
    [DIVERGENCE] = {"source.divergence", RP_KEY_REALS, "rad", .fallback = "0", .range = RP_BETWEEN(0, 1),
                    .help = "The two rms slopes."},
    [CONE] = {"source.cone_angle", RP_KEY_REAL, "rad", .range = RP_BETWEEN(0, RP_PI),
              .help =
                  "In place of those: directions fill a cone of this half-angle evenly; `pi` is isotropic."},
    [SHOT] = {"source.particles_per_shot", RP_KEY_REAL, .range = RP_BETWEEN(1e-30, 1e30), .may_change = true,
              .help = "What all primaries together stand for, as in `100e-12/q_e`. By default each has "
                      "weight 1, or the file's weight."},
    [FILE_NAME] = {"source.file", RP_KEY_TEXT,
                   .help = "In place of a beam: an openPMD file with one iteration, or the folder of a "
                           "diagnostic, whose last dump is taken."},
    [SPECIES] = {"source.species", RP_KEY_TEXT, .help = "The species to take, if the file has several."},
    [SHIFT] = {"source.shift", RP_KEY_REALS, "m", .fallback = "0",
               .range = RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE),
               .help = "Is added to the file's positions."},
    [LEAST] = {"source.min_energy_MeV", RP_KEY_REAL, "MeV", .fallback = "0.001", .range = ENERGIES,
               .help = "Slower particles of the file are left out."},
    [REUSE] = {"source.reuse", RP_KEY_INTEGER, .fallback = "1", .range = RP_BETWEEN(1, 1e6),
               .may_change = true,
               .help = "How many primaries each of its particles makes. They share its weight."},
};
const rp_key_table rp_primary_keys = RP_KEY_TABLE("Transport: source", keys);

const char *const rp_particle_names[RP_PARTICLE_KINDS] = {"photon", "electron", "positron"};

static void read_spectrum(rp_deck *deck, rp_source_config *source)
{
    const rp_expression function = rp_deck_function(deck, &keys[SPECTRUM], NULL);
    double range[2];
    if (!rp_deck_reals(deck, &keys[RANGE], NULL, 2, range) || !rp_deck_is_sound(deck, &keys[SPECTRUM], NULL))
        return;
    if (range[1] <= range[0]) {
        rp_deck_refuse(deck, &keys[RANGE], NULL, "must ascend");
        return;
    }
    source->lowest = range[0];
    source->most_energy = source->highest = range[1];
    double *sums = source->spectrum = rp_deck_array(deck, RP_SPECTRUM_STEPS + 1, sizeof(double)),
           energy_sum = 0.0;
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

static void read_beam(rp_deck *deck, rp_source_config *source)
{
    source->kind = (rp_particle_kind)rp_deck_choice(deck, &keys[PARTICLE], NULL);
    if (rp_deck_has(deck, &keys[SPECTRUM], NULL)) {
        read_spectrum(deck, source);
    } else {
        source->mean_energy = source->energy = fmax(rp_deck_real(deck, &keys[ENERGY], NULL), RP_LEAST_ENERGY);
        source->energy_spread = rp_deck_real(deck, &keys[SPREAD], NULL);
        source->most_energy = fmin(source->energy * (1.0 + 6.0 * source->energy_spread), RP_MOST_ENERGY);
    }
    rp_deck_reals(deck, &keys[POSITION], NULL, 3, source->position);
    rp_deck_reals(deck, &keys[SIGMA], NULL, 2, source->sigma);
    if (rp_deck_has(deck, &keys[CONE], NULL))
        source->cone = rp_deck_real(deck, &keys[CONE], NULL);
    else
        rp_deck_reals(deck, &keys[DIVERGENCE], NULL, 2, source->divergence);
    double *axis = source->axes[2];
    axis[2] = 1.0;
    if (rp_deck_has(deck, &keys[DIRECTION], NULL))
        rp_read_unit_vector(deck, &keys[DIRECTION], NULL, axis);
    const double azimuth = atan2(axis[1], axis[0]), towards[3] = {cos(azimuth), sin(azimuth), 0.0};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++)
            source->axes[i][j] = j == 2 ? -axis[i] : (i == j) - (1.0 - axis[2]) * towards[i] * towards[j];
}

static rp_particle_kind kind_in_file(rp_deck *deck, const rp_beam_info *info)
{
    if (rp_deck_has(deck, &keys[PARTICLE], NULL))
        return (rp_particle_kind)rp_deck_choice(deck, &keys[PARTICLE], NULL);
    const double charge = info->charge / RP_ELEMENTARY_CHARGE, mass = info->mass / RP_ELECTRON_MASS;
    if (charge == 0.0 && !(mass > 0.0))
        return RP_PHOTON;
    if (!(fabs(fabs(charge) - 1.0) < 1e-3) || fabs(mass - 1.0) > 1e-3)
        rp_deck_refuse(deck, &keys[FILE_NAME], NULL,
                       "its particles have a charge of %g e and a mass of %g m_e. If they are photons, "
                       "electrons or positrons, set source.particle",
                       charge, mass);
    return charge < 0.0 ? RP_ELECTRON : RP_POSITRON;
}

/* `columns` starts at the particle, and its columns are `stride` apart. */
static void add_particle(rp_source_config *source, const double *columns, int64_t stride,
                         const double shift[3], double least, rp_error *error)
{
    const double *momenta = columns + RP_COLUMN_MOMENTUM * stride,
                 size = hypot(hypot(momenta[0], momenta[stride]), momenta[2 * stride]);
    const double momentum = size * RP_LIGHT_SPEED / RP_MEV,
                 mass = source->kind == RP_PHOTON ? 0.0 : RP_REST_ENERGY;
    rp_primary primary = {.energy = size == 0.0 ? 0.0 : momentum * momentum / (hypot(momentum, mass) + mass),
                          .weight = columns[RP_COLUMN_WEIGHT * stride]};
    for (int i = 0; i < 3; i++) {
        primary.position[i] = columns[(RP_COLUMN_POSITION + i) * stride] + shift[i];
        primary.direction[i] = momenta[i * stride] / size;
        if (!(fabs(primary.position[i]) <= RP_WORLD_SIZE))
            rp_fail(error, RP_BAD_INPUT, "a particle is at %c = %g m, and the limit is %g m", "xyz"[i],
                    primary.position[i], RP_WORLD_SIZE);
    }
    if (!(primary.energy <= RP_MOST_ENERGY))
        rp_fail(error, RP_BAD_INPUT, "a particle has %g MeV, and the limit is %g MeV", primary.energy,
                RP_MOST_ENERGY);
    if (!(primary.weight >= 0.0 && primary.weight < 1e100))
        rp_fail(error, RP_BAD_INPUT, "a particle has a weight of %g", primary.weight);
    if (primary.energy >= least && primary.weight > 0.0)
        source->listed[source->listed_count++] = primary;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    for (int64_t rest = 0; b > 0; a = b, b = rest)
        rest = a % b;
    return a;
}

/* Files are sorted by place. A stride near the golden section makes every batch a fair sample of them. */
static void survey(rp_source_config *source)
{
    double heaviest = 0.0, energy_sum = 0.0;
    for (const rp_primary *each = source->listed; each < source->listed + source->listed_count; each++) {
        source->shot_weight += each->weight;
        source->most_energy = fmax(source->most_energy, each->energy);
        heaviest = fmax(heaviest, each->weight);
        energy_sum += each->energy * each->weight;
    }
    for (int64_t i = 0; i < source->listed_count; i++)
        source->listed[i].weight /= heaviest;
    source->mean_energy = energy_sum / source->shot_weight;
    source->stride = (int64_t)(0.6180339887 * (double)source->listed_count);
    while (common_divisor(source->listed_count, source->stride) != 1)
        source->stride++;
}

static int is_dump(const struct dirent *entry)
{
    return fnmatch("openpmd_*[0-9].h5", entry->d_name, 0) == 0;
}

/* The path itself, unless it is a folder. Free it. */
static char *last_dump_of(const char *path, rp_error *error)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_dump, versionsort);
    if (count == 0)
        rp_fail(error, RP_BAD_INPUT, "the folder %s holds no dump, named as openpmd_000100.h5", path);
    char *last = count > 0 ? rp_format("%s/%s", path, entries[count - 1]->d_name) : rp_format("%s", path);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return last;
}

static void read_file(rp_deck *deck, rp_source_config *source)
{
    rp_error error = {0};
    char *path = last_dump_of(rp_deck_text(deck, &keys[FILE_NAME], NULL), &error);
    rp_deck_name_input(deck, &keys[FILE_NAME], NULL, path);
    const char *species =
        rp_deck_has(deck, &keys[SPECIES], NULL) ? rp_deck_text(deck, &keys[SPECIES], NULL) : "beam";
    const double least = rp_deck_real(deck, &keys[LEAST], NULL);
    double shift[3] = {0.0}, *columns = rp_allocate((int64_t)RP_COLUMN_COUNT * CHUNK, sizeof *columns);
    rp_deck_reals(deck, &keys[SHIFT], NULL, 3, shift);
    rp_beam_info info = {.charge = 0.0};
    rp_beam_file *file = rp_beam_file_open(path, species, 3, &info, &error);
    source->kind = kind_in_file(deck, file ? &info : &(rp_beam_info){.charge = 0.0});
    if (info.count > INT32_MAX ||
        (double)info.count * sizeof(rp_primary) > fmin(rp_node_memory(), rp_process_memory()))
        rp_fail(&error, RP_BAD_INPUT, "its %lld particles do not fit in memory; write a subsample",
                (long long)info.count);
    source->listed = rp_deck_array(deck, error.status == RP_OK ? info.count : 0, sizeof(rp_primary));
    for (int64_t first = 0; error.status == RP_OK && first < info.count; first += CHUNK) {
        const int64_t count = rp_min(CHUNK, info.count - first);
        const bool is_read = rp_beam_file_read(file, first, count, columns, &error) == RP_OK;
        for (int64_t i = 0; is_read && i < count; i++)
            add_particle(source, columns + i, count, shift, least, &error);
    }
    if (source->listed_count == 0)
        rp_fail(&error, RP_BAD_INPUT, "none of its %lld particles has %g MeV or more", (long long)info.count,
                least);
    if (error.status != RP_OK)
        rp_deck_refuse(deck, &keys[FILE_NAME], NULL, "%s", error.message);
    else
        survey(source);
    if (error.status == RP_OK && source->listed_count < info.count)
        rp_deck_note(
            deck,
            "%lld of the file's %lld particles are left out, since they have less than %g MeV or no weight.",
            (long long)(info.count - source->listed_count), (long long)info.count, least);
    rp_beam_file_close(file);
    free(path);
    free(columns);
}

void rp_read_primaries(rp_deck *deck, rp_source_config *source)
{
    source->mean_energy = 1.0;
    (rp_deck_has(deck, &keys[FILE_NAME], NULL) ? read_file : read_beam)(deck, source);
    if (rp_deck_has(deck, &keys[SHOT], NULL))
        source->shot_weight = rp_deck_real(deck, &keys[SHOT], NULL);
}

int64_t rp_read_reuse(rp_deck *deck)
{
    return rp_deck_integer(deck, &keys[REUSE], NULL);
}
