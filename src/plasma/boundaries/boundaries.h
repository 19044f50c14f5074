/* boundaries.h: what the files of the open field boundaries share. A face is open if it is neither periodic
 * nor a mirror: it has a PML, the Silver-Mueller condition, damped guard cells, or no condition. */
#pragma once
#include "plasma/plasma.h"

#include "rapidity/physics/pic/box_ops.h"

/* ---- zones.c: the parts of the grid. ---- */

/* All that lies within so many half cells beyond each face. Negative numbers reach inwards. */
typedef struct {
    int64_t reach[3][2];
} rp_grid_region;

/* Beyond a face to free space, the potential is known this far: for the gather, its average and a difference.
 */
enum { RP_FREE_SPACE_CELLS = 3 };

rp_grid_region rp_unbounded_region(void);
/* Outside any PML. A point on the inner surface of a layer is in the layer if that is in the domain. */
rp_grid_region rp_undamped_region(const rp_plasma_config *config);
/* Where the solver advances the fields. */
rp_grid_region rp_solved_region(const rp_plasma_config *config);
/* The domain and `cells` more beyond each open face. */
rp_grid_region rp_region_around(const rp_plasma_config *config, int cells);
/* Padding beyond the solved region, in cells. It keeps its values, which only a window's shift changes. */
int rp_frozen_cells(const rp_plasma_config *config, int axis, int side);
/* The cells of vacuum between a face and its PML. */
int rp_lead_cells(const rp_plasma_config *config, int axis, int side);
/* All the cells that the fields need beyond an open face. */
int rp_padding(const rp_plasma_config *config, int axis, int side);
/* The points of one of the fields, or of their parts, in a region. */
rp_box rp_region_points(const rp_grid *grid, rp_grid_region region, int component);
/* Where a component of the current acts: outside the layers, and along the normal in one that takes charge.
 */
rp_box rp_driven_points(const rp_plasma_config *config, int component);

/* ---- face_tasks.c: cutting the region between two boxes into each patch's pieces. ---- */

/* The last two hold the points of a task one after another. */
typedef enum {
    RP_IN_FIELDS,
    RP_IN_SPLIT,
    RP_IN_CURRENT,
    RP_IN_SPARE,
    RP_IN_SAVED_E,
    RP_IN_SAVED_B
} rp_face_field;

typedef struct {
    rp_face_field field;
    int component;
    int offset; /* doubles, to a neighbour of the point */
} rp_place;

/* The points in `within` but not in `hole`, which may be left zeroed. */
typedef struct {
    rp_box within, hole;
    rp_place out, in;
    rp_op_box pattern;     /* the steps and weights, and the factors of the first patch's first point */
    int64_t factor_stride; /* from one patch of the split field to the next */
} rp_box_rule;

/* An op, and the fields whose addresses it needs. A zeroed one does nothing. */
typedef struct {
    rp_box_op op;
    rp_face_field out, in;
} rp_face_task;

/* The rules have the same fields. They cover each patch that holds those, with `below` and `above` ghosts. */
rp_face_task rp_face_task_create(const rp_plasma *plasma, rp_box_op_kind kind, const rp_box_rule *rules,
                                 int count, int below, int above);
void rp_face_task_destroy(const rp_plasma *plasma, const rp_face_task *task);

/* ---- pml.c and outer_points.c plan the tasks, and open_faces.c runs them. ---- */

enum {
    RP_CLEAR_LAYER,
    RP_RADIATE_0, /* along each grid axis; they overlap at the edges */
    RP_RADIATE_1,
    RP_RADIATE_2,
    RP_SAVE_E,
    RP_SAVE_B,
    RP_CORRECT_CURRENT,
    RP_CLEAR_E,
    RP_RESTORE_E,
    RP_CLEAR_B,
    RP_RESTORE_B,
    RP_SPLIT_E,
    RP_SPLIT_B,
    RP_DAMP,
    RP_CLEAR_AHEAD,
    RP_CLEAR_SPLIT_AHEAD,
    RP_CLEAR_SPLIT_ENTERED,
    RP_CLEAR_BEHIND,
    RP_CLEAR_SPLIT_BEHIND,
    RP_ASSIGN_BEHIND,
    RP_DAMP_BEHIND,
    RP_FACE_TASKS
};

/* It holds no state from one step to the next. */
struct rp_open_faces {
    rp_mesh *mesh;               /* the patches that hold the split field; NULL without a PML */
    rp_exchange *split_exchange; /* NULL without a window or a PML */
    double *factors;             /* the PML's profiles, in device memory */
    double *saved_e, *saved_b;   /* the held points while the solver runs, in device memory */
    rp_face_task tasks[RP_FACE_TASKS];
};

void rp_plan_pml(const rp_plasma *plasma);
void rp_plan_outer_points(const rp_plasma *plasma);
