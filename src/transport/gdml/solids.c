/* solids.c: the solids of a GDML file. GDML gives full lengths along an axis, not half-lengths. */
#include "reader.h"

enum { MOST_SECTIONS = 1000, MOST_SIDES = 1000 };
static const double least_size = 1e-9; /* m */

/* A solid's element, with its units in m and rad. */
typedef struct {
    rp_gdml *file;
    const rp_xml_element *element;
    double length, angle;
} solid;

static bool require(const solid *self, bool condition, const char *what)
{
    if (!condition)
        rp_gdml_refuse(self->file, self->element, "needs %s", what);
    return rp_gdml_is_valid(self->file);
}

static double read_length(const solid *self, const rp_xml_element *element, const char *name,
                          double otherwise, double least)
{
    const double length = self->length * rp_gdml_number(self->file, element, name, otherwise);
    if (!(length >= least && length <= RP_LONGEST_RAY))
        rp_gdml_refuse(self->file, self->element, "has %s = %g m, which is not between %g and %g m", name,
                       length, least, RP_LONGEST_RAY);
    return length;
}

static double read_half(const solid *self, const char *name, double least)
{
    return 0.5 * read_length(self, self->element, name, NAN, least);
}

static double read_angle(const solid *self, const char *name, double otherwise)
{
    const double angle = self->angle * rp_gdml_number(self->file, self->element, name, otherwise);
    require(self, fabs(angle) < 1e4, "angles of less than 10000 rad");
    return angle;
}

static rp_arc read_arc(const solid *self)
{
    const rp_arc arc = {read_angle(self, "startphi", 0.0), read_angle(self, "deltaphi", NAN)};
    require(self, arc.sweep > 1e-9, "a positive deltaphi");
    return (rp_arc){arc.start, fmin(arc.sweep, 2.0 * RP_PI)};
}

static rp_section read_section(const solid *self, const rp_xml_element *element, double z, const char *inner,
                               const char *outer)
{
    const rp_section section = {
        z, {read_length(self, element, inner, 0.0, 0.0), read_length(self, element, outer, NAN, 0.0)}};
    require(self, section.radii[0] <= section.radii[1],
            "inner radii that are no greater than the outer ones");
    return section;
}

static rp_csg_shape read_box(const solid *self)
{
    const double x = read_half(self, "x", least_size), y = read_half(self, "y", least_size),
                 z = read_half(self, "z", least_size);
    return rp_box_shape((rp_bounds){{-x, -y, -z}, {x, y, z}});
}

static rp_csg_shape join_sections(const solid *self, const rp_section *sections, int count, int sides)
{
    const rp_arc arc = read_arc(self);
    bool rises = true, has_bulk = false;
    for (const rp_section *low = sections; low + 1 < sections + count; low++) {
        const double height = low[1].z - low->z;
        rises = rises && (height == 0.0 || height > 1e-15);
        has_bulk = has_bulk ||
                   (height >= least_size &&
                    fmax(low->radii[1] - low->radii[0], low[1].radii[1] - low[1].radii[0]) >= least_size);
    }
    require(self, rises, "its planes in the order of z");
    require(self, has_bulk, "a thickness and a length of at least 1 nm");
    require(self, sides == 0 || arc.sweep / sides < 0.999 * RP_PI, "sides that span less than 180 degrees");
    return rp_gdml_is_valid(self->file) ? rp_polycone_shape(sections, count, arc, sides) : (rp_csg_shape){0};
}

static rp_csg_shape read_tube(const solid *self)
{
    const double z = read_half(self, "z", least_size);
    const rp_section ends[2] = {read_section(self, self->element, -z, "rmin", "rmax"),
                                read_section(self, self->element, z, "rmin", "rmax")};
    return join_sections(self, ends, 2, 0);
}

static rp_csg_shape read_cone(const solid *self)
{
    const double z = read_half(self, "z", least_size);
    const rp_section ends[2] = {read_section(self, self->element, -z, "rmin1", "rmax1"),
                                read_section(self, self->element, z, "rmin2", "rmax2")};
    return join_sections(self, ends, 2, 0);
}

