/* elastic.c: elastic scattering, split into soft and hard collisions.
 *
 * The cross section is Rutherford's with Moliere's screening, times Mott's factor and the form factor of an
 * exponential nucleus. The atom's electrons add to it up to the angle of the weakest knock-on. */
#include "tables.h"

enum { INTERVALS = 384 };

/* Intervals are geometric in u = turn + screening. Within each, collisions are uniform in 1 / u. */
typedef struct {
    double screening, edges[INTERVALS + 1], rates[INTERVALS];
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

static double mott_factor(const float (*table)[RP_MOTT_SINES], double speed, double turn)
{
    const double up = fmax(speed - 0.1, 0.0) / 0.9 * (RP_MOTT_SPEEDS - 1),
                 along = sqrt(turn) * (RP_MOTT_SINES - 1);
    const int row = (int)rp_lesser(up, RP_MOTT_SPEEDS - 2), column = (int)rp_lesser(along, RP_MOTT_SINES - 2);
    const float *low = table[row] + column, *high = table[row + 1] + column;
    return rp_between(rp_between(low[0], low[1], along - column),
                      rp_between(high[0], high[1], along - column), up - row);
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
    for (int i = 0; i < INTERVALS; i++) {
        const double low = all->edges[i] - all->screening, high = all->edges[i + 1] - all->screening;
        const double turn = sqrt(all->edges[i] * all->edges[i + 1]) - all->screening,
                     form = 1.0 / (1.0 + nuclear_size * turn);
        const double nucleus = part->charge *
                               mott_factor(rp_element_of(part)->mott[is_positive], speed, turn) * form *
                               form * form * form;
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
    RP_EACH_PART(part, material)
        add_element(material, part, particle, all);
}

/* The u beyond which the collisions have this rate. */
static double edge_of_tail(const distribution *all, double rate)
{
    for (int i = INTERVALS - 1; i >= 0; rate -= all->rates[i--])
        if (rate < all->rates[i])
            return 1.0 / rp_between(1.0 / all->edges[i + 1], 1.0 / all->edges[i], rate / all->rates[i]);
    return all->edges[0];
}

/* The inverse transport paths of the collisions between two values of u. */
static void integrate(const distribution *all, double from, double to, double moments[2])
{
    moments[0] = moments[1] = 0.0;
    for (int i = 0; i < INTERVALS; i++) {
        const double low = rp_greater(all->edges[i], from), high = rp_lesser(all->edges[i + 1], to);
        if (low >= high)
            continue;
        const double rate =
            all->rates[i] * (1.0 / low - 1.0 / high) / (1.0 / all->edges[i] - 1.0 / all->edges[i + 1]);
        const double turn = sqrt(low * high) - all->screening;
        moments[0] += 2.0 * rate * turn;
        moments[1] += 6.0 * rate * turn * (1.0 - turn);
    }
}

/* The form factor makes the widest collisions rarer than 1 / u^2. Their interval of the table is cut short,
 * so that it has the right mean. */
static double widest_edge(const distribution *all, double rate, double start)
{
    double moments[2], low = start, high = all->edges[INTERVALS];
    integrate(all, start, high, moments);
    for (int i = 0; i < 20 && high > 1.001 * low; i++) {
        const double middle = sqrt(low * high), mean = log(middle / start) / (1.0 / start - 1.0 / middle);
        *(mean < 0.5 * moments[0] / rate + all->screening ? &low : &high) = middle;
    }
    return high;
}

bool rp_tabulate_elastic(const rp_medium_spec *spec, rp_particle_kind kind, int row,
                         rp_charged_tables *tables)
{
    distribution all;
    const projectile particle = projectile_of(kind, rp_row_energy(row), spec->knock_on_cut);
    distribute(spec->material, &particle, &all);
    double total = 0.0, whole[2], soft[2];
    for (int i = 0; i < INTERVALS; i++)
        total += all.rates[i];
    integrate(&all, 0.0, INFINITY, whole);
    const double longest_hard_path = spec->has_short_steps ? 0.05 : 0.2; /* transport paths */
    const double hard = fmin(total, fmax(whole[0] / longest_hard_path, 1.0 / spec->step_cap));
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
