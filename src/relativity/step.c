/* step.c: one base step: Berger-Oliger subcycling of the levels, puncture tracking and regridding. */
#include "merger.h"
#include "rapidity/physics/relativity/runge_kutta.h"
#include "spacetime.h"

/* Below this separation, in total masses, the holes count as one. It is well inside the common horizon. */
static const double merged_separation = 0.15;

rp_z4c_sweep rp_sweep_of(const rp_spacetime *self, int level)
{
    const rp_level_state *state = &self->levels[level];
    const rp_space *space = &state->level.space;
    rp_z4c_sweep sweep = {.model = self->config->model,
                          .dt = self->config->dt / rp_step_rate(&self->config->mesh, level),
                          .component_stride = state->level.component_stride,
                          .start = state->values,
                          .first = state->first,
                          .second = state->second};
    for (int axis = 0; axis < 3; axis++) {
        sweep.spacing[axis] = space->spacing[axis];
        sweep.inverse_spacing[axis] = 1.0 / space->spacing[axis];
        sweep.open[axis] = !space->periodic[axis];
    }
    /* In a corner the Sommerfeld stencil's eigenvalue reaches 4 sqrt(3) v / dx, and RK4's limit is 2.78. */
    sweep.speed_limit = 0.39 * rp_least_spacing(space) / sweep.dt;
    /* RK4 needs damping rates below about 2 / dt. The cap on eta acts only under finer levels. */
    sweep.model.largest_eta = 2.0 / sweep.dt;
    sweep.model.kappa1 = fmin(sweep.model.kappa1, 2.0 / sweep.dt / (2.0 + fabs(sweep.model.kappa2)));
    return sweep;
}

/* The weights come from the dense output of the coarse RK4 step (Mongwane, arXiv:1504.07609). Fine stages are
 * not values of the solution: the last two differ from its Taylor series by a term in k3 - k2. */
void rp_stage_mix(double start, double ratio, int stage, double mix[RP_TIME_LEVELS - 1])
{
    const double t = start, r = ratio;
    /* The rows are the dense output's weights of k1, of k2 and k3, and of k4, each with three derivatives. */
    const double dense[3][4] = {
        {t - 1.5 * t * t + t * t * t / 1.5, 1.0 - 3.0 * t + 2.0 * t * t, 4.0 * t - 3.0, 4.0},
        {t * t - t * t * t / 1.5, 2.0 * t - 2.0 * t * t, 2.0 - 4.0 * t, -4.0},
        {t * t * t / 1.5 - 0.5 * t * t, 2.0 * t * t - t, 4.0 * t - 1.0, 4.0}};
    const double taylor[RP_STAGES][4] = {{1.0},
                                         {1.0, r / 2.0},
                                         {1.0, r / 2.0, r * r / 4.0, r * r * r / 16.0},
                                         {1.0, r, r * r / 2.0, r * r * r / 8.0}};
    const double correction = 4.0 * taylor[stage][3] * (stage == 2 ? -1.0 : 1.0);
    double slope[3] = {0.0};
    for (int k = 0; k < 3; k++)
        for (int n = 0; n < 4; n++)
            slope[k] += taylor[stage][n] * dense[k][n];
    /* Time levels 1 to 4, less level 0, are k1 / 2, k2 / 2, k3 and (k1 + 2 k2 + 2 k3 + k4) / 6. */
    mix[0] = 2.0 * (slope[0] - slope[2]);
    mix[1] = 2.0 * (slope[1] - correction - 2.0 * slope[2]);
    mix[2] = slope[1] + correction - 2.0 * slope[2];
    mix[3] = 6.0 * slope[2];
}

/* The slow-start lapse (Etienne, arXiv:2404.01137). The lapse's initial collapse emits a sharp gauge pulse,
 * which refinement boundaries would reflect into the waves. A fading damping spreads it out. */
static double lapse_damping(const rp_relativity_config *config, double time)
{
    if (config->slow_start == 0.0)
        return 0.0;
    return 0.6 / rp_total_mass(&config->data) * exp(-0.5 * pow(time / config->slow_start, 2.0));
}

static void keep_stage(const rp_spacetime *self, rp_level_state *state, int which, const double *array)
{
    rp_device *device = self->run->device;
    if (!state->kept[which])
        state->kept[which] = rp_allocate_level_array(self, &state->level);
    device->copy(device, state->kept[which], array,
                 (size_t)(RP_Z4C_VARIABLES * state->level.component_stride) * sizeof *array);
}

static void swap_result(rp_level_state *state)
{
    double *other = state->first;
    state->first = state->values;
    state->values = other;
}

