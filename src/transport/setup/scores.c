/* scores.c: the diagnostics of a transport deck, and their bins. All are written at the end of the run. */
#include "catalogue.h"
#include "rapidity/series_keys.h"
#include "setup.h"

#include <string.h>

#define TABLES "diags/reducedfiles/"

enum {
    TYPE,
    VOLUME,
    VOLUMES,
    FACE,
    LEAST_ENERGY,
    WIDEST_ANGLE,
    PRIMARIES_ONLY,
    QUANTITY,
    BINS,
    BIN_MIN,
    BIN_MAX,
    LOGARITHMIC,
    LO,
    HI,
    CELLS,
    MATERIAL,
    ENERGIES,
    EVENTS,
    POINTS
};
enum { FULL, ESCAPING, SPECTRUM, DOSE, PROPERTIES, HITS, PULSE_HEIGHT, GEOMETRY, FLUENCE, TRACKS };
enum { MOST_BINS = 1 << 17, MOST_DOSE_CELLS = 1 << 28, MOST_GEOMETRY_CELLS = 1 << 22 };

/* Scores accumulate from the first primary on, so a restart may not change these keys. */
static const rp_key keys[] = {
    [TYPE] = {"<diag>.diag_type", RP_KEY_CHOICE,
              .choices = "Full Escaping Spectrum Dose Material Hits PulseHeight Geometry Fluence Tracks",
              .defines_prefix = true,
              .help = "Checkpoints; the particles that leave a volume, or a histogram of them; dose on a "
                      "mesh; a material's properties; what each event leaves in some volumes, or a histogram "
                      "of that; the density and the volumes on a mesh; the photons' fluence and air kerma on "
                      "a mesh; the paths of the first events' particles."},
    [VOLUME] = {"<diag>.volume", RP_KEY_TEXT,
                .help = "The volume that escaping particles leave, or the one that a mesh covers."},
    [VOLUMES] = {"<diag>.volumes", RP_KEY_NAMES,
                 .help = "The sensitive volumes of hits or of a pulse height."},
    [FACE] = {"<diag>.face", RP_KEY_CHOICE, .default_value = "all",
              .choices = "all x_lo x_hi y_lo y_hi z_lo z_hi side",
              .help = "The face through which they leave, in the volume's own frame. `side` is the round "
                      "face of a tube."},
    [LEAST_ENERGY] = {"<diag>.min_energy_MeV", RP_KEY_REAL, "MeV", .default_value = "0",
                      .range = RP_AT_LEAST(0),
                      .help = "Slower particles do not count, nor do smaller hits or pulses."},
    [WIDEST_ANGLE] = {"<diag>.max_angle", RP_KEY_REAL, "rad", .range = RP_BETWEEN(0, RP_PI),
                      .help = "Particles at a wider angle to the volume's z axis do not count."},
    [PRIMARIES_ONLY] = {"<diag>.primaries_only", RP_KEY_SWITCH, .default_value = "0",
                        .help = "Leave out all secondaries."},
    [QUANTITY] =
        {"<diag>.quantity", RP_KEY_CHOICE, .default_value = "energy", .choices = "energy angle",
         .help =
             "What a spectrum bins: the kinetic energy in MeV, or the angle to the volume's z axis in rad."},
    [BINS] = {"<diag>.bin_number", RP_KEY_INTEGER, .default_value = "50", .range = RP_BETWEEN(1, 10000),
              .help = "The number of a histogram's bins."},
    [BIN_MIN] = {"<diag>.bin_min", RP_KEY_REAL, .default_value = "0",
                 .range = RP_BETWEEN(0, 2 * RP_MOST_ENERGY), .help = "The first bin's low edge."},
    [BIN_MAX] = {"<diag>.bin_max", RP_KEY_REAL, .range = RP_BETWEEN(1e-12, 2 * RP_MOST_ENERGY),
                 .help = "The last bin's high edge; by default above all particles."},
    [LOGARITHMIC] = {"<diag>.logarithmic", RP_KEY_SWITCH, .default_value = "0",
                     .help = "Space the bins evenly in the logarithm."},
    [LO] = {"<diag>.lo", RP_KEY_REALS, "m", .range = RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE),
            .help = "In place of a volume: the lowest corner of the mesh."},
    [HI] = {"<diag>.hi", RP_KEY_REALS, "m", .range = RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE),
            .help = "The highest corner."},
    [CELLS] = {"<diag>.n_cell", RP_KEY_INTEGERS, .range = RP_BETWEEN(1, 16384),
               .help = "The mesh's cells along x, y and z."},
    [MATERIAL] = {"<diag>.material", RP_KEY_TEXT,
                  .help = "The material whose attenuation, stopping powers and ranges are listed."},
    [ENERGIES] = {"<diag>.energies_MeV", RP_KEY_REALS, "MeV",
                  .range = RP_BETWEEN(RP_LEAST_ENERGY, RP_MOST_ENERGY),
                  .help = "The energies of a material's table; by default 10 to a decade."},
    [EVENTS] = {"<diag>.events", RP_KEY_INTEGER, .default_value = "3", .range = RP_BETWEEN(1, 100000),
                .help = "The events whose tracks are recorded, from the first on."},
    [POINTS] = {"<diag>.max_points", RP_KEY_INTEGER, .default_value = "1000000", .range = RP_BETWEEN(2, 1e8),
                .help = "The record of those tracks ends at so many points."},
};
const rp_key_table rp_score_keys = RP_KEY_TABLE("Transport: scores", keys);

