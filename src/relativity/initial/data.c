/* data.c: the variables at t = 0, and the report on the puncture solve in initial_data.json. */
#include "punctures.h"
#include "rapidity/physics/relativity/runge_kutta.h"
#include "rapidity/random.h"
#include "rapidity/table.h"
#include "rapidity/text.h"

/* Interpolating on this many nodes per axis is as accurate as the full series, and 25 times faster. */
enum { LOCAL_NODES = 14 };

static void set_punctures(const rp_puncture_data *data, const double position[3], double *values)
{
    rp_tensor curvature;
    double poles[RP_MAX_PUNCTURES];
    rp_bowen_york(data, position, &curvature, poles);
    const double *masses = data->masses.bare_masses;
    const double psi = 1.0 + masses[0] * poles[0] + masses[1] * poles[1] +
                       rp_puncture_correction(data, position, LOCAL_NODES);
    const double lapse = 1.0 / (psi * psi); /* pre-collapsed */
    values[RP_LAPSE] = lapse;
    values[RP_CHI] = lapse * lapse;
    RP_EACH_PAIR(i, j)
        values[RP_TRACE_FREE + rp_pair(i, j)] = lapse * lapse * lapse * curvature.at[i][j];
}

/* The gauge wave is flat space with g_kk = alpha^2 = 1 - amplitude sin(k.x - |k| t), along k. */
static void set_gauge_wave(const rp_data_config *config, const double position[3], double *values)
{
    const double *k = config->wave_vector, frequency = sqrt(rp_dot3(k, k)), phase = rp_dot3(k, position);
    const double h = 1.0 - config->amplitude * sin(phase),
                 slope = -config->amplitude * frequency * cos(phase);
    const double chi = 1.0 / cbrt(h), lapse = sqrt(h), trace = 0.5 * slope / (lapse * h);
    values[RP_CHI] = chi;
    values[RP_LAPSE] = lapse;
    values[RP_K_HAT] = trace;
    RP_EACH_PAIR(i, j) {
        const double along = k[i] * k[j] / (frequency * frequency),
                     metric = chi * ((i == j) + (h - 1.0) * along);
        values[RP_METRIC + rp_pair(i, j)] = metric;
        values[RP_TRACE_FREE + rp_pair(i, j)] = trace * (chi * h * along - metric / 3.0);
    }
    RP_EACH(i)
        values[RP_GAMMA + i] = (2.0 / 3.0) * slope * chi * chi / h * k[i] / frequency;
}

/* The linear wave has h+ = amplitude sin(k.x - |k| t). It stretches z x k, or x if k is along z. */
static void set_linear_wave(const rp_data_config *config, const double position[3], double *values)
{
    const double *k = config->wave_vector, frequency = sqrt(rp_dot3(k, k)), phase = rp_dot3(k, position),
                 across = hypot(k[0], k[1]);
    const double stretched[3] = {across > 0.0 ? -k[1] / across : 1.0, across > 0.0 ? k[0] / across : 0.0,
                                 0.0};
    double squeezed[3];
    rp_cross3(k, stretched, squeezed);
    RP_EACH_PAIR(i, j) {
        const double plus = config->amplitude * (stretched[i] * stretched[j] -
                                                 squeezed[i] * squeezed[j] / (frequency * frequency));
        values[RP_METRIC + rp_pair(i, j)] += plus * sin(phase);
        values[RP_TRACE_FREE + rp_pair(i, j)] = 0.5 * frequency * plus * cos(phase);
    }
}

static void set_noise(const rp_spacetime *self, int level, const int64_t cell[3], double *values)
{
    const rp_data_config *config = &self->config->data;
    const int count = self->config->model.is_harmonic ? RP_SHIFT : RP_Z4C_VARIABLES;
    for (int variable = 0; variable < count; variable++) {
        const philox4x64_ctr_t counter = {
            {(uint64_t)cell[0], (uint64_t)cell[1], (uint64_t)cell[2], (uint64_t)variable}};
        values[variable] +=
            config->amplitude *
            (2.0 * rp_draw((philox4x64_key_t){{config->seed, (uint64_t)level}}, counter).value[0] - 1.0);
    }
}

static void set_cell(const rp_spacetime *self, const rp_puncture_data *punctures, int level,
                     const int64_t cell[3], double *values)
{
    const rp_data_config *config = &self->config->data;
    double position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = rp_cell_position(&self->levels[level].level.space, axis, cell[axis]);
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
        values[variable] = rp_flat_value(variable);
    if (punctures)
        set_punctures(punctures, position, values);
    else if (config->kind == RP_DATA_GAUGE_WAVE)
        set_gauge_wave(config, position, values);
    else if (config->kind == RP_DATA_LINEAR_WAVE)
        set_linear_wave(config, position, values);
    else
        set_noise(self, level, cell, values);
    rp_enforce_algebraic_constraints(values, 1, self->config->model.floor, 1);
}

