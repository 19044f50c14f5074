/* antennas.h: RP_OP_DRIVE_ANTENNA for a pulse that is a formula, which is evaluated for a whole block. */
#pragma once
#include "rapidity/math/formulas.h"
#include "rapidity/math/lanes.h"

struct rp_antenna;

/* The formula at the antenna's time, or NULL if its pulse is of another kind. */
rp_formulas *rp_cpu_antenna_formula(const struct rp_antenna *antenna);

/* Sets the momenta in the given lanes of a block. Entry n of a lane is at [n * RP_DOUBLE_LANES + lane], both
 * in the positions (x, y, z) and in the attributes. */
void rp_cpu_drive_by_formula(const struct rp_antenna *antenna, const rp_formulas *formula,
                             const double *positions, unsigned lanes, double *attributes);
