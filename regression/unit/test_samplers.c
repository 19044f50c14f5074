/* test_samplers.c: each sampler of the transport mode against its analytic distribution, in lead. */
#include "rapidity/physics/transport/actions.h"
#include "transport/tables/tables.h"
#include "unit.h"

#include <stdlib.h>

enum { SAMPLES = 200000, NODES = 20000, LEAD = 82 };

static const double mass = RP_REST_ENERGY, cut = 0.002;

/* What comes of a particle that flies along z. The first is the old one, or else the positron. */
typedef struct {
    rp_track first, second;
    int count;
} outcome;

static const rp_world *lead(void)
{
    static const rp_material material = {"Pb", 11350.0, 823e-6, 1, {{LEAD, 1.0}}};
    static const rp_volume volume = {.solid = RP_WORLD, .mover = RP_MOVE};
    static rp_medium medium;
    static int64_t bin;
    static rp_world world = {&volume, &medium, .bins = &bin};
    if (medium.density == 0.0) {
        rp_tabulate_medium(&(rp_medium_spec){&material, cut, cut, 1.0, .knock_on_cut = 2.0 * cut}, &medium);
        medium.atoms.lpm_energy = (float)RP_FAR;
        world.seed = rp_test_seed();
    }
    return &world;
}

static outcome interact(rp_action action, rp_particle_kind kind, double energy, int number)
{
    rp_track track = {
        .direction = {0, 0, 1}, .energy = energy, .id = (uint64_t)number, .kind = (uint8_t)kind};
    rp_track waiting = track;
    int64_t count = 0;
    /* Products stay as they are made if nothing stops them. */
    static rp_medium medium;
    rp_world world = *lead();
    if (medium.density == 0.0) {
        medium = *world.media;
        medium.electron_cut = 0.0;
    }
    world.media = &medium;
    /* An action whose draw is rejected comes again. */
    while (rp_act(&world, action, &track, &(rp_outlets){&waiting, .waiting_count = &count}) == action)
        continue;
    return track.id == (uint64_t)number ? (outcome){track, waiting, 1 + (int)count}
                                        : (outcome){waiting, track, 2};
}

static double turn_of(const rp_track *track)
{
    const double *d = track->direction;
    return 0.25 * (d[0] * d[0] + d[1] * d[1] + (1.0 - d[2]) * (1.0 - d[2]));
}

