/* capture.c: what each step adds to the snapshots. */
#include "btd.h"

#include "rapidity/physics/pic/probe.h"
#include "rapidity/physics/pic/selection.h"

#include <stdlib.h>
#include <string.h>

enum { QUANTITIES = RP_PLOT_RHO + 1 }; /* Ex .. Bz, jx .. jz and rho */

/* One snapshot's plane. */
typedef struct {
    const rp_plasma *plasma;
    const rp_btd *btd;
    int number;
    double z_before, z_after; /* m, at the ends of the step that starts at the run's time */
} snapshot_plane;

/* The plane's z in m, at a time of the boosted frame. */
static double plane_at(const snapshot_plane *plane, double time)
{
    const rp_boost boost = plane->plasma->config->boost;
    return RP_LIGHT_SPEED / boost.beta * (plane->btd->snapshots[plane->number].time / boost.gamma - time);
}

static snapshot_plane plane_of(const rp_plasma *plasma, const rp_btd *btd, int number)
{
    snapshot_plane plane = {plasma, btd, .number = number};
    plane.z_before = plane_at(&plane, plasma->run->time);
    plane.z_after = plane_at(&plane, plasma->run->time + plasma->config->dt);
    return plane;
}

/* Whether the plane passes any of the snapshot's slices in the step that starts at the run's time. */
static bool is_under_way(const snapshot_plane *plane)
{
    const rp_snapshot *snapshot = &plane->btd->snapshots[plane->number];
    const int64_t step = plane->plasma->run->step + 1;
    return step <= snapshot->last_step &&
           snapshot->last_tick - step * plane->btd->slices_per_step < plane->btd->slice_count;
}

/* ---- Particles. ---- */

static void sort_by_id(const rp_particle_buffer *particles)
{
    if (particles->count)
        qsort(particles->data, (size_t)particles->count, particles->size, rp_compare_ids);
}

/* Copies the particles that the plane may pass in this step, in the same order for any kick. */
static rp_particle_buffer copy_near(const snapshot_plane *plane, int species, const rp_kick *kick)
{
    const rp_plasma *plasma = plane->plasma;
    const rp_mesh *mesh = plasma->level.mesh;
    const int z = mesh->grid.dims - 1;
    const double rear = plane->z_after - RP_LIGHT_SPEED * plasma->config->dt;
    rp_selection near = {.cells = plane->btd->series.crops_particles ? plane->btd->series.region.cells
                                                                     : rp_unbounded_box(),
                         .stride = 1,
                         .fraction = 1.0};
    near.cells.lo[z] = (int64_t)floor((rear - mesh->grid.lo[z]) / mesh->grid.spacing[z] - 1e-6);
    near.cells.hi[z] =
        (int64_t)floor((plane->z_before - mesh->grid.lo[z]) / mesh->grid.spacing[z] + 1e-6) + 1;
    int first = 0, end = mesh->patch_count;
    while (first < end && rp_patch_box(&mesh->grid, mesh->patches[first]).hi[z] <= near.cells.lo[z])
        first++;
    while (first < end && rp_patch_box(&mesh->grid, mesh->patches[end - 1]).lo[z] > near.cells.hi[z])
        end--;
    rp_particle_buffer particles = {.size = rp_packed_size(plasma->model.attribute_count)};
    if (first < end)
        plasma->kernels->copy_out(plasma->level.pic, species, kick, &near, first, end, &particles);
    if (!plasma->run->device->is_host) /* a GPU's threads finish in any order */
        sort_by_id(&particles);
    return particles;
}

/* An end of a particle's step, in the lab. */
typedef struct {
    double light_time, position[3], u[3]; /* c t and (x, y, z) in m */
} event;

static event in_lab(const rp_plasma *plasma, int species, double time, const double position[3],
                    const rp_packed_particle *particle)
{
    const double *u = &rp_attributes_of(particle)[RP_MOMENTUM];
    event seen = {RP_LIGHT_SPEED * time, {position[0], position[1], position[2]}, {u[0], u[1], u[2]}};
    rp_boost_pair(rp_back_to_lab(plasma->config->boost), &seen.light_time, &seen.position[2]);
    rp_boost_momentum(rp_back_to_lab(plasma->config->boost),
                      rp_rest_energy(plasma->species[species].massless), seen.u);
    return seen;
}

