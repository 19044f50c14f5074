/* carrying.c: the current that takes the charge of an absorbed particle out of the domain.
 *
 * A particle is removed when its centre crosses a face, while part of its shape is still inside. The field of
 * that part would stay for ever. So a last current along the normal gathers the whole charge on one plane of
 * nodes: on a conductor, or some way into a PML. A layer stretches distances in proportion to time, so a
 * charge that rests in it recedes, and its field fades from the domain.
 *
 * Each point of that current along the normal is a packed particle with the particle's shape across it, and
 * travels to the rank that holds the point. They are few, so the host adds them up, in an order that no rank
 * decides. */
#include "carrying.h"

#include <stdlib.h>
#include <string.h>

/* In such a packed particle, these attributes hold the normal's grid axis, whether the value is a charge and
 * not a current, and the value. */
enum { NORMAL = RP_MOMENTUM, IS_CHARGE, VALUE = RP_WEIGHT };

static rp_carrier *carrier_of(const rp_plasma *plasma)
{
    return rp_module_state(plasma, &rp_walls_module);
}

/* How many cells beyond the face the charge comes to rest. The filter must not spread it back into the
 * domain. The outer half of damped guards conducts. */
static int resting_depth(const rp_plasma_config *config, int axis, int side)
{
    const rp_face face = config->faces[axis][side];
    const int passes = config->filter_passes[axis];
    if (face == RP_FACE_PEC || face == RP_FACE_PMC)
        return 0;
    const rp_face_layer *layer = &config->layers[axis][side];
    double depth =
        fmin(fmax(round(layer->charge_depth), passes + 1), rp_padding(config, axis, side) - layer->gap + 1);
    if (face == RP_FACE_PML)
        depth = fmin(depth, layer->cells);
    if (face == RP_FACE_DAMPED)
        depth = fmax(depth, 0.75 * config->spectral.guards[axis]);
    if (config->solver->is_spectral)
        depth = fmin(depth, config->spectral.guards[axis] - passes - 1);
    return layer->gap + (int)depth;
}

/* A particle's nodes along the normal, and the node on which its charge comes to rest. */
typedef struct {
    int64_t first, last, rest;
    double shape[RP_MAX_ORDER + 1];
} path;

/* The share of the charge that passes from a node to the next one up. */
static double passing(const path *way, int64_t node)
{
    double below = 0.0;
    for (int64_t i = way->first; i <= rp_min(node, way->last); i++)
        below += way->shape[i - way->first];
    return (node >= way->last ? 1.0 : below) - (node >= way->rest ? 1.0 : 0.0);
}

static double deposit_at(const rp_plasma *plasma, const path *way, int axis, int64_t point, bool is_charge)
{
    const double upwards = passing(way, point), from_below = passing(way, point - 1);
    if (is_charge)
        return from_below - upwards;
    const rp_plasma_config *config = plasma->config;
    const bool is_on_nodes =
        config->deposit == RP_DEPOSIT_DIRECT && (config->grid.is_collocated || config->current_centring[0]);
    return (is_on_nodes ? 0.5 * (from_below + upwards) : upwards) / plasma->model.courant[axis];
}

static void note(const rp_plasma *plasma, const rp_escaped_particle *particle, const int64_t bin[3], int axis,
                 bool is_charge, double value)
{
    rp_particle_buffer *noted = &carrier_of(plasma)->noted;
    if (value == 0.0)
        return;
    rp_packed_particle *packed = memcpy(rp_buffer_extend(noted, 1), particle->packed, noted->size);
    rp_place_particle(packed, &plasma->level.mesh->grid, bin);
    rp_attributes_of(packed)[NORMAL] = axis;
    rp_attributes_of(packed)[IS_CHARGE] = is_charge;
    rp_attributes_of(packed)[VALUE] = value;
}

/* The charge after the move is carried too, since the spectral solver's correction would otherwise undo the
 * current. */
