/* cell_sums.h: the sums over a cell's colliders: the moments that set the rate of collisions, and the
 * momentum and energy that collisions of unequal weights keep only on average. */
#pragma once
#include "rapidity/physics/pic/pairing.h"

/* Terms for the variance of a vector: the weighted sums of its components and of its square. */
enum { RP_SPREAD_SQUARE = 3, RP_SPREAD_TERMS };

RP_HD void rp_add_to_spread(rp_real terms[RP_SPREAD_TERMS], rp_real weight, rp_vec3 vector)
{
    terms[0] += weight * vector.x;
    terms[1] += weight * vector.y;
    terms[2] += weight * vector.z;
    terms[RP_SPREAD_SQUARE] += weight * rp_dot(vector, vector);
}

/* The variance, averaged over the three axes. */
RP_HD double rp_variance_of(const double sums[RP_SPREAD_TERMS], double weights)
{
    return rp_greater(sums[RP_SPREAD_SQUARE] - rp_dot3(sums, sums) / weights, 0.0) / (3.0 * weights);
}

/* The screening by all species adds the Fermi energy to the temperature, and its length is at least the
 * particles' spacing. */
RP_HD double rp_screening_of_all(const rp_collider *all, const rp_cell_group *group, double mass,
                                 double strength, double weights)
{
    const rp_real zero = rp_splat(0.0);
    rp_real terms[RP_SPREAD_TERMS] = {zero, zero, zero, zero};
    for (int n = 0; n < group->count; n += RP_LANES) {
        const rp_collider_lanes some = rp_load_colliders(all, group->members + n, group->count - n);
        rp_add_to_spread(terms, rp_first_lanes(some.weight, group->count - n), some.u);
    }
    double sums[RP_SPREAD_TERMS];
    rp_sum_lanes(terms, RP_SPREAD_TERMS, sums);
    const double fermi_momentum =
        1.9191582926775128 * RP_ELECTRON_RADIUS / (RP_FINE_STRUCTURE * group->spacing); /* (9 pi / 4)^(1/3) */
    const double temperature =
        mass * rp_variance_of(sums, weights) + fermi_momentum * fermi_momentum / (3.0 * mass);
    return rp_lesser(strength / temperature, 1.0 / (group->spacing * group->spacing));
}

/* Fills in all that a group has beside its members, of which it must have at least one. */
RP_HD void rp_find_cell_moments(const rp_collisions *collisions, int species, const rp_collider *all,
                                rp_cell_group *group)
{
    enum { WEIGHTS = RP_SPREAD_TERMS, CHARGES, WEIGHT_GAPS, TERMS };
    const double first_weight = all[group->members[0]].weight;
    const rp_real zero = rp_splat(0.0);
    rp_real terms[TERMS] = {zero, zero, zero, zero, zero, zero, zero};
    for (int n = 0; n < group->count; n += RP_LANES) {
        const rp_collider_lanes some = rp_load_colliders(all, group->members + n, group->count - n);
        const rp_real weight = rp_first_lanes(some.weight, group->count - n);
        terms[WEIGHTS] += weight;
        terms[CHARGES] += weight * some.charge * some.charge;
        terms[WEIGHT_GAPS] += rp_magnitude(some.weight - first_weight);
        if (collisions->needs_screening)
            rp_add_to_spread(terms, weight, rp_scale(1.0 / rp_gamma(some.u), some.u));
    }
    double sums[TERMS];
    rp_sum_lanes(terms, TERMS, sums);
    group->density = sums[WEIGHTS] * collisions->inverse_volume;
    group->spacing = 1.0 / cbrt(4.0 * RP_PI / 3.0 * group->density);
    group->common_weight = sums[WEIGHT_GAPS] == 0.0 ? first_weight : (double)NAN;
    group->screening = group->screening_of_all = 0.0;
    if (sums[CHARGES] <= 0.0)
        return;
    const double mass = collisions->species[species].mass,
                 strength = 4.0 * RP_PI * RP_ELECTRON_RADIUS * sums[CHARGES] * collisions->inverse_volume;
    if (collisions->needs_screening)
        group->screening = strength / (mass * rp_variance_of(sums, sums[WEIGHTS]) + 1e-100);
    if (collisions->needs_screening_by_all)
        group->screening_of_all = rp_screening_of_all(all, group, mass, strength, sums[WEIGHTS]);
}

/* Whether a collision restores the momentum and energy of a cell, whose groups are `cell`. */
RP_HD bool rp_corrects_cell(const rp_collision *collision, const rp_cell_group *cell)
{
    return collision->corrects &&
           cell[collision->species[0]].common_weight != cell[collision->species[1]].common_weight;
}

