/* sort.cu: re-sorting after a move. Only the particles that leave their cells are touched, and the loose. */
#include "pic.cuh"

/* Moves a tile's leavers past the end of the loose list. A cell's last particle fills each hole. */
static __global__ void evict_leavers(rp_store store)
{
    __shared__ int evicted;
    const rp_leavers leavers = store.leavers[blockIdx.x];
    if (leavers.count == 0 || !store.has_room_for_leavers())
        return;
    if (threadIdx.x == 0)
        evicted = 0;
    __syncthreads();
    const rp_span span = store.cell_span(rp_thread_number());
    const int64_t first_place = store.place(span.cell, 0);
    int count = span.count;
    /* Counting down from the row's depth keeps a warp on one slot, and the last particle one that stays. */
    for (int slot = store.depth(span.cell) - 1; slot >= 0; slot--) {
        const int64_t place = first_place + (int64_t)slot * RP_WARP;
        if (slot >= span.count || store.sorted.fates[place] == RP_STAYS)
            continue;
        store.put_loose(store.loose_count + leavers.first + atomicAdd(&evicted, 1), span[slot], span.cell);
        if (slot < --count)
            store.sorted.put(place, span[count]);
    }
    store.counts[span.cell] = count;
}

void rp_cuda_evict(rp_pic *pic, int species)
{
    const rp_store &store = pic->species[species].store;
    if (store.sorted.capacity > 0)
        rp_launch_blocks(evict_leavers, pic->tiling.tile_count, 0, store);
}

/* Where a loose particle's fractions put it. */
struct destination {
    bool in_domain;
    bool same_bin;
    int local_patch; /* -1 for another rank's */
    rp_record address;
    double fractions[3];
};

/* The fractions must be finite, and may be any distance from the cell. */
static RP_DEVICE destination destination_of(const rp_tiling &tiling, rp_particle particle, int64_t cell)
{
    const rp_site site = rp_site_of(tiling, cell);
    const rp_local_patch &patch = tiling.patches[site.patch];
    destination to = {true, true, site.patch, {patch.id, {0, 0, 0}, 0}, {0.0, 0.0, 0.0}};
    int64_t bin[3] = {0, 0, 0};
    bool same_patch = true;
    RP_UNROLLED(axis, 3) {
        if (axis >= tiling.grid.dims)
            continue;
        const double fraction = particle[RP_FRACTION + axis];
        to.fractions[axis] = fraction;
        to.same_bin = to.same_bin && fraction >= 0.0 && fraction < 1.0 && tiling.shift[axis] == 0;
        bin[axis] = patch.first_point[axis] + site.bin[axis] - tiling.shift[axis] +
                    rp_normalise_fraction(&to.fractions[axis]);
        if (!rp_keep_in_domain(&tiling.grid, tiling.order, axis, &bin[axis], to.fractions[axis]))
            to.in_domain = false;
        const int64_t in_patch = bin[axis] - patch.first_point[axis];
        same_patch = same_patch && in_patch >= 0 && in_patch < patch.points[axis];
        to.address.bin[axis] = (int32_t)in_patch;
    }
    if (!same_patch) {
        rp_record_place(&to.address, &tiling.grid, bin);
        to.local_patch = tiling.local_index[to.address.patch];
    }
    return to;
}

static RP_DEVICE bool take_slot(const rp_store &store, int64_t cell, rp_particle particle)
{
    const int depth = store.sorted.capacity > 0 ? store.depth(cell) : 0;
    if (depth == 0)
        return false;
    const int slot = atomicAdd(&store.counts[cell], 1);
    if (slot >= depth) {
        atomicAdd(&store.counts[cell], -1);
        return false;
    }
    store.sorted.put(store.place(cell, slot), particle);
    return true;
}

