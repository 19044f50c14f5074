/* reductions.c: sums and maxima over cells and particles, with the same bits on any number of threads. */
#include "applied.h"
#include "terms.h"

#include "rapidity/math/formulas.h"
#include "rapidity/physics/pic/survey.h"
#include "rapidity/threads.h"

#include <stdlib.h>

static void clear_terms(rp_terms terms, double *results)
{
    for (int term = 0; term < terms.count; term++)
        results[term] = rp_empty_term(terms);
}

void rp_combine_lanes(rp_terms terms, const rp_real *lanes, double *results)
{
    clear_terms(terms, results);
    for (int term = 0; term < terms.count; term++)
        for (int lane = 0; lane < RP_LANES; lane++)
            results[term] = rp_combine_terms(terms, results[term], lanes[term][lane]);
}

/* ---- Over cells. ---- */

enum { STRIP = 64 * RP_LANES }; /* points along axis 0 */

/* Sums the squares of `length` points along axis 0, in all rows of a patch from the point `first` on. Each
 * column has a sum of its own, so no addition waits for the one before. */
static rp_real squares_of_strip(const rp_mesh *mesh, rp_component component, int patch, const rp_box *box,
                                int first, int length)
{
    const rp_grid *grid = &mesh->grid;
    const int vectors = (int)rp_divide_up(length, RP_LANES);
    rp_real columns[STRIP / RP_LANES], total = rp_splat(0.0);
    for (int i = 0; i < vectors; i++)
        columns[i] = rp_splat(0.0);
    for (int k = 0; k < box->hi[2] - box->lo[2]; k++) {
        const double of_plane = rp_volume_share(grid, component.staggered, 2, box->lo[2] + k);
        for (int j = 0; j < box->hi[1] - box->lo[1]; j++) {
            const double share = of_plane * rp_volume_share(grid, component.staggered, 1, box->lo[1] + j);
            const double *row = component.values + rp_field_index(&mesh->layout, patch, first, j, k);
            for (int64_t i = 0; share > 0.0 && i < vectors; i++)
                columns[i] += share * rp_load_lanes(row + i * RP_LANES) * rp_load_lanes(row + i * RP_LANES);
        }
    }
    for (int i = 0; i < vectors; i++) {
        const int64_t start = box->lo[0] + first + (int64_t)i * RP_LANES;
        rp_real shares = rp_splat(1.0);
        for (int lane = 0; (start <= 0 || start + RP_LANES > grid->cells[0]) && lane < RP_LANES; lane++)
            shares[lane] = rp_volume_share(grid, component.staggered, 0, start + lane);
        const rp_mask counts = (shares > 0.0) & (rp_lane_numbers() < length - i * RP_LANES);
        total += rp_select(counts, shares * columns[i], rp_splat(0.0));
    }
    return total;
}

typedef struct {
    const rp_mesh *mesh;
    rp_component component;
    double *sums;
} squares_pass;

static void sum_squares_of_patch(const void *context, int64_t patch)
{
    const squares_pass *pass = context;
    const rp_box box = rp_patch_box(&pass->mesh->grid, pass->mesh->patches[patch]);
    const int length = (int)(box.hi[0] - box.lo[0]);
    rp_real lanes = rp_splat(0.0);
    for (int first = 0; first < length; first += STRIP)
        lanes += squares_of_strip(pass->mesh, pass->component, (int)patch, &box, first,
                                  (int)rp_min(STRIP, length - first));
    rp_combine_lanes((rp_terms){1, false}, &lanes, &pass->sums[patch]);
}

void rp_cpu_sum_squares(rp_pic *pic, rp_component component, double *sums)
{
    rp_for_each(pic->mesh->patch_count, pic->mesh->layout.component_stride > RP_POINTS_WORTH_THREADS,
                sum_squares_of_patch, &(squares_pass){pic->mesh, component, sums});
}

enum { BATCH = RP_FORMULA_POINTS / RP_LANES }; /* vectors of cells that are centred together */

