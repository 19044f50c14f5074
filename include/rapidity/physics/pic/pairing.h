/* pairing.h: the part of binary collisions that all back ends and pair ops share: which particles of a cell
 * form pairs, and how they take the momentum that an op transfers. A cell's particles start in the order of a
 * hash of their ids, so the pairs do not depend on how or where a back end stores them. Units are those of
 * pair.h. */
#pragma once
#include "rapidity/particles.h"
#include "rapidity/physics/pic/colliders.h"
#include "rapidity/physics/pic/pair_ops.h"

/* One entry of collisions.collision_names, in a step in which it is due. */
typedef struct {
    rp_pair_op op;
    int species[2];
    double mass[2];
    int passes;              /* over each cell, with new pairs in each */
    bool is_screened_by_all; /* the Debye length counts all species, and not only these two */
    /* These restore a cell's momentum and energy; see conservation.h. */
    bool corrects, rescales, sorts_by_weight;
    double energy_fraction, weight_exponent;
    uint64_t salt; /* of its random numbers */
} rp_collision;

typedef struct {
    double mass;
    double charge;   /* per charge state, if the species has any */
    bool takes_part; /* it collides, or screens others */
} rp_colliding_species;

/* All the collisions of one step. */
typedef struct rp_collisions {
    int count, species_count;
    const rp_collision *items;
    const rp_colliding_species *species;
    double inverse_volume;                                  /* of a cell */
    bool needs_screening, needs_screening_by_all, corrects; /* some collision does */
    bool ignores_levels; /* an ion collides with its species' charge, whatever its charge state */
    uint64_t salt;       /* of the particles' keys */
} rp_collisions;

/* `charge_state` is 1 for a species that has none. */
RP_HD rp_collider_lanes rp_colliders_of(const rp_collisions *collisions, int species, rp_vec3 u,
                                        rp_real weight, rp_real charge_state, rp_bits id)
{
    const rp_real factor = collisions->ignores_levels ? rp_splat(1.0) : charge_state;
    const rp_collider_lanes colliders = {u, weight, collisions->species[species].charge * factor,
                                         rp_scramble_lanes(id + collisions->salt)};
    return colliders;
}

/* The Fisher-Yates shuffle of a group's members. */
RP_HD void rp_shuffle(const rp_collider *all, const rp_cell_group *group, uint64_t salt)
{
    const uint64_t start = rp_scramble(all[group->members[0]].key ^ salt);
    int *members = group->members;
    const int count = group->count;
    for (int first = 1; first < count; first += RP_LANES) {
        rp_bits numbers = {0};
        RP_UNROLLED(lane, RP_LANES)
            RP_LANE(numbers, lane) = (uint64_t)lane;
        numbers += (uint64_t)first;
        const rp_bits others =
            (rp_scramble_lanes(start + numbers * RP_GOLDEN_STEP) >> 32) * (numbers + 1) >> 32;
        RP_UNROLLED(lane, RP_LANES) {
            if (first + lane >= count)
                break;
            const int held = members[first + lane];
            members[first + lane] = members[RP_LANE(others, lane)];
            members[RP_LANE(others, lane)] = held;
        }
    }
}

/* The pairs of one pass over one cell. Each member of the longer list collides once, with the members of the
 * shorter list in turn. So the pairs of one round through the shorter list share no particle. */
typedef struct {
    const int *lists[2];
    int longer, fewest, most; /* which list that is, and the two lengths */
    double density_per_weight, b_max, largest_cross_section;
} rp_pairing;

RP_HD uint64_t rp_salt_of_pass(const rp_collision *collision, int pass)
{
    return collision->salt + (uint64_t)pass * RP_GOLDEN_STEP;
}

RP_HD bool rp_has_pairs(const rp_cell_group *first, const rp_cell_group *second)
{
    return first->density > 0.0 && second->density > 0.0 && (first != second || first->count > 1);
}

