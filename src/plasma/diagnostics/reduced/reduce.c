/* reduce.c: from the kernels' terms per patch to those of the domain. */
#include "shared.h"

#include <stdlib.h>
#include <string.h>

/* Each patch's terms reach all ranks as they are, and are then combined in patch order. Frees `local`. */
static void combine_patches(const rp_plasma *plasma, rp_terms terms, double *local, double *results)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const int64_t patches = rp_patch_count(&mesh->grid);
    double *all = rp_allocate(patches * terms.count, sizeof *all);
    for (int64_t patch = 0; patch < mesh->patch_count; patch++)
        memcpy(all + mesh->patches[patch] * terms.count, local + patch * terms.count,
               terms.count * sizeof *all);
    rp_comm_sum_reals(plasma->run->comm, all, patches * terms.count);
    for (int term = 0; term < terms.count; term++) {
        results[term] = rp_empty_term(terms);
        for (int64_t patch = 0; patch < patches; patch++)
            results[term] = rp_combine_terms(terms, results[term], all[patch * terms.count + term]);
    }
    free(all);
    free(local);
}

void rp_reduce_cells(const rp_plasma *plasma, const rp_cell_reduction *reduction, double *results)
{
    const rp_terms terms = rp_cell_terms(reduction->kind);
    double *local = rp_allocate((int64_t)plasma->level.mesh->patch_count * terms.count, sizeof *local);
    plasma->kernels->reduce_cells(plasma->level.pic, reduction, local);
    combine_patches(plasma, terms, local, results);
}

void rp_reduce_particles(const rp_plasma *plasma, int species, const rp_kick *kick,
                         const rp_particle_reduction *reduction, double *results)
{
    const rp_terms terms = rp_particle_terms(reduction->kind);
    double *local = rp_allocate((int64_t)plasma->level.mesh->patch_count * terms.count, sizeof *local);
    rp_particle_reduction of_species = *reduction;
    of_species.rest_energy = rp_rest_energy(plasma->config->species[species].massless);
    plasma->kernels->reduce_particles(plasma->level.pic, species, kick, &of_species, local);
    combine_patches(plasma, terms, local, results);
}