typedef struct {
    const rp_mesh *mesh;
    const rp_cell_reduction *reduction;
    rp_formulas *function;                              /* or NULL */
    int centred_count;                                  /* the components that the terms read */
    int axes[RP_MAX_CENTRED], steps[RP_MAX_CENTRED][3]; /* for rp_mean_around */
    double *results;
} cell_pass;

static cell_pass plan_cells(const rp_mesh *mesh, const rp_cell_reduction *reduction)
{
    cell_pass pass = {mesh, reduction, .centred_count = rp_cell_terms(reduction->kind).count > 2 ? 6 : 1};
    if (reduction->function.length) {
        pass.function = rp_formulas_create(&reduction->function, 1, rp_missing_coordinates(&mesh->grid),
                                           (double[3 + RP_MAX_CENTRED]){0.0});
        pass.centred_count = RP_MAX_CENTRED;
    }
    for (int c = 0; c < pass.centred_count; c++)
        for (int axis = 0; axis < mesh->grid.dims; axis++) {
            pass.steps[c][pass.axes[c]] = rp_step_to_centre(reduction->components[c], &mesh->layout, axis);
            pass.axes[c] += pass.steps[c][pass.axes[c]] != 0;
        }
    return pass;
}

RP_HD void centre_by(int axes, const cell_pass *pass, int c, int64_t at, int count, rp_real *restrict centred)
{
    const double *values = pass->reduction->components[c].values + at, unit = pass->reduction->units[c];
    const int step[3] = {pass->steps[c][0], pass->steps[c][1], pass->steps[c][2]};
    for (int64_t i = 0; i < count; i++)
        centred[i] = unit * rp_mean_around(values + i * RP_LANES, axes, step);
}

RP_HD void centre_component(const cell_pass *pass, int c, int64_t at, int count, rp_real *centred)
{
    if (!pass->reduction->components[c].values)
        memset(centred, 0, (size_t)count * sizeof *centred);
    else if (pass->axes[c] == 0)
        centre_by(0, pass, c, at, count, centred);
    else if (pass->axes[c] == 1)
        centre_by(1, pass, c, at, count, centred);
    else if (pass->axes[c] == 2)
        centre_by(2, pass, c, at, count, centred);
    else
        centre_by(3, pass, c, at, count, centred);
}

/* Replaces the first component by the function, for `count` vectors of cells from a global one on. */
static void evaluate_function(const cell_pass *pass, const int64_t first[3], int count,
                              rp_real centred[][BATCH])
{
    const rp_grid *grid = &pass->mesh->grid;
    rp_real positions[3][BATCH], values[BATCH], lanes = {0};
    const double *arguments[3 + RP_MAX_CENTRED] = {NULL};
    RP_UNROLLED(lane, RP_LANES)
        lanes[lane] = lane;
    for (int axis = 0; axis < grid->dims; axis++) {
        arguments[rp_component_along(grid->dims, axis)] = (double *)positions[axis];
        for (int i = 0; i < count; i++) {
            const rp_real along = axis == 0 ? lanes + (double)(i * RP_LANES) : rp_splat(0.0);
            positions[axis][i] = grid->lo[axis] + (along + ((double)first[axis] + 0.5)) * grid->spacing[axis];
        }
    }
    for (int c = 0; c < RP_MAX_CENTRED; c++)
        arguments[3 + c] = (double *)centred[c];
    rp_formulas_evaluate(pass->function, arguments, (int64_t)count * RP_LANES,
                         (double *[]){(double *)values});
    memcpy(centred[0], values, (size_t)count * sizeof *values);
}

static void centre_cells(const cell_pass *pass, const int64_t first[3], int64_t at, int count,
                         rp_real centred[][BATCH])
{
    for (int c = 0; c < pass->centred_count; c++)
        if (!pass->function || rp_formulas_arguments(pass->function) >> (3 + c) & 1U)
            centre_component(pass, c, at, count, centred[c]);
    if (pass->function)
        evaluate_function(pass, first, count, centred);
}

