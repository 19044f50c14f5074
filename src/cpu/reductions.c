/* reductions.c: sums and maxima over cells and particles, with the same bits on any number of threads. */
#include "view.h"

#include "rapidity/physics/pic/reductions.h"

#include <stdlib.h>

static void clear_terms(rp_terms terms, double *results)
{
    for (int term = 0; term < terms.count; term++)
        results[term] = rp_empty_term(terms);
}

static void combine_terms(rp_terms terms, double *results, const double *more)
{
    for (int term = 0; term < terms.count; term++)
        results[term] = rp_combine_terms(terms, results[term], more[term]);
}

/* Each SIMD lane keeps results of its own, which combine_lanes joins at the end. */
static void clear_lanes(rp_terms terms, rp_real *lanes)
{
    for (int term = 0; term < terms.count; term++)
        lanes[term] = rp_splat(rp_empty_term(terms));
}

RP_HD void add_to_lanes(rp_terms terms, rp_real *lanes, const rp_real *more, rp_mask live)
{
    RP_UNROLLED(term, terms.count) {
        const rp_real old = lanes[term], next = more[term];
        /* NOLINTNEXTLINE(misc-redundant-expression): it finds a NaN. */
        const rp_mask replaces = (next > old) | (next != next);
        lanes[term] =
            terms.are_maxima ? rp_select(live & replaces, next, old) : rp_select(live, old + next, old);
    }
}

static void combine_lanes(rp_terms terms, const rp_real *lanes, double *results)
{
    clear_terms(terms, results);
    for (int term = 0; term < terms.count; term++)
        for (int lane = 0; lane < RP_LANES; lane++)
            results[term] = rp_combine_terms(terms, results[term], lanes[term][lane]);
}

static rp_real function_of_cells(const rp_mesh *mesh, const rp_cell_reduction *reduction,
                                 const int64_t first[3], int64_t at, rp_mask live)
{
    rp_real fields[RP_MAX_CENTRED], values = rp_splat(0.0);
    for (int c = 0; c < RP_MAX_CENTRED; c++)
        fields[c] = rp_centred(reduction, &mesh->layout, c, at);
    for (int lane = 0; lane < RP_LANES && live[lane]; lane++) {
        double arguments[3 + RP_MAX_CENTRED];
        for (int c = 0; c < RP_MAX_CENTRED; c++)
            arguments[3 + c] = fields[c][lane];
        const int64_t cell[3] = {first[0] + lane, first[1], first[2]};
        values[lane] = rp_function_of_cell(reduction, &mesh->grid, cell, arguments);
    }
    return values;
}

/* Lanes past the end of a row read within the field's margin. */
RP_HD void reduce_patch(rp_cell_terms_kind kind, const rp_mesh *mesh, const rp_cell_reduction *reduction,
                        int patch, double *results)
{
    const rp_terms terms = rp_cell_terms(kind);
    const rp_box box = rp_patch_box(&mesh->grid, mesh->patches[patch]);
    const rp_box cells = rp_box_intersection(box, reduction->cells);
    rp_real lanes[RP_MAX_TERMS], more[RP_MAX_TERMS];
    clear_lanes(terms, lanes);
    RP_EACH_POINT(cell, cells) {
        const int64_t at = rp_field_index(&mesh->layout, patch, (int)(cell[0] - box.lo[0]),
                                          (int)(cell[1] - box.lo[1]), (int)(cell[2] - box.lo[2]));
        const rp_mask live = rp_lane_numbers() < cells.hi[0] - cell[0];
        if (terms.count <= 2 && reduction->function.length) {
            more[0] = function_of_cells(mesh, reduction, cell, at, live);
            more[1] = -more[0];
        } else {
            rp_terms_of_cell(kind, reduction, &mesh->layout, at, more);
        }
        add_to_lanes(terms, lanes, more, live);
        cell[0] += RP_LANES - 1;
    }
    combine_lanes(terms, lanes, results + (int64_t)patch * terms.count);
}

void rp_cpu_reduce_cells(rp_pic *pic, const rp_cell_reduction *reduction, double *results)
{
    const rp_mesh *mesh = pic->mesh;
#pragma omp parallel for schedule(dynamic) if (mesh->layout.component_stride > RP_POINTS_WORTH_THREADS)
    for (int patch = 0; patch < mesh->patch_count; patch++) {
        if (reduction->kind == RP_CELLS_CROSS)
            reduce_patch(RP_CELLS_CROSS, mesh, reduction, patch, results);
        else if (reduction->kind == RP_CELLS_PEAKS)
            reduce_patch(RP_CELLS_PEAKS, mesh, reduction, patch, results);
        else if (reduction->kind == RP_CELLS_INTEGRAL)
            reduce_patch(RP_CELLS_INTEGRAL, mesh, reduction, patch, results);
        else if (reduction->kind == RP_CELLS_RANGE)
            reduce_patch(RP_CELLS_RANGE, mesh, reduction, patch, results);
        else if (reduction->kind == RP_CELLS_SQUARES)
            reduce_patch(RP_CELLS_SQUARES, mesh, reduction, patch, results);
        else
            reduce_patch(RP_CELLS_FLUX, mesh, reduction, patch, results);
    }
}