static void add_table(rp_transport_config *config, const char *name, const char *path,
                      rp_score_output details)
{
    config->outputs[config->output_count] =
        (rp_output){name, path, true, .at_end = true, .is_rewritten = true};
    config->details[config->output_count++] = details;
}

static const char *table_path(rp_deck *deck, const char *name, const char *ending)
{
    return rp_deck_keep(deck, rp_format(TABLES "%s%s.txt", name, ending));
}

/* A score's series has one file, for the whole run. */
static void add_series(rp_deck *deck, rp_transport_config *config, const char *name, rp_score_output details)
{
    rp_output *output = &config->outputs[config->output_count];
    *output = (rp_output){name, rp_read_prefix(deck, name), .at_end = true, .gathered_count = 1,
                          .finishing_steps = &config->steps};
    rp_check_path(deck, &rp_series_key[RP_SERIES_PREFIX], name, output->path);
    details.min_digits = (int)rp_deck_integer(deck, &rp_series_key[RP_SERIES_DIGITS], name);
    config->details[config->output_count++] = details;
    config->author = rp_read_author(deck);
}

/* Returns 0, which is the world, if the key is faulty. */
static int find_volume(rp_deck *deck, const rp_geometry *geometry, const rp_key *key, const char *name,
                       const char *wanted)
{
    return rp_deck_is_valid(deck, key, name) ? rp_find_volume(deck, geometry, key, name, wanted) : 0;
}

static int read_volume(rp_deck *deck, const rp_geometry *geometry, const char *name)
{
    return find_volume(deck, geometry, &keys[VOLUME], name, rp_deck_text(deck, &keys[VOLUME], name));
}

static rp_exit_score *read_exit(rp_deck *deck, rp_transport_config *config, const char *name)
{
    enum { SIDE = 6 };
    const int index = read_volume(deck, &config->geometry, name),
              face = rp_deck_choice(deck, &keys[FACE], name) - 1;
    rp_volume *volume = &config->geometry.volumes[index];
    if (index && face >= 0 &&
        (volume->solid == RP_SPHERE || volume->solid == RP_LOGICAL ||
         (volume->solid == RP_TUBE ? face < 4 : face == SIDE)))
        rp_deck_refuse(deck, &keys[FACE], name, "%s has no such face", config->geometry.configs[index].name);
    volume->is_watched = true;
    rp_exit_score *score = &config->scores[config->score_count++];
    *score =
        (rp_exit_score){index, face == SIDE ? 0 : face, rp_deck_switch(deck, &keys[PRIMARIES_ONLY], name),
                        .least_energy = rp_deck_real(deck, &keys[LEAST_ENERGY], name),
                        .least_cosine = rp_deck_has(deck, &keys[WIDEST_ANGLE], name)
                                            ? cos(rp_deck_real(deck, &keys[WIDEST_ANGLE], name))
                                            : -2.0};
    return score;
}

