/* finite.c: the search for values that are infinite or not a number. The device reduces each patch, and only
 * a patch that fails comes to the host, to find the place. */
#include "balance.h"

#include <stdlib.h>

/* Not far beyond this value in SI units, the sums of squares in energies and fluxes overflow. */
static const double largest_value = 1e140;

static bool is_valid(double value)
{
    return fabs(value) <= largest_value;
}

static void report(const rp_plasma *plasma, const char *quantity, double value, const double position[3])
{
    rp_fail(
        &plasma->run->error, RP_FAILED,
        "step %lld: %s at (x, y, z) = (%g, %g, %g) m is %s. Check the deck's functions there, and that the "
        "step resolves the plasma frequency.",
        (long long)plasma->run->step, quantity, position[0], position[1], position[2],
        isnan(value)   ? "not a number"
        : isinf(value) ? "infinite"
                       : "about to overflow");
}

static void find_point(const rp_plasma *plasma, const char *name, rp_component component, double unit,
                       int patch)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const int64_t start = patch * mesh->layout.patch_stride;
    const int64_t length = mesh->layout.patch_stride + RP_FIELD_MARGIN / 2; /* the origin is offset */
    RP_SCOPED double *values = rp_allocate(length, sizeof *values);
    plasma->run->device->download(plasma->run->device, values, component.values + start,
                                  (size_t)length * sizeof *values);
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    RP_EACH_POINT(point, box) {
        const double value =
            unit * values[rp_field_index(&mesh->layout, 0, (int)(point[0] - box.lo[0]),
                                         (int)(point[1] - box.lo[1]), (int)(point[2] - box.lo[2]))];
        if (is_valid(value) || plasma->run->error.status != RP_OK)
            continue;
        double cells[3], position[3];
        for (int axis = 0; axis < 3; axis++)
            cells[axis] = (double)point[axis] + 0.5 * (component.staggered >> axis & 1U);
        rp_grid_position(&mesh->grid, cells, position);
        report(plasma, name, value, position);
    }
}

/* A cheap proof that all values are valid. Its sum takes six components, so fewer are repeated. */
static bool has_small_squares(const rp_plasma *plasma, double *field, int count, const double *units)
{
    rp_cell_reduction squares = {.kind = RP_CELLS_SQUARES, .cells = rp_unbounded_box()};
    for (int c = 0; c < 6; c++) {
        squares.components[c].values = rp_component_of(plasma, field, c % count);
        squares.units[c] = units[c % count];
    }
    rp_exact_sum sum = {0};
    rp_add_cell_sum(plasma, &squares, 1.0, &sum);
    return rp_exact_sum_value(&sum) < 0.5 * largest_value * largest_value;
}

/* Searches up to six components, which are staggered as Ex .. Bz are, also beyond the domain. */
static void search_field(const rp_plasma *plasma, double *field, int count, const char *const *names,
                         const double *units)
{
    if (has_small_squares(plasma, field, count, units))
        return;
    const rp_mesh *mesh = plasma->level.mesh;
    rp_cell_reduction peaks = {.kind = RP_CELLS_PEAKS, .cells = rp_unbounded_box()};
    for (int c = 0; c < count; c++) {
        peaks.components[c] =
            (rp_component){rp_component_of(plasma, field, c), 7}; /* so it is not averaged */
        peaks.units[c] = units[c];
    }
    const int64_t terms = rp_cell_terms(peaks.kind).count;
    RP_SCOPED double *results = rp_allocate(mesh->patch_count * terms, sizeof *results);
    plasma->kernels->reduce_cells(plasma->level.pic, &peaks, results);
    for (int c = 0; c < count; c++)
        for (int patch = 0; patch < mesh->patch_count && plasma->run->error.status == RP_OK; patch++)
            if (!is_valid(results[patch * terms + c + c / 3]))
                find_point(
                    plasma, names[c],
                    (rp_component){peaks.components[c].values, rp_yee_symmetry(&mesh->grid, c).staggered},
                    units[c], patch);
}

static void find_particle(const rp_plasma *plasma, int species, const rp_kick *kick, int patch)
{
    static const char *const names[] = {"ux", "uy", "uz", "weight"};
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_particle_buffer particles = {.size = rp_packed_size(plasma->model.attribute_count)};
    plasma->kernels->copy_out(plasma->level.pic, species, kick, NULL, patch, patch + 1, &particles);
    const rp_box box = rp_patch_box(grid, plasma->level.mesh->patches[patch]);
    for (int64_t i = 0; i < particles.count && plasma->run->error.status == RP_OK; i++) {
        const rp_packed_particle *particle = rp_particle_at(&particles, i);
        const double *attributes = rp_attributes_of(particle);
        for (int a = RP_MOMENTUM; a <= RP_WEIGHT; a++) {
            if (is_valid(attributes[a]))
                continue;
            const int64_t bin[3] = {box.lo[0] + particle->bin[0], box.lo[1] + particle->bin[1],
                                    box.lo[2] + particle->bin[2]};
            double position[3];
            rp_particle_position(grid, plasma->model.order, bin, &attributes[RP_FRACTION], position);
            RP_SCOPED char *quantity =
                rp_format("the %s of a particle of '%s'", names[a], plasma->config->species[species].name);
            report(plasma, quantity, attributes[a], position);
        }
    }
    free(particles.data);
}

/* Positions need no search: a step stops the run at the first that is not finite. */
static void search_particles(const rp_plasma *plasma, int species, const rp_kick *kick)
{
    const rp_particle_reduction totals = {.kind = RP_PARTICLES_TOTALS, .rest_energy = 1.0};
    const int terms = rp_particle_terms(totals.kind).count;
    const int64_t count = (int64_t)plasma->level.mesh->patch_count * terms;
    RP_SCOPED double *results = rp_allocate(count, sizeof *results);
    plasma->kernels->reduce_particles(plasma->level.pic, species, kick, &totals, results);
    for (int64_t i = 0; i < count && plasma->run->error.status == RP_OK; i++)
        if (!isfinite(results[i]))
            find_particle(plasma, species, kick, (int)(i / terms));
}

static void search_grid(const rp_plasma *plasma, bool has_cached_sums)
{
    static const char *const currents[] = {"jx", "jy", "jz"};
    static const char *const fields[] = {"Ex", "Ey", "Ez", "Bx", "By", "Bz"};
    const double unit = plasma->units.current;
    if (plasma->level.current)
        search_field(plasma, plasma->level.current, 3, currents, (double[]){unit, unit, unit});
    if (!has_cached_sums || !rp_cached_fields_are_below(plasma, largest_value))
        search_field(plasma, plasma->level.fields, 6, fields, plasma->units.field);
}

/* The current comes first and the particles last, so that a cause is reported before its effects. */
static rp_status search(const rp_plasma *plasma, const rp_kick *kick, bool has_cached_sums)
{
    search_grid(plasma, has_cached_sums);
    for (int species = 0; species < plasma->config->species_count; species++)
        if (!has_cached_sums || !rp_cached_species_is_finite(plasma, species))
            search_particles(plasma, species, kick);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}

rp_status rp_check_finite(const rp_plasma *plasma, rp_kick kick)
{
    return search(plasma, &kick, false);
}

rp_status rp_check_fields_finite(const rp_plasma *plasma)
{
    search_grid(plasma, false);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}

rp_status rp_plasma_check_finite(void *simulation)
{
    rp_cache_energy_sums(simulation);
    return search(simulation, &(rp_kick){0}, true);
}

rp_status rp_check_species_finite(const rp_plasma *plasma, int species, rp_kick kick)
{
    search_particles(plasma, species, &kick);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}
