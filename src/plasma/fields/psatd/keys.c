/* keys.c: the spectral solver's keys, and WarpX's rules for the boxes and guards of local transforms. */
#include "spectra.h"

#include <strings.h>

enum { HIGHEST_ORDER = 256, MOST_GUARDS = 1024, MOST_BOXES = 1 << 22 };

/* Smaller patches would consist mostly of ghosts. */
enum { LEAST_NESTED_SIDE = 8 };

/* clang-format off */
#define EACH_AXIS(KEY) KEY("x"), KEY("y"), KEY("z")
#define ORDER_KEY(axis) {"psatd.no" axis, RP_KEY_TEXT, .default_value = "16", \
    .help = "The even order of the derivative along " axis ", up to 256; or `inf` with a global transform."}
#define GUARD_KEY(axis) {"psatd.n" axis "_guard", RP_KEY_INTEGER, .range = RP_BETWEEN(0, MOST_GUARDS), \
    .help = "The guard cells of a box along " axis "; by default as many as the derivative reaches."}
#define BOX_KEY(axis) {"amr.max_grid_size_" axis, RP_KEY_INTEGERS, .range = RP_AT_LEAST(1), \
    .help = "The same along grid axis " axis " alone; in 2D these are x and y, and in 1D x."}
/* clang-format on */

enum {
    GLOBAL,
    ORDER,
    GUARDS = ORDER + 3,
    BOX_SIZE = GUARDS + 3,
    BOX_SIDE,
    BOX_COUNT = BOX_SIDE + 3,
    ALIGNS_BOXES,
    CORRECTION,
    WITH_CHARGE,
    VELOCITY,
    FOLLOWS_LAB,
};

static const rp_key keys[] = {
    [GLOBAL] =
        {"psatd.periodic_single_box_fft", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
         .reason = "with a transform for each box the error of Gauss's law keeps growing",
         .help =
             "One transform of the whole periodic domain, on any number of ranks, in place of one per box."},
    [ORDER] = EACH_AXIS(ORDER_KEY),
    [GUARDS] = EACH_AXIS(GUARD_KEY),
    [BOX_SIZE] =
        {"amr.max_grid_size", RP_KEY_INTEGERS, .range = RP_AT_LEAST(1),
         .help = "The most cells along a side of a box of local transforms: by default 128, or 32 in 3D."},
    [BOX_SIDE] = EACH_AXIS(BOX_KEY),
    [BOX_COUNT] = {"warpx.numprocs", RP_KEY_INTEGERS, .range = RP_AT_LEAST(1),
                   .help = "The number of spectral boxes per axis, in place of `amr.max_grid_size`. It need "
                           "not match the number of ranks."},
    [ALIGNS_BOXES] = {"rapidity.align_spectral_boxes", RP_KEY_SWITCH, .default_value = "0",
                      .safe_default = "1",
                      .reason = "boxes whose sides share no factor of 8 or more keep Gauss's law badly",
                      .help = "The boxes of `warpx.numprocs` are cut at multiples of 8 cells."},
    [CORRECTION] = {"psatd.current_correction", RP_KEY_SWITCH, .safe_default = "1", .warpx_default = "0",
                    .reason = "the deposited current does not conserve charge under this solver's derivative",
                    .help =
                        "Make the current conserve charge. On by default with direct deposition, unless "
                        "div E is cleaned. The safe default is for Esirkepov's, and for a boosted plasma."},
    [WITH_CHARGE] = {"psatd.update_with_rho", RP_KEY_SWITCH,
                     .help = "Advance E with the deposited charge, not with its own divergence. On by "
                             "default on a Galilean grid, or if div E is cleaned."},
    [VELOCITY] = {"psatd.v_galilean", RP_KEY_REALS, "c", "0",
                  .help = "The grid moves with this velocity: x, y and z, in any dimension."},
    [FOLLOWS_LAB] = {"psatd.use_default_v_galilean", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                     .reason = "a boosted plasma drives the numerical Cherenkov instability",
                     .help = "In a boosted frame, the Galilean grid moves with the lab's velocity."},
};

