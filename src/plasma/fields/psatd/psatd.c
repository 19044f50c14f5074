/* psatd.c: one step of the pseudo-spectral analytical time-domain (PSATD) solver. */
#include "spectra.h"

#include "rapidity/math/lanes.h"

#include <stdlib.h>

enum { E_BITS = 7 }; /* its components, for an op */

typedef struct {
    rp_spectra *domain, *layers; /* the second is NULL without a PML */
    rp_spectral_traffic fields, current, charges, layer_fields, layer_parts, layer_current;
    rp_spectral_traffic own_current, own_charges; /* from each patch's deposits to its box */
    rp_exchange *absorbed_charge; /* clears the error of Gauss's law where such charge rests */
    rp_block_op_list damping;
} psatd;

/* A box that corrects its own deposits on a grid at rest needs only the change of their charge. */
static bool corrects_by_change(const rp_plasma_config *config)
{
    return config->spectral.corrects_own_deposits && !rp_is_galilean(config);
}

static int part_count(const rp_plasma_config *config)
{
    int8_t components[RP_MOST_PARTS];
    return rp_find_parts(config, components);
}

static int solved_fields(const rp_plasma_config *config)
{
    return config->cleans_e || config->cleans_b ? RP_MOST_FIELDS : 6;
}

/* Merged layers put the gains of their parts in place of the domain's sources. */
static int domain_components(const rp_plasma_config *config, bool has_current)
{
    const int sources = (has_current ? 3 : 0) + (rp_steps_need_charge(config) ? 2 : 0);
    return solved_fields(config) + (int)rp_max(sources, rp_merges_layers(config) ? part_count(config) : 0);
}

static void plan_layers(const rp_plasma *plasma, psatd *self)
{
    const bool is_merged = self->domain->merges_layers;
    const int sums = rp_layer_field_count(plasma->config), parts = part_count(plasma->config);
    const int currents = rp_any_layer_takes_charge(plasma->config) && !is_merged ? 3 : 0;
    self->layers = is_merged ? rp_view_of_layers(self->domain)
                             : rp_spectra_create(plasma, true, sums + parts + currents);
    if (!is_merged)
        self->layer_fields = rp_plan_traffic(self->layers, RP_SPECTRAL_FIELDS, 0, sums);
    self->layer_parts = rp_plan_traffic(self->layers, RP_SPECTRAL_PARTS, sums, parts);
    self->layer_current = rp_plan_traffic(self->layers, RP_SPECTRAL_CURRENT, sums + parts, currents);
    rp_plan_spectral_damping(self->layers, true, &self->damping);
}

static void plan_own_deposits(const rp_plasma_config *config, psatd *self)
{
    self->own_current = (rp_spectral_traffic){self->current.first, .count = 3};
    self->own_current.to_arrays =
        rp_route_own_deposits(self->domain, RP_SPECTRAL_CURRENT, &self->own_current);
    self->own_current.to_patches = rp_route_to_patches(self->domain, RP_SPECTRAL_CURRENT, &self->current);
    if (!config->spectral.corrects_current)
        return;
    self->own_charges =
        (rp_spectral_traffic){self->charges.first, .count = corrects_by_change(config) ? 1 : 2};
    self->own_charges.to_arrays =
        rp_route_own_deposits(self->domain, RP_SPECTRAL_CHARGES, &self->own_charges);
}

static void create(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_spectral_config *spectral = &config->spectral;
    const int fields = solved_fields(config), currents = plasma->level.current ? 3 : 0,
              charges = plasma->level.charges ? 2 : 0;
    psatd *self = plasma->solver_state = rp_allocate(1, sizeof *self);
    self->domain = rp_spectra_create(plasma, false, domain_components(config, currents > 0));
    self->fields = rp_plan_traffic(self->domain, RP_SPECTRAL_FIELDS, 0, fields);
    self->current = rp_plan_traffic(self->domain, RP_SPECTRAL_CURRENT, fields, currents);
    self->charges = rp_plan_traffic(self->domain, RP_SPECTRAL_CHARGES, fields + currents, charges);
    if (plasma->level.current && spectral->corrects_own_deposits)
        plan_own_deposits(config, self);
    else if (plasma->level.current && (spectral->corrects_current || spectral->has_vay_deposit))
        self->current.to_patches = rp_route_to_patches(self->domain, RP_SPECTRAL_CURRENT, &self->current);
    if (spectral->updates_with_charge)
        self->absorbed_charge = rp_route_absorbed_charge(self->domain, &self->charges);
    rp_plan_spectral_damping(self->domain, false, &self->damping);
    if (rp_has_face(config, RP_FACE_PML))
        plan_layers(plasma, self);
}

