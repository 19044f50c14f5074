/* psatd.c: the spectral solver's step: which values go to the transforms, and which come back. */
#include "spectra.h"

#include <stdlib.h>

typedef enum { FIELDS, PARTS, CURRENT, CHARGES } quantity;

/* One of those in the arrays. */
typedef struct {
    int first, count; /* components */
    rp_exchange *to_arrays, *to_patches;
} traffic;

typedef struct {
    rp_block_op *ops;
    int count;
} op_list;

typedef struct {
    rp_spectra *domain, *layers; /* the second is NULL without a PML */
    traffic fields, current, charges, layer_fields, layer_parts, layer_current;
    rp_exchange *own_current, *own_charges; /* from each patch's deposits to its box */
    rp_exchange *absorbed_charge;           /* clears the error of Gauss's law where such charge rests */
    op_list damping;
} psatd;

static int component_of(quantity what, int index)
{
    return what == CHARGES ? RP_F : index % RP_MOST_FIELDS;
}

static rp_route route_of(const rp_spectra *spectra, quantity what, const traffic *values, int index)
{
    const rp_plasma *plasma = spectra->plasma;
    const rp_mesh *mesh = what == PARTS ? plasma->open_faces->mesh : plasma->mesh;
    return (rp_route){
        mesh,
        (what < CURRENT ? rp_field_symmetry : rp_deposit_symmetry)(plasma->config, component_of(what, index)),
        index * mesh->layout.component_stride,
        (values->first + index) * spectra->component_stride,
        index,
        .folds = what == CURRENT && plasma->config->spectral.corrects_own_deposits};
}

static rp_exchange *exchange_of(const rp_plasma *plasma, rp_moves *moves, bool adds)
{
    return rp_exchange_of_moves(plasma->run->comm, plasma->run->device, moves, adds);
}

/* Guards beyond a PML are zero. Those beyond a face without a condition see the values that it holds. */
static rp_box valid_points(const rp_plasma_config *config, quantity what, int component)
{
    rp_zone zone = rp_solved_zone(config);
    for (int face = 0; face < 6; face++)
        if (what >= CURRENT || config->faces[face / 2][face % 2] != RP_FACE_PML)
            zone.reach[face / 2][face % 2] = rp_whole_zone().reach[0][0];
    return rp_zone_points(&config->grid, zone, component);
}

/* The domain's boxes and the layers' must agree on the current in a layer that takes charge. Beyond other
 * faces, the domain's see all of it, as in WarpX. */
static rp_box acting_current(const rp_spectra *spectra, int component)
{
    const rp_plasma_config *config = spectra->plasma->config;
    const bool is_layer = spectra->boxes && spectra->boxes[0].axis >= 0;
    const rp_box driven = rp_driven_points(config, component);
    rp_box points = is_layer ? driven : valid_points(config, CURRENT, component);
    for (int axis = 0; axis < config->grid.dims; axis++) {
        points.lo[axis] = rp_layer_takes_charge(config, axis, 0) ? driven.lo[axis] : points.lo[axis];
        points.hi[axis] = rp_layer_takes_charge(config, axis, 1) ? driven.hi[axis] : points.hi[axis];
    }
    return points;
}

static rp_exchange *route_to_arrays(const rp_spectra *spectra, quantity what, const traffic *values)
{
    rp_moves moves = {.rank = spectra->plasma->mesh->rank};
    for (int index = 0; index < values->count; index++) {
        const rp_route route = route_of(spectra, what, values, index);
        const rp_box valid = what == CURRENT
                                 ? acting_current(spectra, index)
                                 : valid_points(spectra->plasma->config, what, component_of(what, index));
        for (int64_t block = 0; block < spectra->count; block++)
            rp_route_to_block(&moves, &route, valid, &spectra->blocks[block]);
    }
    return exchange_of(spectra->plasma, &moves, false);
}

/* The cells beyond a side of a box whose current comes from that box, or -1 if it has only its own points. A
 * box's own current spills over into its guards, and that of absorbed charge goes far beyond an open face. */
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

