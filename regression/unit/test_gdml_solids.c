/* test_gdml_solids.c: random solids against their definitions, the search tree against a plain search, and
 * placements against Geant4. */
#include "deck_fixture.h"
#include "rapidity/physics/transport/placements.h"
#include "rapidity/random.h"
#include "rapidity/text.h"
#include "transport/gdml/gdml.h"

typedef enum {
    BOX,
    TUBE,
    CONE,
    SPHERE,
    TRD,
    TRAP,
    POLYCONE,
    POLYHEDRA,
    UNION,
    SUBTRACTION,
    INTERSECTION,
    KINDS
} kind;
enum { PLANES = 5, SOLIDS_OF_A_KIND = 25, RAYS = 120 };

typedef struct solid {
    kind kind;
    double half[3], taper, start, sweep, polar[2];
    double z[PLANES], inner[PLANES], outer[PLANES];
    int planes, sides;
    double slant, azimuth, shear, flare;
    const struct solid *first, *second;
    double shift[3], turns[3];
} solid;

static const rp_key file_key = {"file", RP_KEY_TEXT, .help = "A GDML file."};
static uint64_t draws;

static double uniform(double lo, double hi)
{
    return rp_between(lo, hi, rp_uniform(rp_test_seed(), draws++, 0).value[0]);
}

/* Special values are as likely as all others. */
static double either(double special, double lo, double hi)
{
    return uniform(0, 1) < 0.5 ? special : uniform(lo, hi);
}

static void draw_profile(solid *self)
{
    self->start = either(0, -7, 7);
    self->sweep = either(2 * RP_PI, 0.3, 6);
    self->sweep = uniform(0, 1) < 0.1 ? RP_PI : self->sweep;
    self->sides = self->kind == POLYHEDRA ? (int)uniform(3, 9) : 0;
    self->planes = self->kind == POLYCONE || self->kind == POLYHEDRA ? PLANES : 2;
    for (int i = 0; i < self->planes; i++) {
        self->z[i] = self->half[2] * (2.0 * i / (self->planes - 1) - 1.0);
        self->inner[i] = self->kind == TUBE && i ? self->inner[0] : either(0, 0.05, 0.4);
        self->outer[i] = self->kind == TUBE && i ? self->outer[0] : self->inner[i] + uniform(0.05, 0.6);
    }
    if (self->planes == PLANES)
        self->z[2] = either(self->z[1], self->z[1], self->z[3]);
    if (self->kind == CONE)
        self->outer[1] = either(self->inner[1], 0.45, 1);
    self->polar[0] = uniform(0, 1) < 0.2 ? 0.5 * RP_PI : either(0, 0.1, 2.5);
    self->polar[1] = either(RP_PI, self->polar[0] + 0.2, RP_PI);
}

static void write_profile(const solid *self, rp_text *text)
{
    rp_text_add(text, "startphi='%.17g' deltaphi='%.17g' ", self->start, self->sweep);
    if (self->kind == TUBE || self->kind == SPHERE)
        rp_text_add(text, "rmin='%.17g' rmax='%.17g' ", self->inner[0], self->outer[0]);
    if (self->kind == CONE)
        rp_text_add(text, "rmin1='%.17g' rmax1='%.17g' rmin2='%.17g' rmax2='%.17g'", self->inner[0],
                    self->outer[0], self->inner[1], self->outer[1]);
    if (self->kind == SPHERE)
        rp_text_add(text, "starttheta='%.17g' deltatheta='%.17g'", self->polar[0],
                    self->polar[1] - self->polar[0]);
    if (self->kind == POLYHEDRA)
        rp_text_add(text, "numsides='%d'", self->sides);
}

static void write_solid(const solid *self, int name, rp_text *text)
{
    const double *half = self->half, x = 2 * half[0], y = 2 * half[1];
    static const char *const tags[] = {"box", "tube", "cone",     "sphere",
                                       "trd", "trap", "polycone", "polyhedra"};
    rp_text_add(text, "<%s name='s%d' lunit='m' ", tags[self->kind], name);
    if (self->kind != SPHERE && self->kind != POLYCONE && self->kind != POLYHEDRA)
        rp_text_add(text, "z='%.17g' ", 2 * half[2]);
    if (self->kind == BOX)
        rp_text_add(text, "x='%.17g' y='%.17g'", x, y);
    else if (self->kind == TRD || self->kind == TRAP)
        rp_text_add(text, "x1='%.17g' x2='%.17g' y1='%.17g' y2='%.17g' ", x, x * self->flare, y,
                    y * self->taper);
    else
        write_profile(self, text);
    if (self->kind == TRAP)
        rp_text_add(text, "x3='%.17g' x4='%.17g' theta='%.17g' phi='%.17g' alpha1='%.17g' alpha2='%.17g'",
                    x * self->taper, x * self->flare * self->taper, self->slant, self->azimuth, self->shear,
                    self->shear);
    rp_text_add(text, ">");
    for (int i = 0; self->planes == PLANES && i < PLANES; i++)
        rp_text_add(text, "<zplane z='%.17g' rmin='%.17g' rmax='%.17g'/>", self->z[i], self->inner[i],
                    self->outer[i]);
    rp_text_add(text, "</%s>\n", tags[self->kind]);
}

