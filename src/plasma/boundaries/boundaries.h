/* boundaries.h: what the fields meet at the domain's faces. A face is absorbing if it is neither periodic nor
 * a mirror: it has an absorbing layer, the Silver-Mueller condition, or no condition. */
#pragma once
#include "plasma/plasma.h"

#include "rapidity/physics/pic/box_ops.h"

/* ---- keys.c ---- */

extern const rp_key_table rp_boundary_keys;
/* Returns false if it is not known which axes are periodic. */
bool rp_read_field_boundaries(rp_deck *deck, rp_plasma_config *config);
const rp_key *rp_key_of_faces(int side);
const rp_key *rp_key_of_carried_charge(void);

/* ---- regions.c: the kinds of faces, and the parts of the grid that they bound. ---- */

bool rp_has_face(const rp_plasma_config *config, rp_face kind);
bool rp_has_absorbing_face(const rp_plasma_config *config);
bool rp_faces_meet(const rp_plasma_config *config, rp_face one, rp_face other); /* at an edge */
bool rp_any_wall_keeps_particles(const rp_plasma_config *config);
bool rp_any_wall_carries_charge(const rp_plasma_config *config);
bool rp_any_layer_takes_charge(const rp_plasma_config *config);

/* Such a wall folds the deposits beyond it back with their own sign, where a conductor's image has the other.
 */
static inline bool rp_wall_keeps_particles(rp_wall_kind kind)
{
    return kind == RP_WALL_REFLECTING || kind == RP_WALL_THERMAL;
}

/* Whether the charge of absorbed particles is carried into a layer at a face. */
static inline bool rp_layer_takes_charge(const rp_plasma_config *config, int axis, int side)
{
    return config->faces[axis][side] == RP_FACE_PML && config->walls.carries_charge[axis][side];
}

/* All that lies within so many half cells beyond each face. Negative numbers reach inwards. */
typedef struct {
    int64_t reach[3][2];
} rp_grid_region;

/* Beyond a face to free space the potential is known this far, for the gather and its differences. */
enum { RP_FREE_SPACE_CELLS = 3 };

rp_grid_region rp_unbounded_region(void);
/* Outside any layer. A point on the inner surface of a layer in the domain belongs to that layer. */
rp_grid_region rp_undamped_region(const rp_plasma_config *config);
/* Where the solver advances the fields. */
rp_grid_region rp_solved_region(const rp_plasma_config *config);
/* The domain, and `cells` more beyond each absorbing face. */
rp_grid_region rp_region_around(const rp_plasma_config *config, int cells);
int rp_layer_thickness(const rp_plasma_config *config); /* in cells, of the layers at pml faces; or 0 */
/* The cells of padding beyond the solved region. Only a shift of the grid changes their values. */
int rp_frozen_cells(const rp_plasma_config *config, int axis, int side);
/* All the cells that the fields need beyond an absorbing face. */
int rp_padding(const rp_plasma_config *config, int axis, int side);
/* The points of one of the fields, or of their split parts, in a region. */
rp_box rp_region_points(const rp_grid *grid, rp_grid_region region, int component);
rp_box rp_undamped_points(const rp_plasma_config *config, int component);
/* Where a current's component acts: outside the layers, and along the normal in one that takes charge. */
rp_box rp_driven_points(const rp_plasma_config *config, int component);
/* How many of the points that the solver covers in a patch lie in a layer. */
int64_t rp_layer_points(const rp_plasma_config *config, int64_t patch);

/* ---- box_ops.c: field ops on the region between two boxes, which is cut into small boxes for each patch. */

typedef struct {
    const char *field; /* its name on the level; NULL for an input that holds just the op's points, packed */
    int component;
    int offset; /* doubles, to a neighbour of the point */
} rp_operand;

/* Covers the points in `within` but not in `hole`, which may be left zeroed. */
typedef struct {
    rp_box within, hole;
    rp_operand out, in;
    rp_op_box pattern;     /* the steps and weights, and the factors of the first patch's first point */
    int64_t factor_stride; /* from one patch of the input to the next */
} rp_boundary_rule;

/* A zeroed one does nothing. Its owner sets op.factors if it has any, and op.in if that is packed. */
typedef struct {
    rp_box_op op;
    const rp_field *out, *in;
} rp_boundary_op;

/* All rules must name the same two fields. They cover each patch that has both, with `below` and `above`
 * layers of ghosts. */
rp_boundary_op rp_boundary_op_create(const rp_plasma *plasma, rp_box_op_kind kind,
                                     const rp_boundary_rule *rules, int count, int below, int above);

#define RP_BIT(index) (1U << (index))
/* These list or run the ops whose bits are in `chosen`, in order. The first returns their number. */
int rp_list_boundary_ops(const rp_plasma *plasma, rp_boundary_op *all, unsigned chosen, rp_field_op *ops);
void rp_run_boundary_ops(const rp_plasma *plasma, rp_boundary_op *all, unsigned chosen);

/* When a module's `solver_ops` act: once on the initial fields, and around the stages of a finite-difference
 * step. */
typedef enum {
    RP_AT_START,
    RP_BEFORE_SOLVER,
    RP_AFTER_FIRST_B,
    RP_AFTER_E,
    RP_AFTER_SECOND_B
} rp_solver_stage;
enum { RP_MAX_BOUNDARY_OPS = 16 }; /* of all modules and all stages of a step together */
/* Lists the ops of all modules, and returns their number. */
int rp_solver_stage_ops(const rp_plasma *plasma, rp_solver_stage stage, rp_field_op *ops);
