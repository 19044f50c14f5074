/* mode.c: the transport mode as the driver sees it. */
#include "simulation.h"

#include <stdlib.h>

static rp_status create(const void *config, rp_run *run, void **simulation)
{
    rp_transport *self = rp_allocate(1, sizeof *self);
    *simulation = self;
    self->config = config;
    self->run = run;
    self->slots = rp_slot_count(config, !run->device->is_host);
    RP_TRY(rp_check_memory(run, rp_transport_memory(config, run->comm->size, run->comm->threads),
                           (double)sizeof(int64_t) * self->config->dose_count, "n_cell",
                           "cells in the dose meshes"));
    rp_build_world(self);
    rp_create_sums(self);
    self->mesh_sums = rp_mesh_sums_create(config, run->comm);
    self->escapes = rp_escapes_create(config, run);
    return RP_OK;
}

static rp_status create_empty(const void *config, rp_run *run, const rp_saved_layout *saved,
                              void **simulation)
{
    const rp_status status = create(config, run, simulation);
    ((rp_transport *)*simulation)->restored_patches = saved->patch_count;
    return status;
}

static void destroy(void *simulation)
{
    rp_transport *self = simulation;
    if (!self)
        return;
    rp_release_world(self);
    rp_escapes_destroy(self->escapes);
    free(self->results.escapes);
    for (int i = 0; i < RP_WORK_BUFFERS; i++)
        self->run->device->release(self->run->device, self->results.buffers[i].memory);
    rp_mesh_sums_destroy(self->mesh_sums);
    rp_mesh_destroy(self->patches);
    free(self->work);
    free(self->old_batches);
    rp_pool_release(&self->pool);
    free(self);
}

static rp_census census(void *simulation)
{
    const rp_transport_config *config = ((const rp_transport *)simulation)->config;
    return (rp_census){.particles = llround((double)config->primaries / (double)config->steps)};
}

static rp_status write_output(void *simulation, int index)
{
    typedef rp_status writer(const rp_transport *self, int output);
    static writer *const writers[] = {[RP_OUT_REPORT] = rp_write_report,
                                      [RP_OUT_LAYERS] = rp_write_layers,
                                      [RP_OUT_PLACEMENTS] = rp_write_placements,
                                      [RP_OUT_PROFILE] = rp_write_profile,
                                      [RP_OUT_ESCAPING] = rp_write_escapes,
                                      [RP_OUT_SPECTRUM] = rp_write_spectrum,
                                      [RP_OUT_DOSE] = rp_write_doses,
                                      [RP_OUT_GEOMETRY] = rp_write_geometry,
                                      [RP_OUT_FLUENCE] = rp_write_fluences,
                                      [RP_OUT_MATERIAL] = rp_write_properties,
                                      [RP_OUT_HITS] = rp_write_hits,
                                      [RP_OUT_PULSES] = rp_write_pulses,
                                      [RP_OUT_PATHS] = rp_write_paths};
    const rp_transport *self = simulation;
    return self->count.done > 0 ? writers[self->config->details[index].kind](self, index) : RP_OK;
}

/* The tallies are integers, so only their quantum keeps the balance from being exact. Energies are in MeV per
 * incident particle. */
static void check_health(void *simulation, const rp_census *census, bool is_last)
{
    static const char *const names[] = {"incident", "deposited", "escaped", "abandoned", "error"};
    const rp_transport *self = simulation;
    rp_health *health = &self->run->health;
    (void)census, (void)is_last;
    if (self->count.done == 0)
        return;
    const double imbalance = rp_imbalance(self);
    const rp_health_row row = {(double)self->run->step,
                               self->run->time,
                               {rp_estimate_of(self, RP_BIN_INCIDENT).mean, rp_all_deposits(self).mean,
                                rp_estimate_of(self, RP_BIN_ESCAPED).mean,
                                rp_estimate_of(self, RP_BIN_LOOPING).mean, -imbalance}};
    health->figure_count = RP_LENGTH(names);
    health->names = names;
    rp_health_record(health, &row, true);
    if (fabs(imbalance) >= 1e-6)
        rp_health_find(health->runaway,
                       "%.3g of the incident energy is unaccounted for. The likely cause is a source whose "
                       "energies or weights span more than the tallies resolve. Run its parts separately.",
                       imbalance);
}

static rp_status check_finite(void *simulation)
{
    const rp_transport *self = simulation;
    if (self->count.done > 0 && !isfinite(rp_imbalance(self)))
        return rp_fail(&self->run->error, RP_FAILED, "the energy balance is infinite or not a number.");
    return RP_OK;
}

const rp_mode rp_transport_mode = {.name = "transport",
                                   .key_table = rp_transport_key_table,
                                   .configure = rp_transport_configure,
                                   .free_config = free,
                                   .pace = rp_transport_pace,
                                   .forecast = rp_transport_forecast,
                                   .advise = rp_transport_advise,
                                   .create = create,
                                   .destroy = destroy,
                                   .census = census,
                                   .step = rp_transport_step,
                                   .check_health = check_health,
                                   .write = write_output,
                                   .state = rp_transport_state,
                                   .create_empty = create_empty,
                                   .resume = rp_transport_resume,
                                   .lay_out = rp_transport_lay_out,
                                   .check_finite = check_finite};
