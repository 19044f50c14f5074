/* reduced.h: the reduced diagnostics. All functions are collective, and none changes the simulation. */
#pragma once
#include "plasma/module.h"

/* Once the initial fields are set. */
void rp_tables_create(rp_plasma *plasma);
/* For a run that is to be restored: before that, and after it. */
void rp_tables_create_empty(rp_plasma *plasma);
void rp_tables_resume(const rp_plasma *plasma);
void rp_list_tables(rp_plasma *plasma);
void rp_tables_destroy(rp_plasma *plasma);
/* Adds the step that has just been taken to the tables that integrate over time. */
void rp_tables_integrate_step(const rp_plasma *plasma);
RP_MUST_CHECK rp_status rp_write_table(const rp_plasma *plasma, int output);

/* Not collective. E x B in the direction of an axis, through the cells' plane of nodes number `node` along
 * it. */
struct rp_cell_reduction rp_flux_through(const rp_plasma *plasma, double *fields, rp_box cells, int axis,
                                         int64_t node);