const rp_key_table rp_spectral_keys = RP_KEY_TABLE("The spectral solver (PSATD)", keys);

/* A Galilean grid must leave the domain where the deck puts it. So z must be periodic, or a window must move
 * the domain in every step. */
static bool can_follow_lab(rp_deck *deck, const rp_plasma_config *config)
{
    const bool is_placed = config->motion.shifts ? !config->motion.rear && rp_shifts_throughout(config)
                                                 : config->grid.periodic[config->grid.dims - 1];
    return is_placed && !config->cleans_e && !config->cleans_b && rp_deposits_directly(deck, true) &&
           !rp_deck_has(deck, &keys[VELOCITY], NULL);
}

void rp_read_grid_velocity(rp_deck *deck, rp_plasma_config *config)
{
    if (!config->solver->is_spectral)
        return;
    if (rp_risks_cherenkov(config) && can_follow_lab(deck, config))
        rp_deck_choose_default(deck, &keys[FOLLOWS_LAB], NULL);
    const rp_key *key = &keys[rp_deck_switch(deck, &keys[FOLLOWS_LAB], NULL) ? FOLLOWS_LAB : VELOCITY];
    double beta[3] = {0.0, 0.0, -config->boost.beta};
    if (key == &keys[VELOCITY])
        rp_deck_reals(deck, key, NULL, 3, beta);
    else if (config->boost.gamma == 0.0)
        rp_deck_refuse(deck, key, NULL, "needs warpx.gamma_boost");
    for (int axis = 0; axis < config->grid.dims && axis < 3; axis++)
        config->grid_velocity[axis] = RP_LIGHT_SPEED * beta[rp_component_along(config->grid.dims, axis)];
    if (rp_length_of(beta) >= 1.0)
        rp_deck_refuse(deck, key, NULL, "is in units of c, and must be less than 1 in size");
    else if (config->motion.shifts &&
             config->motion.rear != (config->motion.velocity < config->grid_velocity[config->motion.axis]))
        rp_deck_refuse(deck, key, NULL, "a grid that overtakes the moving window is not implemented");
}

static int read_order(rp_deck *deck, const rp_key *key, bool is_global)
{
    if (strcasecmp(rp_deck_text(deck, key, NULL), "inf") == 0) {
        if (!is_global)
            rp_deck_refuse(deck, key, NULL, "inf needs %s = 1", keys[GLOBAL].name);
        return 0;
    }
    const rp_key number = {key->name, RP_KEY_INTEGER, .default_value = key->default_value,
                           .range = RP_BETWEEN(2, HIGHEST_ORDER)};
    const int order = (int)rp_deck_integer(deck, &number, NULL);
    if (order % 2 != 0)
        rp_deck_refuse(deck, key, NULL, "must be even");
    return order;
}

static void read_sources(rp_deck *deck, rp_plasma_config *config)
{
    rp_spectral_config *spectral = &config->spectral;
    const bool is_second_order = spectral->order[0] == 2 && spectral->order[config->grid.dims > 1] == 2 &&
                                 spectral->order[config->grid.dims > 2 ? 2 : 0] == 2;
    const bool is_esirkepov = config->deposit == RP_DEPOSIT_ESIRKEPOV;
    const bool conserves = spectral->has_vay_deposit || (is_esirkepov && is_second_order);
    /* Cleaning makes waves of the error, with which a boosted plasma resonates. */
    if (rp_has_moving_charge(config) && !conserves &&
        (config->cleans_e ? rp_risks_cherenkov(config) : is_esirkepov))
        rp_deck_choose_default(deck, &keys[CORRECTION], NULL);
    spectral->corrects_current =
        rp_model_species_count(config) > 0 &&
        rp_read_switch_or(deck, &keys[CORRECTION], config->deposit == RP_DEPOSIT_DIRECT && !config->cleans_e);
    spectral->updates_with_charge =
        rp_read_switch_or(deck, &keys[WITH_CHARGE], config->cleans_e || rp_is_galilean(config));
    if (spectral->corrects_current && spectral->has_vay_deposit)
        rp_deck_refuse(deck, &keys[CORRECTION], NULL,
                       "cannot be combined with Vay's deposition, which conserves charge itself");
    if (config->cleans_e && !spectral->updates_with_charge)
        rp_deck_refuse(deck, &keys[WITH_CHARGE], NULL, "must be 1 with warpx.do_dive_cleaning");
}

