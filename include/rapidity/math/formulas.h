/* formulas.h: deck expressions, evaluated by the CPU for many points at once on SIMD vectors.
 *
 * The expressions of one set have the same arguments, and what they have in common is computed once. A
 * point's results depend on its own arguments alone, never on the other points of a call or on its place
 * among them. They agree with rp_evaluate to round-off. */
#pragma once
#include "rapidity/math/expression.h"

RP_BEGIN_C

/* A call with about this many points, or more, spends next to nothing on interpreting. */
enum { RP_FORMULA_POINTS = 128 };

typedef struct rp_formulas rp_formulas;

/* If bit a of `fixed` is set, argument a is values[a] at all points, and what depends only on such arguments
 * is computed here. That suits the time: creating a set takes microseconds. An empty expression gives 0. */
rp_formulas *rp_formulas_create(const rp_expression *expressions, int count, unsigned fixed,
                                const double *values);
void rp_formulas_destroy(rp_formulas *formulas); /* accepts NULL */

/* Bit a is set if rp_formulas_evaluate reads argument a. */
unsigned rp_formulas_arguments(const rp_formulas *formulas);

/* Sets results[e][i] to expression e at the point i < count, whose argument a is arguments[a][i]. The arrays
 * need no alignment or padding. Those of arguments that are not read, and of results that are not wanted, may
 * be NULL. Threads may share one set. */
void rp_formulas_evaluate(const rp_formulas *formulas, const double *const *arguments, int64_t count,
                          double *const *results);

RP_END_C
