/* slow_keys.c: what a window that is slower than light needs: a front that continues the fields which reach
 * it, and with CKC a shorter time step. */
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
    return rp_has_profiles(source, mean, 1) || (source->distribution != RP_COLD && !is_screened);
}

/* Returns the name of an injected species with such a current, or NULL. */
static const char *find_current(const rp_plasma_config *config)
{
    RP_EACH_SPECIES(species, config)
        for (int i = 0; species->deposits && species->pushed && i < species->source_count; i++)
            if (species->sources[i].continuous && has_current(config, &species->sources[i]))
                return species->name;
    return NULL;
}

/* A layer in the domain lets its fields in as it is. */
static bool can_continue(const rp_plasma_config *config)
{
    return rp_is_electromagnetic(config) && rp_waves_can_overtake(config) && !rp_is_galilean(config) &&
           !config->layers[config->motion.axis][rp_front_side(config)].in_domain;
}

/* The margin is for a deck that computes the limit for itself. */
static const double greatest_trapped_courant = 0.99 + 1e-14;

/* At its limit CKC barely holds the shortest wave along the finest axis. If that axis lies across a slow
 * window and has no layer, the wave stays, and each shift that cuts it off feeds it. Returns the largest
 * Courant number of such an axis for a time step, or 0. */
static double trapped_courant(const rp_plasma_config *config, double dt)
{
    const rp_face *ends = config->faces[config->motion.axis];
    const bool is_absorbed = ends[0] == ends[1] && rp_rear_layer_damps_shifts(config);
    double largest = 0.0;
    if (!config->solver->has_wide_stencil || !rp_grid_is_slow(config) || is_absorbed ||
        (ends[0] != RP_FACE_PML && ends[1] != RP_FACE_PML))
        return 0.0;
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (axis != config->motion.axis && config->faces[axis][0] != RP_FACE_PML &&
            config->faces[axis][1] != RP_FACE_PML)
            largest = fmax(largest, RP_LIGHT_SPEED * dt / config->grid.spacing[axis]);
    return largest;
}

static void choose_cfl(const rp_config_reader *reader)
{
    const rp_plasma_config *config = reader->config;
    const rp_key *key = rp_key_of_time_step(reader->deck, config);
    if (key->safe_default && reader->grid_known && reader->solver_known &&
        trapped_courant(config, rp_unit_time_step(config)) > greatest_trapped_courant)
        rp_deck_choose_default(reader->deck, key, NULL);
}

static void check_cfl(const rp_config_reader *reader)
{
    const rp_plasma_config *config = reader->config;
    const rp_key *key = rp_key_of_time_step(reader->deck, config);
    if (rp_deck_is_valid(reader->deck, key, NULL) &&
        trapped_courant(config, config->dt) > greatest_trapped_courant)
        rp_deck_hazard(reader->deck, key, NULL,
                       "so near to its limit, CKC with a PML and a window slower than 0.3 c makes the fields "
                       "grow exponentially. Use at most %.6g, or the Yee solver.",
                       0.98 * (key->unit ? rp_unit_time_step(config) : 1.0));
}

void rp_read_window_layers(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    if (can_continue(config) && (rp_has_layer_ahead(config) || rp_can_damp_shifts(config)))
        config->motion.continues_fields = rp_read_safe_switch(deck, keys, NULL);
    rp_read_rear_layer(deck, config);
    choose_cfl(reader);
}

/* A layer that is to keep Gauss's law must take all of the particles' current or none of it. A gap of vacuum
 * before the layer keeps their shapes out of it. */
static void read_flux(rp_deck *deck, rp_plasma_config *config)
{
    /* Only on the Yee grid is div E at a node that of the six points around it. */
    const bool is_local = !config->solver->is_spectral && !config->grid.is_collocated;
    if (!can_continue(config) || !is_local || (!rp_has_layer_ahead(config) && config->grid.dims > 1))
        return;
    const char *species = find_current(config);
    if (species)
        rp_deck_note(deck,
                     "%s drifts or diffuses through the window's front. Charge that crosses it counts as "
                     "neutralised there, as if the plasma ahead had screened it.",
                     species);
    if (species && !rp_has_layer_ahead(config))
        return;
    config->motion.continues_fields = rp_read_safe_switch(deck, keys, NULL);
    rp_window_of(config)->continues_flux = config->motion.continues_fields;
    if (config->motion.continues_fields && rp_has_layer_ahead(config) && rp_model_species_count(config) > 0 &&
        !species)
        config->layers[config->motion.axis][rp_front_side(config)].gap =
            config->order / 2 + 1 + config->filter_passes[config->motion.axis];
}

void rp_read_slow_window(rp_config_reader *reader)
{
    check_cfl(reader);
    read_flux(reader->deck, reader->config);
}
