/* grid.c: the domain, its symmetries and its levels, derived from the holes or given by WarpX's keys. */
#include "../boxes.h"
#include "../merger.h"
#include "setup.h"

enum {
    SPACING,
    OUTER_RADIUS,
    BOX_RADIUS,
    WAVE_SPACING,
    WAVE_RADIUS,
    GRADED,
    SYMMETRY,
    CELLS,
    LO,
    HI,
    LOW_FACES,
    HIGH_FACES,
    MAX_LEVEL,
    FIXED_LO,
    FIXED_HI,
    PATCH_SIZE
};
enum { OUTGOING, PERIODIC };
enum { LEAST_OPEN_CELLS = 12, LONGEST_AXIS = 1 << 20 };

static const rp_key keys[] = {
    [SPACING] =
        {"relativity.finest_spacing", RP_KEY_REAL, "M", .range = RP_POSITIVE,
         .help = "The spacing at the lighter hole; by default 1/16 of its mass, and less with fast spins."},
    [OUTER_RADIUS] = {"relativity.outer_radius", RP_KEY_REAL, "M", .range = RP_POSITIVE,
                      .help = "The grid reaches at least so far from the origin along each axis; for a bound "
                              "binary, by default so far that the boundary cannot disturb the ringdown."},
    [BOX_RADIUS] = {"relativity.box_radius", RP_KEY_REAL, .default_value = "1.5",
                    .range = RP_BETWEEN(0.5, 100),
                    .help = "Half the side of the finest box around the lighter hole, over its mass. The "
                            "default is less for a hole that spins."},
    [WAVE_SPACING] = {"relativity.wave_spacing", RP_KEY_REAL, "M", .range = RP_POSITIVE,
                      .help = "The spacing in the wave zone, which ends at 1.25 times the last of "
                              "waves.radii; by default 16 "
                              "finest spacings, times the total mass over the lighter one."},
    [WAVE_RADIUS] =
        {"relativity.wave_radius", RP_KEY_REAL, "M", .range = RP_POSITIVE,
         .help = "Beyond this radius the wave zone's spacing grows in proportion to r. By default it is 40 "
                 "times the total mass, or infinite if the deck sets `relativity.wave_spacing`."},
    [GRADED] = {"relativity.graded_grid", RP_KEY_SWITCH, .safe_default = "1", .warpx_default = "1",
                .help = "0 gives each hole boxes of relativity.box_radius times its own mass, whatever its "
                        "spin, and by default a uniform wave zone."},
    [SYMMETRY] =
        {"relativity.symmetry", RP_KEY_NAMES, .default_value = "auto",
         .help =
             "`auto`, `none`, or any of `mirror_x mirror_y mirror_z half_turn`, about the domain's centre."},
    [CELLS] = {"amr.n_cell", RP_KEY_INTEGERS, .range = RP_BETWEEN(1, LONGEST_AXIS),
               .help = "In place of relativity.finest_spacing: level 0's cells along x, y and z, with those "
                       "that symmetries spare."},
    [LO] = {"geometry.prob_lo", RP_KEY_REALS, "M",
            .help = "With `amr.n_cell`: the low corner of the domain."},
    [HI] = {"geometry.prob_hi", RP_KEY_REALS, "M", .help = "The high corner of the domain."},
    [LOW_FACES] = {"boundary.field_lo", RP_KEY_CHOICES, .default_value = "outgoing",
                   .choices = "outgoing periodic", .help = "The low face of each axis."},
    [HIGH_FACES] = {"boundary.field_hi", RP_KEY_CHOICES, .default_value = "outgoing",
                    .choices = "outgoing periodic",
                    .help = "The high face of each axis, which must be of the low face's kind."},
    [MAX_LEVEL] = {"amr.max_level", RP_KEY_INTEGER, .default_value = "0",
                   .range = RP_BETWEEN(0, RP_MAX_LEVELS - 1),
                   .help = "The number of levels above 0. They follow the punctures, and cover the region "
                           "from `warpx.fine_tag_lo` to `warpx.fine_tag_hi`."},
    [FIXED_LO] = {"warpx.fine_tag_lo", RP_KEY_REALS, "M",
                  .help = "The low corner of a region that the finest level covers."},
    [FIXED_HI] = {"warpx.fine_tag_hi", RP_KEY_REALS, "M", .help = "The high corner of that region."},
    [PATCH_SIZE] = {"rapidity.patch_size", RP_KEY_INTEGER, .range = RP_AT_LEAST(1), .may_change = true,
                    .is_procedural = true,
                    .help = "Cells per side of a patch; by default each rank gets about one patch of each "
                            "box. No result depends on it."},
};
const rp_key_table rp_relativity_grid_keys = RP_KEY_TABLE("Relativity: the grid", keys);