static void destroy(rp_plasma *plasma)
{
    psatd *self = plasma->solver_state;
    const rp_spectral_traffic *all[] = {&self->fields,       &self->current,     &self->charges,
                                        &self->layer_fields, &self->layer_parts, &self->layer_current,
                                        &self->own_current,  &self->own_charges};
    for (int i = 0; i < RP_LENGTH(all); i++) {
        rp_exchange_destroy(all[i]->to_arrays);
        rp_exchange_destroy(all[i]->to_patches);
    }
    rp_exchange_destroy(self->absorbed_charge);
    rp_release_spectral_damping(plasma, &self->damping);
    rp_spectra_destroy(self->domain);
    rp_spectra_destroy(self->layers);
    free(self);
}

static void find_modes(const rp_spectra *spectra, const rp_spectral_traffic *values, const double *field)
{
    if (values->count == 0)
        return;
    rp_exchange_run(values->to_arrays, spectra->points, field);
    rp_spectra_transform(spectra, true, values->first, values->count);
}

static int first_if_any(const rp_spectral_traffic *values)
{
    return values->count ? values->first : 0;
}

static uint32_t bits_of(const rp_spectral_traffic *values)
{
    return ((1U << values->count) - 1) << values->first;
}

/* Takes the current that an op has made of the deposits back to the patches. */
static void return_current(rp_plasma *plasma, const rp_spectra *domain, const rp_spectral_traffic *current)
{
    rp_spectra_transform(domain, false, current->first, 3);
    rp_clear_components(plasma, plasma->level.current_buffer, 3);
    rp_exchange_run(current->to_patches, plasma->level.current_buffer, domain->points);
    rp_exchange_run(plasma->level.current_exchange, plasma->level.current, plasma->level.current_buffer);
}

static void correct_own_deposits(rp_plasma *plasma, const psatd *self)
{
    const rp_spectra *domain = self->domain;
    const rp_spectral_traffic *current = &self->own_current, *charges = &self->own_charges;
    rp_run_stage(plasma->run, "current correction");
    plasma->run->device->zero(plasma->run->device, domain->points + current->first * domain->component_stride,
                              (size_t)((current->count + charges->count) * domain->component_stride) *
                                  sizeof(double));
    find_modes(domain, current, plasma->level.current_buffer);
    find_modes(domain, charges, plasma->level.charge_buffer);
    rp_spectra_apply(domain, &(rp_mode_op){RP_MODES_CORRECT, bits_of(current) | bits_of(charges),
                                           bits_of(current), current->first, charges->first,
                                           .change = charges->count == 1 ? charges->first : 0,
                                           .converts_current = true, .corrects_current = charges->count > 0});
    return_current(plasma, domain, current);
}

static bool needs_summed_charges(const rp_plasma *plasma, const psatd *self)
{
    return plasma->level.charges &&
           (plasma->config->spectral.updates_with_charge || !self->own_charges.count);
}

static void sum_deposits(rp_plasma *plasma)
{
    const psatd *self = plasma->solver_state;
    if (self->own_current.count) {
        correct_own_deposits(plasma, self);
    } else if (plasma->level.current) {
        rp_sum_current(plasma);
        rp_filter(plasma, 3, &plasma->level.current, &plasma->level.current_buffer);
    }
    if (needs_summed_charges(plasma, self))
        rp_sum_charges(plasma);
}

/* Absorbed charge is no longer deposited, so its field counts as an error of Gauss's law. An update with the
 * charge, or cleaning, would spread that error over the domain. Where such charge rests, div E therefore
 * takes the place of the charge density. */