/* Lanes past the end of a row read within the field's margin. */
RP_HD void reduce_patch(rp_cell_terms_kind kind, const cell_pass *pass, int patch)
{
    const rp_mesh *mesh = pass->mesh;
    const rp_terms terms = rp_cell_terms(kind);
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    const rp_box cells = rp_box_intersection(box, pass->reduction->cells);
    rp_real lanes[RP_MAX_TERMS], more[RP_MAX_TERMS], centred[RP_MAX_CENTRED][BATCH];
    rp_clear_lanes(terms, lanes);
    RP_EACH_POINT(cell, cells) {
        const int64_t at = rp_field_index(&mesh->layout, patch, (int)(cell[0] - box.lo[0]),
                                          (int)(cell[1] - box.lo[1]), (int)(cell[2] - box.lo[2]));
        const int count = (int)rp_min(BATCH, rp_divide_up(cells.hi[0] - cell[0], RP_LANES));
        if (rp_centres_components(kind))
            centre_cells(pass, cell, at, count, centred);
        for (int64_t i = 0; i < count; i++) {
            rp_real fields[6];
            RP_UNROLLED(c, !rp_centres_components(kind) ? 0 : terms.count > 2 ? 6 : 1)
                fields[c] = centred[c][i];
            if (rp_centres_components(kind))
                rp_terms_of_centre(kind, fields, more);
            else
                more[0] = rp_term_on_grid(kind, pass->reduction, &mesh->layout, at + i * RP_LANES);
            rp_add_terms_to_lanes(terms, lanes, more,
                                  rp_lane_numbers() < cells.hi[0] - cell[0] - i * RP_LANES);
        }
        cell[0] += BATCH * RP_LANES - 1;
    }
    rp_real done[RP_MAX_TERMS]; /* a copy, so that the loop keeps its terms in registers */
    RP_UNROLLED(term, terms.count)
        done[term] = lanes[term];
    rp_combine_lanes(terms, done, pass->results + (int64_t)patch * terms.count);
}

static void reduce_any_patch(const void *context, int64_t patch)
{
    const cell_pass *pass = context;
    const rp_cell_terms_kind kind = pass->reduction->kind;
    if (kind == RP_CELLS_CROSS)
        reduce_patch(RP_CELLS_CROSS, pass, (int)patch);
    else if (kind == RP_CELLS_PEAKS)
        reduce_patch(RP_CELLS_PEAKS, pass, (int)patch);
    else if (kind == RP_CELLS_INTEGRAL)
        reduce_patch(RP_CELLS_INTEGRAL, pass, (int)patch);
    else if (kind == RP_CELLS_RANGE)
        reduce_patch(RP_CELLS_RANGE, pass, (int)patch);
    else if (kind == RP_CELLS_SQUARES)
        reduce_patch(RP_CELLS_SQUARES, pass, (int)patch);
    else
        reduce_patch(RP_CELLS_FLUX, pass, (int)patch);
}

/* A face or a layer of cells is too little work for threads. */
void rp_cpu_reduce_cells(rp_pic *pic, const rp_cell_reduction *reduction, double *results)
{
    const rp_mesh *mesh = pic->mesh;
    cell_pass pass = plan_cells(mesh, reduction);
    pass.results = results;
    const rp_box domain = {.hi = {mesh->grid.cells[0], mesh->grid.cells[1], mesh->grid.cells[2]}};
    const int64_t cells = rp_box_volume(rp_box_intersection(reduction->cells, domain));
    rp_for_each(mesh->patch_count, rp_min(cells, mesh->layout.component_stride) > RP_POINTS_WORTH_THREADS,
                reduce_any_patch, &pass);
    rp_formulas_destroy(pass.function);
}

/* ---- Over particles. ---- */