static rp_box returned_points(const rp_spectra *spectra, int64_t block, quantity what, int component)
{
    const rp_plasma_config *config = spectra->plasma->config;
    if (!spectra->boxes)
        return spectra->blocks[block].box;
    const rp_spectral_box *box = &spectra->boxes[block];
    rp_box points = rp_points_of_box(config, box, component);
    for (int axis = 0; what == CURRENT && axis < config->grid.dims; axis++) {
        const int below = spill_of(config, box, axis, 0), above = spill_of(config, box, axis, 1);
        const int nodal = !(rp_yee_symmetry(&config->grid, component).staggered >> axis & 1U);
        points.lo[axis] = below < 0 ? points.lo[axis] : box->cells.lo[axis] - below;
        points.hi[axis] = above < 0 ? points.hi[axis] : box->cells.hi[axis] + above + nodal;
    }
    return points;
}

static rp_exchange *route_to_patches(const rp_spectra *spectra, quantity what, const traffic *values)
{
    rp_moves moves = {.rank = spectra->plasma->mesh->rank};
    for (int index = 0; index < values->count; index++) {
        const rp_route route = route_of(spectra, what, values, index);
        for (int64_t block = 0; block < spectra->count; block++)
            rp_route_from_block(&moves, &route, &spectra->blocks[block],
                                returned_points(spectra, block, what, component_of(what, index)));
    }
    return exchange_of(spectra->plasma, &moves, what == CURRENT);
}

static rp_exchange *route_own_deposits(const rp_spectra *spectra, quantity what, const traffic *values)
{
    const rp_plasma *plasma = spectra->plasma;
    const rp_grid *grid = &plasma->mesh->grid;
    const rp_halo halo = rp_deposit_halo(plasma->config, values->count);
    rp_moves moves = {.rank = plasma->mesh->rank};
    for (int64_t patch = 0; patch < rp_patch_count(grid); patch++) {
        rp_box reached = rp_patch_box(grid, patch);
        for (int axis = 0; axis < grid->dims; axis++) {
            reached.lo[axis] -= halo.reach_below;
            reached.hi[axis] += halo.reach_above;
        }
        for (int index = 0; index < values->count; index++) {
            const rp_route route = route_of(spectra, what, values, index);
            rp_route_patch(&moves, &route, patch, reached,
                           &spectra->blocks[rp_box_of_patch(plasma->config, patch)]);
        }
    }
    return exchange_of(plasma, &moves, true);
}

/* How far inside a face the charge of absorbed particles is seen, in nodes; -1 if it is not. The image
 * cancels it on an electric conductor, and the filter spreads it from a magnetic one. */
static int absorbed_reach(const rp_plasma_config *config, int axis, int side)
{
    const rp_face face = config->faces[axis][side];
    if (!config->walls.carries_charge[axis][side] || face == RP_FACE_PEC)
        return -1;
    if (face == RP_FACE_PML && config->pml.in_domain)
        return config->pml.cells;
    return face == RP_FACE_PMC ? config->filter_passes[axis] : 0;
}

/* Returns NULL if no face has such charge. */
static rp_exchange *route_absorbed_charge(const rp_spectra *spectra, const traffic *charges)
{
    const rp_plasma_config *config = spectra->plasma->config;
    const rp_route route = route_of(spectra, CHARGES, charges, 0);
    rp_moves moves = {.rank = spectra->plasma->mesh->rank};
    rp_box rest = rp_unbounded_box();
    for (int face = 0; face < 2 * config->grid.dims; face++) {
        const int axis = face / 2, reach = absorbed_reach(config, axis, face % 2);
        if (reach < 0)
            continue;
        rp_box beyond = rest;
        if (face % 2)
            beyond.lo[axis] = rest.hi[axis] = rp_max(config->grid.cells[axis] - reach, rest.lo[axis]);
        else
            beyond.hi[axis] = rest.lo[axis] = reach + 1;
        for (int64_t block = 0; block < spectra->count; block++)
            rp_route_zeros(&moves, &route, &spectra->blocks[block], beyond);
    }
    return moves.listed ? exchange_of(spectra->plasma, &moves, false) : NULL;
}

