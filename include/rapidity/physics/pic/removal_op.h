/* removal_op.h: removes the particles of a selection. */
#pragma once
#include "rapidity/physics/pic/particle_ops.h"
#include "rapidity/physics/pic/selection.h"

RP_HD void rp_remove_if_selected(const rp_selection *selection, rp_op_particle *particle)
{
    rp_particle_view view = {{particle->time}, particle->weight, particle->id, {0, 0, 0}};
    RP_UNROLLED(axis, 3) {
        view.coordinates[RP_VIEW_POSITION + axis] = particle->position[axis];
        view.coordinates[RP_VIEW_MOMENTUM + axis] = particle->u[axis];
        view.cell[axis] = rp_cell_of_particle(particle, axis);
    }
    if (rp_is_selected(selection, particle->grid, &view))
        rp_remove_particle(particle);
}
