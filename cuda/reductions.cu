/* reductions.cu: sums, maxima and probes for the reduced diagnostics. */
#include "kick.cuh"

#include "rapidity/physics/pic/probe.h"
#include "rapidity/physics/pic/reductions.h"

#include <string.h>

namespace
{

/* A thread takes enough items for its own sum to outweigh the cost of combining it with its warp's. */
enum { ITEMS_PER_THREAD = 16 };

constexpr rp_counter sign_bit = 1ULL << 63;

/* Maps a real to an integer for atomicMax. The integers keep the reals' order, with NaN above all of them,
 * and the integer 0 stands below all of them. */
RP_DEVICE rp_counter rank_of(double value)
{
    rp_counter bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (isnan(value))
        return ~0ULL;
    return bits & sign_bit ? ~bits : bits | sign_bit;
}

void turn_rank_to_real(double *place)
{
    rp_counter bits = 0;
    memcpy(&bits, place, sizeof bits);
    const bool is_empty = bits == 0;
    bits = bits & sign_bit ? bits ^ sign_bit : ~bits;
    memcpy(place, &bits, sizeof bits);
    if (is_empty)
        *place = -(double)INFINITY;
}

/* Combines a thread's terms into those of its patch, which is -1 if it has none. All of the warp's threads
 * must call it. */
__device__ __noinline__ void share_terms(rp_terms terms, const double *own, int patch, double *results)
{
    const int leader = __ffs((int)__ballot_sync(RP_ALL_LANES, patch >= 0)) - 1;
    if (leader < 0)
        return;
    const int leading_patch = __shfl_sync(RP_ALL_LANES, patch, leader);
    const bool has_one_patch = __all_sync(RP_ALL_LANES, patch < 0 || patch == leading_patch);
    RP_ROLLED
    for (int term = 0; term < terms.count; term++) {
        double value = own[term];
        for (int distance = RP_WARP / 2; has_one_patch && distance > 0; distance /= 2)
            value = rp_combine_terms(terms, value, __shfl_xor_sync(RP_ALL_LANES, value, distance));
        if (has_one_patch ? rp_lane() != leader : patch < 0)
            continue;
        double *result = &results[(int64_t)patch * terms.count + term];
        if (terms.are_maxima)
            atomicMax(reinterpret_cast<rp_counter *>(result), rank_of(value));
        else
            atomicAdd(result, value);
    }
}

RP_DEVICE void clear_terms(rp_terms terms, double *own)
{
    for (int term = 0; term < terms.count; term++)
        own[term] = rp_empty_term(terms);
}

RP_DEVICE void add_terms(rp_terms terms, double *own, const double *more)
{
    for (int term = 0; term < terms.count; term++)
        own[term] = rp_combine_terms(terms, own[term], more[term]);
}

RP_DEVICE double centred(const rp_cell_reduction &reduction, const rp_layout &layout, int c, int64_t at)
{
    const rp_component component = reduction.components[c];
    const int step[3] = {rp_step_to_centre(component, &layout, 0), rp_step_to_centre(component, &layout, 1),
                         rp_step_to_centre(component, &layout, 2)};
    return component.values ? reduction.units[c] * rp_mean_around(component.values + at, 3, step) : 0.0;
}

template <rp_cell_terms_kind kind>
RP_DEVICE void find_terms_of_centre(const rp_tiling &tiling, const rp_cell_reduction &reduction,
                                    const int64_t cell[3], int64_t at, double *terms)
{
    constexpr bool is_of_one = kind == RP_CELLS_INTEGRAL || kind == RP_CELLS_RANGE;
    double fields[6];
    if (is_of_one && reduction.function.length) {
        const double centre[3] = {(double)cell[0] + 0.5, (double)cell[1] + 0.5, (double)cell[2] + 0.5};
        double arguments[3 + RP_MAX_CENTRED];
        rp_grid_position(&tiling.grid, centre, arguments);
        for (int c = 0; c < RP_MAX_CENTRED; c++)
            arguments[3 + c] = centred(reduction, tiling.layout, c, at);
        fields[0] = rp_evaluate(reduction.function, arguments);
    } else {
        RP_UNROLLED(c, is_of_one ? 1 : 6)
            fields[c] = centred(reduction, tiling.layout, c, at);
    }
    rp_terms_of_centre(kind, fields, terms);
}

template <rp_cell_terms_kind kind>
__global__ void reduce_cells(const __grid_constant__ rp_tiling tiling,
                             const __grid_constant__ rp_cell_reduction reduction, int blocks_per_patch,
                             double *results)
{
    const int patch = (int)(blockIdx.x / blocks_per_patch);
    const rp_box box = rp_patch_box(&tiling.grid, tiling.patches[patch].id);
    const rp_box cells = rp_box_intersection(box, reduction.cells);
    const int width = (int)(cells.hi[0] - cells.lo[0]), height = (int)(cells.hi[1] - cells.lo[1]);
    const int count = width * height * (int)(cells.hi[2] - cells.lo[2]);
    const int first = (int)(blockIdx.x % blocks_per_patch * RP_BLOCK + threadIdx.x);
    const rp_terms terms = rp_cell_terms(kind);
    double own[RP_MAX_TERMS] = {}, more[RP_MAX_TERMS] = {};
    clear_terms(terms, own);
    for (int number = first; number < count; number += blocks_per_patch * RP_BLOCK) {
        const int64_t cell[3] = {cells.lo[0] + number % width, cells.lo[1] + number / width % height,
                                 cells.lo[2] + number / width / height};
        const int64_t at = rp_field_index(&tiling.layout, patch, (int)(cell[0] - box.lo[0]),
                                          (int)(cell[1] - box.lo[1]), (int)(cell[2] - box.lo[2]));
        if (rp_centres_components(kind))
            find_terms_of_centre<kind>(tiling, reduction, cell, at, more);
        else
            more[0] = rp_term_on_grid(kind, &reduction, &tiling.layout, at);
        add_terms(terms, own, more);
    }
    /* A copy goes to the call, so that the loop's terms stay in registers. */
    double shared[RP_MAX_TERMS];
    memcpy(shared, own, sizeof own);
    share_terms(terms, shared, first < count ? patch : -1, results);
}

/* The particles that each thread takes: ITEMS_PER_THREAD, or fewer where that would leave the GPU short of
 * threads. */
RP_HD int passes_for(const rp_store &store)
{
    return (int)rp_min(store.visits / (1 << 17) + 1, ITEMS_PER_THREAD);
}

/* Combines find_terms(site, particle, terms) over the particles of each patch. A warp takes a stretch of
 * them, and shares its terms whenever the patch changes, which in a sorted species is seldom. */
template <class Find>
RP_DEVICE void reduce_stretch(const rp_tiling &tiling, const rp_store &store, rp_terms terms, double *results,
                              Find find_terms)
{
    const int passes = passes_for(store);
    const int64_t first = rp_thread_number() / RP_WARP * RP_WARP * passes + rp_lane();
    double own[RP_MAX_TERMS] = {}, more[RP_MAX_TERMS] = {};
    int patch = -1;
    clear_terms(terms, own);
    RP_ROLLED
    for (int pass = 0; pass < passes; pass++) {
        const rp_particle_ref particle = store.visit(first + (int64_t)pass * RP_WARP);
        const rp_site site = rp_site_of(tiling, particle.exists ? particle.cell : 0);
        if (__any_sync(RP_ALL_LANES, particle.exists && patch >= 0 && site.patch != patch)) {
            share_terms(terms, own, patch, results);
            clear_terms(terms, own);
            patch = -1;
        }
        if (particle.exists) {
            patch = site.patch;
            find_terms(site, particle, more);
            add_terms(terms, own, more);
        }
    }
    share_terms(terms, own, patch, results);
}

__global__ void count_per_patch(rp_tiling tiling, rp_store store, rp_counter *counts)
{
    const rp_particle_ref particle = store.at(rp_thread_number());
    const int patch = particle.exists ? tiling.corners[particle.cell / RP_TILE_CELLS].patch : -1;
    const unsigned heads = rp_run_heads((uint32_t)patch);
    if (patch >= 0 && heads >> rp_lane() & 1U)
        atomicAdd(&counts[patch], (rp_counter)(rp_end_of_run(heads, rp_lane()) - rp_lane()));
}

__global__ void RP_KICKING_BOUNDS reduce_particles(const __grid_constant__ kick_setup setup, rp_store store,
                                                   const __grid_constant__ rp_particle_reduction reduction,
                                                   double *results)
{
    reduce_stretch(setup.tiling, store, rp_particle_terms(reduction.kind), results,
                   [&](const rp_site &site, rp_particle_ref particle, double *terms) {
                       double fractions[3], position[3];
                       rp_find_position(setup.tiling, site, particle, fractions, position);
                       rp_terms_of_particle(reduction.kind, &reduction, position,
                                            momentum_after(setup, site, particle), particle[RP_WEIGHT],
                                            terms);
                   });
}

RP_DEVICE void find_power(const kick_setup &setup, const rp_particle_reduction &reduction, bool gathers,
                          const rp_site &site, rp_particle_ref particle, double *terms)
{
    const bool looks = setup.part == RP_NO_PUSH;
    const rp_vec3 u = particle.momentum(), after = looks ? u : momentum_after(setup, site, particle);
    double fractions[3], seen[6] = {}, applied[6];
    rp_pushed_particle pushed = {{},
                                 {u.x, u.y, u.z},
                                 {after.x, after.y, after.z},
                                 particle[RP_WEIGHT],
                                 setup.charge_attribute ? particle[setup.charge_attribute] : 1.0,
                                 {},
                                 1.0,
                                 looks ? seen : nullptr,
                                 gathers,
                                 setup.kick};
    if (looks)
        gather_fields(setup, site, particle, pushed.position, seen);
    else
        rp_find_position(setup.tiling, site, particle, fractions, pushed.position);
    rp_applied_at(&setup.applied, pushed.position, setup.time, applied);
    RP_UNROLLED(c, 3)
        pushed.applied[c] = applied[c] + setup.applied.constant[c];
    if (setup.injection_plane.exists)
        pushed.share = rp_share_past_plane(&setup.injection_plane, setup.time, 1.0, pushed.position[2]);
    rp_power_of_particle(&reduction, &pushed, terms);
}

__global__ void RP_KICKING_BOUNDS reduce_power(const __grid_constant__ kick_setup setup, rp_store store,
                                               const __grid_constant__ rp_particle_reduction reduction,
                                               bool gathers, double *results)
{
    reduce_stretch(setup.tiling, store, rp_particle_terms(RP_PARTICLES_POWER), results,
                   [&](const rp_site &site, rp_particle_ref particle, double *terms) {
                       find_power(setup, reduction, gathers, site, particle, terms);
                   });
}

__global__ void probe_fields(const __grid_constant__ rp_probe probe, double *values)
{
    if (rp_thread_number() < 6 * probe.count)
        values[rp_thread_number()] = rp_probe_value(&probe, probe.dims, probe.order, rp_thread_number());
}

void fetch_terms(const rp_pic *pic, rp_terms terms, const double *on_device, double *results)
{
    const int64_t count = (int64_t)pic->tiling.patch_count * terms.count;
    rp_cuda_download(results, on_device, count);
    for (int64_t index = 0; terms.are_maxima && index < count; index++)
        turn_rank_to_real(&results[index]);
}

} // namespace