/* Adds a particle that the plane passes, interpolated between the two ends of its step. At each end, the
 * momentum is that of half a step earlier. */
static void add_if_passed(const snapshot_plane *plane, const rp_prescribed_motion *motion,
                          const rp_packed_particle *before, const rp_packed_particle *after,
                          rp_particle_buffer *rows)
{
    const rp_plasma *plasma = plane->plasma;
    const rp_grid *grid = &plasma->level.mesh->grid;
    const rp_box patch = rp_patch_box(grid, before->patch);
    const int64_t bin[3] = {patch.lo[0] + before->bin[0], patch.lo[1] + before->bin[1],
                            patch.lo[2] + before->bin[2]};
    double start[3], end[3];
    rp_particle_position(grid, plasma->model.order, bin, &rp_attributes_of(before)[RP_FRACTION], start);
    rp_prescribed_move(motion, start, &rp_attributes_of(after)[RP_MOMENTUM], end);
    for (int c = 0; c < 3; c++)
        end[c] += start[c];
    if (!(start[2] <= plane->z_before && end[2] > plane->z_after))
        return;
    const event old = in_lab(plasma, before->species, plasma->run->time, start, before);
    const event next = in_lab(plasma, before->species, plasma->run->time + plasma->config->dt, end, after);
    const double share = (RP_LIGHT_SPEED * plane->btd->snapshots[plane->number].time - old.light_time) /
                         (next.light_time - old.light_time);
    const double share_of_push = share + (plane->btd->synchronises_momenta ? 0.5 : 0.0);
    rp_packed_particle *row =
        memcpy(rp_buffer_extend(rows, 1), before, rp_packed_size(plasma->model.attribute_count));
    double *attributes = rp_attributes_of(row);
    *row = (rp_packed_particle){.patch = plane->number};
    for (int axis = 0; axis < 3; axis++) {
        const int c = rp_component_along(grid->dims, axis);
        attributes[RP_MOMENTUM + c] = old.u[c] + share_of_push * (next.u[c] - old.u[c]);
        attributes[plasma->model.attribute_count + c] =
            axis < grid->dims ? old.position[c] + share * (next.position[c] - old.position[c]) : 0.0;
    }
}

static void capture_species(const snapshot_plane *plane, int plotted)
{
    const rp_plasma *plasma = plane->plasma;
    const rp_plotted_species *wanted = &plane->btd->series.species[plotted];
    const int stream = RP_FIRST_SPECIES_STREAM + plotted;
    rp_prescribed_motion motion = plasma->pushes[wanted->species].motion;
    if (!plasma->pushes[wanted->species].has_motion && plasma->species[wanted->species].pushed)
        motion.kind = RP_MOTION_BALLISTIC;
    const rp_particle_buffer before = copy_near(plane, wanted->species, &(rp_kick){0});
    const rp_particle_buffer after = copy_near(plane, wanted->species, &plasma->kick);
    rp_particle_buffer rows = {.size = rp_row_size(plasma, plane->btd, stream)};
    for (int64_t i = 0; i < before.count; i++)
        add_if_passed(plane, &motion, rp_particle_at(&before, i), rp_particle_at(&after, i), &rows);
    sort_by_id(&rows);
    rp_filter_particle_list(plasma, wanted, &(rp_list_format){.position = plasma->model.attribute_count},
                            plane->btd->snapshots[plane->number].time, plane->number, &rows);
    rp_spool_append(plasma->run->spool, rp_stream_key(plane->btd, plane->number, stream), rows.data,
                    rows.count * (int64_t)rows.size);
    free(rows.data);
    free(after.data);
    free(before.data);
}

