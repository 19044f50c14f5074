/* antennas.c: drives the particles of an antenna whose pulse is a formula. Its numbers are no vectors. */
#include "antennas.h"

#include "rapidity/physics/pic/antenna_op.h"

enum { LANES = RP_DOUBLE_LANES, TIME = 2 };

rp_formulas *rp_cpu_antenna_formula(const rp_antenna *antenna)
{
    if (antenna->kind != RP_PULSE_FUNCTION)
        return NULL;
    return rp_formulas_create(&antenna->function, 1, 1U << TIME, (double[]){[TIME] = antenna->time});
}

void rp_cpu_drive_by_formula(const rp_antenna *antenna, const rp_formulas *formula, const double *positions,
                             unsigned lanes, double *attributes)
{
    double across[2][LANES], fields[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const double position[3] = {positions[lane], positions[LANES + lane], positions[2 * LANES + lane]};
        RP_UNROLLED(axis, 2)
            across[axis][lane] = rp_across_antenna(antenna, axis, position);
    }
    rp_formulas_evaluate(formula, (const double *[]){across[0], across[1], NULL}, LANES,
                         (double *[]){fields});
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        double u[3];
        rp_momentum_for_field(antenna, fields[lane], attributes[RP_WEIGHT * LANES + lane], u);
        RP_UNROLLED(c, 3)
            attributes[(RP_MOMENTUM + c) * LANES + lane] = u[c];
    }
}