/* `groups` has the cell's group of each species. Each pair stands for its share of all the possible pairs. */
RP_HD rp_pairing rp_pair_up(const rp_collisions *collisions, const rp_collision *collision, int pass,
                            const rp_collider *all, const rp_cell_group *groups)
{
    const rp_cell_group *first = &groups[collision->species[0]], *second = &groups[collision->species[1]];
    rp_pairing pairing;
    const bool is_fresh = collision == collisions->items && pass == 0; /* the keys' order is random already */
    if (!is_fresh)
        rp_shuffle(all, first, rp_salt_of_pass(collision, pass));
    if (!is_fresh && first != second)
        rp_shuffle(all, second, rp_salt_of_pass(collision, pass));
    const int counts[2] = {first == second ? first->count / 2 : first->count,
                           first == second ? (first->count + 1) / 2 : second->count};
    pairing.lists[0] = first->members;
    pairing.lists[1] = first == second ? first->members + counts[0] : second->members;
    pairing.longer = counts[1] > counts[0];
    pairing.most = pairing.longer ? counts[1] : counts[0];
    pairing.fewest = pairing.longer ? counts[0] : counts[1];
    const double partners =
        first == second ? 0.5 * first->count * (first->count - 1) / pairing.most : pairing.fewest;
    const double densest = rp_greater(first->density, second->density),
                 spacing = rp_lesser(first->spacing, second->spacing);
    pairing.density_per_weight = partners * collisions->inverse_volume;
    pairing.largest_cross_section = 1.0 / (densest * spacing);
    double screening = collision->is_screened_by_all ? 0.0 : first->screening + second->screening;
    for (int species = 0; collision->is_screened_by_all && species < collisions->species_count; species++)
        screening += groups[species].screening_of_all;
    pairing.b_max = screening > 0.0 && screening * spacing * spacing < 1.0 ? 1.0 / sqrt(screening) : spacing;
    return pairing;
}

/* What the partners of a pair need to take their momentum. */
typedef struct {
    rp_real weights[2];
    rp_bits bits;       /* the seed of its random numbers */
    rp_real factors[2]; /* the change of u for a unit transfer; 0 for one that is not deflected */
} rp_partners;

/* A pair is set up in two stages. The caller sets its b_max and its largest cross-section. */
RP_HD void rp_load_pair(const rp_collider *all, const int *const members[2], uint64_t salt,
                        rp_particle_pair *pair, rp_partners *partners)
{
    const rp_collider_lanes first = rp_load_colliders(all, members[0], RP_LANES),
                            second = rp_load_colliders(all, members[1], RP_LANES);
    pair->u[0] = first.u;
    pair->u[1] = second.u;
    pair->charges = rp_magnitude(first.charge * second.charge);
    partners->weights[0] = first.weight;
    partners->weights[1] = second.weight;
    partners->bits = first.key + 3 * second.key + salt;
}

/* If the weights differ, the heavier is deflected only with the probability of their ratio. */
RP_HD void rp_draw_for_pair(const double mass[2], rp_real density_per_weight, rp_particle_pair *pair,
                            rp_partners *partners)
{
    const rp_bits bits = rp_scramble_lanes(partners->bits);
    const rp_real heavier = rp_larger(partners->weights[0], partners->weights[1]),
                  least = heavier * rp_variate_from_bits(bits, 0, 28);
    pair->density = heavier * density_per_weight;
    pair->polar_variate = rp_variate_from_bits(bits, 40, 24);
    pair->azimuth_variate = rp_variate_from_bits(bits, 28, 12);
    partners->factors[0] = rp_select(partners->weights[1] > least, rp_splat(1.0 / mass[0]), rp_splat(0.0));
    partners->factors[1] = rp_select(partners->weights[0] > least, rp_splat(-1.0 / mass[1]), rp_splat(0.0));
}

/* Gives the first partner the momentum transfer, and the second its negative. */
RP_HD void rp_transfer_momentum(rp_collider *all, const int *const members[2], const rp_particle_pair *pair,
                                const rp_partners *partners, rp_vec3 transfer)
{
    RP_UNROLLED(i, 2)
        rp_store_colliders(all, members[i], RP_LANES,
                           rp_add(pair->u[i], rp_scale(partners->factors[i], transfer)),
                           partners->weights[i]);
}

RP_HD bool rp_comes_before(const rp_collider *a, const rp_collider *b, bool by_weight)
{
    return by_weight && a->weight != b->weight ? a->weight > b->weight : a->key < b->key;
}

/* Lets heap[place] sink to its place among the first `end` members. */
RP_HD void rp_sift_down(const rp_collider *all, int *heap, int place, int end, bool by_weight)
{
    const int sinking = heap[place];
    for (int child = 2 * place + 1; child < end; child = 2 * place + 1) {
        if (child + 1 < end && rp_comes_before(&all[heap[child]], &all[heap[child + 1]], by_weight))
            child++;
        if (!rp_comes_before(&all[sinking], &all[heap[child]], by_weight))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = sinking;
}

/* Sorts a group by key, or by descending weight. A heap sort needs no work space, which a GPU's thread lacks.
 */
RP_HD void rp_sort_group(const rp_collider *all, const rp_cell_group *group, bool by_weight)
{
    int *heap = group->members;
    for (int place = group->count / 2 - 1; place >= 0; place--)
        rp_sift_down(all, heap, place, group->count, by_weight);
    for (int end = group->count - 1; end > 0; end--) {
        const int last = heap[0];
        heap[0] = heap[end];
        heap[end] = last;
        rp_sift_down(all, heap, 0, end, by_weight);
    }
}
