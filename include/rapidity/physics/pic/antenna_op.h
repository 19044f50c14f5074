/* antenna_op.h: the motion of a laser antenna's particles. A sheet of opposite charges that move apart along
 * the polarisation carries the surface current -2 epsilon0 c E, and so radiates the field E to both sides. */
#pragma once
#include "rapidity/math/complex.h"
#include "rapidity/physics/pic/frames.h"
#include "rapidity/physics/pic/particle_ops.h"

/* The particles' speed, over c, where the field is the laser's e_max. */
#define RP_ANTENNA_SPEED 0.05

typedef enum { RP_PULSE_GAUSSIAN, RP_PULSE_FUNCTION, RP_PULSE_TABLE } rp_pulse_kind;

/* Re exp(constant + linear s + quadratic s^2 + radial (X^2 + Y^2)), where s = (X, Y) . chirp_axis. */
typedef struct {
    rp_complex constant, linear, quadratic, radial;
    double chirp_axis[2];
} rp_gaussian_pulse;

/* Points at first + i spacing, in m. */
typedef struct {
    int64_t count;
    double first, spacing;
} rp_table_axis;

/* Re(factor[0] envelope[0] + factor[1] envelope[1]): the slices of a complex envelope before and after the
 * present time, whose factors hold the interpolation and the carrier. A slice is [Y][X], or if it is
 * cylindrical [mode][radius] with the modes 1, cos(theta), sin(theta), cos(2 theta) and so on. */
typedef struct {
    const rp_complex *envelope[2];
    rp_complex factor[2];
    bool cylindrical;
    rp_table_axis axes[2]; /* the slice's fast and slow one */
    int64_t row_stride;
} rp_tabulated_pulse;

/* An antenna at one time. Its pointers are to device memory. */
typedef struct rp_antenna {
    double origin[3];       /* m, in (x, y, z) */
    double across[2][3];    /* the unit vectors of X and Y; zero if the grid lacks one */
    double polarisation[3]; /* a unit vector */
    double mobility;        /* speed over c, per V/m */
    double time;            /* s, in the lab */
    rp_boost boost;         /* along the normal */
    bool is_exact;          /* gamma counts the whole velocity, which it does not in WarpX */
    rp_pulse_kind kind;
    rp_gaussian_pulse gaussian;
    rp_expression function; /* of (X, Y, t) */
    rp_tabulated_pulse table;
} rp_antenna;

RP_HD double rp_gaussian_field(const rp_gaussian_pulse *pulse, double x, double y)
{
    /* Weaker fields have no effect, and would lead to subnormal numbers, which are slow. */
    const double least_exponent = -200.0;
    const double s = x * pulse->chirp_axis[0] + y * pulse->chirp_axis[1], r2 = x * x + y * y;
    const double exponent =
        pulse->constant.re + s * (pulse->linear.re + s * pulse->quadratic.re) + r2 * pulse->radial.re;
    const double phase =
        pulse->constant.im + s * (pulse->linear.im + s * pulse->quadratic.im) + r2 * pulse->radial.im;
    return exponent < least_exponent ? 0.0 : exp(exponent) * cos(phase);
}

/* Finds the point below a coordinate, and the share of the one above. Returns false outside the axis. */
RP_HD bool rp_table_locate(const rp_table_axis *axis, double coordinate, int64_t *point, double *share)
{
    const double place = (coordinate - axis->first) / axis->spacing;
    if (!(place >= 0.0 && place < (double)(axis->count - 1)))
        return false;
    *point = (int64_t)place;
    *share = place - (double)*point;
    return true;
}

/* The field between a point of a row and the next. */
RP_HD double rp_table_row(const rp_tabulated_pulse *pulse, int64_t row, int64_t point, double share)
{
    double field = 0.0;
    RP_UNROLLED(slice, 2) {
        const rp_complex *pair = pulse->envelope[slice] + row * pulse->row_stride + point;
        field += pulse->factor[slice].re * (pair[0].re + share * (pair[1].re - pair[0].re)) -
                 pulse->factor[slice].im * (pair[0].im + share * (pair[1].im - pair[0].im));
    }
    return field;
}

