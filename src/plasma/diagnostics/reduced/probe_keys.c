/* probe_keys.c: the keys of FieldProbe, and the points that they describe. */
#include "keys.h"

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
                .help = "From the centre of the plane, which is a square, to its corners."},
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
const rp_key_table rp_probe_keys = RP_OUTPUT_KEY_TABLE("Field probes", keys);

enum { POINT, LINE, PLANE };

/* Components along an axis that the run lacks are 0. */
static void read_vector(rp_deck *deck, const char *table, int dims, int first_key, double vector[3])
{
    vector[0] = vector[1] = vector[2] = 0.0;
    for (int axis = 0; axis < dims; axis++) {
        const int c = rp_component_along(dims, axis);
        vector[c] = rp_deck_real(deck, &keys[first_key + c], table);
    }
}

static void read_line(rp_deck *deck, const char *table, int dims, rp_probe_config *probe)
{
    double end[3];
    read_vector(deck, table, dims, END, end);
    probe->counts[0] = rp_max(2, rp_deck_integer(deck, &keys[RESOLUTION], table));
    for (int c = 0; c < 3; c++)
        probe->steps[0][c] = (end[c] - probe->first[c]) / (double)(probe->counts[0] - 1);
}

/* `first` holds the centre on entry. As in WarpX, `up` is taken as it is, so the plane is a square with the
 * given normal only if the two are perpendicular. */
static void span_plane(const double side[3], const double up[3], double radius, rp_probe_config *probe)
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

static void read_plane(rp_deck *deck, const char *table, int dims, rp_probe_config *probe)
{
    double normal[3] = {0.0, 1.0, 0.0}, up[3], side[3];
    if (dims == 3)
        read_vector(deck, table, dims, NORMAL, normal);
    read_vector(deck, table, dims, UP, up);
    const double radius = rp_deck_real(deck, &keys[RADIUS], table);
    const int64_t resolution = rp_max(2, rp_deck_integer(deck, &keys[RESOLUTION], table));
    if (resolution * resolution > MOST_POINTS) {
        rp_deck_refuse(deck, &keys[RESOLUTION], table, "may be at most %g for a plane", sqrt(MOST_POINTS));
        return;
    }
    const bool have_lengths = rp_normalise(normal) && rp_normalise(up);
    rp_cross_of(normal, up, side);
    if (!have_lengths || rp_length_of(side) < 1e-9) {
        rp_deck_refuse(deck, &keys[GEOMETRY], table,
                       "target_normal and target_up span no plane: one is zero, or they are parallel. Their "
                       "defaults are (0, 1, 0) and (0, 0, 1), so give all three components");
        return;
    }
    probe->counts[0] = probe->counts[1] = resolution;
    span_plane(side, up, radius, probe);
}

static bool has_point_in_domain(const rp_probe_config *probe, const rp_plasma_config *config)
{
    const rp_grid *grid = &config->grid;
    const int passing_axis = config->motion.shifts && !probe->follows_window ? config->motion.axis : -1;
    bool inside = false;
    for (int64_t number = 0; number < probe->counts[0] * probe->counts[1] && !inside; number++) {
        double position[3];
        rp_probe_point(probe, number, position);
        inside = true;
        for (int axis = 0; axis < grid->dims && axis < 3; axis++) {
            const double x = position[rp_component_along(grid->dims, axis)];
            inside = inside && (grid->periodic[axis] || axis == passing_axis ||
                                (x >= grid->lo[axis] && x < grid->hi[axis]));
        }
    }
    return inside;
}

void rp_read_probe(rp_deck *deck, const char *table, rp_plasma_config *config, rp_probe_config *probe)
{
    const int dims = config->grid.dims, geometry = rp_read_choice(deck, &keys[GEOMETRY], table);
    probe->counts[0] = probe->counts[1] = 1;
    probe->order = (int)rp_deck_integer(deck, &keys[ORDER], table);
    probe->integrates = rp_deck_switch(deck, &keys[INTEGRATE], table);
    probe->follows_window = config->motion.shifts && rp_deck_switch(deck, &keys[FOLLOW], table);
    config->probe_order = (int)rp_max(config->probe_order, probe->order);
    if (dims == 0 || geometry < 0)
        return;
    read_vector(deck, table, dims, START, probe->first);
    if (geometry == LINE)
        read_line(deck, table, dims, probe);
    else if (geometry == PLANE && dims == 1)
        rp_deck_refuse(deck, &keys[GEOMETRY], table, "a plane needs 2 or 3 dimensions; use Point or Line");
    else if (geometry == PLANE)
        read_plane(deck, table, dims, probe);
    if (rp_deck_error_count(deck) == 0 && !has_point_in_domain(probe, config))
        rp_deck_note(deck, "no point of the probe %s is in the domain, so its table will have no rows.",
                     table);
}
