/* placing.c: from bodies and their daughters to search trees, placements and the rows of their table. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

/* Boxes are wider than their daughters by more than any rounding or skin. */
static const double padding = 1e-9;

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

/* Sorts along the axis on which the fewest boxes overlap: where the centres spread most, for their size. */
static int sort_leaves(leaf *leaves, int count)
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
    return axis;
}

/* Halving by count keeps the depth at the logarithm, which the search's stack relies on. */
static void grow_branch(rp_model *model, int index, leaf *leaves, int count)
{
    if (count == 1) {
        model->branches[index] = (rp_branch){leaves->bounds, .first = -1 - leaves->daughter};
        return;
    }
    const int axis = sort_leaves(leaves, count), first = model->branch_count;
    model->branch_count += 2;
    grow_branch(model, first, leaves, count / 2);
    grow_branch(model, first + 1, leaves + count / 2, count - count / 2);
    model->branches[index] = (rp_branch){
        rp_unite_bounds(model->branches[first].bounds, model->branches[first + 1].bounds), first, axis};
}

static void grow_tree(rp_model *model, int index)
{
    rp_body *body = &model->bodies[index];
    leaf *leaves = rp_allocate(body->daughter_count, sizeof *leaves);
    for (int n = 0; n < body->daughter_count; n++) {
        const rp_daughter *daughter = &daughters_of(model, index)[n];
        leaves[n] =
            (leaf){rp_outer_bounds(&daughter->frame, &model->bodies[daughter->body].bounds), .daughter = n};
        for (int i = 0; i < 3; i++) {
            leaves[n].bounds.lo[i] -= padding;
            leaves[n].bounds.hi[i] += padding;
        }
    }
    body->root = model->branch_count++;
    grow_branch(model, body->root, leaves, body->daughter_count);
    free(leaves);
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
    model->branches = rp_allocate(2 * (int64_t)model->daughter_count, sizeof(rp_branch));
    for (int body = 0; body < model->body_count; body++)
        if (model->bodies[body].daughter_count > 0)
            grow_tree(model, body);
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
    model->hierarchy =
        (rp_hierarchy){model->terms, model->bodies, model->branches, model->rotations, model->placements};
}

/* `owner` is the placement whose rows this one shares. `last_owners` has that of each volume's latest bin. */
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
    int *last_owners = rp_allocate(model->volume_count, sizeof *last_owners);
    model->row_depth = depth;
    model->row_count = 0;
    for (int volume = 0; volume < model->volume_count; volume++)
        model->volumes[volume].bin_count = volume == 0;
    assign_bins(model, 1, 0, 1, last_owners);
    free(last_owners);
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
