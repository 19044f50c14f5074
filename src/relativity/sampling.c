/* sampling.c: Lagrange interpolation of the variables and their derivatives, on 6^3 cells, to any point. */
#include "spacetime.h"

#include <stdlib.h>

/* A point mapped by the symmetries into the stored part of the domain, in cells of level 0. */
typedef struct {
    double cells[3];
    unsigned flips;
} folded_point;

static bool fold(const rp_space *space, const double position[3], folded_point *folded)
{
    const rp_box stored = rp_stored_cells(space);
    for (unsigned flips = 0; space->symmetries >> flips; flips++) {
        bool inside = space->symmetries >> flips & 1U;
        for (int axis = 0; axis < 3; axis++) {
            const double count = (double)space->cells[axis];
            double cells = 0.5 * count + rp_parity(1U << axis, flips) *
                                             (position[axis] - space->centre[axis]) / space->spacing[axis];
            if (space->periodic[axis])
                cells = fmod(cells - count * floor(cells / count), count);
            folded->cells[axis] = cells;
            inside = inside && cells >= (double)stored.lo[axis] && cells < count;
        }
        folded->flips = flips;
        if (inside)
            return true;
    }
    return false;
}

/* Finds the stencil on the finest level that covers a point. Returns false if another rank owns it. */
static bool find_stencil(const rp_spacetime *self, const folded_point *point, rp_jet_stencil *stencil)
{
    int index = self->level_count;
    const rp_block *patch = NULL;
    double cells[3];
    while (!patch) {
        index--;
        for (int axis = 0; axis < 3; axis++)
            cells[axis] = ldexp(point->cells[axis], index);
        patch = rp_level_find(&self->levels[index].level,
                              (const int64_t[]){(int64_t)cells[0], (int64_t)cells[1], (int64_t)cells[2]});
    }
    const rp_level *level = &self->levels[index].level;
    if (patch->rank != level->rank)
        return false;
    const rp_box existing = rp_domain_cells(&level->space);
    int64_t first[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = rp_max(existing.lo[axis], rp_min((int64_t)floor(cells[axis] - 0.5) - 2,
                                                       existing.hi[axis] - RP_WIDEST_STENCIL));
        rp_lagrange_weights(RP_WIDEST_STENCIL, cells[axis] - 0.5 - (double)first[axis],
                            stencil->weights[axis]);
        const double slope = rp_parity(1U << axis, point->flips) / level->space.spacing[axis];
        for (int i = 0; i < RP_WIDEST_STENCIL; i++) {
            stencil->weights[axis][1][i] *= slope;
            stencil->weights[axis][2][i] *= slope * slope;
        }
        stencil->stride[axis] = patch->stride[axis];
    }
    stencil->values = self->levels[index].values + rp_block_index(patch, first);
    stencil->component_stride = level->component_stride;
    return true;
}

/* Applies the parities that turn the values at a point's image into those at the point. */
static void unfold(unsigned flips, rp_jet jets[RP_Z4C_VARIABLES])
{
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++) {
        const double sign = rp_parity(rp_z4c_odd_axes[variable], flips);
        jets[variable].value *= sign;
        for (int i = 0; i < 3; i++)
            jets[variable].first[i] *= sign;
        for (int pair = 0; pair < 6; pair++)
            jets[variable].second[pair] *= sign;
    }
}

static void evaluate_own(const rp_spacetime *self, const rp_samples *samples, const folded_point *folded,
                         double *values)
{
    RP_SCOPED rp_jet_stencil *stencils = rp_allocate_aligned(samples->count, sizeof *stencils);
    int64_t *own = rp_allocate(samples->count, sizeof *own), count = 0;
    for (int64_t point = 0; point < samples->count; point++)
        if (find_stencil(self, &folded[point], &stencils[count]))
            own[count++] = point;
    RP_SCOPED rp_jet *jets = rp_allocate_aligned(count * RP_Z4C_VARIABLES, sizeof *jets);
    self->run->device->z4c->interpolate(stencils, count, jets);
#pragma omp parallel for if (count > 8)
    for (int64_t i = 0; i < count; i++) {
        unfold(folded[own[i]].flips, jets + i * RP_Z4C_VARIABLES);
        samples->evaluate(samples->context, own[i], jets + i * RP_Z4C_VARIABLES,
                          values + own[i] * samples->width);
    }
    free(own);
}

bool rp_sample_points(const rp_spacetime *self, const rp_samples *samples, double *values)
{
    RP_SCOPED folded_point *folded = rp_allocate(samples->count, sizeof *folded);
    bool inside = true;
    for (int64_t point = 0; point < samples->count; point++)
        inside = inside && fold(&self->config->mesh.space, samples->positions[point], &folded[point]);
    if (inside) {
        const int64_t total = samples->count * samples->width;
        for (int64_t i = 0; i < total; i++)
            values[i] = 0.0;
        evaluate_own(self, samples, folded, values);
        rp_comm_sum_reals(self->run->comm, values, total);
        /* A sum over several ranks turns -0 into 0. Adding 0 gives the same bits on one rank. */
        for (int64_t i = 0; i < total; i++)
            values[i] += 0.0;
    }
    return inside;
}
