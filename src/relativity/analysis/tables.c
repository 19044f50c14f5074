/* tables.c: the norms of the constraints, and the punctures' tracks. */
#include "analysis.h"
#include "rapidity/table.h"

void rp_compute_constraints(rp_spacetime *self, int level)
{
    rp_device *device = self->run->device;
    const rp_z4c_sweep sweep = rp_sweep_of(self, level);
    rp_complete_ghosts(self);
    device->zero(device, sweep.second, (size_t)(RP_CONSTRAINTS * sweep.component_stride) * sizeof(double));
    device->z4c->find_constraints(self->levels[level].interior, &sweep);
}

/* Returns the bounding box of the punctures' initial and present positions, extended by `reach`. */
static rp_box near_punctures(const rp_spacetime *self, const rp_space *space, double reach)
{
    const rp_data_config *data = &self->config->data;
    rp_box box = rp_stored_cells(space);
    for (int axis = 0; axis < 3 && isfinite(reach); axis++) {
        double lo = INFINITY, hi = -INFINITY;
        for (int i = 0; i < data->puncture_count; i++) {
            lo = fmin(lo, fmin(data->punctures[i].position[axis], self->tracks.positions[i][axis]));
            hi = fmax(hi, fmax(data->punctures[i].position[axis], self->tracks.positions[i][axis]));
        }
        box.lo[axis] = llround(fmax((double)box.lo[axis], rp_cells_up_to(space, axis, lo - reach)));
        box.hi[axis] = llround(fmin((double)box.hi[axis], rp_cells_up_to(space, axis, hi + reach)));
    }
    return box;
}

/* Adds to the norms those cells of a level that no finer level covers. */
static void add_level(rp_spacetime *self, int index, double reach, rp_z4c_norms *total)
{
    const rp_level_state *state = &self->levels[index];
    const rp_level *level = &state->level;
    RP_SCOPED rp_boxes regions = {0};
    rp_boxes_add(&regions, rp_box_intersection(near_punctures(self, &level->space, reach),
                                               rp_box_grown(rp_domain_cells(&level->space), -level->ghosts)));
    for (int box = 0; index + 1 < self->level_count && box < state[1].level.plan.box_count; box++)
        rp_boxes_subtract(&regions, rp_box_coarsened(state[1].level.boxes[box].cells));
    if (regions.count == 0)
        return;
    rp_compute_constraints(self, index);
    rp_device *device = self->run->device;
    const rp_z4c_sweep sweep = rp_sweep_of(self, index);
    const rp_cell_blocks cells = rp_own_cells(device, level, regions.items, regions.count);
    const double *spacing = level->space.spacing;
    const double volume = spacing[0] * spacing[1] * spacing[2] * __builtin_popcount(level->space.symmetries);
    device->z4c->add_norms(cells, &sweep, self->config->excised_chi, volume, total);
    device->release(device, (void *)cells.items);
}

double rp_hamiltonian_norm(rp_spacetime *self, int level)
{
    rp_z4c_norms total = {0};
    add_level(self, level, INFINITY, &total);
    rp_comm_sum_exactly(self->run->comm, total.sums, RP_NORMS);
    const double volume = rp_exact_sum_value(&total.sums[RP_NORM_VOLUME]);
    return volume > 0.0 ? sqrt(rp_exact_sum_value(&total.sums[RP_NORM_H]) / volume) : 0.0;
}

static rp_status append(const rp_spacetime *self, const rp_output *output, int count,
                        const char *const *columns, const double *row)
{
    const rp_table table = {output->path, " ", 16, count, columns, .time_unit = "M"};
    return rp_table_append(self->run->comm, &table, self->run->step, self->run->time, 1, row,
                           &self->run->error);
}

rp_status rp_write_constraints(rp_spacetime *self, const rp_output *output)
{
    static const char *const columns[] = {"H(1/M^2)",   "M(1/M^2)",    "Z(1/M)",
                                          "Theta(1/M)", "volume(M^3)", "H_max(1/M^2)"};
    rp_z4c_norms total = {0};
    for (int index = 0; index < self->level_count; index++)
        add_level(self, index, self->config->norm_reach, &total);
    rp_comm_sum_exactly(self->run->comm, total.sums, RP_NORMS);
    rp_comm_max_reals(self->run->comm, &total.largest, 1);
    double row[RP_LENGTH(columns)] = {
        [RP_NORM_VOLUME] = rp_exact_sum_value(&total.sums[RP_NORM_VOLUME]), [RP_NORMS] = total.largest};
    for (int n = 0; n < RP_NORM_VOLUME && row[RP_NORM_VOLUME] != 0.0; n++)
        row[n] = sqrt(rp_exact_sum_value(&total.sums[n]) / row[RP_NORM_VOLUME]);
    return append(self, output, RP_LENGTH(columns), columns, row);
}

rp_status rp_write_tracks(rp_spacetime *self, const rp_output *output)
{
    const rp_data_config *data = &self->config->data;
    RP_SCOPED_POOL names = {0};
    const char *columns[6 * RP_MAX_PUNCTURES] = {NULL};
    double row[6 * RP_MAX_PUNCTURES] = {0.0};
    const int count = 6 * data->puncture_count;
    for (int n = 0; n < count; n++) {
        const bool is_velocity = n % 6 >= 3;
        columns[n] = rp_keep(&names, rp_format(is_velocity ? "%s_v%c()" : "%s_%c(M)",
                                               data->punctures[n / 6].name, "xyz"[n % 3]));
        row[n] = (is_velocity ? self->tracks.velocities : self->tracks.positions)[n / 6][n % 3];
    }
    return append(self, output, count, columns, row);
}