/* Takes the next places in `all`, and returns its own. */
static int draw_solid(kind wanted, int depth, solid *all, int *count, rp_text *text)
{
    static const char *const operations[] = {"union", "subtraction", "intersection"};
    const int name = (*count)++;
    solid *self = &all[name];
    *self = (solid){wanted,
                    .taper = either(1, 0.2, 1.3),
                    .slant = either(0, 0, 0.5),
                    .azimuth = uniform(0, 6),
                    .shear = either(0, -0.5, 0.5),
                    .flare = either(1, 0.2, 1.3)};
    for (int i = 0; i < 3; i++) {
        self->half[i] = either(0.5, 0.1, 0.7);
        self->shift[i] = either(0, -0.5, 0.5);
        self->turns[i] = either(0, -3, 3);
    }
    draw_profile(self);
    if (wanted < UNION) {
        write_solid(self, name, text);
        return name;
    }
    const int first = draw_solid((kind)uniform(0, depth < 2 ? KINDS : UNION), depth + 1, all, count, text),
              second = draw_solid((kind)uniform(0, depth < 2 ? KINDS : UNION), depth + 1, all, count, text);
    self->first = &all[first];
    self->second = &all[second];
    rp_text_add(text,
                "<%s name='s%d'><first ref='s%d'/><second ref='s%d'/><position unit='m' x='%.17g' y='%.17g' "
                "z='%.17g'/>"
                "<rotation x='%.17g' y='%.17g' z='%.17g'/></%s>\n",
                operations[wanted - UNION], name, first, second, self->shift[0], self->shift[1],
                self->shift[2], self->turns[0], self->turns[1], self->turns[2], operations[wanted - UNION]);
    return name;
}

static bool is_in_round(const solid *self, const double p[3])
{
    const double turn = atan2(p[1], p[0]) - self->start, angle = turn - 2 * RP_PI * floor(turn / (2 * RP_PI));
    double radius = hypot(p[0], p[1]);
    if (angle > self->sweep)
        return false;
    if (self->kind == SPHERE)
        return hypot(radius, p[2]) > self->inner[0] && hypot(radius, p[2]) < self->outer[0] &&
               atan2(radius, p[2]) > self->polar[0] && atan2(radius, p[2]) < self->polar[1];
    if (self->sides)
        radius *= cos(fmod(angle, self->sweep / self->sides) - 0.5 * self->sweep / self->sides);
    for (int i = 0; i + 1 < self->planes; i++)
        if (p[2] >= self->z[i] && p[2] < self->z[i + 1]) {
            const double share = (p[2] - self->z[i]) / (self->z[i + 1] - self->z[i]);
            return radius >= rp_between(self->inner[i], self->inner[i + 1], share) &&
                   radius < rp_between(self->outer[i], self->outer[i + 1], share);
        }
    return false;
}

static bool is_in_flat(const solid *self, const double p[3])
{
    const double *half = self->half, height = 0.5 + 0.5 * p[2] / half[2],
                 scale = rp_between(1, self->taper, height);
    if (fabs(p[2]) > half[2] || self->kind == BOX)
        return fabs(p[0]) < half[0] && fabs(p[1]) < half[1] && fabs(p[2]) < half[2];
    if (self->kind == TRD)
        return fabs(p[0]) < half[0] * rp_between(1, self->flare, height) && fabs(p[1]) < half[1] * scale;
    const double y = p[1] - p[2] * tan(self->slant) * sin(self->azimuth),
                 x = p[0] - p[2] * tan(self->slant) * cos(self->azimuth) - y * tan(self->shear);
    return fabs(y) < half[1] * scale &&
           fabs(x) < half[0] * scale * rp_between(1, self->flare, 0.5 + 0.5 * y / (half[1] * scale));
}

static bool is_inside(const solid *self, rp_triple point)
{
    if (self->kind < UNION)
        return (self->kind == BOX || self->kind == TRD || self->kind == TRAP ? is_in_flat
                                                                             : is_in_round)(self, point.at);
    rp_triple local = rp_offset_point(point, -1.0, self->shift);
    for (int i = 2; i >= 0; i--) {
        const double a = local.at[(i + 1) % 3], b = local.at[(i + 2) % 3];
        local.at[(i + 1) % 3] = a * cos(self->turns[i]) + b * sin(self->turns[i]);
        local.at[(i + 2) % 3] = b * cos(self->turns[i]) - a * sin(self->turns[i]);
    }
    const bool first = is_inside(self->first, point), second = is_inside(self->second, local);
    return self->kind == UNION ? first || second : first && second == (self->kind == INTERSECTION);
}

