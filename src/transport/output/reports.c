/* reports.c: the energy balance, the energy in each volume and placement, and the time of each action. */
#include "../geometry/model.h"
#include "../simulation.h"
#include "rapidity/table.h"
#include "rapidity/text.h"

enum { LOGGED_VOLUMES = 20 };

/* Collective. Replaces the output's file by the text. */
static rp_status write_text(const rp_transport *self, int output, rp_text text)
{
    return rp_report_replace(self->run->comm, self->config->outputs[output].path, text.characters,
                             &self->run->error);
}

static double mean_of(const rp_transport *self, int bin)
{
    return rp_estimate_of(self, bin).mean;
}

static double discarded(const rp_transport *self)
{
    const int bin = self->config->biasing.discarded_bin;
    return bin > 0 ? mean_of(self, bin) : 0.0;
}

double rp_imbalance(const rp_transport *self)
{
    return 1.0 - (rp_all_deposits(self).mean + mean_of(self, RP_BIN_ESCAPED) + mean_of(self, RP_BIN_LOOPING) +
                  discarded(self)) /
                     mean_of(self, RP_BIN_INCIDENT);
}

/* The JSON object is left open, for the caller to add to. */
static void add_energy(const rp_transport *self, int bin, rp_text *text)
{
    const rp_estimate energy = rp_estimate_of(self, bin);
    rp_text_add(text, "{\"MeV\": %.17g, ", energy.mean);
    if (isnan(energy.error))
        rp_text_add(text, "\"error\": null, \"rms\": null");
    else
        rp_text_add(text, "\"error\": %.9g, \"rms\": %.9g", energy.error,
                    energy.error * sqrt((double)self->count.done));
}

/* Names hold only letters, digits, _ and -, so they need no escaping. */
static void add_volumes(const rp_transport *self, rp_text *text)
{
    const rp_geometry *geometry = &self->config->geometry;
    for (int index = 1; index < geometry->count; index++) {
        const rp_volume_config *own = &geometry->configs[index];
        rp_text_add(text, "%s\n    \"%s\": ", index > 1 ? "," : "", own->name);
        add_energy(self, self->first_total[index], text);
        for (int slot = 0; geometry->volumes[index].solid == RP_LAYERS && slot < own->material_count;
             slot++) {
            rp_text_add(text, slot == 0 ? ", \"layers\": [\n      " : ",\n      ");
            add_energy(self, self->first_total[index] + 1 + slot, text);
            rp_text_add(text, ", \"material\": \"%s\"}%s", own->materials[slot]->name,
                        slot + 1 == own->material_count ? "]" : "");
        }
        rp_text_add(text, "}");
    }
}

static void log_balance(const rp_transport *self)
{
    const rp_geometry *geometry = &self->config->geometry;
    fprintf(self->run->log, "Energy:    per incident particle, %.7g MeV = %.7g deposited + %.7g escaped",
            mean_of(self, RP_BIN_INCIDENT), rp_all_deposits(self).mean, mean_of(self, RP_BIN_ESCAPED));
    if (mean_of(self, RP_BIN_LOOPING) > 0.0)
        fprintf(self->run->log, " + %.7g abandoned", mean_of(self, RP_BIN_LOOPING));
    if (discarded(self) != 0.0)
        fprintf(self->run->log, " %c %.4g by the chance of splitting and roulette",
                discarded(self) > 0.0 ? '+' : '-', fabs(discarded(self)));
    fprintf(self->run->log, ", to %.1e\n", fabs(rp_imbalance(self)));
    for (int index = 1, logged = 0; index < geometry->count && logged < LOGGED_VOLUMES; index++) {
        const rp_estimate energy = rp_estimate_of(self, self->first_total[index]);
        if (geometry->model &&
            energy.mean <= 0.01 * rp_all_deposits(self).mean) /* a GDML file may have thousands of volumes */
            continue;
        logged++;
        fprintf(self->run->log, "           %s: %.7g +- %.2g MeV\n", geometry->configs[index].name,
                energy.mean, energy.error);
    }
    if (mean_of(self, RP_BIN_LOOPING) > 0.0)
        fputs("Note: tracks were abandoned that a field had trapped.\n", self->run->log);
}

