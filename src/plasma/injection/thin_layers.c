/* thin_layers.c: the search for features of a density that are thinner than a cell.
 *
 * No sampling finds every one. So the search also looks at the bounds and at each number in the density's
 * formula, since that is where a deck puts a foil. Places are in cells of the source's lattice. */
#include "sources.h"

enum {
    POINTS = 1 << 14,       /* spread over a region */
    LINE_SAMPLES = 1 << 15, /* at most */
    SAMPLES_PER_CELL = 64,  /* at most */
    MOST_NUMBERS = 256,     /* that are taken from a formula */
    CELLS_AHEAD = 1 << 12,  /* of a window, whatever the length of the run, which a restart may change */
    INTEGRAL_SAMPLES = 512,
    FOIL_REACH = 128,      /* sites to either side, over which a tilted foil is followed */
    NARROWEST_FOIL = 8,    /* cells */
    MOST_TILTED_FOILS = 8, /* that are followed */
};

/* A layer is refused if a lattice misses its charge by more, or if its random particles are fewer. */
static const double largest_error = 0.02, fewest_particles = 100.0;
/* A tilted foil hits and misses the sites by turns, so a part of it may be further off than the whole. */
static const double largest_tilted_error = 0.1;

typedef struct {
    const rp_source *source;
    double lo[3], hi[3]; /* within the domain and the bounds, but without end ahead of a window */
    int tilted_foils;    /* that have been followed */
    rp_thin_features found;
} search;

/* Where a line along a grid axis crosses a layer, which ends where the density falls to `level`. */
typedef struct {
    int axis;
    double centre[3], thickness, level;
} crossing;

static void locate(const rp_source *source, const double place[3], double position[3])
{
    rp_grid_position(&source->run_config->grid, place, position);
    position[2] *= source->config->stretch;
}

/* The density at the coordinate `along`, on the line through `place` along an axis. */
static double density_on(const rp_source *source, const double place[3], int axis, double along)
{
    double moved[3] = {place[0], place[1], place[2]}, position[3];
    moved[axis] = along;
    locate(source, moved, position);
    if (!rp_is_within_bounds(source->config, position))
        return 0.0;
    const double density = rp_profile_at(source, RP_DENSITY, position);
    return density >= source->config->density_min ? fmin(density, source->config->density_max) : 0.0;
}

static void check_probes(search *state, const double place[3])
{
    const int64_t cell[3] = {(int64_t)floor(place[0]), (int64_t)floor(place[1]), (int64_t)floor(place[2])};
    state->found.escapes_probes = state->found.escapes_probes || !rp_tries_cell(state->source, cell);
}

/* Where the density falls to `level`, within a cell of the place in that direction. */
static double find_edge(const rp_source *source, const double place[3], int axis, double direction,
                        double level)
{
    double inside = place[axis], outside = inside + direction;
    for (int halving = 0; halving < 40; halving++) {
        const double middle = 0.5 * (inside + outside);
        *(density_on(source, place, axis, middle) >= level ? &inside : &outside) = middle;
    }
    return inside;
}

/* The centre of the layer that the line through the place crosses there. */
static double find_centre(const rp_source *source, const double place[3], int axis, double level)
{
    return 0.5 * (find_edge(source, place, axis, -1.0, level) + find_edge(source, place, axis, 1.0, level));
}

/* Whether the layer goes on at right angles to its axis, which a tilted or a curved one does not. */
static bool extends_across(const rp_source *source, const crossing *layer)
{
    const rp_grid *grid = &source->run_config->grid;
    const int axis = layer->axis;
    for (int other = 0; other < 3; other++)
        for (int side = -1; side <= 1 && other != axis && grid->cells[other] > 2; side += 2) {
            double place[3] = {layer->centre[0], layer->centre[1], layer->centre[2]};
            place[other] += side;
            if (density_on(source, place, axis, place[axis]) < layer->level ||
                fabs(find_centre(source, place, axis, layer->level) - place[axis]) > 1e-6)
                return false;
        }
    return true;
}