static traffic plan_traffic(const rp_spectra *spectra, quantity what, int first, int count)
{
    traffic values = {first, count, NULL, NULL};
    values.to_arrays = route_to_arrays(spectra, what, &values);
    if (what < CURRENT)
        values.to_patches = route_to_patches(spectra, what, &values);
    return values;
}

/* WarpX's profile, which counts a cell as its low node: sin^2 over the outer half of the guards. */
static double fading(const rp_plasma_config *config, int axis, int64_t point, bool is_staggered)
{
    const int64_t guards = config->spectral.guards[axis], high_guards = guards + !is_staggered;
    const int64_t beyond = point - (config->grid.cells[axis] - 1);
    double share = 0.5;
    if (config->faces[axis][0] == RP_FACE_DAMPED && point < -(guards / 2))
        share = (double)(point + guards) / (double)guards;
    else if (config->faces[axis][1] == RP_FACE_DAMPED && beyond > high_guards / 2)
        share = (double)(high_guards - beyond) / (double)high_guards;
    return sin(RP_PI * share) * sin(RP_PI * share);
}

static const double *tabulate_damping(const rp_plasma *plasma, const rp_block *block, int axis, bool is_layer)
{
    const int64_t first = block->box.lo[axis], count = block->box.hi[axis] - first;
    double *table = rp_allocate(2 * count, sizeof *table);
    for (int64_t i = 0; i < 2 * count; i++) {
        const int64_t point = first + i % count;
        table[i] = is_layer ? rp_pml_damping(plasma, axis, (double)point + (i < count ? 0.0 : 0.5))
                            : fading(plasma->config, axis, point, i >= count);
    }
    const double *on_device = rp_copy_to_device(plasma, table, (size_t)(2 * count) * sizeof *table);
    free(table);
    return on_device;
}

static bool reaches_damped_face(const rp_plasma_config *config, const rp_block *block)
{
    for (int axis = 0; axis < config->grid.dims; axis++)
        if ((config->faces[axis][0] == RP_FACE_DAMPED && block->box.lo[axis] < 0) ||
            (config->faces[axis][1] == RP_FACE_DAMPED && block->box.hi[axis] > config->grid.cells[axis]))
            return true;
    return false;
}

/* `parts` is NULL for the damped faces of the domain's own boxes. */
static void plan_damping(const rp_spectra *spectra, double *parts, op_list *list)
{
    const rp_plasma *plasma = spectra->plasma;
    const rp_grid *grid = &plasma->mesh->grid;
    for (const rp_block *block = spectra->blocks; block < spectra->blocks + spectra->count; block++) {
        if (block->rank != plasma->mesh->rank || !(parts || reaches_damped_face(plasma->config, block)))
            continue;
        rp_block_op op = {.kind = RP_BLOCK_DAMP,
                          .dims = grid->dims,
                          .count = 1,
                          .component_stride = spectra->component_stride,
                          .fields = spectra->points + block->offset,
                          .cleans_e = parts && plasma->config->pml.cleans};
        op.parts = parts ? parts + block->offset : NULL;
        for (int axis = 0; axis < 3; axis++) {
            op.size[axis] = (int)(block->box.hi[axis] - block->box.lo[axis]);
            op.stride[axis] = block->stride[axis];
            op.axes[axis] = tabulate_damping(plasma, block, axis, parts != NULL);
            for (int c = 0; c < RP_MOST_FIELDS; c++)
                op.staggered[c] |= (rp_yee_symmetry(grid, c).staggered >> axis & 1U)
                                   << rp_component_along(grid->dims, axis);
        }
        list->ops = rp_reallocate(list->ops, list->count + 1, sizeof op);
        list->ops[list->count++] = op;
    }
}

static bool needs_general_update(const rp_plasma_config *config)
{
    return config->spectral.updates_with_charge || config->cleans_e || config->cleans_b ||
           rp_is_galilean(config);
}

static int factor_count(const rp_plasma_config *config)
{
    return needs_general_update(config) || config->spectral.corrects_current ? RP_ALL_FACTORS
                                                                             : RP_REAL_FACTORS;
}

static int solved_fields(const rp_plasma_config *config)
{
    return config->cleans_e || config->cleans_b ? RP_MOST_FIELDS : 6;
}