/* Reads the axis, and reserves tally bins for this many histograms. */
static void read_bins(rp_deck *deck, rp_transport_config *config, const char *name, rp_exit_score *score,
                      int histograms)
{
    score->is_logarithmic = rp_deck_switch(deck, &keys[LOGARITHMIC], name);
    score->bin_count = (int)rp_deck_integer(deck, &keys[BINS], name);
    const double above_all =
        score->by_angle
            ? RP_PI
            : config->source.most_energy + (config->source.is_mixed ? rp_most_latent_energy(config)
                                                                    : rp_latent_energy(config->source.kind));
    const double least = rp_deck_real(deck, &keys[BIN_MIN], name);
    const double most = rp_read_real_or(deck, &keys[BIN_MAX], name, above_all * (1.0 + 1e-9));
    if (score->is_logarithmic && least == 0.0)
        rp_deck_refuse(deck, &keys[BIN_MIN], name, "must be above 0 for logarithmic bins");
    else if (most <= least * (1.0 + 1e-12) && most > 0.0)
        rp_deck_refuse(deck, &keys[BIN_MIN], name, "must be below the upper end, which is %g", most);
    score->lowest = score->is_logarithmic ? log(least) : least;
    score->bins_per_unit = score->bin_count / ((score->is_logarithmic ? log(most) : most) - score->lowest);
    score->least_energy = score->by_angle ? score->least_energy : fmax(score->least_energy, least);
    score->first_bin = config->bin_count;
    config->bin_count += histograms * score->bin_count;
    if (config->bin_count > MOST_BINS && score->first_bin <= MOST_BINS)
        rp_deck_refuse(deck, &keys[BINS], name,
                       "makes more than %d bins in all, counting each kind of particle in each spectrum",
                       MOST_BINS);
}

static void read_spectrum(rp_deck *deck, rp_transport_config *config, const char *name)
{
    rp_exit_score *score = read_exit(deck, config, name);
    score->by_angle = rp_deck_choice(deck, &keys[QUANTITY], name);
    read_bins(deck, config, name, score, rp_kind_count(config));
}

static rp_detector *read_detector(rp_deck *deck, rp_transport_config *config, const char *name)
{
    int count = 0;
    int64_t capacity = 0;
    const char *const *names = rp_deck_names(deck, &keys[VOLUMES], name, &count);
    rp_detector *detector = &config->detectors[config->detector_count++];
    detector->histogram.least_energy = rp_deck_real(deck, &keys[LEAST_ENERGY], name);
    if (count == 0 && rp_deck_is_valid(deck, &keys[VOLUMES], name))
        rp_deck_refuse(deck, &keys[VOLUMES], name, "needs at least one volume");
    for (int i = 0; i < count; i++) {
        const rp_volume *volume =
            &config->geometry.volumes[find_volume(deck, &config->geometry, &keys[VOLUMES], name, names[i])];
        detector->bins =
            rp_reserve(detector->bins, &capacity, detector->channel_count + rp_bins_of(volume), sizeof(int));
        for (int bin = 0; bin < rp_bins_of(volume); bin++)
            detector->bins[detector->channel_count++] = volume->first_bin + bin;
    }
    rp_deck_keep(deck, detector->bins);
    return detector;
}

static void number_channels(rp_deck *deck, rp_transport_config *config)
{
    int *channels = rp_deck_array(deck, config->bin_count, sizeof(int));
    config->channel_of_bin = channels;
    for (int bin = 0; bin < config->bin_count; bin++)
        channels[bin] = -1;
    RP_SCOPED int *users = rp_allocate(config->bin_count, sizeof *users);
    rp_detector *end = config->detectors + config->detector_count;
    for (const rp_detector *each = config->detectors; each < end; each++)
        for (int i = 0; i < each->channel_count; i++)
            users[each->bins[i]]++;
    for (rp_detector *each = config->detectors; each < end; each++) {
        /* A pulse height needs only the sum, and one tally lets many more events be followed at once. */
        bool is_merged = each->histogram.bin_count > 0;
        for (int i = 0; i < each->channel_count; i++)
            is_merged = is_merged && users[each->bins[i]] == 1;
        for (int i = 0; i < each->channel_count; i++)
            if (channels[each->bins[i]] < 0)
                channels[each->bins[i]] =
                    is_merged && i > 0 ? config->channel_count - 1 : config->channel_count++;
        each->channel_count = is_merged ? (int)rp_min(each->channel_count, 1) : each->channel_count;
    }
}

