/* routes.c: which values go from the patches to the transforms, and which come back. */
#include "spectra.h"

int rp_find_parts(const rp_plasma_config *config, int8_t components[RP_MOST_PARTS])
{
    int count = 0;
    for (int part = 0; part < RP_MOST_PARTS; part++) {
        bool varies = false;
        for (int axis = 0; axis < config->grid.dims; axis++)
            varies = varies || rp_component_along(config->grid.dims, axis) == rp_direction_of_part(part);
        components[part] =
            (int8_t)(varies && part < rp_split_count(config) ? rp_layer_field_count(config) + count++ : -1);
    }
    return count;
}

/* Where the patches hold what is number `index` of its kind in the arrays. */
static int index_in_patches(const rp_spectra *spectra, rp_spectral_quantity what, int index)
{
    int8_t components[RP_MOST_PARTS];
    rp_find_parts(spectra->plasma->config, components);
    for (int part = 0; what == RP_SPECTRAL_PARTS && part < RP_MOST_PARTS; part++)
        if (components[part] == rp_layer_field_count(spectra->plasma->config) + index)
            return part;
    return index;
}

static int component_of(const rp_spectra *spectra, rp_spectral_quantity what, int index)
{
    return what == RP_SPECTRAL_CHARGES ? RP_F : index_in_patches(spectra, what, index) % RP_MOST_FIELDS;
}

static rp_route route_of(const rp_spectra *spectra, rp_spectral_quantity what,
                         const rp_spectral_traffic *values, int index)
{
    const rp_plasma *plasma = spectra->plasma;
    const rp_mesh *mesh =
        what == RP_SPECTRAL_PARTS ? rp_field_named(&plasma->level, RP_SPLIT_FIELD)->mesh : plasma->level.mesh;
    const int component = component_of(spectra, what, index);
    const rp_symmetry symmetry = what < RP_SPECTRAL_CURRENT ? rp_field_symmetry(plasma->config, component)
                                                            : rp_deposit_symmetry(plasma->config, component);
    return (rp_route){mesh,
                      symmetry,
                      index_in_patches(spectra, what, index) * mesh->layout.component_stride,
                      (values->first + index) * spectra->component_stride,
                      index,
                      .folds = what == RP_SPECTRAL_CURRENT && plasma->config->spectral.corrects_own_deposits};
}

static rp_exchange *exchange_of(const rp_plasma *plasma, rp_moves *moves, bool adds)
{
    return rp_exchange_of_moves(plasma->run->comm, plasma->run->device, moves, adds);
}

/* Guards beyond a PML are zero. Those beyond a face without a condition see the values that it holds. */
static rp_box valid_points(const rp_plasma_config *config, rp_spectral_quantity what, int component)
{
    rp_grid_region region = rp_solved_region(config);
    for (int face = 0; face < 6; face++)
        if (what >= RP_SPECTRAL_CURRENT || config->faces[face / 2][face % 2] != RP_FACE_PML)
            region.reach[face / 2][face % 2] = rp_unbounded_region().reach[0][0];
    return rp_region_points(&config->grid, region, component);
}

/* The domain's boxes and the layers' must agree on the current in a layer that takes charge. Beyond other
 * faces, the domain's see all of it, as in WarpX. */
static rp_box acting_current(const rp_spectra *spectra, int component)
{
    const rp_plasma_config *config = spectra->plasma->config;
    const bool has_layers = spectra->merges_layers || (spectra->boxes && spectra->boxes[0].axis >= 0);
    const rp_box driven = rp_driven_points(config, component);
    rp_box points = has_layers ? driven : valid_points(config, RP_SPECTRAL_CURRENT, component);
    for (int axis = 0; axis < config->grid.dims; axis++) {
        points.lo[axis] = rp_layer_takes_charge(config, axis, 0) ? driven.lo[axis] : points.lo[axis];
        points.hi[axis] = rp_layer_takes_charge(config, axis, 1) ? driven.hi[axis] : points.hi[axis];
    }
    return points;
}

static rp_exchange *route_to_arrays(const rp_spectra *spectra, rp_spectral_quantity what,
                                    const rp_spectral_traffic *values)
{
    rp_moves moves = {.rank = spectra->plasma->level.mesh->rank};
    for (int index = 0; index < values->count; index++) {
        const rp_route route = route_of(spectra, what, values, index);
        const rp_box valid = what == RP_SPECTRAL_CURRENT ? acting_current(spectra, index)
                                                         : valid_points(spectra->plasma->config, what,
                                                                        component_of(spectra, what, index));
        for (int64_t block = 0; block < spectra->count; block++)
            rp_route_to_block(&moves, &route, valid, &spectra->blocks[block]);
    }
    return exchange_of(spectra->plasma, &moves, false);
}

static rp_exchange *route_added_parts(const rp_spectra *spectra, const rp_spectral_traffic *parts)
{
    rp_moves moves = {.rank = spectra->plasma->level.mesh->rank};
    for (int index = 0; index < parts->count; index++) {
        const rp_route route = route_of(spectra, RP_SPECTRAL_PARTS, parts, index);
        const int component = component_of(spectra, RP_SPECTRAL_PARTS, index);
        for (int64_t block = 0; block < spectra->count; block++) {
            const rp_block own = rp_part_of_block(
                &spectra->blocks[block],
                rp_points_of_box(spectra->plasma->config, &spectra->boxes[block], component, false));
            rp_route_to_block(&moves, &route, rp_unbounded_box(), &own);
        }
    }
    return exchange_of(spectra->plasma, &moves, true);
}

/* How many cells beyond one side of a box get current from that box, or -1 if only its own points do. A box's
 * own current spills into its guards, and that of absorbed charge goes far beyond an absorbing face. */
