/* steering.c: moving particles one by one, and depositing the steps that they have made. */
#include "view.h"

#include "pointwise.h"

static const rp_kick no_kick = {0};

typedef struct {
    const rp_pic *pic;
    const rp_prescribed_motion *motion;
    const rp_generic_deposit *generic;
    const rp_pic_species *kind;
} lane_job;

typedef struct {
    int64_t bin[3];
    double fractions[3], u[3];
} particle;

static particle particle_in(const rp_pic *pic, const rp_block_view *block, int lane)
{
    particle one = {.u = {block->momentum.x[lane], block->momentum.y[lane], block->momentum.z[lane]}};
    rp_tile_bin(pic, block->tile, block->bins[lane], one.bin);
    for (int axis = 0; axis < 3 && axis < pic->mesh->grid.dims; axis++)
        one.fractions[axis] = block->attributes[RP_FRACTION + axis][lane];
    return one;
}

static void move_block_as_prescribed(const rp_block_view *block, void *context)
{
    const lane_job *job = context;
    const rp_grid *grid = &job->pic->mesh->grid;
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        particle one = particle_in(job->pic, block, lane);
        rp_apply_motion(job->motion, grid, job->pic->model->order, one.bin, one.u, one.fractions);
        for (int axis = 0; axis < 3 && axis < grid->dims; axis++)
            block->attributes[RP_FRACTION + axis][lane] = one.fractions[axis];
    }
}

void rp_cpu_move_as_prescribed(rp_pic *pic, int species, const rp_prescribed_motion *motion)
{
    lane_job job = {pic, .motion = motion};
#pragma omp parallel for schedule(static, 1)
    for (int64_t tile = 0; tile < pic->tile_count; tile++)
        if (rp_particle_count(&pic->tiles[tile].particles[species]))
            pic->kernels->visit(pic, &pic->tiles[tile], species, &no_kick, move_block_as_prescribed, &job);
}

static void deposit_block(const rp_block_view *block, void *context)
{
    const lane_job *job = context;
    const rp_generic_deposit *generic = job->generic;
    for (unsigned lanes = rp_mask_bits(block->live); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const particle one = particle_in(job->pic, block, lane);
        int64_t start = block->tile->first;
        for (int axis = 0; axis < 3; axis++)
            start += (one.bin[axis] - block->tile->corner[axis] - generic->order / 2) *
                     generic->layout.stride[axis];
        rp_cpu_deposit_particle(generic, start, one.fractions, one.u,
                                rp_charged_weight(job->kind, block->attributes)[lane]);
    }
}

/* These deposits may reach past a neighbouring tile, so a thread takes a whole patch. */
void rp_cpu_deposit_generic(rp_pic *pic, int species, const rp_kick *kick, const rp_generic_deposit *generic)
{
    lane_job job = {pic, .generic = generic, .kind = &pic->model->species[species]};
#pragma omp parallel for schedule(dynamic)
    for (int patch = 0; patch < pic->mesh->patch_count; patch++)
        for (int64_t tile = pic->first_tile[patch]; tile < pic->first_tile[patch + 1]; tile++)
            if (rp_particle_count(&pic->tiles[tile].particles[species]))
                pic->kernels->visit(pic, &pic->tiles[tile], species, kick, deposit_block, &job);
}
