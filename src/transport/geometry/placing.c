/* placing.c: from bodies and their daughters to search trees, placements and the rows of their table. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

/* Boxes are wider than their daughters by more than any rounding or skin. */
static const double padding = 1e-9;

enum { MOST_TIGHT_DAUGHTERS = 4 * RP_WIDTH };

static const rp_daughter *daughters_of(const rp_model *model, int body)
{
    return model->daughters + model->first_daughters[body];
}

typedef struct {
    rp_bounds bounds;
    double key;
    int daughter;
} leaf;

static int compare_leaves(const void *first, const void *second)
{
    const leaf *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->daughter - b->daughter;
}

/* Sorts along the axis with the least overlap: that on which the centres spread most for the boxes' size. */
static void sort_leaves(leaf *leaves, int count)
{
    int axis = 0;
    double best = -1.0;
    for (int i = 0; i < 3; i++) {
        double least = INFINITY, most = -INFINITY, sizes = 0.0;
        for (const leaf *own = leaves; own < leaves + count; own++) {
            least = fmin(least, own->bounds.lo[i] + own->bounds.hi[i]);
            most = fmax(most, own->bounds.lo[i] + own->bounds.hi[i]);
            sizes += own->bounds.hi[i] - own->bounds.lo[i];
        }
        axis = (most - least) / sizes > best ? i : axis;
        best = fmax(best, (most - least) / sizes);
    }
    for (leaf *own = leaves; own < leaves + count; own++)
        own->key = own->bounds.lo[axis] + own->bounds.hi[axis];
    qsort(leaves, (size_t)count, sizeof *leaves, compare_leaves);
}

_Static_assert(RP_WIDTH == 8 && RP_MOST_DAUGHTERS <= 1 << 3 * RP_TREE_DEPTH,
               "a search holds the deepest tree");

/* The box is rounded outwards to floats. */
static void set_box(rp_branch *branch, int place, const leaf *leaves, int count)
{
    rp_bounds bounds = leaves->bounds;
    for (int n = 1; n < count; n++)
        bounds = rp_unite_bounds(bounds, leaves[n].bounds);
    for (int i = 0; i < 3; i++) {
        branch->lo[i][place] = nextafterf((float)bounds.lo[i], -INFINITY);
        branch->hi[i][place] = nextafterf((float)bounds.hi[i], INFINITY);
    }
}

static int grow_branch(rp_model *model, int64_t *capacity, leaf *leaves, int count);

/* Divides the leaves evenly among `boxes` of a branch's boxes, from `place` on. */
static void fill_boxes(rp_model *model, int64_t *capacity, rp_branch *branch, int place, int boxes,
                       leaf *leaves, int count)
{
    if (boxes == 1) {
        set_box(branch, place, leaves, count);
        branch->contents[place] =
            count == 1 ? -1 - leaves->daughter : grow_branch(model, capacity, leaves, count);
        return;
    }
    const int lower_boxes = boxes / 2, lower = count * lower_boxes / boxes;
    sort_leaves(leaves, count);
    fill_boxes(model, capacity, branch, place, lower_boxes, leaves, lower);
    fill_boxes(model, capacity, branch, place + lower_boxes, boxes - lower_boxes, leaves + lower,
               count - lower);
}

/* Adds a branch and returns its index. It has as few boxes as the least depth allows, to fill those below. */
static int grow_branch(rp_model *model, int64_t *capacity, leaf *leaves, int count)
{
    rp_branch branch = {0};
    for (int n = 0; n < 3 * RP_WIDTH; n++)
        branch.lo[n / RP_WIDTH][n % RP_WIDTH] = branch.hi[n / RP_WIDTH][n % RP_WIDTH] = (float)(4.0 * RP_FAR);
    int per_box = 1;
    while (per_box * RP_WIDTH < count)
        per_box *= RP_WIDTH;
    fill_boxes(model, capacity, &branch, 0, (int)rp_divide_up(count, per_box), leaves, count);
    model->branches = rp_reserve(model->branches, capacity, model->branch_count + 1, sizeof branch);
    model->branches[model->branch_count] = branch;
    return model->branch_count++;
}

static bool holds_point(const rp_model *model, const rp_body *body, rp_triple point)
{
    return rp_outside_polyhedron_by(&model->polyhedra[body->polyhedron], body->term_count, point) < 0.0;
}

