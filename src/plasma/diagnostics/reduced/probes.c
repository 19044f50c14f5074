/* probes.c: FieldProbe, the fields and the Poynting flux at a set of points. */
#include "reduced.h"

#include "rapidity/physics/pic/probe.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 1 << 22 };

/* clang-format off */
#define VECTOR_KEYS(before, after, unit, x, y, z, text) \
    {"<reduced>." before "x" after, RP_KEY_REAL, unit, x, .help = text ": x."}, \
    {"<reduced>." before "y" after, RP_KEY_REAL, unit, y, .help = text ": y."}, \
    {"<reduced>." before "z" after, RP_KEY_REAL, unit, z, .help = text ": z."}
/* clang-format on */

enum { GEOMETRY, START, END = START + 3, NORMAL = END + 3, UP = NORMAL + 3, RADIUS = UP + 3 };
enum { RESOLUTION = RADIUS + 1, ORDER, INTEGRATE, FOLLOW };
static const rp_key keys[] = {
    [GEOMETRY] = {"<reduced>.probe_geometry", RP_KEY_CHOICE, .default_value = "Point",
                  .choices = "Point Line Plane", .help = "Where the fields are sampled."},
    [START] =
        VECTOR_KEYS("", "_probe", "m", "0", "0", NULL, "The point, the line's start or the plane's centre"),
    [END] = VECTOR_KEYS("", "1_probe", "m", "0", "0", NULL, "The line's end"),
    [NORMAL] = VECTOR_KEYS("target_normal_", "", NULL, "0", "1", "0", "The plane's normal, in 3D"),
    [UP] = VECTOR_KEYS("target_up_", "", NULL, "0", "0", "1", "The direction of one of the plane's edges"),
    [RADIUS] = {"<reduced>.detector_radius", RP_KEY_REAL, "m", .range = RP_POSITIVE,
                .help = "The distance from the centre of the square plane to its corners."},
    [RESOLUTION] = {"<reduced>.resolution", RP_KEY_INTEGER, .range = RP_BETWEEN(2, MOST_POINTS),
                    .help = "The points along the line, or along each edge of the plane."},
    [ORDER] = {"<reduced>.interp_order", RP_KEY_INTEGER, .default_value = "1",
               .range = RP_BETWEEN(0, RP_MAX_ORDER),
               .help = "The order of the B-spline that interpolates; 0 takes the nearest value."},
    [INTEGRATE] = {"<reduced>.integrate", RP_KEY_SWITCH, .default_value = "0",
                   .help = "Write the sums over all steps so far, times the time step."},
    [FOLLOW] = {"<reduced>.do_moving_window_FP", RP_KEY_SWITCH, .default_value = "0",
                .help = "The points move with the moving window."},
};

enum { POINT, LINE, PLANE };

/* Point number i * counts[1] + j starts at first + i * steps[0] + j * steps[1], in (x, y, z). */
typedef struct {
    int64_t counts[2];
    double first[3], steps[2][3];
    int order;
    bool integrates, follows_window;
} probe_settings;

static void initial_position(const probe_settings *probe, int64_t number, double position[3])
{
    const int64_t i = number / probe->counts[1], j = number % probe->counts[1];
    for (int c = 0; c < 3; c++) {
        /* As in WarpX, the products are rounded first. That decides whether a point on a face is inside. */
        const volatile double along = probe->steps[0][c] * (double)i, up = probe->steps[1][c] * (double)j;
        position[c] = probe->first[c] + along + up;
    }
}

/* Components along an axis that the run lacks are 0. */
static void read_vector(rp_deck *deck, const char *prefix, int dims, int first_key, double vector[3])
{
    vector[0] = vector[1] = vector[2] = 0.0;
    for (int axis = 0; axis < dims; axis++) {
        const int c = rp_component_along(dims, axis);
        vector[c] = rp_deck_real(deck, &keys[first_key + c], prefix);
    }
}

static void read_line(rp_deck *deck, const char *prefix, int dims, probe_settings *probe)
{
    double end[3];
    read_vector(deck, prefix, dims, END, end);
    probe->counts[0] = rp_max(2, rp_deck_integer(deck, &keys[RESOLUTION], prefix));
    for (int c = 0; c < 3; c++)
        probe->steps[0][c] = (end[c] - probe->first[c]) / (double)(probe->counts[0] - 1);
}

