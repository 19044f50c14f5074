/* applied.h: the applied fields that the deck gives as functions, at the particles of several blocks. */
#pragma once
#include "cpu.h"

/* Blocks of one tile. All vectors are of floats and 32-bit integers if `is_single`, and else of 64 bits. */
typedef struct {
    const rp_tile *tile;
    bool is_single;
    int count;
    const void *blocks;      /* [count] pointers to each block's attributes */
    const void *bins, *live; /* [count] vectors */
} rp_block_list;

/* Returns NULL if the model has no such functions. */
struct rp_applied_functions *rp_cpu_create_applied(const rp_pic *pic);
void rp_cpu_destroy_applied(const rp_pic *pic);

/* Adds the functions to `fields`, which has the six vectors Ex .. Bz for each block. */
void rp_cpu_add_applied(const rp_pic *pic, double time, const rp_block_list *list, void *fields);