void rp_carry_out(const rp_plasma *plasma, const rp_escaped_particle *particle, int axis, int side,
                  double share)
{
    const rp_plasma_config *config = plasma->config;
    const double *attributes = rp_attributes_of(particle->packed);
    const int species = particle->packed->species, level = plasma->species[species].charge_attribute;
    if (species >= config->species_count || !plasma->species[species].deposits)
        return;
    const double charge =
        share * rp_charge_scale(plasma, species) * attributes[RP_WEIGHT] * (level ? attributes[level] : 1.0);
    int64_t bin[3] = {particle->bin[0], particle->bin[1], particle->bin[2]};
    bin[config->motion.axis] += plasma->shift;
    const int depth = resting_depth(config, axis, side);
    path way = {.first = bin[axis] - config->order / 2,
                .rest = side ? config->grid.cells[axis] + depth : -depth};
    way.last = way.first + config->order;
    rp_shape(config->order, attributes[RP_FRACTION + axis], way.shape);
    for (bin[axis] = rp_min(way.first, way.rest); bin[axis] <= rp_max(way.last, way.rest); bin[axis]++)
        for (int is_charge = 0; is_charge <= rp_steps_need_charge(config); is_charge++)
            note(plasma, particle, bin, axis, is_charge,
                 charge * deposit_at(plasma, &way, axis, bin[axis], is_charge));
}

/* One point of that current as the host adds it. It has no padding, so its bytes give an order. */
typedef struct {
    int64_t place; /* three times the local patch, plus the component */
    rp_box points; /* from the patch's first one */
    double value, weights[3][RP_MAX_ORDER + 1];
} footprint;

static int compare_footprints(const void *first, const void *second)
{
    const footprint *a = first, *b = second;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : memcmp(first, second, sizeof *a);
}

static footprint footprint_of(const rp_plasma *plasma, const rp_packed_particle *packed)
{
    const double *attributes = rp_attributes_of(packed);
    const int dims = plasma->level.mesh->grid.dims, normal = (int)attributes[NORMAL];
    footprint mark = {.place = 3 * (int64_t)plasma->level.mesh->local_index[packed->patch] +
                               (attributes[IS_CHARGE] != 0.0 ? 1 : rp_component_along(dims, normal)),
                      .value = attributes[VALUE]};
    for (int axis = 0; axis < 3; axis++) {
        const int order = axis < dims && axis != normal ? plasma->model.order : 0;
        mark.points.lo[axis] = packed->bin[axis] - order / 2;
        mark.points.hi[axis] = mark.points.lo[axis] + order + 1;
        rp_shape(order, order ? attributes[RP_FRACTION + axis] : 0.0, mark.weights[axis]);
    }
    return mark;
}

/* Finds the box around the footprints from `first` on that share its patch and component. Returns the first
 * footprint that does not. */
static const footprint *enclose(const rp_plasma *plasma, const footprint *first, const footprint *end,
                                rp_op_box *op_box)
{
    const rp_layout *layout = &plasma->level.mesh->layout;
    const footprint *mark = first;
    rp_box box = first->points;
    for (; mark < end && mark->place == first->place; mark++)
        box = rp_box_hull(box, mark->points);
    for (int axis = 0; axis < 3; axis++) {
        op_box->lo[axis] = (int)box.lo[axis];
        op_box->size[axis] = (int)(box.hi[axis] - box.lo[axis]);
    }
    op_box->out =
        first->place % 3 * layout->component_stride +
        rp_field_index(layout, (int)(first->place / 3), op_box->lo[0], op_box->lo[1], op_box->lo[2]);
    return mark;
}

static void add_footprint(const footprint *mark, const rp_op_box *op_box, double *values)
{
    RP_EACH_POINT(point, mark->points) {
        double value = mark->value;
        int64_t index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            value *= mark->weights[axis][point[axis] - mark->points.lo[axis]];
            index = index * op_box->size[axis] + point[axis] - op_box->lo[axis];
        }
        values[op_box->in + index] += value;
    }
}

