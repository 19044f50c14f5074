/* momenta.c: drawing u = gamma v / c from a source's distribution. */
#include "sources.h"

/* Keeps the weights of half_shapes_of finite. */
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

/* For x = (gamma - 1) / theta, the density of a Maxwell-Juttner gas at rest is proportional to
 * exp(-x) sqrt(x) (1 + theta x) sqrt(2 + theta x). With sqrt(2) + sqrt(theta x) for the last factor it
 * becomes a sum of gamma distributions of shapes 3/2, 2, 5/2 and 3. This picks one, and doubles its shape. */
static int half_shapes_of(double theta, double variate)
{
    const double root = sqrt(theta), first = sqrt(0.5 * RP_PI);
    const double weights[4] = {first, root, 1.5 * first * theta, 2.0 * theta * root};
    const double pick = variate * (weights[0] + weights[1] + weights[2] + weights[3]);
    return 3 + (pick >= weights[0]) + (pick >= weights[0] + weights[1]) +
           (pick >= weights[0] + weights[1] + weights[2]);
}

/* The particles of a batch that still lack their energy. */
typedef struct {
    int count;
    int numbers[RP_SOURCE_BATCH];
    rp_subject subjects[RP_SOURCE_BATCH];
} waiting_list;

/* Draws gamma - 1 from that sum. At least 70% of the draws are kept, at any temperature. */
static void try_energies(const rp_source *source, uint64_t use, const double *thetas, waiting_list *waiting,
                         double *energies)
{
    const int count = waiting->count;
    rp_batch_column choice[4], terms[4], whole, odd, cosines, sines;
    rp_draw_uniform(source, waiting->subjects, count, use, choice);
    rp_draw_uniform(source, waiting->subjects, count, use + 1, terms);
    for (int i = 0; i < count; i++) {
        const int half_shapes = half_shapes_of(thetas[waiting->numbers[i]], choice[0][i]);
        whole[i] =
            terms[0][i] * (half_shapes >= 4 ? terms[1][i] : 1.0) * (half_shapes == 6 ? terms[2][i] : 1.0);
        odd[i] = half_shapes % 2 ? terms[3][i] : 1.0; /* gives half the square of a normal number */
        choice[1][i] *= 0.5;
    }
    rp_take_logarithms(count, whole);
    rp_take_logarithms(count, odd);
    rp_find_phasors(count, choice[1], cosines, sines);
    waiting->count = 0;
    for (int i = 0; i < count; i++) {
        const int n = waiting->numbers[i];
        const double energy = energies[n] = -thetas[n] * (whole[i] + odd[i] * cosines[i] * cosines[i]);
        waiting->numbers[waiting->count] = n;
        waiting->subjects[waiting->count] = waiting->subjects[i];
        waiting->count += choice[2][i] * (sqrt(2.0) + sqrt(energy)) > sqrt(2.0 + energy);
    }
}

/* Draws u in the gas's own frame. The first two columns of `draws` give its direction. */
static void draw_at_rest(const rp_source *source, const rp_source_batch *batch, const double *thetas,
                         rp_batch_column draws[4], rp_batch_column own[4])
{
    const double gaussian_below = source->config->gaussian_below;
    waiting_list waiting = {0};
    for (int n = 0; n < batch->count; n++) {
        waiting.numbers[waiting.count] = n;
        waiting.subjects[waiting.count] = batch->subjects[n];
        waiting.count += !(thetas[n] < gaussian_below);
    }
    if (waiting.count < batch->count)
        rp_draw_normal(source, batch->subjects, batch->count, RP_DRAW_MOMENTUM + 1, own);
    rp_batch_column energies = {0}, cosines, sines;
    rp_find_phasors(waiting.count > 0 ? batch->count : 0, draws[1], cosines, sines);
    for (uint64_t use = RP_DRAW_MOMENTUM + 1; waiting.count > 0; use += 2)
        try_energies(source, use, thetas, &waiting, energies);
    for (int n = 0; n < batch->count; n++) {
        if (thetas[n] < gaussian_below) {
            for (int c = 0; c < 3; c++)
                own[c][n] *= sqrt(thetas[n]);
            continue;
        }
        const double size = sqrt(energies[n] * (2.0 + energies[n]));
        const double across = 2.0 * size * sqrt(draws[0][n] * (1.0 - draws[0][n]));
        own[0][n] = across * cosines[n];
        own[1][n] = across * sines[n];
        own[2][n] = size * (2.0 * draws[0][n] - 1.0);
    }
}

