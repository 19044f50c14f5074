/* beam_keys.c: a Gaussian beam. */
#include "keys.h"

#include <float.h>

/* clang-format off */
#define EACH_AXIS(KEY) KEY("x"), KEY("y"), KEY("z")
#define CENTRE_KEY(axis) {"<species>." axis "_m", RP_KEY_REAL, "m", .help = "The centre along " axis "."}
#define RMS_KEY(axis) {"<species>." axis "_rms", RP_KEY_REAL, "m", .range = RP_AT_LEAST(0), \
    .help = "The standard deviation along " axis "; along a missing axis it divides the weights."}
#define CUT_KEY(axis) {"<species>." axis "_cut", RP_KEY_REAL, .range = RP_AT_LEAST(0), \
    .help = "Particles that are more standard deviations from the centre along " axis " are left out."}
/* clang-format on */

enum {
    COUNT,
    CHARGE,
    REAL_COUNT,
    CENTRE,
    RMS = CENTRE + 3,
    CUT = RMS + 3,
    FOCUS = CUT + 3,
    ROTATES,
    ROTATES_MOMENTA,
    ANGLE,
    AXIS,
    SYMMETRIC,
    IMAGES,
};
static const rp_key keys[] = {
    [COUNT] = {"<species>.npart", RP_KEY_INTEGER, .range = RP_AT_LEAST(0),
               .help = "The number of macroparticles, before any is left out."},
    [CHARGE] = {"<species>.q_tot", RP_KEY_REAL, "C",
                .help = "The beam's total charge, with the sign of the species' charge."},
    [REAL_COUNT] = {"<species>.npart_real", RP_KEY_REAL, .range = RP_AT_LEAST(0),
                    .help = "The beam's number of physical particles, in place of q_tot."},
    [CENTRE] = EACH_AXIS(CENTRE_KEY),
    [RMS] = EACH_AXIS(RMS_KEY),
    [CUT] = EACH_AXIS(CUT_KEY),
    [FOCUS] = {"<species>.focal_distance", RP_KEY_REAL, "m",
               .help = "The beam has its rms sizes this far ahead of its centre, if it coasts."},
    [ROTATES] = {"<species>.do_gaussian_beam_rotation", RP_KEY_SWITCH, .default_value = "0",
                 .help = "Turns the positions about the centre, in 2D and 3D."},
    [ROTATES_MOMENTA] = {"<species>.do_gaussian_beam_rotation_momenta", RP_KEY_SWITCH, .default_value = "0",
                         .help = "Turns the momenta together with the positions."},
    [ANGLE] = {"<species>.gaussian_beam_rotation_angle", RP_KEY_REAL, "rad",
               .help = "The angle of that rotation, right-handed."},
    [AXIS] = {"<species>.gaussian_beam_rotation_axis", RP_KEY_REALS,
              .help = "The axis of the beam's rotation: x, y and z, in any dimension."},
    [SYMMETRIC] = {"<species>.do_symmetrize", RP_KEY_SWITCH, .default_value = "0",
                   .help = "Each particle comes with its mirror images in the planes x = 0 and y = 0."},
    [IMAGES] = {"<species>.symmetrization_order", RP_KEY_INTEGER, .default_value = "4",
                .help = "The number of images: 4, or 8 to mirror in the plane x = y as well."},
};
const rp_key_table rp_beam_keys = RP_SOURCE_KEY_TABLE("Gaussian beams", keys);

static int read_images(const rp_source_reader *reader)
{
    if (!rp_deck_switch(RP_SOURCE_KEY(reader, &keys[SYMMETRIC])))
        return 1;
    const int64_t images = rp_deck_integer(RP_SOURCE_KEY(reader, &keys[IMAGES]));
    if (images != 4 && images != 8)
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[IMAGES]), "must be 4 or 8, not %lld", (long long)images);
    if (images == 8 && reader->config->grid.dims == 2) {
        rp_deck_note(reader->deck,
                     "%s is taken as 4: in 2D, swapping x and y would put half the beam at x = 0.",
                     rp_deck_where(RP_SOURCE_KEY(reader, &keys[IMAGES])));
        return 4;
    }
    return images == 8 ? 8 : 4;
}

