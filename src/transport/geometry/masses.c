/* masses.c: the mass in the cells of a dose mesh.
 *
 * Each volume is integrated separately and in its own frame, so that no foil or wire can slip between the
 * samples. Rays along its thinnest axis are exact. Across them, adaptive Simpson quadrature is applied
 * between the places where the material changes. */
#include "../simulation.h"
#include "model.h"
#include "rapidity/physics/transport/navigation.h"

#include <string.h>

enum { MOST_CUTS = 96, MOST_SPLITS = 40, MOST_CROSSINGS = 1 << 20 };
static const double accuracy = 3e-4;

/* A volume or a placement, without its children. */
typedef struct {
    const rp_geometry *geometry;
    rp_world world;
    rp_volume box;         /* the piece's bounding box */
    int volume, placement; /* the placement is 0 for a volume of the deck */
    int order[3];          /* the axes of the outer integral, the inner one and the rays */
} piece;

typedef struct {
    int count;
    double at[MOST_CUTS];
} cuts;

/* The part of a piece that lies in one cell. */
typedef struct {
    const piece *piece;
    rp_bounds cell, common; /* `common` bounds the two boxes' intersection, in the piece's frame */
    cuts corners;           /* of that intersection, along the outer axis */
    double point[3];
} share;

static void add_cut(cuts *list, double place)
{
    for (int i = 0; i < list->count; i++)
        if (fabs(list->at[i] - place) < 1e-12)
            return;
    if (list->count < MOST_CUTS)
        list->at[list->count++] = place;
}

static rp_triple world_point(const rp_volume *box, const double local[3])
{
    rp_triple point;
    for (int i = 0; i < 3; i++)
        point.at[i] = box->centre[i] + local[0] * box->axes[0][i] + local[1] * box->axes[1][i] +
                      local[2] * box->axes[2][i];
    return point;
}

static rp_chord clip(const rp_bounds *box, const double point[3], const double direction[3], double length)
{
    rp_chord chord = {0.0, length};
    for (int i = 0; i < 3; i++)
        chord = rp_clip_to_slab(chord, 0.5 * (box->hi[i] - box->lo[i]) * (1.0 + 1e-12),
                                point[i] - 0.5 * (box->lo[i] + box->hi[i]), direction[i]);
    return chord;
}

static double density_at(const piece *self, const rp_track *track)
{
    const bool is_inside = self->placement ? track->cell == self->placement : track->volume == self->volume;
    return is_inside ? self->geometry->media[track->medium].material->density : 0.0;
}

/* The mass per area on the line along an axis through the share's point. `changes` may be NULL. */
static double weigh_ray(const share *self, int axis, cuts *changes)
{
    const piece *own = self->piece;
    double local[3] = {self->point[0], self->point[1], self->point[2]};
    local[axis] = self->common.lo[axis];
    const rp_triple start = world_point(&own->box, local);
    const double *direction = own->box.axes[axis];
    const rp_chord chord = clip(&self->cell, start.at, direction, self->common.hi[axis] - local[axis]);
    if (chord.in >= chord.out)
        return 0.0;
    rp_track track = {.direction = {direction[0], direction[1], direction[2]}};
    double mass = 0.0, before = 0.0, along = chord.in;
    for (int i = 0; i < 3; i++)
        track.position[i] = start.at[i] + along * direction[i];
    rp_locate(&own->world, &track);
    for (int crossing = 0; crossing < MOST_CROSSINGS; crossing++) {
        const rp_boundary boundary =
            rp_find_boundary(&own->world, &track, rp_ray_of(track.position, direction), chord.out - along);
        const double density = density_at(own, &track);
        if (changes && density != before)
            add_cut(changes, local[axis] + along);
        before = density;
        mass += density * fmin(boundary.distance, chord.out - along);
        along += boundary.distance;
        if (along >= chord.out)
            break;
        for (int i = 0; i < 3; i++)
            track.position[i] += boundary.distance * direction[i];
        rp_cross_boundary(&own->world, &track, boundary);
    }
    if (changes && before > 0.0)
        add_cut(changes, local[axis] + chord.out);
    return mass;
}

