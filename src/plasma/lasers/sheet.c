/* sheet.c: where an antenna's particles start. The lattice is WarpX's, down to the rounding of its extent. */
#include "antennas.h"

#include <string.h>

/* The largest spacing along a unit vector that skips no cell. */
static double spacing_along(const rp_grid *grid, const double unit[3])
{
    double spacing = INFINITY;
    for (int axis = 0; axis < grid->dims; axis++)
        spacing = fmin(spacing, grid->spacing[axis] / fabs(unit[rp_component_along(grid->dims, axis)]));
    return spacing;
}

/* The least and the greatest X or Y in a box of positions along the grid axes. */
static void project_box(const rp_sheet *sheet, int side, const double lo[3], const double hi[3],
                        double extent[2])
{
    extent[0] = extent[1] = 0.0;
    for (int axis = 0; axis < sheet->grid->dims; axis++) {
        const int c = rp_component_along(sheet->grid->dims, axis);
        const double unit = sheet->laser->across[side][c], origin = sheet->laser->position[c];
        extent[0] += fmin(unit * (lo[axis] - origin), unit * (hi[axis] - origin));
        extent[1] += fmax(unit * (lo[axis] - origin), unit * (hi[axis] - origin));
    }
}

rp_sheet rp_sheet_of(const rp_laser_config *laser, const rp_grid *grid)
{
    rp_sheet sheet = {laser, grid, {1.0, 1.0}, {.hi = {1, 1, 1}}};
    double lo[3] = {0.0, 0.0, 0.0}, hi[3] = {0.0, 0.0, 0.0};
    for (int axis = 0; axis < grid->dims; axis++) {
        lo[axis] = isinf(laser->lo[axis]) ? grid->lo[axis] : laser->lo[axis];
        hi[axis] = isinf(laser->hi[axis]) ? grid->hi[axis] : laser->hi[axis];
    }
    for (int side = 0; side < 2 && side < grid->dims - 1; side++) {
        const double spacing = sheet.spacing[side] = spacing_along(grid, laser->across[side]);
        double bounds[2], domain[2];
        project_box(&sheet, side, lo, hi, bounds);
        project_box(&sheet, side, grid->lo, grid->hi, domain);
        const double least = floor(domain[0] / spacing), most = ceil(domain[1] / spacing);
        sheet.sites.lo[side] = (int64_t)fmin(fmax(trunc(bounds[0] / spacing), least), most);
        sheet.sites.hi[side] = (int64_t)fmin(fmax(trunc(bounds[1] / spacing), least), most) + 1;
    }
    return sheet;
}

bool rp_sheet_position(const rp_sheet *sheet, const int64_t site[3], double position[3])
{
    const rp_laser_config *laser = sheet->laser;
    const rp_grid *grid = sheet->grid;
    bool inside = true;
    position[0] = position[1] = position[2] = 0.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        position[c] = laser->position[c];
        for (int side = 0; side < 2; side++)
            position[c] += sheet->spacing[side] * ((double)site[side] + 0.5) * laser->across[side][c];
        inside = inside && position[c] > fmax(laser->lo[axis], grid->lo[axis]) &&
                 position[c] < fmin(laser->hi[axis], grid->hi[axis]);
    }
    return inside;
}

/* Returns false if rounding puts the position beyond a wall. */
static bool find_bin(const rp_grid *grid, int order, const double position[3], int64_t bin[3],
                     double fraction[3])
{
    bool inside = true;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double offset = position[rp_component_along(grid->dims, axis)] - grid->lo[axis];
        fraction[axis] = offset / grid->spacing[axis] + rp_bin_shift(order);
        bin[axis] = rp_normalise_fraction(&fraction[axis]);
        inside = inside && rp_keep_in_domain(grid, order, axis, &bin[axis], fraction[axis]);
    }
    return inside;
}

static void append_particle(rp_particle_buffer *particles, const rp_packed_particle *head, int dims,
                            const double fraction[3], uint64_t id, double weight)
{
    rp_packed_particle *particle = rp_buffer_extend(particles, 1);
    memset(particle, 0, particles->size);
    *particle = *head;
    double *attributes = rp_attributes_of(particle);
    attributes[RP_WEIGHT] = weight;
    rp_set_id(particle, id);
    memcpy(&attributes[RP_FRACTION], fraction, (size_t)dims * sizeof *fraction);
}

void rp_sheet_particles(const rp_plasma *plasma, const rp_laser_config *placed, int laser,
                        rp_particle_buffer *particles)
{
    const rp_plasma_config *config = plasma->config;
    const rp_mesh *mesh = plasma->level.mesh;
    const rp_sheet sheet = rp_sheet_of(placed, &mesh->grid);
    const double weight =
        RP_EPSILON0 * sheet.laser->peak_field / RP_ANTENNA_SPEED * sheet.spacing[0] * sheet.spacing[1];
    rp_packed_particle head = {.species = placed->species};
    /* The ids of the deck's species lack the top bit. */
    uint64_t id = UINT64_C(1) << 63 | (uint64_t)laser << 48;
    RP_EACH_POINT(site, sheet.sites) {
        int64_t bin[3] = {0, 0, 0};
        double position[3], fraction[3];
        id += 2;
        if (!rp_sheet_position(&sheet, site, position) ||
            !find_bin(&mesh->grid, config->order, position, bin, fraction))
            continue;
        rp_place_particle(&head, &mesh->grid, bin);
        if (mesh->owner[head.patch] == mesh->rank) {
            append_particle(particles, &head, mesh->grid.dims, fraction, id, weight);
            append_particle(particles, &head, mesh->grid.dims, fraction, id + 1, -weight);
        }
    }
}