static rp_csg_shape read_planes(const solid *self, int sides)
{
    RP_SCOPED rp_section *sections = rp_allocate(MOST_SECTIONS, sizeof *sections);
    int count = 0;
    RP_EACH_CHILD(plane, self->element)
        if (require(self, rp_has_tag(plane, "zplane") && count < MOST_SECTIONS,
                    "at most 1000 <zplane>, and nothing else"))
            sections[count++] = read_section(self, plane, read_length(self, plane, "z", NAN, -RP_LONGEST_RAY),
                                             "rmin", "rmax");
    const bool falls = count > 0 && sections[0].z > sections[count - 1].z;
    for (int i = 0; falls && i < count / 2; i++) {
        const rp_section swapped = sections[i];
        sections[i] = sections[count - 1 - i];
        sections[count - 1 - i] = swapped;
    }
    return join_sections(self, sections, count, sides);
}

static rp_csg_shape read_polycone(const solid *self)
{
    return read_planes(self, 0);
}

static rp_csg_shape read_polyhedra(const solid *self)
{
    const int sides = rp_gdml_integer(self->file, self->element, "numsides", NAN);
    require(self, sides >= 1 && sides <= MOST_SIDES, "from 1 to 1000 sides");
    return read_planes(self, sides);
}

static rp_csg_shape read_sphere(const solid *self)
{
    const rp_section shell = read_section(self, self->element, 0.0, "rmin", "rmax");
    const rp_arc arc = read_arc(self),
                 polar = {read_angle(self, "starttheta", 0.0), read_angle(self, "deltatheta", NAN)};
    require(self, shell.radii[1] - shell.radii[0] >= least_size, "a thickness of at least 1 nm");
    return require(self, polar.start >= 0.0 && polar.start < RP_PI - 1e-9 && polar.sweep > 1e-9,
                   "a starttheta from 0 to 180 degrees, and a positive deltatheta")
               ? rp_sphere_shape(shell.radii, arc, polar)
               : (rp_csg_shape){0};
}

static rp_csg_shape read_orb(const solid *self)
{
    const double radii[2] = {0.0, read_length(self, self->element, "r", NAN, least_size)};
    return rp_sphere_shape(radii, (rp_arc){0.0, 2.0 * RP_PI}, (rp_arc){0.0, RP_PI});
}

/* The ends are trapezia, whose centres lie at `slant` times their z. `names` are those of the lower end's
 * length in y and its two in x, and then the upper end's. */
static rp_csg_shape read_hexahedron(const solid *self, const char *const names[2][3], const double slant[2],
                                    const double shear[2])
{
    const double half_z = read_half(self, "z", least_size);
    rp_triple corners[8];
    double widths[2] = {0.0, 0.0};
    for (int i = 0; i < 8; i++) {
        const int end = i >> 2, side = i >> 1 & 1;
        const double x = (i & 1 ? 1.0 : -1.0) * read_half(self, names[end][1 + side], 0.0),
                     y = (side ? 1.0 : -1.0) * read_half(self, names[end][0], 0.0),
                     z = end ? half_z : -half_z;
        corners[i] = (rp_triple){{x + y * shear[end] + z * slant[0], y + z * slant[1], z}};
        widths[0] = fmax(widths[0], 2.0 * x);
        widths[1] = fmax(widths[1], 2.0 * y);
    }
    rp_csg_shape shape = {0};
    const bool is_made = require(self, fmin(widths[0], widths[1]) >= least_size, "widths of at least 1 nm") &&
                         rp_hexahedron_shape(corners, &shape);
    return require(self, is_made, "flat faces") ? shape : (rp_csg_shape){0};
}

static rp_csg_shape read_trd(const solid *self)
{
    static const char *const names[2][3] = {{"y1", "x1", "x1"}, {"y2", "x2", "x2"}};
    const double none[2] = {0.0, 0.0};
    return read_hexahedron(self, names, none, none);
}