void rp_cuda_count(rp_pic *pic, int species, int64_t *counts)
{
    const rp_store &store = pic->species[species].store;
    const int64_t patches = pic->tiling.patch_count;
    rp_counter *sums = pic->patch_counters;
    rp_cuda_zero(sums, (size_t)patches * sizeof *sums);
    rp_launch(count_per_patch, store.places, pic->tiling, store, sums);
    rp_cuda_copy(counts, sums, (size_t)patches * sizeof *counts, cudaMemcpyDeviceToHost);
}

void rp_cuda_reduce_cells(rp_pic *pic, const rp_cell_reduction *reduction, double *results)
{
    rp_tiling tiling = pic->tiling;
    tiling.grid = pic->mesh->grid; /* a run without particles never calls `insert` */
    const rp_terms terms = rp_cell_terms(reduction->kind);
    int64_t most_cells = 1;
    for (int axis = 0; axis < 3; axis++)
        most_cells *=
            rp_min(tiling.grid.patch_size[axis], reduction->cells.hi[axis] - reduction->cells.lo[axis]);
    const int blocks_per_patch = (int)rp_divide_up(most_cells, (int64_t)RP_BLOCK * ITEMS_PER_THREAD);
    double *on_device = rp_cuda_zeroed_scratch<double>(pic, (int64_t)tiling.patch_count * terms.count);
    rp_cell_reduction device_copy = *reduction;
    rp_device_copies copies = {pic->copies.device, nullptr, 0, 0};
    device_copy.function = rp_expression_on_device(&copies, reduction->function);
    rp_as_constant<0, RP_CELLS_SQUARES>(reduction->kind, [&](auto kind) {
        rp_launch_blocks(reduce_cells<(rp_cell_terms_kind) decltype(kind)::value>,
                         (int64_t)blocks_per_patch * tiling.patch_count, 0, tiling, device_copy,
                         blocks_per_patch, on_device);
    });
    fetch_terms(pic, terms, on_device, results);
    rp_release_device_copies(&copies);
}

