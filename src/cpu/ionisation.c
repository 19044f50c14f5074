/* ionisation.c: field ionisation. Few ions are near their threshold, so only that test is vectorised. */
#include "view.h"

#include "rapidity/physics/pic/tunnelling.h"

#include <omp.h>

typedef struct {
    const rp_pic *pic;
    int species;
    const rp_ionisation *ionisation;
    rp_records *ionised;
} search;

static void ionise_block(const rp_block_view *block, void *context)
{
    search *self = context;
    const rp_real *felt = block->fields;
    rp_real *levels = &block->attributes[self->pic->model->species[self->species].level];
    const rp_real squares = rp_squared_rest_field(block->momentum, (rp_vec3){felt[0], felt[1], felt[2]},
                                                  (rp_vec3){felt[3], felt[4], felt[5]});
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const rp_tunnelling *level = &self->ionisation->levels[(int)(*levels)[lane]];
        if (!(squares[lane] > level->least_square) ||
            !rp_tunnels(self->ionisation, level, squares[lane], rp_gamma(block->momentum)[lane],
                        rp_id_in_lane(block->attributes, lane)))
            continue;
        (*levels)[lane] += 1.0;
        rp_cpu_write_record(self->pic, block, lane, self->species, rp_records_extend(self->ionised, 1));
    }
}

void rp_cpu_ionise(rp_pic *pic, int species, const rp_kick *fields, const rp_ionisation *ionisation,
                   rp_records *ionised)
{
#pragma omp parallel
    {
        search self = {pic, species, ionisation, &pic->workers[omp_get_thread_num()].leaving_tile};
#pragma omp for schedule(dynamic, 4) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++)
            if (rp_population_count(&pic->tiles[tile].populations[species]))
                pic->kernels->visit(pic, &pic->tiles[tile], species, fields, ionise_block, &self);
#pragma omp critical
        rp_records_append(ionised, self.ionised);
        self.ionised->count = 0;
    }
}
