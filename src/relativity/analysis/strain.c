/* strain.c: writes the strain at infinity, the radiated quantities and the strain's error estimates. */
#include "rapidity/constants.h"
#include "rapidity/lookup.h"
#include "rapidity/table.h"
#include "rapidity/text.h"
#include "waveform.h"

#include <jansson.h>
#include <stdlib.h>

enum { RADIATED_COLUMNS = RP_FLUXES + 2, QUALITY_COLUMNS = 6 };

static const rp_comm alone = {.size = 1, .node_size = 1};

static double retarded_time(const rp_waveform *wave, int64_t i)
{
    return wave->times.start + (double)i * wave->times.step - wave->delay;
}

/* Writes a table unless an earlier step has failed, and frees the rows. */
static void write_table(const char *path, const char *header, int width, int64_t count, double *rows,
                        rp_error *error)
{
    if (error->status == RP_OK) {
        const rp_table table = {path, " ", 10, width, .own_header = header};
        error->status = rp_table_replace(&alone, &table, count, rows, error);
    }
    free(rows);
}

static char *strain_header(const rp_wave_config *config, const rp_waveform *wave)
{
    rp_text header = {0};
    rp_text_add(&header,
                RP_OWN_HEADER
                ": the multipoles of r (h+ - i hx) at infinity, with the cutoffs %.6g and %.6g, from r =",
                config->cutoff, config->axial_cutoff);
    const bool has_rows = wave->sphere_count > 0; /* without rows, the header lists all spheres */
    for (int i = 0; i < (has_rows ? wave->sphere_count : config->sphere_count); i++)
        rp_text_add(&header, " %g", config->radii[has_rows ? wave->spheres[i] : i]);
    rp_text_add(&header, "\n#[0]time(M)");
    for (int l = 2, column = 1; l <= wave->degree; l++)
        for (int m = -l; m <= l; m++, column += 2)
            rp_text_add(&header, " [%d]re_l%d_m%d(M) [%d]im_l%d_m%d(M)", column, l, m, column + 1, l, m);
    rp_text_add(&header, "\n");
    return header.characters;
}

static void write_multipoles(const char *path, const rp_wave_config *config, const rp_waveform *wave,
                             rp_error *error)
{
    const int multipoles = rp_multipole_count(wave->degree), width = 1 + 2 * multipoles;
    double *rows = rp_allocate(wave->times.count * width, sizeof *rows), *next = rows;
    for (int64_t i = 0; i < wave->times.count; i++) {
        *next++ = retarded_time(wave, i);
        for (int place = 0; place < multipoles; place++) {
            *next++ = creal(wave->strain[i * multipoles + place]);
            *next++ = cimag(wave->strain[i * multipoles + place]);
        }
    }
    RP_SCOPED char *header = strain_header(config, wave);
    write_table(path, header, width, wave->times.count, rows, error);
}

static void write_radiated(const char *path, const rp_waveform *wave, rp_error *error)
{
    const double light_speed = 1e-3 * RP_LIGHT_SPEED; /* km/s */
    double *rows = rp_allocate(wave->times.count * RADIATED_COLUMNS, sizeof *rows), totals[RP_FLUXES] = {0.0};
    for (int64_t i = 0; i < wave->times.count; i++) {
        double *row = rows + i * RADIATED_COLUMNS, fluxes[RP_FLUXES];
        const double *energy = row + 1, *momentum = row + 2;
        rp_find_fluxes(wave, i, fluxes);
        row[0] = retarded_time(wave, i);
        for (int n = 0; n < RP_FLUXES; n++) {
            const double gain = wave->times.step * fluxes[n];
            row[1 + n] = totals[n] + 0.5 * gain;
            totals[n] += gain;
        }
        row[1 + RP_FLUXES] =
            wave->mass > 0.0 ? light_speed * sqrt(rp_dot3(momentum, momentum)) / (wave->mass - *energy) : 0.0;
    }
    write_table(path,
                RP_OWN_HEADER ": what the waves have carried away by a retarded time\n"
                              "#[0]time(M) [1]energy(M) [2]px(M) [3]py(M) [4]pz(M) [5]Jx(M^2) "
                              "[6]Jy(M^2) [7]Jz(M^2) [8]recoil(km/s)\n",
                RADIATED_COLUMNS, wave->times.count, rows, error);
}

static void write_errors(const char *path, const rp_waveform *wave, rp_error *error)
{
    const int multipoles = rp_multipole_count(wave->degree);
    double *rows = rp_allocate((int64_t)multipoles * QUALITY_COLUMNS, sizeof *rows), *next = rows;
    for (int l = 2, place = 0; l <= wave->degree; l++)
        for (int m = -l; m <= l; m++, place++) {
            double power = 0.0;
            for (int64_t i = 0; i < wave->times.count; i++)
                power += rp_squared_magnitude(wave->news[i * multipoles + place]);
            const rp_multipole_quality *quality = &wave->quality[place];
            const double row[QUALITY_COLUMNS] = {l,
                                                 m,
                                                 quality->peak,
                                                 power * wave->times.step / (16.0 * RP_PI),
                                                 quality->radius_error,
                                                 quality->cutoff_error};
            for (int n = 0; n < QUALITY_COLUMNS; n++)
                *next++ = row[n];
        }
    write_table(path,
                RP_OWN_HEADER ": the size of each multipole of the strain, and its relative errors\n"
                              "#[0]l() [1]m() [2]peak(M) [3]energy(M) [4]radius_error() [5]cutoff_error()\n",
                QUALITY_COLUMNS, wave->times.count > 0 ? multipoles : 0, rows, error);
}

