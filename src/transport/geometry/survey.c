/* survey.c: random rays through a model, which measure its volumes' thicknesses and find overlaps. */
#include "model.h"
#include "rapidity/physics/transport/placements.h"
#include "rapidity/random.h"
#include "rapidity/text.h"

#include <stdlib.h>
#include <string.h>

enum { THICKNESS_RAYS = 256, CHORDS_PER_RAY = 8, LISTED_OVERLAPS = 8 };
/* Each daughter gets its share of OVERLAP_RAYS, within these limits. */
enum { OVERLAP_RAYS = 1 << 21, LEAST_RAYS = 32, MOST_RAYS = 4096, THOROUGH_OVER_QUICK = 16 };

/* Thinner gaps come from the rounding of a file's numbers. */
static const double least_gap = 5e-9;

static const rp_body *body_of(const rp_model *model, int placement)
{
    return &model->bodies[model->placements[placement].body];
}

/* Samples a ray of an isotropic flux into a placement's bounding box. `is_even` gives every face equally many
 * rays, however small it is. The ray depends only on `number`. */
static rp_ray ray_into(const rp_model *model, int placement, int number, bool is_even)
{
    const rp_bounds *bounds = &body_of(model, placement)->bounds;
    const rp_draws first = rp_uniform(1, (uint64_t)number, 0), second = rp_uniform(1, (uint64_t)number, 1);
    double areas[3], point[3], direction[3];
    for (int i = 0; i < 3; i++)
        areas[i] = (i ? areas[i - 1] : 0.0) + (is_even ? 1.0 : 1.0 / (bounds->hi[i] - bounds->lo[i] + 1e-12));
    const int axis = (first.value[3] * areas[2] > areas[0]) + (first.value[3] * areas[2] > areas[1]);
    const bool is_rising = second.value[2] < 0.5;
    const double sine = sqrt(second.value[0]), azimuth = 2.0 * RP_PI * second.value[1];
    for (int i = 0; i < 3; i++)
        point[i] = rp_between(bounds->lo[i], bounds->hi[i], i == axis ? !is_rising : first.value[i]);
    direction[axis] = (is_rising ? 1.0 : -1.0) * sqrt(1.0 - sine * sine);
    direction[(axis + 1) % 3] = sine * cos(azimuth);
    direction[(axis + 2) % 3] = sine * sin(azimuth);
    const rp_frame frame = rp_frame_of(model, placement);
    return (rp_ray){rp_outer_point(&frame, point), rp_outer_vector(&frame, direction)};
}

static void advance(rp_ray *ray, double distance)
{
    ray->point = rp_offset_point(ray->point, distance, ray->direction.at);
}

/* Advances a ray until it is inside a placement, or outside it. Returns false if that never happens. */
static bool go_to(const rp_model *model, int placement, bool is_entering, rp_ray *ray)
{
    const double distance = rp_distance_to_placement(&model->hierarchy, placement, ray, is_entering, RP_FAR);
    if (distance < RP_FAR)
        advance(ray, distance);
    return distance < RP_FAR;
}

static int compare_reals(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

void rp_sort_reals(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_reals);
}

/* The median chord through a plate is sqrt(2) times its thickness. */
double rp_measure_thickness(const rp_model *model, int volume)
{
    const int placement = model->volumes[volume].first_placement;
    const rp_body *body = body_of(model, placement);
    double least = INFINITY, chords[THICKNESS_RAYS * CHORDS_PER_RAY];
    for (int i = 0; i < 3; i++)
        least = fmin(least, fmax(body->bounds.hi[i] - body->bounds.lo[i], least_gap));
    if (body->is_box && body->daughter_count == 0)
        return least;
    int count = 0;
    for (int number = 0; number < THICKNESS_RAYS; number++) {
        rp_ray ray = ray_into(model, placement, number, false);
        for (int chord = 0; chord < CHORDS_PER_RAY && go_to(model, placement, true, &ray); chord++) {
            const rp_surface_hit end = rp_next_surface(&model->hierarchy, placement, ray, RP_FAR);
            if (end.distance > least_gap)
                chords[count++] = end.distance;
            advance(&ray, end.distance);
            if (end.placement >= 0)
                go_to(model, end.placement, false, &ray);
        }
    }
    rp_sort_reals(chords, count);
    return count ? fmin(least, chords[count / 2] / M_SQRT2) : least;
}

typedef struct {
    double depth; /* twice the depth of `point` in the overlapping region */
    rp_triple point;
    int other; /* a sibling or the mother */
} overlap;

