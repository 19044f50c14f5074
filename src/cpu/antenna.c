/* antenna.c: setting the momenta of a laser antenna's particles. */
#include "view.h"

#include "rapidity/physics/pic/antenna.h"

typedef struct {
    const rp_pic *pic;
    const rp_antenna *antenna;
} drive_job;

static void drive_block(const rp_block_view *block, void *context)
{
    const drive_job *job = context;
    const rp_grid *grid = &job->pic->mesh->grid;
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        int64_t bin[3];
        double fraction[3] = {0.0, 0.0, 0.0}, position[3];
        rp_tile_bin(job->pic, block->tile, block->bins[lane], bin);
        for (int axis = 0; axis < 3 && axis < grid->dims; axis++)
            fraction[axis] = block->attributes[RP_FRACTION + axis][lane];
        rp_particle_position(grid, job->pic->model->order, bin, fraction, position);
        double u[3];
        rp_antenna_momentum(job->antenna, position, block->attributes[RP_WEIGHT][lane], u);
        for (int c = 0; c < 3; c++)
            block->attributes[RP_MOMENTUM + c][lane] = u[c];
    }
}

/* A sheet lies in few tiles, often consecutive ones, so the threads take the tiles in turn. */
void rp_cpu_drive_antenna(rp_pic *pic, int species, const rp_antenna *antenna)
{
    const rp_kick no_kick = {0};
    drive_job job = {pic, antenna};
#pragma omp parallel for schedule(static, 1) if (pic->mesh->grid.dims > 1)
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        if (rp_particle_count(&pic->tiles[tile].particles[species]))
            pic->kernels->visit(pic, &pic->tiles[tile], species, &no_kick, drive_block, &job);
}
