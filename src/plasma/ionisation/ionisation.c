/* ionisation.c: the rates of field ionisation, and the electrons that it sets free. */
#include "plasma/collisions/processes.h"
#include "plasma/health/health.h"
#include "plasma/injection/injection.h"

#include "rapidity/physics/pic/tunnelling.h"

#include <stdlib.h>
#include <string.h>

/* An electron's id is its ion's, with the level that it leaves behind above this many bits. */
enum { ID_BITS = 55 };

static const double energies[RP_HEAVIEST_ELEMENT * (RP_HEAVIEST_ELEMENT + 1) / 2] = {
#include "energies.inc"
};

/* Bisects below the rate's peak. */
static double least_field(const rp_tunnelling *level)
{
    double low = 1e-4 * level->barrier, high = level->barrier / fmax(-level->power, 1.0);
    for (int i = 0; i < 16; i++) {
        const double middle = sqrt(low * high);
        *(rp_log_of_tunnelling(level, middle) < log(0x1p-53) ? &low : &high) = middle;
    }
    return low;
}

/* As in WarpX, the unit of energy is hydrogen's, and every level has the l* of the first. The correction is
 * Zhang, Lan and Lu's for hydrogen (Phys. Rev. A 90, 043410, 2014). */
static rp_tunnelling tunnelling_of(const rp_plasma *plasma, const rp_ionisation_config *config, int level)
{
    const double *own = &energies[config->element * (config->element - 1) / 2], unit = plasma->units.field[0];
    const double frequency = pow(RP_FINE_STRUCTURE, 3.0) * RP_LIGHT_SPEED / RP_ELECTRON_RADIUS;
    const double atomic_field =
        RP_ELECTRON_MASS * RP_LIGHT_SPEED * RP_FINE_STRUCTURE * frequency / RP_ELEMENTARY_CHARGE;
    const double energy = own[level] / energies[0], n = (level + 1) / sqrt(energy),
                 l = sqrt(energies[0] / own[0]) - 1.0;
    const double field = 2.0 * pow(energy, 1.5) * atomic_field / unit;
    const double amplitude = pow(4.0, n) / (n * tgamma(n + l + 1.0) * tgamma(n - l));
    rp_tunnelling found = {.scale = log(plasma->config->dt * frequency * amplitude * 0.5 * energy) +
                                    (2.0 * n - 1.0) * log(field),
                           .power = 1.0 - 2.0 * n,
                           .barrier = field / 3.0};
    found.least_square = pow(least_field(&found), 2.0);
    if (config->corrects_rate) {
        const double suppression = 3.2125e10 / unit;
        found.a = 0.11714 / (suppression * suppression);
        found.b = -0.90933 / suppression;
        found.scale -= 0.06034;
    }
    return found;
}

/* Species after species, each with all its levels. */
rp_tunnelling *rp_tabulate_tunnelling(const rp_plasma *plasma)
{
    rp_tunnelling *levels = NULL;
    int64_t count = 0, capacity = 0;
    for (int species = 0; species < plasma->config->species_count; species++) {
        const rp_ionisation_config *config = &plasma->config->species[species].ionisation;
        for (int level = 0; config->element && level <= config->element; level++) {
            levels = rp_reserve(levels, &capacity, count + 1, sizeof *levels);
            levels[count++] = level < config->element ? tunnelling_of(plasma, config, level)
                                                      : (rp_tunnelling){.least_square = INFINITY};
        }
    }
    return levels;
}

/* It keeps its ion's place, weight and velocity, so the charge on the grid does not change. */
static void turn_into_electron(const rp_plasma *plasma, int product, rp_packed_particle *particle)
{
    double *attributes = rp_attributes_of(particle);
    uint64_t id = rp_id_at(&attributes[RP_ID]);
    id |= (uint64_t)attributes[plasma->species[particle->species].charge_attribute] << ID_BITS;
    rp_set_id(particle, id);
    particle->species = product;
    rp_set_own_attributes(plasma, &plasma->level.mesh->grid, plasma->run->time, particle);
}

void rp_ionise(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    if (!plasma->tunnelling)
        return;
    rp_run_stage(plasma->run, "ionisation");
    if (plasma->loader->next_id >> ID_BITS)
        rp_fail(&plasma->run->error, RP_FAILED,
                "ionisation needs particle ids below 2^%d, and there are more particles", ID_BITS);
    const rp_kick fields = {rp_gather_fields(plasma), plasma->run->time, 1.0, RP_NO_PUSH};
    rp_ionisation ionisation = {plasma->tunnelling, .seed = config->seed,
                                .draw = rp_stream_counter(RP_STREAM_IONISATION, plasma->run->step)};
    rp_particle_buffer *born = &plasma->level.arrivals;
    born->count = 0;
    for (int species = 0; species < config->species_count; species++) {
        const rp_ionisation_config *own = &config->species[species].ionisation;
        const int64_t first = born->count;
        if (!own->element)
            continue;
        ionisation.level_count = own->element + 1;
        plasma->kernels->ionise(plasma->level.pic, species, &fields, &ionisation, born);
        ionisation.levels += ionisation.level_count;
        for (int64_t i = first; i < born->count; i++)
            turn_into_electron(plasma, own->product, rp_particle_at(born, i));
    }
    plasma->injected += born->count;
    rp_book_arrivals(plasma, RP_BY_IONISATION, born);
    if (born->count > 0)
        plasma->kernels->insert(plasma->level.pic, born);
}