static void overlook_absorbed_charge(const psatd *self)
{
    const rp_spectra *domain = self->domain;
    rp_spectra_apply(domain, &(rp_mode_op){RP_MODES_GAUSS_ERROR, E_BITS | bits_of(&self->charges),
                                           bits_of(&self->charges), .charge = self->charges.first});
    rp_spectra_transform(domain, false, self->charges.first, 1);
    rp_exchange_run(self->absorbed_charge, domain->points, domain->points);
    rp_spectra_transform(domain, true, self->charges.first, 1);
}

static void advance_domain(rp_plasma *plasma, const psatd *self)
{
    const rp_plasma_config *config = plasma->config;
    const bool converts = self->current.to_patches != NULL, has_charges = needs_summed_charges(plasma, self);
    find_modes(self->domain, &self->current, plasma->level.current);
    if (has_charges)
        find_modes(self->domain, &self->charges, plasma->level.charges);
    find_modes(self->domain, &self->fields, plasma->level.fields);
    if (self->absorbed_charge)
        overlook_absorbed_charge(self);
    const rp_mode_op update = {.kind = rp_needs_general_update(config) ? RP_MODES_GENERAL
                                       : plasma->level.current         ? RP_MODES_CURRENT
                                                                       : RP_MODES_VACUUM,
                               .reads = bits_of(&self->fields) | bits_of(&self->current) |
                                        (has_charges ? bits_of(&self->charges) : 0),
                               .writes = bits_of(&self->fields) | (converts ? bits_of(&self->current) : 0),
                               .current = first_if_any(&self->current),
                               .charge = first_if_any(&self->charges),
                               .change = self->absorbed_charge ? self->charges.first + 1 : 0,
                               .converts_current = converts,
                               .corrects_current = config->spectral.corrects_current && has_charges,
                               .updates_with_charge = config->spectral.updates_with_charge && has_charges,
                               .cleans_e = config->cleans_e,
                               .cleans_b = config->cleans_b};
    rp_spectra inner = *self->domain;
    inner.group_count = inner.inner_groups;
    rp_spectra_apply(&inner, &update);
    if (converts)
        return_current(plasma, self->domain, &self->current);
    rp_spectra_transform(&inner, false, 0, self->fields.count);
}

/* On a grid at rest, the op finds only what the parts gain. Merged layers have their modes from the domain.
 */
static void advance_layers(const rp_plasma *plasma, const psatd *self)
{
    const rp_spectra *layers = self->layers;
    const bool drifts = rp_is_galilean(plasma->config);
    const double *parts = *rp_field_named(&plasma->level, RP_SPLIT_FIELD)->values;
    const uint32_t of_fields = bits_of(layers->merges_layers ? &self->fields : &self->layer_fields),
                   of_parts = bits_of(&self->layer_parts);
    const rp_spectral_traffic *current = layers->merges_layers ? &self->current : &self->layer_current;
    find_modes(layers, &self->layer_fields, plasma->level.fields);
    if (drifts)
        find_modes(layers, &self->layer_parts, parts);
    find_modes(layers, &self->layer_current, plasma->level.current);
    rp_mode_op op = {RP_MODES_LAYER, of_fields | (drifts ? of_parts : 0) | bits_of(current),
                     of_fields | of_parts, first_if_any(current),
                     .cleans_e = plasma->config->has_cleaning_fields};
    rp_find_parts(plasma->config, op.parts);
    rp_spectra_apply(layers, &op);
    rp_spectra_transform(layers, false, 0, self->layer_parts.first + self->layer_parts.count);
    if (!drifts)
        rp_exchange_run(self->layer_parts.to_arrays, layers->points, parts);
}

