/* relocation.cu: after a move, giving particles their new cells, or taking them off the rank. */
#include "pic.cuh"

namespace
{

struct relocation {
    int shift[3]; /* of the window */
    bool returns_escaped, massless;
    bool stays_by_fractions; /* a particle whose fractions are in [0, 1) is sure to keep its cell */
};

/* Where a particle's fractions put it. */
struct destination {
    bool in_domain;
    int local_patch; /* -1 for another rank's */
    rp_packed_particle address;
};

/* Normalises the fractions, which must be finite, and may be any distance from the cell. */
RP_DEVICE destination destination_of(const rp_tiling &tiling, const relocation &setup, uint32_t cell,
                                     double fractions[3])
{
    const rp_site site = rp_site_of(tiling, cell);
    const rp_local_patch &patch = tiling.patches[site.patch];
    destination to = {true, site.patch, {patch.id, {0, 0, 0}, 0}};
    int64_t bin[3] = {0, 0, 0};
    bool same_patch = true;
    RP_UNROLLED(axis, 3) {
        if (axis >= tiling.grid.dims)
            continue;
        bin[axis] = patch.first_point[axis] + site.bin[axis] - setup.shift[axis] +
                    rp_normalise_fraction(&fractions[axis]);
        if (!rp_keep_in_domain(&tiling.grid, tiling.order, axis, &bin[axis], fractions[axis]))
            to.in_domain = false;
        const int64_t in_patch = bin[axis] - patch.first_point[axis];
        same_patch = same_patch && in_patch >= 0 && in_patch < patch.points[axis];
        to.address.bin[axis] = (int32_t)in_patch;
    }
    if (!same_patch) {
        rp_place_particle(&to.address, &tiling.grid, bin);
        to.local_patch = tiling.local_index[to.address.patch];
    }
    return to;
}

/* Returns the particle's new cell. A particle that departs is marked, and keeps its old cell and fractions,
 * from which pack_departures finds its destination again. */
RP_DEVICE uint32_t relocated(const rp_tiling &tiling, const relocation &setup, rp_particle_ref particle,
                             const double (&moved)[3], rp_step_counters *counters)
{
    if (!isfinite(moved[0])) {
        atomicMax(&counters->fault, ~(rp_counter)particle.cell);
        rp_take_ticket(&counters->removed);
        return RP_NOBODY;
    }
    double fractions[3] = {moved[0], moved[1], moved[2]};
    const destination to = destination_of(tiling, setup, particle.cell, fractions);
    if (!to.in_domain && !setup.returns_escaped) {
        const rp_vec3 u = particle.momentum();
        const double attributes[RP_WEIGHT + 1] = {u.x, u.y, u.z, particle[RP_WEIGHT]};
        atomicAdd(&counters->energy, rp_weighted_energy(setup.massless, attributes));
        rp_take_ticket(&counters->removed);
        return RP_NOBODY;
    }
    if (!to.in_domain || to.local_patch < 0) {
        rp_take_ticket(&counters->departing);
        return particle.cell | RP_MARKED;
    }
    RP_UNROLLED(axis, 3)
        if (fractions[axis] != moved[axis])
            particle[RP_FRACTION + axis] = fractions[axis];
    return rp_cell_number(tiling, to.local_patch, to.address.bin);
}

__global__ void relocate(rp_tiling tiling, rp_store store, relocation setup)
{
    if (rp_thread_number() >= store.places)
        return;
    const rp_particle_ref particle = store.at(rp_thread_number());
    double fractions[3];
    rp_read_fractions(tiling.grid.dims, particle, fractions);
    bool stays = setup.stays_by_fractions;
    RP_UNROLLED(axis, 3)
        stays = stays && fractions[axis] >= 0.0 && fractions[axis] < 1.0;
    if (stays || !particle.exists)
        return;
    const uint32_t cell = relocated(tiling, setup, particle, fractions, store.counters);
    if (cell != particle.cell)
        store.cells[particle.place] = cell;
}

__global__ void pack_departures(rp_tiling tiling, rp_store store, relocation setup, int species,
                                rp_particle_buffer buffer)
{
    const rp_particle_ref particle = store.at(rp_thread_number());
    if (!particle.exists || !(particle.cell & RP_MARKED))
        return;
    double fractions[3];
    rp_read_fractions(tiling.grid.dims, particle, fractions);
    rp_packed_particle *packed = rp_particle_at(&buffer, rp_take_ticket(&store.counters->packed));
    *packed = destination_of(tiling, setup, particle.cell - RP_MARKED, fractions).address;
    packed->species = species;
    rp_copy_attributes(store, particle, packed);
    RP_UNROLLED(axis, 3)
        if (axis < tiling.grid.dims)
            rp_attributes_of(packed)[RP_FRACTION + axis] = fractions[axis];
    store.cells[particle.place] = RP_NOBODY;
}

relocation relocation_of(const rp_pic *pic, int species, int shift)
{
    const rp_grid &grid = pic->tiling.grid;
    relocation setup = {{}, pic->model->returns_escaped, pic->model->species[species].massless, shift == 0};
    if (shift)
        setup.shift[pic->mesh->window_axis] = shift;
    /* With an even order, walls cut their bins in half. */
    for (int axis = 0; axis < grid.dims && pic->tiling.order % 2 == 0; axis++)
        setup.stays_by_fractions = setup.stays_by_fractions && grid.periodic[axis];
    return setup;
}

} // namespace

void rp_cuda_relocate(rp_pic *pic, int species, int shift)
{
    rp_store &store = pic->species[species].store;
    rp_launch(relocate, store.places, pic->tiling, store, relocation_of(pic, species, shift));
    rp_cuda_forget_order(&store);
}

void rp_cuda_pack_departures(rp_pic *pic, int species, int shift, rp_particle_buffer *departures)
{
    const rp_store &store = pic->species[species].store;
    const int64_t count = (int64_t)pic->counters[species].departing;
    if (count == 0)
        return;
    const rp_particle_buffer packed = rp_cuda_scratch_buffer(pic, count);
    rp_launch(pack_departures, store.places, pic->tiling, store, relocation_of(pic, species, shift), species,
              packed);
    rp_cuda_fetch_particles(&packed, departures);
}
