/* front_keys.c: how far the front of a slow window continues the fields that reach it. */
#include "front.h"
#include "plasma/injection/injection.h"
#include "plasma/pml/pml.h"

static const rp_key keys[] = {
    {"rapidity.continue_window_fields", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
     .reason = "the ends of a slow window would turn waves into noise, and break Gauss's law",
     .help = "The new cells of a window that is slower than light continue the field at its front: they take "
             "that of the PML there, and the normal E that Gauss's law asks for. A PML behind it damps what "
             "a shift takes deeper."},
};
const rp_key_table rp_window_front_keys = RP_KEY_TABLE("Front of a slow window", keys);

/* Whether a source keeps moving charge through the front, where the plasma ahead would screen it. Unscreened,
 * the field of that charge would grow until it disturbed all new plasma. Image charges screen a thermal
 * current. */
static bool has_current(const rp_plasma_config *config, const rp_source_spec *source)
{
    const int axis = config->motion.axis, mean = RP_MEAN + rp_component_along(config->grid.dims, axis);
    const bool is_screened = config->faces[axis][rp_front_side(config)] == RP_FACE_PEC;
    return source->profiles[mean].constant != 0.0 || source->profiles[mean].function.length ||
           source->files[mean].path || (source->distribution != RP_COLD && !is_screened);
}

/* Returns the name of an injected species with such a current, or NULL. */
static const char *find_current(const rp_plasma_config *config)
{
    for (const rp_species_config *species = config->species;
         species < config->species + config->species_count; species++)
        for (int i = 0; species->deposits && species->pushed && i < species->source_count; i++)
            if (species->sources[i].continuous && has_current(config, &species->sources[i]))
                return species->name;
    return NULL;
}

/* A layer in the domain lets its fields in as it is. */
static bool can_continue(const rp_plasma_config *config)
{
    return rp_is_electromagnetic(config) && rp_waves_can_overtake(rp_window_of(config)) &&
           !rp_is_galilean(config) && !(rp_has_layer_ahead(config) && rp_pml_of(config)->in_domain);
}

static void read_key(rp_deck *deck, rp_window_config *window)
{
    rp_deck_choose_default(deck, keys, NULL);
    window->continues_fields = rp_deck_switch(deck, keys, NULL);
}

void rp_read_window_layers(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    if (can_continue(config) && (rp_has_layer_ahead(config) || rp_can_damp_shifts(config)))
        read_key(deck, rp_module_config(config, &rp_window_module));
    rp_read_rear_layer(deck, config);
    rp_choose_window_cfl(reader);
}

/* A layer that is to keep Gauss's law must take all of the particles' current or none of it. A gap of vacuum
 * before the layer keeps their shapes out of it. */
void rp_read_window_flux(rp_deck *deck, rp_plasma_config *config)
{
    rp_window_config *window = rp_module_config(config, &rp_window_module);
    if (!can_continue(config) || !rp_has_local_divergence(config) ||
        (!rp_has_layer_ahead(config) && config->grid.dims > 1))
        return;
    const char *species = find_current(config);
    if (species)
        rp_deck_note(deck,
                     "%s drifts or diffuses through the window's front. Charge that crosses it counts as "
                     "neutralised there, as if the plasma ahead had screened it.",
                     species);
    if (species && !rp_has_layer_ahead(config))
        return;
    read_key(deck, window);
    window->continues_flux = window->continues_fields;
    if (window->continues_flux && rp_has_layer_ahead(config) && rp_model_species_count(config) > 0 &&
        !species)
        config->layers[config->motion.axis][rp_front_side(config)].gap =
            config->order / 2 + 1 + config->filter_passes[config->motion.axis];
}