/* In thicknesses from a layer's centre: its edges, and the ends of its tails. */
static const double layer_ends[4] = {-2.0, -0.5, 0.5, 2.0};

static double density_beside(const rp_source *source, const crossing *layer, double thicknesses)
{
    return density_on(source, layer->centre, layer->axis,
                      layer->centre[layer->axis] + thicknesses * layer->thickness);
}

static double surroundings(const rp_source *source, const crossing *layer)
{
    return fmax(density_beside(source, layer, layer_ends[0]), density_beside(source, layer, layer_ends[3]));
}

/* The integral along the line of what the layer has above its surroundings. */
static double true_content(const rp_source *source, const crossing *layer)
{
    const double base = surroundings(source, layer);
    double sum = 0.0;
    for (int part = 0; part < 3; part++) {
        const double step = (layer_ends[part + 1] - layer_ends[part]) / INTEGRAL_SAMPLES;
        for (int i = 0; i < INTEGRAL_SAMPLES; i++)
            sum +=
                step * fmax(density_beside(source, layer, layer_ends[part] + (i + 0.5) * step) - base, 0.0);
    }
    return sum * layer->thickness;
}

/* The same integral, as the sites of the lattice load it. */
static double loaded_content(const rp_source *source, const crossing *layer)
{
    const int axis = layer->axis;
    const double sites = fmin((double)source->config->per_cell[axis], INTEGRAL_SAMPLES / layer->thickness);
    const double first = ceil((layer->centre[axis] + layer_ends[0] * layer->thickness) * sites - 0.5) + 0.5;
    const double end = (layer->centre[axis] + layer_ends[3] * layer->thickness) * sites;
    const double base = surroundings(source, layer);
    double sum = 0.0;
    for (int i = 0; i < (int)ceil(end - first); i++)
        sum += fmax(density_on(source, layer->centre, axis, (first + i) / sites) - base, 0.0);
    return sum / sites;
}

static double loaded_share(const rp_source *source, const crossing *layer)
{
    const double content = true_content(source, layer);
    return content > 0.0 ? loaded_content(source, layer) / content : 1.0;
}

/* How many cells the layer's centre moves for each cell along the other axis. Steep slopes come out wrong,
 * but the search meets such a foil along that other axis. */
static double find_slope(const rp_source *source, const crossing *layer, int other)
{
    const double step = 0.25 * layer->thickness;
    double place[3] = {layer->centre[0], layer->centre[1], layer->centre[2]};
    place[other] += step;
    return (find_centre(source, place, layer->axis, layer->level) - layer->centre[layer->axis]) / step;
}

/* Whether both of the layer's edges are where a plane foil would have them. */
static bool is_on_foil(const search *state, const crossing *layer)
{
    for (int axis = 0; axis < state->source->run_config->grid.dims; axis++)
        if (layer->centre[axis] < state->lo[axis] || layer->centre[axis] >= state->hi[axis])
            return false;
    for (int side = -1; side <= 1; side += 2)
        if (density_beside(state->source, layer, 0.49 * side) < layer->level ||
            density_beside(state->source, layer, 0.51 * side) >= layer->level)
            return false;
    return true;
}

/* Follows the layer's plane over the lines of sites nearby, and gives their mean share of its charge. Returns
 * false if the layer is curved, or too small for a foil. */
