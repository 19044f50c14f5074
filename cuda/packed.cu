/* packed.cu: moving packed particles between the host, buffers on the device, and the columns. */
#include "pic.cuh"

#include <omp.h>
#include <stdlib.h>
#include <utility>

rp_particle_buffer rp_cuda_scratch_buffer(rp_pic *pic, int64_t count)
{
    const size_t size = rp_packed_size(pic->model->attribute_count);
    return {size, count, count, static_cast<char *>(rp_cuda_scratch(pic, (size_t)count * size))};
}

void rp_cuda_fetch_particles(const rp_particle_buffer *from, rp_particle_buffer *to)
{
    rp_cuda_copy(rp_buffer_extend(to, from->count), from->data, (size_t)from->count * from->size,
                 cudaMemcpyDeviceToHost);
}

/* Appends a buffer's particles of one species to its columns. If the buffer holds no others, they keep their
 * order. */
static __global__ void unpack_particles(rp_tiling tiling, rp_store store, int species,
                                        rp_particle_buffer buffer, bool takes_all)
{
    if (rp_thread_number() >= buffer.count)
        return;
    const rp_packed_particle *packed = rp_particle_at(&buffer, rp_thread_number());
    if (packed->species != species)
        return;
    const int64_t place =
        store.places + (takes_all ? rp_thread_number() : rp_take_ticket(&store.counters->appended));
    const rp_particle_ref particle = {store.columns, (uint32_t)place,
                                      rp_cell_number(tiling, tiling.local_index[packed->patch], packed->bin),
                                      true};
    store.cells[place] = particle.cell;
    for (int attribute = 0; attribute < store.attribute_count; attribute++)
        particle[attribute] = rp_attributes_of(packed)[attribute];
}

rp_particle_buffer rp_cuda_send_particles(rp_pic *pic, const rp_particle_buffer *buffer)
{
    const rp_particle_buffer copy = rp_cuda_scratch_buffer(pic, buffer->count);
    rp_cuda_copy(copy.data, buffer->data, (size_t)copy.count * copy.size, cudaMemcpyHostToDevice);
    return copy;
}

void rp_cuda_append(rp_pic *pic, int species, const rp_particle_buffer &buffer, int64_t count)
{
    if (count == 0)
        return;
    rp_cuda_species &own = pic->species[species];
    rp_cuda_reserve(pic, species, count);
    rp_launch(unpack_particles, buffer.count, pic->tiling, own.store, species, buffer, count == buffer.count);
    own.store.places += (uint32_t)count;
    own.count += count;
    rp_cuda_forget_order(&own.store);
}

void rp_cuda_receive(rp_pic *pic, const rp_particle_buffer *buffer)
{
    if (buffer->count == 0)
        return;
    auto *counts = static_cast<int64_t *>(rp_allocate(pic->model->species_count, sizeof(int64_t)));
    for (int64_t index = 0; index < buffer->count; index++)
        counts[rp_particle_at(buffer, index)->species]++;
    const rp_particle_buffer copy = rp_cuda_send_particles(pic, buffer);
    rp_cuda_clear_counters(pic);
    for (int species = 0; species < pic->model->species_count; species++)
        rp_cuda_append(pic, species, copy, counts[species]);
    free(counts);
}

static rp_box bins_of_tile(const rp_pic *pic, int64_t tile)
{
    const rp_site &corner = pic->corners[tile];
    const rp_local_patch &patch = pic->patches[corner.patch];
    rp_box bins;
    for (int axis = 0; axis < 3; axis++) {
        const int end = corner.bin[axis] + rp_cuda_tile_side(pic->tiling.grid.dims, pic->tiling.order, axis);
        bins.lo[axis] = patch.first_point[axis] + corner.bin[axis];
        bins.hi[axis] = patch.first_point[axis] + rp_min(end, patch.points[axis]);
    }
    return bins;
}

/* Makes the particles of further tiles, until the batch is full or no tile is left. The batch is passed by
 * value, since the batches of other threads share its cache line. */
static rp_particle_buffer filled_batch(const rp_pic *pic, int species, rp_particle_source *source,
                                       void *context, int *next_tile, rp_particle_buffer batch)
{
    while (batch.count < RP_CUDA_LOAD_BATCH) {
        int tile = 0;
#pragma omp atomic capture
        tile = (*next_tile)++;
        if (tile >= pic->tiling.tile_count)
            break;
        const rp_box bins = bins_of_tile(pic, tile);
        source(context, species, &bins, &batch);
    }
    return batch;
}

/* The threads fill one set of batches while the calling thread, which alone talks to the GPU, sends the other
 * set. The batches are reused, since the first touch of a page takes longer than filling it. */
static void load_species(rp_pic *pic, int species, rp_particle_source *source, void *context,
                         rp_particle_buffer *batches, int per_set)
{
    rp_particle_buffer *filled = batches, *sent = batches + per_set;
    int next_tile = 0;
    for (bool is_last = false; !is_last; std::swap(filled, sent)) {
        is_last = next_tile >= pic->tiling.tile_count;
#pragma omp parallel
        {
#pragma omp master
            for (rp_particle_buffer *batch = sent; batch < sent + per_set; batch++) {
                rp_cuda_append(pic, species, rp_cuda_send_particles(pic, batch), batch->count);
                batch->count = 0;
            }
#pragma omp for schedule(dynamic)
            for (int batch = 0; batch < per_set; batch++)
                filled[batch] = filled_batch(pic, species, source, context, &next_tile, filled[batch]);
        }
    }
}

void rp_cuda_load(rp_pic *pic, rp_particle_source *source, void *context)
{
    const int per_set = (int)rp_max(omp_get_max_threads() - 1, 1);
    auto *batches =
        static_cast<rp_particle_buffer *>(rp_allocate(2 * (int64_t)per_set, sizeof(rp_particle_buffer)));
    for (int batch = 0; batch < 2 * per_set; batch++)
        batches[batch].size = rp_packed_size(pic->model->attribute_count);
    for (int species = 0; species < pic->model->species_count; species++) {
        load_species(pic, species, source, context, batches, per_set);
        rp_cuda_tidy(pic, species, true);
    }
    for (int batch = 0; batch < 2 * per_set; batch++)
        free(batches[batch].data);
    free(batches);
    rp_cuda_drop_scratch(pic);
}