static void plan_layers(const rp_plasma *plasma, psatd *self)
{
    const int sums = plasma->config->pml.cleans ? RP_MOST_FIELDS : 6, parts = rp_split_count(plasma->config);
    const int currents = rp_any_layer_takes_charge(plasma->config) ? 3 : 0;
    self->layers = rp_spectra_create(plasma, true, sums + parts + currents, RP_ALL_FACTORS);
    self->layer_fields = plan_traffic(self->layers, FIELDS, 0, sums);
    self->layer_parts = plan_traffic(self->layers, PARTS, sums, parts);
    self->layer_current = plan_traffic(self->layers, CURRENT, sums + parts, currents);
    plan_damping(self->layers, rp_modes_of(self->layers, sums), &self->damping);
}

static void create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_spectral_config *spectral = &config->spectral;
    const int fields = solved_fields(config), currents = plasma->current ? 3 : 0,
              charges = plasma->charges ? 2 : 0;
    psatd *self = plasma->solver_state = rp_allocate(1, sizeof *self);
    self->domain = rp_spectra_create(plasma, false, fields + currents + charges, factor_count(config));
    self->fields = plan_traffic(self->domain, FIELDS, 0, fields);
    self->current = plan_traffic(self->domain, CURRENT, fields, currents);
    self->charges = plan_traffic(self->domain, CHARGES, fields + currents, charges);
    if (plasma->current && (spectral->corrects_current || spectral->has_vay_deposit))
        self->current.to_patches = route_to_patches(self->domain, CURRENT, &(traffic){.count = 3});
    if (plasma->current && spectral->corrects_own_deposits) {
        self->own_current = route_own_deposits(self->domain, CURRENT, &self->current);
        self->own_charges =
            spectral->corrects_current ? route_own_deposits(self->domain, CHARGES, &self->charges) : NULL;
    }
    if (spectral->updates_with_charge)
        self->absorbed_charge = route_absorbed_charge(self->domain, &self->charges);
    plan_damping(self->domain, NULL, &self->damping);
    if (rp_has_face(config, RP_FACE_PML))
        plan_layers(plasma, self);
}

static void destroy(rp_plasma *plasma)
{
    psatd *self = plasma->solver_state;
    const traffic *all[] = {&self->fields,       &self->current,     &self->charges,
                            &self->layer_fields, &self->layer_parts, &self->layer_current};
    for (int i = 0; i < RP_LENGTH(all); i++) {
        rp_exchange_destroy(all[i]->to_arrays);
        rp_exchange_destroy(all[i]->to_patches);
    }
    rp_exchange_destroy(self->own_current);
    rp_exchange_destroy(self->own_charges);
    rp_exchange_destroy(self->absorbed_charge);
    for (int i = 0; i < self->damping.count; i++)
        rp_release_modes(plasma, &self->damping.ops[i]);
    free(self->damping.ops);

    rp_spectra_destroy(self->domain);
    rp_spectra_destroy(self->layers);
    free(self);
}

static void find_modes(const rp_spectra *spectra, const traffic *values, rp_exchange *to_arrays,
                       const double *field)
{
    rp_exchange_run(to_arrays, spectra->points, field);
    rp_spectra_transform(spectra, true, values->first, values->count);
}

static double *modes_if_any(const rp_spectra *spectra, const traffic *values)
{
    return values->count ? rp_modes_of(spectra, values->first) : NULL;
}

/* From the modes of the deposits to those of the current, which also goes back to the patches. */
static void correct_current(rp_plasma *plasma, const psatd *self)
{
    const bool corrects = plasma->config->spectral.corrects_current;
    rp_spectra_apply(self->domain,
                     &(rp_block_op){.kind = RP_BLOCK_CORRECT,
                                    .fields = self->domain->modes,
                                    .current = modes_if_any(self->domain, &self->current),
                                    .charge = corrects ? modes_if_any(self->domain, &self->charges) : NULL});
    rp_spectra_transform(self->domain, false, 0, 3);
    rp_clear_components(plasma, plasma->spare_current, 3);
    rp_exchange_run(self->current.to_patches, plasma->spare_current, self->domain->points);
    rp_exchange_run(plasma->current_exchange, plasma->current, plasma->spare_current);
}