/* `first` holds the centre on entry. As in WarpX, `up` is taken as it is, so the plane is a square with the
 * given normal only if the two are perpendicular. */
static void span_plane(const double side[3], const double up[3], double radius, probe_settings *probe)
{
    double diagonal[3] = {side[0] - up[0], side[1] - up[1], side[2] - up[2]};
    rp_normalise(diagonal);
    const double intervals = (double)(probe->counts[0] - 1);
    for (int c = 0; c < 3; c++) {
        const double half_diagonal = radius * diagonal[c], edge = sqrt(2.0) * radius * up[c];
        probe->first[c] -= half_diagonal + edge;
        probe->steps[0][c] = (2.0 * half_diagonal + edge) / intervals;
        probe->steps[1][c] = edge / intervals;
    }
}

static void read_plane(rp_deck *deck, const char *prefix, int dims, probe_settings *probe)
{
    double normal[3] = {0.0, 1.0, 0.0}, up[3], side[3];
    if (dims == 3)
        read_vector(deck, prefix, dims, NORMAL, normal);
    read_vector(deck, prefix, dims, UP, up);
    const double radius = rp_deck_real(deck, &keys[RADIUS], prefix);
    const int64_t resolution = rp_max(2, rp_deck_integer(deck, &keys[RESOLUTION], prefix));
    if (resolution * resolution > MOST_POINTS) {
        rp_deck_refuse(deck, &keys[RESOLUTION], prefix, "may be at most %g for a plane", sqrt(MOST_POINTS));
        return;
    }
    const bool have_lengths = rp_normalise(normal) && rp_normalise(up);
    rp_cross_of(normal, up, side);
    if (!have_lengths || rp_length_of(side) < 1e-9) {
        rp_deck_refuse(deck, &keys[GEOMETRY], prefix,
                       "target_normal and target_up span no plane: one is zero, or they are parallel. Their "
                       "defaults are (0, 1, 0) and (0, 0, 1), so give all three components");
        return;
    }
    probe->counts[0] = probe->counts[1] = resolution;
    span_plane(side, up, radius, probe);
}

static bool has_point_in_domain(const probe_settings *probe, const rp_plasma_config *config)
{
    const rp_grid *grid = &config->grid;
    const int passing_axis = config->motion.shifts && !probe->follows_window ? config->motion.axis : -1;
    bool inside = false;
    for (int64_t number = 0; number < probe->counts[0] * probe->counts[1] && !inside; number++) {
        double position[3];
        initial_position(probe, number, position);
        inside = true;
        for (int axis = 0; axis < grid->dims && axis < 3; axis++) {
            const double x = position[rp_component_along(grid->dims, axis)];
            inside = inside && (grid->periodic[axis] || axis == passing_axis ||
                                (x >= grid->lo[axis] && x < grid->hi[axis]));
        }
    }
    return inside;
}

static void configure(rp_reduced *self, rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    probe_settings *probe = self->settings;
    const char *prefix = self->name;
    const int dims = config->grid.dims, geometry = rp_read_choice(deck, &keys[GEOMETRY], prefix);
    probe->counts[0] = probe->counts[1] = 1;
    probe->order = (int)rp_deck_integer(deck, &keys[ORDER], prefix);
    probe->integrates = rp_deck_switch(deck, &keys[INTEGRATE], prefix);
    probe->follows_window = config->motion.shifts && rp_deck_switch(deck, &keys[FOLLOW], prefix);
    config->output_order = (int)rp_max(config->output_order, probe->order);
    if (dims == 0 || geometry < 0)
        return;
    read_vector(deck, prefix, dims, START, probe->first);
    if (geometry == LINE)
        read_line(deck, prefix, dims, probe);
    else if (geometry == PLANE && dims == 1)
        rp_deck_refuse(deck, &keys[GEOMETRY], prefix, "a plane needs 2 or 3 dimensions; use Point or Line");
    else if (geometry == PLANE)
        read_plane(deck, prefix, dims, probe);
    if (rp_deck_error_count(deck) == 0 && !has_point_in_domain(probe, config))
        rp_deck_note(deck, "no point of the probe %s is in the domain, so its table will have no rows.",
                     prefix);
}

enum { QUANTITIES = 7, COLUMNS = 3 + QUANTITIES }; /* Ex .. Bz and |S|, after the position */

/* The state lists the points that lie on this rank. For their integrals, all other ranks hold zeros. */
typedef struct {
    rp_probe_site *sites;
    int64_t *numbers; /* of their points */
    int64_t count;
} local_points;

