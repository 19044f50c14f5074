/* keys.c: what fields meet at the domain's faces. */
#include "plasma/module.h"

#define FIELD_CHOICES                                                                                        \
    .default_value = "pml",                                                                                  \
    .choices = "periodic pec pmc|neumann pml absorbing_silver_mueller none damped open",                     \
    .unsupported = "pec_insulator"

enum { FIELDS_LOW, FIELDS_HIGH, CARRIES_CHARGE };
static const rp_key keys[] = {
    [FIELDS_LOW] = {"boundary.field_lo", RP_KEY_CHOICES, FIELD_CHOICES,
                    .help = "The low faces, per axis: periodic, a perfect electric or magnetic conductor, an "
                            "absorbing layer, a first-order absorbing condition, none, guard cells that the "
                            "spectral solver damps, or free space for an electrostatic one."},
    [FIELDS_HIGH] = {"boundary.field_hi", RP_KEY_CHOICES, FIELD_CHOICES,
                     .help = "The high faces, per axis; periodic exactly where the low ones are."},
    [CARRIES_CHARGE] = {"rapidity.carry_absorbed_charge", RP_KEY_SWITCH, .default_value = "0",
                        .safe_default = "1",
                        .reason =
                            "the field of an absorbed particle would stay at the face, against Gauss's law",
                        .help = "An absorbed particle deposits a last current, which carries its charge onto "
                                "a conductor or out through an open face."},
};
const rp_key_table rp_boundary_keys = RP_KEY_TABLE("Boundaries", keys);

const rp_key *rp_key_of_faces(int side)
{
    return &keys[side ? FIELDS_HIGH : FIELDS_LOW];
}

/* The error names the key that is not set, since that may only be misspelt. */
static void refuse_half_periodic(rp_deck *deck, char axis)
{
    const bool blames_high = rp_deck_has(deck, &keys[FIELDS_LOW], NULL);
    const rp_key *key = &keys[blames_high ? FIELDS_HIGH : FIELDS_LOW];
    rp_deck_refuse(deck, key, NULL, "%salong %c, this and %s must both be periodic, or neither",
                   rp_deck_has(deck, key, NULL) ? "" : "is not set, which means pml; but ", axis,
                   keys[blames_high ? FIELDS_LOW : FIELDS_HIGH].name);
}

/* Returns what is wrong with a face of that kind, or NULL. */
static const char *fault_of(const rp_plasma_config *config, rp_face kind)
{
    if (kind == RP_FACE_SILVER_MUELLER && (!rp_is_yee(config) || config->grid.is_collocated))
        return "absorbing_silver_mueller needs algo.maxwell_solver = yee and a staggered grid; else use pml";
    if (kind == RP_FACE_SILVER_MUELLER && rp_has_face(config, RP_FACE_PML))
        return "absorbing_silver_mueller cannot be mixed with pml, which is also the default of "
               "boundary.field_lo and boundary.field_hi; use one of the two";
    if (kind == RP_FACE_DAMPED && !config->solver->is_spectral)
        return "damped needs algo.maxwell_solver = psatd";
    return kind == RP_FACE_OPEN ? "open needs warpx.do_electrostatic; for waves use pml" : NULL;
}

static void check_faces(rp_deck *deck, const rp_plasma_config *config)
{
    RP_EACH_FACE(axis, side, config) {
        const char *fault = fault_of(config, config->faces[axis][side]);
        if (fault) {
            rp_deck_refuse(deck, rp_key_of_faces(side), NULL, "%s", fault);
            return;
        }
    }
}

/* Without a solver there is nothing to absorb. */
static rp_face face_of(const rp_plasma_config *config, int choice)
{
    return !rp_has_solver(config) && choice > RP_FACE_PMC ? RP_FACE_OPEN : (rp_face)choice;
}

bool rp_read_field_boundaries(rp_deck *deck, rp_plasma_config *config)
{
    rp_grid *grid = &config->grid;
    int low[3] = {0}, high[3] = {0};
    const bool has_low = rp_deck_choices(deck, &keys[FIELDS_LOW], NULL, grid->dims, low);
    if (!rp_deck_choices(deck, &keys[FIELDS_HIGH], NULL, grid->dims, high) || !has_low)
        return false;

    for (int axis = 0; axis < grid->dims; axis++) {
        if ((low[axis] == RP_FACE_PERIODIC) != (high[axis] == RP_FACE_PERIODIC)) {
            refuse_half_periodic(deck, rp_axis_name(grid->dims, axis));
            return false;
        }
        grid->periodic[axis] = low[axis] == RP_FACE_PERIODIC;
        config->faces[axis][0] = face_of(config, low[axis]);
        config->faces[axis][1] = face_of(config, high[axis]);
    }
    if (rp_is_electromagnetic(config))
        check_faces(deck, config);
    return true;
}

const rp_key *rp_key_of_carried_charge(void)
{
    return &keys[CARRIES_CHARGE];
}