rp_status rp_write_report(const rp_transport *self, int output)
{
    const struct {
        const char *name;
        int bin;
    } terms[] = {{"incident", RP_BIN_INCIDENT},
                 {"deposited", self->config->bin_count},
                 {"escaped", RP_BIN_ESCAPED},
                 {"abandoned", RP_BIN_LOOPING},
                 {"discarded", self->config->biasing.discarded_bin}};
    RP_SCOPED rp_text text = {0};
    rp_text_add(&text, RP_JSON_START ",\n  \"primaries\": %lld,\n  \"particles_per_shot\": %.17g,\n",
                (long long)self->count.done, rp_shot_weight(self));
    for (int i = 0; i < RP_LENGTH(terms) && terms[i].bin > 0; i++) {
        rp_text_add(&text, "  \"%s\": ", terms[i].name);
        add_energy(self, terms[i].bin, &text);
        rp_text_add(&text, "},\n");
    }
    rp_text_add(&text, "  \"imbalance\": %.3g,\n  \"volumes\": {", rp_imbalance(self));
    add_volumes(self, &text);
    rp_text_add(&text, "\n  }\n}\n");
    if (self->run->comm->rank == 0)
        log_balance(self);
    return write_text(self, output, text);
}

rp_status rp_write_profile(const rp_transport *self, int output)
{
#define LABEL_OF(action, function, label) label,
    static const char *const labels[] = {RP_ACTIONS(LABEL_OF)};
    const rp_comm *comm = self->run->comm;
    rp_batch_results all = self->results;
    rp_comm_sum_reals(comm, all.tracks, RP_ACTION_COUNT);
    rp_comm_sum_reals(comm, all.passes, RP_ACTION_COUNT);
    rp_comm_sum_reals(comm, all.seconds, RP_ACTION_COUNT);
    rp_comm_sum_reals(comm, &all.busy_lanes, 1);
    rp_comm_sum_reals(comm, &all.lanes, 1);
    RP_SCOPED rp_text text = {0};
    rp_text_add(&text, RP_JSON_START ",\n  \"occupancy\": %.4f,\n  \"actions\": {",
                all.busy_lanes / fmax(all.lanes, 1.0));
    for (int action = 0; action < RP_START; action++)
        rp_text_add(&text, "%s\n    \"%s\": {\"tracks\": %.0f, \"passes\": %.0f, \"seconds\": %.6g}",
                    action ? "," : "", labels[action], all.tracks[action], all.passes[action],
                    all.seconds[action]);
    rp_text_add(&text, "\n  }\n}\n");
    return write_text(self, output, text);
}

static void add_placement(const rp_transport *self, const rp_model_row *row, rp_text *text)
{
    const rp_geometry *geometry = &self->config->geometry;
    const rp_estimate energy = rp_estimate_of(self, geometry->volumes[row->volume].first_bin + row->bin);
    const double *origin = geometry->model->placements[row->placement].origin;
    RP_SCOPED char *path = rp_path_of(geometry->model, row->placement);
    rp_text_add(text, "%.10e %.10e %.10e %.10e %.10e %.10e %s %s\n", origin[0], origin[1], origin[2],
                energy.mean, energy.error, energy.error * sqrt((double)self->count.done),
                geometry->configs[row->volume].name, path);
}

rp_status rp_write_placements(const rp_transport *self, int output)
{
    const rp_model *model = self->config->geometry.model;
    RP_SCOPED rp_text text = {0};
    rp_text_add(
        &text, RP_OWN_HEADER
        ": the energy in a volume within a placement, per incident particle\n#[0]x(m) [1]y(m) [2]z(m) "
        "[3]energy(MeV) [4]error(MeV) [5]rms(MeV) [6]volume() [7]placement()\n");
    for (int row = 0; row < model->row_count && self->run->comm->rank == 0; row++)
        add_placement(self, &model->rows[row], &text);
    return write_text(self, output, text);
}