static void assert_conserves(outcome result, rp_particle_kind kind, double energy, double energy_after)
{
    const rp_track *both[] = {&result.first, &result.second};
    double sum[3] = {0.0, 0.0, -(kind == RP_PHOTON ? energy : rp_momentum(energy))};
    for (int n = 0; n < 2; n++)
        for (int i = 0; i < 3; i++)
            sum[i] += both[n]->direction[i] *
                      (both[n]->kind == RP_PHOTON ? both[n]->energy : rp_momentum(both[n]->energy));
    /* The azimuths are opposite to 1e-3. */
    if (hypot(sum[0], sum[1]) > 1e-3 * (energy + mass) || fabs(sum[2]) > 1e-9 * (energy + mass) ||
        fabs(result.first.energy + result.second.energy - energy_after) > 1e-14 * energy_after)
        CU_FAIL_FATAL("energy or momentum is lost");
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef struct {
    double (*density)(double x, double energy); /* in any unit */
    double energy, lo, hi;
    double allowance; /* for what the formula leaves out */
} law;

static double samples[SAMPLES];

/* Kolmogorov's test. A right sampler exceeds 3 / sqrt(SAMPLES) with a chance of 2 exp(-18) = 3e-8. Nodes are
 * geometric if the range is positive. */
static void assert_samples_obey(law expected)
{
    static double edges[NODES + 1], sums[NODES + 1];
    for (int i = 0; i <= NODES; i++) {
        const double along = (double)i / NODES;
        edges[i] = expected.lo > 0.0 ? expected.lo * pow(expected.hi / expected.lo, along)
                                     : rp_between(expected.lo, expected.hi, along);
        if (i > 0)
            sums[i] = sums[i - 1] + (edges[i] - edges[i - 1]) *
                                        expected.density(0.5 * (edges[i] + edges[i - 1]), expected.energy);
    }
    qsort(samples, SAMPLES, sizeof *samples, ascending);
    double distance = 0.0;
    for (int i = 0, below = 0; i <= NODES; i++) {
        while (below < SAMPLES && samples[below] <= edges[i])
            below++;
        distance = fmax(distance, fabs((double)below / SAMPLES - sums[i] / sums[NODES]));
    }
    const double limit = 3.0 / sqrt(SAMPLES) + expected.allowance;
    if (distance > limit)
        fprintf(stderr, "\nAt %g MeV the distance is %g, and the limit %g.\n", expected.energy, distance,
                limit);
    CU_ASSERT(distance <= limit);
}

static double uniform(double x, double energy)
{
    return 1.0 + 0.0 * x * energy;
}

static double klein_nishina(double turn, double energy)
{
    const double kept = 1.0 / (1.0 + 2.0 * turn * energy / mass);
    return kept * kept * (kept + 1.0 / kept - 4.0 * turn * (1.0 - turn));
}

static void test_compton_follows_klein_and_nishina(void)
{
    const double energies[] = {0.05, 1.0, 30.0};
    for (const double *energy = energies; energy < energies + RP_LENGTH(energies); energy++) {
        for (int n = 0; n < SAMPLES; n++) {
            const outcome result = interact(RP_COMPTON, RP_PHOTON, *energy, n);
            assert_conserves(result, RP_PHOTON, *energy, *energy);
            samples[n] = turn_of(&result.first);
        }
        assert_samples_obey((law){klein_nishina, *energy, 0.0, 1.0, 0.0});
    }
}

static void test_azimuths_are_uniform(void)
{
    for (int n = 0; n < SAMPLES; n++) {
        const outcome result = interact(RP_COMPTON, RP_PHOTON, 1.0, n);
        samples[n] = atan2(result.first.direction[1], result.first.direction[0]);
    }
    assert_samples_obey((law){uniform, 1.0, -RP_PI, RP_PI, 0.0});
}

/* Both as in Messel and Crawford, Electron-Photon Shower Distribution Function (1970). */
static double moller(double e, double energy)
{
    const double gamma = 1.0 + energy / mass, c = (2.0 * gamma - 1.0) / (gamma * gamma);
    return pow(1.0 - 1.0 / gamma, 2.0) + (1.0 / e - c) / e + (1.0 / (1.0 - e) - c) / (1.0 - e);
}

static double bhabha(double e, double energy)
{
    const double y = 1.0 / (2.0 + energy / mass), z = 1.0 - 2.0 * y, b4 = z * z * z;
    return 1.0 / (rp_squared_speed(energy) * e * e) - (2.0 - y * y) / e + z * (3.0 + y * y) -
           (b4 + z * z) * e + b4 * e * e;
}

static void test_knock_ons_follow_moller_and_bhabha(void)
{
    const double energies[] = {0.02, 0.3, 20.0};
    for (rp_particle_kind kind = RP_ELECTRON; kind <= RP_POSITRON; kind++)
        for (const double *energy = energies; energy < energies + RP_LENGTH(energies); energy++) {
            for (int n = 0; n < SAMPLES; n++) {
                const outcome result = interact(RP_IONISE, kind, *energy, n);
                assert_conserves(result, kind, *energy, *energy);
                samples[n] = result.second.energy / *energy;
            }
            assert_samples_obey((law){kind == RP_ELECTRON ? moller : bhabha, *energy, 2.0 * cut / *energy,
                                      kind == RP_ELECTRON ? 0.5 : 1.0, 0.0});
        }
}

/* Of either photon. */
static double heitler(double e, double energy)
{
    const double gamma = 1.0 + energy / mass, sum = gamma * gamma + 4.0 * gamma + 1.0;
    return -2.0 * pow(gamma + 1.0, 2.0) + sum / (e * (1.0 - e)) - 1.0 / (e * e) - 1.0 / pow(1.0 - e, 2.0);
}

static void test_annihilation_follows_heitler(void)
{
    const double energies[] = {0.0, 0.2, 10.0};
    for (const double *energy = energies; energy < energies + RP_LENGTH(energies); energy++) {
        const double total = *energy + 2.0 * mass, least = mass / (total + rp_momentum(*energy));
        for (int n = 0; n < SAMPLES; n++) {
            const outcome result = interact(RP_ANNIHILATE, RP_POSITRON, *energy, n);
            assert_conserves(result, RP_POSITRON, *energy, total);
            samples[n] = *energy > 0.0 ? (n % 2 ? result.first : result.second).energy / total
                                       : turn_of(&result.first);
        }
        assert_samples_obey(*energy > 0.0 ? (law){heitler, *energy, least, 1.0 - least, 0.0}
                                          : (law){uniform, 0.0, 0.0, 1.0, 0.0});
    }
}

/* With complete screening, and Ter-Mikaelian's factor for a plasma energy of 61 eV. */
static double bethe_heitler(double y, double energy)
{
    const double knee = 61.07e-6 * (1.0 / mass + 1.0 / energy);
    return (4.0 / 3.0 * (1.0 - y) + y * y + (1.0 - y) / (9.0 * 3.414)) * y / (y * y + knee * knee);
}

static double dipole(double turn, double energy)
{
    const double speed = sqrt(rp_squared_speed(energy)), cosine = 1.0 - 2.0 * turn,
                 away = 1.0 - speed * cosine;
    return (1.0 + pow((cosine - speed) / away, 2.0)) / (away * away);
}

static void test_bremsstrahlung_follows_bethe_and_heitler(void)
{
    for (int n = 0; n < SAMPLES; n++)
        samples[n] = interact(RP_RADIATE, RP_ELECTRON, 1e4, n).second.energy / 1e4;
    assert_samples_obey((law){bethe_heitler, 1e4, cut / 1e4, 1.0, 0.002});
    for (int n = 0; n < SAMPLES; n++) {
        const outcome result = interact(RP_RADIATE, RP_ELECTRON, 1.0, n);
        samples[n] = turn_of(&result.second);
    }
    assert_samples_obey((law){dipole, 1.0, 0.0, 1.0, 0.0});
}

static double screened_pairs(double x, double energy)
{
    return uniform(x, energy) - (4.0 / 3.0 + 1.0 / (9.0 * 3.414)) * x * (1.0 - x);
}

static double boosted_sphere(double turn, double energy)
{
    return pow(1.0 - sqrt(rp_squared_speed(energy)) * (1.0 - 2.0 * turn), -2.0);
}

static void test_pairs_follow_bethe_and_heitler(void)
{
    for (int n = 0; n < SAMPLES; n++) {
        const outcome result = interact(RP_CONVERT, RP_PHOTON, 5e4, n);
        CU_ASSERT_FATAL(result.first.kind == RP_POSITRON && result.second.kind == RP_ELECTRON);
        CU_ASSERT_FATAL(fabs(result.first.energy + result.second.energy + 2.0 * mass - 5e4) < 1e-10);
        samples[n] = result.first.energy / 5e4;
    }
    assert_samples_obey((law){screened_pairs, 5e4, 0.0, 1.0, 0.002});
    for (int n = 0; n < SAMPLES; n++)
        samples[n] = rp_aberrated((n + 0.5) / SAMPLES, 2.0);
    assert_samples_obey((law){boosted_sphere, 2.0, 0.0, 1.0, 0.0});
}

static double sauter(double turn, double energy)
{
    return turn * (1.0 - turn) * pow(boosted_sphere(turn, energy), 2.0);
}

static void test_photoelectrons_follow_sauter(void)
{
    for (int n = 0; n < SAMPLES; n++) {
        const outcome result = interact(RP_ABSORB, RP_PHOTON, 0.2, n);
        samples[n] = turn_of(&result.first);
    }
    assert_samples_obey((law){sauter, 0.2, 0.0, 1.0, 0.0});
}

/* The form factor is tabulated at 12 values to a decade of sin(theta / 2) / lambda, from 0.01 / angstrom. */
static double coherent(double turn, double energy)
{
    const float *factors = rp_atoms.elements[LEAD - 1].form_factor;
    const double nodes = fmax(12.0 * (log10(sqrt(turn) * energy / 0.012398420) + 2.0), 0.0);
    const double factor =
        factors[(int)nodes] * pow((double)factors[(int)nodes + 1] / factors[(int)nodes], fmod(nodes, 1.0));
    return (1.0 + pow(1.0 - 2.0 * turn, 2.0)) * factor * factor;
}

static void test_rayleigh_follows_thomson_and_the_form_factor(void)
{
    for (int n = 0; n < SAMPLES; n++) {
        const outcome result = interact(RP_RAYLEIGH, RP_PHOTON, 0.03, n);
        samples[n] = turn_of(&result.first);
    }
    assert_samples_obey((law){coherent, 0.03, 0.0, 1.0, 0.005});
}

/* At angles this small Mott's factor is 1. The nucleus has an rms radius of 5.36 fm. */
static double screened_rutherford(double turn, double energy)
{
    const double size = pow(rp_momentum(energy) * 5.36e-15 / RP_HBAR_C, 2.0) / 3.0;
    const double screening =
        pow(RP_FINE_STRUCTURE * cbrt(LEAD) * mass / (2.0 * 0.88534 * rp_momentum(energy)), 2.0) *
        (1.13 + 3.76 * pow(RP_FINE_STRUCTURE * LEAD, 2.0));
    return pow(turn + screening, -2.0) * pow(1.0 + size * turn, -4.0);
}

static void test_hard_collisions_follow_rutherford(void)
{
    double least = 1.0;
    for (int n = 0; n < SAMPLES; n++) {
        const outcome result = interact(RP_COLLIDE, RP_ELECTRON, 4096.0, n);
        samples[n] = turn_of(&result.first);
        least = fmin(least, samples[n]);
    }
    assert_samples_obey((law){screened_rutherford, 4096.0, least, 1.0, 0.005});
}

static void test_free_paths_are_exponential(void)
{
    for (int n = 0; n < SAMPLES; n++) {
        const double xi = exp(-23.0 * pow((n + 0.5) / SAMPLES, 1.7));
        CU_ASSERT_FATAL(fabs(rp_free_paths(xi) / -log(xi) - 1.0) < 1e-7);
    }
}

static void test_a_hinge_has_lewiss_moments(void)
{
    const double paths[][2] = {{1e-6, 2.9e-6}, {0.1, 0.27}, {0.5, 1.2}};
    for (int i = 0; i < RP_LENGTH(paths); i++) {
        double first = 0.0, second = 0.0;
        for (int n = 0; n < SAMPLES; n++) {
            const double turn = rp_soft_turn(paths[i][0], paths[i][1], (n + 0.5) / SAMPLES);
            first += 2.0 * turn / SAMPLES;
            second += 6.0 * turn * (1.0 - turn) / SAMPLES;
        }
        const double tolerance = i == 0 ? 0.11 : 1e-3; /* the rarest part then lies between the xi */
        CU_ASSERT_DOUBLE_EQUAL(first / -expm1(-paths[i][0]), 1.0, tolerance);
        CU_ASSERT_DOUBLE_EQUAL(second / -expm1(-paths[i][1]), 1.0, tolerance);
    }
}

static void test_a_soft_loss_has_its_mean_and_variance(void)
{
    const double variances[] = {0.01, 1.3, 30.0};
    for (int i = 0; i < RP_LENGTH(variances); i++) {
        double mean = 0.0, square = 0.0;
        for (int n = 0; n < SAMPLES; n++) {
            const double loss = 2.0 * rp_loss_factor(2.0, variances[i], (n + 0.5) / SAMPLES);
            CU_ASSERT_FATAL(loss >= 0.0);
            mean += loss / SAMPLES;
            square += loss * loss / SAMPLES;
        }
        CU_ASSERT_DOUBLE_EQUAL(mean, 2.0, 1e-6);
        CU_ASSERT_DOUBLE_EQUAL(square - 4.0, variances[i], 1e-5);
    }
}

const rp_test rp_tests[] = {
    RP_TEST(test_compton_follows_klein_and_nishina),
    RP_TEST(test_azimuths_are_uniform),
    RP_TEST(test_knock_ons_follow_moller_and_bhabha),
    RP_TEST(test_annihilation_follows_heitler),
    RP_TEST(test_bremsstrahlung_follows_bethe_and_heitler),
    RP_TEST(test_pairs_follow_bethe_and_heitler),
    RP_TEST(test_photoelectrons_follow_sauter),
    RP_TEST(test_rayleigh_follows_thomson_and_the_form_factor),
    RP_TEST(test_hard_collisions_follow_rutherford),
    RP_TEST(test_free_paths_are_exponential),
    RP_TEST(test_a_hinge_has_lewiss_moments),
    RP_TEST(test_a_soft_loss_has_its_mean_and_variance),
    {0},
};
