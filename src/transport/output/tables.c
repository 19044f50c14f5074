/* tables.c: the energy in layers, spectra, and the properties of materials. */
#include "../simulation.h"
#include "rapidity/table.h"
#include "rapidity/text.h"

#include <stdlib.h>

/* Collective. Frees the values. */
static rp_status write_table(const rp_transport *self, int output, const char *header, int width,
                             int64_t rows, double *values)
{
    const rp_table table = {self->config->outputs[output].path, " ", 10, width, .own_header = header};
    const rp_status status = rp_table_replace(self->run->comm, &table, rows, values, &self->run->error);
    free(values);
    return status;
}

rp_status rp_write_layers(const rp_transport *self, int output)
{
    enum { WIDTH = 5 };
    const rp_geometry *geometry = &self->config->geometry;
    const rp_volume *volume = &geometry->volumes[self->config->details[output].index];
    const double *edges = geometry->edges + volume->first_edge;
    double *values = rp_allocate((int64_t)WIDTH * volume->cells[2], sizeof *values), *next = values;
    for (int layer = 0; layer < volume->cells[2]; layer++) {
        const rp_estimate energy = rp_estimate_of(self, volume->first_bin + layer);
        *next++ = edges[layer] - edges[0];
        *next++ = edges[layer + 1] - edges[0];
        *next++ = energy.mean;
        *next++ = energy.error;
        *next++ = energy.error * sqrt((double)self->count.done);
    }
    return write_table(self, output,
                       RP_OWN_HEADER ": the energy in each layer, per incident particle\n#[0]depth_lo(m) "
                                     "[1]depth_hi(m) [2]energy(MeV) [3]error(MeV) [4]rms(MeV)\n",
                       WIDTH, volume->cells[2], values);
}

void rp_note_few_events(const rp_transport *self, int output, rp_estimate largest)
{
    const double usable = 0.2;
    const char *name = self->config->outputs[output].name;
    if (self->run->comm->rank != 0 || (largest.mean > 0.0 && !(largest.error > usable * largest.mean)))
        return;
    if (largest.mean > 0.0)
        fprintf(self->run->log,
                "Note: %s got too few events to be used: even its largest value is uncertain by over %.0f%%. "
                "Run more primaries.\n",
                name, 100.0 * usable);
    else
        fprintf(self->run->log,
                "Note: %s got no event in %lld primaries, so its zeros are no measurement. The true rate may "
                "be up to about 3 in so many.\n",
                name, (long long)self->count.done);
}

/* Rows of a bin's two edges, and of each histogram's count and its error. Release them with free. */
static double *histogram_rows(const rp_transport *self, int output, const rp_exit_score *score,
                              int histograms)
{
    double *values = rp_allocate((2 + 2 * (int64_t)histograms) * score->bin_count, sizeof *values),
           *next = values;
    rp_estimate largest = {0.0, 0.0};
    for (int bin = 0; bin < score->bin_count; bin++) {
        for (int side = 0; side < 2; side++) {
            const double edge = score->lowest + (bin + side) / score->bins_per_unit;
            *next++ = score->is_logarithmic ? exp(edge) : edge;
        }
        for (int histogram = 0; histogram < histograms; histogram++) {
            const rp_estimate count =
                rp_estimate_of(self, score->first_bin + histogram * score->bin_count + bin);
            *next++ = count.mean / RP_COUNT_SCALE;
            *next++ = count.error / RP_COUNT_SCALE;
            largest = count.mean > largest.mean ? count : largest;
        }
    }
    rp_note_few_events(self, output, largest);
    return values;
}

rp_status rp_write_pulses(const rp_transport *self, int output)
{
    const rp_exit_score *axis = &self->config->detectors[self->config->details[output].index].histogram;
    return write_table(self, output,
                       RP_OWN_HEADER
                       ": the events that leave each energy, per incident particle\n#[0]energy_lo(MeV) "
                       "[1]energy_hi(MeV) [2]events() [3]events_error()\n",
                       4, axis->bin_count, histogram_rows(self, output, axis, 1));
}

rp_status rp_write_spectrum(const rp_transport *self, int output)
{
    const int kinds = rp_kind_count(self->config);
    const rp_exit_score *score = &self->config->scores[self->config->details[output].index];
    RP_SCOPED rp_text header = {0};
    rp_text_add(&header, RP_OWN_HEADER ": the escaping particles in each bin, per incident particle\n#%s",
                score->by_angle ? "[0]angle_lo(rad) [1]angle_hi(rad)"
                                : "[0]energy_lo(MeV) [1]energy_hi(MeV)");
    for (int kind = 0; kind < kinds; kind++)
        rp_text_add(&header, " [%d]%s() [%d]%s_error()", 2 + 2 * kind, rp_particle_names[kind], 3 + 2 * kind,
                    rp_particle_names[kind]);
    rp_text_add(&header, "\n");
    return write_table(self, output, header.characters, 2 + 2 * kinds, score->bin_count,
                       histogram_rows(self, output, score, kinds));
}

