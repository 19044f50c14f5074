/* horizons.c: which apparent horizons are sought, and their files. A failed search only omits a row. */
#include "rapidity/constants.h"
#include "rapidity/table.h"
#include "surface.h"

#include <string.h>

enum { COMMON = RP_MAX_PUNCTURES, HORIZONS };

/* The common horizon is sought below this separation, in total masses. Holes at rest have one below 0.77, but
 * in the gauge of an evolution it appears at a wider separation. */
static const double widest_common = 2.5;

/* These are AHFinderDirect's column names, by which kuibit finds the columns. */
static const char header[] =
    RP_OWN_HEADER ": an apparent horizon\n"
                  "# column  1 = cctk_iteration\n# column  2 = cctk_time\n"
                  "# column  3 = centroid_x\n# column  4 = centroid_y\n# column  5 = centroid_z\n"
                  "# column  6 = min radius\n# column  7 = max radius\n# column  8 = mean radius\n"
                  "# column  9 = area\n# column 10 = m_irreducible\n# column 11 = areal radius\n"
                  "# column 12 = spin_x\n# column 13 = spin_y\n# column 14 = spin_z\n"
                  "# column 15 = mass\n# column 16 = dimensionless spin\n";

struct rp_horizons {
    rp_surface_grid grid;
    double *shapes; /* [horizon][mode] the last shape found, or zeros */
    double largest_masses[HORIZONS];
};

struct rp_horizons *rp_horizons_create(rp_pool *pool, int degree)
{
    struct rp_horizons *horizons = rp_allocate_in(pool, 1, sizeof *horizons);
    horizons->grid = rp_surface_grid_create(pool, degree);
    horizons->shapes = rp_allocate_in(pool, (int64_t)HORIZONS * horizons->grid.mode_count, sizeof(double));
    return horizons;
}

void rp_list_horizons(struct rp_horizons *horizons, rp_shared_item items[2])
{
    items[0] = (rp_shared_item){"shapes/horizons", horizons->shapes,
                                (int64_t)HORIZONS * horizons->grid.mode_count, .is_optional = true};
    items[1] = (rp_shared_item){"health/horizons", horizons->largest_masses, HORIZONS, .is_optional = true};
}

/* Searches from the last shape found and, if that fails, from a sphere that encloses the horizon. */
static bool search_for(const rp_spacetime *self, int horizon, rp_surface_search search, double radius,
                       rp_horizon *found)
{
    const rp_surface_grid *grid = &self->horizons->grid;
    search.shape = self->horizons->shapes + (int64_t)horizon * grid->mode_count;
    if (search.shape[0] > 0.0 && rp_find_surface(self, grid, &search, found))
        return true;
    rp_set_sphere(grid, radius, search.shape);
    if (rp_find_surface(self, grid, &search, found))
        return true;
    rp_set_sphere(grid, 0.0, search.shape);
    return false;
}

double rp_irreducible_mass(const rp_horizon *horizon)
{
    return sqrt(horizon->area / (16.0 * RP_PI));
}

double rp_christodoulou_mass(const rp_horizon *horizon)
{
    const double irreducible = rp_irreducible_mass(horizon);
    return hypot(irreducible, 0.5 * sqrt(rp_dot3(horizon->spin, horizon->spin)) / irreducible);
}

static rp_status write_row(const rp_spacetime *self, const rp_output *outputs, int horizon,
                           const rp_horizon *found)
{
    const double irreducible = rp_irreducible_mass(found), mass = rp_christodoulou_mass(found),
                 spin = sqrt(rp_dot3(found->spin, found->spin));
    const double row[] = {(double)self->run->step,
                          self->run->time,
                          found->centroid[0],
                          found->centroid[1],
                          found->centroid[2],
                          found->least_radius,
                          found->largest_radius,
                          found->mean_radius,
                          found->area,
                          irreducible,
                          2.0 * irreducible,
                          found->spin[0],
                          found->spin[1],
                          found->spin[2],
                          mass,
                          spin / (mass * mass)};
    rp_check_horizon(self, horizon == COMMON ? NULL : &self->config->data.punctures[horizon], found,
                     &self->horizons->largest_masses[horizon]);
    const rp_table table = {outputs[horizon].path, " ", 16, RP_LENGTH(row), .own_header = header};
    return rp_table_append(self->run->comm, &table, 0, 0.0, 1, row, &self->run->error);
}

rp_status rp_write_horizons(rp_spacetime *self, const rp_output *outputs)
{
    const rp_data_config *data = &self->config->data;
    const double *const places[] = {self->tracks.positions[0], self->tracks.positions[1]};
    const double separation = data->puncture_count == 2 ? rp_distance(places[0], places[1]) : INFINITY,
                 total = rp_total_mass(data);
    rp_horizon found;
    rp_complete_ghosts(self);
    rp_surface_search common = {.inside = {places[0], places[1]}};
    rp_centre_of_mass(data, &self->tracks, common.centre);
    if (separation < widest_common * total &&
        search_for(self, COMMON, common, total + 0.5 * separation, &found))
        return write_row(self, outputs, COMMON, &found);
    for (int i = 0;
         i < data->puncture_count && self->run->error.status == RP_OK && self->tracks.have_merged == 0.0;
         i++) {
        rp_surface_search own = {.outside = data->puncture_count == 2 ? self->tracks.positions[1 - i] : NULL};
        memcpy(own.centre, self->tracks.positions[i], sizeof own.centre);
        if (search_for(self, i, own, fmin(data->punctures[i].horizon_mass, 0.45 * separation), &found))
            write_row(self, outputs, i, &found);
    }
    return self->run->error.status;
}
