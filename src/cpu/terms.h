/* terms.h: the terms of a reduction in SIMD lanes. Each lane keeps results of its own until the end. */
#pragma once
#include "view.h"

#include "rapidity/physics/pic/reductions.h"

RP_HD void rp_clear_lanes(rp_terms terms, rp_real *lanes)
{
    for (int term = 0; term < terms.count; term++)
        lanes[term] = rp_splat(rp_empty_term(terms));
}

RP_HD void rp_add_terms_to_lanes(rp_terms terms, rp_real *lanes, const rp_real *more, rp_mask live)
{
    RP_UNROLLED(term, terms.count) {
        const rp_real old = lanes[term], next = more[term];
        /* NOLINTNEXTLINE(misc-redundant-expression): it finds a NaN. */
        const rp_mask replaces = (next > old) | (next != next);
        lanes[term] =
            terms.are_maxima ? rp_select(live & replaces, next, old) : rp_select(live, old + next, old);
    }
}

/* reductions.c */
void rp_combine_lanes(rp_terms terms, const rp_real *lanes, double *results);
/* Turns terms [tile][RP_MAX_TERMS] into results per patch. Tiles that lack the species are not read. */
void rp_cpu_combine_tiles(const rp_pic *pic, int species, rp_terms terms, const double *of_tiles,
                          double *results);