static rp_dose_mesh read_grid(rp_deck *deck, const rp_transport_config *config, const char *name)
{
    double lo[3] = {0.0, 0.0, 0.0}, hi[3] = {1.0, 1.0, 1.0};
    int64_t cells[3] = {1, 1, 1};
    if (rp_deck_has(deck, &keys[VOLUME], name))
        rp_bound_volume(&config->geometry.volumes[read_volume(deck, &config->geometry, name)], lo, hi);
    else
        rp_read_corners(deck, &keys[LO], &keys[HI], name, lo, hi);
    rp_deck_integers(deck, &keys[CELLS], name, 3, cells);
    rp_dose_mesh mesh = {.finest = INFINITY};
    for (int i = 0; i < 3; i++) {
        mesh.lo[i] = lo[i];
        mesh.hi[i] = hi[i];
        mesh.cells[i] = (int)cells[i];
        mesh.inverse_spacing[i] = (double)cells[i] / (hi[i] - lo[i]);
        mesh.finest = fmin(mesh.finest, 1.0 / mesh.inverse_spacing[i]);
    }
    return mesh;
}

static rp_dose_mesh read_mesh(rp_deck *deck, rp_transport_config *config, const char *name, int bins_per_cell)
{
    rp_dose_mesh mesh = read_grid(deck, config, name);
    const int64_t bins = bins_per_cell * rp_cells_of(&mesh);
    mesh.first_bin = config->dose_count;
    if (config->dose_count + bins > MOST_DOSE_CELLS)
        rp_deck_refuse(deck, &keys[CELLS], name, "makes more than %d cells in all meshes", MOST_DOSE_CELLS);
    else
        config->dose_count += (int)bins;
    return mesh;
}

static rp_score_output read_properties(rp_deck *deck, const rp_transport_config *config, const char *name)
{
    rp_score_output details = {RP_OUT_MATERIAL, .energy_count = 81};
    const char *material = rp_deck_text(deck, &keys[MATERIAL], name);
    details.material = rp_find_material(deck, config, &keys[MATERIAL], name, material);
    if (rp_deck_is_valid(deck, &keys[MATERIAL], name) && strcmp(material, rp_vacuum.name) == 0)
        rp_deck_refuse(deck, &keys[MATERIAL], name, "a vacuum has no such properties");
    double *energies = rp_deck_array(deck, details.energy_count, sizeof *energies);
    for (int i = 0; i < details.energy_count; i++)
        energies[i] = RP_LEAST_ENERGY * pow(10.0, 0.1 * i);
    details.energies = rp_deck_has(deck, &keys[ENERGIES], name)
                           ? rp_deck_list(deck, &keys[ENERGIES], name, &details.energy_count)
                           : energies;
    if (details.energy_count > RP_MAX_NAMES)
        rp_deck_refuse(deck, &keys[ENERGIES], name, "takes at most %d energies", RP_MAX_NAMES);
    return details;
}

