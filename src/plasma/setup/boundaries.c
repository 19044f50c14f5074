/* boundaries.c: what fields meet at the domain's faces. */
#include "setup.h"

enum { PERIODIC, WALL };
#define FIELD_CHOICES                                                                                        \
    .choices = "periodic pec",                                                                               \
    .lacking = "pml pmc neumann damped absorbing_silver_mueller none open pec_insulator"

enum { FIELDS_LOW, FIELDS_HIGH };
static const rp_key keys[] = {
    [FIELDS_LOW] = {"boundary.field_lo", RP_KEY_CHOICES, FIELD_CHOICES,
                    .help = "The low faces, per axis: periodic, or a perfect conductor. Required."},
    [FIELDS_HIGH] = {"boundary.field_hi", RP_KEY_CHOICES, FIELD_CHOICES,
                     .help = "The high faces, per axis; the same as the low ones. Required."},
};
const rp_key_table rp_boundary_keys = RP_KEY_TABLE("Boundaries", keys);

static char axis_name(const rp_grid *grid, int axis)
{
    return "xyz"[rp_component_along(grid->dims, axis)];
}

static bool read_field_faces(rp_deck *deck, const rp_key *key, int dims, int faces[3])
{
    if (rp_deck_has(deck, key, NULL))
        return rp_deck_choices(deck, key, NULL, dims, faces);
    rp_deck_refuse(deck, key, NULL,
                   "is not set, and WarpX's default, the absorbing layer pml, is not implemented. Give "
                   "periodic or pec for each axis.");
    return false;
}

bool rp_read_field_boundaries(rp_deck *deck, rp_grid *grid)
{
    int low[3] = {0}, high[3] = {0};
    const bool has_low = read_field_faces(deck, &keys[FIELDS_LOW], grid->dims, low);
    if (!read_field_faces(deck, &keys[FIELDS_HIGH], grid->dims, high) || !has_low)
        return false;
    for (int axis = 0; axis < grid->dims; axis++) {
        if (low[axis] != high[axis]) {
            rp_deck_refuse(deck, &keys[FIELDS_HIGH], NULL,
                           "along %c, this and boundary.field_lo must both be periodic, or neither",
                           axis_name(grid, axis));
            return false;
        }
        grid->periodic[axis] = low[axis] == PERIODIC;
    }
    return true;
}