static void locate(const rp_pic *pic, const rp_block_view *block, int lane, double position[3])
{
    int64_t bin[3];
    double fractions[3] = {0.0, 0.0, 0.0};
    rp_tile_bin(pic, block->tile, block->bins[lane], bin);
    RP_UNROLLED(axis, 3)
        if (axis < pic->mesh->grid.dims)
            fractions[axis] = block->attributes[RP_FRACTION + axis][lane];
    rp_particle_position(&pic->mesh->grid, pic->model->order, bin, fractions, position);
}

typedef struct {
    rp_real results[RP_MAX_TERMS];
    const rp_pic *pic;
    const rp_particle_reduction *reduction;
    const rp_pic_species *species;
    const rp_kick *kick;
} tile_reduction;

RP_HD void add_block(rp_particle_terms_kind kind, const rp_block_view *block, tile_reduction *tile)
{
    rp_real position[3] = {rp_splat(0.0), rp_splat(0.0), rp_splat(0.0)}, of_block[RP_MAX_TERMS];
    for (int lane = 0; kind >= RP_PARTICLES_EXTREMA && lane < RP_LANES; lane++) {
        double place[3];
        locate(tile->pic, block, lane, place);
        RP_UNROLLED(axis, 3)
            position[axis][lane] = place[axis];
    }
    rp_terms_of_particle(kind, tile->reduction, position, block->momentum, block->attributes[RP_WEIGHT],
                         of_block);
    add_to_lanes(rp_particle_terms(kind), tile->results, of_block, block->live);
}

static void add_totals(const rp_block_view *block, void *context)
{
    add_block(RP_PARTICLES_TOTALS, block, context);
}

static void add_velocities(const rp_block_view *block, void *context)
{
    add_block(RP_PARTICLES_VELOCITIES, block, context);
}

static void add_extrema(const rp_block_view *block, void *context)
{
    add_block(RP_PARTICLES_EXTREMA, block, context);
}

static void add_moments(const rp_block_view *block, void *context)
{
    add_block(RP_PARTICLES_MOMENTS, block, context);
}

static void add_power(const rp_block_view *block, void *context)
{
    tile_reduction *tile = context;
    const rp_pic_species *species = tile->species;
    const rp_exposure exposure = {&tile->pic->model->applied, &species->injection_plane, species->gathers,
                                  tile->kick->time, tile->kick->steps * species->kick};
    const rp_real *u = block->attributes + RP_MOMENTUM;
    const bool looks = tile->kick->part == RP_NO_PUSH;
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        double seen[3], terms[RP_POWER_TERMS];
        for (int c = 0; looks && c < 3; c++)
            seen[c] = block->fields[c][lane];
        rp_pushed_particle particle = {
            .before = {u[0][lane], u[1][lane], u[2][lane]},
            .after = {block->momentum.x[lane], block->momentum.y[lane], block->momentum.z[lane]},
            .weight = block->attributes[RP_WEIGHT][lane],
            .charge_state =
                species->charge_attribute ? block->attributes[species->charge_attribute][lane] : 1.0,
            .seen = looks ? seen : NULL};
        locate(tile->pic, block, lane, particle.position);
        rp_power_of_particle(tile->reduction, &exposure, &particle, terms);
        for (int term = 0; term < RP_POWER_TERMS; term++)
            tile->results[term][lane] += terms[term];
    }
}

static void reduce_tile(const rp_pic *pic, const rp_tile *tile, int species, const rp_kick *kick,
                        const rp_particle_reduction *reduction, double *results)
{
    static rp_block_visitor *const visitors[] = {[RP_PARTICLES_TOTALS] = add_totals,
                                                 [RP_PARTICLES_VELOCITIES] = add_velocities,
                                                 [RP_PARTICLES_EXTREMA] = add_extrema,
                                                 [RP_PARTICLES_MOMENTS] = add_moments,
                                                 [RP_PARTICLES_POWER] = add_power};
    const rp_terms terms = rp_particle_terms(reduction->kind);
    if (rp_count_in_tile(&tile->particles[species]) == 0) {
        clear_terms(terms, results);
        return;
    }
    tile_reduction lanes = {
        .pic = pic, .reduction = reduction, .species = &pic->model->species[species], .kick = kick};
    clear_lanes(terms, lanes.results);
    pic->kernels->visit(pic, tile, species, kick, visitors[reduction->kind], &lanes);
    combine_lanes(terms, lanes.results, results);
}

void rp_cpu_reduce_particles(rp_pic *pic, int species, const rp_kick *kick,
                             const rp_particle_reduction *reduction, double *results)
{
    const rp_terms terms = rp_particle_terms(reduction->kind);
    double *of_tiles = rp_allocate(pic->tile_count * terms.count, sizeof *of_tiles);
#pragma omp parallel for schedule(dynamic)
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        reduce_tile(pic, &pic->tiles[tile], species, kick, reduction, of_tiles + tile * terms.count);
    for (int64_t patch = 0; patch < pic->mesh->patch_count; patch++) {
        clear_terms(terms, results + patch * terms.count);
        for (int64_t tile = pic->first_tile[patch]; tile < pic->first_tile[patch + 1]; tile++)
            combine_terms(terms, results + patch * terms.count, of_tiles + tile * terms.count);
    }
    free(of_tiles);
}
