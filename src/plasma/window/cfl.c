/* cfl.c: the shorter time step that CKC needs under a slow window. */
#include "front.h"
#include "plasma/pml/pml.h"

/* The margin is for a deck that computes the limit for itself. */
static const double greatest_trapped_courant = 0.99 + 1e-14;

/* At its limit CKC barely holds the shortest wave along the finest axis. If that axis lies across a slow
 * window and has no layer, the wave stays, and each shift that cuts it off feeds it. Returns the largest
 * Courant number of such an axis for a time step, or 0. */
static double trapped_courant(const rp_plasma_config *config, double dt)
{
    const rp_face *ends = config->faces[config->motion.axis];
    const bool is_absorbed =
        ends[0] == ends[1] && rp_pml_of(config)->damps_shifts && !rp_pml_of(config)->is_emptied;
    double largest = 0.0;
    if (!config->solver->has_wide_stencil || !rp_window_is_slow(config) || is_absorbed ||
        (ends[0] != RP_FACE_PML && ends[1] != RP_FACE_PML))
        return 0.0;
    for (int axis = 0; axis < config->grid.dims; axis++)
        if (axis != config->motion.axis && config->faces[axis][0] != RP_FACE_PML &&
            config->faces[axis][1] != RP_FACE_PML)
            largest = fmax(largest, RP_LIGHT_SPEED * dt / config->grid.spacing[axis]);
    return largest;
}

void rp_choose_window_cfl(const rp_config_reader *reader)
{
    const rp_plasma_config *config = reader->config;
    const rp_key *key = rp_key_of_time_step(reader->deck, config);
    if (key->safe_default && reader->grid_known && reader->solver_known &&
        trapped_courant(config, rp_unit_time_step(config)) > greatest_trapped_courant)
        rp_deck_choose_default(reader->deck, key, NULL);
}

void rp_check_window_cfl(const rp_config_reader *reader)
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
