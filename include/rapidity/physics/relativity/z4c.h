/* z4c.h: Einstein's equations in the Z4c formulation. Equation numbers refer to Hilditch et al., Phys. Rev. D
 * 88, 084057 (2013). The rates (right-hand sides) omit the advection terms beta^k d_k.
 *
 * Before including this, define rp_point with rp_value, rp_first and rp_second, which give a variable and its
 * partial derivatives. A GPU takes differences on demand, while the CPU computes them in advance. */
#pragma once
#include "rapidity/constants.h"
#include "rapidity/math/tensors.h"
#include "rapidity/relativity.h"

/* The energy density, the momentum density S_i and the stress S_ij. Pass NULL for a vacuum. */
typedef struct {
    rp_real energy, momentum[3];
    rp_tensor stress;
} rp_matter;

/* The conformal metric, its inverse and its Christoffel symbols at one point. */
typedef struct {
    rp_tensor metric, inverse;
    rp_tensor lowered[3], raised[3]; /* Christoffel symbols Gamma_kij and Gamma^k_ij, as [k].at[i][j] */
    rp_real contracted[3];           /* g^ij Gamma^k_ij, which the evolved Gamma^k should equal */
    rp_real chi, inverse_chi;
} rp_conformal_geometry;

RP_HD void rp_read_tensor(const rp_point *p, int variable, rp_tensor *tensor)
{
    RP_EACH_PAIR(i, j)
        tensor->at[i][j] = tensor->at[j][i] = rp_value(p, variable + rp_pair(i, j));
}

/* Returns d_k g_ij of the conformal metric. */
RP_HD rp_real rp_d_metric(const rp_point *p, int i, int j, int k)
{
    return rp_first(p, RP_METRIC + rp_pair(i, j), k);
}

RP_HD void rp_find_geometry(const rp_point *p, const rp_z4c_model *model, rp_conformal_geometry *g)
{
    rp_read_tensor(p, RP_METRIC, &g->metric);
    rp_invert(&g->metric, &g->inverse);
    RP_EACH(k)
        RP_EACH_PAIR(i, j)
            g->lowered[k].at[i][j] = g->lowered[k].at[j][i] =
                0.5 * (k == i ? rp_d_metric(p, k, k, j)
                       : k == j
                           ? rp_d_metric(p, k, k, i)
                           : rp_d_metric(p, j, k, i) + rp_d_metric(p, i, k, j) - rp_d_metric(p, i, j, k));
    RP_EACH(k) {
        RP_EACH_PAIR(i, j)
            g->raised[k].at[i][j] = g->raised[k].at[j][i] =
                RP_SUM(l, g->inverse.at[k][l] * g->lowered[l].at[i][j]);
        g->contracted[k] = rp_contract(&g->inverse, &g->raised[k]);
    }
    g->chi = rp_value(p, RP_CHI);
    g->inverse_chi = 1.0 / rp_larger(g->chi, rp_splat(model->floor));
}

/* Returns g^kl d_k d_l f for the variable f, with partial derivatives. */
RP_HD rp_real rp_flat_laplacian(const rp_point *p, const rp_conformal_geometry *g, int variable)
{
    return RP_SYMMETRIC_SUM(k, l, g->inverse.at[k][l] * rp_second(p, variable, k, l));
}

/* Finds D_i D_j f for a scalar f, with the conformal metric's covariant derivative. */
RP_HD void rp_find_hessian(const rp_point *p, const rp_conformal_geometry *g, int variable,
                           rp_tensor *hessian)
{
    RP_EACH_PAIR(i, j)
        hessian->at[i][j] = hessian->at[j][i] =
            rp_second(p, variable, i, j) - RP_SUM(k, g->raised[k].at[i][j] * rp_first(p, variable, k));
}

/* Returns g^kl d_k f d_l chi for the variable f, with the conformal metric g. */
RP_HD rp_real rp_dot_grad_chi(const rp_point *p, const rp_conformal_geometry *g, int variable)
{
    return RP_SUM(k, rp_first(p, variable, k) * RP_SUM(l, g->inverse.at[k][l] * rp_first(p, RP_CHI, l)));
}