bool rp_deck_has_grid(rp_deck *deck)
{
    return rp_deck_has(deck, &keys[CELLS], NULL) || rp_deck_has(deck, &keys[SPACING], NULL);
}

/* Returns whether reflecting the axes in `flips` maps one hole onto the other. Spin is an axial vector. */
static bool is_image(const rp_puncture *from, const rp_puncture *to, const double centre[3], unsigned flips)
{
    const double scale = from->horizon_mass, tolerance = 1e-13;
    bool alike = from->mass_is_bare == to->mass_is_bare && fabs(from->mass - to->mass) <= tolerance * scale;
    for (int axis = 0; axis < 3; axis++) {
        const int polar = rp_parity(1U << axis, flips), axial = rp_parity(7U ^ 1U << axis, flips);
        alike = alike &&
                fabs(polar * (from->position[axis] - centre[axis]) - (to->position[axis] - centre[axis])) <=
                    tolerance * scale &&
                fabs(polar * from->momentum[axis] - to->momentum[axis]) <= tolerance * scale &&
                fabs(axial * from->spin[axis] - to->spin[axis]) <= tolerance * scale * scale;
    }
    return alike;
}

/* Returns the reason why the reflection `flips` is not a symmetry, or NULL if it is one. */
static const char *why_no_symmetry(const rp_relativity_config *config, unsigned flips)
{
    const rp_data_config *data = &config->data;
    const rp_space *space = &config->mesh.space;
    if (data->kind != RP_DATA_PUNCTURES)
        return "only punctures can have one";
    for (int axis = 0; axis < 3; axis++)
        if ((flips >> axis & 1U) && space->cells[axis] % 2)
            return "amr.n_cell is odd along an axis that it reverses";
    for (int i = 0; i < data->puncture_count; i++)
        if (!is_image(&data->punctures[i], &data->punctures[0], space->centre, flips) &&
            !is_image(&data->punctures[i], &data->punctures[data->puncture_count - 1], space->centre, flips))
            return "the holes' masses, positions, momenta and spins lack it";
    return NULL;
}

static void read_symmetries(rp_deck *deck, rp_relativity_config *config, bool can_check)
{
    static const char *const names[] = {"mirror_x", "mirror_y", "half_turn",
                                        "mirror_z", "none",     "auto"}; /* [flips - 1] */
    enum { NONE = 4, AUTO };
    int count = 0;
    const char *const *words = rp_deck_names(deck, &keys[SYMMETRY], NULL, &count);
    unsigned generators = 0;
    for (int i = 0; i < count; i++) {
        const int place = rp_index_of_name(words[i], RP_LENGTH(names), names);
        if (place < 0)
            rp_deck_refuse_word(deck, &keys[SYMMETRY], NULL, words[i], "a symmetry", RP_LENGTH(names), names);
        for (int each = 0; each < NONE && can_check; each++) {
            const char *objection = why_no_symmetry(config, (unsigned)each + 1);
            if (each == place && objection)
                rp_deck_refuse(deck, &keys[SYMMETRY], NULL, "%s is no symmetry here, since %s", words[i],
                               objection);
            generators |= (each == place || place == AUTO) && !objection ? 2U << each : 0;
        }
    }
    config->mesh.space.symmetries = rp_symmetry_group(generators);
}

/* Each level extends to where the next coarser one is fine enough, so all have similar cell counts. */
static void add_wave_zone(rp_deck *deck, rp_relativity_config *config, double finest, double last_sphere)
{
    rp_mesh_config *mesh = &config->mesh;
    const double mass = rp_total_mass(&config->data);
    const double spacing =
        rp_read_real_or(deck, &keys[WAVE_SPACING], NULL, 16.0 * finest * mass / rp_least_mass(&config->data));
    const bool is_free = mesh->is_graded && !rp_deck_has(deck, &keys[WAVE_SPACING], NULL) &&
                         !rp_deck_has(deck, &keys[WAVE_RADIUS], NULL);
    const double uniform = rp_read_real_or(deck, &keys[WAVE_RADIUS], NULL, is_free ? 40.0 * mass : INFINITY);
    for (int level = 1; level < mesh->level_count && spacing > 0.0; level++) {
        const double excess = rp_level_spacing(mesh, level - 1) / spacing;
        /* A level shrinks if the coarser one is nearly fine enough, so that the cost has no jumps. */
        const double share = is_free ? fmin(1.0, 2.5 * (excess - 1.0)) : 1.0;
        if (excess > 1.0 + 1e-9)
            mesh->wave_extents[level] = fmin(1.25 * last_sphere, share * uniform * excess);
    }
}

