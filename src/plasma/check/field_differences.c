/* field_differences.c: the log's lines on where a run's field solver, faces or lasers deliberately differ
 * from WarpX's, and on what they are known to get wrong. docs/defaults.md lists the differences. */
#include "plasma/configure.h"
#include "plasma/lasers/config.h"

static void differs_if(rp_deck *deck, bool applies, const char *text)
{
    if (applies)
        rp_deck_note(deck, "unlike in WarpX, %s.", text);
}

static bool is_plotted(const rp_plasma_config *config, rp_plot_kind kind)
{
    for (int i = 0; i < config->diagnostic_count; i++)
        for (int field = 0; field < config->diagnostics[i].field_count; field++)
            if (config->diagnostics[i].fields[field].kind == kind)
                return true;
    return false;
}

/* Whether faces of two kinds share an edge. */
static bool meet(const rp_plasma_config *config, rp_face one, rp_face other)
{
    for (int first = 0; first < 2 * config->grid.dims; first++)
        for (int second = 0; second < 2 * config->grid.dims; second++)
            if (first / 2 != second / 2 && config->faces[first / 2][first % 2] == one &&
                config->faces[second / 2][second % 2] == other)
                return true;
    return false;
}

static bool has_wall(const rp_plasma_config *config)
{
    return rp_has_face(config, RP_FACE_PEC) || rp_has_face(config, RP_FACE_PMC);
}

static void note_spectral_solver(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_spectral_config *spectral = &config->spectral;
    const bool has_boxes = spectral->box_count[0] * spectral->box_count[1] * spectral->box_count[2] > 1;
    const bool corrects_boxes = has_boxes && (spectral->corrects_current || spectral->has_vay_deposit);
    differs_if(deck,
               corrects_boxes && spectral->corrects_own_deposits &&
                   (config->order % 2 == 0 || config->current_centring[0] || rp_is_galilean(config)),
               "a particle within a cell of a box's face may count for the next box");
    differs_if(deck, corrects_boxes && !spectral->corrects_own_deposits,
               "the summed current is corrected, not that of each box");
    differs_if(deck, config->grid.dims == 1, "psatd runs in 1D");
    differs_if(deck, spectral->is_global && spectral->has_vay_deposit,
               "Vay's deposition runs with a global transform");
    differs_if(deck, has_wall(config), "psatd runs between conductors");
    differs_if(deck, meet(config, RP_FACE_DAMPED, RP_FACE_PERIODIC),
               "the guard cells of a damped face continue the periodic axis at its corners");
    differs_if(deck, meet(config, RP_FACE_PML, RP_FACE_PML),
               "the spectral layers have other boxes at their corners");
    differs_if(deck, rp_is_galilean(config) && config->species_count > 0,
               "particles meet the Galilean grid's present faces, not those of the step before");
}

static void note_differences_of_grid(rp_deck *deck, const rp_plasma_config *config)
{
    const bool is_finite = config->solver<RP_SOLVER_PSATD, is_centred = config->field_centring[0]> 0;
    const bool has_particles = config->species_count > 0;
    bool is_wide = false;
    for (int axis = 0; axis < config->grid.dims; axis++)
        is_wide = is_wide || config->field_centring[axis] > 2 || config->current_centring[axis] > 2;
    differs_if(deck, is_finite && is_wide, "centring has its full stencil everywhere");
    differs_if(deck, is_finite && config->cleans_b, "the second half step of B reads the present G");
    differs_if(deck, is_centred && (is_plotted(config, RP_PLOT_DIV_E) || is_plotted(config, RP_PLOT_DIV_B)),
               "divE and divB are those of the Yee grid, not of the centred fields");
    differs_if(deck, is_finite && is_centred && has_particles && has_wall(config),
               "the gather at a wall is as with warpx.safe_guard_cells = 1");
    differs_if(
        deck,
        is_finite && has_particles && (is_centred || config->solver == RP_SOLVER_CKC) &&
            (meet(config, RP_FACE_PEC, RP_FACE_PERIODIC) || meet(config, RP_FACE_PMC, RP_FACE_PERIODIC)),
        "the fields at a wall do not depend on the layout of boxes");
}