/* Finds the Ricci tensor of the conformal metric (equation 9). */
RP_HD void rp_find_conformal_ricci(const rp_point *p, const rp_conformal_geometry *g, rp_tensor *ricci)
{
    RP_EACH_PAIR(i, j)
        ricci->at[i][j] =
            0.5 * (RP_SUM(k, g->metric.at[k][i] * rp_first(p, RP_GAMMA + k, j)) +
                   RP_SUM(k, g->metric.at[k][j] * rp_first(p, RP_GAMMA + k, i)) +
                   RP_SUM(k, g->contracted[k] * (g->lowered[i].at[j][k] + g->lowered[j].at[i][k])) -
                   rp_flat_laplacian(p, g, RP_METRIC + rp_pair(i, j)));
    RP_EACH(k)
        RP_EACH(m) {
            rp_real mixed[3];
            RP_EACH(i)
                mixed[i] = RP_SUM(l, g->inverse.at[m][l] * g->raised[k].at[l][i]);
            RP_EACH_PAIR(i, j)
                ricci->at[i][j] = ricci->at[j][i] =
                    ricci->at[i][j] + mixed[i] * (g->lowered[j].at[k][m] + g->lowered[k].at[j][m]) +
                    mixed[j] * g->lowered[i].at[k][m];
        }
}

/* Finds chi R_ij of the physical metric (equations 7 and 8). Its conformal trace is the Ricci scalar. */
RP_HD void rp_find_ricci(const rp_point *p, const rp_conformal_geometry *g, rp_tensor *ricci)
{
    rp_find_conformal_ricci(p, g, ricci);
    rp_tensor hessian;
    rp_find_hessian(p, g, RP_CHI, &hessian);
    const rp_real isotropic =
        0.5 * rp_contract(&g->inverse, &hessian) - 0.75 * g->inverse_chi * rp_dot_grad_chi(p, g, RP_CHI);
    RP_EACH_PAIR(i, j)
        ricci->at[i][j] = ricci->at[j][i] =
            g->chi * ricci->at[i][j] + 0.5 * hessian.at[i][j] + isotropic * g->metric.at[i][j] -
            0.25 * g->inverse_chi * rp_first(p, RP_CHI, i) * rp_first(p, RP_CHI, j);
}

/* Finds chi D_i D_j alpha, with the physical metric's covariant derivative. */
RP_HD void rp_find_lapse_hessian(const rp_point *p, const rp_conformal_geometry *g, rp_tensor *hessian)
{
    rp_find_hessian(p, g, RP_LAPSE, hessian);
    const rp_real isotropic = rp_dot_grad_chi(p, g, RP_LAPSE);
    RP_EACH_PAIR(i, j)
        hessian->at[i][j] = hessian->at[j][i] =
            g->chi * hessian->at[i][j] +
            0.5 * (rp_first(p, RP_CHI, i) * rp_first(p, RP_LAPSE, j) +
                   rp_first(p, RP_CHI, j) * rp_first(p, RP_LAPSE, i) - isotropic * g->metric.at[i][j]);
}

typedef struct {
    rp_tensor lower, mixed, upper; /* A_ij, A^i_j and A^ij */
    rp_real square, trace;         /* A_ij A^ij, and K */
} rp_curvature;

RP_HD void rp_find_curvature(const rp_point *p, const rp_conformal_geometry *g, rp_curvature *a)
{
    rp_read_tensor(p, RP_TRACE_FREE, &a->lower);
    RP_EACH(i)
        RP_EACH(j)
            a->mixed.at[i][j] = RP_SUM(k, g->inverse.at[i][k] * a->lower.at[k][j]);
    RP_EACH_PAIR(i, j)
        a->upper.at[i][j] = a->upper.at[j][i] = RP_SUM(k, a->mixed.at[i][k] * g->inverse.at[k][j]);
    a->square = rp_contract(&a->upper, &a->lower);
    a->trace = rp_value(p, RP_K_HAT) + 2.0 * rp_value(p, RP_THETA);
}

