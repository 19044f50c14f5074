/* balance.c: LoadBalanceCosts and LoadBalanceEfficiency. A patch stands for one of WarpX's boxes. */
#include "shared.h"

#include <stdlib.h>

/* [patch id] Release it with free. */
static double *work_of_all(const rp_plasma *plasma)
{
    double *own = rp_count_work(plasma);
    double *work = rp_of_all_patches(plasma->run->comm, plasma->level.mesh, own);
    free(own);
    return work;
}

void rp_balance_costs_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    const rp_mesh *mesh = plasma->level.mesh;
    double *work = work_of_all(plasma), *own = rp_count_patch_particles(plasma, false);
    double *particles = rp_of_all_patches(plasma->run->comm, mesh, own);
    for (long long patch = 0; mesh->rank == 0 && patch < rp_patch_count(&mesh->grid); patch++) {
        const rp_box box = rp_patch_box(&mesh->grid, patch);
        rp_row_add(row, work[patch], "cost_box_%lld()", patch);
        rp_row_add(row, mesh->owner[patch], "proc_box_%lld()", patch);
        rp_row_add(row, 0.0, "lev_box_%lld()", patch);
        for (int axis = 0; axis < 3; axis++)
            rp_row_add(row, (double)box.lo[axis], "%c_low_box_%lld()", "ijk"[axis], patch);
        rp_row_add(row, rp_patch_points(&mesh->grid, patch), "num_cells_%lld()", patch);
        rp_row_add(row, particles[patch], "num_macro_particles_%lld()", patch);
    }
    free(particles);
    free(own);
    free(work);
}

void rp_balance_efficiency_row(const rp_plasma *plasma, rp_table_state *table, rp_row *row)
{
    (void)table;
    const rp_mesh *mesh = plasma->level.mesh;
    double *work = work_of_all(plasma);
    rp_row_add(row, rp_efficiency(rp_patch_count(&mesh->grid), work, mesh->owner, plasma->run->comm->size),
               "lev0");
    free(work);
}