static int spill_of(const rp_plasma_config *config, const rp_spectral_box *box, int axis, int side)
{
    const rp_spectral_config *spectral = &config->spectral;
    const rp_face face = config->faces[axis][side];
    const bool is_outermost = box->column[axis] == (side ? spectral->box_count[axis] - 1 : 0);
    if (is_outermost && config->walls.carries_charge[axis][side] &&
        (face == RP_FACE_PML || face == RP_FACE_DAMPED))
        return (int)rp_max(spectral->spill[axis], spectral->guards[axis] - 1);
    return spectral->corrects_own_deposits ? spectral->spill[axis] : -1;
}

static rp_box returned_points(const rp_spectra *spectra, int64_t block, rp_spectral_quantity what,
                              int component)
{
    const rp_plasma_config *config = spectra->plasma->config;
    if (!spectra->boxes)
        return spectra->blocks[block].box;
    const rp_spectral_box *box = &spectra->boxes[block];
    rp_box points =
        rp_points_of_box(config, box, component, what == RP_SPECTRAL_FIELDS && spectra->merges_layers);
    for (int axis = 0; what == RP_SPECTRAL_CURRENT && axis < config->grid.dims; axis++) {
        const int below = spill_of(config, box, axis, 0), above = spill_of(config, box, axis, 1);
        const int nodal = !(rp_yee_symmetry(&config->grid, component).staggered >> axis & 1U);
        points.lo[axis] = below < 0 ? points.lo[axis] : box->cells.lo[axis] - below;
        points.hi[axis] = above < 0 ? points.hi[axis] : box->cells.hi[axis] + above + nodal;
    }
    return points;
}

rp_exchange *rp_route_to_patches(const rp_spectra *spectra, rp_spectral_quantity what,
                                 const rp_spectral_traffic *values)
{
    rp_moves moves = {.rank = spectra->plasma->level.mesh->rank};
    for (int index = 0; index < values->count; index++) {
        const rp_route route = route_of(spectra, what, values, index);
        for (int64_t block = 0; block < spectra->count; block++)
            rp_route_from_block(&moves, &route, &spectra->blocks[block],
                                returned_points(spectra, block, what, component_of(spectra, what, index)));
    }
    return exchange_of(spectra->plasma, &moves, what == RP_SPECTRAL_CURRENT);
}

rp_exchange *rp_route_own_deposits(const rp_spectra *spectra, rp_spectral_quantity what,
                                   const rp_spectral_traffic *values)
{
    const rp_plasma *plasma = spectra->plasma;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_halo halo = rp_deposit_halo(plasma->config, what == RP_SPECTRAL_CURRENT ? 3 : 2);
    rp_moves moves = {.rank = plasma->level.mesh->rank};
    for (int64_t patch = 0; patch < rp_patch_count(grid); patch++) {
        const rp_box reached = rp_patch_with_ghosts(grid, patch, halo.reach_below, halo.reach_above);
        for (int index = 0; index < halo.component_count; index++) {
            rp_route route = route_of(spectra, what, values, index);
            if (values->count == 1) {
                route.in_blocks = values->first * spectra->component_stride;
                route.group = 0;
            }
            rp_route_patch(&moves, &route, patch, reached, values->count == 1 && index == 0 ? -1 : 1,
                           &spectra->blocks[rp_box_of_patch(plasma->config, patch)]);
        }
    }
    return exchange_of(plasma, &moves, true);
}

/* How many nodes inside a face the charge of absorbed particles reaches, or -1 for none. On an electric
 * conductor its image cancels it, and from a magnetic one the filter spreads it. */
static int absorbed_reach(const rp_plasma_config *config, int axis, int side)
{
    const rp_face face = config->faces[axis][side];
    if (!config->walls.carries_charge[axis][side] || face == RP_FACE_PEC)
        return -1;
    if (config->layers[axis][side].in_domain)
        return config->layers[axis][side].cells;
    return face == RP_FACE_PMC ? config->filter_passes[axis] : 0;
}

rp_exchange *rp_route_absorbed_charge(const rp_spectra *spectra, const rp_spectral_traffic *charges)
{
    const rp_plasma_config *config = spectra->plasma->config;
    const rp_route route = route_of(spectra, RP_SPECTRAL_CHARGES, charges, 0);
    rp_moves moves = {.rank = spectra->plasma->level.mesh->rank};
    rp_box rest = rp_unbounded_box();
    RP_EACH_FACE(axis, side, config) {
        const int reach = absorbed_reach(config, axis, side);
        if (reach < 0)
            continue;
        rp_box beyond = rest;
        if (side)
            beyond.lo[axis] = rest.hi[axis] = rp_max(config->grid.cells[axis] - reach, rest.lo[axis]);
        else
            beyond.hi[axis] = rest.lo[axis] = reach + 1;
        for (int64_t block = 0; block < spectra->count; block++)
            rp_route_zeros(&moves, &route, &spectra->blocks[block], beyond);
    }
    return moves.listed ? exchange_of(spectra->plasma, &moves, false) : NULL;
}

rp_spectral_traffic rp_plan_traffic(const rp_spectra *spectra, rp_spectral_quantity what, int first,
                                    int count)
{
    rp_spectral_traffic values = {first, count, NULL, NULL};
    values.to_arrays = what == RP_SPECTRAL_PARTS && !rp_is_galilean(spectra->plasma->config)
                           ? route_added_parts(spectra, &values)
                           : route_to_arrays(spectra, what, &values);
    if (what < RP_SPECTRAL_CURRENT)
        values.to_patches = rp_route_to_patches(spectra, what, &values);
    return values;
}
