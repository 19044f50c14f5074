/* store.cuh: how the particles of one species lie in device memory.
 *
 * Each row of cells has a number of slots, its depth, and a slot holds one particle of each of the row's
 * cells. A cell fills its slots from the first. Particles that find no slot are loose: they lie in a list,
 * in any order, each with the number of its cell. Those that change cell pass through the end of that list.
 */
#pragma once
#include "tiles.cuh"

#include <string.h>

/* Indexed by attribute. */
struct rp_particle {
    double *first;

    RP_DEVICE double &operator[](int attribute) const
    {
        return first[(ptrdiff_t)attribute * RP_WARP];
    }

    RP_DEVICE rp_vec3 momentum() const
    {
        return {(*this)[RP_MOMENTUM], (*this)[RP_MOMENTUM + 1], (*this)[RP_MOMENTUM + 2]};
    }

    /* `level` is that of its rp_pic_species. */
    RP_DEVICE double charged_weight(int level) const
    {
        return level ? (*this)[RP_WEIGHT] * (*this)[level] : (*this)[RP_WEIGHT];
    }

    RP_DEVICE uint64_t id() const
    {
        uint64_t bits = 0;
        memcpy(&bits, &(*this)[RP_ID], sizeof bits);
        return bits;
    }

    RP_DEVICE void set_momentum(rp_vec3 u) const
    {
        (*this)[RP_MOMENTUM] = u.x;
        (*this)[RP_MOMENTUM + 1] = u.y;
        (*this)[RP_MOMENTUM + 2] = u.z;
    }
};

/* What becomes of a particle in this step. */
enum rp_fate : unsigned char {
    RP_STAYS,
    RP_LEAVES, /* a sorted particle its cell, or a loose one this rank */
    RP_GONE,   /* from the loose list, where it leaves a gap */
};

/* Places for particles, as [place / RP_WARP][attribute][place % RP_WARP], so a warp reads whole lines. */
struct rp_pool {
    double *values;
    rp_fate *fates; /* [place]; valid within a step only */
    int64_t capacity;
    int attribute_count;

    RP_DEVICE rp_particle operator[](int64_t place) const
    {
        const int64_t lane = place & (RP_WARP - 1);
        return {values + (place - lane) * attribute_count + lane};
    }

    /* Reads several attributes before it writes any, or else each read would wait for the one before. */
    RP_DEVICE void put(int64_t place, rp_particle from) const
    {
        enum { GROUP = 8 };
        const rp_particle to = (*this)[place];
        RP_ROLLED
        for (int first = 0; first < attribute_count; first += GROUP) {
            double group[GROUP];
            RP_UNROLLED(n, GROUP)
                group[n] = first + n < attribute_count ? from[first + n] : 0.0;
            RP_UNROLLED(n, GROUP)
                if (first + n < attribute_count)
                    to[first + n] = group[n];
        }
    }
};

/* The particles that leave the cells of a tile; they go this far past the end of the loose list. */
struct rp_leavers {
    int64_t first;
    int count;
};

/* Counted by the kernels of a step, from zero. */
struct rp_tally {
    rp_counter leaving;   /* sorted particles that are about to become loose */
    rp_counter staying;   /* particles that remain loose */
    rp_counter departing; /* for another rank */
    rp_counter removed;   /* at a wall, or by a fault */
    rp_counter fault;     /* the complement of the lowest cell with a fault, or 0 */
    rp_counter appended, packed, gaps_found, gaps_filled; /* cursors */
    double removed_energy;                                /* the sum of rp_weighted_energy at the walls */
};

/* The particles that one thread visits: all those in the slots of a cell, or one loose one. */
struct rp_span {
    rp_particle first;
    int stride; /* in doubles */
    int count;
    int64_t cell;

    RP_DEVICE rp_particle operator[](int slot) const
    {
        return {first.first + (ptrdiff_t)slot * stride};
    }
};

/* Kernels take it by copy. All pointers are to device memory. */
struct rp_store {
    rp_pool sorted;
    int64_t cell_count;  /* 0 if the species is never sorted; the next three are then empty */
    int *counts;         /* [cell] */
    int64_t *row_starts; /* [row + 1] in slots */
    rp_leavers *leavers; /* [tile] */

    rp_pool loose;
    int64_t *loose_cells; /* [place] */
    int64_t loose_count;

    rp_tally *tally;

    RP_DEVICE int depth(int64_t cell) const
    {
        return (int)(row_starts[cell / RP_WARP + 1] - row_starts[cell / RP_WARP]);
    }

    RP_DEVICE int64_t place(int64_t cell, int slot) const
    {
        return (row_starts[cell / RP_WARP] + slot) * RP_WARP + cell % RP_WARP;
    }

    RP_DEVICE rp_span cell_span(int64_t cell) const
    {
        return {sorted[place(cell, 0)], sorted.attribute_count * RP_WARP, counts[cell], cell};
    }

    __host__ __device__ int64_t span_count() const
    {
        return cell_count + loose_count;
    }

    /* The cells come first, then the loose particles. Spans past span_count are empty. */
    RP_DEVICE rp_span span(int64_t number) const
    {
        if (number < cell_count)
            return cell_span(number);
        if (number < span_count())
            return {loose[number - cell_count], 0, 1, loose_cells[number - cell_count]};
        return {{nullptr}, 0, 0, 0};
    }

    /* After the push. If not, the later kernels of the step do nothing, and the host must try again. */
    RP_DEVICE bool has_room_for_leavers() const
    {
        return loose_count + (int64_t)tally->leaving <= loose.capacity;
    }

    RP_DEVICE rp_fate &fate(int64_t span_number, int slot) const
    {
        return span_number < cell_count ? sorted.fates[place(span_number, slot)]
                                        : loose.fates[span_number - cell_count];
    }

    RP_DEVICE void put_loose(int64_t place, rp_particle from, int64_t cell) const
    {
        loose.put(place, from);
        loose_cells[place] = cell;
    }
};

RP_DEVICE void rp_write_record(const rp_tiling &tiling, const rp_site &site, int species,
                               rp_particle particle, int attribute_count, rp_record *record)
{
    *record = {tiling.patches[site.patch].id, {site.bin[0], site.bin[1], site.bin[2]}, species};
    for (int attribute = 0; attribute < attribute_count; attribute++)
        rp_record_attributes(record)[attribute] = particle[attribute];
}
