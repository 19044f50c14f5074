/* thin_layer_keys.c: plasma that is thinner than a cell is loaded with its charge, or refused. */
#include "keys.h"

static const rp_key keys[] = {
    {"rapidity.load_thin_layers", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
     .reason = "plasma that is thinner than a cell would vanish, or get the wrong charge",
     .help =
         "Try every site of a cell, and move the sites in between bounds that are less than a cell apart."},
};
const rp_key_table rp_thin_layer_keys = RP_KEY_TABLE("Thin layers", keys);

/* Bounds that are closer than this many cells are taken to coincide. */
static const double thinnest_layer = 1e-6;

/* A drift that varies bends the bounds on the lattice, along the window's axis and the boost's. */
static bool has_straight_bounds(const rp_plasma_config *config, const rp_source_spec *source, int axis)
{
    for (int which = RP_MEAN; which < RP_SPREAD; which++)
        if (source->profiles[which].function.length || source->files[which].path)
            return !(source->continuous && axis == config->motion.axis) &&
                   !(rp_is_boosted(config) && axis == config->grid.dims - 1);
    return true;
}

/* Squeezes the source along the axes where its sites would miss the layer's charge. Returns whether its
 * bounds are less than a cell apart along any. */
static bool squeeze(rp_deck *deck, const rp_plasma_config *config, rp_source_spec *source)
{
    bool is_thin = false;
    for (int axis = 0; axis < config->grid.dims; axis++) {
        double lo = 0.0, hi = 0.0;
        rp_find_extent(config, source, axis, &lo, &hi);
        if (!(hi - lo > thinnest_layer && hi - lo < 1.0 - thinnest_layer))
            continue;
        is_thin = true;
        const double sites = (double)source->per_cell[axis];
        const double loaded = (ceil(hi * sites - 0.5) - ceil(lo * sites - 0.5)) / sites;
        const bool is_right = !source->type->is_random && fabs(loaded - (hi - lo)) < 1e-9;
        if (!is_right && has_straight_bounds(config, source, axis) && rp_read_safe_switch(deck, keys, NULL))
            source->squeezed_axes |= 1U << axis;
    }
    source->tries_every_site = source->squeezed_axes != 0;
    return is_thin;
}

static void report_layer(rp_deck *deck, const rp_plasma_config *config, const rp_source_spec *source,
                         const rp_thin_features *found)
{
    const bool is_random = source->type->is_random;
    const char axis = rp_axis_name(config->grid.dims, found->axis);
    char cure[80] = "";
    if (!found->is_tilted)
        snprintf(cure, sizeof cure,
                 ", or give the layer by %cmin and %cmax, which load any thickness exactly", axis, axis);
    rp_deck_hazard(deck, &rp_loading_keys.keys[source->type->count_key], source->prefix,
                   "the %slayer near %c = %.6g m is %.3g cells thick, so it would get %s%.3g%s. Use smaller "
                   "cells or more particles in a cell%s.",
                   found->is_tilted ? "tilted " : "", axis, found->position, found->thickness,
                   is_random ? "only about " : "", (is_random ? 1.0 : 100.0) * found->loaded,
                   is_random ? " particles" : "% of its charge", cure);
}

static void read_source(rp_deck *deck, const rp_plasma_config *config, int species, int index)
{
    rp_source_spec *source = &config->species[species].sources[index];
    const bool is_thin = squeeze(deck, config, source);
    if (source->files[RP_DENSITY].path || !(is_thin || source->profiles[RP_DENSITY].function.length))
        return;
    const rp_thin_features found = rp_find_thin_features(config, species, index);
    if (found.escapes_probes)
        source->tries_every_site = rp_read_safe_switch(deck, keys, NULL);
    if (found.thickness > 0.0 && (!rp_deck_guards_health(deck) || rp_read_safe_switch(deck, keys, NULL)))
        report_layer(deck, config, source, &found);
}

void rp_read_thin_layers(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    for (int species = 0; species < config->species_count && rp_deck_error_count(deck) == 0; species++)
        for (int index = 0; index < config->species[species].source_count; index++)
            if (rp_fills_cells(&config->species[species].sources[index]))
                read_source(deck, config, species, index);
}
