/* prefetch.h: prefetching a tile's current and the next tile's fields, whose runs are too short for the
 * hardware's prefetcher. A few are asked for with each block of particles, since many at once would stall. */
#pragma once
#include "variant.h"

enum {
    CACHE_LINE = 64,
    PREFETCHED_Y = DIMS > 1 ? TILE_Y + ORDER : 0,
    PREFETCHED_Z = DIMS > 2 ? TILE_Z + ORDER : 1,
    PREFETCHED_PARTS = TILE_X / 8 + 1, /* cache lines along axis 0 */
    PREFETCHED_PLACES = PREFETCHED_Z * PREFETCHED_Y * PREFETCHED_PARTS,
};

typedef struct {
    int offsets[PREFETCHED_PLACES + 1]; /* in a component; they depend on the layout alone */
    const double *corner[3];            /* of E, B and J */
    int64_t component_stride;
    int next, per_block;
} prefetch_plan;

RP_HD void find_prefetch_offsets(prefetch_plan *plan, const rp_layout *layout)
{
    plan->component_stride = layout->component_stride;
    for (int place = 0; place < PREFETCHED_PLACES; place++) {
        const int part = place % PREFETCHED_PARTS, line = place / PREFETCHED_PARTS;
        plan->offsets[place] = (part ? 8 * part + ORDER - 1 : 0) - ORDER / 2 +
                               (line % (TILE_Y + ORDER) - ORDER / 2) * layout->stride[1] +
                               (line / (TILE_Y + ORDER) - ORDER / 2) * layout->stride[2];
    }
}

/* `count` is the number of the tile's particles. A few would not use most of the fields. */
RP_HD void plan_prefetch(prefetch_plan *plan, const rp_pic *pic, const rp_pic_step *step, const rp_tile *tile,
                         const rp_tile *next, int64_t count)
{
    if (plan->component_stride != pic->mesh->layout.component_stride)
        find_prefetch_offsets(plan, &pic->mesh->layout);
    /* What is not needed is replaced by something that is. */
    const double *current = step->current ? step->current + tile->first : NULL;
    plan->corner[0] = step->skips_push ? current : step->fields + next->first;
    plan->corner[1] =
        plan->corner[0] + (step->skips_push || pic->model->lacks_b ? 0 : 3 * plan->component_stride);
    plan->corner[2] = current ? current : plan->corner[0];
    plan->next = count >= TILE_BINS / 4 && plan->corner[0] ? 0 : PREFETCHED_PLACES;
    plan->per_block = (int)rp_divide_up((int64_t)PREFETCHED_PLACES * RP_LANES, count);
    for (int species = 0; species < pic->model->species_count; species++) {
        const size_t bytes = tile->particles[species].binned
                                 ? offsetof(rp_particle_tile, counts) + TILE_BINS * sizeof(int)
                                 : 1;
        for (size_t byte = 0; byte < bytes; byte += CACHE_LINE)
            __builtin_prefetch((const char *)&next->particles[species] + byte, 0, 2);
    }
}

/* Prefetches one block's share of field 0 (E), 1 (B) or 2 (J). Block b counts from the start of its batch. */
RP_HD void prefetch_field(const prefetch_plan *plan, int b, int field)
{
    const int first = plan->next + b * plan->per_block,
              end = (int)rp_min(first + plan->per_block, PREFETCHED_PLACES);
    for (int place = first; place < end; place++)
        RP_UNROLLED(c, 3)
            __builtin_prefetch(plan->corner[field] + plan->offsets[place] + c * plan->component_stride, 0, 2);
}

RP_HD void finish_prefetch_batch(prefetch_plan *plan, int blocks)
{
    plan->next = (int)rp_min(plan->next + blocks * plan->per_block, PREFETCHED_PLACES);
}
