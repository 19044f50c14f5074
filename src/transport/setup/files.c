/* files.c: a source whose particles come from a file. */
#include "events.h"
#include "rapidity/openpmd_input.h"
#include "rapidity/settings.h"
#include "setup.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_NAME, FORMAT, SPECIES, SHIFT, LEAST, REUSE, MOST_EVENTS, SKIP_OTHERS, DEPTH };
enum { OPENPMD, HEPMC3, IAEA };
enum { CHUNK = 1 << 16 };

static const rp_key keys[] = {
    [FILE_NAME] = {"source.file", RP_KEY_TEXT,
                   .help = "In place of a beam: an openPMD file with one iteration, or the folder of a "
                           "diagnostic, whose last dump is taken; or a HepMC3 or IAEA file."},
    [FORMAT] = {"source.file_format", RP_KEY_CHOICE, .choices = "openpmd hepmc3 iaea",
                .help = "By default `hepmc3` for a name that ends in .hepmc or .hepmc3, `iaea` for "
                        ".IAEAheader or .IAEAphsp, and else `openpmd`."},
    [SPECIES] = {"source.species", RP_KEY_TEXT, .help = "The species to take, if the file has several."},
    [SHIFT] = {"source.shift", RP_KEY_REALS, "m", .default_value = "0",
               .range = RP_BETWEEN(-RP_WORLD_SIZE, RP_WORLD_SIZE),
               .help = "This vector is added to the file's positions."},
    [LEAST] = {"source.min_energy_MeV", RP_KEY_REAL, "MeV", .default_value = "0.001",
               .range = RP_BETWEEN(RP_LEAST_ENERGY, RP_MOST_ENERGY),
               .help = "Slower particles of the file are left out."},
    [REUSE] = {"source.reuse", RP_KEY_INTEGER, .default_value = "1", .range = RP_BETWEEN(1, 1e6),
               .may_change = true,
               .help = "How many primaries each particle or event of the file makes. They share its weight."},
    [MOST_EVENTS] =
        {"source.max_events", RP_KEY_INTEGER, .range = RP_BETWEEN(1, INT32_MAX),
         .help =
             "Only so many of the first events of a HepMC3 file, or particles of an IAEA file, are read."},
    [SKIP_OTHERS] =
        {"source.skip_other_particles", RP_KEY_SWITCH, .default_value = "0",
         .help =
             "Leave out such a file's particles that the mode cannot follow. Otherwise they are refused."},
    [DEPTH] = {"source.depth", RP_KEY_REAL, "m", .range = RP_BETWEEN(1e-15, RP_WORLD_SIZE),
               .help = "For the dump of a 2D or 1D run, whose weights are per m or m^2: the beam's width "
                       "along each axis that the run lacks."},
};
const rp_key_table rp_source_file_keys = RP_KEY_TABLE("Transport: particles from a file", keys);

static rp_particle_kind kind_in_file(rp_deck *deck, const rp_beam_info *info)
{
    rp_particle_kind kind = RP_PHOTON;
    if (rp_read_source_kind(deck, &kind))
        return kind;
    const double charge = info->charge / RP_ELEMENTARY_CHARGE, mass = info->mass / RP_ELECTRON_MASS;
    if (charge == 0.0 && !(mass > 0.0))
        return RP_PHOTON;
    /* A hydrogen atom's mass passes for a proton's, and so does the atomic mass unit. */
    for (kind = RP_ELECTRON; kind < RP_PARTICLE_KINDS; kind++)
        if (fabs(charge - rp_charge_of(kind)) < 1e-3 &&
            !(fabs(mass * RP_REST_ENERGY / rp_rest_energy_MeV(kind) - 1.0) >
              (kind == RP_PROTON ? 0.01 : 1e-3)))
            return kind;
    rp_deck_refuse(deck, &keys[FILE_NAME], NULL,
                   "its particles have a charge of %g e and a mass of %g m_e. If they are photons, "
                   "electrons, positrons, protons or muons, set source.particle",
                   charge, mass);
    return RP_ELECTRON;
}

static int is_dump(const struct dirent *entry)
{
    return fnmatch("openpmd_*[0-9].h5", entry->d_name, 0) == 0;
}

/* Returns the path itself or, for a folder, its last dump. Release the result with free. */
static char *last_dump_of(const char *path, rp_error *error)
{
    RP_SCOPED struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_dump, versionsort);
    if (count == 0)
        rp_fail(error, RP_BAD_INPUT, "the folder %s holds no dump, named as openpmd_000100.h5", path);
    char *last = count > 0 ? rp_format("%s/%s", path, entries[count - 1]->d_name) : rp_format("%s", path);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    return last;
}