static rp_csg_shape read_trap(const solid *self)
{
    static const char *const names[2][3] = {{"y1", "x1", "x2"}, {"y2", "x3", "x4"}};
    const double lean = tan(read_angle(self, "theta", 0.0)), azimuth = read_angle(self, "phi", 0.0);
    const double slant[2] = {lean * cos(azimuth), lean * sin(azimuth)},
                 shear[2] = {tan(read_angle(self, "alpha1", 0.0)), tan(read_angle(self, "alpha2", 0.0))};
    rp_csg_shape shape = read_hexahedron(self, names, slant, shear);
    shape.has_flat_ends = false;
    return shape;
}

static rp_csg_shape read_boolean(const solid *self)
{
    rp_gdml *file = self->file;
    const rp_gdml_entry *first = rp_gdml_solid(file, rp_gdml_child(file, self->element, "first")),
                        *second = rp_gdml_solid(file, rp_gdml_child(file, self->element, "second"));
    const rp_frame frames[2] = {rp_gdml_frame(file, self->element, "first"),
                                rp_gdml_frame(file, self->element, "")};
    if (!first || !second)
        return (rp_csg_shape){0};
    return (rp_has_tag(self->element, "union") ? rp_unite_shapes
            : rp_has_tag(self->element, "subtraction")
                ? rp_subtract_shapes
                : rp_intersect_shapes)(rp_move_shape(rp_copy_shape(&first->shape), &frames[0]),
                                       rp_move_shape(rp_copy_shape(&second->shape), &frames[1]));
}

static rp_csg_shape read_solid(rp_gdml *file, const rp_xml_element *element)
{
    static const struct {
        const char *tag;
        rp_csg_shape (*read)(const solid *self);
    } kinds[] = {{"box", read_box},
                 {"tube", read_tube},
                 {"cone", read_cone},
                 {"sphere", read_sphere},
                 {"orb", read_orb},
                 {"trd", read_trd},
                 {"trap", read_trap},
                 {"polycone", read_polycone},
                 {"polyhedra", read_polyhedra},
                 {"union", read_boolean},
                 {"subtraction", read_boolean},
                 {"intersection", read_boolean}};
    const solid self = {file, element, rp_gdml_unit(file, element, "lunit", "mm", "m"),
                        rp_gdml_unit(file, element, "aunit", "rad", "rad")};
    for (int i = 0; i < RP_LENGTH(kinds); i++)
        if (rp_has_tag(element, kinds[i].tag))
            return kinds[i].read(&self);
    rp_gdml_refuse(file, element,
                   "is a kind of solid that is not implemented. There are box, tube, cone, sphere, orb, trd, "
                   "trap, polycone, polyhedra, union, subtraction and intersection");
    return (rp_csg_shape){0};
}

void rp_gdml_count_terms(rp_gdml *self, const rp_xml_element *element, const rp_csg_shape *shape)
{
    self->term_count += shape->count;
    if (shape->count > RP_MOST_SOLID_TERMS)
        rp_gdml_refuse(self, element, "passes the limit of %d surfaces and operations in a solid",
                       RP_MOST_SOLID_TERMS);
    else if (self->term_count > RP_MOST_TERMS)
        rp_gdml_refuse(self, element, "passes the limit of %d surfaces and operations in all solids",
                       RP_MOST_TERMS);
}

rp_gdml_entry *rp_gdml_solid(rp_gdml *self, const rp_xml_element *reference)
{
    rp_gdml_entry *entry = rp_gdml_follow(self, reference, RP_GDML_SOLID);
    if (entry && !entry->shape.terms && rp_gdml_open(self, entry)) {
        entry->shape = read_solid(self, entry->element);
        rp_gdml_count_terms(self, entry->element, &entry->shape);
        rp_gdml_close(self, entry);
    }
    return rp_gdml_is_valid(self) ? entry : NULL;
}