static void correct_own_deposits(rp_plasma *plasma, const psatd *self)
{
    const rp_spectra *domain = self->domain;
    rp_run_stage(plasma->run, "current correction");
    plasma->run->device->zero(
        plasma->run->device, rp_modes_of(domain, self->current.first),
        (size_t)((self->current.count + self->charges.count) * domain->component_stride) * sizeof(double));
    find_modes(domain, &self->current, self->own_current, plasma->spare_current);
    if (self->own_charges)
        find_modes(domain, &self->charges, self->own_charges, plasma->spare_charges);
    correct_current(plasma, self);
}

static void find_modes_of_sources(rp_plasma *plasma, const psatd *self)
{
    const bool needs_sums =
        plasma->charges && (plasma->config->spectral.updates_with_charge || !self->own_charges);
    if (self->own_current) {
        correct_own_deposits(plasma, self);
    } else if (plasma->current) {
        rp_sum_current(plasma);
        rp_filter(plasma, 3, &plasma->current, &plasma->spare_current);
    }
    if (needs_sums)
        rp_sum_charges(plasma);
    rp_run_stage(plasma->run, "field solve");
    if (plasma->current)
        find_modes(self->domain, &self->current, self->current.to_arrays, plasma->current);
    if (needs_sums)
        find_modes(self->domain, &self->charges, self->charges.to_arrays, plasma->charges);
    if (self->current.to_patches && !self->own_current)
        correct_current(plasma, self);
}

/* Absorbed charge is no longer deposited, so its field counts as an error of Gauss's law. An update with the
 * charge, or cleaning, would spread that over the domain. Where it rests, div E therefore stands for it. */
static void overlook_absorbed_charge(const psatd *self)
{
    const rp_spectra *domain = self->domain;
    rp_spectra_apply(domain, &(rp_block_op){.kind = RP_BLOCK_GAUSS_ERROR,
                                            .fields = domain->modes,
                                            .charge = rp_modes_of(domain, self->charges.first)});
    rp_spectra_transform(domain, false, self->charges.first, 1);
    rp_exchange_run(self->absorbed_charge, domain->points, domain->points);
    rp_spectra_transform(domain, true, self->charges.first, 1);
}

static void advance_layers(const rp_plasma *plasma, const psatd *self)
{
    const rp_spectra *layers = self->layers;
    find_modes(layers, &self->layer_fields, self->layer_fields.to_arrays, plasma->fields);
    find_modes(layers, &self->layer_parts, self->layer_parts.to_arrays, plasma->split);
    if (self->layer_current.count)
        find_modes(layers, &self->layer_current, self->layer_current.to_arrays, plasma->current);
    rp_spectra_apply(layers, &(rp_block_op){.kind = RP_BLOCK_LAYER,
                                            .fields = layers->modes,
                                            .parts = rp_modes_of(layers, self->layer_parts.first),
                                            .current = modes_if_any(layers, &self->layer_current),
                                            .cleans_e = plasma->config->pml.cleans});
    rp_spectra_transform(layers, false, 0, self->layer_fields.count + self->layer_parts.count);
}

static void advance(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    psatd *self = plasma->solver_state;
    find_modes_of_sources(plasma, self);
    find_modes(self->domain, &self->fields, self->fields.to_arrays, plasma->fields);
    if (self->absorbed_charge)
        overlook_absorbed_charge(self);
    const rp_block_op update = {
        .kind = needs_general_update(config) ? RP_BLOCK_GENERAL
                : plasma->current            ? RP_BLOCK_CURRENT
                                             : RP_BLOCK_VACUUM,
        .fields = self->domain->modes,
        .current = modes_if_any(self->domain, &self->current),
        .charge = config->spectral.updates_with_charge ? modes_if_any(self->domain, &self->charges) : NULL,
        .has_gauss_error = self->absorbed_charge != NULL,
        .cleans_e = config->cleans_e,
        .cleans_b = config->cleans_b};
    rp_spectra_apply(self->domain, &update);

    rp_spectra_transform(self->domain, false, 0, self->fields.count);
    if (self->layers)
        advance_layers(plasma, self);
    for (int i = 0; i < self->damping.count; i++)
        plasma->run->device->spectral->apply(&self->damping.ops[i]);
    rp_exchange_run(self->fields.to_patches, plasma->fields, self->domain->points);
    if (self->layers) {
        rp_exchange_run(self->layer_fields.to_patches, plasma->fields, self->layers->points);
        rp_exchange_run(self->layer_parts.to_patches, plasma->split, self->layers->points);
    }
}