/* The depth of a 1D or 2D dump along its missing axes; 0 if it needs none or the deck gives none. */
static double read_depth(rp_deck *deck, int missing_axes, bool has_shot)
{
    if (missing_axes > 0 && rp_deck_has(deck, &keys[DEPTH], NULL))
        return rp_deck_real(deck, &keys[DEPTH], NULL);
    if (missing_axes > 0 && !has_shot)
        rp_deck_hazard(
            deck, &keys[FILE_NAME], NULL,
            "comes from a %dD run, so its weights are particles per %s. Set source.depth to the beam's width "
            "along %s, or set source.particles_per_shot.",
            3 - missing_axes, missing_axes == 1 ? "m" : "m^2", missing_axes == 1 ? "y" : "x and y");
    return 0.0;
}

/* `columns` starts at the particle, and its columns are `stride` apart. */
static rp_primary particle_in(const double *columns, int64_t stride, rp_particle_kind kind)
{
    const double *momenta = columns + RP_COLUMN_MOMENTUM * stride,
                 size = hypot(hypot(momenta[0], momenta[stride]), momenta[2 * stride]);
    rp_primary primary = {.energy = rp_energy_of_momentum(kind, size * RP_LIGHT_SPEED / RP_MEV),
                          .weight = columns[RP_COLUMN_WEIGHT * stride],
                          .kind = kind};
    for (int i = 0; i < 3; i++) {
        primary.position[i] = columns[(RP_COLUMN_POSITION + i) * stride];
        primary.direction[i] = momenta[i * stride];
    }
    return primary;
}

/* Spreads particles along y, and in 1D also along x. Steps of irrational length fill the depth evenly. */
static void spread_over_depth(rp_primary *primary, int64_t number, int missing_axes, double depth)
{
    for (int i = 0; i < missing_axes && depth > 0.0; i++) {
        primary->position[1 - i] += depth * remainder((double)number * (i ? M_SQRT2 : sqrt(3.0)), 1.0);
        primary->weight *= depth;
    }
}

static void read_openpmd(rp_deck *deck, const char *given, bool has_shot, rp_event_list *list)
{
    RP_SCOPED char *path = last_dump_of(given, &list->error);
    rp_deck_name_input(deck, &keys[FILE_NAME], NULL, path);
    const char *species =
        rp_deck_has(deck, &keys[SPECIES], NULL) ? rp_deck_text(deck, &keys[SPECIES], NULL) : "beam";
    RP_SCOPED double *columns = rp_allocate((int64_t)RP_COLUMN_COUNT * CHUNK, sizeof *columns);
    rp_beam_info info = {.charge = 0.0};
    rp_beam_file *file = rp_beam_file_open(path, species, 3, &info, &list->error);
    info = file ? info : (rp_beam_info){.charge = 0.0};
    const rp_particle_kind kind = kind_in_file(deck, &info);
    const double depth = read_depth(deck, info.missing_axes, has_shot);
    if (info.count > INT32_MAX || (double)info.count * sizeof(rp_primary) > list->most_bytes)
        rp_fail(&list->error, RP_BAD_INPUT, "its %lld particles do not fit in memory; write a subsample",
                (long long)info.count);
    for (int64_t first = 0; list->error.status == RP_OK && first < info.count; first += CHUNK) {
        const int64_t count = rp_min(CHUNK, info.count - first);
        const bool is_read = rp_beam_file_read(file, first, count, columns, &list->error) == RP_OK;
        for (int64_t i = 0; is_read && i < count && rp_next_event(list); i++) {
            rp_primary primary = particle_in(columns + i, count, kind);
            spread_over_depth(&primary, first + i, info.missing_axes, depth);
            rp_add_particle(list, primary);
        }
    }
    rp_beam_file_close(file);
}

static void read_hepmc(rp_deck *deck, const char *path, rp_event_list *list)
{
    rp_deck_name_input(deck, &keys[FILE_NAME], NULL, path);
    FILE *stream = rp_open_source_file(path, &list->error);
    if (!stream)
        return;
    rp_read_hepmc(stream, list);
    fclose(stream);
}

static bool is_phase_space(const char *path)
{
    return fnmatch("*.IAEAheader", path, 0) == 0 || fnmatch("*.IAEAphsp", path, 0) == 0;
}

/* The path is that of the header, that of the records, or their common stem. */
static void read_phase_space(rp_deck *deck, const char *path, rp_event_list *list)
{
    const int stem = (int)(is_phase_space(path) ? strrchr(path, '.') - path : (ptrdiff_t)strlen(path));
    char *paths[] = {rp_format("%.*s.IAEAheader", stem, path), rp_format("%.*s.IAEAphsp", stem, path)};
    rp_deck_name_input(deck, &keys[FILE_NAME], NULL, paths[1]);
    FILE *streams[2];
    for (int i = 0; i < 2; i++)
        streams[i] = rp_open_source_file(paths[i], &list->error);
    if (streams[0] && streams[1])
        rp_read_phase_space(streams[0], streams[1], list);
    for (int i = 0; i < 2; i++) {
        if (streams[i])
            fclose(streams[i]);
        free(paths[i]);
    }
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    for (int64_t rest = 0; b > 0; a = b, b = rest)
        rest = a % b;
    return a;
}

