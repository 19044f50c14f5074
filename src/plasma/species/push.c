/* push.c: the gather, push, move and deposit of one step.
 *
 * One fused kernel does all four for all species. A species leaves that kernel, in part or wholly, where
 * something must happen within its push, or between the push and the move; see rp_species_push. */
#include "plasma/module.h"

#include "rapidity/physics/pic/deposit_op.h"
#include "rapidity/physics/pic/reductions.h"
#include "rapidity/physics/pic/rounding.h"

static void report_fault(const rp_plasma *plasma, const rp_fault *fault)
{
    const double cells[3] = {(double)fault->bin[0], (double)fault->bin[1], (double)fault->bin[2]};
    double position[3];
    rp_grid_position(&plasma->level.mesh->grid, cells, position);
    const rp_species_config *species = &plasma->config->species[fault->species];
    if (species->report_fault) {
        species->report_fault(plasma, fault->species, position);
        return;
    }
    rp_fail(
        &plasma->run->error, RP_FAILED,
        "step %lld: the momentum of a particle of '%s' near (x, y, z) = (%g, %g, %g) m is infinite or not a "
        "number. Check the prescribed fields there, and that the step resolves the plasma frequency.",
        (long long)plasma->run->step + 1, species->name, position[0], position[1], position[2]);
}

/* Deposits the charge before the move or, if it looks `ahead`, where the fused kernel will take the
 * particles. Looking ahead gives each patch the charge of just those particles whose current it gets. */
static void deposit_charges(const rp_plasma *plasma, bool ahead)
{
    RP_SCOPED double *scales = rp_allocate(plasma->model.species_count, sizeof *scales);
    for (int species = 0; species < plasma->model.species_count; species++)
        scales[species] =
            ahead && plasma->species[species].has_prescribed_motion ? 0.0 : rp_charge_scale(plasma, species);
    plasma->kernels->deposit_charge(plasma->level.pic, scales, ahead, NULL,
                                    rp_component_of(plasma, plasma->level.charge_buffer, ahead));
}

/* Moves a species by its prescribed motion, and deposits the current of that move. */
static void move_as_prescribed(const rp_plasma *plasma, int species, const rp_prescribed_motion *motion)
{
    rp_generic_deposit generic = rp_generic_deposit_of(plasma);
    generic.current_scale = generic.charge_scale = rp_charge_scale(plasma, species);
    generic.current = plasma->species[species].deposits ? plasma->level.current_buffer : NULL;
    generic.charge = plasma->level.charges ? rp_component_of(plasma, plasma->level.charge_buffer, 1) : NULL;
    rp_run_particle_op(plasma, RP_OP_MOVE, species, motion, NULL);
    if (generic.charge_scale != 0.0 && (generic.current || generic.charge))
        rp_run_particle_op(plasma, RP_OP_DEPOSIT, species, &generic, NULL);
}

void rp_push_momenta(const rp_plasma *plasma, int species, rp_push_part part)
{
    rp_kick kick = plasma->kick;
    kick.part = part;
    if (plasma->species[species].kick != 0.0 && rp_has_fields(plasma->config))
        plasma->kernels->kick(plasma->level.pic, species, &kick);
}

rp_prescribed_motion rp_motion_of(const rp_plasma *plasma, int species, rp_motion_kind kind)
{
    const double *drift = plasma->model.drift;
    return (rp_prescribed_motion){.kind = kind,
                                  .beta = plasma->config->boost.beta,
                                  .rest_energy = rp_rest_energy(plasma->species[species].massless),
                                  .light_step = RP_LIGHT_SPEED * plasma->config->dt,
                                  .drift = {drift[0], drift[1], drift[2]}};
}

/* Pushes and moves what the fused kernel does not. Returns whether that leaves it no momenta to push. */
static bool push_separately(rp_plasma *plasma, bool pushes_all)
{
    bool all_are_pushed = true;
    for (int index = 0; index < plasma->model.species_count; index++) {
        const rp_species_push *push = &plasma->pushes[index];
        rp_pic_species *species = &plasma->species[index];
        species->has_prescribed_motion = push->has_motion;
        species->is_kicked = pushes_all || push->has_motion || push->is_separate;
        if (species->is_kicked)
            rp_push_momenta(plasma, index, push->part);
        if (push->has_motion)
            move_as_prescribed(plasma, index, &push->motion);
        all_are_pushed = all_are_pushed && (species->is_kicked || species->kick == 0.0);
    }
    return all_are_pushed;
}

