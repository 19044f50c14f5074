/* surface_terms.c: the energy that enters through imposed currents, open faces, the ends of a moving window,
 * and conductors at given potentials.
 *
 * These integrals cost too much for every step, so one step in a few dozen is sampled and stands for them
 * all. Evenly spaced samples of a smooth pulse give its integral almost exactly, unless they keep step with
 * its carrier. Sampling needs no other rank, unless every step is sampled. */
#include "balance.h"

#include "rapidity/boxes.h"

enum { WINDOW_MARGIN = 3 };

/* A shift leaves fields at both ends of the window that do not obey the boundary conditions until the
 * next step. So the control volume ends short of those ends, and of any absorbing layer inside the domain. */
void rp_plan_control_volume(const rp_plasma *plasma, rp_energy_balance *balance)
{
    const rp_plasma_config *config = plasma->config;
    const rp_grid *grid = &config->grid;
    balance->cells = (rp_box){.hi = {grid->cells[0], grid->cells[1], grid->cells[2]}};
    for (int axis = 0; axis < grid->dims && rp_is_electromagnetic(config); axis++)
        for (int side = 0; side < 2 && !grid->periodic[axis]; side++) {
            const rp_face face = config->faces[axis][side];
            const bool is_mirror = face == RP_FACE_PEC || face == RP_FACE_PMC;
            int64_t margin = config->layers[axis][side].in_domain ? config->layers[axis][side].cells : 0;
            if (config->motion.shifts && axis == config->motion.axis &&
                grid->cells[axis] > 4 * (int64_t)WINDOW_MARGIN)
                margin = rp_max(margin, WINDOW_MARGIN);
            balance->is_open[axis][side] = !is_mirror || margin > 0;
            if (side)
                balance->cells.hi[axis] = rp_max(balance->cells.hi[axis] - margin, balance->cells.lo[axis]);
            else
                balance->cells.lo[axis] = margin;
        }
}

static int64_t present_period(const rp_plasma *plasma, const rp_sampling *sampling)
{
    return plasma->run->step < sampling->until ? sampling->fine : sampling->coarse;
}

static int64_t steps_since_sample(const rp_plasma *plasma, const rp_sampling *sampling)
{
    const int64_t period = present_period(plasma, sampling);
    return rp_wrap(plasma->run->step - sampling->until - period / 2, period);
}

double rp_weight_of_step(const rp_plasma *plasma, const rp_sampling *sampling)
{
    return steps_since_sample(plasma, sampling) == 0 ? (double)present_period(plasma, sampling) : 0.0;
}

static double weight_of_faces(const rp_plasma *plasma, int axis)
{
    return rp_weight_of_step(plasma, &rp_health_config_of(plasma->config)->faces[axis]);
}

static rp_box layer_at(const rp_plasma *plasma, int axis, int side, int64_t depth)
{
    rp_box layer = rp_balance_of(plasma)->cells;
    if (side)
        layer.lo[axis] = rp_max(layer.hi[axis] - depth, layer.lo[axis]);
    else
        layer.hi[axis] = rp_min(layer.lo[axis] + depth, layer.hi[axis]);
    return layer;
}

static void tally_flux(const rp_plasma *plasma, int axis, int side, double inward)
{
    const rp_energy_balance *balance = rp_balance_of(plasma);
    const double area = plasma->units.cell_volume / plasma->level.mesh->grid.spacing[axis];
    const rp_cell_reduction flux = rp_poynting_flux(plasma, plasma->level.fields, balance->cells, axis,
                                                    side ? balance->cells.hi[axis] : balance->cells.lo[axis]);
    rp_add_cell_sum(plasma, &flux, inward * plasma->config->dt * area / RP_MU0,
                    &balance->local[RP_ENERGY_OPEN_FACES]);
}

static void tally_layer(const rp_plasma *plasma, int axis, int side, int64_t depth, double weight)
{
    rp_add_field_energy(plasma, layer_at(plasma, axis, side, depth), weight,
                        &rp_balance_of(plasma)->local[RP_ENERGY_WINDOW]);
}

/* Tallies the Poynting flux, and the field energy that a Galilean grid runs into or leaves behind. */
static void sample_faces(const rp_plasma *plasma, double share)
{
    const rp_energy_balance *balance = rp_balance_of(plasma);
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims; face++) {
        const int axis = face / 2, side = face % 2;
        const double inward = (side ? -share : share) * weight_of_faces(plasma, axis);
        if (inward == 0.0)
            continue;
        const rp_face_sample sample = {axis, side, layer_at(plasma, axis, side, 1), fabs(inward),
                                       balance->saved.particle_energy /
                                           (double)rp_box_volume(balance->cells)};
        RP_CALL_MODULES(sample_face, plasma, &sample);
        if (!balance->is_open[axis][side])
            continue;
        tally_flux(plasma, axis, side, inward);
        if (plasma->model.drift[axis] != 0.0)
            tally_layer(plasma, axis, side, 1, -inward * plasma->model.drift[axis]);
    }
}

