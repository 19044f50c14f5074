/* pic_storage.h: putting particles back into a back end, for restarts and for patches that change rank. They
 * leave it through rp_pic_kernels.copy_out. `patch` is local. */
#pragma once
#include "rapidity/pic.h"

typedef struct rp_pic_storage {
    /* The name of what, beside its particles, decides a back end's rounding. It is NULL, and so are the next
     * three, if results differ from run to run anyway. Change it whenever the meaning of the rows changes. */
    const char *arrangement;
    int (*arrangement_width)(const rp_pic *pic);
    /* Returns the number of rows. With NULL it only counts them. */
    int64_t (*save_arrangement)(const rp_pic *pic, int patch, int64_t *rows);
    /* Before the patch's particles. This and the next return false for what cannot be the patch's. */
    bool (*restore_arrangement)(rp_pic *pic, int patch, const int64_t *rows, int64_t count);

    /* Once per patch and species of an empty back end, when the mesh is where the window has left it. The
     * records lie in the patch. If its arrangement was restored, they are in the order of copy_out. */
    bool (*restore)(rp_pic *pic, int species, int patch, const rp_particle_buffer *particles,
                    bool is_arranged);
    void (*resume)(rp_pic *pic); /* after the last of those */

    /* For a back end that is about to be destroyed, if it lives in the host's memory; else they are NULL.
     * They give back the memory of a patch's particles, and that of part of a field. */
    void (*release_particles)(rp_pic *pic, int patch);
    void (*release_values)(double *values, int64_t count);
} rp_pic_storage;