/* If a source sets q_tot or npart_real itself, neither of its species' counts. */
static double read_physical_count(const rp_source_reader *reader)
{
    rp_deck *deck = reader->deck;
    const bool is_own =
        rp_deck_has(deck, &keys[CHARGE], reader->name) || rp_deck_has(deck, &keys[REAL_COUNT], reader->name);
    const char *prefix = is_own ? reader->name : reader->species->name;
    if (rp_deck_has(deck, &keys[REAL_COUNT], prefix)) {
        if (rp_deck_has(deck, &keys[CHARGE], prefix))
            rp_deck_refuse(deck, &keys[CHARGE], prefix, "cannot be set together with %s.npart_real", prefix);
        return rp_deck_real(deck, &keys[REAL_COUNT], prefix);
    }
    const double total = rp_deck_real(RP_SOURCE_KEY(reader, &keys[CHARGE])), each = reader->species->charge;
    if (each == 0.0)
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[CHARGE]),
                       "says nothing of a species without charge; set npart_real");
    else if (total / each < 0.0)
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[CHARGE]),
                       "must have the sign of the species' charge, %g C: the weights would be negative",
                       each);
    return each == 0.0 ? 0.0 : fabs(total / each);
}

static void read_weight(const rp_source_reader *reader)
{
    rp_source_spec *source = reader->source;
    rp_beam_config *beam = &source->beam;
    const int dims = reader->config->grid.dims;
    const int64_t count = rp_deck_integer(RP_SOURCE_KEY(reader, &keys[COUNT]));
    source->count_key = rp_deck_where(RP_SOURCE_KEY(reader, &keys[COUNT]));
    source->listed = count - count % beam->images;
    if (count > 0 && source->listed == 0)
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[COUNT]), "must be at least the symmetrization_order, %d",
                       beam->images);
    beam->weight = read_physical_count(reader) / (double)rp_max(source->listed, 1);
    for (int axis = dims; dims > 0 && axis < 3; axis++) {
        const int c = rp_component_along(dims, axis);
        if (beam->rms[c] > 0.0)
            beam->weight /= beam->rms[c];
        else
            rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[RMS + c]),
                           "must be above 0 in %dD, where it divides the weights", dims);
        if (fabs(beam->centre[c]) > beam->cut[c] * beam->rms[c])
            rp_deck_note(reader->deck,
                         "%s has no particles: its cut along %c leaves out 0, where a missing axis is.",
                         reader->name, "xyz"[c]);
    }
    if (!isfinite(beam->weight))
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[COUNT]), "each particle would have an infinite weight");
}

static void read_focus(const rp_source_reader *reader)
{
    rp_source_spec *source = reader->source;
    source->beam.focal_distance = rp_deck_real(RP_SOURCE_KEY(reader, &keys[FOCUS]));
    source->beam.focus_key = rp_deck_where(RP_SOURCE_KEY(reader, &keys[FOCUS]));
    if (!rp_has_profiles(source, RP_MEAN, 3))
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[FOCUS]),
                       "is measured along the beam's mean momentum, which is 0");
}

static void read_rotation(const rp_source_reader *reader)
{
    rp_beam_config *beam = &reader->source->beam;
    if (reader->config->grid.dims == 1)
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[ROTATES]), "a beam cannot be turned in 1D");
    beam->rotates_momenta = rp_deck_switch(RP_SOURCE_KEY(reader, &keys[ROTATES_MOMENTA]));
    beam->angle = rp_deck_real(RP_SOURCE_KEY(reader, &keys[ANGLE]));
    if (rp_deck_reals(RP_SOURCE_KEY(reader, &keys[AXIS]), 3, beam->axis) && !rp_normalise(beam->axis))
        rp_deck_refuse(RP_SOURCE_KEY(reader, &keys[AXIS]), "is no direction: all of its components are 0");
}

void rp_read_beam(const rp_source_reader *reader)
{
    rp_beam_config *beam = &reader->source->beam;
    for (int c = 0; c < 3; c++) {
        beam->centre[c] = rp_deck_real(RP_SOURCE_KEY(reader, &keys[CENTRE + c]));
        beam->rms[c] = rp_deck_real(RP_SOURCE_KEY(reader, &keys[RMS + c]));
        beam->cut[c] = rp_read_real_or(RP_SOURCE_KEY(reader, &keys[CUT + c]), DBL_MAX);
    }
    beam->images = read_images(reader);
    if (beam->images > 1 && ((reader->config->grid.dims > 1 && beam->centre[0] != 0.0) ||
                             (reader->config->grid.dims > 2 && beam->centre[1] != 0.0)))
        rp_deck_note(reader->deck,
                     "as in WarpX, %s is mirrored about the z axis and not about its centre, so it becomes "
                     "several beams.",
                     reader->name);
    read_weight(reader);
    beam->focuses = rp_deck_has(RP_SOURCE_KEY(reader, &keys[FOCUS]));
    if (beam->focuses)
        read_focus(reader);
    beam->rotates = rp_deck_switch(RP_SOURCE_KEY(reader, &keys[ROTATES]));
    if (beam->rotates)
        read_rotation(reader);
}
