/* derived_fields.h: fields that output computes from the particles, on the device. */
#pragma once
#include "plasma/module.h"

/* These are collective. They set the result's owned points, and one ghost above them. */

/* The three components of the current that the particles carry where they are, for a solver that keeps none.
 * Release them through the device. */
double *rp_present_current(const rp_plasma *plasma);

/* The rest are in the cells. */

/* The macroparticles of one species, or if that is -1 of all. */
void rp_particle_count(const rp_plasma *plasma, int only_species, const rp_work_space *space);
/* The weighted sum or mean of a function of the particles. A mean takes one more component. */
void rp_particle_moment(const rp_plasma *plasma, const rp_plotted_field *field, const rp_work_space *space);
/* The weighted mean of |u - the mean u|^2. It takes two more components. */
void rp_momentum_variance(const rp_plasma *plasma, int species, const rp_work_space *space);
/* The macroparticles of the cell's patch, and the rank that holds it. */
void rp_patch_particle_count(const rp_plasma *plasma, const rp_work_space *space);
void rp_owning_rank(const rp_plasma *plasma, const rp_work_space *space);
