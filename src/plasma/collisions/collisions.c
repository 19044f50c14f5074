/* collisions.c: Coulomb collisions. It decides which are due, and exchanges ghost particles: at an even shape
 * order a bin covers several cells, so a particle may collide in a cell of another rank. */
#include "config.h"
#include "plasma/injection/injection.h"

#include "rapidity/pic_sizes.h"

#include <stdlib.h>
#include <string.h>

static bool is_due(const rp_plasma *plasma, const rp_collision_config *config)
{
    return plasma->run->step % config->period == 0;
}

static bool collides_now(const rp_plasma *plasma, int species)
{
    const rp_collisions_config *all = rp_collisions_of(plasma->config);
    for (const rp_collision_config *each = all->items; each < all->items + all->count; each++)
        if (is_due(plasma, each) && (each->given.species[0] == species || each->given.species[1] == species))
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
    const rp_collision_config *own = &rp_collisions_of(config)->items[index];
    rp_collision collision = own->given;
    collision.op.coulomb.light_step = RP_LIGHT_SPEED * config->dt * own->period / collision.passes;
    for (int side = 0; side < 2; side++)
        collision.mass[side] = config->species[collision.species[side]].mass / RP_ELECTRON_MASS;
    collision.salt = salt_of(plasma, index);
    return collision;
}

static rp_collisions plan_collisions(const rp_plasma *plasma, rp_collision *items,
                                     rp_colliding_species *species)
{
    const rp_plasma_config *config = plasma->config;
    rp_collisions plan = {0,       config->species_count,           items,
                          species, 1.0 / plasma->units.cell_volume, .salt = salt_of(plasma, -1)};
    plan.ignores_levels = rp_collisions_of(config)->ignore_levels;
    for (int index = 0; index < rp_collisions_of(config)->count; index++) {
        if (!is_due(plasma, &rp_collisions_of(config)->items[index]))
            continue;
        const rp_collision collision = items[plan.count++] = collision_of(plasma, index);
        plan.needs_screening |= collision.op.coulomb.coulomb_log <= 0.0 && !collision.is_screened_by_all;
        plan.needs_screening_by_all |= collision.is_screened_by_all;
        plan.corrects |= collision.corrects;
    }
    for (int index = 0; index < config->species_count; index++) {
        const rp_species_config *kind = &config->species[index];
        species[index] = (rp_colliding_species){
            kind->mass / RP_ELECTRON_MASS, kind->charge / RP_ELEMENTARY_CHARGE,
            collides_now(plasma, index) || (plan.needs_screening_by_all && kind->charge != 0.0)};
    }
    return plan;
}

/* Moves the ghosts of other ranks' patches to `abroad`. */
static void set_apart(const rp_mesh *mesh, rp_particle_buffer *ghosts, rp_particle_buffer *abroad)
{
    int64_t kept = 0;
    abroad->count = 0;
    for (int64_t i = 0; i < ghosts->count; i++) {
        const bool stays = mesh->owner[rp_particle_at(ghosts, i)->patch] == mesh->rank;
        memmove(stays ? rp_particle_at(ghosts, kept++) : rp_buffer_extend(abroad, 1),
                rp_particle_at(ghosts, i), ghosts->size);
    }
    ghosts->count = kept;
}

static void send_ghosts(rp_plasma *plasma, rp_particle_buffer *ghosts)
{
    set_apart(plasma->level.mesh, ghosts, &plasma->level.departures);
    rp_migration_start(plasma->level.migration, &plasma->level.departures);
    rp_buffer_append(ghosts, rp_migration_finish(plasma->level.migration, &(bool){false}));
}

/* A ghost must find its way back. On the way out, its home rank travels in the upper bits of its species,
 * above those that a deck can need. On the way back, it is addressed to one of that rank's patches. */
static void collide_across_ranks(rp_plasma *plasma, const rp_collisions *plan, rp_particle_buffer *ghosts)
{
    const rp_mesh *mesh = plasma->level.mesh;
    enum { SPECIES_BITS = 10 };
    _Static_assert(RP_MAX_NAMES <= 1 << SPECIES_BITS, "a species fits below its home rank");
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

static void collide(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    rp_collision *items = rp_allocate(rp_collisions_of(config)->count, sizeof *items);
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

/* Colliding between the halves of the push keeps the plasma from heating. */
static void prepare_push(rp_plasma *plasma)
{
    const rp_collisions_config *all = rp_collisions_of(plasma->config);
    bool any = false;
    for (int species = 0; all->count > 0 && species < plasma->config->species_count; species++) {
        if (!collides_now(plasma, species))
            continue;
        any = true;
        if (all->split_the_push) {
            rp_push_momenta(plasma, species, RP_FIRST_HALF);
            plasma->pushes[species].is_separate = true;
            plasma->pushes[species].part = RP_SECOND_HALF;
        }
    }
    if (!any)
        return;
    rp_run_stage(plasma->run, "collisions");
    collide(plasma);
    rp_run_stage(plasma->run, "particles");
}

/* The CPU lists one tile at a time. At an even order it also copies the particles in the lower half of a
 * tile's first bins. A GPU lists all particles at once, with the moments of each species in each cell. */
static void memory(const rp_memory_inputs *run, rp_memory_tally *tally)
{
    const double bytes_per_listed = 130.0, bytes_per_cell = sizeof(rp_cell_group);
    const rp_plasma_config *config = run->config;
    if (rp_collisions_of(config)->count == 0)
        return;
    double particles = 0.0, in_tile = 0.0, kept_share = 1.0;
    for (int i = 0; run->estimate && i < run->loader->source_count; i++) {
        const rp_source_spec *source = run->loader->sources[i].config;
        particles += rp_local_particles(run, i);
        in_tile += rp_fills_cells(source) ? (double)rp_particles_per_cell(source) : 0.0;
    }
    for (int axis = 0; axis < config->grid.dims; axis++) {
        const double side = rp_cpu_tile_side(config->is_single, config->grid.dims, axis);
        in_tile *= side;
        kept_share *= 1.0 - rp_bin_shift(config->order) / side;
    }
    const double copied = (1.0 - kept_share) * particles * (2.0 * run->record + 16.0);
    const double cells = config->species_count * run->component / sizeof(double);
    rp_add_lasting(tally,
                   (rp_memory_need){bytes_per_listed * fmin(in_tile * run->threads, particles) + copied,
                                    bytes_per_listed * particles + bytes_per_cell * cells, 0.0});
}

const rp_plasma_module rp_collisions_module = {
    .keys = RP_KEY_TABLES(&rp_collision_keys),
    .config_size = sizeof(rp_collisions_config),
    .configure = {[RP_BEFORE_SCHEMES] = rp_read_collisions, [RP_AFTER_ALL] = rp_note_collision_differences},
    .memory = memory,
    .prepare_push = prepare_push};
