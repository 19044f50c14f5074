/* loading.c: the initial particles. Each is a function of its id, and ids number the places in the cells of
 * the whole grid, so any rank can make any particle and no two ranks need to talk. */
#include "plasma.h"

#include "rapidity/random.h"

#include <stdlib.h>
#include <string.h>

enum { DRAW_POSITION, DRAW_MOMENTUM };

/* Beyond it the pushers' fourth powers overflow. */
static const double largest_momentum = 1e75;

typedef struct {
    int64_t key;   /* the number of its bin in the whole grid */
    int64_t index; /* in the deck's lists */
} listed_particle;

typedef struct {
    uint64_t first_id;
    listed_particle *listed; /* those in the domain, by key */
    int64_t listed_count;
} species_loader;

typedef struct {
    const rp_plasma *plasma;
    species_loader *species;
} loader;

typedef struct {
    int64_t bin[3];
    double fraction[3];
} grid_place;

static int64_t particles_per_cell(const rp_source_config *source)
{
    return source->per_cell[0] * source->per_cell[1] * source->per_cell[2];
}

static bool fills_cells(const rp_source_config *source)
{
    return source->loading == RP_LOAD_LATTICE || source->loading == RP_LOAD_RANDOM;
}

static double value_at(const rp_profile *profile, const double position[3])
{
    return profile->function.length ? rp_evaluate(profile->function, position) : profile->constant;
}

static bool is_within_bounds(const rp_source_config *source, const double position[3])
{
    for (int c = 0; c < 3; c++)
        if (!(position[c] >= source->lo[c] && position[c] < source->hi[c]))
            return false;
    return true;
}

static void position_in_cell(const rp_grid *grid, const int64_t cell[3], const double offset[3],
                             double position[3])
{
    const double cells[3] = {(double)cell[0] + offset[0], (double)cell[1] + offset[1],
                             (double)cell[2] + offset[2]};
    rp_grid_position(grid, cells, position);
}

/* Where the deck sets no bound, the high face of a periodic axis is one. */
static bool is_on_default_bound(const rp_grid *grid, const rp_source_config *source, const int64_t cell[3],
                                const double offset[3])
{
    for (int axis = 0; axis < grid->dims; axis++)
        if (grid->periodic[axis] && cell[axis] + 1 == grid->cells[axis] && offset[axis] == 1.0 &&
            isinf(source->hi[rp_component_along(grid->dims, axis)]))
            return true;
    return false;
}

/* WarpX fills a cell only if there is plasma at its centre, a corner, or the middle of an edge or face.
 * A density that is not a number counts, so that it is reported. */
static bool cell_has_plasma(const rp_grid *grid, const rp_source_config *source, const int64_t cell[3])
{
    static const double steps[3] = {0.5, 0.0, 1.0};
    static const int probes[3] = {3, 9, 27};
    for (int probe = 0; probe < probes[grid->dims - 1]; probe++) {
        const double offset[3] = {steps[probe % 3], steps[probe / 3 % 3], steps[probe / 9]};
        double position[3];
        position_in_cell(grid, cell, offset, position);
        if (is_within_bounds(source, position) && !is_on_default_bound(grid, source, cell, offset) &&
            !(value_at(&source->density, position) <= 0.0))
            return true;
    }
    return false;
}

/* Drops the cells that lie wholly outside the source's bounds or the domain. Cell -1 of a periodic axis
 * stands for the last, so a range that starts there is left as it is. */
static rp_box clip_cells(const rp_grid *grid, const rp_source_config *source, rp_box cells)
{
    for (int axis = 0; axis < grid->dims; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        const double count = (double)grid->cells[axis];
        const double lo = floor((source->lo[c] - grid->lo[axis]) / grid->spacing[axis] - 1e-6);
        const double hi = ceil((source->hi[c] - grid->lo[axis]) / grid->spacing[axis] + 1e-6);
        if (cells.lo[axis] < 0 && grid->periodic[axis] && hi >= count)
            continue;
        cells.lo[axis] = rp_max(cells.lo[axis], (int64_t)fmin(fmax(lo, 0.0), count));
        cells.hi[axis] = rp_min(cells.hi[axis], (int64_t)fmin(fmax(hi, 0.0), count));
    }
    return cells;
}

