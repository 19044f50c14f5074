/* regions.c: which points belong to an absorbing layer, and which lie beyond the solver's reach. */
#include "plasma/module.h"

/* A reach in half cells that lies beyond any padding and ghost. */
static const int64_t endless = INT64_C(1) << 40;
/* The gather reads this far beyond a face, at order 3 and 4. */
enum { GATHERED_CELLS = 2 };

bool rp_has_face(const rp_plasma_config *config, rp_face kind)
{
    RP_EACH_FACE(axis, side, config)
        if (config->faces[axis][side] == kind)
            return true;
    return false;
}

static bool is_absorbing(rp_face face)
{
    return face == RP_FACE_PML || face == RP_FACE_SILVER_MUELLER || face == RP_FACE_NONE ||
           face == RP_FACE_DAMPED;
}

bool rp_has_absorbing_face(const rp_plasma_config *config)
{
    RP_EACH_FACE(axis, side, config)
        if (is_absorbing(config->faces[axis][side]))
            return true;
    return false;
}

int rp_layer_thickness(const rp_plasma_config *config)
{
    RP_EACH_FACE(axis, side, config)
        if (config->faces[axis][side] == RP_FACE_PML)
            return config->layers[axis][side].cells;
    return 0;
}

/* The cells of a layer that lie beyond a face, with the gap before them. */
static int outer_layer(const rp_plasma_config *config, int axis, int side)
{
    const rp_face_layer *layer = &config->layers[axis][side];
    return layer->in_domain ? 0 : layer->cells + layer->gap;
}

/* Beyond a layer the fields are zero and need no storage, except at the rear, where a shift moves fields. */
int rp_frozen_cells(const rp_plasma_config *config, int axis, int side)
{
    const rp_grid_motion *motion = &config->motion;
    const bool is_rear = motion->shifts && axis == motion->axis && side == motion->rear;
    const rp_face face = config->faces[axis][side];
    if (!is_absorbing(face) || face == RP_FACE_DAMPED || (face == RP_FACE_PML && !is_rear))
        return 0;
    return outer_layer(config, axis, side) ? 1 : GATHERED_CELLS;
}

int rp_padding(const rp_plasma_config *config, int axis, int side)
{
    return outer_layer(config, axis, side) + rp_frozen_cells(config, axis, side);
}

rp_grid_region rp_unbounded_region(void)
{
    return (rp_grid_region){{{endless, endless}, {endless, endless}, {endless, endless}}};
}

rp_grid_region rp_undamped_region(const rp_plasma_config *config)
{
    rp_grid_region region = rp_unbounded_region();
    RP_EACH_FACE(axis, side, config) {
        const rp_face_layer *layer = &config->layers[axis][side];
        if (config->faces[axis][side] == RP_FACE_PML)
            region.reach[axis][side] = layer->in_domain ? -2 * layer->cells - 1 : 2 * layer->gap;
    }
    return region;
}

rp_grid_region rp_region_around(const rp_plasma_config *config, int cells)
{
    rp_grid_region region = rp_unbounded_region();
    RP_EACH_FACE(axis, side, config)
        if (is_absorbing(config->faces[axis][side]))
            region.reach[axis][side] = 2 * (int64_t)cells;
    return region;
}

rp_grid_region rp_solved_region(const rp_plasma_config *config)
{
    rp_grid_region region = rp_region_around(config, 0);
    RP_EACH_FACE(axis, side, config)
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
    RP_EACH_FACE(axis, side, config)
        if (rp_layer_takes_charge(config, axis, side))
            return true;
    return false;
}

rp_box rp_driven_points(const rp_plasma_config *config, int component)
{
    rp_grid_region region = rp_undamped_region(config);
    RP_EACH_FACE(axis, side, config)
        if (config->walls.carries_charge[axis][side] &&
            component == rp_component_along(config->grid.dims, axis))
            region.reach[axis][side] = rp_solved_region(config).reach[axis][side];
    return rp_region_points(&config->grid, region, component);
}

int64_t rp_layer_points(const rp_plasma_config *config, int64_t patch)
{
    const rp_box box = rp_patch_with_ghosts(&config->grid, patch, config->solver->margin, 1);
    rp_box undamped = box;
    for (int c = 0; c < rp_field_count(config); c++)
        undamped = rp_box_intersection(undamped, rp_undamped_points(config, c));
    return rp_box_volume(box) - rp_box_volume(undamped);
}

bool rp_faces_meet(const rp_plasma_config *config, rp_face one, rp_face other)
{
    RP_EACH_FACE(axis, side, config)
        RP_EACH_FACE(across, end, config)
            if (axis != across && config->faces[axis][side] == one && config->faces[across][end] == other)
                return true;
    return false;
}

bool rp_any_wall_keeps_particles(const rp_plasma_config *config)
{
    bool any = false;
    RP_EACH_FACE(axis, side, config)
        any = any || rp_wall_keeps_particles(config->walls.kind[axis][side]);
    return any;
}

bool rp_any_wall_carries_charge(const rp_plasma_config *config)
{
    bool any = false;
    RP_EACH_FACE(axis, side, config)
        any = any || config->walls.carries_charge[axis][side];
    return any;
}