static void advance(rp_plasma *plasma)
{
    const psatd *self = plasma->solver_state;
    rp_run_stage(plasma->run, "field solve");
    advance_domain(plasma, self);
    if (self->layers)
        advance_layers(plasma, self);
    for (int i = 0; i < self->damping.count; i++)
        plasma->run->device->spectral->apply(&self->damping.ops[i]);
    rp_exchange_run(self->fields.to_patches, plasma->level.fields, self->domain->points);
    if (!self->layers)
        return;
    if (!self->layers->merges_layers)
        rp_exchange_run(self->layer_fields.to_patches, plasma->level.fields, self->layers->points);
    rp_exchange_run(self->layer_parts.to_patches, *rp_field_named(&plasma->level, RP_SPLIT_FIELD)->values,
                    self->layers->points);
}

/* The divergence borrows the transforms' arrays, which hold nothing between steps. */
static void divergence_of_e(const rp_plasma *plasma, double *out)
{
    const psatd *self = plasma->solver_state;
    const rp_spectra *domain = self->domain;
    find_modes(domain, &(rp_spectral_traffic){.count = 3, .to_arrays = self->fields.to_arrays},
               plasma->level.fields);
    rp_spectra_apply(domain, &(rp_mode_op){RP_MODES_DIVERGENCE, E_BITS, .writes = 1});
    rp_spectra_transform(domain, false, 0, 1);
    const rp_halo halo = {1, .above = 1};
    rp_exchange *back = rp_route_to_patches(domain, RP_SPECTRAL_CHARGES, &(rp_spectral_traffic){.count = 1});
    rp_exchange *ghosts = rp_exchange_of(plasma, halo);
    rp_clear_components(plasma, out, 1);
    rp_exchange_run(back, out, domain->points);
    rp_exchange_run(ghosts, out, out);
    rp_exchange_destroy(back);
    rp_exchange_destroy(ghosts);
}

/* The buffer holds a vector of complex lines along the last axis for each component. */
double rp_spectral_buffer_bytes(const rp_plasma_config *config)
{
    const int last = config->grid.dims - 1;
    const int64_t length = rp_box_start(config, last, 1) + 2 * (int64_t)config->spectral.guards[last];
    return (last ? (double)length : 1.0) * (domain_components(config, true) + part_count(config)) *
           RP_DOUBLE_LANES * sizeof(rp_complex);
}

/* On several ranks, messages carry about half of the boxes' values, and all of the slabs'. */
static double doubles(const rp_plasma_config *config, int ranks, double points)
{
    (void)points;
    const rp_grid *grid = &config->grid;
    const int components = domain_components(config, rp_model_species_count(config) > 0);
    if (config->spectral.is_global) {
        const int64_t holders =
            grid->dims == 1 ? 1
                            : rp_min(ranks, rp_min(grid->cells[grid->dims - 1], grid->cells[grid->dims - 2]));
        const double on_rank = (double)rp_padded_row(grid->cells[0]) * (double)grid->cells[1] *
                               (double)grid->cells[2] / (double)holders;
        return on_rank * ((ranks > 1 ? 3.0 * components + 4.0 : components) + 0.5 * rp_factor_count(config));
    }
    const rp_array_sizes sizes = rp_estimate_arrays(config);
    const int64_t *counts = config->spectral.box_count;
    const double boxes = (double)counts[0] * (double)counts[1] * (double)counts[2],
                 copies = ranks > 1 ? 1.5 : 1.0;
    const double share = ranks > 1 ? ceil(boxes / ranks) * sizes.largest / sizes.domain : 1.0;
    const double tables = 0.5 * rp_factor_count(config);
    if (rp_merges_layers(config)) /* nearly every box of a few has a shape of its own */
        return (copies * components * share + tables * fmin(share, 4.0 / boxes)) * sizes.merged;
    const int in_layers =
        rp_field_count(config) + part_count(config) + (rp_any_layer_takes_charge(config) ? 3 : 0);
    return share * (copies * components * sizes.domain + (copies * in_layers + 0.5 * tables) * sizes.layers) +
           tables * sizes.largest;
}

const rp_field_solver rp_psatd_solver = {"PSATD",
                                         .is_spectral = true,
                                         .margin = 1,
                                         .create = create,
                                         .destroy = destroy,
                                         .sum_deposits = sum_deposits,
                                         .advance = advance,
                                         .divergence_of_e = divergence_of_e,
                                         .doubles = doubles};