static void note_short_histories(const rp_wave_config *config, const rp_waveform *wave, FILE *log)
{
    if (wave->times.start > 0.0)
        fprintf(
            log,
            "Note: the strain and the radiated quantities lack the waves before t = %g M, where the files "
            "of Psi4 begin.\n",
            wave->times.start);
    if (wave->mass > 0.0 && wave->times.step > rp_longest_wave_interval * wave->mass)
        fprintf(log,
                "Note: the rows of Psi4 are %.3g M apart, too far for a merger's waves. Their strain and "
                "radiated quantities are wrong.\n",
                wave->times.step);
    for (int sphere = 0, used = 0; sphere < config->sphere_count; sphere++)
        if (used < wave->sphere_count && wave->spheres[used] == sphere)
            used++;
        else
            fprintf(log,
                    "Note: the strain leaves out the sphere at r = %g M, whose files are missing or lack the "
                    "earlier waves.\n",
                    config->radii[sphere]);
}

/* Computes the strain and writes its files. Unless *has_noted, logs what the Psi4 files lack. */
static void compute_strain(const rp_relativity_config *config, double mass, bool *has_noted, FILE *log,
                           rp_error *error)
{
    const rp_wave_config *waves = &config->waves;
    const rp_output *outputs = config->outputs + waves->first_output +
                               (int64_t)waves->sphere_count * rp_multipole_count(waves->degree);
    rp_waveform wave = {.degree = waves->degree, .mass = mass};
    rp_find_histories(config, &wave, error);
    const bool notes = !*has_noted && wave.sphere_count > 0;
    if (notes)
        note_short_histories(waves, &wave, log);
    const int covered = rp_extrapolate(config, &wave, error);
    if (notes && covered < wave.degree && error->status == RP_OK)
        fprintf(log,
                "Note: from l = %d on, the files of some multipoles lack a part of the run, so their strain "
                "is written as 0.\n",
                covered + 1);
    *has_noted = *has_noted || notes;
    write_multipoles(outputs[0].path, waves, &wave, error);
    write_radiated(outputs[1].path, &wave, error);
    write_errors(outputs[2].path, &wave, error);
    rp_pool_release(&wave.pool);
}

rp_status rp_write_strain(rp_spacetime *self)
{
    if (self->run->comm->rank == 0)
        compute_strain(self->config, self->masses.energy, &self->spheres->has_noted_gaps, self->run->log,
                       &self->run->error);
    return rp_comm_agree(self->run->comm, &self->run->error);
}

/* Refuses a deck whose punctures are not those of the run, since the default cutoffs follow from them. */
static void compare_punctures(const rp_data_config *data, json_t *punctures, const char *path,
                              rp_error *error)
{
    for (const rp_puncture *hole = data->punctures;
         punctures && hole < data->punctures + data->puncture_count; hole++) {
        double place[3] = {NAN, NAN, NAN};
        json_unpack(punctures, "{s:{s:[FFF]}}", hole->name, "position", &place[0], &place[1], &place[2]);
        if (!(rp_distance(place, hole->position) < 1e-6 * hole->horizon_mass))
            rp_fail(error, RP_BAD_INPUT,
                    "%s has no puncture %s where the deck has it. Use the deck of this run.", path,
                    hole->name);
    }
}

/* Returns the ADM energy from initial_data.json, or 0 for a test problem. */
static double reported_energy(const rp_relativity_config *config, rp_error *error)
{
    if (config->data.kind != RP_DATA_PUNCTURES)
        return 0.0;
    const char *path = config->outputs[0].path;
    FILE *stream = rp_open_to_read(path, error);
    json_t *report = stream ? json_loadf(stream, 0, NULL) : NULL;
    const double energy = json_number_value(json_object_get(report, "adm_energy"));
    if (!(energy > 0.0))
        rp_fail(error, RP_BAD_INPUT, "the strain needs the run's ADM energy, but %s %s.", path,
                stream ? "does not hold it" : "is missing");
    compare_punctures(&config->data, json_object_get(report, "punctures"), path, error);
    json_decref(report);
    if (stream)
        fclose(stream);
    return energy;
}

rp_status rp_check_wave_files(const void *config, rp_error *error)
{
    rp_waveform wave = {0};
    rp_find_histories(config, &wave, error);
    if (wave.sphere_count == 0)
        rp_fail(error, RP_BAD_INPUT,
                "%s is missing or has too few rows, and so has the file of every other sphere. Start in the "
                "run's folder, with its waves.radii.",
                rp_multipole_path(config, 0, 2, 2));
    reported_energy(config, error);
    return error->status;
}

rp_status rp_recompute_strain(const void *config, FILE *log, rp_error *error)
{
    bool has_noted = false;
    compute_strain(config, reported_energy(config, error), &has_noted, log, error);
    return error->status;
}
