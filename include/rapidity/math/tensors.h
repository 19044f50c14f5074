/* tensors.h: sums over the three spatial indices. They unroll, so that no tensor is indexed at run time. */
#pragma once
#include "rapidity/math/real.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are names to declare. */
#define RP_TERM(k, value, term)                                                                              \
    __extension__({                                                                                          \
        const int k = (value);                                                                               \
        (term);                                                                                              \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
#define RP_SUM(k, term) (RP_TERM(k, 0, term) + RP_TERM(k, 1, term) + RP_TERM(k, 2, term))
/* The sum over i and j of a term that is symmetric in them. */
#define RP_PAIR_TERM(i, j, a, b, term) RP_TERM(i, a, RP_TERM(j, b, term))
#define RP_SYMMETRIC_SUM(i, j, term)                                                                         \
    (2.0 * (RP_PAIR_TERM(i, j, 0, 1, term) + RP_PAIR_TERM(i, j, 0, 2, term) +                                \
            RP_PAIR_TERM(i, j, 1, 2, term)) +                                                                \
     RP_PAIR_TERM(i, j, 0, 0, term) + RP_PAIR_TERM(i, j, 1, 1, term) + RP_PAIR_TERM(i, j, 2, 2, term))

#define RP_EACH(i) RP_UNROLLED(i, 3)
/* i <= j */
#define RP_EACH_PAIR(i, j)                                                                                   \
    RP_EACH(i)                                                                                               \
        RP_EACH(j)                                                                                           \
            if ((i) <= (j))

typedef struct {
    rp_real at[3][3];
} rp_tensor;

RP_HD rp_real rp_contract(const rp_tensor *upper, const rp_tensor *lower)
{
    return RP_SYMMETRIC_SUM(i, j, upper->at[i][j] * lower->at[i][j]);
}

/* Of a symmetric tensor. Returns its determinant. */
RP_HD rp_real rp_cofactors(const rp_tensor *tensor, rp_tensor *cofactors)
{
    RP_EACH_PAIR(i, j) {
        const int k = (i + 1) % 3, l = (i + 2) % 3, m = (j + 1) % 3, n = (j + 2) % 3;
        cofactors->at[i][j] = cofactors->at[j][i] =
            tensor->at[k][m] * tensor->at[l][n] - tensor->at[k][n] * tensor->at[l][m];
    }
    return RP_SUM(k, tensor->at[0][k] * cofactors->at[0][k]);
}

RP_HD rp_real rp_invert(const rp_tensor *tensor, rp_tensor *inverse)
{
    const rp_real determinant = rp_cofactors(tensor, inverse), scale = 1.0 / determinant;
    RP_EACH_PAIR(i, j)
        inverse->at[i][j] = inverse->at[j][i] = scale * inverse->at[i][j];
    return determinant;
}
