/* elastic.c: elastic scattering, split into soft and hard collisions.
 *
 * The cross section is Rutherford's with Moliere's screening, times Mott's factor and the form factor of an
 * exponential nucleus. The atom's electrons add to it up to the angle of the weakest knock-on. */
#include "tables.h"

enum { INTERVALS = 384 };

/* Intervals are geometric in u = turn + screening. Within each, collisions are uniform in 1 / u. */
typedef struct {
    double screening, edges[INTERVALS + 1], rates[INTERVALS];
    double turns[INTERVALS], sines[INTERVALS]; /* the turn at each interval's middle, and its square root */
    double tails[INTERVALS + 1];               /* the rate beyond each edge */
} distribution;

typedef struct {
    rp_particle_kind kind;
    double momentum, squared_speed;
    double electron_turn; /* of the weakest knock-on */
} projectile;

static projectile projectile_of(rp_particle_kind kind, double energy, double knock_on_cut)
{
    const double momentum = rp_momentum_of(kind, energy);
    if (kind < RP_PROTON) {
        const double loss = fmin(knock_on_cut, rp_largest_share(kind == RP_POSITRON) * energy);
        return (projectile){kind, momentum, rp_squared_speed(energy), rp_elastic_turn(energy, energy - loss)};
    }
    const double transfer = rp_momentum(fmin(knock_on_cut, rp_largest_knock_on(kind, energy)));
    return (projectile){kind, momentum, rp_squared_speed_of(kind, energy),
                        pow(0.5 * transfer / momentum, 2.0)};
}

static double screening_of(int charge, const projectile *particle)
{
    const double radius =
        0.88534 * RP_ELECTRON_RADIUS / (RP_FINE_STRUCTURE * RP_FINE_STRUCTURE * cbrt(charge));
    const double angle = 0.5 * RP_HBAR_C / (particle->momentum * radius),
                 coupling = RP_FINE_STRUCTURE * charge;
    return angle * angle * (1.13 + 3.76 * coupling * coupling / particle->squared_speed);
}

static void blend_mott_factors(const float (*table)[RP_MOTT_SINES], double speed,
                               double factors[RP_MOTT_SINES])
{
    const double up = fmax(speed - 0.1, 0.0) / 0.9 * (RP_MOTT_SPEEDS - 1);
    const int row = (int)rp_lesser(up, RP_MOTT_SPEEDS - 2);
    for (int column = 0; column < RP_MOTT_SINES; column++)
        factors[column] = rp_between(table[row][column], table[row + 1][column], up - row);
}

static void add_element(const rp_material *material, const struct rp_constituent *part,
                        const projectile *particle, distribution *all)
{
    const double momentum = particle->momentum, speed = sqrt(particle->squared_speed),
                 screening = screening_of(part->charge, particle);
    const bool is_positive = rp_charge_of(particle->kind) > 0.0;
    const double scale = rp_atom_density(material, part) * RP_PI * part->charge *
                         pow(RP_ELECTRON_RADIUS * RP_REST_ENERGY / (momentum * speed), 2.0);
    const double nuclear_size =
        pow(momentum * 1.27e-15 * pow(rp_element_of(part)->weight, 0.27) / RP_HBAR_C, 2.0) / 3.0;
    double mott[RP_MOTT_SINES];
    blend_mott_factors(rp_element_of(part)->mott[is_positive], speed, mott);
#pragma omp simd
    for (int i = 0; i < INTERVALS; i++) {
        const double low = all->edges[i] - all->screening, high = all->edges[i + 1] - all->screening;
        const double form = 1.0 / (1.0 + nuclear_size * all->turns[i]),
                     along = all->sines[i] * (RP_MOTT_SINES - 1);
        const int column = (int)rp_lesser(along, RP_MOTT_SINES - 2);
        const double nucleus = part->charge * rp_between(mott[column], mott[column + 1], along - column) *
                               form * form * form * form;
        const double electrons =
            rp_greater(rp_lesser((particle->electron_turn - low) / (high - low), 1.0), 0.0);
        all->rates[i] +=
            scale * (nucleus + electrons) * (high - low) / ((low + screening) * (high + screening));
    }
}

