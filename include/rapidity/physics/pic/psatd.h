/* psatd.h: Maxwell's equations for one Fourier mode, solved exactly over a step with a constant current (Vay,
 * Haber and Godfrey, J. Comput. Phys. 243, 260, 2013), also on a moving grid (Lehe et al., Phys. Rev. E 94,
 * 053305, 2016).
 *
 * Times are in steps, lengths in c dt and fields as in field_ops.h, so that div E is the charge. A derivative
 * is a complex factor that holds the half-cell shift of a staggered grid, so each component stays where it
 * sits. */
#pragma once
#include "rapidity/math/row_ends.h"

typedef struct {
    rp_complex c[3]; /* x, y, z */
} rp_mode_vector;

/* Tables over modes, with C = cos(k), S = sin(k) / k and k the modulus of the derivative. */
enum {
    RP_COSINE,
    RP_SINE,
    RP_FIRST_INTEGRAL,  /* (1 - C) / k^2 */
    RP_SECOND_INTEGRAL, /* (1 - S) / k^2 */
    RP_REAL_FACTORS,
    /* The other factors are complex, and take two tables each. They are Lehe's. A grid at rest has no
     * such tables, since there they follow from the real ones. */
    RP_DRIFT = RP_REAL_FACTORS, /* theta^2 */
    RP_CURRENT_TO_B = RP_DRIFT + 2,
    RP_CURRENT_TO_E = RP_CURRENT_TO_B + 2,
    RP_NEW_CHARGE_TO_E = RP_CURRENT_TO_E + 2,
    RP_OLD_CHARGE_TO_E = RP_NEW_CHARGE_TO_E + 2,
    RP_OUTFLOW = RP_OLD_CHARGE_TO_E + 2, /* the new charge is the drifted old one less this times div J */
    RP_ALL_FACTORS = RP_OUTFLOW + 2,
};

/* A PML holds the second part of each of Ex .. Bz, F and G, and if it cleans then the third part of each. */
enum { RP_THIRD_PARTS = 8, RP_MOST_PARTS = 16 };

/* The one of (x, y, z) along which a part has its derivative and its damping. See pml.c. */
RP_HD int rp_direction_of_part(int part)
{
    const int field = part % RP_THIRD_PARTS, first = field < 6 ? field + 1 : 0;
    return (first + 1 + part / RP_THIRD_PARTS) % 3;
}

/* One mode of one array in each lane. */
typedef struct {
    rp_mode_vector up, down; /* derivatives from the nodes to the points between them, and back */
    double *values;          /* an rp_complex for each component */
    const double *factors;
    int64_t factor_stride, component_stride;
    double scale; /* makes the transforms a round trip */
    int count;    /* of the lanes that hold a mode, or more */
    bool drifts;
} rp_mode_view;

RP_HD rp_real rp_real_factor(const rp_mode_view *mode, int which)
{
    return rp_load_reals(mode->factors + which * mode->factor_stride, mode->count);
}

RP_HD rp_complex rp_factor(const rp_mode_view *mode, int which)
{
    if (mode->drifts)
        return rp_complex_of(rp_real_factor(mode, which), rp_real_factor(mode, which + 1));
    const rp_real first = rp_real_factor(mode, RP_FIRST_INTEGRAL),
                  second = rp_real_factor(mode, RP_SECOND_INTEGRAL);
    const rp_real at_rest = which == RP_CURRENT_TO_B      ? first
                            : which == RP_CURRENT_TO_E    ? -rp_real_factor(mode, RP_SINE)
                            : which == RP_NEW_CHARGE_TO_E ? second
                            : which == RP_OLD_CHARGE_TO_E ? second - first
                                                          : rp_splat(1.0);
    return rp_complex_of(at_rest, rp_splat(0.0));
}

/* What the motion of the grid makes of a mode over a step. */
RP_HD rp_complex rp_drifted(const rp_mode_view *mode, rp_complex number)
{
    return mode->drifts ? rp_times(rp_factor(mode, RP_DRIFT), number) : number;
}

RP_HD rp_complex rp_load(const rp_mode_view *mode, int component)
{
    return *(const rp_complex *)(mode->values + component * mode->component_stride);
}

RP_HD void rp_put(const rp_mode_view *mode, int component, rp_complex number)
{
    *(rp_complex *)(mode->values + component * mode->component_stride) = number;
}

/* Stores a mode, scaled so that it is ready for the backward transform. */
RP_HD void rp_put_scaled(const rp_mode_view *mode, int component, rp_complex number)
{
    rp_put(mode, component, rp_scaled(rp_splat(mode->scale), number));
}

RP_HD rp_mode_vector rp_load_vector(const rp_mode_view *mode, int first)
{
    rp_mode_vector vector;
    RP_UNROLLED(a, 3)
        vector.c[a] = rp_load(mode, first + a);
    return vector;
}

RP_HD void rp_put_vector(const rp_mode_view *mode, int first, const rp_mode_vector *vector)
{
    RP_UNROLLED(a, 3)
        rp_put_scaled(mode, first + a, vector->c[a]);
}