void rp_capture_particles(rp_plasma *plasma)
{
    RP_EACH_DIAGNOSTIC(rp_btd, btd, plasma->config, &rp_back_transformed_kind)
        for (int number = 0; number < btd->snapshot_count; number++) {
            const snapshot_plane plane = plane_of(plasma, btd, number);
            if (!is_under_way(&plane))
                continue;
            rp_run_stage(plasma->run, "snapshots");
            for (int plotted = 0; plotted < btd->series.species_count; plotted++)
                capture_species(&plane, plotted);
        }
}

/* ---- Fields. ---- */

/* Interpolates six components to the centres of a layer of cells. Release the result with free. */
static double *probe_layer(const rp_plasma *plasma, const rp_component components[6], int patch, rp_box cells,
                           int64_t count)
{
    const rp_mesh *mesh = plasma->level.mesh;
    const rp_box own = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    RP_SCOPED rp_probe_site *sites = rp_allocate(count, sizeof *sites);
    rp_probe_site *site = sites;
    RP_EACH_POINT(cell, cells)
        *site++ = (rp_probe_site){rp_field_index(&mesh->layout, patch, (int)(cell[0] - own.lo[0]),
                                                 (int)(cell[1] - own.lo[1]), (int)(cell[2] - own.lo[2])),
                                  {0.5, 0.5, 0.5}};
    rp_probe probe = {
        .dims = mesh->grid.dims, .order = 1, .gather = RP_GATHER_GALERKIN, .count = count, .sites = sites};
    memcpy(probe.stride, mesh->layout.stride, sizeof probe.stride);
    memcpy(probe.components, components, sizeof probe.components);
    double *values = rp_allocate(6 * count, sizeof *values);
    plasma->kernels->probe(plasma->level.pic, &probe, values);
    return values;
}

/* The quantities first <= q < first + count, which lie between the same two layers of cells. */
typedef struct {
    int first, count;
    rp_component components[6];
    double place; /* of the plane along z, in cells from the centre of the domain's first */
} slice_source;

/* Adds a patch's share to `sums` [cell across][quantity]. Returns false if it has none. */
static bool add_layers(const rp_plasma *plasma, const slice_source *source, int patch, rp_box cells,
                       int64_t count, double *sums)
{
    const int z = plasma->level.mesh->grid.dims - 1;
    const rp_box own = rp_patch_box(&plasma->level.mesh->grid, plasma->level.mesh->patches[patch]);
    bool has_any = false;
    for (int upper = 0; upper < 2 && source->count > 0; upper++) {
        const double layer = floor(source->place) + upper, share = 1.0 - fabs(source->place - layer);
        cells.lo[z] = (int64_t)layer;
        cells.hi[z] = cells.lo[z] + 1;
        if (cells.lo[z] < own.lo[z] || cells.lo[z] >= own.hi[z])
            continue;
        RP_SCOPED double *values = probe_layer(plasma, source->components, patch, cells, count);
        for (int64_t i = 0; i < count; i++)
            for (int q = 0; q < source->count; q++)
                sums[i * QUANTITIES + source->first + q] += share * values[6 * i + q];
        has_any = true;
    }
    return has_any;
}

/* What one step adds to a slice. */
typedef struct {
    int64_t slice; /* numbered as the cells of an rp_cell_row are */
    double share;
} slice_term;

static void fill_row(const snapshot_plane *plane, slice_term term, const int64_t cell[3],
                     double values[QUANTITIES], rp_cell_row *row)
{
    const rp_plasma *plasma = plane->plasma;
    const rp_box *region = &plane->btd->series.region.cells;
    *row = (rp_cell_row){plane->number, term.slice};
    for (int axis = plasma->level.mesh->grid.dims - 2; axis >= 0; axis--)
        row->cell = row->cell * (region->hi[axis] - region->lo[axis]) + cell[axis] - region->lo[axis];
    values[RP_PLOT_RHO] /= plasma->units.charge;
    rp_boost_fields(rp_back_to_lab(plasma->config->boost), values);
    rp_boost_pair(rp_back_to_lab(plasma->config->boost), &values[RP_PLOT_RHO], &values[RP_PLOT_CURRENT + 2]);
    for (int i = 0; i < plane->btd->series.field_count; i++) {
        const int quantity = plane->btd->series.fields[i].quantity;
        double unit = quantity < RP_PLOT_RHO ? plasma->units.current : plasma->units.charge;
        if (quantity < RP_PLOT_CURRENT)
            unit = plasma->units.field[quantity];
        ((double *)(row + 1))[i] = term.share * values[quantity] * unit;
    }
}

