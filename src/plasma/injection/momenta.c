/* momenta.c: drawing u = gamma v / c from a source's distribution. */
#include "sources.h"

/* Keeps the weights of draw_kinetic_energy finite. */
static const double hottest = 1e70;

void rp_mean_momentum(const rp_source *source, const double position[3], double u[3])
{
    for (int c = 0; c < 3; c++) {
        u[c] = rp_profile_at(source, RP_MEAN + c, position);
        rp_check_momentum(source, source->config->profiles[RP_MEAN + c].key, u[c], position);
    }
}

static void mean_in_lab(const rp_source *source, double time, const double position[3], double u[3])
{
    double light_time = RP_LIGHT_SPEED * time, in_lab[3] = {position[0], position[1], position[2]};
    rp_boost_pair(rp_back_to_lab(source->run_config->boost), &light_time, &in_lab[2]);
    rp_mean_momentum(source, in_lab, u);
}

void rp_drift_velocity(const rp_source *source, double time, const double position[3], double beta[3])
{
    double u[3];
    mean_in_lab(source, time, position, u);
    const double rest = rp_rest_energy_of(source);
    rp_boost_momentum(source->run_config->boost, rest, u);
    const double gamma = sqrt(rest * rest + rp_dot3(u, u));
    const bool drifts = source->run_config->species[source->species].pushed && isfinite(gamma);
    for (int c = 0; c < 3; c++)
        beta[c] = drifts ? u[c] / gamma : 0.0;
}

double rp_stretch_at(const rp_source *source, const double position[3])
{
    if (!rp_is_boosted(source->run_config) || !rp_drift_varies(source))
        return source->config->stretch;
    double u[3];
    mean_in_lab(source, 0.0, position, u);
    return rp_stretch_of(source->run_config->boost, rp_rest_energy_of(source), u);
}

/* gamma - 1 in a Maxwell-Juttner gas at rest. For x = (gamma - 1) / theta the density is proportional to
 * exp(-x) sqrt(x) (1 + theta x) sqrt(2 + theta x). With sqrt(2) + sqrt(theta x) for the last factor it
 * becomes a sum of gamma distributions of shapes 3/2, 2, 5/2 and 3, and at least 70% of the draws from that
 * are kept, at any temperature. */
static double draw_kinetic_energy(const rp_source *source, const rp_subject *subject, double theta)
{
    const double root = sqrt(theta), first = sqrt(0.5 * RP_PI);
    const double weights[4] = {first, root, 1.5 * first * theta, 2.0 * theta * root};
    for (uint64_t use = RP_DRAW_MOMENTUM + 1;; use += 2) {
        const rp_draws choice = rp_source_draw(source, subject, use);
        const rp_draws terms = rp_source_draw(source, subject, use + 1);
        double rest = choice.value[0] * (weights[0] + weights[1] + weights[2] + weights[3]);
        int half_shapes = 3;
        for (; half_shapes < 6 && rest >= weights[half_shapes - 3]; half_shapes++)
            rest -= weights[half_shapes - 3];
        double x = 0.0;
        for (int i = 0; i < half_shapes / 2; i++)
            x -= log(terms.value[i]);
        if (half_shapes % 2) { /* half the square of a normal number */
            const double cosine = cos(RP_PI * choice.value[1]);
            x -= log(terms.value[3]) * cosine * cosine;
        }
        const double energy = theta * x;
        if (choice.value[2] * (sqrt(2.0) + sqrt(energy)) <= sqrt(2.0 + energy))
            return energy;
    }
}

/* Draws u in the gas's own frame. */
static void draw_at_rest(const rp_source *source, const rp_subject *subject, double theta,
                         const rp_draws *draws, double own[3])
{
    if (theta < source->config->gaussian_below) {
        const rp_draws normal = rp_source_normal(source, subject, RP_DRAW_MOMENTUM + 1);
        for (int c = 0; c < 3; c++)
            own[c] = sqrt(theta) * normal.value[c];
        return;
    }
    const double energy = draw_kinetic_energy(source, subject, theta), size = sqrt(energy * (2.0 + energy));
    const double across = 2.0 * size * sqrt(draws->value[0] * (1.0 - draws->value[0]));
    own[0] = across * cos(2.0 * RP_PI * draws->value[1]);
    own[1] = across * sin(2.0 * RP_PI * draws->value[1]);
    own[2] = size * (2.0 * draws->value[0] - 1.0);
}

/* `u` is the mean on entry. A boost alone would give the particles of one time in the gas's frame; flipping
 * some of them first gives those of one time in the lab (Zenitani, Phys. Plasmas 22, 042116, 2015). */
static void draw_juttner(const rp_source *source, const rp_subject *subject, double theta, double u[3])
{
    const rp_draws draws = rp_source_draw(source, subject, RP_DRAW_MOMENTUM);
    double own[3];
    draw_at_rest(source, subject, theta, &draws, own);
    const double gamma = sqrt(1.0 + rp_dot3(own, own));
    const double mean_gamma = sqrt(1.0 + rp_dot3(u, u));
    const double sign = -rp_dot3(u, own) > draws.value[2] * mean_gamma * gamma ? -1.0 : 1.0;
    const double boost = gamma + sign * rp_dot3(u, own) / (1.0 + mean_gamma);
    for (int c = 0; c < 3; c++)
        u[c] = sign * own[c] + boost * u[c];
}

static double spread_at(const rp_source *source, int c, const double position[3])
{
    const double spread = rp_profile_at(source, RP_SPREAD + c, position);
    if (spread >= 0.0 && spread <= hottest)
        return spread;
    rp_refuse_value(source, source->config->profiles[RP_SPREAD + c].key, spread, position);
    return 0.0;
}

void rp_draw_momentum(const rp_source *source, const rp_subject *subject, const double position[3],
                      double u[3])
{
    const rp_source_spec *config = source->config;
    rp_mean_momentum(source, position, u);
    if (config->distribution == RP_COLD)
        return;
    if (config->distribution == RP_JUTTNER) {
        draw_juttner(source, subject, spread_at(source, 0, position), u);
        for (int c = 0; c < 3; c++)
            rp_check_momentum(source, config->profiles[RP_SPREAD].key, u[c], position);
        return;
    }
    const bool is_gaussian = config->distribution == RP_GAUSSIAN;
    const rp_draws draws =
        (is_gaussian ? rp_source_normal : rp_source_draw)(source, subject, RP_DRAW_MOMENTUM);
    for (int c = 0; c < 3; c++)
        u[c] += spread_at(source, c, position) * (is_gaussian ? draws.value[c] : draws.value[c] - 0.5);
}