void rp_cuda_reduce_particles(rp_pic *pic, int species, const rp_kick *kick,
                              const rp_particle_reduction *reduction, double *results)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    const rp_terms terms = rp_particle_terms(reduction->kind);
    double *on_device = rp_cuda_zeroed_scratch<double>(pic, (int64_t)pic->tiling.patch_count * terms.count);
    const int64_t threads = rp_divide_up(store.visits, (int64_t)RP_WARP * passes_for(store)) * RP_WARP;
    if (reduction->kind == RP_PARTICLES_POWER)
        rp_launch(reduce_power, threads, setup_of(pic, species, kick), store, *reduction,
                  pic->species[species].kind->gathers, on_device);
    else
        rp_launch(reduce_particles, threads, setup_of(pic, species, kick), store, *reduction, on_device);
    fetch_terms(pic, terms, on_device, results);
}

void rp_cuda_probe(rp_pic *pic, const rp_probe *probe, double *values)
{
    const int64_t count = 6 * probe->count;
    auto *on_device = static_cast<double *>(
        rp_cuda_scratch(pic, count * sizeof(double) + probe->count * sizeof(rp_probe_site)));
    auto *sites = reinterpret_cast<rp_probe_site *>(on_device + count);
    rp_cuda_upload(sites, probe->sites, probe->count);
    rp_probe device_copy = *probe;
    device_copy.sites = sites;
    rp_launch(probe_fields, count, device_copy, on_device);
    rp_cuda_download(values, on_device, count);
}