/* Takes an RK4 step, which starts at `start` and has the length `ratio`, in units of the coarser step. */
static void take_stages(rp_spacetime *self, int index, double time, double start, double ratio)
{
    rp_level_state *state = &self->levels[index];
    const rp_z4c_kernels *kernels = self->run->device->z4c;
    for (rp_z4c_sweep sweep = rp_sweep_of(self, index); sweep.stage < RP_STAGES; sweep.stage++) {
        double *input = rp_stage_input(&sweep), mix[RP_TIME_LEVELS - 1];
        rp_run_stage(self->run, "ghost exchange");
        if (sweep.stage > 0)
            rp_exchange_run(state->ghosts, input, input);
        if (self->level_count > 1)
            rp_run_stage(self->run, "refinement");
        if (index + 1 < self->level_count)
            rp_store_coarse_stage(&state[1].prolongation, sweep.stage, input);
        rp_stage_mix(start, ratio, sweep.stage, mix);
        if (index > 0)
            rp_prolong(&state->prolongation, mix, input);
        rp_run_stage(self->run, "right-hand side");
        static const double stage_times[RP_STAGES] = {0.0, 0.5, 0.5, 1.0};
        const double now = time + sweep.dt * stage_times[sweep.stage];
        sweep.model.lapse_damping = fmin(lapse_damping(self->config, now), 2.0 / sweep.dt);
        if (rp_period(&self->config->mesh, index) > 1 && sweep.stage != 2)
            keep_stage(self, state, sweep.stage == 3 ? RP_KEPT_SUM : sweep.stage,
                       sweep.stage == 0 ? sweep.start : sweep.first);
        kernels->advance(state->interior, &sweep);
        kernels->sommerfeld(state->boundary, &sweep);
    }
    swap_result(state);
    if (index + 1 < self->level_count) {
        rp_run_stage(self->run, "refinement");
        rp_store_coarse_stage(&state[1].prolongation, RP_STAGES, state->values);
    }
}

static void exchange_values(rp_spacetime *self, int index)
{
    const rp_level_state *state = &self->levels[index];
    rp_run_stage(self->run, "ghost exchange");
    rp_exchange_run(state->ghosts, state->values, state->values);
}

/* Restricts the finer level, which must have caught up, onto this one, and exchanges ghost cells. */
static void end_step(rp_spacetime *self, int index)
{
    const rp_level_state *state = &self->levels[index];
    if (index + 1 < self->level_count) {
        rp_run_stage(self->run, "refinement");
        rp_restrict(&state[1].restriction, state->values, state[1].values);
    }
    exchange_values(self, index);
}

/* The Berger-Oliger recursion: steps a level, then subcycles the finer ones, and then restricts them. */
static void step_level(rp_spacetime *self, int index, double time, double start, double ratio)
{
    const rp_mesh_config *mesh = &self->config->mesh;
    take_stages(self, index, time, start, ratio);
    const int steps =
        index + 1 < self->level_count ? (int)(rp_substeps(mesh, index + 1) / rp_substeps(mesh, index)) : 0;
    for (int step = 0; step < steps; step++)
        step_level(self, index + 1, time + step * rp_sweep_of(self, index + 1).dt, (double)step / steps,
                   1.0 / steps);
    end_step(self, index);
}

static double step_fraction(const rp_mesh_config *mesh, int level, int64_t phase)
{
    const int64_t period = rp_period(mesh, level);
    return (double)(phase % period) / (double)period;
}

double rp_step_fraction(const rp_spacetime *self, int level)
{
    rp_mesh_config mesh = self->config->mesh;
    mesh.subcycled = (int)self->clock.subcycled;
    return step_fraction(&mesh, level, (int64_t)self->clock.phase);
}

/* Takes the long step that contains the next base step, and leaves its result in `first`. */
static void begin_long_step(rp_spacetime *self, int index)
{
    const rp_mesh_config *mesh = &self->config->mesh;
    const int64_t period = rp_period(mesh, index), phase = (int64_t)self->clock.phase;
    take_stages(self, index, self->clock.start_times[index],
                step_fraction(mesh, index - 1, phase - phase % period),
                (double)period / (double)rp_period(mesh, index - 1));
    swap_result(&self->levels[index]);
}