/* Returns (2/3) d_k beta^k. */
RP_HD rp_real rp_dilation(const rp_point *p)
{
    return (2.0 / 3.0) * RP_SUM(k, rp_first(p, RP_SHIFT + k, k));
}

/* Returns the Lie derivative along the shift of a tensor density of weight -2/3, less the advection. */
RP_HD rp_real rp_lie_terms(const rp_point *p, const rp_tensor *tensor, int i, int j)
{
    return RP_SUM(k, tensor->at[k][i] * rp_first(p, RP_SHIFT + k, j)) +
           RP_SUM(k, tensor->at[k][j] * rp_first(p, RP_SHIFT + k, i)) - rp_dilation(p) * tensor->at[i][j];
}

/* Finds the rates of K_hat, A_ij and Theta (equations 3, 4 and 6). */
RP_HD void rp_curvature_rates(const rp_point *p, const rp_conformal_geometry *g, const rp_z4c_model *model,
                              const rp_matter *matter, rp_real rate[RP_Z4C_VARIABLES])
{
    rp_tensor ricci, force; /* force is chi D_i D_j alpha, and then chi (alpha R_ij - D_i D_j alpha) */
    rp_find_ricci(p, g, &ricci);
    rp_find_lapse_hessian(p, g, &force);
    const rp_real lapse = rp_value(p, RP_LAPSE), damping = model->kappa1 * rp_value(p, RP_THETA);
    const rp_real scalar = rp_contract(&g->inverse, &ricci), laplacian = rp_contract(&g->inverse, &force);
    RP_EACH_PAIR(i, j) {
        if (matter)
            ricci.at[i][j] -= 8.0 * RP_PI * g->chi * matter->stress.at[i][j];
        force.at[i][j] = force.at[j][i] = lapse * ricci.at[i][j] - force.at[i][j];
    }
    const rp_real mean_force = (1.0 / 3.0) * rp_contract(&g->inverse, &force);
    rp_curvature a;
    rp_find_curvature(p, g, &a);
    const rp_real third = (1.0 / 3.0) * a.trace * a.trace;
    rate[RP_K_HAT] = lapse * (a.square + third + (1.0 - model->kappa2) * damping) - laplacian;
    RP_EACH_PAIR(i, j)
        rate[RP_TRACE_FREE + rp_pair(i, j)] =
            force.at[i][j] - mean_force * g->metric.at[i][j] + rp_lie_terms(p, &a.lower, i, j) +
            lapse * (a.trace * a.lower.at[i][j] - 2.0 * RP_SUM(k, a.lower.at[i][k] * a.mixed.at[k][j]));
    rate[RP_THETA] = lapse * (0.5 * (scalar - a.square) + third - (2.0 + model->kappa2) * damping);
    if (matter) {
        rate[RP_K_HAT] +=
            4.0 * RP_PI * lapse * (g->chi * rp_contract(&g->inverse, &matter->stress) + matter->energy);
        rate[RP_THETA] -= 8.0 * RP_PI * lapse * matter->energy;
    }
}

/* Finds the rates of the conformal connection functions Gamma^i (equation 5). */
RP_HD void rp_connection_rates(const rp_point *p, const rp_conformal_geometry *g, const rp_z4c_model *model,
                               const rp_matter *matter, rp_real rate[RP_Z4C_VARIABLES])
{
    rp_curvature a;
    rp_find_curvature(p, g, &a);
    const rp_real lapse = rp_value(p, RP_LAPSE);
    rp_real with_metric[3], with_curvature[3];
    RP_EACH(j) {
        with_metric[j] =
            (1.0 / 3.0) * (RP_SUM(k, rp_second(p, RP_SHIFT + k, j, k)) -
                           2.0 * lapse * (2.0 * rp_first(p, RP_K_HAT, j) + rp_first(p, RP_THETA, j)));
        if (matter)
            with_metric[j] -= 16.0 * RP_PI * lapse * matter->momentum[j];
        with_curvature[j] =
            2.0 * rp_first(p, RP_LAPSE, j) + 3.0 * lapse * g->inverse_chi * rp_first(p, RP_CHI, j);
    }
    RP_EACH(i)
        rate[RP_GAMMA + i] =
            rp_flat_laplacian(p, g, RP_SHIFT + i) + RP_SUM(j, g->inverse.at[i][j] * with_metric[j]) -
            RP_SUM(j, a.upper.at[i][j] * with_curvature[j]) -
            RP_SUM(j, g->contracted[j] * rp_first(p, RP_SHIFT + i, j)) + rp_dilation(p) * g->contracted[i] +
            2.0 * lapse *
                (rp_contract(&a.upper, &g->raised[i]) -
                 model->kappa1 * (rp_value(p, RP_GAMMA + i) - g->contracted[i]));
}