/* Whether a daughter is convex, and holds the corners of the middle 85% of its box that lie in the mother. */
static bool is_tight(const rp_model *model, const rp_body *mother, const rp_daughter *daughter)
{
    const rp_body *body = &model->bodies[daughter->body];
    const rp_bounds box = rp_outer_bounds(&daughter->frame, &body->bounds);
    bool holds = body->polyhedron >= 0;
    for (int corner = 0; holds && corner < 8; corner++) {
        rp_triple point, local;
        for (int i = 0; i < 3; i++)
            point.at[i] = rp_between(box.lo[i], box.hi[i], corner >> i & 1 ? 0.925 : 0.075);
        for (int i = 0; i < 3; i++)
            local.at[i] =
                rp_dot3(daughter->frame.axes[i], rp_offset_point(point, -1.0, daughter->frame.origin).at);
        holds = holds_point(model, body, local) ||
                (mother->polyhedron >= 0 && !holds_point(model, mother, point));
    }
    return holds;
}

/* The lowest branches come just before the root, or are the root. */
static void mark_tight_daughters(rp_model *model, int index)
{
    rp_body *body = &model->bodies[index];
    if (body->daughter_count > MOST_TIGHT_DAUGHTERS)
        return;
    for (int n = 0; n < body->daughter_count; n++)
        if (!is_tight(model, body, &daughters_of(model, index)[n]))
            return;
    body->end_of_tight = body->root + (body->daughter_count <= RP_WIDTH);
    body->first_tight = body->end_of_tight - (int)rp_divide_up(body->daughter_count, RP_WIDTH);
}

static void grow_tree(rp_model *model, int64_t *capacity, int index)
{
    rp_body *body = &model->bodies[index];
    RP_SCOPED leaf *leaves = rp_allocate(body->daughter_count, sizeof *leaves);
    for (int n = 0; n < body->daughter_count; n++) {
        const rp_daughter *daughter = &daughters_of(model, index)[n];
        leaves[n] =
            (leaf){rp_outer_bounds(&daughter->frame, &model->bodies[daughter->body].bounds), .daughter = n};
        for (int i = 0; i < 3; i++) {
            leaves[n].bounds.lo[i] -= padding;
            leaves[n].bounds.hi[i] += padding;
        }
    }
    body->root = grow_branch(model, capacity, leaves, body->daughter_count);
}

/* Returns the polyhedron's index, or -1 if the body is not a convex polyhedron of few slabs. */
static int add_polyhedron(rp_model *model, int64_t *capacity, const rp_body *body)
{
    if (body->term_count == 0 || body->term_count > RP_WIDTH ||
        model->terms[body->first_term].run != body->term_count)
        return -1;
    const rp_term all_space = {RP_SLAB, .lo = -RP_FAR, .hi = RP_FAR};
    rp_polyhedron polyhedron;
    for (int n = 0; n < RP_WIDTH; n++) {
        const rp_term *term = n < body->term_count ? &model->terms[body->first_term + n] : &all_space;
        if (term->kind != RP_SLAB)
            return -1;
        for (int i = 0; i < 3; i++)
            polyhedron.axes[i][n] = term->axis[i];
        polyhedron.lo[n] = term->lo + rp_dot3(term->axis, term->origin);
        polyhedron.hi[n] = term->hi + rp_dot3(term->axis, term->origin);
    }
    model->polyhedra = rp_reserve(model->polyhedra, capacity, model->polyhedron_count + 1, sizeof polyhedron);
    model->polyhedra[model->polyhedron_count] = polyhedron;
    return model->polyhedron_count++;
}

static void prepare_bodies(rp_model *model)
{
    int64_t branch_capacity = 0, polyhedron_capacity = 0;
    for (int body = 0; body < model->body_count; body++)
        model->bodies[body].polyhedron = add_polyhedron(model, &polyhedron_capacity, &model->bodies[body]);
    for (int body = 0; body < model->body_count; body++)
        if (model->bodies[body].daughter_count > 0) {
            grow_tree(model, &branch_capacity, body);
            mark_tight_daughters(model, body);
        }
}

rp_frame rp_frame_of(const rp_model *model, int placement)
{
    const rp_placement *own = &model->placements[placement];
    rp_frame frame;
    memcpy(frame.origin, own->origin, sizeof frame.origin);
    memcpy(frame.axes, model->rotations[own->rotation].axes, sizeof frame.axes);
    return frame;
}