void rp_tally_imposed_work(const rp_plasma *plasma, rp_energy_term term, int species, double time,
                           double steps, double filter_gain)
{
    rp_exact_sum *tally = &rp_balance_of(plasma)->local[term];
    if (rp_measures_filter(plasma->config)) {
        const rp_plasma trial = rp_trial_with_filtered_e(plasma);
        rp_add_ungathered_work(&trial, species, time, -steps, tally);
        rp_release_trial(&trial);
    } else {
        rp_add_ungathered_work(plasma, species, time, -steps * filter_gain, tally);
    }
}

double rp_wall_potential(const rp_plasma_config *config, int axis, int side, double time)
{
    const rp_profile *profile = &config->potentials[axis][side];
    if (config->faces[axis][side] != RP_FACE_PEC)
        return 0.0;
    return profile->function.length ? rp_evaluate(profile->function, &time) : profile->constant;
}

/* Adds `volts` times the charge of a wall, by Gauss's law from the normal E beside it. That includes the
 * parts of particles that reach onto the wall, which the supply has not brought. */
static void add_wall_charge(const rp_plasma *plasma, int axis, int side, double volts, rp_exact_sum *sum)
{
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_cell_reduction normal = {
        RP_CELLS_INTEGRAL, layer_at(plasma, axis, side, 1),
        .components = {rp_field_component(plasma, rp_component_along(grid->dims, axis))},
        .units = {plasma->units.field[0]}};
    if (volts == 0.0)
        return;
    rp_add_cell_sum(plasma, &normal,
                    (side ? -volts : volts) * RP_EPSILON0 * plasma->units.cell_volume / grid->spacing[axis],
                    sum);
    if (rp_samples_every_step(plasma->config))
        rp_add_charge_in_wall(plasma, axis, side, -volts, sum);
}

void rp_add_energy_of_walls(const rp_plasma *plasma, rp_exact_sum *sum)
{
    for (int face = 0; face < 2 * plasma->level.mesh->grid.dims && rp_walls_do_work(plasma->config); face++)
        add_wall_charge(plasma, face / 2, face % 2,
                        rp_wall_potential(plasma->config, face / 2, face % 2, plasma->run->time), sum);
}

/* A wall's supply does the work V dQ = d(V Q) - Q dV. A check finds the first term, and this the second. */
static void sample_potentials(const rp_plasma *plasma)
{
    const rp_plasma_config *config = plasma->config;
    for (int face = 0; face < 2 * config->grid.dims && rp_walls_do_work(config); face++) {
        const int axis = face / 2, side = face % 2;
        const double rise = rp_wall_potential(config, axis, side, plasma->run->time + config->dt) -
                            rp_wall_potential(config, axis, side, plasma->run->time);
        const double weight = 0.5 * weight_of_faces(plasma, axis);
        add_wall_charge(plasma, axis, side, -weight * rise,
                        &rp_balance_of(plasma)->local[RP_ENERGY_POTENTIALS]);
    }
}

/* On a fixed grid one step ends as the next begins, so a rare sample needs only one end of its step. If
 * every step is sampled, that would count half a step's flux too much. */
static bool samples_both_ends(const rp_plasma_config *config)
{
    return config->motion.shifts || rp_samples_every_step(config);
}

void rp_sample_before_step(rp_plasma *plasma)
{
    sample_potentials(plasma);
    if (samples_both_ends(plasma->config))
        sample_faces(plasma, 0.5);
}

/* Shifts come at uneven steps. The first one from a sampled step on stands for all since the last sampled
 * shift. Returns the number of shifts that this one stands for, or 0. */
static double weight_of_shift(const rp_plasma *plasma, int shift)
{
    const rp_plasma_config *config = plasma->config;
    const int axis = config->motion.axis;
    const double speed =
        fabs(config->motion.velocity - config->grid_velocity[axis]) * config->dt / config->grid.spacing[axis];
    const double moved =
        fabs((double)plasma->level.mesh->window_offset - rp_balance_of(plasma)->saved.window_offset);
    const rp_sampling *sampling = &rp_health_config_of(config)->faces[axis];
    if (shift == 0 || !rp_is_electromagnetic(config) ||
        speed * (double)steps_since_sample(plasma, sampling) >= 1.0 ||
        moved < 0.5 * speed * (double)present_period(plasma, sampling))
        return 0.0;
    return moved / fabs((double)shift);
}

void rp_sample_before_shift(rp_plasma *plasma)
{
    const int shift = plasma->shift;
    rp_energy_balance *balance = rp_balance_of(plasma);
    sample_faces(plasma, samples_both_ends(plasma->config) ? 0.5 : 1.0);
    balance->shift_weight = weight_of_shift(plasma, shift);
    if (balance->shift_weight == 0.0)
        return;
    balance->saved.window_offset = (double)plasma->level.mesh->window_offset;
    tally_layer(plasma, plasma->config->motion.axis, shift < 0, rp_max(shift, -shift),
                -balance->shift_weight);
}

void rp_sample_after_step(rp_plasma *plasma)
{
    const int shift = plasma->shift;
    const rp_energy_balance *balance = rp_balance_of(plasma);
    if (balance->shift_weight > 0.0)
        tally_layer(plasma, plasma->config->motion.axis, shift > 0, rp_max(shift, -shift),
                    balance->shift_weight);
    sample_potentials(plasma);
}
