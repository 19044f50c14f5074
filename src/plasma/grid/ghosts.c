/* ghosts.c: how far the gather, the deposits, the filter and the solvers reach beyond a patch. */
#include "plasma/module.h"

static int largest(const int values[3])
{
    return (int)rp_max(values[0], rp_max(values[1], values[2]));
}

rp_box rp_patch_with_ghosts(const rp_grid *grid, int64_t patch, int below, int above)
{
    rp_box box = rp_patch_box(grid, patch);
    for (int axis = 0; axis < grid->dims; axis++) {
        box.lo[axis] -= below;
        box.hi[axis] += above;
    }
    return box;
}

/* In WarpX an electrostatic field is zero beyond a wall, unless the deck adds one of its own. */
static rp_symmetry symmetry_of(const rp_plasma_config *config, int component)
{
    const bool is_mirrored = rp_is_electromagnetic(config) || config->mirrors_static_fields ||
                             rp_has_initial_field(config, component / 3 * 3);
    return is_mirrored ? rp_field_symmetry(config, component) : rp_yee_symmetry(&config->grid, component);
}

rp_halo rp_field_halo(const rp_plasma_config *config)
{
    const int gather_below = config->order / 2 + (config->gather == RP_GATHER_GALERKIN ? 0 : 1);
    rp_halo halo = {.component_count = rp_lacks_b(config) ? 3 : rp_field_count(config),
                    .below = (int)rp_max(2 * config->solver->margin - 1,
                                         rp_max(gather_below, config->output_order / 2 + 1)),
                    .above = (int)rp_max(2, (config->order + 1) / 2)};
    halo.leading[config->motion.axis] = (config->motion.rear ? -1 : 1) * config->motion.largest_shift;
    for (int axis = 0; axis < config->grid.dims; axis++)
        halo.further[axis] =
            (int)rp_max(config->field_centring[axis] / 2 - 1, 0) +
            (config->has_nci_filter && axis == config->grid.dims - 1 ? RP_NCI_FILTER_REACH : 0);
    for (int component = 0; component < halo.component_count; component++)
        halo.components[component] = symmetry_of(config, component);
    return halo;
}

rp_halo rp_deposit_halo(const rp_plasma_config *config, int count)
{
    const int widening =
        largest(config->filter_passes) + (count == 3 ? largest(config->current_centring) / 2 : 0);
    const int further = config->has_long_moves || rp_is_galilean(config) ? 1 : 0;
    rp_halo halo = {.component_count = count,
                    .below = config->solver->margin - 1 + widening,
                    .above = 1 + widening,
                    .sums = true,
                    .reach_below = rp_current_reach_below(config->order, config->deposit) + further,
                    .reach_above = rp_current_reach_above(config->order) + further};
    for (int c = 0; c < count; c++) {
        halo.components[c] = rp_deposit_symmetry(config, count == 3 ? c : RP_F);
        if (config->current_centring[0] && !config->spectral.corrects_own_deposits)
            halo.components[c].staggered = 0;
    }
    return halo;
}

static int widest(rp_halo halo)
{
    int64_t most = rp_max(halo.reach_below, halo.reach_above);
    for (int axis = 0; axis < 3; axis++)
        most = rp_max(most, halo.further[axis] + rp_max(halo.below + rp_max(-halo.leading[axis], 0),
                                                        halo.above + rp_max(halo.leading[axis], 0)));
    return (int)most;
}

int rp_plasma_ghosts(const rp_plasma_config *config)
{
    const bool has_deposits = rp_model_species_count(config) > 0 || rp_steps_need_charge(config);
    return (int)rp_max(widest(rp_field_halo(config)), has_deposits ? widest(rp_deposit_halo(config, 3)) : 0);
}

rp_exchange *rp_exchange_of(const rp_plasma *plasma, rp_halo halo)
{
    return rp_exchange_create(plasma->run->comm, plasma->run->device, plasma->level.mesh, &halo);
}
