/* grid.h: the grid of a plasma run: its keys, its staggering, its ghosts, and who holds its patches. */
#pragma once
#include "plasma/plasma.h"

#include "rapidity/boxes.h"

/* ---- geometry_keys.c, patch_size.c and time_keys.c ---- */

extern const rp_key_table rp_time_keys;
/* Returns false if the extent or the cell counts are faulty, and leaves dims at 0 if geometry.dims is. */
bool rp_read_grid(rp_deck *deck, rp_plasma_config *config);
/* Multiplies the domain's bounds along z. Returns false if its cells are then too small or too large. */
bool rp_stretch_grid(rp_deck *deck, rp_grid *grid, double factor);
void rp_read_patches(rp_deck *deck, rp_plasma_config *config, bool grid_known);
/* Sets the grid's padding and its patches; see rp_grid_cut. The spectral solver may need smaller patches. */
void rp_cut_patches(rp_plasma_config *config, const int64_t requested[3]);
void rp_adapt_patch_size(rp_plasma_config *config);
/* warpx.const_dt or warpx.cfl, whichever sets the time step, and the step in s at warpx.cfl = 1. */
const rp_key *rp_key_of_time_step(rp_deck *deck, const rp_plasma_config *config);
double rp_unit_time_step(const rp_plasma_config *config);
void rp_read_time_step(rp_deck *deck, rp_plasma_config *config, bool limit_known);
void rp_read_duration(rp_config_reader *reader);

/* ---- yee.c: where things sit on the Yee grid, and the ops that follow from it. ---- */

/* The staggering of one of Ex .. Bz, F or G, without mirror images. The current sits as E does. */
rp_symmetry rp_yee_symmetry(const rp_grid *grid, int component);
/* The same, with the field's parities at the domain's faces. */
rp_symmetry rp_field_symmetry(const rp_plasma_config *config, int component);
/* The same for a deposit that sits there: a conductor adds an image of the opposite charge. */
rp_symmetry rp_deposit_symmetry(const rp_plasma_config *config, int component);
rp_component rp_field_component(const rp_plasma *plasma, int component); /* of level.fields */
/* An op over the owned points, with forward steps. */
rp_field_op rp_op_on(const rp_plasma *plasma, rp_field_op_kind kind, double *out, const double *in);
/* Extends an op over so many layers of ghosts. */
void rp_op_grow(const rp_plasma *plasma, rp_field_op *op, int below, int above);
/* The mean over each point and its neighbours in `direction` (1 or -1) along the grid axes in `axes`. */
rp_field_op rp_op_mean(const rp_plasma *plasma, double *out, const double *in, unsigned axes, int direction);
/* Sets the points and ghosts of one component that lie in a box of global points. */
void rp_fill(const rp_plasma *plasma, double *values, double value, rp_box region);
/* Collective. The sum of a component's squares over the domain, in cell volumes. */
double rp_sum_of_squares(const rp_plasma *plasma, rp_component component);

/* ---- motion.c; see also config->motion. ---- */

/* The spacing that follows from the bounds as they are now. It differs from grid->spacing by rounding, which
 * decides on which step a shift falls, so a grid that moves uses this one as WarpX does. */
static inline double rp_present_spacing(const rp_grid *grid, int axis)
{
    return (grid->hi[axis] - grid->lo[axis]) / (double)grid->cells[axis];
}

/* Moves the mesh's bounds by a Galilean grid's drift in one step, and by plasma->shift cells. */
void rp_move_grid(rp_plasma *plasma);
/* Whether the grid moves in the step that starts at run->step, if only by a part of a cell. */
bool rp_motion_is_active(const rp_plasma *plasma);
/* The cells by which it shifts in the whole run; negative if it moves down. */
double rp_grid_travel(const rp_plasma_config *config);
/* Collective. A component of the last step's current in the present cells, with one ghost above. It may be
 * put in `room`, which is one component. */
double *rp_shown_current(const rp_plasma *plasma, int component, double *room);

static inline bool rp_waves_can_overtake(const rp_plasma_config *config)
{
    return config->motion.velocity != 0.0 && fabs(config->motion.velocity) < 0.999 * RP_LIGHT_SPEED;
}

/* Whether waves can bounce between the grid's ends, and be fed by its shifts. */
static inline bool rp_grid_is_slow(const rp_plasma_config *config)
{
    const double speed = fabs(config->motion.velocity) / RP_LIGHT_SPEED;
    return speed > 0.0 && speed < 0.3;
}

static inline bool rp_shifts_throughout(const rp_plasma_config *config)
{
    return config->motion.first_step <= 1 && config->motion.end_step == INT64_MAX;
}