/* Probes 0 and 1 lie just inside the two ends, and probe 2 as near to the piece's centre as possible. */
static double probe_place(const share *self, int axis, int index)
{
    const double lo = self->common.lo[axis], hi = self->common.hi[axis], inset = 1e-6 * (hi - lo);
    if (index == 2)
        return lo + inset < 0.0 && hi - inset > 0.0 ? 0.0 : 0.5 * (lo + hi);
    return index == 0 ? lo + inset : hi - inset;
}

/* The sorted places at which a level's integrand may have a jump or a kink. */
static cuts find_cuts(share *self, int level)
{
    const int *order = self->piece->order, axis = order[level];
    cuts found = level == 0 ? self->corners : (cuts){2, {self->common.lo[axis], self->common.hi[axis]}};
    for (int probe = 0; probe < (level == 0 ? 9 : 3); probe++) {
        self->point[order[2]] = probe_place(self, order[2], probe % 3);
        if (level == 0)
            self->point[order[1]] = probe_place(self, order[1], probe / 3);
        weigh_ray(self, axis, &found);
    }
    rp_sort_reals(found.at, found.count);
    return found;
}

static double integrate(share *self, int level);

static double integrand(share *self, int level, double place)
{
    self->point[self->piece->order[level]] = place;
    return level == 0 ? integrate(self, 1) : weigh_ray(self, self->piece->order[2], NULL);
}

typedef struct {
    double lo, hi, values[5], integral, error;
} interval;

/* Applies Simpson's rule to both halves, and estimates the error from the whole, whose values are `known`. */
static interval halve(share *self, int level, double lo, double hi, const double known[3])
{
    const double left = integrand(self, level, rp_between(lo, hi, 0.25)),
                 right = integrand(self, level, rp_between(lo, hi, 0.75));
    const double whole = (hi - lo) / 6.0 * (known[0] + 4.0 * known[1] + known[2]),
                 halves = (hi - lo) / 12.0 * (known[0] + 4.0 * (left + right) + 2.0 * known[1] + known[2]);
    return (interval){lo, hi, {known[0], left, known[1], right, known[2]}, halves, fabs(halves - whole)};
}

/* The integrand may jump at the ends, and so is taken just within them. */
static interval start_interval(share *self, int level, double lo, double hi)
{
    const double inset = fmin(1e-5 + RP_LOOK_AHEAD / (hi - lo), 0.1);
    double known[3];
    for (int i = 0; i < 3; i++)
        known[i] = integrand(self, level, rp_between(lo, hi, 0.5 + (i - 1) * (0.5 - inset)));
    return halve(self, level, lo, hi, known);
}

static double integrate(share *self, int level)
{
    const cuts ends = find_cuts(self, level);
    interval parts[MOST_CUTS + MOST_SPLITS];
    int count = 0;
    for (const double *end = ends.at; end + 1 < ends.at + ends.count; end++)
        parts[count++] = start_interval(self, level, end[0], end[1]);
    for (int splits = 0;; splits++) {
        double sum = 0.0, error = 0.0;
        interval *worst = parts;
        for (interval *part = parts; part < parts + count; part++) {
            sum += part->integral;
            error += part->error;
            worst = part->error > worst->error ? part : worst;
        }
        if (count == 0 || error <= accuracy * sum || splits == MOST_SPLITS)
            return sum;
        const interval old = *worst;
        *worst = halve(self, level, old.lo, 0.5 * (old.lo + old.hi), old.values);
        parts[count++] = halve(self, level, worst->hi, old.hi, old.values + 2);
    }
}

static void add_corner(share *self, rp_triple local)
{
    for (int i = 0; i < 3; i++) {
        self->common.lo[i] = fmin(self->common.lo[i], local.at[i]);
        self->common.hi[i] = fmax(self->common.hi[i], local.at[i]);
    }
    add_cut(&self->corners, local.at[self->piece->order[0]]);
}