/* Sets a level that has run ahead to its dense output at the present time, for the diagnostics. */
static void interpolate_in_time(rp_spacetime *self, int index)
{
    const rp_level_state *state = &self->levels[index];
    const double t = rp_step_fraction(self, index), cubic = t * t * t / 1.5;
    const double first = t - 1.5 * t * t + cubic, middle = t * t - cubic, last = cubic - 0.5 * t * t;
    const rp_blend blend = {state->values,
                            state->kept[RP_KEPT_START],
                            {state->kept[RP_KEPT_STAGE], state->kept[RP_KEPT_SUM], state->first},
                            {2.0 * first - middle, 3.0 * middle - 6.0 * last, 6.0 * last},
                            RP_Z4C_VARIABLES * state->level.component_stride};
    rp_run_stage(self->run, "refinement");
    self->run->device->z4c->blend(&blend);
    exchange_values(self, index);
}

/* Takes one base step. Levels with long steps run ahead, and finer ones catch up over several calls. */
static void step_all_levels(rp_spacetime *self)
{
    const rp_mesh_config *mesh = &self->config->mesh;
    rp_clock *clock = &self->clock;
    int index = 0;
    for (; index < self->level_count && rp_period(mesh, index) > 1; index++)
        if (rp_step_fraction(self, index) == 0.0) {
            clock->start_times[index] = self->run->time;
            begin_long_step(self, index);
        }
    if (index < self->level_count)
        step_level(self, index, self->run->time, rp_step_fraction(self, index - 1),
                   1.0 / (double)rp_period(mesh, index - 1));
    clock->phase = fmod(clock->phase + 1.0, (double)rp_period(mesh, 0));
    while (index-- > 0) {
        if (rp_step_fraction(self, index) > 0.0) {
            interpolate_in_time(self, index);
        } else {
            swap_result(&self->levels[index]);
            end_step(self, index);
        }
    }
}

/* If the restart has changed the time step, all levels start afresh from their dense output. */
void rp_resume_steps(rp_spacetime *self)
{
    const rp_relativity_config *config = self->config;
    rp_relativity_config before = *config;
    before.dt = self->clock.dt;
    before.mesh.subcycled = (int)self->clock.subcycled;
    self->config = &before;
    rp_exchange_all_levels(self);
    rp_regrid(self); /* the patches were cut for the ranks that wrote the checkpoint */
    int ahead = 0;
    for (; ahead < self->level_count && rp_step_fraction(self, ahead) > 0.0; ahead++) {
        begin_long_step(self, ahead);
        interpolate_in_time(self, ahead);
    }
    self->config = config;
    if (before.dt == config->dt && before.mesh.subcycled == config->mesh.subcycled)
        return;
    while (ahead-- > 0)
        end_step(self, ahead);
    self->clock =
        (rp_clock){.dt = config->dt, .subcycled = config->mesh.subcycled, .merged_at = self->clock.merged_at};
}

static void take_velocity(const void *context, int64_t point, const rp_jet jets[RP_Z4C_VARIABLES],
                          double *velocity)
{
    (void)context;
    (void)point;
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] = -jets[RP_SHIFT + axis].value;
}

/* A puncture that starts on a plane or axis of symmetry stays there exactly. */
static bool is_pinned(const rp_relativity_config *config, int hole, int axis)
{
    const rp_space *space = &config->mesh.space;
    const rp_puncture *puncture = &config->data.punctures[hole];
    unsigned central = 0;
    for (int each = 0; each < 3; each++)
        central |= fabs(puncture->position[each] - space->centre[each]) < 1e-9 * puncture->horizon_mass
                       ? 1U << each
                       : 0;
    bool pinned = false;
    for (unsigned flips = 1; space->symmetries >> flips; flips++)
        pinned = pinned || ((space->symmetries >> flips & 1U) && (flips >> axis & 1U) && !(flips & ~central));
    return pinned;
}

/* Sets x = x_old + dt (v_old + v) / 2 and then v = -beta(x). Returns false if a puncture is lost. */
static bool move_punctures(rp_spacetime *self, const rp_tracks *old)
{
    const rp_relativity_config *config = self->config;
    rp_tracks *tracks = &self->tracks;
    const int count = config->data.puncture_count;
    bool inside = true;
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++)
            tracks->positions[i][axis] =
                old->positions[i][axis] +
                0.5 * config->dt * (old->velocities[i][axis] + tracks->velocities[i][axis]);
        inside = inside && isfinite(rp_dot3(tracks->positions[i], tracks->positions[i])) &&
                 rp_boundary_distance(&config->mesh.space, tracks->positions[i]) > 0.0;
    }
    const rp_samples samples = {count, (const double(*)[3])tracks->positions, 3, .evaluate = take_velocity};
    if (!inside || !rp_sample_points(self, &samples, tracks->velocities[0]))
        return false;
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            tracks->velocities[i][axis] = is_pinned(config, i, axis) ? 0.0 : tracks->velocities[i][axis];
    return isfinite(rp_dot3(tracks->velocities[0], tracks->velocities[0]) +
                    rp_dot3(tracks->velocities[1], tracks->velocities[1]));
}

