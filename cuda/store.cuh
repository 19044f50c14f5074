/* store.cuh: how the particles of one species lie in device memory.
 *
 * Each attribute is a column, and a particle keeps its place in the columns when it changes cell. The sort
 * orders only a list of those places. New particles are appended, and those that go leave gaps, until the
 * columns are rearranged in the order of that list. */
#pragma once
#include "tiles.cuh"

/* As a cell's number this marks a gap in the columns, and in the sorted list it marks padding. */
constexpr uint32_t RP_NOBODY = UINT32_MAX;
/* A kernel adds this to the number of a particle's cell, for the next kernel to find. */
constexpr uint32_t RP_MARKED = 1U << 31;

/* A stored particle, which is indexed by attribute. */
struct rp_particle_ref {
    double *const *columns;
    uint32_t place, cell;
    bool exists;

    RP_DEVICE double &operator[](int attribute) const
    {
        const rp_counter address = __ldg(reinterpret_cast<const rp_counter *>(columns) + attribute);
        return static_cast<double *>(__cvta_global_to_generic(address))[place];
    }

    RP_DEVICE rp_vec3 momentum() const
    {
        return {(*this)[RP_MOMENTUM], (*this)[RP_MOMENTUM + 1], (*this)[RP_MOMENTUM + 2]};
    }

    RP_DEVICE uint64_t id() const
    {
        return rp_id_at(&(*this)[RP_ID]);
    }

    RP_DEVICE void set_momentum(rp_vec3 u) const
    {
        (*this)[RP_MOMENTUM] = u.x;
        (*this)[RP_MOMENTUM + 1] = u.y;
        (*this)[RP_MOMENTUM + 2] = u.z;
    }
};

/* What the step reads of a particle, in registers. */
struct rp_particle_state {
    rp_vec3 momentum;
    double fractions[3]; /* 0 past dims */
    double weight;
    uint32_t place, cell;
};

/* What the kernels of a step, or of a particle op, count for one species. All start from zero. */
struct rp_step_counters {
    rp_counter departing; /* particles bound for another rank */
    rp_counter removed;   /* at a wall, by a fault or by an op */
    rp_counter emitted;   /* into this species by an op */
    /* In a step, the complement of the lowest cell with a fault, or 0. In an op, the number of bad values. */
    rp_counter fault;
    rp_counter appended, packed; /* the next free places in the columns and in a buffer */
    rp_counter warps, lines;     /* a sample of so many warps reads so many cache lines of a column */
    double energy;        /* in a step, the rp_weighted_energy lost at the walls; in an op, the J gained */
    rp_bad_attribute bad; /* the first of an op's bad values */
};

/* Kernels take the store by value. All its pointers are to device memory. */
struct rp_store {
    double *const *columns;                 /* [attribute][place] */
    double *first_columns[RP_FRACTION + 3]; /* the first of them, which the step then need not look up */
    uint32_t *cells;                        /* [place] */
    int attribute_count;                    /* of this species */
    int packed_attribute_count;             /* of the model */
    uint32_t places;                        /* in use, with the gaps */

    const uint32_t *sorted; /* [visit] places by cell, or NULL if the particles are visited as they lie */
    const uint32_t *tile_starts; /* [tile + 1] visits */
    const uint32_t *tile_groups; /* [tile] bits 2 g and 2 g + 1 are clear if group g is empty */
    uint32_t visits;

    rp_step_counters *counters;

    RP_DEVICE rp_particle_ref at(int64_t place) const
    {
        const uint32_t cell = place < places ? cells[place] : RP_NOBODY;
        return {columns, (uint32_t)place, cell, cell != RP_NOBODY};
    }

    RP_DEVICE uint32_t sorted_place(int64_t number) const
    {
        return number < visits ? sorted[number] : RP_NOBODY;
    }

    /* Loads a particle, in such a way that no load waits for another. */
    template <int dims> RP_DEVICE rp_particle_state state_at(uint32_t place) const
    {
        rp_particle_state state = {{}, {}, 0.0, place, RP_NOBODY};
        if (place == RP_NOBODY)
            return state;
        double *const *u = first_columns + RP_MOMENTUM;
        state.momentum = {u[0][place], u[1][place], u[2][place]};
        RP_UNROLLED(axis, dims)
            state.fractions[axis] = first_columns[RP_FRACTION + axis][place];
        state.weight = first_columns[RP_WEIGHT][place];
        state.cell = cells[place];
        return state;
    }

    /* The numbers below `visits` give every particle once. Some of those numbers, and all larger ones, give
     * no particle. */
    RP_DEVICE rp_particle_ref visit(int64_t number) const
    {
        return at(sorted ? sorted_place(number) : number);
    }
};

/* Fractions past dims are set to 0. */
RP_DEVICE void rp_read_fractions(int dims, rp_particle_ref particle, double fractions[3])
{
    RP_UNROLLED(axis, 3)
        fractions[axis] = axis < dims ? particle[RP_FRACTION + axis] : 0.0;
}

RP_DEVICE void rp_copy_attributes(const rp_store &store, rp_particle_ref particle, rp_packed_particle *packed)
{
    for (int attribute = 0; attribute < store.attribute_count; attribute++)
        rp_attributes_of(packed)[attribute] = particle[attribute];
    rp_pad_attributes(packed, store.attribute_count, store.packed_attribute_count);
}

RP_DEVICE void rp_pack_particle(const rp_tiling &tiling, const rp_site &site, int species,
                                const rp_store &store, rp_particle_ref particle, rp_packed_particle *packed)
{
    *packed = {tiling.patches[site.patch].id, {site.bin[0], site.bin[1], site.bin[2]}, species};
    rp_copy_attributes(store, particle, packed);
}