static void refuse_value(const loader *state, const rp_profile *profile, double value,
                         const double position[3])
{
#pragma omp critical(rp_loading_error)
    rp_fail(&state->plasma->run->error, RP_BAD_INPUT,
            "%s: it leads to the value %g for the particle at (x, y, z) = (%g, %g, %g) m", profile->key,
            value, position[0], position[1], position[2]);
}

/* Returns its attributes, of which the momentum and weight are left to the caller. */
static double *append_particle(const rp_grid *grid, int species, const grid_place *place, uint64_t id,
                               rp_records *records)
{
    rp_record *record = rp_records_extend(records, 1);
    memset(record, 0, records->size);
    record->species = species;
    rp_record_place(record, grid, place->bin);
    double *attributes = rp_record_attributes(record);
    memcpy(&attributes[RP_ID], &id, sizeof id);
    for (int axis = 0; axis < grid->dims; axis++)
        attributes[RP_FRACTION + axis] = place->fraction[axis];
    return attributes;
}

static void make_plasma_particle(const loader *state, int species, const grid_place *place, uint64_t id,
                                 const double position[3], rp_records *records)
{
    const rp_plasma_config *config = state->plasma->config;
    const rp_source_config *source = &config->species[species].source;
    if (!is_within_bounds(source, position))
        return;
    const double density = value_at(&source->density, position);
    if (density < source->density_min)
        return;
    double *attributes = append_particle(&config->grid, species, place, id, records);
    attributes[RP_WEIGHT] = (density > source->density_max ? source->density_max : density) *
                            state->plasma->units.cell_volume / (double)particles_per_cell(source);
    if (!isfinite(attributes[RP_WEIGHT]))
        refuse_value(state, &source->density, attributes[RP_WEIGHT], position);
    const bool is_warm = source->spread[0] != 0.0 || source->spread[1] != 0.0 || source->spread[2] != 0.0;
    const rp_draws normal = is_warm ? rp_normal(config->seed, id, DRAW_MOMENTUM) : (rp_draws){{0}};
    for (int c = 0; c < 3; c++) {
        const double u = value_at(&source->momentum[c], position) + source->spread[c] * normal.value[c];
        if (!(fabs(u) <= largest_momentum))
            refuse_value(state, &source->momentum[c], u, position);
        attributes[RP_MOMENTUM + c] = u;
    }
}

/* With an even order a cell lies across two bins along each axis: only particles in `bins` are made. */
static void fill_cell(const loader *state, int species, const rp_box *bins, const int64_t near_cell[3],
                      rp_records *records)
{
    const rp_plasma_config *config = state->plasma->config;
    const rp_grid *grid = &config->grid;
    const rp_source_config *source = &config->species[species].source;
    int64_t cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = near_cell[axis] < 0 ? grid->cells[axis] - 1 : near_cell[axis];
    if (!cell_has_plasma(grid, source, cell))
        return;
    const int64_t cell_number = cell[0] + grid->cells[0] * (cell[1] + grid->cells[1] * cell[2]);
    uint64_t next_id =
        state->species[species].first_id + (uint64_t)(cell_number * particles_per_cell(source));
    const rp_box sites = {.hi = {source->per_cell[0], source->per_cell[1], source->per_cell[2]}};
    RP_EACH_POINT(site, sites) {
        const uint64_t id = next_id++;
        const bool is_random = source->loading == RP_LOAD_RANDOM;
        rp_draws offset = is_random ? rp_uniform(config->seed, id, DRAW_POSITION) : (rp_draws){{0}};
        grid_place place = {{0}, {0}};
        bool is_ours = true;
        for (int axis = 0; axis < grid->dims; axis++) {
            if (!is_random)
                offset.value[axis] = ((double)site[axis] + 0.5) / (double)source->per_cell[axis];
            place.fraction[axis] = offset.value[axis] + rp_bin_shift(config->order);
            place.bin[axis] = near_cell[axis] + rp_normalise_fraction(&place.fraction[axis]);
            is_ours = is_ours && place.bin[axis] >= bins->lo[axis] && place.bin[axis] < bins->hi[axis];
        }
        if (is_ours) {
            double position[3];
            position_in_cell(grid, cell, offset.value, position);
            make_plasma_particle(state, species, &place, id, position, records);
        }
    }
}

