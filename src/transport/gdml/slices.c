/* slices.c: replicas and divisions. As in Geant4, a slice's solid is cut from its mother's. */
#include "reader.h"

/* The share of a width by which the slices may miss their mother's ends, for the rounding in a file. */
static const double slack = 1e-4;

/* Where the mother starts along the axis, and how far it goes. */
static rp_arc extent_of(const rp_slicing *slicing)
{
    const rp_csg_shape *mother = slicing->mother;
    if (slicing->axis == RP_ALONG_PHI)
        return mother->arc;
    if (slicing->axis == RP_ALONG_RHO)
        return (rp_arc){mother->radii[0], mother->radii[1] - mother->radii[0]};
    const double lo = mother->bounds.lo[slicing->axis];
    return (rp_arc){lo, mother->bounds.hi[slicing->axis] - lo};
}

/* Geant4 reads a radial division only if its unit is an angle, and then takes rad for mm. */
static double unit_of(rp_gdml *self, const rp_xml_element *element, const rp_slicing *slicing)
{
    const char *given = rp_xml_attribute(element, "unit");
    if (slicing->axis == RP_ALONG_RHO && given && (strcmp(given, "rad") == 0 || strcmp(given, "radian") == 0))
        return 1e-3;
    const bool is_angle = slicing->axis == RP_ALONG_PHI;
    return rp_gdml_unit(self, element, "unit", is_angle ? "rad" : "mm", is_angle ? "rad" : "m");
}

/* An offset of 0 may be in any unit. */
static double read_quantity(rp_gdml *self, const rp_xml_element *element, const rp_slicing *slicing)
{
    const double value = element ? rp_gdml_number(self, element, "value", NAN) : 0.0;
    return value == 0.0 ? 0.0 : value * unit_of(self, element, slicing);
}

/* Along x, y and z the slices are centred, whatever the offset. A sector is centred on its own x axis. */
static void read_replica(rp_gdml *self, const rp_xml_element *element, rp_slicing *slicing)
{
    static const char *const axes[] = {"x", "y", "z", "rho", "phi"};
    const rp_xml_element *rule = rp_gdml_child(self, element, "replicate_along_axis"),
                         *direction = rp_gdml_child(self, rule, "direction");
    if (!direction)
        return;
    int given = 0;
    for (int axis = 0; axis < RP_LENGTH(axes); axis++)
        if (rp_gdml_number(self, direction, axes[axis], 0.0) != 0.0) {
            slicing->axis = axis;
            given++;
        }
    if (given != 1)
        rp_gdml_refuse(self, direction, "needs one of x, y, z, rho and phi to be 1");
    slicing->count = rp_gdml_integer(self, element, "number", NAN);
    slicing->width = read_quantity(self, rp_gdml_child(self, rule, "width"), slicing);
    slicing->start = slicing->axis <= RP_ALONG_Z ? -0.5 * slicing->count * slicing->width
                                                 : read_quantity(self, rp_xml_child(rule, "offset"), slicing);
    slicing->first_angle = -0.5 * slicing->width;
}

/* Either the number or the width may be left out. A sector starts where its mother does. */
static void read_division(rp_gdml *self, const rp_xml_element *element, rp_slicing *slicing)
{
    static const char *const axes[] = {"kXAxis", "kYAxis", "kZAxis", "kRho", "kPhi"};
    const char *name = rp_xml_attribute(element, "axis");
    const int axis = name ? rp_index_of_name(name, RP_LENGTH(axes), axes) : -1;
    if (axis < 0) {
        rp_gdml_refuse(self, element, "needs an axis of kXAxis, kYAxis, kZAxis, kRho or kPhi");
        return;
    }
    slicing->axis = axis;
    const rp_arc extent = extent_of(slicing);
    const double unit = unit_of(self, element, slicing),
                 offset = unit * rp_gdml_number(self, element, "offset", 0.0);
    slicing->count = rp_gdml_integer(self, element, "number", 0.0);
    slicing->width = unit * rp_gdml_number(self, element, "width", 0.0);
    if (slicing->width == 0.0 && slicing->count > 0)
        slicing->width = (extent.sweep - offset) / slicing->count;
    else if (slicing->count == 0 && slicing->width > 0.0)
        slicing->count = (int)fmax(fmin((extent.sweep - offset) / slicing->width + 1e-9, INT32_MAX), 0.0);
    slicing->start = extent.start + offset;
    slicing->first_angle = extent.start;
}

