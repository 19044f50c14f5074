/* probes.c: FieldProbe, the fields and the Poynting flux at a set of points. */
#include "plasma/window/window.h"
#include "shared.h"

#include "rapidity/constants.h"
#include "rapidity/physics/pic/probe.h"
#include "rapidity/table.h"

#include <stdlib.h>
#include <string.h>

enum { QUANTITIES = 7, COLUMNS = 3 + QUANTITIES }; /* Ex .. Bz and S, after the position */

static int64_t point_count(const rp_table_state *table)
{
    return table->config->probe.counts[0] * table->config->probe.counts[1];
}

/* In m, and without the rounding to whole cells. */
static double window_travel(const rp_plasma_config *config, int64_t step)
{
    const rp_window_config *window = rp_window_of(config);
    const int64_t steps = rp_min(step + 1, window->end_step) - rp_max(window->first_step, 1);
    return window->velocity * config->dt * (double)rp_max(steps, 0);
}

/* Finds (x, y, z) in m. Returns whether that is in the domain; one that follows the window stays as it began.
 */
static bool find_point(const rp_plasma *plasma, const rp_probe_config *probe, int64_t number, int64_t step,
                       double position[3])
{

    rp_probe_point(probe, number, position);
    bool inside = true;
    for (int axis = 0; axis < plasma->level.mesh->grid.dims && axis < 3; axis++) {
        const bool follows = probe->follows_window && axis == plasma->config->motion.axis;
        const rp_grid *grid = follows ? &plasma->config->grid : &plasma->level.mesh->grid;
        double *x = &position[rp_component_along(grid->dims, axis)];
        const double length = grid->hi[axis] - grid->lo[axis];
        if (grid->periodic[axis] && (*x < grid->lo[axis] || *x >= grid->hi[axis]))
            *x -= length * floor((*x - grid->lo[axis]) / length);
        inside =
            inside && isfinite(*x) && (grid->periodic[axis] || (*x >= grid->lo[axis] && *x < grid->hi[axis]));
        if (follows)
            *x += window_travel(plasma->config, step);
    }
    return inside;
}

/* Returns the id of the patch. The window lags by up to a cell, so a point ahead of it takes its front face.
 */
static int64_t find_site(const rp_mesh *mesh, int order, const double position[3], rp_probe_site *site)
{
    const rp_grid *grid = &mesh->grid;
    int64_t bin[3] = {0, 0, 0};
    *site = (rp_probe_site){0};
    for (int axis = 0; axis < grid->dims && axis < 3; axis++) {
        const double cells =
            (position[rp_component_along(grid->dims, axis)] - grid->lo[axis]) / grid->spacing[axis];
        site->fractions[axis] = fmin(fmax(cells, 0.0), (double)grid->cells[axis]) + rp_bin_shift(order);
        bin[axis] = rp_normalise_fraction(&site->fractions[axis]);
        if (grid->periodic[axis])
            bin[axis] = rp_wrap(bin[axis], grid->cells[axis]);
    }
    rp_packed_particle place;
    rp_place_particle(&place, grid, bin);
    const int back = order / 2;
    site->start = rp_field_index(&mesh->layout, mesh->local_index[place.patch], place.bin[0] - back,
                                 place.bin[1] - back, place.bin[2] - back);
    return place.patch;
}

static void list_sites(const rp_plasma *plasma, rp_table_state *table, int64_t step)
{
    rp_local_sites *local = &table->sites;
    if (local->sites && !rp_grid_moves(plasma->config))
        return;
    local->sites = rp_reallocate(local->sites, point_count(table), sizeof *local->sites);
    local->numbers = rp_reallocate(local->numbers, point_count(table), sizeof *local->numbers);
    local->count = 0;
    const rp_mesh *mesh = plasma->level.mesh;
    for (int64_t number = 0; number < point_count(table); number++) {
        double position[3];
        if (find_point(plasma, &table->config->probe, number, step, position) &&
            mesh->owner[find_site(mesh, table->config->probe.order, position, &local->sites[local->count])] ==
                mesh->rank)
            local->numbers[local->count++] = number;
    }
    local->sites = rp_reallocate(local->sites, local->count, sizeof *local->sites);
    local->numbers = rp_reallocate(local->numbers, local->count, sizeof *local->numbers);
}

