/* state.h: all that a mode must keep from one step to the next, listed once. Checkpoints, restarts and the
 * load balance walk this list, and know nothing else of the mode.
 *
 * Everything is made of 8-byte words, doubles or integers, in host memory. No value depends on the number of
 * ranks or threads, nor on which rank holds a patch. */
#pragma once
#include "rapidity/mesh.h"

/* Words that belong to no patch. The mode keeps them up to date in place, or does so when it lists them. */
typedef struct {
    const char *name; /* letters, digits, _ and -, in parts joined by / */
    void *words;
    int64_t count;
    bool is_integer;
    /* Each rank holds a partial sum. A checkpoint saves the total, which a restart gives to rank 0; the other
     * ranks get zeros. */
    bool adds_up;
    /* A restart leaves the words alone if the checkpoint lacks them, as it may for a new diagnostic. */
    bool is_optional;
} rp_shared_item;

/* Any number of rows for each patch. `patch` is local, and the functions are called by one thread. */
typedef struct {
    const char *name;
    int width;           /* words in a row */
    const char *columns; /* a description of a row, for a person who reads the file */
    bool is_optional;    /* not restored if a checkpoint lacks it or has another width */
    /* The rows belong to the rank, which keeps them on disk and only reports them as those of its patches.
     * They stay with the rank when patches move, unless it is left without a patch. */
    bool stays;
    void *context;
    int64_t (*count)(void *context, int patch);
    void (*save)(void *context, int patch, void *rows);
    /* Called once for each patch of a new simulation, after the items before it. Returns false if the rows
     * cannot be this patch's. */
    bool (*restore)(void *context, int patch, const void *rows, int64_t count);
} rp_patch_item;

/* The list belongs to the simulation, and lasts until the simulation next changes. */
typedef struct {
    const rp_mesh *mesh;
    const double *work; /* [local patch] in any one unit, for sharing the patches out again */
    int shared_count, patch_item_count;
    const rp_shared_item *shared;
    const rp_patch_item *patch_items;
    /* May be NULL. Gives back the host memory of a patch that has been saved for the last time. */
    void (*release_patch)(void *context, int patch);
    void *context;
} rp_state;

/* What a simulation that is to be restored needs to know before it has any state. */
typedef struct {
    int patch_size[3];
    int64_t patch_count;
    const double *work;  /* [patch id] */
    const double *bytes; /* [patch id] of its rows in all items */
    const int *owner;    /* [patch id] rank, if that is settled and known to fit in memory; else NULL */
} rp_saved_layout;