/* Where one of a box's twelve edges starts. It runs along the axis edge / 4. */
static rp_triple start_of_edge(const rp_bounds *box, int edge)
{
    rp_triple start;
    for (int i = 0; i < 3; i++) {
        const int axis = (edge / 4 + 1 + i) % 3;
        start.at[axis] = (edge % 4 >> i & 1) ? box->hi[axis] : box->lo[axis];
    }
    return start;
}

/* The corners of two boxes' intersection are the ends of each box's edges, clipped by the other box. */
static void find_corners(share *self)
{
    const rp_volume *box = &self->piece->box;
    const rp_bounds own = {{-box->half[0], -box->half[1], -box->half[2]},
                           {box->half[0], box->half[1], box->half[2]}};
    self->common = (rp_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int edge = 0; edge < 24; edge++) {
        const bool is_cells = edge >= 12;
        const rp_bounds *first = is_cells ? &self->cell : &own;
        const int axis = edge % 12 / 4;
        const double unit[3] = {axis == 0, axis == 1, axis == 2}, length = first->hi[axis] - first->lo[axis];
        const rp_triple given = start_of_edge(first, edge % 12),
                        start = is_cells ? rp_local_point(box, given.at) : given,
                        heading = is_cells ? rp_local_direction(box, unit)
                                           : (rp_triple){{unit[0], unit[1], unit[2]}};
        const rp_chord chord =
            is_cells ? clip(&own, start.at, heading.at, length)
                     : clip(&self->cell, world_point(box, given.at).at, box->axes[axis], length);
        for (int end = 0; end < 2 && chord.in <= chord.out; end++) {
            rp_triple corner = start;
            for (int i = 0; i < 3; i++)
                corner.at[i] += (end ? chord.out : chord.in) * heading.at[i];
            add_corner(self, corner);
        }
    }
}

/* A box, stack or voxel grid that is not turned and holds nothing needs no rays. */
static double weigh_aligned(const piece *self, const rp_bounds *cell)
{
    const rp_volume *volume = &self->box;
    const rp_triple lo = rp_local_point(volume, cell->lo), hi = rp_local_point(volume, cell->hi);
    const int ends[2] = {rp_cell_at(&self->world, volume, lo), rp_cell_at(&self->world, volume, hi)};
    rp_box range;
    int64_t strides[3];
    for (int i = 0; i < 3; i++) {
        range.lo[i] = rp_span_of(&self->world, volume, ends[0], i).index;
        range.hi[i] = rp_span_of(&self->world, volume, ends[1], i).index + 1;
        strides[i] = rp_span_of(&self->world, volume, 0, i).stride;
    }
    double mass = 0.0;
    RP_EACH_POINT(point, range) {
        const int own = (int)(point[0] * strides[0] + point[1] * strides[1] + point[2] * strides[2]);
        double part = self->geometry->media[rp_medium_at(&self->world, volume, own)].material->density;
        for (int i = 0; i < 3; i++) {
            const rp_cell_span faces = rp_span_of(&self->world, volume, own, i);
            part *= fmax(fmin(faces.hi, hi.at[i]) - fmax(faces.lo, lo.at[i]), 0.0);
        }
        mass += part;
    }
    return mass;
}

static double weigh_share(const piece *self, const rp_bounds *cell)
{
    const rp_volume *volume = &self->geometry->volumes[self->volume];
    if (rp_has_flat_faces(volume) && !volume->is_turned && volume->first_child == volume->end_of_children)
        return weigh_aligned(self, cell);
    share own = {self, .cell = *cell};
    find_corners(&own);
    for (int i = 0; i < 3; i++)
        if (own.common.hi[i] - own.common.lo[i] < 1e-12)
            return 0.0;
    return integrate(&own, 0);
}

static rp_bounds cell_of(const rp_dose_mesh *mesh, int64_t index)
{
    rp_bounds cell;
    for (int i = 0; i < 3; i++) {
        cell.lo[i] = mesh->lo[i] + (double)(index % mesh->cells[i]) / mesh->inverse_spacing[i];
        cell.hi[i] = mesh->lo[i] + (double)(index % mesh->cells[i] + 1) / mesh->inverse_spacing[i];
        index /= mesh->cells[i];
    }
    return cell;
}

