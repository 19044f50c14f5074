/* mode_ops.h: the pointwise operations on the Fourier modes of the spectral solver, which either back end
 * launches. */
#pragma once
#include "rapidity/grid.h"
#include "rapidity/physics/pic/psatd.h"

/* X(kind, function). Each is linear in the components, and leaves its results ready for the backward
 * transform unless it says otherwise. */
#define RP_MODE_OPS(X)                                                                                       \
    X(RP_MODES_VACUUM, rp_modes_vacuum)                                                                      \
    X(RP_MODES_CURRENT, rp_modes_current)                                                                    \
    X(RP_MODES_GENERAL, rp_modes_general)                                                                    \
    X(RP_MODES_CORRECT, rp_modes_correct)                                                                    \
    X(RP_MODES_LAYER, rp_modes_layer)                                                                        \
    X(RP_MODES_DIVERGENCE, rp_modes_divergence)                                                              \
    X(RP_MODES_GAUSS_ERROR, rp_modes_gauss_error)

#define RP_MODE_OP_KIND(kind, function) kind,
typedef enum { RP_MODE_OPS(RP_MODE_OP_KIND) } rp_mode_op_kind;

/* The rows of a grid axis's table; the complex ones take two each. */
enum {
    RP_AXIS_DERIVATIVE = 0,
    RP_AXIS_TO_CURRENT = 2, /* turns the deposit along this axis into the current */
    RP_AXIS_FILTER = 4,
    RP_AXIS_ROWS,
};

/* The modes of `count` arrays of one shape, which lie without gaps. Pointers are to device memory. */
typedef struct rp_mode_arrays {
    int dims, size[3];
    int64_t count, component_stride;
    double *modes;         /* of component 0 */
    const double *axes[3]; /* per grid axis, rows of size[axis]; an axis past dims has a table too */
    const double *factors; /* over the modes of one array; see psatd.h */
    double scale;          /* makes the transforms a round trip */
    bool drifts;           /* the grid moves, and there are complex factors */
} rp_mode_arrays;

/* Ex .. Bz, F and G are the first components. */
typedef struct rp_mode_op {
    rp_mode_op_kind kind;
    uint32_t reads, writes; /* a bit for each component */
    int current, charge;    /* their first components, or 0 if there is none; the old charge comes first */
    int change;             /* if not 0, the component with the new charge less the drifted old one */
    int8_t parts[RP_MOST_PARTS]; /* the component of each part in a PML, or -1 if it is always zero */
    bool converts_current;       /* `current` holds the deposits, and gets the current */
    bool corrects_current, updates_with_charge, cleans_e, cleans_b;
} rp_mode_op;

/* Where a back end has one mode in each lane. */
typedef struct {
    double *values; /* an rp_complex for each component */
    int64_t component_stride;
    int64_t entry;                  /* in the factors' tables, of the first lane */
    int count;                      /* of the lanes that hold a mode, or more */
    double kept_scale;              /* for a result that a later op reads */
    rp_real along[RP_AXIS_ROWS][3]; /* the axes' tables, along (x, y, z) */
} rp_mode_site;

RP_HD int64_t rp_mode_count(const rp_mode_arrays *arrays)
{
    return (int64_t)arrays->size[0] * arrays->size[1] * arrays->size[2];
}

/* Sets one lane of a site's tables for the mode (i, j, k). */
RP_HD void rp_look_up_axes(const rp_mode_arrays *arrays, int i, int j, int k, int lane, rp_mode_site *site)
{
    RP_UNROLLED(c, 3) {
        const int axis = rp_component_along(arrays->dims, 0) == c   ? 0
                         : rp_component_along(arrays->dims, 1) == c ? 1
                                                                    : 2;
        const double *first = arrays->axes[axis] + (axis == 0 ? i : axis == 1 ? j : k);
        RP_UNROLLED(row, RP_AXIS_ROWS)
            RP_LANE(site->along[row][c], lane) = first[(int64_t)row * arrays->size[axis]];
    }
}

RP_HD rp_complex rp_along_axis(const rp_mode_site *site, int row, int c)
{
    return rp_complex_of(site->along[row][c], site->along[row + 1][c]);
}

RP_HD rp_mode_view rp_view_of_mode(const rp_mode_arrays *arrays, const rp_mode_site *site)
{
    rp_mode_view mode;
    RP_UNROLLED(c, 3) {
        mode.up.c[c] = rp_along_axis(site, RP_AXIS_DERIVATIVE, c);
        mode.down.c[c] = rp_complex_of(-mode.up.c[c].re, mode.up.c[c].im);
    }
    mode.values = site->values;
    mode.component_stride = site->component_stride;
    mode.factors = arrays->factors + site->entry;
    mode.factor_stride = rp_mode_count(arrays);
    mode.scale = arrays->scale;
    mode.count = site->count;
    mode.drifts = arrays->drifts;
    return mode;
}

RP_HD rp_complex rp_change_of_charge(const rp_mode_op *op, const rp_mode_view *mode)
{
    return op->change ? rp_load(mode, op->change)
                      : rp_minus(rp_load(mode, op->charge + 1), rp_drifted(mode, rp_load(mode, op->charge)));
}