static void slice_patch(const snapshot_plane *plane, slice_term term, const slice_source sources[3],
                        int patch)
{
    const rp_plasma *plasma = plane->plasma;
    const int z = plasma->level.mesh->grid.dims - 1;
    const rp_box own = rp_patch_box(&plasma->level.mesh->grid, plasma->level.mesh->patches[patch]);
    if (fmax(sources[0].place, sources[1].place) + 1.0 < (double)own.lo[z] ||
        fmin(sources[0].place, sources[1].place) >= (double)own.hi[z])
        return;
    rp_box cells = rp_box_intersection(own, plane->btd->series.region.cells);
    cells.lo[z] = 0;
    cells.hi[z] = 1;
    const int64_t count =
        (cells.hi[0] - cells.lo[0]) * (cells.hi[1] - cells.lo[1]) * (cells.hi[2] - cells.lo[2]);
    RP_SCOPED double *sums = rp_allocate(count * QUANTITIES, sizeof *sums);
    double *next = sums;
    bool has_any = false;
    for (int source = 0; source < 3; source++)
        has_any = add_layers(plasma, &sources[source], patch, cells, count, sums) || has_any;
    rp_particle_buffer rows = {.size = rp_row_size(plasma, plane->btd, RP_FIELD_STREAM)};
    if (has_any)
        RP_EACH_POINT(cell, cells) {
            fill_row(plane, term, cell, next, (rp_cell_row *)rp_buffer_extend(&rows, 1));
            next += QUANTITIES;
        }
    rp_spool_append(plasma->run->spool, rp_stream_key(plane->btd, plane->number, RP_FIELD_STREAM), rows.data,
                    rows.count * (int64_t)rows.size);
    free(rows.data);
}

/* The boost mixes jz with rho. */
static bool needs_charge(const rp_series *series)
{
    for (int i = 0; i < series->field_count; i++)
        if (series->fields[i].quantity == RP_PLOT_RHO || series->fields[i].quantity == RP_PLOT_CURRENT + 2)
            return true;
    return false;
}

/* The end of a step, whose fields add to the slices around it. */
typedef struct {
    int64_t step;
    double time;          /* s */
    int shift;            /* cells; the current has stayed where it was before this shift */
    bool *charged_layers; /* the bins along z whose charge the slices need; NULL if there is none */
} field_time;

/* WarpX takes a slice only between the centres of the first and last cell, both before and after the shift.
 */
static bool is_between_centres(const rp_grid *grid, double place, int shift)
{
    return fmin(place, place + shift) > 0.0 &&
           fmax(place, place + shift) < (double)(grid->cells[grid->dims - 1] - 1);
}

/* One slice to which the step adds. */
typedef struct {
    snapshot_plane plane;
    slice_term term;
    double place; /* as in slice_source */
} slice;

/* Returns false if the step adds nothing to the slice of that tick. */
static bool find_slice(const snapshot_plane *plane, int64_t tick, const field_time *now, slice *found)
{
    const rp_plasma *plasma = plane->plasma;
    const rp_btd *btd = plane->btd;
    const rp_snapshot *snapshot = &btd->snapshots[plane->number];
    const rp_grid *grid = &plasma->level.mesh->grid;
    const int z = grid->dims - 1;
    const double lead = (double)(tick - now->step * btd->slices_per_step) / (double)btd->slices_per_step;
    *found = (slice){
        *plane,
        {snapshot->last_tick - tick + now->step % rp_sums_per_cell(btd) * btd->slice_count, 1.0 - fabs(lead)},
        (plane_at(plane, now->time + lead * plasma->config->dt) - grid->lo[z]) / grid->spacing[z] - 0.5};
    if (btd->fills_end_slices || btd->slices_per_step > 1)
        return tick >= snapshot->entry_tick && tick <= snapshot->exit_tick;
    return now->step > 0 && is_between_centres(grid, found->place, now->shift);
}