/* Frees the text. */
static rp_model *read_model(rp_deck *deck, rp_text text)
{
    char *path = file_with(text.characters, (size_t)text.length);
    rp_model *model = rp_read_gdml(deck, &file_key, path);
    rp_deck_print_errors(deck, stderr);
    remove_file(path);
    free(text.characters);
    return model;
}

/* A third of them run along an axis or a plane. */
static rp_triple draw_direction(void)
{
    rp_draws normal = rp_normal(rp_test_seed(), draws++, 1);
    const int flat = (int)uniform(0, 18);
    for (int i = 0; i < 3; i++)
        normal.value[i] *= !(flat == i || (flat >= 3 && flat < 6 && flat - 3 != i));
    return rp_offset_point((rp_triple){{0, 0, 0}}, 1.0 / sqrt(rp_dot3(normal.value, normal.value)),
                           normal.value);
}

static rp_triple draw_point(double reach)
{
    return (rp_triple){{uniform(-reach, reach), uniform(-reach, reach), uniform(-reach, reach)}};
}

/* Follows a ray from surface to surface. Returns the wrong answers, and counts the crossings. */
static int check_ray(const solid *given, const rp_model *model, rp_ray ray, int *crossings)
{
    const rp_body *body = &model->bodies[1];
    bool side = is_inside(given, ray.point);
    const double outside = rp_outside_body_by(&model->hierarchy, body, ray.point);
    int wrong = (outside < 0.0) != side;
    for (int i = 0; i < 3; i++)
        wrong += side && (ray.point.at[i] < body->bounds.lo[i] || ray.point.at[i] > body->bounds.hi[i]);
    for (int i = 0; i < 8; i++)
        wrong += is_inside(given,
                           rp_offset_point(ray.point, 0.999999 * fabs(outside), draw_direction().at)) != side;
    for (int n = 0; n < 100; n++, side = !side, ++*crossings) {
        const double distance = rp_distance_to_cross(&model->hierarchy, body, &ray, !side, RP_FAR),
                     length = fmin(distance, 6.0), near = fmin(0.5 * length, 1e-10);
        wrong += n == 0 && distance < fabs(outside) - 1e-12;
        for (int i = 0; i <= 30; i++) /* from just behind one surface to just before the next */
            wrong += is_inside(given, rp_offset_point(ray.point, rp_between(near, length - near, i / 30.0),
                                                      ray.direction.at)) != side;
        if (distance >= RP_FAR)
            return wrong + side;
        ray.point = rp_offset_point(ray.point, distance, ray.direction.at);
    }
    return wrong + 1;
}

/* A ray may graze a surface, or pass through a sliver thinner than the look-ahead. So one wrong ray is
 * allowed. */
static void test_distances_and_safeties_agree_with_the_definitions(void)
{
    int wrong_rays = 0;
    for (kind wanted = BOX; wanted < KINDS; wanted++) {
        int crossings = 0;
        for (int n = 0; n < SOLIDS_OF_A_KIND; n++) {
            solid all[16];
            int count = 0;
            rp_text text = {0};
            rp_text_add(&text, "<gdml><solids>");
            draw_solid(wanted, 0, all, &count, &text);
            rp_text_add(
                &text,
                "</solids><structure><volume name='v'><materialref ref='G4_Pb'/><solidref ref='s0'/></volume>"
                "</structure><setup><world ref='v'/></setup></gdml>");
            rp_deck *deck = deck_of("");
            const rp_model *model = read_model(deck, text);
            CU_ASSERT(model != NULL);
            for (int i = 0; model && i < RAYS; i++)
                wrong_rays +=
                    check_ray(all, model, (rp_ray){draw_point(0.7), draw_direction()}, &crossings) > 0;
            rp_deck_destroy(deck);
        }
        CU_ASSERT(crossings > 20);
    }
    CU_ASSERT(wrong_rays <= 1);
}

