/* ionisation.cu: field ionisation. One kernel finds the ions that tunnel, and the next copies them out. */
#include "kick.cuh"

#include "rapidity/physics/tunnelling.h"

static __global__ void ionise(const __grid_constant__ kick_setup setup, rp_store store,
                              rp_ionisation ionisation)
{
    const int64_t number = rp_thread_number();
    const rp_span span = store.span(number);
    const rp_site site = rp_site_of(setup.tiling, span.cell);
    for (int slot = 0; slot < span.count; slot++) {
        const rp_particle ion = span[slot];
        const rp_tunnelling *level = &ionisation.levels[(int)ion[setup.level]];
        double square = 0.0;
        if (isfinite(level->least_square)) {
            double felt[6], position[3];
            find_felt_fields(setup, site, ion, position, felt);
            square = rp_squared_rest_field(ion.momentum(), {felt[0], felt[1], felt[2]},
                                           {felt[3], felt[4], felt[5]});
        }
        const bool tunnels = square > level->least_square &&
                             rp_tunnels(&ionisation, level, square, rp_gamma(ion.momentum()), ion.id());
        store.fate(number, slot) = tunnels ? RP_LEAVES : RP_STAYS;
        if (tunnels) {
            ion[setup.level] += 1.0;
            rp_take_ticket(&store.tally->departing);
        }
    }
}

static __global__ void copy_ionised(rp_tiling tiling, rp_store store, int species, rp_records records)
{
    const rp_span span = store.span(rp_thread_number());
    for (int slot = 0; slot < span.count; slot++)
        if (store.fate(rp_thread_number(), slot) == RP_LEAVES)
            rp_write_record(tiling, rp_site_of(tiling, span.cell), species, span[slot],
                            store.loose.attribute_count,
                            rp_record_at(&records, rp_take_ticket(&store.tally->packed)));
}

void rp_cuda_ionise(rp_pic *pic, int species, const rp_kick *fields, const rp_ionisation *ionisation,
                    rp_records *ionised)
{
    const rp_store &store = pic->species[species].store;
    auto *levels =
        static_cast<rp_tunnelling *>(rp_cuda_scratch(pic, ionisation->level_count * sizeof(rp_tunnelling)));
    rp_cuda_upload(levels, ionisation->levels, ionisation->level_count);
    rp_ionisation on_device = *ionisation;
    on_device.levels = levels;
    rp_cuda_clear_tallies(pic);
    rp_launch(ionise, store.span_count(), setup_of(pic, species, fields), store, on_device);
    rp_cuda_read_tallies(pic);
    if (pic->tallies[species].departing == 0)
        return;
    const rp_records copies = rp_cuda_scratch_records(pic, (int64_t)pic->tallies[species].departing);
    rp_launch(copy_ionised, store.span_count(), pic->tiling, store, species, copies);
    rp_cuda_fetch_records(&copies, ionised);
}