RP_HD rp_complex rp_div(const rp_mode_vector *d, const rp_mode_vector *v)
{
    return rp_plus(rp_plus(rp_times(d->c[0], v->c[0]), rp_times(d->c[1], v->c[1])),
                   rp_times(d->c[2], v->c[2]));
}

RP_HD rp_complex rp_curl(const rp_mode_vector *d, const rp_mode_vector *v, int a)
{
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    return rp_minus(rp_times(d->c[b], v->c[c]), rp_times(d->c[c], v->c[b]));
}

/* Advances a mode on a grid at rest, with the charge that div E and the current imply. */
RP_HD void rp_advance_mode(const rp_mode_view *mode, bool has_current, const rp_mode_vector *j,
                           rp_mode_vector *e, rp_mode_vector *b)
{
    const rp_real cosine = rp_real_factor(mode, RP_COSINE), sine = rp_real_factor(mode, RP_SINE);
    const rp_real first = rp_real_factor(mode, RP_FIRST_INTEGRAL);
    rp_complex potential = rp_scaled(first, rp_div(&mode->down, e));
    rp_mode_vector driving;
    RP_UNROLLED(a, 3)
        driving.c[a] = rp_scaled(sine, e->c[a]);
    if (has_current) {
        potential =
            rp_minus(potential, rp_scaled(rp_real_factor(mode, RP_SECOND_INTEGRAL), rp_div(&mode->down, j)));
        RP_UNROLLED(a, 3)
            driving.c[a] = rp_minus(driving.c[a], rp_scaled(first, j->c[a]));
    }
    RP_UNROLLED(a, 3) {
        const rp_complex rate =
            has_current ? rp_minus(rp_curl(&mode->down, b, a), j->c[a]) : rp_curl(&mode->down, b, a);
        e->c[a] = rp_minus(rp_mix(cosine, e->c[a], sine, rate), rp_times(mode->up.c[a], potential));
    }
    RP_UNROLLED(a, 3)
        b->c[a] = rp_minus(rp_scaled(cosine, b->c[a]), rp_curl(&mode->up, &driving, a));
}

/* Advances a mode on a grid that may move, with the old and the new charge given. */
RP_HD void rp_advance_drifting_mode(const rp_mode_view *mode, const rp_mode_vector *j,
                                    const rp_complex charge[2], rp_mode_vector *e, rp_mode_vector *b)
{
    const rp_real cosine = rp_real_factor(mode, RP_COSINE), sine = rp_real_factor(mode, RP_SINE);
    const rp_complex potential = rp_minus(rp_times(rp_factor(mode, RP_NEW_CHARGE_TO_E), charge[1]),
                                          rp_times(rp_factor(mode, RP_OLD_CHARGE_TO_E), charge[0]));
    const rp_mode_vector old_e = *e, old_b = *b;
    RP_UNROLLED(a, 3) {
        const rp_complex free_e = rp_mix(cosine, old_e.c[a], sine, rp_curl(&mode->down, &old_b, a));
        const rp_complex free_b = rp_mix(cosine, old_b.c[a], -sine, rp_curl(&mode->up, &old_e, a));
        e->c[a] =
            rp_minus(rp_plus(rp_drifted(mode, free_e), rp_times(rp_factor(mode, RP_CURRENT_TO_E), j->c[a])),
                     rp_times(mode->up.c[a], potential));
        b->c[a] = rp_plus(rp_drifted(mode, free_b),
                          rp_times(rp_factor(mode, RP_CURRENT_TO_B), rp_curl(&mode->up, j, a)));
    }
}

/* Advances F or G, which carries an error of the divergence away as a wave, and adds its gradient to the new
 * E or B. `error` is the divergence's error at the start, and `growth` is what a step adds to it. */
RP_HD rp_complex rp_clean_mode(const rp_mode_view *mode, const rp_mode_vector *gradient, rp_complex cleaner,
                               rp_complex error, rp_complex growth, rp_mode_vector *field)
{
    const rp_real sine = rp_real_factor(mode, RP_SINE);
    RP_UNROLLED(a, 3)
        field->c[a] = rp_plus(field->c[a], rp_scaled(sine, rp_times(gradient->c[a], cleaner)));
    return rp_plus(rp_mix(rp_real_factor(mode, RP_COSINE), cleaner, sine, error),
                   rp_scaled(rp_real_factor(mode, RP_FIRST_INTEGRAL), growth));
}

/* Replaces the longitudinal current by the one that the charge asks for. `change` is the new charge less the
 * drifted old one. */
RP_HD void rp_correct_mode(const rp_mode_view *mode, rp_complex change, rp_mode_vector *j)
{
    if (mode->drifts) {
        const rp_complex outflow = rp_factor(mode, RP_OUTFLOW);
        const rp_real norm = outflow.re * outflow.re + outflow.im * outflow.im;
        change = rp_times(rp_scaled(1.0 / norm, rp_conjugate(outflow)), change);
    }
    const rp_real squared = -rp_div(&mode->down, &mode->up).re;
    const rp_complex potential = rp_scaled(rp_select(squared > 0.0, 1.0 / squared, rp_splat(0.0)),
                                           rp_plus(rp_div(&mode->down, j), change));
    RP_UNROLLED(a, 3)
        j->c[a] = rp_plus(j->c[a], rp_times(mode->up.c[a], potential));
}