void rp_cpu_combine_tiles(const rp_pic *pic, int species, rp_terms terms, const double *of_tiles,
                          double *results)
{
    for (int64_t patch = 0; patch < pic->mesh->patch_count; patch++, results += terms.count) {
        clear_terms(terms, results);
        for (int64_t tile = pic->first_tile[patch]; tile < pic->first_tile[patch + 1]; tile++)
            for (int term = 0; rp_count_in_tile(&pic->tiles[tile].particles[species]) && term < terms.count;
                 term++)
                results[term] = rp_combine_terms(terms, results[term], of_tiles[tile * RP_MAX_TERMS + term]);
    }
}

typedef struct {
    rp_real results[RP_POWER_TERMS];
    const rp_pic *pic;
    const rp_particle_reduction *reduction;
    const rp_pic_species *species;
    const rp_kick *kick;
} tile_reduction;

static void find_exposure(const tile_reduction *tile, const rp_block_view *block,
                          rp_pushed_particle *particle)
{
    const rp_injection_plane *plane = &tile->species->injection_plane;
    rp_real applied[6] = {0};
    if (tile->pic->applied)
        rp_cpu_add_applied(
            tile->pic, tile->kick->time,
            &(rp_block_list){block->tile, false, 1, &block->attributes, &block->bins, &block->live}, applied);
    RP_UNROLLED(c, 3)
        particle->applied[c] = applied[c] + tile->pic->model->applied.constant[c];
    particle->share = rp_splat(1.0);
    for (int lane = 0; plane->exists && lane < RP_LANES; lane++)
        particle->share[lane] =
            rp_share_past_plane(plane, tile->kick->time, 1.0, particle->position[2][lane]);
}

static void add_power(const rp_block_view *block, void *context)
{
    tile_reduction *tile = context;
    const rp_pic_species *species = tile->species;
    const rp_real *u = block->attributes + RP_MOMENTUM;
    rp_pushed_particle particle = {.before = {u[0], u[1], u[2]},
                                   .after = {block->momentum.x, block->momentum.y, block->momentum.z},
                                   .weight = block->attributes[RP_WEIGHT],
                                   .charge_state = species->charge_attribute
                                                       ? block->attributes[species->charge_attribute]
                                                       : rp_splat(1.0),
                                   .seen = tile->kick->part == RP_NO_PUSH ? block->fields : NULL,
                                   .gathers = species->gathers,
                                   .kick = tile->kick->steps * species->kick};
    rp_find_positions(tile->pic, block, particle.position);
    find_exposure(tile, block, &particle);
    rp_real terms[RP_POWER_TERMS];
    rp_power_of_particle(tile->reduction, &particle, terms);
    rp_add_terms_to_lanes(rp_particle_terms(RP_PARTICLES_POWER), tile->results, terms, block->live);
}

static void reduce_power(const rp_pic *pic, int species, const rp_kick *kick,
                         const rp_particle_reduction *reduction, double *results)
{
    const rp_terms terms = rp_particle_terms(RP_PARTICLES_POWER);
    double *of_tiles = rp_allocate_aligned(pic->tile_count, RP_MAX_TERMS * sizeof *of_tiles);
#pragma omp parallel for schedule(dynamic, 4)
    for (int64_t tile = 0; tile < pic->tile_count; tile++) {
        if (rp_count_in_tile(&pic->tiles[tile].particles[species]) == 0)
            continue;
        tile_reduction lanes = {
            .pic = pic, .reduction = reduction, .species = &pic->model->species[species], .kick = kick};
        pic->kernels->visit(pic, &pic->tiles[tile], species, kick, add_power, &lanes);
        rp_combine_lanes(terms, lanes.results, of_tiles + tile * RP_MAX_TERMS);
    }
    rp_cpu_combine_tiles(pic, species, terms, of_tiles, results);
    free(of_tiles);
}

void rp_cpu_reduce_particles(rp_pic *pic, int species, const rp_kick *kick,
                             const rp_particle_reduction *reduction, double *results)
{
    if (reduction->kind == RP_PARTICLES_POWER)
        reduce_power(pic, species, kick, reduction, results);
    else
        rp_cpu_survey(pic, species, kick, &(rp_survey){1, {*reduction}, .terms = {results}});
}