/* A box has as many guards as WarpX keeps for the derivative, or for the charge of the box's particles. */
static void read_guards(rp_deck *deck, rp_plasma_config *config, int axis)
{
    rp_spectral_config *spectral = &config->spectral;
    const int c = rp_component_along(config->grid.dims, axis), order = spectral->order[axis];
    const int shape = (rp_model_species_count(config) ? config->order : 0) + rp_is_galilean(config);
    const int deposited = (int)rp_max(shape, config->motion.shifts ? 2 : 0) + config->filter_passes[axis];
    const double courant = RP_LIGHT_SPEED * config->dt / config->grid.spacing[axis];
    const bool is_given = rp_deck_has(deck, &keys[GUARDS + c], NULL);
    const int reach = is_given                     ? (int)rp_deck_integer(deck, &keys[GUARDS + c], NULL)
                      : config->grid.is_collocated ? order
                                                   : order / 2;
    const int drifting_reach = !is_given && c == 2 && rp_is_galilean(config) ? order : reach;
    spectral->guards[axis] =
        (int)rp_max(drifting_reach, deposited + 1 + (int)ceil(fmin(courant, MOST_GUARDS)));
    spectral->layer_guards[axis] = (int)rp_max(reach, 2);
    for (int side = 0; side < 2; side++)
        if (config->faces[axis][side] == RP_FACE_DAMPED)
            config->layers[axis][side].cells = spectral->guards[axis];
    spectral->spill[axis] =
        (int)rp_min(spectral->guards[axis], deposited + (int)ceil(fmin(0.5 * courant, MOST_GUARDS)) +
                                                config->current_centring[axis] / 2);
}

/* A layer that takes a current must respond to it as the domain's boxes do, so it needs as many guards. */
void rp_widen_layer_guards(rp_plasma_config *config)
{
    rp_spectral_config *spectral = &config->spectral;
    for (int axis = 0; rp_any_layer_takes_charge(config) && axis < config->grid.dims; axis++)
        spectral->layer_guards[axis] = (int)rp_max(spectral->layer_guards[axis], spectral->guards[axis]);
}

/* AMReX cuts in pairs of cells, and in whatever further power of two the domain and the limit share. */
static void cut_by_size(int64_t cells, int64_t most, int64_t *count, int64_t *unit)
{
    *unit = 1;
    while (cells % (2 * *unit) == 0 && (most % (2 * *unit) == 0 || (*unit == 1 && most > 1)))
        *unit *= 2;
    *count = rp_divide_up(cells / *unit, most / *unit);
}

/* The first value of a list that runs over the levels of refinement. */
static int64_t first_or(rp_deck *deck, const rp_key *key, int64_t otherwise)
{
    int count = 0;
    const double *values = rp_deck_has(deck, key, NULL) ? rp_deck_list(deck, key, NULL, &count) : NULL;
    return count > 0 && values[0] >= 1.0 ? (int64_t)fmin(values[0], 0x1p60) : otherwise;
}

