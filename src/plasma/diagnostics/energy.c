/* energy.c: the FieldEnergy and ParticleEnergy tables, with WarpX's columns. */
#include "diagnostics.h"

#include "rapidity/constants.h"

#include <stdlib.h>

static rp_status append_row(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic, int count,
                            const char *const *columns, const double *values)
{
    rp_run *run = plasma->run;
    const rp_table table = {diagnostic->path, diagnostic->separator, diagnostic->precision, count, columns};
    return rp_table_append(run->comm, &table, run->step, run->time, values, &run->error);
}

rp_status rp_write_field_energy(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic)
{
    static const char *const columns[] = {"total_lev0(J)", "E_lev0(J)", "B_lev0(J)"};
    double energy[3] = {0.0, 0.0, 0.0};
    for (int c = 0; c < 6; c++) {
        const rp_component component = {rp_component_of(plasma, rp_felt_fields(plasma), c),
                                        rp_felt_staggering(plasma, c)};
        const double unit = plasma->units.field[c];
        energy[1 + c / 3] += 0.5 * (c < 3 ? RP_EPSILON0 : 1.0 / RP_MU0) * unit * unit *
                             plasma->units.cell_volume * rp_sum_of_squares(plasma, component);
    }
    energy[0] = energy[1] + energy[2];
    return append_row(plasma, diagnostic, RP_LENGTH(columns), columns, energy);
}

/* The kinetic energy in J, and the number of physical particles. */
static void sum_species(const rp_plasma *plasma, int species, double *energy, double *weight)
{
    const rp_mesh *mesh = plasma->mesh;
    const rp_kick kick = rp_output_kick(plasma);
    double *energies = rp_allocate(mesh->patch_count, sizeof *energies);
    double *weights = rp_allocate(mesh->patch_count, sizeof *weights);
    plasma->kernels->sum_energy(plasma->pic, species, &kick, energies, weights);
    *energy = plasma->config->species[species].mass * RP_LIGHT_SPEED * RP_LIGHT_SPEED *
              rp_sum_over_patches(plasma->run->comm, mesh, energies);
    *weight = rp_sum_over_patches(plasma->run->comm, mesh, weights);
    free(energies);
    free(weights);
}

rp_status rp_write_particle_energy(const rp_plasma *plasma, const rp_diagnostic_config *diagnostic)
{
    /* The total and each species; then the same again, as means. */
    const int half = 1 + plasma->config->species_count;
    double *energies = rp_allocate(2 * (int64_t)half, sizeof *energies);
    double *weights = rp_allocate(half, sizeof *weights);
    char **columns = rp_allocate(2 * (int64_t)half, sizeof *columns);
    for (int column = 1; column < half; column++) {
        sum_species(plasma, column - 1, &energies[column], &weights[column]);
        energies[0] += energies[column];
        weights[0] += weights[column];
    }
    for (int column = 0; column < half; column++) {
        const char *name = column ? plasma->config->species[column - 1].name : "total";
        energies[half + column] = weights[column] > 0.0 ? energies[column] / weights[column] : 0.0;
        columns[column] = rp_format("%s(J)", name);
        columns[half + column] = rp_format("%s_mean(J)", name);
    }
    const rp_status status = append_row(plasma, diagnostic, 2 * half, (const char *const *)columns, energies);
    for (int column = 0; column < 2 * half; column++)
        free(columns[column]);
    free(columns);
    free(weights);
    free(energies);
    return status;
}
