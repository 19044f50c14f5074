/* conservation.h: gives a cell back the energy that collisions of unequal weights keep only on average, once
 * it has its momentum again (Angus et al., J. Comput. Phys. 531, 113927, 2025). Not for files that define
 * RP_VECTORISED. */
#pragma once
#include "rapidity/physics/pic/cell_sums.h"

enum { RP_CORRECTION_PASSES = 10, RP_MOST_NEWTON_STEPS = 60 };

/* Changes the total energy of two particles by up to `wanted`, and keeps their total momentum. Returns the
 * change. */
RP_HD double rp_change_pair_energy(rp_collider *first, rp_collider *second, double mass, double fraction,
                                   double wanted)
{
    const double unit = mass * fmax(first->weight, second->weight);
    if (!(fmin(first->weight, second->weight) > 0.0))
        return 0.0;
    const double masses[2] = {mass * first->weight / unit, mass * second->weight / unit},
                 product = masses[0] * masses[1];
    rp_particle_pair pair;
    pair.u[0] = rp_vector_of(first->u);
    pair.u[1] = rp_vector_of(second->u);
    rp_pair_frame frame;
    rp_find_frames(&pair, masses, 1, &frame);
    const double energy = rp_pair_energy(masses, &frame), most = fraction * product * frame.excess / energy;
    const double size = sqrt(rp_dot(frame.momentum, frame.momentum)),
                 change = fmin(fmax(wanted / unit, -most), most);
    if (change == 0.0 || size == 0.0)
        return 0.0;
    const double growth = change * (2.0 * energy + change), excess = frame.excess + 0.5 * growth / product;
    frame.mass = sqrt(frame.mass * frame.mass + growth);
    frame.boost = 1.0 / (frame.mass * (frame.mass + energy + change));
    const rp_vec3 apart = rp_change_in_lab(
        &frame, rp_scale(product * sqrt(excess * (excess + 2.0)) / (frame.mass * size), frame.momentum));
    RP_UNROLLED(i, 2) {
        const double share = (masses[0] + masses[1] + masses[1 - i] * excess) / (frame.mass * frame.mass);
        rp_set_vector((i ? second : first)->u,
                      rp_add(rp_scale(share, frame.total), rp_scale((i ? -1.0 : 1.0) / masses[i], apart)));
    }
    return fabs(change) < most ? wanted : change * unit;
}

/* Changes a group's energy by `wanted`, pair by pair. Returns false if its pairs cannot take so much. */
RP_HD bool rp_change_group_energy(const rp_collision *collision, double mass, rp_collider *all,
                                  const rp_cell_group *group, double wanted)
{
    if (collision->sorts_by_weight && wanted != 0.0)
        rp_sort_group(all, group, true);
    for (int pass = 0; pass < RP_CORRECTION_PASSES && group->count > 1; pass++)
        for (int n = pass % 2; n < group->count && wanted != 0.0; n += 2)
            wanted -=
                rp_change_pair_energy(&all[group->members[n]], &all[group->members[(n + 1) % group->count]],
                                      mass, collision->energy_fraction, wanted);
    return wanted == 0.0;
}

/* The two species share the correction in proportion to their energies times their mean weights. */
RP_HD bool rp_share_out_energy(const rp_collision *collision, rp_collider *all,
                               const rp_cell_group *const groups[2], int count, const double energies[2],
                               double lost)
{
    double shares[2] = {0.0, 0.0};
    for (int g = 0; g < count; g++)
        shares[g] = groups[g]->count > 1 ? energies[g] * groups[g]->density / groups[g]->count : 0.0;
    bool is_restored = shares[0] + shares[1] > 0.0;
    for (int g = 0; g < count && is_restored; g++)
        is_restored = rp_change_group_energy(collision, collision->mass[g], all, groups[g],
                                             lost * (shares[g] / (shares[0] + shares[1])));
    return is_restored;
}

/* The mean of u, weighted by mass. */
RP_HD rp_vec3 rp_mean_of_cell(const rp_collision *collision, const rp_collider *all,
                              const rp_cell_group *const groups[2], int count)
{
    rp_vec3 momentum = {0.0, 0.0, 0.0};
    double inertia = 0.0;
    for (int g = 0; g < count; g++)
        for (const int *member = groups[g]->members; member < groups[g]->members + groups[g]->count;
             member++) {
            const double mass = collision->mass[g] * all[*member].weight;
            momentum = rp_add(momentum, rp_scale(mass, rp_vector_of(all[*member].u)));
            inertia += mass;
        }
    return rp_scale(1.0 / inertia, momentum);
}

RP_HD rp_vec3 rp_from_mean(const rp_collider *one, rp_vec3 mean)
{
    return rp_add(rp_vector_of(one->u), rp_scale(-1.0, mean));
}

/* Restores the energy of a cell whose pairs cannot take it, such as a cell with one particle of each species.
 * It scales all momenta about their mean, which keeps their sum. The energy is convex in that scale, and at 0
 * it is the least that the sum allows, so Newton's method finds the scale. It fails only if all momenta have
 * become equal, as those of two particles can in a head-on collision. */
RP_HD bool rp_rescale_cell(const rp_collision *collision, rp_collider *all, const double (*before)[3],
                           const rp_cell_group *const groups[2], int count)
{
    for (int step = 0; step < RP_MOST_NEWTON_STEPS; step++) {
        const rp_vec3 mean = rp_mean_of_cell(collision, all, groups, count);
        double lost = 0.0, energy = 0.0, slope = 0.0;
        for (int g = 0; g < count; g++)
            for (const int *member = groups[g]->members; member < groups[g]->members + groups[g]->count;
                 member++) {
                const rp_vec3 u = rp_vector_of(all[*member].u);
                const double mass = collision->mass[g] * all[*member].weight, own = rp_kinetic_energy(1.0, u);
                lost += mass * (rp_kinetic_energy(1.0, rp_vector_of(before[*member])) - own);
                energy += mass * own;
                slope += mass * rp_dot(u, rp_from_mean(&all[*member], mean)) / (1.0 + own);
            }
        if (fabs(lost) <= 0x1p-50 * energy)
            return true;
        if (!(fabs(lost) < 1e12 * slope))
            return false;
        const double growth = fmin(fmax(lost / slope, -0.9), 9.0);
        for (int g = 0; g < count; g++)
            for (const int *member = groups[g]->members; member < groups[g]->members + groups[g]->count;
                 member++)
                rp_set_vector(all[*member].u, rp_add(rp_vector_of(all[*member].u),
                                                     rp_scale(growth, rp_from_mean(&all[*member], mean))));
    }
    return true;
}

/* Follows rp_restore_momentum, which finds the `energies`. `before` and `totals` are those of rp_save_cell.
 * If the correction fails, the particles return to those momenta. */
RP_HD void rp_restore_energy(const rp_collision *collision, rp_collider *all, const rp_cell_group *cell,
                             const double (*before)[3], const rp_cell_totals *totals,
                             const double energies[2])
{
    const rp_cell_group *const groups[2] = {&cell[collision->species[0]], &cell[collision->species[1]]};
    const int count = rp_sides_of(collision);
    const double lost = (totals->energies[0] - energies[0]) + (totals->energies[1] - energies[1]);
    if (rp_share_out_energy(collision, all, groups, count, energies, lost) ||
        (collision->rescales && rp_rescale_cell(collision, all, before, groups, count)))
        return;
    for (int g = 0; g < count; g++)
        for (const int *member = groups[g]->members; member < groups[g]->members + groups[g]->count; member++)
            rp_set_vector(all[*member].u, rp_vector_of(before[*member]));
}