static void read_boxes(rp_deck *deck, rp_plasma_config *config)
{
    rp_spectral_config *spectral = &config->spectral;
    const rp_grid *grid = &config->grid;
    const rp_key *key = &keys[rp_deck_has(deck, &keys[BOX_COUNT], NULL) ? BOX_COUNT : BOX_SIZE];
    if (key == &keys[BOX_COUNT])
        rp_deck_integers(deck, key, NULL, grid->dims, spectral->box_count);
    double boxes = 1.0, points = 1.0;
    for (int axis = 0; axis < grid->dims; axis++) {
        if (key == &keys[BOX_SIZE])
            cut_by_size(
                grid->cells[axis],
                first_or(deck, &keys[BOX_SIDE + axis], first_or(deck, key, grid->dims == 3 ? 32 : 128)),
                &spectral->box_count[axis], &spectral->box_unit[axis]);
        spectral->box_count[axis] = rp_min(spectral->box_count[axis], grid->cells[axis]);
        boxes *= (double)spectral->box_count[axis];
        points *= (double)rp_box_start(config, axis, 1) +
                  2.0 * (spectral->guards[axis] + rp_layer_thickness(config) + 1);
    }
    if (boxes > MOST_BOXES)
        rp_deck_refuse(deck, key, NULL, "makes %.3g boxes, and the spectral solver takes at most %d", boxes,
                       MOST_BOXES);
    else if (points > INT32_MAX)
        rp_deck_refuse(deck, key, NULL, "a box and its guards have %.3g points, and may have %d", points,
                       INT32_MAX);
}

static bool can_nest_along(const rp_plasma_config *config, int axis)
{
    return config->spectral.box_count[axis] == 1 || rp_common_box_side(config, axis) >= LEAST_NESTED_SIDE;
}

/* A box can correct its own particles' current only if it consists of whole patches. */
static void nest_patches(rp_deck *deck, rp_plasma_config *config)
{
    rp_spectral_config *spectral = &config->spectral;
    spectral->corrects_own_deposits = true;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        if (!can_nest_along(config, axis) && rp_has_moving_charge(config) &&
            spectral->box_count[axis] <= rp_divide_up(config->grid.cells[axis], LEAST_NESTED_SIDE)) {
            if (rp_read_safe_switch(deck, &keys[ALIGNS_BOXES], NULL))
                spectral->box_unit[axis] = LEAST_NESTED_SIDE;
        }
        spectral->corrects_own_deposits = spectral->corrects_own_deposits && can_nest_along(config, axis);
    }
}

/* A deck that sets the guards or the number of boxes has asked for local transforms. */
static bool asks_for_boxes(rp_deck *deck)
{
    for (int c = 0; c < 3; c++)
        if (rp_deck_has(deck, &keys[GUARDS + c], NULL))
            return true;
    return rp_deck_has(deck, &keys[BOX_COUNT], NULL);
}

void rp_read_spectral_solver(rp_deck *deck, rp_plasma_config *config, bool grid_known)
{
    rp_spectral_config *spectral = &config->spectral;
    const rp_grid *grid = &config->grid;
    if (!config->solver->is_spectral)
        return;
    const bool is_periodic = grid->periodic[0] && grid->periodic[1] && grid->periodic[2];
    if (is_periodic && rp_has_moving_charge(config) && !asks_for_boxes(deck))
        rp_deck_choose_default(deck, &keys[GLOBAL], NULL);
    spectral->is_global = rp_deck_switch(deck, &keys[GLOBAL], NULL);
    if (spectral->is_global && !is_periodic)
        rp_deck_refuse(deck, &keys[GLOBAL], NULL, "needs fields that are periodic along every axis");
    for (int axis = 0; axis < 3; axis++)
        spectral->box_count[axis] = spectral->box_unit[axis] = 1;
    for (int axis = 0; axis < grid->dims; axis++)
        spectral->order[axis] =
            read_order(deck, &keys[ORDER + rp_component_along(grid->dims, axis)], spectral->is_global);
    read_sources(deck, config);
    if (spectral->is_global || !grid_known)
        return;
    for (int axis = 0; axis < grid->dims; axis++)
        read_guards(deck, config, axis);
    read_boxes(deck, config);
    if (spectral->corrects_current || spectral->has_vay_deposit)
        nest_patches(deck, config);
}