/* Returns the current. If the op converts the deposits into it, it also takes their place. */
RP_HD rp_mode_vector rp_current_of_mode(const rp_mode_op *op, const rp_mode_site *site,
                                        const rp_mode_view *mode)
{
    rp_mode_vector current = rp_load_vector(mode, op->current);
    if (!op->converts_current)
        return current;
    RP_UNROLLED(a, 3)
        current.c[a] = rp_times(rp_along_axis(site, RP_AXIS_TO_CURRENT, a), current.c[a]);
    if (op->corrects_current)
        rp_correct_mode(mode, rp_change_of_charge(op, mode), &current);
    const rp_real *filter = site->along[RP_AXIS_FILTER];
    RP_UNROLLED(a, 3)
        current.c[a] = rp_scaled(filter[0] * filter[1] * filter[2], current.c[a]);
    rp_put_vector(mode, op->current, &current);
    return current;
}

RP_HD void rp_modes_correct(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    rp_current_of_mode(op, site, mode);
}

RP_HD void rp_modes_at_rest(const rp_mode_view *mode, bool has_current, const rp_mode_vector *current)
{
    rp_mode_vector e = rp_load_vector(mode, 0), b = rp_load_vector(mode, 3);
    rp_advance_mode(mode, has_current, current, &e, &b);
    rp_put_vector(mode, 0, &e);
    rp_put_vector(mode, 3, &b);
}

RP_HD void rp_modes_vacuum(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    (void)op, (void)site;
    rp_modes_at_rest(mode, false, NULL);
}

RP_HD void rp_modes_current(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    const rp_mode_vector current = rp_current_of_mode(op, site, mode);
    rp_modes_at_rest(mode, true, &current);
}

/* If the op has the change of the charge, its old charge is as rp_modes_gauss_error leaves it. */
RP_HD void rp_modes_general(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    const rp_complex zero = rp_complex_splat(0.0, 0.0);
    rp_mode_vector current = {{zero, zero, zero}};
    if (op->current)
        current = rp_current_of_mode(op, site, mode);
    rp_mode_vector e = rp_load_vector(mode, 0), b = rp_load_vector(mode, 3);
    const rp_complex div_e = rp_div(&mode->down, &e), div_b = rp_div(&mode->up, &b),
                     div_j = rp_div(&mode->down, &current);
    rp_complex charge[2] = {zero, zero};
    if (op->updates_with_charge && op->change) {
        charge[0] = rp_minus(div_e, rp_load(mode, op->charge));
        charge[1] = rp_plus(rp_drifted(mode, charge[0]), rp_load(mode, op->change));
    } else if (op->updates_with_charge) {
        charge[0] = rp_load(mode, op->charge);
        charge[1] = rp_load(mode, op->charge + 1);
    } else if (!op->cleans_e) {
        charge[0] = div_e;
        charge[1] = rp_minus(rp_drifted(mode, div_e), rp_times(rp_factor(mode, RP_OUTFLOW), div_j));
    }
    rp_advance_drifting_mode(mode, &current, charge, &e, &b);
    if (op->cleans_e != op->cleans_b) /* the other may have come in from a PML */
        rp_put(mode, op->cleans_e ? 7 : 6, zero);
    if (op->cleans_e)
        rp_put_scaled(mode, 6,
                      rp_clean_mode(mode, &mode->up, rp_load(mode, 6), rp_minus(div_e, charge[0]),
                                    rp_minus(rp_minus(charge[0], charge[1]), div_j), &e));
    if (op->cleans_b)
        rp_put_scaled(mode, 7, rp_clean_mode(mode, &mode->down, rp_load(mode, 7), div_b, zero, &b));
    rp_put_vector(mode, 0, &e);
    rp_put_vector(mode, 3, &b);
}

RP_HD void rp_modes_layer(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    (void)site;
    const bool cleans = op->cleans_e;
    const rp_complex zero = rp_complex_splat(0.0, 0.0);
    const rp_mode_pair e = {rp_load_vector(mode, 0), cleans ? rp_load(mode, 6) : zero};
    const rp_mode_pair b = {rp_load_vector(mode, 3), cleans ? rp_load(mode, 7) : zero};
    rp_mode_pair of_e = rp_integrate_mode(mode, 1.0, cleans, &e, &b);
    rp_mode_pair of_b = rp_integrate_mode(mode, -1.0, cleans, &b, &e);
    if (op->current) {
        const rp_mode_vector current = rp_load_vector(mode, op->current);
        rp_drive_layer_mode(mode, &current, &of_e, &of_b);
    }
    rp_advance_split_mode(mode, 1.0, cleans, &of_e, &of_b, op->parts);
    rp_advance_split_mode(mode, -1.0, cleans, &of_b, &of_e, op->parts);
}

/* Replaces Ex by div E. */
RP_HD void rp_modes_divergence(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    (void)op, (void)site;
    const rp_mode_vector e = rp_load_vector(mode, 0);
    rp_put_scaled(mode, 0, rp_div(&mode->down, &e));
}

/* Replaces the old charge by div E minus that charge. The new charge gives way to its change, for a later op.
 */
RP_HD void rp_modes_gauss_error(const rp_mode_op *op, const rp_mode_site *site, const rp_mode_view *mode)
{
    const rp_mode_vector e = rp_load_vector(mode, 0);
    rp_put(mode, op->charge + 1, rp_scaled(rp_splat(site->kept_scale), rp_change_of_charge(op, mode)));
    rp_put_scaled(mode, op->charge, rp_minus(rp_div(&mode->down, &e), rp_load(mode, op->charge)));
}