/* Normalises the weights to the largest. Files are sorted by position, so they are read with a stride near
 * the golden section, which makes every batch a fair sample. */
static void normalise_source(rp_source_config *source)
{
    double heaviest = 0.0, energy_sum = 0.0, weight_sum = 0.0;
    source->kind = (rp_particle_kind)source->listed[0].kind;
    for (const rp_primary *first = source->listed; first < source->listed + source->listed_count; first++) {
        double total = first->companion ? 0.0 : first->energy;
        for (const rp_primary *each = first; each;
             each = each->companion ? &source->companions[each->companion - 1] : NULL) {
            source->has_kind[each->kind] = true;
            source->is_mixed = source->is_mixed || each->kind != source->kind || each != first;
            total += first->companion ? each->energy + rp_latent_energy(each->kind) : 0.0;
            energy_sum += each->energy * each->weight;
            weight_sum += each->weight;
        }
        source->shot_weight += first->weight;
        source->most_energy = fmax(source->most_energy, total);
        heaviest = fmax(heaviest, first->weight);
    }
    for (int64_t i = 0; i < source->listed_count; i++)
        source->listed[i].weight /= heaviest;
    source->mean_energy = energy_sum / weight_sum;
    source->event_energy = energy_sum / source->shot_weight;
    source->stride = (int64_t)(0.6180339887 * (double)source->listed_count);
    while (common_divisor(source->listed_count, source->stride) != 1)
        source->stride++;
}

static void note_omissions(rp_deck *deck, const rp_event_list *list, int format)
{
    if (list->left_out > 0)
        rp_deck_note(
            deck,
            "%lld of the file's %lld particles are left out, since they have less than %g MeV or no weight.",
            (long long)list->left_out, (long long)list->particles, list->least_energy);
    if (list->others > 0)
        rp_deck_note(deck, "%lld of the file's %lld particles are left out, since they are of other kinds.",
                     (long long)list->others, (long long)list->particles);
    if (format == HEPMC3 && list->count < list->events)
        rp_deck_note(deck,
                     "%lld of the file's %lld events have no particle to follow, and do not count as events.",
                     (long long)(list->events - list->count), (long long)list->events);
    if (list->histories > 0.0)
        rp_deck_note(deck, "the particles that were read come from %.6g original histories.",
                     list->histories);
}

static int read_format(rp_deck *deck, const char *path)
{
    if (rp_deck_has(deck, &keys[FORMAT], NULL))
        return rp_deck_choice(deck, &keys[FORMAT], NULL);
    if (fnmatch("*.hepmc", path, 0) == 0 || fnmatch("*.hepmc3", path, 0) == 0)
        return HEPMC3;
    return is_phase_space(path) ? IAEA : OPENPMD;
}

static rp_event_list start_list(rp_deck *deck, int format)
{
    rp_event_list list = {.least_energy = rp_deck_real(deck, &keys[LEAST], NULL),
                          .most_events = INT64_MAX,
                          .most_bytes = fmin(rp_node_memory(), rp_process_memory())};
    rp_deck_reals(deck, &keys[SHIFT], NULL, 3, list.shift);
    if (format == OPENPMD) {
        list.axes[0][0] = list.axes[1][1] = list.axes[2][2] = 1.0;
        return list;
    }
    rp_read_source_axes(deck, list.axes);
    list.skips_others = rp_deck_switch(deck, &keys[SKIP_OTHERS], NULL);
    if (rp_deck_has(deck, &keys[MOST_EVENTS], NULL))
        list.most_events = rp_deck_integer(deck, &keys[MOST_EVENTS], NULL);
    return list;
}

bool rp_read_source_file(rp_deck *deck, bool has_shot, rp_source_config *source)
{
    if (!rp_deck_has(deck, &keys[FILE_NAME], NULL))
        return false;
    const char *path = rp_deck_path(deck, &keys[FILE_NAME], NULL);
    const int format = read_format(deck, path);
    rp_event_list list = start_list(deck, format);
    if (format == OPENPMD)
        read_openpmd(deck, path, has_shot, &list);
    else
        (format == HEPMC3 ? read_hepmc : read_phase_space)(deck, path, &list);
    source->listed = rp_deck_keep(deck, rp_reallocate(list.primaries, list.count, sizeof(rp_primary)));
    source->companions =
        rp_deck_keep(deck, rp_reallocate(list.companions, list.companion_count, sizeof(rp_primary)));
    source->listed_count = list.count;
    source->companion_count = list.companion_count;
    if (list.count == 0)
        rp_fail(&list.error, RP_BAD_INPUT, "none of its %lld particles has %g MeV or more",
                (long long)list.particles, list.least_energy);
    if (list.error.status != RP_OK) {
        rp_deck_refuse(deck, &keys[FILE_NAME], NULL, "%s", list.error.message);
    } else {
        normalise_source(source);
        note_omissions(deck, &list, format);
    }
    return true;
}

int64_t rp_read_reuse(rp_deck *deck)
{
    return rp_deck_integer(deck, &keys[REUSE], NULL);
}