static void note_poisson(rp_deck *deck, const rp_plasma_config *config)
{
    const bool is_electrostatic = config->solver > RP_SOLVER_NONE;
    const bool has_conductor = rp_has_face(config, RP_FACE_PEC);
    differs_if(deck, config->is_in_free_space && config->grid.dims < 3, "free space is solved in 1D and 2D");
    differs_if(deck, is_electrostatic && is_plotted(config, RP_PLOT_CURRENT),
               "the j of a dump is summed over boxes and filtered");
    differs_if(deck,
               is_electrostatic && has_conductor &&
                   (config->grid.is_collocated || config->solver == RP_SOLVER_RELATIVISTIC),
               "a centred difference continues the potential oddly beyond a pec wall");
    const bool is_periodic = config->grid.periodic[0] && config->grid.periodic[1] && config->grid.periodic[2];
    bool varies = false;
    for (int axis = 0; axis < config->grid.dims; axis++)
        varies = varies || config->initial[3 + rp_component_along(config->grid.dims, axis)].function.length;
    differs_if(deck, config->projects_b && varies && (!is_periodic || config->grid.is_collocated),
               "a divergence of the initial B is removed with the grid's own differences, between any faces");
}

static void note_faces(rp_deck *deck, const rp_plasma_config *config)
{
    const bool has_particles = config->species_count > 0;
    const bool pec_meets_layer = meet(config, RP_FACE_PEC, RP_FACE_PML),
               pmc_meets_layer = meet(config, RP_FACE_PMC, RP_FACE_PML);
    bool is_parsed = false;
    for (int c = 0; c < 6; c++)
        is_parsed = is_parsed || config->initial[c].function.length;
    differs_if(deck, config->grid.dims == 1 && rp_has_face(config, RP_FACE_PML), "a PML runs in 1D");
    differs_if(deck, pmc_meets_layer, "a pmc wall goes on through the PML");
    differs_if(deck, pec_meets_layer && (has_particles || config->solver == RP_SOLVER_CKC),
               "the fields behind a pec wall are its mirror image within the PML too");
    differs_if(deck,
               config->pml.in_domain && has_particles &&
                   (rp_has_initial_field(config, 0) || rp_has_initial_field(config, 3)),
               "particles gather no initial field from beyond a PML");
    differs_if(deck, config->window.moves && is_parsed, "a window's new cells take the parsed initial field");
}

static void note_laser(rp_deck *deck, const rp_plasma_config *config, const rp_laser_config *laser)
{
    const rp_grid *grid = &config->grid;
    bool passes_periodic_face = false;
    for (int axis = 0; axis < grid->dims; axis++)
        passes_periodic_face =
            passes_periodic_face ||
            (grid->periodic[axis] && ((isfinite(laser->lo[axis]) && laser->lo[axis] < grid->lo[axis]) ||
                                      (isfinite(laser->hi[axis]) && laser->hi[axis] > grid->hi[axis])));
    differs_if(deck, passes_periodic_face, "an antenna ends at a periodic face");
    differs_if(deck, laser->lies_ahead, "an antenna that the window reaches keeps its prob_lo and prob_hi");
    differs_if(deck, laser->kind == RP_PULSE_TABLE,
               laser->envelope.file.cylindrical
                   ? "a laser file's units are applied, and it emits on its axis too"
                   : "a laser file's units are applied");
}

/* The deck has asked for these, so they have no cure but another scheme. */
static void note_known_errors(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_spectral_config *spectral = &config->spectral;
    const rp_window_config *window = &config->window;
    const rp_face *ends = config->faces[window->axis];
    if (rp_has_moving_charge(config) && config->deposit == RP_DEPOSIT_DIRECT && !spectral->corrects_current &&
        !spectral->updates_with_charge && !config->cleans_e)
        rp_deck_note(deck, "direct deposition without a correction does not keep Gauss's law.");
    if (rp_waves_can_overtake(window) && (ends[0] != RP_FACE_PML || ends[1] != RP_FACE_PML))
        rp_deck_note(deck, "the window is slower than light, and only pml faces at its ends let fields pass "
                           "unharmed. Waves that reach the others come back as noise, which stops the run.");
}

void rp_note_differences(rp_deck *deck, const rp_plasma_config *config)
{
    if (config->solver == RP_SOLVER_PSATD)
        note_spectral_solver(deck, config);
    note_differences_of_grid(deck, config);
    note_poisson(deck, config);
    if (!rp_is_electromagnetic(config))
        return;
    note_faces(deck, config);
    for (int laser = 0; laser < config->laser_count; laser++)
        note_laser(deck, config, &config->lasers[laser]);
    note_known_errors(deck, config);
}