/* ---- In a PML. Each part of a field gains one derivative of another field's integral over the step. ---- */

/* E with F, or B with G. */
typedef struct {
    rp_mode_vector vector;
    rp_complex cleaner;
} rp_mode_pair;

/* Integrates one pair of fields over the step. `sign` is that of the other pair's curl in this pair's
 * equation. */
RP_HD rp_mode_pair rp_integrate_mode(const rp_mode_view *mode, double sign, bool cleans,
                                     const rp_mode_pair *own, const rp_mode_pair *other)
{
    const rp_mode_vector *inward = sign > 0.0 ? &mode->down : &mode->up,
                         *outward = sign > 0.0 ? &mode->up : &mode->down;
    const rp_real sine = rp_real_factor(mode, RP_SINE), first = rp_real_factor(mode, RP_FIRST_INTEGRAL);
    const rp_complex divergence = rp_div(inward, &own->vector);
    const rp_complex potential = cleans ? rp_scaled(first, own->cleaner)
                                        : rp_scaled(-rp_real_factor(mode, RP_SECOND_INTEGRAL), divergence);
    rp_mode_pair integral;
    RP_UNROLLED(a, 3)
        integral.vector.c[a] =
            rp_plus(rp_mix(sine, own->vector.c[a], sign * first, rp_curl(inward, &other->vector, a)),
                    rp_times(outward->c[a], potential));
    integral.cleaner = rp_mix(sine, own->cleaner, first, divergence);
    return integral;
}

/* Adds what a current contributes to the integrals of E and B, and takes it from E's sum. The factors are
 * those of the domain, less the drift that rp_add_to_mode applies, so both keep the same Gauss's law. */
RP_HD void rp_drive_layer_mode(const rp_mode_view *mode, const rp_mode_vector *j, rp_mode_pair *of_e,
                               rp_mode_pair *of_b)
{
    const rp_complex back = rp_conjugate(rp_factor(mode, RP_DRIFT));
    const rp_complex outflow = rp_times(back, rp_factor(mode, RP_OUTFLOW));
    const rp_complex to_e = rp_times(back, rp_factor(mode, RP_CURRENT_TO_B));
    const rp_complex to_b = rp_times(outflow, rp_factor(mode, RP_NEW_CHARGE_TO_E));
    RP_UNROLLED(a, 3) {
        of_e->vector.c[a] = rp_minus(of_e->vector.c[a], rp_times(to_e, j->c[a]));
        of_b->vector.c[a] = rp_plus(of_b->vector.c[a], rp_times(to_b, rp_curl(&mode->up, j, a)));
        rp_put(mode, a, rp_minus(rp_load(mode, a), rp_times(outflow, j->c[a])));
    }
}

RP_HD void rp_add_to_mode(const rp_mode_view *mode, int component, rp_complex gain)
{
    rp_put_scaled(mode, component, rp_drifted(mode, rp_plus(rp_load(mode, component), gain)));
}

/* On a grid at rest a part's old value need not be transformed, so this stores only its gain. */
RP_HD void rp_add_to_part(const rp_mode_view *mode, int component, rp_complex gain)
{
    if (component >= 0)
        rp_put_scaled(mode, component,
                      mode->drifts ? rp_drifted(mode, rp_plus(rp_load(mode, component), gain)) : gain);
}

/* Advances E and F, or B and G: their sums, and their further parts in the components `parts`. */
RP_HD void rp_advance_split_mode(const rp_mode_view *mode, double sign, bool cleans,
                                 const rp_mode_pair *own_integral, const rp_mode_pair *other_integral,
                                 const int8_t *parts)
{
    const rp_mode_vector *inward = sign > 0.0 ? &mode->down : &mode->up,
                         *outward = sign > 0.0 ? &mode->up : &mode->down;
    const int first = sign > 0.0 ? 0 : 3, cleaner = sign > 0.0 ? 6 : 7;
    RP_UNROLLED(a, 3) {
        const rp_complex second = rp_times(inward->c[(a + 2) % 3], other_integral->vector.c[(a + 1) % 3]);
        rp_add_to_part(mode, parts[first + a], rp_scaled(rp_splat(-sign), second));
        rp_complex gain = rp_scaled(rp_splat(sign), rp_curl(inward, &other_integral->vector, a));
        if (cleans) {
            const rp_complex gradient = rp_times(outward->c[a], own_integral->cleaner);
            rp_add_to_part(mode, parts[RP_THIRD_PARTS + first + a], gradient);
            gain = rp_plus(gain, gradient);
        }
        rp_add_to_mode(mode, first + a, gain);
    }
    if (!cleans)
        return;
    rp_add_to_mode(mode, cleaner, rp_div(inward, &own_integral->vector));
    rp_add_to_part(mode, parts[cleaner], rp_times(inward->c[1], own_integral->vector.c[1]));
    rp_add_to_part(mode, parts[RP_THIRD_PARTS + cleaner], rp_times(inward->c[2], own_integral->vector.c[2]));
}