static void fill_patch(const rp_spacetime *self, const rp_puncture_data *punctures, int level,
                       const rp_block *patch, double *array)
{
    const rp_box *box = &patch->box;
#pragma omp parallel for collapse(2)
    for (int64_t k = box->lo[2]; k < box->hi[2]; k++)
        for (int64_t j = box->lo[1]; j < box->hi[1]; j++)
            for (int64_t i = box->lo[0]; i < box->hi[0]; i++) {
                const int64_t cell[3] = {i, j, k};
                double values[RP_Z4C_VARIABLES];
                set_cell(self, punctures, level, cell, values);
                for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
                    array[variable * self->levels[level].level.component_stride +
                          rp_block_index(patch, cell)] = values[variable];
            }
}

static void fill_levels(const rp_spacetime *self, const rp_puncture_data *punctures)
{
    rp_device *device = self->run->device;
    for (int index = 0; index < self->level_count; index++) {
        const rp_level_state *state = &self->levels[index];
        const int64_t length = RP_Z4C_VARIABLES * state->level.component_stride;
        double *array = device->is_host ? state->values : rp_allocate(length, sizeof *array);
        for (int patch = 0; patch < state->level.patch_count; patch++)
            if (state->level.patches[patch].rank == state->level.rank)
                fill_patch(self, punctures, index, &state->level.patches[patch], array);
        if (!device->is_host)
            device->upload(device, state->values, array, (size_t)length * sizeof *array);
        rp_end_view(self, array);
    }
}

static void add_vector(rp_text *text, const char *before, const char *name, const double vector[3])
{
    rp_text_add(text, "%s\"%s\": [%.17g, %.17g, %.17g]", before, name, vector[0], vector[1], vector[2]);
}

static void report_punctures(const rp_data_config *config, const rp_puncture_data *data, double seconds,
                             rp_text *text)
{
    double momentum[3] = {0.0}, angular_momentum[3] = {0.0}, orbital[3];
    rp_text_add(text, ",\n  \"adm_energy\": %.17g,\n  \"punctures\": {", data->masses.energy);
    for (int i = 0; i < config->puncture_count; i++) {
        const rp_puncture *hole = &data->holes[i];
        rp_text_add(text, "%s\n    \"%s\": {\n      \"bare_mass\": %.17g,\n      \"adm_mass\": %.17g",
                    i ? "," : "", hole->name, data->masses.bare_masses[i], data->masses.adm_masses[i]);
        add_vector(text, ",\n      ", "position", hole->position);
        add_vector(text, ",\n      ", "momentum", hole->momentum);
        add_vector(text, ",\n      ", "spin", hole->spin);
        rp_text_add(text, "\n    }");
        rp_cross3(hole->position, hole->momentum, orbital);
        for (int axis = 0; axis < 3; axis++) {
            momentum[axis] += hole->momentum[axis];
            angular_momentum[axis] += hole->spin[axis] + orbital[axis];
        }
    }
    add_vector(text, "\n  },\n  ", "adm_momentum", momentum);
    add_vector(text, ",\n  ", "adm_angular_momentum", angular_momentum);
    rp_text_add(text, ",\n  \"probes\": [");
    for (int64_t i = 0; i < config->probe_count; i++)
        rp_text_add(text, "%s%.17g", i ? ", " : "",
                    rp_puncture_correction(data, config->probes + 3 * i, INT32_MAX));
    rp_text_add(
        text,
        "],\n  \"newton_steps\": %d,\n  \"krylov_steps\": %d,\n  \"residual\": %.3g,\n  \"seconds\": %.3f",
        data->newton_steps, data->krylov_steps, data->residual, seconds);
}

/* One rank solves and broadcasts the result, so that all ranks have identical data. */
static void start_punctures(rp_spacetime *self, rp_text *report)
{
    const rp_comm *comm = self->run->comm;
    const double started = rp_now();
    RP_SCOPED_POOL pool = {0};
    rp_puncture_data data = rp_puncture_data_start(&pool, &self->config->data);
    if (data.values)
        rp_solve_punctures(&data, &self->config->data, comm, self->run->log, &self->run->error);
    if (rp_comm_agree(comm, &self->run->error) == RP_OK) {
        if (data.values)
            rp_comm_broadcast(comm, data.values, sizeof(double) * data.size[0] * data.size[1] * data.size[2]);
        rp_update_masses(&data, data.values);
        rp_comm_broadcast(comm, &data.masses, sizeof data.masses); /* the solve may have fixed a bare mass */
        self->masses = data.masses;
        if (comm->rank == 0) {
            report_punctures(&self->config->data, &data, rp_now() - started, report);
            fprintf(self->run->log, "Data:      ADM energy %.10f M, after %d Newton steps\n",
                    data.masses.energy, data.newton_steps);
        }
        fill_levels(self, &data);
    }
}

rp_status rp_set_initial_data(rp_spacetime *self)
{
    rp_text report = {0};
    rp_text_add(&report, RP_JSON_START);
    if (self->config->data.kind == RP_DATA_PUNCTURES)
        start_punctures(self, &report);
    else
        fill_levels(self, NULL);
    rp_text_add(&report, "\n}\n");
    self->data_report = report.characters;
    return self->run->error.status;
}