/* Adds `scale` times the quantities at this rank's sites to those of all points. */
static void add_samples(const rp_plasma *plasma, const rp_table_state *table, double scale, double *sums)
{
    const rp_local_sites *local = &table->sites;
    double *values = rp_interpolate_fields(plasma, table->config->probe.order, RP_GATHER_STAGGERED,
                                           local->count, local->sites);
    for (int64_t site = 0; site < local->count; site++) {
        double *fields = values + 6 * site, *sum = sums + QUANTITIES * local->numbers[site];
        for (int c = 0; c < 6; c++)
            sum[c] += scale * fields[c];
        const rp_vec3 flux =
            rp_cross((rp_vec3){fields[0], fields[1], fields[2]}, (rp_vec3){fields[3], fields[4], fields[5]});
        sum[6] += scale * sqrt(rp_dot(flux, flux)) / RP_MU0;
    }
    free(values);
}

/* A window carries points to other ranks. Each takes its sums along, so that they add up in one order on
 * any rank count; those of points outside the domain wait on rank 0. */
static void hand_over_integrals(const rp_plasma *plasma, rp_table_state *table, int64_t step)
{
    const rp_mesh *mesh = plasma->level.mesh;
    rp_comm_sum_reals(plasma->run->comm, table->integrals, QUANTITIES * point_count(table));
    for (int64_t number = 0, site = 0; number < point_count(table); number++) {
        double position[3];
        if (site < table->sites.count && table->sites.numbers[site] == number)
            site++;
        else if (mesh->rank != 0 || find_point(plasma, &table->config->probe, number, step, position))
            memset(table->integrals + QUANTITIES * number, 0, QUANTITIES * sizeof(double));
    }
}

int64_t rp_probe_integral_count(const rp_table_state *table)
{
    return QUANTITIES * point_count(table);
}

void rp_probe_resume(const rp_plasma *plasma, rp_table_state *table)
{
    list_sites(plasma, table, plasma->run->step);
    hand_over_integrals(plasma, table, plasma->run->step);
}

void rp_probe_integrate(const rp_plasma *plasma, rp_table_state *table, int64_t step)
{
    list_sites(plasma, table, step);
    if (rp_grid_moves(plasma->config))
        hand_over_integrals(plasma, table, step);
    add_samples(plasma, table, plasma->config->dt, table->integrals);
}

/* Of all points, on every rank. Release the result with free. */
static double *collect_quantities(const rp_plasma *plasma, rp_table_state *table)
{
    const int64_t count = QUANTITIES * point_count(table);
    double *quantities = rp_allocate(count, sizeof *quantities);
    if (table->integrals) {
        memcpy(quantities, table->integrals, (size_t)count * sizeof *quantities);
    } else {
        list_sites(plasma, table, plasma->run->step);
        add_samples(plasma, table, 1.0, quantities);
    }
    rp_comm_sum_reals(plasma->run->comm, quantities, count);
    return quantities;
}

#define COLUMN_NAMES(electric, magnetic, flux)                                                               \
    {                                                                                                        \
        "part_x_lev0-(m)", "part_y_lev0-(m)", "part_z_lev0-(m)", "part_Ex_lev0-" electric,                   \
            "part_Ey_lev0-" electric, "part_Ez_lev0-" electric, "part_Bx_lev0-" magnetic,                    \
            "part_By_lev0-" magnetic, "part_Bz_lev0-" magnetic, "part_S_lev0-" flux                          \
    }

rp_status rp_write_probe(const rp_plasma *plasma, rp_table_state *table)
{
    static const char *const names[2][COLUMNS] = {COLUMN_NAMES("(V/m)", "(T)", "(W/m^2)"),
                                                  COLUMN_NAMES("(V*s/m)", "(T*s)", "(W*s/m^2)")};
    rp_run *run = plasma->run;
    double *quantities = collect_quantities(plasma, table);
    if (rp_vet_values(plasma, table->config, quantities, QUANTITIES * point_count(table)) != RP_OK) {
        free(quantities);
        return run->error.status;
    }
    const int64_t points = run->comm->rank == 0 ? point_count(table) : 0;
    double *rows = rp_allocate(COLUMNS * points, sizeof *rows);
    int64_t row_count = 0;
    for (int64_t number = 0; number < points; number++) {
        double *row = rows + COLUMNS * row_count;
        memcpy(row + 3, quantities + QUANTITIES * number, QUANTITIES * sizeof *row);
        row_count += find_point(plasma, &table->config->probe, number, run->step, row);
    }
    free(quantities);
    const rp_diagnostic_config *diagnostic = table->diagnostic;
    const rp_table file = {diagnostic->path,
                           diagnostic->separator,
                           diagnostic->precision,
                           COLUMNS,
                           names[table->config->probe.integrates],
                           .has_bare_header = true};
    const rp_status status =
        rp_table_append(run->comm, &file, run->step, run->time, row_count, rows, &run->error);
    free(rows);
    return status;
}
