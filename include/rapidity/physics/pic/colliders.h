/* colliders.h: the copies of particles that collisions work on, and their groups. Formulas take one collider
 * in each lane of an rp_real. Units are those of pair.h. */
#pragma once
#include "rapidity/math/bits.h"
#include "rapidity/math/vec3.h"

#include <string.h>

/* It fills a cache line, so a CPU turns colliders from anywhere into vectors by a transposition. */
typedef struct {
    double u[3], weight, charge;
    uint64_t key;         /* a hash of the id */
    int64_t place, group; /* the back end's: where the particle is stored, and its cell and species */
} rp_collider;

enum { RP_COLLIDER_WORDS = sizeof(rp_collider) / sizeof(double) };

typedef struct {
    rp_vec3 u;
    rp_real weight, charge;
    rp_bits key;
} rp_collider_lanes;

/* The particles of one species in one cell. */
typedef struct {
    int *members; /* indices into an array of colliders */
    int count;
    double density, spacing; /* the radius of a sphere that holds one physical particle */
    double common_weight;    /* NaN if the weights differ */
    /* The group's term of 1 / Debye length^2, where two species screen and where all do. */
    double screening, screening_of_all;
} rp_cell_group;

RP_HD rp_collider rp_collider_in_lane(const rp_collider_lanes *lanes, int lane, int64_t place, int64_t group)
{
    const rp_collider collider = {
        {RP_LANE(lanes->u.x, lane), RP_LANE(lanes->u.y, lane), RP_LANE(lanes->u.z, lane)},
        RP_LANE(lanes->weight, lane),
        RP_LANE(lanes->charge, lane),
        RP_LANE(lanes->key, lane),
        place,
        group};
    return collider;
}

#ifdef RP_VECTORISED
/* Colliders are read and written in pieces of so many words. A vector of eight takes pieces of two. */
enum { RP_PIECE_WORDS = RP_LANES < 4 ? RP_LANES : 4 };

/* Lanes past `count` repeat the last of the members. */
RP_HD double *rp_piece_of(const rp_collider *all, const int *members, int count, int lane, int first_word)
{
    return (double *)&all[members[rp_min(lane, count - 1)]] + first_word;
}

RP_HD rp_collider_lanes rp_load_colliders(const rp_collider *all, const int *members, int count)
{
    rp_real words[RP_COLLIDER_WORDS];
    RP_UNROLLED(piece, RP_COLLIDER_WORDS / RP_PIECE_WORDS) {
        const int first = piece * RP_PIECE_WORDS;
        RP_UNROLLED(row, RP_PIECE_WORDS) {
            const double *low = rp_piece_of(all, members, count, row, first);
#if RP_LANES == 8
            const double *high = rp_piece_of(all, members, count, row + RP_PIECE_WORDS, first);
            words[first + row] =
                _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(low)), _mm256_loadu_pd(high), 1);
#else
            memcpy(&words[first + row], low, sizeof(rp_real));
#endif
        }
        rp_transpose_squares(&words[first], RP_PIECE_WORDS);
    }
    return (rp_collider_lanes){{words[0], words[1], words[2]}, words[3], words[4], (rp_bits)words[5]};
}

/* Stores the momenta of what rp_load_colliders gave. The weights complete the piece. */
RP_HD void rp_store_colliders(rp_collider *all, const int *members, int count, rp_vec3 u, rp_real weight)
{
    rp_real words[4] = {u.x, u.y, u.z, weight};
    RP_UNROLLED(piece, 4 / RP_PIECE_WORDS) {
        const int first = piece * RP_PIECE_WORDS;
        rp_transpose_squares(&words[first], RP_PIECE_WORDS);
        RP_UNROLLED(row, RP_PIECE_WORDS) {
            double *low = rp_piece_of(all, members, count, row, first);
#if RP_LANES == 8
            _mm256_storeu_pd(low, _mm512_castpd512_pd256(words[row]));
            _mm256_storeu_pd(rp_piece_of(all, members, count, row + RP_PIECE_WORDS, first),
                             _mm512_extractf64x4_pd(words[row], 1));
#else
            memcpy(low, &words[first + row], sizeof(rp_real));
#endif
        }
    }
}

/* `values` in the first `count` lanes, and 0 in the others. */
RP_HD rp_real rp_first_lanes(rp_real values, int count)
{
    return rp_select(rp_lane_numbers() < count, values, rp_splat(0.0));
}
#else
RP_HD rp_collider_lanes rp_load_colliders(const rp_collider *all, const int *members, int count)
{
    (void)count;
    const rp_collider *one = &all[*members];
    const rp_collider_lanes lanes = {rp_vector_of(one->u), one->weight, one->charge, one->key};
    return lanes;
}

RP_HD void rp_store_colliders(rp_collider *all, const int *members, int count, rp_vec3 u, rp_real weight)
{
    (void)count;
    (void)weight;
    rp_set_vector(all[*members].u, u);
}

RP_HD rp_real rp_first_lanes(rp_real values, int count)
{
    (void)count;
    return values;
}
#endif

/* Sets sums[n] to the sum over the lanes of terms[n], for n < count. */
RP_HD void rp_sum_lanes(const rp_real *terms, int count, double *sums)
{
    RP_UNROLLED(part, (count + RP_LANES - 1) / RP_LANES) {
        const int first = part * RP_LANES;
        rp_real rows[RP_LANES];
        RP_UNROLLED(row, RP_LANES)
            rows[row] = terms[rp_min(first + row, count - 1)];
        rp_transpose(rows);
        RP_UNROLLED(row, RP_LANES - 1)
            rows[0] += rows[row + 1];
        RP_UNROLLED(lane, RP_LANES)
            if (first + lane < count)
                sums[first + lane] = RP_LANE(rows[0], lane);
    }
}