RP_HD double rp_cartesian_table_field(const rp_tabulated_pulse *pulse, double x, double y)
{
    int64_t point = 0, row = 0;
    double share = 0.0, row_share = 0.0;
    if (!rp_table_locate(&pulse->axes[0], x, &point, &share) ||
        !rp_table_locate(&pulse->axes[1], y, &row, &row_share))
        return 0.0;
    return (1.0 - row_share) * rp_table_row(pulse, row, point, share) +
           row_share * rp_table_row(pulse, row + 1, point, share);
}

RP_HD double rp_cylindrical_table_field(const rp_tabulated_pulse *pulse, double x, double y)
{
    const double radius = sqrt(x * x + y * y);
    int64_t point = 0;
    double share = 0.0;
    if (!rp_table_locate(&pulse->axes[0], radius, &point, &share))
        return 0.0;
    const rp_complex turn = {radius > 0.0 ? x / radius : 1.0, radius > 0.0 ? y / radius : 0.0};
    rp_complex harmonic = turn;
    double field = rp_table_row(pulse, 0, point, share);
    for (int64_t row = 1; row + 1 < pulse->axes[1].count; row += 2) {
        field += harmonic.re * rp_table_row(pulse, row, point, share) +
                 harmonic.im * rp_table_row(pulse, row + 1, point, share);
        harmonic = rp_times(harmonic, turn);
    }
    return field;
}

/* The coordinate X or Y of a position in (x, y, z). */
RP_HD double rp_across_antenna(const rp_antenna *antenna, int axis, const double position[3])
{
    double coordinate = 0.0;
    RP_UNROLLED(c, 3)
        coordinate += antenna->across[axis][c] * (position[c] - antenna->origin[c]);
    return coordinate;
}

/* The field to emit, in V/m, at a position in (x, y, z). */
RP_HD double rp_antenna_field(const rp_antenna *antenna, const double position[3])
{
    const double event[3] = {rp_across_antenna(antenna, 0, position), rp_across_antenna(antenna, 1, position),
                             antenna->time};
    if (antenna->kind == RP_PULSE_GAUSSIAN)
        return rp_gaussian_field(&antenna->gaussian, event[0], event[1]);
    if (antenna->kind == RP_PULSE_FUNCTION)
        return rp_evaluate(antenna->function, event);
    if (!antenna->table.envelope[0])
        return 0.0;
    return antenna->table.cylindrical ? rp_cylindrical_table_field(&antenna->table, event[0], event[1])
                                      : rp_cartesian_table_field(&antenna->table, event[0], event[1]);
}

/* The momentum u = gamma v / c of a particle, whose weight has the sign of its charge. At or past the speed
 * of light it is not finite, so that the step reports the particle as a fault. */
RP_HD void rp_momentum_for_field(const rp_antenna *antenna, double field, double weight, double u[3])
{
    const double dilation = antenna->boost.beta == 0.0 ? 1.0 : antenna->boost.gamma;
    const double speed = (weight > 0.0 ? -1.0 : 1.0) * (antenna->mobility / dilation) * field;
    const double in_lab = speed * dilation;
    const double counted = antenna->is_exact && fabs(in_lab) < 1.0 ? in_lab : speed;
    const double gamma = dilation / sqrt(1.0 - counted * counted);
    RP_UNROLLED(c, 3)
        u[c] = gamma * (speed * antenna->polarisation[c] - (c == 2 ? antenna->boost.beta : 0.0));
}

RP_HD void rp_drive_antenna(const rp_antenna *antenna, rp_op_particle *particle)
{
    rp_momentum_for_field(antenna, rp_antenna_field(antenna, particle->position), particle->weight,
                          particle->u);
}