/* A boost alone would give the particles of one time in the gas's frame; flipping some of them first gives
 * those of one time in the lab (Zenitani, Phys. Plasmas 22, 042116, 2015). */
static void draw_juttner(const rp_source *source, const rp_source_batch *batch, rp_batch_column means[3],
                         const double *thetas, rp_batch_column u[3])
{
    rp_batch_column draws[4], at_rest[4] = {{0}};
    rp_draw_uniform(source, batch->subjects, batch->count, RP_DRAW_MOMENTUM, draws);
    draw_at_rest(source, batch, thetas, draws, at_rest);
    for (int n = 0; n < batch->count; n++) {
        const double own[3] = {at_rest[0][n], at_rest[1][n], at_rest[2][n]},
                     mean[3] = {means[0][n], means[1][n], means[2][n]};
        const double gamma = sqrt(1.0 + rp_dot3(own, own));
        const double mean_gamma = sqrt(1.0 + rp_dot3(mean, mean));
        const double sign = -rp_dot3(mean, own) > draws[2][n] * mean_gamma * gamma ? -1.0 : 1.0;
        const double boost = gamma + sign * rp_dot3(mean, own) / (1.0 + mean_gamma);
        for (int c = 0; c < 3; c++)
            u[c][n] = sign * own[c] + boost * mean[c];
    }
}

/* Refuses values of a profile that are not within least <= value <= most, and puts 0 in their place. */
static void check_range(const rp_source *source, int which, const rp_source_batch *batch, double least,
                        double most, rp_batch_column values)
{
    int valid = 0;
    for (int n = 0; n < batch->count; n++)
        valid += (values[n] >= least) & (values[n] <= most);
    for (int n = 0; valid < batch->count && n < batch->count; n++) {
        if (values[n] >= least && values[n] <= most)
            continue;
        double position[3];
        rp_position_in_batch(batch, n, position);
        rp_refuse_value(source, source->config->profiles[which].key, values[n], position);
        values[n] = 0.0;
    }
}

void rp_draw_momenta(const rp_source *source, const rp_source_batch *batch, rp_batch_column u[3])
{
    const rp_distribution distribution = source->config->distribution;
    rp_batch_column means[6], *spreads = means + 3, draws[4];
    rp_find_momentum_profiles(source, batch, means);
    for (int c = 0; c < 3; c++)
        check_range(source, RP_MEAN + c, batch, -RP_LARGEST_MOMENTUM, RP_LARGEST_MOMENTUM, means[c]);
    if (distribution == RP_COLD) {
        for (int c = 0; c < 3; c++)
            memcpy(u[c], means[c], (size_t)batch->count * sizeof(double));
        return;
    }
    for (int c = 0; c < (distribution == RP_JUTTNER ? 1 : 3); c++)
        check_range(source, RP_SPREAD + c, batch, 0.0, hottest, spreads[c]);
    if (distribution == RP_JUTTNER) {
        draw_juttner(source, batch, means, spreads[0], u);
        for (int c = 0; c < 3; c++)
            check_range(source, RP_SPREAD, batch, -RP_LARGEST_MOMENTUM, RP_LARGEST_MOMENTUM, u[c]);
        return;
    }
    const double centre = distribution == RP_GAUSSIAN ? 0.0 : 0.5;
    (distribution == RP_GAUSSIAN ? rp_draw_normal : rp_draw_uniform)(source, batch->subjects, batch->count,
                                                                     RP_DRAW_MOMENTUM, draws);
    for (int c = 0; c < 3; c++)
        for (int n = 0; n < batch->count; n++)
            u[c][n] = means[c][n] + spreads[c][n] * (draws[c][n] - centre);
}