/* Finds the rates of chi and the conformal metric (equations 1 and 2), and of the lapse and the shift
 * (equations 11 and 12). The radius is measured from the domain's centre. */
RP_HD void rp_metric_rates(const rp_point *p, const rp_z4c_model *model, rp_real squared_radius,
                           rp_real rate[RP_Z4C_VARIABLES])
{
    const rp_real lapse = rp_value(p, RP_LAPSE), k_hat = rp_value(p, RP_K_HAT);
    rp_tensor metric;
    rp_read_tensor(p, RP_METRIC, &metric);
    rate[RP_CHI] =
        rp_value(p, RP_CHI) * ((2.0 / 3.0) * lapse * (k_hat + 2.0 * rp_value(p, RP_THETA)) - rp_dilation(p));
    RP_EACH_PAIR(i, j)
        rate[RP_METRIC + rp_pair(i, j)] =
            rp_lie_terms(p, &metric, i, j) - 2.0 * lapse * rp_value(p, RP_TRACE_FREE + rp_pair(i, j));
    const double driver = model->is_harmonic ? 0.0 : 1.0;
    const rp_real eta =
        rp_smaller(model->eta / (1.0 + model->eta_falloff * squared_radius), rp_splat(model->largest_eta));
    rate[RP_LAPSE] = -lapse * k_hat * (2.0 * driver + (1.0 - driver) * lapse);
    if (model->lapse_damping > 0.0) {
        const rp_real w = rp_sqrt(rp_larger(rp_value(p, RP_CHI), rp_splat(0.0)));
        rate[RP_LAPSE] -= model->lapse_damping * w * (lapse - w);
    }
    RP_EACH(i)
        rate[RP_SHIFT + i] = driver * rp_value(p, RP_GAMMA + i) - eta * rp_value(p, RP_SHIFT + i);
}

/* Finds the vacuum constraints H, M_i and Z^i (equations 13 to 15). */
RP_HD void rp_find_constraints(const rp_point *p, const rp_conformal_geometry *g,
                               rp_real constraint[RP_CONSTRAINTS])
{
    rp_tensor ricci;
    rp_find_ricci(p, g, &ricci);
    rp_curvature a;
    rp_find_curvature(p, g, &a);
    constraint[RP_HAMILTONIAN] =
        rp_contract(&g->inverse, &ricci) + (2.0 / 3.0) * a.trace * a.trace - a.square;
    RP_EACH(i) {
        constraint[RP_MOMENTUM_CONSTRAINT + i] =
            RP_SUM(j, RP_SUM(k, g->inverse.at[j][k] * rp_first(p, RP_TRACE_FREE + rp_pair(i, j), k) -
                                    a.mixed.at[k][j] * g->raised[j].at[k][i])) -
            RP_SUM(j, g->contracted[j] * a.lower.at[i][j] +
                          1.5 * g->inverse_chi * a.mixed.at[j][i] * rp_first(p, RP_CHI, j)) -
            (2.0 / 3.0) * (rp_first(p, RP_K_HAT, i) + 2.0 * rp_first(p, RP_THETA, i));
        constraint[RP_Z_VECTOR + i] = 0.5 * (rp_value(p, RP_GAMMA + i) - g->contracted[i]);
    }
}