static const probe_settings *probe_of(const rp_reduced *self)
{
    return self->settings;
}

static int64_t point_count(const rp_reduced *self)
{
    return probe_of(self)->counts[0] * probe_of(self)->counts[1];
}

/* The distance in m that the window has moved by the end of a step, not rounded to whole cells. */
static double window_travel(const rp_plasma_config *config, int64_t step)
{
    const rp_grid_motion *motion = &config->motion;
    const int64_t steps = rp_min(step + 1, motion->end_step) - rp_max(motion->first_step, 1);
    return motion->velocity * config->dt * (double)rp_max(steps, 0);
}

/* Finds (x, y, z) in m, and returns whether that is in the domain. A point that follows the window stays
 * inside or outside, as it began. */
static bool find_point(const rp_plasma *plasma, const probe_settings *probe, int64_t number, int64_t step,
                       double position[3])
{
    initial_position(probe, number, position);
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

/* Returns the id of the site's patch. The grid lags behind the window by up to a cell, so a point ahead of
 * it takes the values on its front face. */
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

static void list_sites(rp_reduced *self, int64_t step)
{
    local_points *local = self->state;
    if (local->sites && !rp_grid_moves(self->config))
        return;
    local->sites = rp_reallocate(local->sites, point_count(self), sizeof *local->sites);
    local->numbers = rp_reallocate(local->numbers, point_count(self), sizeof *local->numbers);
    local->count = 0;
    const rp_mesh *mesh = self->plasma->level.mesh;
    for (int64_t number = 0; number < point_count(self); number++) {
        double position[3];
        if (find_point(self->plasma, probe_of(self), number, step, position) &&
            mesh->owner[find_site(mesh, probe_of(self)->order, position, &local->sites[local->count])] ==
                mesh->rank)
            local->numbers[local->count++] = number;
    }
    local->sites = rp_reallocate(local->sites, local->count, sizeof *local->sites);
    local->numbers = rp_reallocate(local->numbers, local->count, sizeof *local->numbers);
}

/* Adds `scale` times the quantities at this rank's sites to those of all points. */
static void add_samples(const rp_reduced *self, double scale, double *sums)
{
    const local_points *local = self->state;
    RP_SCOPED double *values = rp_interpolate_fields(self->plasma, probe_of(self)->order, RP_GATHER_STAGGERED,
                                                     local->count, local->sites);
    for (int64_t site = 0; site < local->count; site++) {
        double *fields = values + 6 * site, *sum = sums + QUANTITIES * local->numbers[site];
        for (int c = 0; c < 6; c++)
            sum[c] += scale * fields[c];
        const rp_vec3 flux =
            rp_cross((rp_vec3){fields[0], fields[1], fields[2]}, (rp_vec3){fields[3], fields[4], fields[5]});
        sum[6] += scale * sqrt(rp_dot(flux, flux)) / RP_MU0;
    }
}

/* A moving grid carries points to other ranks. Each takes its integrals along, so that they add up in one
 * order on any rank count. Those of points outside the domain wait on rank 0. */
static void hand_over_integrals(rp_reduced *self, int64_t step)
{
    const local_points *local = self->state;
    rp_comm_sum_reals(self->plasma->run->comm, self->integrals, QUANTITIES * point_count(self));
    for (int64_t number = 0, site = 0; number < point_count(self); number++) {
        double position[3];
        if (site < local->count && local->numbers[site] == number)
            site++;
        else if (self->plasma->run->comm->rank != 0 ||
                 find_point(self->plasma, probe_of(self), number, step, position))
            memset(self->integrals + QUANTITIES * number, 0, QUANTITIES * sizeof(double));
    }
}

static int64_t integral_count(const rp_reduced *self)
{
    return probe_of(self)->integrates ? QUANTITIES * point_count(self) : 0;
}

static void resume(rp_reduced *self)
{
    list_sites(self, self->plasma->run->step);
    hand_over_integrals(self, self->plasma->run->step);
}

static void integrate(rp_reduced *self, int64_t step)
{
    list_sites(self, step);
    if (rp_grid_moves(self->config))
        hand_over_integrals(self, step);
    add_samples(self, self->config->dt, self->integrals);
}

/* The quantities of all points, on every rank. Release the result with free. */
static double *collect_quantities(rp_reduced *self)
{
    const int64_t count = QUANTITIES * point_count(self);
    double *quantities = rp_allocate(count, sizeof *quantities);
    if (self->integrals) {
        memcpy(quantities, self->integrals, (size_t)count * sizeof *quantities);
    } else {
        list_sites(self, self->plasma->run->step);
        add_samples(self, 1.0, quantities);
    }
    rp_comm_sum_reals(self->plasma->run->comm, quantities, count);
    return quantities;
}

static void columns(rp_reduced *self)
{
    const char *per_time = probe_of(self)->integrates ? "*s" : "";
    for (int c = 0; c < 3; c++)
        rp_add_column(self, "part_%c_lev0-(m)", "xyz"[c]);
    for (int c = 0; c < 3; c++)
        rp_add_column(self, "part_E%c_lev0-(V%s/m)", "xyz"[c], per_time);
    for (int c = 0; c < 3; c++)
        rp_add_column(self, "part_B%c_lev0-(T%s)", "xyz"[c], per_time);
    rp_add_column(self, "part_S_lev0-(W%s/m^2)", per_time);
}

/* Writes a row for each point that is in the domain. */
static rp_status write_rows(rp_reduced *self)
{
    const rp_run *run = self->plasma->run;
    RP_SCOPED double *quantities = collect_quantities(self);
    rp_status status = rp_check_results(self, quantities, QUANTITIES * point_count(self));
    const int64_t points = run->comm->rank == 0 ? point_count(self) : 0;
    RP_SCOPED double *rows = rp_allocate(COLUMNS * points, sizeof *rows);
    int64_t row_count = 0;
    for (int64_t number = 0; number < points; number++) {
        double *row = rows + COLUMNS * row_count;
        memcpy(row + 3, quantities + QUANTITIES * number, QUANTITIES * sizeof *row);
        if (find_point(self->plasma, probe_of(self), number, run->step, row))
            row_count++;
    }
    if (status == RP_OK)
        status = rp_append_rows(self, row_count, rows, true);
    return status;
}

static void destroy(rp_reduced *self)
{
    const local_points *local = self->state;
    free(local->sites);
    free(local->numbers);
}

/* Each row also has the step and the time. */
static rp_memory_need memory(const rp_reduced *self, const rp_memory_inputs *run, rp_memory_tally *tally)
{
    (void)run;
    const double points = (double)point_count(self);
    rp_add_lasting(tally, rp_on_host(points * (sizeof(rp_probe_site) + sizeof(int64_t))));
    return rp_add_needs(
        rp_row_need(self, (2 + COLUMNS) * points),
        (rp_memory_need){.on_gpu = points * (sizeof(rp_probe_site) + QUANTITIES * sizeof(double))});
}

static double bytes_per_write(const rp_reduced *self, double bytes_per_row)
{
    return (double)point_count(self) * bytes_per_row;
}

static void note(const rp_reduced *self, rp_deck *deck)
{
    const rp_plasma_config *config = self->config;
    const probe_settings *probe = self->settings;
    bool starts_outside = false;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        const double first = probe->first[rp_component_along(config->grid.dims, axis)];
        starts_outside = starts_outside || first < config->grid.lo[axis] || first >= config->grid.hi[axis];
    }
    const bool has_initial_field = rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3);
    rp_note_present_fields(self, deck);
    rp_note_difference(deck, probe->order == 0, "%s has the nearest values, and not zeros", self->name);
    rp_note_difference(deck, probe->follows_window, "%s moves with the window in every step", self->name);
    rp_note_difference(deck, starts_outside, "%s has rows for its points inside, though the first is outside",
                       self->name);
    rp_note_difference(deck, has_initial_field && rp_has_face(config, RP_FACE_PML),
                       "%s finds no initial field within a PML", self->name);
}

const rp_reduced_type rp_field_probe_type = {.keys = RP_OUTPUT_KEY_TABLE("Field probes", keys),
                                             .settings_size = sizeof(probe_settings),
                                             .configure = configure,
                                             .columns = columns,
                                             .note = note,
                                             .integral_count = integral_count,
                                             .integrate = integrate,
                                             .checkpoint_group = "probes",
                                             .integrals_add_up = true,
                                             .state_size = sizeof(local_points),
                                             .resume = resume,
                                             .destroy = destroy,
                                             .memory = memory,
                                             .write = write_rows,
                                             .bytes_per_write = bytes_per_write};
