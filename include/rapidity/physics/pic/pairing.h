/* pairing.h: which particles of a cell collide. They start in the order of keys that follow from their ids,
 * so the pairs do not depend on how or where a back end stores them. Units are those of coulomb.h. */
#pragma once
#include "rapidity/particles.h"
#include "rapidity/physics/pic/coulomb.h"

typedef struct {
    double mass, charge; /* the second is per level, if it has levels */
    bool takes_part;     /* it collides, or screens others */
} rp_colliding_species;

/* Those of one step. */
typedef struct rp_collisions {
    int count, species_count;
    const rp_collision *items;
    const rp_colliding_species *species;
    double inverse_volume; /* of a cell */
    bool needs_screening, needs_screening_by_all, corrects, ignores_levels;
    uint64_t salt;
} rp_collisions;

typedef struct {
    double u[3], weight, charge;
    uint64_t key;
} rp_collider;

/* One species in one cell. */
typedef struct {
    int *members; /* places in an array of colliders */
    int count;
    double density;
    double screening, screening_of_all; /* its 1 / Debye length^2, in the two definitions */
} rp_cell_group;

/* The particle's attribute a is at [a * stride]. `level` is that of its rp_pic_species. */
RP_HD rp_collider rp_collider_of(const rp_collisions *collisions, int species, int level,
                                 const double *particle, int64_t stride)
{
    const uint64_t id = rp_id_at(&particle[RP_ID * stride]);
    const double *u = &particle[RP_MOMENTUM * stride];
    const rp_collider collider = {{u[0], u[stride], u[2 * stride]},
                                  particle[RP_WEIGHT * stride],
                                  collisions->species[species].charge *
                                      (level && !collisions->ignores_levels ? particle[level * stride] : 1.0),
                                  rp_scramble(id + collisions->salt)};
    return collider;
}

RP_HD double rp_atomic_spacing(double density)
{
    return 1.0 / cbrt(4.0 * RP_PI / 3.0 * density);
}

/* The variance along an axis of v / c, or of u. */
RP_HD double rp_group_variance(const rp_collider *all, const rp_cell_group *group, bool of_velocity)
{
    double sums[3] = {0.0, 0.0, 0.0}, squares = 0.0, weights = 0.0;
    for (int n = 0; n < group->count; n++) {
        const rp_collider *one = &all[group->members[n]];
        const double square = one->u[0] * one->u[0] + one->u[1] * one->u[1] + one->u[2] * one->u[2];
        const double scale = of_velocity ? 1.0 / sqrt(1.0 + square) : 1.0;
        RP_UNROLLED(c, 3)
            sums[c] += one->weight * scale * one->u[c];
        squares += one->weight * scale * scale * square;
        weights += one->weight;
    }
    return fmax(squares - (sums[0] * sums[0] + sums[1] * sums[1] + sums[2] * sums[2]) / weights, 0.0) /
           (3.0 * weights);
}

/* The screening by all species has a Fermi energy, and a length no shorter than the particles' spacing. */
RP_HD void rp_find_cell_moments(const rp_collisions *collisions, int species, const rp_collider *all,
                                rp_cell_group *group)
{
    double weights = 0.0, charges = 0.0;
    for (int n = 0; n < group->count; n++) {
        const rp_collider *one = &all[group->members[n]];
        weights += one->weight;
        charges += one->weight * one->charge * one->charge;
    }
    group->density = weights * collisions->inverse_volume;
    group->screening = group->screening_of_all = 0.0;
    if (charges <= 0.0)
        return;
    const double mass = collisions->species[species].mass,
                 strength = 4.0 * RP_PI * RP_ELECTRON_RADIUS * charges * collisions->inverse_volume;
    if (collisions->needs_screening)
        group->screening = strength / (mass * rp_group_variance(all, group, true) + 1e-100);
    if (collisions->needs_screening_by_all) {
        const double spacing = rp_atomic_spacing(group->density);
        const double fermi_momentum =
            1.9191582926775128 * RP_ELECTRON_RADIUS / (RP_FINE_STRUCTURE * spacing); /* (9 pi / 4)^(1/3) */
        const double temperature =
            mass * rp_group_variance(all, group, false) + fermi_momentum * fermi_momentum / (3.0 * mass);
        group->screening_of_all = fmin(strength / temperature, 1.0 / (spacing * spacing));
    }
}

/* Fisher and Yates's. */
RP_HD void rp_shuffle(const rp_collider *all, const rp_cell_group *group, uint64_t salt)
{
    const uint64_t start = rp_scramble(all[group->members[0]].key ^ salt);
    for (int n = 1; n < group->count; n++) {
        const uint64_t variate = rp_scramble(start + (uint64_t)n * RP_GOLDEN_STEP) >> 32;
        const int other = (int)(variate * (uint64_t)(n + 1) >> 32), held = group->members[n];
        group->members[n] = group->members[other];
        group->members[other] = held;
    }
}

/* One pass over one cell. Each of the longer list collides once, with the shorter one's members in turn. So
 * the pairs of one round through the shorter list are independent. */