static bool is_turned(const rp_frame *frame)
{
    bool differs = false;
    for (int i = 0; i < 9; i++)
        differs = differs || frame->axes[i / 3][i % 3] != rp_same_frame.axes[i / 3][i % 3];
    return differs;
}

static int add_rotation(rp_model *model, int64_t *capacity, const rp_frame *frame)
{
    model->rotations = rp_reserve(model->rotations, capacity, model->rotation_count + 1, sizeof(rp_rotation));
    memcpy(model->rotations[model->rotation_count].axes, frame->axes, sizeof frame->axes);
    return model->rotation_count++;
}

static void count_copy(rp_model *model, int placement, const rp_frame *frame)
{
    const rp_body *body = &model->bodies[model->placements[placement].body];
    rp_logical_volume *volume = &model->volumes[body->volume];
    const rp_bounds bounds = rp_outer_bounds(frame, &body->bounds);
    volume->bounds = volume->copies ? rp_unite_bounds(volume->bounds, bounds) : bounds;
    volume->first_placement = volume->copies++ ? volume->first_placement : placement;
}

void rp_place_bodies(rp_model *model)
{
    prepare_bodies(model);
    int64_t capacity = 0;
    add_rotation(model, &capacity, &rp_same_frame);
    model->placements = rp_allocate(model->placement_count, sizeof(rp_placement));
    for (int index = 0, placed = 1; index < placed; index++) {
        rp_placement *mother = &model->placements[index];
        const rp_frame frame = rp_frame_of(model, index);
        count_copy(model, index, &frame);
        mother->first_daughter = placed;
        for (int n = 0; n < model->bodies[mother->body].daughter_count; n++) {
            const rp_daughter *daughter = &daughters_of(model, mother->body)[n];
            const rp_frame own = rp_outer_frame(&frame, &daughter->frame);
            model->placements[placed++] = (rp_placement){
                {own.origin[0], own.origin[1], own.origin[2]},
                is_turned(&daughter->frame) ? add_rotation(model, &capacity, &own) : mother->rotation,
                daughter->body,
                .mother = index};
        }
    }
    model->hierarchy = (rp_hierarchy){model->terms,    model->bodies,    model->polyhedra,
                                      model->branches, model->rotations, model->placements};
}

/* `owner` is the placement whose rows this one shares. `last_owners` is that of each volume's last bin. */
static void assign_bins(rp_model *model, int index, int depth, int owner, int *last_owners)
{
    rp_placement *placement = &model->placements[index];
    const rp_body *body = &model->bodies[placement->body];
    rp_logical_volume *volume = &model->volumes[body->volume];
    owner = depth <= model->row_depth ? index : owner;
    if (last_owners[body->volume] != owner) {
        last_owners[body->volume] = owner;
        if (model->rows)
            model->rows[model->row_count] = (rp_model_row){owner, body->volume, volume->bin_count};
        model->row_count++;
        volume->bin_count++;
    }
    placement->bin = volume->bin_count - 1;
    for (int n = 0; n < body->daughter_count; n++)
        assign_bins(model, placement->first_daughter + n, depth + 1, owner, last_owners);
}

static int count_rows(rp_model *model, int depth)
{
    RP_SCOPED int *last_owners = rp_allocate(model->volume_count, sizeof *last_owners);
    model->row_depth = depth;
    model->row_count = 0;
    for (int volume = 0; volume < model->volume_count; volume++)
        model->volumes[volume].bin_count = volume == 0;
    assign_bins(model, 1, 0, 1, last_owners);
    return model->row_count;
}

void rp_choose_rows(rp_model *model, int most_rows)
{
    int depth = 0, rows = count_rows(model, 0);
    /* The last placement is one of the deepest. */
    for (int index = model->placement_count - 1; index > 1 && count_rows(model, depth + 1) <= most_rows;
         index = model->placements[index].mother) {
        rows = model->row_count;
        depth++;
    }
    model->rows = rp_allocate(rows, sizeof *model->rows);
    count_rows(model, depth);
}

char *rp_path_of(const rp_model *model, int placement)
{
    const int index = model->placements[placement].mother;
    if (index == 0)
        return rp_format("/");
    const rp_placement *mother = &model->placements[index];
    const rp_daughter *daughter = &daughters_of(model, mother->body)[placement - mother->first_daughter];
    char *above = rp_path_of(model, index),
         *path = rp_format("%s/%s:%d", mother->mother ? above : "", daughter->name, daughter->copy_number);
    free(above);
    return path;
}
