/* poynting_flux.c: FieldPoyntingFlux, the power that leaves through each face, and its integral over time.
 * The faces are those on the low side of each axis, and then those on the high side. */
#include "plasma/health/health.h"
#include "reduced.h"

#include <string.h>

static int64_t face_count(const rp_reduced *self)
{
    return 2 * (int64_t)self->config->grid.dims;
}

/* The power in W along an axis, through a plane of nodes. */
static double power_through(const rp_plasma *plasma, int axis, int64_t node)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_cell_reduction reduction =
        rp_poynting_flux(plasma, rp_total_fields(plasma), rp_whole_domain(grid).cells, axis, node);
    double sum[RP_MAX_TERMS];
    rp_reduce_cells(plasma, &reduction, sum);
    return sum[0] / RP_MU0 * plasma->units.cell_volume / grid->spacing[axis];
}

/* Sets the state, which is the outward power of each face. */
static void measure(rp_reduced *self)
{
    const rp_grid *grid = &self->config->grid;
    double *power = self->state;
    for (int axis = 0; axis < grid->dims; axis++) {
        power[axis] = -power_through(self->plasma, axis, 0);
        power[grid->dims + axis] =
            grid->periodic[axis] ? -power[axis] : power_through(self->plasma, axis, grid->cells[axis]);
    }
}

static void integrate(rp_reduced *self, int64_t step)
{
    (void)step;
    const double *power = self->state;
    measure(self);
    for (int face = 0; face < face_count(self); face++)
        self->integrals[face] += self->config->dt * power[face];
}

static void add_faces(rp_reduced *self, const char *quantity, const char *unit)
{
    const int dims = self->config->grid.dims;
    for (int face = 0; face < 2 * dims; face++)
        rp_add_column(self, "%s_%s_%c(%s)", quantity, face < dims ? "lo" : "hi",
                      rp_axis_name(dims, face % dims), unit);
}

static void columns(rp_reduced *self)
{
    add_faces(self, "outward_power", "W");
    add_faces(self, "integrated_energy_loss", "J");
}

static void row(rp_reduced *self, double *values)
{
    memcpy(values, self->state, (size_t)face_count(self) * sizeof *values);
    memcpy(values + face_count(self), self->integrals, (size_t)face_count(self) * sizeof *values);
}

static void note(const rp_reduced *self, rp_deck *deck)
{
    rp_note_difference(deck, self->config->grid.dims == 2,
                       "%s averages By across the z faces, as in 1D and 3D", self->name);
}

const rp_reduced_type rp_poynting_flux_type = {.columns = columns,
                                               .row = row,
                                               .note = note,
                                               .integral_count = face_count,
                                               .integrate = integrate,
                                               .checkpoint_group = "fluxes",
                                               .state_size = 6 * sizeof(double),
                                               .resume = measure};