static bool follow_tilted_foil(const search *state, const crossing *layer, double *share)
{
    const rp_source *source = state->source;
    const rp_grid *grid = &source->run_config->grid;
    const int others[2] = {(layer->axis + 1) % 3, (layer->axis + 2) % 3};
    double slope[2] = {0.0, 0.0}, sites[2] = {1.0, 1.0}, fewest_lines = 1.0, lines = 0.0, loaded = 0.0;
    int reach[2] = {0, 0};
    for (int k = 0; k < 2; k++)
        if (others[k] < grid->dims) {
            slope[k] = find_slope(source, layer, others[k]);
            sites[k] = source->config->type->is_random ? 1.0 : (double)source->config->per_cell[others[k]];
            reach[k] = FOIL_REACH;
            fewest_lines *= sites[k] * fmin(NARROWEST_FOIL, (double)grid->cells[others[k]]);
        }
    for (int i = -reach[0]; i <= reach[0]; i++)
        for (int j = -reach[1]; j <= reach[1]; j++) {
            crossing here = *layer;
            for (int k = 0; k < 2; k++) {
                const double from = layer->centre[others[k]];
                here.centre[others[k]] = (floor(from * sites[k]) + (k ? j : i) + 0.5) / sites[k];
                here.centre[layer->axis] += slope[k] * (here.centre[others[k]] - from);
            }
            if (is_on_foil(state, &here)) {
                lines++;
                loaded += loaded_content(source, &here);
            }
        }
    const double content = true_content(source, layer);
    *share = lines * content > 0.0 ? loaded / (lines * content) : 1.0;
    return lines >= fewest_lines;
}

static double random_particles(const search *state, int axis, double thickness)
{
    const rp_grid *grid = &state->source->run_config->grid;
    double count = thickness * (double)rp_particles_per_cell(state->source->config);
    for (int other = 0; other < grid->dims; other++)
        count *=
            other == axis ? 1.0 : fmin(ceil(state->hi[other] - state->lo[other]), (double)grid->cells[other]);
    return count;
}

/* Keeps the layer as the search's result if its sites would miss its charge. */
static void judge(search *state, const crossing *layer)
{
    const rp_source *source = state->source;
    const bool is_tilted = !extends_across(source, layer);
    double loaded = 1.0;
    if (is_tilted && (source->config->squeezed_axes != 0 || state->tilted_foils++ >= MOST_TILTED_FOILS ||
                      !follow_tilted_foil(state, layer, &loaded)))
        return;
    const bool is_random = source->config->type->is_random;
    if (is_random)
        loaded = random_particles(state, layer->axis, layer->thickness);
    else if (!is_tilted)
        loaded = loaded_share(source, layer);
    if (is_random ? loaded >= fewest_particles
                  : fabs(loaded - 1.0) <= (is_tilted ? largest_tilted_error : largest_error))
        return;
    double position[3];
    locate(source, layer->centre, position);
    const int component = rp_component_along(source->run_config->grid.dims, layer->axis);
    state->found = (rp_thin_features){state->found.escapes_probes, is_tilted,        layer->axis,
                                      position[component],         layer->thickness, loaded};
}

/* Looks for a layer whose peak is near the place. */
static void examine(search *state, const double place[3], int axis)
{
    const rp_source *source = state->source;
    const double level = 0.5 * density_on(source, place, axis, place[axis]);
    if (!(level > 0.0) || state->found.thickness > 0.0 ||
        density_on(source, place, axis, place[axis] - 1.0) >= level ||
        density_on(source, place, axis, place[axis] + 1.0) >= level)
        return;
    check_probes(state, place);
    const double lo = find_edge(source, place, axis, -1.0, level),
                 hi = find_edge(source, place, axis, 1.0, level);
    if (hi - lo > 1.0 - 1e-6 || hi - lo < RP_THINNEST_SLIVER)
        return;
    crossing layer = {axis, {place[0], place[1], place[2]}, hi - lo, level};
    layer.centre[axis] = 0.5 * (lo + hi);
    judge(state, &layer);
}

static void examine_around(search *state, double place[3], int axis, double position)
{
    const double centre =
        rp_on_lattice(&state->source->run_config->grid, state->source->config, axis, position);
    for (int side = -1; side <= 1; side++) {
        place[axis] = centre + 1e-7 * side;
        if (place[axis] > state->lo[axis] && place[axis] < state->hi[axis] && fabs(centre) < 0x1p30)
            examine(state, place, axis);
    }
}