/* One that departs keeps its old cell and fractions, from which pack_departures finds its place again. */
static RP_DEVICE rp_fate place_particle(const rp_tiling &tiling, const rp_store &store, bool returns_strays,
                                        bool massless, int64_t place)
{
    const rp_particle particle = store.loose[place];
    int64_t cell = store.loose_cells[place];
    if (!isfinite(particle[RP_FRACTION])) {
        atomicMax(&store.tally->fault, ~(rp_counter)cell);
        rp_take_ticket(&store.tally->removed);
        return RP_GONE;
    }
    const destination to = destination_of(tiling, particle, cell);
    if (!to.in_domain && !returns_strays) {
        const rp_vec3 u = particle.momentum();
        const double attributes[RP_WEIGHT + 1] = {u.x, u.y, u.z, particle[RP_WEIGHT]};
        atomicAdd(&store.tally->removed_energy, rp_weighted_energy(massless, attributes));
        rp_take_ticket(&store.tally->removed);
        return RP_GONE;
    }
    if (!to.in_domain || to.local_patch < 0) {
        rp_take_ticket(&store.tally->departing);
        return RP_LEAVES;
    }
    if (!to.same_bin) {
        cell = rp_cell_at(tiling, to.local_patch, to.address.bin);
        store.loose_cells[place] = cell;
        RP_UNROLLED(axis, 3)
            if (axis < tiling.grid.dims)
                particle[RP_FRACTION + axis] = to.fractions[axis];
    }
    if (take_slot(store, cell, particle))
        return RP_GONE;
    rp_take_ticket(&store.tally->staying);
    return RP_STAYS;
}

static __global__ void place_loose(rp_tiling tiling, rp_store store, bool returns_strays, bool massless)
{
    const int64_t place = rp_thread_number();
    if (store.has_room_for_leavers() && place < store.loose_count + (int64_t)store.tally->leaving)
        store.loose.fates[place] = place_particle(tiling, store, returns_strays, massless, place);
}

void rp_cuda_place(rp_pic *pic, int species)
{
    const rp_store &store = pic->species[species].store;
    rp_launch(place_loose, store.cell_count > 0 ? store.loose.capacity : store.loose_count, pic->tiling,
              store, pic->model->returns_strays, pic->species[species].kind->massless);
}

static __global__ void pack_departures(rp_tiling tiling, rp_store store, int species, rp_records records)
{
    const int64_t place = rp_thread_number();
    if (place >= store.loose_count || store.loose.fates[place] != RP_LEAVES)
        return;
    const rp_particle particle = store.loose[place];
    const destination to = destination_of(tiling, particle, store.loose_cells[place]);
    rp_record *record = rp_record_at(&records, rp_take_ticket(&store.tally->packed));
    *record = to.address;
    record->species = species;
    double *attributes = rp_record_attributes(record);
    for (int attribute = 0; attribute < store.loose.attribute_count; attribute++)
        attributes[attribute] = particle[attribute];
    RP_UNROLLED(axis, 3)
        if (axis < tiling.grid.dims)
            attributes[RP_FRACTION + axis] = to.fractions[axis];
}

void rp_cuda_pack_departures(rp_pic *pic, int species, rp_records *departures)
{
    const rp_store &store = pic->species[species].store;
    const int64_t count = (int64_t)pic->tallies[species].departing;
    if (count == 0)
        return;
    const rp_records packed = rp_cuda_scratch_records(pic, count);
    rp_launch(pack_departures, store.loose_count, pic->tiling, store, species, packed);
    rp_cuda_fetch_records(&packed, departures);
}

/* The list shrinks to `staying` places. It has as many gaps before that point as particles after it. */
static __global__ void find_gaps(rp_store store, int64_t staying, int64_t *gaps)
{
    const int64_t place = rp_thread_number();
    if (place < staying && store.loose.fates[place] != RP_STAYS)
        gaps[rp_take_ticket(&store.tally->gaps_found)] = place;
}

static __global__ void fill_gaps(rp_store store, int64_t staying, const int64_t *gaps)
{
    const int64_t place = staying + rp_thread_number();
    if (place < store.loose_count && store.loose.fates[place] == RP_STAYS)
        store.put_loose(gaps[rp_take_ticket(&store.tally->gaps_filled)], store.loose[place],
                        store.loose_cells[place]);
}

void rp_cuda_close_gaps(rp_pic *pic, int species)
{
    rp_store &store = pic->species[species].store;
    const rp_tally &tally = pic->tallies[species];
    const int64_t staying = (int64_t)tally.staying, beyond = store.loose_count - staying;
    if (staying > 0 && beyond > 0) {
        auto *gaps =
            static_cast<int64_t *>(rp_cuda_scratch(pic, (size_t)rp_min(staying, beyond) * sizeof(int64_t)));
        rp_launch(find_gaps, staying, store, staying, gaps);
        rp_launch(fill_gaps, beyond, store, staying, gaps);
    }
    store.loose_count = staying;
    pic->species[species].count -= (int64_t)(tally.departing + tally.removed);
}
