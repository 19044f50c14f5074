/* adm.c: the ADM variables, their curvature and Psi4 at a point, from the interpolated Z4c variables. */
#include "analysis.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare. */
#define EACH_PAIR(i, j)                                                                                      \
    for (int i = 0; (i) < 3; (i)++)                                                                          \
        for (int j = 0; (j) < 3; (j)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static rp_jet product(const rp_jet *a, const rp_jet *b)
{
    rp_jet result = {.value = a->value * b->value};
    RP_EACH(i)
        result.first[i] = a->first[i] * b->value + a->value * b->first[i];
    RP_EACH_PAIR(i, j)
        result.second[rp_pair(i, j)] = a->second[rp_pair(i, j)] * b->value +
                                       a->value * b->second[rp_pair(i, j)] + a->first[i] * b->first[j] +
                                       a->first[j] * b->first[i];
    return result;
}

static rp_jet reciprocal(const rp_jet *a)
{
    const double inverse = 1.0 / a->value;
    rp_jet result = {.value = inverse};
    RP_EACH(i)
        result.first[i] = -inverse * inverse * a->first[i];
    RP_EACH_PAIR(i, j)
        result.second[rp_pair(i, j)] =
            inverse * inverse * (2.0 * inverse * a->first[i] * a->first[j] - a->second[rp_pair(i, j)]);
    return result;
}

/* The physical tensors are gamma_ij = g_ij / chi and K_ij = A_ij / chi + gamma_ij K / 3. */
rp_adm rp_adm_of(const rp_jet jets[RP_Z4C_VARIABLES])
{
    const rp_jet scale = reciprocal(&jets[RP_CHI]);
    rp_jet third = {.value = (jets[RP_K_HAT].value + 2.0 * jets[RP_THETA].value) / 3.0};
    RP_EACH(k)
        third.first[k] = (jets[RP_K_HAT].first[k] + 2.0 * jets[RP_THETA].first[k]) / 3.0;
    rp_adm adm;
    EACH_PAIR(i, j) {
        const rp_jet metric = product(&jets[RP_METRIC + rp_pair(i, j)], &scale);
        const rp_jet trace_free = product(&jets[RP_TRACE_FREE + rp_pair(i, j)], &scale),
                     trace = product(&metric, &third);
        adm.metric.at[i][j] = metric.value;
        adm.curvature.at[i][j] = trace_free.value + trace.value;
        EACH_PAIR(k, l) {
            adm.d_metric[k].at[i][j] = metric.first[k];
            adm.d_curvature[k].at[i][j] = trace_free.first[k] + trace.first[k];
            adm.dd_metric[k][l].at[i][j] = metric.second[rp_pair(k, l)];
        }
    }
    return adm;
}

rp_connection rp_connection_of(const rp_adm *adm)
{
    const rp_tensor *d = adm->d_metric;
    rp_connection connection;
    connection.determinant = rp_invert(&adm->metric, &connection.inverse);
    for (int k = 0; k < 3; k++)
        EACH_PAIR(i, j)
            connection.christoffel[k].at[i][j] =
                0.5 *
                RP_SUM(l, connection.inverse.at[k][l] * (d[i].at[l][j] + d[j].at[l][i] - d[l].at[i][j]));
    return connection;
}

static double ricci(const rp_adm *adm, const rp_connection *connection, int i, int j)
{
    const rp_tensor(*dd)[3] = adm->dd_metric, *christoffel = connection->christoffel;
    double sum = 0.0;
    EACH_PAIR(k, l) {
        double riemann =
            0.5 * (dd[i][l].at[k][j] + dd[k][j].at[i][l] - dd[k][l].at[i][j] - dd[i][j].at[k][l]);
        EACH_PAIR(m, n)
            riemann += adm->metric.at[m][n] * (christoffel[m].at[i][l] * christoffel[n].at[k][j] -
                                               christoffel[m].at[i][j] * christoffel[n].at[k][l]);
        sum += connection->inverse.at[k][l] * riemann;
    }
    return sum;
}

/* Returns D_k K_ij. */
static double curvature_gradient(const rp_adm *adm, const rp_connection *connection, int k, int i, int j)
{
    const rp_tensor *christoffel = connection->christoffel, *curvature = &adm->curvature;
    return adm->d_curvature[k].at[i][j] - RP_SUM(l, christoffel[l].at[k][i] * curvature->at[l][j] +
                                                        christoffel[l].at[k][j] * curvature->at[i][l]);
}

static void orthonormalise(const rp_tensor *metric, const double frame[3][3], double triad[3][3])
{
    for (int a = 0; a < 3; a++) {
        RP_EACH(i)
            triad[a][i] = frame[a][i];
        for (int b = 0; b <= a; b++) {
            const double overlap = RP_SUM(i, RP_SUM(j, metric->at[i][j] * triad[a][i] * triad[b][j]));
            RP_EACH(i)
                triad[a][i] = b < a ? triad[a][i] - overlap * triad[b][i] : triad[a][i] / sqrt(overlap);
        }
    }
}

/* The Gauss-Codazzi equations give the electric and magnetic parts of the Weyl tensor in vacuum. The sign
 * convention is Psi4 = d^2 (h+ - i hx) / dt^2. */
double complex rp_psi4(const rp_adm *adm, const double frame[3][3])
{
    const rp_connection connection = rp_connection_of(adm);
    const rp_tensor *curvature = &adm->curvature;
    const double trace = rp_contract(&connection.inverse, curvature);
    double triad[3][3];
    orthonormalise(&adm->metric, frame, triad);
    double complex sum = 0.0;
    EACH_PAIR(i, j) {
        const double electric =
            ricci(adm, &connection, i, j) + trace * curvature->at[i][j] -
            RP_SUM(k, RP_SUM(l, curvature->at[i][k] * connection.inverse.at[k][l] * curvature->at[l][j]));
        const double magnetic = RP_SUM(k, triad[0][k] * (curvature_gradient(adm, &connection, k, i, j) -
                                                         curvature_gradient(adm, &connection, j, i, k)));
        sum +=
            0.5 * (magnetic - electric) * (triad[1][i] - I * triad[2][i]) * (triad[1][j] - I * triad[2][j]);
    }
    return sum;
}