typedef struct {
    const int *lists[2];
    int longer, fewest, most; /* which list that is, and the two lengths */
    double density_per_weight, b_max, largest_cross_section;
    uint64_t salt;
} rp_pairing;

RP_HD bool rp_has_pairs(const rp_cell_group *first, const rp_cell_group *second)
{
    return first->density > 0.0 && second->density > 0.0 && (first != second || first->count > 1);
}

/* `groups` is the cell's, for all species. Each pair stands for its share of all possible ones. */
RP_HD rp_pairing rp_pair_up(const rp_collisions *collisions, const rp_collision *collision, int pass,
                            const rp_collider *all, const rp_cell_group *groups)
{
    const rp_cell_group *first = &groups[collision->species[0]], *second = &groups[collision->species[1]];
    rp_pairing pairing;
    pairing.salt = collision->salt + (uint64_t)pass * RP_GOLDEN_STEP;
    const bool is_fresh = collision == collisions->items && pass == 0; /* the order of the keys is random */
    if (!is_fresh)
        rp_shuffle(all, first, pairing.salt);
    if (!is_fresh && first != second)
        rp_shuffle(all, second, pairing.salt);
    const int counts[2] = {first == second ? first->count / 2 : first->count,
                           first == second ? (first->count + 1) / 2 : second->count};
    pairing.lists[0] = first->members;
    pairing.lists[1] = first == second ? first->members + counts[0] : second->members;
    pairing.longer = counts[1] > counts[0];
    pairing.most = pairing.longer ? counts[1] : counts[0];
    pairing.fewest = pairing.longer ? counts[0] : counts[1];
    const double partners =
        first == second ? 0.5 * first->count * (first->count - 1) / pairing.most : pairing.fewest;
    const double densest = first->density > second->density ? first->density : second->density,
                 spacing = rp_atomic_spacing(densest);
    pairing.density_per_weight = partners * collisions->inverse_volume;
    pairing.largest_cross_section = 1.0 / (densest * spacing);
    double screening = collision->is_screened_by_all ? 0.0 : first->screening + second->screening;
    for (int species = 0; collision->is_screened_by_all && species < collisions->species_count; species++)
        screening += groups[species].screening_of_all;
    pairing.b_max = screening > 0.0 && screening * spacing * spacing < 1.0 ? 1.0 / sqrt(screening) : spacing;
    return pairing;
}

/* What rp_coulomb_pair takes of two colliders, and the share of the exchange that each gets. */
typedef struct {
    rp_collider *both[2];
    double charges, density, polar_variate, azimuth_variate, shares[2];
} rp_chosen_pair;

/* Of unequal weights, the heavier is deflected only with a chance of their ratio. */
RP_HD rp_chosen_pair rp_choose_pair(const rp_pairing *pairing, rp_collider *all, int in_longer,
                                    int in_shorter)
{
    rp_chosen_pair pair;
    pair.both[0] = &all[pairing->lists[0][pairing->longer ? in_shorter : in_longer]];
    pair.both[1] = &all[pairing->lists[1][pairing->longer ? in_longer : in_shorter]];
    const uint64_t bits = rp_scramble(pair.both[0]->key + 3 * pair.both[1]->key + pairing->salt);
    const double weights[2] = {pair.both[0]->weight, pair.both[1]->weight},
                 heavier = weights[0] > weights[1] ? weights[0] : weights[1];
    const double least = heavier * ((double)(int)(bits & 0xfffffffU) + 0.5) * 0x1p-28;
    pair.shares[0] = weights[1] > least;
    pair.shares[1] = weights[0] > least;
    pair.azimuth_variate = ((double)(int)(bits >> 28 & 0xfffU) + 0.5) * 0x1p-12;
    pair.polar_variate = ((double)(int)(bits >> 40) + 0.5) * 0x1p-24;
    pair.charges = fabs(pair.both[0]->charge * pair.both[1]->charge);
    pair.density = heavier * pairing->density_per_weight;
    return pair;
}

RP_HD bool rp_comes_before(const rp_collider *a, const rp_collider *b, bool by_weight)
{
    return by_weight && a->weight != b->weight ? a->weight > b->weight : a->key < b->key;
}

/* A heap sort, by key or by descending weight. */
RP_HD void rp_sort_group(const rp_collider *all, const rp_cell_group *group, bool by_weight)
{
    int *heap = group->members;
    for (int first = group->count / 2, end = group->count; end > 1;) {
        int place = first > 0 ? --first : --end;
        const int sinking = heap[place];
        if (place == end) {
            heap[end] = heap[0];
            place = 0;
        }
        for (int child = 2 * place + 1; child < end; place = child, child = 2 * place + 1) {
            child += child + 1 < end && rp_comes_before(&all[heap[child]], &all[heap[child + 1]], by_weight);
            if (!rp_comes_before(&all[sinking], &all[heap[child]], by_weight))
                break;
            heap[place] = heap[child];
        }
        heap[place] = sinking;
    }
}