/* The collision and radiative stopping powers, in MeV/m. */
static void find_stopping(const rp_material *material, const rp_oscillators *model, rp_particle_kind kind,
                          double energy, double stopping[2])
{
    float spectra[2][RP_SHAPE_NODES];
    rp_losses parts[2] = {{0}};
    if (kind < RP_PROTON) {
        parts[0] = rp_collision_losses(model, kind == RP_POSITRON, energy, energy);
        parts[1] = rp_radiation_losses(material, model->plasma_energy, kind == RP_POSITRON, energy,
                                       RP_LEAST_ENERGY, spectra[0]);
    } else {
        parts[0] = rp_heavy_collision_losses(material, model, kind, energy, energy);
        if (kind != RP_PROTON)
            parts[1] = rp_muon_radiation(material, energy, spectra[0], spectra[1]);
    }
    for (int i = 0; i < 2; i++)
        stopping[i] = parts[i].soft_loss + parts[i].hard_loss;
}

/* The CSDA range. Below RP_LEAST_ENERGY, the inverse stopping power is taken to fall linearly to zero. */
static double find_range(const rp_material *material, const rp_oscillators *model, rp_particle_kind kind,
                         double energy)
{
    const int steps = (int)ceil(4.0 * log(energy / RP_LEAST_ENERGY));
    double stopping[2];
    find_stopping(material, model, kind, RP_LEAST_ENERGY, stopping);
    double range = 0.5 * RP_LEAST_ENERGY / (stopping[0] + stopping[1]);
    for (int i = 0; i < 2 * steps; i++) { /* Gauss's rule of two points, in the logarithm */
        const int interval = i / 2;
        const double step = log(energy / RP_LEAST_ENERGY) / steps,
                     point = RP_LEAST_ENERGY * exp(step * (interval + 0.5 + (i % 2 - 0.5) / sqrt(3.0)));
        find_stopping(material, model, kind, point, stopping);
        range += 0.5 * step * point / (stopping[0] + stopping[1]);
    }
    return range;
}

rp_status rp_write_properties(const rp_transport *self, int output)
{
    const int kinds = (int)rp_min(rp_kind_count(self->config), RP_ANTIMUON), width = 2 + 3 * kinds;
    const rp_score_output *details = &self->config->details[output];
    const rp_material *material = details->material;
    const double mass_per_metre = 0.1 * material->density; /* g/cm^2 */
    rp_oscillators model;
    rp_fit_oscillators(material, &model);
    double *values = rp_allocate((int64_t)width * details->energy_count, sizeof *values), *next = values;
    for (const double *energy = details->energies; energy < details->energies + details->energy_count;
         energy++) {
        const rp_photon_node photons = rp_photon_rates(material, *energy, true);
        *next++ = *energy;
        for (int process = 0; process < 4; process++)
            *next++ = photons.rates[process] / mass_per_metre;
        for (rp_particle_kind kind = RP_ELECTRON; (int)kind < kinds; kind++) {
            find_stopping(material, &model, kind, *energy, next);
            *next++ /= mass_per_metre;
            *next++ /= mass_per_metre;
            *next++ = find_range(material, &model, kind, *energy) * mass_per_metre;
        }
    }
    RP_SCOPED rp_text header = {0};
    rp_text_add(&header, RP_OWN_HEADER
                ": attenuation, stopping powers and ranges\n#[0]energy(MeV) [1]rayleigh(cm^2/g) "
                "[2]compton(cm^2/g) [3]photoelectric(cm^2/g) [4]pair(cm^2/g)");
    for (int kind = RP_ELECTRON; kind < kinds; kind++)
        rp_text_add(&header,
                    " [%d]%s_collision(MeV*cm^2/g) [%d]%s_radiative(MeV*cm^2/g) [%d]%s_range(g/cm^2)",
                    2 + 3 * kind, rp_particle_names[kind], 3 + 3 * kind, rp_particle_names[kind],
                    4 + 3 * kind, rp_particle_names[kind]);
    rp_text_add(&header, "\n");
    return write_table(self, output, header.characters, width, details->energy_count, values);
}