/* Returns false for a particle outside the domain. */
static bool locate_listed(const rp_plasma_config *config, const rp_source_config *source, int64_t index,
                          grid_place *place)
{
    const rp_grid *grid = &config->grid;
    *place = (grid_place){{0}, {0}};
    for (int axis = 0; axis < grid->dims; axis++) {
        const double position = source->position[rp_component_along(grid->dims, axis)][index];
        if (!(position >= grid->lo[axis] && position < grid->hi[axis]))
            return false;
        /* Rounding must not carry a particle that is just inside onto the high face. */
        const double cells = fmin((position - grid->lo[axis]) / grid->spacing[axis],
                                  nextafter((double)grid->cells[axis], 0.0));
        place->fraction[axis] = cells - floor(cells) + rp_bin_shift(config->order);
        if (place->fraction[axis] >= 1.0 + rp_bin_shift(config->order))
            place->fraction[axis] = nextafter(place->fraction[axis], 0.0);
        place->bin[axis] = (int64_t)cells + rp_normalise_fraction(&place->fraction[axis]);
        rp_keep_in_domain(grid, config->order, axis, &place->bin[axis], place->fraction[axis]);
    }
    return true;
}

static int64_t key_of_bin(const rp_grid *grid, const int64_t bin[3])
{
    return bin[0] + rp_grid_points(grid, 0) * (bin[1] + rp_grid_points(grid, 1) * bin[2]);
}

static int compare_listed(const void *left, const void *right)
{
    const listed_particle *a = left, *b = right;
    const int64_t difference = a->key != b->key ? a->key - b->key : a->index - b->index;
    return (difference > 0) - (difference < 0);
}

static void index_list(const rp_plasma_config *config, const rp_source_config *source,
                       species_loader *species)
{
    species->listed = rp_allocate(source->listed, sizeof *species->listed);
    grid_place place;
    for (int64_t index = 0; index < source->listed; index++)
        if (locate_listed(config, source, index, &place))
            species->listed[species->listed_count++] =
                (listed_particle){key_of_bin(&config->grid, place.bin), index};
    qsort(species->listed, (size_t)species->listed_count, sizeof *species->listed, compare_listed);
}