/* A spinning horizon keeps about its initially smaller coordinate size, so its default box shrinks too. */
static void read_box_radii(rp_deck *deck, rp_relativity_config *config)
{
    rp_mesh_config *mesh = &config->mesh;
    const bool follows_spins = mesh->is_graded && !rp_deck_has(deck, &keys[BOX_RADIUS], NULL);
    for (int i = 0; i <= RP_MAX_PUNCTURES; i++) {
        mesh->box_radii[i] = rp_deck_real(deck, &keys[BOX_RADIUS], NULL);
        if (follows_spins && i < config->data.puncture_count)
            mesh->box_radii[i] *= config->data.punctures[i].diameter / config->data.punctures[i].horizon_mass;
    }
}

/* The default depends only on the data and the spheres, since a restart may change the run's length. */
static double read_outer_radius(rp_deck *deck, const rp_data_config *data, double last_sphere,
                                bool data_known)
{
    if (rp_deck_has(deck, &keys[OUTER_RADIUS], NULL))
        return rp_deck_real(deck, &keys[OUTER_RADIUS], NULL);
    if (!data_known)
        return 0.0;
    const double merger = rp_merger_time(data);
    if (isfinite(merger)) /* leaves room for a late merger, and for the boundary's layers */
        return 1.25 * (rp_ringdown_end(data, 1.1 * merger, last_sphere) + last_sphere);
    rp_deck_refuse(deck, &keys[OUTER_RADIUS], NULL,
                   "is required, since it has a default only for two holes on a bound orbit");
    return 0.0;
}

/* Level 0 is the coarsest level on which the domain is at least as many cells wide as a hole's box. */
static void add_levels(rp_deck *deck, rp_relativity_config *config, double finest, double radius)
{
    rp_mesh_config *mesh = &config->mesh;
    const double box_radius = fmax(mesh->box_radii[0], mesh->box_radii[config->data.puncture_count - 1]);
    const double half_cells = (double)rp_box_half_cells(box_radius * rp_least_mass(&config->data), finest);
    const double doublings = fmax(0.0, floor(log2(radius / (finest * half_cells))));
    if (doublings >= RP_MAX_LEVELS) {
        rp_deck_refuse(deck, &keys[OUTER_RADIUS], NULL, "needs more than %d levels", RP_MAX_LEVELS);
        return;
    }
    mesh->level_count = (int)doublings + 1;
    for (int axis = 0; axis < 3; axis++) {
        mesh->space.spacing[axis] = ldexp(finest, mesh->level_count - 1);
        mesh->space.cells[axis] =
            4 * (int64_t)fmax(0.25 * LEAST_OPEN_CELLS, ceil(0.5 * radius / mesh->space.spacing[axis] - 1e-9));
    }
}

static void make_grid(rp_deck *deck, rp_relativity_config *config, bool data_known)
{
    rp_mesh_config *mesh = &config->mesh;
    const rp_data_config *data = &config->data;
    const double mass = rp_least_mass(data), last_sphere = rp_last_radius(&config->waves);
    const double finest = rp_read_real_or(deck, &keys[SPACING], NULL, rp_default_spacing(data));
    const double radius = read_outer_radius(deck, data, last_sphere, data_known);
    mesh->size_key = rp_deck_where(deck, &keys[SPACING], NULL);
    mesh->is_automatic = true;
    mesh->is_graded = rp_read_chosen_switch(deck, &keys[GRADED]);
    read_box_radii(deck, config);
    if (data_known && data->puncture_count == 0)
        rp_deck_refuse(deck, &keys[SPACING], NULL,
                       "makes a grid for punctures; a test problem needs amr.n_cell");
    else if (data_known && finest > 0.0 && (finest > 0.25 * mass || finest < 1e-4 * mass))
        rp_deck_refuse(deck, &keys[SPACING], NULL,
                       "must be from 1e-4 to 0.25 times the lighter hole's mass of %.3g", mass);
    else if (data_known && finest > 0.0 && radius > 0.0)
        add_levels(deck, config, finest, radius);
    if (last_sphere > 0.0)
        add_wave_zone(deck, config, finest, last_sphere);
}

static void read_faces(rp_deck *deck, rp_relativity_config *config)
{
    rp_space *space = &config->mesh.space;
    int faces[2][3] = {{0}};
    const bool low_known = rp_deck_choices(deck, &keys[LOW_FACES], NULL, 3, faces[0]);
    if (!rp_deck_choices(deck, &keys[HIGH_FACES], NULL, 3, faces[1]) || !low_known)
        return;
    for (int axis = 0; axis < 3; axis++) {
        space->periodic[axis] = faces[0][axis] == PERIODIC;
        if (faces[0][axis] != faces[1][axis])
            rp_deck_refuse(deck, &keys[HIGH_FACES], NULL, "both faces along %c must be periodic, or neither",
                           "xyz"[axis]);
        else if (space->periodic[axis] && config->data.puncture_count)
            rp_deck_refuse(deck, &keys[LOW_FACES], NULL, "the punctures' data are not periodic along %c",
                           "xyz"[axis]);
        else if (!space->periodic[axis] && space->cells[axis] > 0 && space->cells[axis] < LEAST_OPEN_CELLS)
            rp_deck_refuse(deck, &keys[CELLS], NULL, "needs %d cells along %c, whose faces are outgoing",
                           LEAST_OPEN_CELLS, "xyz"[axis]);
    }
}