static void examine_numbers(search *state, double place[3], int axis)
{
    const rp_source_spec *config = state->source->config;
    const rp_expression formula = config->profiles[RP_DENSITY].function;
    examine_around(state, place, axis,
                   config->lo[rp_component_along(state->source->run_config->grid.dims, axis)]);
    for (int i = 0, taken = 0; i < formula.length && taken < MOST_NUMBERS; i++)
        if (formula.code[i].source == RP_FROM_VALUE) {
            examine_around(state, place, axis, formula.code[i].value);
            examine_around(state, place, axis, -formula.code[i].value);
            taken++;
        }
}

static void scan_line(search *state, double place[3], int axis, double lo, double hi)
{
    const int samples = (int)fmin(ceil((hi - lo) * SAMPLES_PER_CELL), LINE_SAMPLES);
    const double step = (hi - lo) / samples;
    double before = 0.0, here = density_on(state->source, place, axis, lo + 0.5 * step);
    for (int i = 0; i < samples; i++) {
        const double after = density_on(state->source, place, axis, lo + (i + 1.5) * step);
        place[axis] = lo + (i + 0.5) * step;
        if (here > before && here >= after)
            examine(state, place, axis);
        before = here;
        here = after;
    }
}

/* Lines along each axis find layers, and points find wires and drops. */
static void search_region(search *state, const double lo[3], const double hi[3])
{
    const rp_source_spec *config = state->source->config;
    const int dims = state->source->run_config->grid.dims;
    if (!(lo[0] < hi[0] && lo[1] < hi[1] && lo[2] < hi[2]))
        return;
    for (int number = 0; number < POINTS; number++) {
        double place[3];
        for (int axis = 0; axis < 3; axis++)
            place[axis] = lo[axis] + rp_spread_evenly(axis, number) * (hi[axis] - lo[axis]);
        if (!state->found.escapes_probes && density_on(state->source, place, 0, place[0]) > 0.0)
            check_probes(state, place);
        for (int axis = 0; axis < dims && number < (dims > 1 ? 3 : 1); axis++) {
            if (config->squeezed_axes >> axis & 1U)
                continue;
            double line[3] = {place[0], place[1], place[2]};
            examine_numbers(state, line, axis);
            scan_line(state, line, axis, lo[axis], hi[axis]);
        }
    }
}

rp_thin_features rp_find_thin_features(const rp_plasma_config *config, int species, int index)
{
    const rp_grid *grid = &config->grid;
    rp_error unused = {0};
    const rp_source source = {config, &config->species[species].sources[index], species, .error = &unused};
    search state = {&source, .hi = {1.0, 1.0, 1.0}};
    double lo[3] = {0.0, 0.0, 0.0}, hi[3] = {1.0, 1.0, 1.0};
    for (int axis = 0; axis < grid->dims; axis++) {
        rp_find_extent(config, source.config, axis, &state.lo[axis], &state.hi[axis]);
        lo[axis] = fmax(state.lo[axis], 0.0);
        hi[axis] = fmin(state.hi[axis], (double)grid->cells[axis]);
    }
    search_region(&state, lo, hi);
    const int axis = config->motion.axis;
    if (source.config->continuous) {
        const bool rises = !config->motion.rear;
        const double start =
            rises ? fmax(state.lo[axis], (double)grid->cells[axis]) : fmin(state.hi[axis], 0.0);
        lo[axis] = rises ? start : fmax(state.lo[axis], start - CELLS_AHEAD);
        hi[axis] = rises ? fmin(state.hi[axis], start + CELLS_AHEAD) : start;
        if (fabs(start) < 0x1p30)
            search_region(&state, lo, hi);
    }
    return state.found;
}

void rp_find_extent(const rp_plasma_config *config, const rp_source_spec *source, int axis, double *lo,
                    double *hi)
{
    const rp_grid *grid = &config->grid;
    const int c = rp_component_along(grid->dims, axis);
    const bool goes_on = source->continuous && axis == config->motion.axis, rises = !config->motion.rear;
    *lo = fmax(rp_on_lattice(grid, source, axis, source->lo[c]), goes_on && !rises ? -INFINITY : 0.0);
    *hi = fmin(rp_on_lattice(grid, source, axis, source->hi[c]),
               goes_on && rises ? INFINITY : (double)grid->cells[axis]);
}