/* The ray is in the daughter for `length`, and from `start` on in a sibling or outside the mother. */
static void measure(const rp_model *model, int daughter, int other, rp_ray ray, double start, double length,
                    overlap *deepest)
{
    const rp_hierarchy *hierarchy = &model->hierarchy;
    const bool is_mother = other == model->placements[daughter].mother;
    advance(&ray, start);
    advance(&ray,
            0.5 * fmin(length - start, rp_distance_to_placement(hierarchy, other, &ray, is_mother, length)));
    const double depth =
        fmin(-rp_outside_placement_by(hierarchy, daughter, ray.point),
             (is_mother ? 1.0 : -1.0) * rp_outside_placement_by(hierarchy, other, ray.point));
    if (2.0 * depth > deepest->depth)
        *deepest = (overlap){2.0 * depth, ray.point, other};
}

static overlap deepest_overlap(const rp_model *model, int daughter, int first_ray, int end_ray)
{
    const rp_hierarchy *hierarchy = &model->hierarchy;
    const int mother = model->placements[daughter].mother;
    overlap deepest = {0};
    for (int number = first_ray; number < end_ray; number++) {
        rp_ray ray = ray_into(model, daughter, number, number % 2);
        for (int chord = 0; chord < CHORDS_PER_RAY && go_to(model, daughter, true, &ray); chord++) {
            const double length = rp_distance_to_placement(hierarchy, daughter, &ray, false, RP_FAR),
                         exit = rp_distance_to_placement(hierarchy, mother, &ray, false, length);
            const rp_surface_hit sibling = rp_find_daughter(hierarchy, mother, &ray, length, daughter);
            if (exit < length)
                measure(model, daughter, mother, ray, exit, length, &deepest);
            if (sibling.placement >= 0)
                measure(model, daughter, sibling.placement, ray, sibling.distance, length, &deepest);
            advance(&ray, length);
        }
    }
    return deepest;
}

static void describe(const rp_model *model, int daughter, const overlap *found, rp_text *text)
{
    const bool is_mother = found->other == model->placements[daughter].mother;
    RP_SCOPED char *path = rp_path_of(model, daughter), *other = rp_path_of(model, found->other);
    const size_t most = 80, length = strlen(path);
    rp_text_add(
        text, "\n  %s%s %s %.60s by %.2g m or more, at (%.6g, %.6g, %.6g)", length > most ? "..." : "",
        path + (length > most ? length - most : 0), is_mother ? "reaches out of" : "overlaps",
        is_mother ? model->volumes[body_of(model, found->other)->volume].name : strrchr(other, '/') + 1,
        found->depth, found->point.at[0], found->point.at[1], found->point.at[2]);
}

/* The daughters in the first placement of each body but the vacuum. Release them with free. */
static int *list_daughters(const rp_model *model, int *count)
{
    RP_SCOPED bool *is_seen = rp_allocate(model->body_count, sizeof *is_seen);
    int *daughters = rp_allocate(model->daughter_count, sizeof *daughters);
    for (const rp_placement *own = model->placements + 1; own < model->placements + model->placement_count;
         own++) {
        for (int n = 0; !is_seen[own->body] && n < model->bodies[own->body].daughter_count; n++)
            daughters[(*count)++] = own->first_daughter + n;
        is_seen[own->body] = true;
    }
    return daughters;
}

rp_status rp_find_overlaps(const rp_model *model, double tolerance, rp_overlap_rays which, rp_error *error)
{
    int count = 0, faults = 0, *daughters = list_daughters(model, &count);
    const int rays = (int)rp_max(rp_min(OVERLAP_RAYS / rp_max(count, 1), MOST_RAYS), LEAST_RAYS);
    const int first = which == RP_REMAINING_RAYS ? rays / THOROUGH_OVER_QUICK : 0;
    const int end = which == RP_QUICK_RAYS ? rays / THOROUGH_OVER_QUICK : rays;
    RP_SCOPED overlap *found = rp_allocate(count, sizeof *found);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++)
        found[i] = deepest_overlap(model, daughters[i], first, end);
    RP_SCOPED rp_text text = {0};
    for (int i = 0; i < count; i++) {
        const int other = i + found[i].other - daughters[i]; /* siblings follow each other in both lists */
        const bool is_known = found[i].other != model->placements[daughters[i]].mother && other < i &&
                              found[i].depth > tolerance && found[other].depth > tolerance &&
                              found[other].other == daughters[i];
        if (found[i].depth > tolerance && !is_known && faults++ < LISTED_OVERLAPS)
            describe(model, daughters[i], &found[i], &text);
    }
    if (faults > 0)
        rp_fail(error, RP_BAD_INPUT,
                "the geometry has %d overlap%s of more than volumes.overlap_tolerance = %g m%s:%s", faults,
                faults == 1 ? "" : "s", tolerance, faults > LISTED_OVERLAPS ? ", and these come first" : "",
                text.characters);
    free(daughters);
    return error->status;
}
