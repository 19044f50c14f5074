/* regions.c: which points of the grid belong to an absorbing layer, and which lie beyond the solver's reach.
 */
#include "boundaries.h"

/* In half cells: past any padding and ghost. */
static const int64_t endless = INT64_C(1) << 40;
/* The gather reads this far beyond a face, at order 3 and 4. */
enum { GATHERED_CELLS = 2 };

bool rp_has_face(const rp_plasma_config *config, rp_face kind)
{
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (config->faces[axis][0] == kind || config->faces[axis][1] == kind)
            return true;
    return false;
}

static bool is_open(rp_face face)
{
    return face == RP_FACE_PML || face == RP_FACE_SILVER_MUELLER || face == RP_FACE_NONE ||
           face == RP_FACE_DAMPED;
}

bool rp_has_absorbing_face(const rp_plasma_config *config)
{
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (is_open(config->faces[axis][0]) || is_open(config->faces[axis][1]))
            return true;
    return false;
}

int rp_lead_cells(const rp_plasma_config *config, int axis, int side)
{
    const rp_window_config *window = &config->window;
    return axis == window->axis && side == (window->velocity > 0.0) ? window->lead : 0;
}

/* The cells of a layer that lie beyond a face, and those before it. */
static int outer_layer(const rp_plasma_config *config, int axis, int side)
{
    if (config->faces[axis][side] == RP_FACE_DAMPED)
        return config->spectral.guards[axis];
    return config->faces[axis][side] == RP_FACE_PML && !config->pml.in_domain
               ? config->pml.cells + rp_lead_cells(config, axis, side)
               : 0;
}

/* Beyond a PML the fields are zero, which needs no storage, until a window moves others there. */
int rp_frozen_cells(const rp_plasma_config *config, int axis, int side)
{
    const rp_window_config *window = &config->window;
    const bool is_rear = window->moves && axis == window->axis && side == (window->velocity < 0.0);
    const rp_face face = config->faces[axis][side];
    if (!is_open(face) || face == RP_FACE_DAMPED || (face == RP_FACE_PML && !is_rear))
        return 0;
    return outer_layer(config, axis, side) ? 1 : GATHERED_CELLS;
}

int rp_padding(const rp_plasma_config *config, int axis, int side)
{
    return outer_layer(config, axis, side) + rp_frozen_cells(config, axis, side);
}

/* The largest side up to `wanted` that divides every box of the spectral solver along an axis. */
static int64_t nested_side(const rp_plasma_config *config, int axis, int64_t wanted)
{
    const int64_t common = rp_common_box_side(config, axis);
    int64_t side = rp_min(wanted, common);
    while (common % side != 0)
        side--;
    return side;
}

void rp_cut_patches(rp_plasma_config *config, const int64_t requested[3])
{
    rp_grid *grid = &config->grid;
    for (int axis = 0; axis < grid->dims; axis++)
        for (int side = 0; side < 2; side++)
            grid->pad[axis][side] = config->faces[axis][side] == RP_FACE_OPEN
                                        ? RP_FREE_SPACE_CELLS
                                        : rp_padding(config, axis, side);
    rp_grid_cut(grid, requested);
    if (!config->spectral.corrects_own_deposits)
        return;
    int64_t sides[3] = {grid->patch_size[0], grid->patch_size[1], grid->patch_size[2]};
    for (int axis = 0; axis < grid->dims && axis < 3; axis++)
        if (config->spectral.box_count[axis] > 1) {
            sides[axis] = nested_side(config, axis, sides[axis]);
            grid->pad[axis][0] = (int)(rp_divide_up(grid->pad[axis][0], sides[axis]) * sides[axis]);
        }
    rp_grid_cut(grid, sides);
}

rp_grid_region rp_unbounded_region(void)
{
    return (rp_grid_region){{{endless, endless}, {endless, endless}, {endless, endless}}};
}

rp_grid_region rp_undamped_region(const rp_plasma_config *config)
{
    rp_grid_region region = rp_unbounded_region();
    for (int axis = 0; axis < config->grid.dims; axis++)
        for (int side = 0; side < 2; side++)
            if (config->faces[axis][side] == RP_FACE_PML)
                region.reach[axis][side] = config->pml.in_domain ? -2 * config->pml.cells - 1
                                                                 : 2 * rp_lead_cells(config, axis, side);
    return region;
}

rp_grid_region rp_region_around(const rp_plasma_config *config, int cells)
{
    rp_grid_region region = rp_unbounded_region();
    for (int axis = 0; axis < config->grid.dims; axis++)
        for (int side = 0; side < 2; side++)
            if (is_open(config->faces[axis][side]))
                region.reach[axis][side] = 2 * (int64_t)cells;
    return region;
}

rp_grid_region rp_solved_region(const rp_plasma_config *config)
{
    rp_grid_region region = rp_region_around(config, 0);
    for (int axis = 0; axis < config->grid.dims; axis++)
        for (int side = 0; side < 2; side++)
            region.reach[axis][side] += 2 * (int64_t)outer_layer(config, axis, side);
    return region;
}

static int64_t half_rounded_down(int64_t number)
{
    return (number - rp_wrap(number, 2)) / 2;
}

rp_box rp_region_points(const rp_grid *grid, rp_grid_region region, int component)
{
    rp_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int staggered = (int)(rp_yee_symmetry(grid, component % RP_MOST_FIELDS).staggered >> axis & 1U);
        box.lo[axis] = -half_rounded_down(region.reach[axis][0] + staggered);
        box.hi[axis] = grid->cells[axis] + 1 + half_rounded_down(region.reach[axis][1] - staggered);
    }
    return box;
}

rp_box rp_undamped_points(const rp_plasma_config *config, int component)
{
    return rp_region_points(&config->grid, rp_undamped_region(config), component);
}

bool rp_any_layer_takes_charge(const rp_plasma_config *config)
{
    for (int face = 0; face < 2 * config->grid.dims; face++)
        if (rp_layer_takes_charge(config, face / 2, face % 2))
            return true;
    return false;
}

rp_box rp_driven_points(const rp_plasma_config *config, int component)
{
    rp_grid_region region = rp_undamped_region(config);
    for (int face = 0; face < 2 * config->grid.dims; face++)
        if (config->walls.carries_charge[face / 2][face % 2] &&
            component == rp_component_along(config->grid.dims, face / 2))
            region.reach[face / 2][face % 2] = rp_solved_region(config).reach[face / 2][face % 2];
    return rp_region_points(&config->grid, region, component);
}

static int64_t volume(rp_box box)
{
    return (box.hi[0] - box.lo[0]) * (box.hi[1] - box.lo[1]) * (box.hi[2] - box.lo[2]);
}

int64_t rp_layer_points(const rp_plasma_config *config, int64_t patch)
{
    rp_box box = rp_patch_box(&config->grid, patch);
    for (int axis = 0; axis < config->grid.dims; axis++) {
        box.lo[axis] -= rp_solver_margin(config);
        box.hi[axis] += 1;
    }
    rp_box undamped = box;
    for (int c = 0; c < rp_field_count(config); c++)
        undamped = rp_box_intersection(undamped, rp_undamped_points(config, c));
    return volume(box) - volume(undamped);
}