static void move_particles(rp_plasma *plasma, const rp_pic_step *step)
{
    plasma->level.departures.count = 0;
    const rp_fault fault = plasma->kernels->advance(plasma->level.pic, step, &plasma->level.departures);
    if (fault.happened)
        report_fault(plasma, &fault);
}

void rp_begin_push(rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    const rp_kick back = {rp_gather_fields(plasma), plasma->run->time, -0.5, RP_WHOLE_PUSH};
    plasma->kick = (rp_kick){rp_nci_filtered_fields(plasma), plasma->run->time, 1.0, RP_WHOLE_PUSH};
    plasma->model.rounding_gain = config->rounds_without_bias ? rp_rounding_gain(plasma->run->step) : 0.0;
    for (int species = 0; plasma->run->step == 0 && species < config->species_count; species++)
        plasma->kernels->kick(plasma->level.pic, species, &back);
    /* A species that is not pushed stays where it is, so it must move against a Galilean grid. */
    for (int species = 0; species < plasma->model.species_count; species++)
        plasma->pushes[species] =
            (rp_species_push){.part = RP_WHOLE_PUSH,
                              .has_motion = !plasma->species[species].pushed && rp_is_galilean(config),
                              .motion = rp_motion_of(plasma, species, RP_MOTION_NONE)};
}

void rp_push_and_deposit(rp_plasma *plasma)
{
    const rp_pic_level *level = &plasma->level;
    const bool needs_charges = level->charges != NULL;
    if (level->current)
        rp_clear_current(plasma);
    if (needs_charges) {
        rp_clear_components(plasma, level->charge_buffer, 2);
        deposit_charges(plasma, false);
    }
    const bool skips_push = push_separately(plasma, needs_charges || !rp_has_fields(plasma->config));
    if (needs_charges)
        deposit_charges(plasma, true);
    move_particles(plasma,
                   &(rp_pic_step){plasma->kick.fields, plasma->run->time, level->current_buffer,
                                  plasma->shift, plasma->absorbed, skips_push, plasma->absorbed_energies});
}

/* With all species marked as moved already, the fused kernel only sorts them. */
void rp_sort_moved_particles(rp_plasma *plasma)
{
    const bool returns_escaped = plasma->model.returns_escaped;
    for (int species = 0; species < plasma->model.species_count; species++)
        plasma->species[species].has_prescribed_motion = true;
    RP_SCOPED int64_t *lost = rp_allocate(plasma->model.species_count, sizeof *lost);
    plasma->model.returns_escaped = false;
    move_particles(plasma,
                   &(rp_pic_step){.fields = rp_gather_fields(plasma), .absorbed = lost, .skips_push = true});
    plasma->model.returns_escaped = returns_escaped;
    rp_migration_start(plasma->level.migration, &plasma->level.departures);
    plasma->kernels->insert(plasma->level.pic, rp_migration_finish(plasma->level.migration, &(bool){false}));
}

void rp_mean_velocity(const rp_plasma *plasma, int species, double beta[3])
{
    const rp_particle_reduction reduction = {
        .kind = RP_PARTICLES_VELOCITIES, .rest_energy = rp_rest_energy(plasma->species[species].massless)};
    const int terms = rp_particle_terms(reduction.kind).count, patches = plasma->level.mesh->patch_count;
    RP_SCOPED double *results = rp_allocate((int64_t)patches * terms, sizeof *results),
                     *column = rp_allocate(patches, sizeof *column);
    double sums[RP_MAX_TERMS] = {0.0};
    plasma->kernels->reduce_particles(plasma->level.pic, species, &(rp_kick){0}, &reduction, results);
    for (int term = 0; term < terms; term++) {
        for (int patch = 0; patch < patches; patch++)
            column[patch] = results[patch * terms + term];
        sums[term] = rp_sum_over_patches(plasma->run->comm, plasma->level.mesh, column);
    }
    for (int c = 0; c < 3; c++)
        beta[c] = sums[c] / fmax(sums[3], 1.0);
}