static bool can_cut(const rp_slicing *slicing)
{
    const rp_csg_shape *mother = slicing->mother;
    if (slicing->axis == RP_ALONG_PHI)
        return mother->arc.sweep > 0.0;
    if (slicing->axis == RP_ALONG_RHO)
        return mother->is_round && mother->is_prism[2];
    return mother->is_prism[slicing->axis] || (slicing->axis == RP_ALONG_Z && mother->has_flat_ends);
}

static bool fits(const rp_slicing *slicing)
{
    const rp_arc extent = extent_of(slicing);
    const double margin = slack * slicing->width;
    double offset = slicing->start - extent.start;
    if (slicing->axis == RP_ALONG_PHI)
        offset = extent.sweep > 2.0 * RP_PI - 1e-9
                     ? 0.0
                     : offset - 2.0 * RP_PI * floor((offset + margin) / (2.0 * RP_PI));
    return fabs(slicing->start) <= RP_LONGEST_RAY && offset > -margin &&
           offset + slicing->count * slicing->width < extent.sweep + margin;
}

rp_slicing rp_gdml_slicing(rp_gdml *self, const rp_xml_element *element, const rp_csg_shape *mother)
{
    rp_slicing slicing = {.mother = mother};
    (rp_has_tag(element, "replicavol") ? read_replica : read_division)(self, element, &slicing);
    if (!can_cut(&slicing))
        rp_gdml_refuse(self, element, "cannot cut this kind of solid along this axis");
    else if (slicing.count < 1 || !(slicing.width >= 1e-9))
        rp_gdml_refuse(self, element, "needs a positive number and width");
    else if (!fits(&slicing))
        rp_gdml_refuse(self, element, "reaches out of its mother, with %d slices of %g %s", slicing.count,
                       slicing.width, slicing.axis == RP_ALONG_PHI ? "rad" : "m");
    slicing.are_alike = slicing.axis == RP_ALONG_PHI
                            ? mother->is_round
                            : slicing.axis != RP_ALONG_RHO && mother->is_prism[slicing.axis];
    return slicing;
}

static double angle_of(const rp_slicing *slicing, int index)
{
    return slicing->start + index * slicing->width - slicing->first_angle;
}

rp_frame rp_frame_of_slice(const rp_slicing *slicing, int index)
{
    if (slicing->axis == RP_ALONG_PHI)
        return rp_turned_frame(2, angle_of(slicing, index));
    rp_frame frame = rp_same_frame;
    if (slicing->axis != RP_ALONG_RHO)
        frame.origin[slicing->axis] = slicing->start + (index + 0.5) * slicing->width;
    return frame;
}

rp_csg_shape rp_shape_of_slice(const rp_slicing *slicing, int index)
{
    const rp_csg_shape *mother = slicing->mother;
    const double start = slicing->start + index * slicing->width, end = start + slicing->width;
    if (slicing->axis == RP_ALONG_PHI)
        return rp_sector_shape(mother, angle_of(slicing, index),
                               (rp_arc){slicing->first_angle, slicing->width});
    if (slicing->axis != RP_ALONG_RHO)
        return rp_slice_shape(mother, (int)slicing->axis, 0.5 * (start + end), slicing->width);
    const rp_section ends[2] = {{mother->bounds.lo[2], {fmax(start, 0.0), end}},
                                {mother->bounds.hi[2], {fmax(start, 0.0), end}}};
    return rp_polycone_shape(ends, 2, mother->arc, 0);
}