/* Integrates dx/dt = -beta by Heun's method. The shift points away from a puncture, so errors decay. */
static rp_status follow_punctures(rp_spacetime *self)
{
    const rp_data_config *data = &self->config->data;
    const rp_tracks old = self->tracks;
    rp_run_stage(self->run, "regridding");
    for (int iteration = 0; iteration < 2; iteration++)
        if (!move_punctures(self, &old))
            return rp_spacetime_check_finite(self) != RP_OK
                       ? self->run->error.status
                       : rp_fail(
                             &self->run->error, RP_FAILED,
                             "a puncture has reached the outer boundary at t = %g M. Use a larger domain.",
                             self->run->time);
    if (data->puncture_count == 2 && rp_distance(self->tracks.positions[0], self->tracks.positions[1]) <
                                         merged_separation * rp_total_mass(data))
        self->tracks.have_merged = 1.0;
    if (self->tracks.have_merged != 0.0 && self->clock.merged_at == 0.0)
        self->clock.merged_at = self->run->time + self->config->dt;
    rp_regrid(self);
    return RP_OK;
}

rp_status rp_spacetime_step(void *simulation)
{
    rp_spacetime *self = simulation;
    step_all_levels(self);
    self->has_all_ghosts = false;
    return self->config->data.puncture_count ? follow_punctures(self) : RP_OK;
}

double rp_spacetime_end_time(void *simulation)
{
    const rp_spacetime *self = simulation;
    const rp_data_config *data = &self->config->data;
    const double awaited = fmin(fmax(rp_merger_time(data), self->run->time), rp_latest_merger(data));
    return rp_ringdown_end(data, self->clock.merged_at > 0.0 ? self->clock.merged_at : awaited,
                           rp_last_radius(&self->config->waves));
}

static void report_value(const rp_spacetime *self, int index, int variable, const int64_t cell[3])
{
    const rp_space *space = &self->levels[index].level.space;
    const rp_relativity_record *record = rp_relativity_records;
    while (record->first + record->count <= variable)
        record++;
    rp_fail(
        &self->run->error, RP_FAILED,
        "%s is not finite at (%g, %g, %g) on level %d, by t = %g M. The evolution is unstable: try a smaller "
        "relativity.cfl, a finer grid or more relativity.dissipation.",
        record->name, rp_cell_position(space, 0, cell[0]), rp_cell_position(space, 1, cell[1]),
        rp_cell_position(space, 2, cell[2]), index, self->run->time);
}

static void check_patch(const rp_spacetime *self, int index, const rp_block *patch, const double *values)
{
    rp_box rows = patch->box;
    rows.hi[0] = rows.lo[0] + 1;
    for (int variable = 0; variable < RP_Z4C_VARIABLES; variable++)
        RP_EACH_POINT(start, rows) {
            const double *row =
                values + variable * self->levels[index].level.component_stride + rp_block_index(patch, start);
            for (int64_t i = 0; i < patch->box.hi[0] - start[0]; i++)
                if (!isfinite(row[i])) {
                    report_value(self, index, variable, (const int64_t[]){start[0] + i, start[1], start[2]});
                    return;
                }
        }
}

/* A level is copied to the host only if it has a non-finite value, to find where that lies. */
static void check_level(const rp_spacetime *self, int index)
{
    const rp_level_state *state = &self->levels[index];
    const rp_z4c_kernels *kernels = self->run->device->z4c;
    const rp_z4c_sweep sweep = rp_sweep_of(self, index);
    if (kernels->is_finite(state->interior, &sweep) && kernels->is_finite(state->boundary, &sweep))
        return;
    const double *values = rp_host_view(self, state, state->values, RP_Z4C_VARIABLES);
    for (int patch = 0; patch < state->level.patch_count; patch++)
        if (state->level.patches[patch].rank == state->level.rank)
            check_patch(self, index, &state->level.patches[patch], values);
    rp_end_view(self, values);
}

rp_status rp_spacetime_check_finite(void *simulation)
{
    const rp_spacetime *self = simulation;
    for (int index = self->level_count - 1; index >= 0; index--) {
        check_level(self, index);
        if (rp_comm_agree(self->run->comm, &self->run->error) != RP_OK)
            break;
    }
    return self->run->error.status;
}
