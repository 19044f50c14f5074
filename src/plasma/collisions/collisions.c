/* collisions.c: which collisions are due, and the loan of particles whose cells belong to another rank. */
#include "processes.h"

#include "rapidity/physics/pic/pairing.h"

#include <stdlib.h>
#include <string.h>

static bool is_due(const rp_plasma *plasma, const rp_collision_config *config)
{
    return plasma->run->step % config->period == 0;
}

bool rp_collides_now(const rp_plasma *plasma, int species)
{
    const rp_collisions_config *all = &plasma->config->collisions;
    for (const rp_collision_config *each = all->items; each < all->items + all->count; each++)
        if (is_due(plasma, each) && (each->species[0] == species || each->species[1] == species))
            return true;
    return false;
}

static uint64_t salt_of(const rp_plasma *plasma, int64_t use)
{
    const philox4x64_ctr_t counter = {
        {(uint64_t)use, rp_stream_counter(RP_STREAM_COLLISIONS, plasma->run->step)}};
    return philox4x64(counter, (philox4x64_key_t){{plasma->config->seed}}).v[0];
}

static rp_collision collision_of(const rp_plasma *plasma, int index)
{
    const rp_plasma_config *config = plasma->config;
    const rp_collision_config *own = &config->collisions.items[index];
    return (rp_collision){.species = {own->species[0], own->species[1]},
                          .mass = {config->species[own->species[0]].mass / RP_ELECTRON_MASS,
                                   config->species[own->species[1]].mass / RP_ELECTRON_MASS},
                          .passes = own->passes,
                          .light_step = RP_LIGHT_SPEED * config->dt * own->period / own->passes,
                          .coulomb_log = own->coulomb_log,
                          .is_nanbu = own->is_nanbu,
                          .is_screened_by_all = own->is_screened_by_all,
                          .corrects = own->corrects,
                          .rescales = own->rescales,
                          .sorts_by_weight = own->sorts_by_weight,
                          .energy_fraction = own->energy_fraction,
                          .weight_exponent = own->weight_exponent,
                          .salt = salt_of(plasma, index)};
}

static rp_collisions plan_collisions(const rp_plasma *plasma, rp_collision *items,
                                     rp_colliding_species *species)
{
    const rp_plasma_config *config = plasma->config;
    rp_collisions plan = {0,       config->species_count,           items,
                          species, 1.0 / plasma->units.cell_volume, .salt = salt_of(plasma, -1)};
    plan.ignores_levels = config->collisions.ignore_levels;
    for (int index = 0; index < config->collisions.count; index++) {
        if (!is_due(plasma, &config->collisions.items[index]))
            continue;
        const rp_collision collision = items[plan.count++] = collision_of(plasma, index);
        plan.needs_screening |= collision.coulomb_log <= 0.0 && !collision.is_screened_by_all;
        plan.needs_screening_by_all |= collision.is_screened_by_all;
        plan.corrects |= collision.corrects;
    }
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *kind = &config->species[index];
        species[index] = (rp_colliding_species){
            kind->mass / RP_ELECTRON_MASS, kind->charge / RP_ELEMENTARY_CHARGE,
            rp_collides_now(plasma, index) || (plan.needs_screening_by_all && kind->charge != 0.0)};
    }
    return plan;
}

static void move_record(const rp_particle_buffer *from, int64_t index, rp_packed_particle *to)
{
    memmove(to, rp_particle_at(from, index), from->size);
}

/* Moves the guests of other ranks' patches to `abroad`. */
static void set_apart(const rp_mesh *mesh, rp_particle_buffer *ghosts, rp_particle_buffer *abroad)
{
    int64_t kept = 0;
    abroad->count = 0;
    for (int64_t i = 0; i < ghosts->count; i++) {
        const bool stays = mesh->owner[rp_particle_at(ghosts, i)->patch] == mesh->rank;
        move_record(ghosts, i, stays ? rp_particle_at(ghosts, kept++) : rp_buffer_extend(abroad, 1));
    }
    ghosts->count = kept;
}

static void send_ghosts(rp_plasma *plasma, rp_particle_buffer *ghosts)
{
    set_apart(plasma->level.mesh, ghosts, &plasma->level.departures);
    rp_migration_start(plasma->level.migration, &plasma->level.departures);
    rp_buffer_append(ghosts, rp_migration_finish(plasma->level.migration, &(bool){false}));
}

/* A guest's address is one of its lender's patches on the way back. On the way out, that travels in the upper
 * bits of its species, above those that a deck can need. */
static void collide_across_ranks(rp_plasma *plasma, const rp_collisions *plan, rp_particle_buffer *ghosts)
{
    const rp_mesh *mesh = plasma->level.mesh;
    enum { SPECIES_BITS = 10 };
    _Static_assert(RP_MAX_NAMES <= 1 << SPECIES_BITS, "a species fits below its lender");
    for (int64_t i = 0; i < ghosts->count; i++)
        rp_particle_at(ghosts, i)->species |= mesh->rank << SPECIES_BITS;
    send_ghosts(plasma, ghosts);
    int *exporters = rp_allocate(ghosts->count, sizeof *exporters);
    for (int64_t i = 0; i < ghosts->count; i++) {
        exporters[i] = rp_particle_at(ghosts, i)->species >> SPECIES_BITS;
        rp_particle_at(ghosts, i)->species &= (1 << SPECIES_BITS) - 1;
    }
    plasma->kernels->collide(plasma->level.pic, plan, ghosts);
    int64_t *patch_of_rank = rp_allocate(plasma->run->comm->size, sizeof *patch_of_rank);
    for (int64_t patch = rp_patch_count(&mesh->grid) - 1; patch >= 0; patch--)
        patch_of_rank[mesh->owner[patch]] = patch;
    for (int64_t i = 0; i < ghosts->count; i++)
        rp_particle_at(ghosts, i)->patch = patch_of_rank[exporters[i]];
    send_ghosts(plasma, ghosts);
    free(patch_of_rank);
    free(exporters);
}

void rp_collide(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_collision *items = rp_allocate(config->collisions.count, sizeof *items);
    rp_colliding_species *species = rp_allocate(config->species_count, sizeof *species);
    const rp_collisions plan = plan_collisions(plasma, items, species);
    const bool has_ghosts = rp_bin_shift(config->order) > 0.0;
    rp_particle_buffer *ghosts = &plasma->level.arrivals;
    ghosts->count = 0;
    if (has_ghosts)
        plasma->kernels->export_ghosts(plasma->level.pic, &plan, ghosts);
    if (has_ghosts && plasma->run->comm->size > 1)
        collide_across_ranks(plasma, &plan, ghosts);
    else
        plasma->kernels->collide(plasma->level.pic, &plan, ghosts);
    if (ghosts->count > 0)
        plasma->kernels->import_ghosts(plasma->level.pic, ghosts);
    free(items);
    free(species);
}