/* How far a moving grid has been filled with a plasma, or anything else ahead of it. The plasma keeps
 * the lattice of the cells at t = 0, continued without end, which drifts with it. Coordinates on the lattice
 * are in cells from the first low corner. */
typedef struct {
    double drift[3]; /* cells so far, per grid axis; beyond those that a Galilean grid has moved */
    double face;     /* on the lattice: a whole number, where the last layer of cells ends */
    double position; /* m: where that face is now, rounded as in WarpX */
    double filled;   /* on the lattice: short of the face, if particles have drifted out ahead of the grid */
} rp_front;

rp_front rp_first_front(const rp_plasma_config *config);
/* After a shift, moves a front over the whole layers of cells that have come into the grid. */
void rp_advance_front(const rp_plasma *plasma, rp_front *front);

/* ---- ghosts.c ---- */

int rp_plasma_ghosts(const rp_plasma_config *config); /* layers, that the fields' layout needs */
rp_box rp_patch_with_ghosts(const rp_grid *grid, int64_t patch, int below, int above); /* global points */
rp_halo rp_field_halo(const rp_plasma_config *config);
/* How to sum the three components of the current, or else `count` charge densities, so that the filter leaves
 * the ghosts that the solver and the output read. */
rp_halo rp_deposit_halo(const rp_plasma_config *config, int count);
rp_exchange *rp_exchange_of(const rp_plasma *plasma, rp_halo halo); /* on the level's mesh */

/* ---- stencils.c: weighted sums of neighbouring points, for work without a kernel of its own. ---- */

enum {
    RP_MOST_TAPS = 64,
    RP_MOST_STENCIL_OPS = RP_MOST_TAPS / (RP_MANY_TAPS - 1) + 1,
    RP_HIGHEST_CENTRING = 32
};

/* A weighted sum of shifted arrays. It starts zeroed, and only its first tap may read the output. */
typedef struct {
    rp_tap taps[RP_MOST_TAPS];
    int count;
} rp_stencil;

/* The layers of ghosts that an op covers, per grid axis. */
typedef struct {
    int below[3], above[3];
} rp_margin;

rp_margin rp_even_margin(const rp_plasma *plasma, int below, int above);

/* These leave out terms of weight 0. */
void rp_add_tap(rp_stencil *stencil, const double *values, double weight);
/* The second-order derivative along a grid axis, per c dt, at points that are staggered as `to`. */
void rp_add_derivative(rp_stencil *stencil, const rp_plasma *plasma, rp_component from, unsigned to, int axis,
                       double weight);
/* The divergence of E where F sits, or of B where G does. */
void rp_add_divergence(rp_stencil *stencil, const rp_plasma *plasma, bool magnetic, double weight);
/* The interpolation of an even order to the point half-way between `values` and the next along an axis. */
void rp_add_centring(rp_stencil *stencil, const rp_plasma *plasma, const double *values, int axis, int order);

/* Sets the owned points and the margin; other ghosts may then hold any value. An empty stencil does
 * nothing. */
void rp_apply_stencil(const rp_plasma *plasma, const rp_stencil *stencil, double *out, rp_margin margin);
/* Lists the ops that do so, and returns their number. */
int rp_stencil_ops(const rp_plasma *plasma, const rp_stencil *stencil, double *out, rp_margin margin,
                   rp_field_op *ops);

/* The modified wave number times the spacing, for a difference of an even order and a phase per cell. With
 * `is_centring` it is instead the gain of an interpolation to the points between the nodes. */
double rp_stencil_symbol(int order, bool is_staggered, bool is_centring, double phase);

/* ---- work.c: what a patch's step costs, in the steps of one point of the fields. ---- */

double rp_patch_points(const rp_grid *grid, int64_t patch);
double rp_patch_work(const rp_plasma_config *config, int64_t patch, double particles); /* with its layers */
/* Both return an array over the local patches, to be released with free. */
double *rp_count_patch_particles(const rp_plasma *plasma, bool only_stepped);
double *rp_count_work(const rp_plasma *plasma);
/* The particles that a patch has, if its step takes so much work. */
double rp_particles_from_work(const rp_plasma_config *config, int64_t patch, double work);

/* ---- partition.c ---- */

struct rp_particle_estimate; /* injection/injection.h */
/* [patch id] the rank that starts with each. Release the result with free. */
int *rp_first_owners(const rp_plasma_config *config, const struct rp_particle_estimate *estimate, int ranks);
/* Collective. Both share out the patches, or refuse a run that cannot fit in memory and return NULL. */
rp_mesh *rp_plan_mesh(const struct rp_loader *loader, rp_run *run);
rp_mesh *rp_plan_saved_mesh(const struct rp_loader *loader, const rp_saved_layout *saved, rp_run *run);
