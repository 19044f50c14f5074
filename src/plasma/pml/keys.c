/* keys.c: the keys of the absorbing layers. */
#include "layer.h"

/* Keeps the padded grid's counts far from overflow. */
enum { THICKEST = 10000 };

enum {
    CELLS,
    DELTA,
    IN_DOMAIN,
    HAS_PARTICLES,
    DAMPS_CURRENT,
    PARTICLE_SPEED,
    CLEANS_E,
    CLEANS_B,
    IS_EMPTIED
};
static const rp_key keys[] = {
    [CELLS] = {"warpx.pml_ncell", RP_KEY_INTEGER, .default_value = "10", .range = RP_BETWEEN(1, THICKEST),
               .help = "The thickness of each layer, in cells."},
    [DELTA] = {"warpx.pml_delta", RP_KEY_INTEGER, .default_value = "10", .range = RP_AT_LEAST(1),
               .help = "The depth, in cells, at which the damping rate reaches 4 c / spacing."},
    [IN_DOMAIN] = {"warpx.do_pml_in_domain", RP_KEY_SWITCH, .default_value = "0",
                   .help = "The layers take the outermost cells of the domain, instead of lying around it."},
    [HAS_PARTICLES] = {"warpx.pml_has_particles", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                       .reason = "charge that enters a layer would leave its field at the surface",
                       .help = "The particles' current acts in layers that are in the domain."},
    [DAMPS_CURRENT] =
        {"warpx.do_pml_j_damping", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
         .reason = "a layer reflects the field of a charge whose current does not fade",
         .help =
             "The particles' current is damped with depth in the layers, like the field of their charge."},
    [PARTICLE_SPEED] =
        {"warpx.v_particle_pml", RP_KEY_REAL, "c", "1", .range = RP_POSITIVE,
         .help = "The speed of the particles that this damping of the current assumes; at most 1."},
    [CLEANS_E] = {"warpx.do_pml_dive_cleaning", RP_KEY_SWITCH, .safe_default = "0", .warpx_default = "1",
                  .reason = "a layer that cleans would return absorbed charge to its surface",
                  .help = "The layers clean div E. This is for the spectral solver, with which it is on by "
                          "default. The safe default is for layers that absorb charged particles."},
    [CLEANS_B] = {"warpx.do_pml_divb_cleaning", RP_KEY_SWITCH,
                  .help = "The layers clean div B. It must equal `warpx.do_pml_dive_cleaning`."},
    [IS_EMPTIED] = {"rapidity.empty_window_layers", RP_KEY_SWITCH, .default_value = "0", .safe_default = "1",
                    .reason =
                        "fields that a slow window moves into the rear layer would come back, and can grow",
                    .help = "Each shift of a window zeroes the PML behind it, and the PML ahead unless its "
                            "field enters the domain."},
};
const rp_key_table rp_pml_keys = RP_KEY_TABLE("Absorbing layers (PML)", keys);

static void check_room(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_grid *grid = &config->grid;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int layers = (config->faces[axis][0] == RP_FACE_PML) + (config->faces[axis][1] == RP_FACE_PML);
        const int taken = layers * rp_pml_of(config)->cells;
        if (taken >= grid->cells[axis]) {
            rp_deck_refuse(deck, &keys[IN_DOMAIN], NULL,
                           "along %c, the layers take %d cells and the domain has only %lld. Lower "
                           "warpx.pml_ncell, or leave the layers outside the domain.",
                           rp_axis_name(grid->dims, axis), taken, (long long)grid->cells[axis]);
            return;
        }
    }
}

static void read_currents(rp_deck *deck, const rp_plasma_config *config, rp_pml_config *pml)
{
    const bool is_chosen = rp_has_moving_charge(config) && !rp_deck_has(deck, &keys[HAS_PARTICLES], NULL);
    if (is_chosen)
        rp_deck_choose_default(deck, &keys[HAS_PARTICLES], NULL);
    pml->has_particles = rp_deck_switch(deck, &keys[HAS_PARTICLES], NULL);
    if (is_chosen && pml->has_particles)
        rp_deck_choose_default(deck, &keys[DAMPS_CURRENT], NULL);
    if (!pml->has_particles || !rp_deck_switch(deck, &keys[DAMPS_CURRENT], NULL))
        return;
    pml->particle_speed = rp_deck_real(deck, &keys[PARTICLE_SPEED], NULL);
    if (pml->particle_speed > 1.0)
        rp_deck_refuse(deck, &keys[PARTICLE_SPEED], NULL, "is in units of c, and may be at most 1");
}