/* The number of a collision's distinct species. */
RP_HD int rp_sides_of(const rp_collision *collision)
{
    return collision->species[0] == collision->species[1] ? 1 : 2;
}

/* The totals of the groups that collide in a cell. */
typedef struct {
    double momentum[3];
    double energies[2]; /* kinetic, of each side */
} rp_cell_totals;

RP_HD void rp_add_to_momentum(rp_real terms[3], rp_real mass, rp_vec3 u)
{
    terms[0] += mass * u.x;
    terms[1] += mass * u.y;
    terms[2] += mass * u.z;
}

/* Returns a cell's totals before a pass, and saves its momenta in `before`. */
RP_HD rp_cell_totals rp_save_cell(const rp_collision *collision, const rp_collider *all,
                                  const rp_cell_group *cell, double (*before)[3])
{
    const rp_real zero = rp_splat(0.0);
    rp_real terms[5] = {zero, zero, zero, zero, zero};
    RP_UNROLLED(side, 2) {
        const rp_cell_group *group = &cell[collision->species[side]];
        const int count = side < rp_sides_of(collision) ? group->count : 0;
        for (int n = 0; n < count; n += RP_LANES) {
            const rp_collider_lanes some = rp_load_colliders(all, group->members + n, count - n);
            const rp_real mass = collision->mass[side] * rp_first_lanes(some.weight, count - n);
            rp_add_to_momentum(terms, mass, some.u);
            terms[3 + side] += mass * rp_kinetic_energy(1.0, some.u);
        }
        for (const int *member = group->members; member < group->members + count; member++)
            memcpy(before[*member], all[*member].u, sizeof *before);
    }
    double sums[5];
    rp_sum_lanes(terms, 5, sums);
    const rp_cell_totals totals = {{sums[0], sums[1], sums[2]}, {sums[3], sums[4]}};
    return totals;
}

RP_HD rp_real rp_share_of_momentum(const rp_collision *collision, rp_real weight)
{
    if (collision->weight_exponent == 1.0)
        return rp_splat(1.0);
    for (int lane = 0; lane < RP_LANES; lane++)
        RP_LANE(weight, lane) =
            RP_LANE(weight, lane) > 0.0 ? pow(RP_LANE(weight, lane), collision->weight_exponent - 1.0) : 0.0;
    return weight;
}

/* The change of u, for a particle whose share is 1, that gives a cell the total `momentum`. */
RP_HD rp_vec3 rp_missing_momentum(const rp_collision *collision, const rp_collider *all,
                                  const rp_cell_group *cell, const double momentum[3])
{
    const rp_real zero = rp_splat(0.0);
    rp_real terms[4] = {zero, zero, zero, zero};
    for (int side = 0; side < rp_sides_of(collision); side++) {
        const rp_cell_group *group = &cell[collision->species[side]];
        for (int n = 0; n < group->count; n += RP_LANES) {
            const rp_collider_lanes some = rp_load_colliders(all, group->members + n, group->count - n);
            const rp_real mass = collision->mass[side] * rp_first_lanes(some.weight, group->count - n);
            rp_add_to_momentum(terms, mass, some.u);
            terms[3] += mass * rp_share_of_momentum(collision, some.weight);
        }
    }
    double sums[4];
    rp_sum_lanes(terms, 4, sums);
    const rp_vec3 lost = {rp_splat(momentum[0] - sums[0]), rp_splat(momentum[1] - sums[1]),
                          rp_splat(momentum[2] - sums[2])};
    return rp_scale(rp_splat(1.0 / sums[3]), lost);
}

/* Gives a cell the total `momentum`, and finds the kinetic energy that each side then has. */
RP_HD void rp_restore_momentum(const rp_collision *collision, rp_collider *all, const rp_cell_group *cell,
                               const double momentum[3], double energies[2])
{
    const rp_vec3 missing = rp_missing_momentum(collision, all, cell, momentum);
    rp_real terms[2] = {rp_splat(0.0), rp_splat(0.0)};
    RP_UNROLLED(side, 2) {
        const rp_cell_group *group = &cell[collision->species[side]];
        const int count = side < rp_sides_of(collision) ? group->count : 0;
        for (int n = 0; n < count; n += RP_LANES) {
            const rp_collider_lanes some = rp_load_colliders(all, group->members + n, count - n);
            const rp_vec3 u = rp_add(some.u, rp_scale(rp_share_of_momentum(collision, some.weight), missing));
            rp_store_colliders(all, group->members + n, count - n, u, some.weight);
            terms[side] +=
                collision->mass[side] * rp_first_lanes(some.weight, count - n) * rp_kinetic_energy(1.0, u);
        }
    }
    rp_sum_lanes(terms, 2, energies);
}