static bool read_corners(rp_deck *deck, int low_key, double lo[3], double hi[3])
{
    const bool low_known = rp_deck_reals(deck, &keys[low_key], NULL, 3, lo);
    if (!rp_deck_reals(deck, &keys[low_key + 1], NULL, 3, hi) || !low_known)
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (!(hi[axis] - lo[axis] > 1e-30 && hi[axis] - lo[axis] < 1e30))
            return rp_deck_refuse(deck, &keys[low_key + 1], NULL, "must exceed %s along %c, by 1e-30 to 1e30",
                                  keys[low_key].name, "xyz"[axis]);
    return true;
}

static void read_given_grid(rp_deck *deck, rp_relativity_config *config)
{
    rp_mesh_config *mesh = &config->mesh;
    double lo[3] = {0.0}, hi[3] = {0.0};
    mesh->size_key = rp_deck_where(deck, &keys[CELLS], NULL);
    const bool has_cells = rp_deck_integers(deck, &keys[CELLS], NULL, 3, mesh->space.cells);
    const bool is_known = read_corners(deck, LO, lo, hi) && has_cells;
    for (int axis = 0; axis < 3 && is_known; axis++) {
        mesh->space.centre[axis] = 0.5 * (lo[axis] + hi[axis]);
        mesh->space.spacing[axis] = (hi[axis] - lo[axis]) / (double)mesh->space.cells[axis];
    }
    read_faces(deck, config);
    const int finest = (int)rp_deck_integer(deck, &keys[MAX_LEVEL], NULL);
    mesh->level_count = is_known ? finest + 1 : 0;
    if (finest > 0 && config->data.puncture_count)
        read_box_radii(deck, config);
    if (finest == 0 || (config->data.puncture_count && !rp_deck_has(deck, &keys[FIXED_LO], NULL) &&
                        !rp_deck_has(deck, &keys[FIXED_HI], NULL)))
        return;
    mesh->fixed_level = read_corners(deck, FIXED_LO, mesh->fixed_lo, mesh->fixed_hi) ? finest : 0;
    for (int axis = 0; axis < 3 && is_known && mesh->fixed_level; axis++)
        if (mesh->fixed_lo[axis] >= hi[axis] || mesh->fixed_hi[axis] <= lo[axis])
            rp_deck_refuse(deck, &keys[FIXED_LO], NULL, "the region misses the domain along %c", "xyz"[axis]);
}

static void check_punctures_inside(rp_deck *deck, const rp_relativity_config *config, const rp_key *key)
{
    for (const rp_puncture *hole = config->data.punctures;
         hole < config->data.punctures + config->data.puncture_count; hole++)
        if (rp_boundary_distance(&config->mesh.space, hole->position) < hole->horizon_mass)
            rp_deck_refuse(deck, key, NULL, "the domain does not hold the horizon of %s", hole->name);
}

bool rp_read_relativity_grid(rp_deck *deck, rp_relativity_config *config, bool data_known)
{
    rp_mesh_config *mesh = &config->mesh;
    const int errors = rp_deck_error_count(deck);
    const bool is_given = rp_deck_has(deck, &keys[CELLS], NULL) || (config->data.kind != RP_DATA_PUNCTURES &&
                                                                    !rp_deck_has(deck, &keys[SPACING], NULL));
    if (is_given && rp_deck_has(deck, &keys[SPACING], NULL))
        rp_deck_refuse(deck, &keys[SPACING], NULL, "give this or amr.n_cell, not both");
    if (is_given)
        read_given_grid(deck, config);
    else
        make_grid(deck, config, data_known);
    const bool is_known = data_known && mesh->level_count > 0 && rp_deck_error_count(deck) == errors;
    read_symmetries(deck, config, is_known);
    if (is_known)
        check_punctures_inside(deck, config, &keys[is_given ? LO : OUTER_RADIUS]);
    if (rp_deck_has(deck, &keys[PATCH_SIZE], NULL))
        mesh->patch_size[0] = mesh->patch_size[1] = mesh->patch_size[2] =
            rp_deck_integer(deck, &keys[PATCH_SIZE], NULL);
    return is_known;
}