static double place_inside(const rp_grid *grid, double place)
{
    return fmin(fmax(place, 0.0), (double)(grid->cells[grid->dims - 1] - 1));
}

/* A slice reads three layers of nodes, which the filter and the particles' shape widen. */
static void mark_charged_layers(const slice *taken, field_time *now)
{
    const rp_plasma *plasma = taken->plane.plasma;
    const rp_grid *grid = &plasma->level.mesh->grid;
    if (!needs_charge(&taken->plane.btd->series))
        return;
    const int z = grid->dims - 1, reach = plasma->config->filter_passes[z] + (plasma->model.order + 1) / 2;
    const int64_t end = rp_column_start(grid, z, grid->patches[z]),
                  node = (int64_t)place_inside(grid, taken->place);
    if (!now->charged_layers)
        now->charged_layers = rp_allocate(end, sizeof(bool));
    for (int64_t bin = node - reach; bin <= node + 2 + reach; bin++)
        if (grid->periodic[z] || (bin >= 0 && bin < end))
            now->charged_layers[rp_wrap(bin, end)] = true;
}

static void take_slice(const slice *taken, field_time *now)
{
    const rp_plasma *plasma = taken->plane.plasma;
    const rp_grid *grid = &plasma->level.mesh->grid;
    rp_run_stage(plasma->run, "snapshots");
    const bool has_charge = needs_charge(&taken->plane.btd->series);
    const double inside = place_inside(grid, taken->place);
    slice_source sources[3] = {
        {0, 6, .place = inside},
        {RP_PLOT_CURRENT, plasma->level.current ? 3 : 0,
         .place = place_inside(grid, taken->place + now->shift)},
        {RP_PLOT_RHO, has_charge ? 1 : 0, {{rp_btd_charge(plasma)->result, 0}}, .place = inside}};
    for (int c = 0; c < 6; c++)
        sources[0].components[c] = rp_shown_component(plasma, c);
    for (int c = 0; c < sources[1].count; c++)
        sources[1].components[c] = (rp_component){rp_component_of(plasma, plasma->level.current, c),
                                                  rp_yee_symmetry(grid, c).staggered};
    for (int patch = 0; patch < plasma->level.mesh->patch_count; patch++)
        slice_patch(&taken->plane, taken->term, sources, patch);
}

/* A slice between two steps is interpolated linearly, so each of the two adds a term to it. */
static void each_slice(const rp_plasma *plasma, field_time *now, void (*visit)(const slice *, field_time *))
{
    RP_EACH_DIAGNOSTIC(rp_btd, btd, plasma->config, &rp_back_transformed_kind)
        for (int number = 0; btd->series.field_count > 0 && number < btd->snapshot_count; number++) {
            const snapshot_plane plane = plane_of(plasma, btd, number);
            const int64_t per_step = btd->slices_per_step, last = btd->snapshots[number].last_tick;
            slice found;
            for (int64_t tick = rp_max((now->step - 1) * per_step, last - btd->slice_count) + 1;
                 tick <= last && tick < (now->step + 1) * per_step; tick++)
                if (find_slice(&plane, tick, now, &found))
                    visit(&found, now);
        }
}

static void take_slices(const rp_plasma *plasma, field_time now)
{
    each_slice(plasma, &now, mark_charged_layers);
    if (now.charged_layers) {
        rp_work_space *charge = rp_btd_charge(plasma);
        rp_run_stage(plasma->run, "snapshots");
        if (!charge->result)
            *charge = rp_work_space_create(plasma);
        rp_charge_density_from(plasma, -1, now.charged_layers, charge);
    }
    each_slice(plasma, &now, take_slice);
    free(now.charged_layers);
}

void rp_capture_fields(rp_plasma *plasma)
{
    const rp_run *run = plasma->run;
    take_slices(plasma, (field_time){run->step + 1, run->time + plasma->config->dt, .shift = plasma->shift});
}

void rp_capture_initial_fields(rp_plasma *plasma)
{
    if (plasma->run->step == 0)
        take_slices(plasma, (field_time){0});
}
