/* field_ahead.c: the check for an initial field that a moving window cannot take in.
 *
 * New cells get the deck's field of t = 0, which is right only if that is static. A slow window also needs a
 * front that can hold the field. The deck is refused, so each estimate errs towards a smaller error. */
#include "front.h"
#include "plasma/injection/injection.h"

enum { SAMPLES = 2048 };

/* The share of the field energy along the window's whole path that may be wrong. */
static const double tolerated_share = 0.02;
/* A field counts as changing if its squared curl exceeds this share of all squared derivatives. The share
 * is 1 for a wave, and 0 for a static field. */
static const double least_curl = 0.25;

typedef struct {
    double all, changing, drained; /* sums of squares, in (V/m)^2 */
} field_sums;

/* One of Ex .. Ez, c Bx .. c Bz, in V/m. */
static double field_at(const rp_plasma_config *config, int c, const double position[3])
{
    const rp_profile *profile = &config->initial[c];
    const double value = profile->function.length ? rp_evaluate(profile->function, position) : 0.0;
    return isfinite(value) ? value * (c < 3 ? 1.0 : RP_LIGHT_SPEED) : 0.0;
}

/* The squared change that the curl of E (`first` = 0) or of B (3) makes to the other field while light
 * travels the distance `way`. */
static double change_at(const rp_plasma_config *config, int first, const double position[3], double way)
{
    const rp_grid *grid = &config->grid;
    double slopes[3][3] = {{0.0}}, all = 0.0, curl = 0.0;
    for (int axis = 0; axis < grid->dims; axis++)
        for (int c = 0; c < 3; c++) {
            const int along = rp_component_along(grid->dims, axis);
            double low[3] = {position[0], position[1], position[2]}, high[3] = {low[0], low[1], low[2]};
            low[along] -= 0.5 * grid->spacing[axis];
            high[along] += 0.5 * grid->spacing[axis];
            slopes[c][along] =
                (field_at(config, first + c, high) - field_at(config, first + c, low)) / grid->spacing[axis];
            all += slopes[c][along] * slopes[c][along];
        }
    for (int c = 0; c < 3; c++)
        curl += pow(slopes[c][(c + 1) % 3] - slopes[(c + 1) % 3][c], 2.0);
    return curl > least_curl * all ? curl * way * way : 0.0;
}

/* Whether the plasma may have the current that keeps a B with a curl as it is. */
static bool injects_current(const rp_plasma_config *config)
{
    RP_EACH_SPECIES(species, config)
        RP_EACH_SOURCE(source, species)
            if (source->continuous && rp_has_profiles(source, RP_MEAN, 3))
                return true;
    return false;
}

/* Whether the front drains a component. An electric conductor holds a tangential B, a magnetic one a
 * tangential E, and a face without a condition both. */
static bool is_drained(const rp_plasma_config *config, int c)
{
    const rp_grid_motion *motion = &config->motion;
    const rp_face front = config->faces[config->motion.axis][motion->velocity > 0.0];
    return rp_waves_can_overtake(config) &&
           c % 3 != rp_component_along(config->grid.dims, config->motion.axis) && front != RP_FACE_NONE &&
           front != (c < 3 ? RP_FACE_PMC : RP_FACE_PEC);
}

/* `ahead` is the distance from the window's first front, and negative inside it. */
static void add_point(const rp_plasma_config *config, const double position[3], double ahead, double weight,
                      field_sums *found)
{
    const double way = ahead * RP_LIGHT_SPEED / fabs(config->motion.velocity);
    for (int first = 0; first < 6; first += 3) {
        double squares = 0.0;
        for (int c = first; c < first + 3; c++) {
            const double square = pow(field_at(config, c, position), 2.0);
            squares += square;
            found->drained += ahead > 0.0 && is_drained(config, c) ? weight * square : 0.0;
        }
        found->all += weight * squares;
        if (ahead > 0.0 && !(first == 3 && injects_current(config)))
            found->changing += weight * fmin(change_at(config, first, position, way), squares);
    }
}

/* Samples a stretch that starts `from` metres ahead of the window's first front. */
static void add_stretch(const rp_plasma_config *config, double from, double length, field_sums *found)
{
    const rp_grid *grid = &config->grid;
    const int axis = config->motion.axis, front = config->motion.velocity > 0.0;
    for (int number = 0; number < SAMPLES; number++) {
        double cells[3], position[3];
        for (int each = 0; each < 3; each++)
            cells[each] = (double)grid->cells[each] * rp_spread_evenly(each, number);
        const double ahead = from + length * rp_spread_evenly(axis, number);
        cells[axis] = (double)(front * grid->cells[axis]) + (front ? ahead : -ahead) / grid->spacing[axis];
        rp_grid_position(grid, cells, position);
        add_point(config, position, ahead, length, found);
    }
}

static const rp_key *key_of_field(const rp_plasma_config *config)
{
    static const rp_key keys[] = {{.name = "warpx.E_ext_grid_init_style"},
                                  {.name = "warpx.B_ext_grid_init_style"}};
    const rp_profile *e = config->initial;
    return &keys[!e[0].function.length && !e[1].function.length && !e[2].function.length];
}

void rp_report_field_ahead(const rp_plasma_config *config, rp_deck *deck)
{
    const rp_grid_motion *motion = &config->motion;
    const double start = (double)rp_max(motion->first_step - 1, 0) * config->dt;
    const double end = fmin(config->duration, ((double)motion->end_step - 1.0) * config->dt);
    const double way = fabs(motion->velocity) * (end - start);
    const double length = config->grid.hi[config->motion.axis] - config->grid.lo[config->motion.axis];
    if (!rp_is_electromagnetic(config) || !(way > 0.0 && isfinite(way)))
        return;
    field_sums found = {0};
    add_stretch(config, -length, length, &found);
    add_stretch(config, 0.0, way, &found);
    const bool changes = found.changing > tolerated_share * found.all;
    if (changes || found.drained > tolerated_share * found.all)
        rp_deck_hazard(
            deck, key_of_field(config), NULL,
            "%.0f%% of the initial field lies ahead of the moving window and %s. Keep the field inside "
            "the first window, emit it from an antenna, or give it as particles.%c_ext_particle_init_style.",
            100.0 * (changes ? found.changing : found.drained) / found.all,
            changes ? "is not static, but new cells would get it as it was at t = 0"
                    : "cannot last at the front of so slow a window",
            key_of_field(config)->name[sizeof "warpx." - 1]);
}
