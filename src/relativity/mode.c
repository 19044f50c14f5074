/* mode.c: the relativity mode's implementation of rp_mode. */
#include "analysis/analysis.h"
#include "rapidity/table.h"

#include <stdlib.h>

static rp_spacetime *new_spacetime(const rp_relativity_config *config, rp_run *run)
{
    rp_spacetime *self = rp_allocate(1, sizeof *self);
    self->config = config;
    self->run = run;
    self->clock = (rp_clock){.dt = config->dt, .subcycled = config->mesh.subcycled};
    self->fields = (rp_level_fields){run->comm, run->device, RP_Z4C_VARIABLES, rp_z4c_odd_axes};
    self->horizons = config->horizon_degree ? rp_horizons_create(&self->pool, config->horizon_degree) : NULL;
    self->spheres = config->waves.degree ? rp_wave_spheres_create(&self->pool, config) : NULL;
    return self;
}

static void note_idle_ranks(const rp_spacetime *self)
{
    if (self->run->comm->rank == 0 && self->run->error.status == RP_OK)
        rp_note_idle_ranks(self->config, self->plans, self->run->comm->size, self->run->log);
}

static rp_status create(const void *config, rp_run *run, void **simulation)
{
    rp_spacetime *self = *simulation = new_spacetime(config, run);
    self->tracks = rp_initial_tracks(&self->config->data);
    rp_plan_levels(config, &self->tracks, run->comm->size, self->plans);
    if (rp_build_levels(self) == RP_OK && rp_set_initial_data(self) == RP_OK)
        rp_exchange_all_levels(self);
    note_idle_ranks(self);
    return run->error.status;
}

static rp_status create_empty(const void *config, rp_run *run, const rp_saved_layout *saved,
                              void **simulation)
{
    (void)saved;
    *simulation = new_spacetime(config, run);
    return RP_OK;
}

static rp_status lay_out(void *simulation)
{
    return rp_build_levels(simulation);
}

static rp_status resume(void *simulation)
{
    rp_resume_steps(simulation);
    note_idle_ranks(simulation);
    return RP_OK;
}

static void destroy(void *simulation)
{
    rp_spacetime *self = simulation;
    if (!self)
        return;
    rp_mesh_destroy(self->listed_mesh);
    rp_pool_release(&self->list);
    rp_release_levels(self);
    rp_pool_release(&self->pool);
    free(self->data_report);
    free(self);
}

static rp_census census(void *simulation)
{
    const rp_spacetime *self = simulation;
    return rp_count_cells(self->config, self->plans);
}

static rp_status write_output(void *simulation, int index)
{
    rp_spacetime *self = simulation;
    const rp_output *output = &self->config->outputs[index];
    if (output->is_companion)
        return RP_OK;
    switch (self->config->details[index].kind) {
    case RP_OUT_DATA:
        return self->data_report
                   ? rp_report_replace(self->run->comm, output->path, self->data_report, &self->run->error)
                   : RP_OK;
    case RP_OUT_DUMP:
        return rp_write_levels(self, index);
    case RP_OUT_CONSTRAINTS:
        return rp_write_constraints(self, output);
    case RP_OUT_TRACKS:
        return rp_write_tracks(self, output);
    case RP_OUT_HORIZONS:
        return rp_write_horizons(self, output);
    case RP_OUT_PSI4:
        return rp_write_psi4(self, output);
    case RP_OUT_STRAIN:
        break;
    }
    return rp_write_strain(self);
}

const rp_mode rp_relativity_mode = {.name = "relativity",
                                    .key_table = rp_relativity_key_table,
                                    .configure = rp_relativity_configure,
                                    .free_config = free,
                                    .forecast = rp_relativity_forecast,
                                    .advise = rp_relativity_advise,
                                    .create = create,
                                    .destroy = destroy,
                                    .census = census,
                                    .step = rp_spacetime_step,
                                    .check_health = rp_spacetime_check_health,
                                    .end_time = rp_spacetime_end_time,
                                    .write = write_output,
                                    .check_postprocessing = rp_check_wave_files,
                                    .postprocess = rp_recompute_strain,
                                    .state = rp_spacetime_state,
                                    .create_empty = create_empty,
                                    .lay_out = lay_out,
                                    .resume = resume,
                                    .check_finite = rp_spacetime_check_finite};
