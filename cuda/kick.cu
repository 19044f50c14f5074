/* kick.cu: pushes of the momenta alone, and copies of the particles that see their result. */
#include "kick.cuh"

#include "rapidity/physics/pic/selection.h"

#include <stdlib.h>
#include <string.h>

namespace
{

/* __grid_constant__ lets a kernel pass on the address of a parameter without copying it first. */
__global__ void RP_KICKING_BOUNDS kick_particles(const __grid_constant__ kick_setup setup, rp_store store)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(setup.tiling, particle.cell);
    particle.set_momentum(momentum_after(setup, site, particle));
}

__device__ __noinline__ rp_particle_view view_of(const kick_setup &setup, const rp_site &site,
                                                 rp_particle_ref particle)
{
    const rp_tiling &tiling = setup.tiling;
    const rp_vec3 u = momentum_after(setup, site, particle);
    rp_particle_view view = {
        {setup.time, 0.0, 0.0, 0.0, u.x, u.y, u.z}, particle[RP_WEIGHT], particle.id(), {0, 0, 0}};
    int64_t bin[3] = {0, 0, 0};
    double fractions[3] = {0.0, 0.0, 0.0};
    for (int axis = 0; axis < tiling.grid.dims; axis++) {
        bin[axis] = rp_global_bin(tiling, site, axis);
        fractions[axis] = particle[RP_FRACTION + axis];
        view.cell[axis] = rp_cell_of_bin(tiling.order, bin[axis], fractions[axis]);
    }
    rp_particle_position(&tiling.grid, tiling.order, bin, fractions, &view.coordinates[RP_VIEW_POSITION]);
    return view;
}

struct particle_writer {
    rp_selection selection;
    int species;
    int first, end;            /* local patches */
    rp_counter *cursors;       /* [patch - first] where the patch's next particle goes */
    rp_particle_buffer buffer; /* if it has no data, only the cursors move */
};

/* Packs the selected particles. Counting runs the same kernel, so that no rounding can make the two
 * disagree. */
__global__ void RP_KICKING_BOUNDS write_particles(const __grid_constant__ kick_setup setup, rp_store store,
                                                  const __grid_constant__ particle_writer writer)
{
    const rp_particle_ref particle = store.visit(rp_thread_number());
    if (!particle.exists)
        return;
    const rp_site site = rp_site_of(setup.tiling, particle.cell);
    if (site.patch < writer.first || site.patch >= writer.end)
        return;
    for (int axis = 0; axis < setup.tiling.grid.dims; axis++) {
        const int64_t bin = rp_global_bin(setup.tiling, site, axis);
        if (!rp_may_be_selected(&writer.selection, &setup.tiling.grid, axis, bin, bin + 1))
            return;
    }
    const rp_particle_view view = view_of(setup, site, particle);
    if (!rp_is_selected(&writer.selection, &setup.tiling.grid, &view))
        return;
    const int64_t place = rp_take_ticket(&writer.cursors[site.patch - writer.first]);
    if (!writer.buffer.data)
        return;
    rp_packed_particle *packed = rp_particle_at(&writer.buffer, place);
    rp_pack_particle(setup.tiling, site, writer.species, store, particle, packed);
    double *attributes = rp_attributes_of(packed);
    for (int c = 0; c < 3; c++)
        attributes[RP_MOMENTUM + c] = view.coordinates[RP_VIEW_MOMENTUM + c];
}

/* `cursors` is a host array. Each is advanced by the number of its patch's selected particles. */
void run_writer(rp_pic *pic, const rp_kick *kick, particle_writer writer, int64_t *cursors)
{
    const rp_store &store = rp_cuda_sorted(pic, writer.species);
    const int patches = writer.end - writer.first;
    rp_instruction *code =
        rp_cuda_copy_to_device(writer.selection.filter.code, writer.selection.filter.length);
    writer.selection.filter.code = code;
    writer.cursors = pic->patch_counters;
    rp_cuda_upload(writer.cursors, reinterpret_cast<rp_counter *>(cursors), patches);
    rp_launch(write_particles, store.visits, setup_of(pic, writer.species, kick), store, writer);
    rp_cuda_download(reinterpret_cast<rp_counter *>(cursors), writer.cursors, patches);
    rp_cuda_release(code);
}

} // namespace

void rp_cuda_kick_species(rp_pic *pic, int species, const rp_kick *kick)
{
    const kick_setup setup = setup_of(pic, species, kick);
    if (!setup.acts)
        return;
    const rp_store &store = rp_cuda_sorted(pic, species);
    rp_launch(kick_particles, store.visits, setup, store);
}

void rp_cuda_count_selected(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection,
                            int64_t *counts)
{
    const int patches = pic->tiling.patch_count;
    memset(counts, 0, (size_t)patches * sizeof *counts);
    run_writer(pic, kick, {*selection, species, 0, patches, nullptr, {}}, counts);
}

/* Goes through device memory in batches of whole patches, so that output needs little of it. */
void rp_cuda_copy_out(rp_pic *pic, int species, const rp_kick *kick, const rp_selection *selection, int first,
                      int end, rp_particle_buffer *buffer)
{
    const rp_selection all = {rp_unbounded_box(), 1, 1.0, 0, 0, {}};
    auto *counts = static_cast<int64_t *>(rp_allocate(pic->tiling.patch_count, sizeof(int64_t)));
    auto *cursors = static_cast<int64_t *>(rp_allocate(end - first, sizeof(int64_t)));
    rp_cuda_count(pic, species, counts);
    for (int next = first; first < end; first = next) {
        int64_t total = 0;
        for (; next < end && total < RP_CUDA_OUTPUT_BATCH; next++) {
            cursors[next - first] = total;
            total += counts[next];
        }
        if (total == 0)
            continue;
        const rp_particle_buffer batch = rp_cuda_scratch_buffer(pic, total);
        run_writer(pic, kick, {selection ? *selection : all, species, first, next, nullptr, batch}, cursors);
        for (int64_t patch = first, start = 0; patch < next; patch++) {
            const int64_t count = cursors[patch - first] - start;
            const rp_particle_buffer written = {batch.size, count, count, batch.data + start * batch.size};
            if (count > 0)
                rp_cuda_fetch_particles(&written, buffer);
            start += counts[patch];
        }
    }
    rp_cuda_drop_large_scratch(pic);
    free(cursors);
    free(counts);
}
