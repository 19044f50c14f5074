/* pairing.h: the part of binary collisions that all back ends and pair ops share: which particles of a cell
 * form pairs, and how they take the momentum that an op transfers. A cell's particles start in the order of a
 * hash of their ids, so the pairs do not depend on how or where a back end stores them. Units are those of
 * pair.h. */
#pragma once
#include "rapidity/particles.h"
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

/* The copy of a particle that collisions work on. */
typedef struct {
    double u[3], weight, charge;
    uint64_t key;
} rp_collider;

/* The particles of one species in one cell. */
typedef struct {
    int *members; /* indices into an array of colliders */
    int count;
    double density;
    /* The group's term of 1 / Debye length^2, where two species screen and where all do. */
    double screening, screening_of_all;
} rp_cell_group;

/* The particle's attribute a is at [a * stride]. `charge_attribute` is that of its rp_pic_species. */
RP_HD rp_collider rp_collider_of(const rp_collisions *collisions, int species, int charge_attribute,
                                 const double *particle, int64_t stride)
{
    const uint64_t id = rp_id_at(&particle[RP_ID * stride]);
    const double *u = &particle[RP_MOMENTUM * stride];
    const rp_collider collider = {
        {u[0], u[stride], u[2 * stride]},
        particle[RP_WEIGHT * stride],
        collisions->species[species].charge *
            (charge_attribute && !collisions->ignores_levels ? particle[charge_attribute * stride] : 1.0),
        rp_scramble(id + collisions->salt)};
    return collider;
}

RP_HD double rp_atomic_spacing(double density)
{
    return 1.0 / cbrt(4.0 * RP_PI / 3.0 * density);
}

/* A group's variance of v / c or of u, averaged over the three axes. */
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

/* Finds a group's density and screening. The screening by all species adds the Fermi energy to the
 * temperature, and its length is at least the particles' spacing. */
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

/* The Fisher-Yates shuffle of a group's members. */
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

/* The pairs of one pass over one cell. Each member of the longer list collides once, with the members of the
 * shorter list in turn. So the pairs of one round through the shorter list share no particle. */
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

/* `groups` has the cell's group of each species. Each pair stands for its share of all the possible pairs. */
RP_HD rp_pairing rp_pair_up(const rp_collisions *collisions, const rp_collision *collision, int pass,
                            const rp_collider *all, const rp_cell_group *groups)
{
    const rp_cell_group *first = &groups[collision->species[0]], *second = &groups[collision->species[1]];
    rp_pairing pairing;
    pairing.salt = collision->salt + (uint64_t)pass * RP_GOLDEN_STEP;
    const bool is_fresh = collision == collisions->items && pass == 0; /* the keys' order is random already */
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

/* Saves the momenta of a cell's two groups, if the collision will correct their sums. */
RP_HD void rp_save_momenta(const rp_collision *collision, const rp_collider *all, const rp_cell_group *groups,
                           double (*before)[3])
{
    for (int i = 0; i < 2 && collision->corrects; i++) {
        const rp_cell_group *group = &groups[collision->species[i]];
        for (const int *member = group->members; member < group->members + group->count; member++)
            memcpy(before[*member], all[*member].u, sizeof *before);
    }
}

/* The two colliders of a pair, and the share of the transferred momentum that each takes: 0 or 1. */
typedef struct {
    rp_collider *both[2];
    double shares[2];
} rp_partners;

/* Fills one lane of `pair` from the given members of the two lists. If their weights differ, the heavier is
 * deflected only with the probability of the weights' ratio. */
RP_HD rp_partners rp_choose_pair(const rp_pairing *pairing, rp_collider *all, int in_longer, int in_shorter,
                                 rp_particle_pair *pair, unsigned lane)
{
    rp_collider *first = &all[pairing->lists[0][pairing->longer ? in_shorter : in_longer]];
    rp_collider *second = &all[pairing->lists[1][pairing->longer ? in_longer : in_shorter]];
    const uint64_t bits = rp_scramble(first->key + 3 * second->key + pairing->salt);
    const double heavier = rp_greater(first->weight, second->weight);
    const double least = heavier * ((double)(int)(bits & 0xfffffffU) + 0.5) * 0x1p-28;
    const rp_partners partners = {{first, second},
                                  {(double)(second->weight > least), (double)(first->weight > least)}};
    RP_UNROLLED(i, 2) {
        RP_LANE(pair->u[i].x, lane) = partners.both[i]->u[0];
        RP_LANE(pair->u[i].y, lane) = partners.both[i]->u[1];
        RP_LANE(pair->u[i].z, lane) = partners.both[i]->u[2];
    }
    RP_LANE(pair->charges, lane) = fabs(first->charge * second->charge);
    RP_LANE(pair->density, lane) = heavier * pairing->density_per_weight;
    RP_LANE(pair->b_max, lane) = pairing->b_max;
    RP_LANE(pair->largest_cross_section, lane) = pairing->largest_cross_section;
    RP_LANE(pair->polar_variate, lane) = ((double)(int)(bits >> 40) + 0.5) * 0x1p-24;
    RP_LANE(pair->azimuth_variate, lane) = ((double)(int)(bits >> 28 & 0xfffU) + 0.5) * 0x1p-12;
    return partners;
}

/* Gives the first partner one lane's momentum transfer, and the second its negative. */
RP_HD void rp_transfer_momentum(const rp_partners *partners, const double inverse_masses[2],
                                const rp_vec3 *transfer, unsigned lane)
{
    RP_UNROLLED(i, 2) {
        double *u = partners->both[i]->u;
        const double factor = partners->shares[i] * (i == 0 ? inverse_masses[0] : -inverse_masses[1]);
        u[0] += factor * RP_LANE(transfer->x, lane);
        u[1] += factor * RP_LANE(transfer->y, lane);
        u[2] += factor * RP_LANE(transfer->z, lane);
    }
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
