/* pic_storage.h: putting particles back into a back end, for restarts and for patches that change rank. They
 * leave it through rp_pic_kernels.copy_out. `patch` is local. */
#pragma once
#include "rapidity/pic.h"

typedef struct rp_pic_storage {
    /* On the CPU, the arrangement of the particles in memory decides the order of sums, so a restart must
     * restore it to get the same bits. This is the name of its format, which must change whenever the meaning
     * of its rows does. It is NULL, and so are the next three, for a back end whose results differ from run
     * to run anyway. */
    const char *arrangement;
    int (*arrangement_width)(const rp_pic *pic);
    /* Writes a patch's arrangement as rows of integers, and returns their number. If `rows` is NULL it only
     * counts. */
    int64_t (*save_arrangement)(const rp_pic *pic, int patch, int64_t *rows);
    /* Call it before `restore`. Both return false if their data cannot belong to the patch. */
    bool (*restore_arrangement)(rp_pic *pic, int patch, const int64_t *rows, int64_t count);

    /* Call it once for each patch and species of an empty back end, when the mesh is at the window's saved
     * position. If the patch's arrangement was restored, the particles must be in the order that copy_out
     * gave them. */
    bool (*restore)(rp_pic *pic, int species, int patch, const rp_particle_buffer *particles,
                    bool is_arranged);
    void (*resume)(rp_pic *pic); /* call it after the last `restore` */

    /* These free the memory of a patch's particles, and of part of a field, in a back end that is about to be
     * destroyed. They are NULL unless the back end lives in the host's memory. */
    void (*release_particles)(rp_pic *pic, int patch);
    void (*release_values)(double *values, int64_t count);
} rp_pic_storage;
