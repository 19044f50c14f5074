/* overlaps.c: whether solids overlap, or one holds another. Touching is allowed. */
#include "setup.h"

enum { SEARCH_STEPS = 36, RIM_POINTS = 720 };

void rp_bound_volume(const rp_volume *volume, double lo[3], double hi[3])
{
    for (int i = 0; i < 3; i++) {
        const double x = volume->axes[0][i], y = volume->axes[1][i], z = volume->axes[2][i],
                     *half = volume->half;
        const double across =
            volume->solid == RP_TUBE ? half[0] * hypot(x, y) : half[0] * fabs(x) + half[1] * fabs(y);
        const double reach = volume->solid == RP_SPHERE ? half[0] : across + half[2] * fabs(z);
        lo[i] = volume->centre[i] - reach;
        hi[i] = volume->centre[i] + reach;
    }
}

static double tolerance(const rp_volume *first, const rp_volume *second)
{
    double least = INFINITY;
    for (int i = 0; i < 3; i++)
        least = fmin(least, fmin(first->half[i], second->half[i]));
    return fmax(1e-6 * least, 5e-12);
}

static double outside(const rp_volume *volume, const double point[3])
{
    return rp_outside_by(volume, rp_local_point(volume, point));
}

typedef struct {
    const rp_volume *first, *second;
    double lo[3], hi[3], point[3];
} search;

/* The maximum of two convex functions is convex, and so is its minimum over some axes. Nested golden-section
 * searches therefore find the point that lies deepest in both solids. */
static double deepest_from(search *self, int axis) /* NOLINT(misc-no-recursion): three deep */
{
    if (axis == 3)
        return fmax(outside(self->first, self->point), outside(self->second, self->point));
    const double golden = 0.3819660112501051;
    double near = self->lo[axis], far = self->hi[axis], inner = rp_between(near, far, golden);
    self->point[axis] = inner;
    double best = deepest_from(self, axis + 1);
    for (int step = 0; step < SEARCH_STEPS; step++) {
        const double tried = rp_between(inner, far, golden);
        self->point[axis] = tried;
        const double value = deepest_from(self, axis + 1);
        if (value < best) {
            near = inner;
            inner = tried;
            best = value;
        } else {
            far = near;
            near = tried;
        }
    }
    return best;
}

bool rp_volumes_overlap(const rp_volume *first, const rp_volume *second)
{
    search self = {.first = first, .second = second};
    double lo[3], hi[3];
    rp_bound_volume(first, self.lo, self.hi);
    rp_bound_volume(second, lo, hi);
    for (int i = 0; i < 3; i++) {
        self.lo[i] = fmax(self.lo[i], lo[i]);
        self.hi[i] = fmin(self.hi[i], hi[i]);
        if (self.hi[i] - self.lo[i] < 2.0 * tolerance(first, second))
            return false;
    }
    return deepest_from(&self, 0) < -tolerance(first, second);
}

/* A convex solid holds another if it holds its corners or rims. */
bool rp_volume_contains(const rp_volume *parent, const rp_volume *child)
{
    if (child->solid == RP_SPHERE)
        return outside(parent, child->centre) + child->half[0] < tolerance(parent, child);
    const int around = child->solid == RP_TUBE ? RIM_POINTS : 4;
    for (int i = 0; i < 2 * around; i++) {
        const double angle = 2.0 * RP_PI * i / around + (child->solid == RP_TUBE ? 0.0 : 0.25 * RP_PI),
                     scale = child->solid == RP_TUBE ? 1.0 : M_SQRT2;
        const double local[3] = {scale * cos(angle) * child->half[0], scale * sin(angle) * child->half[1],
                                 (i < around ? -1.0 : 1.0) * child->half[2]};
        double point[3];
        for (int c = 0; c < 3; c++)
            point[c] = child->centre[c] + local[0] * child->axes[0][c] + local[1] * child->axes[1][c] +
                       local[2] * child->axes[2][c];
        if (outside(parent, point) >= tolerance(parent, child))
            return false;
    }
    return true;
}