/* The arrays are free between steps. */
static void divergence_of_e(const rp_plasma *plasma, double *out)
{
    const psatd *self = plasma->solver_state;
    const rp_spectra *domain = self->domain;
    find_modes(domain, &(traffic){.count = 3}, self->fields.to_arrays, plasma->fields);
    rp_spectra_apply(domain, &(rp_block_op){.kind = RP_BLOCK_DIVERGENCE, .fields = domain->modes});
    rp_spectra_transform(domain, false, 0, 1);
    const rp_halo halo = {1, .above = 1};
    rp_exchange *back = route_to_patches(domain, CHARGES, &(traffic){.count = 1});
    rp_exchange *ghosts = rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->mesh, &halo);
    rp_clear_components(plasma, out, 1);
    rp_exchange_run(back, out, domain->points);
    rp_exchange_run(ghosts, out, out);
    rp_exchange_destroy(back);
    rp_exchange_destroy(ghosts);
}

/* The points of the largest array, and of all on the fullest rank. */
static void measure_boxes(const rp_plasma_config *config, bool of_layers, int ranks, double *largest,
                          double *held)
{
    const rp_spectral_config *spectral = &config->spectral;
    double boxes = 1.0, layers = 0.0;
    *largest = 1.0;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        const int guards = (of_layers ? spectral->layer_guards : spectral->guards)[axis];
        const double side = (double)rp_box_start(config, axis, 1) + 2.0 * guards + (axis ? 0.0 : 2.0);
        const int faces = (config->faces[axis][0] == RP_FACE_PML) + (config->faces[axis][1] == RP_FACE_PML);
        const double count = (double)spectral->box_count[axis];
        layers = layers * (count * side + faces * config->pml.cells) / (count * side) +
                 faces * (config->pml.cells + 2.0 * guards) / (count * side);
        *largest *= side;
        boxes *= count;
    }
    *held = *largest * ceil(boxes / ranks) * (of_layers ? layers : 1.0);
}

/* On several ranks, messages carry about half of the boxes' values, and all of the slabs'. */
static double doubles(const rp_plasma_config *config, int ranks, double points)
{
    (void)points;
    const rp_grid *grid = &config->grid;
    const int fields = solved_fields(config);
    const int components =
        fields + (rp_model_species_count(config) ? 3 : 0) + (rp_steps_need_charge(config) ? 2 : 0);
    double largest = 0.0, held = 0.0;
    if (config->spectral.is_global) {
        const int64_t holders =
            grid->dims == 1 ? 1
                            : rp_min(ranks, rp_min(grid->cells[grid->dims - 1], grid->cells[grid->dims - 2]));
        held = (double)rp_padded_row(grid->cells[0]) * (double)grid->cells[1] * (double)grid->cells[2] /
               (double)holders;
        return held * ((ranks > 1 ? 3.0 * components + 4.0 : components) + 0.5 * factor_count(config));
    }
    const double copies = ranks > 1 ? 1.5 : 1.0;
    measure_boxes(config, false, ranks, &largest, &held);
    const double in_domain = copies * components * held + 0.5 * factor_count(config) * largest;
    measure_boxes(config, true, ranks, &largest, &held);
    const int in_layers =
        rp_field_count(config) + rp_split_count(config) + (rp_any_layer_takes_charge(config) ? 3 : 0);
    return in_domain + held * (copies * in_layers + 0.25 * RP_ALL_FACTORS);
}

const rp_field_solver rp_psatd_solver = {.create = create,
                                         .destroy = destroy,
                                         .advance = advance,
                                         .divergence_of_e = divergence_of_e,
                                         .doubles = doubles};
