/* ionisation.c: field ionisation. Few ions are near their threshold, so only that test is vectorised. */
#include "view.h"

#include "rapidity/physics/pic/tunnelling.h"

#include <omp.h>

typedef struct {
    const rp_pic *pic;
    int species;
    const rp_ionisation *ionisation;
    rp_particle_buffer *ionised;
} search;

static void ionise_block(const rp_block_view *block, void *context)
{
    search *self = context;
    const rp_real *gathered = block->fields;
    rp_real *levels = &block->attributes[self->pic->model->species[self->species].charge_attribute];
    const rp_real squares =
        rp_squared_rest_field(block->momentum, (rp_vec3){gathered[0], gathered[1], gathered[2]},
                              (rp_vec3){gathered[3], gathered[4], gathered[5]});
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const rp_tunnelling *level = &self->ionisation->levels[(int)(*levels)[lane]];
        if (!(squares[lane] > level->least_square) ||
            !rp_tunnels(self->ionisation, level, squares[lane], rp_gamma(block->momentum)[lane],
                        rp_id_in_lane(block->attributes, lane)))
            continue;
        (*levels)[lane] += 1.0;
        rp_cpu_pack_particle(self->pic, block, lane, self->species, rp_buffer_extend(self->ionised, 1));
    }
}

void rp_cpu_ionise(rp_pic *pic, int species, const rp_kick *fields, const rp_ionisation *ionisation,
                   rp_particle_buffer *ionised)
{
#pragma omp parallel
    {
        search self = {pic, species, ionisation, &pic->workers[omp_get_thread_num()].leaving_tile};
#pragma omp for schedule(dynamic, 4) nowait
        for (int64_t tile = 0; tile < pic->tile_count; tile++)
            if (rp_particle_count(&pic->tiles[tile].particles[species]))
                pic->kernels->visit(pic, &pic->tiles[tile], species, fields, ionise_block, &self);
#pragma omp critical
        rp_buffer_append(ionised, self.ionised);
        self.ionised->count = 0;
    }
}