static int64_t first_listed_from(const species_loader *species, int64_t key)
{
    int64_t low = 0;
    for (int64_t high = species->listed_count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (species->listed[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void make_listed(const loader *state, int species, const rp_box *bins, rp_records *records)
{
    const rp_plasma_config *config = state->plasma->config;
    const rp_source_config *source = &config->species[species].source;
    const species_loader *list = &state->species[species];
    const rp_grid *grid = &config->grid;
    const rp_box inside = rp_box_intersection(
        *bins, (rp_box){.hi = {rp_grid_points(grid, 0), rp_grid_points(grid, 1), rp_grid_points(grid, 2)}});
    rp_box row_starts = inside;
    row_starts.hi[0] = rp_min(inside.lo[0] + 1, inside.hi[0]);
    RP_EACH_POINT(start, row_starts) {
        const int64_t key = key_of_bin(&config->grid, start);
        const int64_t end = first_listed_from(list, key + inside.hi[0] - inside.lo[0]);
        for (int64_t i = first_listed_from(list, key); i < end; i++) {
            const int64_t index = list->listed[i].index;
            grid_place place;
            locate_listed(config, source, index, &place);
            double *attributes =
                append_particle(&config->grid, species, &place, list->first_id + index, records);
            attributes[RP_WEIGHT] = source->weight[index];
            for (int c = 0; c < 3; c++)
                attributes[RP_MOMENTUM + c] = source->u[c][index];
        }
    }
}

static void make_particles(void *context, int species, const rp_box *bins, rp_records *records)
{
    const loader *state = context;
    const rp_plasma_config *config = state->plasma->config;
    if (species >= config->species_count) /* an antenna */
        return;
    const rp_source_config *source = &config->species[species].source;
    if (source->loading == RP_LOAD_LIST)
        make_listed(state, species, bins, records);
    if (!fills_cells(source))
        return;
    rp_box cells = *bins;
    for (int axis = 0; axis < config->grid.dims; axis++)
        cells.lo[axis] = rp_cell_of_bin(config->order, cells.lo[axis], 0.0);
    cells = clip_cells(&config->grid, source, cells);
    RP_EACH_POINT(cell, cells)
        fill_cell(state, species, bins, cell, records);
}

rp_status rp_load_particles(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const int64_t cells = config->grid.cells[0] * config->grid.cells[1] * config->grid.cells[2];
    loader state = {plasma, rp_allocate(config->species_count, sizeof(species_loader))};
    int64_t next_id = 1;
    for (int species = 0; species < config->species_count; species++) {
        const rp_source_config *source = &config->species[species].source;
        int64_t ids = source->listed;
        state.species[species].first_id = (uint64_t)next_id;
        if ((fills_cells(source) && __builtin_mul_overflow(cells, particles_per_cell(source), &ids)) ||
            __builtin_add_overflow(next_id, ids, &next_id))
            rp_fail(&plasma->run->error, RP_BAD_INPUT, "%s: there are too many particles for 64-bit ids",
                    source->count_key);
        if (source->loading == RP_LOAD_LIST)
            index_list(config, source, &state.species[species]);
    }
    if (plasma->run->error.status == RP_OK)
        plasma->kernels->load(plasma->pic, make_particles, &state);
    for (int species = 0; species < config->species_count; species++)
        free(state.species[species].listed);
    free(state.species);
    return rp_comm_agree(plasma->run->comm, &plasma->run->error);
}

static double estimate_in_patch(const rp_grid *grid, const rp_source_config *source, int64_t patch)
{
    const rp_box cells = clip_cells(grid, source, rp_patch_box(grid, patch));
    double filled = 0.0;
    RP_EACH_POINT(cell, cells) {
        double centre[3];
        position_in_cell(grid, cell, (double[]){0.5, 0.5, 0.5}, centre);
        filled +=
            is_within_bounds(source, centre) && value_at(&source->density, centre) >= source->density_min;
    }
    return filled * (double)particles_per_cell(source);
}

double *rp_estimate_particles(const rp_plasma_config *config, const rp_comm *comm, int species)
{
    const rp_source_config *source = &config->species[species].source;
    const int64_t patches = rp_patch_count(&config->grid);
    double *counts = rp_allocate(patches, sizeof *counts);
    if (fills_cells(source)) {
#pragma omp parallel for schedule(dynamic)
        for (int64_t patch = comm->rank; patch < patches; patch += comm->size)
            counts[patch] = estimate_in_patch(&config->grid, source, patch);
        rp_comm_sum_reals(comm, counts, patches);
    }
    for (int64_t index = 0; source->loading == RP_LOAD_LIST && index < source->listed; index++) {
        grid_place place;
        rp_record record;
        if (locate_listed(config, source, index, &place)) {
            rp_record_place(&record, &config->grid, place.bin);
            counts[record.patch] += 1.0;
        }
    }
    return counts;
}