static void add_piece(piece self, const rp_dose_mesh *mesh, const bool *is_mixed, double *masses)
{
    const double *half = self.box.half;
    const int thinnest = half[2] <= fmin(half[0], half[1]) ? 2 : half[1] <= half[0];
    double lo[3], hi[3];
    int64_t first[3], counts[3];
    rp_bound_volume(&self.box, lo, hi);
    for (int i = 0; i < 3; i++) {
        const double scale = mesh->inverse_spacing[i], cells = mesh->cells[i];
        first[i] = (int64_t)fmin(fmax((lo[i] - mesh->lo[i]) * scale, 0.0), cells);
        counts[i] = (int64_t)fmin(fmax(ceil((hi[i] - mesh->lo[i]) * scale), 0.0), cells) - first[i];
        self.order[i] = (thinnest + 1 + i) % 3;
    }
    const int64_t count = counts[0] * counts[1] * counts[2];
#pragma omp parallel for schedule(dynamic, 16) if (count > 16)
    for (int64_t n = 0; n < count; n++) {
        const int64_t row = first[1] + n / counts[0] % counts[1],
                      plane = first[2] + n / counts[0] / counts[1],
                      index = first[0] + n % counts[0] + mesh->cells[0] * (row + mesh->cells[1] * plane);
        if (is_mixed[index]) {
            const rp_bounds cell = cell_of(mesh, index);
            masses[index] += weigh_share(&self, &cell);
        }
    }
}

/* Returns false if a boundary may pass through the cell. */
static bool weigh_uniform(const rp_geometry *geometry, const rp_world *world, rp_bounds cell, double *mass)
{
    rp_track track = {.direction = {0.0, 0.0, 1.0}};
    double bulk = 1.0, diagonal = 0.0;
    for (int i = 0; i < 3; i++) {
        track.position[i] = 0.5 * (cell.lo[i] + cell.hi[i]);
        bulk *= cell.hi[i] - cell.lo[i];
        diagonal = hypot(diagonal, cell.hi[i] - cell.lo[i]);
    }
    rp_locate(world, &track);
    if (rp_find_safety(world, &track, rp_triple_of(track.position)) < 0.5 * diagonal)
        return false;
    *mass = bulk * geometry->media[track.medium].material->density;
    return true;
}

static rp_volume box_around(const rp_model *model, int placement)
{
    const rp_bounds *bounds = &model->bodies[model->placements[placement].body].bounds;
    const rp_frame frame = rp_frame_of(model, placement);
    rp_volume box = {RP_BOX, .is_turned = true};
    for (int i = 0; i < 3; i++) {
        box.centre[i] = 0.5 * (bounds->lo[i] + bounds->hi[i]);
        box.half[i] = 0.5 * (bounds->hi[i] - bounds->lo[i]);
    }
    memcpy(box.centre, rp_outer_point(&frame, box.centre).at, sizeof box.centre);
    memcpy(box.axes, frame.axes, sizeof box.axes);
    return box;
}

double *rp_weigh_cells(const rp_geometry *geometry, const rp_dose_mesh *mesh, const bool *is_wanted)
{
    const rp_world world = rp_host_world(geometry);
    const int64_t count = rp_cells_of(mesh);
    double *masses = rp_allocate(count, sizeof *masses);
    RP_SCOPED bool *is_mixed = rp_allocate(count, sizeof *is_mixed);
#pragma omp parallel for
    for (int64_t index = 0; index < count; index++)
        is_mixed[index] =
            is_wanted[index] && !weigh_uniform(geometry, &world, cell_of(mesh, index), &masses[index]);
    const rp_model *model = geometry->model;
    for (int index = 1; model && index < model->placement_count; index++) {
        const int volume = model->bodies[model->placements[index].body].volume;
        if (model->volumes[volume].material->density > 0.0)
            add_piece((piece){geometry, world, box_around(model, index), volume, .placement = index}, mesh,
                      is_mixed, masses);
    }
    for (int index = 1; !model && index < geometry->count; index++)
        add_piece((piece){geometry, world, geometry->volumes[index], .volume = index}, mesh, is_mixed,
                  masses);
    return masses;
}
