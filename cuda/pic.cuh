/* pic.cuh: the host's side of the plasma kernels, and what the files of this folder call in one another. */
#pragma once
#include "store.cuh"

#include "rapidity/device_copies.h"

#include <type_traits>

struct rp_cuda_species {
    const rp_pic_species *kind;
    rp_store store;
    int64_t count, capacity;
    double lost_lines; /* cache lines wasted per warp since the last rearrangement; see storage.cu */

    /* These own the arrays that `store` points to. */
    double **ring, **device_ring;
    int turn;
    uint32_t *list, *tile_table;
    int64_t list_capacity;
};

struct rp_pic {
    const rp_mesh *mesh;
    const rp_pic_model *model;
    rp_tiling tiling;
    int64_t bin_count;          /* of all patches */
    uint32_t *cell_counts;      /* [cell] the work space of a sort */
    rp_counter *patch_counters; /* [patch] in device memory, for any one kernel */
    rp_local_patch *patches;    /* the host's copy, with one more whose first_tile is the end */
    rp_site *corners;           /* the host's copy */
    rp_device_copies copies;    /* owns what the next two point to */
    rp_expression applied[6];
    const rp_pic_species *device_species; /* as they were at first, for the products of ops */
    bool has_applied_functions;

    rp_cuda_species *species;
    rp_step_counters *device_counters; /* [species] */
    rp_step_counters *counters;        /* as last read */

    void *scratch;
    size_t scratch_bytes;
};

/* pic.cu */
void rp_cuda_clear_counters(rp_pic *pic);
void rp_cuda_read_counters(rp_pic *pic); /* waits for the GPU */
/* Device memory, not zeroed, that lasts until the next call. */
void *rp_cuda_scratch(rp_pic *pic, size_t bytes);
void rp_cuda_drop_scratch(rp_pic *pic);
void rp_cuda_drop_large_scratch(rp_pic *pic);

/* fields.cu */
void rp_cuda_apply(rp_pic *pic, const struct rp_field_op *ops, int count);
void rp_cuda_sample(rp_pic *pic, rp_component component, rp_expression function, double unit, rp_box region);
void rp_cuda_sum_squares(rp_pic *pic, rp_component component, double *sums);

/* push.cu: advances the momenta, and the fractions too if `moves` is set. Motion that is not finite makes all
 * of a particle's fractions NaN. */
void rp_cuda_push(rp_pic *pic, int species, const rp_kick *kick, bool moves);

/* deposit.cu. The current is that of the last move, before the particles are relocated. */
void rp_cuda_deposit(rp_pic *pic, int species, double *current);
void rp_cuda_deposit_charge(rp_pic *pic, const double *scales, bool ahead, const bool *layers,
                            double *density);

/* relocation.cu. Call rp_cuda_read_counters between these two. */
void rp_cuda_relocate(rp_pic *pic, int species, int shift);
void rp_cuda_pack_departures(rp_pic *pic, int species, int shift, rp_particle_buffer *departures);

/* sort.cu. With `in_pairs`, each cell is padded to an even count. */
void rp_cuda_sort(rp_pic *pic, int species, bool in_pairs);
const rp_store &rp_cuda_sorted(rp_pic *pic, int species); /* sorts first, if that is needed and pays */

/* storage.cu */
void rp_cuda_create_store(rp_pic *pic, int species);
void rp_cuda_destroy_store(rp_cuda_species *species);
const double *rp_cuda_charge_states(const rp_pic *pic, int species); /* their column, or NULL */
void rp_cuda_forget_order(rp_store *store); /* after particles have changed cell, come or gone */
void rp_cuda_reserve(rp_pic *pic, int species, int64_t more);
void rp_cuda_sample_disorder(const rp_store &store);
void rp_cuda_book_step(rp_cuda_species *species, const rp_step_counters &counters);
void rp_cuda_tidy(rp_pic *pic, int species, bool in_any_case); /* rearranges the columns, if that pays */

/* packed.cu */
rp_particle_buffer rp_cuda_scratch_buffer(rp_pic *pic, int64_t count); /* its data is rp_cuda_scratch */
rp_particle_buffer
rp_cuda_send_particles(rp_pic *pic, const rp_particle_buffer *buffer); /* copies it to a scratch buffer */
void rp_cuda_fetch_particles(const rp_particle_buffer *from,
                             rp_particle_buffer *to); /* appends, from the device to the host */
void rp_cuda_receive(rp_pic *pic, const rp_particle_buffer *buffer); /* clears the counters */
/* Adds the `count` particles of `species` among those of a buffer on the device. The counters must be clear.
 */
void rp_cuda_append(rp_pic *pic, int species, const rp_particle_buffer &buffer, int64_t count);
void rp_cuda_load(rp_pic *pic, rp_particle_source *source, void *context);

/* kick.cu */
void rp_cuda_kick_species(rp_pic *pic, int species, const rp_kick *kick);
void rp_cuda_copy_out(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection, int first,
                      int end, rp_particle_buffer *buffer);
void rp_cuda_count_selected(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection,
                            int64_t *counts);

/* ops.cu */
void rp_cuda_run_ops(rp_pic *pic, rp_particle_op *ops, int count);

/* collisions.cu */
void rp_cuda_export_ghosts(rp_pic *pic, const rp_collisions *collisions, rp_particle_buffer *ghosts);
void rp_cuda_collide(rp_pic *pic, const rp_collisions *collisions, rp_particle_buffer *ghosts);
void rp_cuda_import_ghosts(rp_pic *pic, const rp_particle_buffer *ghosts);

/* reductions.cu */
void rp_cuda_count(rp_pic *pic, int species, int64_t *counts);
void rp_cuda_reduce_cells(rp_pic *pic, const rp_cell_reduction *reduction, double *results);
void rp_cuda_probe(rp_pic *pic, const rp_probe *probe, double *values);
void rp_cuda_reduce_particles(rp_pic *pic, int species, const rp_kick *kick,
                              const rp_particle_reduction *reduction, double *results);

template <class Item> Item *rp_cuda_zeroed_scratch(rp_pic *pic, int64_t count)
{
    void *memory = rp_cuda_scratch(pic, (size_t)count * sizeof(Item));
    rp_cuda_zero(memory, (size_t)count * sizeof(Item));
    return static_cast<Item *>(memory);
}

/* Turns a value in [first, last] into a template argument: calls use(an integral_constant). */
template <int first, int last, class Use> void rp_as_constant(int value, Use use)
{
    if (value == first)
        use(std::integral_constant<int, first>());
    else if constexpr (first < last)
        rp_as_constant<first + 1, last>(value, use);
}

/* Calls Variant<dims, order, scheme>::launch for this run's dimension and order. It takes no parameter pack,
 * since nvcc 12.2 to 12.6 loses one that is captured through nested generic lambdas. */
template <template <int, int, int> class Variant, int last_scheme, class Setup>
void rp_launch_variant(const rp_tiling &tiling, int scheme, const rp_store &store, const Setup &setup)
{
    rp_as_constant<1, 3>(tiling.grid.dims, [&](auto dims) {
        rp_as_constant<1, RP_MAX_ORDER>(tiling.order, [&](auto order) {
            rp_as_constant<0, last_scheme>(scheme, [&](auto chosen) {
                Variant<decltype(dims)::value, decltype(order)::value, decltype(chosen)::value>::launch(
                    tiling, store, setup);
            });
        });
    });
}