void rp_read_pml_cleaning(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    if (!rp_has_face(config, RP_FACE_PML) || !rp_is_electromagnetic(config))
        return;
    const bool is_spectral = config->solver->is_spectral;
    const bool is_chosen = is_spectral && rp_any_layer_takes_charge(config) && !config->cleans_e &&
                           !config->cleans_b && !rp_deck_has(deck, &keys[CLEANS_E], NULL) &&
                           !rp_deck_has(deck, &keys[CLEANS_B], NULL);
    if (is_chosen)
        rp_deck_choose_default(deck, &keys[CLEANS_E], NULL);
    const bool of_e = rp_read_switch_or(deck, &keys[CLEANS_E], is_spectral),
               of_b = rp_read_switch_or(deck, &keys[CLEANS_B], is_chosen ? of_e : is_spectral);
    config->has_cleaning_fields = is_spectral && of_e;
    if (!is_spectral && (of_e || of_b))
        rp_deck_refuse(deck, &keys[of_e ? CLEANS_E : CLEANS_B], NULL,
                       "is implemented only for algo.maxwell_solver = psatd");
    else if (of_e != of_b)
        rp_deck_refuse(deck, &keys[of_e ? CLEANS_B : CLEANS_E], NULL, "must equal %s",
                       keys[of_e ? CLEANS_E : CLEANS_B].name);
    else if (is_spectral && !of_e && (config->cleans_e || config->cleans_b))
        rp_deck_refuse(deck, &keys[CLEANS_E], NULL, "must be 1 if the domain's divergence is cleaned");
}

bool rp_can_damp_shifts(const rp_plasma_config *config)
{
    return config->faces[config->motion.axis][config->motion.rear] == RP_FACE_PML &&
           !rp_pml_of(config)->in_domain && !config->solver->is_spectral;
}

bool rp_rear_layer_damps_shifts(const rp_plasma_config *config)
{
    return rp_pml_of(config)->damps_shifts && !rp_pml_of(config)->is_emptied;
}

void rp_read_rear_layer(rp_deck *deck, const rp_plasma_config *config)
{
    rp_pml_config *pml = rp_pml_of(config);
    if (!rp_is_electromagnetic(config) ||
        config->faces[config->motion.axis][config->motion.rear] != RP_FACE_PML)
        return;
    pml->damps_shifts = config->motion.continues_fields && rp_can_damp_shifts(config);
    if (!rp_grid_is_slow(config))
        return;
    if (!pml->damps_shifts)
        rp_deck_choose_default(deck, &keys[IS_EMPTIED], NULL);
    pml->is_emptied = rp_deck_switch(deck, &keys[IS_EMPTIED], NULL);
}

void rp_read_pml(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    rp_plasma_config *config = reader->config;
    rp_pml_config *pml = rp_pml_of(config);
    if (!rp_has_face(config, RP_FACE_PML) || !rp_is_electromagnetic(config))
        return;
    pml->cells = (int)rp_deck_integer(deck, &keys[CELLS], NULL);
    pml->delta = (double)rp_deck_integer(deck, &keys[DELTA], NULL);
    pml->in_domain = rp_deck_switch(deck, &keys[IN_DOMAIN], NULL);
    config->layer_damping = rp_pml_damping;
    /* A charge at the depth d recedes at 4 d^3 / (3 delta^2) times c, which is made about c. */
    const double charge_depth = cbrt(0.75 * pml->delta * pml->delta);
    RP_EACH_FACE(axis, side, config)
        if (config->faces[axis][side] == RP_FACE_PML)
            config->layers[axis][side] =
                (rp_face_layer){pml->cells, pml->in_domain, .charge_depth = charge_depth};
    if (pml->in_domain && reader->grid_known && rp_deck_is_valid(deck, &keys[CELLS], NULL))
        check_room(deck, config);
    if (pml->in_domain && !config->solver->is_spectral)
        read_currents(deck, config, pml);
}

void rp_note_pml_differences(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    if (!rp_is_electromagnetic(config))
        return;
    const bool has_particles = config->species_count > 0;
    const bool pec_meets_layer = rp_faces_meet(config, RP_FACE_PEC, RP_FACE_PML),
               pmc_meets_layer = rp_faces_meet(config, RP_FACE_PMC, RP_FACE_PML);
    rp_note_difference(deck, config->grid.dims == 1 && rp_has_face(config, RP_FACE_PML), "a PML runs in 1D");
    rp_note_difference(deck, pmc_meets_layer, "a pmc wall goes on through the PML");
    rp_note_difference(deck, pec_meets_layer && (has_particles || config->solver->has_wide_stencil),
                       "the fields behind a pec wall are its mirror image within the PML too");
    rp_note_difference(deck,
                       rp_pml_of(config)->in_domain && has_particles &&
                           (rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3)),
                       "particles gather no initial field from beyond a PML");
}
