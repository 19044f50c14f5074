/* ionisation.cu: field ionisation. One kernel finds the ions that tunnel, and the next copies them out. */
#include "kick.cuh"

#include "rapidity/physics/pic/tunnelling.h"

static __global__ void RP_KICKING_BOUNDS ionise(const __grid_constant__ kick_setup setup, rp_store store,
                                                rp_ionisation ionisation)
{
    const rp_particle_ref ion = store.visit(rp_thread_number());
    if (!ion.exists)
        return;
    const rp_tunnelling *level = &ionisation.levels[(int)ion[setup.charge_attribute]];
    if (!isfinite(level->least_square))
        return;
    double gathered[6], position[3];
    gather_fields(setup, rp_site_of(setup.tiling, ion.cell), ion, position, gathered);
    const double square = rp_squared_rest_field(ion.momentum(), {gathered[0], gathered[1], gathered[2]},
                                                {gathered[3], gathered[4], gathered[5]});
    if (square > level->least_square &&
        rp_tunnels(&ionisation, level, square, rp_gamma(ion.momentum()), ion.id())) {
        ion[setup.charge_attribute] += 1.0;
        store.cells[ion.place] |= RP_MARKED;
        rp_take_ticket(&store.counters->departing);
    }
}

static __global__ void copy_ionised(rp_tiling tiling, rp_store store, int species, rp_particle_buffer buffer)
{
    const rp_particle_ref ion = store.at(rp_thread_number());
    if (!ion.exists || !(ion.cell & RP_MARKED))
        return;
    store.cells[ion.place] = ion.cell - RP_MARKED;
    rp_pack_particle(tiling, rp_site_of(tiling, ion.cell - RP_MARKED), species, ion, store.attribute_count,
                     rp_particle_at(&buffer, rp_take_ticket(&store.counters->packed)));
}

void rp_cuda_ionise(rp_pic *pic, int species, const rp_kick *fields, const rp_ionisation *ionisation,
                    rp_particle_buffer *ionised)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    auto *levels =
        static_cast<rp_tunnelling *>(rp_cuda_scratch(pic, ionisation->level_count * sizeof(rp_tunnelling)));
    rp_cuda_upload(levels, ionisation->levels, ionisation->level_count);
    rp_ionisation on_device = *ionisation;
    on_device.levels = levels;
    rp_cuda_clear_counters(pic);
    rp_launch(ionise, store.visits, setup_of(pic, species, fields), store, on_device);
    rp_cuda_read_counters(pic);
    if (pic->counters[species].departing == 0)
        return;
    const rp_particle_buffer copies = rp_cuda_scratch_buffer(pic, (int64_t)pic->counters[species].departing);
    rp_launch(copy_ionised, store.places, pic->tiling, store, species, copies);
    rp_cuda_fetch_particles(&copies, ionised);
}
