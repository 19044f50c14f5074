/* yee.c: where things sit on the Yee grid, and the ops that follow from it. */
#include "plasma/module.h"

static unsigned yee_staggering(int dims, int component)
{
    unsigned staggered = 0;
    for (int axis = 0; axis < dims; axis++) {
        const bool is_staggered =
            component < RP_F ? rp_is_staggered(dims, component, axis) : component == RP_G;
        staggered |= (unsigned)is_staggered << axis;
    }
    return staggered;
}

rp_symmetry rp_yee_symmetry(const rp_grid *grid, int component)
{
    return (rp_symmetry){.staggered = grid->is_collocated ? 0 : yee_staggering(grid->dims, component)};
}

/* At an electric conductor tangential E and normal B are odd; they are the components that the Yee grid puts
 * on the wall. At a magnetic conductor the other components are odd. */
rp_symmetry rp_field_symmetry(const rp_plasma_config *config, int component)
{
    const unsigned staggered = yee_staggering(config->grid.dims, component);
    rp_symmetry symmetry = rp_yee_symmetry(&config->grid, component);
    RP_EACH_FACE(axis, side, config) {
        const rp_face face = config->faces[axis][side];
        if (face == RP_FACE_PEC || face == RP_FACE_PMC)
            symmetry.parity[axis][side] = (staggered >> axis & 1U) == (face == RP_FACE_PEC) ? 1 : -1;
    }
    return symmetry;
}

rp_symmetry rp_deposit_symmetry(const rp_plasma_config *config, int component)
{
    const unsigned staggered = yee_staggering(config->grid.dims, component);
    rp_symmetry symmetry = rp_field_symmetry(config, component);
    RP_EACH_FACE(axis, side, config)
        if (rp_wall_keeps_particles(config->walls.kind[axis][side]))
            symmetry.parity[axis][side] = staggered >> axis & 1U ? -1 : 1;
    return symmetry;
}

rp_component rp_field_component(const rp_plasma *plasma, int component)
{
    return (rp_component){rp_component_of(plasma, plasma->level.fields, component),
                          rp_yee_symmetry(&plasma->level.mesh->grid, component).staggered};
}

rp_field_op rp_op_on(const rp_plasma *plasma, rp_field_op_kind kind, double *out, const double *in)
{
    const rp_mesh *mesh = plasma->level.mesh;
    rp_field_op op = {.kind = kind, .in = in, .component_stride = mesh->layout.component_stride};
    op.out = out;
    for (int axis = 0; axis < mesh->grid.dims; axis++)
        op.step[rp_component_along(mesh->grid.dims, axis)] = mesh->layout.stride[axis];
    return op;
}

void rp_op_grow(const rp_plasma *plasma, rp_field_op *op, int below, int above)
{
    for (int axis = 0; axis < plasma->level.mesh->grid.dims; axis++) {
        op->below[axis] += below;
        op->above[axis] += above;
    }
}

rp_field_op rp_op_mean(const rp_plasma *plasma, double *out, const double *in, unsigned axes, int direction)
{
    rp_field_op op = rp_op_on(plasma, RP_OP_AVERAGE, out, in);
    for (int axis = 0; axis < 3; axis++)
        op.step[axis] = axes >> axis & 1U ? direction * plasma->level.mesh->layout.stride[axis] : 0;
    op.coefficient[0] = 1.0;
    return op;
}

double rp_sum_of_squares(const rp_plasma *plasma, rp_component component)
{
    RP_SCOPED double *sums = rp_allocate(plasma->level.mesh->patch_count, sizeof *sums);
    plasma->kernels->sum_squares(plasma->level.pic, component, sums);
    return rp_sum_over_patches(plasma->run->comm, plasma->level.mesh, sums);
}

void rp_fill(const rp_plasma *plasma, double *values, double value, rp_box region)
{
    const rp_instruction constant = {.opcode = RP_DO_PUSH, .value = value};
    plasma->kernels->sample(plasma->level.pic, (rp_component){values, 0}, (rp_expression){&constant, 1}, 1.0,
                            region);
}