static void read_diagnostic(rp_deck *deck, rp_transport_config *config, const char *name)
{
    switch (rp_read_choice(deck, &keys[TYPE], name)) {
    case ESCAPING:
        add_series(deck, config, name, (rp_score_output){RP_OUT_ESCAPING, .index = config->score_count});
        read_exit(deck, config, name);
        return;
    case SPECTRUM:
        add_table(config, name, table_path(deck, name, ""),
                  (rp_score_output){RP_OUT_SPECTRUM, .index = config->score_count});
        read_spectrum(deck, config, name);
        return;
    case HITS:
        add_series(deck, config, name, (rp_score_output){RP_OUT_HITS, .index = config->detector_count});
        read_detector(deck, config, name);
        return;
    case PULSE_HEIGHT:
        add_table(config, name, table_path(deck, name, ""),
                  (rp_score_output){RP_OUT_PULSES, .index = config->detector_count});
        read_bins(deck, config, name, &read_detector(deck, config, name)->histogram, 1);
        return;
    case DOSE:
        add_series(deck, config, name, (rp_score_output){RP_OUT_DOSE, .index = config->mesh_count});
        config->meshes[config->mesh_count++] = read_mesh(deck, config, name, 1);
        return;
    case FLUENCE:
        add_series(deck, config, name, (rp_score_output){RP_OUT_FLUENCE, .index = config->fluence_count});
        config->fluence_meshes[config->fluence_count++] = read_mesh(deck, config, name, 2);
        rp_builtin_material("air", &config->air);
        return;
    case GEOMETRY:
        add_series(deck, config, name,
                   (rp_score_output){RP_OUT_GEOMETRY, .mesh = read_grid(deck, config, name)});
        if (rp_cells_of(&config->details[config->output_count - 1].mesh) > MOST_GEOMETRY_CELLS)
            rp_deck_refuse(deck, &keys[CELLS], name, "makes more than %d cells", MOST_GEOMETRY_CELLS);
        return;
    case TRACKS:
        add_series(deck, config, name,
                   (rp_score_output){RP_OUT_PATHS, .events = (int)rp_deck_integer(deck, &keys[EVENTS], name),
                                     .most_points = (int)rp_deck_integer(deck, &keys[POINTS], name),
                                     .least_energy = rp_deck_real(deck, &keys[LEAST_ENERGY], name)});
        return;
    case PROPERTIES:
        add_table(config, name, table_path(deck, name, ""), read_properties(deck, config, name));
        return;
    case FULL:
        rp_deck_refuse(deck, &keys[TYPE], name,
                       "Full is for checkpoints here, and needs %s.format = checkpoint", name);
        break;
    default:
        break;
    }
    if (rp_deck_has(deck, &keys[TYPE], name)) /* otherwise an unread key may be the misspelt type */
        rp_deck_ignore_prefix(deck, name);
}

void rp_read_scores(rp_deck *deck, rp_transport_config *config, rp_plan *plan)
{
    const rp_geometry *geometry = &config->geometry;
    int count = 0;
    const char **names = rp_read_series_names(deck, &keys[TYPE], plan, &count);
    config->outputs = rp_deck_array(deck, 2 + geometry->count + count, sizeof *config->outputs);
    config->details = rp_deck_array(deck, 2 + geometry->count + count, sizeof *config->details);
    config->scores = rp_deck_array(deck, count, sizeof *config->scores);
    config->meshes = rp_deck_array(deck, count, sizeof *config->meshes);
    config->fluence_meshes = rp_deck_array(deck, count, sizeof *config->fluence_meshes);
    config->detectors = rp_deck_array(deck, count, sizeof *config->detectors);
    config->bin_count = RP_BALANCE_BINS;
    for (int index = 0; index < geometry->count; index++) {
        const char *name = geometry->configs[index].name;
        geometry->volumes[index].first_bin = config->bin_count;
        config->bin_count += rp_bins_of(&geometry->volumes[index]);
        if (geometry->volumes[index].solid == RP_LAYERS)
            add_table(config, name, table_path(deck, name, "_layers"),
                      (rp_score_output){RP_OUT_LAYERS, .index = index});
    }
    if (geometry->model)
        add_table(config, "placements", "diags/placements.txt", (rp_score_output){.kind = RP_OUT_PLACEMENTS});
    for (int i = 0; i < count; i++)
        read_diagnostic(deck, config, names[i]);
    rp_read_biasing(deck, config);
    number_channels(deck, config);
    if (config->is_profiled)
        add_table(config, "profile", "diags/profile.json", (rp_score_output){.kind = RP_OUT_PROFILE});
    add_table(config, "energies", "diags/transport.json", (rp_score_output){.kind = RP_OUT_REPORT});
}