static void test_the_tree_finds_what_a_search_of_all_daughters_does(void)
{
    enum { DAUGHTERS = 300 };
    rp_text text = {0};
    rp_text_add(&text,
                "<gdml><solids><box name='w' x='4e3' y='4e3' z='4e3'/><tube name='t' rmin='30' rmax='60' "
                "z='200' deltaphi='4'/>"
                "</solids><structure><volume name='t'><materialref ref='G4_Pb'/><solidref ref='t'/></volume>"
                "<volume name='w'><materialref ref='G4_AIR'/><solidref ref='w'/>");
    for (int i = 0; i < DAUGHTERS; i++) {
        const rp_triple place = draw_point(1000), turns = draw_point(3);
        rp_text_add(&text,
                    "<physvol><volumeref ref='t'/><position x='%g' y='%g' z='%g'/><rotation x='%g' "
                    "y='%g'/></physvol>",
                    place.at[0], place.at[1], place.at[2], turns.at[0], turns.at[1]);
    }
    rp_text_add(&text, "</volume></structure><setup><world ref='w'/></setup></gdml>");
    rp_deck *deck = deck_of("");
    const rp_model *model = read_model(deck, text);
    CU_ASSERT(model && model->placement_count == DAUGHTERS + 2);
    int hits = 0;
    for (int n = 0; model && n < 1000; n++) {
        const rp_hierarchy *hierarchy = &model->hierarchy;
        const rp_ray ray = {draw_point(1), draw_direction()};
        double nearest = RP_FAR, safety = 1.0;
        for (int daughter = 2; daughter < model->placement_count; daughter++) {
            nearest = fmin(nearest, rp_distance_to_placement(hierarchy, daughter, &ray, true, RP_FAR));
            safety = fmin(safety, rp_outside_placement_by(hierarchy, daughter, ray.point));
        }
        CU_ASSERT(fabs(rp_find_daughter(hierarchy, 1, &ray, RP_FAR, -1).distance - nearest) < 1e-12);
        const double found = rp_placement_safety(hierarchy, 1, ray.point);
        CU_ASSERT(found >= safety - 1e-12 && found <= nearest + 1e-12);
        hits += nearest < RP_FAR;
    }
    CU_ASSERT(hits > 100);
    rp_deck_destroy(deck);
}

/* The mean paths in m of the same rays in Geant4 11.4.2, as geantinos. The drum is left out, since Geant4's
 * divisions in phi did not fill it. */
static void test_paths_through_all_kinds_of_placement_are_geant4s(void)
{
    static const struct {
        const char *name;
        double path;
    } expected[] = {
        {"tube", 4.7532978e-04},      {"cone", 1.8825475e-04},        {"sphere", 4.9435548e-04},
        {"trap", 1.5086178e-04},      {"polycone", 3.3880572e-04},    {"polyhedra", 1.6374353e-04},
        {"union", 1.6038987e-04},     {"subtraction", 1.1896075e-04}, {"intersection", 6.2362101e-05},
        {"spoke_pin", 3.3749528e-06}, {"plate_pin", 1.3240690e-06},   {"loose_pin", 1.7444423e-05},
        {"spoke", 3.9224611e-04},     {"ring", 2.9709704e-04},        {"rings", 8.7544180e-05},
        {"plate", 1.7024591e-04},     {"step", 8.5711246e-05},        {"steps", 2.3726057e-05},
        {"mirrored", 8.3751705e-05}};
    enum { COUNT = 30000, MOST_VOLUMES = 40 };
    static const rp_volume unwatched[MOST_VOLUMES];
    rp_deck *deck = deck_of("");
    const rp_model *model = rp_read_gdml(deck, &file_key, RP_ZOO);
    CU_ASSERT(model && model->volume_count <= MOST_VOLUMES);
    double paths[MOST_VOLUMES] = {0.0};
    for (int n = 1; model && n <= COUNT; n++) {
        const double z = 2.0 * fmod(n * 0.7548776662466927, 1.0) - 1.0, across = sqrt(1.0 - z * z),
                     azimuth = 2.0 * RP_PI * fmod(n * 0.5698402909980532, 1.0);
        rp_ray ray = {{{0.001, 0.002, 0.003}}, {{across * cos(azimuth), across * sin(azimuth), z}}};
        for (int place = rp_descend(&model->hierarchy, 0, &ray, -1); place != 0;) {
            const rp_surface_hit next = rp_next_surface(&model->hierarchy, place, ray, RP_FAR);
            paths[model->bodies[model->placements[place].body].volume] += next.distance / COUNT;
            ray.point = rp_offset_point(ray.point, next.distance, ray.direction.at);
            place = rp_cross_surface(&model->hierarchy, unwatched, place, next.placement, ray).placement;
        }
    }
    int matches = 0;
    for (int volume = 0; model && volume < model->volume_count; volume++)
        for (int i = 0; i < RP_LENGTH(expected); i++)
            matches += strcmp(model->volumes[volume].name, expected[i].name) == 0 &&
                       fabs(paths[volume] / expected[i].path - 1.0) < 1e-6;
    CU_ASSERT_EQUAL(matches, RP_LENGTH(expected));
    rp_deck_destroy(deck);
}

const rp_test rp_tests[] = {RP_TEST(test_paths_through_all_kinds_of_placement_are_geant4s),
                            RP_TEST(test_distances_and_safeties_agree_with_the_definitions),
                            RP_TEST(test_the_tree_finds_what_a_search_of_all_daughters_does),
                            {0}};
