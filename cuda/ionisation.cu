/* ionisation.cu: field ionisation. One kernel finds the ions that tunnel, and the next copies them out. */
#include "kick.cuh"

#include "rapidity/physics/pic/tunnelling.h"

static __global__ void RP_KICKING_BOUNDS ionise(const __grid_constant__ kick_setup setup, rp_store store,
                                                rp_ionisation ionisation)
{
    const rp_particle ion = store.visit(rp_thread_number());
    if (!ion.exists)
        return;
    const rp_tunnelling *level = &ionisation.levels[(int)ion[setup.level]];
    if (!isfinite(level->least_square))
        return;
    double felt[6], position[3];
    find_felt_fields(setup, rp_site_of(setup.tiling, ion.cell), ion, position, felt);
    const double square =
        rp_squared_rest_field(ion.momentum(), {felt[0], felt[1], felt[2]}, {felt[3], felt[4], felt[5]});
    if (square > level->least_square &&
        rp_tunnels(&ionisation, level, square, rp_gamma(ion.momentum()), ion.id())) {
        ion[setup.level] += 1.0;
        store.cells[ion.place] |= RP_MARKED;
        rp_take_ticket(&store.tally->departing);
    }
}

static __global__ void copy_ionised(rp_tiling tiling, rp_store store, int species, rp_records records)
{
    const rp_particle ion = store.at(rp_thread_number());
    if (!ion.exists || !(ion.cell & RP_MARKED))
        return;
    store.cells[ion.place] = ion.cell - RP_MARKED;
    rp_write_record(tiling, rp_site_of(tiling, ion.cell - RP_MARKED), species, ion, store.attribute_count,
                    rp_record_at(&records, rp_take_ticket(&store.tally->packed)));
}

void rp_cuda_ionise(rp_pic *pic, int species, const rp_kick *fields, const rp_ionisation *ionisation,
                    rp_records *ionised)
{
    const rp_store &store = rp_cuda_sorted(pic, species);
    auto *levels =
        static_cast<rp_tunnelling *>(rp_cuda_scratch(pic, ionisation->level_count * sizeof(rp_tunnelling)));
    rp_cuda_upload(levels, ionisation->levels, ionisation->level_count);
    rp_ionisation on_device = *ionisation;
    on_device.levels = levels;
    rp_cuda_clear_tallies(pic);
    rp_launch(ionise, store.visits, setup_of(pic, species, fields), store, on_device);
    rp_cuda_read_tallies(pic);
    if (pic->tallies[species].departing == 0)
        return;
    const rp_records copies = rp_cuda_scratch_records(pic, (int64_t)pic->tallies[species].departing);
    rp_launch(copy_ionised, store.places, pic->tiling, store, species, copies);
    rp_cuda_fetch_records(&copies, ionised);
}