/* The op that copies the boxes of a list in host memory from the deposits to the carrier's buffer. */
static rp_box_op saving_op(const rp_plasma *plasma, double *deposits, rp_op_box_list list)
{
    rp_carrier *self = carrier_of(plasma);
    rp_device *device = plasma->run->device;
    const size_t value_bytes = (size_t)list.volume * sizeof(double),
                 piece_bytes = (size_t)list.count * sizeof(rp_op_box),
                 start_bytes = (size_t)(plasma->level.mesh->patch_count + 1) * sizeof(int);
    if (value_bytes + piece_bytes + start_bytes > self->buffer_bytes) {
        device->release(device, self->buffer);
        self->buffer_bytes = 2 * (value_bytes + piece_bytes + start_bytes);
        self->buffer = device->allocate(device, self->buffer_bytes);
    }
    void *values = self->buffer, *boxes = self->buffer + value_bytes,
         *starts = self->buffer + value_bytes + piece_bytes;
    device->upload(device, boxes, list.boxes, piece_bytes);
    device->upload(device, starts, list.patch_start, start_bytes);
    const int *stride = plasma->level.mesh->layout.stride;
    return (rp_box_op){RP_BOX_SAVE,
                       {boxes, starts, list.count, list.volume},
                       {stride[0], stride[1], stride[2]},
                       .out = deposits,
                       .in = values};
}

static void add_to_pieces(const rp_plasma *plasma, double *deposits, rp_op_box_list list,
                          const footprint *marks, int64_t count)
{
    rp_device *device = plasma->run->device;
    rp_box_op op = saving_op(plasma, deposits, list);
    RP_SCOPED double *values = rp_allocate(list.volume, sizeof *values);
    plasma->kernels->apply(plasma->level.pic, &(rp_field_op){.boxes = &op}, 1);
    device->download(device, values, op.in, (size_t)list.volume * sizeof *values);
    for (int64_t i = 0, op_box = 0; i < count; i++) {
        op_box += i > 0 && marks[i].place != marks[i - 1].place;
        add_footprint(&marks[i], &list.boxes[op_box], values);
    }
    device->upload(device, op.in, values, (size_t)list.volume * sizeof *values);
    op.kind = RP_BOX_RESTORE;
    plasma->kernels->apply(plasma->level.pic, &(rp_field_op){.boxes = &op}, 1);
}

static void add_footprints(const rp_plasma *plasma, double *deposits, const footprint *marks, int64_t count)
{
    const int patches = plasma->level.mesh->patch_count;
    RP_SCOPED rp_op_box *boxes = rp_allocate(3 * (int64_t)patches, sizeof *boxes);
    RP_SCOPED int *starts = rp_allocate(patches + 1, sizeof *starts);
    rp_op_box_list list = {.boxes = boxes, .patch_start = starts};
    const footprint *mark = marks, *end = marks + count;
    for (int patch = 0; patch < patches; patch++) {
        while (mark < end && mark->place / 3 == patch) {
            rp_op_box *op_box = &boxes[list.count++];
            mark = enclose(plasma, mark, end, op_box);
            op_box->in = list.volume;
            list.volume += (int64_t)op_box->size[0] * op_box->size[1] * op_box->size[2];
        }
        starts[patch + 1] = list.count;
        if (plasma->level.takes_deposits && starts[patch + 1] > starts[patch])
            plasma->level.takes_deposits[patch] = true;
    }
    add_to_pieces(plasma, deposits, list, marks, count);
}

void rp_deposit_carried(const rp_plasma *plasma)
{
    rp_migration_start(plasma->level.migration, &carrier_of(plasma)->noted);
    const rp_particle_buffer *particles = rp_migration_finish(plasma->level.migration, &(bool){false});
    carrier_of(plasma)->noted.count = 0;
    RP_SCOPED footprint *marks = rp_allocate(particles->count, sizeof *marks);
    for (int is_charge = 0; is_charge < 2; is_charge++) {
        int64_t count = 0;
        for (int64_t i = 0; i < particles->count; i++)
            if (rp_attributes_of(rp_particle_at(particles, i))[IS_CHARGE] == is_charge)
                marks[count++] = footprint_of(plasma, rp_particle_at(particles, i));
        if (count == 0)
            continue;
        qsort(marks, (size_t)count, sizeof *marks, compare_footprints);
        add_footprints(plasma, is_charge ? plasma->level.charge_buffer : plasma->level.current_buffer, marks,
                       count);
    }
}
