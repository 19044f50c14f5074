/* differences.c: the log's lines on where a run's field solver deliberately differs from WarpX's, and on what
 * it is known to get wrong. docs/from-warpx.md lists all differences; each module notes its own. */
#include "plasma/diagnostics/diagnostics.h"
#include "rapidity/text.h"

void rp_note_difference(rp_deck *deck, bool applies, const char *format, ...)
{
    if (!applies)
        return;
    char text[1024];
    RP_PRINT_ARGUMENTS(text, format);
    rp_deck_note(deck, "unlike in WarpX, %s.", text);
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
    rp_note_difference(deck,
                       corrects_boxes && spectral->corrects_own_deposits &&
                           (config->order % 2 == 0 || config->current_centring[0] || rp_is_galilean(config)),
                       "a particle within a cell of a box's face may count for the next box");
    rp_note_difference(deck, corrects_boxes && !spectral->corrects_own_deposits,
                       "the summed current is corrected, not that of each box");
    rp_note_difference(deck, config->grid.dims == 1, "psatd runs in 1D");
    rp_note_difference(deck, spectral->is_global && spectral->has_vay_deposit,
                       "Vay's deposition runs with a global transform");
    rp_note_difference(deck, has_wall(config), "psatd runs between conductors");
    rp_note_difference(deck, rp_faces_meet(config, RP_FACE_DAMPED, RP_FACE_PERIODIC),
                       "the guard cells of a damped face continue the periodic axis at its corners");
    rp_note_difference(deck, rp_faces_meet(config, RP_FACE_PML, RP_FACE_PML),
                       "the spectral layers have other boxes at their corners");
    rp_note_difference(deck, rp_is_galilean(config) && config->species_count > 0,
                       "particles meet the Galilean grid's present faces, not those of the step before");
}

static void note_differences_of_grid(rp_deck *deck, const rp_plasma_config *config)
{
    const bool is_finite = config->solver->is_finite_difference, is_centred = config->field_centring[0] != 0;
    const bool has_particles = config->species_count > 0;
    bool is_wide = false;
    for (int axis = 0; axis < config->grid.dims; axis++)
        is_wide = is_wide || config->field_centring[axis] > 2 || config->current_centring[axis] > 2;
    rp_note_difference(deck, is_finite && is_wide, "centring has its full stencil everywhere");
    rp_note_difference(deck, is_finite && config->cleans_b, "the second half step of B reads the present G");
    rp_note_difference(deck, is_centred && rp_dumps_field(config, "div"),
                       "divE and divB are those of the Yee grid, not of the centred fields");
    rp_note_difference(deck, is_finite && is_centred && has_particles && has_wall(config),
                       "the gather at a wall is as with warpx.safe_guard_cells = 1");
    rp_note_difference(deck,
                       is_finite && has_particles && (is_centred || config->solver->has_wide_stencil) &&
                           (rp_faces_meet(config, RP_FACE_PEC, RP_FACE_PERIODIC) ||
                            rp_faces_meet(config, RP_FACE_PMC, RP_FACE_PERIODIC)),
                       "the fields at a wall do not depend on the layout of boxes");
}

static void note_poisson(rp_deck *deck, const rp_plasma_config *config)
{
    const bool is_electrostatic = config->solver->is_electrostatic;
    const bool has_conductor = rp_has_face(config, RP_FACE_PEC);
    rp_note_difference(deck, config->is_in_free_space && config->grid.dims < 3,
                       "free space is solved in 1D and 2D");
    rp_note_difference(deck, is_electrostatic && rp_dumps_field(config, "j"),
                       "the j of a dump is summed over boxes and filtered");
    rp_note_difference(deck,
                       is_electrostatic && has_conductor &&
                           (config->grid.is_collocated || config->solver->is_relativistic),
                       "a centred difference continues the potential oddly beyond a pec wall");
    const bool is_periodic = config->grid.periodic[0] && config->grid.periodic[1] && config->grid.periodic[2];
    bool varies = false;
    for (int axis = 0; axis < config->grid.dims; axis++)
        varies = varies || config->initial[3 + rp_component_along(config->grid.dims, axis)].function.length;
    rp_note_difference(
        deck, config->projects_b && varies && (!is_periodic || config->grid.is_collocated),
        "a divergence of the initial B is removed with the grid's own differences, between any faces");
}

/* The deck has asked for this scheme, so its error gets a note and no refusal. */
static void note_known_errors(rp_deck *deck, const rp_plasma_config *config)
{
    const rp_spectral_config *spectral = &config->spectral;
    if (rp_has_moving_charge(config) && config->deposit == RP_DEPOSIT_DIRECT && !spectral->corrects_current &&
        !spectral->updates_with_charge && !config->cleans_e)
        rp_deck_note(deck, "direct deposition without a correction does not keep Gauss's law.");
}

void rp_note_solver_differences(rp_config_reader *reader)
{
    rp_deck *deck = reader->deck;
    const rp_plasma_config *config = reader->config;
    if (config->solver->is_spectral)
        note_spectral_solver(deck, config);
    note_differences_of_grid(deck, config);
    note_poisson(deck, config);
    note_known_errors(deck, config);
}