static void distribute(const rp_material *material, const projectile *particle, distribution *all)
{
    double sum = 0.0, weights = 0.0;
    RP_EACH_PART(part, material) {
        const double weight = rp_atom_density(material, part) * part->charge * part->charge;
        sum += weight * screening_of(part->charge, particle);
        weights += weight;
    }
    *all = (distribution){.screening = sum / weights, .edges = {sum / weights}};
    const double ratio = pow(1.0 + 1.0 / all->screening, 1.0 / INTERVALS);
    for (int i = 0; i < INTERVALS; i++)
        all->edges[i + 1] = all->edges[i] * ratio;
    for (int i = 0; i < INTERVALS; i++) {
        all->turns[i] = sqrt(all->edges[i] * all->edges[i + 1]) - all->screening;
        all->sines[i] = sqrt(all->turns[i]);
    }
    RP_EACH_PART(part, material)
        add_element(material, part, particle, all);
    for (int i = INTERVALS - 1; i >= 0; i--)
        all->tails[i] = all->tails[i + 1] + all->rates[i];
}

/* The u beyond which the collisions have this total rate. */
static double edge_of_tail(const distribution *all, double rate)
{
    if (rate >= all->tails[0])
        return all->edges[0];
    int i = 0;
    for (int count = INTERVALS; count > 1; count -= count / 2)
        i += (all->tails[i + count / 2] > rate) * (count / 2);
    return 1.0 / rp_between(1.0 / all->edges[i + 1], 1.0 / all->edges[i],
                            (rate - all->tails[i + 1]) / all->rates[i]);
}

/* The first two transport cross sections, per m, of the collisions between two values of u. */
static void integrate(const distribution *all, double from, double to, double moments[2])
{
    double first = 0.0, second = 0.0;
#pragma omp simd reduction(+ : first, second)
    for (int i = 0; i < INTERVALS; i++) {
        const double lower = all->edges[i], upper = all->edges[i + 1];
        const double low = rp_greater(lower, from), high = rp_lesser(upper, to);
        const double rate =
            all->rates[i] * rp_greater(high - low, 0.0) * lower * upper / ((upper - lower) * low * high);
        const double turn = sqrt(low * high) - all->screening;
        first += 2.0 * rate * turn;
        second += 6.0 * rate * turn * (1.0 - turn);
    }
    moments[0] = first;
    moments[1] = second;
}

/* The form factor makes the widest collisions rarer than 1 / u^2. So the table's last interval is cut short,
 * to give it the right mean. */
static double widest_edge(const distribution *all, double rate, double start)
{
    double moments[2], low = start, high = all->edges[INTERVALS];
    integrate(all, start, high, moments);
    for (int i = 0; i < 20 && high > 1.001 * low; i++) {
        const double middle = sqrt(low * high), mean = log(middle / start) / (1.0 / start - 1.0 / middle);
        if (mean < 0.5 * moments[0] / rate + all->screening)
            low = middle;
        else
            high = middle;
    }
    return high;
}

bool rp_tabulate_elastic(const rp_medium_spec *spec, rp_particle_kind kind, int row,
                         rp_charged_tables *tables)
{
    distribution all;
    const projectile particle = projectile_of(kind, rp_row_energy(row), spec->knock_on_cut);
    distribute(spec->material, &particle, &all);
    double whole[2], soft[2];
    integrate(&all, 0.0, INFINITY, whole);
    const double longest_hard_path = spec->has_short_steps ? 0.05 : 0.2; /* transport mean free paths */
    const double hard = fmin(all.tails[0], fmax(whole[0] / longest_hard_path, 1.0 / spec->step_cap));
    const double rarest = hard / ((RP_SHAPE_NODES - 1) * (RP_SHAPE_NODES - 1));
    integrate(&all, 0.0, edge_of_tail(&all, hard), soft);
    for (int node = 1; node < RP_SHAPE_NODES; node++)
        tables->turns[row][node] = (float)(1.0 / edge_of_tail(&all, rarest * node * node));
    tables->turns[row][0] = (float)(1.0 / widest_edge(&all, rarest, edge_of_tail(&all, rarest)));
    float *rates = tables->rates[row];
    rates[RP_ELASTIC_RATE] = (float)hard;
    rates[RP_SCREENING] = (float)all.screening;
    for (int i = 0; i < 2; i++) {
        rates[RP_SOFT_TRANSPORT + i] = (float)soft[i];
        rates[RP_TRANSPORT + i] = (float)whole[i];
    }
    return whole[0] * spec->step_cap < longest_hard_path;
}
