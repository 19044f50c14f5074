/* records.cu: particles on their way in from the host, and back. */
#include "pic.cuh"

#include <stdlib.h>
#include <string.h>

rp_records rp_cuda_scratch_records(rp_pic *pic, int64_t count)
{
    const size_t size = rp_record_size(pic->model->attribute_count);
    return {size, count, count, static_cast<char *>(rp_cuda_scratch(pic, (size_t)count * size))};
}

void rp_cuda_fetch_records(const rp_records *from, rp_records *to)
{
    rp_cuda_copy(rp_records_extend(to, from->count), from->data, (size_t)from->count * from->size,
                 cudaMemcpyDeviceToHost);
}

static __global__ void unpack_records(rp_tiling tiling, rp_store store, int species, rp_records records)
{
    if (rp_thread_number() >= records.count)
        return;
    const rp_record *record = rp_record_at(&records, rp_thread_number());
    if (record->species != species)
        return;
    const int64_t place = store.loose_count + rp_take_ticket(&store.tally->appended);
    store.loose_cells[place] = rp_cell_at(tiling, tiling.local_index[record->patch], record->bin);
    for (int attribute = 0; attribute < store.loose.attribute_count; attribute++)
        store.loose[place][attribute] = rp_record_attributes(record)[attribute];
}

void rp_cuda_receive(rp_pic *pic, const rp_records *records)
{
    if (records->count == 0)
        return;
    const rp_records copy = rp_cuda_scratch_records(pic, records->count);
    rp_cuda_copy(copy.data, records->data, (size_t)copy.count * copy.size, cudaMemcpyHostToDevice);
    rp_cuda_clear_tallies(pic);

    auto *counts = static_cast<int64_t *>(rp_allocate(pic->model->species_count, sizeof(int64_t)));
    for (int64_t index = 0; index < records->count; index++)
        counts[rp_record_at(records, index)->species]++;
    for (int species = 0; species < pic->model->species_count; species++) {
        if (counts[species] == 0)
            continue;
        rp_store &store = pic->species[species].store;
        rp_cuda_reserve_loose(&store, counts[species]);
        rp_launch(unpack_records, copy.count, pic->tiling, store, species, copy);
        store.loose_count += counts[species];
        pic->species[species].count += counts[species];
    }
    free(counts);
}

static rp_box bins_of_tile(const rp_pic *pic, int64_t tile)
{
    const rp_site &corner = pic->corners[tile];
    const rp_local_patch &patch = pic->patches[corner.patch];
    rp_box bins;
    for (int axis = 0; axis < 3; axis++) {
        const int end = corner.bin[axis] + rp_tile_side(pic->tiling.grid.dims, axis);
        bins.lo[axis] = patch.first_point[axis] + rp_min(corner.bin[axis], patch.points[axis]);
        bins.hi[axis] = patch.first_point[axis] + rp_min(end, patch.points[axis]);
    }
    return bins;
}

/* All threads make particles, a batch of tiles at a time; only the calling one talks to the GPU. */
static void load_species(rp_pic *pic, int species, rp_particle_source *source, void *context)
{
    enum { BATCH = 256 };
    const rp_records empty = {rp_record_size(pic->model->attribute_count), 0, 0, nullptr};
    rp_records batch = empty;
    for (int64_t first = 0; first < pic->tiling.tile_count; first += BATCH) {
        const int64_t tiles = rp_min(BATCH, pic->tiling.tile_count - first);
        rp_records made[BATCH];
#pragma omp parallel for schedule(dynamic)
        for (int64_t tile = 0; tile < tiles; tile++) {
            const rp_box bins = bins_of_tile(pic, first + tile);
            made[tile] = empty;
            source(context, species, &bins, &made[tile]);
        }
        batch.count = 0;
        for (const rp_records *tile = made; tile < made + tiles; tile++) {
            if (tile->count > 0)
                memcpy(rp_records_extend(&batch, tile->count), tile->data, (size_t)tile->count * tile->size);
            free(tile->data);
        }
        rp_cuda_receive(pic, &batch);
    }
    free(batch.data);
}

void rp_cuda_load(rp_pic *pic, rp_particle_source *source, void *context)
{
    for (int species = 0; species < pic->model->species_count; species++) {
        load_species(pic, species, source, context);
        rp_cuda_plan(pic, species);
    }
    rp_cuda_drop_scratch(pic);
}
