/* load_balance.c: Timestep, LoadBalanceCosts and LoadBalanceEfficiency, which describe the computation. A
 * patch stands for one of WarpX's boxes. */
#include "reduced.h"

#include <stdlib.h>
#include <string.h>

static void timestep_columns(rp_reduced *self)
{
    rp_add_column(self, "timestep[0](s)");
}

static void timestep_row(rp_reduced *self, double *values)
{
    values[0] = self->config->dt;
}

const rp_reduced_type rp_timestep_type = {.columns = timestep_columns, .row = timestep_row};

/* Turns an array over the local patches, which it frees, into one over all. Release the result with free. */
static double *gather_patches(const rp_plasma *plasma, double *local)
{
    double *all = rp_of_all_patches(plasma->run->comm, plasma->level.mesh, local);
    free(local);
    return all;
}

static const char *const costs[] = {"cost_box",  "proc_box",  "lev_box",   "i_low_box",
                                    "j_low_box", "k_low_box", "num_cells", "num_macro_particles"};

static int64_t count_costs(const rp_reduced *self)
{
    return RP_LENGTH(costs) * rp_patch_count(&self->config->grid);
}

static void costs_columns(rp_reduced *self)
{
    for (long long column = 0; column < count_costs(self); column++)
        rp_add_column(self, "%s_%lld()", costs[column % RP_LENGTH(costs)], column / RP_LENGTH(costs));
}

static void costs_row(rp_reduced *self, double *values)
{
    const rp_mesh *mesh = self->plasma->level.mesh;
    RP_SCOPED double *work = gather_patches(self->plasma, rp_count_work(self->plasma));
    RP_SCOPED double *particles = gather_patches(self->plasma, rp_count_patch_particles(self->plasma, false));
    for (int64_t patch = 0; patch < rp_patch_count(&mesh->grid); patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, patch);
        const double own[RP_LENGTH(costs)] = {work[patch],
                                              mesh->owner[patch],
                                              0.0,
                                              (double)box.lo[0],
                                              (double)box.lo[1],
                                              (double)box.lo[2],
                                              rp_patch_points(&mesh->grid, patch),
                                              particles[patch]};
        memcpy(&values[patch * RP_LENGTH(costs)], own, sizeof own);
    }
}

const rp_reduced_type rp_load_costs_type = {
    .columns = costs_columns, .row = costs_row, .count_columns = count_costs};

static void efficiency_columns(rp_reduced *self)
{
    rp_add_column(self, "lev0");
}

static void efficiency_row(rp_reduced *self, double *values)
{
    const rp_mesh *mesh = self->plasma->level.mesh;
    RP_SCOPED double *work = gather_patches(self->plasma, rp_count_work(self->plasma));
    values[0] = rp_efficiency(rp_patch_count(&mesh->grid), work, mesh->owner, self->plasma->run->comm->size);
}

const rp_reduced_type rp_load_efficiency_type = {.columns = efficiency_columns, .row = efficiency_row};
