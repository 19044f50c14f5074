/* boundaries.c: what fields meet at the domain's faces. */
#include "setup.h"

#define FIELD_CHOICES                                                                                        \
    .fallback = "pml", .choices = "periodic pec pmc|neumann pml absorbing_silver_mueller none",              \
    .lacking = "damped open pec_insulator"

enum { FIELDS_LOW, FIELDS_HIGH };
static const rp_key keys[] = {
    [FIELDS_LOW] = {"boundary.field_lo", RP_KEY_CHOICES, FIELD_CHOICES,
                    .help = "The low faces, per axis: periodic, a perfect electric or magnetic conductor, an "
                            "absorbing layer, a first-order absorbing condition, or none."},
    [FIELDS_HIGH] = {"boundary.field_hi", RP_KEY_CHOICES, FIELD_CHOICES,
                     .help = "The high faces, per axis; periodic exactly where the low ones are."},
};
const rp_key_table rp_boundary_keys = RP_KEY_TABLE("Boundaries", keys);

/* A key that is not set takes the blame, since it may only be misspelt. */
static void refuse_half_periodic(rp_deck *deck, char axis)
{
    const bool blames_high = rp_deck_has(deck, &keys[FIELDS_LOW], NULL);
    const rp_key *key = &keys[blames_high ? FIELDS_HIGH : FIELDS_LOW];
    rp_deck_refuse(deck, key, NULL, "%salong %c, this and %s must both be periodic, or neither",
                   rp_deck_has(deck, key, NULL) ? "" : "is not set, which means pml; but ", axis,
                   keys[blames_high ? FIELDS_LOW : FIELDS_HIGH].name);
}

static void check_silver_mueller(rp_deck *deck, const rp_plasma_config *config, const rp_key *key)
{
    if (config->solver != RP_SOLVER_YEE)
        rp_deck_refuse(deck, key, NULL,
                       "absorbing_silver_mueller needs algo.maxwell_solver = yee; with ckc, use pml");
    else if (rp_has_face(config, RP_FACE_PML))
        rp_deck_refuse(deck, key, NULL,
                       "absorbing_silver_mueller cannot be mixed with pml, which is also the default of "
                       "boundary.field_lo and boundary.field_hi; use one of the two");
}

bool rp_read_field_boundaries(rp_deck *deck, rp_plasma_config *config)
{
    rp_grid *grid = &config->grid;
    int low[3] = {0}, high[3] = {0};
    const bool has_low = rp_deck_choices(deck, &keys[FIELDS_LOW], NULL, grid->dims, low);
    if (!rp_deck_choices(deck, &keys[FIELDS_HIGH], NULL, grid->dims, high) || !has_low)
        return false;
    const rp_key *silver_mueller = NULL;
    for (int axis = 0; axis < grid->dims; axis++) {
        if ((low[axis] == RP_FACE_PERIODIC) != (high[axis] == RP_FACE_PERIODIC)) {
            refuse_half_periodic(deck, rp_axis_name(grid->dims, axis));
            return false;
        }
        grid->periodic[axis] = low[axis] == RP_FACE_PERIODIC;
        config->faces[axis][0] = (rp_face)low[axis];
        config->faces[axis][1] = (rp_face)high[axis];
        if (low[axis] == RP_FACE_SILVER_MUELLER || high[axis] == RP_FACE_SILVER_MUELLER)
            silver_mueller = &keys[low[axis] == RP_FACE_SILVER_MUELLER ? FIELDS_LOW : FIELDS_HIGH];
    }
    if (silver_mueller)
        check_silver_mueller(deck, config, silver_mueller);
    return true;
}
